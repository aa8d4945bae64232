"""`collections`.

A deque is a `Many` of unknown length. A subclass of `dict` is an `Opaque` around the plain dict of its entries.
"""

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from typing import Any

from anfer.analysis import rules
from anfer.analysis.context import RuleContext, Step
from anfer.analysis.core_rules import index_of
from anfer.analysis.lattice.order import as_many, as_table, join
from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.analysis.lattice.values import (
    ANY,
    INT,
    NEVER,
    NONE,
    TRUE,
    Const,
    Many,
    Opaque,
    Record,
    Table,
    Value,
    members,
    tuple_of,
)
from anfer.analysis.reporting.faults import Unknown
from anfer.ir.primitive import BY_KEY, OPAQUE, VIEW, Primitive, always, never
from anfer.ir.spelling import Method, Syntax
from anfer.ir.traits import Trait
from anfer.ops.declare import CONTAINERS, ITERATES, every_operand, function, member, method, primitive
from anfer.ops.python.builtins.containers import MOVES, STORES, sequence_in
from anfer.ops.python.builtins.mappings import (
    backing_dict,
    hashed_items,
    mapping_in,
    pop,
    pop_entry,
    setdefault,
    update,
)
from anfer.ops.python.objects.classes import class_of
from anfer.ops.python.protocols.callbacks import GATHERS, check_hashable, consuming, may_call_methods
from anfer.ops.python.protocols.iteration import collect
from anfer.ops.python.protocols.subscripts import dict_getitem, dict_setitem, lookup, with_entry

_NOTHING = tuple_of()
_GET, _SET = Syntax("getitem"), Syntax("setitem")


