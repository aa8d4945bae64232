"""The ops that gradients are made of."""

from typing import Any

from anfer.analysis.lattice.values import Value
from anfer.ir.primitive import BY_KEY
from anfer.ops import array, cotangents
from anfer.ops.array.tracing import decomposes, rank_of, shape_of
from anfer.ops.decompositions.common import as_sizes, converted, dtype_for, filled, like, part
from anfer.ops.decompositions.elementwise import is_infinite
from anfer.ops.decompositions.indexing import stored
from anfer.ops.decompositions.reductions import reduced
from anfer.ops.numpy.basic.indexing import accumulate_at, scatter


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


@decomposes(cotangents.fresh, cotangents.detached, cotangents.cast, cotangents.cast_like, cotangents.gradient_like)
def _(out: Value, x: Any, *like: Any) -> Any:
    return x
