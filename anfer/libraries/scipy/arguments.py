"""Reading arguments as SciPy's functions of arrays do."""

from typing import Any

import numpy as np

from anfer import kit
from anfer.kit import UNKNOWN, Array, Const, Size, Value

DType = np.dtype[Any] | None
F64, C128, INTP, I32, B8 = map(np.dtype, (float, complex, np.intp, np.int32, bool))
ZERO, ONE, LAST = Const(0), Const(1), Const(-1)


def floating(*arrays: Array) -> DType:
    """The precision that SciPy computes in. For short integers, halves and long doubles that varies, and is unknown."""
    dtype = kit.promoted(*arrays)
    if dtype is None or dtype.char in "fdFD":
        return dtype
    is_wide = dtype.kind in "iu" and any(array.dtype is not None and array.dtype.itemsize > 2 for array in arrays)
    return F64 if is_wide else None


def real(dtype: DType) -> DType:
    return None if dtype is None else np.finfo(dtype).dtype


def complex_like(dtype: DType) -> DType:
    return None if dtype is None else np.result_type(dtype, np.complex64)


def doubled(*arrays: Array) -> DType:
    """The dtype of arithmetic between these arrays and one of float64."""
    return kit.promoted(*arrays, Array(F64, ()))


def is_complex(array: Array) -> bool | None:
    return None if array.dtype is None else array.dtype.kind == "c"


def vector(size: Size = UNKNOWN, dtype: DType = F64) -> Array:
    return Array(dtype, (size,))


def is_set(option: Value) -> bool:
    """The truth of an option that decides the result's type."""
    return bool(kit.constant(option, "an option"))


def number(value: Value) -> float | None:
    """The real number that a value is known to be."""
    known = value.known if isinstance(value, Array) else value
    return known.value if isinstance(known, Const) and isinstance(known.value, int | float) else None


def count(value: Value) -> Size:
    """A size that may be given as a whole float."""
    if isinstance(known := number(value), float) and known.is_integer():
        return int(known)
    return UNKNOWN if (size := kit.size_of(value)) is None else size


def refuse_if(verdict: object, message: str, exception: type[Exception] = ValueError, code: str = "shape") -> None:
    """A verdict of None, for unknown, is no refusal."""
    if verdict:
        raise kit.Fault(exception, code, message)


def of_rank(value: Value, rank: int, what: str, exception: type[Exception] = ValueError) -> tuple[Size, ...]:
    """The shape of an operand that must have this rank."""
    array = kit.any_array(value)
    kit.need_rank(array, rank, what, rank, exception)
    return array.shape or (UNKNOWN,) * rank


def axis_of(array: Array, axis: Value, exception: type[Exception] = IndexError) -> int | None:
    """Counted from 0, if it is known."""
    if array.shape == ():
        raise kit.Unknown("a number is given in place of an array")
    try:
        return None if array.shape is None or kit.size_of(axis) is None else kit.as_axis(axis, len(array.shape))
    except kit.Fault as fault:
        raise kit.Fault(exception, fault.code, fault.message) from None


def length_along(array: Array, axis: int | None) -> Size:
    return UNKNOWN if array.shape is None or axis is None else array.shape[axis]


def resized(array: Array, axis: int | None, size: Size) -> kit.Shape:
    return array.shape and kit.with_size(array.shape, axis, size)


def is_filled(*arrays: Array) -> bool:
    """Whether each certainly has an element."""
    return all(array.shape is not None and all(kit.less(0, size) for size in array.shape) for array in arrays)
