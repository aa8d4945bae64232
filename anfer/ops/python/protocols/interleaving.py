"""Code that runs in turns with its consumer, but is analysed in one piece.

That is right as long as the consumer changes nothing that the code can see. A write that does so refutes the named
assumption, and the analysis begins again without it.
"""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager

from attrs import Factory, define

from anfer.analysis.engine import Engine
from anfer.analysis.heap.store import Address, Store, Watch
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.values import ANY, Instance, Ref, Value
from anfer.ir.graph import Graph


@define(eq=False)
class Footprint:
    """What some code did to the objects and variables that were there before it."""

    before: Store
    read: set[Address] = Factory(set)
    changed: bool = False
    uses_globals: bool = False


@contextmanager
def footprint(engine: Engine) -> Iterator[Footprint]:
    frame, heap = engine.frame, engine.heap
    found, moment, touched, pinned = Footprint(engine.store.fork()), heap.clock, frame.touched, frame.pinned
    frame.touched, frame.pinned = found.read, False
    try:
        yield found
    finally:
        found.uses_globals = frame.pinned
        frame.touched, frame.pinned = touched | found.read, pinned or frame.pinned
    changes = engine.store.changes(found.before)
    found.changed = any(new is not ANY and not heap.is_young(at, moment) for at, new in changes.items())


def watch(
    engine: Engine,
    assumption: Hashable,
    owner: Value,
    done: Footprint,
    args: Sequence[Value],
    graph: Graph | None = None,
) -> None:
    """Guard what the code was given and what it read, for as long as `owner` may run it.

    A method that only reads some fields of its object leaves the others free to change.
    """
    guard, given = Watch(assumption, owner), set(engine.reach(*args))
    visible = list(args)
    if graph and args and not done.uses_globals and args[0] not in set(engine.reach(*args[1:])):
        receiver, contents = args[0], engine.load(args[0])
        plain = type(receiver) is Ref and not done.changed
        if plain and type(contents) is Instance and (names := _fields_read(engine, graph, contents, set())) is not None:
            visible[:1] = [value for name, value in zip(contents.names, contents.values) if name in names]
            engine.heap.watch(receiver.refs, guard, frozenset(names))
    shared = [part for part in engine.reach(*visible) if type(part) is Ref and engine.load(part) is not ANY]
    engine.heap.watch([*shared, *(at for at in done.read if at not in given)], guard)


def _fields_read(engine: Engine, graph: Graph, instance: Instance, seen: set[Graph]) -> set[str] | None:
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
        family, _, name = node.primitive.key.partition(".")
        if receiver in node.args[1:] or family not in ("attribute", "method") or name.startswith("__"):
            return None
        names.add(name)
        if found := instance.kind.find(engine, name):
            plain = family == "method" and type(found.type) is Closure and not found.type.graph.captures
            inner = _fields_read(engine, found.type.graph, instance, seen) if plain else None
            if inner is None:
                return None
            names |= inner
    return names
