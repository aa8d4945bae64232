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
from anfer.backend.legalize.memory import Bundle, Columns, Maybe, Object, Stale, View
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.primitive import Primitive
from anfer.ops import array
from anfer.ops.python.builtins.containers import append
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
    """The kind of an instance's contents, or of a named tuple. `maker` is the application that made it, if any did."""

    names: tuple[str, ...]
    maker: Apply | None = None


@define
class Boundary(Control):
    prologue: list[Apply] = Factory(list)  # reads of the caller's objects, which come before all else
    _given: dict[Object, Any] = Factory(dict)  # those objects, with their first contents
    _constants: dict[int, Any] = Factory(dict)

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
                    return self._object(Bundle(list, items), node) if kind is list else items
                case Record(keys):
                    names = tuple(map(concrete, keys))
                    return self._object(Bundle(Keys(names), self._parts(operator.getitem, node, names)), node)
                case Instance(_, names):
                    return self._object(Bundle(Fields(names), self._parts(getattr, node, names)), node)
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
        """Make the result, and only then write into the caller's arrays, of which it may be a view."""
        writer, exported = self.writer, self._exported(result, {})
        changed = [each for each, first in self._given.items() if each.contents is not first]
        arrays = [each.origin for each in self._given if each.origin and type(each.origin.type) is Array]
        if any(not isinstance(self.memory.read(each), Term) for each in changed):
            raise Unknown("a change to a container that the caller holds")
        for target, contents in [(each.origin, writer.exported(each.contents.node)) for each in changed if each.origin]:
            writer.emit(array.write_back, [target, contents], NONE)
            if len(arrays) > 1:
                with writer.into(self.prologue):
                    writer.emit(array.check_apart, [target, *[each for each in arrays if each is not target]], NONE)
        return exported

    def _exported(self, value: Any, made: dict[Any, Node]) -> Node:
        """`made` has the objects so far, so that one that is there twice stays one."""
        writer = self.writer
        match value:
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
            case Bundle(kind, items):
                return self._made(kind, [self._exported(item, made) for item in items])
            case Maybe(absent, present, inner):
                with writer.into((region := Graph()).body):
                    writer.emit(core.yield_, [some := self._exported(inner, dict(made))])
                regions = [region, writer.region(core.yield_, [none := constant(absent)])]
                return writer.structured(
                    core.cond, [writer.operand(present.node)], regions, [join_all([some.type, none.type])]
                )[0]
            case Columns():
                return self._listed(value)
        return writer.node(value)

    def _made(self, kind: Any, items: list[Node]) -> Node:
        if kind is list:
            return self._written(core.make_list, items)
        if isinstance(kind, Keys):
            return self._written(
                core.make_dict, [each for pair in zip(map(constant, kind.keys), items) for each in pair]
            )
        if not isinstance(kind, Fields) or kind.maker is None:
            raise Unknown("a result that is not made of arrays, numbers, containers and instances")
        if kind.maker.keywords == kind.names:
            return self._written(kind.maker.primitive, [kind.maker.args[0], *items], kind.names)
        instance = self.writer.emit(kind.maker.primitive, kind.maker.args[:1], ANY)
        if kind.maker.keywords:
            raise Unknown("a record that has gained a field")
        for name, item in zip(kind.names, items):
            self.writer.emit(declared(setattr), [instance, constant(name), item], NONE).unresolved = True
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


def _length(items: Items | Many) -> int | None:
    count = len(items.items) if isinstance(items, Items) else items.length
    return count if isinstance(count, int) and count <= limits.UNROLLED_ITERATIONS else None
