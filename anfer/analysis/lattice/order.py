"""Join, order and widening of abstract values.

`Any` absorbs everything but references: a write through `Any | list` may reach the list, so the list stays.
"""

import operator
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import reduce
from typing import Any

from anfer import limits
from anfer.analysis.lattice.caches import remembered
from anfer.analysis.lattice.functions import Closure, Partial, Transformed
from anfer.analysis.lattice.identities import identities_in, substitute
from anfer.analysis.lattice.sizes import UNKNOWN, Size, has_no_number, less
from anfer.analysis.lattice.values import (
    ANY,
    NEVER,
    UNBOUND,
    Array,
    Const,
    Instance,
    Items,
    Many,
    Opaque,
    Record,
    Ref,
    Scalar,
    Shaped,
    Table,
    Tensor,
    Union,
    Value,
    inside,
    members,
    scalar_kind,
)

_SERIAL = operator.attrgetter("serial")


def join(a: Value, b: Value) -> Value:
    if a is b or b is NEVER:
        return a
    return b if a is NEVER else _join(a, b)


@remembered
def _join(a: Value, b: Value) -> Value:
    return join_all((a, b))


def join_all(values: Iterable[Value], keep: int = limits.UNION_MEMBERS) -> Value:
    """The least value that includes them all. More than `keep` members of one family merge."""
    distinct = dict.fromkeys([member for value in values for member in members(value)])
    if ANY in distinct:
        distinct = {member: None for member in distinct if member is ANY or _outlasts_any(member)}
    if len(distinct) < 2:
        return next(iter(distinct), NEVER)
    kept: list[Value] = []
    families: dict[Hashable, list[Value]] = {}
    for member in distinct:  # references never merge, and there may be hundreds
        (kept if type(member) is Ref else families.setdefault(_family(member), [])).append(member)
    kept += [member for family in families.values() for member in _reduce(family, keep)]
    return kept[0] if len(kept) == 1 else Union(tuple(sorted(kept, key=_SERIAL)))


@remembered
def _outlasts_any(value: Value) -> bool:
    """Whether it stays beside `Any` in a union. So does an array whose writes users' domains follow."""
    if value.holds_references or value is UNBOUND:
        return True
    return any(type(part) is Array and part.facts and part.facts.origins for part in inside(value))


@remembered
def _family(value: Value) -> Hashable:
    """Members of one family can merge into a single value that is not a union."""
    match value:
        case Array(dtype):
            return Array, dtype
        case Tensor(dtype, _, dialect):
            return dialect, dtype
        case Items(kind) | Many(kind):
            return Items, kind
        case Record() | Table():
            return dict
        case Instance(kind):
            return Instance, kind
        case Opaque(kind, fields):
            return Opaque, kind, len(fields)
        case Closure(graph):
            return graph
        case Partial(_, args, keywords, method):
            return Partial, len(args), keywords, method
        case Transformed():
            return Transformed
    return scalar_kind(value) or value


def _reduce(family: list[Value], keep: int) -> list[Value]:
    """The members of a family that stay apart in a union."""
    if len(family) == 1:
        return family
    if any(map(identities_in, family)):
        family = _with_shared_identities(family)
    apart = list(_merged_by(_outline, family).values())
    if len(apart) <= 4 * limits.UNION_MEMBERS:
        apart = [a for a in apart if not any(b is not a and includes(b, a) for b in apart)]
    if len(apart) <= keep or isinstance(apart[0], Closure) or (isinstance(apart[0], Partial) and keep > 1):
        return apart
    if isinstance(apart[0], Shaped):
        ranks = _merged_by(_widening_outline, apart)
        if len(ranks) <= limits.UNION_MEMBERS and None not in ranks:
            return list(ranks.values())
    return [reduce(_merge, apart)]


def _with_shared_identities(family: list[Value]) -> list[Value]:
    """Numbers and arrays do not stay apart for an identity that only some of them have."""
    if family[0].parts:
        return family
    shared = frozenset.intersection(*map(identities_in, family))
    return [substitute(member, dict.fromkeys(identities_in(member) - shared, UNKNOWN)) for member in family]


def _merged_by(key_of: Callable[[Value], Hashable], family: list[Value]) -> dict[Hashable, Value]:
    groups: dict[Hashable, Value] = {}
    for member in family:
        key = key_of(member)
        groups[key] = _merge(groups[key], member) if key in groups else member
    return groups


