"""The decorators of a class's members. Each gives the value that `members` knows how to bind."""

import abc
import functools
from typing import Any

from anfer.analysis.engine import Engine
from anfer.analysis.lattice.functions import Function
from anfer.analysis.lattice.values import NONE, Opaque, Value
from anfer.analysis.reporting.faults import Unknown
from anfer.ir.primitive import HOLDS, never
from anfer.ops.declare import function, method

_WRAPS: dict[str, Any] = {"kind": "stateful_eval", "effects": HOLDS, "raises": never}


def _wrapped(kind: type, *functions: Value) -> Value:
    if not all(isinstance(each, Function) or (each is NONE and kind is property) for each in functions):
        raise Unknown(f"a {kind.__name__} of an unknown function")
    return Opaque(kind, functions)


@function(property, **_WRAPS)
def property_(engine: Engine, fget: Value = NONE, fset: Value = NONE, fdel: Value = NONE, doc: Value = NONE) -> Value:
    return _wrapped(property, fget, fset, fdel)


@method(property, "getter", **_WRAPS)
def getter(engine: Engine, self: Opaque, fget: Value, /) -> Value:
    return _wrapped(property, fget, *self.fields[1:])


@method(property, "setter", **_WRAPS)
def setter(engine: Engine, self: Opaque, fset: Value, /) -> Value:
    return _wrapped(property, self.fields[0], fset, self.fields[2])


@method(property, "deleter", **_WRAPS)
def deleter(engine: Engine, self: Opaque, fdel: Value, /) -> Value:
    return _wrapped(property, *self.fields[:2], fdel)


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
