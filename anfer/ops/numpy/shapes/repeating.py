"""Arrays in which each element of another appears many times."""

from collections.abc import Sequence
from typing import Any

from numpy.lib import stride_tricks

from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import describe, show_shape
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import FALSE, INT, NONE, TRUE, Array, Items, Many, Value, integer, size_of, tuple_of
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import always
from anfer.ir.traits import Trait
from anfer.ops.array.shapes import blurred, broadcast, window_count, with_size
from anfer.ops.declare import differentiates, function, method_like, without_gradient
from anfer.ops.failures import unless_named
from anfer.ops.numpy.basic.subscripts import check_spread
from anfer.ops.numpy.common.conventions import (
    READ_ONLY_VIEWS,
    VIEWS_ALL,
    along,
    as_count,
    axis_list,
    is_count,
    is_fixed,
    is_plain_array,
    unless_constant,
    unless_fixed,
    viewing,
)
from anfer.ops.numpy.common.operands import any_array, as_array, as_shape, check_not_foreign, need_rank
from anfer.ops.numpy.gradients.pullbacks import (
    arranged_like,
    fixed,
    is_listed,
    pulls_back,
    shape_of,
    summed_to,
    traced_back,
)
from anfer.ops.numpy.shapes.reshaping import at_least
from anfer.ops.originals import np


def _may_not_stretch(operands: Sequence[Value]) -> bool:
    if len(operands) != 2 or not is_plain_array(operands[0]) or not is_count(operands[1]):
        return True
    pairs = zip(reversed(as_array(operands[0]).shape or ()), reversed(as_shape(operands[1]) or ()))
    return not all(size == 1 or sizes.equal(size, room) for size, room in pairs)


@function(np.broadcast_to, effects=viewing, raises=_may_not_stretch, traits=READ_ONLY_VIEWS)
def broadcast_to(array: Value, shape: Value, subok: Value = FALSE) -> Value:
    source, target = as_array(array), as_shape(shape)
    if source.shape is not None and target is not None:
        if len(source.shape) > len(target):
            message = f"cannot broadcast {show_shape(source.shape)} to {show_shape(target)}, which has fewer axes"
            raise Fault(ValueError, "broadcast", message)
        check_spread(source.shape, target)
    return Array(source.dtype, target)


pulls_back(broadcast_to)(lambda g, out, array, shape, subok=False: summed_to(g, array))


@function(np.broadcast_arrays, effects=VIEWS_ALL, raises=unless_named, traits={Trait.VIEW, Trait.READ_ONLY})
def broadcast_arrays(*args: Value, subok: Value = FALSE) -> Value:
    arrays = [as_array(arg) for arg in args]
    shape = broadcast(*[array.shape for array in arrays])
    return tuple_of(*[Array(array.dtype, shape) for array in arrays])


@differentiates(broadcast_arrays, "*")
def _(position: int, g: Any, out: Any, *args: Any, subok: Any = False) -> Any:
    return arranged_like(summed_to(g[position], args[position]), args[position])


@function(np.broadcast_shapes, raises=unless_constant)
def broadcast_shapes(*args: Value) -> Value:
    shape = broadcast(*map(as_shape, args))
    return Many(tuple, INT) if shape is None else tuple_of(*map(integer, shape))


without_gradient("it takes only sizes", [broadcast_shapes], constant=True)


def _may_not_repeat(operands: Sequence[Value]) -> bool:
    counted = len(operands) > 1 and is_plain_array(operands[0]) and is_count(operands[1])
    return not (counted and all(map(is_fixed, operands[2:])))


@function(
    np.repeat, raises=lambda operands: _may_not_repeat(operands) or bool(operands[1].parts), traits={Trait.REARRANGES}
)
def repeat(a: Value, repeats: Value, axis: Value = NONE) -> Value:
    array = as_array(a)
    shape, at = along(Array(None, at_least(1, array.shape)), axis)
    if shape is None:
        return Array(array.dtype, None)
    return Array(array.dtype, with_size(shape, at, _repeated(UNKNOWN if at is None else shape[at], repeats)))


