"""Alias and escape analysis of one function: when the memory of its values is written, and who gets to see it.

All that is older than the call is taken to overlap, and a call counts by its summary. Autodiff's `sharing.py` can
follow calls and keep arguments apart, because a gradient tests for overlap at run time.
"""

from __future__ import annotations

import itertools
import math
from bisect import bisect_left, insort
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Self

from attrs import Factory, define

from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.regions import LOOPS, owners, region_of
from anfer.optimizer.dataflow.aliases import AliasSet, AliasSets, operands_at, region_links
from anfer.optimizer.dataflow.kinds import holds_memory, is_data, may_be_nan, may_hold_nan
from anfer.optimizer.dataflow.mod_ref import ELEMENTS, EVERYTHING, FORM, STRUCTURE, ModRef

_OUTSIDE = Constant(None)  # stands for all that predates the call: arguments may overlap one another and any global

# The escape state of a value: it, or a view of it, may outlive the call, or be an operand of a contraction. Bit masks.
ESCAPES, LEFT_FACTOR, RIGHT_FACTOR = 1, 2, 4
FACTOR = LEFT_FACTOR | RIGHT_FACTOR


def _links(node: Apply, mod_ref: ModRef) -> Iterator[tuple[Node, Sequence[Node]]]:
    """Each value that the application defines, with the values whose memory it may have."""
    if node.regions:
        yield from region_links(node)
    elif mod_ref.aliases:
        yield node, operands_at(node, mod_ref.aliases)


def _stores(mod_ref: ModRef) -> bool:
    """Whether an operand may be kept in another, or outside."""
    return bool(mod_ref.writes & STRUCTURE) or mod_ref.world


@define(eq=False, repr=False)
class _WrittenSet(AliasSet):
    writes: dict[int, list[int]] = Factory(dict)  # for each kind of write, its positions in order

    def note(self, kinds: int, positions: list[int]) -> None:
        shorter, longer = sorted((positions, self.writes.get(kinds, [])), key=len)
        for position in shorter:
            insort(longer, position)
        self.writes[kinds] = longer

    def absorb(self, other: Self) -> None:
        super().absorb(other)
        for kinds, positions in other.writes.items():
            self.note(kinds, positions)


class Aliases(AliasSets[_WrittenSet]):
    """The alias sets of one function, with their writes."""

    def __init__(self, function: Graph, nodes: Sequence[Apply], mod_refs: Sequence[ModRef]) -> None:
        super().__init__(_WrittenSet, holds_memory)
        self.unite(_OUTSIDE, function.parameters)
        for position, (node, mod_ref) in enumerate(zip(nodes, mod_refs)):
            if mod_ref.aliases or node.regions or not mod_ref.only_reads:
                self.add(node, mod_ref, position)

    def find(self, value: Node) -> _WrittenSet:
        return super().find(_OUTSIDE if type(value) is Constant else value)

    def add(self, node: Apply, mod_ref: ModRef, position: int) -> None:
        for value, origins in _links(node, mod_ref):
            if holds_memory(value.type):
                self.unite(value, [*origins, _OUTSIDE] if mod_ref.outer else origins)
        if _stores(mod_ref):
            involved = [*node.args, *(region.parameters[0] for region in node.regions if region.parameters)]
            self.unite(_OUTSIDE if mod_ref.outer else node, involved if node.regions else [*involved, node])
        if node.primitive is core.raise_:
            self.unite(_OUTSIDE, node.args)
        if mod_ref.writes:
            targets = [arg for arg in operands_at(node, mod_ref.written) if holds_memory(arg.type)]
            # A loop's iterator and a context manager also act between and after the regions.
            end = position + sum(1 for region in node.regions for _ in region.walk())
            for target in [*targets, _OUTSIDE] if mod_ref.outer else targets:
                self.find(target).note(mod_ref.writes, [position, end])

    def is_outer(self, value: Node) -> bool:
        return holds_memory(value.type) and self.find(value).outside

    def outer_writes(self) -> int:
        kinds = 0
        for written in self.find(_OUTSIDE).writes:
            kinds |= written
        return kinds

    def is_written(self, value: Node, kinds: int, first: float, last: float, but: Collection[int] = ()) -> bool:
        for written, positions in self.find(value).writes.items():
            at = bisect_left(positions, first)
            while at < len(positions) and positions[at] in but:
                at += 1
            if written & kinds and at < len(positions) and positions[at] <= last:
                return True
        return False


class _Escapes(dict[Node, int]):
    """The escape state of each value. It passes backwards, from a view or a result to where its memory came from."""

    def __init__(self, effects: Mapping[Apply, ModRef], nodes: Sequence[Apply]) -> None:
        self._effects = effects
        self._origins: dict[Node, Sequence[Node]] = {}
        self.add(nodes)

    def add(self, nodes: Sequence[Apply]) -> None:
        mod_refs = [(node, self._effects[node]) for node in nodes]
        for node, mod_ref in mod_refs:
            if mod_ref.aliases or node.regions:
                self._origins.update(_links(node, mod_ref))
        for node, mod_ref in mod_refs:
            if mod_ref.world or mod_ref.writes & STRUCTURE or mod_ref.tests_identity or node.primitive is core.raise_:
                self._mark(node.args, ESCAPES | FACTOR)
            elif node.primitive is core.return_:
                self._mark(node.args, ESCAPES)
            elif mod_ref.multiplies and len(node.args) == 2 and not mod_ref.outer:
                self._mark(node.args[:1], LEFT_FACTOR)
                self._mark(node.args[1:], RIGHT_FACTOR)
            elif mod_ref.multiplies:
                self._mark(node.args, FACTOR)

    def replace(self, old: Node, new: Node) -> None:
        self._origins[old] = [new]
        self._mark([new], self.get(old, 0))

    def _mark(self, values: Sequence[Node], state: int) -> None:
        """A value gains each bit once, so all marking together is linear."""
        waiting = list(values)
        for value in waiting:
            if state & ~(known := self.get(value, 0)):
                self[value] = known | state
                waiting += self._origins.get(value, ())


