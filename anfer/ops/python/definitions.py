"""Class statements and `from ... import`."""

from __future__ import annotations

import abc
import ast
import enum
import typing
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from attrs import Factory, define, frozen

from anfer import limits
from anfer.analysis.engine import Engine, Keywords
from anfer.analysis.faults import Fault, Unknown
from anfer.analysis.frames import Step
from anfer.analysis.lattice import join_all
from anfer.analysis.machine import Machine
from anfer.analysis.namespaces import Namespace
from anfer.analysis.store import rename
from anfer.analysis.values import ANY, UNBOUND, Const, Opaque, Scope, Value, concrete, is_constant, members
from anfer.ir import core
from anfer.ir.graph import Constant, Imported, Node
from anfer.ir.primitive import OPAQUE, Effects, always, never
from anfer.ops.declare import function, primitive
from anfer.ops.python.attributes import attribute
from anfer.ops.python.classes import SPECIAL_METHODS, Class, Field
from anfer.ops.python.decorators import as_member
from anfer.ops.spelling import Syntax

_FIELDS: dict[str, Any] = {"splits": (), "effects": OPAQUE, "raises": always}


@frozen(eq=False)
class Definition:
    node: ast.ClassDef  # also the class's mark, by which `super()` in its methods finds it
    module: Namespace
    names: tuple[str, ...]
    classes: dict[Hashable, DefinedClass] = Factory(dict)  # equal operands give one class, so that loops converge

    @property
    def outline(self) -> tuple[str, int, tuple[str, ...]] | None:
        """Its name, the number of its bases and the names of its members, if that is all that it takes to make it."""
        plain = not (self.node.keywords or any(isinstance(statement, ast.AnnAssign) for statement in self.node.body))
        return (self.node.name, len(self.node.bases), self.names) if plain else None


@define(eq=False, repr=False)
class DefinedClass(Class):
    """A class that analysed code made."""

    values: dict[str, Value] = Factory(dict)
    annotations: dict[str, ast.expr] = Factory(dict)

    def initial(self, machine: Machine, name: str) -> Constant | None:
        if name not in self.values:
            return None if self.complete or name.startswith("__") else Constant(core.UNNAMED, ANY)
        node = machine.node_for(ANY if machine.building and self.slot(name).volatile else self.values[name])
        if node.value is core.UNNAMED and type(self.real) is Imported and name.isidentifier():
            node.value = Imported(self.real.module, f"{self.real.name}.{name}")
        return node

    def names(self) -> Iterable[str]:
        return list(self.values)

    def become_tuple(self, fields: Iterable[str]) -> None:
        """What the class holds under a field's name is the field's default."""
        defaults = {name: f"default {name}" if name in self.values else None for name in fields}
        self.values.update({key: self.values.pop(name) for name, key in defaults.items() if key})
        self.is_tuple, self.fields = True, tuple(Field(name, key) for name, key in defaults.items())

    def allow_defaults(self) -> None:
        """Older code gives a named tuple its defaults afterwards, through `__new__.__defaults__`."""
        self.fields = self.fields and tuple(Field(each.name, f"default {each.name}") for each in self.fields)


def new_class(name: str, bases: Sequence[Class] = (), mark: Hashable = None) -> DefinedClass:
    cls = DefinedClass(name, real=core.UNNAMED, complete=True, mark=mark)
    cls.is_tuple = any(base.is_tuple for base in bases)
    cls.mro = [cls, *_linearised(bases)]
    return cls


def _linearised(bases: Sequence[Class]) -> list[Class]:
    """Python works out the order, on empty classes with the same ancestry."""
    if len(bases) == 1:
        return bases[0].mro
    doubles: dict[Class, type] = {}
    try:
        for ancestor in sorted({a: None for base in bases for a in base.mro}, key=lambda each: len(each.mro)):
            _, *older = ancestor.mro
            parents = older[:1] if older and older[0].mro == older else older
            doubles[ancestor] = type("", tuple(doubles[each] for each in parents), {"original": ancestor})
        order = type("", tuple(doubles[base] for base in bases), {}).__mro__
    except TypeError:
        raise Unknown("the bases of a class have no consistent order") from None
    return [each.original for each in order[1:-1]]  # type: ignore[attr-defined]


