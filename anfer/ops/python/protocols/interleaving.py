"""What a generator, an iterator or a cached function can see. `analysis.services.interleaving` says why it matters."""

from collections.abc import Hashable, Sequence

from anfer.analysis.context import RuleContext
from anfer.analysis.heap.store import Watchpoint
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.values import ANY, Instance, Ref, Value
from anfer.analysis.services.interleaving import Footprint, assume_unchanged
from anfer.ir import core
from anfer.ir.graph import Graph


def watch(
    context: RuleContext,
    assumption: Hashable,
    owner: Value,
    done: Footprint,
    args: Sequence[Value],
    graph: Graph | None = None,
) -> None:
    """Guard what the code was given and what it read, for as long as `owner` may run it.

    A method that only reads some fields of its object leaves the others free to change.
    """
    guard, given = Watchpoint(assumption, owner), set(context.reach(*args))
    visible = list(args)
    if graph and args and not done.uses_globals and args[0] not in set(context.reach(*args[1:])):
        receiver, contents = args[0], context.load(args[0])
        plain = type(receiver) is Ref and not done.changed
        if (
            plain
            and type(contents) is Instance
            and (names := _fields_read(context, graph, contents, set())) is not None
        ):
            visible[:1] = [value for name, value in zip(contents.names, contents.values) if name in names]
            assume_unchanged(context, receiver.refs, guard, frozenset(names))
    shared = [part for part in context.reach(*visible) if type(part) is Ref and context.load(part) is not ANY]
    assume_unchanged(context, [*shared, *(at for at in done.read if at not in given)], guard)


def _fields_read(context: RuleContext, graph: Graph, instance: Instance, seen: set[Graph]) -> set[str] | None:
    """The fields that a function reads of its first parameter, or None if it does anything else with it."""
    names: set[str] = set()
    if graph in seen:
        return names
    seen.add(graph)
    graph.open()
    receiver = graph.parameters[0]
    for node in graph.walk():
        if receiver not in node.args:
            continue
        name = node.op_name
        if receiver in node.args[1:] or node.primitive not in (core.attribute, core.method) or name.startswith("__"):
            return None
        names.add(name)
        if found := instance.kind.find(context, name):
            plain = node.primitive is core.method and type(found.type) is Closure and not found.type.graph.captures
            inner = _fields_read(context, found.type.graph, instance, seen) if plain else None
            if inner is None:
                return None
            names |= inner
    return names
