"""One type for a value that has different types on different paths, since a core array has one dtype and one rank."""

from functools import reduce

import numpy as np

from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.order import erase, join_all
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import COMPLEX, FLOAT, Array, Const, Scalar, Shaped, Union, Value, scalar_kind
from anfer.analysis.reporting.faults import Unknown
from anfer.ops.array.shapes import Shape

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
    raise Unknown(f"a value that is {describe(a)} on one path and {describe(b)} on another")


def better_known(shape: Shape, other: Shape) -> tuple[Size, ...]:
    """Of two descriptions of one shape, each size from the first that knows it. The second has the rank."""
    if shape is None or other is None or len(shape) != len(other):
        return other or ()
    return tuple(theirs if mine is UNKNOWN else mine for mine, theirs in zip(shape, other))


def _holds(dtype: np.dtype[np.generic], number: Value) -> bool:
    kind = scalar_kind(number)
    assert kind is not None
    if kind is int and dtype.kind in "iu" and dtype != np.int64:
        return type(number) is Const and np.can_cast(np.min_scalar_type(number.value), dtype)
    return bool(np.result_type(dtype, kind(0)) == dtype)
