"""The normal forms of axes, flags, shapes and dtypes. Each leaves an argument that is not a constant as it is."""

import contextlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from anfer.analysis.canonical import Arguments, known
from anfer.analysis.constants import constant
from anfer.analysis.lattice.values import (
    FALSE,
    NONE,
    Array,
    Const,
    Items,
    NotConstant,
    Value,
    concrete,
    inside,
    is_constant,
    scalar_kind,
)
from anfer.ir.graph import Node
from anfer.ir.primitive import Primitive
from anfer.ops.numpy.common.conventions import FLOAT64, axis_list
from anfer.ops.numpy.common.operands import as_dtype
from anfer.ops.originals import np

# Gives the normal form of one argument, or None to drop it. It also gets the types of the first operand and the result.
NormalForm = Callable[[Node, Value, Value], Node | None]


def normalizes(op: Primitive, **forms: NormalForm) -> None:
    op.normalize = partial(_normalized, op, forms)


def _normalized(op: Primitive, forms: dict[str, NormalForm], arguments: Arguments, result: Value) -> Arguments:
    first, normal = getattr(arguments.get(op.schema.positional[0]), "type", NONE), dict(arguments)
    for name in forms.keys() & arguments.keys():
        with contextlib.suppress(NotConstant):
            normal[name] = forms[name](arguments[name], first, result)
    return {name: arg for name, arg in normal.items() if arg is not None}


def rank_of(array: Value) -> int:
    """Of an array that has axes. NumPy lets some functions name an axis of a scalar, so that is left alone."""
    if type(array) is not Array or not array.shape:
        raise NotConstant
    return len(array.shape)


def _axes(axis: Node, rank: int, sequences: tuple[type, ...] = (tuple,)) -> list[int]:
    """Counted from 0. What NumPy may refuse, such as a bool, is not normalised into something that it takes."""
    listed = type(axis.type) is Items and axis.type.kind in sequences
    items = axis.type.parts if listed else (axis.type,)
    if not all(is_constant(item) and _is_integer(concrete(item)) for item in items):
        raise NotConstant
    return axis_list(axis.type, rank, distinct=False) or []


def _is_integer(number: object) -> bool:
    return type(number) is int or isinstance(number, np.integer)


def _one_or_several(axes: Sequence[int]) -> Node:
    return constant(axes[0] if len(axes) == 1 else tuple(axes))


def one_axis(axis: Node, array: Value, result: Value) -> Node:
    return constant(_axes(axis, rank_of(array), ())[0])


def axis_or_last(axis: Node, array: Value, result: Value) -> Node | None:
    (found,) = _axes(axis, rank_of(array), ())
    return None if found == rank_of(array) - 1 else constant(found)


def axis_or_flat(axis: Node, array: Value, result: Value) -> Node | None:
    """A vector is flat already."""
    found = one_axis(axis, array, result)
    return None if rank_of(array) == 1 else found


def new_axis_or_first(axis: Node, array: Value, result: Value) -> Node | None:
    return one_axis_or_first(axis, result, result)


def set_of_axes(axis: Node, array: Value, result: Value) -> Node:
    return _one_or_several(sorted(_axes(axis, rank_of(array))))


def axes_in_order(axis: Node, array: Value, result: Value) -> Node:
    """Their order matters to a matrix norm, and to weights, whose axes correspond to these in turn."""
    return _one_or_several(_axes(axis, rank_of(array)))


def axes_or_all(axis: Node, array: Value, result: Value) -> Node | None:
    axes = _axes(axis, rank_of(array))
    return None if len(axes) == rank_of(array) else _one_or_several(sorted(axes))


def axes_or_first(axis: Node, array: Value, result: Value) -> Node | None:
    """For a ufunc's `reduce`, where None stands for all."""
    axes = list(range(rank_of(array))) if axis.type is NONE else sorted(_axes(axis, rank_of(array)))
    return None if axes == [0] else constant(None) if len(axes) == rank_of(array) else _one_or_several(axes)


def one_axis_or_first(axis: Node, array: Value, result: Value) -> Node | None:
    found = one_axis(axis, array, result)
    return found if known(found) else None


def flag(given: Node, array: Value, result: Value) -> Node | None:
    """For one that is off by default. NumPy refuses some other kinds of truth, so these stay."""
    if given.type in (FALSE, Const(0)):
        return None
    return constant(True) if given.type is Const(1) else given


def order_or_reversed(axes: Node, array: Value, result: Value) -> Node | None:
    order = _axes(axes, rank_of(array), (tuple, list))
    return None if order == sorted(order, reverse=True) else constant(tuple(order))


def one_dtype(dtype: Node, array: Value, result: Value) -> Node:
    """`float`, `"f8"` and `np.float64` name one dtype. That of `np.longlong` only compares equal to `int64`'s."""
    if type(dtype.type) is not Const or dtype.type is NONE or (named := as_dtype(dtype.type)) is None:
        return dtype
    return dtype if named.kind in "iu" and named.type is not np.dtype(named.name).type else constant(named)


def dtype_or_double(dtype: Node, array: Value, result: Value) -> Node | None:
    named = one_dtype(dtype, array, result)
    return None if named.type is Const(FLOAT64) else named


def unless(default: Value) -> NormalForm:
    """For a default that NumPy's signature hides behind a placeholder."""
    return lambda arg, array, result: None if arg.type is default else arg


def each_size(shape: Any, array: Value, result: Value) -> Any:
    """One by one, and with a number for -1. The argument is the tuple of all that follows the array."""
    sizes = getattr(result, "shape", None)
    if not sizes or not all(isinstance(size, int) for size in sizes):
        raise NotConstant
    if len(shape) == 1 and not is_constant(shape[0].type) and type(shape[0].type) is not Items:
        raise NotConstant
    if any(scalar_kind(part) is bool for arg in shape for part in inside(arg.type)):  # NumPy refuses these
        raise NotConstant
    given = shape if len(shape) == len(sizes) else [None] * len(sizes)
    return tuple(arg if arg and arg.type is Const(size) else constant(size) for arg, size in zip(given, sizes))
