"""Reductions, scans and sorting."""

import math
from functools import partial
from typing import Any

from anfer.analysis.lattice.dialects import DTYPES
from anfer.analysis.lattice.values import Value
from anfer.ops import array
from anfer.ops.array.tracing import decomposes, dtype_of, rank_of, shape_of
from anfer.ops.decompositions.common import along, axes_of, converted, dtype_for, fixed, like, with_axes
from anfer.ops.decompositions.elementwise import truth
from anfer.ops.originals import np


def reduced(reduce: Any, x: Any, axis: Any, keepdims: Any = False) -> Any:
    axes = tuple(sorted(axes_of(axis, rank_of(x))))
    result = reduce(x, axes) if axes else x
    return with_axes(result, axes) if fixed(keepdims, "keepdims") else result


def _total(reduce: Any, out: Value, a: Any, axis: Any = None, dtype: Any = None, keepdims: Any = False) -> Any:
    x = converted(a, dtype_for(out))
    return reduced(reduce, converted(x, DTYPES["i64"]) if dtype_of(x).kind == "b" else x, axis, keepdims)


def _extreme(reduce: Any, out: Value, a: Any, axis: Any = None, keepdims: Any = False) -> Any:
    return reduced(reduce, converted(a), axis, keepdims)


decomposes(np.sum)(partial(_total, array.reduce_sum))
decomposes(np.prod)(partial(_total, array.reduce_prod))
decomposes(np.max)(partial(_extreme, array.reduce_max))
decomposes(np.min)(partial(_extreme, array.reduce_min))


@decomposes(np.count_nonzero, np.any)
def _count(out: Value, a: Any, axis: Any = None, keepdims: Any = False) -> Any:
    return reduced(array.reduce_sum, converted(truth(a), DTYPES["i64"]), axis, keepdims)


@decomposes(np.all)
def _(out: Value, a: Any, axis: Any = None, keepdims: Any = False) -> Any:
    return array.equal(_count(out, array.invert(truth(a)), axis, keepdims), 0)


def _averaged(x: Any, axis: Any, keepdims: Any, fewer: Any = 0) -> Any:
    count = math.prod(shape_of(x)[at] for at in axes_of(axis, rank_of(x)))
    total = reduced(array.reduce_sum, x, axis, keepdims)
    return array.divide(total, like(x, count if isinstance(fewer, int) and not fewer else np.maximum(count - fewer, 0)))


def _inexact(a: Any, out: Value) -> Any:
    """In a dtype that holds its sums."""
    x, wanted = converted(a), dtype_for(out)
    if dtype_of(x).kind == "c" != wanted.kind:
        return x
    return converted(x, wanted if wanted.kind in "fc" and wanted.bits > 16 else DTYPES["f64"])


@decomposes(np.mean)
def _(out: Value, a: Any, axis: Any = None, keepdims: Any = False) -> Any:
    return _averaged(_inexact(a, out), axis, keepdims)


@decomposes(np.var)
def _variance(out: Value, a: Any, axis: Any = None, ddof: Any = 0, keepdims: Any = False) -> Any:
    x = _inexact(a, out)
    distance = array.absolute(array.subtract(x, _averaged(x, axis, True)))
    return _averaged(array.multiply(distance, distance), axis, keepdims, ddof)


@decomposes(np.std)
def _(out: Value, a: Any, axis: Any = None, ddof: Any = 0, keepdims: Any = False) -> Any:
    return array.sqrt(_variance(out, a, axis, ddof, keepdims))


def _position(find: Any, out: Value, a: Any, axis: Any = None, keepdims: Any = False) -> Any:
    x = converted(a)
    found = find(*along(x, axis))
    return with_axes(found, axes_of(axis, rank_of(x))) if fixed(keepdims, "keepdims") else found


decomposes(np.argmax)(partial(_position, array.argmax))
decomposes(np.argmin)(partial(_position, array.argmin))


def _scanned(scan: Any, out: Value, a: Any, axis: Any = None, dtype: Any = None) -> Any:
    return scan(*along(converted(a, dtype_for(out)), axis))


decomposes(np.cumsum)(partial(_scanned, array.cumsum))
decomposes(np.cumprod)(partial(_scanned, array.cumprod))


def _sorted(sort: Any, out: Value, a: Any, axis: Any = -1, kind: Any = None, stable: Any = None) -> Any:
    return sort(*along(converted(a), axis))


decomposes(np.sort)(partial(_sorted, array.sort))
decomposes(np.argsort)(partial(_sorted, array.argsort))
