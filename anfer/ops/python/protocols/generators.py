"""Generators.

A generator's body is analysed in one piece when it is first consumed, and its yields are gathered in a list. If the
consumer changes what the body can see (`interleaving.py`), all that the generator can reach escapes.
"""

import types
from collections.abc import Sequence
from typing import Any, cast

from anfer.analysis.calls.binding import bind
from anfer.analysis.calls.evaluators import captured_values
from anfer.analysis.calls.summaries import invoke
from anfer.analysis.engine import Engine, Keywords
from anfer.analysis.frames import PathEnds, Step
from anfer.analysis.heap.store import State
from anfer.analysis.lattice.functions import Closure, Partial
from anfer.analysis.lattice.order import as_many, join, join_all
from anfer.analysis.lattice.values import ANY, NEVER, TRUE, Items, Many, Opaque, Value, members
from anfer.analysis.reporting.faults import Unknown
from anfer.ir import core
from anfer.ir.graph import Constant, Graph, Node
from anfer.ir.primitive import OPAQUE, always
from anfer.ir.spelling import Syntax
from anfer.ops.declare import primitive
from anfer.ops.python.protocols.interleaving import footprint, watch

PAUSES_UNSEEN = "no other code sees what a generator changes before it ends"
_NEVER_FAILS = "a generator that is taken item by item has no error"
_FIELDS: dict[str, Any] = {"kind": "stateful_eval", "splits": (), "effects": OPAQUE, "raises": always}


class Headed:
    """The `Opaque` kind of items of which the first is known better: (that item, all the items)."""


@primitive("open_generator", "open_generator", None, Syntax("open_generator"), **_FIELDS)
def open_generator(engine: Engine) -> Value:
    """The list of yields. It exists only for the analysis."""
    return Items(list, ())


@primitive("close_generator", "close_generator", None, Syntax("close_generator"), **_FIELDS)
def close_generator(engine: Engine, yields: Value, returned: Value) -> Value:
    engine.escape(returned)
    return yields


@primitive("yield_value", "yield_value", None, Syntax("yield"), **_FIELDS)
def yield_value(engine: Engine, yields: Value, value: Value) -> Value:
    frame = engine.frame
    if engine.load(yields) is Items(list, ()) and _is_surely_reached(engine):
        engine.first_yields[frame.typed] = join(engine.first_yields.get(frame.typed, NEVER), value)
    return extend_yields(engine, yields, Items(list, (value,)))


def _is_surely_reached(engine: Engine) -> bool:
    graph = engine.frame.typed.origin
    skips = any(node.primitive in (core.break_, core.try_, core.with_) for node in graph.walk())
    calls = engine.running.get(graph, [])  # none, if it is analysed on its own
    return not skips and bool(calls) and engine.undecided_depth == calls[-1].undecided_depth


def extend_yields(engine: Engine, yields: Value, more: Items | Many) -> Value:
    so_far = engine.load(yields)
    if isinstance(so_far, Items) and isinstance(more, Items):
        engine.write(yields, Items(list, so_far.items + more.items))
    elif isinstance(so_far, Items | Many):
        a, b = as_many(so_far), as_many(more)
        engine.write(yields, Many(list, join(a.item, b.item), a.length + b.length))
    else:
        engine.escape(more)
    if engine.frame.foreign:
        engine.escape(more)
    frame = engine.frame
    if _may_not_finish(engine, frame.typed.origin):
        frame.returns.append(State((yields,), engine.store.fork()))
        if frame.reached is None:  # later errors may lie beyond the items that anyone takes
            frame.reached = len(frame.findings)
    if shows_pauses(engine, frame.typed.origin) and not frame.probing:
        frame.pauses.append(State((yields,), engine.store.fork()))
    return ANY


def shows_pauses(engine: Engine, graph: Graph) -> bool:
    """Whether the store after the generator must cover the store at each of its yields."""
    return (PAUSES_UNSEEN, graph) in engine.restart_state.refuted


