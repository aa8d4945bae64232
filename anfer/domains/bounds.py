"""Arithmetic on intervals of machine numbers.

Bounds are float64. Rounding is monotonic, so `+ - * /` and `sqrt` of the bounds bound the same of what lies between.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from attrs import evolve, field, frozen

INF = math.inf
EXACT_INTEGERS = 2.0**53
_LIBRARY_ERROR = 8  # units in the last place by which `exp` and the like may be off
Format = np.dtype[Any]


def _down(number: float) -> float:
    """The nearest float that is not above a number, which may be a huge integer."""
    rounded = float(number) if abs(number) < 2**1023 or isinstance(number, float) else INF if number > 0 else -INF
    return (rounded if rounded <= number else 2.0**1023 if rounded == INF else math.nextafter(rounded, -INF)) + 0.0


def _up(number: float) -> float:
    return -_down(-number) + 0.0


@frozen(repr=False)
class Interval:
    """The numbers from `low` to `high`, infinities included; without 0 unless `zero`; and NaN if `nan`."""

    low: float = field(converter=_down)
    high: float = field(converter=_up)
    nan: bool = False
    zero: bool = True

    def __attrs_post_init__(self) -> None:
        """Each set has one form, so that equality is that of sets."""
        empty = not self.low <= self.high or (self.low == self.high == 0 and not self.zero)
        low, high = (INF, -INF) if empty else (self.low, self.high)
        if not self.zero:
            low, high = low or math.ulp(0), high or -math.ulp(0)
        for name, value in {"low": low, "high": high, "zero": self.zero and low <= 0 <= high}.items():
            object.__setattr__(self, name, value)

    @property
    def empty(self) -> bool:
        return self.low > self.high

    @property
    def infinite(self) -> bool:
        return self.low == -INF or self.high == INF

    def __or__(self, other: Interval) -> Interval:
        low, high = min(self.low, other.low), max(self.high, other.high)
        return Interval(low, high, self.nan or other.nan, self.zero or other.zero)

    def __and__(self, other: Interval) -> Interval:
        low, high = max(self.low, other.low), min(self.high, other.high)
        return Interval(low, high, self.nan and other.nan, self.zero and other.zero)

    def __neg__(self) -> Interval:
        return Interval(-self.high, -self.low, self.nan, self.zero)

    def __repr__(self) -> str:
        if self.empty:
            return "NaN" if self.nan else "nothing"
        hole = " but not 0" if self.low < 0 < self.high and not self.zero else ""
        return f"[{self.low:.7g}, {self.high:.7g}]{hole}{' or NaN' if self.nan else ''}"


NOTHING = Interval(INF, -INF)
EVERYTHING = Interval(-INF, INF, nan=True)
NOT_NEGATIVE = Interval(0, INF, nan=True)
ZERO, ONE = Interval(0, 0), Interval(1, 1)


def between(low: float, high: float, nan: bool = False) -> Interval:
    """A bound that came out as NaN is no bound."""
    return Interval(-INF if math.isnan(low) else low, INF if math.isnan(high) else high, nan)


def rounded(x: Interval, format: Format) -> Interval:
    """Outward to a float dtype. What is tiny may become 0, and what is huge, infinite."""
    if format.itemsize == 8 or x.empty:
        return x
    low, high = format.type(x.low), format.type(x.high)
    low = np.nextafter(low, format.type(-INF)) if float(low) > x.low else low
    high = np.nextafter(high, format.type(INF)) if float(high) < x.high else high
    return Interval(float(low), float(high), x.nan)


def truncated(x: Interval) -> Interval:
    """Toward 0, and outward where float64 no longer tells integers apart."""
    if x.empty:
        return NOTHING
    low, high = float(np.trunc(x.low)), float(np.trunc(x.high))
    return Interval(
        low if abs(low) < EXACT_INTEGERS else math.nextafter(low, -INF),
        high if abs(high) < EXACT_INTEGERS else math.nextafter(high, INF),
    )


def _corners(combine: Callable[[Any, Any], Any], a: Interval, b: Interval, nan: bool) -> Interval:
    """For an operation that is monotonic in each operand. Near a corner that is NaN, the result may be 0."""
    nan = nan or a.nan or b.nan
    if a.empty or b.empty:
        return evolve(NOTHING, nan=nan)
    corners = np.nan_to_num(combine([[a.low], [a.high]], [b.low, b.high]), nan=0, posinf=INF, neginf=-INF)
    return Interval(float(corners.min()), float(corners.max()), nan)


def add(a: Interval, b: Interval) -> Interval:
    return _corners(np.add, a, b, (a.high == INF and b.low == -INF) or (a.low == -INF and b.high == INF))


def subtract(a: Interval, b: Interval) -> Interval:
    return add(a, -b)


def multiply(a: Interval, b: Interval) -> Interval:
    return _corners(np.multiply, a, b, (a.zero and b.infinite) or (b.zero and a.infinite))


def divide(a: Interval, b: Interval) -> Interval:
    """A zero may have either sign, so dividing by one may give anything."""
    if b.low <= 0 <= b.high:
        return EVERYTHING
    return _corners(np.divide, a, b, a.infinite and b.infinite)


def absolute(x: Interval) -> Interval:
    return x if x.empty else Interval(max(x.low, -x.high, 0), max(x.high, -x.low), x.nan, x.zero)


def square(x: Interval) -> Interval:
    return evolve(multiply(absolute(x), absolute(x)), nan=x.nan)


def maximum(a: Interval, b: Interval) -> Interval:
    return _corners(np.maximum, a, b, False)


def minimum(a: Interval, b: Interval) -> Interval:
    return -maximum(-a, -b)


def remainder(a: Interval, b: Interval) -> Interval:
    """It has the divisor's sign, and may round to the divisor itself."""
    return Interval(min(b.low, 0), max(b.high, 0), a.nan or b.nan or a.infinite or b.zero)


