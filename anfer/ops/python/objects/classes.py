"""The user's classes: their description, their members, and making an instance."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from attrs import Factory, define, frozen

from anfer.analysis.calls.evaluators import bind
from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.frames import Restart
from anfer.analysis.heap.namespaces import Namespace, Slot
from anfer.analysis.lattice.functions import Closure, PrimitiveFunction
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.values import (
    ANY,
    NONE,
    UNBOUND,
    Const,
    Instance,
    Items,
    NamespaceValue,
    Opaque,
    Ref,
    Sealed,
    Value,
    members,
)
from anfer.analysis.reporting.explain import MADE_AT
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.services.objects import peek
from anfer.analysis.services.variables import load_slot, read_slot
from anfer.ir import core
from anfer.ir.graph import Constant, Graph, Node, Signature
from anfer.ir.primitive import HOLDS, METADATA, never
from anfer.ir.spelling import Syntax
from anfer.ir.traits import Trait
from anfer.ops.declare import primitive
from anfer.ops.python.objects.data_model import PROTOCOLS

GENERATED = Const(object())  # a method that `dataclass` wrote, which the fields describe


@frozen
class Field:
    """A field of a dataclass or a named tuple. The class that declares it holds its default or its factory."""

    name: str
    default: Slot | None = None
    factory: Slot | None = None
    keyword_only: bool = False
    is_parameter: bool = True  # false under `init=False`
    is_stored: bool = True  # false for an `InitVar`, which only `__post_init__` gets


@define(eq=False, repr=False)
class Class(Namespace):
    mro: list[Class] = Factory(list)  # itself first, and without `object`
    fields: tuple[Field, ...] | None = None  # set if its constructor is generated from them
    calls_post_init: bool = False  # the generated constructor calls `__post_init__`
    knows_defaults: bool = True  # the analysed code cannot have changed that constructor's defaults
    field_names: tuple[str, ...] | None = None  # a dataclass's, also those that its constructor does not take
    is_frozen: bool = False
    stored: frozenset[str] = frozenset()  # the fields that it makes room for, as a named tuple or by `__slots__`
    adds_dict: bool = True  # it gives its instances a `__dict__`
    abstract: frozenset[str] | None = None  # its abstract methods, if its metaclass is `ABCMeta`
    is_tuple: bool = False
    container: type | None = None  # the built-in one that it extends. Its instances are `Sealed`
    abandoned: bool = False  # the analysed code changes it in a way that is not modelled
    mark: Hashable = None  # identifies its definition to `super()`
    is_described: bool = False  # it stands for a library's class, which has more members than it shows
    is_steady: bool = False  # unknown code cannot change the fields of its instances
    is_extensible: bool = True  # a subclass of it can be followed
    is_declared_whole: bool = False
    real_base: type | None = None  # the class of Python or NumPy that a described class is or extends

    @property
    def extends_library(self) -> bool:
        return any(owner.is_described for owner in self.mro)

    @property
    def is_whole(self) -> bool:
        """Whether it is or extends a described class that shows all its bases and protocols, as a model's layers do."""
        return any(owner.is_declared_whole for owner in self.mro)

    @property
    def is_known(self) -> bool:
        return not (self.container or any(owner.abandoned for owner in self.mro))

    @property
    def has_dict(self) -> bool:
        return any(owner.adds_dict for owner in self.mro)

    def stores(self, name: str) -> bool:
        return any(name in owner.stored for owner in self.mro)

    def find(self, context: RuleContext, name: str, after: int = 0) -> Node | None:
        """The member of the class. None if there is none, or if it only gives access to a stored field."""
        if not self.is_known:
            return Constant(core.UNNAMED, ANY)
        for owner in self.mro[after:]:
            slot = owner.slot(name)
            if owner.is_described and not (slot.volatile or slot.clobbered or name in vars(owner.real)):
                continue
            if slot.volatile and UNBOUND in members(value := read_slot(context, slot)) and value is not UNBOUND:
                return Constant(core.UNNAMED, context.unknown(f"{owner.name}.{name} may be missing", value))
            if (node := load_slot(context, slot)) or name in owner.stored:
                return node
        may_be_unseen = name in PROTOCOLS and self.extends_library and not self.is_whole
        return Constant(core.UNNAMED, ANY) if may_be_unseen else None

    def may_have_unseen_members(self) -> bool:
        return False

    def may_have_subclasses(self, context: RuleContext) -> bool:
        return True

    def abandon(self) -> None:
        """Make it unknown code, also in what has been analysed so far."""
        if not self.abandoned:
            self.abandoned = True
            raise Restart

    def forget_defaults(self) -> None:
        for owner in self.mro:
            if owner.fields is not None and owner.knows_defaults:
                owner.knows_defaults = False
                raise Restart