def _outline(value: Value) -> Hashable:
    """Members of a family with one outline always merge."""
    match value:
        case Shaped(_, shape):
            return shape
        case Items(kind, items) if kind is not list:
            return len(items)
        case Closure(_, captured):
            return captured is None
        case Partial(callee):
            return _family(callee)
    return value if scalar_kind(value) in (int, str) and type(value) is not Scalar else None


def _merge(a: Any, b: Any, combine: Any = join) -> Value:
    """One value for two members of a family. `combine` merges their parts."""
    if kind := scalar_kind(a):
        return Scalar(kind, _merge_facts(a, b, combine))
    if isinstance(a, Shaped):
        shape = None
        if a.shape is not None and b.shape is not None and len(a.shape) == len(b.shape):
            shape = tuple(map(_merge_sizes, a.shape, b.shape))
        last = a.last if a.last == b.last else ()
        if not isinstance(a, Array):
            return a.with_shape(shape, last)
        scalar, known = a.scalar if a.scalar == b.scalar else None, a.known if a.known is b.known else None
        return Array(a.dtype, shape, scalar, known, _merge_facts(a, b, combine), last)
    if type(a) is Instance and a.names != b.names:
        names = tuple(sorted({*a.names, *b.names}))
        left, right = (dict(zip(side.names, side.values)) for side in (a, b))
        return Instance(a.kind, names, tuple(combine(left.get(n, UNBOUND), right.get(n, UNBOUND)) for n in names))
    if type(a) in (Items, Many) and not (type(a) is type(b) is Items and len(a.items) == len(b.items)):
        a, b = as_many(a), as_many(b)
        return sampled(a.kind, combine(a.item, b.item), _merge_sizes(a.length, b.length), samples_of(a) & samples_of(b))
    if type(a) in (Record, Table) and not (type(a) is type(b) is Record and a.keys == b.keys):
        return _merge_dicts(a, b, combine)
    merged: Value = a.rebuild(list(map(combine, a.parts, b.parts)))
    return merged


def _merge_dicts(a: Record | Table, b: Record | Table, combine: Any) -> Table:
    key, value = map(combine, as_table(a).parts, as_table(b).parts)
    keys = sorted({*a.keys, *b.keys}, key=_SERIAL)
    if not (lists_keys(a) and lists_keys(b)) or len(keys) > limits.OPTIONAL_KEYS:
        return Table(key, value)
    left, right = (dict(zip(side.keys, side.values)) for side in (a, b))
    return Table(key, value, tuple(keys), tuple(combine(left.get(k, NEVER), right.get(k, NEVER)) for k in keys))


def lists_keys(mapping: Record | Table) -> bool:
    return isinstance(mapping, Record) or bool(mapping.keys)


def _merge_sizes(a: Size, b: Size) -> Size:
    return a if a == b else UNKNOWN


def _merge_facts(a: Value, b: Value, combine: Any) -> Any:
    facts = getattr(a, "facts", None) or getattr(b, "facts", None)
    merged = facts and facts.merged(a, b, widening=combine is not join)
    return merged if merged and (merged.known or merged.origins) else None


def as_many(sequence: Items | Many) -> Many:
    if isinstance(sequence, Many):
        return sequence
    return sampled(sequence.kind, join_all(sequence.items), len(sequence.items), samples_of(sequence))


def samples_of(sequence: Items | Many) -> frozenset[tuple[Size, ...]]:
    """The shapes of some arrays that the sequence certainly holds."""
    if isinstance(sequence, Many) and (sequence.samples or not less(0, sequence.length)):
        return sequence.samples
    shapes = [item.shape for item in sequence.parts if type(item) is Array and item.shape is not None]
    return frozenset([shape for shape in shapes if not any(map(has_no_number, shape))])


def is_ragged(value: Value) -> bool:
    return type(value) is Many and len(value.samples) > 1


def sampled(kind: Any, item: Value, length: Size, samples: frozenset[tuple[Size, ...]]) -> Many:
    """Samples are kept only where they say more than the rest does."""
    plain = Many(kind, item, length)
    if not samples or kind not in (list, tuple) or (length is UNKNOWN and samples == {()}) or samples_of(plain):
        return plain
    return Many(kind, item, length, samples)


def as_table(mapping: Record | Table) -> Table:
    """With one type for all keys and one for all values."""
    if isinstance(mapping, Table):
        return Table(mapping.key, mapping.value)
    return Table(join_all(mapping.keys), join_all(mapping.values))


