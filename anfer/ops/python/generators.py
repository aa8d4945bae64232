"""Generators.

A generator's body is analysed in one piece when it is first consumed, and its yields are gathered in a list. That is
right as long as the body and its consumer do not change what the other can see. A write that would do so refutes the
assumption, and all that the generator can reach then escapes.
"""

import types
from collections.abc import Sequence
from typing import Any

from anfer.analysis.binding import bind
from anfer.analysis.calls import captured_values
from anfer.analysis.engine import Engine, Keywords
from anfer.analysis.frames import PathEnds, Step
from anfer.analysis.functions import Closure, Partial
from anfer.analysis.lattice import as_many, join, join_all
from anfer.analysis.store import State
from anfer.analysis.summaries import invoke
from anfer.analysis.values import ANY, TRUE, Items, Many, Opaque, Ref, Value, members
from anfer.ir import core
from anfer.ir.graph import Constant, Graph, Node
from anfer.ir.primitive import OPAQUE, always
from anfer.ops.declare import primitive
from anfer.ops.spelling import Syntax

_FIELDS: dict[str, Any] = {"kind": "update", "splits": (), "effects": OPAQUE, "raises": always}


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
    return extend_yields(engine, yields, Items(list, (value,)))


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
    if may_not_finish(engine.frame.typed.origin):
        engine.frame.returns.append(State((yields,), engine.store.fork()))
    return ANY


def may_not_finish(graph: Graph) -> bool:
    """Then every yield counts as a way out, since the consumer may never see the end."""
    return any(node.primitive in (core.loop, core.raise_) for node in graph.walk())


def start_generator(engine: Engine, callee: Node, args: Sequence[Node], keywords: Keywords) -> Node:
    graph = callee.type.graph
    captured = [Constant(None, value) for value in captured_values(engine, callee.type)]
    with engine.writing_to(Graph()):
        bound = [*captured, *bind(engine, graph, captured, args, keywords)]
    if ("generator", graph) in engine.lessons.refuted:
        engine.unknown("a generator shares changing state with its consumer", callee.type, *[arg.type for arg in args])
    pending = Partial(callee.type, tuple(node.type for node in bound), (), False)
    value = engine.allocate(Opaque(types.GeneratorType, (TRUE, pending)))
    return engine.keep(core.call, [callee, *args], value, keywords)


def run_generator(engine: Engine, pending: Value, eager: bool) -> Step[Value]:
    """Everything that the generator yields, as a tuple."""
    if not (isinstance(pending, Partial) and isinstance(pending.callee, Closure)):
        return engine.unknown("one of several generators", pending)
    graph, frame, heap = pending.callee.graph, engine.frame, engine.heap
    assumption = "generator", graph
    before, moment, found = engine.store.fork(), heap.clock, len(frame.findings)
    touched, frame.touched = frame.touched, set()
    refuted, foreign = assumption in engine.lessons.refuted, frame.foreign
    frame.foreign, eager = foreign or refuted, eager or refuted  # then nothing is assumed about when it runs
    try:
        node = yield from engine.aside(invoke(engine, graph, [Constant(None, value) for value in pending.args]))
        yields = node.type
    except PathEnds:
        engine.store, yields = before.fork(), ANY
    finally:
        read, frame.touched, frame.foreign = frame.touched, touched | frame.touched, foreign
    if refuted or may_not_finish(graph):
        del frame.findings[found:]  # they may lie beyond the items that anyone takes
    changed = {at: new for at, new in engine.store.changes(before).items() if not heap.is_young(at, moment)}
    if not eager and any(new is not ANY for new in changed.values()):
        engine.refute(assumption)
    contents = [engine.load(option) for option in members(yields)]
    items = join_all(contents)
    if not isinstance(items, Items | Many):
        return engine.unknown("what the generator yields is not known", *contents)
    if items.refs and any(type(engine.load(ref)) is not Opaque for ref in items.refs) and _rewrites_objects(graph):
        items = engine.forget(items)  # an object may have changed between its yield and the end
    if not eager:
        shared = [part for part in engine.reach(pending) if type(part) is Ref and engine.load(part) is not ANY]
        heap.watched.update(dict.fromkeys([*read, *shared], assumption))
    assert isinstance(items, Items | Many)
    return Items(tuple, items.items) if isinstance(items, Items) else Many(tuple, items.item, items.length)


def _rewrites_objects(graph: Graph) -> bool:
    """Whether the body has a statement that could change an object after yielding it."""
    harmless = ("yield_value", "open_generator", "close_generator", "unpack")
    nodes = graph.walk()
    return any(getattr(node.primitive.effects, "writes", ()) and node.primitive.name not in harmless for node in nodes)
