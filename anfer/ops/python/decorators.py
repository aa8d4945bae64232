"""The decorators of a class's members. Each gives the value that `attributes` knows how to bind."""

import abc
import functools
from collections.abc import Sequence
from typing import Any

from anfer.analysis.engine import Engine, Keywords
from anfer.analysis.faults import Unknown
from anfer.analysis.frames import Step
from anfer.analysis.functions import Function, PrimitiveFunction
from anfer.analysis.lattice import join
from anfer.analysis.values import NONE, Instance, Opaque, Value
from anfer.ir.graph import Node
from anfer.ir.primitive import HOLDS, OPAQUE, Primitive, never
from anfer.ops.declare import function, method
from anfer.ops.python.attributes import attribute, set_attribute
from anfer.ops.python.classes import field_of, with_fields

_WRAPS: dict[str, Any] = {"kind": "update", "effects": HOLDS, "raises": never}


def _wrapped(kind: type, *functions: Value) -> Value:
    if not (isinstance(functions[0], Function) and all(isinstance(f, Function) or f is NONE for f in functions)):
        raise Unknown(f"a {kind.__name__} of an unknown function")
    return Opaque(kind, functions)


@function(property, **_WRAPS)
def property_(engine: Engine, fget: Value = NONE, fset: Value = NONE, *, doc: Value = NONE) -> Value:
    return _wrapped(property, fget, fset)


@method(property, "getter", **_WRAPS)
def getter(engine: Engine, self: Opaque, fget: Value, /) -> Value:
    return _wrapped(property, fget, self.fields[1])


@method(property, "setter", **_WRAPS)
def setter(engine: Engine, self: Opaque, fset: Value, /) -> Value:
    return _wrapped(property, self.fields[0], fset)


@method(property, "deleter", **_WRAPS)
def deleter(engine: Engine, self: Opaque, fdel: Value, /) -> Value:
    engine.escape(fdel)  # deleting a property is unknown code
    return self


@function(staticmethod, **_WRAPS)
def staticmethod_(engine: Engine, wrapped: Value, /) -> Value:
    return _wrapped(staticmethod, wrapped)


@function(classmethod, **_WRAPS)
def classmethod_(engine: Engine, wrapped: Value, /) -> Value:
    return _wrapped(classmethod, wrapped)


@function(abc.abstractmethod, **_WRAPS)
def abstractmethod(engine: Engine, funcobj: Value) -> Value:
    return funcobj


@function(functools.cached_property, **_WRAPS)
def cached_property(engine: Engine, func: Value) -> Value:
    return _wrapped(functools.cached_property, func)


def as_member(engine: Engine, name: str, value: Value) -> Value:
    """A cached property learns its name from the class, and is then a property that keeps a field of that name."""
    if type(value) is not Opaque or value.kind is not functools.cached_property:
        return value
    read = functools.partial(_read_cached, name, engine.forget(value.fields[0]))
    accessors = (Primitive(name, name, expand=rule, effects=OPAQUE) for rule in (read, functools.partial(_fill, name)))
    return Opaque(property, tuple(map(PrimitiveFunction, accessors)))


def _read_cached(name: str, compute: Value, engine: Engine, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    owner = args[0].type
    value, may_miss = field_of(_instance(engine, owner), name)
    if value is None or may_miss:
        computed = yield from engine.call_values(compute, owner)
        value = computed if value is None else join(value, computed)
        engine.write(owner, with_fields(_instance(engine, owner), {name: value}))
    return engine.keep(attribute(name), args, value)


def _fill(name: str, engine: Engine, args: Sequence[Node], keywords: Keywords) -> Node:
    owner, value = (arg.type for arg in args)
    engine.write(owner, with_fields(_instance(engine, owner), {name: value}))
    return engine.keep(set_attribute(name), args, NONE)


def _instance(engine: Engine, owner: Value) -> Instance:
    if not isinstance(contents := engine.load(owner), Instance):
        raise Unknown("a cached property of an unknown object")
    return contents
