"""The decorators of a class's members. Each gives the value that `members` knows how to bind."""

import abc
import functools
from typing import Any

from anfer.analysis.context import RuleContext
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
def property_(
    context: RuleContext, fget: Value = NONE, fset: Value = NONE, fdel: Value = NONE, doc: Value = NONE
) -> Value:
    return _wrapped(property, fget, fset, fdel)


@method(property, "getter", **_WRAPS)
def getter(context: RuleContext, self: Opaque, fget: Value, /) -> Value:
    return _wrapped(property, fget, *self.fields[1:])


@method(property, "setter", **_WRAPS)
def setter(context: RuleContext, self: Opaque, fset: Value, /) -> Value:
    return _wrapped(property, self.fields[0], fset, self.fields[2])


@method(property, "deleter", **_WRAPS)
def deleter(context: RuleContext, self: Opaque, fdel: Value, /) -> Value:
    return _wrapped(property, *self.fields[:2], fdel)


@function(staticmethod, **_WRAPS)
def staticmethod_(context: RuleContext, wrapped: Value, /) -> Value:
    return _wrapped(staticmethod, wrapped)


@function(classmethod, **_WRAPS)
def classmethod_(context: RuleContext, wrapped: Value, /) -> Value:
    return _wrapped(classmethod, wrapped)


@function(abc.abstractmethod, **_WRAPS)
def abstractmethod(context: RuleContext, funcobj: Value) -> Value:
    return funcobj


@function(functools.cached_property, **_WRAPS)
def cached_property(context: RuleContext, func: Value) -> Value:
    return _wrapped(functools.cached_property, func)
