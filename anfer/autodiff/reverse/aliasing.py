"""Arguments that share memory with another value, in a function that writes to it.

A function that works on copies would not see such a write under the other name. So its gradient has two versions, and
an entry that looks at the arrays and picks one. The second works on the caller's memory, and is slower.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from attrs import define

from anfer.analysis.calls.loans import RESTORED
from anfer.analysis.constants import constant, constant_for
from anfer.analysis.lattice.values import ANY, BOOL, INT, NONE, Many, Value, concrete, is_leaf
from anfer.autodiff.dataflow.sharing import Group, Sharing
from anfer.autodiff.kinds import kind_of
from anfer.autodiff.roles import WRITING, Role, handling_of, reads_item
from anfer.autodiff.writer import Writer, line_of
from anfer.ir import core
from anfer.ir.errors import AnferError
from anfer.ir.graph import Apply, Constant, Graph, Node, Parameter, reachable
from anfer.ir.language import OPS
from anfer.ir.traits import Trait
from anfer.optimizer.dataflow.aliases import operands_at

AccessPath = tuple[Node, tuple[Hashable, ...]]  # a value that exists on entry, and the keys that lead on from it
_IDS = Many(list, INT)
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


def entry_for(
    function: Graph,
    chosen: Sequence[int],
    lent: str,
    apart: Graph | None,
    shared: Graph | AnferError | None,
    overlap: Overlap | None,
    value: Value,
) -> Graph:
    """A function that calls the right version. With `lent` containers there is only the shared one."""
    entry, writer, args = _empty_copy(function)
    own = [args[1 + position] for position in chosen]
    if apart is None or overlap is None:
        assert isinstance(shared, Graph)
        callee = _lending_containers(shared, chosen, lent == RESTORED, value)
        writer.emit(core.return_, [writer.emit(OPS.call_shared, [constant_for(callee), *args], value)])
        return entry
    on_entry = dict[Node, Node](zip(overlap.parameters, args))

    mine, others = writer.packed(own), writer.packed([_recomputed(writer, each, on_entry) for each in overlap.others])

    def overlapping(places: Sequence[AccessPath], blamed: Node) -> Node:
        writer.span = blamed.span
        roots = [_recomputed(writer, root, on_entry) for root, _ in places]
        paths = constant(tuple(path for _, path in places))
        return writer.emit(OPS.overlapping, [mine, others, paths, line_of(blamed), *roots], _IDS)

    if (test := overlap.test) and any(type(n) is Apply and n.primitive is OPS.fresh for n in overlap.inputs):
        arrays = overlapping([(each, ()) for each in own], test)
        containers = writer.emit(OPS.shares_container, [mine, others], BOOL)
        for part, is_shared in (("an array", arrays), ("a container", containers)):
            with writer.when(is_shared):
                refused = writer.refusal(f"a test of identity on an argument that shares {part}", test)
                writer.end_with(core.return_, refused)
    if shared:
        with writer.when(ids := overlapping(overlap.written, overlap.write)):
            writer.end_with(core.return_, _call_shared(writer, shared, chosen, overlap, [*args, ids], value))
    watched = writer.leaves(mine) if overlap.unknown else None
    before = watched and writer.copied(watched, False)
    pair = writer.emit(core.call, [constant_for(apart), *args], value)
    if watched and before and overlap.unknown:
        writer.emit(OPS.check_unchanged, [watched, before, line_of(overlap.unknown)], NONE)
    writer.emit(core.return_, [pair])
    return entry


def _empty_copy(function: Graph) -> tuple[Graph, Writer, list[Node]]:
    """An empty function with the same parameters."""
    graph = Graph(function.name, span=function.span)
    parameters: list[Node] = [graph.add_parameter(each.name, each.type, each.span) for each in function.parameters]
    return graph, Writer(graph.body, function.span), parameters


def _recomputed(writer: Writer, node: Node, on_entry: dict[Node, Node]) -> Node:
    """The value, computed once more in the entry."""
    if type(node) is Apply and node not in on_entry:
        args = [_recomputed(writer, arg, on_entry) for arg in node.args]
        on_entry[node] = writer.emit(node.primitive, args, node.type)
    return on_entry.get(node, node)


def _call_shared(
    writer: Writer, shared: Graph | AnferError, chosen: Sequence[int], overlap: Overlap, args: list[Node], value: Value
) -> Node:
    """The last of `args` has the ids of the arrays that overlap. The others are copied as usual."""
    if isinstance(shared, AnferError):
        reason = shared.diagnostics[0]
        return writer.refusal(f"a write to an argument that is shared, since then {reason.message}", reason)
    callee, inner, given = _empty_copy(shared)
    found = callee.add_parameter("overlapping", _IDS)
    for position in chosen:
        arg = given[1 + position]
        leaves = inner.leaves(arg)
        separated = inner.emit(OPS.separated, [leaves, found], leaves.type)
        given[1 + position] = inner.emit(OPS.rebuilt, [arg, separated], arg.type)
    written = {overlap.parameters.index(root) - 1 for root, _ in overlap.written if root in overlap.parameters}
    _call_and_restore(inner, shared, given, [at for at in chosen if at in written], value)
    return writer.emit(OPS.call_shared, [constant_for(callee), *args], value)


def _lending_containers(shared: Graph, chosen: Sequence[int], restores: bool, value: Value) -> Graph:
    callee, writer, args = _empty_copy(shared)
    for position in chosen:
        args[1 + position] = writer.emit(OPS.lent, [args[1 + position]], args[1 + position].type)
    _call_and_restore(writer, shared, args, chosen if restores else (), value)
    return callee


def _call_and_restore(writer: Writer, shared: Graph, args: list[Node], restored: Sequence[int], value: Value) -> None:
    """A write through the name of an argument that is being differentiated never reaches the caller."""
    call: list[Node] = [constant_for(shared), *args]
    if not restored:
        writer.emit(core.return_, [writer.emit(core.call, call, value)])
        return
    saved = writer.emit(OPS.saved, [writer.packed([args[1 + at] for at in restored])], ANY)
    body, cleanup = Graph(), Graph()
    with writer.into(body.body):
        result, second = writer.unpacked(writer.emit(core.call, call, value))
        writer.emit(core.return_, [writer.packed([writer.copied(result, True), second])])
    with writer.into(cleanup.body):
        writer.emit(OPS.restore, [saved], NONE)
        writer.emit(core.yield_, [])
    writer.structured(core.finally_, [], [body, cleanup])
    writer.emit(core.unreachable, [])
