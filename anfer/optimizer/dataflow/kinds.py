"""What the type of a value tells the optimizer."""

import math

from anfer import limits
from anfer.analysis.lattice.caches import remembered
from anfer.analysis.lattice.functions import Function
from anfer.analysis.lattice.order import includes
from anfer.analysis.lattice.values import (
    ANY,
    FLOAT,
    Array,
    Const,
    Items,
    Many,
    NamespaceValue,
    Opaque,
    Shaped,
    Union,
    Value,
    inside,
    is_foreign_array,
    members,
    scalar_kind,
)


def is_library_object(value: Value) -> bool:
    """An iterator, a cell, a file, a random generator: something whose state its type does not show."""
    return (type(value) is Opaque and value.kind is not slice and value.kind is not range) or is_foreign_array(value)


@remembered
def holds_objects(value: Value) -> bool:
    """Whether the type describes contents, and so is true only at one point of the program."""
    return any(part is ANY or part.mutable or is_library_object(part) for part in inside(value))


@remembered
def holds_memory(value: Value) -> bool:
    """Whether anything that the value reaches can be written."""
    return holds_objects(value) or any(
        isinstance(part, Function | NamespaceValue) or (type(part) is Array and not part.scalar)
        for part in inside(value)
    )


@remembered
def is_data(value: Value) -> bool:
    """Whether the value is made of arrays, numbers, strings, slices and plain tuples only."""
    if type(value) is Items or type(value) is Many:
        return value.kind is tuple and all(map(is_data, value.parts))
    if type(value) is Union or (type(value) is Opaque and not is_library_object(value)):
        return all(map(is_data, value.parts))
    is_array = isinstance(value, Shaped) and not is_foreign_array(value)
    return is_array or type(value) is Const or scalar_kind(value) is not None


def number_kinds(value: Value) -> str:
    """Of the dtype kinds "f" and "c", those that a number or an array may have."""
    if type(value) is Array:
        return "fc" if value.dtype is None else value.dtype.kind if value.dtype.kind in "fc" else ""
    return "f" if scalar_kind(value) is float else "c" if scalar_kind(value) is complex else ""


@remembered
def may_be_nan(value: Value) -> bool:
    """Whether it is, or has in it, a single number that may be a NaN."""
    numbers = [part for part in inside(value) if number_kinds(part) and getattr(part, "scalar", True) is not False]
    return any(type(number) is not Const or number.value != number.value for number in numbers)


def may_hold_nan(value: Value) -> bool:
    """Whether it is a container that may have one, now or later."""
    return holds_objects(value) or any(part.parts and may_be_nan(part) for part in members(value))


def is_array(value: Value) -> bool:
    return all(type(member) is Array for member in members(value))


def is_tuple(value: Value) -> bool:
    return type(value) is Items and value.kind is tuple


def fixed_shape(value: Value) -> tuple[int, ...] | None:
    shape = () if value is FLOAT else value.shape if type(value) is Array else None
    if shape is None or not all(isinstance(size, int) for size in shape):
        return None
    return shape  # type: ignore[return-value]


@remembered
def is_small(value: Value) -> bool:
    """Whether keeping a piece of data alive costs next to no memory."""
    if type(value) is not Array:
        return type(value) is not Many and all(map(is_small, value.parts))
    if value.dtype is None or (shape := fixed_shape(value)) is None:
        return False
    return value.dtype.itemsize * math.prod(shape) <= limits.SMALL_BYTES


def serves_as(actual: Value, wanted: Value) -> bool:
    """Whether a value can take the place of one of the wanted type without an `assume`."""
    return actual is wanted or (not holds_objects(actual) and includes(wanted, actual))
