"""One type for a value that has different types on different paths, since a core array has one dtype and one rank."""

import math
from functools import reduce

import numpy as np

from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.order import erase, join_all
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import (
    COMPLEX,
    FLOAT,
    Array,
    Const,
    Scalar,
    Shaped,
    Union,
    Value,
    members,
    scalar_kind,
)
from anfer.analysis.reporting.faults import Unknown
from anfer.ops.array.shapes import Shape
from anfer.ops.numpy.common.operands import as_array

_NUMBERS = (bool, int, float, complex)


def single_type(value: Value) -> Value:
    """A power of a Python float stays real, and is NaN where Python would turn to a complex number."""
    if not isinstance(value, Union):
        return value.map(single_type)
    return FLOAT if set(value.members) == {FLOAT, COMPLEX} else reduce(common_type, value.members)


def common_type(a: Value, b: Value) -> Value:
    """A Python number gives way to a wider one, or to a NumPy scalar that holds it. Raises `Unknown` otherwise."""
    if a is b:
        return a
    kinds = [kind for kind in _NUMBERS if kind in (scalar_kind(a), scalar_kind(b))]
    if scalar_kind(a) in kinds and scalar_kind(b) in kinds:
        return Scalar(kinds[-1])
    number, other = (a, b) if scalar_kind(a) else (b, a)
    if kinds and type(other) is Array and other.shape == () and other.dtype is not None and _holds(other.dtype, number):
        return Array(other.dtype, (), other.scalar)
    if isinstance(a, Shaped) and isinstance(b, Shaped) and isinstance(both := join_all([a, b], keep=1), Shaped):
        return erase(both)
    raise Unknown(
        f"a value that is {describe(a)} on one path and {describe(b)} on another; give it one dtype and one rank"
    )


def better_known(shape: Shape, other: Shape) -> tuple[Size, ...]:
    """Of two descriptions of one shape, each size from the first that knows it. The second has the rank."""
    if shape is None or other is None or len(shape) != len(other):
        return other or ()
    return tuple(theirs if mine is UNKNOWN else mine for mine, theirs in zip(shape, other))


def stands_for(ours: Value, true: Value) -> bool:
    """Whether what was computed from promoted operands is right on every path. Integers might wrap round otherwise."""
    dtype = as_array(ours).dtype
    return (
        dtype is None
        or dtype.kind in "fc"
        or all(
            _holds(dtype, each) if scalar_kind(each) else type(each) is not Array or each.dtype in (dtype, None)
            for each in members(true)
        )
    )


def _holds(dtype: np.dtype[np.generic], number: Value) -> bool:
    kind = scalar_kind(number)
    assert kind is not None
    if kind is int and dtype.kind in "iu" and dtype != np.int64:
        return type(number) is Const and int(np.iinfo(dtype.str).min) <= number.value <= int(np.iinfo(dtype.str).max)
    if dtype.kind == "f" and type(number) is Const and kind is not complex and math.isfinite(number.value):
        bounds = np.finfo(dtype.str)
        return not number.value or float(bounds.tiny) <= abs(number.value) <= float(bounds.max)
    return bool(np.result_type(dtype, kind(0)) == dtype)
