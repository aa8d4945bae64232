"""Functions that emitted code carries a copy of, when it needs them."""

import base64
import builtins
import functools
import types
from typing import Any

import numpy as np


def make_tuple(*items: Any) -> tuple[Any, ...]:
    return items


def tuple_setitem(items: Any, index: int, value: Any) -> tuple[Any, ...]:
    changed = list(items)
    changed[index] = value
    return tuple(changed)


def depend(value: Any, after: Any) -> Any:
    return value


def switch(test: Any, yes: Any, no: Any) -> Any:
    return yes if test else no


def is_callee(value: Any, function: Any, form: str = "", detail: Any = None) -> bool:
    """Whether the value is the function or a closure that it made; or in another form, a partial of such a one, or an
    instance or a bound method of a class."""
    while value is not function and hasattr(type(value), "__anfer_model__"):
        value = value.__anfer_model__
    if form == "instance":
        return type(value) is function
    if form == "method":
        return type(value) is types.MethodType and (type(value.__self__), value.__code__.co_name) == (function, detail)
    if form == "partial":
        fits = type(value) is functools.partial and (len(value.args), *value.keywords) == detail
        return fits and is_callee(value.func, function)
    if value is function:
        return True
    both = type(value) is type(function) is types.FunctionType
    return both and any(value.__code__ is inner for inner in function.__code__.co_consts)


def resolved(*args: Any, **kwargs: Any) -> None:
    """Stands for a function whose calls are all direct or inlined."""
    raise RuntimeError("unreachable")


def import_name(module: Any, name: str) -> Any:
    if not hasattr(__import__(module.__name__, fromlist=[name]), name):
        raise ImportError(f"cannot import name {name!r} from {module.__name__!r}")
    return getattr(module, name)


def define_class(name: str, bases: tuple[type, ...], members: dict[str, Any], unbound: object) -> type:
    bound = {key: value for key, value in members.items() if value is not unbound}
    bound.setdefault("__qualname__", name)
    return types.new_class(name.rpartition(".")[2], bases, exec_body=lambda namespace: namespace.update(bound))


def rebuild(cls: Any, fields: dict[str, Any]) -> Any:
    if hasattr(cls, "_fields"):
        return tuple.__new__(cls, fields.values())
    instance = object.__new__(cls)
    for name, value in fields.items():
        store_field(instance, name, value)
    return instance


def store_field(instance: Any, name: str, value: Any) -> None:
    """Past any property or `__setattr__`."""
    in_slot = any(isinstance(vars(base).get(name), types.MemberDescriptorType) for base in type(instance).__mro__)
    if in_slot or name == "__dict__" or not hasattr(instance, "__dict__"):
        object.__setattr__(instance, name, value)
    else:
        vars(instance)[name] = value


def filled_cache(decorator: Any, function: Any, entries: Any) -> Any:
    """A cache can be filled only by calls, so those get their stored results in place of running the function."""
    stored: list[Any] = []

    def fill(*args: Any, **named: Any) -> Any:
        return stored.pop() if stored else function(*args, **named)

    cached = decorator(functools.wraps(function)(fill))
    for args, named, result in entries:
        stored[:] = [result]
        cached(*args, **named)
    stored.clear()
    return cached


def read_global(namespace: dict[str, Any], name: str) -> Any:
    for scope in (namespace, vars(builtins)):
        if name in scope:
            return scope[name]
    raise NameError(f"name {name!r} is not defined")


def decode_array(dtype: Any, shape: tuple[int, ...], data: str) -> Any:
    return np.frombuffer(base64.b64decode(data), dtype).reshape(shape).copy()
