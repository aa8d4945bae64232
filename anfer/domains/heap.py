"""Joins and widenings for an analysis with users' domains."""

from collections.abc import Sequence
from typing import Any

from attrs import Factory, define

from anfer import limits
from anfer.analysis.heap.store import Combine, Heap, State, Store
from anfer.analysis.lattice.facts import without_facts
from anfer.analysis.lattice.order import join
from anfer.analysis.lattice.values import Value, inside, map_leaves
from anfer.domains.facts import DomainFacts, domains_in, is_exact, unsettled, with_facts
from anfer.domains.interface import Domain


@define(eq=False, repr=False)
class ProductHeap(Heap):
    """Where paths meet, a constant that is about to be lost leaves its facts behind."""

    domains: Sequence[Domain[Any]] = ()
    chains: dict[Value, int] = Factory(dict)  # how many widenings of facts alone led to a value

    def widening_facts(self, widen: Combine) -> Combine:
        def counted(old: Value, new: Value) -> Value:
            wider = self._keeping_facts(widen)(old, new)
            if wider is not old and without_facts(wider) is without_facts(old):
                self.chains[wider] = self.chains.get(old, 0) + 1
                if self.chains[wider] > limits.FACT_WIDENINGS * wider.weight:
                    raise unsettled(domains_in(wider))
            return wider

        return counted

    def _keeping_facts(self, combine: Combine) -> Combine:
        def careful(a: Value, b: Value) -> Value:
            plain = combine(a, b)
            if plain is a or plain is b:
                return plain
            survivors = set(inside(plain))

            def lift(leaf: Value) -> Value:
                if leaf in survivors or not is_exact(leaf):
                    return leaf
                return with_facts(leaf, DomainFacts.make((domain, domain.of(leaf)) for domain in self.domains))

            return combine(map_leaves(a, lift), map_leaves(b, lift))

        return careful

    def merge(self, a: Store, b: Store, combine: Combine = join, covered: Store | None = None) -> Store:
        return super().merge(a, b, self._keeping_facts(combine), covered)

    def merge_states(self, states: Sequence[State], combine: Combine = join) -> State:
        return super().merge_states(states, self._keeping_facts(combine))
