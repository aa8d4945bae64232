"""Shape rules. They see sizes alone, and every dialect builds its own rules on them."""

from collections.abc import Sequence
from functools import reduce

from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import show_shape
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.reporting.faults import Fault, Lesson

Shape = tuple[Size, ...] | None  # None for an unknown rank


def same_size(a: Size, b: Size, problem: str, exception: type[Exception] = ValueError) -> Size:
    """The better known of two sizes that must be equal."""
    if sizes.clash(a, b):
        raise Fault(exception, "shape", problem, (a, b))
    if a != b and (solution := sizes.solve_identity(a - b)):
        raise Lesson(solution)
    return b if a is UNKNOWN or isinstance(b, int) else a


def broadcast(*shapes: Shape) -> Shape:
    known = [shape for shape in shapes if shape is not None]
    merged: tuple[Size, ...] = ()
    for shape in known:
        if shape and shape != merged:
            rank = max(len(merged), len(shape))
            left, right = ((1,) * (rank - len(side)) + side for side in (merged, shape))
            merged = tuple([_broadcast_sizes(a, b, known) for a, b in zip(left, right)])
    return merged if len(known) == len(shapes) else None


def _broadcast_sizes(a: Size, b: Size, shapes: Sequence[Shape]) -> Size:
    if a == b or b == 1:
        return a
    if a == 1:
        return b
    if sizes.clash(a, b) and not (sizes.may_be(a, 1) or sizes.may_be(b, 1)):
        listed = " and ".join(show_shape(shape) for shape in shapes if shape)
        raise Fault(ValueError, "broadcast", f"shapes {listed} do not broadcast: {a} is not {b}", (a, b))
    # A size that cannot be 1 does not stretch.
    return next((size for size in (a, b) if sizes.equal(size, 1) is False), UNKNOWN)


def check_fits(shape: Shape, target: Shape, what: str = "the output") -> None:
    """Fault unless `shape` broadcasts to `target`, which does not stretch."""
    if shape is None or target is None or shape == target:
        return
    clashes = [(a, b) for a, b in zip(shape[::-1], target[::-1]) if sizes.clash(a, b) and not sizes.may_be(a, 1)]
    if clashes or len(shape) > len(target):
        problem = f"shape {show_shape(shape)} does not broadcast to {show_shape(target)}, the shape of {what}"
        raise Fault(ValueError, "broadcast", problem, clashes[0] if clashes else ())


def blurred(shape: Shape, more: int = 0) -> Shape:
    """A shape of which only the rank is known."""
    return None if shape is None else (UNKNOWN,) * (len(shape) + more)


def with_size(shape: tuple[Size, ...], axis: int | None, size: Size) -> Shape:
    return blurred(shape) if axis is None else (*shape[:axis], size, *shape[axis + 1 :])


def reduced(name: str, shape: tuple[Size, ...], axes: Sequence[int], keep: bool, needs_one: bool) -> tuple[Size, ...]:
    """With `keep` the axes stay, of size 1. `needs_one` says that the reduction has no value for no elements."""
    if needs_one and any(shape[at] == 0 for at in axes):
        raise Fault(ValueError, "value", f"{name} of no elements has no value: shape {show_shape(shape)}")
    return tuple([1 if at in axes else size for at, size in enumerate(shape) if keep or at not in axes])


def joinable(shapes: Sequence[tuple[Size, ...]], axis: int | None) -> tuple[Size, ...]:
    """What shapes that are to be concatenated have in common. An axis of None is one that is not known."""
    merged = shapes[0]
    for shape in shapes[1:]:
        problem = f"cannot join {show_shape(shapes[0])} and {show_shape(shape)}"
        if len(shape) != len(merged):
            raise Fault(ValueError, "shape", f"{problem}: their ranks differ")
        if axis is not None:
            problem += f" along axis {axis}: their other sizes must be equal"
            merged = tuple(
                a if at == axis else same_size(a, b, problem) for at, (a, b) in enumerate(zip(merged, shape))
            )
    return merged