def includes(wide: Value, narrow: Value) -> bool:
    """Whether every run-time value of `narrow` is one of `wide`."""
    if wide is narrow or narrow is NEVER:
        return True
    if type(narrow) is Union:
        return all(includes(wide, member) for member in narrow.members)
    if type(wide) is Union:
        return narrow in wide.members or any(includes(member, narrow) for member in wide.members)
    if wide is ANY:
        return not _outlasts_any(narrow)
    if _family(wide) != _family(narrow):
        return False
    match wide, narrow:
        case Scalar(_, facts), _:
            return _covers(facts, narrow)
        case Array(_, shape, scalar, known, facts, last), Array():
            fits = scalar in (None, narrow.scalar) and known in (None, narrow.known) and last in ((), narrow.last)
            fits &= wide.dtype is None or narrow.dtype is not None  # to NumPy, None equals float64
            return fits and _includes_shape(shape, narrow.shape) and _covers(facts, narrow)
        case Tensor(_, shape, _, last, strides, subclass), Tensor():
            fits = last in ((), narrow.last) and strides in (None, narrow.strides) and subclass in ("", narrow.subclass)
            return fits and _includes_shape(shape, narrow.shape)
        case Many(_, item, length, samples), Items() | Many():
            if samples and not samples <= samples_of(narrow):
                return False
            count = len(narrow.items) if isinstance(narrow, Items) else narrow.length
            return length in (UNKNOWN, count) and all(includes(item, part) for part in narrow.parts)
        case Table(_, _, keys, values), Record() | Table() if keys:
            allowed = dict(zip(keys, values))
            return lists_keys(narrow) and all(
                includes(allowed.get(k, NEVER), v) for k, v in zip(narrow.keys, narrow.values)
            )
        case Table(key, value), Record(keys, values):
            return all(includes(key, k) for k in keys) and all(includes(value, v) for v in values)
        case Table(key, value), Table():
            return includes(key, narrow.key) and includes(value, narrow.value)
        case Instance(_, names, values), Instance():
            fields = dict(zip(narrow.names, narrow.values))
            return all(includes(v, fields.pop(n, UNBOUND)) for n, v in zip(names, values)) and not fields
        case Record(keys), Record() if keys != narrow.keys:
            return False
    if type(wide) is not type(narrow) or not wide.parts or len(wide.parts) != len(narrow.parts):
        return False
    return all(map(includes, wide.parts, narrow.parts))


def _covers(facts: Any, value: Value) -> bool:
    """An array with no facts has no known origin either, so it does not stand for one whose writes are followed."""
    theirs = getattr(value, "facts", None)
    return bool(facts.covers(value) if facts else not (theirs and theirs.origins))


def _includes_shape(wide: Sequence[Size] | None, narrow: Sequence[Size] | None) -> bool:
    if wide is None or narrow is None:
        return wide is None
    return len(wide) == len(narrow) and all(a is UNKNOWN or a == b for a, b in zip(wide, narrow))


def widen(old: Value, new: Value) -> Value:
    """Like `join`, but every chain of widenings ends.

    Constants and sizes that differ become unknown at once, a family has a bounded number of members, and a value
    that deepens is cut off. A value that holds references is bounded first, by `calls.recursion.bounded_widening`.
    """
    if includes(old, new):
        return old
    if old is NEVER:
        return new
    if new.depth > max(old.depth, limits.GROWING_DEPTH) and not new.holds_references:
        return join(old, ANY)
    previous = {(_family(member), _widening_outline(member)): member for member in members(old)}
    for member in members(new):
        key = _family(member), _widening_outline(member)
        if not includes(old, member):
            previous[key] = _merge(previous[key], member, widen) if key in previous else member
    return join_all([*members(old), *previous.values()])


def _widening_outline(value: Value) -> Hashable:
    """Coarser than `_outline`: all arrays of one rank merge, and all constants of one class."""
    if isinstance(value, Shaped):
        return None if value.shape is None else len(value.shape)
    return None if scalar_kind(value) else _outline(value)


def erase(value: Value) -> Value:
    """The value without its numeric constants."""
    match value:
        case Const(constant) if type(constant) in (bool, int, float, complex):
            return Scalar(type(constant))
        case Array(dtype, shape, scalar, known, facts) if known is not None:
            return Array(dtype, shape, scalar, None, facts)
    return value.map(erase)
