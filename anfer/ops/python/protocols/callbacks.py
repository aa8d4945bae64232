"""Library functions that run the user's code.

Such a function is modelled by a small graph, so that the engine's own loops find its fixed point. The typed program
either calls that graph in place of the function, or keeps the function and takes only the types from the graph.
"""

import functools
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from anfer.analysis import rules
from anfer.analysis.calls.evaluators import prepare
from anfer.analysis.context import RuleContext, Step
from anfer.analysis.effects import ArgumentTypes
from anfer.analysis.lattice.functions import Closure, Function
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.values import ANY, NONE, STR, Const, Instance, Items, Many, Opaque, Value, members
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.services.assumptions import made_once
from anfer.analysis.services.errors import unreported
from anfer.analysis.services.nodes import drafting
from anfer.ir import Builder, core
from anfer.ir.graph import Constant, Graph, Node
from anfer.ir.primitive import EVERY, OPAQUE, Effects, Primitive
from anfer.ops.python.objects.classes import class_of
from anfer.ops.python.protocols.generators import close_generator, open_generator, start_generator, yield_value
from anfer.ops.python.protocols.iteration import ITEMS, KEYS, VALUES

Model = Callable[..., Any]  # (builder, *nodes) -> node
_REREADABLE = (range, slice, KEYS, VALUES, ITEMS)


def consuming(plain: Effects) -> Callable[[ArgumentTypes], Effects]:
    """`effects` for a function that iterates or calls its operands. An iterator is used up, and may run any code."""

    def effects(arguments: ArgumentTypes) -> Effects:
        for member in (member for value in arguments.values for member in members(value)):
            if isinstance(member, Function) or (type(member) is Opaque and member.kind not in _REREADABLE):
                return OPAQUE
            if type(member) is Const and callable(member.value):
                return OPAQUE
        return plain

    return effects


GATHERS = consuming(Effects(aliases=EVERY))
READS = consuming(Effects())


def model_function(
    context: RuleContext, name: str, model: Model, count: int, generator: bool = False, variant: Hashable = None
) -> Node:
    """There is one graph for each place, so that its errors are reported there. `variant` identifies a fresh model."""
    span = context.site().span

    def build() -> Graph:
        builder = Builder()
        with builder.at(span):
            parameters = [*model.__code__.co_varnames[1 : model.__code__.co_argcount], *["items"] * count][:count]
            built = builder.graph(name, parameters, functools.partial(model, builder))
        built.generator = generator
        return built

    graph = made_once(context, (name, variant or model, count, span), build)
    prepare(context, graph)
    return context.node_for(Closure(graph))


def call_model(context: RuleContext, name: str, model: Model, *args: Node) -> Step[Node]:
    return context.call(model_function(context, name, model, len(args)), args)


def model_result(context: RuleContext, name: str, model: Model, *operands: Value) -> Step[Value]:
    """Analyse the model for a function that stays in the typed program."""
    context.expose(*operands)
    node = yield from context.aside(call_model(context, name, model, *[Constant(None, value) for value in operands]))
    value: Value = node.type
    return value


def generator_model(body: Model) -> Model:
    """Turn `body(builder, emit, *nodes)` into the model of a generator."""

    def model(builder: Builder, *nodes: Node) -> Node:
        yields = builder.apply(open_generator)
        body(builder, lambda item: builder.apply(yield_value, yields, item), *nodes)
        return builder.apply(close_generator, yields, None)

    return model


def lazily(context: RuleContext, name: str, model: Model, *operands: Value) -> Value:
    """An iterator that runs a `generator_model` when it is consumed."""
    context.expose(*operands)
    callee = model_function(context, name, model, len(operands), generator=True)
    with drafting(context):
        value: Value = start_generator(context, callee, [Constant(None, value) for value in operands], ()).type
    return value


def each(builder: Builder, items: Node, visit: Callable[[Node], object]) -> None:
    def step(item: Node) -> tuple[()]:
        visit(item)
        return ()

    builder.for_each(items, step)


def each_row(builder: Builder, iterables: Sequence[Node], visit: Callable[..., object]) -> None:
    """Visit the items of several iterables side by side."""
    if len(iterables) == 1:
        return each(builder, iterables[0], visit)
    positions = range(len(iterables))
    rows = builder.apply(zip, *iterables)
    return each(builder, rows, lambda row: visit(*[builder.apply(core.tuple_getitem, row, i) for i in positions]))


