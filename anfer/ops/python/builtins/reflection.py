"""The builtins that ask about classes and attributes."""

import abc
import collections.abc
import sys
import types
from collections.abc import Iterable, Sequence

import numpy as np

from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.effects import may_run_code
from anfer.analysis.lattice.dialects import BY_NAME, Dialect
from anfer.analysis.lattice.functions import Function, PrimitiveFunction
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.order import join, join_all
from anfer.analysis.lattice.values import (
    ANY,
    BOOL,
    NONE,
    SCALAR_KINDS,
    Array,
    Const,
    Instance,
    Items,
    NamespaceValue,
    Opaque,
    Tensor,
    Value,
    boolean,
    is_presumed_tensor,
    scalar_kind,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.services.assumptions import observe
from anfer.analysis.services.unknown_code import assign_unfollowed
from anfer.ir import core
from anfer.ir.graph import Node
from anfer.ir.primitive import METADATA, OPAQUE, WORLD, always, never
from anfer.ops.declare import function
from anfer.ops.numpy.common.operands import may_be_any_object
from anfer.ops.python.builtins.scalars import FLAT
from anfer.ops.python.library import is_wrapper, real_class, world_of
from anfer.ops.python.objects.classes import GENERATED, Class, class_of, field_of, is_method
from anfer.ops.python.objects.constants import NOTHING_REGISTERS, is_immutable
from anfer.ops.python.objects.data_model import NOTES, is_special
from anfer.ops.python.objects.members import may_bind
from anfer.ops.python.protocols.iteration import ITEMS, ITERATORS, KEYS, VALUES

_FUNCTIONS = (types.FunctionType, types.BuiltinFunctionType, types.MethodType, np.ufunc)
_NEVER_EXTENDED = (*SCALAR_KINDS, list, tuple, slice)  # by a class that a description stands for
# The abstract classes that recognise a class by one method.
_BY_METHOD = {
    collections.abc.Callable: "__call__",
    collections.abc.Iterable: "__iter__",
    collections.abc.Sized: "__len__",
    collections.abc.Container: "__contains__",
}


def _agreed(answers: Iterable[bool | None]) -> bool | None:
    distinct = set(answers)
    return distinct.pop() if len(distinct) == 1 else None


def _possible_classes(context: RuleContext, value: Value) -> Sequence[type | Class]:
    """Every class that the value may have exactly; none if they are not known."""
    contents = context.load(value)
    if may_be_any_object(contents):
        return []
    if isinstance(contents, Array):
        scalars = [] if contents.dtype is None else [contents.dtype.type]
        is_array = contents.scalar is False or bool(contents.shape)
        return [np.ndarray] if is_array else scalars if contents.scalar else [np.ndarray, *scalars]
    if cls := class_of(contents):
        return [cls] if cls.is_known else []
    kind = real_class(contents)
    # An iterator's kind tells only how its items come about, and an exception or a dtype may be of a subclass.
    if (
        kind is None
        or isinstance(contents, Function)
        or kind in (*ITERATORS, np.dtype)
        or issubclass(kind, BaseException)
    ):
        return []
    return [kind, *kind.__subclasses__()] if kind in (KEYS, VALUES, ITEMS) else [kind]  # also an `OrderedDict`'s views


def _targets(classes: Value) -> list[Value]:
    """The classes in a tuple or a union of them, at any depth."""
    match classes:
        case Items(kind, parts) | Opaque(kind, parts) if kind is tuple or kind is types.UnionType:
            return [target for part in parts for target in _targets(Const(type(None)) if part is NONE else part)]
        case Const(types.UnionType() as union):
            return [Const(part) for part in union.__args__]
    return [classes]


def _is_subclass(context: RuleContext, cls: type | Class, target: Value) -> bool | None:
    if isinstance(cls, Class) and not cls.is_known:
        return None
    match target:
        case NamespaceValue(Class() as base) if base.is_known:
            if isinstance(cls, Class) and base in cls.mro:
                return True
            if base.real_base not in (None, object) and getattr(cls, "real_base", None) not in (None, base.real_base):
                return False
            if base.is_described and getattr(cls, "extends_library", False):  # descriptions may leave out a base
                return False if base.is_whole or context.site().span.source.is_description else None
            return False if base.abstract is None else _is_virtual_subclass(context, cls, base)
        case Const(type() as real) if type(real) is abc.ABCMeta:
            is_standard = real.__module__.partition(".")[0] in sys.stdlib_module_names  # others' hooks are not followed
            return _is_virtual_subclass(context, cls, real) if is_standard else None
        case Const(type() as real) if type(real) is type:  # any other metaclass runs its own code
            if not isinstance(cls, Class):
                return issubclass(cls, real) if is_immutable(cls) else _observed_subclass(context, cls, real)
            if cls.real_base and real.__module__.partition(".")[0] in ("builtins", "numpy"):
                return issubclass(cls.real_base, real)
            if issubclass(tuple if cls.is_tuple else object, real):
                return True
            is_outside = not (cls.is_whole or context.site().span.source.is_description)
            if cls.extends_library and real not in _NEVER_EXTENDED and is_outside:
                return None
            return False if real.__module__ in ("builtins", "numpy") else None
    return None


def _is_virtual_subclass(context: RuleContext, cls: type | Class, base: type | Class) -> bool | None:
    """An abstract class also accepts the classes that are registered with it, and those that its hook recognises."""
    real, real_base = (each.real if isinstance(each, Class) else each for each in (cls, base))
    if isinstance(real, type) and isinstance(real_base, type):
        if is_immutable(real) and issubclass(real, real_base):
            return True  # a registration cannot be undone
        answer: bool | None = _observed_subclass(context, real, real_base)
    elif isinstance(base, Class):
        answer = None if not base.complete and not isinstance(real_base, type) else False
    else:
        assert isinstance(cls, Class)
        answer = _is_recognised(context, cls, base)
    return None if context.is_refuted(NOTHING_REGISTERS) and not answer else answer


def _observed_subclass(context: RuleContext, cls: type, base: type) -> bool:
    return observe(context, f"whether {cls.__name__} is a {base.__name__}", issubclass, cls, base)


def _is_recognised(context: RuleContext, cls: Class, base: type) -> bool | None:
    """Whether an abstract class of the standard library accepts a class that is read from source."""
    if issubclass(tuple if cls.is_tuple else object, base) and base is not collections.abc.Hashable:
        return True
    if base in _BY_METHOD:
        found = cls.find(context, _BY_METHOD[base])
        return found is not None and found.type is not NONE and (found.type is not ANY or None)
    return False if base.__module__ == "numbers" else None


def _any_of(answers: Iterable[bool | None]) -> bool | None:
    distinct = set(answers)
    return True if True in distinct else None if None in distinct else False


def _is_instance(context: RuleContext, value: Value, target: Value) -> bool | None:
    if target is Const(object):
        return True
    owner = next((each for each in BY_NAME.values() if _is_array_class(target, each)), None)
    if classes := _possible_classes(context, value):
        return False if owner else _agreed(_is_subclass(context, cls, target) for cls in classes)
    contents = context.load(value)
    real = target.value if type(target) is Const and type(target.value) in (type, abc.ABCMeta) else None
    is_data = real is not None and real.__module__ in ("builtins", "numpy", "numbers") and real not in _FUNCTIONS
    if type(contents) is Tensor and contents.dialect.members and not is_presumed_tensor(contents):
        return owner is contents.dialect if owner or is_data or type(target) is NamespaceValue else None
    if isinstance(contents, Function):
        return True if real is collections.abc.Callable else False if is_data else None
    if type(contents) is Opaque and contents.kind in ITERATORS and real is not None:
        return issubclass(collections.abc.Iterator, real) or (None if hasattr(real, "__next__") else False)
    if type(contents) is Opaque and isinstance(contents.kind, type) and real is not None:
        return issubclass(contents.kind, real) or None
    return True if type(contents) is NamespaceValue and isinstance(contents.namespace, Class) and real is type else None


def _is_array_class(target: Value, dialect: Dialect) -> bool:
    """A described library has the rule of the constructor in place of its class of arrays."""
    return type(target) is PrimitiveFunction and target.primitive is dialect.members.get("__new__")


def _checked_targets(context: RuleContext, name: str, classes: Value) -> list[Value]:
    contents = context.load(classes)
    if scalar_kind(contents) or contents is NONE or contents.mutable or type(contents) is Array:
        problem = f"{name}() needs a class or a tuple of classes, not {describe(context.export(classes))}"
        raise Fault(TypeError, "type", problem)
    if ANY in _targets(classes) and context.site().building:
        raise Unknown("the metaclass of an unknown class may look at anything")
    return _targets(classes)


def _may_not_be_classes(operands: Sequence[Value]) -> bool:
    return not all(
        type(x) is NamespaceValue or (type(x) is Const and isinstance(x.value, type)) for x in _targets(operands[1])
    )


@function(isinstance, kind="stateful_eval", splits=(0, 1), effects=METADATA, raises=_may_not_be_classes, gradient=FLAT)
def isinstance_(context: RuleContext, obj: Value, classes: Value, /) -> Value:
    targets = _checked_targets(context, "isinstance", classes)
    return boolean(_any_of(_is_instance(context, obj, target) for target in targets))


@function(issubclass, kind="stateful_eval", splits=(0, 1), effects=METADATA, raises=always, gradient=FLAT)
def issubclass_(context: RuleContext, cls: Value, classes: Value, /) -> Value:
    targets = _checked_targets(context, "issubclass", classes)
    match cls:
        case NamespaceValue(Class() as known) | Const(type() as known):
            return boolean(_any_of(_is_subclass(context, known, target) for target in targets))
    return BOOL


@function(type, kind="stateful_eval", effects=METADATA, raises=never, gradient=FLAT)
def type_(context: RuleContext, obj: Value, /, *definition: Value) -> Value:
    if definition:
        raise Unknown("a class made by type()")
    classes = _possible_classes(context, obj)
    if not classes:
        return context.unknown("the class is not known", obj)
    return join_all(NamespaceValue(cls) if isinstance(cls, Class) else Const(cls) for cls in classes)


@function(callable, kind="stateful_eval", effects=METADATA, raises=never, gradient=FLAT)
def callable_(context: RuleContext, obj: Value, /) -> Value:
    if isinstance(obj, NamespaceValue):
        return boolean(isinstance(obj.namespace, Class))
    if (cls := class_of(context.load(obj))) and cls.is_known:
        found = cls.find(context, "__call__")
        return BOOL if found and found.type is ANY else boolean(found is not None)
    return boolean(_is_instance(context, obj, Const(collections.abc.Callable)))


@function(object, effects=WORLD, raises=never)
def object_() -> Value:
    """`object()`. It is declared to have an effect, so that the optimizer never merges two of them."""
    return Opaque(object)


def _name_in(value: Value) -> str | None:
    return value.value if type(value) is Const and type(value.value) is str and value.value.isidentifier() else None


def _has_attribute(context: RuleContext, owner: Value, name: str | None) -> bool | None:
    contents = context.load(owner)
    if cls := class_of(contents):
        return _instance_has(context, owner, cls, name)
    if name is None:
        return None
    if contents is Const(np):
        return None if world_of(context).patched(np, name) else hasattr(np, name)
    if type(contents) is Const and isinstance(contents.value, type):
        real = contents.value
        return hasattr(real, name) if is_immutable(real) else None
    classes = _possible_classes(context, owner)
    plain = [cls for cls in classes if isinstance(cls, type) and is_immutable(cls) and not cls.__dictoffset__]
    # `hasattr` of the class would also find what its metaclass has, such as `__name__`.
    answers = (any(name in vars(base) for base in cls.__mro__) for cls in plain)
    return _agreed(answers) if len(plain) == len(classes) else None


def _instance_has(context: RuleContext, owner: Value, cls: Class, name: str | None) -> bool | None:
    found, contents = cls.find(context, name) if name else None, context.load(owner)
    if cls.is_described and name and not (cls.is_whole or context.site().span.source.is_description):
        return None  # a description's members need not be the library's, and its getters change nothing
    if name is None or (found and _may_run_getter(found.type)):
        context.escape(owner)  # a getter runs, and may raise
        return None
    if found or not isinstance(contents, Instance):
        return True if found or cls.stores(name) else None
    value, may_miss = field_of(contents, name)
    provided = is_special(name) and (hasattr(object, name) or name in NOTES or any(each.fields for each in cls.mro))
    unseen = cls.may_have_unseen_members() and not context.site().span.source.is_description
    return not may_miss or (None if value is not None or provided or unseen else False)


def _may_run_getter(member: Value) -> bool:
    only_binds = is_method(member) or member is GENERATED or real_class(member) in (staticmethod, classmethod)
    return not (only_binds or is_wrapper(member)) and may_bind(member)


def _hasattr_may_fail(operands: Sequence[Value]) -> bool:
    return may_run_code(operands[0]) or scalar_kind(operands[1]) is not str


@function(hasattr, kind="stateful_eval", raises=_hasattr_may_fail, gradient=FLAT)
def hasattr_(context: RuleContext, obj: Value, name: Value, /) -> Value:
    return boolean(_has_attribute(context, obj, _name_in(name)))


def _named_attribute(args: Sequence[Node], keywords: Keywords, counts: tuple[int, ...]) -> str:
    if keywords or len(args) not in counts or (name := _name_in(args[1].type)) is None:
        raise Unknown("the name of the attribute is not known")
    return name


def _changed_attribute(args: Sequence[Node], keywords: Keywords, count: int) -> str:
    if len(args) > 1 and _name_in(args[1].type) is None:
        match args[0].type:
            case NamespaceValue(Class() as cls):
                cls.abandon()
            case Items(Class() as cls) if cls.has_dict:
                cls.abandon()
    return _named_attribute(args, keywords, (count,))


@function(getattr, kind="elaborate", splits=(0, 1), effects=OPAQUE, raises=always)
def getattr_(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    name = _named_attribute(args, keywords, (2, 3))
    present = len(args) == 2 or _has_attribute(context, args[0].type, name)
    if present is not None:
        return (yield from context.apply(core.attribute, [args[0], context.constant(name)])) if present else args[2]
    try:
        value = yield from context.apply_values(core.attribute, args[0].type, Const(name))
    except Fault:
        value = args[2].type
    return context.residualize(getattr_, args, join(value, args[2].type))


@function(setattr, kind="elaborate", splits=(0, 1), effects=OPAQUE, raises=always)
def setattr_(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    if len(args) == 3 and _name_in(args[1].type) is None:
        assign_unfollowed(context, args[0], None)
        world_of(context).patch_blindly(context, args[0].type)
    name = context.constant(_changed_attribute(args, keywords, 3))
    yield from context.apply(core.set_attribute, [args[0], name, args[2]])
    return context.constant(None)


@function(delattr, kind="elaborate", effects=OPAQUE, raises=always)
def delattr_(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    name = context.constant(_changed_attribute(args, keywords, 2))
    return context.apply(core.delete_attribute, [args[0], name])
