"""Value intervals: where `log`, `sqrt` or a division can leave its domain."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from attrs import evolve, field, frozen

from anfer.domains import Domain, Operation, bounds, dtype_of, size_bounds
from anfer.domains.bounds import EVERYTHING, INF, NOT_NEGATIVE, NOTHING, ONE, ZERO, Format, Interval
from anfer.kit import NONE, UNKNOWN, Array, Const, Items, Size, Trait, Value, product, refusal

Step = Operation[Interval]
_DOUBLE = np.dtype(np.float64)
_TRUTHS, _UNIT, _NOT_ZERO = Interval(0, 1), Interval(-1, 1, nan=True), Interval(-INF, INF, nan=True, zero=False)
_POSITIVE = NOT_NEGATIVE & _NOT_ZERO
_THRESHOLDS = (-INF, -1.0, -math.ulp(0), 0.0, math.ulp(0), 1.0, INF)
_MOST_ELEMENTS = 2.0**63

_ARITHMETIC: dict[str, Callable[..., Interval]] = {
    "add": bounds.add,
    "subtract": bounds.subtract,
    "multiply": bounds.multiply,
    "divide": bounds.divide,
    "remainder": bounds.remainder,
    "maximum": bounds.maximum,
    "minimum": bounds.minimum,
    "absolute": bounds.absolute,
    "square": bounds.square,
    "negative": Interval.__neg__,
    "reciprocal": lambda x: bounds.divide(ONE, x),
    "sqrt": lambda x: bounds.rising(np.sqrt, x, NOT_NEGATIVE),
    **{
        name: functools.partial(bounds.rising, getattr(np, name)) for name in ("floor", "ceil", "trunc", "rint", "sign")
    },
}
# Library functions that never fall: where each is defined, and the values that it takes.
_RISING = {
    **dict.fromkeys(("exp", "exp2"), (EVERYTHING, NOT_NEGATIVE)),
    **dict.fromkeys(("log", "log2", "log10"), (NOT_NEGATIVE, EVERYTHING)),
    **dict.fromkeys(("sinh", "arcsinh", "arctan", "cbrt"), (EVERYTHING, EVERYTHING)),
    **dict.fromkeys(("arcsin", "arctanh"), (_UNIT, EVERYTHING)),
    "log1p": (Interval(-1, INF), EVERYTHING),
    "expm1": (EVERYTHING, Interval(-1, INF, nan=True)),
    "arccosh": (Interval(1, INF), NOT_NEGATIVE),
    "tanh": (EVERYTHING, _UNIT),
}
_FIXED = {
    **dict.fromkeys(("zeros", "zeros_like"), ZERO),
    **dict.fromkeys(("ones", "ones_like"), ONE),
    **dict.fromkeys(("eye", "identity", "tri"), _TRUTHS),
    **dict.fromkeys(("var", "std", "norm", "vector_norm", "hypot", "arccos", "cosh"), NOT_NEGATIVE),
}
# Which operand must lie where for the result to be a finite number, and those words for it.
_NEEDS = {
    **dict.fromkeys(("log", "log2", "log10"), (0, _POSITIVE, "positive")),
    **dict.fromkeys(("divide", "floor_divide", "remainder", "divmod", "fmod"), (1, _NOT_ZERO, "other than 0")),
    **dict.fromkeys(("arcsin", "arccos"), (0, _UNIT, "within [-1, 1]")),
    "reciprocal": (0, _NOT_ZERO, "other than 0"),
    "sqrt": (0, NOT_NEGATIVE, "at least 0"),
    "log1p": (0, Interval(math.nextafter(-1, 0), INF), "above -1"),
    "arccosh": (0, Interval(1, INF), "at least 1"),
    "arctanh": (0, Interval(math.nextafter(-1, 0), math.nextafter(1, 0)), "between -1 and 1"),
}
_BOUNDING = frozenset({"clip", "sin", "cos", "tanh", "arctan", "sign", "remainder"})
_NEGATED = {"less": "greater_equal", "less_equal": "greater", "equal": "not_equal"}
_NEGATED |= {negation: name for name, negation in _NEGATED.items()}
_MIRRORED = {"less": "greater", "less_equal": "greater_equal", "greater": "less", "greater_equal": "less_equal"}


@frozen
class Intervals(Domain[Interval]):
    """With `strict` it also warns about operands of which nothing is known."""

    strict: bool = field(default=False, eq=False)

    def within(self, value: Value | str, low: float = -INF, high: float = INF) -> Value:
        """An argument of this type whose elements lie between the bounds, and are not NaN."""
        if (
            not all(isinstance(bound, int | float | np.integer | np.floating) for bound in (low, high))
            or not low <= high
        ):
            raise refusal("usage", f"an interval needs two numbers in rising order, not {low!r} and {high!r}")
        return self.assume(value, Interval(*(np.asarray(bound).item() for bound in (low, high))))

    def join(self, a: Interval, b: Interval) -> Interval:
        return a | b

    def widen(self, old: Interval, new: Interval) -> Interval:
        """A bound that moves jumps to the next of a few thresholds, so that a sign survives."""
        both = old | new
        if old.empty:
            return both
        low = old.low if both.low == old.low else max(t for t in _THRESHOLDS if t <= both.low)
        high = old.high if both.high == old.high else min(t for t in _THRESHOLDS if t >= both.high)
        return Interval(low, high, both.nan, both.zero)

    def constant(self, value: Any) -> Interval | None:
        if isinstance(value, int):
            return Interval(value, value)
        array = np.asarray(value)
        if array.dtype.kind not in "biuf":
            return None
        if array.size == 0:
            return NOTHING
        low, high, top = (extreme.reduce(array, axis=None).item() for extreme in (np.fmin, np.fmax, np.maximum))
        if math.isnan(low):
            return evolve(NOTHING, nan=True)
        return Interval(low, high, math.isnan(top), not array.all())

    def integers(self, low: float, high: float) -> Interval | None:
        return None if (low, high) == (-INF, INF) else Interval(low, high)

    def transfer(self, operation: Step) -> Interval | None:
        name, dtype = operation.function, dtype_of(operation.result)
        if any(_kind(value) == "c" for value in operation.types):
            return None
        self._warn(name, operation)
        if _kind(operation.result) == "b":
            return _TRUTHS
        if _kind(operation.result) not in ("i", "u", "f") or not _computes_in_result_dtype(name, operation):
            return None
        format = _format(operation.result)
        with np.errstate(all="ignore"):
            found = self._image(name, operation, format)
            if found is None:
                return None
            found = bounds.rounded(found, format) if format else _as_integers(found, dtype)
        if found is None or _says_nothing(found):
            return None
        # The range of a signed dtype is good for proving that nothing wraps, but is no knowledge of the values.
        mixes = name in _ARITHMETIC or operation.has(Trait.INNER_PRODUCT)
        inputs = list(zip(operation.facts, operation.types))[: None if mixes else 1]
        blind = any(fact is None and _kind(value) == "i" for fact, value in inputs)
        return None if blind and found.low < 0 < found.high and name not in _BOUNDING else found

    def _operand(self, value: Value, format: Format | None = None) -> Interval:
        """What is known of it, as an operation in this format sees it."""
        if isinstance(value, Items) and value.items:
            return functools.reduce(Interval.__or__, [self._operand(item, format) for item in value.items])
        found = (self.of(value) or EVERYTHING) & _range_of(value)
        own = _format(value)
        return bounds.rounded(found, format) if format and (own is None or own.itemsize > format.itemsize) else found

    def _image(self, name: str, step: Step, format: Format | None) -> Interval | None:
        """The values of the result, before they are fitted to its dtype."""
        operands = [self._operand(value, format) for value in step.types]
        if name in _FIXED:
            return _FIXED[name]
        if step.primitive.fills is not None:
            given = step.argument(step.primitive.fills)
            return self._operand(given) if given else None
        if not operands:
            return None
        first = operands[0]
        if name == "multiply" and step.repeats:
            return bounds.square(first)
        if name in _ARITHMETIC and (format or name not in ("divide", "reciprocal")):
            return _ARITHMETIC[name](*operands)
        if name in _RISING and format and len(operands) == 1:
            return _library_image(name, first, format)
        if step.has(Trait.REARRANGES) and not (name == "int" and (operands[1:] or step.keywords)):
            return first
        if step.has(Trait.PADS_WITH_ZEROS):
            return first | ZERO
        if step.has(Trait.INNER_PRODUCT) or name in ("sum", "cumsum", "mean"):
            return _total(name, step, operands, format)
        return self._other_image(name, step, operands, format)

    def _other_image(
        self, name: str, step: Step, operands: Sequence[Interval], format: Format | None
    ) -> Interval | None:
        match name, operands:
            case "power", [base, exponent]:
                found = bounds.power(base, exponent, format or _DOUBLE)
                return found if format else bounds.rising(np.ceil, found) | bounds.rising(np.floor, found)
            case "sin" | "cos", [x]:
                return evolve(_UNIT, nan=x.nan or x.infinite)
            case "outer", [a, b]:
                return bounds.multiply(a, b)
            case "floor_divide", [a, b] if not format and max(-a.low, a.high) < bounds.EXACT_INTEGERS:
                return bounds.rising(np.floor, bounds.divide(a, b))
            case "floor_divide", [a, b] if a.low >= 0 and b.low > 0:
                return NOT_NEGATIVE if format else Interval(0, a.high)
            case "where", [_, a, b]:
                return a | b
            case "append", [a, b, *_]:
                return a | b
            case "max" | "min", [_, _, *_] if not step.has(Trait.REDUCTION) and not step.keywords:
                extreme = functools.reduce(bounds.maximum if name == "max" else bounds.minimum, operands)
                # Python passes over a NaN unless it comes first, and then keeps it.
                rest = [operands[0], *(x for x in operands[1:] if not x.nan)]
                sure = functools.reduce(bounds.maximum if name == "max" else bounds.minimum, rest)
                return extreme | sure
            case "max" | "min", [x, *rest] if isinstance(step.types[0], Array) and len(rest) < 3:
                return None if {"initial", "default"} & step.keywords.keys() else x
            case "clip", [x, *_]:
                given_bounds = step.argument(1, "a_min", "min"), step.argument(2, "a_max", "max")
                for limit, bound in zip((bounds.maximum, bounds.minimum), given_bounds):
                    if bound not in (None, NONE):
                        x = limit(x, self._operand(bound, format)) if self.of(bound) or dtype_of(bound) else EVERYTHING
                return x
            case "arange", [*given] if given and not step.keywords and all(x.low == x.high for x in given):
                return _arange(*[x.low for x in given[:3]]) if not format else None
            case "arange", [stop] if not step.keywords:
                return Interval(0, stop.high)
            case "linspace", [start, stop, *_] if format and min(start.low, stop.low) >= 0:
                found = bounds.padded(start | stop, format)
                rises = start.high <= stop.low  # otherwise the steps down may cancel too much
                return evolve(found, low=start.low, nan=found.nan or found.infinite) if rises else None
        return None

    def _warn(self, name: str, step: Step) -> None:
        need = _NEEDS.get(name)
        if name == "power" and len(step.facts) == 2 and (exponent := step.facts[1]) and exponent.low == exponent.high:
            root = not exponent.low.is_integer()
            need = (
                _NEEDS[("log" if root else "reciprocal") if exponent.low < 0 else "sqrt"]
                if root or exponent.low < 0
                else None
            )
        if need is None or need[0] >= len(step.types) or not (step.facts[need[0]] or dtype_of(step.types[need[0]])):
            return
        position, allowed, words = need
        fact = step.facts[position]
        if not self.strict and (fact is None or _says_nothing(fact)):
            return
        with np.errstate(all="ignore"):
            found = self._operand(step.types[position], _format(step.result))
        if not self.includes(evolve(allowed, nan=True), found):
            subject = (
                "a divisor" if position else "the base of this power" if name == "power" else f"the operand of {name}"
            )
            known = "nothing is known of it" if fact is None else f"it lies in {evolve(found, nan=False)}"
            step.warn("interval", f"{subject} must be {words}, but {known}")

    def narrow(self, test: Step, truth: bool) -> Sequence[Interval | None]:
        if any(_kind(value) == "c" or not (fact or _kind(value)) for fact, value in zip(test.facts, test.types)):
            return test.facts
        operands = [self._operand(value) for value in test.types]
        if test.name == "truth":
            return [_without_zero(operands[0], test.types[0]) if truth else operands[0] & ZERO]
        if test.name == "isnan" and not truth:
            return [evolve(operands[0], nan=False)]
        if not test.has(Trait.COMPARISON) or len(operands) != 2:
            return test.facts
        left, right = test.types
        name = test.name if truth else _NEGATED[test.name]
        ordered = truth != (test.name == "not_equal")  # neither is NaN
        with np.errstate(all="ignore"):
            return [
                self._compared(name, left, right, ordered),
                self._compared(_MIRRORED.get(name, name), right, left, ordered),
            ]

    def _compared(self, name: str, subject: Value, other: Value, ordered: bool) -> Interval | None:
        """What is known of the subject where it stands in this relation to the other, or one of them is NaN."""
        own, theirs = _format(subject), _format(other)
        x, limit = self._operand(subject), self._operand(other, own)
        # A Python number is rounded to the other's dtype first, and a large integer to a float.
        coarse = theirs and theirs.itemsize < 8 and not (own and isinstance(subject, Array))
        if coarse or (limit.nan and not ordered) or limit.empty or not (dtype_of(other) or self.of(other)):
            return self.of(subject)
        if name == "not_equal":
            found = _without_zero(x, subject) if limit == ZERO else x
        else:
            low = _least(limit.low, name == "greater", subject) if "less" not in name else -INF
            high = -_least(-limit.high, name == "less", subject) if "greater" not in name else INF
            found = x & Interval(low, high, nan=not ordered)
        return found if found != x else self.of(subject)


def _least(bound: float, strictly: bool, subject: Value) -> float:
    """The least value of the subject that reaches a bound, or passes it."""
    if format := _format(subject):
        return float(np.nextafter(format.type(bound), format.type(INF))) if strictly else bound
    if abs(bound) >= bounds.EXACT_INTEGERS:
        return math.nextafter(bound, -INF)
    if _kind(subject) not in ("b", "i", "u"):
        return bound if bound or not strictly else math.ulp(0)
    return math.floor(bound) + 1 if strictly else math.ceil(bound)


def _without_zero(x: Interval, subject: Value) -> Interval:
    step = _least(0, True, subject)
    return x & Interval(step, INF, nan=True) | x & Interval(-INF, -step)


def _kind(value: Value) -> str:
    """As NumPy's `dtype.kind`, and empty if it is not known."""
    return "" if (dtype := dtype_of(value)) is None else np.dtype(dtype).kind


