"""What a subscript selects from an array, and whether a value can be stored there."""

from collections.abc import Sequence
from itertools import pairwise, zip_longest

from attrs import frozen

from anfer import limits
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import describe, dtype_name, show_shape
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import (
    BOOL,
    NEVER,
    NONE,
    TRUE,
    Array,
    Const,
    Items,
    Many,
    Opaque,
    Record,
    Table,
    Value,
    inside,
    members,
    scalar_kind,
    size_of,
)
from anfer.analysis.reporting.faults import Fault, OutOfBounds, Unknown
from anfer.ops.array import shapes
from anfer.ops.array.shapes import Shape, picked_shape, range_length
from anfer.ops.numpy.common.conventions import is_fixed, is_slice
from anfer.ops.numpy.common.operands import DType, as_array, as_size
from anfer.ops.originals import np

ELLIPSIS = Const(...)


def slice_length(slice_value: Value, size: Size) -> Size:
    start, stop, step = (None if part is NONE else as_size(part, "a slice bound") for part in slice_value.parts)
    return shapes.slice_length(size, start, stop, step)


@frozen
class Picker:
    """An integer, an array of integers or a mask within a subscript."""

    shape: tuple[Size, ...]  # of the positions that it picks
    positions: tuple[Size, ...] = (UNKNOWN,)  # those that it certainly holds
    mask: tuple[Size, ...] | None = None

    @property
    def is_integer(self) -> bool:
        return self.shape == ()


@frozen
class Selection:
    shape: Shape
    scalar: bool | None
    copies: bool = False  # it is certainly not a view
    safe: bool = False  # it certainly does not raise


def select(array: Array, index: Value) -> Selection:
    parts = _parts(index)
    if array.dtype is None and any(scalar_kind(part) is str for part in inside(index)):
        return Selection(None, None)  # a field of a structured array
    entries = [_entry(part) for part in parts or ()]
    if entries.count(ELLIPSIS) > 1:
        raise Fault(IndexError, "index", "a subscript can have only one ellipsis")
    known = [entry for entry in entries if entry is not None]
    if parts is None or array.shape is None or len(known) < len(entries):
        if array.shape is not None:
            _spare_axes(array.shape, known)
        copies = any(isinstance(entry, Picker) and not entry.is_integer for entry in known)
        keeps_axes = any(not isinstance(entry, Picker) for entry in known) or (copies and known == entries)
        return Selection(None, False if keeps_axes else None, copies)
    return _select(array.shape, known)


def _parts(index: Value) -> Sequence[Value] | None:
    if isinstance(index, Items) and index.kind is not list:
        return index.items
    if isinstance(index, Many) and index.kind is tuple:
        short = isinstance(index.length, int) and index.length <= limits.ARRAY_RANK
        return [index.item] * index.length if short and isinstance(index.length, int) else None
    return [index]


def _entry(part: Value) -> Picker | Value | None:
    """A picker, a slice, None or the ellipsis; Python's None if the part might be several of those."""
    if part is NONE or part is ELLIPSIS or is_slice(part):
        return part
    if scalar_kind(part) is bool:
        return Picker((UNKNOWN if part is BOOL else int(part is TRUE),), (), ())
    if (position := size_of(part)) is not None:
        return None if any(scalar_kind(member) is bool for member in members(part)) else Picker((), (position,))
    if isinstance(part, Opaque) and part.kind is range:
        return _range_picker(*(as_size(field) for field in part.fields))
    if scalar_kind(part) is not None or isinstance(part, Record | Table):
        raise _not_an_index(part)
    if isinstance(part, Many) and part.kind in (list, tuple) and _are_integers(part.item):
        return Picker((0 if part.item is NEVER else part.length,))
    try:
        return _array_picker(part, as_array(part))
    except Unknown:
        return None


def _are_integers(item: Value) -> bool:
    return all(size_of(member) is not None and scalar_kind(member) is not bool for member in members(item))


def _range_picker(start: Size, stop: Size, step: Size) -> Picker:
    count = range_length(start, stop, step)
    return Picker((count,), (start, start + (count - 1) * step))


def _array_picker(part: Value, array: Array) -> Picker | None:
    if array.shape is None:
        return None
    if array.dtype is None:  # integers or a mask, which agree only at rank 1
        return Picker((UNKNOWN,)) if len(array.shape) == 1 else None
    listed = isinstance(part, Items | Many)
    if listed and 0 in array.shape:
        return Picker(array.shape, ())
    if array.dtype.kind == "b":
        counted = isinstance(part, Items) and all(isinstance(item, Const) for item in part.items)
        return Picker((part.parts.count(TRUE) if counted else UNKNOWN,), (), array.shape)
    if array.dtype.kind not in "iu":
        if isinstance(part, Array) or (listed and sizes.less(0, sizes.product(array.shape))):
            raise _not_an_index(part)
        return None
    if not isinstance(part, Items):
        return Picker(array.shape)
    leaves = [size_of(leaf) for leaf in inside(part) if not isinstance(leaf, Items)] if _is_literal(part) else [None]
    return Picker(array.shape, tuple(UNKNOWN if leaf is None else leaf for leaf in leaves))


def _is_literal(value: Value) -> bool:
    return all(isinstance(part, Items) or not part.parts for part in inside(value))


