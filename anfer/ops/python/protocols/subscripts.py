"""`x[i]`, `x[i] = v` and `del x[i]`, resolved by the type of `x`."""

import operator
from collections.abc import Sequence
from types import GeneratorType

from anfer import limits
from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.core_rules import index_may_fail, is_exact_key, item_of, with_item
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.order import as_many, as_table, join, join_all
from anfer.analysis.lattice.values import (
    ANY,
    INT,
    NEVER,
    NONE,
    STR,
    Array,
    Const,
    Instance,
    Items,
    Many,
    Opaque,
    Record,
    Table,
    Tensor,
    Value,
    abstract,
    concrete,
    is_constant,
    members,
    scalar_kind,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir import core
from anfer.ir.graph import Apply, Node
from anfer.ir.primitive import EVERY, HOLDS, OPAQUE, VIEW, Effects, never
from anfer.ir.spelling import Syntax
from anfer.ir.traits import Trait
from anfer.ops.declare import member, primitive
from anfer.ops.numpy.basic import indexing
from anfer.ops.numpy.basic.subscripts import slice_length
from anfer.ops.numpy.common.operands import give_up_on_objects
from anfer.ops.numpy.tricks import SUBSCRIPTED
from anfer.ops.python.library import is_plain_function, real_class
from anfer.ops.python.objects.attributes import special_method
from anfer.ops.python.objects.classes import class_of
from anfer.ops.python.protocols.callbacks import HASHING, may_call_methods
from anfer.ops.python.protocols.combining import equality
from anfer.ops.python.protocols.iteration import ITEMS, KEYS, VALUES, collect

_GET, _SET = Syntax("getitem"), Syntax("setitem")
_STORES = Effects(writes=(0,), aliases=EVERY)
_SUBSCRIPT = frozenset({Trait.OPERATOR, Trait.SUBSCRIPT, Trait.CONTAINER})


@primitive(
    "make_slice",
    "make_slice",
    slice,
    Syntax("slice"),
    kind="stateful_eval",
    splits=(),
    effects=HOLDS,
    raises=never,
    traits={Trait.MOVES},
)
def make_slice(context: RuleContext, start: Value, stop: Value, step: Value) -> Value:
    return Opaque(slice, (start, stop, step))


def _is_slice(index: Value) -> bool:
    return type(index) is Opaque and index.kind is slice


def _sliced(sequence: Items | Many, index: Value) -> Value:
    kind = list if sequence.kind is list else tuple
    many = as_many(sequence)
    length = slice_length(index, many.length)
    if isinstance(sequence, Items) and is_constant(index):
        return Items(kind, sequence.items[concrete(index)])
    return Many(kind, many.item, length)


def _slice_may_fail(operands: Sequence[Value]) -> bool:
    return not (is_constant(operands[1]) and all(isinstance(each, Items | Many) for each in members(operands[0])))


@primitive(
    "sequence_slice",
    "sequence_slice",
    operator.getitem,
    _GET,
    kind="stateful_eval",
    effects=VIEW,
    inert=True,
    raises=_slice_may_fail,
    traits={Trait.MOVES},
)
def sequence_slice(context: RuleContext, sequence: Value, index: Value) -> Value:
    contents = context.load(sequence)
    return _sliced(contents, index) if isinstance(contents, Items | Many) else ANY


@primitive(
    "list_getitem",
    "list_getitem",
    operator.getitem,
    _GET,
    kind="stateful_eval",
    effects=VIEW,
    inert=True,
    raises=index_may_fail,
    traits={Trait.MOVES, Trait.LOADS, Trait.SUBSCRIPT},
)
def list_getitem(context: RuleContext, items: Value, index: Value) -> Value:
    return item_of(context.load(items), index)


@primitive(
    "list_setitem",
    "list_setitem",
    operator.setitem,
    _SET,
    kind="stateful_eval",
    effects=_STORES,
    inert=True,
    raises=index_may_fail,
    traits={Trait.MOVES},
)
def list_setitem(context: RuleContext, items: Value, index: Value, value: Value) -> Value:
    context.write(items, with_item(context.load(items), index, value))
    return NONE


def lookup(mapping: Record | Table, key: Value) -> tuple[Value, bool]:
    """What the key may map to, and whether it may be missing."""
    if isinstance(mapping, Table) and not mapping.keys:
        return mapping.value, True
    if is_exact_key(key):
        certain = isinstance(mapping, Record)
        return (mapping.values[mapping.keys.index(key)], not certain) if key in mapping.keys else (NEVER, True)
    return join_all(value for k, value in zip(mapping.keys, mapping.values) if equality(k, key) is not False), True


def with_entry(mapping: Record | Table, key: Value, value: Value) -> Value:
    if isinstance(mapping, Record) and is_exact_key(key):
        entries = dict(zip(mapping.keys, mapping.values)) | {key: value}
        return Record(tuple(entries), tuple(entries.values()))
    if mapping.keys and is_exact_key(key) and len(mapping.keys) < limits.OPTIONAL_KEYS:
        entries = dict(zip(mapping.keys, mapping.values)) | {key: value}
        keys = tuple(sorted(entries, key=lambda each: each.serial))
        return Table(join_all(keys), join_all(entries.values()), keys, tuple(entries[each] for each in keys))
    any_key, any_value = as_table(mapping).parts
    return Table(join(any_key, key), join(any_value, value))


def without_entry(mapping: Record | Table, key: Value) -> Value:
    if not (isinstance(mapping, Record) and is_exact_key(key)):
        return mapping if isinstance(mapping, Table) else join(mapping, Record((), ()))
    entries = {k: value for k, value in zip(mapping.keys, mapping.values) if k is not key}
    return Record(tuple(entries), tuple(entries.values()))


def missing_key(mapping: Value, key: Value) -> Fault:
    keys = (
        f"; it has {', '.join(map(describe, mapping.keys[:8]))}" if isinstance(mapping, Record) and mapping.keys else ""
    )
    return Fault(KeyError, "key", f"the dict has no key {describe(key)}{keys}")


def _key_may_miss(operands: Sequence[Value]) -> bool:
    return not all(type(each) is Record and operands[1] in each.keys for each in members(operands[0]))


@primitive(
    "dict_getitem",
    "dict_getitem",
    operator.getitem,
    _GET,
    kind="stateful_eval",
    splits=(0, 1),
    effects=VIEW,
    inert=True,
    raises=_key_may_miss,
    traits={Trait.MOVES, Trait.LOADS, Trait.SUBSCRIPT},
)
def dict_getitem(context: RuleContext, mapping: Value, key: Value) -> Step[Value]:
    if key.holds_references:
        yield from may_call_methods(context, [key], HASHING)
    contents = context.load(mapping)
    if not isinstance(contents, Record | Table):
        raise Unknown("the dict has escaped")
    value, _ = lookup(contents, key)
    if value is NEVER:
        raise missing_key(contents, key) if is_exact_key(key) else Unknown("no key of the dict is known to match")
    return value


@primitive(
    "dict_setitem",
    "dict_setitem",
    operator.setitem,
    _SET,
    kind="stateful_eval",
    effects=_STORES,
    inert=True,
    raises=lambda operands: not (scalar_kind(operands[1]) or is_exact_key(operands[1])),
    traits={Trait.MOVES},
)
def dict_setitem(context: RuleContext, mapping: Value, key: Value, value: Value) -> Step[Value]:
    if key.holds_references:
        yield from may_call_methods(context, [key], HASHING)
    contents = context.load(mapping)
    context.write(mapping, with_entry(contents, key, value) if isinstance(contents, Record | Table) else value)
    return NONE


def _not_subscriptable(contents: Value, action: str) -> Exception:
    cls = class_of(contents)
    plain = (int, float, bool, complex, str, tuple, set, zip, enumerate, reversed, GeneratorType, KEYS, VALUES, ITEMS)
    if contents is NONE or cls or is_plain_function(contents) or real_class(contents) in plain:
        what = cls.name if cls else describe(contents)
        return Fault(TypeError, "none" if contents is NONE else "type", f"{what} does not support {action}")
    return Unknown(f"{action} on {describe(contents)}")


@primitive(
    "getitem",
    "operator.getitem",
    operator.getitem,
    _GET,
    operator.getitem,
    kind="elaborate",
    splits=(0, 1),
    effects=VIEW,
    traits=_SUBSCRIPT,
)
def getitem(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node] | Node:
    owner, index = args
    contents = context.load(owner.type)
    if type(contents) is Array:
        return context.apply(indexing.array_getitem, args)
    if type(contents) is Tensor and getitem in contents.dialect.ops:
        return context.apply(contents.dialect.ops[getitem], args)
    if function := special_method(context, owner.type, "__getitem__"):
        return context.call(function, args)
    match contents:
        case Record() | Table():
            return context.apply(dict_getitem, args)
        case Items(kind) | Many(kind) if kind is list or kind is tuple or type(contents) is Items:
            if _is_slice(index.type):
                return context.apply(sequence_slice, args)
            if index.type is ANY:  # it may be a slice
                raise Unknown("an index is unknown")
            return context.apply(list_getitem if kind is list else core.tuple_getitem, args)
        case Const(real) if id(real) in SUBSCRIPTED:
            return context.apply(SUBSCRIPTED[id(real)], args)
    if scalar_kind(contents) is str or real_class(contents) is range:
        give_up_on_objects(index.type)
        return context.residualize(getitem, args, _immutable_item(contents, index.type))
    if declared := member(real_class(contents) or object, "__getitem__"):
        return context.apply(declared, args)
    raise _not_subscriptable(contents, "indexing")


def _immutable_item(sequence: Value, index: Value) -> Value:
    if is_constant(sequence) and is_constant(index):
        try:
            return abstract(concrete(sequence)[concrete(index)])
        except (IndexError, TypeError, ValueError) as error:
            raise Fault(type(error), "index", str(error)) from None
    if scalar_kind(sequence) is str:
        return STR
    return ANY if index is ANY else Opaque(range, (INT, INT, INT)) if _is_slice(index) else INT


def _assigned_items(node: Apply) -> Sequence[int]:
    """An assignment to a slice of a list takes the items of the value."""
    owner, index = (members(arg.type) for arg in node.args[:2])
    is_slice = any(getattr(each, "kind", None) is slice for each in index)
    return [2] if is_slice and all(getattr(each, "kind", None) is list for each in owner) else []


@primitive(
    "setitem",
    "operator.setitem",
    operator.setitem,
    _SET,
    operator.setitem,
    kind="elaborate",
    effects=OPAQUE,
    traits=_SUBSCRIPT,
    iterates=_assigned_items,
)
def setitem(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    owner, index, value = args
    if function := special_method(context, owner.type, "__setitem__"):
        return (yield from context.call(function, args))
    match contents := context.load(owner.type):
        case Array():
            return (yield from context.apply(indexing.array_setitem, args))
        case Record() | Table():
            return (yield from context.apply(dict_setitem, args))
        case Items(kind) | Many(kind) if kind is list:
            if any(option is ANY for option in members(index.type)):
                raise Unknown("an index is unknown")
            if not _is_slice(index.type):
                return (yield from context.apply(list_setitem, args))
            context.write(
                owner.type, _spliced(contents, index.type, (yield from context.aside(collect(context, value.type))))
            )
            return context.residualize(setitem, args, NONE)
    if declared := member(real_class(contents) or object, "__setitem__"):
        return (yield from context.apply(declared, args))
    raise _not_subscriptable(contents, "item assignment")


def _spliced(items: Items | Many, index: Value, new: Items | Many) -> Value:
    if isinstance(items, Items) and isinstance(new, Items) and is_constant(index):
        changed = list(items.items)
        try:
            changed[concrete(index)] = new.items
        except (TypeError, ValueError) as error:
            raise Fault(type(error), "value", str(error)) from None
        return Items(list, tuple(changed))
    return Many(list, join(as_many(items).item, as_many(new).item))


@primitive(
    "delitem",
    "operator.delitem",
    operator.delitem,
    Syntax("delitem"),
    kind="stateful_eval",
    effects=OPAQUE,
    traits=_SUBSCRIPT,
)
def delitem(context: RuleContext, owner: Value, index: Value) -> Value | Step[Value]:
    match contents := context.load(owner):
        case Record() | Table():
            if is_exact_key(index) and lookup(contents, index)[0] is NEVER:
                raise missing_key(contents, index)
            context.write(owner, without_entry(contents, index))
        case Items(kind, items) if kind is list and is_constant(index):
            if not _is_slice(index):
                item_of(contents, index)
            changed = list(items)
            del changed[concrete(index)]
            context.write(owner, Items(list, tuple(changed)))
        case Items(kind) | Many(kind) if kind is list:
            context.write(owner, Many(list, as_many(contents).item))
        case Instance(cls) if cls.is_described and (function := special_method(context, owner, "__delitem__")):
            return context.call_values(function.type, owner, index)
        case Instance():
            raise Unknown("an item of an object is deleted")
        case _:
            raise _not_subscriptable(contents, "item deletion")
    return NONE
