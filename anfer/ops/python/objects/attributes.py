"""Attributes and method calls: the rules of `core.MEMBER_OPS`."""

import abc
import functools
import itertools
import types
from collections.abc import Sequence
from typing import NoReturn

import numpy as np

from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.control.narrowing import rebind_all
from anfer.analysis.frames import keywords_stay
from anfer.analysis.lattice.dialects import BY_NAME
from anfer.analysis.lattice.functions import Closure, Function, Partial, PrimitiveFunction
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.order import join
from anfer.analysis.lattice.values import (
    ANY,
    NONE,
    UNBOUND,
    Array,
    Const,
    Instance,
    Items,
    NamespaceValue,
    Opaque,
    Record,
    Ref,
    Sealed,
    Tensor,
    Union,
    Value,
    concrete,
    is_presumed_tensor,
    members,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.services.assumptions import observe
from anfer.analysis.services.nodes import drafting, leave_node, node_left
from anfer.analysis.services.objects import peek, retype_arrays
from anfer.analysis.services.unknown_code import assign_unfollowed, expect_reshapes
from anfer.analysis.services.variables import load_slot, write_slot
from anfer.ir import core
from anfer.ir.errors import refusal
from anfer.ir.graph import Constant, Node, member_name
from anfer.ir.primitive import (
    BY_KEY,
    HOLDS,
    Primitive,
    always,
    primitive_for,
)
from anfer.ir.schema import split_keywords
from anfer.ir.spelling import Attribute, Method, Syntax
from anfer.ir.traits import Trait
from anfer.ops import declare
from anfer.ops.declare import member
from anfer.ops.numpy.common.operands import may_be_any_object
from anfer.ops.python.library import MISSING, declare_module, library_value, real_class, world_of
from anfer.ops.python.objects.assignments import (
    abandon_function,
    change_unseen,
    check_not_frozen,
    check_storable,
    reshape_in_place,
    stays_modelled,
)
from anfer.ops.python.objects.classes import GENERATED, Class, class_of, field_of, is_method, store_field, with_fields
from anfer.ops.python.objects.constants import constant_attribute, member_function, note_registration
from anfer.ops.python.objects.data_model import is_special
from anfer.ops.python.objects.members import accessor, binding, class_member, is_a

_COMPLETE_MODULES = frozenset({"numpy", "numpy.linalg", "numpy.random", "numpy.fft", "math"})
_OF_SOME_PLATFORMS = frozenset({"float96", "float128", "complex192", "complex256"})
_NOT_HIDDEN = "no field hides a method of this name"
_OF_ITS_FRAME = ("__closure__", "__globals__")  # a function that a program defines has other ones
_DEFINE_A_FUNCTION = frozenset({"__code__", "__defaults__", "__kwdefaults__", "__name__"})

core.set_attribute.spelling = core.set_field.spelling = Syntax("set_attribute")
core.delete_attribute.spelling = Syntax("delete_attribute")


def _missing(context: RuleContext, owner: Value, name: str) -> Fault:
    if owner is NONE:
        return Fault(AttributeError, "none", f"the value is None, which has no attribute {name!r}")
    contents = context.load(owner)
    what = cls.name if (cls := class_of(contents)) else describe(context.export(owner))
    return Fault(AttributeError, "attribute", f"{what} has no attribute {name!r}")


def _library_member(context: RuleContext, owner: Value, name: str) -> Primitive:
    contents = context.load(owner)
    if type(contents) is Tensor and (op := contents.dialect.member(name)):
        return op
    kind = np.ndarray if isinstance(contents, Array) else real_class(contents)
    for dialect in BY_NAME.values() if kind is tuple else ():
        if name in dialect.shape_members and not context.site().building:
            return dialect.shape_members[name]  # type: ignore[no-any-return]
    if kind is None or isinstance(contents, Function):
        raise Unknown(f"the attribute {name} of {describe(contents)}")
    if type(contents) is Array and contents.scalar and contents.dtype and not hasattr(contents.dtype.type, name):
        raise _missing(context, owner, name)
    if found := next(filter(None, (member(base, name) for base in kind.__mro__)), None):
        return found
    plain = kind.__module__ in ("builtins", "numpy") and not (kind.__dictoffset__ or kind is super)
    of_chain = kind is types.GeneratorType and hasattr(itertools.chain, name)  # `itertools` is modelled by generators
    scalar_has = (
        isinstance(contents, Array)
        and contents.scalar is not False
        and (hasattr(np.float64, name) or hasattr(np.int64, name))
    )
    may_have = scalar_has or of_chain or may_be_any_object(contents)
    if plain and not (hasattr(kind, name) or may_have):
        raise _missing(context, owner, name)
    raise Unknown(f"{kind.__name__}.{name} is not modelled")


def _static(context: RuleContext, owner: Value, name: str) -> Node | None:
    """An attribute that needs no binding and that the typed program need not look up."""
    match owner:
        case Const(types.ModuleType() as real) if slot := world_of(context).patched(real, name):
            if (patched := load_slot(context, slot)) is None:
                raise Fault(AttributeError, "attribute", f"the module {real.__name__} has no attribute {name!r}")
            return patched
        case Const(real):
            if (found := constant_attribute(context, real, name)) is not MISSING:
                return Constant(found, library_value(found))
            if (constructor := primitive_for(real)) and (op := BY_KEY.find(f"{constructor.key}.{name}")):
                return context.node_for(PrimitiveFunction(op))
            is_complete = isinstance(real, types.ModuleType) and real.__name__ in _COMPLETE_MODULES
            if is_complete and not (hasattr(real, name) or name in _OF_SOME_PLATFORMS):
                raise Fault(AttributeError, "attribute", f"the module {real.__name__} has no attribute {name!r}")
        case Closure(graph) if name == "__name__" and type(graph.origin) is types.FunctionType and not graph.abandoned:
            return context.constant(observe(context, f"the name of {graph.name}", getattr, graph.origin, name))
        case Closure(graph) if name in _OF_ITS_FRAME and graph.origin is None and context.site().building:
            raise refusal("unsupported", f"{name} of a nested function is not supported", context.site().span)
        case Closure() if name == "__kwdefaults__":  # a dict, which may be changed in place
            abandon_function(owner)
        case Partial(callee, _, _, False) if name == "keywords" and not context.is_refuted(keywords_stay(callee)):
            context.refute(keywords_stay(callee))
        case NamespaceValue(Class() as cls) if name == "register" and cls.abstract is not None:
            note_registration(context)
        case PrimitiveFunction(primitive) if op := BY_KEY.find(f"{primitive.key}.{name}"):
            return context.node_for(PrimitiveFunction(op))
        case NamespaceValue(namespace) if not isinstance(namespace, Class):
            found = load_slot(context, namespace.slot(name))
            if found is None and namespace.complete and namespace.body is not None:
                raise Fault(AttributeError, "attribute", f"the module {namespace.name} has no attribute {name!r}")
            return found
    return None


def _resize_out_of_sight(context: RuleContext) -> NoReturn:
    expect_reshapes(context)
    raise Unknown("resize is called out of sight")


@core.attribute.elaboration
@core.field.elaboration
def _get(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    owner, name = args[0], member_name(args)
    if name == "resize" and (type(owner.type) is Array or owner.type is Const(np.ndarray)):
        _resize_out_of_sight(context)
    if name == "__dict__" and type(owner.type) is NamespaceValue:
        assign_unfollowed(context, owner, None)
    if static := _static(context, owner.type, name):
        return static
    contents = context.load(owner.type)
    if entries := _namespace_entries(context, contents):
        if name == "__dict__" and not context.site().building:
            return context.residualize(core.attribute, args, contents.parts[0])
        if Const(name) not in entries.keys:
            raise Unknown(f"{name} is not modelled") if name.startswith("_") else _missing(context, owner.type, name)
        return context.residualize(core.attribute, args, entries.values[entries.keys.index(Const(name))])
    if type(contents) is Const and (getter := member_function(context, contents.value, name, property)):
        return (yield from context.call(getter, [owner]))
    found, receiver, cls = class_member(context, owner, name)
    if cls is not None and not cls.is_known:
        raise Unknown(f"{cls.name} is changed in a way that is not followed")
    if name == "__dict__" and isinstance(contents, Items) and cls and cls.has_dict:
        cls.abandon()  # a tuple has no address, under which its attributes could be followed
    if name == "__dict__" and isinstance(contents, Instance) and contents.kind.has_dict:
        return context.residualize(core.attribute, args, Opaque(vars, (owner.type,)))
    if found and receiver and is_a(property, found):
        return (yield from context.call(accessor(context, found, "getter", name), [receiver]))
    if isinstance(contents, Instance):
        value, may_miss = field_of(contents, name)
        if value is not None and not may_miss:
            return context.emit(core.field, args, value)
        if found and is_a(functools.cached_property, found) and contents.kind.has_dict:
            return (yield from _fill_cache(context, args, found.type_as(Opaque).fields[0], value))
        if value is not None:
            if found and binding(context, found, receiver, contents.kind):
                raise Unknown(f"{name} may be a field or a method")
            return context.residualize(core.attribute, args, join(value, found.type) if found else value)
    if isinstance(contents, Items) and found is None and name in (names := _tuple_fields(contents)):
        position = names.index(name)
        return (yield from context.apply(core.tuple_getitem, [owner, Constant(position, Const(position))]))
    if cls is None:
        primitive = _library_member(context, owner.type, name)
        if isinstance(primitive.spelling, Attribute):
            return (yield from context.apply(primitive, [owner]))
        if is_presumed_tensor(contents):
            raise Unknown(f"{name} of an unknown object need not be a method")
        return context.residualize(core.attribute, args, Partial(PrimitiveFunction(primitive), (owner.type,), (), True))
    is_constructor = name == "__new__" if cls.is_tuple else name == "__init__" and found and found.type is GENERATED
    if is_constructor and not receiver:
        cls.forget_defaults()  # older code assigns the `__defaults__` of the constructor
    if found is None or (not receiver and name in ("__annotations__", "__dict__")):
        if receiver and cls.extends_library and not is_special(name) and (hook := cls.find(context, "__getattr__")):
            return (yield from context.call(hook, [receiver, context.constant(name)]))
        return _provided(context, owner, name, cls, receiver)
    match binding(context, found, receiver, cls):
        case (function, [bound]):
            return context.residualize(core.attribute, args, Partial(function.type, (bound.type,), (), True))
        case (function, _):
            return function
    return found


def _provided(context: RuleContext, owner: Node, name: str, cls: Class, receiver: Node | None) -> Node:
    """An attribute that the user's classes do not define."""
    if name == "__class__" and receiver is owner:
        return context.node_for(NamespaceValue(cls))
    if name == "__name__" and not receiver:
        is_live = isinstance(cls.real, type)
        return context.constant(
            observe(context, f"the name of {cls.name}", getattr, cls.real, name) if is_live else cls.name
        )
    of_tuple = cls.is_tuple and (name.startswith("_") or hasattr(tuple, name) or cls.has_dict)
    of_class = not receiver and (hasattr(type if cls.abstract is None else abc.ABCMeta, name) or cls.stores(name))
    of_super = receiver and receiver is not owner and cls.stores(name)
    if is_special(name) or of_tuple or of_class or of_super or cls.may_have_unseen_members():
        raise Unknown(f"{name} is not modelled")
    raise _missing(context, owner.type, name)


def _fill_cache(context: RuleContext, args: Sequence[Node], compute: Value, cached: Value | None) -> Step[Node]:
    """Read a cached property whose field may be missing."""
    owner, name = args[0], member_name(args)
    computed = yield from context.call_values(compute, owner.type)
    value = computed if cached is None else join(cached, computed)
    if not isinstance(contents := context.load(owner.type), Instance):
        raise Unknown("a cached property of an unknown object")
    context.write(owner.type, with_fields(contents, {name: value}))
    return context.residualize(core.attribute, args, value)


@declare.function(
    types.SimpleNamespace,
    path="types:SimpleNamespace",
    kind="stateful_eval",
    splits=(),
    effects=HOLDS,
    raises=always,
    traits={Trait.CONTAINER},
)
def simple_namespace(context: RuleContext, /, *sources: Value, **fields: Value) -> Value:
    """Its one part is the dict of its attributes."""
    if sources:
        raise Unknown("a namespace made from a mapping")
    entries = Record(tuple(map(Const, fields)), tuple(fields.values()))
    return Opaque(types.SimpleNamespace, (context.allocate(entries),))


def _namespace_entries(context: RuleContext, value: Value) -> Record | None:
    if type(value) is not Opaque or value.kind is not types.SimpleNamespace or not value.fields:
        return None
    return entries if isinstance(entries := context.load(value.fields[0]), Record) else None


def _tuple_fields(items: Items) -> Sequence[str]:
    if isinstance(items.kind, Class):
        return [each.name for owner in items.kind.mro[::-1] for each in owner.fields or ()]
    return getattr(items.kind, "_fields", ())


@core.look_up.elaboration
def _look_up(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    """Python finds the callee before it computes the arguments. That is done here only where it may matter."""
    owner, name, callee = args[0], member_name(args), None
    if any(_may_be_rebound(context, option, name) for option in members(owner.type)):
        callee = yield from context.apply(core.attribute, args)
    leave_node(context, name, callee)
    return context.node_for(NONE)


def _may_be_rebound(context: RuleContext, owner: Value, name: str) -> bool:
    contents = peek(context, owner) if type(owner) is Ref else owner
    if contents is ANY or contents is NONE or type(contents) is Union:  # None fails before any argument is computed
        return context.site().building and name != "resize"
    if type(contents) is Sealed:
        return not (hasattr(contents.kind.container, name) or any(name in each.names() for each in contents.kind.mro))
    home = contents.namespace if type(contents) is NamespaceValue else class_of(contents)
    if home is None:
        return _namespace_entries(context, contents) is not None
    if name in getattr(contents, "names", ()) or context.is_refuted((_NOT_HIDDEN, name)):
        return True
    if not isinstance(home, Class):
        return bool(home.slot(name).volatile)
    with drafting(context):
        found = home.find(context, name)
    return found is not None and (type(found) is not Constant or _is_computed(found))


@core.method.elaboration
def _call(context: RuleContext, written: Sequence[Node], keywords: Keywords) -> Step[Node]:
    (owner, _, *args), name = written, member_name(written)
    if (owner.type is ANY or owner.type.holds_references) and (early := node_left(context, name)):
        return (yield from context.call(early, args, keywords))
    operands = [owner, *args]
    if type(owner.type) is Array and name != "resize":
        callee = _library_member(context, owner.type, name)
        if isinstance(callee.spelling, Method):
            return (yield from context.apply(callee, operands, keywords))
    elif type(owner.type) is Array:
        shape, _ = split_keywords(args, keywords)
        reshape_in_place(
            context, owner, shape[0].type if len(shape) == 1 else Items(tuple, tuple(n.type for n in shape)), False
        )
        return context.residualize(core.method, written, NONE, keywords)
    if name == "resize" and owner.type is Const(np.ndarray):
        _resize_out_of_sight(context)
    if name == "resize" and owner.type is ANY and _is_statement(context):
        context.escape(*[arg.type for arg in args])
        assign_unfollowed(context, owner, "shape")
    if static := _static(context, owner.type, name):
        return (yield from context.call(static, args, keywords))
    contents = context.load(owner.type)
    if name == "update" and type(contents) is Opaque and contents.kind is vars and len(args) == 1 and not keywords:
        return _update_fields(context, contents.fields[0], written)
    if name == "__setattr__" and contents is Const(object) and len(args) == 3 and not keywords:
        return (yield from _set_directly(context, written))
    if type(contents) is Const and (function := member_function(context, contents.value, name, types.FunctionType)):
        return (yield from context.call(function, operands, keywords))
    found, receiver, cls = class_member(context, owner, name)
    if cls is None and not _namespace_entries(context, contents):
        callee = _library_member(context, owner.type, name)
        if isinstance(callee.spelling, Method):
            return (yield from context.apply(callee, operands, keywords))
    elif cls is None:
        pass
    elif (found is None or type(found.type) is Const) and name == "_replace" and cls.is_tuple:
        declare_module("dataclasses")
        return (yield from context.apply(BY_KEY["dataclasses.replace"], operands, keywords))
    elif found is None and name == "__init__" and receiver and not args:
        return context.constant(None)  # `object.__init__`
    elif found and name in getattr(contents, "names", ()):
        context.refute((_NOT_HIDDEN, name), relied_on=not context.is_refuted((_NOT_HIDDEN, name)))
    elif found and not _is_computed(found):
        bound = binding(context, found, receiver, cls, calling=True)
        if bound is not None:
            return (yield from context.call(bound[0], [*bound[1], *args], keywords))
    function = yield from _get(context, written[:2], ())
    return (yield from context.call(function, args, keywords))


def _is_computed(found: Node) -> bool:
    return is_a(property, found) or is_a(functools.cached_property, found)


def _set_directly(context: RuleContext, operands: Sequence[Node]) -> Step[Node]:
    """`object.__setattr__(owner, name, value)`, by which a frozen dataclass finishes itself."""
    owner, name = operands[2].type, operands[3].type
    instance = context.load(owner)
    if not (isinstance(instance, Instance) and type(name) is Const and type(name.value) is str):
        raise Unknown("the field that is assigned is not known")
    check_storable(context, instance.kind, name.value)
    return (yield from context.apply(store_field, operands[2:]))


def _is_statement(context: RuleContext) -> bool:
    """Whether the result of the present call is thrown away, as that of `ndarray.resize` is and an image's is not."""
    site = context.site()
    nodes = list(site.function.walk()) if site.function else []
    here = {node for node in nodes if node.span == site.span}
    return here.isdisjoint(arg for node in nodes for arg in node.args)


def _update_fields(context: RuleContext, owner: Value, operands: Sequence[Node]) -> Node:
    """`owner.__dict__.update(entries)`"""
    instance, entries = context.load(owner), context.load(operands[2].type)
    if not (isinstance(instance, Instance) and isinstance(entries, Record)):
        raise Unknown("the names of the fields are not known")
    names = [concrete(key) for key in entries.keys]
    if not all(isinstance(name, str) for name in names):
        raise Unknown("the name of a field is not a string")
    node = context.residualize(core.method, operands, NONE)
    context.write(owner, with_fields(instance, dict(zip(names, entries.values))))
    return node


@core.set_attribute.elaboration
@core.set_field.elaboration
def _set(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    (owner, _, value), name = args, member_name(args)
    match contents := context.load(owner.type):
        case Instance(cls):
            check_not_frozen(cls, name)
            found = cls.find(context, name)
            if cls.is_whole and not is_a(property, found) and (hook := cls.find(context, "__setattr__")):
                return (yield from context.call(hook, args))
            if cls.is_described and not (context.site().span.source.is_description or _has_setter(found)):
                raise Unknown(f"an assignment to {cls.name}.{name} is not described")
            if found and is_a(property, found):
                return (yield from context.call(accessor(context, found, "setter", name), [owner, value]))
            check_storable(context, cls, name)
            node = context.emit(core.set_field, args, NONE)
            context.write(owner.type, with_fields(contents, {name: value.type}))
            return node
        case Items(Class() as cls):
            if cls.find(context, name) is None and (cls.stores(name) or not cls.has_dict):
                raise Fault(AttributeError, "attribute", f"{cls.name} is a tuple, so {name!r} cannot be assigned")
            cls.abandon()
            context.escape(owner.type, value.type)
        case NamespaceValue(Class() as cls) if not stays_modelled(context, cls, name, value.type):
            cls.abandon()
            context.escape(owner.type, value.type)
        case Closure() if name in _DEFINE_A_FUNCTION:
            abandon_function(contents)
            context.escape(owner.type, value.type)
        case NamespaceValue() | Const(types.ModuleType()) if slot := world_of(context).patch(context, contents, name):
            context.expose(value.type)
            write_slot(context, slot, value.type)
            return context.emit(core.store_global, [Constant(slot, Const(slot)), value], NONE)
        case Array() if name == "shape":
            new = reshape_in_place(context, owner, context.export(value.type), True)
            node = context.residualize(core.set_attribute, args, NONE)
            rebind_all(context, owner, new)
            return node
        case Array(_, shape) if name == "dtype":
            retype_arrays(context, contents, Array(None, None, None) if shape else Array(None, shape))
        case Array():
            pass
        case Tensor(_, _, dialect) if hook := dialect.members.get("__setattr__"):
            return (yield from context.apply(hook, args))
        case Opaque(_, (fields,)) if not name.startswith("__") and (entries := _namespace_entries(context, contents)):
            changed = dict(zip(entries.keys, entries.values)) | {Const(name): value.type}
            node = context.residualize(core.set_attribute, args, NONE)
            context.write(fields, Record(tuple(changed), tuple(changed.values())))
            return node
        case Const(None):
            raise _missing(context, NONE, name)
        case _:
            change_unseen(context, owner, name)
            context.escape(owner.type, value.type)
    return context.residualize(core.set_attribute, args, NONE)


def _has_setter(found: Node | None) -> bool:
    return found is not None and is_a(property, found) and found.type.parts[1] is not NONE


@core.delete_attribute.elaboration
def _delete(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    name = member_name(args)
    match contents := context.load(args[0].type):
        case Instance(cls, names, values) if not cls.is_described:
            check_not_frozen(cls, name)
            if (found := cls.find(context, name)) and is_a(property, found):
                return (yield from context.call(accessor(context, found, "deleter", name), args[:1]))
            check_storable(context, cls, name)
            if name not in names and not cls.may_have_unseen_members():
                raise _missing(context, args[0].type, name)
            kept = {n: v for n, v in zip(names, values) if n != name and v is not UNBOUND}
            context.write(args[0].type, with_fields(Instance(contents.kind, (), ()), kept))
            return context.residualize(core.delete_attribute, args, NONE)
        case NamespaceValue(Class() as cls):
            cls.abandon()
    change_unseen(context, args[0], name)
    raise Unknown(f"{name} is deleted")


def special_method(context: RuleContext, value: Value, name: str) -> Node | None:
    """A method such as `__add__` that the user wrote for the class of the value, or that a description gives it."""
    if type(value) is Tensor:
        return context.node_for(PrimitiveFunction(op)) if (op := value.dialect.members.get(name)) else None
    cls = class_of(context.load(value))
    found = cls.find(context, name) if cls else None
    if found is None or (found.type is GENERATED and name == "__eq__"):
        return None
    if not is_method(found.type):
        raise Unknown(f"{name} is not a plain method")
    return found
