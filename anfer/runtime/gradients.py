"""Gradients of plain NumPy functions. All of these also work inside analysed code, where they cost nothing extra."""

from __future__ import annotations

import functools
import operator
import types
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from attrs import evolve

from anfer import limits
from anfer.analysis.driver import drive
from anfer.analysis.engine import Engine
from anfer.analysis.lattice.functions import Backward
from anfer.analysis.lattice.order import erase
from anfer.analysis.specializer import result_type
from anfer.backend.python.module import graph_of
from anfer.ir import core
from anfer.ir.errors import refusal
from anfer.ir.graph import Graph
from anfer.ir.primitive import BY_KEY, Primitive, register
from anfer.locks import TABLE_LOCK
from anfer.ops import cotangents, derivatives
from anfer.ops.nests import leaves, rebuilt, remade
from anfer.runtime.compiling import build
from anfer.runtime.entry_points import EntryPoint
from anfer.runtime.jitting import Jitted
from anfer.runtime.program import Program
from anfer.runtime.reanalysis import as_function
from anfer.runtime.wrappers import Wrapper

Argnums = int | Sequence[int]
Function = Callable[..., Any]


def _means(op: Primitive) -> Callable[[Function], Function]:
    """Analysed code sees the function as this primitive."""

    def attach(function: Function) -> Function:
        register(op, function).run = function
        return function

    return attach


def _model(call: Primitive, fun: Function, *options: Any) -> Function:
    return functools.update_wrapper(
        functools.partial(call.run or call, as_function(fun), *options), fun, ("__module__", "__name__"), ()
    )


class _Partial(Wrapper):
    """Analysed code sees it as a `functools.partial`, so it has the attributes of one."""

    func, args, keywords = (
        property(operator.attrgetter(f"__anfer_model__.{part}")) for part in ("func", "args", "keywords")
    )


class Derivative(Jitted, _Partial):
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().__call__(*args, **kwargs)
        except RuntimeError as error:
            if (found := cotangents.late_refusal(error)) is None:
                raise
            raise found from None


_RECENT: dict[Hashable, Derivative] = {}  # so that `grad(f)(x)` in a loop compiles once


def _derivative(call: Primitive, fun: Function, argnums: Argnums | None, has_aux: bool) -> Derivative:
    if isinstance(argnums, list | range):
        argnums = tuple(argnums)
    if not all(hasattr(each, "__index__") for each in (argnums if type(argnums) is tuple else [argnums or 0])):
        raise refusal("usage", f"argnums must be an integer or a tuple of integers, not {argnums!r}")
    identity = (id(fun.__func__), id(fun.__self__)) if type(fun) is types.MethodType else id(fun)
    options = argnums, bool(has_aux)
    key = call, identity, options
    found = _RECENT.get(key) or Derivative(
        fun, _model(call, fun, *options), functools.partial(_derivative_again, call.key, *options)
    )
    if isinstance(fun, Program | Graph | str):  # it may be rewritten before the next call
        return found
    with TABLE_LOCK:
        found = _RECENT[key] = _RECENT.pop(key, found)
        if len(_RECENT) > limits.RECENT_DERIVATIVES:
            del _RECENT[next(iter(_RECENT))]
    return found


def _derivative_again(key: str, argnums: Argnums | None, has_aux: bool, fun: Function) -> Derivative:
    """A pickle can hold a primitive's key, but not the primitive."""
    return _derivative(BY_KEY[key], fun, argnums, has_aux)


def _at(call: Primitive) -> Function:
    """What a program runs if the analysis could not resolve a call."""

    @_means(call)
    def run(fun: Function, argnums: Argnums, has_aux: bool, /, *args: Any, **kwargs: Any) -> Any:
        return _derivative(call, fun, argnums, has_aux)(*args, **kwargs)

    run.__name__ = run.__qualname__ = call.name
    return run


grad_at, value_and_grad_at = _at(derivatives.grad_at), _at(derivatives.value_and_grad_at)
vjp_at, jacobian_at, hessian_at = _at(derivatives.vjp_at), _at(derivatives.jacobian_at), _at(derivatives.hessian_at)


transformed_at = _at(derivatives.transformed_at)


def transformed(fun: Function) -> Function:
    """`anfer.ops.J` on a real function."""
    return _derivative(derivatives.transformed_at, fun, None, False)


