"""What many NumPy functions share: an `out=` operand, and dtypes that NumPy is asked for."""

import warnings
from collections.abc import Callable
from typing import Any

from anfer.analysis.effects import ArgumentTypes
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import describe, dtype_name, show_shape
from anfer.analysis.lattice.values import FALSE, NONE, TRUE, Array, Const, Items, Value, scalar_kind
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import PURE, Effects
from anfer.ops.array.shapes import Shape, same_size
from anfer.ops.numpy.common.operands import DType
from anfer.ops.originals import np

Real = Callable[..., Any]  # a function of NumPy itself, as opposed to its op


def writes_out(arguments: ArgumentTypes, otherwise: Effects = PURE) -> Effects:
    """The effects of a function that has an `out` parameter."""
    if arguments.get("out", NONE) is NONE:
        return otherwise
    at = arguments.positions["out"]
    return Effects(writes=(at,), aliases=(at,))


def as_output(out: Value) -> Array:
    if isinstance(out, Array) and not out.scalar:
        return Array(out.dtype, out.shape)
    if isinstance(out, Array | Items) or scalar_kind(out):
        raise Fault(TypeError, "type", f"the output must be an array, not {describe(out)}")
    raise Unknown(f"the output is {describe(out)}")


def into(out: Value, computed: Array) -> Array:
    """The result of a function that is not a ufunc. What these accept as `out` varies, so none is refused."""
    if out is NONE:
        return computed
    if isinstance(out, Array) and out.scalar is False:
        return Array(out.dtype, out.shape, False if out.shape else None)
    raise Unknown(f"the output is {describe(out)}")


def check_cast(dtype: DType, target: DType, casting: Any = "same_kind") -> None:
    if dtype is not None and target is not None and not np.can_cast(dtype, target, casting):
        problem = f"{dtype_name(dtype)} cannot be stored in an array of {dtype_name(target)} by {casting!r} casting"
        raise Fault(TypeError, "cast", problem)


def is_filled(shape: Shape) -> bool:
    """Whether an array of this shape certainly has an element."""
    return shape is not None and all(sizes.less(0, size) for size in shape)


def flag(value: Value) -> bool | None:
    """The truth of an option, if it is known."""
    if value is TRUE or value is FALSE:
        return value is TRUE
    known = value.known if isinstance(value, Array) else value
    return bool(known.value) if isinstance(known, Const) and (known is NONE or scalar_kind(known)) else None


def ask(real: Callable[..., Any], *samples: Any, **options: Any) -> Any:
    """Run NumPy on tiny samples, quietly. What it refuses for their dtypes, it refuses for all values."""
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            return real(*samples, **options)
    except OverflowError as error:
        raise Fault(OverflowError, "value", f"an integer does not fit the dtype it must take: {error}") from None
    except TypeError:
        shown = " and ".join(_show_sample(sample) for sample in samples)
        code = "none" if any(sample is None for sample in samples) else "type"
        raise Fault(TypeError, code, f"{real.__name__} is not defined for {shown}") from None


def _show_sample(sample: Any) -> str:
    if isinstance(sample, np.ndarray | np.generic):
        return dtype_name(sample.dtype)
    return "None" if sample is None else type(sample).__name__


def stored(computed: Array, out: Value, stretches: bool = False, casting: Any = "same_kind") -> Value:
    """The result of a call with `out=`. If it `stretches`, the output may have more or longer axes than the result."""
    if out is NONE:
        return computed
    if not isinstance(out, Array) or out.scalar:
        raise Unknown(f"the output is {describe(out)}")
    check_cast(computed.dtype, out.dtype, casting)
    if computed.shape is not None and out.shape is not None:
        problem = f"a result of shape {show_shape(computed.shape)} does not fit out, of shape {show_shape(out.shape)}"
        if not stretches and len(computed.shape) != len(out.shape):
            raise Fault(ValueError, "shape", problem)
        for size, room in zip(reversed(computed.shape), reversed(out.shape)):
            if not stretches or size != 1:
                same_size(size, room, problem)
    return Array(out.dtype, out.shape)
