"""Shapes, and the same elements in other arrangements."""

import math
from functools import partial, reduce
from itertools import pairwise
from typing import Any

from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.analysis.lattice.values import Value
from anfer.analysis.reporting.faults import Unknown
from anfer.ir.primitive import BY_KEY
from anfer.ops import array
from anfer.ops.array.declaring import B8
from anfer.ops.array.tracing import decomposes, rank_of, shape_of
from anfer.ops.decompositions.common import (
    along,
    as_sizes,
    axes_of,
    converted,
    dtype_for,
    filled,
    fixed,
    flat,
    listed,
    moved,
    part,
    reshaped,
    transposed,
    with_axes,
    with_rank,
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


@decomposes(np.broadcast_arrays)
def _(out: Value, *args: Any) -> Any:
    arrays = list(map(converted, args))
    shape = shape_of(reduce(array.bitwise_or, [converted(x, B8) for x in arrays])) if arrays else ()
    return tuple(array.broadcast(x, shape) for x in arrays)


def at_least(rank: int, x: Any) -> Any:
    """As `np.atleast_3d` and the others. That one puts its third axis last."""
    return with_axes(with_rank(x, 2), [2]) if rank == 3 > rank_of(x) else with_rank(x, rank)


def _each_at_least(rank: int, out: Value, *arys: Any) -> Any:
    raised = tuple(at_least(rank, converted(x)) for x in arys)
    return raised[0] if len(arys) == 1 else raised


for _rank, _function in enumerate((np.atleast_1d, np.atleast_2d, np.atleast_3d), 1):
    decomposes(_function)(partial(_each_at_least, _rank))
decomposes(np.ascontiguousarray)(lambda out, a, dtype=None: with_rank(converted(a, dtype_for(out)), 1))
decomposes(np.flipud)(lambda out, m: part(converted(m), 0, step=-1))
decomposes(np.fliplr)(lambda out, m: part(converted(m), 1, step=-1))


@decomposes(np.lib.stride_tricks.sliding_window_view)
def _(out: Value, x: Any, window_shape: Any, axis: Any = None) -> Any:
    x = converted(x)
    for at, length in zip(axes_of(axis, rank_of(x)), as_sizes(window_shape)):
        x = moved(array.windows(moved(x, at, -1), (length,), (1,), (1,)), -2, at)
    return x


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


@decomposes(np.concatenate)
def joined(out: Value, arrays: Any, axis: Any = 0, dtype: Any = None, casting: Any = None) -> Any:
    if not isinstance(arrays, tuple | list):  # the rows of an array, or a list of unknown length
        return _rows_joined(converted(arrays, dtype_for(out)), axis)
    parts, axes = zip(*[along(converted(each, dtype_for(out)), axis) for each in arrays])
    return array.concatenate(parts, axes[0])


def _rows_joined(stacked: Any, axis: Any) -> Any:
    if axis is None:
        return flat(stacked)
    (count, *sizes), (at,) = shape_of(stacked), axes_of(axis, rank_of(stacked) - 1)
    if stacked.node.type.shape[1 + at] is UNKNOWN:
        raise Unknown("a list of unknown length whose arrays may differ in size")
    return reshaped(moved(stacked, 0, at), (*sizes[:at], count * sizes[at], *sizes[at + 1 :]))


def _stack(shaped: Any, axis: int, out: Value, tup: Any, dtype: Any = None, casting: Any = None) -> Any:
    """`shaped` gives each array the axes that it lacks."""
    if isinstance(tup, tuple | list):
        parts = [shaped(converted(each, dtype_for(out))) for each in tup]
        return joined(out, parts, min(axis, rank_of(parts[0]) - 1))
    row = shaped(filled(shape_of(tup)[1:], 0, B8))
    return joined(out, reshaped(tup, (shape_of(tup)[0], *shape_of(row))), min(axis, rank_of(row) - 1))


decomposes(np.vstack)(partial(_stack, partial(at_least, 2), 0))
decomposes(np.hstack)(partial(_stack, partial(at_least, 1), 1))
decomposes(np.dstack)(partial(_stack, partial(at_least, 3), 2))
decomposes(np.column_stack)(partial(_stack, lambda x: with_axes(x, range(rank_of(x), 2)), 1))
decomposes(np.append)(lambda out, arr, values, axis=None: joined(out, (arr, values), axis))


@decomposes(np.stack)
def _(out: Value, arrays: Any, axis: Any = 0, dtype: Any = None, casting: Any = None) -> Any:
    stacked = converted(arrays, dtype_for(out))
    return moved(stacked, 0, fixed(axis, "an axis"))


@decomposes(np.split, np.array_split)
def _split(out: Value, ary: Any, indices_or_sections: Any, axis: Any = 0) -> Any:
    x, at = along(converted(ary), axis)
    if isinstance(indices_or_sections, tuple | list | range) or rank_of(indices_or_sections):
        cuts = [None, *listed(indices_or_sections), None]
    else:
        count = fixed(indices_or_sections, "a number of parts")
        each, longer = shape_of(x)[at] // count, shape_of(x)[at] % count
        cuts = [number * each + np.minimum(number, longer) for number in range(count + 1)]
    return [part(x, at, start, stop) for start, stop in pairwise(cuts)]


decomposes(np.vsplit)(_split)


@decomposes(np.hsplit)
def _(out: Value, ary: Any, indices_or_sections: Any) -> Any:
    return _split(out, x := converted(ary), indices_or_sections, min(1, rank_of(x) - 1))
