"""Picking, inserting and deleting elements by position."""

from typing import Any

from anfer.analysis.entry import type_of
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import describe, show_shape
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import NONE, Array, Const, Items, Value, size_of
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import Synonym, always
from anfer.ir.traits import Trait
from anfer.ops.array.shapes import Shape, blurred, broadcast, picked_shape, with_size
from anfer.ops.declare import differentiates, function, has_array_receiver, method, method_like
from anfer.ops.numpy.basic.indexing import scatter, selected
from anfer.ops.numpy.basic.subscripts import Selection, check_position, check_stored, slice_length
from anfer.ops.numpy.common.conventions import LAST, along, check_option, element_count, is_slice
from anfer.ops.numpy.common.operands import any_array, as_array, check_not_foreign, need_rank, promoted
from anfer.ops.numpy.common.outputs import into, writes_out
from anfer.ops.numpy.gradients.pullbacks import (
    arranged_like,
    at_axis,
    call,
    fixed,
    is_collection,
    is_listed,
    pulls_back,
    shape_of,
    traced_back,
)
from anfer.ops.numpy.ranges import stand_in
from anfer.ops.numpy.shapes.joining import runs_of
from anfer.ops.numpy.shapes.reshaping import at_least
from anfer.ops.originals import np

RAISE = Const("raise")


def check_mode(mode: Value) -> None:
    check_option(mode, "the mode", "raise", "wrap", "clip")


def as_positions(indices: Value) -> Array:
    """An operand that is cast to `intp`: Python floats can be, arrays of floats cannot."""
    array = any_array(indices)
    if isinstance(indices, Array) and not indices.scalar and array.dtype is not None and array.dtype.kind in "fc":
        raise Fault(TypeError, "cast", f"indices must be integers, not {describe(indices)}")
    return array


def listed_positions(indices: Value) -> list[Size]:
    found = [size_of(item) for item in (indices.items if isinstance(indices, Items) else [indices])]
    return [UNKNOWN if position is None else position for position in found]


def _picked(array: Array, shape: Shape) -> Array:
    return selected(array.dtype, Selection(shape, None if shape is None else shape == ()))


@function(np.take, effects=writes_out, raises=always, traits={Trait.REARRANGES})
def take(a: Value, indices: Value, axis: Value = NONE, out: Value = NONE, mode: Value = RAISE) -> Value:
    return into(out, _taken(a, indices, axis, mode))


def _taken(a: Value, indices: Value, axis: Value, mode: Value) -> Array:
    check_mode(mode)
    array, picked = as_array(a), as_positions(indices).shape
    shape, at = along(Array(None, at_least(1, array.shape)), axis)
    if shape is None or picked is None:
        return _picked(array, None)
    if at is None:
        return _picked(array, blurred(shape, len(picked) - 1))
    taken = (*shape[:at], *picked, *shape[at + 1 :])
    if mode is RAISE and sizes.less(0, sizes.product(taken)):
        for position in listed_positions(indices):
            check_position(position, shape[at], at)
    return _picked(array, taken)


@pulls_back(take)
def _(g: Any, taken: Any, a: Any, indices: Any, axis: Any = None, out: Any = None, mode: Any = "raise") -> Any:
    shape = shape_of(a)
    if fixed(mode, "the mode") != "raise" or not shape or not (isinstance(axis, int) or len(shape) == 1):
        return traced_back(g, [a], lambda numbers: take(numbers, indices, axis, mode=mode))[0]
    positions = indices if type(indices) is int else call(g, np.asarray, indices, np.intp)
    return scatter(g, at_axis(axis if len(shape) > 1 else 0, positions), shape)


method_like(np.ndarray, "take", take)


def along_axis_shape(arr: Value, indices: Value, axis: Value) -> Shape:
    """The shape that `take_along_axis` gives and `put_along_axis` fills."""
    if not (isinstance(arr, Array) and isinstance(indices, Array)):
        raise Unknown("an operand is not an array")
    shape, at = along(arr, axis)
    if indices.dtype is not None and indices.dtype.kind not in "iu":
        raise Fault(IndexError, "index", f"indices must be integers, not {describe(indices)}")
    if shape is None or indices.shape is None or at is None:
        return blurred(shape or indices.shape)
    if len(shape) != len(indices.shape):
        message = (
            f"the indices must have the array's rank, but {show_shape(indices.shape)} is not like {show_shape(shape)}"
        )
        raise Fault(ValueError, "shape", message)
    return picked_shape([with_size(shape, at, 1), indices.shape])


@function(np.take_along_axis, raises=always, traits={Trait.REARRANGES})
def take_along_axis(arr: Value, indices: Value, axis: Value = LAST) -> Value:
    return Array(as_array(arr).dtype, along_axis_shape(arr, indices, axis))


@pulls_back(take_along_axis)
def _(g: Any, out: Any, arr: Any, indices: Any, axis: Any = -1) -> Any:
    return traced_back(g, [arr], lambda numbers: take_along_axis(numbers, indices, axis))[0]


def _compressed(condition: Value, a: Value, axis: Value = NONE) -> Value:
    need_rank(as_array(condition), 1, "the condition of compress", 1)
    array = as_array(a)
    shape, at = along(Array(None, at_least(1, array.shape)), axis)
    return Array(array.dtype, shape and with_size(shape, at, UNKNOWN))


compress = function(np.compress, raises=always)(_compressed)


@method(np.ndarray, "compress", raises=always)
def compress_method(a: Value, condition: Value, axis: Value = NONE) -> Value:
    return _compressed(condition, a, axis)


