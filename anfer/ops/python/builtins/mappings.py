"""Dicts and sets: their constructors and methods."""

from collections.abc import Sequence
from typing import Any

from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.core_rules import is_exact_key
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.order import as_many, join, join_all
from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.analysis.lattice.values import (
    ANY,
    BOOL,
    NEVER,
    NONE,
    Const,
    Items,
    Many,
    Opaque,
    Record,
    Table,
    Value,
    members,
    scalar_kind,
    tuple_of,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir import core
from anfer.ir.graph import Constant, Node
from anfer.ir.primitive import EVERY, VIEW, Effects, always, never
from anfer.ir.schema import split_keywords
from anfer.ir.traits import Trait
from anfer.ops.declare import ITERATES, every_operand, first_operand, function, method
from anfer.ops.python.builtins.containers import MOVES, STORES, sequence_in
from anfer.ops.python.builtins.folds import item_nodes
from anfer.ops.python.objects.classes import class_of
from anfer.ops.python.protocols.callbacks import GATHERS, HASHING, READS, check_hashable, consuming, may_call_methods
from anfer.ops.python.protocols.combining import merged
from anfer.ops.python.protocols.iteration import collect
from anfer.ops.python.protocols.subscripts import dict_getitem, lookup, missing_key, with_entry, without_entry
from anfer.ops.python.protocols.unpacking import unpack

_NO_ENTRIES, _NO_ITEMS = Record((), ()), tuple_of()


def mapping_in(context: RuleContext, value: Value) -> Record | Table:
    contents = context.load(value)
    if not isinstance(contents, Record | Table):
        raise Unknown("the contents of the dict are not known")
    return contents


def backing_dict(value: Value) -> Value:
    """An object of a library's subclass of `dict` keeps its entries in a plain dict, which is its last field."""
    wraps = type(value) is Opaque and isinstance(value.kind, type) and issubclass(value.kind, dict)
    return value.parts[-1] if wraps else value


def _key_may_not_hash(operands: Sequence[Value]) -> bool:
    return not all(scalar_kind(key) or is_exact_key(key) for key in members(operands[1]))


def entries_of(context: RuleContext, source: Value) -> Step[Record | Table]:
    """What `dict(source)` holds."""
    options = [context.load(backing_dict(option)) for option in members(source)]
    if isinstance(whole := join_all(options), Record | Table):
        return whole
    if any(option is ANY or class_of(option) or isinstance(option, Record | Table) for option in options):
        context.escape(source)
        return Table(ANY, ANY)
    context.expose(source)
    pairs = yield from collect(context, source)
    entries: Any = _NO_ENTRIES if isinstance(pairs, Items) else Table(NEVER, NEVER)
    for pair in pairs.parts:
        if pair is not NEVER:
            parts = yield from context.apply_values(unpack, pair, Const(2))
            key, value = parts.parts if isinstance(parts, Items) else (ANY, ANY)
            yield from check_hashable(context, key)
            entries = with_entry(entries, key, value)
    return entries  # type: ignore[no-any-return]


def _keyword_entries(named: dict[str, Value]) -> Record:
    return Record(tuple(map(Const, named)), tuple(named.values()))


@function(dict, kind="elaborate", effects=GATHERS, raises=always, **ITERATES)
def dict_(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    sources, named = split_keywords(args, keywords)
    if len(sources) > 1:
        raise Fault(TypeError, "arity", "dict() takes at most one positional argument")
    flat = (yield from _entry_nodes(context, sources[0])) if sources else []
    if flat is not None:
        flat += [node for name, value in named.items() for node in (Constant(name, Const(name)), value)]
        return (yield from context.apply(core.make_dict, flat))
    entries = yield from context.aside(entries_of(context, sources[0].type))
    contents = merged(entries, _keyword_entries({name: value.type for name, value in named.items()}))
    return context.residualize(dict_, args, context.materialise(contents), keywords)


def _entry_nodes(context: RuleContext, source: Node) -> Step[list[Node] | None]:
    """Keys and values in turn, if they can be had one by one."""
    contents = context.load(source.type)
    if isinstance(contents, Table) or (nodes := (yield from item_nodes(context, source))) is None:
        return None
    flat = []
    for node in nodes:
        if isinstance(contents, Record):
            flat += [node, (yield from context.apply(dict_getitem, [source, node]))]
            continue
        pair = yield from context.apply(unpack, [node, context.constant(2)])
        for i in range(2):
            flat.append((yield from context.apply(core.tuple_getitem, [pair, context.constant(i)])))
    return flat


@method(dict, "get", kind="stateful_eval", splits=(0, 1), effects=Effects(aliases=EVERY), raises=_key_may_not_hash)
def get(context: RuleContext, mapping: Value, key: Value, default: Value = NONE, /) -> Step[Value]:
    yield from check_hashable(context, key)
    value, may_miss = lookup(mapping_in(context, mapping), key)
    return join(value, default) if may_miss else value


@method(dict, "setdefault", kind="stateful_eval", effects=STORES, raises=_key_may_not_hash)
def setdefault(context: RuleContext, mapping: Value, key: Value, default: Value = NONE, /) -> Step[Value]:
    yield from check_hashable(context, key)
    contents = mapping_in(context, mapping)
    value, may_miss = lookup(contents, key)
    if may_miss:
        value = join(value, default)
        context.write(mapping, with_entry(contents, key, value))
    return value


def _pop_may_fail(operands: Sequence[Value]) -> bool:
    return _key_may_not_hash(operands) if len(operands) > 2 else dict_getitem.raises(operands)


@method(dict, "pop", kind="stateful_eval", effects=STORES, raises=_pop_may_fail, traits={Trait.REMOVES})
def pop(context: RuleContext, mapping: Value, key: Value, default: Value = NEVER, /) -> Step[Value]:
    yield from may_call_methods(context, [key], HASHING)  # an empty dict does not hash the key
    contents = mapping_in(context, mapping)
    value, may_miss = lookup(contents, key)
    if value is NEVER and default is NEVER:
        raise missing_key(contents, key) if is_exact_key(key) else Unknown("no key of the dict is known to match")
    context.write(mapping, without_entry(contents, key))
    return join(value, default) if may_miss else value


@method(dict, "popitem", raises=lambda operands: not getattr(operands[0], "keys", None), **MOVES)
def popitem(context: RuleContext, mapping: Value, /) -> Value:
    return pop_entry(context, mapping, -1)


def pop_entry(context: RuleContext, mapping: Value, position: int) -> Value:
    contents = mapping_in(context, mapping)
    if contents is _NO_ENTRIES:
        raise Fault(KeyError, "key", "popitem() from an empty dict")
    if isinstance(contents, Record):
        context.write(mapping, without_entry(contents, contents.keys[position]))
        return tuple_of(contents.keys[position], contents.values[position])
    if NEVER in contents.parts:
        raise Unknown("the dict has no entry yet")
    return tuple_of(*contents.parts)


@method(dict, "update", kind="stateful_eval", effects=consuming(STORES), raises=always, iterates=every_operand)
def update(context: RuleContext, mapping: Value, other: Value = _NO_ENTRIES, /, **named: Value) -> Step[Value]:
    entries = yield from entries_of(context, other)
    for more in (entries, _keyword_entries(named)):
        context.write(mapping, merged(mapping_in(context, mapping), more))
    return NONE


@method(dict, "copy", kind="stateful_eval", effects=VIEW, inert=True, raises=never, traits={Trait.COPIES})
def copy(context: RuleContext, mapping: Value, /) -> Value:
    return mapping_in(context, mapping)


@function(
    dict.fromkeys,
    path="builtins:dict.fromkeys",
    kind="stateful_eval",
    effects=GATHERS,
    raises=always,
    traits={Trait.CONTAINER},
    iterates=first_operand,
)
def fromkeys(context: RuleContext, iterable: Value, value: Value = NONE, /) -> Step[Value]:
    keys = yield from collect(context, iterable)
    key = yield from hashed_items(context, keys)
    if isinstance(keys, Items) and all(map(is_exact_key, keys.items)):
        distinct = tuple(dict.fromkeys(keys.items))
        return Record(distinct, (value,) * len(distinct))
    return Table(key, value)


@method(dict, "clear", raises=never, **MOVES)
def clear(context: RuleContext, mapping: Value, /) -> Value:
    context.write(mapping, _NO_ENTRIES)
    return NONE


# A set is always a `Many`, since its order is not known.


def hashed_items(context: RuleContext, *iterables: Value) -> Step[Value]:
    """Any item of the iterables, each of which is hashed."""
    context.expose(*iterables)
    found = []
    for iterable in iterables:
        items = as_many((yield from collect(context, iterable)))
        certain = sizes.less(0, items.length)
        yield from check_hashable(context, items.item) if certain else may_call_methods(context, [items], HASHING)
        found.append(items.item)
    return join_all(found)


def _item_of_set(context: RuleContext, value: Value) -> Value:
    return as_many(sequence_in(context, value)).item


def _declare_set(kind: type) -> None:
    @function(kind, kind="stateful_eval", effects=GATHERS, raises=lambda operands: bool(operands))
    def make(context: RuleContext, iterable: Value = _NO_ITEMS, /) -> Step[Value]:
        source = context.load(iterable)
        exact = isinstance(source, Items) and not class_of(source) and all(map(is_exact_key, source.items))
        length = len(set(source.parts)) if exact else UNKNOWN
        if type(source) is Const and type(source.value) is str:
            length = len(set(source.value))
        return Many(kind, (yield from hashed_items(context, iterable)), length)

    def combined(context: RuleContext, items: Value, /, *others: Value) -> Step[Value]:
        # Of two equal items, such as 1 and 1.0, even an intersection may keep either.
        return Many(kind, (yield from hashed_items(context, items, *others)))

    def difference(context: RuleContext, items: Value, /, *others: Value) -> Step[Value]:
        yield from hashed_items(context, items, *others)
        return Many(kind, _item_of_set(context, items))

    def compared(context: RuleContext, items: Value, other: Value, /) -> Step[Value]:
        yield from hashed_items(context, items, other)
        return BOOL

    for name in ("union", "intersection", "symmetric_difference", "difference", "copy"):
        rule = difference if name in ("difference", "copy") else combined
        method(kind, name, kind="stateful_eval", effects=GATHERS, raises=always)(rule)
    for name in ("issubset", "issuperset", "isdisjoint"):
        method(kind, name, kind="stateful_eval", effects=READS, raises=always)(compared)


_declare_set(set)
_declare_set(frozenset)


@method(set, "add", kind="stateful_eval", effects=STORES, raises=_key_may_not_hash)
def add(context: RuleContext, items: Value, item: Value, /) -> Step[Value]:
    yield from check_hashable(context, item)
    context.write(items, Many(set, join(_item_of_set(context, items), item)))
    return NONE


def _discard(context: RuleContext, items: Value, item: Value, /) -> Step[Value]:
    yield from may_call_methods(context, [item], HASHING)
    context.write(items, Many(set, _item_of_set(context, items)))
    return NONE


def _update_set(context: RuleContext, items: Value, /, *others: Value) -> Step[Value]:
    context.write(items, Many(set, (yield from hashed_items(context, items, *others))))
    return NONE


method(set, "discard", kind="stateful_eval", effects=STORES, raises=_key_may_not_hash, traits={Trait.REMOVES})(_discard)
method(set, "remove", kind="stateful_eval", effects=STORES, raises=always)(_discard)
for _name in ("update", "intersection_update", "difference_update", "symmetric_difference_update"):
    method(set, _name, kind="stateful_eval", effects=consuming(STORES), raises=always)(_update_set)


@method(set, "pop", raises=always, **MOVES)
def pop_member(context: RuleContext, items: Value, /) -> Value:
    contents = as_many(sequence_in(context, items))
    if contents.length == 0:
        raise Fault(KeyError, "key", "pop() from an empty set")
    if contents.item is NEVER:
        raise Unknown("the set has no item yet")
    context.write(items, Many(set, contents.item, contents.length - 1))
    return contents.item


@method(set, "clear", raises=never, **MOVES)
def clear_set(context: RuleContext, items: Value, /) -> Value:
    context.write(items, Many(set, NEVER, 0))
    return NONE
