"""Units as products of powers, and their notation."""

from __future__ import annotations

import ast
import functools
from collections import defaultdict
from fractions import Fraction

from attrs import frozen

from anfer.kit import refusal

_DERIVED = {
    "Hz": "1 / s",
    "N": "kg * m / s**2",
    "Pa": "N / m**2",
    "J": "N * m",
    "W": "J / s",
    "C": "A * s",
    "V": "W / A",
    "ohm": "V / A",
    "F": "C / V",
    "Wb": "V * s",
    "T": "Wb / m**2",
    "H": "Wb / A",
    "rad": "1",
}
_FINEST_ROOT = 1000


@frozen(repr=False)
class Unit:
    """Any name is a base unit, except the derived units of the SI. So `km` and `m` differ, and are never converted."""

    powers: tuple[tuple[str, Fraction], ...] = ()

    @staticmethod
    def parse(text: str) -> Unit:
        """From text such as `kg * m / s**2`."""
        try:
            return _read(ast.parse(text.strip().replace("^", "**"), mode="eval").body)
        except (SyntaxError, ValueError, ArithmeticError, RecursionError, MemoryError):
            raise refusal("unit", f"{text!r} is not a unit: write names with *, / and **, as in 'm / s**2'") from None

    def __mul__(self, other: Unit) -> Unit:
        total: dict[str, Fraction] = defaultdict(Fraction)
        for name, power in (*self.powers, *other.powers):
            total[name] += power
        return Unit(tuple(sorted((name, power) for name, power in total.items() if power)))

    def __truediv__(self, other: Unit) -> Unit:
        return self * other**-1

    def __pow__(self, exponent: float | Fraction) -> Unit:
        ratio = Fraction(exponent).limit_denominator(_FINEST_ROOT)
        return Unit(tuple((name, power * ratio) for name, power in self.powers if ratio))

    def __repr__(self) -> str:
        def shown(name: str, power: Fraction) -> str:
            return name if power == 1 else f"{name}**{power}" if power.denominator == 1 else f"{name}**({power})"

        above = " * ".join(shown(name, power) for name, power in self.powers if power > 0)
        return " / ".join([above or "1", *(shown(name, -power) for name, power in self.powers if power < 0)])


@functools.cache
def _named(name: str) -> Unit:
    return Unit.parse(_DERIVED[name]) if name in _DERIVED else Unit(((name, Fraction(1)),))


def _read(node: ast.expr) -> Unit:
    match node:
        case ast.Name(name):
            return _named(name)
        case ast.Constant(1):
            return Unit()
        case ast.BinOp(left, ast.Mult(), right):
            return _read(left) * _read(right)
        case ast.BinOp(left, ast.Div(), right):
            return _read(left) / _read(right)
        case ast.BinOp(left, ast.Pow(), right):
            return _read(left) ** Fraction(ast.unparse(right).replace(" ", ""))
    raise ValueError
