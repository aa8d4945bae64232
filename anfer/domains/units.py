"""Physical units: metres plus seconds is an error."""

from __future__ import annotations

import enum
import functools
import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from attrs import frozen

from anfer.domains import Domain, Operation, dtype_of
from anfer.domains.dimensions import Unit
from anfer.kit import COMPLEX, FLOAT, INT, NONE, AnferError, Array, Const, Items, Trait, Value, primitive, refusal


class Free(enum.Enum):
    """The bottom of the lattice: zero, infinity and NaN are the same in every unit."""

    FREE = "any unit"

    def __repr__(self) -> str:
        return self.value

    __str__ = __repr__


Fact: TypeAlias = Unit | Free
Step = Operation[Fact]
FREE, PURE = Free.FREE, Unit()


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_KEEPING = _names(
    "negative absolute imag sum nansum cumsum fsum mean nanmean median nanmedian std nanstd ptp nanmin nanmax trace "
    "quantile percentile average floor ceil trunc rint round copysign eigvalsh svdvals"
)
_COMPARING = _names("isclose allclose array_equal arctan2 searchsorted floor_divide")
_MATCHING = _names("add subtract maximum minimum fmax fmin hypot remainder fmod append linspace nextafter")
_JOINING = _names("concatenate stack vstack hstack dstack append")
_MULTIPLYING = _names("multiply outer cross kron tensordot convolve correlate")
_POWERS = {"sqrt": 1 / 2, "cbrt": 1 / 3, "square": 2, "var": 2, "nanvar": 2, "reciprocal": -1, "inv": -1, "pinv": -1}
_OF_PURE_NUMBERS = _names(
    "exp exp2 expm1 log log2 log10 log1p logaddexp sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh arccosh "
    "arctanh erf erfc gamma lgamma sinc"
)
_COUNTING = _names("ones ones_like eye identity tri len size shape ndim sign argmin argmax argsort count_nonzero")
_BLANK = _names("zeros zeros_like empty empty_like")


def _unknown_number(value: Value, unit: Value) -> Value:
    """A constant's facts follow from its value, so one with a unit must stop being a constant."""
    if isinstance(value, Array):
        return Array(value.dtype, value.shape, value.scalar)
    return {int: INT, float: FLOAT, complex: COMPLEX}.get(dtype_of(value), value)  # type: ignore[arg-type]


@primitive(infer=_unknown_number, gradient=lambda g, result, value, unit: g, raises=False)
def in_units(value: Any, unit: str) -> Any:
    """The value itself. To `Units` it has this unit from here on, whatever it had."""
    return value


