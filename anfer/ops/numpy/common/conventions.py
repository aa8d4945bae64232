"""What the ops that make and rearrange arrays share: their options, effects, and when they may raise."""

from collections.abc import Callable, Sequence
from typing import Any

from anfer import limits
from anfer.analysis.effects import ArgumentTypes
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import (
    NONE,
    Array,
    Const,
    Items,
    Many,
    Opaque,
    Value,
    is_constant,
    is_leaf,
    size_of,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import EVERY, METADATA, PURE, VIEW, Effects
from anfer.ir.traits import Trait
from anfer.ops.array.shapes import Shape
from anfer.ops.failures import unless_named, unless_static
from anfer.ops.numpy.common.operands import DType, as_axis, as_size, as_sizes, give_up_on_bool_axes
from anfer.ops.numpy.common.outputs import check_cast
from anfer.ops.originals import np

ZERO, ONE, LAST = Const(0), Const(1), Const(-1)
INTP, FLOAT64 = np.dtype(np.intp), np.dtype(float)
SAME_KIND = Const("same_kind")
VIEWS_ALL = Effects(aliases=EVERY)
VIEWS = frozenset({Trait.VIEW, Trait.REARRANGES})
READ_ONLY_VIEWS = VIEWS | {Trait.READ_ONLY}
CASTS = frozenset({Trait.ELEMENTWISE, Trait.REARRANGES})


def viewing(arguments: ArgumentTypes) -> Effects:
    return Effects(aliases=(arguments.first,)) if arguments.first else VIEW


def measuring(arguments: ArgumentTypes) -> Effects:
    """Only the shape and dtype of an array are read, but measuring a list reads it."""
    arrays = all(map(is_leaf, arguments.values[:1]))
    return METADATA if arrays and all(map(is_constant, arguments.values[1:])) else PURE


def is_fixed(value: Value) -> bool:
    return all(map(is_fixed, value.items)) if isinstance(value, Items) else is_constant(value)


def is_plain_array(value: Value) -> bool:
    return isinstance(value, Array) and value.dtype is not None and value.shape is not None


def unless_ranked(operands: Sequence[Value]) -> bool:
    """`raises` for an op that can fail only on an array's rank and on its other operands."""
    return not (operands and is_plain_array(operands[0]) and all(map(is_fixed, operands[1:])))


def unless_fixed(operands: Sequence[Value]) -> bool:
    """`raises` for an op that can also fail on the array's sizes."""
    return unless_ranked(operands) or unless_static(operands[:1])


def unless_constant(operands: Sequence[Value]) -> bool:
    return not all(map(is_fixed, operands))


def unless_counted(operands: Sequence[Value]) -> bool:
    return not all(is_count(operand) or is_fixed(operand) for operand in operands)


def is_count(value: Value) -> bool:
    """Whether the value is certainly an integer that is not negative, or a sequence of them."""
    if isinstance(value, Items):
        return all(not isinstance(item, Items) and is_count(item) for item in value.items)
    size = None if isinstance(value, Const) and type(value.value) is bool else size_of(value)
    return size is not None and sizes.less(size, 0) is False


def check_option(value: Value, what: str, *choices: Any) -> None:
    if isinstance(value, Const) and value.value not in choices:
        if not isinstance(value.value, str):
            raise Unknown(f"{what} is {describe(value)}")
        listed = ", ".join(repr(choice) for choice in choices if isinstance(choice, str))
        raise Fault(ValueError, "value", f"{what} must be one of {listed}, not {describe(value)}")


def check_order(order: Value, letters: str = "CFAK") -> None:
    if isinstance(order, Const) and isinstance(order.value, str):
        order = Const(order.value.upper())
    check_option(order, "the order", None, *letters)


def check_casting(source: DType, target: DType, casting: Value) -> None:
    check_option(casting, "casting", "no", "equiv", "safe", "same_kind", "unsafe")
    if isinstance(casting, Const):
        check_cast(source, target, casting.value)


def sequence_of(kind: type, item: Value, count: Size) -> Value:
    if isinstance(count, int) and count * item.weight <= limits.LISTED_ITEMS:
        return Items(kind, (item,) * count)
    return Many(kind, item, count)


def rearranged(array: Array, shape: Shape) -> Array:
    """The same elements in another shape. A NumPy scalar stays one if it stays of rank 0."""
    scalar = False if shape else array.scalar if shape == () else array.scalar and None
    return Array(array.dtype, shape, scalar)


def element_count(array: Array) -> Size:
    return UNKNOWN if array.shape is None else sizes.product(array.shape)


def as_count(value: Value, what: str) -> Size:
    count = as_size(value, what)
    if sizes.less(count, 0):
        raise Fault(ValueError, "value", f"{what} must not be negative, but is {count}")
    return count


def clipped_size(value: Value) -> Size:
    """The length of `np.arange(value)`."""
    size = size_of(value)
    return UNKNOWN if size is None else sizes.maximum(size, 0)


def axis_list(value: Value, rank: int, distinct: bool = True) -> list[int] | None:
    """One axis or several, counted from 0, or None unless all are constants."""
    give_up_on_bool_axes(value)
    given = as_sizes(value, "an axis")
    found = [as_axis(Const(axis), rank) for axis in given or () if isinstance(axis, int)]
    axes = [axis for axis in found if axis is not None]
    if distinct and len(set(axes)) < len(axes):
        raise Fault(ValueError, "axis", f"the axes {describe(value)} name one axis twice")
    return axes if given is not None and len(axes) == len(given) else None


def along(array: Array, axis: Value) -> tuple[Shape, int | None]:
    """The shape that an op works on, flat if `axis` is None, and the axis in it."""
    if axis is NONE:
        return (element_count(array),), 0
    if array.shape is None or size_of(axis) is None:
        as_size(axis, "an axis")
        return None, None
    return array.shape, as_axis(axis, len(array.shape))


def is_slice(value: Value) -> bool:
    return isinstance(value, Opaque) and value.kind is slice


def unless_plain(count: int) -> Callable[[Sequence[Value]], bool]:
    """`raises` for a rule that finds every failure of a call on this many arrays, with no options."""
    return lambda operands: len(operands) != count or unless_named(operands)
