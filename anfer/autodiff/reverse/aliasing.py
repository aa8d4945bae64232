"""Arguments that share memory with another value, in a function that writes to it.

A function that works on copies would not see such a write under the other name. So its gradient has two versions, and
an entry that looks at the arrays and picks one. The second works on the caller's memory, and is slower.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from attrs import define

from anfer.analysis.lattice.values import Value, concrete, is_leaf
from anfer.autodiff.dataflow.sharing import Group, Sharing
from anfer.autodiff.kinds import kind_of
from anfer.autodiff.roles import WRITING, Role, handling_of, reads_item
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node, Parameter, reachable
from anfer.ir.language import OPS
from anfer.ir.traits import Trait
from anfer.optimizer.dataflow.aliases import operands_at

AccessPath = tuple[Node, tuple[Hashable, ...]]  # a value that exists on entry, and the keys that lead on from it
_TAKE_APART = (core.captured, core.receiver, core.partial_callee, core.partial_argument)


@define(eq=False, repr=False)
class Overlap:
    """What the entry must look at."""

    parameters: Sequence[Parameter]
    others: list[Node]  # what the function reaches besides the arguments that it is differentiated by
    written: list[AccessPath]
    unknown: Node | None  # code that may write to any of those, unseen
    write: Node  # to blame
    test: Node | None  # such as `a is b` on parts of the arguments, which their copies would answer otherwise
    inputs: Iterable[Node]


def overlap_in(sharing: Sharing, own: Sequence[Parameter]) -> Overlap | None:
    """None if the function writes to no array that its arguments could share memory with, and compares none."""
    tests = [node for node in sharing.handling if Trait.TESTS_SHARING in node.primitive.traits]
    if not (sharing.has_changes or tests) or not any(kind_of(each.type).shared for each in own):
        return None
    inputs = set(map(sharing.group, sharing.inputs))
    test = next((node for node in tests if _compares_inputs(sharing, node, inputs)), None)
    group = sharing.group
    targets = {array: write for array, write in _writes(sharing) if group(array).outside or group(array) in inputs}
    unknown = next((node for node, handling in sharing.handling.items() if handling.role is Role.UNKNOWN), None)
    unknown = unknown if sharing.has_changes else None
    if not (write := next(iter(targets.values()), unknown or test)):
        return None
    entry, origins = sharing.functions[0], _Origins(sharing)
    given = [each for each in entry.parameters if each not in own and each.users]
    constants = {id(arg.value): arg for node in sharing.handling for arg in node.args if type(arg) is Constant}
    loads = {node.args[0].type: node for node in sharing.handling if node in origins.first_loads}
    others = [each for each in (*given, *constants.values(), *loads.values()) if _may_hold_array(each)]
    is_alone = not others and len(own) == 1 and is_leaf(own[0].type)
    written = [] if is_alone else origins.of(targets)
    if not (written or unknown or test):
        return None
    return Overlap(entry.parameters, others, written, unknown, write, test, sharing.inputs)


def _compares_inputs(sharing: Sharing, test: Apply, inputs: set[Group]) -> bool:
    """A test of whole arguments does not count, since it looks at them as they were given."""
    operands = test.args[:2]
    if all(type(each) is Constant or each in sharing.functions[0].parameters for each in operands):
        return False
    return all(kind_of(each.type).shared for each in operands) and not inputs.isdisjoint(map(sharing.group, operands))


def _may_hold_array(node: Node) -> bool:
    return kind_of(node.type).shared and not (type(node) is Constant and type(node.value) is Graph)


def _writes(sharing: Sharing) -> Iterable[tuple[Node, Apply]]:
    """The arrays that are written, here or by a function whose gradient is taken here, each with the write."""
    for node, handling in sharing.handling.items():
        if node.primitive is OPS.overlapping:
            yield from ((each, node) for each in node.args[4:])
        elif handling.role in WRITING or handling.role is Role.NO_RULE:
            yield from ((each, node) for each in sharing.written_by(node) if kind_of(each.type).array)


class _Origins:
    """Follows values back to the places where their memory may have been on entry."""

    def __init__(self, sharing: Sharing) -> None:
        self.sharing, self.entry = sharing, sharing.functions[0]
        self.sources: dict[Hashable, list[Node]] = defaultdict(list)  # of a value, or of what a group's containers hold
        self.first_loads: set[Node] = set()
        assigned: set[Value] = set()
        for source, target in sharing.flows:
            self.sources[target].append(source)
        for node, handling in sharing.handling.items():
            if node.primitive is core.store_global:
                assigned.add(node.args[0].type)
            elif node.primitive is core.load_global and node.args[0].type not in assigned:
                self.first_loads.add(node)
            if handling.role is Role.MOVE and (handling.writes or node.primitive is core.store_global):
                self.sources[sharing.group(node)] += node.args[1:]

    def of(self, nodes: Iterable[Node]) -> list[AccessPath]:
        return list(dict.fromkeys(filter(None, map(self._path_to, reachable(nodes, self._earlier)))))

    def _earlier(self, node: Node) -> Iterable[Node]:
        earlier = list(self.sources.get(node, ()))
        if type(node) is Apply and handling_of(node).role is Role.MOVE:
            earlier += self.sources.get(self.sharing.group(node), ())
        if type(node) is Apply and not self._path_to(node):
            earlier += operands_at(node, handling_of(node).aliases)
        return filter(_may_hold_array, earlier)

    def _path_to(self, node: Node) -> AccessPath | None:
        if type(node) is Constant or node in self.first_loads or node in self.entry.parameters:
            return node, ()
        if type(node) is not Apply or not node.args:
            return None
        source = node.args[0]
        if node.primitive is OPS.rebuilt and node.args[1] in self.sharing.inputs:
            return source, ()  # the function's own copy of an argument
        is_item = reads_item(node)
        if not (is_item or node.primitive in (core.field, core.assume, *_TAKE_APART)):
            return None
        if (outer := self._path_to(source)) is None or node.primitive is core.assume:
            return outer
        if node.primitive in _TAKE_APART:
            return (node, ()) if outer == (source, ()) else outer
        step = concrete(node.args[1].type) if is_item else node.member
        if node.primitive is OPS.list_getitem and self._may_shift(self.sharing.group(source)):
            return outer
        return outer[0], (*outer[1], step)

    def _may_shift(self, group: Group) -> bool:
        """Whether an item of one of its lists may have had another index on entry."""
        moves = (node for node, each in self.sharing.handling.items() if each.writes and each.role is Role.MOVE)
        changed = (self.sharing.group(node) for node in moves if Trait.CONTAINER in node.primitive.traits)
        return group.resized and group in changed
