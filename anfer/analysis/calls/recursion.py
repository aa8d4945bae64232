"""Making recursion and loops end: when arguments are widened, and how tracked values are kept bounded."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

from anfer import limits
from anfer.analysis.engine import Engine
from anfer.analysis.frames import Restart
from anfer.analysis.heap.store import Combine, Store, skeleton
from anfer.analysis.lattice.functions import Closure, Function
from anfer.analysis.lattice.order import as_many, as_table, erase, includes, join, widen
from anfer.analysis.lattice.values import ANY, NEVER, Array, Items, Many, Record, Ref, Value, inside, members
from anfer.ir.graph import Graph

if TYPE_CHECKING:
    from anfer.analysis.calls.summaries import Summary


def generalise(engine: Engine, running: Sequence[Summary], values: list[Value]) -> tuple[list[Value], int]:
    """The arguments for a call of a graph that is already running, and how often they have been widened.

    Exact arguments are allowed only a bounded number of times. After that each call's arguments are a widening of
    the previous call's, so one of them repeats.
    """
    graph = running[-1].typed.origin
    if ("objects follow recursion", graph) in engine.restart_state.refuted:
        values = [engine.forget(value) for value in values]
    code = _code(engine, engine.store, values)
    nearest = next((s for s in reversed(running) if _code(engine, s.entry, s.arguments) == code), None)
    if len(running) < limits.DECIDED_RECURSION and (
        nearest is None or engine.undecided_depth <= nearest.undecided_depth
    ):
        return values, nearest.widenings if nearest else 0
    nearest = nearest or running[-1]
    pairs = list(zip(nearest.arguments, values))
    shrinks = _bulk(engine, engine.store, values) < _bulk(engine, nearest.entry, nearest.arguments)
    if shrinks and not nearest.widenings and len(running) < limits.CONTEXTS:
        return [new if new is old else erase(new) for old, new in pairs], 0
    combine = bounded_widening(engine)
    if nearest.widenings >= limits.GROWING_RECURSION:
        engine.lose(f"the objects that {graph.name} passes to itself keep changing")
        return [combine(ANY if old.refs else old, engine.forget(new)) for old, new in pairs], nearest.widenings + 1
    _weaken_objects(engine, nearest, values)
    return [erase(new) if old.refs or new.refs else combine(old, new) for old, new in pairs], nearest.widenings + 1


def _code(engine: Engine, store: Store, values: Sequence[Value]) -> Hashable:
    """Which functions and classes are passed. With others, a higher-order function is only used again."""

    def label(value: Value) -> Hashable:
        if type(value) is Ref:
            return getattr(engine.heap.read(store, value), "kind", None)
        return (
            value.graph if type(value) is Closure else None if value.parts or not isinstance(value, Function) else value
        )

    return [frozenset(map(label, members(value))) - {None} for value in values]  # type: ignore[return-value]


def _bulk(engine: Engine, store: Store, values: Sequence[Value]) -> int:
    """Shrinks when a recursion takes a structure apart, or an array's rank down."""
    _, inputs = engine.heap.snapshot(store, values)
    contents = [*values, *(engine.heap.read(store, ref) for ref in inputs)]
    return sum(value.weight + (len(value.shape or ()) if type(value) is Array else 0) for value in contents)


def _weaken_objects(engine: Engine, nearest: Summary, values: Sequence[Value]) -> None:
    """Blur the objects that differ from those of the enclosing call. Knowing less of them is always sound."""
    heap = engine.heap
    earlier = {skeleton(heap.read(nearest.entry, ref)) for ref in nearest.inputs}
    for ref in heap.snapshot(engine.store, values)[1]:
        contents = engine.load(ref)
        if skeleton(contents) in earlier:
            continue
        blurred = erase(contents)
        if isinstance(blurred, Items | Many):
            blurred = Many(blurred.kind, erase(as_many(blurred).item))
        elif isinstance(blurred, Record) and nearest.widenings:
            blurred = as_table(blurred)
        if ref in nearest.inputs:
            blurred = bounded_widening(engine)(blurred, heap.read(nearest.entry, ref))
        if blurred is not contents:
            engine.overwrite(ref, blurred)


def bounded_widening(engine: Engine) -> Combine:
    """`widen`, for values that may hold closures and objects."""

    def combine(old: Value, new: Value) -> Value:
        if (new.holds_references or (new.depth > limits.GROWING_DEPTH and old is not NEVER)) and not includes(old, new):
            new = _summarise_closures(engine, new)
            # A paused generator is a closure in a cell in a closure, and its own values have as much room below that.
            if new.depth > max(old.depth, limits.GROWING_DEPTH * (2 if engine.differentiating else 1)):
                engine.lose("a value nests more deeply each time round")
                engine.escape(new)
                return join(old, ANY)
        return widen(old, new)

    return engine.heap.widening_facts(combine)


def _summarise_closures(engine: Engine, value: Value, nested: frozenset[Graph] = frozenset()) -> Value:
    """Replace each closure that captures another of its own graph by that graph with its summary environment."""
    if not value.holds_references:
        return value
    if type(value) is not Closure or not value.captured:
        return value.map(lambda part: _summarise_closures(engine, part, nested))
    graph = value.graph
    if graph not in nested and not any(
        type(p) is Closure and p.graph is graph and p is not value for p in inside(value)
    ):
        return value.map(lambda part: _summarise_closures(engine, part, nested))
    captured = tuple(engine.forget(_summarise_closures(engine, part, nested | {graph})) for part in value.captured)
    environments = engine.restart_state.environments
    known = environments.get(graph)
    environments[graph] = tuple(map(widen, known, captured)) if known else captured
    if environments[graph] != known and graph in engine.consulted:
        raise Restart
    return Closure(graph, None)