def _member(owner: type, name: str, written: Any = None, **fields: Any) -> Callable[[Callable[..., Any]], Primitive]:
    """Like `method`, for one that the class may have inherited, and whose function therefore means something else."""

    def run(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        return getattr(self, name)(*args, **kwargs)

    fields = {"kind": "stateful_eval", "raises": always, **fields}
    fields["traits"] = {Trait.CONTAINER} if owner in CONTAINERS else frozenset()
    return primitive(name.strip("_"), f"{owner.__name__}.{name}", run, written or Method(name), **fields)


@function(deque, kind="stateful_eval", effects=GATHERS, raises=always, **ITERATES)
def deque_(context: RuleContext, iterable: Value = _NOTHING, maxlen: Value = NONE) -> Step[Value]:
    context.expose(iterable)
    return Many(deque, as_many((yield from collect(context, iterable))).item)


def _add(context: RuleContext, queue: Value, item: Value, /) -> Value:
    context.write(queue, Many(deque, join(as_many(sequence_in(context, queue)).item, item)))
    return NONE


def _add_all(context: RuleContext, queue: Value, iterable: Value, /) -> Step[Value]:
    context.expose(iterable)
    return _add(context, queue, as_many((yield from collect(context, iterable))).item)


def _any_item(context: RuleContext, queue: Value, /) -> Value:
    if (item := as_many(sequence_in(context, queue)).item) is NEVER:
        raise Unknown("the deque has no item yet")
    return item


for _end in ("", "left"):
    method(deque, f"append{_end}", raises=never, **MOVES)(_add)
    method(
        deque, f"extend{_end}", kind="stateful_eval", effects=consuming(STORES), raises=always, iterates=every_operand
    )(_add_all)
    method(deque, f"pop{_end}", raises=always, **MOVES)(_any_item)
for _name in ("clear", "reverse", "rotate"):
    method(deque, _name, raises=always, **MOVES)(lambda context, queue, *steps: _add(context, queue, NEVER))
method(deque, "copy", kind="stateful_eval", effects=VIEW, inert=True, raises=never)(sequence_in)


@_member(deque, "__getitem__", _GET, effects=VIEW)
def _deque_item(context: RuleContext, queue: Value, index: Value, /) -> Value:
    if index is not ANY:
        index_of(index, UNKNOWN, "deque")
    return _any_item(context, queue)


_member(deque, "__setitem__", _SET, effects=STORES)(lambda context, queue, index, item: _add(context, queue, item))


def _filled(context: RuleContext, sources: tuple[Value, ...], named: dict[str, Value]) -> Step[Value]:
    if context.site().by_contents:
        raise Unknown("the entries need an identity")
    entries = context.allocate(Record((), ()))
    step = rules.call_rule(update, update.stateful_eval, (context, entries), [*sources, *named.values()], tuple(named))
    assert not isinstance(step, Value)
    yield from step
    return entries


@function(OrderedDict, kind="stateful_eval", effects=GATHERS, raises=always, **ITERATES)
def ordered_dict(context: RuleContext, /, *sources: Value, **named: Value) -> Step[Value]:
    return Opaque(OrderedDict, ((yield from _filled(context, sources, named)),))


@function(defaultdict, kind="stateful_eval", effects=GATHERS, raises=always, traits={Trait.KEEPS_FACTORY})
def default_dict(context: RuleContext, factory: Value = NONE, /, *sources: Value, **named: Value) -> Step[Value]:
    context.expose(factory)
    return Opaque(defaultdict, (factory, (yield from _filled(context, sources, named))))


@_member(defaultdict, "__getitem__", _GET, effects=OPAQUE)
def _default_item(context: RuleContext, mapping: Opaque, key: Value, /) -> Step[Value]:
    factory, entries = mapping.fields
    if NONE in members(factory):
        raise Unknown("the defaultdict may have no factory")
    yield from check_hashable(context, key)
    value, may_miss = lookup(mapping_in(context, entries), key)

    def fill() -> Step[Value]:
        made = yield from context.call_values(factory)
        context.write(entries, with_entry(mapping_in(context, entries), key, made))
        return made

    def find() -> Step[Value]:
        yield from ()
        return value

    if not may_miss or value is NEVER:
        return (yield from fill()) if may_miss else value
    return join(value, (yield from context.either([fill(), find()]))[0] or NEVER)


def _counted(context: RuleContext, iterable: Value) -> Step[Table]:
    options = [context.load(backing_dict(option)) for option in members(iterable)]
    if any(option is ANY or class_of(option) or isinstance(option, Record | Table) for option in options):
        raise Unknown("the counts may come from a mapping")
    return Table(NEVER if iterable is NONE else (yield from hashed_items(context, iterable)), INT)


@function(Counter, kind="stateful_eval", effects=GATHERS, raises=always)
def counter(context: RuleContext, iterable: Value = NONE, /, **counts: Value) -> Step[Value]:
    if counts:
        raise Unknown("the counts are given by name")
    return Opaque(Counter, ((yield from _counted(context, iterable)),))


def _table(context: RuleContext, mapping: Value) -> Table:
    return as_table(mapping_in(context, backing_dict(mapping)))


@_member(Counter, "__getitem__", _GET, effects=VIEW)
def _count_of(context: RuleContext, mapping: Value, key: Value, /) -> Step[Value]:
    yield from check_hashable(context, key)
    return join(_table(context, mapping).value, Const(0))


@_member(Counter, "update", effects=consuming(STORES))
def _count_more(context: RuleContext, mapping: Value, iterable: Value, /) -> Step[Value]:
    more, counts = (yield from _counted(context, iterable)), _table(context, mapping)
    if join(counts.value, INT) is not INT:
        raise Unknown("the counts are not integers")
    context.write(backing_dict(mapping), Table(join(counts.key, more.key), INT))
    return NONE


@_member(Counter, "most_common", effects=VIEW)
def _most_common(context: RuleContext, mapping: Value, n: Value = NONE) -> Step[Value]:
    counts = _table(context, mapping)
    yield from may_call_methods(context, [counts.value], ("__lt__", "__gt__"))
    return Many(list, NEVER if NEVER in counts.parts else tuple_of(*counts.parts))


@_member(OrderedDict, "move_to_end", effects=STORES)
def _move_to_end(context: RuleContext, mapping: Value, key: Value, last: Value = NONE) -> Value:
    context.write(backing_dict(mapping), _table(context, mapping))
    return NONE


@_member(OrderedDict, "popitem", effects=STORES)
def _pop_either_end(context: RuleContext, mapping: Value, last: Value = TRUE) -> Step[Value]:
    from_end = yield from context.truth(last)
    if from_end is None:
        context.write(backing_dict(mapping), _table(context, mapping))
    return pop_entry(context, backing_dict(mapping), -1 if from_end else 0)


def _with_keywords(like: Primitive, absent: Value) -> None:
    """An `OrderedDict` takes by name what a dict takes only by position."""

    @_member(OrderedDict, like.name, effects=like.effects)
    def rule(context: RuleContext, mapping: Value, key: Value, default: Value = absent) -> Any:
        return rules.call_rule(like, like.stateful_eval, (context,), [backing_dict(mapping), key, default], ())


_with_keywords(setdefault, NONE)
_with_keywords(pop, NEVER)


def _copy(context: RuleContext, mapping: Opaque, /) -> Value:
    return mapping.rebuild([*mapping.fields[:-1], mapping_in(context, backing_dict(mapping))])


def _delegate(owner: type, name: str, like: Primitive, written: Any = None) -> None:
    def rule(context: RuleContext, mapping: Value, /, *args: Value, **named: Value) -> Any:
        entries = backing_dict(mapping)
        mapping_in(context, entries)
        return rules.call_rule(like, like.stateful_eval, (context, entries), [*args, *named.values()], tuple(named))

    _member(owner, name, written, effects=like.effects, iterates=like.iterates)(rule)


for _owner in (OrderedDict, defaultdict, Counter):
    for _name in ("get", "setdefault", "pop", "popitem", "clear", "keys", "values", "items", "update"):
        if member(_owner, _name) is None:
            _delegate(_owner, _name, BY_KEY[f"dict.{_name}"])
    _member(_owner, "copy", effects=VIEW)(_copy)
    _delegate(_owner, "__iter__", BY_KEY["dict.keys"])
    _delegate(_owner, "__setitem__", dict_setitem, _SET)
_delegate(OrderedDict, "__getitem__", dict_getitem, _GET)
