"""Why a match must not be rewritten. Reasons are fixed strings, so that a miss formats nothing."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from anfer import limits
from anfer.analysis.lattice.values import Array, Items
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Node, reachable
from anfer.ir.traits import Trait
from anfer.optimizer.dataflow.aliases import operands_at
from anfer.optimizer.dataflow.kinds import holds_memory
from anfer.optimizer.dataflow.memory import ESCAPES, Memory
from anfer.optimizer.editing import Editor
from anfer.optimizer.rewriting.rules import Match


class Obstacle(NamedTuple):
    reason: str
    node: Node


class MatchSite:
    """One match in its surroundings."""

    __slots__ = ("adjacent", "editor", "effects", "last", "match", "memory", "nodes", "positions", "roots")

    def __init__(self, match: Match, editor: Editor, memory: Memory) -> None:
        self.match, self.editor, self.effects, self.memory = match, editor, editor.effects, memory
        self.roots = match.roots
        self.nodes = nodes = match.covered(match.rule.matcher.consumed)
        self.positions = positions = list(map(memory.position.__getitem__, nodes))
        first, self.last = min(positions), max(positions)
        # Nothing else runs between the matched nodes, which is the usual case and needs no analysis.
        self.adjacent = self.last - first < len(nodes) and nodes.keys() >= set(memory.nodes[first : self.last + 1])

    def obstacle(self) -> Obstacle | None:
        """What stands in the way of any replacement."""
        nodes, roots = self.nodes, self.roots
        if len(roots) > 1 and len(set(roots)) < len(roots):
            return Obstacle("two outputs are one node", roots[0])
        for node in nodes:
            if node.graph is not roots[0].graph and node.primitive is not core.make_tuple:
                return Obstacle("it is in another region than the root", node)
            if len(node.users) > 1 and self._is_used_outside(node) and not self._is_sharable(node):
                return Obstacle("it has a user outside the match", node)
        return None if self.adjacent else self._obstacle_in_between()

    def _obstacle_in_between(self) -> Obstacle | None:
        # An earlier rewrite may have put an unmatched write at the position of a matched node.
        own = {at for at in self.positions if self.nodes.keys() >= set(self.memory.added_writers.get(at, ()))}
        for node, position in zip(self.nodes, self.positions):
            if self.memory.is_clobbered(node, position, self.last, own):
                return Obstacle("what it reads may be written before the root", node)
            if not self.effects[node].only_reads and self._others_after(position) != []:
                return Obstacle("its effects would move past other work", node)
        return None

    def _is_used_outside(self, node: Node) -> bool:
        """Whether it is an inner node of the match, and has a user that is not matched."""
        nodes = self.nodes
        return node not in self.roots and node in nodes and any(user not in nodes for user in self.editor.users(node))

    def _is_sharable(self, node: Apply) -> bool:
        """A call with several outputs has other users as a matter of course."""
        rule = self.match.rule
        return rule.shared or type(node.type) is Items or node in self.match.covered(rule.matcher.sharable)

    def _others_after(self, position: int) -> list[Apply] | None:
        """The unmatched applications from here to the last root. None if they are too many to look at."""
        if self.last - position > limits.SCANNED_NODES:
            return None
        return [node for node in self.memory.nodes[position : self.last + 1] if node not in self.nodes]

    def may_drop(self, node: Apply) -> bool:
        """The replacement raises whatever a matched node did, but later: nothing between them may show the delay."""
        if self.effects.is_removable(node):
            return True
        others = self._others_after(self.memory.position[node])
        return others is not None and all(
            other.primitive not in core.EXITS and self.effects.is_removable(other) for other in others
        )

    def lost_effects(self, added: Sequence[Apply]) -> Obstacle | None:
        """A replacement must do to the world, and to the match's inputs, what the match did, and no more."""
        effectful = []
        for node in (*self.nodes, *added):
            if not self.effects[node].only_reads:
                effectful.append(node)
        if not effectful:
            return None
        if used := next(filter(self._is_used_outside, effectful), None):
            return Obstacle("it has effects, and a user outside the match", used)
        before, after = (self._effects(group) for group in (self.nodes, dict.fromkeys(added)))
        if not before <= after:
            return Obstacle("it has effects that the replacement lacks", effectful[0])
        if not after <= before:
            return Obstacle("the replacement has effects that the match lacks", self.roots[0])
        return None

    def _effects(self, nodes: Collection[Apply]) -> set[Node | None]:
        """The outside values that these applications write, and None if they touch the world."""
        found: set[Node | None] = {None for node in nodes if self.effects[node].world}
        for node in nodes:
            for target in operands_at(node, self.effects[node].written):
                if not (target is node.args[0] and node.primitive is core.call):
                    inner = [each for each in self._viewed(target, nodes) if each in nodes]
                    found.update(self._bases(target, nodes), [each for each in inner if self._is_used_outside(each)])
        return found

    def _viewed(self, value: Node, nodes: Collection[Apply]) -> list[Node]:
        """The value, and those whose memory it may have by way of these applications."""

        def sources(view: Node) -> Sequence[Node]:
            return operands_at(view, self.effects[view].aliases) if type(view) is Apply and view in nodes else ()

        return reachable([value], sources)

    def _bases(self, value: Node, nodes: Collection[Apply]) -> list[Node]:
        outside = [each for each in self._viewed(value, nodes) if each not in nodes]
        return [each for each in outside if holds_memory(each.type) and not _is_callee(each)]

    def sharing(self, old: Apply, new: Node, added: Collection[Apply]) -> tuple[Obstacle | None, bool]:
        """Whether the new value shares memory differently in a way that matters, and whether a copy would mend that."""
        memory = self.memory
        if new in added and not self.effects[new].aliases and not self.effects[old].aliases:  # type: ignore[index]
            return None, False
        if not holds_memory(old.type):
            return None, False
        before, after = self._bases(old, self.nodes), self._bases(new, added)
        if set(before) - set(after):
            if memory.escape_state(old) & ESCAPES or memory.is_written(old):
                return Obstacle("it may be a view that is written or kept, and the replacement is not", old), False
        elif before and new not in added and self._identity_shows(old, new):
            return Obstacle("the program could tell it from the array that it views", old), False
        for base in after:
            if base not in before and not (memory.may_share(old, base) and self._layout_is_harmless(old, base)):
                mendable = not before and type(new.type) is Array
                return Obstacle("the replacement would share memory where the match made a copy", old), mendable
        return None, False

    def _identity_shows(self, old: Apply, new: Node) -> bool:
        """A caller can tell a view from its base too, unless the base is new and has no other use."""
        is_new = type(new) is Apply and new.graph is old.graph and Trait.DENSE in new.primitive.traits
        is_private = is_new and not self.effects[new].aliases and self.nodes.keys() >= set(self.editor.users(new))  # type: ignore[index]
        looks = self.effects.tests_identity or self.memory.may_be_reshaped(old)
        return (looks or (self.match.rule.strict and not is_private)) and bool(self.memory.escape_state(old) & ESCAPES)

    def _layout_is_harmless(self, old: Apply, base: Node) -> bool:
        """A copy closes the gaps between elements, and the order of a sum or the choice of a routine may turn on it."""
        if type(base) is Apply and Trait.DENSE in base.primitive.traits and not self.effects[base].aliases:
            return True
        traits, may_round = [user.primitive.traits for user in self.editor.users(old)], not self.match.rule.strict
        return all(
            Trait.EXACT in own or (may_round and Trait.ELEMENTWISE in own and Trait.DENSE in own) for own in traits
        )

    def place(self, inputs: Sequence[Node]) -> Apply | None:
        """The root before which a replacement of several can go: after its inputs, and before all that use it."""
        position, roots = self.memory.position, self.roots
        made = [getattr(value, "owner", value) for value in inputs]
        ready = max([position[value] for value in made if type(value) is Apply and value in position], default=-1)
        users = [position[user] for root in roots for user in self.editor.users(root) if user not in self.nodes]
        needed = min(users, default=self.last + 1)
        for root in sorted(roots, key=position.__getitem__, reverse=True):
            if ready < position[root] < needed and (position[root] == self.last or self._may_run_early(root)):
                return root
        return None

    def _may_run_early(self, root: Apply) -> bool:
        first = self.memory.position[root]
        later = [node for node, position in zip(self.nodes, self.positions) if position > first]
        return all(
            self.effects.is_removable(node) and not self.memory.is_clobbered(node, first, self.last) for node in later
        )


def _is_callee(value: Node) -> bool:
    return type(value) is Constant and hasattr(value.type, "graph")