def _may_not_finish(engine: Engine, graph: Graph) -> bool:
    """Then every yield counts as a way out, since the consumer may never see the end."""
    fails = (_NEVER_FAILS, graph) in engine.restart_state.refuted
    return fails or any(node.primitive in (core.loop, core.raise_) for node in graph.walk())


def pending_call(engine: Engine, function: Any, args: Sequence[Node], keywords: Keywords) -> Partial:
    """A generator function with a value for each of its parameters."""
    captured = [Constant(None, value) for value in captured_values(engine, function)]
    with engine.writing_to(Graph()):
        bound = [*captured, *bind(engine, function.graph, captured, args, keywords)]
    if ("generator", function.graph) in engine.restart_state.refuted:
        engine.unknown("a generator shares changing state with its consumer", function, *[arg.type for arg in args])
    return Partial(function, tuple(node.type for node in bound), (), False)


def start_generator(engine: Engine, callee: Node, args: Sequence[Node], keywords: Keywords) -> Node:
    value = engine.allocate(Opaque(types.GeneratorType, (TRUE, pending_call(engine, callee.type, args, keywords))))
    return engine.residualize(core.call, [callee, *args], value, keywords)


def run_generator(engine: Engine, pending: Value, eager: bool, owner: Value) -> Step[Value]:
    """All that the generator yields, as a tuple or `Headed`. `owner` is the object through which it may be resumed."""
    if not (isinstance(pending, Partial) and isinstance(pending.callee, Closure)):
        return engine.unknown("one of several generators", pending)
    graph, frame = pending.callee.graph, engine.frame
    assumption, found = ("generator", graph), len(frame.findings)
    refuted, foreign = assumption in engine.restart_state.refuted, frame.foreign
    frame.foreign, eager = foreign or refuted, eager or refuted  # then nothing is assumed about when it runs
    with footprint(engine) as done:
        try:
            node = yield from engine.aside(invoke(engine, graph, [Constant(None, value) for value in pending.args]))
            yields, first = node.type, engine.first_yields.get(cast(Any, node).args[0].value)
        except PathEnds:
            engine.store, yields, first = done.before.fork(), ANY, None
        except Unknown as gap:
            yields, first = engine.unknown(str(gap), pending), None
        finally:
            frame.foreign = foreign
    if refuted:
        del frame.findings[found:]
    if not eager:  # the consumer may stop before the body fails
        if len(frame.findings) > found and not _may_not_finish(engine, graph):
            engine.refute((_NEVER_FAILS, graph))
        engine.store.doomed = done.before.doomed
    if done.changed and not eager:  # the consumer may see the store as it was at any yield, or before the first
        if not shows_pauses(engine, graph):
            engine.refute((PAUSES_UNSEEN, graph))
        engine.store = engine.heap.merge(done.before, engine.store)
    contents = [engine.load(option) for option in members(yields)]
    items = join_all(contents)
    if not isinstance(items, Items | Many):
        return engine.unknown("what the generator yields is not known", *contents)
    changeable = any(type(engine.load(ref)) is not Opaque for ref in items.refs)
    if changeable and _rewrites_objects(graph) and not shows_pauses(engine, graph):
        items = engine.forget(items)  # an object may have changed between its yield and the end
    if not eager:
        watch(engine, assumption, owner, done, pending.args, graph)
    assert isinstance(items, Items | Many)
    if isinstance(items, Items):
        return Items(tuple, items.items)
    every = Many(tuple, items.item, items.length)
    return Opaque(Headed, (first, every)) if first and not first.holds_references and not eager else every


def _rewrites_objects(graph: Graph) -> bool:
    """Whether the body has a statement that could change an object after yielding it."""
    harmless = ("yield_value", "open_generator", "close_generator", "unpack")
    nodes = graph.walk()
    return any(getattr(node.primitive.effects, "writes", ()) and node.primitive.name not in harmless for node in nodes)
