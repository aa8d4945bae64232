"""Diagonals and triangles."""

from functools import partial
from typing import Any

from anfer.analysis.lattice.values import Value
from anfer.ops import array
from anfer.ops.array.tracing import decomposes, dtype_of, rank_of, shape_of
from anfer.ops.decompositions.common import (
    as_numpy,
    axes_of,
    converted,
    dtype_for,
    filled,
    flat,
    like,
    moved,
)
from anfer.ops.decompositions.creation import diagonal_numbers
from anfer.ops.originals import np


@decomposes(np.diagonal)
def _diagonal(out: Value, a: Any, offset: Any = 0, axis1: Any = 0, axis2: Any = 1) -> Any:
    axes = axes_of((axis1, axis2), rank_of(x := converted(a)))
    starts = np.maximum(-offset, 0), np.maximum(offset, 0)
    steps = as_numpy(array.iota(np.minimum(*[shape_of(x)[at] - start for at, start in zip(axes, starts)])))
    return moved(array.gather(x, tuple(steps + start for start in starts), axes), 0, -1)


@decomposes(np.trace)
def _(out: Value, a: Any, offset: Any = 0, axis1: Any = 0, axis2: Any = 1, dtype: Any = None) -> Any:
    return as_numpy(_diagonal(out, a, offset, axis1, axis2), dtype_for(out)).sum(-1)


@decomposes(np.diagflat)
def _on_diagonal(out: Value, v: Any, k: Any = 0) -> Any:
    (count,) = shape_of(x := flat(converted(v)))
    steps = as_numpy(array.iota(count))
    positions = steps + np.maximum(-k, 0), steps + np.maximum(k, 0)
    return array.scatter(filled((count + abs(k),) * 2, 0, dtype_of(x)), x, positions, (0, 1))


@decomposes(np.diag)
def _(out: Value, v: Any, k: Any = 0) -> Any:
    return (_on_diagonal if rank_of(x := converted(v)) == 1 else _diagonal)(out, x, k)


def _triangle(keeps: Any, out: Value, m: Any, k: Any = 0) -> Any:
    rows, columns = (shape_of(x := converted(m)) * 2)[-2:]  # a vector is each row of a square
    return array.where(keeps(as_numpy(diagonal_numbers(rows, columns)), k), x, like(x, 0))


decomposes(np.tril)(partial(_triangle, np.less_equal))
decomposes(np.triu)(partial(_triangle, np.greater_equal))


def _triangle_indices(keeps: Any, out: Value, n: Any, k: Any = 0, m: Any = None) -> Any:
    return np.nonzero(keeps(as_numpy(diagonal_numbers(n, m)), k))


decomposes(np.tril_indices)(partial(_triangle_indices, np.less_equal))
decomposes(np.triu_indices)(partial(_triangle_indices, np.greater_equal))