def _format(value: Value) -> Format | None:
    return np.dtype(dtype_of(value)) if _kind(value) == "f" else None


def _range_of(value: Value) -> Interval:
    dtype = dtype_of(value)
    if _kind(value) not in ("i", "u"):
        return _TRUTHS if _kind(value) == "b" else EVERYTHING
    return Interval(-INF, INF) if dtype is int else Interval(np.iinfo(dtype).min, np.iinfo(dtype).max)


def _says_nothing(x: Interval) -> bool:
    return x.low == -INF and x.high == INF and x.zero


def _as_integers(x: Interval, dtype: Any) -> Interval | None:
    """None if an integer may wrap, or comes of a NaN. Python's own do neither."""
    if dtype is int:
        return bounds.truncated(x)
    whole = bounds.rising(np.trunc, x)
    fits = not x.nan and whole.low >= np.iinfo(dtype).min and whole.high <= np.iinfo(dtype).max
    # At the very end of int64, a sum that wraps rounds back to the bound.
    return bounds.truncated(x) if fits and whole.low > -_MOST_ELEMENTS else None


def _computes_in_result_dtype(name: str, step: Step) -> bool:
    if "out" in step.keywords and any(isinstance(v, Array) and v.dtype != dtype_of(step.result) for v in step.types):
        return False
    moves = step.has(Trait.REARRANGES) or step.primitive.fills is not None or name in _FIXED
    return moves or step.keywords.keys() <= {"out", "axis", "keepdims", "a_min", "a_max", "min", "max", "num"}


