"""Reductions, scans and sorting."""

import math
from functools import partial
from typing import Any

from anfer.analysis.lattice.dialects import DTYPES
from anfer.analysis.lattice.values import Value
from anfer.ir.primitive import BY_KEY
from anfer.ops import array
from anfer.ops.array.tracing import decomposes, dtype_of, rank_of, shape_of
from anfer.ops.decompositions.common import (
    along,
    axes_of,
    converted,
    dtype_for,
    fixed,
    like,
    summable,
    with_axes,
    without_axes,
)
from anfer.ops.decompositions.elementwise import truth
from anfer.ops.originals import np


def reduced(reduce: Any, x: Any, axis: Any, keepdims: Any = False) -> Any:
    axes = tuple(sorted(axes_of(axis, rank_of(x))))
    result = reduce(x, axes) if axes else x
    return with_axes(result, axes) if fixed(keepdims, "keepdims") else result


def _total(
    reduce: Any, out: Value, a: Any, axis: Any = None, dtype: Any = None, keepdims: Any = False, where: Any = True
) -> Any:
    x = converted(converted(a, dtype_for(out)), summable(dtype_for(out)))
    x = x if where is True else array.where(truth(where), x, like(x, int(reduce is array.reduce_prod)))
    return reduced(reduce, x, axis, keepdims)


def _extreme(reduce: Any, out: Value, a: Any, axis: Any = None, keepdims: Any = False, initial: Any = None) -> Any:
    x = converted(a)
    if initial is None:
        return reduced(reduce, x, axis, keepdims)
    x = with_axes(x, [0])  # so that there is an axis to pad
    axes = (0, *[at + 1 for at in axes_of(axis, rank_of(x) - 1)])
    widths = tuple(int(at in axes) for at in range(rank_of(x)))
    found = reduced(reduce, array.pad(x, like(x, initial), widths, (0,) * len(widths)), axes, keepdims)
    return without_axes(found, [0] * keepdims)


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
    return scan(*along(converted(converted(a, dtype_for(out)), summable(dtype_for(out))), axis))


decomposes(np.cumsum)(partial(_scanned, array.cumsum))
decomposes(np.cumprod)(partial(_scanned, array.cumprod))
for _name, _scan in {
    "add": array.cumsum,
    "multiply": array.cumprod,
    "maximum": array.cummax,
    "minimum": array.cummin,
    "logical_or": array.cummax,
    "logical_and": array.cummin,
}.items():
    decomposes(BY_KEY[f"numpy.{_name}.accumulate"])(
        lambda out, a, axis=0, dtype=None, scan=_scan: _scanned(scan, out, a, axis)
    )


def _sorted(sort: Any, out: Value, a: Any, axis: Any = -1, kind: Any = None, stable: Any = None) -> Any:
    return sort(*along(converted(a), axis))


decomposes(np.sort)(partial(_sorted, array.sort))
decomposes(np.argsort)(partial(_sorted, array.argsort))
decomposes(BY_KEY["ndarray.sort"])(partial(_sorted, array.sort))
