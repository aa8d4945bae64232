"""Intervals and units on the command line: `f64[N] @ 0..1 @ m / s`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import anfer
from anfer.ir.errors import refusal

if TYPE_CHECKING:
    from anfer.analysis.lattice.values import Value

DOMAINS = ("intervals", "strict-intervals", "units")


def read_type(text: str) -> Value:
    """A type, and after each `@` an interval or a unit."""
    notation, *facts = [text] if "'" in text or '"' in text else text.split("@")
    value = anfer.spec(notation)
    for fact in facts:
        from anfer.domains import Intervals, Units

        value = Intervals().within(value, *_bounds(fact)) if ".." in fact else Units().measured(value, fact)
    return value


def _bounds(text: str) -> tuple[float, float]:
    low, _, high = text.strip().partition("..")
    try:
        return float(low or "-inf"), float(high or "inf")
    except ValueError:
        raise refusal("usage", f"{text.strip()!r} is not an interval such as 0..1 or 1e-6..") from None


def named_domains(names: Sequence[str]) -> list[Any]:
    if not names:
        return []
    from anfer.domains import Intervals, Units

    return [Units() if name == "units" else Intervals(strict="strict-intervals" in names) for name in names]


def with_its_facts(value: Value, domains: Sequence[Any]) -> str:
    facts = (domain.of(value) for domain in sorted(domains, key=lambda domain: type(domain).__name__))
    return " @ ".join(str(part) for part in (value, *facts) if part is not None)
