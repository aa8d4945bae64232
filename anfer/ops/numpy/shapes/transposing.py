"""Reordering the axes of an array, or the elements along them."""

from collections.abc import Sequence
from typing import Any

from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.analysis.lattice.values import NONE, Array, Const, Value, tuple_of
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import VIEW, never
from anfer.ir.traits import Trait
from anfer.ops.array.shapes import blurred, broadcast
from anfer.ops.declare import attribute, function, method, method_like
from anfer.ops.numpy.common.conventions import ONE, VIEWS, ZERO, axis_list, rearranged, unless_ranked, viewing
from anfer.ops.numpy.common.operands import any_array, as_array, as_axis, as_size, as_sizes, need_rank, result
from anfer.ops.numpy.gradients.pullbacks import fixed, is_listed, pulls_back
from anfer.ops.originals import np

_VIEWS: dict[str, Any] = {"effects": viewing, "raises": unless_ranked, "traits": VIEWS}


def _permuted(array: Array, order: Sequence[int] | None) -> Array:
    if array.shape is None or order is None:
        alike = array.shape is not None and len(set(array.shape)) <= 1
        return rearranged(array, array.shape if alike else blurred(array.shape))
    return rearranged(array, tuple(array.shape[axis] for axis in order))


def _transposed(a: Value, axes: Value = NONE) -> Value:
    array = as_array(a)
    if axes is NONE:
        return rearranged(array, array.shape and array.shape[::-1])
    given = as_sizes(axes, "an axis")
    if array.shape is None:
        return rearranged(array, blurred(given))
    if given is not None and len(given) != len(array.shape):
        message = f"{describe(a)} has {len(array.shape)} axes, but the order {describe(axes)} names {len(given)}"
        raise Fault(ValueError, "axis", message)
    return _permuted(array, axis_list(axes, len(array.shape)))


transpose = function(np.transpose, **_VIEWS)(_transposed)
transpose_attribute = attribute(np.ndarray, "T", shown="transpose", effects=VIEW, raises=never, traits=VIEWS)(
    _transposed
)


@method(np.ndarray, "transpose", effects=viewing, raises=unless_ranked, traits=VIEWS | {Trait.TUPLE_OR_ITEMS})
def transpose_method(a: Value, *axes: Value) -> Value:
    return _transposed(a, NONE if not axes else axes[0] if len(axes) == 1 else tuple_of(*axes))


@pulls_back(transpose, transpose_attribute)
def _transposed_back(g: Any, out: Any, a: Any, axes: Any = None) -> Any:
    if axes is None or g.ndim < 2:
        return g.transpose()
    order = [axis % g.ndim for axis in fixed(axes, "the order of axes")]
    return g.transpose(tuple(map(order.index, range(g.ndim))))


@pulls_back(transpose_method)
def _(g: Any, out: Any, a: Any, *axes: Any) -> Any:
    return _transposed_back(g, out, a, axes[0] if len(axes) == 1 else axes or None)


def _swapped(a: Value, axis1: Value, axis2: Value) -> Value:
    array = as_array(a)
    if array.shape is None:
        return Array(array.dtype, None)
    order = list(range(len(array.shape)))
    first, second = as_axis(axis1, len(order)), as_axis(axis2, len(order))
    if first is None or second is None:
        return _permuted(array, None)
    order[first], order[second] = second, first
    return _permuted(array, order)


swapaxes = function(np.swapaxes, **_VIEWS)(_swapped)
pulls_back(swapaxes)(lambda g, out, a, axis1, axis2: g.swapaxes(axis1, axis2))
method_like(np.ndarray, "swapaxes", swapaxes)


def _matrices_transposed(x: Value) -> Value:
    need_rank(as_array(x), 2, "a matrix transpose")
    return _swapped(x, Const(-1), Const(-2))


matrix_transpose = function(np.matrix_transpose, **_VIEWS)(_matrices_transposed)
matrix_transpose_attribute = attribute(np.ndarray, "mT", shown="matrix_transpose", **_VIEWS)(_matrices_transposed)
pulls_back(matrix_transpose, matrix_transpose_attribute)(lambda g, out, x: g.swapaxes(-1, -2))


def _as_receiver(a: Value, name: str) -> Array:
    """The operand of a function that calls the array's methods without converting it."""
    if not isinstance(a, Array):
        raise Unknown(f"{name} is given {describe(a)}")
    return a