def mapped_list(builder: Builder, function: Node, *iterables: Node) -> Node:
    results = builder.apply(core.make_list)
    each_row(
        builder, iterables, lambda *row: builder.apply(core.method, results, "append", builder.call(function, *row))
    )
    return results


def map_values(context: RuleContext, name: str, function: Value, *iterables: Value) -> Step[Items | Many]:
    """The results of calling the function on all the items."""
    results = context.load((yield from model_result(context, name, mapped_list, function, *iterables)))
    if not isinstance(results, Items | Many):
        raise Unknown(f"the results of {name}() are not known")
    return results


def call_repeatedly(context: RuleContext, name: str, function: Value, *args: Value) -> Step[Value]:
    """What a function gives when it is called any number of times."""
    results = yield from map_values(context, name, function, *[Many(tuple, arg) for arg in args])
    return results.item if isinstance(results, Many) else ANY


def _objects_in(context: RuleContext, values: Iterable[Value]) -> list[Value]:
    """The user's objects among the values, and in their containers and their dataclass fields."""
    found = [value for value in dict.fromkeys(values) if value.holds_references or value.depth > 1]
    seen, objects = set(found), []
    for value in found:
        contents = context.load(value)
        if cls := class_of(contents):
            objects.append(value)
        if isinstance(contents, Function) or (cls and all(owner.fields is None for owner in cls.mro)):
            continue
        fresh = [
            part for part in dict.fromkeys(contents.parts) if part not in seen and (part.holds_references or part.parts)
        ]
        seen.update(fresh)
        found += fresh
    return objects


def _written_method(context: RuleContext, owner: Value, name: str) -> Value | None:
    """The special method if the user wrote it. Those that a dataclass generates only visit its fields."""
    cls = class_of(context.load(owner))
    if cls is None or (found := cls.find(context, name)) is None or found.type is NONE:
        return None
    if isinstance(found.type, Closure):
        return found.type
    if type(found.type) is not Const or all(each.fields is None for each in cls.mro):
        context.escape(owner)
    return None


def may_call_methods(context: RuleContext, values: Sequence[Value], names: Sequence[str]) -> Step[Value]:
    """Account for special methods that may run on objects within the values. No error in them is certain.

    Gives what those that show an object may return.
    """
    objects, texts = _objects_in(context, values), []
    for owner in objects:
        for name in names:
            if function := _written_method(context, owner, name):
                second: list[Value] = objects if name in COMPARING else [STR] if name == "__format__" else []
                for operands in [[owner, other] for other in second] or [[owner]]:
                    with unreported(context):
                        result = yield from call_repeatedly(context, name, function, *operands)
                    texts += [result] * (name in SHOWING)
    return join_all(texts)


COMPARING, HASHING = ("__eq__", "__lt__", "__gt__"), ("__hash__", "__eq__")
SHOWING, CONVERTING = ("__format__", "__str__", "__repr__"), ("__index__", "__int__", "__float__", "__complex__")


def honours(op: Primitive, names: Sequence[str]) -> Primitive:
    """Extend an `infer` rule to operands whose special methods of these names the function may call."""

    def update(context: RuleContext, /, *operands: Value, **named: Value) -> Step[Value]:
        given = [*operands, *named.values()]
        context.expose(*given)
        texts = yield from may_call_methods(context, given, names)
        value, _ = rules.infer(op, [context.export(operand) for operand in given], tuple(named))
        if value is ANY:
            raise Unknown(f"{op.name}() of an object")
        return ANY if texts is ANY else value  # an instance of a subclass of `str` is handed on as it is

    op.stateful_eval = update
    return op


def check_hashable(context: RuleContext, key: Value) -> Step[None]:
    """Hash a value, as a set or a dict does."""
    contents = [context.load(option) for option in members(key)]
    if contents and all(
        (each.mutable and type(each) is not Instance) or getattr(each, "scalar", None) is False for each in contents
    ):
        raise Fault(TypeError, "type", f"{describe(context.export(key))} cannot be hashed")
    yield from may_call_methods(context, [key], HASHING)