class Memory:
    """Answers questions about one function. Each part is worked out when first needed.

    Positions count the applications in order, those of regions included. A new one shares the position of the one
    that it was put before, so every range includes both its ends.
    """

    def __init__(self, function: Graph, effects: Mapping[Apply, ModRef]) -> None:
        self.function, self.effects = function, effects
        self.nodes = list(function.walk())
        self.position: dict[Apply, int] = dict(zip(self.nodes, itertools.count()))
        # What has changed since `nodes` was listed. Each analysis catches up when it is next asked.
        self.replaced: list[tuple[Node, Node]] = []  # a value, and the one that took its place
        self.added_writers: dict[int, list[Apply]] = {}  # by position
        self._added: list[Apply] = []
        self._seen_by_aliases = self._seen_by_escapes = (0, 0)  # how many of `_added`, and of `replaced`

    def note_added(self, added: Sequence[Apply], position: int) -> None:
        self._added += added
        for node in added:
            self.position[node] = position
            if self.effects[node].writes:
                self.has_writes = True
                self.added_writers.setdefault(position, []).append(node)

    def end_of(self, node: Apply) -> int:
        while node.regions:
            node = node.regions[-1].exit
        return self.position[node]

    # Writes.

    @cached_property
    def has_writes(self) -> bool:
        effects = self.effects
        return any(effects[node].writes for node in self.nodes)

    @cached_property
    def _aliases(self) -> Aliases:
        return Aliases(self.function, self.nodes, [self.effects[node] for node in self.nodes])

    @property
    def aliases(self) -> Aliases:
        (added, replaced), self._seen_by_aliases = self._seen_by_aliases, (len(self._added), len(self.replaced))
        for node in self._added[added:]:
            self._aliases.add(node, self.effects[node], self.position[node])
        for old, new in self.replaced[replaced:]:
            self._aliases.unite(old, [new])
        return self._aliases

    def is_written(self, value: Node, first: float = 0, last: float = math.inf, but: Collection[int] = ()) -> bool:
        """Whether memory that the value reaches may be written in this range of positions."""
        if not (self.has_writes and holds_memory(value.type)):
            return False
        return self.aliases.is_written(value, ELEMENTS | FORM if is_data(value.type) else EVERYTHING, first, last, but)

    def may_be_reshaped(self, value: Node) -> bool:
        return self.has_writes and self.aliases.is_written(value, FORM, 0, math.inf)

    def is_clobbered(self, node: Apply, first: float, last: float, but: Collection[int] = ()) -> bool:
        """Whether something that the application reads may be written in this range of positions."""
        if not self.has_writes:
            return False
        mod_ref, aliases = self.effects[node], self.aliases
        read = [arg for arg in node.args if holds_memory(arg.type)] + [_OUTSIDE] * mod_ref.outer
        return any(aliases.is_written(value, mod_ref.reads, first, last, but) for value in read)

    def loop_around(self, region: Graph, within: Graph | None = None) -> Apply | None:
        """The outermost loop that holds the region and lies inside `within`."""
        loops = [owner for owner in owners(region, within) if owner.primitive in LOOPS]
        return loops[-1] if loops else None

    # Escapes.

    @cached_property
    def _escapes(self) -> _Escapes:
        return _Escapes(self.effects, self.nodes)

    def escape_state(self, value: Node) -> int:
        escapes = self._escapes
        (added, replaced), self._seen_by_escapes = self._seen_by_escapes, (len(self._added), len(self.replaced))
        escapes.add(self._added[added:])
        for old, new in self.replaced[replaced:]:
            escapes.replace(old, new)
        return escapes.get(value, 0)

    def keeps_nan(self, value: Node, users: Sequence[Apply]) -> bool:
        """Whether it may be a NaN that ends up in a container, which tells one NaN from another by identity."""

        def keeps(user: Apply) -> bool:
            if user.regions or user.primitive in core.EXITS or user.primitive is core.call or self.effects[user].world:
                return True
            hands_on = bool(self.effects[user].aliases) and may_be_nan(user.type)
            return hands_on or any(may_hold_nan(each.type) for each in (user, *user.args))

        return may_be_nan(value.type) and any(map(keeps, users))

    def may_share(self, old: Apply, new: Node) -> bool:
        """Whether `old`, which has memory of its own, could live in that of `new` without anyone noticing."""
        if not holds_memory(old.type):
            return True
        loop = self.loop_around(old.graph, region_of(new))
        if self.is_written(old) or self.is_written(new, self.position[loop or old]):
            return False
        ours = self.escape_state(old)
        if not ours:
            return True
        if type(new) is not Apply or self.effects[new].aliases or self.effects[new].world:
            return False
        theirs = self.escape_state(new)
        if loop is not None and (ours & ESCAPES or ours & FACTOR == FACTOR):  # each iteration had memory of its own
            return False
        opposite = (ours & LEFT_FACTOR and theirs & RIGHT_FACTOR) or (ours & RIGHT_FACTOR and theirs & LEFT_FACTOR)
        return not (ours & theirs & ESCAPES or opposite)
