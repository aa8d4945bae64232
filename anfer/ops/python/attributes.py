"""Attributes and method calls. Each name has its own primitives, so that resolving one is a table lookup."""

import functools
import types
from collections.abc import Sequence
from typing import Any

import numpy as np

from anfer.analysis.core_rules import load_slot
from anfer.analysis.engine import Engine, Keywords
from anfer.analysis.faults import Fault, Unknown
from anfer.analysis.frames import Step
from anfer.analysis.functions import Closure, Function, Partial, PrimitiveFunction
from anfer.analysis.lattice import join, join_all
from anfer.analysis.lens import Lens
from anfer.analysis.narrowing import rebind_all
from anfer.analysis.notation import describe
from anfer.analysis.values import (
    ANY,
    NONE,
    UNBOUND,
    Array,
    Const,
    Instance,
    Items,
    Opaque,
    Record,
    Scope,
    Value,
    concrete,
    members,
)
from anfer.ir import core
from anfer.ir.graph import Constant, Node
from anfer.ir.primitive import BY_KEY, HOLDS, OPAQUE, VIEW, Effects, Primitive, always, never, primitive_for, register
from anfer.ops import declare
from anfer.ops.declare import Gradient, member
from anfer.ops.numpy.operands import as_sizes
from anfer.ops.python.classes import Class, class_of, field_of, with_fields
from anfer.ops.python.library import MISSING, declare_module, fixed_attribute, library_value, real_class
from anfer.ops.python.wrappers import is_wrapper
from anfer.ops.spelling import Attribute, Method, Syntax

_COMPLETE_MODULES = frozenset({"numpy", "numpy.linalg", "numpy.random", "numpy.fft", "math"})
_STORES = Effects(writes=(0,), aliases=(0, 1))


def _family(prefix: str, label: str, name: str, run: Any, rule: Any, written: Any, **fields: Any) -> Primitive:
    key = f"{prefix}.{name}"
    if key not in BY_KEY:
        expand = functools.partial(rule, name)
        register(Primitive(label, key, run, expand=expand, spelling=written, gradient=Gradient(), **fields))
    return BY_KEY[key]


@functools.cache
def attribute(name: str) -> Primitive:
    """`x.name`, as the source has it."""
    return _family("attribute", name, name, lambda x: getattr(x, name), _get, Attribute(name), effects=VIEW)


@functools.cache
def field(name: str) -> Primitive:
    """`x.name`, where that is certainly a stored field of an instance."""
    fields = {"effects": VIEW, "inert": True, "raises": never}
    return _family("field", "getattr", name, attribute(name).run, _get, Attribute(name), **fields)


@functools.cache
def method(name: str) -> Primitive:
    """`x.name(...)`, as the source has it."""

    def run(owner: Any, /, *args: Any, **kwargs: Any) -> Any:
        return getattr(owner, name)(*args, **kwargs)

    return _family("method", name, name, run, _call, Method(name), effects=OPAQUE)


@functools.cache
def set_attribute(name: str) -> Primitive:
    """`x.name = value`, as the source has it."""
    written = Syntax("set_attribute")
    return _family("set_attribute", "setattr", name, lambda x, v: setattr(x, name, v), _set, written, effects=OPAQUE)


@functools.cache
def set_field(name: str) -> Primitive:
    """`x.name = value`, where that certainly stores a field of an instance."""
    fields = {"effects": _STORES, "inert": True, "raises": never}
    return _family("set_field", "setattr", name, set_attribute(name).run, _set, Syntax("set_attribute"), **fields)


@functools.cache
def delete_attribute(name: str) -> Primitive:
    written = Syntax("delete_attribute")
    return _family("delete_attribute", "delattr", name, lambda x: delattr(x, name), _delete, written, effects=OPAQUE)


FAMILIES = {f.__name__: f for f in (attribute, field, method, set_attribute, set_field, delete_attribute)}


def _missing(engine: Engine, owner: Value, name: str) -> Fault:
    if owner is NONE:
        return Fault(AttributeError, "none", f"the value is None, which has no attribute {name!r}")
    contents = engine.load(owner)
    what = cls.name if (cls := class_of(contents)) else describe(engine.export(owner))
    return Fault(AttributeError, "attribute", f"{what} has no attribute {name!r}")