def rising(function: Callable[[float], Any], x: Interval, defined: Interval = EVERYTHING) -> Interval:
    """A function that never falls, and gives NaN where it is not defined."""
    inner = x & defined
    nan = x.nan or (not x.empty and (x.low < defined.low or x.high > defined.high))
    if inner.empty:
        return evolve(NOTHING, nan=nan)
    return between(float(function(inner.low)), float(function(inner.high)), nan)


def padded(x: Interval, format: Format) -> Interval:
    """Room for the error of a library's function, which never gets the sign wrong."""
    if x.empty:
        return x
    info = np.finfo(format)
    error, tiny = _LIBRARY_ERROR * float(info.eps), _LIBRARY_ERROR * float(info.smallest_subnormal)

    def lowered(bound: float) -> float:
        bound = min(bound, float(info.max))
        return max(bound * (1 - error) - tiny, 0) if bound >= 0 else bound * (1 + error) - tiny

    return Interval(lowered(x.low), -lowered(-x.high), x.nan)


def power(base: Interval, exponent: Interval, format: Format) -> Interval:
    whole = exponent.low == exponent.high and not exponent.nan and exponent.low.is_integer()
    if whole and exponent.low in (0, 1, 2):
        return (ONE, base, square(base))[int(exponent.low)]
    if whole and exponent.low % 2 == 0:
        base = absolute(base)
    if whole and exponent.low > 0:
        return padded(rising(lambda bound: np.power(bound, exponent.low), base), format)
    if base.empty or exponent.empty or base.low < 0 or (base.zero and exponent.low < 0):
        return EVERYTHING
    found = padded(_corners(np.power, base, exponent, False), format)
    found = Interval(found.low, max(found.high, float(np.finfo(format).smallest_normal)), found.nan)
    return found | ONE if base.nan or exponent.nan else found  # as `nan ** 0` is


def summed(term: Interval, fewest: float, most: float, format: Format | None) -> Interval:
    """Of so many terms, added in any order. `format` is None for integers, which add exactly."""
    if term.empty or most == 0:
        return term | ZERO
    drift = 0.0 if format is None else (most - 1) * float(np.finfo(format).eps)

    def lowest(bound: float) -> float:
        if bound < 0:
            return bound * most * (1 + 2 * drift) if drift < 0.5 else -INF
        if bound == 0 or fewest == 0:
            return 0.0
        return max(bound, bound * fewest * (1 - drift)) if drift < 0.5 else bound

    total = Interval(lowest(term.low), -lowest(-term.high))
    total = total if format is None else rounded(total, format)
    return evolve(total, nan=term.nan or (total.low == -INF and total.high == INF))