@function(np.moveaxis, **_VIEWS)
def moveaxis(a: Value, source: Value, destination: Value) -> Value:
    array = _as_receiver(a, "moveaxis")
    if array.shape is None:
        return rearranged(array, None)
    rank = len(array.shape)
    moved, places = axis_list(source, rank), axis_list(destination, rank)
    if moved is None or places is None:
        return _permuted(array, None)
    if len(moved) != len(places):
        raise Fault(ValueError, "axis", f"moveaxis is given {len(moved)} axes to move and {len(places)} places")
    placed, others = dict(zip(places, moved)), (axis for axis in range(rank) if axis not in moved)
    return _permuted(array, [placed[place] if place in placed else next(others) for place in range(rank)])


pulls_back(moveaxis)(lambda g, out, a, source, destination: np.moveaxis(g, destination, source))


def _rolled_to(axis: int, start: int, rank: int) -> int:
    start += rank * (start < 0)
    return start - (axis % rank < start)


@function(np.rollaxis, **_VIEWS)
def rollaxis(a: Value, axis: Value, start: Value = ZERO) -> Value:
    array, before = _as_receiver(a, "rollaxis"), as_size(start, "an axis")
    if array.shape is None:
        return Array(array.dtype, None)
    rank = len(array.shape)
    moved = as_axis(axis, rank)
    if moved is None or not isinstance(before, int):
        return _permuted(array, None)
    if before != rank:
        as_axis(start, rank)
    order = [each for each in range(rank) if each != moved]
    order.insert(_rolled_to(moved, before, rank), moved)
    return _permuted(array, order)


@pulls_back(rollaxis)
def _(g: Any, out: Any, a: Any, axis: Any, start: Any = 0) -> Any:
    return np.moveaxis(g, _rolled_to(fixed(axis, "the axis"), fixed(start, "the start"), g.ndim), axis)


@function(np.flip, **_VIEWS)
def flip(m: Value, axis: Value = NONE) -> Value:
    array = as_array(m)
    if axis is not NONE and array.shape is not None:
        axis_list(axis, len(array.shape))
    return result(array.dtype, array.shape)


pulls_back(flip)(lambda g, out, m, axis=None: np.flip(g, axis))


@function(np.flipud, **_VIEWS)
def flipud(m: Value) -> Value:
    need_rank(array := as_array(m), 1, "flipud")
    return Array(array.dtype, array.shape)


@function(np.fliplr, **_VIEWS)
def fliplr(m: Value) -> Value:
    need_rank(array := as_array(m), 2, "fliplr")
    return Array(array.dtype, array.shape)


pulls_back(flipud)(lambda g, out, m: g[::-1])
pulls_back(fliplr)(lambda g, out, m: g[:, ::-1])
_FIRST_PLANE = tuple_of(ZERO, ONE)


@function(np.rot90, **_VIEWS)
def rot90(m: Value, k: Value = ONE, axes: Value = _FIRST_PLANE) -> Value:
    need_rank(array := as_array(m), 2, "rot90")
    if array.shape is None:
        return Array(array.dtype, None)
    try:
        plane = axis_list(axes, len(array.shape))
    except Fault as fault:  # rot90 raises no `AxisError`
        raise Fault(ValueError, fault.code, fault.message) from None
    if plane is None:
        return _permuted(array, None)
    if len(plane) != 2:
        raise Fault(ValueError, "axis", f"rot90 turns in a plane of two axes, not {describe(axes)}")
    turned = _swapped(array, Const(plane[0]), Const(plane[1]))
    if isinstance(k, Const) and isinstance(k.value, int):
        return turned if k.value % 2 else Array(array.dtype, array.shape)
    either = zip(array.shape, as_array(turned).shape or ())
    return Array(array.dtype, tuple(size if size == other else UNKNOWN for size, other in either))


pulls_back(rot90)(lambda g, out, m, k=1, axes=(0, 1): np.rot90(g, -k, axes))


@function(np.roll, raises=unless_ranked, traits={Trait.REARRANGES})
def roll(a: Value, shift: Value, axis: Value = NONE) -> Value:
    array, shifts = as_array(a), any_array(shift)
    need_rank(shifts, 0, "the shift of roll", 1)
    if axis is not NONE and array.shape is not None and (axes := axis_list(axis, len(array.shape), distinct=False)):
        broadcast(shifts.shape, (len(axes),))
    return Array(array.dtype, array.shape)


@pulls_back(roll)
def _(g: Any, out: Any, a: Any, shift: Any, axis: Any = None) -> Any:
    return np.roll(g, tuple(-each for each in shift) if is_listed(shift) else -shift, axis)
