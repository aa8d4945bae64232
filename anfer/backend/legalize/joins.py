"""Taking values apart into the leaves of a form, where paths meet, and putting them together again afterwards."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations
from typing import Any

from attrs import Factory, define, frozen

from anfer.analysis.constants import constant
from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.analysis.lattice.values import INT, Array, Many, Value
from anfer.analysis.reporting.faults import Unknown
from anfer.backend.legalize.arrays import Arrays
from anfer.backend.legalize.forms import (
    Cases,
    Compound,
    Form,
    Leaf,
    Place,
    Same,
    Series,
    case_of,
    form_of,
    general,
    merged,
)
from anfer.backend.legalize.memory import (
    Bundle,
    Choice,
    Columns,
    Object,
    View,
    from_parts,
    objects_in,
    parts_of,
    with_partners,
)
from anfer.ir.graph import Constant, Node
from anfer.ops import array
from anfer.ops.array.declaring import as_tensor, tensor

_ABSENT = object()  # stands for the options of a `Choice` that it cannot be


@define
class Flat:
    """A value taken apart: a node for each leaf of its form, and for each place the objects that it was."""

    nodes: list[Node] = Factory(list)
    sources: list[set[Object]] = Factory(list)


@frozen
class Sharing:
    """Which of the places in a form may be which older object, and which may be one another."""

    older: frozenset[tuple[int, Object]] = frozenset()
    pairs: frozenset[tuple[int, int]] = frozenset()

    def including(self, sources: Sequence[set[Object]], born: int) -> "Sharing":
        reach = [with_partners(each) for each in sources]
        older = {(at, each) for at, objects in enumerate(reach) for each in objects if each.born <= born}
        pairs = {(a, b) for a, b in combinations(range(len(reach)), 2) if not reach[a].isdisjoint(sources[b])}
        return Sharing(self.older | older, self.pairs | pairs)


def leaf_types(form: Form | None) -> list[Value]:
    """As their dialects know them."""
    match form:
        case Leaf(value):
            return [value]
        case Cases(options):
            return [INT, *leaf_types(Compound(tuple, options))]
        case Compound(_, parts):
            return [value for part in parts for value in leaf_types(part)]
        case Place(inner):
            return leaf_types(inner)
        case Series(item):
            return [INT, *[Many(tuple, core_type(value)) for value in leaf_types(item)]]
    return []


def core_type(value: Value) -> Value:
    return value if isinstance(value, Many) else tensor(*as_tensor(value))


@define
class Joins(Arrays):
    def flattened(self, form: Form, value: Any) -> Flat:
        self._flatten(form, value, flat := Flat())
        return flat

    def _flatten(self, form: Form, value: Any, flat: Flat) -> None:
        missing = value is _ABSENT
        match form:
            case Leaf(wanted):
                flat.nodes.append(self.placeholder(wanted) if missing else self._leaf(value, wanted))
            case Compound(_, parts):
                for part, item in zip(parts, whole.items if (whole := parts_of(value)) else [_ABSENT] * len(parts)):
                    self._flatten(part, item, flat)
            case Place(inner):
                flat.sources.append({value} if isinstance(value, Object) else objects_in(value))
                self._flatten(inner, self.memory.read(value) if isinstance(value, Object) else value, flat)
            case Cases(options):
                tag, given = self._tagged(value, list(map(case_of, options)))
                flat.nodes.append(self._leaf(tag, INT))
                for at, option in enumerate(options):
                    self._flatten(option, given.get(at, _ABSENT), flat)
            case Series(item):
                listed = self.as_columns(Bundle(list, ()) if missing else value, item)
                self.memory.read(listed.memory)
                flat.sources.append({listed.memory})
                flat.nodes += [self._leaf(listed.length, INT), *[self.writer.operand(c.node) for c in listed.columns]]

    def _tagged(self, value: Any, cases: list[Any]) -> tuple[Any, dict[int, Any]]:
        """The position of the value's case among these, and what the value is at each position that it may have."""
        if not isinstance(value, Choice):
            at = 0 if value is _ABSENT else cases.index(case_of(form_of(value)))
            return at, {at: value}
        moves = {old: cases.index(case_of(form_of(option))) for old, option in value.options.items()}
        shifts = [(value.tag == old) * (new - old) for old, new in moves.items() if new != old]
        return sum(shifts, value.tag), {new: value.options[old] for old, new in moves.items()}

    def _leaf(self, value: Any, wanted: Value) -> Node:
        writer, (dtype, _) = self.writer, as_tensor(wanted)
        node = writer.operand(self.read(value) if isinstance(value, View) else writer.node(value))
        if type(node) is Constant or node.type is not tensor(dtype, as_tensor(node.type)[1]):
            return writer.emit(array.cast, [node, constant(dtype.name)], tensor(dtype, as_tensor(node.type)[1]))
        return node

    def placeholder(self, wanted: Value) -> Node:
        """Zeros that nothing will read. They have no elements where the type allows, and one row for a named size."""
        shape = tuple(size if isinstance(size, int) else int(size is not UNKNOWN) for size in as_tensor(wanted)[1])
        zero = self._leaf(0, wanted)
        return self.writer.emit(array.broadcast, [zero, constant(shape)], core_type(wanted)) if shape else zero

    def rebuilt(self, form: Form, nodes: Sequence[Node], sharing: Sharing) -> tuple[Any, list[Object]]:
        """The value whose leaves are these nodes, and its places."""
        places: list[Object] = []
        value = self._rebuild(form, iter(nodes), places)
        for at, older in sharing.older:
            self.memory.pair(places[at], older)
        for a, b in sharing.pairs:
            self.memory.pair(places[a], places[b])
        return value, places

    def _rebuild(self, form: Form, nodes: Iterator[Node], places: list[Object]) -> Any:
        writer = self.writer
        match form:
            case Same(value):
                return value
            case Leaf(value):
                return writer.term(writer.stand_in(next(nodes), value))
            case Compound(kind, parts):
                return from_parts(kind, [self._rebuild(part, nodes, places) for part in parts])
            case Cases(options):
                tag = self._rebuild(Leaf(INT), nodes, places)
                return Choice(tag, {at: self._rebuild(option, nodes, places) for at, option in enumerate(options)})
        places.append(place := self.memory.allocate(None))
        if isinstance(form, Series):
            length = self._rebuild(Leaf(INT), nodes, places)
            return Columns(form.item, length, tuple(writer.term(next(nodes)) for _ in leaf_types(form.item)), place)
        place.contents = self._rebuild(form.contents, nodes, places)
        is_array = isinstance(form.contents, Leaf) and isinstance(form.contents.type, Array)
        return View(place, place.contents.node.type) if is_array else place

    # Lists whose length is not a constant.

    def as_columns(self, contents: Bundle | Columns, item: Form | None = None) -> Columns:
        """`item` is the form that the items will come to have, if that is known."""
        if isinstance(contents, Columns) and contents.item is not None:
            if item is not None and _outline(item) != _outline(contents.item):
                raise Unknown("a list whose items differ in their types")
            return contents
        items = contents.items if isinstance(contents, Bundle) else ()
        item = item or (reduce(merged, [general(form_of(each)) for each in items]) if items else None)
        empty = tuple(self.writer.term(self.writer.apply(array.empty_sequence, [])) for _ in leaf_types(item))
        return reduce(self.appended, items, Columns(item, 0, empty, self.memory.allocate(None)))

    def appended(self, listed: Columns, value: Any, replaces: Any = None) -> Columns:
        """With one more item, or with the value in place of the item at the position that it `replaces`."""
        writer, own = self.writer, general(form_of(value))
        listed = self.as_columns(listed, item := merged(listed.item or own, own))
        leaves = self.flattened(item, value).nodes
        op, at = (array.sequence_append, []) if replaces is None else (array.sequence_replace, [writer.node(replaces)])
        columns = [writer.apply(op, [old.node, *at, new]) for old, new in zip(listed.columns, leaves)]
        for other in with_partners(objects_in(value)):
            self.memory.pair(listed.memory, other)
        return Columns(
            item, listed.length if at else listed.length + 1, tuple(map(writer.term, columns)), listed.memory
        )

    def item(self, listed: Columns, position: Any) -> Any:
        if listed.item is None:
            raise Unknown("an item of a list that is always empty")
        self.memory.read(listed.memory)
        at, types = self.writer.node(position), leaf_types(listed.item)
        leaves = [
            self.writer.emit(
                array.sequence_item, [self.writer.operand(each) for each in (column.node, at)], core_type(value)
            )
            for column, value in zip(listed.columns, types)
        ]
        value, places = self.rebuilt(listed.item, leaves, Sharing())
        for place in places:
            for other in with_partners([listed.memory]):
                self.memory.pair(place, other)
        return value


def _outline(form: Form | None) -> Any:
    """What decides the columns of a list with such items: their order, their dtypes, and what their tags mean."""
    match form:
        case Leaf(value):
            return as_tensor(value)[0]
        case Place(inner) | Series(inner):
            return _outline(inner)
        case Compound(_, parts) | Cases(parts):
            return [(case_of(part), _outline(part)) for part in parts]
    return None
