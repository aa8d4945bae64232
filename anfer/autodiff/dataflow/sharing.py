"""Which values may share memory or hold one another, and so where each keeps its cotangent.

A cotangent is an ordinary value wherever that is enough. An array which is written, or read piecemeal by a loop, has
a *shadow* instead: an array that is changed in place. A container has no cotangent at all. What goes in or comes out
finds its shadow at run time, by identity, in the *shadow map*.

Unlike the optimizer's `memory.py`, this follows calls and keeps arguments apart, which `reverse/aliasing.py` checks.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from attrs import define

from anfer import limits
from anfer.analysis.lattice.values import ANY, Array, Cell, Items, inside, is_constant
from anfer.autodiff.kinds import is_real_array, kind_of
from anfer.autodiff.roles import READING, WRITING, Handling, Role, handling_of, reads_item
from anfer.ir import core
from anfer.ir.callgraph import callee_of
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.language import OPS
from anfer.ir.regions import LOOPS, carried, owners, region_of, without_assumptions
from anfer.ir.traits import Trait
from anfer.optimizer.dataflow.aliases import AliasSet, AliasSets, operands_at, region_links
from anfer.optimizer.dataflow.kinds import fixed_shape


@define(eq=False, repr=False)
class Group(AliasSet):
    """Values that may share memory, with the containers that may hold them. The flags are set once all are merged."""

    written: bool = False  # the function itself writes into one of the arrays
    changed: bool = False  # an array may change after it was read, so the reverse pass needs copies
    resized: bool = False  # a container may
    has_shadows: bool = False  # its arrays have shadows
    root: Node | None = None  # the one array of which all the others are plain views; its shadow needs no shadow map
    read_only_view: Node | None = None


class Sharing:
    """`inputs` are the values to differentiate by, and `skipped` the applications that only fetch them.

    If `deferred`, the reverse pass runs after the function has returned, as for `vjp`, so its caller may write between.
    If `shared`, the inputs are no copies, and so may be any of the other values from outside.
    """

    def __init__(
        self, functions: Sequence[Graph], inputs: Sequence[Node], skipped: set[Node], deferred: bool, shared: bool
    ) -> None:
        self.functions, self.inputs = functions, set(inputs)
        self.handling: dict[Apply, Handling] = {}
        self.flows: list[tuple[Node, Node]] = []  # from a value to a parameter or a result that receives it
        self.displays: set[Node] = set()  # tuples and lists that are written only to be an operand
        self.bundles: set[Node] = set()  # results that are tuples or lists, and are only taken apart
        self.shadowed: set[Node] = set()
        self._groups = AliasSets(Group, lambda value: kind_of(value).shared)
        self.group, self._merge = self._groups.find, self._groups.unite
        self._carried: list[tuple[Node, Node]] = []
        self._written: list[Node] = []
        self._filled: list[Node] = []  # containers
        self._clobbered: list[Node] = []  # by code that writes in ways that we cannot reverse
        self._picked: list[Node] = []  # arrays of which an iteration of a loop may read little or nothing
        self._read: list[Node] = []  # those of which a little is read once
        for function in functions:
            self.handling.update({node: handling_of(node) for node in function.walk() if node not in skipped})
        for node in reversed(self.handling):
            if Trait.DISPLAY in node.primitive.traits and all(self._only_reads(user, node) for user in node.users):
                self.displays.add(node)
        for function in functions:
            self._visit(function, None if function is functions[0] else function)
        for value in functions[0].parameters:
            self.group(value).outside = True
        if shared:
            self._merge_all([*map(self.group, inputs), *[group for group in self._groups if group.outside]])
        self._choose_shadows(self._note_changes(deferred))

    # Groups.

    def flattened(self, nodes: Iterable[Node]) -> Iterator[Node]:
        """The operands, with each display replaced by its items."""
        for node in nodes:
            if node in self.displays:
                yield from self.flattened(node.args)  # type: ignore[attr-defined]
            else:
                yield node

    def written_by(self, node: Apply) -> Iterator[Node]:
        return self.flattened(operands_at(node, self.handling[node].writes))

    def _only_reads(self, user: Apply, operand: Node) -> bool:
        role = self.handling[user].role
        return user in self.displays or role in READING or (role in WRITING and user.args[0] is not operand)

    def _flow(self, sources: Sequence[Node], targets: Sequence[Node]) -> None:
        for source, target in zip(sources, targets):
            self.flows.append((source, target))
            if kind_of(target.type).shared:
                self._merge(target, [source])

    def _visit(self, region: Graph, repeated: Graph | None) -> None:
        """`repeated` is the innermost loop body or function that may run many times."""
        for node in region.body:
            handling = self.handling.get(node)
            for arg in node.args:
                if type(arg) is Constant and kind_of(arg.type).shared:
                    self.group(arg)
            if handling is None or node in self.displays or node in self.inputs:
                continue
            role = handling.role
            if role is Role.CONTROL:
                self._visit_structured(node, repeated)
            elif role is Role.CALL:
                callee = callee_of(node)
                assert callee is not None
                self._flow(node.args[1:], callee.parameters)
                self._flow(callee.exit.args if callee.exit.primitive is core.return_ else (), [node])
            elif role is Role.MOVE:
                self._merge(node, node.args)
                if node.primitive in (core.load_global, core.store_global):
                    self._groups.merge(self.group(node), self.group(node.args[0]))
            elif handling.aliases and kind_of(node.type).shared:
                self._merge(node, self.flattened(operands_at(node, handling.aliases)))
            if handling.writes:
                targets = self._written if role in WRITING else self._filled if role is Role.MOVE else self._clobbered
                targets += self.written_by(node)
            if role is Role.SHADOW:
                self._written.append(node)
            elif role is Role.UNKNOWN:
                self.group(node).outside = True
                self._clobbered.append(node)
            if repeated and region is not repeated and role is Role.COMPUTE:
                self._picked += [arg for arg in node.args if _is_large(arg) and _is_outer(arg, repeated)]
            if node.primitive is OPS.item and _is_small_part(node):
                (self._picked if repeated and _is_older(node.args[0], repeated) else self._read).append(node.args[0])

    def _visit_structured(self, node: Apply, repeated: Graph | None) -> None:
        for inner in node.regions:
            self._visit(inner, inner if node.primitive in LOOPS else repeated)
        for target, sources in region_links(node):
            self._flow(sources, [target] * len(sources))
        # The reverse pass takes a `break` for one more `continue`, so a loop's parameter and its result are one.
        parameters = carried(node)
        self._flow(parameters, node.results)
        self._flow(node.results, parameters)
        self._carried += zip(parameters, node.results)

    # What follows from the groups.

    def _note_changes(self, deferred: bool) -> list[Group]:
        """Gives the groups that are written. Values from outside may be one, so a write to one may reach any."""
        outside = [group for group in self._groups if group.outside]
        arrays = [node for node in self._written if kind_of(node.type).array]
        changed = (*self._written, *self._filled, *self._clobbered)
        containers = [node for node in changed if kind_of(node.type).container]
        if any(self.group(node).outside for node in arrays):
            self._merge_all(outside)
        elif any(self.group(node).outside for node in containers):
            self._merge_all([group for group in outside if any(map(_is_mutable, group.members))])
        for node in containers:
            self.group(node).resized = True
        for node in (*arrays, *self._clobbered):
            self.group(node).changed = True
        outside = [group for group in self._groups if group.outside]
        self.outside_changes = deferred or any(group.changed for group in outside)
        for group in outside if self.outside_changes else ():
            group.changed = group.resized = True
        for node in self.functions[0].exit.args if deferred else ():
            self.group(node).changed = self.group(node).resized = True
        self.has_changes = bool(deferred or arrays or containers or self._clobbered)
        return list(map(self.group, arrays))

    def _choose_shadows(self, written: Sequence[Group]) -> None:
        for group in written:
            group.written = True
        often = [group for group, count in Counter(map(self.group, self._read)).items() if count > 2]
        if written or self._picked or often:
            passing, picked = self._passing_views(), dict.fromkeys(map(self.group, self._picked))
            for group in dict.fromkeys([*picked, *written, *often]):
                lasting = [node for node in group.members if node not in passing]
                # For small arrays, a look into the shadow map costs more than adding an array of zeros does.
                is_costly = group in picked and any(map(_is_large, group.members))
                if group.written or is_costly or self._root(group, lasting):
                    self._give_shadows(group, lasting)
        self._find_bundles()
        for pair in self._carried:
            if any(map(self.has_shadow, pair)):
                self.shadowed.update(pair)

    def _merge_all(self, groups: Sequence[Group]) -> None:
        for group in groups[1:]:
            self._groups.merge(self.group(groups[0].members[0]), self.group(group.members[0]))

    def _give_shadows(self, group: Group, lasting: Sequence[Node]) -> None:
        read_only_view = next(filter(self._is_read_only_view, lasting), None)
        if read_only_view and not group.written:
            return  # a shadow would only have been quicker, and the same view of it could not be written
        group.has_shadows, group.read_only_view = True, read_only_view
        self.shadowed.update(node for node in lasting if kind_of(node.type).array)
        group.root = self._root(group, lasting)

    def _root(self, group: Group, lasting: Sequence[Node]) -> Node | None:
        roots = [node for node in lasting if self.viewed(node) is None]
        if len(roots) != 1 or group.outside or type(root := roots[0]) is not Apply:
            return None
        is_array = type(root.type) is Array and root.type.scalar is False
        return root if is_array and self.handling[root].role is not Role.SHADOW else None

    def _is_read_only_view(self, node: Node) -> bool:
        return type(node) is Apply and Trait.READ_ONLY in node.primitive.traits and bool(self.handling[node].aliases)

    def viewed(self, node: Node) -> Node | None:
        """The array that this one certainly is, or is a view of."""
        if type(node) is not Apply or node in self.inputs or type(node.type) is not Array or not node.args:
            return None
        source, traits = node.args[0], node.primitive.traits
        if type(source.type) is not Array or source.type.scalar is not False or node.type.scalar is not False:
            return None
        if Trait.VIEW in traits and Trait.READ_ONLY not in traits and all(is_constant(a.type) for a in node.args[1:]):
            return source
        is_same = self.handling[node].role in (Role.SAME, Role.IN_PLACE)
        return source if is_same or (node.primitive is OPS.item and OPS.gradients().is_basic(node.args[1])) else None

    def _passing_views(self) -> set[Node]:
        """Views that are used up before anything is written. They are as good as copies."""
        epochs: dict[Apply, int] = {}  # equal for two applications if nothing can be written between them
        epoch = 0
        for node, handling in self.handling.items():
            epochs[node] = epoch
            epoch += bool(handling.writes) or handling.role in (Role.CONTROL, Role.CALL)
        passing, picked = set[Node](), set(map(without_assumptions, self._picked))

        def uses_up(user: Apply, view: Apply) -> bool:
            if user in self.displays:
                return all(uses_up(outer, view) for outer in user.users)
            hands_on = self.handling[user].aliases and self.handling[user].role in READING and kind_of(user.type).shared
            return self._only_reads(user, view) and epochs[user] == epochs[view] and (not hands_on or user in passing)

        for node, handling in reversed(self.handling.items()):
            if handling.role is Role.COMPUTE and handling.aliases and type(node.type) is Array:
                indexed = any(user.primitive is OPS.item and kind_of(user.type).inexact for user in node.users)
                lasts = indexed and (node in picked or self.viewed(node) is not None)
                if not lasts and all(uses_up(user, node) for user in node.users):
                    passing.add(node)
        return passing

    def _find_bundles(self) -> None:
        for node, handling in self.handling.items():
            if handling.role is Role.COMPUTE and type(node.type) is Items and not self.group(node).has_shadows:
                flat = not any(kind_of(item).container for item in node.type.items)
                if flat and all(reads_item(user) and user.graph is node.graph for user in node.users):
                    self.bundles.add(node)

    def has_shadow(self, node: Node) -> bool:
        if type(node) is Constant:
            return kind_of(node.type).container or (kind_of(node.type).array and self.group(node).has_shadows)
        return node in self.shadowed or (kind_of(node.type).container and node not in self.bundles)


def _is_mutable(node: Node) -> bool:
    return any(part.mutable or part is ANY or getattr(part, "kind", None) is Cell for part in inside(node.type))


def _is_small_part(item: Apply) -> bool:
    """Whether a new array of zeros for its cotangent may cost much more than the reading did."""
    whole, part = fixed_shape(item.args[0].type), fixed_shape(item.type)
    return whole is None or not part or math.prod(whole) >= limits.SMALL_PART * math.prod(part)


def _is_older(array: Node, repeated: Graph) -> bool:
    """Whether it was not computed on this very iteration, at a cost of its own size."""
    source = without_assumptions(array)
    is_new = type(source) is Apply and not handling_of(source).aliases and handling_of(source).role is not Role.CALL
    return not is_new or _is_outer(source, repeated)


def _is_outer(node: Node, loop_body: Graph) -> bool:
    region = region_of(without_assumptions(node))
    return region is None or loop_body not in (region, *[owner.graph for owner in owners(region)])


def _is_large(node: Node) -> bool:
    shape = fixed_shape(node.type)
    return is_real_array(node.type) and (shape is None or math.prod(shape) > limits.SMALL_ARRAY)
