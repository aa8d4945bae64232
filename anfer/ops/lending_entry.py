"""The entry of a gradient that may write to a shared argument: it looks at the arguments, and picks a version."""

from collections.abc import Sequence

from anfer.analysis.calls.loans import RESTORED
from anfer.analysis.constants import constant, constant_for
from anfer.analysis.lattice.values import ANY, BOOL, INT, NONE, Many, Value
from anfer.autodiff.reverse.aliasing import AccessPath, Overlap
from anfer.autodiff.writer import Writer, line_of
from anfer.ir import core
from anfer.ir.errors import AnferError
from anfer.ir.graph import Apply, Graph, Node
from anfer.ir.language import OPS
from anfer.ops import lending

_IDS = Many(list, INT)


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
        writer.emit(core.return_, [writer.emit(lending.call_shared, [constant_for(callee), *args], value)])
        return entry
    on_entry = dict[Node, Node](zip(overlap.parameters, args))

    mine, others = writer.packed(own), writer.packed([_recomputed(writer, each, on_entry) for each in overlap.others])

    def overlapping(places: Sequence[AccessPath], blamed: Node) -> Node:
        writer.span = blamed.span
        roots = [_recomputed(writer, root, on_entry) for root, _ in places]
        paths = constant(tuple(path for _, path in places))
        return writer.emit(lending.overlapping, [mine, others, paths, line_of(blamed), *roots], _IDS)

    if (test := overlap.test) and any(type(n) is Apply and n.primitive is OPS.fresh for n in overlap.inputs):
        arrays = overlapping([(each, ()) for each in own], test)
        containers = writer.emit(lending.shares_container, [mine, others], BOOL)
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
        separated = inner.emit(lending.separated, [leaves, found], leaves.type)
        given[1 + position] = inner.emit(OPS.rebuilt, [arg, separated], arg.type)
    written = {overlap.parameters.index(root) - 1 for root, _ in overlap.written if root in overlap.parameters}
    _call_and_restore(inner, shared, given, [at for at in chosen if at in written], value)
    return writer.emit(lending.call_shared, [constant_for(callee), *args], value)


def _lending_containers(shared: Graph, chosen: Sequence[int], restores: bool, value: Value) -> Graph:
    callee, writer, args = _empty_copy(shared)
    for position in chosen:
        args[1 + position] = writer.emit(lending.lent, [args[1 + position]], args[1 + position].type)
    _call_and_restore(writer, shared, args, chosen if restores else (), value)
    return callee


def _call_and_restore(writer: Writer, shared: Graph, args: list[Node], restored: Sequence[int], value: Value) -> None:
    """A write through the name of an argument that is being differentiated never reaches the caller."""
    call: list[Node] = [constant_for(shared), *args]
    if not restored:
        writer.emit(core.return_, [writer.emit(core.call, call, value)])
        return
    saved = writer.emit(lending.saved, [writer.packed([args[1 + at] for at in restored])], ANY)
    body, cleanup = Graph(), Graph()
    with writer.into(body.body):
        result, second = writer.unpacked(writer.emit(core.call, call, value))
        writer.emit(core.return_, [writer.packed([writer.copied(result, True), second])])
    with writer.into(cleanup.body):
        writer.emit(lending.restore, [saved], NONE)
        writer.emit(core.yield_, [])
    writer.structured(core.finally_, [], [body, cleanup])
    writer.emit(core.unreachable, [])
