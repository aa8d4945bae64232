"""Weighted averages, medians and quantiles."""

from functools import partial
from typing import Any

from anfer.analysis.effects import ArgumentTypes
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import describe, show_shape
from anfer.analysis.lattice.values import FALSE, NONE, Array, Const, Items, Value, scalar_kind, tuple_of
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import Effects, Primitive, always, never
from anfer.ir.traits import Trait
from anfer.ops.array.shapes import same_size
from anfer.ops.declare import differentiates, function, helper, without_gradient
from anfer.ops.numpy.aggregates.reducing import (
    axes_of,
    counted,
    operand_of,
    reduced_axes,
    reduced_dtype,
    reduced_shape,
    restored,
    selection,
)
from anfer.ops.numpy.basic.ufuncs import sample
from anfer.ops.numpy.common.operands import DType, as_array, constant, result
from anfer.ops.numpy.common.outputs import Real, ask, flag, into, is_filled, writes_out
from anfer.ops.numpy.gradients.gradient_ops import spread, times, unbroadcast
from anfer.ops.numpy.gradients.pullbacks import arranged_like, array_term, differentiates_arrays, fixed
from anfer.ops.originals import np

LINEAR = Const("linear")


@function(np.average, raises=always, traits={Trait.REDUCTION})
def average(
    a: Value, axis: Value = NONE, weights: Value = NONE, returned: Value = FALSE, *, keepdims: Value = FALSE
) -> Value:
    array = operand_of(np.average, a)
    reduced_axes(array, axis)
    shape, dtype = reduced_shape(np.average, array, axis, keepdims), reduced_dtype(np.mean, array)
    if weights is not NONE:
        scales = as_array(weights)
        _check_weights(array, scales, axis)
        known = array.dtype is not None and scales.dtype is not None
        dtype = ask(np.average, sample(array), weights=sample(scales)).dtype if known else None
    if not constant(returned, "returned"):
        return result(dtype, shape)
    return tuple_of(result(dtype, shape), result(dtype, shape))


def _check_weights(array: Array, weights: Array, axis: Value) -> None:
    if array.shape is None or weights.shape is None:
        return
    problem = f"weights of shape {show_shape(weights.shape)} do not fit an array of shape {show_shape(array.shape)}"
    axes = reduced_axes(array, axis)
    if len(weights.shape) == len(array.shape):
        clashes = [pair for pair in zip(array.shape, weights.shape) if sizes.clash(*pair)]
        if clashes and (axis is NONE or (axes is not None and axes == sorted(axes))):
            raise Fault(TypeError if axis is NONE else ValueError, "shape", problem, clashes[0])
    elif axis is NONE:
        raise Fault(TypeError, "shape", f"{problem}, unless an axis is given")
    elif axes is not None:
        if len(axes) != len(weights.shape):
            raise Fault(ValueError, "shape", problem)
        for at, size in zip(axes, weights.shape):
            same_size(array.shape[at], size, problem)


def _average_vjp(
    of_weights: bool,
    g: Any,
    y: Any,
    a: Any,
    axis: Any = None,
    weights: Any = None,
    returned: Any = False,
    keepdims: Any = False,
) -> Any:
    x = array_term(a)
    g, y, g_total = (g[0], y[0], g[1]) if fixed(returned, "returned") else (g, y, None)
    g = restored(g, x, axis, keepdims)
    if weights is None:
        return arranged_like(spread(g / counted(x, axis), x.shape), a)
    w = given = array_term(weights)
    named = [at % x.ndim for at in np.atleast_1d(fixed(axis, "the axis")).tolist()] if axis is not None else []
    if named != sorted(named):
        raise Unknown("the gradient of a weighted average needs its axes in increasing order")
    if w.ndim != x.ndim:
        w = w.reshape(tuple(size if at in named else 1 for at, size in enumerate(x.shape)))
    share = g / w.sum(axis, g.dtype, keepdims=True)
    if not of_weights:
        return arranged_like(spread(times(share, w), x.shape), a)
    cotangent = times(share, x - restored(y, x, axis, keepdims))
    cotangent = cotangent if g_total is None else cotangent + restored(g_total, x, axis, keepdims)
    return arranged_like(unbroadcast(cotangent, w.shape).reshape(given.shape), weights)


differentiates(average)(partial(_average_vjp, False))
differentiates(average, "weights")(partial(_average_vjp, True))


def _overwriting(arguments: ArgumentTypes) -> Effects:
    """`overwrite_input` lets the function reorder its operand."""
    plain = writes_out(arguments)
    if flag(arguments.get("overwrite_input", FALSE)) is False:
        return plain
    return Effects(writes=(*plain.writes, arguments.first), aliases=plain.aliases)


