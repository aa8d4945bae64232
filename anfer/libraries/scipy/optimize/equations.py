"""Roots and nonlinear least squares."""

from typing import Any

import numpy as np

from anfer import kit
from anfer.kit import Bunch
from anfer.libraries.scipy.callbacks import as_tuple, double, evaluate, floats, like, may_evaluate, need_number, vector

optimize = kit.Library("scipy.optimize")


def _minpack(function: Any, x0: Any, args: Any) -> Any:
    """The unknowns and the residuals. The first call, which only probes, gets the dtype of the guess."""
    x0 = kit.outline(x0).flatten()
    residuals = function(x0, *args)
    may_evaluate(function, floats(len(x0)), *args)
    return floats(len(x0)), vector(residuals, "the function's result")


def _need_enough(residuals: Any, x: Any, exception: Any = TypeError) -> None:
    if len(residuals) < len(x):
        kit.fail(exception, "{} residuals are too few for {} parameters", len(residuals), len(x))


def _derive(jacobian: Any, x: Any, /, *args: Any, **kwargs: Any) -> None:
    if callable(jacobian):
        evaluate(jacobian, x, *args, **kwargs)


@optimize.code()
def leastsq(func: Any, x0: Any, args: Any = (), Dfun: Any = None, full_output: Any = False, **options: Any) -> Any:
    x, residuals = _minpack(func, x0, as_tuple(args))
    _need_enough(residuals, x)
    _derive(Dfun, x, *as_tuple(args))
    return (x, kit.unknown(), kit.unknown(), kit.unknown(), kit.unknown()) if full_output else (x, kit.unknown())


@optimize.code()
def fsolve(func: Any, x0: Any, args: Any = (), fprime: Any = None, full_output: Any = False, **options: Any) -> Any:
    x, residuals = _minpack(func, x0, as_tuple(args))
    if len(x) != 1 and len(residuals) != len(x):
        kit.fail(TypeError, "the function gives {} values for {} unknowns", len(residuals), len(x))
    _derive(fprime, x, *as_tuple(args))
    return (x, kit.unknown(), kit.unknown(), kit.unknown()) if full_output else x


@optimize.code()
def root(
    fun: Any, x0: Any, args: Any = (), method: Any = "hybr", jac: Any = None, tol: Any = None, options: Any = None
) -> Any:
    if method not in ("hybr", "lm") or not (jac is None or callable(jac)):
        raise NotImplementedError
    x = fsolve(fun, x0, args, jac) if method == "hybr" else leastsq(fun, x0, args, jac)[0]
    return Bunch(x=x)


@optimize.code()
def least_squares(fun: Any, x0: Any, jac: Any = None, bounds: Any = None, method: Any = "trf", **options: Any) -> Any:
    x, args, kwargs = like(vector(x0, "x0")), options.pop("args", ()), options.pop("kwargs", None) or {}
    kit.read(options)
    residuals = vector(evaluate(fun, x, *args, **kwargs), "the function's result")
    if method == "lm":
        _need_enough(residuals, x, ValueError)
    _derive(jac, x, *args, **kwargs)
    is_dense = not callable(jac) and "jac_sparsity" not in options
    jacobian = kit.some_array(double(x, residuals), (len(residuals), len(x))) if is_dense else kit.unknown()
    return Bunch(x=x, fun=like(residuals), jac=jacobian)


@optimize.code()
def curve_fit(
    f: Any, xdata: Any, ydata: Any, p0: Any = None, sigma: Any = None, *, full_output: Any = False, **options: Any
) -> Any:
    if "nan_policy" in options or "args" in options:
        raise NotImplementedError
    count = len(kit.parameters_of(f)) - 1 if p0 is None else np.size(kit.outline(p0))
    parameters, y = floats(count), kit.outline(ydata)
    if isinstance(xdata, (list, tuple, np.ndarray)):  # anything else is passed on as it is
        xdata = kit.some_array(np.float64, kit.outline(xdata).shape)
    kit.read(options)
    model = kit.outline(evaluate(f, xdata, *parameters))
    residuals = vector(model - y, "the model's result less ydata")
    if "bounds" not in options and options.get("method") in (None, "lm"):
        _need_enough(residuals, parameters)
    fit = parameters, floats(count, count)
    return (*fit, kit.unknown(), kit.unknown(), kit.unknown()) if full_output else fit


def _bracketing(name: str) -> None:
    def solve(f: Any, a: Any, b: Any, args: Any = (), *, full_output: Any = False, **options: Any) -> Any:
        need_number(evaluate(f, float(kit.some_number()), *as_tuple(args)))
        found = float(kit.some_number())
        return (found, kit.unknown()) if full_output else found

    solve.__name__ = name
    optimize.code()(solve)


for _name in ("brentq", "brenth", "bisect", "ridder"):
    _bracketing(_name)


@optimize.code()
def newton(func: Any, x0: Any, fprime: Any = None, args: Any = (), *, tol: Any = None, maxiter: Any = None) -> Any:
    """Only for a real start, from which a real function stays real."""
    if not (kit.is_known(x0) and isinstance(x0, float)):
        raise NotImplementedError
    for function in (func,) if fprime is None else (func, fprime):
        value = evaluate(function, kit.some_number(), *args)
        if not (kit.is_known(value) and isinstance(value, (int, float))):
            raise NotImplementedError
    return kit.some_number()
