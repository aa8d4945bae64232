"""New arrays."""

from functools import partial
from typing import Any

from anfer.analysis.lattice.dialects import DTYPES
from anfer.analysis.lattice.values import Value
from anfer.analysis.reporting.faults import Unknown
from anfer.ops import array
from anfer.ops.array.tracing import decomposes, dtype_of, rank_of, shape_of
from anfer.ops.decompositions.common import (
    as_numpy,
    as_sizes,
    converted,
    dtype_for,
    filled,
    fixed,
    moved,
    promoted,
    with_axes,
    with_rank,
)
from anfer.ops.decompositions.elementwise import FORMULAS
from anfer.ops.numpy.tricks import mgrid
from anfer.ops.originals import np

I64, F64 = DTYPES["i64"], DTYPES["f64"]


@decomposes(np.array, np.asarray, np.asanyarray)
def _(out: Value, a: Any, dtype: Any = None, order: Any = None, copy: Any = None, ndmin: Any = 0) -> Any:
    x = converted(a, dtype_for(out))
    return with_rank(x, fixed(ndmin, "ndmin"))


@decomposes(np.full)
def _full(out: Value, shape: Any, fill_value: Any, dtype: Any = None, order: Any = None) -> Any:
    return filled(as_sizes(shape), fill_value, dtype_for(out))


@decomposes(np.full_like)
def _full_like(out: Value, a: Any, fill_value: Any, dtype: Any = None, order: Any = None, shape: Any = None) -> Any:
    return _full(out, shape_of(converted(a)) if shape is None else shape, fill_value)


for _number, _plain, _like in ((0, np.zeros, np.zeros_like), (0, np.empty, np.empty_like), (1, np.ones, np.ones_like)):
    decomposes(_plain)(partial(_full, fill_value=_number))
    decomposes(_like)(partial(_full_like, fill_value=_number))


@decomposes(np.arange)
def _ranged(out: Value, start: Any = None, stop: Any = None, step: Any = None, dtype: Any = None) -> Any:
    start, stop = (0, start) if stop is None else (0 if start is None else start, stop)
    if step is None and isinstance(start, int) and start == 0 and dtype_of(stop).kind in "iu":
        return array.iota(converted(stop, I64))
    bounds = [start, stop, 1 if step is None else step]
    common = I64 if all(dtype_of(each).kind in "biu" for each in bounds) else F64
    if common != I64 and dtype_for(out).kind != "f":
        raise Unknown("a range of integers in fractional steps")
    start, stop, step = (converted(each, common) for each in bounds)
    count = array.negative(array.floor_divide(array.subtract(start, stop), step))
    if common == F64:
        count = converted(FORMULAS["ceil"](array.divide(array.subtract(stop, start), step)), I64)
    return array.add(start, array.multiply(converted(array.iota(count), common), step))


@decomposes(np.linspace)
def _spaced(
    out: Value,
    start: Any,
    stop: Any,
    num: Any = 50,
    endpoint: Any = True,
    retstep: Any = False,
    dtype: Any = None,
    axis: Any = 0,
) -> Any:
    ends = [converted(start), converted(stop)]
    low, high = (as_numpy(each, promoted([*ends, 0.0])) for each in ends)
    gaps = num - 1 if fixed(endpoint, "endpoint") else num
    step = (high - low) / np.maximum(gaps, 1)
    numbers = as_numpy(with_axes(array.iota(num), range(1, 1 + step.ndim)))
    points = moved(np.where((numbers == gaps) & (numbers > 0), high, numbers * step + low), 0, fixed(axis, "an axis"))
    points = points if dtype is None or np.dtype(dtype).kind not in "iu" else array.floor(points)
    if fixed(retstep, "retstep") and step.ndim:
        raise Unknown("the steps of several ranges at once")
    return (points, np.where(gaps > 0, step, np.nan)) if retstep else points


@decomposes(np.logspace)
def _(out: Value, start: Any, stop: Any, num: Any = 50, endpoint: Any = True, base: Any = 10.0) -> Any:
    if rank_of(base := as_numpy(base)):
        raise Unknown("an array of bases")
    return base ** as_numpy(_spaced(out, start, stop, num, endpoint))


@decomposes(np.meshgrid)
def _(out: Value, *xi: Any, copy: Any = True, sparse: Any = False, indexing: Any = "xy") -> Any:
    axes = [1, 0, *range(2, len(xi))] if fixed(indexing, "indexing") == "xy" and len(xi) > 1 else range(len(xi))
    lines = [as_numpy(x).ravel() for x in xi]
    shape = tuple(lines[at].shape[0] for at in axes)
    grids = [with_axes(line, [at for at in range(len(xi)) if at != own]) for line, own in zip(lines, axes)]
    grids = grids if fixed(sparse, "sparse") else [array.broadcast(grid, shape) for grid in grids]
    return grids if out.mutable else tuple(grids)


@decomposes(mgrid)
def _(out: Value, builder: Any, index: Any) -> Any:
    def line(bounds: slice) -> Any:
        start = 0 if bounds.start is None else bounds.start
        if bounds.step is not None and dtype_of(bounds.step).kind == "c":  # which counts the points
            return as_numpy(_spaced(out, start, bounds.stop, int(abs(fixed(bounds.step, "a number of points")))))
        return as_numpy(_ranged(out, start, bounds.stop, bounds.step))

    return line(index) if isinstance(index, slice) else np.stack(np.meshgrid(*map(line, index), indexing="ij"))


def diagonal_numbers(rows: Any, columns: Any) -> Any:
    """For each element of a matrix, how far above the main diagonal it is."""
    return array.subtract(array.iota(rows if columns is None else columns), with_axes(array.iota(rows), [1]))


@decomposes(np.eye, np.identity)
def _(out: Value, N: Any, M: Any = None, k: Any = 0, dtype: Any = None, order: Any = None) -> Any:
    return array.equal(diagonal_numbers(N, M), converted(k, I64))


@decomposes(np.tri)
def _(out: Value, N: Any, M: Any = None, k: Any = 0, dtype: Any = None) -> Any:
    return array.less_equal(diagonal_numbers(N, M), converted(k, I64))
