"""What a type means to differentiation."""

import numpy as np
from attrs import frozen

from anfer.analysis.lattice.caches import remembered
from anfer.analysis.lattice.functions import Closure, Virtual
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.values import (
    ANY,
    FLOAT,
    Array,
    Const,
    Opaque,
    Tensor,
    Union,
    Value,
    inside,
    is_number,
    members,
    scalar_kind,
)
from anfer.ir.language import OPS
from anfer.optimizer.dataflow.kinds import number_kinds

DOUBLE = np.dtype(float)


@frozen
class Kind:
    """What a value may be."""

    inexact: bool = False  # a real or complex number, or an array of them, that is not a constant
    array: bool = False  # an array, whose memory others may share
    container: bool = False  # something that holds such values, or may come to

    @property
    def varies(self) -> bool:
        return self.inexact or self.container

    @property
    def shared(self) -> bool:
        return self.array or self.container


@remembered
def kind_of(value: Value | None) -> Kind:
    options = members(value) if value else ()
    return Kind(
        any(map(_is_inexact, options)),
        any(type(option) is Array and not option.scalar for option in options),
        any(map(_is_container, options)),
    )


def _is_inexact(value: Value) -> bool:
    return bool(number_kinds(value)) and type(value) is not Const and getattr(value, "known", None) is None


def _is_container(value: Value) -> bool:
    hidden = value is ANY or isinstance(value, Virtual | Tensor) or (type(value) is Closure and value.captured is None)
    return hidden or value.mutable or _may_be_filled(value) or any(kind_of(part) != Kind() for part in value.parts)


def _may_be_filled(value: Value) -> bool:
    """Of a library's objects, only those that are known to hold no numbers of the user's do not count."""
    if type(value) is not Opaque or value.kind in (slice, range):
        return False
    package = getattr(value.kind, "__module__", "").partition(".")[0]
    return is_window(value) or package not in ("numpy", "random", "_io")


def is_window(value: Value) -> bool:
    """Whether it is no array, but reads and writes the elements of one."""
    return type(value) is Opaque and value.kind in OPS.window_classes


@remembered
def holds_inexact(value: Value) -> bool:
    return any(part is ANY or _is_inexact(part) for part in inside(value))


def is_real(value: Value) -> bool:
    return "f" in number_kinds(value)


@remembered
def is_complex(value: Value) -> bool:
    """Whether it certainly is, if it is inexact."""
    return set("".join(map(number_kinds, members(value)))) == {"c"}


@remembered
def may_be_complex(value: Value) -> bool:
    return any("c" in number_kinds(option) for option in members(value))


def real_part(value: Value) -> Value:
    """A power of Python floats may be complex. The program checks that it is not, so cotangents need not allow it."""
    if type(value) is not Union or not may_be_complex(value):
        return value
    return join_all([option for option in value.members if number_kinds(option) != "c"] or [value])


def as_array(number: Value) -> Array:
    return number if type(number) is Array else Array(DOUBLE, (), True)


@remembered
def cotangent_type(value: Value) -> Value:
    """The cotangent of a real number or array has its dtype and shape. Where a value turns out to be an integer, its
    cotangent is of no interest, and need only have its shape."""
    numbers = [option for option in members(real_part(value)) if is_number(option)]
    if numbers and all(map(scalar_kind, numbers)):
        return FLOAT
    if not numbers or ANY in members(value):
        return Array(None, None, None)
    dtypes = [as_array(number).dtype for number in numbers if is_real(number)] or [DOUBLE]
    return join_all(
        Array(array.dtype if is_real(number) else dtypes[0], array.shape, False if array.shape else None)
        for number, array in zip(numbers, map(as_array, numbers))
    )


def only_dtype(value: Value) -> np.dtype[np.generic] | None:
    """The dtype that the numbers of this type certainly have."""
    dtypes = [as_array(option).dtype for option in members(value)]
    return dtypes[0] if len({dtype and dtype.char for dtype in dtypes}) == 1 else None


def is_real_array(value: Value) -> bool:
    """Whether it is certainly an array with an axis, and may be an inexact one."""
    return all(type(option) is Array and option.shape != () for option in members(value)) and kind_of(value).inexact