@_means(derivatives.grad)
def grad(fun: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """The gradient of a function with a scalar result, by the argument or arguments at `argnums`.

    With `has_aux`, `fun` returns `(scalar, aux)` and the gradient function `(gradient, aux)`.
    """
    return _derivative(derivatives.grad_at, fun, argnums, has_aux)


@_means(derivatives.value_and_grad)
def value_and_grad(fun: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """Like `grad`, but the function gives `(what fun returns, gradient)`."""
    return _derivative(derivatives.value_and_grad_at, fun, argnums, has_aux)


@_means(derivatives.vjp)
def vjp(fun: Function, *args: Any, has_aux: bool = False) -> Any:
    """`(result, backward)`, and then `aux` if `has_aux`. `backward` maps a cotangent of the result to a tuple with one
    for each argument, and may be called many times."""
    result, backward, *aux = vjp_at(fun, None, has_aux, *args)
    return result, BackwardFunction(backward, rebuilt(result, leaves(result, result))), *aux


class BackwardFunction:
    """Checks its cotangent. Analysed code knows it by its graph, and so can differentiate it."""

    __name__ = "backward"
    __closure__ = property(operator.attrgetter("_compiled.__closure__"))  # where programs read what it captured

    def __init__(self, compiled: Function, result: Any) -> None:
        self._compiled, self._result = compiled, result

    def __call__(self, cotangent: Any) -> Any:
        _check_fits(cotangent, self._result)
        return self._compiled(cotangent)

    @property
    def __anfer_model__(self) -> Backward:
        graph = graph_of(self._compiled)
        return Backward((graph.parameters[-1].type,), erase(result_type(graph)), frozenset(), graph)


def _check_fits(cotangent: Any, result: Any) -> None:
    try:
        pairs = list(zip(leaves(cotangent, result), leaves(result, result)))
    except (LookupError, ValueError, TypeError, AttributeError):
        raise refusal("usage", "the cotangent must have the structure of the result") from None
    for g, y in pairs:
        if np.asarray(y).dtype.kind == "f" and (np.shape(g) != np.shape(y) or np.asarray(g).dtype.kind not in "biuf"):
            problem = f"a cotangent must be real and have its result's shape {np.shape(y)}"
            raise refusal("usage", f"{problem}, not be {np.asarray(g).dtype} of shape {np.shape(g)}")


@_means(derivatives.jacobian)
def jacobian(fun: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """For each array `y` of the result and `x` of the argument, an array of shape `y.shape + x.shape`."""
    return _derivative(derivatives.jacobian_at, fun, argnums, has_aux)


@_means(derivatives.hessian)
def hessian(fun: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """The Jacobian of the gradient."""
    return _derivative(derivatives.hessian_at, fun, argnums, has_aux)


@_means(derivatives.stop_gradient)
def stop_gradient(value: Any) -> Any:
    """A copy of a number, an array or a nest of them, through which no gradient passes."""
    return rebuilt(value, cotangents.fresh(leaves(value, value)))


@_means(derivatives.custom_gradient_at)
def custom_gradient_at(fun: Function, like: int | None, /, *args: Any, **kwargs: Any) -> Any:
    value = fun(*map(_own_copy, args), **kwargs)[0]
    return stop_gradient(
        value if like is None else cotangents.gradient_like(cotangents.conformed(value, args[like]), args[like])
    )


def _own_copy(arg: Any) -> Any:
    """As in analysed code, a function with a custom gradient gets copies of its arrays and its tuples of them."""
    if isinstance(arg, tuple):
        return remade(arg, map(_own_copy, arg))
    return arg.copy("K") if type(arg) is np.ndarray else arg


class CustomGradient(_Partial):
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.__anfer_model__(*args, **kwargs)


@_means(derivatives.custom_gradient)
def custom_gradient(fun: Function, like: int | None = None) -> Function:
    """A function that gives the first half of what `fun` returns, `(value, backward)`, and has the second for its
    gradient. `backward` maps the value's cotangent to that of the only argument, or to a tuple for several.

    If anfer cannot see what the value is, `like` is the position of an argument whose dtype and shape it has.
    """
    model = _model(derivatives.custom_gradient_at, fun, like)
    return CustomGradient(fun, model, functools.partial(custom_gradient, like=like))


def gradient_program(entry_point: EntryPoint, args: Sequence[Any], argnums: Argnums = 0) -> Program:
    """The optimized gradient of a function that may be known only from its source."""

    def callee(engine: Engine) -> Any:
        options = map(engine.constant, (argnums if isinstance(argnums, int) else tuple(argnums), False))
        function = entry_point.callee(engine)
        return drive(engine.apply(core.partial, [engine.constant(derivatives.grad_at), function, *options]))

    return build(evolve(entry_point, callee=callee), args, {}, {})
