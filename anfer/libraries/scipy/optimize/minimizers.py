"""Minimizing a function that gives one number."""

from typing import Any

import numpy as np

from anfer import kit
from anfer.kit import Bunch
from anfer.libraries.scipy.callbacks import as_tuple, double, evaluate, floats, like, may_evaluate, need_number, vector

optimize = kit.Library("scipy.optimize")
_WITHOUT_GRADIENT = "nelder-mead", "powell", "cobyla", "cobyqa"


def _objective(function: Any, x: Any, args: Any) -> Any:
    """The type of the least value."""
    value = evaluate(function, x, *args)
    need_number(value)
    return kit.some_number() if kit.is_known(value) and isinstance(value, float) else kit.unknown()


def _need_gradient(gradient: Any, x: Any, method: Any) -> None:
    """Other methods let some other shapes pass."""
    gradient = kit.outline(gradient)
    if method in ("bfgs", "cg") and kit.has_rank(gradient) and gradient.ndim and gradient.shape[-1] != len(x) > 1:
        kit.fail(ValueError, "the gradient has the shape {}, but x has {}", gradient.shape, x.shape)


def _constrain(constraints: Any, x: Any) -> None:
    for each in constraints if isinstance(constraints, (list, tuple)) else [constraints]:
        if kit.is_known(each) and isinstance(each, dict):
            evaluate(each["fun"], x, *each.get("args", ()))
            kit.read(each.get("jac"))
        else:
            kit.unknown(each)


def _observe(callback: Any, x: Any, method: Any) -> None:
    """The name of its parameter says what it gets."""
    names = kit.parameters_of(callback)
    if names is not None and len(names) == 1 and names[0] != "intermediate_result" and method != "trust-constr":
        may_evaluate(callback, x)
    else:
        kit.unknown(callback)


@optimize.code()
def minimize(
    fun: Any,
    x0: Any,
    args: Any = (),
    method: Any = None,
    jac: Any = None,
    hess: Any = None,
    hessp: Any = None,
    bounds: Any = None,
    constraints: Any = (),
    tol: Any = None,
    callback: Any = None,
    options: Any = None,
) -> Any:
    if method is None:
        method = "slsqp" if constraints else "bfgs" if bounds is None else "l-bfgs-b"
    if not (kit.is_known(method) and isinstance(method, str)):
        raise NotImplementedError
    x, args, method = like(vector(x0, "x0")), as_tuple(args), method.lower()
    kit.read(hess, hessp, options)
    if isinstance(bounds, (list, tuple)) and len(bounds) > 1 and method in ("l-bfgs-b", "slsqp", "tnc"):
        kit.need_equal(len(bounds), len(x), "there are {} bounds for {} variables")
    if isinstance(jac, bool) and jac:
        value, gradient = evaluate(fun, x, *args)[:2]
        need_number(value)
        _need_gradient(gradient, x, method)
        least = kit.unknown()
    else:
        least = _objective(fun, x, args)
        if callable(jac) and method not in _WITHOUT_GRADIENT:
            _need_gradient(evaluate(jac, x, *args), x, method)
    if method in ("slsqp", "cobyla", "cobyqa", "trust-constr"):
        _constrain(constraints, x)
    _observe(callback, x, method)
    if method == "bfgs" and jac is None:
        return Bunch(x=x, fun=least, jac=like(x), hess_inv=kit.some_array(None, (len(x), len(x))))
    return Bunch(x=x, fun=least)


@optimize.code()
def approx_fprime(xk: Any, f: Any, epsilon: Any = None, *args: Any) -> Any:
    x = like(vector(xk, "xk"))
    value = kit.outline(evaluate(f, x, *args))
    return kit.some_array(double(x, value), x.shape) if kit.has_rank(value) and value.ndim == 0 else kit.unknown()


def _simple(name: str, has_gradient: bool) -> None:
    def search(f: Any, x0: Any, *leading: Any, full_output: Any = False, retall: Any = False, **options: Any) -> Any:
        given = {**dict(zip(("fprime", "args") if has_gradient else ("args",), leading)), **options}
        if len(leading) > 1 + has_gradient:
            raise NotImplementedError
        x, args = like(kit.outline(x0).flatten()), given.get("args", ())
        _objective(f, x, args)
        if given.get("fprime") is not None:
            _need_gradient(evaluate(given["fprime"], x, *args), x, "bfgs")
        kit.unknown(given.get("callback"))
        return kit.unknown() if full_output or retall else x

    search.__name__ = name
    optimize.code()(search)


_simple("fmin", False)
_simple("fmin_bfgs", True)
_simple("fmin_cg", True)


def _bounded(name: str) -> None:
    def search(func: Any, x0: Any, fprime: Any = None, args: Any = (), approx_grad: Any = False, **options: Any) -> Any:
        kit.read(options)
        gradient = None if approx_grad else True if fprime is None else fprime
        x = minimize(func, kit.outline(x0).ravel(), tuple(args), "tnc", gradient).x
        return x, kit.unknown(), kit.unknown()

    search.__name__ = name
    optimize.code()(search)


_bounded("fmin_tnc")
_bounded("fmin_l_bfgs_b")


@optimize.code()
def minimize_scalar(
    fun: Any, bracket: Any = None, bounds: Any = None, args: Any = (), method: Any = None, **options: Any
) -> Any:
    if callable(method) or kit.outline(bracket if bracket is not None else (0, 1)).ndim != 1:
        raise NotImplementedError
    value = fun(kit.some_number(), *as_tuple(args))
    if not (kit.is_known(value) and isinstance(value, float)):
        raise NotImplementedError  # an array of one element makes the next argument one too
    may_evaluate(fun, kit.some_number(), *as_tuple(args))
    return Bunch(x=kit.some_number(), fun=kit.some_number())


def _global(name: str) -> None:
    def search(func: Any, bounds: Any, args: Any = (), **options: Any) -> Any:
        if "vectorized" in options or not isinstance(bounds, (list, tuple, np.ndarray)):
            raise NotImplementedError
        kit.read(options)
        return Bunch(x=floats(len(bounds)), fun=_objective(func, floats(len(bounds)), args))

    search.__name__ = name
    optimize.code()(search)


_global("differential_evolution")
_global("dual_annealing")


@optimize.code()
def basinhopping(func: Any, x0: Any, niter: Any = 100, *, minimizer_kwargs: Any = None, **options: Any) -> Any:
    kit.read(options)
    return minimize(func, x0, **(minimizer_kwargs or {}))
