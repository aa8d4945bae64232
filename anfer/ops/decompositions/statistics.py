"""Averages, differences, counts and searches, over NumPy's simpler operations."""

import math
from functools import partial
from typing import Any

from anfer.analysis.lattice.values import Value
from anfer.analysis.reporting.faults import Unknown
from anfer.ops import array
from anfer.ops.array.declaring import B8, I64, as_tensor
from anfer.ops.array.tracing import decomposes, dtype_of, rank_of, shape_of
from anfer.ops.decompositions.common import (
    along,
    as_numpy,
    axes_of,
    converted,
    dtype_for,
    filled,
    fixed,
    flat,
    moved,
    part,
    promoted,
    reshaped,
    transposed,
    with_axes,
)
from anfer.ops.originals import np


@decomposes(np.ptp)
def _(out: Value, a: Any, axis: Any = None, keepdims: Any = False) -> Any:
    x = as_numpy(a)
    return x.max(axis, keepdims=keepdims) - x.min(axis, keepdims=keepdims)


@decomposes(np.average)
def _(out: Value, a: Any, axis: Any = None, weights: Any = None, keepdims: Any = False) -> Any:
    x = as_numpy(a, dtype_for(out))
    if weights is None:
        return x.mean(axis, keepdims=keepdims)
    w, axes = as_numpy(weights, dtype_for(out)), axes_of(axis, x.ndim)
    if w.ndim == x.ndim == len(axes) and list(axes) != sorted(axes):
        raise Unknown("weights whose axes are not in order")
    if w.ndim != x.ndim:
        w = with_axes(
            transposed(w, [axes.index(at) for at in sorted(axes)]), [at for at in range(x.ndim) if at not in axes]
        )
    w = as_numpy(w)
    return (x * w).sum(axes, keepdims=keepdims) / w.sum(axes, keepdims=keepdims)


def _ignoring_nan(function: Any, neutral: float, out: Value, a: Any, **options: Any) -> Any:
    x = as_numpy(a)
    return function(np.where(np.isnan(x), neutral, x) if dtype_of(x).kind in "fc" else x, **options)


for _name, _neutral in {
    "sum": 0,
    "cumsum": 0,
    "prod": 1,
    "cumprod": 1,
    "argmax": -math.inf,
    "argmin": math.inf,
}.items():
    decomposes(getattr(np, f"nan{_name}"))(partial(_ignoring_nan, getattr(np, _name), _neutral))


def _nan_extreme(function: Any, neutral: float, out: Value, a: Any, axis: Any = None, keepdims: Any = False) -> Any:
    x = as_numpy(a)
    found = _ignoring_nan(function, neutral, out, x, axis=axis, keepdims=keepdims)
    return np.where(np.isnan(x).all(axis, keepdims=keepdims), math.nan, found) if dtype_of(x).kind == "f" else found


decomposes(np.nanmax)(partial(_nan_extreme, np.max, -math.inf))
decomposes(np.nanmin)(partial(_nan_extreme, np.min, math.inf))


def _wide(a: Any) -> Any:
    x = converted(a)
    return as_numpy(x, promoted([x, 0.0]))


@decomposes(np.nanmean)
def _nan_mean(out: Value, a: Any, axis: Any = None, keepdims: Any = False) -> Any:
    x = _wide(a)
    return np.nansum(x, axis, keepdims=keepdims) / (x == x).sum(axis, keepdims=keepdims)


@decomposes(np.nanvar)
def _nan_variance(out: Value, a: Any, axis: Any = None, ddof: Any = 0, keepdims: Any = False) -> Any:
    x = _wide(a)
    if dtype_of(converted(a)).kind not in "fc":
        return x.var(axis, ddof=ddof, keepdims=keepdims)
    squares = np.where(x == x, abs(x - _nan_mean(out, x, axis, True)) ** 2, 0)
    freedom = (x == x).sum(axis, keepdims=keepdims) - ddof
    return np.where(freedom > 0, squares.sum(axis, keepdims=keepdims) / freedom, math.nan)


@decomposes(np.nanstd)
def _(out: Value, a: Any, axis: Any = None, ddof: Any = 0, keepdims: Any = False) -> Any:
    return np.sqrt(_nan_variance(out, a, axis, ddof, keepdims))


def _in_order(x: Any, axis: Any) -> Any:
    """With these axes as one, which comes first and is sorted. Where there is a NaN, all are."""
    axes = axes_of(axis, x.ndim)
    x = np.moveaxis(x, axes, tuple(range(len(axes))))
    x = np.sort(x.reshape((math.prod(x.shape[: len(axes)]), *x.shape[len(axes) :])), 0)
    return np.where(np.isnan(x[-1:]), math.nan, x)