def _library_image(name: str, x: Interval, format: Format) -> Interval:
    defined, values = _RISING[name]
    found = bounds.padded(bounds.rising(getattr(np, name), x, defined), format) & values
    if name in ("exp", "exp2") and not found.empty:  # exact at 0, and what underflows for us may not for NumPy
        high = max(found.high, float(np.finfo(format).smallest_normal))
        return Interval(max(found.low, x.low >= 0), min(high, 1) if x.high <= 0 else high, found.nan)
    return found


def _arange(*given: float) -> Interval:
    start, stop, step = (0, given[0], 1) if len(given) == 1 else (*given, 1)[:3]
    return Interval(start, stop - 1) if step > 0 else Interval(stop + 1, start)


def _total(name: str, step: Step, operands: Sequence[Interval], format: Format | None) -> Interval | None:
    """A sum along axes, of the elements or of products."""
    if not isinstance(array := step.types[0], Array) or len(operands) > 2:
        return None
    term, axis = operands[0], step.argument(1, "axis") or NONE
    if step.has(Trait.INNER_PRODUCT):
        other = step.argument(1)
        if not (array.shape and isinstance(other, Array) and other.shape) or "axis" in step.keywords:
            return None
        term = bounds.square(term) if step.repeats and len(array.shape) == 1 else bounds.multiply(*operands)
        term, axis = bounds.rounded(term, format) if format else term, NONE if name == "vdot" else Const(-1)
    axes: list[Any] = [getattr(each, "value", None) for each in (axis.items if isinstance(axis, Items) else [axis])]
    count: Size = UNKNOWN
    if array.shape and (axis is NONE or all(type(each) is int for each in axes)):
        count = product(array.shape if axis is NONE else [array.shape[each] for each in axes])
    fewest, most = size_bounds(count)
    fewest, most = 1 if name == "cumsum" else fewest, min(most, _MOST_ELEMENTS)
    total = bounds.summed(term, fewest, most, format)
    if name != "mean" or not format:
        return None if name == "mean" else total
    return bounds.divide(total, bounds.rounded(Interval(max(fewest, 1), most), format)) | evolve(
        NOTHING, nan=fewest == 0
    )
