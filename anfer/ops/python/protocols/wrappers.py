"""Functions under `functools.cache` or `contextlib.contextmanager`.

The typed program keeps the real wrapper, and only the types come from the function inside it.
"""

import contextlib
import functools
import types
from collections.abc import Hashable, Sequence
from typing import Any

from anfer.analysis.calls.generators import pending_call
from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.order import erase
from anfer.analysis.lattice.values import ANY, INT, NONE, Const, Opaque, Value, inside, members, scalar_kind
from anfer.analysis.reporting.faults import Unknown
from anfer.analysis.services.assumptions import front_end, made_once
from anfer.analysis.services.interleaving import footprint
from anfer.analysis.services.unknown_code import forget
from anfer.ir import core
from anfer.ir.errors import AnferError
from anfer.ir.graph import Constant, Node
from anfer.ir.primitive import EVERY, Effects, always
from anfer.ir.schema import places, split_keywords
from anfer.ops.declare import function
from anfer.ops.python.library import Wrapping
from anfer.ops.python.protocols.interleaving import watch

_CACHE_WRAPPER = type(functools.cache(int))
_FACTORY_CODE = contextlib.contextmanager(iter).__code__
_MAKES: dict[str, Any] = {"kind": "stateful_eval", "effects": Effects(aliases=EVERY, world=True), "raises": always}


def kind_of_wrapper(real: Any) -> Wrapping | None:
    if type(real) is types.FunctionType and real.__code__ is _FACTORY_CODE:
        return Wrapping.FACTORY
    return Wrapping.CACHED if type(real) is _CACHE_WRAPPER else None


def wrapped(kind: Wrapping, inner: Value) -> Value:
    if type(inner) is Closure:
        with contextlib.suppress(AnferError):  # the call will say so
            inner.graph.open()
    if type(inner) is not Closure or inner.graph.generator != (kind is Wrapping.FACTORY):
        raise Unknown("the function that is wrapped is not followed")
    return Opaque(kind, (inner,))


@function(functools.cache, **_MAKES)
def cache(context: RuleContext, user_function: Value, /) -> Value:
    context.expose(user_function)
    return wrapped(Wrapping.CACHED, user_function)


@function(functools.lru_cache, **_MAKES)
def lru_cache(context: RuleContext, maxsize: Value = NONE, typed: Value = NONE) -> Value:
    context.expose(maxsize)
    return (
        Opaque(Wrapping.CACHING)
        if maxsize is NONE or scalar_kind(maxsize) is int
        else wrapped(Wrapping.CACHED, maxsize)
    )


@function(contextlib.contextmanager, **_MAKES)
def contextmanager(context: RuleContext, func: Value) -> Value:
    context.expose(func)
    return wrapped(Wrapping.FACTORY, func)


def call_wrapper(context: RuleContext, wrapper: Opaque, operands: Sequence[Node], keywords: Keywords) -> Step[Node]:
    args = operands[1:]
    if wrapper.kind is Wrapping.CACHING:
        value = wrapped(Wrapping.CACHED, args[0].type if len(args) == 1 else ANY)
    elif type(wrapper.fields[0]) is not Closure:
        raise Unknown("the wrapped function is one of several")
    elif wrapper.kind is Wrapping.CACHED:
        value = yield from _call_cached(context, wrapper.fields[0], args, keywords)
    else:
        value = Opaque(Wrapping.MANAGER, (pending_call(context, wrapper.fields[0], args, keywords),))
    return context.residualize(core.call, operands, value, keywords)


def _call_cached(context: RuleContext, inner: Any, args: Sequence[Node], keywords: Keywords) -> Step[Value]:
    """A result from earlier in the call has the type of a new one, if nothing that the function reads has changed.

    Equal keys may differ in type, as 1 and 1.0 do, so each parameter must keep to one class of number.
    """
    assumption, given = ("cache", inner.graph), [arg.type for arg in args]
    if context.is_refuted(assumption) or context.site().foreign:
        raise Unknown("a cached result may come from another state, or from an equal argument of another type")
    for place, value in zip(places(args, keywords), given):
        for path, kind in _number_classes(value, (place,)):
            if _first_class(context, (assumption, path), kind) is not kind:
                context.refute(assumption)
    args = [Constant(None, erase(arg.type)) if _holds_zero(arg.type) else arg for arg in args]
    with footprint(context) as done:
        result = (yield from context.aside(context.call(Constant(None, inner), args, keywords))).type
    if done.changed:
        context.refute(assumption)
    watch(context, assumption, ANY, done, [inner, *given])
    result = forget(context, result)  # every caller gets the same object
    return front_end(context).cached_result(context, inner.graph, split_keywords(given, keywords)[0], result)


def _first_class(context: RuleContext, place: Hashable, kind: Value) -> Value:
    return made_once(context, place, lambda: kind)


def _holds_zero(value: Value) -> bool:
    """0.0 and -0.0 are one key."""
    constants = (part.value for part in inside(value) if type(part) is Const)
    return any(type(each) in (float, complex) and not each for each in constants)


def _number_classes(value: Value, path: tuple[object, ...]) -> list[tuple[object, Value]]:
    found: list[tuple[object, Value]] = []
    for option in members(value):
        if scalar_kind(option) in (bool, int, float, complex) or hasattr(option, "dtype") or option is ANY:
            found.append((path, INT if scalar_kind(option) is int else erase(option)))
        elif not option.holds_references:
            found += [each for i, part in enumerate(option.parts) for each in _number_classes(part, (*path, i))]
    return found
