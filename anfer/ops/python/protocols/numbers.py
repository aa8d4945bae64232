"""Python's operators on numbers and strings."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from anfer import limits
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.order import join, join_all
from anfer.analysis.lattice.values import (
    BOOL,
    COMPLEX,
    FLOAT,
    INT,
    NONE,
    Const,
    Scalar,
    Symbolic,
    Value,
    boolean,
    integer,
    members,
    scalar_kind,
    size_of,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.graph import Apply, Node

_SAMPLES = {bool: True, int: 2, float: 2.0, complex: 2j, str: "a", bytes: b"a"}
_DIVISIONS = ("/", "//", "%")
COMPARISONS: dict[str, Callable[[sizes.Size, sizes.Size], bool | None]] = {
    "<": sizes.less,
    ">": lambda a, b: sizes.less(b, a),
    "<=": lambda a, b: negate(sizes.less(b, a)),
    ">=": lambda a, b: negate(sizes.less(a, b)),
    "==": sizes.equal,
    "!=": lambda a, b: negate(sizes.equal(a, b)),
}


def negate(answer: bool | None) -> bool | None:
    return None if answer is None else not answer


def unsupported(symbol: str, *operands: Value) -> Fault:
    code = "none" if NONE in operands else "type"
    return Fault(TypeError, code, f"{symbol} does not apply to {' and '.join(map(describe, operands))}")


def scalar_operator(symbol: str, run: Callable[..., Any], *operands: Value) -> Value:
    """Python itself is asked: on the constants where that is cheap, and otherwise on samples of the same classes."""
    kinds = [scalar_kind(operand) for operand in operands]
    if symbol == "%" and kinds[0] in (str, bytes):
        raise Unknown("% formatting")
    if symbol in _DIVISIONS and type(operands[1]) is Const and operands[1].value == 0 and kinds[0] not in (str, bytes):
        raise Fault(ZeroDivisionError, "zero-division", "division by zero")
    constants = [operand.value for operand in operands if type(operand) is Const]
    folds = len(constants) == len(operands) and _is_cheap(symbol, constants)
    try:
        answer = run(*(constants if folds else [_SAMPLES[kind] for kind in kinds]))  # type: ignore[index]
    except TypeError:
        raise unsupported(symbol, *operands) from None
    except (ArithmeticError, ValueError) as error:
        raise Fault(type(error), "value", f"{symbol} fails: {error.args[-1]}") from None
    if folds:
        return Const(answer)
    if Symbolic in map(type, operands) and (known := _symbolic(symbol, run, operands)) is not None:
        return known
    return _power(operands[0], operands[1], Scalar(type(answer))) if symbol == "**" else Scalar(type(answer))


def _is_cheap(symbol: str, constants: list[Any]) -> bool:
    lengths = [len(c) if isinstance(c, str | bytes) else c.bit_length() if isinstance(c, int) else 0 for c in constants]
    if len(constants) == 2 and all(isinstance(c, int) for c in constants):
        growth = {"**": (lengths[0] > 1) * lengths[0] * constants[1], "<<": constants[1]}.get(symbol, 0)
        return bool(sum(lengths) + growth <= limits.FOLDED_BITS)
    if symbol == "*" and any(isinstance(c, str | bytes) for c in constants):
        return max(lengths) * max(c if isinstance(c, int) else 0 for c in constants) <= limits.FOLDED_ITEMS
    return symbol != "+" or sum(lengths) <= limits.FOLDED_ITEMS


def _symbolic(symbol: str, run: Callable[..., Any], operands: tuple[Value, ...]) -> Value | None:
    known = [size for size in map(size_of, operands) if size is not None]
    if len(known) < len(operands):
        return None
    if len(known) == 1:
        return integer(-known[0]) if run is operator.neg else operands[0] if run is operator.pos else None
    if symbol in COMPARISONS:
        return boolean(COMPARISONS[symbol](*known))
    if symbol == "**" and isinstance(known[1], int) and 0 <= known[1] <= 4:
        return integer(sizes.product([known[0]] * known[1]))
    return integer(sizes.OPERATIONS[symbol](*known)) if symbol in sizes.OPERATIONS else None


def _power(base: Value, exponent: Value, usual: Scalar) -> Value:
    """A negative exponent makes integers float, and a fractional one makes a negative base complex."""
    if usual is INT:
        negative = _is_negative(exponent)
        return join(INT, FLOAT) if negative is None else FLOAT if negative else INT
    whole = scalar_kind(exponent) is not float or (type(exponent) is Const and exponent.value.is_integer())
    return usual if usual is COMPLEX or whole or _is_negative(base) is False else join(FLOAT, COMPLEX)


def real_power(operands: Sequence[Node], result: Value) -> Value:
    """`(a * a + b * b) ** 0.5` is not complex."""
    real = all(scalar_kind(each) in (bool, int, float) for operand in operands for each in members(operand.type))
    return (
        join_all(each for each in members(result) if each is not COMPLEX)
        if real and _is_magnitude(operands[0])
        else result
    )


def _is_magnitude(node: Node, depth: int = 8) -> bool:
    """Whether the way a real number was computed shows that it is not negative."""
    if scalar_kind(node.type) not in (bool, int, float):
        return False
    if _is_negative(node.type) is False:
        return True
    if type(node) is not Apply or not depth:
        return False
    name, args = node.primitive.name, node.args
    if name in ("abs", "absolute", "fabs", "len", "exp", "sqrt", "hypot"):
        return not args[0].type.holds_references or name == "len"
    if (name == "multiply" and args[0] is args[1]) or (name == "power" and size_of(args[1].type) in (2, 4)):
        return True
    return name in ("add", "multiply", "divide", "float") and all(_is_magnitude(arg, depth - 1) for arg in args)


def _is_negative(number: Value) -> bool | None:
    if type(number) is Const:
        return bool(number.value < 0)
    size = size_of(number)
    return False if number is BOOL else None if size is None else sizes.less(size, 0)


def scalar_may_fail(symbol: str, operands: list[Value]) -> bool:
    kinds = [scalar_kind(operand) for operand in operands]
    if all(type(operand) is Const for operand in operands) and symbol != "%":
        return symbol in ("**", "<<") and not _is_cheap(symbol, [operand.value for operand in operands])  # type: ignore[attr-defined]
    if symbol in COMPARISONS:
        return False
    if symbol in ("**", "<<", ">>") or (symbol == "%" and kinds[0] in (str, bytes)):
        return True
    if symbol in _DIVISIONS and type(operands[1]) is not Const and not sizes.less(0, size_of(operands[1]) or 0):
        return True
    # An integer of unknown size may be too large for a float.
    return any(type(operand) is Scalar and operand.kind is int for operand in operands) and (
        symbol == "/" or float in kinds or complex in kinds
    )