def _library_member(engine: Engine, owner: Value, name: str) -> Primitive:
    contents = engine.load(owner)
    kind = np.ndarray if isinstance(contents, Array) else real_class(contents)
    if kind is None or isinstance(contents, Function):
        raise Unknown(f"the attribute {name} of {describe(contents)}")
    if found := next(filter(None, (member(base, name) for base in kind.__mro__)), None):
        return found
    plain = kind.__module__ in ("builtins", "numpy") and kind not in (types.ModuleType, type, super)
    scalar_has = (
        isinstance(contents, Array)
        and contents.scalar is not False
        and (hasattr(np.float64, name) or hasattr(np.int64, name))
    )
    if plain and not (hasattr(kind, name) or scalar_has or issubclass(kind, BaseException)):
        raise _missing(engine, owner, name)
    raise Unknown(f"{kind.__name__}.{name} is not modelled")


def _static(engine: Engine, owner: Value, name: str) -> Node | None:
    """An attribute that needs no binding and that the typed program need not look up."""
    match owner:
        case Const(real):
            if (found := fixed_attribute(real, name)) is not MISSING:
                return Constant(found, library_value(found))
            if (constructor := primitive_for(real)) and (op := BY_KEY.get(f"{constructor.key}.{name}")):
                return engine.node_for(PrimitiveFunction(op))
            if isinstance(real, types.ModuleType) and real.__name__ in _COMPLETE_MODULES and not hasattr(real, name):
                raise Fault(AttributeError, "attribute", f"the module {real.__name__} has no attribute {name!r}")
        case Closure(graph) if name == "__name__" and isinstance(graph.origin, types.FunctionType):
            return engine.constant(graph.origin.__name__)
        case PrimitiveFunction(primitive) if f"{primitive.key}.{name}" in BY_KEY:
            return engine.node_for(PrimitiveFunction(BY_KEY[f"{primitive.key}.{name}"]))
        case Scope(namespace) if not isinstance(namespace, Class):
            found = load_slot(engine, namespace.slot(name))
            if found is None and namespace.complete and namespace.body is not None:
                raise Fault(AttributeError, "attribute", f"the module {namespace.name} has no attribute {name!r}")
            return found
    return None


def _class_member(engine: Engine, owner: Node, name: str) -> tuple[Node | None, Node | None, Class | None]:
    """What the class says about the name, the object to bind it to (None for the class itself), and the class."""
    match engine.load(owner.type):
        case Scope(Class() as cls):
            return cls.find(engine, name), None, cls
        case Opaque(kind, (Const(int(after)), value)) if kind is super:
            receiver = owner.args[-1] if hasattr(owner, "args") else engine.emit(core.receiver, [owner], value)
            if actual := class_of(engine.load(value)):
                return actual.find(engine, name, after), receiver, actual
            raise Unknown("super() of an unknown object")
        case contents if found := class_of(contents):
            return found.find(engine, name), owner, found
    return None, None, None


def _binding(
    engine: Engine, found: Node, receiver: Node | None, cls: Class, calling: bool = False
) -> tuple[Node, list[Node]] | None:
    """The function behind a class's member, and the operands that it is bound to. None if it is plain data."""
    match found.type:
        case Closure():
            return found, [receiver] if receiver else []
        case Opaque() if is_wrapper(found.type):
            if not (calling and receiver) or (getattr(found, "value", None) is core.UNNAMED and engine.building):
                raise Unknown("a wrapped method is used as a value")
            return found, [receiver]
        case Opaque(kind, (function,)) if kind is staticmethod:
            return engine.node_for(function), []
        case Opaque(kind, (function,)) if kind is classmethod:
            return engine.node_for(function), [engine.node_for(Scope(cls))]
    for option in members(found.type):
        descriptor = class_of(engine.load(option))
        if option is ANY or type(option) is Closure or (descriptor and descriptor.find(engine, "__get__")):
            raise Unknown("a class attribute that may be a method or a descriptor")
    return None


def _is_property(found: Node | None) -> bool:
    return found is not None and type(found.type) is Opaque and found.type.kind is property


