"""scipy.integrate."""

from typing import Any

import numpy as np

from anfer import kit
from anfer.kit import Bunch
from anfer.libraries.scipy.arguments import LAST, ONE
from anfer.libraries.scipy.callbacks import (
    as_tuple,
    evaluate,
    floats,
    may_evaluate,
    need_number,
    ranked,
    some_count,
    vector,
)

integrate = kit.Library("scipy.integrate")


def _real() -> float:
    return float(kit.some_number())


@integrate.code()
def odeint(
    func: Any,
    y0: Any,
    t: Any,
    args: Any = (),
    Dfun: Any = None,
    *,
    full_output: Any = False,
    tfirst: Any = False,
    **options: Any,
) -> Any:
    if not isinstance(args, tuple):
        kit.fail(Exception, "args must be a tuple, not {}", args, code="value")
    y, times = floats(len(vector(y0, "y0"))), vector(t, "t")
    point = (_real(), y) if tfirst else (y, _real())
    kit.read(Dfun)
    if len(times) > 1:
        slope = vector(evaluate(func, *point, *args), "the function's result", RuntimeError)
        if len(slope) != len(y):
            kit.fail(RuntimeError, "the function gives {} derivatives for the {} values of y0", len(slope), len(y))
    solution = floats(len(times), len(y))
    return (solution, kit.unknown()) if full_output else solution


class _Solution:
    def __init__(self, y: Any) -> None:
        self._y = y

    def __call__(self, t: Any) -> Any:
        return kit.some_array(self._y.dtype, (len(self._y), *kit.outline(t).shape))


@integrate.code()
def solve_ivp(
    fun: Any,
    t_span: Any,
    y0: Any,
    method: Any = "RK45",
    t_eval: Any = None,
    dense_output: Any = False,
    events: Any = None,
    vectorized: Any = False,
    args: Any = None,
    **options: Any,
) -> Any:
    """A solver that gives up returns fewer points than `t_eval` has. `check` follows the run that reaches the end."""
    if vectorized or not isinstance(method, str):
        raise NotImplementedError
    kit.need_equal(len(t_span), 2, "t_span has {} values, but must be the first and the last time")
    if isinstance(args, (int, float)):
        kit.fail(TypeError, "args must be a tuple, not {}", args, code="value")
    start = ranked(y0, 1, "y0")
    y = start * np.float64(1)
    kit.read(options)
    extra = () if args is None else args
    slope = kit.outline(evaluate(fun, kit.some_number(), y, *extra))
    if kit.has_rank(slope) and method != "LSODA":
        _need_slope(slope, y)
    asked = None if t_eval is None else ranked(t_eval, 1, "t_eval")
    count = len(asked) if asked is not None and events is None and kit.is_checking() else some_count()
    times = kit.some_array(np.float64 if asked is None else asked.dtype, (count,))
    states, solution = kit.some_array(y.dtype, (len(y), count)), _Solution(y) if dense_output else None
    return Bunch(t=times, y=states, sol=solution, **_events(events, y0, y, extra))


def _events(events: Any, y0: Any, y: Any, args: Any) -> Any:
    """The result's entries for them. `y_events` is unknown, since an event that never occurs has another rank."""
    if events is None:
        return {"t_events": None, "y_events": None}
    if not kit.is_known(events):
        kit.unknown(events)
        return {}
    listed = [events] if callable(events) else events
    for event in listed:
        event(kit.unknown(), y0, *args)  # the first call gets the user's own time and state
        evaluate(event, kit.some_number(), y, *args)
    return {"t_events": [floats(some_count()) for _ in listed]}


@kit.intrinsic
def _need_slope(slope: kit.Value, y: kit.Value) -> kit.Value:
    """It is assigned to a row, which lets leading axes of size 1 pass."""
    shape = kit.any_array(slope).shape or ()
    rows = [size for size in shape[:-1] if kit.equal(size, 1) is False]
    kit.check_fits((*rows, *shape[-1:]), kit.any_array(y).shape, "y0, for which the function gives the derivatives")
    return kit.NONE


