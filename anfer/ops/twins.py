"""NumPy's rules, for the description of a function that does what one of NumPy's does."""

from typing import Any

from anfer.analysis.lattice.functions import PrimitiveFunction
from anfer.analysis.lattice.values import Value
from anfer.ir.primitive import Primitive
from anfer.ops.python.library import library_value


def numpy_type(function: Any, *args: Value, **named: Value) -> Value:
    """What a function of NumPy gives for these abstract arguments."""
    return _op(function).result_type(*args, **named)


def numpy_vjp(function: Any, position: int, g: Any, out: Any, /, *operands: Any, **attributes: Any) -> Any:
    """In a gradient rule, the cotangent that a function of NumPy gives to its operand at this position."""
    return _op(function).gradient.rules[position](g, out, *operands, **attributes)


def _op(function: Any) -> Primitive:
    found = library_value(function)  # which declares the ops of `np.fft` on first use
    assert type(found) is PrimitiveFunction
    return found.primitive
