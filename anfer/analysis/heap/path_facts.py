"""What a path has learnt that changes how its values are read."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

from attrs import evolve, frozen

from anfer import limits
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.identities import names_in, substitute
from anfer.analysis.lattice.order import includes, join_all
from anfer.analysis.lattice.sizes import Size
from anfer.analysis.lattice.values import Array, Shaped, Value, map_leaves


@frozen
class PathFacts:
    equalities: frozenset[tuple[str, Size]] = frozenset()  # what tests and operations have taught of sizes
    # Old and new types. Arrays have no address, so assigning to `shape` affects every array that had the old type.
    reshapes: frozenset[tuple[Shaped, Shaped]] = frozenset()
    writes: frozenset[tuple[Hashable, Any]] = frozenset()  # a `domains.facts.Stored` for each origin of memory

    def equating(self, solution: Mapping[str, Size]) -> PathFacts:
        earlier = {name: sizes.substitute(size, solution) for name, size in self.equalities}
        return evolve(self, equalities=frozenset((earlier | dict(solution)).items()))

    def without(self, is_gone: Callable[[str], bool]) -> PathFacts | None:
        """With nothing about some sizes."""
        kept = [(name, size) for name, size in self.equalities if not any(map(is_gone, (name, *sizes.names(size))))]
        return None if (rest := evolve(self, equalities=frozenset(kept))) == PathFacts() else rest

    def reshaping(self, old: Shaped, new: Shaped) -> PathFacts:
        if len(self.reshapes) > limits.UNION_CASES:
            old = new = Array(old.dtype, None, None) if type(old) is Array else old.with_shape(None)
        return evolve(self, reshapes=self.reshapes | {(old, new)})

    def writing(self, origins: Iterable[Hashable], stored: Any) -> PathFacts:
        return evolve(self, writes=_merge_writes(self.writes, [(origin, stored) for origin in origins]))

    def view(self, value: Value) -> Value:
        """The value as it is on this path."""
        if self.equalities and names_in(value):
            value = substitute(value, dict(self.equalities))
        if self.writes:
            value = map_leaves(value, self._written)
        return map_leaves(value, self._reshaped) if self.reshapes else value

    def _written(self, value: Value) -> Value:
        if not isinstance(value, Array) or (facts := value.facts) is None:
            return value
        for origin, stored in self.writes if facts.known else ():
            facts = stored.over(facts) if origin in facts.origins else facts
        return Array(value.dtype, value.shape, value.scalar, value.known, facts)

    def _reshaped(self, value: Value) -> Value:
        if not isinstance(value, Shaped) or getattr(value, "scalar", False):
            return value
        forms = [value]
        for form in forms:
            forms += [new for old, new in self.reshapes if new not in forms and _may_be_same(old, form)]
        return value if all(includes(value, form) for form in forms) else join_all(forms)


def _merge_writes(
    earlier: Iterable[tuple[Hashable, Any]], later: Iterable[tuple[Hashable, Any]]
) -> frozenset[tuple[Hashable, Any]]:
    merged = dict(earlier)
    for origin, stored in later:
        merged[origin] = merged[origin].then(stored) if origin in merged else stored
    return frozenset(merged.items())


def _may_be_same(a: Shaped, b: Shaped) -> bool:
    if a.dialect is not b.dialect or (a.dtype is not None and b.dtype is not None and a.dtype != b.dtype):
        return False
    if a.shape is None or b.shape is None:
        return True
    return len(a.shape) == len(b.shape) and all(sizes.equal(p, q) is not False for p, q in zip(a.shape, b.shape))


def join_path_facts(a: PathFacts | None, b: PathFacts | None) -> PathFacts | None:
    if a is b:
        return a
    a, b = a or PathFacts(), b or PathFacts()
    joined = PathFacts(a.equalities & b.equalities, a.reshapes | b.reshapes, _merge_writes(a.writes, b.writes))
    return None if joined == PathFacts() else joined
