"""Sizes, and the same elements in other arrangements."""

from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.values import Value, integer
from anfer.analysis.reporting.faults import Fault
from anfer.ir.primitive import METADATA
from anfer.ops.array import shapes
from anfer.ops.array.declaring import (
    I64,
    as_axes,
    as_size,
    as_sizes,
    as_tensor,
    items_of,
    one_dtype,
    operation,
    tensor,
)
from anfer.ops.failures import unless_static


@operation(effects=METADATA)
def size(x: Value, axis: Value) -> Value:
    _, shape = as_tensor(x)
    return integer(shape[as_axes(axis, len(shape))[0]])


@operation()
def iota(count: Value) -> Value:
    """0, 1, 2 and so on. A negative count gives none."""
    return tensor(I64, [sizes.maximum(as_size(count), 0)])


@operation(raises=unless_static)
def broadcast(x: Value, shape: Value) -> Value:
    (dtype, own), wanted = as_tensor(x), as_sizes(shape)
    shapes.check_fits(own, wanted, "the result")
    return tensor(dtype, wanted)


@operation(raises=unless_static)
def reshape(x: Value, shape: Value) -> Value:
    """In row-major order. One size may be -1, for whatever fits."""
    dtype, own = as_tensor(x)
    return tensor(dtype, shapes.reshaped(own, as_sizes(shape)))


@operation()
def transpose(x: Value, axes: Value) -> Value:
    dtype, shape = as_tensor(x)
    order = as_axes(axes, len(shape))
    if len(order) != len(shape):
        raise Fault(ValueError, "axis", f"{describe(axes)} is not an order of the axes of {describe(x)}")
    return tensor(dtype, [shape[axis] for axis in order])


@operation(raises=unless_static)
def concatenate(parts: Value, axis: Value) -> Value:
    each = [as_tensor(part, least_rank=1)[1] for part in items_of(parts)]
    (along,) = as_axes(axis, len(each[0]))
    merged = shapes.joinable(each, along)
    return tensor(one_dtype(*parts.parts), shapes.with_size(merged, along, sum(shape[along] for shape in each)) or ())


@operation(raises=unless_static)
def pad(x: Value, value: Value, before: Value, after: Value) -> Value:
    """So many copies of a number at the two ends of each axis."""
    _, shape = as_tensor(x)
    lows, highs = as_sizes(before), as_sizes(after)
    if not len(shape) == len(lows) == len(highs):
        raise Fault(ValueError, "shape", f"{describe(x)} needs one width for each end of each axis")
    return tensor(one_dtype(x, value), [low + size + high for low, size, high in zip(lows, shape, highs)])


@operation(raises=unless_static)
def windows(x: Value, lengths: Value, strides: Value, dilations: Value) -> Value:
    """Windows slide along the last axes. Those then count the windows, and new ones after them run through each."""
    extents = as_sizes(lengths)
    dtype, shape = as_tensor(x, least_rank=len(extents))
    kept = len(shape) - len(extents)
    counts = map(shapes.window_count, shape[kept:], extents, as_sizes(strides), as_sizes(dilations))
    return tensor(dtype, [*shape[:kept], *counts, *extents])
