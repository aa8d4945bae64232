"""Users' own abstract domains, which ride on numbers and arrays beside their types.

A domain's fact about an array holds for every element. None is the top of every domain: nothing is known.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Generic, TypeVar

from attrs import evolve, frozen

from anfer.analysis.lens import map_leaves
from anfer.analysis.values import NEVER, Array, Const, Scalar, Symbolic, Value, inside, scalar_kind
from anfer.ir.primitive import Primitive

F = TypeVar("F", bound=Hashable)
_NUMBERS = (bool, int, float, complex)


@frozen
class Operation(Generic[F]):
    """One application, as a transfer function sees it. `keywords` names the last operands."""

    name: str  # the primitive's, and "add" for `+=` too
    primitive: Primitive
    facts: tuple[F | None, ...]  # for a container, the join over its items
    types: tuple[Value, ...]
    keywords: tuple[str, ...]
    result: Value
    warn: Callable[[str, str], None]  # (code, message)
    fail: Callable[[str, str], None]
    fact_of: Callable[[Value], F | None]  # for a part of an operand's type


class Domain(Generic[F]):
    """A lattice of hashable facts, with transfer functions. The methods never see None as a fact to join."""

    def join(self, a: F, b: F) -> F | None:
        return a if a == b else None

    def widen(self, old: F, new: F) -> F | None:
        """An upper bound of both, such that every chain of widenings ends."""
        return self.join(old, new)

    def includes(self, wide: F, narrow: F) -> bool:
        return self.join(wide, narrow) == wide

    def constant(self, value: Any) -> F | None:
        """The fact that holds for a real number, or for all the elements of a real array."""
        return None

    def transfer(self, operation: Operation[F]) -> F | None:
        """The fact about the result or, for an operation that writes, about what it writes."""
        return None

    def narrow(self, test: Operation[F], truth: bool) -> Sequence[F | None]:
        """The facts about a test's operands in the branch where it has this truth."""
        return test.facts

    def assume(self, value: Value, fact: F) -> Value:
        """The abstract value with this fact about each number and array in it, to pass as an argument."""

        def mark(leaf: Value) -> Value:
            facts = getattr(leaf, "facts", None) or Facts()
            known = frozenset((dict(facts.known) | {self: fact}).items())
            return with_facts(leaf, evolve(facts, known=known))

        return map_leaves(value, mark)

    def of(self, value: Value) -> F | None:
        """The fact about all the numbers and arrays in an abstract value."""
        found = [self._of_leaf(part) for part in inside(value) if not part.parts and part is not NEVER]
        return self.join_all(found)

    def join_all(self, facts: Iterable[F | None], widening: bool = False) -> F | None:
        joined, *others = list(facts) or [None]
        for fact in others:
            joined = None if joined is None or fact is None else (self.widen if widening else self.join)(joined, fact)
        return joined

    def _of_leaf(self, leaf: Value) -> F | None:
        facts = getattr(leaf, "facts", None)
        if facts and self in (known := dict(facts.known)):
            return known[self]  # type: ignore[no-any-return]
        number = leaf.known if isinstance(leaf, Array) else leaf
        return self.constant(number.value) if isinstance(number, Const) and scalar_kind(number) in _NUMBERS else None


@frozen(cache_hash=True)
class Facts:
    """What the domains know of one number or array. `origins` are the places that may have allocated its memory."""

    known: frozenset[tuple[Domain[Any], Hashable]] = frozenset()
    origins: frozenset[Hashable] = frozenset()

    @staticmethod
    def make(known: Iterable[tuple[Domain[Any], Hashable]], origins: Iterable[Hashable] = ()) -> Facts:
        return Facts(frozenset((domain, fact) for domain, fact in known if fact is not None), frozenset(origins))

    def merged(self, a: Value, b: Value, widening: bool) -> Facts:
        """The facts of a join of two values, one of which has these."""
        sides = [getattr(side, "facts", None) or Facts() for side in (a, b)]
        domains = {domain for side in sides for domain, _ in side.known}
        known = [(domain, domain.join_all([domain.of(a), domain.of(b)], widening)) for domain in domains]
        return Facts.make(known, sides[0].origins | sides[1].origins)

    def covers(self, value: Value) -> bool:
        if not (getattr(value, "facts", None) or Facts()).origins <= self.origins:
            return False
        return all(
            (fact := domain.of(value)) is not None and domain.includes(wide, fact) for domain, wide in self.known
        )

    def blurred(self, other: Facts, widening: bool = False) -> Facts:
        theirs = dict(other.known)
        known = [(domain, domain.join_all([fact, theirs.get(domain)], widening)) for domain, fact in self.known]
        return Facts.make(known, self.origins)


def with_facts(leaf: Value, facts: Facts | None) -> Value:
    """A number or an array with other facts. A constant that gets some is a constant no longer."""
    facts = facts if facts and (facts.known or facts.origins) else None
    if isinstance(leaf, Array):
        return Array(leaf.dtype, leaf.shape, leaf.scalar, leaf.known, facts)
    kind = scalar_kind(leaf)
    if kind not in _NUMBERS or (facts is None and isinstance(leaf, Const | Symbolic)):
        return leaf
    return Scalar(kind, facts)


def without_facts(value: Value) -> Value:
    return map_leaves(value, lambda leaf: with_facts(leaf, None))
