"""Differences, derivatives and integrals along an axis, and the trace."""

from functools import partial
from typing import Any

from anfer.analysis.effects import ArgumentTypes
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import describe, show_shape
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import FLOAT, NONE, Array, Const, Value, tuple_of
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import PURE, Effects, always
from anfer.ops.array.shapes import blurred, broadcast, same_size, with_size
from anfer.ops.declare import differentiates, function
from anfer.ops.numpy.aggregates.reducing import declare, operand_of, reduced_axes, reduced_dtype, restored
from anfer.ops.numpy.aggregates.scans import part
from anfer.ops.numpy.basic.indexing import scatter
from anfer.ops.numpy.basic.ufuncs import sample
from anfer.ops.numpy.common.conventions import LAST, ONE, VIEWS_ALL, ZERO, as_count, element_count, unless_ranked
from anfer.ops.numpy.common.operands import as_array, as_axis, as_size, check_not_foreign, need_rank, promoted, result
from anfer.ops.numpy.common.outputs import ask, into
from anfer.ops.numpy.gradients.gradient_ops import times, unbroadcast
from anfer.ops.numpy.gradients.pullbacks import arranged_like, array_term, at_axis, call, differentiates_arrays, fixed
from anfer.ops.originals import np


def _trace(
    a: Value, offset: Value = ZERO, axis1: Value = ZERO, axis2: Value = ONE, dtype: Value = NONE, out: Value = NONE
) -> Value:
    array = as_array(a)
    need_rank(array, 2, "trace")
    as_size(offset, "the offset")
    shape = array.shape
    if shape is not None:
        axes = [as_axis(axis, len(shape)) for axis in (axis1, axis2)]
        if axes[0] is not None and axes[0] == axes[1]:
            raise Fault(ValueError, "axis", f"trace needs two different axes, but both are {axes[0]}")
        shape = blurred(shape[2:]) if None in axes else tuple(n for at, n in enumerate(shape) if at not in axes)
    return into(out, result(reduced_dtype(np.sum, array, dtype), shape))


@differentiates_arrays(declare(np.trace, _trace, traits=()), "a")
def _(_: int, g: Any, y: Any, a: Any, offset: Any = 0, axis1: Any = 0, axis2: Any = 1, dtype: Any = None) -> Any:
    axes = fixed((axis1, axis2), "the axes")
    diagonal = call(g, np.eye, a.shape[axes[0]], a.shape[axes[1]], offset, bool)
    if a.ndim == 2:
        return np.where(diagonal if axes[0] % 2 == 0 else diagonal.T, g, 0)
    return np.moveaxis(np.where(diagonal, g[..., None, None], 0), (-2, -1), axes)


def _diff_effects(arguments: ArgumentTypes) -> Effects:
    """Differences of order 0 are the operand itself."""
    order = arguments.get("n", ONE)
    return PURE if isinstance(order, Const) and order is not ZERO else VIEWS_ALL


@function(np.diff, effects=_diff_effects, raises=unless_ranked)
def diff(
    a: Value, n: Value = ONE, axis: Value = LAST, prepend: Value | None = None, append: Value | None = None
) -> Value:
    order = as_count(n, "the order of differences")
    if order == 0:
        check_not_foreign(a, prepend or NONE, append or NONE)
        return a
    array, ends = as_array(a), [as_array(end) for end in (prepend, append) if end is not None]
    if not sizes.less(0, order) and (not isinstance(a, Array) or not array.shape or ends):
        raise Unknown("the order of differences may be 0")
    need_rank(array, 1, "diff")
    if array.shape is None:
        return Array(promoted(array, *ends), None)
    at = as_axis(axis, len(array.shape))
    length = UNKNOWN if at is None else array.shape[at] + sum(_end_length(end, array.shape, at) for end in ends)
    return Array(promoted(array, *ends), with_size(array.shape, at, sizes.maximum(length - order, 0)))


