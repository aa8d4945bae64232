"""The builtins that gather or combine the items of an iterable."""

import functools
import operator
import sys
from collections.abc import Sequence
from typing import Any

from anfer import limits
from anfer.analysis.calls.cases import in_each_case
from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.order import as_many, erase
from anfer.analysis.lattice.values import (
    ANY,
    BOOL,
    NEVER,
    Array,
    Items,
    Many,
    Value,
    boolean,
    members,
    scalar_kind,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.services.nodes import drafting, keep_draft, withdraw
from anfer.ir import Builder, core
from anfer.ir.graph import Apply, Constant, Node
from anfer.ir.primitive import HOLDS, Gradient, Primitive, always, never
from anfer.ir.schema import positional_count
from anfer.ops.declare import ITERATES, function
from anfer.ops.python.builtins.iterators import map_, may_not_iterate
from anfer.ops.python.protocols.callbacks import GATHERS, READS, call_model, mapped_list, may_call_methods, model_result
from anfer.ops.python.protocols.iteration import collect, elements, item_at, take
from anfer.ops.python.protocols.subscripts import make_slice


def is_sequence(context: RuleContext, value: Value) -> bool:
    """Whether it is a tuple, a list or an array with an axis, so that indexing it is the same as iterating."""
    contents = context.load(value)
    if isinstance(contents, Items | Many):
        return contents.kind in (tuple, list)
    return isinstance(contents, Array) and bool(contents.shape)


def item_nodes(context: RuleContext, iterable: Node) -> Step[list[Node] | None]:
    """A node for each item, if they are few and can be had by indexing."""
    length = elements(context, iterable.type).length
    if not isinstance(length, int) or length > limits.UNROLLED_ITEMS:
        return None
    nodes = []
    with drafting(context) as indexing:
        for i in range(length):
            if (node := (yield from item_at(context, iterable, context.constant(i)))) is None:
                return None
            nodes.append(node)
    keep_draft(context, indexing)
    return nodes if nodes or is_sequence(context, iterable.type) else None


def withdraw_map(context: RuleContext, iterable: Node) -> Sequence[Node] | None:
    """Remove a `map` that has no name, as in `sum(map(f, xs))`, and so no other user.

    Gives its function and its sequences.
    """
    if type(iterable) is not Apply or iterable.primitive is not map_ or iterable.name or iterable.keywords:
        return None
    function, *sources = iterable.args
    if not all(is_sequence(context, source.type) for source in sources):
        return None
    found = [elements(context, source.type) for source in sources]
    exact = all(scalar_kind(x) in (bool, int, str) for each in found for x in members(each.item))
    if exact and not function.type.holds_references and not all(each.listed for each in found):
        return None  # a builtin on integers or strings is faster as it is, and has no gradient
    return iterable.args if withdraw(context, iterable) else None


def _declare_sequence(kind: type, make: Primitive) -> Primitive:
    @function(kind, kind="elaborate", effects=GATHERS, raises=may_not_iterate, **ITERATES)
    def gather(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
        if len(args) > 1 or keywords:
            raise Fault(TypeError, "arity", f"{kind.__name__}() takes at most one argument")
        if not args:
            return (yield from context.apply(make, []))
        source = args[0]
        if mapping := withdraw_map(context, source):
            source = yield from call_model(context, "map", mapped_list, *mapping)
            if kind is list:
                return source
        if kind is tuple and isinstance(source.type, Items | Many) and source.type.kind is tuple:
            return source
        if (nodes := (yield from item_nodes(context, source))) is not None:
            return (yield from context.apply(make, nodes))
        context.expose(source.type)
        contents = yield from context.aside(collect(context, source.type, kind))
        return context.emit(gather, [source], context.materialise(contents))

    return gather


tuple_, list_ = _declare_sequence(tuple, core.make_tuple), _declare_sequence(list, core.make_list)


@function(slice, kind="elaborate", splits=(), effects=HOLDS, raises=never)
def slice_(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    if keywords or not 1 <= len(args) <= 3:
        raise Fault(TypeError, "arity", "slice() takes 1 to 3 arguments")
    none = context.constant(None)
    return context.apply(make_slice, [none, args[0], none] if len(args) == 1 else [*args, none][:3])


def _folded(builder: Builder, function: Node, items: Node, total: Node) -> Node:
    return builder.for_each(items, lambda item, total: [builder.call(function, total, item)], total)[0]


def _folded_from_first(builder: Builder, function: Node, items: Node) -> Node:
    first, rest = (builder.apply(operator.getitem, items, index) for index in (0, slice(1, None)))
    return _folded(builder, function, rest, first)


def refuse_empty_reduce(builder: Builder) -> None:
    builder.apply(core.raise_, builder.call(TypeError, "reduce() of empty iterable with no initial value"))


def _folded_unless_empty(builder: Builder, function: Node, items: Node) -> Node:
    fold = functools.partial(_folded_from_first, builder, function, items)
    return builder.cond(builder.apply(len, items), fold, lambda: refuse_empty_reduce(builder))


def _folded_map(builder: Builder, function: Node, total: Node, mapper: Node, *sources: Node) -> Node:
    def step(row: Node, total: Node) -> list[Node]:
        items = [builder.apply(core.tuple_getitem, row, i) for i in range(len(sources))] if sources[1:] else [row]
        return [builder.call(function, total, builder.call(mapper, *items))]

    return builder.for_each(builder.apply(zip, *sources) if sources[1:] else sources[0], step, total)[0]


def _fold_nodes(context: RuleContext, name: str, function: Node, items: Node, *start: Node) -> Step[Node]:
    """Emit the calls themselves, or a loop of them, so that rewrites and gradients see through the fold."""
    if start and (mapping := withdraw_map(context, items)):
        return (yield from call_model(context, name, _folded_map, function, *start, *mapping))
    if not (nodes := (yield from item_nodes(context, items))):
        return (yield from call_model(context, name, _folded if start else _folded_from_first, function, items, *start))
    total, *rest = *start, *nodes
    for node in rest:
        total = yield from context.call(function, [total, node])
    return total


def fold_items(
    context: RuleContext, op: Primitive, combine: Any, unit: int, args: Sequence[Node], keywords: Keywords
) -> Step[Node]:
    """`sum` or `math.prod`."""
    if not 1 <= len(args) <= 2 or keywords not in ((), ("start",)) or not positional_count(args, keywords):
        raise Fault(TypeError, "arity", f"{op.name}() takes an iterable and a start")
    items, start = args[0], args[1] if len(args) > 1 else context.constant(unit)
    compensates = combine is operator.add and sys.version_info >= (3, 12)
    if combine is operator.add and scalar_kind(start.type) in (str, bytes):
        raise Fault(TypeError, "type", "sum() does not add strings; use join()")
    if compensates and (mapping := withdraw_map(context, items)):
        items = yield from call_model(context, "map", mapped_list, *mapping)  # the loop gives its items known types
        args = [items, *args[1:]]
    if not items.type.holds_references:
        yield from take(context, items.type)  # a fault if it cannot be iterated
    found, function = elements(context, items.type), context.constant(combine)
    terms = (*members(found.item), *members(start.type))
    kinds = set(map(scalar_kind, terms))
    # From Python 3.12, `sum` adds floats with a correction term. An unknown item may be a float.
    inexact = any(type(x) is not Array and scalar_kind(x) not in (bool, int) for x in terms)
    corrected = compensates and inexact
    if not corrected and (mapping := withdraw_map(context, items)):
        return (yield from call_model(context, op.name, _folded_map, function, start, *mapping))
    if not corrected and not kinds <= {bool, int} and found.item not in (NEVER, ANY):
        return (yield from _fold_nodes(context, op.name, function, items, start))
    total = yield from model_result(context, op.name, _folded, function.type, items.type, start.type)
    return context.residualize(op, args, erase(total) if corrected else total, keywords)


@function(sum, kind="elaborate", effects=GATHERS, raises=always)
def sum_(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    return fold_items(context, sum_, operator.add, 0, args, keywords)


@function(functools.reduce, path="functools:reduce", kind="elaborate", splits=(), effects=GATHERS, raises=always)
def reduce(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    if keywords or len(args) not in (2, 3):
        raise Unknown("this form of reduce() is not modelled")
    function, items, *start = args
    if len(options := members(items.type)) > 1:
        # Lists of different lengths would be unrolled differently, and a gradient needs one loop for them all.
        if context.site().differentiating and all(is_sequence(context, each) for each in options):
            return (yield from call_model(context, "reduce", _folded if start else _folded_unless_empty, *args))
        cases = [[function, Constant(None, each), *start] for each in options]
        return (yield from in_each_case(context, reduce, args, keywords, cases))
    if start or (is_sequence(context, items.type) and sizes.less(0, elements(context, items.type).length)):
        return (yield from _fold_nodes(context, "reduce", function, items, *start))
    gathered = yield from context.aside(collect(context, items.type, eager=False))
    if as_many(gathered).length == 0:
        raise Fault(TypeError, "value", "reduce() of an empty sequence needs an initial value")
    if context.site().differentiating and is_sequence(context, items.type):
        return (yield from call_model(context, "reduce", _folded_unless_empty, function, items))
    total = yield from model_result(context, "reduce", _folded_from_first, function.type, gathered)
    return context.residualize(reduce, args, total)


def _declare_quantifier(run: Any, stops_at: bool) -> None:
    @function(run, kind="stateful_eval", effects=READS, raises=always, gradient=Gradient(constant=True))
    def quantifier(context: RuleContext, iterable: Value, /) -> Step[Value]:
        context.expose(iterable)
        # It may stop early, so a generator's effects may not all happen.
        items = yield from collect(context, iterable, eager=False)
        yield from may_call_methods(context, [items], ("__bool__", "__len__"))
        reached = bool(sizes.less(0, as_many(items).length))
        decided = isinstance(items, Items)
        for item in items.parts:
            try:
                answer = yield from context.truth(item)
            except Fault:
                if reached:
                    raise
                return BOOL
            if answer is stops_at and (reached or isinstance(items, Items)):
                return boolean(stops_at)
            if answer is None:
                reached = decided = False
        return boolean(not stops_at) if decided else BOOL


_declare_quantifier(any, True)
_declare_quantifier(all, False)
