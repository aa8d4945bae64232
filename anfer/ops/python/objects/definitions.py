"""Class statements and `from ... import`."""

from __future__ import annotations

import abc
import ast
import enum
import typing
from collections import OrderedDict, defaultdict, deque
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import Any

from attrs import Factory, define, frozen

from anfer import limits
from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.heap.namespaces import Namespace, Slot
from anfer.analysis.heap.store import rename
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.values import (
    ANY,
    UNBOUND,
    Const,
    Items,
    NamespaceValue,
    Opaque,
    Value,
    abstract,
    concrete,
    is_constant,
    members,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.services.assumptions import front_end
from anfer.analysis.services.unknown_code import forget
from anfer.analysis.services.variables import read_slot
from anfer.ir import core
from anfer.ir.graph import Constant, Imported, Node
from anfer.ir.primitive import OPAQUE, Effects, always, never
from anfer.ir.spelling import Syntax
from anfer.ops.declare import function, primitive
from anfer.ops.python.objects import decorators  # noqa: F401  (importing declares them)
from anfer.ops.python.objects.classes import Class, Field, defines_any
from anfer.ops.python.objects.data_model import DESCRIPTOR, INERT, first_unmodelled, is_special, mangled

CONTAINER_BASES = (OrderedDict, defaultdict, dict, list, set, deque)  # each before those that it extends
_NO_OWN_DESCRIPTORS = "no unknown member of a class is one of the user's descriptors"
_KEEP_A_METHOD_ABSTRACT = {"abstractmethod", "property", "classmethod", "staticmethod"}
_FIELDS: dict[str, Any] = {"splits": (), "effects": OPAQUE, "raises": always}


@frozen(eq=False, repr=False)
class Definition:
    node: ast.ClassDef  # also the class's mark, by which `super()` in its methods finds it
    module: Namespace
    names: tuple[str, ...]
    prefix: str  # of its `__qualname__`
    classes: dict[Hashable, DefinedClass] = Factory(dict)  # equal operands give one class, so that loops converge

    @property
    def outline(self) -> tuple[str, int, tuple[str, ...]] | None:
        """Its qualified name, the number of its bases and the names of its members, if these suffice to make it."""
        plain = not (self.node.keywords or any(isinstance(statement, ast.AnnAssign) for statement in self.node.body))
        return (self.prefix + self.node.name, len(self.node.bases), self.names) if plain else None


@define(eq=False, repr=False)
class DefinedClass(Class):
    """A class that analysed code made."""

    values: dict[str, Value] = Factory(dict)
    annotations: dict[str, ast.expr] | None = Factory(dict)  # None if some depend on the path taken
    declared: dict[str, Field] | None = None  # a dataclass's fields, even if it has a constructor of its own
    is_inherited: bool = False

    def initial(self, context: RuleContext, name: str) -> Constant | None:
        if name not in self.values:
            absent = self.complete or name.startswith("__") or name in self.stored
            return None if absent else Constant(core.UNNAMED, ANY)
        node = context.node_for(ANY if self.slot(name).volatile and context.site().building else self.values[name])
        holder = name.removeprefix("default ")  # a dataclass keeps a field's default under the field's name too
        if (
            node.value is core.UNNAMED
            and type(self.real) is Imported
            and holder.isidentifier()
            and holder in self.values
        ):
            node.value = Imported(self.real.module, f"{self.real.name}.{holder}")
        return node

    def names(self) -> Iterable[str]:
        return list(self.values)

    def may_have_unseen_members(self) -> bool:
        """Unknown code that gets the class can add them."""
        return self.extends_library or not all(each.complete for each in self.lineage)

    def may_have_subclasses(self, context: RuleContext) -> bool:
        return self.is_inherited or not self.complete

    @property
    def lineage(self) -> list[DefinedClass]:
        return [each for each in self.mro if isinstance(each, DefinedClass)]

    def hold(self, role: str, name: str, value: Value | None) -> Slot | None:
        """Keep the default or the factory of a field, under a name that no attribute has."""
        if value is None or value is UNBOUND:
            return None
        self.values[f"{role} {name}"] = value
        return self.slot(f"{role} {name}")

    def become_tuple(self, names: Collection[str]) -> None:
        """What the class holds under a field's name is the field's default."""
        self.fields = tuple(Field(name, self.hold("default", name, self.values.pop(name, None))) for name in names)
        self.is_tuple, self.stored, self.adds_dict = True, frozenset(names), False
        self.values["_fields"] = self.values["__match_args__"] = abstract(tuple(names))


def new_class(name: str, bases: Sequence[Class] = (), mark: Hashable = None) -> DefinedClass:
    cls = DefinedClass(name, real=core.UNNAMED, complete=True, mark=mark)
    cls.is_tuple = any(base.is_tuple for base in bases)
    cls.mro = [cls, *_linearised(bases)]
    for ancestor in cls.lineage[1:]:
        ancestor.is_inherited = True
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


@primitive("define_class", "define_class", None, Syntax("define_class"), kind="stateful_eval", **_FIELDS)
def define_class(context: RuleContext, token: Const, *operands: Value) -> Value:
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
    if "__set_name__" in values or "__set__" in values:
        context.refute(_NO_OWN_DESCRIPTORS, relied_on=False)
    site = context.site()
    once = site.function is definition.module.body and not site.in_loop
    if site.building and not once:
        raise Unknown("a local class has no name by which a program could refer to it")
    # A real class may stand for the user's only where no program will be written that has to name it.
    is_checked = getattr(definition.module, "takes_stand_ins", False)
    if once and not options and is_checked:
        if bases == (Const(enum.Enum),):
            return _enumeration(definition, values)
        if len(bases) == 1 and _is_exception(bases[0]) and _suits_a_stand_in(values):
            context.escape(*values.values())  # the stand-in lacks them, so they run as unknown code
            return Const(type(node.name, (concrete(bases[0]),), {}))
    if any(option is not Const(abc.ABCMeta) for option in options):
        raise Unknown(f"{node.name} has a metaclass or takes options")
    if _binds_by_name(node):
        raise Unknown(f"the body of {node.name} may bind any name")
    # A container must come last, so that it hides no member of the user's classes.
    container = next((each for each in CONTAINER_BASES if bases[-1:] == (Const(each),)), None) if is_checked else None
    listed = zip(bases[:-1] if container else bases, node.bases)
    parents = [parent for base, source in listed if (parent := _parent(base, source))]
    if len(containers := {container, *(parent.container for parent in parents)} - {None}) > 1:
        raise Unknown(f"{node.name} extends several containers")
    if any(parent.container for parent in parents[:-1]):
        raise Unknown(f"a container may hide members of {node.name}")
    _check_members(context, node.name, values, parents, Const(typing.NamedTuple) in bases)
    stored = _slots(context, node.name, values)
    if not once:  # a class is shared by all its evaluations, and their objects are not
        values = {name: forget(context, value) for name, value in values.items()}
    key = bases, tuple((name, rename(value, dict.fromkeys(value.refs, ANY))) for name, value in values.items())
    if key not in definition.classes:
        if len(definition.classes) >= limits.CLASS_VARIANTS:
            raise Unknown(f"{node.name} is defined in too many ways")
        definition.classes[key] = new_class(node.name, parents, node)
    cls = definition.classes[key]
    cls.values, cls.annotations = values, _annotations(node)
    if containers:
        cls.container, front_end(context).has_sealed = containers.pop(), True
    if stored is not None:
        cls.stored, cls.adds_dict = stored - {"__dict__", "__weakref__"}, "__dict__" in stored
    if options or Const(abc.ABC) in bases or any(parent.abstract is not None for parent in parents):
        cls.abstract = _abstract_methods(cls, node, parents)
    if Const(typing.NamedTuple) in bases:
        if cls.annotations is None:
            raise Unknown(f"the fields of {node.name} are not known")
        cls.become_tuple(cls.annotations)
    return NamespaceValue(cls)


def _binds_by_name(node: ast.ClassDef) -> bool:
    """Whether the body runs `exec`, or takes its own namespace from `locals()` or `vars()`."""
    parts = (part for each in node.body if not isinstance(each, ast.FunctionDef) for part in ast.walk(each))
    calls = ((last_name(part.func), part.args) for part in parts if isinstance(part, ast.Call))
    return any(name == "exec" or (name in ("locals", "vars") and not args) for name, args in calls)


def _check_members(
    context: RuleContext, title: str, values: dict[str, Value], parents: list[Class], is_tuple: bool
) -> None:
    is_tuple = is_tuple or any(parent.is_tuple for parent in parents)
    inherited = [name for parent in parents for owner in parent.mro for name in owner.names()] if is_tuple else []
    if special := first_unmodelled([*values, *inherited], is_tuple):
        raise Unknown(f"{title} defines {special}")
    for name, value in values.items():
        if defines_any(context, value, DESCRIPTOR) or (value is ANY and context.is_refuted(_NO_OWN_DESCRIPTORS)):
            raise Unknown(f"{title}.{name} may be a descriptor")


def _slots(context: RuleContext, title: str, values: dict[str, Value]) -> frozenset[str] | None:
    if "__slots__" not in values:
        return None
    listed = context.load(values["__slots__"])
    names = listed.items if isinstance(listed, Items) else [listed]
    if not all(type(name) is Const and type(name.value) is str for name in names):
        raise Unknown(f"the __slots__ of {title} are not known")
    return frozenset(mangled(concrete(name), title) for name in names)


def _annotations(node: ast.ClassDef) -> dict[str, ast.expr] | None:
    compound = (each for each in node.body if not isinstance(each, ast.FunctionDef | ast.ClassDef | ast.AnnAssign))
    if any(isinstance(inner, ast.AnnAssign) for each in compound if hasattr(each, "body") for inner in ast.walk(each)):
        return None
    return {
        mangled(each.target.id, node.name): each.annotation
        for each in node.body
        if isinstance(each, ast.AnnAssign) and isinstance(each.target, ast.Name)
    }


def _abstract_methods(cls: DefinedClass, node: ast.ClassDef, parents: Sequence[Class]) -> frozenset[str]:
    """Those that certainly are abstract, where the first class that has the name says so."""
    functions = {mangled(each.name, node.name): each for each in node.body if isinstance(each, ast.FunctionDef)}
    found = {
        name
        for name, function in functions.items()
        if "abstractmethod" in (marks := set(map(last_name, function.decorator_list)))
        and marks <= _KEEP_A_METHOD_ABSTRACT
    }
    for name in {name for parent in parents for name in parent.abstract or ()}:
        owner = next((each for each in cls.mro if name in each.names() or name in each.stored), cls)
        if owner is not cls and name in (owner.abstract or ()):
            found.add(name)
    return frozenset(found)


def _suits_a_stand_in(values: dict[str, Value]) -> bool:
    """Whether an empty class can stand for this one. It must not change what operators and builtins do."""
    return all(name in INERT or name in ("__init__", "__reduce__") or not is_special(name) for name in values)


def _is_exception(value: Value) -> bool:
    return type(value) is Const and isinstance(value.value, type) and issubclass(value.value, BaseException)


def _parent(base: Value, source: ast.expr) -> Class | None:
    """The user's class, or None for a base that gives its instances nothing."""
    if isinstance(base, NamespaceValue) and isinstance(base.namespace, Class) and base.namespace.is_extensible:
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


@primitive("import_name", "import_name", None, Syntax("import_name"), kind="elaborate", **_FIELDS)
def import_name(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    """(importing namespace, module, its name, level, name)"""
    module, (importer, path, level, name) = args[1], (arg.known_value for arg in (args[0], *args[2:]))
    if module.type is ANY and type(module) is Constant and type(module.value) is Imported:
        return Constant(Imported(module.value.module, name), ANY)
    namespace = module.type.namespace if type(module.type) is NamespaceValue else None
    if namespace and namespace.complete and read_slot(context, namespace.slot(name)) is UNBOUND:
        raise Fault(ImportError, "import", f"the module {namespace.name} has no {name!r} to import")
    try:
        return (yield from context.apply(core.attribute, [module, context.constant(name)]))
    except Fault as fault:
        inner: Node = importer.import_module(context, f"{path}.{name}", level)
        if inner.type is ANY:
            raise Fault(ImportError, "import", fault.message) from None
        return inner


@primitive("import_all", "import_all", None, Syntax("import_all"), kind="stateful_eval", **_FIELDS)
def import_all(context: RuleContext, importer: Const, module: Value) -> Value:
    """Only top-level code has these, so the importer is a module that is read from source."""
    importer.value.import_all(context, module)
    return ANY


@function(typing.reveal_type, kind="stateful_eval", splits=(), effects=Effects(aliases=(0,), world=True), raises=never)
def reveal_type(context: RuleContext, value: Value, /) -> Value:
    """`check` reports the operand's type."""
    return value
