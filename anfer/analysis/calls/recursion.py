"""Making recursion and loops end: when arguments are widened, and how tracked values are kept bounded."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from anfer import limits
from anfer.analysis.frames import Restart, Summary
from anfer.analysis.heap.store import Combine, Store, skeleton
from anfer.analysis.lattice.functions import Closure, Function
from anfer.analysis.lattice.order import as_many, as_table, erase, includes, join, widen
from anfer.analysis.lattice.values import ANY, NEVER, Array, Items, Many, Record, Ref, Value, inside, members
from anfer.analysis.machine import Machine
from anfer.analysis.services.unknown_code import forget
from anfer.ir.graph import Graph


def generalise(machine: Machine, running: Sequence[Summary], values: list[Value]) -> tuple[list[Value], int]:
    """The arguments for a call of a graph that is already running, and how often they have been widened.

    Exact arguments are allowed only a bounded number of times. After that each call's arguments are a widening of
    the previous call's, so one of them repeats.
    """
    graph = running[-1].typed.origin
    if machine.is_refuted(("objects follow recursion", graph)):
        values = [forget(machine, value) for value in values]
    code = _code(machine, machine.store, values)
    nearest = next((s for s in reversed(running) if _code(machine, s.entry, s.arguments) == code), None)
    if len(running) < limits.DECIDED_RECURSION and (
        nearest is None or machine.undecided_depth <= nearest.undecided_depth
    ):
        return values, nearest.widenings if nearest else 0
    nearest = nearest or running[-1]
    pairs = list(zip(nearest.arguments, values))
    shrinks = _bulk(machine, machine.store, values) < _bulk(machine, nearest.entry, nearest.arguments)
    if shrinks and not nearest.widenings and len(running) < limits.CONTEXTS:
        return [new if new is old else erase(new) for old, new in pairs], 0
    combine = bounded_widening(machine)
    if nearest.widenings >= limits.GROWING_RECURSION:
        machine.lose(f"the objects that {graph.name} passes to itself keep changing")
        return [combine(ANY if old.refs else old, forget(machine, new)) for old, new in pairs], nearest.widenings + 1
    _weaken_objects(machine, nearest, values)
    return [erase(new) if old.refs or new.refs else combine(old, new) for old, new in pairs], nearest.widenings + 1


def _code(machine: Machine, store: Store, values: Sequence[Value]) -> Hashable:
    """Which functions and classes are passed. With others, a higher-order function is only used again."""

    def label(value: Value) -> Hashable:
        if type(value) is Ref:
            return getattr(machine.heap.read(store, value), "kind", None)
        return (
            value.graph if type(value) is Closure else None if value.parts or not isinstance(value, Function) else value
        )

    return [frozenset(map(label, members(value))) - {None} for value in values]  # type: ignore[return-value]


def _bulk(machine: Machine, store: Store, values: Sequence[Value]) -> int:
    """Shrinks when a recursion takes a structure apart, or an array's rank down."""
    _, inputs = machine.heap.snapshot(store, values)
    contents = [*values, *(machine.heap.read(store, ref) for ref in inputs)]
    return sum(value.weight + (len(value.shape or ()) if type(value) is Array else 0) for value in contents)


def _weaken_objects(machine: Machine, nearest: Summary, values: Sequence[Value]) -> None:
    """Blur the objects that differ from those of the enclosing call. Knowing less of them is always sound."""
    heap = machine.heap
    earlier = {skeleton(heap.read(nearest.entry, ref)) for ref in nearest.inputs}
    for ref in heap.snapshot(machine.store, values)[1]:
        contents = machine.load(ref)
        if skeleton(contents) in earlier:
            continue
        blurred = erase(contents)
        if isinstance(blurred, Items | Many):
            blurred = Many(blurred.kind, erase(as_many(blurred).item))
        elif isinstance(blurred, Record) and nearest.widenings:
            blurred = as_table(blurred)
        if ref in nearest.inputs:
            blurred = bounded_widening(machine)(blurred, heap.read(nearest.entry, ref))
        if blurred is not contents:
            machine.overwrite(ref, blurred)


def bounded_widening(machine: Machine) -> Combine:
    """`widen`, for values that may hold closures and objects."""

    def combine(old: Value, new: Value) -> Value:
        if (new.holds_references or (new.depth > limits.GROWING_DEPTH and old is not NEVER)) and not includes(old, new):
            new = _summarise_closures(machine, new)
            # A paused generator is a closure in a cell in a closure, and its own values have as much room below that.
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
    if type(value) is not Closure or not value.captured:
        return value.map(lambda part: _summarise_closures(machine, part, nested))
    graph = value.graph
    if graph not in nested and not any(
        type(p) is Closure and p.graph is graph and p is not value for p in inside(value)
    ):
        return value.map(lambda part: _summarise_closures(machine, part, nested))
    captured = tuple(forget(machine, _summarise_closures(machine, part, nested | {graph})) for part in value.captured)
    environments = machine.restart_state.environments
    known = environments.get(graph)
    environments[graph] = tuple(map(widen, known, captured)) if known else captured
    if environments[graph] != known and graph in machine.consulted:
        raise Restart
    return Closure(graph, None)
