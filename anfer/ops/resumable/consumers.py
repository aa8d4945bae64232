"""Restating the applications that make or use a generator. The engine offers each one in differentiated code."""

from collections.abc import Sequence

from anfer.analysis.calls.evaluators import operands_for
from anfer.analysis.calls.resumable import RESUMABLE, Sites, keep_native, sites_of
from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.values import NONE, Instance, Items, Many, Value, inside, members
from anfer.analysis.services.assumptions import made_once
from anfer.autodiff.kinds import is_real
from anfer.ir import core
from anfer.ir.cloning import Cloner
from anfer.ir.graph import Apply, Graph, Node, link_users
from anfer.ir.primitive import Primitive
from anfer.ir.schema import positional_count, split_keywords
from anfer.ops.python.builtins.folds import withdraw_map
from anfer.ops.python.builtins.iterators import mapped
from anfer.ops.python.protocols.callbacks import Model, call_model, model_function
from anfer.ops.python.protocols.iteration import zip_
from anfer.ops.python.protocols.unpacking import unpack
from anfer.ops.resumable.continuations import Continuations, can_split, to_plain_loop
from anfer.ops.resumable.models import EAGER, GATHERING, LAZY, Consumer
from anfer.ops.resumable.protocol import is_indexed, may_be_resumable, resumable, source, split_by_kind

# These may have a generator as their first operand, and never ask what it is.
_INDIFFERENT = frozenset(
    {
        *("make_tuple", "make_list", "passing_list", "list_spread", "make_cell", "check_bound", "assume", "depend"),
        *("operator.is", "operator.is_not", "truth", "call", "closure", "anfer.source", "anfer.advance"),
    }
)


def restate(context: RuleContext, primitive: Primitive, args: Sequence[Node], keywords: Keywords) -> Step[Node] | None:
    key = primitive.key
    if primitive is core.call_object and type(args[0].type) is Closure:
        return _start(context, args[0], args[1:], keywords) if _is_worth_splitting(context, args) else None
    if primitive is core.make_iterator and len(args) == 1 and _is_restated(context, args[0].type):
        return _iterator(context, args[0])
    if key == "unpack" and (mapping := _withdrawn(context, args[0])):
        return _unpack(context, mapping, args[1:])
    if consumer := GATHERING.get(key) or EAGER.get(key) or LAZY.get(key):
        positions = [
            at for at in _iterated(context, primitive, consumer, args, keywords) if _hides(context, args[at], key)
        ]
        if positions and key in GATHERING:
            return _gather_first(context, primitive, args, keywords, positions)
        if positions and set(keywords) <= consumer.options.keys():
            return _run_model(context, primitive, consumer, args, keywords)
    if args and key not in _INDIFFERENT:
        keep_native(context, args[0].type)
    return None


# Making a generator.


def _is_worth_splitting(context: RuleContext, operands: Sequence[Node]) -> bool:
    """Python itself can run a generator of indices, which is given no real number and no object that could hold one."""
    function, args = operands[0].type_as(Closure), [operand.type for operand in operands[1:]]
    if context.is_refuted((RESUMABLE, context.site().span)):
        return False
    parts = (part for value in (*function.parts, *args) for part in inside(value))
    return any(part.holds_references or is_real(part) for part in parts) and can_split(function.graph)


