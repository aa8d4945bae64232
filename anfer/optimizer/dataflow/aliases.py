"""Sets of values that may share memory, found by unification as in Steensgaard's analysis.

A container is in one set with what it holds. The optimizer notes in each set when it is written (`memory.py`), and
autodiff where its cotangents are kept (`autodiff/dataflow/sharing.py`).
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Generic, Self, TypeVar

from attrs import define

from anfer.analysis.lattice.values import Value
from anfer.ir.graph import Apply, Constant, Node
from anfer.ir.regions import inflows


@define(eq=False, repr=False)
class AliasSet:
    members: list[Node]
    outside: bool  # some of them are older than the call

    def absorb(self, other: Self) -> None:
        self.members += other.members
        self.outside |= other.outside


S = TypeVar("S", bound=AliasSet)


class AliasSets(Generic[S]):
    """Each value starts in a set of its own. Only a value whose type `shares` memory ever joins another."""

    def __init__(self, new: Callable[[list[Node], bool], S], shares: Callable[[Value], bool]) -> None:
        self._new, self._shares = new, shares
        self._set_of: dict[Hashable, S] = {}

    def __iter__(self) -> Iterator[S]:
        return iter(dict.fromkeys(self._set_of.values()))

    def find(self, value: Node) -> S:
        key = id(value.value) if type(value) is Constant else value
        found = self._set_of.get(key)
        if found is None:
            found = self._set_of[key] = self._new([value], type(value) is Constant)
        return found

    def merge(self, a: S, b: S) -> S:
        """The smaller set is relabelled, so no value is relabelled more than a logarithmic number of times."""
        if len(a.members) < len(b.members):
            a, b = b, a
        if a is not b:
            a.absorb(b)
            for value in b.members:
                self._set_of[id(value.value) if type(value) is Constant else value] = a
        return a

    def unite(self, value: Node, others: Iterable[Node]) -> None:
        for other in others:
            if other.type is None or self._shares(other.type):
                self.merge(self.find(value), self.find(other))


def region_links(node: Apply) -> Iterator[tuple[Node, Sequence[Node]]]:
    """Each result and parameter of a structured application, with the values whose memory it may have."""
    arriving = inflows(node)
    for value, found in arriving.items():
        yield value, [source for source, _ in found]
    for region in node.regions:  # the item of a `for`, what a `with` entered, or an exception
        if region.parameters and region.parameters[0] not in arriving:
            yield region.parameters[0], node.args[:1]


def positions_in(node: Apply, declared: tuple[int, ...]) -> tuple[int, ...]:
    """Those of an op's declared operand positions that this application has."""
    count = len(node.args)
    return tuple([at for at in declared[:count] if at < count])


def operands_at(node: Apply, positions: tuple[int, ...]) -> list[Node]:
    args = node.args
    return args if len(positions) >= len(args) else [args[at] for at in positions if at < len(args)]