def is_method(member: Value) -> bool:
    """Whether it is a plain function, or a rule that a described class has in place of one."""
    return type(member) is Closure or (type(member) is PrimitiveFunction and Trait.METHOD in member.primitive.traits)


def class_of(contents: Value) -> Class | None:
    """The user's class of an instance or a named tuple."""
    kind = getattr(contents, "kind", None)
    return kind if isinstance(kind, Class) else None


def sealed_class(context: RuleContext, value: Value) -> Class | None:
    """The class of a `Sealed` object, or None. Unlike `load`, this does not let the object escape."""
    if type(value) is not Ref:
        return None
    return contents.kind if type(contents := peek(context, value)) is Sealed else None


def defines_any(context: RuleContext, value: Value, names: Iterable[str]) -> bool:
    """Whether the value may be an instance of a user's class that has one of these members."""
    classes = filter(None, (class_of(context.load(option)) for option in members(value)))
    return any(cls.find(context, name) for cls in classes for name in names)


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
    "new_object",
    "new_object",
    object.__new__,
    Syntax("new_object"),
    kind="stateful_eval",
    effects=METADATA,
    raises=never,
    traits={Trait.MOVES},
)
def new_object(context: RuleContext, cls: Value) -> Value:
    return Instance(_known_class(cls), (), ())


def _known_class(cls: Value) -> Any:
    if type(cls) is not NamespaceValue:
        raise Unknown("text IR names a class, and does not define it")
    return cls.namespace


def _make_record(cls: Any, /, **fields: Any) -> Any:
    return cls(**fields)


@primitive(
    "make_record",
    "make_record",
    _make_record,
    Syntax("call"),
    kind="stateful_eval",
    effects=HOLDS,
    raises=never,
    traits={Trait.MOVES},
)
def make_record(context: RuleContext, cls: Value, /, **fields: Value) -> Value:
    if (kind := _known_class(cls)).is_tuple:
        return Items(kind, tuple(fields.values()))
    return with_fields(Instance(kind, (), ()), fields)


def _store_field(instance: Any, name: str, value: Any) -> None:
    object.__setattr__(instance, name, value)


@primitive(
    "store_field",
    "store_field",
    _store_field,
    Syntax("store_field"),
    kind="stateful_eval",
    effects=core.set_field.effects,
    inert=True,
    raises=never,
    traits={Trait.CONTAINER},
)
def store_field(context: RuleContext, owner: Value, name: Value, value: Value) -> Value:
    """Like `set_field`, but also for a frozen dataclass."""
    instance = context.load(owner)
    if not (isinstance(instance, Instance) and type(name) is Const and type(name.value) is str):
        raise Unknown("the field that is assigned is not known")
    context.write(owner, with_fields(instance, {name.value: value}))
    return NONE


