"""Python's generator objects. `analysis.calls.generators` runs their bodies."""

import types
from collections import Counter
from collections.abc import Sequence
from typing import Any

from anfer.analysis.calls.generators import RUNS_IN_ONE_PIECE, add_yield, pending_call, run_to_end, shows_pauses
from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.lattice.functions import Closure, Partial
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.values import ANY, TRUE, Instance, Items, Many, Opaque, Value, inside, members
from anfer.analysis.services.interleaving import Footprint
from anfer.analysis.services.unknown_code import forget
from anfer.ir import core
from anfer.ir.graph import Apply, Graph, Node
from anfer.ir.primitive import OPAQUE, always
from anfer.ir.spelling import Syntax
from anfer.ops.declare import primitive
from anfer.ops.python.protocols.interleaving import watch

_FIELDS: dict[str, Any] = {"kind": "stateful_eval", "splits": (), "effects": OPAQUE, "raises": always}


class Headed:
    """The `Opaque` kind of items of which the first is known better: (that item, all the items)."""


@primitive("open_generator", "open_generator", None, Syntax("open_generator"), **_FIELDS)
def open_generator(context: RuleContext) -> Value:
    """Make the list of a generator's yields. It exists only in the analysis."""
    return Items(list, ())


@primitive("close_generator", "close_generator", None, Syntax("close_generator"), **_FIELDS)
def close_generator(context: RuleContext, yields: Value, returned: Value) -> Value:
    context.escape(returned)
    return yields


@primitive("yield_value", "yield_value", None, Syntax("yield"), **_FIELDS)
def yield_value(context: RuleContext, yields: Value, value: Value) -> Value:
    add_yield(context, yields, value)
    return ANY


def start_generator(context: RuleContext, callee: Node, args: Sequence[Node], keywords: Keywords) -> Node:
    value = context.allocate(Opaque(types.GeneratorType, (TRUE, pending_call(context, callee.type, args, keywords))))
    return context.residualize(core.call, [callee, *args], value, keywords)


def run_generator(context: RuleContext, pending: Value, eager: bool, owner: Value) -> Step[Value]:
    """All that the generator yields, as a tuple or `Headed`. `owner` is the object through which it may be resumed."""
    if not (isinstance(pending, Partial) and isinstance(pending.callee, Closure)):
        return context.unknown("one of several generators", pending)
    graph = pending.callee.graph
    assumption = RUNS_IN_ONE_PIECE, graph
    eager |= context.is_refuted(assumption)  # an eager run assumes nothing about its consumer
    yields, first, done = yield from run_to_end(context, graph, pending, eager)
    contents = [context.load(option) for option in members(yields)]
    items = join_all(contents)
    if not isinstance(items, Items | Many):
        return context.unknown("what the generator yields is not known", *contents)
    held = [context.load(ref) for ref in items.refs]
    if _yields_new_containers(graph):
        held = [context.load(ref) for each in held for ref in each.refs]
    changeable = any(map(_may_change, held)) and not _trips_share_nothing(context, graph, pending.args, done)
    if changeable and _rewrites_objects(graph) and not shows_pauses(context, graph):
        items = forget(context, items)  # an object may have changed between its yield and the end
    if not eager:
        watch(context, assumption, owner, done, pending.args, graph)
    assert isinstance(items, Items | Many)
    if isinstance(items, Items):
        return Items(tuple, items.items)
    every = Many(tuple, items.item, items.length)
    return Opaque(Headed, (first, every)) if first and not first.holds_references and not eager else every


def _may_change(contents: Value) -> bool:
    return type(contents) is not Opaque and not (type(contents) is Instance and contents.kind.is_steady)


def _yields_new_containers(graph: Graph) -> bool:
    """As in `yield {"x": x}`, where the generator keeps no way to what it yields."""
    nodes = list(graph.walk())
    uses = Counter(arg for node in nodes for arg in node.args)
    yielded = [node.args[1] for node in nodes if node.primitive is yield_value]
    return all(node.primitive.name != "yield_from" for node in nodes) and all(
        type(node) is Apply and node.primitive in (core.make_dict, core.make_list) and uses[node] == 1
        for node in yielded
    )


def _trips_share_nothing(context: RuleContext, graph: Graph, args: Sequence[Value], done: Footprint) -> bool:
    """As in `(Layer(n) for n in sizes)`. An expression keeps no variable, so only older objects link its trips."""
    if not getattr(graph.signature, "qualified_name", "").endswith("<genexpr>") or not done.changed <= {args[-1]}:
        return False
    sources = inside(context.export(args[-1]))
    runs_code = any(type(each) is Instance or getattr(each, "kind", None) is types.GeneratorType for each in sources)
    return not runs_code and sum(node.primitive is core.for_each for node in graph.walk()) == 1


def _rewrites_objects(graph: Graph) -> bool:
    """Whether the body has a statement that could change an object after yielding it."""
    harmless = ("yield_value", "open_generator", "close_generator", "unpack")
    nodes = graph.walk()
    return any(getattr(node.primitive.effects, "writes", ()) and node.primitive.name not in harmless for node in nodes)
