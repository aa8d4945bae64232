"""How the facts of users' domains ride on numbers and arrays.

A fact about an array must outlast writes through any of its views. So an array also carries its `origins`, the places
that may have allocated its memory, and the path's `PathFacts` remembers what was stored at each origin.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any

from attrs import frozen

from anfer import limits
from anfer.analysis.lattice.facts import DomainError
from anfer.analysis.lattice.values import Array, Const, Scalar, Symbolic, Value, inside, scalar_kind
from anfer.ir.errors import AnferError, refusal

if TYPE_CHECKING:
    from anfer.domains.interface import Domain

Known = Iterable[tuple["Domain[Any]", Hashable]]
OUTSIDE = "outside"  # the origin of memory that predates the analysis, and of any array that names none
NUMBERS = (int, float, complex)  # a Python bool carries no facts, since rules know `BOOL` by its identity


def blame(domain: Domain[Any], problem: str) -> DomainError:
    return DomainError(refusal("domain", f"{type(domain).__name__}.{problem}").diagnostics)


def unsettled(domains: Iterable[Domain[Any]]) -> DomainError:
    names = " or ".join(sorted(f"{type(domain).__name__}.widen" for domain in domains))
    return DomainError(refusal("domain", f"{names} does not settle in {limits.FACT_WIDENINGS} steps").diagnostics)


def ask(domain: Domain[Any], method: str, *args: Any) -> Any:
    """Call a method that a user wrote."""
    try:
        answer = getattr(domain, method)(*args)
    except AnferError:
        raise
    except Exception as error:
        raise blame(domain, f"{method} raised {type(error).__name__}: {error}") from error
    try:
        hash(tuple(answer) if method == "narrow" else answer)
    except TypeError:
        wanted = "a sequence of hashable facts" if method == "narrow" else "hashable"
        raise blame(domain, f"{method} gave {answer!r}, which is not {wanted}") from None
    return answer


def joined(domain: Domain[Any], a: Any, b: Any, widening: bool = False) -> Any:
    if a is None or b is None:
        return None
    return a if a == b else ask(domain, "widen" if widening else "join", a, b)


@frozen(cache_hash=True)
class DomainFacts:
    """What the domains know of one number or array."""

    known: frozenset[tuple[Domain[Any], Hashable]] = frozenset()
    origins: frozenset[Hashable] = frozenset()

    @staticmethod
    def make(known: Known, origins: Iterable[Hashable] = ()) -> DomainFacts:
        return DomainFacts(frozenset((domain, fact) for domain, fact in known if fact is not None), frozenset(origins))

    def merged(self, a: Value, b: Value, widening: bool) -> DomainFacts:
        """The facts of a join of two values, one of which has these."""
        domains = {domain for side in (a, b) for domain, _ in facts_of(side).known}
        known = [(domain, joined(domain, domain.of(a), domain.of(b), widening)) for domain in domains]
        return DomainFacts.make(known, _origins(a) | _origins(b))

    def covers(self, value: Value) -> bool:
        return _origins(value) <= (self.origins or {OUTSIDE}) and all(
            (fact := domain.of(value)) is not None and (fact == wide or ask(domain, "includes", wide, fact))
            for domain, wide in self.known
        )

    def blurred(self, other: DomainFacts, widening: bool = False) -> DomainFacts:
        theirs = dict(other.known)
        known = [(domain, joined(domain, fact, theirs.get(domain), widening)) for domain, fact in self.known]
        return DomainFacts.make(known, self.origins)

    def broken_by(self, real: Any) -> list[str]:
        """Those that do not hold for a real number or array, in words."""
        return sorted(f"{type(d).__name__} {fact}" for d, fact in self.known if not ask(d, "holds", fact, real))


NO_FACTS = DomainFacts()


@frozen
class Stored:
    """All that was written at one origin. `facts` is None while the memory is as it was allocated."""

    facts: DomainFacts | None
    changes: int = 0

    def then(self, later: Stored) -> Stored:
        """It widens after a few changes, since a loop may write something new on each iteration."""
        if self.facts is None or later.facts is None:
            return self if later.facts is None else later
        if self.facts.blurred(later.facts) == self.facts:
            return self
        changes = max(self.changes, later.changes) + 1
        if changes > limits.FACT_WIDENINGS:
            raise unsettled(domain for domain, _ in self.facts.known)
        return Stored(self.facts.blurred(later.facts, changes > limits.EXACT_WRITES), changes)

    def over(self, facts: DomainFacts) -> DomainFacts:
        return facts if self.facts is None else facts.blurred(self.facts)


def facts_of(leaf: Value) -> DomainFacts:
    return getattr(leaf, "facts", None) or NO_FACTS


def has_memory(leaf: Value) -> bool:
    return isinstance(leaf, Array) and not leaf.scalar


def _origins(leaf: Value) -> frozenset[Hashable]:
    return facts_of(leaf).origins or frozenset([OUTSIDE] if has_memory(leaf) else [])


def origins_in(*values: Value) -> set[Hashable]:
    return {origin for value in values for part in inside(value) for origin in _origins(part)}


def is_exact(leaf: Value) -> bool:
    """Whether its facts follow from its type."""
    return isinstance(leaf, Const | Symbolic) or (isinstance(leaf, Array) and leaf.known is not None)


def with_facts(leaf: Value, facts: DomainFacts) -> Value:
    """A number or an array with other facts. A Python constant that gets some is a constant no longer."""
    carried = facts if facts.known or facts.origins else None
    if isinstance(leaf, Array):
        return Array(leaf.dtype, leaf.shape, leaf.scalar, None if facts.known else leaf.known, carried)
    kind = scalar_kind(leaf)
    return leaf if kind not in NUMBERS or (carried is None and is_exact(leaf)) else Scalar(kind, carried)


def domains_in(value: Value) -> list[Domain[Any]]:
    found = {domain for part in inside(value) for domain, _ in facts_of(part).known}
    return sorted(found, key=lambda domain: type(domain).__name__)
