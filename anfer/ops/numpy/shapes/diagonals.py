"""Matrices built on, or cut along, a diagonal."""

from typing import Any

from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import FALSE, NONE, Array, Value, size_of
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import always
from anfer.ir.traits import Trait
from anfer.ops.array.shapes import blurred
from anfer.ops.declare import function, method_like, without_gradient
from anfer.ops.numpy.basic.indexing import scatter
from anfer.ops.numpy.common.conventions import (
    FLOAT64,
    ONE,
    READ_ONLY_VIEWS,
    ZERO,
    as_count,
    check_order,
    clipped_size,
    element_count,
    unless_counted,
    unless_ranked,
    viewing,
)
from anfer.ops.numpy.common.operands import as_array, as_axis, as_dtype, as_size, need_rank, promoted
from anfer.ops.numpy.gradients.pullbacks import call, fixed, pulls_back, shape_of
from anfer.ops.originals import np


@function(np.eye, raises=unless_counted)
def eye(N: Value, M: Value = NONE, k: Value = ZERO, dtype: Value = NONE, order: Value = NONE) -> Value:
    check_order(order, "CF")
    shape = as_count(N, "the number of rows"), as_count(N if M is NONE else M, "the number of columns")
    if size_of(k) is None:
        raise Unknown("the diagonal is not an integer")
    return Array(as_dtype(dtype, FLOAT64), shape)


@function(np.identity, raises=unless_counted)
def identity(n: Value, dtype: Value = NONE) -> Value:
    return Array(as_dtype(dtype, FLOAT64), (as_count(n, "the number of rows"),) * 2)


@function(np.tri, raises=always)
def tri(N: Value, M: Value = NONE, k: Value = ZERO, dtype: Value = NONE) -> Value:
    return Array(as_dtype(dtype, FLOAT64), (clipped_size(N), clipped_size(N if M is NONE else M)))


without_gradient("it takes only sizes", [eye, identity, tri], constant=True)


def _diagonal_length(rows: Size, columns: Size, offset: Size) -> Size:
    below = sizes.less(offset, 0)
    if below is None:
        return UNKNOWN
    return sizes.maximum(sizes.minimum(rows + offset, columns) if below else sizes.minimum(rows, columns - offset), 0)


def _spread_out(array: Array, k: Value) -> Array:
    offset = as_size(k, "the diagonal")
    return Array(array.dtype, (element_count(array) + sizes.maximum(offset, -offset),) * 2)


@function(np.diag, effects=viewing, raises=unless_ranked, traits={Trait.PADS_WITH_ZEROS, Trait.READ_ONLY})
def diag(v: Value, k: Value = ZERO) -> Value:
    need_rank(array := as_array(v), 1, "diag", 2)
    match array.shape:
        case (rows, columns):
            return Array(array.dtype, (_diagonal_length(rows, columns, as_size(k, "the diagonal")),))
        case None:
            return Array(array.dtype, None)
    return _spread_out(array, k)


@pulls_back(diag)
def _(g: Any, out: Any, v: Any, k: Any = 0) -> Any:
    return g.diagonal(k) if g.ndim == 2 else _onto_diagonal(g, out, v, k)


@function(np.diagflat, raises=unless_ranked, traits={Trait.PADS_WITH_ZEROS})
def diagflat(v: Value, k: Value = ZERO) -> Value:
    return _spread_out(as_array(v), k)


pulls_back(diagflat)(lambda g, out, v, k=0: g.diagonal(k).reshape(shape_of(v)))


@function(np.diagonal, effects=viewing, raises=unless_ranked, traits=READ_ONLY_VIEWS)
def diagonal(a: Value, offset: Value = ZERO, axis1: Value = ZERO, axis2: Value = ONE) -> Value:
    need_rank(array := as_array(a), 2, "diagonal")
    if array.shape is None:
        return Array(array.dtype, None)
    first, second = as_axis(axis1, len(array.shape)), as_axis(axis2, len(array.shape))
    if first is None or second is None:
        return Array(array.dtype, blurred(array.shape, -1))
    if first == second:
        raise Fault(ValueError, "axis", f"a diagonal runs through two axes, but both are axis {first}")
    others = [size for axis, size in enumerate(array.shape) if axis not in (first, second)]
    length = _diagonal_length(array.shape[first], array.shape[second], as_size(offset, "the offset"))
    return Array(array.dtype, (*others, length))


@pulls_back(diagonal)
def _onto_diagonal(g: Any, out: Any, a: Any, offset: Any = 0, axis1: Any = 0, axis2: Any = 1) -> Any:
    shape, steps = shape_of(a), call(g, np.arange, g.shape[-1])
    plane = [axis % len(shape) for axis in fixed((axis1, axis2), "the axes")]
    others = [size for axis, size in enumerate(shape) if axis not in plane]
    rows, columns = steps, steps
    if not isinstance(offset, int) or offset:
        rows, columns = steps + np.maximum(-offset, 0), steps + np.maximum(offset, 0)
    spread = scatter(g, (..., rows, columns), (*others, *[shape[axis] for axis in plane]))
    return spread if plane == [len(shape) - 2, len(shape) - 1] else np.moveaxis(spread, (-2, -1), plane)


method_like(np.ndarray, "diagonal", diagonal)


def _triangle(m: Value, k: Value = ZERO) -> Value:
    array = as_array(m)
    if array.shape == ():
        raise Fault(TypeError, "shape", "a scalar has no triangle")
    if size_of(k) is None:
        raise Unknown("the diagonal is not an integer")
    return Array(array.dtype, array.shape and array.shape * (2 if len(array.shape) == 1 else 1))


tril, triu = (
    function(real, raises=unless_ranked, traits={Trait.PADS_WITH_ZEROS})(_triangle) for real in (np.tril, np.triu)
)
pulls_back(tril)(lambda g, out, m, k=0: np.tril(g, k) if len(shape_of(m)) > 1 else np.tril(g, k).sum(0))
pulls_back(triu)(lambda g, out, m, k=0: np.triu(g, k) if len(shape_of(m)) > 1 else np.triu(g, k).sum(0))


@function(np.vander, raises=unless_ranked)
def vander(x: Value, N: Value = NONE, increasing: Value = FALSE) -> Value:
    need_rank(array := as_array(x), 1, "vander", 1)
    rows = element_count(array)
    columns = rows if N is NONE else as_count(N, "the number of columns")
    return Array(promoted(array, Array(np.dtype(int), ())), (rows, columns))


@pulls_back(vander)
def _(g: Any, out: Any, x: Any, N: Any = None, increasing: Any = False) -> Any:
    if not fixed(increasing, "increasing"):
        g, out = g[:, ::-1], out[:, ::-1]
    return (g[:, 1:] * out[:, :-1]) @ call(g, np.arange, 1, g.shape[1])
