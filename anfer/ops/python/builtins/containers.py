"""Methods of lists and tuples."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from anfer.analysis.context import RuleContext, Step
from anfer.analysis.core_rules import index_of, item_of
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.order import as_many, join
from anfer.analysis.lattice.values import FALSE, INT, NONE, Const, Items, Many, Value, members, size_of
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import EVERY, VIEW, Effects, always, never
from anfer.ir.traits import Trait
from anfer.ops.declare import every_operand, method
from anfer.ops.numpy.common.operands import as_size
from anfer.ops.python.builtins.iterators import may_not_iterate
from anfer.ops.python.builtins.ordering import sorted_contents
from anfer.ops.python.builtins.scalars import FLAT
from anfer.ops.python.protocols.callbacks import consuming, may_call_methods
from anfer.ops.python.protocols.combining import concatenation, equality
from anfer.ops.python.protocols.iteration import collect
from anfer.ops.python.protocols.truth import is_found_by_identity

STORES = Effects(writes=(0,), aliases=EVERY)
MOVES: dict[str, Any] = {"kind": "stateful_eval", "effects": STORES, "inert": True}
_LAST = Const(-1)
_SEARCHES = partial(is_found_by_identity, 1)


def sequence_in(context: RuleContext, value: Value) -> Items | Many:
    contents = context.load(value)
    if not isinstance(contents, Items | Many):
        raise Unknown("the contents of the container are not known")
    return contents


@method(list, "append", raises=never, **MOVES)
def append(context: RuleContext, items: Value, item: Value, /) -> Value:
    context.write(items, concatenation(list, sequence_in(context, items), Items(list, (item,))))
    return NONE


@method(list, "extend", kind="stateful_eval", effects=consuming(STORES), raises=may_not_iterate, iterates=every_operand)
def extend(context: RuleContext, items: Value, iterable: Value, /) -> Step[Value]:
    context.expose(iterable)
    more = yield from collect(context, iterable)
    context.write(items, concatenation(list, sequence_in(context, items), more))
    return NONE


@method(list, "insert", raises=lambda operands: not isinstance(size_of(operands[1]), int), **MOVES)
def insert(context: RuleContext, items: Value, index: Value, item: Value, /) -> Value:
    contents, position = sequence_in(context, items), as_size(index, "an index")
    if isinstance(contents, Items) and isinstance(position, int):
        context.write(items, Items(list, (*contents.items[:position], item, *contents.items[position:])))
    else:
        many = as_many(contents)
        context.write(items, Many(list, join(many.item, item), many.length + 1))
    return NONE


def _without(contents: Items | Many, position: object) -> Value:
    if isinstance(contents, Items) and isinstance(position, int):
        return Items(list, contents.items[:position] + contents.items[position + 1 :])
    many = as_many(contents)
    return Many(list, many.item, many.length - 1)


def _pop_may_fail(operands: Sequence[Value]) -> bool:
    lengths = [as_many(x).length if isinstance(x, Items | Many) else 0 for x in members(operands[0])]
    position = size_of(operands[1]) if len(operands) > 1 else -1
    return not isinstance(position, int) or not all(sizes.less(max(position, -position - 1), n) for n in lengths)


@method(list, "pop", raises=_pop_may_fail, traits={Trait.REMOVES}, **MOVES)
def pop(context: RuleContext, items: Value, index: Value = _LAST, /) -> Value:
    contents = sequence_in(context, items)
    length = as_many(contents).length
    if length == 0:
        raise Fault(IndexError, "index", "pop() from an empty list")
    item = item_of(contents, index)
    context.write(items, _without(contents, index_of(index, length, "list")))
    return item


def _matches(context: RuleContext, items: Value, item: Value) -> Step[list[bool | None]]:
    """Whether each item equals this one; a single None if they are not known one by one."""
    context.expose(items, item)
    yield from may_call_methods(context, [items, item], ("__eq__",))
    contents = sequence_in(context, items)
    return [equality(each, item) for each in contents.items] if isinstance(contents, Items) else [None]


def _first_match(context: RuleContext, items: Value, item: Value) -> Step[int | None]:
    for position, answer in enumerate((yield from _matches(context, items, item))):
        if answer is not False:
            return position if answer else None
    raise Fault(ValueError, "value", f"{describe(context.export(item))} is not in the sequence")


@method(
    list,
    "remove",
    kind="stateful_eval",
    effects=Effects(writes=(0,)),
    raises=always,
    tests_identity=_SEARCHES,
    traits={Trait.REMOVES},
)
def remove(context: RuleContext, items: Value, item: Value, /) -> Step[Value]:
    position = yield from _first_match(context, items, item)
    context.write(items, _without(sequence_in(context, items), position))
    return NONE


def _index(context: RuleContext, items: Value, item: Value, /, *bounds: Value) -> Step[Value]:
    position = yield from _first_match(context, items, item)
    return INT if bounds or position is None else Const(position)


def _count(context: RuleContext, items: Value, item: Value, /) -> Step[Value]:
    answers = yield from _matches(context, items, item)
    return INT if None in answers else Const(answers.count(True))


for _owner in (list, tuple):
    method(_owner, "index", kind="stateful_eval", raises=always, gradient=FLAT, tests_identity=_SEARCHES)(_index)
    method(_owner, "count", kind="stateful_eval", raises=always, gradient=FLAT, tests_identity=_SEARCHES)(_count)


@method(list, "reverse", raises=never, **MOVES)
def reverse(context: RuleContext, items: Value, /) -> Value:
    contents = sequence_in(context, items)
    context.write(items, contents.rebuild(contents.parts[::-1]))
    return NONE


@method(list, "clear", raises=never, **MOVES)
def clear(context: RuleContext, items: Value, /) -> Value:
    context.write(items, Items(list, ()))
    return NONE


@method(list, "copy", kind="stateful_eval", effects=VIEW, inert=True, raises=never, traits={Trait.COPIES})
def copy(context: RuleContext, items: Value, /) -> Value:
    return sequence_in(context, items)


@method(list, "sort", kind="stateful_eval", effects=consuming(STORES), raises=always, traits={Trait.SORTS})
def sort(context: RuleContext, items: Value, /, *, key: Value = NONE, reverse: Value = FALSE) -> Step[Value]:
    context.write(items, (yield from sorted_contents(context, sequence_in(context, items), key, reverse)))
    return NONE
