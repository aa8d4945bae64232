"""The caller's objects: reading the arguments and globals, and making the result."""

import operator
from typing import Any

from attrs import Factory, define, frozen

from anfer import limits
from anfer.analysis.constants import constant
from anfer.analysis.entry import resolve
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.values import (
    ANY,
    INT,
    NONE,
    Array,
    Instance,
    Items,
    Many,
    Record,
    Shaped,
    concrete,
    is_constant,
    scalar_kind,
)
from anfer.analysis.reporting.faults import Unknown
from anfer.analysis.terms import Term, declared
from anfer.backend.legalize.control import Control
from anfer.backend.legalize.memory import Bundle, Choice, Columns, Object, Stale, View, without
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.primitive import Primitive
from anfer.ops import array
from anfer.ops.nests import remade
from anfer.ops.python.builtins.containers import append
from anfer.ops.python.library import library_value
from anfer.ops.python.objects.classes import Class

_PROTOCOLS = frozenset(
    f"__{name}__" for name in ["iter", "reversed", "len", "bool", "getitem", "add", "radd", "mul", "rmul"]
)


@frozen
class Keys:
    """The kind of a dict's contents."""

    keys: tuple[Any, ...]


@frozen
class Fields:
    """The kind of an instance's contents, or of a named tuple."""

    names: tuple[str, ...]
    cls: Any