def _not_an_index(part: Value) -> Fault:
    message = f"an index must be an integer, a slice, or an array of integers or booleans, not {describe(part)}"
    return Fault(IndexError, "index", message)


def _axes_taken(entry: Picker | Value) -> int:
    if isinstance(entry, Picker):
        return 1 if entry.mask is None else len(entry.mask)
    return int(is_slice(entry))


def _spare_axes(shape: tuple[Size, ...], entries: Sequence[Picker | Value]) -> int:
    taken = sum(map(_axes_taken, entries))
    if taken > len(shape):
        target = f"an array of shape {show_shape(shape)}" if shape else "a scalar"
        raise Fault(IndexError, "index", f"too many indices: {taken} for {target}, which has rank {len(shape)}")
    return len(shape) - taken


def _select(shape: tuple[Size, ...], entries: list[Picker | Value]) -> Selection:
    spare = _spare_axes(shape, entries)
    kept: list[Size] = []
    pickers: list[tuple[Picker, int]] = []
    places, axis, first, safe = [], 0, 0, True
    for place, entry in enumerate(entries if ELLIPSIS in entries else [*entries, ELLIPSIS]):
        if isinstance(entry, Picker):
            first = first if pickers else len(kept)
            pickers.append((entry, axis))
            places.append(place)
        elif entry is ELLIPSIS:
            kept += shape[axis : axis + spare]
            axis += spare
        elif entry is NONE:
            kept.append(1)
        else:
            kept.append(slice_length(entry, shape[axis]))
            bounded = all(bound is NONE or size_of(bound) is not None for bound in entry.parts[:2])
            safe &= bounded and is_fixed(entry.parts[2])
        axis += _axes_taken(entry)
    picked = picked_shape([picker.shape for picker, _ in pickers])
    # Picked axes stay in place only if their pickers stand side by side.
    first = first if all(after == before + 1 for before, after in pairwise(places)) else 0
    selected = (*kept[:first], *picked, *kept[first:])
    for picker, axis in pickers:
        if picker.mask is not None:
            safe &= _check_mask(picker.mask, shape, axis)
        elif picker.is_integer or sizes.less(0, sizes.product(selected)):
            safe &= all([check_position(position, shape[axis], axis) for position in picker.positions])  # noqa: C419
        else:
            safe = False
    arrays = [picker.shape for picker, _ in pickers if not picker.is_integer]
    safe &= len(arrays) < 2 or all(isinstance(size, int) for each in arrays for size in each)
    scalar = not selected and ELLIPSIS not in entries
    return Selection(selected, scalar, scalar or bool(arrays), safe)


def check_position(position: Size, size: Size, axis: int) -> bool:
    """Whether the position is certainly in range. One that certainly is not is a fault."""
    below, before = sizes.less(position, size), sizes.less(position, -size)
    if below is False or before:
        message = f"index {position} is out of bounds for axis {axis}, which has size {size}"
        raise OutOfBounds(IndexError, "index", message, (position, size))
    return below is True and before is False


def _check_mask(mask: tuple[Size, ...], shape: tuple[Size, ...], first: int) -> bool:
    for axis, size in enumerate(mask, first):
        if sizes.clash(size, shape[axis]) and not sizes.may_be(size, 0):  # NumPy lets an empty mask through
            message = f"a mask of shape {show_shape(mask)} does not fit axis {axis} of shape {show_shape(shape)}"
            raise Fault(IndexError, "index", f"{message}: {size} is not {shape[axis]}", (size, shape[axis]))
    return all(map(sizes.equal, mask, shape[first:]))


def check_stored(value: Value, dtype: DType, shape: Shape) -> None:
    """Find what must fail when a value is spread over a part of an array that has this dtype and shape."""
    if dtype is None and not (isinstance(value, Array) and shape):
        return  # an array of objects can hold anything
    if dtype is not None:
        check_conversion(value, dtype)
    try:
        given = as_array(value).shape
    except Unknown:
        return
    if shape == () and dtype is not None and dtype.kind == "b" and not isinstance(value, Array):
        return  # any object has a truth value
    if given is None or shape is None:
        return
    # Under index arrays, NumPy drops any leading axes of an empty value.
    if len(given) <= len(shape) or not shape or sizes.less(0, sizes.product(given)):
        check_spread(given, shape)


def check_spread(given: tuple[Size, ...], target: tuple[Size, ...]) -> None:
    for size, room in zip_longest(reversed(given), reversed(target), fillvalue=1):
        if size != 1 and sizes.clash(size, room) and sizes.clash(size, 1):
            place = "one element" if target == () else f"shape {show_shape(target)}"
            message = f"a value of shape {show_shape(given)} does not fit into {place}: {size} is not {room}"
            raise Fault(ValueError, "broadcast", message, (size, room))


def check_conversion(value: Value, dtype: np.dtype[np.generic]) -> None:
    problem = f"{describe(value)} cannot be stored in an array of {dtype_name(dtype)}"
    if scalar_kind(value) is complex and dtype.kind not in "cb":
        raise Fault(TypeError, "cast", problem)
    if isinstance(value, Const) and (value is NONE or scalar_kind(value)):
        try:
            with np.errstate(all="ignore"):
                np.empty(1, dtype)[0] = value.value
        except (TypeError, ValueError, OverflowError) as error:
            raise Fault(type(error), "none" if value is NONE else "cast", problem) from None