@primitive("define_class", "define_class", None, Syntax("define_class"), kind="update", **_FIELDS)
def define_class(engine: Engine, token: Const, *operands: Value) -> Value:
    """(definition, *bases, *keyword values, *members)"""
    if not isinstance(definition := getattr(token, "value", None), Definition):
        raise Unknown("text IR gives only the outline of a class")
    node, count = definition.node, len(operands) - len(definition.names)
    bases, options = operands[: len(node.bases)], operands[len(node.bases) : count]
    values = {
        name: join_all(option for option in members(value) if option is not UNBOUND)
        for name, value in zip(definition.names, operands[count:])
        if value is not UNBOUND
    }
    once = engine.frame.typed.origin is definition.module.body and engine.frame.jumps is None
    if engine.building and not once:
        raise Unknown("a local class has no name by which a program could refer to it")
    # A real class may stand for the user's only where no program will be written that has to name it.
    if once and not options and getattr(definition.module, "takes_doubles", False):
        if bases == (Const(enum.Enum),):
            return _enumeration(definition, values)
        if len(bases) == 1 and _is_exception(bases[0]) and SPECIAL_METHODS.isdisjoint(values):
            engine.escape(*values.values())  # the double lacks them, so they run as unknown code
            return Const(type(node.name, (concrete(bases[0]),), {}))
    if any(option is not Const(abc.ABCMeta) for option in options):
        raise Unknown(f"{node.name} has a metaclass or takes options")
    if special := sorted(SPECIAL_METHODS & values.keys()):
        raise Unknown(f"{node.name} defines {special[0]}")
    parents = [parent for base, source in zip(bases, node.bases) if (parent := _parent(base, source))]
    if not once:  # a class is shared by all its evaluations, and their objects are not
        values = {name: engine.forget(value) for name, value in values.items()}
    key = bases, tuple((name, rename(value, dict.fromkeys(value.refs, ANY))) for name, value in values.items())
    if key not in definition.classes:
        if len(definition.classes) >= limits.CLASS_VARIANTS:
            raise Unknown(f"{node.name} is defined in too many ways")
        definition.classes[key] = new_class(node.name, parents, node)
    cls = definition.classes[key]
    cls.values = {name: as_member(engine, name, value) for name, value in values.items()}
    cls.annotations = {
        each.target.id: each.annotation
        for each in node.body
        if isinstance(each, ast.AnnAssign) and isinstance(each.target, ast.Name)
    }
    if Const(typing.NamedTuple) in bases:
        cls.become_tuple(cls.annotations)
    return Scope(cls)


def _is_exception(value: Value) -> bool:
    return type(value) is Const and isinstance(value.value, type) and issubclass(value.value, BaseException)


def _parent(base: Value, source: ast.expr) -> Class | None:
    """The user's class, or None for a base that gives its instances nothing."""
    if isinstance(base, Scope) and isinstance(base.namespace, Class):
        return base.namespace
    generic = isinstance(source, ast.Subscript) and last_name(source.value) == "Generic"
    if generic or base in (Const(object), Const(abc.ABC), Const(typing.NamedTuple)):
        return None
    raise Unknown(f"the base class {ast.unparse(source)} is not modelled")


def last_name(expression: ast.expr) -> str | None:
    """`c`, of `c` or `a.b.c`."""
    return getattr(expression, "attr", None) or getattr(expression, "id", None)


@function(enum.auto, raises=never)
def auto() -> Value:
    return Opaque(enum.auto)


def _enumeration(definition: Definition, values: dict[str, Value]) -> Value:
    """A real enumeration with the same members, if they are all plain constants."""
    name = definition.node.name
    plain = all(value is Opaque(enum.auto) or is_constant(value) for value in values.values())
    if not plain or any(member.startswith("_") for member in values):
        raise Unknown(f"the enumeration {name} has methods or computed members")
    given = {key: concrete(value) if is_constant(value) else enum.auto() for key, value in values.items()}
    try:
        return Const(enum.Enum(name, given, module=definition.module.name))
    except (TypeError, ValueError) as problem:
        raise Unknown(str(problem)) from None


@primitive("import_name", "import_name", None, Syntax("import_name"), kind="expand", **_FIELDS)
def import_name(engine: Engine, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    """(importing namespace, module, its name, level, name)"""
    module, (importer, path, level, name) = args[1], (arg.type.value for arg in (args[0], *args[2:]))
    engine.events += 1
    if module.type is ANY and type(module) is Constant and type(module.value) is Imported:
        return Constant(Imported(module.value.module, name), ANY)
    namespace = module.type.namespace if type(module.type) is Scope else None
    if namespace and namespace.complete and engine.read_slot(namespace.slot(name)) is UNBOUND:
        raise Fault(ImportError, "import", f"the module {namespace.name} has no {name!r} to import")
    try:
        return (yield from engine.apply(attribute(name), [module]))
    except Fault as fault:
        inner: Node = importer.import_module(engine, f"{path}.{name}", level)
        if inner.type is ANY:
            raise Fault(ImportError, "import", fault.message) from None
        return inner


@primitive("import_all", "import_all", None, Syntax("import_all"), kind="update", **_FIELDS)
def import_all(engine: Engine, importer: Const, module: Value) -> Value:
    """Only top-level code has these, so the importer is a module that is read from source."""
    engine.events += 1
    importer.value.import_all(engine, module)
    return ANY


@function(typing.reveal_type, kind="update", splits=(), effects=Effects(aliases=(0,), world=True), raises=never)
def reveal_type(engine: Engine, value: Value, /) -> Value:
    """`check` reports the operand's type."""
    return value