def _repeated(size: Size, repeats: Value) -> Size:
    counts = any_array(repeats)
    need_rank(counts, 0, "the count of repeat", 1)
    if isinstance(repeats, Array) and counts.shape and counts.dtype is not None and counts.dtype.kind in "fc":
        raise Fault(TypeError, "cast", f"the counts of repeat must be integers, not {describe(repeats)}")
    for length in counts.shape or ():
        if sizes.clash(length, size) and sizes.clash(length, 1):
            raise Fault(ValueError, "broadcast", f"repeat has {length} counts for {size} items", (length, size))
    listed = repeats.items if isinstance(repeats, Items) else (repeats,)
    if any(size_of(count) is None for count in listed):
        if is_fixed(repeats):
            raise Unknown("a count is not an integer")
        return UNKNOWN
    total = sum(as_count(count, "a count") if size != 0 else 0 for count in listed)
    return total * size if len(listed) == 1 else total


@pulls_back(repeat)
def _(g: Any, out: Any, a: Any, repeats: Any, axis: Any = None) -> Any:
    shape = shape_of(a)
    if shape_of(repeats) or not shape:
        return traced_back(g, [a], lambda numbers: np.repeat(numbers, repeats, axis))[0]
    after = len(shape) if axis is None else fixed(axis, "the axis") % len(shape) + 1
    return g.reshape((*shape[:after], repeats, *shape[after:])).sum(after)


method_like(np.ndarray, "repeat", repeat)


@function(np.tile, raises=_may_not_repeat, traits={Trait.REARRANGES})
def tile(A: Value, reps: Value) -> Value:
    check_not_foreign(reps)
    array, counts = as_array(A), as_shape(reps)
    if array.shape is None or counts is None:
        return Array(array.dtype, None)
    pairs = zip(at_least(len(counts), array.shape) or (), at_least(len(array.shape), counts) or ())
    return Array(array.dtype, tuple(size * count for size, count in pairs))


@pulls_back(tile)
def _(g: Any, out: Any, A: Any, reps: Any) -> Any:
    shape = shape_of(A)
    if not is_listed(reps) and shape_of(reps):
        return traced_back(g, [A], lambda numbers: np.tile(numbers, reps))[0]
    counts = at_least(g.ndim, tuple(reps) if is_listed(reps) else (reps,)) or ()
    apart = tuple(size for pair in zip(counts, at_least(g.ndim, shape) or ()) for size in pair)
    return g.reshape(apart).sum((*range(0, 2 * g.ndim, 2), *range(1, 2 * (g.ndim - len(shape)), 2)))


@function(np.resize, raises=_may_not_repeat)
def resize(a: Value, new_shape: Value) -> Value:
    return Array(as_array(a).dtype, as_shape(new_shape))


@pulls_back(resize)
def _(g: Any, out: Any, a: Any, new_shape: Any) -> Any:
    return traced_back(g, [a], lambda numbers: np.resize(numbers, new_shape))[0]


@function(
    stride_tricks.sliding_window_view,
    path="numpy:lib.stride_tricks.sliding_window_view",
    name="sliding_window_view",
    effects=viewing,
    raises=unless_fixed,
    traits=READ_ONLY_VIEWS,
)
def sliding_window_view(
    x: Value, window_shape: Value, axis: Value = NONE, *, subok: Value = FALSE, writeable: Value = FALSE
) -> Value:
    array, window = as_array(x), as_shape(window_shape)
    if array.shape is None or window is None:
        return Array(array.dtype, None)
    shape = list(array.shape)
    axes = list(range(len(shape))) if axis is NONE else axis_list(axis, len(shape), distinct=False)
    if axes is None:
        return Array(array.dtype, (*(blurred(array.shape) or ()), *window))
    if len(axes) != len(window):
        raise Fault(ValueError, "shape", f"a window of shape {show_shape(window)} cannot slide along {len(axes)} axes")
    for each, size in zip(axes, window):
        shape[each] = window_count(shape[each], size)
    return Array(array.dtype, (*shape, *window))


@pulls_back(sliding_window_view)
def _(g: Any, out: Any, x: Any, window_shape: Any, axis: Any = None, **options: Any) -> Any:
    return traced_back(g, [x], lambda numbers: sliding_window_view(numbers, window_shape, axis))[0]


# The view may reach memory outside the array, but only of the buffer that the array itself views.
@function(
    stride_tricks.as_strided,
    path="numpy:lib.stride_tricks.as_strided",
    name="as_strided",
    effects=viewing,
    raises=always,
)
def as_strided(
    x: Value, shape: Value = NONE, strides: Value = NONE, subok: Value = FALSE, writeable: Value = TRUE
) -> Value:
    array = as_array(x)
    return Array(array.dtype, array.shape if shape is NONE else as_shape(shape))


without_gradient("which elements it takes depends on the layout in memory", [as_strided])
