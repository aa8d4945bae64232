"""The functions that patterns are written with, besides operators and the functions being matched."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from anfer.analysis.lattice.notation import dtype_name
from anfer.analysis.lattice.order import includes
from anfer.analysis.lattice.reading import parse
from anfer.analysis.lattice.values import Shaped, Value, members
from anfer.ir.errors import refusal
from anfer.ir.graph import Node
from anfer.ir.primitive import primitive_for
from anfer.optimizer.rewriting.captures import Captured, holds_for
from anfer.optimizer.rewriting.patterns import (
    ANY_CONSTANT,
    Anything,
    Application,
    Call,
    Either,
    Fields,
    Guarded,
    Literal,
    Named,
    Optional,
    Pattern,
    Rest,
    Shared,
    application,
    as_pattern,
)


def anything() -> Any:
    """Any value. Two of these need not be the same node."""
    return Anything()


def var(name: str, pattern: Any = None, **conditions: Any) -> Any:
    """Capture a value, which matches `pattern` if there is one and the conditions of `guard`.

    Wherever the name is repeated, the node is the same.
    """
    if not isinstance(name, str):
        raise refusal("rule", f"the name of a variable is a string, not {type(name).__name__}")
    inner = Anything() if pattern is None else as_pattern(pattern)
    if type(inner) is Optional:  # it stands outside the name, where the application that has the operand can see it
        return Optional(var(name, inner._inner, **conditions))
    return Named(guard(inner, **conditions) if conditions else inner, name)


def guard(
    pattern: Any,
    *,
    dtype: Any = None,
    ndim: int | None = None,
    shape: Sequence[int | None] | None = None,
    type: str | Value | None = None,
    where: Callable[[Any], object] | None = None,
) -> Any:
    """The pattern, where the value is proven to have these properties. None in a shape is any size."""
    guarded = as_pattern(pattern)
    if dtype is not None:
        wanted = np.dtype(dtype)
        guarded = _of_arrays(guarded, f"dtype={wanted}", lambda x: str(x.element) == dtype_name(wanted))
    if ndim is not None:
        guarded = _of_arrays(guarded, f"ndim={ndim}", lambda x: x.shape is not None and len(x.shape) == ndim)
    if shape is not None:
        guarded = _of_arrays(guarded, f"shape={tuple(shape)}", lambda x: _fits(x, shape))
    if type is not None:
        widest = parse(type) if isinstance(type, str) else type
        guarded = Guarded(guarded, lambda node: includes(widest, node.type), f"type={str(widest)!r}")
    if where is not None:
        guarded = Guarded(guarded, lambda node: holds_for(where, node), f"where={getattr(where, '__name__', '...')}")
    return guarded


def _of_arrays(pattern: Pattern, text: str, holds: Callable[[Shaped], bool]) -> Pattern:
    def test(node: Node) -> bool:
        return all(isinstance(member, Shaped) and holds(member) for member in members(node.type))

    return Guarded(pattern, test, text)


def _fits(array: Shaped, shape: Sequence[int | None]) -> bool:
    if array.shape is None or len(array.shape) != len(shape):
        return False
    return all(wanted is None or wanted == size for wanted, size in zip(shape, array.shape))


def constant(value: Any = ANY_CONSTANT, *, rtol: float | None = None, atol: float | None = None) -> Any:
    """Any constant, or this one. With a tolerance, any number or sequence of numbers that is close to it."""
    if rtol is None and atol is None:
        return Literal(value) if value is ANY_CONSTANT else as_pattern(value, loose=True)
    if value is ANY_CONSTANT or not ((rtol or 0) >= 0 and (atol or 0) >= 0):
        raise refusal("rule", "a tolerance needs a value to be close to, and cannot be negative")
    return Literal(value, (rtol or 0.0, atol or 0.0))


def either(*options: Any, tag: str | None = None, **labelled: Any) -> Any:
    """The first option with which the whole rule applies. `tag` captures its position, or its keyword."""
    if not (options or labelled):
        raise refusal("rule", "`either` needs at least one option")
    return Either(tuple(map(as_pattern, (*options, *labelled.values()))), (*range(len(options)), *labelled), tag)


def optional(pattern: Any) -> Any:
    """An operand that may be left out. Its captures are then None."""
    return Optional(as_pattern(pattern))


def rest(name: str | None = None) -> Any:
    """All the remaining positional operands or items, captured as a sequence."""
    return Rest(name)


def with_extras(pattern: Any) -> Any:
    """The application or call, with any other operands besides those written."""
    if type(pattern) is Either:
        return Either(tuple(map(with_extras, pattern._options)), pattern._labels, pattern._tag)
    if not isinstance(pattern, Application | Call):
        raise refusal("rule", f"`with_extras` needs an application or a call, not {pattern!r}")
    return type(pattern)(pattern._head, pattern._parts, pattern._keywords, True)


def shared(pattern: Any) -> Any:
    """The node may have users outside the match, for which it then stays."""
    return Shared(as_pattern(pattern))


def outputs(pattern: Any, count: int) -> tuple[Any, ...]:
    """One pattern for each output of a call that gives a tuple."""
    return tuple([pattern[i] for i in range(count)])


def call(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A call of a primitive, a library function, or a user's function or method.

    A class, or an `instance` pattern, stands for a call of one of its objects.
    """
    function = getattr(function, "__anfer_function__", function)  # see `tracing`
    if primitive := primitive_for(function):
        return primitive(*args, **kwargs) if Captured in map(type, args) else application(primitive, args, kwargs)
    if isinstance(function, type):
        function = instance(function)
    if isinstance(function, Pattern):
        layer = function
        while isinstance(layer, Named | Guarded):
            layer = layer._inner
        if not isinstance(layer, Fields):
            raise refusal("rule", f"{function!r} cannot be called in a pattern; use `instance(cls)`")
        function, args = layer._head.__call__, (function, *args)
    elif inspect.ismethod(function):
        function, args = function.__func__, (Literal(function.__self__), *args)
    if not inspect.isfunction(function):
        raise refusal("rule", f"{function!r} is neither a primitive nor a Python function")
    try:
        inspect.signature(function).bind_partial(*args, **kwargs)
    except TypeError as error:
        raise refusal("rule", f"{function.__name__}() cannot take these arguments: {error}") from None
    return Call(function, tuple(map(as_pattern, (*args, *kwargs.values()))), tuple(kwargs))


def instance(cls: type, /, **attributes: Any) -> Any:
    """An object of the user's class or of a subclass, whose attributes match these patterns."""
    if not isinstance(cls, type):
        raise refusal("rule", f"`instance` needs a class, not {type(cls).__name__}")
    return Fields(cls, tuple(map(as_pattern, attributes.values())), tuple(attributes))
