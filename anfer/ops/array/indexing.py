"""Reading and replacing parts of an array. A negative position counts from the end."""

from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import NONE, Value
from anfer.analysis.reporting.faults import Fault
from anfer.ir.primitive import always
from anfer.ops.array import shapes
from anfer.ops.array.declaring import I64, as_axes, as_size, as_tensor, declare, items_of, one_dtype, operation, tensor
from anfer.ops.failures import unless_static


def _sliced(x: Value, *bounds: Value) -> list[Size]:
    rows = list(zip(*map(items_of, bounds), strict=True))
    _, shape = as_tensor(x, least_rank=len(rows))
    lengths = [
        shapes.slice_length(size, *[None if bound is NONE else as_size(bound) for bound in row])
        for size, row in zip(shape, rows)
    ]
    return [*lengths, *shape[len(rows) :]]


@operation(raises=lambda operands: unless_static(operands[3:]))
def slice_(x: Value, starts: Value, stops: Value, steps: Value) -> Value:
    """One bound for each leading axis. They are clamped as Python's are, and None stands for the default."""
    return tensor(one_dtype(x), _sliced(x, starts, stops, steps))


@operation(raises=unless_static)
def update_slice(x: Value, update: Value, starts: Value, stops: Value, steps: Value) -> Value:
    """The array with `update` broadcast into that slice."""
    shapes.check_fits(as_tensor(update)[1], tuple(_sliced(x, starts, stops, steps)), "the slice")
    return tensor(one_dtype(x, update), as_tensor(x)[1])


def _gathered(x: Value, indices: Value, axes: Value) -> tuple[Size, ...]:
    _, shape = as_tensor(x)
    along, positions = as_axes(axes, len(shape)), items_of(indices)
    if len(along) != len(positions):
        raise Fault(IndexError, "index", f"{len(positions)} indices are given for {len(along)} axes")
    picked = shapes.picked_shape([as_tensor(each, "i")[1] for each in positions])
    return (*picked, *[size for axis, size in enumerate(shape) if axis not in along])


@operation(raises=always)
def gather(x: Value, indices: Value, axes: Value) -> Value:
    """An array of positions for each of these axes. They broadcast together, and their axes come first."""
    return tensor(one_dtype(x), _gathered(x, indices, axes))


def _scattered(x: Value, update: Value, indices: Value, axes: Value) -> Value:
    shapes.check_fits(as_tensor(update)[1], _gathered(x, indices, axes), "the indexed elements")
    return tensor(one_dtype(x, update), as_tensor(x)[1])


declare("scatter", _scattered, raises=always)  # replaces what `gather` would read; at one place, the last stays
declare("scatter_add", _scattered, raises=always)  # adds to it, once for each mention


@operation()
def nonzero(mask: Value) -> Value:
    """The positions of the true elements, in row-major order."""
    as_tensor(mask, "b")
    return tensor(I64, [UNKNOWN])
