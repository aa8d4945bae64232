"""The closure that stands for a generator. Each call gives the next item in a box, `(item,)`, or None at the end.

`source` and `advance` give boxes for any iterable. A sequence is indexed, which shows the analysis which item comes
next, and Python's own iterators are asked as `next(zip(iterable), None)`.
"""

import operator
import types
from collections.abc import Sequence
from typing import Any

from anfer.analysis.calls.dispatch import Choice, Tag, dispatch
from anfer.analysis.calls.evaluators import prepare
from anfer.analysis.calls.resumable import Sites, keep_native, sites_of
from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.control.loops.loop import as_outermost
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.values import Opaque, Value, members
from anfer.analysis.reporting.faults import Unknown
from anfer.analysis.services.assumptions import made_once
from anfer.ir import Builder, core
from anfer.ir.graph import Graph, Node
from anfer.ir.primitive import OPAQUE, VIEW, Primitive, always, never
from anfer.ops.declare import helper
from anfer.ops.python.builtins.folds import is_sequence
from anfer.ops.python.builtins.iterators import next_
from anfer.ops.python.protocols.callbacks import call_model
from anfer.ops.python.protocols.truth import is_

_ITERATING: dict[str, Any] = {"kind": "elaborate", "splits": (), "effects": OPAQUE, "raises": always}


def may_be_resumable(value: Value) -> bool:
    return any(sites_of(option) is not None for option in members(value))


def _resumed(cell: Any) -> Any:
    return cell


@helper(_resumed, kind="elaborate", splits=(), effects=VIEW, raises=never)
def resumed(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Node:
    """The identity. Outside differentiated code it undoes the split, since that code expects a real generator."""
    if not context.site().differentiating:
        keep_native(context, Closure(context.site().function))
    return args[0]


def _resume(builder: Builder, cell: Node) -> Node:
    """The cell holds the continuation. While that runs, and once it has ended or raised, it holds None."""
    rest = builder.apply(core.cell_get, builder.apply(resumed, cell))
    builder.apply(core.cell_set, cell, None)
    step = builder.cond(builder.apply(is_, rest, None), lambda: None, lambda: builder.call(rest))

    def pause() -> Node:
        builder.apply(core.cell_set, cell, builder.apply(core.tuple_getitem, step, 1))
        return builder.apply(core.make_tuple, builder.apply(core.tuple_getitem, step, 0))

    return builder.cond(builder.apply(is_, step, None), lambda: None, pause)


def resumable(context: RuleContext, start: Graph, captured: Sequence[Node], sites: Sites) -> Step[Node]:
    """A new generator, from its first continuation."""

    def build() -> Graph:
        builder = Builder()
        with builder.at(context.site().span):
            built = builder.graph(start.name, ["state"], lambda cell: _resume(builder, cell))
        built.captures, built.origin = 1, sites
        return built

    graph = made_once(context, (start, sites), build)
    prepare(context, graph)
    first = yield from context.apply(core.closure, [context.node_for(Closure(start)), *captured])
    cell = yield from context.apply(core.make_cell, [first])
    return (yield from context.apply(core.closure, [context.node_for(Closure(graph)), cell]))


def is_indexed(context: RuleContext, value: Value) -> bool:
    return is_sequence(context, value) or (type(value) is Opaque and value.kind is range)


def _source(iterable: Any) -> Any:
    return iterable if type(iterable) is types.FunctionType else zip(iterable)


@helper(_source, **_ITERATING)
def source(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    """(iterable): what `advance` takes."""
    from anfer.ops.resumable.consumers import source_for  # it imports this module

    return source_for(context, args[0])


def _advance(source: Any, position: int) -> Any:
    if type(source) is types.FunctionType:
        return source()
    if isinstance(source, zip):
        return next(source, None)
    return (source[position],) if position < len(source) else None


def _item_at(builder: Builder, sequence: Node, position: Node) -> Node:
    def box() -> Node:
        return builder.apply(core.make_tuple, builder.apply(operator.getitem, sequence, position))

    return builder.cond(builder.apply(operator.lt, position, builder.apply(len, sequence)), box, lambda: None)


@helper(_advance, **_ITERATING)
def advance(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    """(source, the number of items taken so far): the next box."""
    if mixed := split_by_kind(context, advance, args):
        return (yield from mixed)
    if not may_be_resumable(args[0].type):
        indexed = {is_indexed(context, option) for option in members(args[0].type)}
        if len(indexed) > 1:
            raise Unknown("one of several kinds of iterable")
        if True in indexed:
            return (yield from call_model(context, "iterate", _item_at, *args))
        return (yield from context.apply(next_, [args[0], context.constant(None)]))
    # The loops in a continuation mostly end at once, with a yield, so the loops around it do not multiply their cost.
    return (yield from as_outermost(context, context.call(args[0], [])))


def split_by_kind(context: RuleContext, op: Primitive, args: Sequence[Node]) -> Step[Node] | None:
    """A branch for each generator, if the first operand may also be another iterable."""
    options = members(args[0].type)
    groups: list[tuple[Tag, Value]] = [((Closure(each.graph),), each) for each in options if type(each) is Closure]
    if not groups or len(groups) == len(options):
        return None
    others = join_all(each for each in options if type(each) is not Closure)
    return dispatch(context, Choice(0, [*groups, ((), others)]), op, args, ())
