"""The user's classes: their description, their members, and making an instance."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

from attrs import Factory, define, frozen

from anfer.analysis.binding import bind
from anfer.analysis.core_rules import load_slot
from anfer.analysis.engine import Engine, Keywords
from anfer.analysis.faults import Fault, Unknown
from anfer.analysis.frames import Step
from anfer.analysis.lattice import join_all
from anfer.analysis.namespaces import Namespace
from anfer.analysis.values import NONE, UNBOUND, Instance, Items, Scope, Value, members
from anfer.ir import core
from anfer.ir.graph import Constant, Graph, Node, Signature
from anfer.ir.primitive import HOLDS, METADATA, never
from anfer.ops.declare import primitive
from anfer.ops.spelling import Syntax

# A class that defines one of these decides for itself how its instances work, and is left to run time.
SPECIAL_METHODS = frozenset(
    {"__new__", "__getattr__", "__getattribute__", "__setattr__", "__init_subclass__", "__del__"}
)


@frozen
class Field:
    """A field of a dataclass or a named tuple. `default` and `factory` are names in the class's namespace."""

    name: str
    default: str | None = None
    factory: str | None = None
    keyword_only: bool = False


@define(eq=False, repr=False)
class Class(Namespace):
    mro: list[Class] = Factory(list)  # itself first, and without `object`
    fields: tuple[Field, ...] | None = None  # set if its constructor is generated from them
    is_tuple: bool = False
    is_frozen: bool = False
    mark: Hashable = None  # identifies its definition to `super()`

    def find(self, engine: Engine, name: str, after: int = 0) -> Node | None:
        for owner in self.mro[after:]:
            if node := load_slot(engine, owner.slot(name)):
                return node
        return None


def class_of(contents: Value) -> Class | None:
    """The user's class of an instance or a named tuple."""
    kind = getattr(contents, "kind", None)
    return kind if isinstance(kind, Class) else None


def field_of(instance: Instance, name: str) -> tuple[Value | None, bool]:
    """The field's value if it may be there, and whether it may be missing."""
    if name not in instance.names:
        return None, True
    options = members(instance.values[instance.names.index(name)])
    return join_all(option for option in options if option is not UNBOUND), UNBOUND in options


def with_fields(instance: Instance, changed: dict[str, Value]) -> Instance:
    fields = dict(sorted((dict(zip(instance.names, instance.values)) | changed).items()))
    return Instance(instance.kind, tuple(fields), tuple(fields.values()))


@primitive(
    "new_object", "new_object", object.__new__, Syntax("new_object"), kind="update", effects=METADATA, raises=never
)
def new_object(engine: Engine, cls: Value) -> Value:
    return Instance(_known_class(cls), (), ())


def _known_class(cls: Value) -> Any:
    if type(cls) is not Scope:
        raise Unknown("text IR names a class, and does not define it")
    return cls.namespace


def _make_record(cls: Any, /, **fields: Any) -> Any:
    return cls(**fields)


@primitive("make_record", "make_record", _make_record, Syntax("call"), kind="update", effects=HOLDS, raises=never)
def make_record(engine: Engine, cls: Value, /, **fields: Value) -> Value:
    if (kind := _known_class(cls)).is_tuple:
        return Items(kind, tuple(fields.values()))
    return with_fields(Instance(kind, (), ()), fields)


def construct(engine: Engine, callee: Node, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    cls: Class = callee.type.namespace
    for owner in cls.mro:
        if initialiser := load_slot(engine, owner.slot("__init__")):
            instance = yield from engine.apply(new_object, [callee])
            yield from engine.call(initialiser, [instance, *args], keywords)
            return instance
        if owner.fields is not None:
            return (yield from _construct_record(engine, callee, owner.fields, args, keywords))
    if args:
        raise Fault(TypeError, "arity", f"{cls.name}() takes no arguments")
    return (yield from engine.apply(new_object, [callee]))


def _construct_record(
    engine: Engine, callee: Node, fields: Sequence[Field], args: Sequence[Node], keywords: Keywords
) -> Step[Node]:
    cls: Class = callee.type.namespace
    if finish := cls.find(engine, "__post_init__"):

        def run() -> Step[Node]:
            record = yield from _fill_record(engine, callee, fields, args, keywords)
            yield from engine.call(finish, [record])
            return record

        made = yield from engine.aside(run())
        return engine.keep(core.call, [callee, *args], made.type, keywords)
    return (yield from _fill_record(engine, callee, fields, args, keywords))


def _fill_record(
    engine: Engine, callee: Node, fields: Sequence[Field], args: Sequence[Node], keywords: Keywords
) -> Step[Node]:
    cls: Class = callee.type.namespace
    absent = Constant(None, NONE)
    ordered = sorted(fields, key=lambda field: field.keyword_only)
    positional, named = (tuple(f.name for f in fields if f.keyword_only == flag) for flag in (False, True))
    defaults: dict[str, Constant | int] = {f.name: absent for f in fields if f.default or f.factory}
    constructor = Graph(cls.name, signature=Signature(positional, None, named, defaults=defaults))
    for field in ordered:
        constructor.add_parameter(field.name)
    given = list(bind(engine, constructor, (), args, keywords))
    for i, field in enumerate(ordered):
        if given[i] is absent:
            source = cls.find(engine, field.default or field.factory or "")
            if source is None:
                raise Unknown(f"the default of {field.name} is not known")
            given[i] = source if field.default else (yield from engine.call(source, []))
    return (yield from engine.apply(make_record, [callee, *given], tuple(field.name for field in ordered)))