def _end_length(end: Array, shape: tuple[Size, ...], axis: int) -> Size:
    if not end.shape:
        return UNKNOWN if end.shape is None else 1
    problem = f"shape {show_shape(end.shape)} cannot be joined to {show_shape(shape)} along axis {axis}"
    if len(end.shape) != len(shape):
        raise Fault(ValueError, "shape", problem)
    for at in set(range(len(shape))) - {axis}:
        same_size(shape[at], end.shape[at], problem)
    return end.shape[axis]


def _undiff(g: Any, axis: int) -> Any:
    """The cotangent of an array of at least one element, from that of its differences."""
    zero = g.dtype.type(0)
    return np.diff(-g, axis=axis, prepend=zero, append=zero)


def _diff_vjp(
    which: int, g: Any, y: Any, a: Any, n: Any = 1, axis: Any = -1, prepend: Any = None, append: Any = None
) -> Any:
    n, axis = fixed(n, "the order"), fixed(axis, "the axis")
    given = (prepend, a, append)
    pieces = [None if piece is None else array_term(piece) for piece in given]
    if n == 0:
        return g if which == 1 else arranged_like(np.zeros_like(pieces[which]), given[which])
    for _ in range(n):
        g = _undiff(g, axis)
    lengths = [0 if piece is None else piece.shape[axis] if piece.shape else 1 for piece in pieces]
    cotangent = part(g, axis, sum(lengths[:which]), sum(lengths[: which + 1]))
    return arranged_like(cotangent if pieces[which].ndim else cotangent.sum(), given[which])  # type: ignore[union-attr]


for _which, _name in enumerate(["prepend", "a", "append"]):
    differentiates(diff, _name)(partial(_diff_vjp, _which))


@function(np.ediff1d, raises=always)
def ediff1d(ary: Value, to_end: Value = NONE, to_begin: Value = NONE) -> Value:
    array = as_array(ary)
    if array.dtype is not None:
        ask(np.ediff1d, sample(array, 2))
    extra = sum(element_count(as_array(end)) for end in (to_end, to_begin) if end is not NONE)
    return Array(array.dtype, (sizes.maximum(element_count(array) - 1, 0) + extra,))


@differentiates_arrays(ediff1d, "ary")
def _(_: int, g: Any, y: Any, ary: Any, to_end: Any = None, to_begin: Any = None) -> Any:
    start = 0 if to_begin is None else array_term(to_begin).size
    return _undiff(g[start : start + ary.size - 1], 0)[: ary.size].reshape(ary.shape)


@function(np.gradient, raises=always)
def gradient(f: Value, *varargs: Value, axis: Value = NONE, edge_order: Value = ONE) -> Value:
    array, spacings = operand_of(np.gradient, f), [as_array(spacing) for spacing in varargs]
    axes = reduced_axes(array, axis)
    if axes is None or array.shape is None:
        raise Unknown("the number of axes of the gradient is not known")
    if len(spacings) not in (0, len(axes)) and (len(spacings) > 1 or spacings[0].shape):
        raise Fault(TypeError, "arity", f"gradient is given {len(spacings)} spacings for {len(axes)} axes")
    for at, spacing in zip(axes, spacings):
        need_rank(spacing, 0, "a spacing", 1)
        if spacing.shape:
            problem = f"{spacing.shape[0]} coordinates are given for an axis of size {array.shape[at]}"
            same_size(array.shape[at], spacing.shape[0], problem)
    least = as_size(edge_order, "edge_order") + 1
    if any(sizes.less(array.shape[at], least) for at in axes):
        raise Fault(ValueError, "shape", f"gradient needs {least} elements along each axis, but has {describe(array)}")
    dtype = None if array.dtype is None or not axes else ask(np.gradient, sample(array, 2)).dtype
    derivative = Array(dtype, array.shape)
    return derivative if len(axes) == 1 else tuple_of(*[derivative] * len(axes))