def _get(name: str, engine: Engine, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    (owner,) = args
    if static := _static(engine, owner.type, name):
        return static
    contents = engine.load(owner.type)
    if entries := _namespace_entries(engine, contents):
        if Const(name) not in entries.keys:
            raise Unknown(f"{name} is not modelled") if name.startswith("__") else _missing(engine, owner.type, name)
        return engine.keep(attribute(name), args, entries.values[entries.keys.index(Const(name))])
    if name == "__dict__" and isinstance(contents, Instance):
        return engine.keep(attribute(name), args, Opaque(vars, (owner.type,)))
    found, receiver, cls = _class_member(engine, owner, name)
    if found and receiver and _is_property(found):
        return (yield from engine.call(engine.node_for(found.type.fields[0]), [receiver]))
    if isinstance(contents, Instance):
        value, may_miss = field_of(contents, name)
        if value is not None and not may_miss:
            return engine.emit(field(name), args, value)
        if value is not None:
            if found and _binding(engine, found, receiver, contents.kind):
                raise Unknown(f"{name} may be a field or a method")
            return engine.keep(attribute(name), args, join(value, found.type) if found else value)
    if isinstance(contents, Items) and name in (names := _tuple_fields(contents)):
        position = names.index(name)
        return (yield from engine.apply(core.tuple_getitem, [owner, Constant(position, Const(position))]))
    if cls is None:
        primitive = _library_member(engine, owner.type, name)
        if isinstance(primitive.spelling, Attribute):
            return (yield from engine.apply(primitive, args))
        return engine.keep(attribute(name), args, Partial(PrimitiveFunction(primitive), (owner.type,), (), True))
    if found is None:
        if name == "__class__" and receiver:
            return engine.node_for(Scope(cls))
        if name == "__name__" and not receiver:
            return engine.constant(cls.name)
        provided = name.startswith("_") and (name.endswith("__") or cls.is_tuple)
        if provided or hasattr(tuple if cls.is_tuple else type, name):
            raise Unknown(f"{name} is not modelled")
        raise _missing(engine, owner.type, name)
    match _binding(engine, found, receiver, cls):
        case (function, [bound]):
            return engine.keep(attribute(name), args, Partial(function.type, (bound.type,), (), True))
        case (function, _):
            return function
    return found


@declare.function(
    types.SimpleNamespace, path="types:SimpleNamespace", kind="update", splits=(), effects=HOLDS, raises=always
)
def simple_namespace(engine: Engine, /, *sources: Value, **fields: Value) -> Value:
    """Its one part is the dict of its attributes."""
    if sources:
        raise Unknown("a namespace made from a mapping")
    entries = Record(tuple(map(Const, fields)), tuple(fields.values()))
    return Opaque(types.SimpleNamespace, (engine.allocate(entries),))


def _namespace_entries(engine: Engine, value: Value) -> Record | None:
    if type(value) is not Opaque or value.kind is not types.SimpleNamespace or not value.fields:
        return None
    return entries if isinstance(entries := engine.load(value.fields[0]), Record) else None


def _tuple_fields(items: Items) -> Sequence[str]:
    if isinstance(items.kind, Class):
        return [each.name for owner in items.kind.mro[::-1] for each in owner.fields or ()]
    return getattr(items.kind, "_fields", ())


def _call(name: str, engine: Engine, operands: Sequence[Node], keywords: Keywords) -> Step[Node]:
    owner, *args = operands
    if type(owner.type) is Array and name != "resize":
        callee = _library_member(engine, owner.type, name)
        if isinstance(callee.spelling, Method):
            return (yield from engine.apply(callee, operands, keywords))
    elif type(owner.type) is Array:
        shape = args[: len(args) - len(keywords)]
        _reshape_in_place(
            engine, owner.type, shape[0].type if len(shape) == 1 else Items(tuple, tuple(n.type for n in shape)), False
        )
        return engine.keep(method(name), operands, NONE, keywords)
    if static := _static(engine, owner.type, name):
        return (yield from engine.call(static, args, keywords))
    contents = engine.load(owner.type)
    if name == "update" and type(contents) is Opaque and contents.kind is vars and len(args) == 1 and not keywords:
        return _update_fields(engine, contents.fields[0], operands)
    found, receiver, cls = _class_member(engine, owner, name)
    if cls is None and not _namespace_entries(engine, contents):
        callee = _library_member(engine, owner.type, name)
        if isinstance(callee.spelling, Method):
            return (yield from engine.apply(callee, operands, keywords))
    elif cls is None:
        pass
    elif (found is None or type(found.type) is Const) and name == "_replace" and cls.is_tuple:
        declare_module("dataclasses")
        return (yield from engine.apply(BY_KEY["dataclasses.replace"], operands, keywords))
    elif found is None and name == "__init__" and not args:
        return engine.constant(None)  # `object.__init__`
    elif found and not _is_property(found) and name not in getattr(contents, "names", ()):
        bound = _binding(engine, found, receiver, cls, calling=True)
        if bound is not None:
            return (yield from engine.call(bound[0], [*bound[1], *args], keywords))
    function = yield from _get(name, engine, [owner], ())
    return (yield from engine.call(function, args, keywords))


def _update_fields(engine: Engine, owner: Value, operands: Sequence[Node]) -> Node:
    """`owner.__dict__.update(entries)`"""
    instance, entries = engine.load(owner), engine.load(operands[1].type)
    if not (isinstance(instance, Instance) and isinstance(entries, Record)):
        raise Unknown("the names of the fields are not known")
    names = [concrete(key) for key in entries.keys]
    if not all(isinstance(name, str) for name in names):
        raise Unknown("the name of a field is not a string")
    node = engine.keep(method("update"), operands, NONE)
    engine.write(owner, with_fields(instance, dict(zip(names, entries.values))))
    return node


def _set(name: str, engine: Engine, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    owner, value = args
    match contents := engine.load(owner.type):
        case Instance(cls):
            found = cls.find(engine, name)
            if _is_property(found):
                setter = found.type.fields[1]
                if setter is NONE:
                    raise Fault(AttributeError, "attribute", f"the property {name!r} of {cls.name} has no setter")
                return (yield from engine.call(engine.node_for(setter), args))
            if any(each.is_frozen for each in cls.mro):
                raise Fault(AttributeError, "attribute", f"{cls.name} is frozen, so {name!r} cannot be assigned")
            if name.startswith("__") and name.endswith("__"):
                raise Unknown(f"{name} is assigned")
            if found and type(found.type) is not Closure:
                _binding(engine, found, owner, cls)
            node = engine.emit(set_field(name), args, NONE)
            engine.write(owner.type, with_fields(contents, {name: value.type}))
            return node
        case Scope(namespace):
            slot = namespace.slot(name)
            engine.expose(value.type)
            engine.write_slot(slot, value.type)
            return engine.emit(core.store_global, [Constant(slot, Const(slot)), value], NONE)
        case Array() if name == "shape":
            new = _reshape_in_place(engine, contents, engine.export(value.type), True)
            node = engine.keep(set_attribute(name), args, NONE)
            rebind_all(engine, owner, new)
            return node
        case Array(_, shape) if name == "dtype":
            _blur(engine, contents, Array(None, None, None) if shape else Array(None, shape))
        case Array():
            pass
        case Opaque(_, (fields,)) if not name.startswith("__") and (entries := _namespace_entries(engine, contents)):
            changed = dict(zip(entries.keys, entries.values)) | {Const(name): value.type}
            node = engine.keep(set_attribute(name), args, NONE)
            engine.write(fields, Record(tuple(changed), tuple(changed.values())))
            return node
        case Const(None):
            raise _missing(engine, NONE, name)
        case _:
            engine.escape(owner.type, value.type)
    return engine.keep(set_attribute(name), args, NONE)


def _reshape_in_place(engine: Engine, array: Array, shape: Value, same_size: bool) -> Value:
    reshape = BY_KEY["numpy.reshape"].infer
    assert reshape is not None
    if same_size:
        new = join_all(reshape(array, option) for option in members(shape))
    else:
        new = Array(array.dtype, as_sizes(shape))
    for option in members(new):
        _blur(engine, array, option)  # type: ignore[arg-type]
    return new


def _blur(engine: Engine, old: Array, new: Array) -> None:
    engine.events += 1
    engine.store.lens = (engine.store.lens or Lens()).reshaping(old, new)


def _delete(name: str, engine: Engine, args: Sequence[Node], keywords: Keywords) -> Node:
    contents = engine.load(args[0].type)
    if not isinstance(contents, Instance) or contents.kind.find(engine, name):
        raise Unknown(f"{name} is deleted")
    kept = {n: v for n, v in zip(contents.names, contents.values) if n != name and v is not UNBOUND}
    engine.write(args[0].type, with_fields(Instance(contents.kind, (), ()), kept))
    return engine.keep(delete_attribute(name), args, NONE)


def special_method(engine: Engine, value: Value, name: str) -> Node | None:
    """A method such as `__add__` of the user's class of the value."""
    cls = class_of(engine.load(value))
    found = cls.find(engine, name) if cls else None
    if found and type(found.type) is not Closure:
        raise Unknown(f"{name} is not a plain method")
    return found
