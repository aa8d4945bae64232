"""`iter`, `next`, `map` and `filter`."""

from collections.abc import Callable, Sequence

from anfer.analysis.context import RuleContext, Step
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.order import join
from anfer.analysis.lattice.values import (
    NEVER,
    NONE,
    Array,
    Const,
    Items,
    Many,
    Opaque,
    Record,
    Table,
    Value,
    members,
    scalar_kind,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.services.interleaving import end_watches
from anfer.ir import Builder, core
from anfer.ir.graph import Node
from anfer.ir.primitive import EVERY, OPAQUE, Effects, always, register
from anfer.ir.traits import Trait
from anfer.ops.declare import ITERATES_LAZILY, first_operand, function
from anfer.ops.python.library import position_of
from anfer.ops.python.objects.attributes import special_method
from anfer.ops.python.protocols.callbacks import each, each_row, generator_model, lazily
from anfer.ops.python.protocols.iteration import ITERATORS, elements, take, taken_so_far

Emit = Callable[[Node], Node]
WRAPS = Effects(aliases=EVERY)

register(core.make_iterator, iter).iterates = first_operand


@function(next, kind="stateful_eval", effects=OPAQUE, raises=always, traits={Trait.CONTAINER}, iterates=first_operand)
def next_(context: RuleContext, source: Value, default: Value = NEVER, /) -> Step[Value]:
    contents = context.load(source)
    if advance := special_method(context, source, "__next__"):
        if default is not NEVER:
            raise Unknown("next() of the user's own iterator, with a default")
        return (yield from context.call_values(advance.type, source))
    if isinstance(contents, Items | Many | Record | Table | Array) or scalar_kind(contents) or contents is NONE:
        raise Fault(TypeError, "type", f"{describe(context.export(source))} is not an iterator")
    if type(contents) is not Opaque or contents.kind not in ITERATORS:
        raise Unknown(f"next() of {describe(contents)}")
    context.expose(source)
    found = elements(context, (yield from take(context, source)))
    end_watches(context, position_of(source))
    if sizes.less(0, found.length):
        if (
            found.listed
            and (count := taken_so_far(contents.fields[0])) is not None
            and not getattr(source, "summary", True)
        ):
            context.write(source, Opaque(contents.kind, (Const(count + 1), *contents.fields[1:])))
        return found.at(0)
    if join(found.item, default) is NEVER:
        raise Unknown("next() of an iterator that has no items")
    return join(found.item, default)


def may_not_iterate(operands: Sequence[Value]) -> bool:
    return not all(type(x) in (Items, Many) or (type(x) is Array and x.shape) for v in operands for x in members(v))


def _may_not_start(operands: Sequence[Value]) -> bool:
    return may_not_iterate(operands[1:])


@generator_model
def mapped(builder: Builder, emit: Emit, function: Node, *iterables: Node) -> None:
    each_row(builder, iterables, lambda *row: emit(builder.call(function, *row)))


@generator_model
def filtered(builder: Builder, emit: Emit, test: Node, iterable: Node) -> None:
    each(builder, iterable, lambda item: builder.cond(builder.call(test, item), lambda: emit(item), lambda: None))


@function(map, kind="stateful_eval", splits=(), effects=WRAPS, raises=_may_not_start)
def map_(context: RuleContext, function: Value, first: Value, /, *others: Value) -> Value:
    return lazily(context, "map", mapped, function, first, *others)


@function(filter, kind="stateful_eval", effects=WRAPS, raises=_may_not_start, **ITERATES_LAZILY)
def filter_(context: RuleContext, test: Value, iterable: Value, /) -> Value:
    return lazily(context, "filter", filtered, context.constant(bool).type if test is NONE else test, iterable)