@frozen
class Units(Domain[Fact]):
    """All the elements of an array have one unit. A constant has none, but zero fits any."""

    def measured(self, value: Value | str, unit: str) -> Value:
        """An argument of this type, in a unit such as `m / s**2`."""
        if not isinstance(unit, str):
            raise refusal("usage", f"a unit is text such as 'm / s', not a {type(unit).__name__}")
        return self.assume(value, Unit.parse(unit))

    def join(self, a: Fact, b: Fact) -> Fact | None:
        return b if a is FREE else a if b is FREE or a == b else None

    def constant(self, value: Any) -> Fact:
        if isinstance(value, int):
            return PURE if value else FREE
        return PURE if np.any(np.isfinite(value) & (value != 0)) else FREE

    def holds(self, fact: Fact, value: Any) -> bool:
        """A number does not show its unit."""
        return fact is not FREE or self.constant(value) is FREE

    def integers(self, low: float, high: float) -> Fact:
        return PURE

    def transfer(self, operation: Step) -> Fact | None:
        name, facts = operation.function, operation.facts
        if operation.primitive is in_units:
            return _declared(operation)
        if name in _BLANK or name in _COUNTING:
            return FREE if name in _BLANK else PURE
        if operation.primitive.fills is not None:
            return self.of(operation.argument(operation.primitive.fills))
        if (given := self._matched(name, operation)) is not None:
            common = _common(name, operation, given)
            return PURE if _compares(operation) else common
        if dtype_of(operation.result) in (bool, np.dtype(bool)):
            return PURE
        if name in _OF_PURE_NUMBERS:
            _need_pure(f"the operand of {name}", operation, facts)
            return PURE
        return self._computed(name, operation) if facts else None

    def _matched(self, name: str, step: Step) -> list[Fact | None] | None:
        """The units of the operands that must agree, if the operation has such."""
        if _compares(step) or name in _MATCHING:
            return list(step.facts[:2]) if len(step.facts) > 1 else None
        values: list[Value | None]
        if name in _JOINING and step.types and isinstance(step.types[0], Items):
            values = list(step.types[0].items)
        elif name == "where" and len(step.types) == 3:
            values = list(step.types[1:])
        elif name == "clip":
            values = [step.argument(0, "a"), step.argument(1, "a_min", "min"), step.argument(2, "a_max", "max")]
        elif name in ("max", "min") and step.types and "key" not in step.keywords:
            several = not step.has(Trait.REDUCTION)
            values = [*step.types[: None if several else 1], *map(step.keywords.get, ("initial", "default"))]
        else:
            return None
        return [self.of(value) for value in values if value not in (None, NONE)]

    def _computed(self, name: str, step: Step) -> Fact | None:
        first = step.facts[0]
        if step.has(Trait.REARRANGES, Trait.PADS_WITH_ZEROS) or name in _KEEPING:
            return first
        if name in ("diff", "norm", "vector_norm") and _has_no_options(step):
            return first
        if name in _POWERS:
            return _power(first, _POWERS[name])
        if name == "arange":
            return _common(name, step, step.facts[:3])
        if name == "einsum" and isinstance(step.types[0], Const):
            return _product(step.facts[1:])
        if name in ("prod", "cumprod", "det"):
            return PURE if first == PURE else None
        if len(step.facts) < 2:
            return None
        second = step.facts[1]
        if step.has(Trait.INNER_PRODUCT) or name in _MULTIPLYING:
            return _product([first, second])
        if name in ("divide", "solve"):
            above, below = (first, second) if name == "divide" else (second, first)
            return _product([above, _power(below, -1)])
        if name == "power":
            _need_pure("an exponent", step, [second])
            exponent = getattr(getattr(step.types[1], "known", step.types[1]), "value", None)
            if isinstance(exponent, int | float) and abs(exponent) < math.inf:
                return _power(first, exponent)
            return PURE if first == PURE else None
        return None


def _compares(step: Step) -> bool:
    return step.has(Trait.COMPARISON) or step.function in _COMPARING


def _has_no_options(step: Step) -> bool:
    return len(step.types) == 1 and step.keywords.keys() <= {"axis", "keepdims"}


def _declared(step: Step) -> Unit | None:
    text = getattr(step.argument(1, "unit"), "value", None)
    if not isinstance(text, str):
        step.warn("unit", "in_units needs its unit as constant text")
        return None
    try:
        return Unit.parse(text)
    except AnferError as error:
        step.fail("unit", error.diagnostics[0].message)
        return None


def _words(unit: Fact | None) -> str:
    return "a pure number" if unit == PURE else str(unit)


def _common(name: str, step: Step, facts: Sequence[Fact | None]) -> Fact | None:
    """An operand of unknown unit is taken to agree with the others, since otherwise the code is wrong anyway."""
    units = list(dict.fromkeys(fact for fact in facts if isinstance(fact, Unit)))
    if len(units) > 1:
        step.fail("unit", f"{name} needs operands of one unit, but has {_words(units[0])} and {_words(units[1])}")
        return None
    if None in facts:
        return units[0] if units and units[0] != PURE else None
    return units[0] if units else FREE


def _need_pure(what: str, step: Step, facts: Iterable[Fact | None]) -> None:
    for fact in facts:
        if isinstance(fact, Unit) and fact != PURE:
            step.fail("unit", f"{what} must be a pure number, but is in {fact}")


def _product(facts: Sequence[Fact | None]) -> Fact | None:
    if FREE in facts or None in facts:
        return FREE if FREE in facts else None
    return functools.reduce(operator.mul, facts, PURE)


def _power(fact: Fact | None, exponent: float) -> Fact | None:
    return PURE if exponent == 0 else fact**exponent if isinstance(fact, Unit) else fact