@decomposes(np.median)
def _(out: Value, a: Any, axis: Any = None, keepdims: Any = False) -> Any:
    x = _in_order(whole := _wide(a), axis)
    middle = x[(x.shape[0] - 1) // 2 : x.shape[0] // 2 + 1].mean(0)
    return with_axes(middle, axes_of(axis, whole.ndim)) if fixed(keepdims, "keepdims") else middle


def _quantile(whole: int, out: Value, a: Any, q: Any, axis: Any = None) -> Any:
    x = _in_order(_wide(a), axis)
    last = x.shape[0] - 1
    place = _wide(q) / whole * last
    below = np.floor(place).astype(np.int64)
    low, high = x[below], x[np.minimum(below + 1, last)]
    return low + (high - low) * (place - below).reshape((*place.shape, *[1] * (x.ndim - 1)))


decomposes(np.quantile)(partial(_quantile, 1))
decomposes(np.percentile)(partial(_quantile, 100))


@decomposes(np.cov)
def _covariance(out: Value, m: Any, y: Any = None, rowvar: Any = True, bias: Any = False, ddof: Any = None) -> Any:
    parts = [_wide(each) for each in (m, y) if each is not None]
    if y is not None and not fixed(rowvar, "rowvar") and parts[1].ndim == 2:
        raise Unknown("the covariance of two tables whose columns are the variables; join them first")
    x = np.vstack([each if fixed(rowvar, "rowvar") else each.T for each in parts])
    x = x - x.mean(1, keepdims=True)
    products = x @ np.conjugate(x.T) / np.maximum(x.shape[1] - (1 - bias if ddof is None else ddof), 0)
    return products if as_tensor(out)[1] else products.reshape(())


@decomposes(np.corrcoef)
def _(out: Value, x: Any, y: Any = None, rowvar: Any = True) -> Any:
    products = _covariance(out, x, y, rowvar)
    if dtype_of(products).kind == "c":
        raise Unknown("the correlation of complex numbers")
    spreads = np.sqrt(np.diagonal(np.atleast_2d(products)))
    return np.clip(products / spreads[:, None] / spreads, -1, 1).reshape(products.shape)


@decomposes(np.unique)
def _(out: Value, ar: Any, return_counts: Any = False) -> Any:
    x = np.sort(as_numpy(ar), None)
    starts = np.flatnonzero(np.concatenate([np.ones_like(x[:1], bool), (x[1:] != x[:-1]) & (x[:-1] == x[:-1])]))
    return (x[starts], np.diff(starts, append=x.shape[0])) if fixed(return_counts, "return_counts") else x[starts]


@decomposes(np.diff)
def _(out: Value, a: Any, n: Any = 1, axis: Any = -1, prepend: Any = None, append: Any = None) -> Any:
    if not fixed(n, "an order"):
        return converted(a)
    x, at = along(converted(a, dtype_for(out)), axis)
    edge = (*shape_of(x)[:at], 1, *shape_of(x)[at + 1 :])
    parts = [converted(each, dtype_of(x)) for each in (prepend, x, append) if each is not None]
    if len(parts) > 1:
        x = array.concatenate(tuple(each if rank_of(each) else array.broadcast(each, edge) for each in parts), at)
    for _ in range(n):
        x = (array.bitwise_xor if dtype_of(x) == B8 else array.subtract)(part(x, at, 1), part(x, at, stop=-1))
    return x


@decomposes(np.gradient)
def _(out: Value, f: Any, *varargs: Any, axis: Any = None) -> Any:
    x = _wide(f)
    axes, spacings = axes_of(axis, x.ndim), list(map(as_numpy, varargs or (1,)))
    if any(map(rank_of, spacings)):
        raise Unknown("a gradient over coordinates that may be unevenly spaced")
    slopes = []
    for at, spacing in zip(axes, spacings * len(axes)):
        y = np.moveaxis(x, at, 0)
        slopes.append(moved(np.concatenate([y[1:2] - y[:1], (y[2:] - y[:-2]) / 2, y[-1:] - y[-2:-1]]) / spacing, 0, at))
    return slopes[0] if len(axes) == 1 else tuple(slopes)


@decomposes(np.trapezoid)
def _(out: Value, y: Any, x: Any = None, dx: Any = 1.0, axis: Any = -1) -> Any:
    y, at = along(as_numpy(y), axis)
    if x is not None:
        x = as_numpy(x)
        dx = np.diff(x, axis=axis) if x.ndim > 1 else np.diff(x).reshape((-1, *[1] * (y.ndim - 1 - at)))
    return (dx * (as_numpy(part(y, at, 1)) + as_numpy(part(y, at, stop=-1))) / 2.0).sum(axis)


@decomposes(np.bincount)
def _(out: Value, x: Any, weights: Any = None, minlength: Any = 0) -> Any:
    bins = as_numpy(x, I64)
    totals = filled((np.maximum(bins.max(initial=-1) + 1, minlength),), 0, dtype_for(out))
    return array.scatter_add(totals, converted(1 if weights is None else weights, dtype_for(out)), (bins,), (0,))


@decomposes(np.searchsorted)
def _(out: Value, a: Any, v: Any, side: Any = "left") -> Any:
    """A stable sort of both arrays together tells how many of the one come before each of the other."""
    common = promoted([a := converted(a), v := converted(v)])
    known, sought = converted(a, common), flat(converted(v, common))
    is_left, (count,) = fixed(side, "a side") == "left", shape_of(sought)
    order = as_numpy(array.argsort(array.concatenate((sought, known) if is_left else (known, sought), 0), 0))
    before = (order >= count if is_left else order < shape_of(known)[0]).cumsum()
    counts = array.scatter(before, before, (order,), (0,))
    return reshaped(part(counts, 0, stop=count) if is_left else part(counts, 0, shape_of(known)[0]), shape_of(v))


@decomposes(np.interp)
def _(out: Value, x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    x, xp, fp = _wide(x), _wide(xp), _wide(fp)
    below = np.maximum(np.searchsorted(xp, x, "right") - 1, 0)
    above = np.minimum(below + 1, xp.shape[0] - 1)
    between = (fp[above] - fp[below]) / (xp[above] - xp[below]) * (x - xp[below]) + fp[below]
    inside = np.where(x == xp[below], fp[below], between)
    return np.where(
        x < xp[0], fp[0] if left is None else left, np.where(x > xp[-1], fp[-1] if right is None else right, inside)
    )