def reshaped(shape: Shape, wanted: tuple[Size, ...]) -> tuple[Size, ...]:
    """A negative size is left to work out."""
    count = UNKNOWN if shape is None else sizes.product(shape)
    problem = f"cannot reshape {show_shape(shape)} into {show_shape(wanted)}"
    free = [axis for axis, size in enumerate(wanted) if sizes.less(size, 0)]
    if len(free) > 1:
        raise Fault(ValueError, "shape", f"{problem}: only one size can be left to work out")
    # A size that may be negative comes out the same whether it was given or left to work out.
    open_axes = free or [axis for axis, size in enumerate(wanted) if sizes.less(size, 0) is None]
    rest = sizes.product(size for axis, size in enumerate(wanted) if axis not in open_axes)
    if not open_axes:
        same_size(count, rest, f"{problem}: {count} elements are not {rest}")
        factor = sizes.product(size for size in shape or () if size is not UNKNOWN)
        if factor != 0 and sizes.equal(rest % factor, 0) is False:
            raise Fault(ValueError, "shape", f"{problem}: {rest} is not a multiple of {factor}", (rest, factor))
        return wanted
    if free and rest == 0:
        raise Fault(ValueError, "shape", f"{problem}: beside a size of 0, the missing size could be anything")
    if rest != 0 and sizes.equal(count % rest, 0) is False:
        raise Fault(ValueError, "shape", f"{problem}: {count} elements do not divide by {rest}", (count, rest))
    solved = count // rest if free or (len(open_axes) == 1 and sizes.less(0, rest)) else UNKNOWN
    return tuple(solved if axis in open_axes else size for axis, size in enumerate(wanted))


def slice_length(size: Size, start: Size | None, stop: Size | None, step: Size | None) -> Size:
    """How many of `size` items a slice takes."""
    if step == 0:
        raise Fault(ValueError, "value", "the step of a slice must not be zero")
    step = 1 if step is None else step
    backward = sizes.less(step, 0)
    if backward is None:
        return 0 if size == 0 else UNKNOWN
    low, high = (stop, start) if backward else (start, stop)
    lows = [0] if low is None else [0, _from_start(low, size) + backward]
    highs = [size] if high is None else [size, _from_start(high, size) + backward]
    # Clamping once, at the end, gives x[2:], x[1:-1] and x[:-2] one form.
    span = reduce(sizes.minimum, [end - begin for begin in reversed(lows) for end in highs])
    return steps_within(span, -step if backward else step) if size != 0 else 0


def _from_start(position: Size, size: Size) -> Size:
    negative = sizes.less(position, 0)
    return UNKNOWN if negative is None else position + size if negative else position


def steps_within(span: Size, step: Size) -> Size:
    return (sizes.maximum(span, 0) + step - 1) // step


def range_length(start: Size, stop: Size, step: Size) -> Size:
    if sizes.less(0, step):
        return steps_within(stop - start, step)
    return steps_within(start - stop, -step) if sizes.less(step, 0) else UNKNOWN


def picked_shape(shapes: Sequence[Shape]) -> tuple[Size, ...]:
    try:
        return broadcast(*shapes) or ()
    except Fault as fault:
        raise Fault(
            IndexError, "index", f"the index arrays do not fit together: {fault.message}", fault.sizes
        ) from None


def check_contraction(name: str, a: tuple[Size, ...], i: int, b: tuple[Size, ...], j: int) -> None:
    if a[i] != b[j]:
        problem = (
            f"{name} of {show_shape(a)} and {show_shape(b)} sums over axis {i % len(a)} of the first and "
            f"axis {j % len(b)} of the second, but {a[i]} is not {b[j]}"
        )
        same_size(a[i], b[j], problem)


def matrix_product_shape(a: Shape, b: Shape, name: str = "matmul", cores: Sequence[int] = ()) -> Shape:
    """`cores` are the ranks of the factors within their stacks. By default all but a vector are matrices."""
    for shape, core in zip((a, b), cores or (1, 1)):
        if shape is not None and len(shape) < core:
            problem = f"{name} needs an operand of rank {core} or more, but one has shape {show_shape(shape)}"
            raise Fault(ValueError, "shape", problem)
    if a is None or b is None:
        return None
    left, right = cores or (min(len(a), 2), min(len(b), 2))
    check_contraction(name, a, -1, b, -right)
    stack = broadcast(a[:-left], b[:-right])
    return None if stack is None else (*stack, *a[-left:-1], *b[len(b) - right + 1 :])


def window_count(size: Size, length: Size, stride: Size = 1, dilation: Size = 1) -> Size:
    """How many places a window has along an axis."""
    extent = dilation * (length - 1) + 1
    if sizes.less(size, extent):
        raise Fault(ValueError, "shape", f"a window of {extent} does not fit into an axis of {size}", (extent, size))
    return (size - extent) // stride + 1
