"""Restating the applications that make or use a generator. The engine asks for each one in differentiated code."""

from collections.abc import Hashable, Sequence
from typing import Any

from anfer.analysis.calls.evaluators import operands_for
from anfer.analysis.calls.resumable import RESUMABLE, Sites, keep_native, sites_of
from anfer.analysis.engine import Engine, Keywords
from anfer.analysis.frames import Step
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.values import NONE, Instance, Items, Many, Value, inside, members
from anfer.autodiff.kinds import is_real
from anfer.ir import core
from anfer.ir.cloning import Cloner
from anfer.ir.graph import Apply, Graph, Node, link_users
from anfer.ir.primitive import Primitive
from anfer.ops.python.builtins.callbacks import Model, call_model, model_function
from anfer.ops.python.builtins.folds import withdraw_map
from anfer.ops.python.builtins.iterators import mapped
from anfer.ops.python.objects.attributes import method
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


@core.restate.elaboration
def _restate(engine: Engine, primitive: Primitive, args: Sequence[Node], keywords: Keywords) -> Step[Node] | None:
    key = primitive.key
    if primitive is core.call_object and type(args[0].type) is Closure:
        return _start(engine, args[0], args[1:], keywords) if _is_worth_splitting(engine, args) else None
    if primitive is core.make_iterator and len(args) == 1 and _is_restated(engine, args[0].type):
        return _iterator(engine, args[0])
    if key == "unpack" and (mapping := _withdrawn(engine, args[0])):
        return _unpack(engine, mapping, args[1:])
    if consumer := GATHERING.get(key) or EAGER.get(key) or LAZY.get(key):
        positions = [
            at for at in _iterated(engine, primitive, consumer, args, keywords) if _hides(engine, args[at], key)
        ]
        if positions and key in GATHERING:
            return _gather_first(engine, primitive, args, keywords, positions)
        if positions and set(keywords) <= consumer.options.keys():
            return _run_model(engine, primitive, consumer, args, keywords)
    if args and key not in _INDIFFERENT:
        keep_native(engine, args[0].type)
    return None


# Making a generator.


def _is_worth_splitting(engine: Engine, operands: Sequence[Node]) -> bool:
    """Python itself can run a generator of indices, which is given no real number and no object that could hold one."""
    function, *args = (operand.type for operand in operands)
    if (RESUMABLE, engine.span) in engine.restart_state.refuted:
        return False
    parts = (part for value in (*function.parts, *args) for part in inside(value))
    return any(part.holds_references or is_real(part) for part in parts) and can_split(function.graph)


