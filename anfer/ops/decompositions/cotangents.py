"""The ops that gradients are made of."""

import math
from typing import Any

from anfer import limits
from anfer.analysis.lattice.values import Value
from anfer.ir.primitive import BY_KEY
from anfer.ops import array, cotangents
from anfer.ops.array.declaring import I64
from anfer.ops.array.tracing import decomposes, dtype_of, rank_of, shape_of
from anfer.ops.decompositions.common import (
    along,
    as_numpy,
    as_sizes,
    converted,
    dtype_for,
    filled,
    like,
    moved,
    part,
    reshaped,
)
from anfer.ops.decompositions.elementwise import is_infinite
from anfer.ops.decompositions.indexing import selected, serial_numbers, stored, subscript
from anfer.ops.decompositions.layout import joined
from anfer.ops.decompositions.reductions import reduced
from anfer.ops.numpy.basic.indexing import accumulate_at, scatter
from anfer.ops.originals import np


def _is_zero(x: Any) -> Any:
    return array.equal(x, like(x, 0))


@decomposes(BY_KEY["anfer.absorbing_multiply"])
def _(out: Value, a: Any, b: Any) -> Any:
    a, b = converted(a, dtype_for(out)), converted(b, dtype_for(out))
    return array.where(array.bitwise_or(_is_zero(a), _is_zero(b)), like(a, 0), array.multiply(a, b))


@decomposes(BY_KEY["anfer.absorbing_divide"])
def _(out: Value, a: Any, b: Any) -> Any:
    a, b = converted(a, dtype_for(out)), converted(b, dtype_for(out))
    return array.where(array.bitwise_or(_is_zero(a), is_infinite(b)), like(a, 0), array.divide(a, b))


@decomposes(BY_KEY["anfer.larger_share"])
def _(out: Value, g: Any, a: Any, b: Any) -> Any:
    g = converted(g, dtype_for(out))
    return array.where(a > b, g, array.where(a == b, array.multiply(g, like(g, 0.5)), like(g, 0)))


@decomposes(BY_KEY["anfer.unbroadcast"])
def _(out: Value, g: Any, shape: Any) -> Any:
    wanted = as_sizes(shape)
    extra = rank_of(g) - len(wanted)
    g = reduced(array.reduce_sum, converted(g), tuple(range(extra)))
    for axis, size in enumerate(wanted):
        if isinstance(size, int):
            g = reduced(array.reduce_sum, g, axis, True) if size == 1 else g
        else:  # the sum where the size is 1, and otherwise the elements themselves
            either = array.where(size == 1, reduced(array.reduce_sum, g, axis, True), g)
            g = part(either, axis, None, size)
    return g


decomposes(BY_KEY["anfer.spread"])(lambda out, g, shape: filled(as_sizes(shape), g, dtype_for(out)))
decomposes(scatter)(lambda out, g, index, shape: stored(filled(as_sizes(shape), 0, dtype_for(out)), index, g, True))
decomposes(accumulate_at)(lambda out, target, index, g: stored(target, index, g, True))
decomposes(cotangents.zero_cotangent)(lambda out, value: filled(shape_of(value), 0, dtype_for(out)))


@decomposes(
    cotangents.fresh,
    cotangents.detached,
    cotangents.cast,
    cotangents.cast_like,
    cotangents.gradient_like,
    cotangents.conformed,
)
def _(out: Value, x: Any, *like: Any) -> Any:
    return x


decomposes(cotangents.corrected)(lambda out, rough, exact: exact)


@decomposes(cotangents.take_out)
def _(out: Value, target: Any, index: Any) -> Any:
    found = selected(out, target, index)
    if rank_of(found) and subscript(index, rank_of(target)).picks:  # only an element's last mention gets it
        serials = serial_numbers(found)
        last = selected(out, stored(filled(shape_of(target), 0, I64), index, serials), index)
        found = array.where(array.equal(last, serials), found, like(found, 0))
    return found, stored(target, index, 0)


def _in_structure_of(parts: Any, x: Any) -> Any:
    if isinstance(parts, tuple | list):
        return type(parts)(_in_structure_of(each, selected(None, x, at)) for at, each in enumerate(parts))
    return x


@decomposes(BY_KEY["anfer.zeros_for"])
def _zeros_for(out: Value, parts: Any) -> Any:
    if isinstance(parts, tuple | list):
        return type(parts)(_zeros_for(out, each) for each in parts)
    return filled(shape_of(parts), 0, dtype_of(parts))


@decomposes(BY_KEY["anfer.cut_like"])
def _(out: Value, whole: Any, parts: Any, axis: Any) -> Any:
    x, at = along(whole, axis)
    if not isinstance(parts, tuple | list):  # the rows of an array, or a list of unknown length
        count, sizes = shape_of(parts)[0], shape_of(x)
        length = _length_in(sizes, shape_of(parts)[1:], axis)
        return reshaped(moved(reshaped(x, (*sizes[:at], count, length, *sizes[at + 1 :])), at, 0), shape_of(parts))
    pieces, start = [], 0
    for each in parts:
        shape = shape_of(converted(each))
        stop = start + _length_in(shape_of(x), shape, axis)
        pieces.append(_in_structure_of(each, reshaped(part(x, at, start, stop), shape)))
        start = stop
    return type(parts)(pieces)


def _length_in(whole: tuple[Any, ...], piece: tuple[Any, ...], axis: Any) -> Any:
    return math.prod(piece) if axis is None else piece[axis] if len(piece) == len(whole) else 1


@decomposes(BY_KEY["anfer.joined_like"])
def _(out: Value, pieces: Any, whole: Any, axis: Any) -> Any:
    first = converted(pieces[0])
    is_stack = axis is not None and rank_of(first) < rank_of(whole)
    x = moved(converted(pieces, dtype_for(out)), 0, axis) if is_stack else joined(out, pieces, axis)
    return reshaped(x, shape_of(whole))


@decomposes(BY_KEY["anfer.ranks"])
def _(out: Value, a: Any, axes: Any) -> Any:
    last = tuple(range(-len(axes), 0))
    x = np.moveaxis(as_numpy(a), axes, last)
    kept = x.shape[: x.ndim - len(axes)]
    rows = x.reshape((*kept, math.prod(x.shape[len(kept) :])))
    return np.moveaxis(rows.argsort(-1).argsort(-1).reshape(x.shape), last, axes)


@decomposes(BY_KEY["anfer.recurrence"])
def _(out: Value, terms: Any, factors: Any, axis: Any) -> Any:
    """In steps that double. Those that are longer than the axis work on nothing."""
    y, reach = (as_numpy(moved(converted(x, dtype_for(out)), axis, 0)) for x in (terms, factors))
    for power in range(y.shape[0].bit_length() if isinstance(y.shape[0], int) else limits.DOUBLING_STEPS):
        step = 2**power
        later = y[step:] + np.where(y[:-step] == 0, 0, reach[step:] * y[:-step])
        y, reach = (
            as_numpy(stored(x, slice(step, None), new))
            for x, new in ((y, later), (reach, reach[step:] * reach[:-step]))
        )
    return moved(y, 0, axis)
