"""Iterables and iterators.

An iterator is an object in the store: `Opaque(kind, (untouched, *sources))`. Its sources are containers that can be
read again, so a loop over `zip(xs, ys)` sees what its body writes to `xs`. Once an iterator has been used,
`untouched` is no longer True: it counts the calls of `next`, or is False if only the type of the items is known.
"""

import itertools
import types
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from anfer import limits
from anfer.analysis.calls.resumable import keep_native
from anfer.analysis.context import RuleContext, Step
from anfer.analysis.frames import Elements
from anfer.analysis.heap.store import Watchpoint
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.caches import remembered
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.order import as_table, join, join_all
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import (
    ANY,
    FALSE,
    INT,
    NEVER,
    NONE,
    STR,
    TRUE,
    Array,
    Const,
    Instance,
    Items,
    Many,
    Opaque,
    Record,
    Ref,
    Table,
    Union,
    Value,
    integer,
    members,
    scalar_kind,
    size_of,
    tuple_of,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.services.errors import catching
from anfer.analysis.services.interleaving import assume_unchanged, footprint
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Node
from anfer.ir.primitive import BY_KEY, EVERY, Effects
from anfer.ops.array.shapes import range_length
from anfer.ops.declare import ITERATES_LAZILY, function, member, method
from anfer.ops.numpy.common.operands import as_size, element, give_up_on_objects
from anfer.ops.python.library import is_plain_function, position_of, real_class
from anfer.ops.python.objects.attributes import special_method
from anfer.ops.python.objects.classes import class_of
from anfer.ops.python.protocols.generators import Headed, run_generator
from anfer.ops.python.protocols.interleaving import watch

_EMPTY: dict[object, object] = {}
KEYS, VALUES, ITEMS = type(_EMPTY.keys()), type(_EMPTY.values()), type(_EMPTY.items())
ITERATORS = frozenset({Iterator, zip, enumerate, reversed, types.GeneratorType})
_UNKNOWN = Elements(UNKNOWN, ANY, lambda index: ANY)
_ZERO = Const(0)
_WRAPS = Effects(reads=False, aliases=EVERY)


class Tailed:
    """The `Opaque` kind of items of which the last differs: (a tuple of the others, the last)."""


def iterator(context: RuleContext, *sources: Value, kind: type = Iterator) -> Value:
    return context.allocate(Opaque(kind, (TRUE, *sources)))


def take(context: RuleContext, iterable: Value, eager: bool = False, owner: Value | None = None) -> Step[Value]:
    """Start iterating. Gives a value for `elements`; an iterator counts as used from here on.

    `eager` promises that no other code runs before the last item has been taken.
    """
    if type(iterable) is Union:
        options = yield from context.either([take(context, member, eager) for member in iterable.members])
        return join_all(option for option in options if option)
    contents = context.load(iterable)
    if start := special_method(context, iterable, "__iter__"):
        made = yield from context.call_values(start.type, iterable)
        if class_of(context.load(made)):
            return (yield from _stepped(context, iterable, eager, "__next__", made))
        return (yield from take(context, made, eager, iterable))
    if type(contents) is Instance and special_method(context, iterable, "__getitem__"):
        return (yield from _stepped(context, iterable, eager, "__getitem__", iterable, INT))
    if type(contents) is Opaque and contents.kind in ITERATORS and type(iterable) in (Ref, Opaque):
        return (yield from _take_iterator(context, iterable, contents, eager, owner or iterable))
    if isinstance(contents, Items | Many | Record | Table) or scalar_kind(contents) in (str, bytes):
        return iterable
    if type(contents) is Array:
        if contents.shape == ():
            raise Fault(TypeError, "type", f"{describe(contents)} has rank 0, and cannot be iterated")
        return iterable
    if type(contents) is Opaque and contents.kind in (range, KEYS, VALUES, ITEMS):
        return iterable
    if type(contents) is Opaque and contents.kind is np.flatiter and contents.fields:
        return Many(tuple, elements(context, contents.fields[0]).item)  # its position is not followed
    if declared := member(real_class(contents) or object, "__iter__"):
        return (yield from take(context, (yield from context.apply_values(declared, iterable)), eager))
    keep_native(context, contents)
    if contents is NONE or scalar_kind(contents) or is_plain_function(contents):
        raise Fault(TypeError, "none" if contents is NONE else "type", f"{describe(contents)} cannot be iterated")
    return context.unknown(f"the items of {describe(contents)} are not known", iterable)


@remembered
def _listed(items: tuple[Value, ...]) -> Elements:
    general = join_all(items)
    return Elements(len(items), general, lambda i: items[i] if isinstance(i, int) and i < len(items) else general, True)


def _take_iterator(context: RuleContext, source: Value, contents: Opaque, eager: bool, owner: Value) -> Step[Value]:
    untouched, *sources = contents.fields
    alone = "an iterator has one consumer at a time", context.site().span
    if not eager and context.is_refuted(alone):
        untouched = FALSE
    if contents.kind is types.GeneratorType:
        taken = Opaque(Iterator, (untouched, (yield from run_generator(context, sources[0], eager, owner))))
    else:
        taken = Opaque(contents.kind, (untouched, *sources))
    context.write(source, Opaque(contents.kind, (FALSE, *sources)))
    if not eager and untouched is not FALSE and type(source) is Ref:
        assume_unchanged(context, [source], Watchpoint(alone, position_of(source), exact=True))
    return taken


def _stepped(context: RuleContext, owner: Value, eager: bool, name: str, source: Value, *args: Value) -> Step[Value]:
    """The items of an object whose method is called until it raises. The store covers any number of calls."""
    from anfer.ops.python.protocols.callbacks import call_repeatedly  # it imports this module

    step = special_method(context, source, name)
    assumption = "iterator", class_of(context.load(source))
    if step is None or context.is_refuted(assumption):
        return context.unknown("an iterator shares changing state with its consumer", source)
    with footprint(context) as done:
        calls = call_repeatedly(context, name, step.type, source, *args)
        item = yield from catching(context, calls, [Const(LookupError)])
    if not eager:
        watch(context, assumption, owner, done, [source])
    return Many(tuple, item)


def _alike(length: Size, item: Value) -> Elements:
    return Elements(length, item, lambda index: item)


def elements(context: RuleContext, taken: Value) -> Elements:
    """The items of what `take` gave, as the store has them now."""
    match contents := context.load(taken):
        case Items(_, items) | Record(items):
            return _listed(items)
        case Many(_, item, length):
            return _alike(length, item)
        case Table(key):
            return _alike(UNKNOWN, key)
        case Array(dtype, shape):
            item = context.item_of(contents, element(dtype, shape[1:] if shape else None))
            return _alike(shape[0] if shape else UNKNOWN, item)
        case Const(str(text)) if len(text) <= limits.RANGE_TRIPS:
            return _listed(tuple(map(Const, text)))
        case Union(options):
            each = [elements(context, option) for option in options]
            length = each[0].length if len({e.length for e in each}) == 1 else UNKNOWN

            def at(index: Size) -> Value:
                return join_all(e.at(index) for e in each if sizes.less(index, e.length) is not False)

            return Elements(length, join_all(e.item for e in each), at, any(e.listed for e in each))
        case Opaque(kind, fields) if kind is range:
            numbers = _range(*fields)
            return Elements(numbers.length, context.item_of(contents, numbers.item), numbers.at)
        case Opaque(kind, (first, rest)) if kind is Headed:
            every = elements(context, rest)
            return Elements(every.length, every.item, lambda index: first if index == 0 else every.item)
        case Opaque(kind, (Many(_, usual, count), last)) if kind is Tailed:
            by_position = {True: usual, False: last, None: join(usual, last)}
            return Elements(count + 1, by_position[None], lambda index: by_position[sizes.less(index, count)])
        case Opaque(kind, (mapping,)) if kind in (KEYS, VALUES, ITEMS):
            return _view(kind, context.load(mapping))
        case Opaque(kind, (untouched, *sources)) if kind in ITERATORS:
            found = _combined(context, kind, sources)
            if (skipped := taken_so_far(untouched)) and isinstance(found.length, int) and found.listed:
                return _listed(tuple(map(found.at, range(skipped, found.length))))
            return found if untouched is TRUE else _alike(UNKNOWN, found.item)
    kind = scalar_kind(contents)
    return _alike(UNKNOWN, STR if kind is str else INT) if kind else _UNKNOWN


def taken_so_far(untouched: Value) -> int | None:
    if type(untouched) is Const and type(untouched.value) is int:
        return untouched.value
    return 0 if untouched is TRUE else None


def _range(*bounds: Value) -> Elements:
    start, stop, step = (UNKNOWN if (size := size_of(bound)) is None else size for bound in bounds)
    return Elements(range_length(start, stop, step), INT, lambda index: integer(start + step * index))


def _view(kind: type, mapping: Value) -> Elements:
    if not isinstance(mapping, Record | Table):
        return _alike(UNKNOWN, tuple_of(ANY, ANY) if kind is ITEMS else ANY)
    pairs = zip(mapping.keys, mapping.values) if isinstance(mapping, Record) else [as_table(mapping).parts]
    items = [tuple_of(*pair) if kind is ITEMS else pair[kind is VALUES] for pair in pairs]
    empty = isinstance(mapping, Table) and NEVER in mapping.parts
    return _listed(tuple(items)) if isinstance(mapping, Record) else _alike(UNKNOWN, NEVER if empty else items[0])


def _combined(context: RuleContext, kind: type, sources: Sequence[Value]) -> Elements:
    if kind is enumerate:
        first = size_of(sources[1])
        parts = [
            Elements(UNKNOWN, INT, lambda i: integer(UNKNOWN if first is None else first + i)),
            elements(context, sources[0]),
        ]
        length = parts[1].length
    else:
        parts = [elements(context, source) for source in sources]
        length = parts[0].length if parts else 0
        for part in parts[1:]:
            length = sizes.minimum(length, part.length)
    if kind is reversed:
        return Elements(length, parts[0].item, lambda i: parts[0].at(length - 1 - i), parts[0].listed)
    if kind is Iterator:
        return parts[0]

    def row(items: list[Value]) -> Value:
        return NEVER if NEVER in items else tuple_of(*items)

    listed = any(part.listed for part in parts)
    return Elements(length, row([p.item for p in parts]), lambda i: row([p.at(i) for p in parts]), listed)


def start_iterating(context: RuleContext, iterable: Value) -> Step[Callable[[], Elements]]:
    taken = ANY if iterable is NEVER else (yield from take(context, iterable))
    return lambda: elements(context, taken)


def collect(context: RuleContext, iterable: Value, kind: type = tuple, eager: bool = True) -> Step[Items | Many]:
    """All the items, as the contents of a tuple or a list."""
    found = elements(context, (yield from take(context, iterable, eager)))
    limit = limits.FOLDED_ITEMS if found.listed else limits.COLLECTED_ITEMS
    if isinstance(found.length, int) and found.length <= limit:
        return Items(kind, tuple([found.at(i) for i in range(found.length)]))
    return Many(kind, found.item, found.length)


def common_length(value: Value) -> int | None:
    """Of a union of tuples of several classes, as when a named tuple has replaced a plain one on some path."""
    lengths = {len(each.items) if type(each) is Items and each.kind is not list else None for each in members(value)}
    return lengths.pop() if len(lengths) == 1 else None


def item_at(context: RuleContext, iterable: Node, index: Node) -> Step[Node | None]:
    """Index an iterable, looking through a `zip` or the like that was written in place and so has no other user."""
    contents = context.load(iterable.type)
    if type(contents) is Record and type(index) is Constant:
        return context.node_for(contents.keys[index.value])
    if type(contents) is Opaque and contents.kind is range and type(index) is Constant:
        item = _range(*contents.fields).at(index.value)
        return context.node_for(item) if type(item) is Const else None
    if (
        type(contents) in (Items, Array)
        or getattr(contents, "kind", None) in (tuple, list)
        or scalar_kind(contents) is str
        or common_length(contents) is not None
    ):
        overrides = itertools.product(members(iterable.type), ("__iter__", "__getitem__"))
        if any(special_method(context, each, name) for each, name in overrides):
            return None
        return (yield from context.apply(BY_KEY["operator.getitem"], [iterable, index]))
    if type(iterable) is not Apply or iterable.name or iterable.keywords or type(index) is not Constant:
        return None
    source, position = iterable.primitive, index.value
    if source is reversed_ and isinstance(length := elements(context, contents).length, int):
        index = context.constant(length - 1 - position)
    elif source not in (zip_, enumerate_, dict_keys, dict_values, dict_items):
        return None
    parts = []
    for arg in iterable.args[: None if source is zip_ else 1]:
        if (part := (yield from item_at(context, arg, index))) is None:
            return None
        parts.append(part)
    if source is enumerate_:
        count = _combined(context, enumerate, contents.parts[1:]).at(position).parts[0]
        if type(count) is not Const:
            return None
        parts.insert(0, context.node_for(count))
    elif source in (dict_values, dict_items):
        parts.append((yield from context.apply(BY_KEY["operator.getitem"], [iterable.args[0], parts[0]])))
    return (
        parts[-1]
        if source in (reversed_, dict_keys, dict_values)
        else (yield from context.apply(core.make_tuple, parts))
    )


def _may_not_be_iterable(operands: Sequence[Value]) -> bool:
    return not all(
        type(value) in (Items, Many, Record, Table, Opaque, Const) or (type(value) is Array and value.shape)
        for value in operands
    )


_LAZY: dict[str, Any] = {
    "kind": "stateful_eval",
    "splits": (),
    "effects": _WRAPS,
    "raises": _may_not_be_iterable,
    **ITERATES_LAZILY,
}


@function(zip, **_LAZY)
def zip_(context: RuleContext, *iterables: Value, strict: Value = FALSE) -> Step[Value]:
    sources = []
    for iterable in iterables:
        sources.append((yield from take(context, iterable)))
    return iterator(context, *sources, kind=zip)


@function(enumerate, **_LAZY)
def enumerate_(context: RuleContext, iterable: Value, start: Value = _ZERO) -> Step[Value]:
    give_up_on_objects(start)
    return iterator(context, (yield from take(context, iterable)), start, kind=enumerate)


@function(reversed, **_LAZY)
def reversed_(context: RuleContext, sequence: Value, /) -> Step[Value]:
    if class_of(context.load(sequence)):
        raise Unknown("reversed() of an object")
    return iterator(context, (yield from take(context, sequence)), kind=reversed)


@function(
    range,
    raises=lambda operands: None in map(size_of, operands) or (len(operands) == 3 and type(operands[2]) is not Const),
)
def range_(*bounds: Value) -> Value:
    if not 1 <= len(bounds) <= 3:
        raise Fault(TypeError, "arity", f"range() takes 1 to 3 arguments, not {len(bounds)}")
    known = [as_size(bound, "a bound of range()") for bound in bounds]
    start, stop, step = (0, *known, 1) if len(known) == 1 else (*known, 1)[:3]
    if step == 0:
        raise Fault(ValueError, "value", "the step of range() is zero")
    return Opaque(range, (integer(start), integer(stop), integer(step)))


def _declare_view(name: str, kind: type) -> object:
    return method(dict, name, kind="stateful_eval", effects=_WRAPS, raises=lambda operands: False)(
        lambda context, mapping: Opaque(kind, (mapping,))
    )


dict_keys, dict_values, dict_items = (
    _declare_view(*view) for view in (("keys", KEYS), ("values", VALUES), ("items", ITEMS))
)


@core.make_iterator.stateful_rule
def _iter(context: RuleContext, iterable: Value) -> Step[Value]:
    contents = context.load(iterable)
    if type(contents) is Opaque and contents.kind in ITERATORS:
        return iterable
    taken = yield from take(context, iterable)
    return ANY if taken is ANY else iterator(context, taken)