@pulls_back(compress, position=1)
def _uncompressed(g: Any, out: Any, condition: Any, a: Any, axis: Any = None) -> Any:
    return traced_back(g, [a], lambda numbers: compress(condition, numbers, axis))[0]


pulls_back(compress_method)(lambda g, out, a, condition, axis=None: _uncompressed(g, out, condition, a, axis))


@function(np.extract, raises=always)
def extract(condition: Value, arr: Value) -> Value:
    check_not_foreign(condition)
    return Array(as_array(arr).dtype, (UNKNOWN,))


@pulls_back(extract, position=1)
def _(g: Any, out: Any, condition: Any, arr: Any) -> Any:
    return traced_back(g, [arr], lambda numbers: extract(condition, numbers))[0]


@function(np.choose, raises=always, takes_sequences=True)
def choose(a: Value, choices: Value, *, mode: Value = RAISE) -> Value:
    check_mode(mode)
    picks = as_array(a)
    if picks.dtype is not None and not np.can_cast(picks.dtype, np.intp):
        raise Fault(TypeError, "cast", f"choose picks by integers, not by {describe(a)}")
    arrays = [run.array for run in runs_of(choices, "choose")]
    dtype = promoted(*arrays)
    if dtype is not None and isinstance(choices, Items):
        dtype = np.result_type(*map(stand_in, choices.items))
    return _picked(Array(dtype, None), broadcast(picks.shape, *[array.shape for array in arrays]))


@differentiates(choose, "choices")
def _(g: Any, out: Any, a: Any, choices: Any, *, mode: Any = "raise") -> Any:
    if is_collection(choices):
        raise Unknown("the gradient of choose needs a list of known length")
    if not is_listed(choices):
        return traced_back(g, [choices], lambda numbers: choose(a, numbers, mode=mode))[0]
    cotangents = traced_back(g, choices, lambda *numbers: choose(a, numbers, mode=mode))
    return type(choices)(map(arranged_like, cotangents, choices))


@method(
    np.ndarray,
    "choose",
    lambda a, /, *choices, out=None, mode="raise": None,
    raises=always,
    gradient=choose.gradient,
    synonym=Synonym(choose, has_array_receiver),
)
def choose_method(a: Value, choices: Value, /, *, mode: Value = RAISE) -> Value:
    return type_of(choose, [a, choices, mode], ("mode",))


@function(np.delete, raises=always, traits={Trait.REARRANGES})
def delete(arr: Value, obj: Value, axis: Value = NONE) -> Value:
    array = as_array(arr)
    shape, at = along(array, axis)
    if shape is None or at is None:
        return Array(array.dtype, blurred(shape))
    return Array(array.dtype, with_size(shape, at, shape[at] - _deleted(obj, shape[at], at)))


def _deleted(obj: Value, size: Size, axis: int) -> Size:
    if is_slice(obj):
        return slice_length(obj, size)
    dtype = as_array(obj).dtype
    if isinstance(obj, Items) and not obj.items:
        return 0
    if dtype is None or dtype.kind not in "iu":
        return UNKNOWN
    positions = listed_positions(obj)
    for position in positions:
        check_position(position, size, axis)
    if element_count(as_array(obj)) == 1:
        return 1
    distinct = list({position + size * bool(sizes.less(position, 0)): None for position in positions})
    apart = all(sizes.equal(a, b) is False for index, a in enumerate(distinct) for b in distinct[:index])
    return len(distinct) if apart and all(isinstance(position, int) for position in positions) else UNKNOWN


@pulls_back(delete)
def _(g: Any, out: Any, arr: Any, obj: Any, axis: Any = None) -> Any:
    return traced_back(g, [arr], lambda numbers: delete(numbers, obj, axis))[0]


@function(np.insert, raises=always)
def insert(arr: Value, obj: Value, values: Value, axis: Value = NONE) -> Value:
    array = as_array(arr)
    shape, at = along(array, axis)
    if shape is None or at is None:
        return Array(array.dtype, blurred(shape))
    added = _inserted(obj, at_least(len(shape), as_array(values).shape), shape, at)
    return Array(array.dtype, with_size(shape, at, shape[at] + added))


def _inserted(obj: Value, values: Shape, shape: tuple[Size, ...], axis: int) -> Size:
    places = Array(np.dtype(int), (slice_length(obj, shape[axis]),)) if is_slice(obj) else as_array(obj)
    need_rank(places, 0, "the position of insert", 1)
    if places.shape is None or places.dtype is None or places.dtype.kind == "b":
        return UNKNOWN
    count = sizes.product(places.shape)
    if count == 1:  # all the values go to one place
        if not is_slice(obj) and sizes.less(shape[axis], listed_positions(obj)[0]):
            check_position(listed_positions(obj)[0], shape[axis], axis)
        if values is None:
            return UNKNOWN
        if places.shape == ():
            values = (*values[1 : axis + 1], values[0], *values[axis + 1 :])
        count = values[axis]
    elif sizes.equal(count, 1) is None and (values is None or values[axis] not in (1, count)):
        return UNKNOWN
    if values is not None:
        check_stored(Array(None, values), None, with_size(shape, axis, count))
    return count


def _inserted_back(g: Any, arr: Any, obj: Any, values: Any, axis: Any) -> list[Any]:
    return traced_back(g, [arr, values], lambda old, new: insert(old, obj, new, axis))


pulls_back(insert)(lambda g, out, arr, obj, values, axis=None: _inserted_back(g, arr, obj, values, axis)[0])
pulls_back(insert, position=2)(lambda g, out, arr, obj, values, axis=None: _inserted_back(g, arr, obj, values, axis)[1])