@integrate.code()
def solve_bvp(fun: Any, bc: Any, x: Any, y: Any, **options: Any) -> Any:
    """The mesh is refined, but the first call has the one that is given."""
    if "p" in options:
        raise NotImplementedError
    kit.read(options)
    x, y = floats(len(ranked(x, 1, "x"))), ranked(y, 2, "y") * np.float64(1)
    kit.need_equal(y.shape[1], len(x), "y has {} columns, but x has {} points")
    for size, needed in zip(ranked(fun(x, y), 2, "the function's result").shape, y.shape):
        kit.need_equal(size, needed, "the function's result has a size {} where y has {}")
    residuals = ranked(evaluate(bc, y[:, 0], y[:, 0]), 1, "the boundary conditions")
    kit.need_equal(len(residuals), len(y), "there are {} boundary conditions for {} equations")
    while kit.maybe():
        fun(*_mesh(y))
    x, y = _mesh(y)
    return Bunch(x=x, y=y, sol=_Solution(y))


def _mesh(y: Any) -> Any:
    count = some_count()
    return floats(count), kit.some_array(y.dtype, (len(y), count))


@integrate.code()
def quad(func: Any, a: Any, b: Any, args: Any = (), full_output: Any = False, **options: Any) -> Any:
    if full_output or "complex_func" in options:
        raise NotImplementedError
    for limit in (kit.outline(a), kit.outline(b)):
        if kit.has_rank(limit):
            kit.need_equal(limit.size, 1, "a limit must be one number, not an array of shape {2}", limit.shape)
    need_number(evaluate(func, _real(), *as_tuple(args)))
    return _real(), _real()


@integrate.code()
def dblquad(func: Any, a: Any, b: Any, gfun: Any, hfun: Any, args: Any = (), **options: Any) -> Any:
    for limit in (gfun, hfun):
        if callable(limit):
            may_evaluate(limit, _real())
    need_number(evaluate(func, _real(), _real(), *args))
    return _real(), kit.unknown()


@integrate.code()
def tplquad(
    func: Any, a: Any, b: Any, gfun: Any, hfun: Any, qfun: Any, rfun: Any, args: Any = (), **options: Any
) -> Any:
    kit.read(gfun, hfun, qfun, rfun)
    need_number(evaluate(func, _real(), _real(), _real(), *args))
    return _real(), kit.unknown()


def _sampled(y: kit.Value, x: kit.Value, dx: kit.Value, axis: kit.Value) -> tuple[kit.Array, int]:
    """The samples in the dtype of the integral, and the axis."""
    values, steps = kit.as_array(y), kit.as_array(dx if x is kit.NONE else x)
    if not values.shape or (at := kit.as_axis(axis, len(values.shape))) is None or steps.shape is None:
        raise kit.Unknown("the axis is not known")
    if len(steps.shape) != (x is not kit.NONE):
        raise kit.Unknown("only one spacing for all rows is described")
    is_wide = all(a.dtype is not None and a.dtype in (np.float64, np.int64) for a in (values, steps))
    return kit.Array(np.dtype(float) if is_wide else None, values.shape), at


def _points(values: kit.Array, at: int, x: kit.Value) -> tuple[kit.Size, ...]:
    shape = values.shape or ()
    if x is not kit.NONE and (spacing := kit.as_array(x).shape):
        kit.same_size(spacing[0], shape[at], f"x has {spacing[0]} points, but y has {shape[at]} along the axis")
    return shape


@integrate.rule()
def trapezoid(y: kit.Value, x: kit.Value = kit.NONE, dx: kit.Value = ONE, axis: kit.Value = LAST) -> kit.Value:
    values, at = _sampled(y, x, dx, axis)
    shape = values.shape or ()
    steps = shape[at] - 1 if x is kit.NONE else (kit.as_array(x).shape or (kit.UNKNOWN,))[0] - 1
    if kit.less(0, steps) and kit.less(1, shape[at]):
        kit.broadcast((steps,), (shape[at] - 1,))
    return kit.array(values.dtype, (*shape[:at], *shape[at + 1 :]))


@integrate.rule()
def simpson(y: kit.Value, x: kit.Value = kit.NONE, *, dx: kit.Value = ONE, axis: kit.Value = LAST) -> kit.Value:
    values, at = _sampled(y, x, dx, axis)
    shape = _points(values, at, x)
    return kit.array(values.dtype, (*shape[:at], *shape[at + 1 :]))


@integrate.rule()
def cumulative_trapezoid(
    y: kit.Value, x: kit.Value = kit.NONE, dx: kit.Value = ONE, axis: kit.Value = LAST, initial: kit.Value = kit.NONE
) -> kit.Value:
    values, at = _sampled(y, x, dx, axis)
    shape = _points(values, at, x)
    size = shape[at] - 1 if initial is kit.NONE else shape[at] if kit.scalar_kind(initial) else kit.UNKNOWN
    return kit.array(values.dtype, kit.with_size(shape, at, size))