@define
class Boundary(Control):
    prologue: list[Apply] = Factory(list)  # reads of the caller's objects, which come before all else
    _given: dict[Object, Any] = Factory(dict)  # those objects, with their first contents
    _constants: dict[int, Any] = Factory(dict)
    _records: dict[Bundle, Node] = Factory(dict)  # the caller's named tuples
    _examples: dict[Any, Node] = Factory(dict)  # one of the caller's objects of each class
    makers: dict[Any, Apply] = Factory(dict)  # for each class, an application that makes one
    apart: set[Object] = Factory(set)  # objects that must overlap no other, though they end unchanged

    def constant(self, node: Constant) -> Any:
        if isinstance(node.value, Graph):
            return Bundle(node.value, ())
        if is_constant(node.type) or isinstance(node.type, Closure) or callable(node.value):
            return node.value
        if id(node.value) not in self._constants:
            self._constants[id(node.value)] = self.imported(node)
        return self._constants[id(node.value)]

    def imported(self, node: Node) -> Any:
        """What cannot be taken in is an obstacle only if the program looks at it."""
        with self.writer.into(self.prologue):
            match value := node.type:
                case _ if is_constant(value):
                    return concrete(value)
                case Shaped(dtype, shape) if dtype is not None and shape is not None:
                    term = self.writer.term(self.writer.imported(node))
                    return (
                        View(self._object(term, node), value)
                        if type(value) is Array and value.scalar is False
                        else term
                    )
                case _ if scalar_kind(value) in (bool, int, float, complex):
                    return self.writer.term(self.writer.imported(node))
                case Items(kind) | Many(kind) if (count := _length(value)) is not None and is_plain_sequence(kind):
                    items = self._parts(operator.getitem, node, range(count))
                    if kind is list or kind is tuple:
                        return self._object(Bundle(list, items), node) if kind is list else items
                    self._records[record := Bundle(Fields((), kind), items)] = self._examples[kind] = node
                    return record
                case Record(keys):
                    names = tuple(map(concrete, keys))
                    return self._object(Bundle(Keys(names), self._parts(operator.getitem, node, names)), node)
                case Instance(cls, names):
                    self._examples[cls] = node
                    return self._object(Bundle(Fields(names, cls), self._parts(getattr, node, names)), node)
        return self._object(Stale(f"{node.name or 'a value'} of type {describe(value)}"), node)

    def _parts(self, read: Any, whole: Node, keys: Any) -> tuple[Any, ...]:
        parts = []
        for key in keys:
            nodes, part = resolve(declared(read), [whole, constant(key)], (), self.writer.span)
            self.prologue += nodes
            parts.append(self.imported(part))
        return tuple(parts)

    def _object(self, contents: Any, node: Node) -> Object:
        self._given[made := Object(contents, 0, node)] = contents
        return made

    def finish(self, result: Any) -> Node:
        """Make the result, and only then change the caller's objects, of which it may be a view."""
        writer, made = self.writer, dict[Any, Node]()
        exported = self._exported(result, made)
        changed = [each for each, first in self._given.items() if each.contents is not first]
        for each in changed:
            self._write_back(each, made)
        written = {*changed, *self.apart}
        groups = [
            [each.origin for each in self._given if each.origin and (each in written) is flag] for flag in (True, False)
        ]
        if groups[0] and len(self._given) > 1:
            with writer.into(self.prologue):
                writer.emit(array.check_apart, list(map(writer.packed, groups)), NONE)
        return exported

    def _write_back(self, target: Object, made: dict[Any, Node]) -> None:
        writer, whole, before, now = self.writer, target.origin, self._given[target], self.memory.read(target)
        assert whole is not None
        if isinstance(now, Term):
            writer.emit(array.write_back, [whole, writer.exported(now.node)], NONE)
        elif before.kind is list:
            self._store(operator.setitem, whole, slice(None), self._exported(now, made))
        else:
            old, new = (dict(zip(_keys(each.kind), each.items)) for each in (before, now))
            if list(new)[: len(old)] != list(old):
                raise Unknown("the removal of an item or a field from an object that the caller holds")
            for key, value in new.items():
                if key not in old or value is not old[key]:
                    self._store(
                        operator.setitem if isinstance(now.kind, Keys) else setattr,
                        whole,
                        key,
                        self._exported(value, made),
                    )

    def _store(self, store: Any, whole: Node, key: Any, value: Node) -> None:
        self.writer.emit(declared(store), [whole, constant(key), value], NONE).unresolved = True

    def _exported(self, value: Any, made: dict[Any, Node]) -> Node:
        """`made` has the objects so far, so that one that is there twice stays one."""
        writer = self.writer
        match value := without(value, core.UNBOUND):
            case View(memory, _, ()) | (Object() as memory) if memory.origin is not None:
                return memory.origin
            case View() | Object() if value in made:
                return made[value]
            case View():
                return made.setdefault(value, writer.exported(self.read(value)))
            case Object():
                return made.setdefault(value, self._exported(self.memory.read(value), made))
            case Term():
                return writer.exported(value.node)
            case tuple():
                return writer.packed([self._exported(item, made) for item in value])
            case Bundle() if value in self._records:
                return self._records[value]
            case Bundle(kind, items):
                return self._made(kind, [self._exported(item, made) for item in items])
            case Choice(tag, options):
                return self._chosen(tag, list(options.items()), made)
            case Columns():
                return self._listed(value)
            case Stale(reason):
                raise Unknown(reason)
        return writer.node(value)

    def _chosen(self, tag: Any, options: list[tuple[int, Any]], made: dict[Any, Node]) -> Node:
        writer, regions = self.writer, [Graph(), Graph()]
        if len(options) == 1:
            return self._exported(options[0][1], dict(made))
        for region, some in zip(regions, (options[:1], options[1:])):
            with writer.into(region.body):
                writer.emit(core.yield_, [self._chosen(tag, some, made)])
        test, value = (
            writer.operand(writer.node(tag == options[0][0])),
            join_all(each.exit.args[0].type for each in regions),
        )
        return writer.structured(core.cond, [test], regions, [value])[0]

    def _made(self, kind: Any, items: list[Node]) -> Node:
        if kind is list:
            return self._written(core.make_list, items)
        if isinstance(kind, Keys):
            return self._written(
                core.make_dict, [each for pair in zip(map(constant, kind.keys), items) for each in pair]
            )
        if not isinstance(kind, Fields):
            raise Unknown("a result that is not made of arrays, numbers, containers and instances")
        if isinstance(kind.cls, type):  # a library's named tuple
            return self.writer.emit(core.call, [Constant(kind.cls, library_value(kind.cls)), *items], ANY)
        if (maker := self.makers.get(kind.cls)) is None:  # the class of one of the caller's objects
            parts = self._made(Keys(kind.names) if kind.names else list, items)
            return self.writer.emit(remade, [self._examples[kind.cls], parts], ANY)
        if maker.keywords == kind.names or isinstance(maker.type, Items):
            return self._written(maker.primitive, [maker.args[0], *items], maker.keywords)
        if maker.keywords:
            raise Unknown("a record that has gained a field")
        instance = self.writer.emit(maker.primitive, maker.args[:1], ANY)
        for name, item in zip(kind.names, items):
            self._store(setattr, instance, name, item)
        return instance

    def _written(self, primitive: Primitive, args: list[Node], keywords: tuple[str, ...] = ()) -> Node:
        nodes, result = resolve(primitive, args, keywords, self.writer.span)
        self.writer.emitted += nodes
        return result

    def _listed(self, listed: Columns) -> Node:
        writer, body = self.writer, Graph()
        items = writer.emit(core.make_list, [], Items(list, ()))
        if listed.item is None:
            return items
        with writer.into(body.body):
            item = self._exported(self.item(listed, writer.term(body.add_parameter("i", INT))), {})
            writer.emit(append, [writer.retyped(items, Many(list, item.type)), item], NONE)
            writer.emit(core.continue_, [])
        writer.structured(core.for_each, [writer.apply(array.range, [writer.node(listed.length)])], [body])
        return writer.retyped(items, Many(list, item.type))


def is_plain_sequence(kind: Any) -> bool:
    """A list, a tuple, or a named tuple whose class leaves Python's protocols as they are."""
    if not isinstance(kind, Class):
        return kind is list or (isinstance(kind, type) and issubclass(kind, tuple))
    return _PROTOCOLS.isdisjoint(name for each in kind.mro for name in each.names())


def _keys(kind: Keys | Fields) -> tuple[Any, ...]:
    return kind.keys if isinstance(kind, Keys) else kind.names


def _length(items: Items | Many) -> int | None:
    count = len(items.items) if isinstance(items, Items) else items.length
    return count if isinstance(count, int) and count <= limits.UNROLLED_ITERATIONS else None
