"""Counting values in bins."""

from typing import Any

from anfer import limits
from anfer.analysis.effects import ArgumentTypes
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import describe, show_shape
from anfer.analysis.lattice.order import join
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import NONE, Array, Const, Items, Value, inside, scalar_kind, size_of, tuple_of
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import PURE, Effects, always
from anfer.ops.array.shapes import same_size
from anfer.ops.declare import differentiates, function, without_gradient
from anfer.ops.numpy.common.conventions import FLOAT64, INTP, ZERO, as_count
from anfer.ops.numpy.common.operands import (
    DType,
    as_array,
    as_size,
    check_not_foreign,
    constant_flag,
    length,
    need_rank,
    promoted,
)
from anfer.ops.numpy.common.probes import probed
from anfer.ops.numpy.gradients.pullbacks import arranged_like, array_term
from anfer.ops.originals import np

TEN = Const(10)


def _check_weights(weights: Array, values: Array) -> None:
    if weights.shape is not None and values.shape is not None:
        problem = f"weights of shape {show_shape(weights.shape)} do not fit values of shape {show_shape(values.shape)}"
        if len(weights.shape) != len(values.shape):
            raise Fault(ValueError, "shape", problem)
        for a, b in zip(weights.shape, values.shape):
            same_size(a, b, problem)


@function(np.bincount, raises=always)
def bincount(x: Value, /, weights: Value = NONE, minlength: Value = ZERO) -> Value:
    values = as_array(x)
    size = length(values, "the operand of bincount")
    if isinstance(x, Array) and x.dtype is not None and x.dtype.kind in "fc":
        raise Fault(TypeError, "cast", f"bincount counts integers, not {describe(x)}")
    least = UNKNOWN if minlength is NONE else as_count(minlength, "minlength")
    counts = Array(INTP, (least if size == 0 else UNKNOWN,))
    if weights is NONE:
        return counts
    _check_weights(as_array(weights), values)
    sums = Array(FLOAT64, counts.shape)
    return sums if sizes.less(0, size) else join(sums, counts)  # with nothing to count, the weights are ignored


@differentiates(bincount, "weights")
def _bincount_vjp(g: Any, out: Any, x: Any, weights: Any, minlength: Any = 0) -> Any:
    return arranged_like(g[array_term(x).astype(np.intp)], weights)


def _keeps_bins(arguments: ArgumentTypes) -> Effects:
    """Edges that are given as an array come back as that array."""
    at = arguments.positions.get("bins")
    return PURE if at is None or scalar_kind(arguments.values[at]) else Effects(aliases=(at,))


def _edges(bins: Value, dtype: DType) -> Array:
    """`dtype` is that of edges which NumPy computes."""
    if scalar_kind(bins) is str:
        return Array(dtype, (UNKNOWN,))
    given = as_array(bins)
    if given.shape is None:
        return Array(None, (UNKNOWN,))
    if given.shape:
        return Array(given.dtype, (length(given, "the edges of the bins"),))
    count = as_size(bins, "the number of bins")
    if sizes.less(count, 1):
        raise Fault(ValueError, "value", f"the number of bins must be positive, not {count}")
    return Array(dtype, (count + 1,))


def _bins_between(edges: Array) -> Size:
    return sizes.maximum(length(edges, "the edges of the bins") - 1, 0)


def _has_numpy_numbers(ends: Value) -> bool:
    return not all(part is NONE or isinstance(part, Items) or scalar_kind(part) for part in inside(ends))


def _histogram_edges(a: Value, bins: Value, range: Value, weights: Value) -> Array:
    check_not_foreign(range)
    values = as_array(a)
    if weights is not NONE:
        _check_weights(as_array(weights), values)
    return _edges(bins, None if _has_numpy_numbers(range) else probed(np.histogram_bin_edges, values))


@function(np.histogram_bin_edges, effects=_keeps_bins, raises=always)
def histogram_bin_edges(a: Value, bins: Value = TEN, range: Value = NONE, weights: Value = NONE) -> Value:
    return _histogram_edges(a, bins, range, weights)


@function(np.histogram, effects=_keeps_bins, raises=always)
def histogram(a: Value, bins: Value = TEN, range: Value = NONE, density: Value = NONE, weights: Value = NONE) -> Value:
    edges = _histogram_edges(a, bins, range, weights)
    dtype = INTP if weights is NONE else as_array(weights).dtype
    if constant_flag(density, "density"):
        dtype = promoted(Array(dtype, ()), Array(FLOAT64, ()))
    return tuple_of(Array(dtype, (_bins_between(edges),)), edges)


def _grid(sample: Array, axes: int, bins: Value, range: Value) -> tuple[Array, list[Array]]:
    if size_of(bins) is None and not isinstance(bins, Items):
        raise Unknown("the bins are not known one by one")
    each = bins.items if isinstance(bins, Items) else (bins,) * axes
    if len(each) != axes:
        raise Fault(ValueError, "shape", f"there are bins for {len(each)} axes, but the points have {axes}")
    # The edges take the dtype of their limits, which come from the data or from `range`.
    dtype = probed(np.histogram_bin_edges, sample)
    settled = dtype is not None and dtype == FLOAT64 and not _has_numpy_numbers(range)
    edges = [_edges(item, dtype if settled else None) for item in each]
    return Array(FLOAT64, tuple(map(_bins_between, edges))), edges


@function(np.histogram2d, effects=_keeps_bins, raises=always)
def histogram2d(
    x: Value, y: Value, bins: Value = TEN, range: Value = NONE, density: Value = NONE, weights: Value = NONE
) -> Value:
    check_not_foreign(range, weights)
    first, second = as_array(x), as_array(y)
    if first.shape and second.shape:
        same_size(first.shape[0], second.shape[0], f"x has {first.shape[0]} values, but y has {second.shape[0]}")
    count = (
        len(bins.items) if isinstance(bins, Items) else bins.shape[0] if isinstance(bins, Array) and bins.shape else 0
    )
    shared = sizes.less(2, count)  # more than two numbers are the edges along both axes
    counts, edges = _grid(Array(promoted(first, second), None), 2, tuple_of(bins, bins) if shared else bins, range)
    return tuple_of(counts, *edges)


@function(np.histogramdd, effects=_keeps_bins, raises=always)
def histogramdd(
    sample: Value, bins: Value = TEN, range: Value = NONE, density: Value = NONE, weights: Value = NONE
) -> Value:
    check_not_foreign(range, weights)
    points = as_array(sample)
    need_rank(points, 0, "the sample", 2)
    axes = UNKNOWN if points.shape is None else 1 if len(points.shape) < 2 else points.shape[isinstance(sample, Array)]
    if not isinstance(axes, int) or not 0 < axes <= limits.ARRAY_RANK:
        raise Unknown("the number of axes is not known")
    counts, edges = _grid(points, axes, bins, range)
    return tuple_of(counts, Items(list, tuple(edges)))


without_gradient(
    "counts jump with the data, while the edges move with it",
    [histogram, histogram_bin_edges, histogram2d, histogramdd],
)
