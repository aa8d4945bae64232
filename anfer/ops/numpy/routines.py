"""What the numerical routines share: ranks, options, `out=`, and gradient rules over arrays."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from anfer.analysis.effects import unless_named
from anfer.analysis.faults import Fault, Unknown
from anfer.analysis.notation import describe, show_shape
from anfer.analysis.sizes import UNKNOWN, Size
from anfer.analysis.values import NONE, Array, Value
from anfer.ir.primitive import Primitive, primitive_for
from anfer.ops.declare import differentiates
from anfer.ops.numpy.operands import constant, same_size

Rule = Callable[..., Any]


def ranked(array: Array, ranks: Sequence[int], what: str, exception: type[Exception] = ValueError) -> None:
    if array.shape is not None and len(array.shape) not in ranks:
        wanted = " or ".join(map(str, ranks))
        raise Fault(exception, "shape", f"{what} must have rank {wanted}, but has shape {show_shape(array.shape)}")


def length(array: Array, what: str, exception: type[Exception] = ValueError) -> Size:
    """The size of an operand that must be a vector."""
    ranked(array, [1], what, exception)
    return UNKNOWN if array.shape is None else array.shape[0]


def matching(a: Size, b: Size, problem: str, exception: type[Exception]) -> Size:
    """`same_size` for a routine that raises something other than ValueError."""
    try:
        return same_size(a, b, problem)
    except Fault as fault:
        raise Fault(exception, fault.code, problem, fault.sizes) from None


def flag(value: Value, what: str) -> bool:
    return bool(constant(value, what))


def stored(computed: Array, out: Value, stretches: bool = False, casting: Any = "same_kind") -> Value:
    """The result of a call with `out=`. If it `stretches`, the output may have more or longer axes than the result."""
    if out is NONE:
        return computed
    if not isinstance(out, Array) or out.scalar:
        raise Unknown(f"out is {describe(out)}")
    if computed.dtype is not None and out.dtype is not None and not np.can_cast(computed.dtype, out.dtype, casting):
        raise Fault(TypeError, "cast", f"a result of {computed.dtype} cannot be stored in an array of {out.dtype}")
    if computed.shape is not None and out.shape is not None:
        problem = f"a result of shape {show_shape(computed.shape)} does not fit out, of shape {show_shape(out.shape)}"
        if not stretches and len(computed.shape) != len(out.shape):
            raise Fault(ValueError, "shape", problem)
        for size, room in zip(reversed(computed.shape), reversed(out.shape)):
            if not stretches or size != 1:
                same_size(size, room, problem)
    return Array(out.dtype, out.shape)


def unless_plain(count: int) -> Callable[[Sequence[Value]], bool]:
    """`raises` for a rule that finds every failure of a call on this many arrays, with no options."""
    return lambda operands: len(operands) != count or unless_named(operands)


def differentiates_arrays(op: Primitive, *names: str, broadcasts: bool = False) -> Callable[[Rule], Rule]:
    """Decorate one gradient rule, `rule(position, g, out, ...)`, for the leading operands. It sees them as arrays."""

    def attach(rule: Rule) -> Rule:
        for position, name in enumerate(names):
            differentiates(op, position, name, broadcasts=broadcasts)(_on_arrays(rule, names, position))
        return rule

    return attach


def _on_arrays(rule: Rule, names: Sequence[str], position: int) -> Rule:
    def adapted(g: Any, out: Any, /, *args: Any, **options: Any) -> Any:
        operands = [*args[: len(names)], *[options.pop(name) for name in names[len(args) :]]]
        slope = rule(position, g, out, *map(array_term, operands), *args[len(names) :], **options)
        return structured_like(operands[position], slope)

    return adapted


def array_term(operand: Any) -> Any:
    return operand if hasattr(operand, "ndim") else (primitive_for(np.asarray) or np.asarray)(operand)


def structured_like(operand: Any, slope: Any) -> Any:
    if type(operand) not in (list, tuple):
        return slope
    return type(operand)([structured_like(item, slope[index]) for index, item in enumerate(operand)])


def identity_like(x: Any, size: Any) -> Any:
    """`np.eye` for gradient rules: it takes no array, so it would not be traced."""
    return np.diag(np.ones_like(x, shape=(size,)))


def is_size(size: Any, number: int) -> bool:
    """Whether a size in a gradient rule is known to be this number."""
    return isinstance(size, int) and size == number