def _start(engine: Engine, function: Node, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    operands = operands_for(engine, function, args, keywords)
    return _generator(engine, function.type.graph, operands, Sites([engine.span]))


def _generator(engine: Engine, graph: Graph, operands: Sequence[Node], sites: Sites) -> Step[Node]:
    made: dict[Hashable, Any] = engine.restart_state.meta_graphs
    key = Continuations, graph
    if key not in made:
        made[key] = Continuations(graph)
    start, captured = made[key].first(operands)
    return resumable(engine, start, captured, sites)


def _modelled(engine: Engine, name: str, model: Model, operands: Sequence[Node], sites: Sites) -> Step[Node]:
    return _generator(engine, model_function(engine, name, model, len(operands), True).type.graph, operands, sites)


def _withdrawn(engine: Engine, iterable: Node) -> Step[Node] | None:
    """A generator in place of a `map` that was just made. `list` and `sum` have a quicker way of their own."""
    operands = None if (RESUMABLE, iterable.span) in engine.restart_state.refuted else withdraw_map(engine, iterable)
    return _modelled(engine, "map", mapped, operands, Sites([iterable.span])) if operands else None


# Finding the operands whose items come from one.


def _iterated(
    engine: Engine, primitive: Primitive, consumer: Consumer, args: Sequence[Node], keywords: Keywords
) -> Sequence[int]:
    if primitive.key.endswith("_spread"):
        first = len(args) - len(keywords)
        return [first + position for position, mark in enumerate(keywords) if mark == "*"]
    count = len(args) - len(keywords)
    compares_operands = primitive.name in ("min", "max") and count > 1
    adds_numbers = primitive.key == "operator.iadd" and getattr(engine.load(args[0].type), "kind", None) is not list
    return () if compares_operands or adds_numbers else range(count)[consumer.positions]


def _has_own_iteration(engine: Engine, value: Value) -> bool:
    """Whether it is an instance whose `__iter__` makes a new iterator."""
    contents = engine.load(value)
    if type(contents) is not Instance or contents.kind.find(engine, "__next__"):
        return False
    found = contents.kind.find(engine, "__iter__")
    return (
        bool(found) and type(found.type) is Closure and ("__iter__", contents.kind) not in engine.restart_state.refuted
    )


def _is_restated(engine: Engine, value: Value) -> bool:
    if not value.holds_references:
        return False
    return may_be_resumable(value) or all(_has_own_iteration(engine, option) for option in members(value))


def _hides(engine: Engine, iterable: Node, key: str) -> bool:
    """Whether Python would run code of the user's to get its items."""
    if key == "itertools.chain.from_iterable" and isinstance(contents := engine.load(iterable.type), Items | Many):
        return any(_is_restated(engine, part) for part in contents.parts)
    return _is_restated(engine, iterable.type)


def _iterator(engine: Engine, iterable: Node) -> Step[Node]:
    """`iter` of what `_is_restated`."""
    if may_be_resumable(iterable.type):
        if mixed := split_by_kind(engine, core.make_iterator, [iterable]):
            return (yield from mixed)
        return iterable
    made = yield from engine.apply(method("__iter__"), [iterable])
    if any(type(engine.load(option)) is Instance for option in members(made.type)):
        # Its consumer would ask it for an iterator once more.
        engine.refute(("__iter__", engine.load(members(iterable.type)[0]).kind))  # type: ignore[attr-defined]
    return made


def source_for(engine: Engine, iterable: Node) -> Step[Node]:
    """The rule of `source`."""
    if mixed := split_by_kind(engine, source, [iterable]):
        return (yield from mixed)
    if _is_restated(engine, iterable.type):
        iterable = yield from _iterator(engine, iterable)
    if may_be_resumable(iterable.type):
        return iterable
    if all(is_indexed(engine, option) for option in members(iterable.type)):
        return iterable
    return (yield from engine.apply(zip_, [iterable]))


# The consumers.


def _gather_first(
    engine: Engine, primitive: Primitive, args: Sequence[Node], keywords: Keywords, positions: Sequence[int]
) -> Step[Node]:
    operands = list(args)
    for at in positions:
        operands[at] = yield from call_model(engine, primitive.name, GATHERING[primitive.key].model, args[at])
    return (yield from engine.apply(primitive, operands, keywords))


def _unpack(engine: Engine, making: Step[Node], counts: Sequence[Node]) -> Step[Node]:
    return (yield from engine.apply(unpack, [(yield from making), *counts]))


def _run_model(
    engine: Engine, primitive: Primitive, consumer: Consumer, args: Sequence[Node], keywords: Keywords
) -> Step[Node]:
    count = len(args) - len(keywords)
    operands, named = list(args[:count]), dict(zip(keywords, args[count:]))
    for at in range(count)[consumer.positions]:
        if _is_restated(engine, args[at].type):
            operands[at] = yield from _iterator(engine, args[at])
    if primitive.key == "builtins.filter" and operands[0].type is NONE:
        operands[0] = engine.constant(bool)
    sites = Sites(site for part in engine.reach(*[each.type for each in operands]) for site in sites_of(part) or ())
    if not any(_hides(engine, each, primitive.key) for each in operands):  # `__iter__` gave a built-in iterator
        return (yield from engine.apply(primitive, [*operands, *args[count:]], keywords))
    operands[:0] = [named.get(name) or engine.constant(default) for name, default in consumer.options.items()]
    if primitive.key in EAGER:
        return (yield from call_model(engine, primitive.name, consumer.model, *operands))
    return (yield from _modelled(engine, primitive.name, consumer.model, operands, sites))


@core.restate_loop.elaboration
def _restate_loop(engine: Engine, loop: Apply, args: Sequence[Node]) -> Step[bool] | None:
    if mapping := _withdrawn(engine, args[0]):
        return _run_loop(engine, loop, mapping)
    return _run_loop(engine, loop, _iterator(engine, args[0])) if _is_restated(engine, args[0].type) else None


def _run_loop(engine: Engine, loop: Apply, making: Step[Node]) -> Step[bool]:
    iterable = yield from making
    graphs = engine.restart_state.meta_graphs
    region = graphs.get(loop) or graphs.setdefault(loop, _plain_copy(loop))
    engine.frame.env[region.parameters[0]] = yield from engine.apply(source, [iterable])
    results = yield engine.run(region)
    engine.frame.env.update(zip(loop.results, results or ()))
    return results is not None


def _plain_copy(loop: Apply) -> Graph:
    """A region that takes the source, runs the loop, and yields its results. It uses the nodes around the original."""
    end = Apply(core.yield_, list(loop.results), (), loop.span, loop.graph)
    region = Cloner().graph(Graph(body=[loop, end]), Graph())
    to_plain_loop(region.body[0], region.add_parameter())
    link_users(region)
    return region
