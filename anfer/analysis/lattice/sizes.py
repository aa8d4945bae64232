"""Symbolic integers: polynomials over named sizes, in a canonical form.

A size is an `int` or an `Expression`, and supports `+ - * // %`. `UNKNOWN` absorbs what it touches, so `==` on sizes
only compares forms: ask `equal` and `less`, which answer True, False or None.

A name is the user's or an *identity*. The user's stands for every size from 1 up, and so is rigid. An identity stands
for the one size, perhaps 0, that some array has at run time, and an operation may teach which that is.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

from attrs import frozen

from anfer import limits


@frozen(cache_hash=True)
class Factor:
    """A name, or an operation that does not simplify."""

    name: str
    operands: tuple[Size, ...] = ()

    def __str__(self) -> str:
        if not self.operands:
            return self.name
        if self.name in ("min", "max"):
            return f"{self.name}({', '.join(map(str, self.operands))})"
        left, right = (f"({x})" if " " in str(x) else str(x) for x in self.operands)
        return f"{left} {self.name} {right}"


@frozen(cache_hash=True, repr=False)
class Expression:
    """A sum of terms with their coefficients, in printing order. Never a bare constant."""

    terms: tuple[tuple[Monomial, int], ...]

    def __reduce__(self) -> str | tuple[type, tuple[object, ...]]:
        return "UNKNOWN" if self is UNKNOWN else (Expression, (self.terms,))

    def __add__(self, other: Size) -> Size:
        if self is UNKNOWN or other is UNKNOWN:
            return UNKNOWN
        return _sum([*self.terms, *_terms(other)])

    def __mul__(self, other: Size) -> Size:
        if self is UNKNOWN or other is UNKNOWN:
            return 0 if other == 0 else UNKNOWN
        return _sum((tuple(sorted(s + t, key=str)), a * b) for s, a in self.terms for t, b in _terms(other))

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Size:
        return self * -1

    def __sub__(self, other: Size) -> Size:
        return self + -other

    def __rsub__(self, other: Size) -> Size:
        return -self + other

    def __floordiv__(self, other: Size) -> Size:
        return _divide(self, other)[0]

    def __rfloordiv__(self, other: Size) -> Size:
        return _divide(other, self)[0]

    def __mod__(self, other: Size) -> Size:
        return _divide(self, other)[1]

    def __rmod__(self, other: Size) -> Size:
        return _divide(other, self)[1]

    def __repr__(self) -> str:
        text = ""
        for term, coefficient in self.terms:
            alone = len(term) == 1 and (coefficient == 1 or (coefficient == -1 and bool(text)))
            parts = [f"({f})" if f.name in ("//", "%") and not alone else str(f) for f in term]
            if abs(coefficient) != 1 or not term:
                parts.insert(0, str(abs(coefficient)))
            sign = (" - " if text else "-") if coefficient < 0 else (" + " if text else "")
            text += sign + " * ".join(parts)
        return text or "_"


Size: TypeAlias = int | Expression
Monomial: TypeAlias = tuple[Factor, ...]
UNKNOWN = Expression(())


def symbol(name: str) -> Expression:
    return _alone(Factor(name))


def identity(serial: int, presumed: bool = False) -> Expression:
    """It is `presumed` for an unknown object that is used as a size, and so is probably an `int`."""
    return symbol(f"{'??' if presumed else '?'}{serial}")


def is_identity(name: str) -> bool:
    return name[0] == "?"


def is_presumed(name: str) -> bool:
    return name.startswith("??")


def serial_of(identity: str) -> int:
    return int(identity.lstrip("?"))


def has_identity(size: Size) -> bool:
    return any(map(is_identity, names(size)))


def has_no_number(size: Size) -> bool:
    """Whether it is unknown, and not just named by the user."""
    return size is UNKNOWN or has_identity(size)


def _alone(factor: Factor) -> Expression:
    return Expression((((factor,), 1),))


def _terms(size: Size) -> tuple[tuple[Monomial, int], ...]:
    return size.terms if isinstance(size, Expression) else (((), size),)


def _sum(terms: Iterable[tuple[Monomial, int]]) -> Size:
    totals: dict[Monomial, int] = {}
    for term, coefficient in terms:
        totals[term] = totals.get(term, 0) + coefficient
    kept = [(term, coefficient) for term, coefficient in totals.items() if coefficient]
    if not any(term for term, _ in kept):
        return totals.get((), 0)
    if _weight(Expression(tuple(kept))) > 4 * limits.SIZE_TERMS or len(kept) > limits.SIZE_TERMS:
        return UNKNOWN
    kept.sort(key=lambda entry: (not entry[0], entry[1] < 0, -len(entry[0]), [str(f) for f in entry[0]]))
    return Expression(tuple(kept))


def _weight(size: Size) -> int:
    return 1 + sum(1 + sum(map(_weight, f.operands)) for term, _ in _terms(size) for f in term)


def _sole_factor(size: Size) -> Factor | None:
    match _terms(size):
        case (((factor,), 1),):
            return factor
    return None


def _divide(size: Size, divisor: Size) -> tuple[Size, Size]:
    """The quotient and the remainder."""
    if size is UNKNOWN or divisor is UNKNOWN or divisor == 0:
        return UNKNOWN, UNKNOWN
    if (whole := exact_quotient(size, divisor)) is not None:
        return whole, 0
    whole = 0
    if isinstance(divisor, int):
        if divisor < 0:
            quotient, remainder = _divide(-size, -divisor)
            return quotient, -remainder
        # Multiples of the divisor move out of the quotient, so equal sizes get one form.
        whole = _sum((t, c // divisor) for t, c in _terms(size) if not t or c % divisor == 0)
        size = size - whole * divisor
        common = math.gcd(divisor, *(c for _, c in _terms(size)))
        if common > 1:
            quotient, remainder = _divide(_sum((t, c // common) for t, c in _terms(size)), divisor // common)
            return whole + quotient, remainder * common
    if less(size, 0) is False and less(size, divisor):
        return whole, size
    remainder = _alone(Factor("%", (size, divisor)))
    inner = _sole_factor(size)
    if inner and inner.name == "//" and less(0, divisor) and less(0, inner.operands[1]):
        return whole + inner.operands[0] // (inner.operands[1] * divisor), remainder
    return whole + _alone(Factor("//", (size, divisor))), remainder


def exact_quotient(size: Size, divisor: Size) -> Size | None:
    """The quotient if the divisor divides the size as a polynomial."""
    if size is UNKNOWN or divisor is UNKNOWN or divisor == 0:
        return None

    def leading(of: Size) -> tuple[Monomial, int]:
        return min(_terms(of), key=lambda entry: (-len(entry[0]), [str(f) for f in entry[0]]))

    head, scale = leading(divisor)
    quotient: Size = 0
    for _ in range(limits.SIZE_TERMS):
        if size == 0:
            return quotient
        term, coefficient = leading(size)
        rest = list(term)
        for factor in head:
            if factor not in rest:
                return None
            rest.remove(factor)
        if coefficient % scale:
            return None
        step = _sum([(tuple(rest), coefficient // scale)])
        quotient, size = quotient + step, size - step * divisor
        if size is UNKNOWN:
            break
    return None


def minimum(a: Size, b: Size) -> Size:
    return a if less(b, a) is False else b if less(a, b) is False else _extreme("min", a, b)


def maximum(a: Size, b: Size) -> Size:
    return b if less(b, a) is False else a if less(a, b) is False else _extreme("max", a, b)


def _extreme(name: str, a: Size, b: Size) -> Size:
    return UNKNOWN if a is UNKNOWN or b is UNKNOWN else _alone(Factor(name, tuple(sorted((a, b), key=str))))


def product(sizes: Iterable[Size]) -> Size:
    return math.prod(sizes)


def bounds(size: Size) -> tuple[float, float]:
    """The least and the greatest value that the size can have, or looser ones."""
    if isinstance(size, int):
        return size, size
    if size is UNKNOWN:
        return -math.inf, math.inf
    low = high = 0.0
    for term, coefficient in size.terms:
        ends: list[float] = [coefficient]
        for factor in term:
            ends = [x * y if x and y else 0 for x in (min(ends), max(ends)) for y in _factor_bounds(factor)]
        low, high = low + min(ends), high + max(ends)
    return low, high


def _factor_bounds(factor: Factor) -> tuple[float, float]:
    if not factor.operands:
        return 0 if is_identity(factor.name) else 1, math.inf
    (a, b), (c, d) = map(bounds, factor.operands)
    if factor.name == "min":
        return min(a, c), min(b, d)
    if factor.name == "max":
        return max(a, c), max(b, d)
    if c <= 0:
        return -math.inf, math.inf
    if factor.name == "%":
        return 0, d - 1
    low = a if a == -math.inf else a // c if a < 0 else a // d
    return low, b if b == math.inf else max(b, 0) // c


@functools.lru_cache(limits.CACHED_APPLICATIONS)
def _least(size: Size, depth: int = 3) -> float:
    """A lower bound that also relates `min`, `max` and `//` to their operands, as in `T - min(T, 3) >= 0`."""
    best = bounds(size)[0]
    for term, coefficient in _terms(size) if depth else ():
        if len(term) != 1 or not term[0].operands:
            continue
        factor = term[0]
        rest = size - _alone(factor) * coefficient
        top, divisor = factor.operands
        if factor.name in ("min", "max"):
            cases = [_least(rest + operand * coefficient, depth - 1) for operand in factor.operands]
            return max(best, max(cases) if (factor.name == "max") == (coefficient > 0) else min(cases))
        if factor.name == "//" and isinstance(divisor, int):
            scaled = _least(rest * divisor + (top - (divisor - 1) * (coefficient > 0)) * coefficient, depth - 1)
            return max(best, scaled if math.isinf(scaled) else -(-scaled // divisor))
    return best


def less(a: Size, b: Size) -> bool | None:
    if isinstance(a, int) and isinstance(b, int):
        return a < b
    return True if _least(b - a) > 0 else False if _least(a - b) >= 0 else None


def equal(a: Size, b: Size) -> bool | None:
    """True if equal for all values of the named sizes, False if for none."""
    if a is UNKNOWN or b is UNKNOWN:
        return None
    if a == b:
        return True
    gap = a - b
    if isinstance(gap, int) or less(a, b) or less(b, a):
        return False
    step = math.gcd(*(c for term, c in gap.terms if term))
    return False if step and dict(gap.terms).get((), 0) % step else None


def clash(a: Size, b: Size) -> bool:
    """Whether needing these two to be equal is an error. Named sizes are rigid: `B` clashes with `C` and with 3."""
    verdict = equal(a, b)
    if verdict is not None:
        return not verdict
    gap = a - b
    return not has_no_number(gap) and not any(f.operands for term, _ in _terms(gap) for f in term)


def may_be(size: Size, number: int) -> bool:
    """Whether the size is that number, or has an identity that allows it."""
    return size == number or (has_identity(size) and equal(size, number) is None)


def names(size: Size) -> set[str]:
    if isinstance(size, int):
        return set()
    factors = [f for term, _ in _terms(size) for f in term]
    return {f.name for f in factors if not f.operands}.union(*(names(x) for f in factors for x in f.operands))


OPERATIONS: dict[str, Callable[[Size, Size], Size]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": lambda a, b: UNKNOWN if b == 0 else a // b,
    "%": lambda a, b: UNKNOWN if b == 0 else a % b,
    "min": minimum,
    "max": maximum,
}


def substitute(size: Size, values: Mapping[str, Size]) -> Size:
    if isinstance(size, int) or size is UNKNOWN:
        return size

    def value(factor: Factor) -> Size:
        if factor.operands:
            return OPERATIONS[factor.name](*(substitute(x, values) for x in factor.operands))
        return values.get(factor.name, _alone(factor))

    return sum(product(map(value, term)) * coefficient for term, coefficient in size.terms)


def solve(a: Size, b: Size) -> dict[str, Size]:
    """A substitution under which `a` and `b` no longer clash. Where none is exact, their names become unknown."""
    gap = a - b
    exact = solve_identity(gap) or _solve_for(gap, names(gap))
    return exact or (dict.fromkeys(sorted(names(gap)), UNKNOWN) if clash(a, b) else {})


def solve_identity(gap: Size) -> dict[str, Size]:
    """What the youngest identity that can make the gap 0 must be for that."""
    identities = sorted(filter(is_identity, names(gap)), key=serial_of, reverse=True)
    return next(filter(None, (_solve_for(gap, {name}) for name in identities)), {})


def _solve_for(gap: Size, unknowns: set[str]) -> dict[str, Size]:
    for term, coefficient in reversed(_terms(gap)):
        if len(term) == 1 and not term[0].operands and (name := term[0].name) in unknowns:
            rest = exact_quotient(_alone(term[0]) * coefficient - gap, coefficient)
            if rest is not None and name not in names(rest):
                return {name: rest}
    return {}