@differentiates_arrays(gradient, "f")
def _(_: int, g: Any, y: Any, f: Any, *spacings: Any, axis: Any = None, edge_order: Any = 1) -> Any:
    """Each result is linear in three neighbours.

    So three probes, each 1 at every third place, give all the coefficients.
    """
    axes = range(f.ndim) if axis is None else [at % f.ndim for at in np.atleast_1d(fixed(axis, "the axis")).tolist()]
    total = np.zeros_like(f)
    for index, at in enumerate(axes):
        length, spacing = f.shape[at], spacings[index : index + 1] or spacings[:1]
        places = call(g, np.arange, length)
        first = np.maximum(np.minimum(places - 1, length - 3), 0)
        for tooth in range(3):
            weights = np.gradient((places % 3 == tooth).astype(f.dtype), *spacing, edge_order=edge_order)
            drawn = (g if len(axes) == 1 else g[index]) * weights[(..., *[None] * (f.ndim - 1 - at))]
            sources = np.minimum(first + (tooth - first) % 3, length - 1)
            total = total + scatter(drawn, at_axis(at, sources), f.shape)
    return total


@function(np.trapezoid, raises=always)
def trapezoid(y: Value, x: Value = NONE, dx: Value = FLOAT, axis: Value = LAST) -> Value:
    heights, grid = as_array(y), as_array(dx if x is NONE else x)
    dtype = None
    if heights.dtype is not None and grid.dtype is not None:
        steps = {"dx": sample(dx)} if x is NONE else {"x": sample(grid, 2)}
        dtype = ask(np.trapezoid, sample(heights, 2), **steps).dtype
    if heights.shape is None or grid.shape is None or len(grid.shape) > len(heights.shape):
        return result(dtype, None)
    try:
        at = as_axis(axis, len(heights.shape))
    except Fault as fault:
        raise Fault(IndexError, fault.code, fault.message) from None
    if at is None:
        return result(dtype, blurred(heights.shape[1:]))
    widths = grid.shape
    if x is not NONE:
        need_rank(grid, 1, "trapezoid")
        if len(widths) == 1:
            widths = (*widths, *[1] * (len(heights.shape) - 1 - at))
        elif len(widths) < len(heights.shape):
            return result(dtype, None)
        widths = _shortened(widths, at - len(heights.shape))
    areas = broadcast(_shortened(heights.shape, at), widths) or ()
    return result(dtype, areas[:at] + areas[at + 1 :])


def _shortened(shape: tuple[Size, ...], axis: int) -> tuple[Size, ...]:
    return with_size(shape, axis % len(shape), sizes.maximum(shape[axis] - 1, 0)) or ()


def _trapezoid_vjp(which: str, g: Any, area: Any, y: Any, x: Any = None, dx: Any = 1.0, axis: Any = -1) -> Any:
    heights = array_term(y)
    axis = fixed(axis, "the axis") % heights.ndim - heights.ndim
    grid = None if x is None else array_term(x)
    if grid is not None and grid.ndim == 1:
        grid = grid[(..., *[None] * (-1 - axis))]
    widths = dx if grid is None else np.diff(grid, axis=axis)
    half, sums = restored(g, heights, axis) * 0.5, part(heights, axis, 1) + part(heights, axis, stop=-1)
    if which == "y":
        shares = unbroadcast(times(half + np.zeros_like(sums), widths), sums.shape)
        edge = np.zeros_like(part(heights, axis, stop=1))
        return arranged_like(np.concatenate([shares, edge], axis) + np.concatenate([edge, shares], axis), y)
    by_width = times(half, sums + np.zeros_like(widths))
    if which == "dx":
        return unbroadcast(by_width, np.shape(dx)) if x is None else np.zeros_like(dx)
    cotangent = part(_undiff(unbroadcast(by_width, widths.shape), axis), axis, stop=np.shape(grid)[axis])  # type: ignore[arg-type]
    return arranged_like(cotangent.reshape(array_term(x).shape), x)


for _name in ("y", "x", "dx"):
    differentiates(trapezoid, _name)(partial(_trapezoid_vjp, _name))
