"""Containers made from others, and the equality of values."""

from typing import Any

from anfer import limits
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.functions import Function
from anfer.analysis.lattice.order import as_many, as_table, join, sampled, samples_of
from anfer.analysis.lattice.values import (
    Array,
    Const,
    Items,
    Many,
    NamespaceValue,
    Record,
    Table,
    Value,
    members,
    size_of,
)
from anfer.ops.python.library import real_class
from anfer.ops.python.objects.classes import class_of


def repeated(sequence: Value, count: Value) -> Value | None:
    times = size_of(count) if type(count) is not Array or count.scalar else None
    if times is None or not isinstance(sequence, Items | Many) or sequence.kind not in (tuple, list):
        return None
    if isinstance(sequence, Items) and isinstance(times, int) and len(sequence.items) * times <= limits.FOLDED_ITEMS:
        return Items(sequence.kind, sequence.items * max(times, 0))
    many = as_many(sequence)
    return Many(many.kind, many.item, many.length * sizes.maximum(times, 0))


def concatenation(kind: Any, a: Items | Many, b: Items | Many) -> Value:
    if isinstance(a, Items) and isinstance(b, Items) and len(a.items) + len(b.items) <= limits.FOLDED_ITEMS:
        return Items(kind, a.items + b.items)
    left, right = as_many(a), as_many(b)
    return sampled(kind, join(left.item, right.item), left.length + right.length, samples_of(left) | samples_of(right))


def merged(a: Record | Table, b: Record | Table) -> Value:
    if isinstance(a, Record) and isinstance(b, Record):
        entries = dict(zip(a.keys, a.values)) | dict(zip(b.keys, b.values))
        return Record(tuple(entries), tuple(entries.values()))
    left, right = as_table(a), as_table(b)
    return Table(join(left.key, right.key), join(left.value, right.value))


def equality(a: Value, b: Value) -> bool | None:
    """`a == b`, where that is a plain truth value."""
    answers = {_equality(p, q) for p in members(a) for q in members(b)}
    return answers.pop() if len(answers) == 1 else None


def _equality(a: Value, b: Value) -> bool | None:
    if type(a) is Const and type(b) is Const:
        return bool(a.value == b.value) if a.value == a.value else None  # containers find a NaN by identity
    if (p := size_of(a)) is not None and (q := size_of(b)) is not None:
        return sizes.equal(p, q)
    if type(a) is Items and type(b) is Items:
        if (a.kind is list) != (b.kind is list) or len(a.items) != len(b.items):
            return None if class_of(a) or class_of(b) else False
        answers = set(map(equality, a.items, b.items))
        return False if False in answers else None if None in answers else True
    if isinstance(a, NamespaceValue) and isinstance(b, NamespaceValue):
        return a is b
    groups = {_comparable_group(a), _comparable_group(b)}
    return False if len(groups) == 2 and None not in groups else None


def _comparable_group(value: Value) -> object:
    """Values of different groups are never equal."""
    kind = real_class(value)
    if kind in (bool, int, float, complex):
        return float
    return (
        Function
        if isinstance(value, Function)
        else kind
        if kind in (str, bytes, tuple, list, dict, type(None))
        else None
    )
