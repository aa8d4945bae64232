"""Shapes, and the same elements in other arrangements."""

import math
from itertools import pairwise
from typing import Any

from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.analysis.lattice.values import Value
from anfer.analysis.reporting.faults import Unknown
from anfer.ir.primitive import BY_KEY
from anfer.ops import array
from anfer.ops.array.tracing import decomposes, rank_of, shape_of
from anfer.ops.decompositions.common import (
    along,
    as_sizes,
    axes_of,
    converted,
    dtype_for,
    fixed,
    flat,
    part,
    reshaped,
    transposed,
    with_axes,
    without_axes,
)
from anfer.ops.numpy.shapes.reshaping import flatten, reshape_method
from anfer.ops.originals import np

decomposes(np.shape)(lambda out, a: shape_of(converted(a)))
decomposes(np.size)(lambda out, a: math.prod(shape_of(converted(a))))
decomposes(np.copy, BY_KEY["ndarray.copy"])(lambda out, a, order=None: converted(a))
decomposes(np.ravel, flatten)(lambda out, a: flat(converted(a)))
decomposes(np.reshape)(lambda out, a, shape: reshaped(converted(a), as_sizes(shape)))
decomposes(reshape_method)(lambda out, a, *shape: reshaped(a, as_sizes(shape[0] if len(shape) == 1 else shape)))
decomposes(np.broadcast_to)(lambda out, array_, shape: array.broadcast(converted(array_), as_sizes(shape)))


@decomposes(np.transpose)
def _(out: Value, a: Any, axes: Any = None) -> Any:
    rank = rank_of(x := converted(a))
    return transposed(x, range(rank)[::-1] if axes is None else axes_of(axes, rank))


@decomposes(np.expand_dims)
def _(out: Value, a: Any, axis: Any) -> Any:
    x = converted(a)
    return with_axes(x, axes_of(axis, rank_of(x) + len(as_sizes(axis))))


@decomposes(np.squeeze)
def _(out: Value, a: Any, axis: Any = None) -> Any:
    x = converted(a)
    sizes = fixed(shape_of(x), "a size, which `squeeze` may or may not remove,") if axis is None else ()
    return without_axes(
        x, [at for at, size in enumerate(sizes) if size == 1] if axis is None else axes_of(axis, rank_of(x))
    )


@decomposes(np.flip)
def _(out: Value, m: Any, axis: Any = None) -> Any:
    rank = rank_of(x := converted(m))
    steps = tuple(-1 if at in axes_of(axis, rank) else None for at in range(rank))
    return array.slice(x, (None,) * rank, (None,) * rank, steps) if rank else x


def _parts(arrays: Any, out: Value) -> list[Any]:
    return [converted(each, dtype_for(out)) for each in arrays]


@decomposes(np.concatenate)
def _(out: Value, arrays: Any, axis: Any = 0, dtype: Any = None, casting: Any = None) -> Any:
    if not isinstance(arrays, tuple | list):  # the rows of an array, or a list of unknown length
        return _rows_joined(converted(arrays, dtype_for(out)), axis)
    parts, axes = zip(*[along(each, axis) for each in _parts(arrays, out)])
    return array.concatenate(parts, axes[0])


def _rows_joined(stacked: Any, axis: Any) -> Any:
    if axis is None:
        return flat(stacked)
    (count, *sizes), (at,) = shape_of(stacked), axes_of(axis, rank_of(stacked) - 1)
    if stacked.node.type.shape[1 + at] is UNKNOWN:
        raise Unknown("a list of unknown length whose arrays may differ in size")
    return reshaped(_rows_at(stacked, at), (*sizes[:at], count * sizes[at], *sizes[at + 1 :]))


def _rows_at(stacked: Any, axis: int) -> Any:
    return transposed(stacked, [*range(1, axis + 1), 0, *range(axis + 1, rank_of(stacked))])


@decomposes(np.stack)
def _(out: Value, arrays: Any, axis: Any = 0, dtype: Any = None, casting: Any = None) -> Any:
    stacked = converted(arrays, dtype_for(out))
    return _rows_at(stacked, axes_of(axis, rank_of(stacked))[0])


@decomposes(np.split, np.array_split)
def _(out: Value, ary: Any, indices_or_sections: Any, axis: Any = 0) -> Any:
    x, at = along(converted(ary), axis)
    if isinstance(indices_or_sections, tuple | list):
        cuts = [None, *indices_or_sections, None]
    else:
        count = fixed(indices_or_sections, "a number of parts")
        each, longer = shape_of(x)[at] // count, shape_of(x)[at] % count
        cuts = [number * each + np.minimum(number, longer) for number in range(count + 1)]
    return [part(x, at, start, stop) for start, stop in pairwise(cuts)]
