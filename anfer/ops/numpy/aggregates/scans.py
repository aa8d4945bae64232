"""Running sums and products."""

from functools import partial
from typing import Any

from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.analysis.lattice.values import FALSE, NONE, Array, Value
from anfer.analysis.reporting.faults import Fault
from anfer.ir.primitive import Primitive, never
from anfer.ops.array.shapes import with_size
from anfer.ops.declare import differentiates, helper
from anfer.ops.numpy.aggregates.reducing import declare, masked, one_axis, reduced_dtype, selection
from anfer.ops.numpy.common.conventions import along
from anfer.ops.numpy.common.operands import as_array, promoted
from anfer.ops.numpy.common.outputs import Real, flag, into
from anfer.ops.numpy.gradients.gradient_ops import times
from anfer.ops.numpy.gradients.pullbacks import at_axis, differentiates_arrays, fixed
from anfer.ops.originals import np


def part(x: Any, axis: int, start: Any = None, stop: Any = None, step: Any = None) -> Any:
    return x[at_axis(axis, slice(start, stop, step))]


def flipped(x: Any, axis: int) -> Any:
    return part(x, axis, step=-1)


def delayed(x: Any, axis: int, first: Any = np.ones_like) -> Any:
    """Each element moved one place on."""
    return np.concatenate([first(part(x, axis, stop=1)), part(x, axis, stop=-1)], axis)


def product_of_others(x: Any, axis: int) -> Any:
    """With no division, so that zeros do no harm."""
    before, after = (delayed(side, axis).cumprod(axis) for side in (x, flipped(x, axis)))
    return before * flipped(after, axis)


def _recurrence(terms: Any, factors: Any, axis: Any) -> Any:
    """`y[i] = terms[i] + factors[i] * y[i - 1]` along an axis, in steps that double."""
    y = terms.swapaxes(0, axis).astype(np.result_type(terms, factors))
    reach, step = factors.swapaxes(0, axis).copy(), 1
    while step < len(y):
        y[step:] += np.where(y[:-step] == 0, 0, reach[step:] * y[:-step])
        reach[step:] = reach[step:] * reach[:-step]
        step *= 2
    return y.swapaxes(0, axis)


@helper(_recurrence, raises=never)
def recurrence(terms: Value, factors: Value, axis: Value) -> Value:
    return Array(promoted(as_array(terms), as_array(factors)), as_array(terms).shape)


def carried_back(g: Any, factors: Any, axis: int) -> Any:
    """`y[i] = g[i] + factors[i + 1] * y[i + 1]`."""
    return flipped(recurrence(flipped(g, axis), delayed(flipped(factors, axis), axis), axis), axis)


differentiates(recurrence, 0)(lambda g, y, terms, factors, axis: carried_back(g, factors, axis))
differentiates(recurrence, 1)(
    lambda g, y, terms, factors, axis: times(carried_back(g, factors, axis), delayed(y, axis, np.zeros_like))
)


def _scanned(real: Real, a: Value, axis: Value, dtype: Value, out: Value, extra: Value = FALSE) -> Value:
    array = as_array(a)
    vector = Array(array.dtype, (1,)) if array.shape == () else array
    shape, at = along(vector, one_axis(axis, real.__name__))
    if shape is not None and flag(extra) is not False:
        shape = with_size(shape, at, shape[at] + 1 if at is not None and flag(extra) else UNKNOWN)
    return into(out, Array(reduced_dtype(real, array, dtype), shape))


def _scan(real: Real) -> Primitive:
    def rule(a: Value, axis: Value = NONE, dtype: Value = NONE, out: Value = NONE) -> Value:
        return _scanned(real, a, axis, dtype, out)

    return declare(real, rule, traits=())


def _standard_scan(real: Real) -> Primitive:
    def rule(
        x: Value, /, *, axis: Value = NONE, dtype: Value = NONE, out: Value = NONE, include_initial: Value = FALSE
    ) -> Value:
        if axis is NONE and len(as_array(x).shape or ()) > 1:
            raise Fault(ValueError, "axis", f"{real.__name__} needs an axis for {describe(x)}")
        return _scanned(real, x, axis, dtype, out, include_initial)

    return declare(real, rule, traits=())


def scan_vjp(
    multiplies: bool,
    skips_nan: bool,
    _: int,
    g: Any,
    y: Any,
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    include_initial: Any = False,
) -> Any:
    flat = axis is None or a.shape == ()
    x, axis = (a.reshape(-1), 0) if flat else (a, fixed(axis, "the axis"))
    if fixed(include_initial, "include_initial"):
        g, y = part(g, axis, 1), part(y, axis, 1)
    mask = selection(x, skips_nan=skips_nan)
    if multiplies:
        cotangent = times(carried_back(g, masked(x, mask, 1), axis), delayed(y, axis))
    else:
        cotangent = flipped(flipped(g, axis).cumsum(axis), axis)
    return masked(cotangent, mask).reshape(a.shape) if flat else masked(cotangent, mask)


for _multiplies, _name in ((False, "sum"), (True, "prod")):
    differentiates_arrays(_scan(getattr(np, f"cum{_name}")), "a")(partial(scan_vjp, _multiplies, False))
    differentiates_arrays(_scan(getattr(np, f"nancum{_name}")), "a")(partial(scan_vjp, _multiplies, True))
    if _real := getattr(np, f"cumulative_{_name}", None):  # since NumPy 2.1
        differentiates_arrays(_standard_scan(_real), "x")(partial(scan_vjp, _multiplies, False))