def construct(context: RuleContext, callee: Node, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    cls: Class = callee.type_as(NamespaceValue).namespace
    initialiser = cls.find(context, "__init__")
    if cls.abstract and not cls.is_tuple and cls.is_known and not cls.may_have_unseen_members():
        raise Fault(TypeError, "type", f"{cls.name} is abstract: it does not define {', '.join(sorted(cls.abstract))}")
    if initialiser.type is GENERATED if initialiser else cls.is_tuple:
        return (yield from _construct_record(context, callee, args, keywords))
    if initialiser and not is_method(initialiser.type):
        raise Unknown(f"the constructor of {cls.name} is not followed")
    if args and not initialiser:
        problem = f"{cls.name}() takes no arguments"
        raise Unknown(problem) if cls.may_have_unseen_members() else Fault(TypeError, "arity", problem)
    instance = yield from context.apply(new_object, [callee])
    if cls.is_described and cls.is_whole and not (span := context.site().span).source.is_description:
        context.write(instance.type, Instance(cls, (MADE_AT,), (Const(span),)))
    if initialiser:
        result = yield from context.call(initialiser, [instance, *args], keywords)
        if result.type is not ANY and members(result.type) and NONE not in members(result.type):
            raise Fault(TypeError, "type", f"{cls.name}.__init__() must return None")
    return instance


def _construct_record(context: RuleContext, callee: Node, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    cls: Class = callee.type_as(NamespaceValue).namespace
    owner = next((each for each in cls.mro if each.fields is not None), None)
    if owner is None or owner.fields is None:
        raise Unknown(f"the constructor of {cls.name} is not known")
    # A default that is no parameter's is left in the class, unless a slot has taken its place there.
    fields = [f for f in owner.fields if f.is_parameter or f.factory or (f.default and f.name in owner.stored)]
    stored = tuple(field.name for field in fields if field.is_stored)
    if any(_is_taken_over(context, cls, name) for name in stored):
        raise Unknown(f"the fields of {cls.name} are not stored in the ordinary way")
    finish = cls.find(context, "__post_init__") if owner.calls_post_init else None
    if owner.calls_post_init and (finish is None or type(finish.type) is not Closure):
        raise Unknown("__post_init__ is not a plain method")
    only_stores = not finish and all(field.is_parameter and field.is_stored for field in fields)
    # `make_record` runs the real constructor. If that does more than store, a gradient must see each of its steps.
    by_steps = not only_stores and context.site().differentiating

    def run() -> Step[Node]:
        given = _bind_fields(context, cls.name, fields, owner.knows_defaults, args, keywords)
        for field in fields:
            if field.name not in given:
                given[field.name] = yield from _default(context, field if owner.knows_defaults else Field(field.name))
        if by_steps:
            record = yield from context.apply(new_object, [callee])
            for name in stored:
                yield from context.apply(store_field, [record, context.constant(name), given[name]])
        else:
            record = yield from context.apply(make_record, [callee, *[given[name] for name in stored]], stored)
        if finish:
            yield from context.call(finish, [record, *[given[field.name] for field in fields if not field.is_stored]])
        return record

    if only_stores or by_steps:
        return (yield from run())
    made = yield from context.aside(run())  # the real constructor would do the rest again
    return context.residualize(core.call, [callee, *args], made.type, keywords)


def _is_taken_over(context: RuleContext, cls: Class, name: str) -> bool:
    """Whether a dataclass's constructor fails to store the field, or calls a property."""
    if cls.is_tuple:
        return False
    found = cls.find(context, name)
    if not cls.has_dict:
        return found is not None or not cls.stores(name)
    return found is not None and any(type(each) is Opaque and each.kind is property for each in members(found.type))


def _bind_fields(
    context: RuleContext,
    title: str,
    fields: Sequence[Field],
    knows_defaults: bool,
    args: Sequence[Node],
    keywords: Keywords,
) -> dict[str, Node]:
    """The arguments of a generated constructor, by name."""
    taken, absent = [field for field in fields if field.is_parameter], Constant(None, NONE)
    positional, named = (tuple(f.name for f in taken if f.keyword_only == flag) for flag in (False, True))
    optional = [f.name for f in taken if f.default or f.factory or not knows_defaults]
    constructor = Graph(title, signature=Signature(positional, None, named, defaults=dict.fromkeys(optional, absent)))
    for name in (*positional, *named):
        constructor.add_parameter(name)
    given = zip((*positional, *named), bind(context, constructor, (), args, keywords))
    return {name: node for name, node in given if node is not absent}


def _default(context: RuleContext, field: Field) -> Step[Node]:
    if (slot := field.default or field.factory) and (source := load_slot(context, slot)):
        return source if field.default else (yield from context.call(source, []))
    if context.site().building:
        raise Unknown(f"the default of {field.name} is not known")
    return Constant(core.UNNAMED, ANY)