def _median(real: Real) -> Primitive:
    def rule(
        a: Value, axis: Value = NONE, out: Value = NONE, overwrite_input: Value = FALSE, keepdims: Value = FALSE
    ) -> Value:
        array = operand_of(real, a)
        shape = reduced_shape(real, array, axis, keepdims)
        return into(out, _ranked_result(reduced_dtype(real, array), shape, keepdims))

    return function(real, effects=_overwriting, raises=always, traits={Trait.REDUCTION})(rule)


def _ranked_result(dtype: DType, shape: Any, keepdims: Value) -> Array:
    return Array(dtype, (), None) if shape == () and flag(keepdims) is not False else result(dtype, shape)


def _quantile(real: Real, top: int) -> Primitive:
    def rule(
        a: Value,
        q: Value,
        axis: Value = NONE,
        out: Value = NONE,
        overwrite_input: Value = FALSE,
        method: Value = LINEAR,
        keepdims: Value = FALSE,
    ) -> Value:
        array, levels = operand_of(real, a), as_array(q)
        for level in q.items if isinstance(q, Items) else (q,):
            if isinstance(level, Const) and scalar_kind(level) in (int, float) and not 0 <= level.value <= top:
                raise Fault(ValueError, "value", f"{real.__name__} takes q from 0 to {top}, not {describe(level)}")
        dtype = _quantile_dtype(real, array, q, method)
        shape = reduced_shape(np.median, array, axis, keepdims)
        if "nan" in real.__name__ and not is_filled(array.shape):
            # With no elements, these give `nanmean` of the array, whatever `q` is.
            dtype = dtype if dtype == reduced_dtype(np.nanmean, array) else None
            shape = shape if levels.shape == () else None
        whole = None if shape is None or levels.shape is None else levels.shape + shape
        return into(out, _ranked_result(dtype, whole, keepdims))

    return function(real, effects=_overwriting, raises=always, traits={Trait.REDUCTION})(rule)


def _quantile_dtype(real: Real, array: Array, q: Value, method: Value) -> DType:
    levels = as_array(q)
    if array.dtype is None or levels.dtype is None or levels.shape is None or not isinstance(method, Const):
        return None
    level = sample(q) if scalar_kind(q) else np.ones((1,) * min(len(levels.shape), 1), levels.dtype)
    try:
        dtype: DType = ask(real, np.ones(2, array.dtype), level, method=method.value).dtype
    except ValueError:
        raise Fault(ValueError, "value", f"{describe(method)} is not a method of {real.__name__}") from None
    return dtype


def _ranks(a: Any, axes: Any) -> Any:
    """Each element's place in the sorted order over these axes. NaN comes last."""
    last = tuple(range(-len(axes), 0))
    moved = np.moveaxis(a, axes, last)
    rows = moved.reshape((*moved.shape[: a.ndim - len(axes)], -1 if a.size else 0))
    return np.moveaxis(rows.argsort(-1).argsort(-1).reshape(moved.shape), last, axes)


@helper(_ranks, raises=never)
def ranks(a: Value, axes: Value) -> Value:
    return Array(np.dtype(np.intp), as_array(a).shape)


def _interpolated_vjp(skips_nan: bool, g: Any, a: Any, fraction: Any, axis: Any) -> Any:
    """The two elements on either side of a quantile share its cotangent by their nearness."""
    axes, leading = axes_of(a, axis), getattr(fraction, "shape", ())
    g = np.reshape(g, (*leading, *[1 if at in axes else size for at, size in enumerate(a.shape)]))
    fraction = fraction.reshape(leading + (1,) * a.ndim) if leading else fraction
    place = fraction * (counted(a, axis, selection(a, skips_nan=skips_nan)) - 1)
    return times(g, np.maximum(1 - abs(ranks(a, tuple(axes)) - place), 0).astype(g.dtype))


def _median_vjp(skips_nan: bool, _: int, g: Any, y: Any, a: Any, axis: Any = None, keepdims: Any = False) -> Any:
    return _interpolated_vjp(skips_nan, g, a, 0.5, axis)


def _quantile_vjp(
    skips_nan: bool,
    top: int,
    _: int,
    g: Any,
    y: Any,
    a: Any,
    q: Any,
    axis: Any = None,
    *,
    method: Any = "linear",
    keepdims: Any = False,
) -> Any:
    if fixed(method, "the method") != "linear":
        raise Unknown(f"quantiles by the method {method!r} have no gradient rule")
    return _interpolated_vjp(skips_nan, g, a, array_term(q) / top, axis)


without_gradient("its result is an integer", [ranks], constant=True)
for _skips_nan, _prefix in ((False, ""), (True, "nan")):
    differentiates_arrays(_median(getattr(np, f"{_prefix}median")), "a")(partial(_median_vjp, _skips_nan))
    for _name, _top in (("quantile", 1), ("percentile", 100)):
        _op = _quantile(getattr(np, _prefix + _name), _top)
        differentiates_arrays(_op, "a", broadcasts=True)(partial(_quantile_vjp, _skips_nan, _top))
