"""Making recursion and loops end: when arguments are widened, and how closures and objects are kept bounded."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from anfer import limits
from anfer.analysis.frames import Restart, Summary
from anfer.analysis.heap.store import Combine, Store, skeleton
from anfer.analysis.lattice.functions import Closure, Function
from anfer.analysis.lattice.order import as_many, as_table, erase, includes, join, widen
from anfer.analysis.lattice.values import ANY, NEVER, Items, Many, Record, Ref, Shaped, Value, inside, members
from anfer.analysis.machine import Machine
from anfer.analysis.services.unknown_code import forget
from anfer.ir.graph import Graph

OBJECTS_FOLLOW_RECURSION = "one summary serves a recursive call whatever the addresses of its arguments"


def generalise(machine: Machine, running: Sequence[Summary], values: list[Value]) -> tuple[list[Value], int]:
    """The arguments for a call of a graph that is already running, and how often they have been widened.

    Exact arguments are allowed only a bounded number of times. After that each call's arguments are a widening of
    the previous call's, so one of them repeats.
    """
    graph = running[-1].typed.origin
    if machine.is_refuted((OBJECTS_FOLLOW_RECURSION, graph)):
        values = [forget(machine, value) for value in values]
    callables = _callables(machine, machine.store, values)
    nearest = next((s for s in reversed(running) if _callables(machine, s.entry, s.arguments) == callables), None)
    is_decided = nearest is None or machine.undecided_depth <= nearest.undecided_depth
    if is_decided and len(running) < limits.DECIDED_RECURSION:
        return values, nearest.widenings if nearest else 0
    nearest = nearest or running[-1]
    pairs = list(zip(nearest.arguments, values))
    shrinks = _size(machine, machine.store, values) < _size(machine, nearest.entry, nearest.arguments)
    if shrinks and not nearest.widenings and len(running) < limits.CONTEXTS:
        return [new if new is old else erase(new) for old, new in pairs], 0
    combine = bounded_widening(machine)
    if nearest.widenings >= limits.GROWING_RECURSION:
        machine.lose(f"the objects that {graph.name} passes to itself keep changing")
        return [combine(ANY if old.refs else old, forget(machine, new)) for old, new in pairs], nearest.widenings + 1
    _widen_objects(machine, nearest, values)
    return [erase(new) if old.refs or new.refs else combine(old, new) for old, new in pairs], nearest.widenings + 1


def _callables(machine: Machine, store: Store, values: Sequence[Value]) -> Hashable:
    """Which functions and classes are passed. A nested `map(g, ...)` inside `map(f, ...)` is no real recursion."""

    def label(value: Value) -> Hashable:
        if type(value) is Ref:
            return getattr(machine.heap.read(store, value), "kind", None)
        if type(value) is Closure:
            return value.graph
        return value if isinstance(value, Function) and not value.parts else None

    return [frozenset(map(label, members(value))) - {None} for value in values]  # type: ignore[return-value]


def _size(machine: Machine, store: Store, values: Sequence[Value]) -> int:
    """A termination measure. It shrinks when a recursion takes a structure apart, or an array's rank down."""
    _, inputs = machine.heap.snapshot(store, values)
    contents = [*values, *(machine.heap.read(store, ref) for ref in inputs)]
    return sum(value.weight + (len(value.shape or ()) if isinstance(value, Shaped) else 0) for value in contents)


def _widen_objects(machine: Machine, nearest: Summary, values: Sequence[Value]) -> None:
    """Widen the objects that differ from those of the enclosing call. Knowing less of them is always sound."""
    heap = machine.heap
    earlier = {skeleton(heap.read(nearest.entry, ref)) for ref in nearest.inputs}
    for ref in heap.snapshot(machine.store, values)[1]:
        contents = machine.load(ref)
        if skeleton(contents) in earlier:
            continue
        wider = erase(contents)
        if isinstance(wider, Items | Many):
            wider = Many(wider.kind, erase(as_many(wider).item))
        elif isinstance(wider, Record) and nearest.widenings:
            wider = as_table(wider)
        if ref in nearest.inputs:
            wider = bounded_widening(machine)(wider, heap.read(nearest.entry, ref))
        if wider is not contents:
            machine.overwrite(ref, wider)


def bounded_widening(machine: Machine) -> Combine:
    """`widen`, for values that may hold closures and objects."""

    def combine(old: Value, new: Value) -> Value:
        if (new.holds_references or (new.depth > limits.GROWING_DEPTH and old is not NEVER)) and not includes(old, new):
            new = _summarise_closures(machine, new)
            # Under a gradient a paused generator is a closure in a cell in a closure, so values may nest twice as deep.
            if new.depth > max(old.depth, limits.GROWING_DEPTH * (2 if machine.differentiating else 1)):
                machine.lose("a value nests more deeply each time round")
                machine.escape(new)
                return join(old, ANY)
        return widen(old, new)

    return machine.heap.widening_facts(combine)


def _summarise_closures(machine: Machine, value: Value, nested: frozenset[Graph] = frozenset()) -> Value:
    """Replace each closure that captures another of its own graph by that graph with its summary environment."""
    if not value.holds_references:
        return value
    if type(value) is not Closure or not value.captured or not (value.graph in nested or _captures_own_graph(value)):
        return value.map(lambda part: _summarise_closures(machine, part, nested))
    graph = value.graph
    captured = tuple(forget(machine, _summarise_closures(machine, part, nested | {graph})) for part in value.captured)
    environments = machine.restart_state.environments
    known = environments.get(graph)
    environments[graph] = tuple(map(widen, known, captured)) if known else captured
    if environments[graph] != known and graph in machine.consulted:
        raise Restart
    return Closure(graph, None)


def _captures_own_graph(closure: Closure) -> bool:
    return any(type(part) is Closure and part.graph is closure.graph for part in inside(closure)[1:])