def _start(context: RuleContext, function: Node, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    operands = operands_for(context, function, args, keywords)
    return _generator(context, function.type_as(Closure).graph, operands, Sites([context.site().span]))


def _generator(context: RuleContext, graph: Graph, operands: Sequence[Node], sites: Sites) -> Step[Node]:
    start, captured = made_once(context, (Continuations, graph), lambda: Continuations(graph)).first(operands)
    return resumable(context, start, captured, sites)


def _modelled(context: RuleContext, name: str, model: Model, operands: Sequence[Node], sites: Sites) -> Step[Node]:
    function = model_function(context, name, model, len(operands), True)
    return _generator(context, function.type_as(Closure).graph, operands, sites)


def _withdrawn(context: RuleContext, iterable: Node) -> Step[Node] | None:
    """Replace a `map` that was just made by a generator. `list` and `sum` unroll a `map` themselves."""
    operands = None if context.is_refuted((RESUMABLE, iterable.span)) else withdraw_map(context, iterable)
    return _modelled(context, "map", mapped, operands, Sites([iterable.span])) if operands else None


# Finding the operands whose items come from a generator.


def _iterated(
    context: RuleContext, primitive: Primitive, consumer: Consumer, args: Sequence[Node], keywords: Keywords
) -> Sequence[int]:
    count = positional_count(args, keywords)
    if primitive.key.endswith("_spread"):
        return [position for position, mark in enumerate(keywords, count) if mark == "*"]
    compares_operands = primitive.name in ("min", "max") and count > 1
    adds_numbers = primitive.key == "operator.iadd" and getattr(context.load(args[0].type), "kind", None) is not list
    return () if compares_operands or adds_numbers else range(count)[consumer.positions]


def _has_own_iteration(context: RuleContext, value: Value) -> bool:
    """Whether it is an instance whose `__iter__` makes a new iterator."""
    contents = context.load(value)
    if type(contents) is not Instance or contents.kind.find(context, "__next__"):
        return False
    found = contents.kind.find(context, "__iter__")
    return bool(found) and type(found.type) is Closure and not context.is_refuted(("__iter__", contents.kind))


def _is_restated(context: RuleContext, value: Value) -> bool:
    if not value.holds_references:
        return False
    return may_be_resumable(value) or all(_has_own_iteration(context, option) for option in members(value))


def _hides(context: RuleContext, iterable: Node, key: str) -> bool:
    """Whether Python would run code of the user's to get its items."""
    if key == "itertools.chain.from_iterable" and isinstance(contents := context.load(iterable.type), Items | Many):
        return any(_is_restated(context, part) for part in contents.parts)
    return _is_restated(context, iterable.type)


def _iterator(context: RuleContext, iterable: Node) -> Step[Node]:
    """`iter(iterable)`, for an iterable of which `_is_restated` holds."""
    if may_be_resumable(iterable.type):
        if mixed := split_by_kind(context, core.make_iterator, [iterable]):
            return (yield from mixed)
        return iterable
    made = yield from context.apply(core.method, [iterable, context.constant("__iter__")])
    if any(type(context.load(option)) is Instance for option in members(made.type)):
        # `__iter__` gave an instance, and the consumer would call `__iter__` on that too. Leave this class to Python.
        context.refute(("__iter__", context.load(members(iterable.type)[0]).kind))  # type: ignore[attr-defined]
    return made


def source_for(context: RuleContext, iterable: Node) -> Step[Node]:
    """The rule of `source`."""
    if mixed := split_by_kind(context, source, [iterable]):
        return (yield from mixed)
    if _is_restated(context, iterable.type):
        iterable = yield from _iterator(context, iterable)
    if may_be_resumable(iterable.type):
        return iterable
    if all(is_indexed(context, option) for option in members(iterable.type)):
        return iterable
    return (yield from context.apply(zip_, [iterable]))


# The consumers.


def _gather_first(
    context: RuleContext, primitive: Primitive, args: Sequence[Node], keywords: Keywords, positions: Sequence[int]
) -> Step[Node]:
    operands = list(args)
    for at in positions:
        operands[at] = yield from call_model(context, primitive.name, GATHERING[primitive.key].model, args[at])
    return (yield from context.apply(primitive, operands, keywords))


def _unpack(context: RuleContext, making: Step[Node], counts: Sequence[Node]) -> Step[Node]:
    return (yield from context.apply(unpack, [(yield from making), *counts]))


def _run_model(
    context: RuleContext, primitive: Primitive, consumer: Consumer, args: Sequence[Node], keywords: Keywords
) -> Step[Node]:
    positional, named = split_keywords(args, keywords)
    operands = list(positional)
    for at in range(len(operands))[consumer.positions]:
        if _is_restated(context, args[at].type):
            operands[at] = yield from _iterator(context, args[at])
    if primitive.key == "builtins.filter" and operands[0].type is NONE:
        operands[0] = context.constant(bool)
    sites = Sites(site for part in context.reach(*[each.type for each in operands]) for site in sites_of(part) or ())
    if not any(_hides(context, each, primitive.key) for each in operands):  # `__iter__` gave a built-in iterator
        return (yield from context.apply(primitive, [*operands, *named.values()], keywords))
    operands[:0] = [named.get(name) or context.constant(default) for name, default in consumer.options.items()]
    if primitive.key in EAGER:
        return (yield from call_model(context, primitive.name, consumer.model, *operands))
    return (yield from _modelled(context, primitive.name, consumer.model, operands, sites))


def restate_loop(context: RuleContext, loop: Apply, args: Sequence[Node]) -> Step[tuple[Graph, Node]] | None:
    if mapping := _withdrawn(context, args[0]):
        return _plain_loop(context, loop, mapping)
    return _plain_loop(context, loop, _iterator(context, args[0])) if _is_restated(context, args[0].type) else None


def _plain_loop(context: RuleContext, loop: Apply, making: Step[Node]) -> Step[tuple[Graph, Node]]:
    iterable = yield from making
    return made_once(context, loop, lambda: _plain_copy(loop)), (yield from context.apply(source, [iterable]))


def _plain_copy(loop: Apply) -> Graph:
    """A region that takes the source, runs the loop, and yields its results. It uses the nodes around the original."""
    end = Apply(core.yield_, list(loop.results), (), loop.span, loop.graph)
    region = Cloner().graph(Graph(body=[loop, end]), Graph())
    to_plain_loop(region.body[0], region.add_parameter())
    link_users(region)
    return region
