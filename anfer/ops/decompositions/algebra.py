"""Linear algebra."""

import math
from typing import Any

from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.dialects import DTYPES
from anfer.analysis.lattice.values import Value
from anfer.analysis.reporting.faults import Unknown
from anfer.ir.primitive import BY_KEY
from anfer.ops import array
from anfer.ops.array.tracing import decomposes, dtype_of, shape_of
from anfer.ops.decompositions.common import as_numpy, axes_of, converted, dtype_for, fixed, moved, with_axes
from anfer.ops.decompositions.creation import diagonal_numbers
from anfer.ops.decompositions.elementwise import conjugate
from anfer.ops.decompositions.products import on_matrices
from anfer.ops.originals import np


@decomposes(np.linalg.solve)
def _(out: Value, a: Any, b: Any) -> Any:
    return on_matrices(array.solve, converted(a, dtype_for(out)), converted(b, dtype_for(out)))


@decomposes(np.linalg.inv)
def _(out: Value, a: Any) -> Any:
    x = converted(a, dtype_for(out))
    return array.solve(x, converted(array.equal(diagonal_numbers(shape_of(x)[-1], None), 0), dtype_for(out)))


decomposes(np.linalg.det)(lambda out, a: array.det(converted(a, dtype_for(out))))


def _inexact(a: Any) -> Any:
    x = converted(a)
    return as_numpy(x, None if dtype_of(x).kind in "fc" else DTYPES["f64"])


def _adjoint(x: Any) -> Any:
    return as_numpy(conjugate(moved(x, -1, -2)))


@decomposes(np.linalg.matrix_power)
def _(out: Value, a: Any, n: Any) -> Any:
    def power(x: Any, count: int) -> Any:
        return x if count == 1 else power(x @ x, count // 2) if count % 2 == 0 else x @ power(x, count - 1)

    x, count = as_numpy(a), fixed(n, "an exponent")
    if not count:
        return array.broadcast(array.equal(diagonal_numbers(x.shape[-1], None), 0), x.shape)
    return power(x if count > 0 else np.linalg.inv(x), abs(count))


@decomposes(np.linalg.cholesky)
def _(out: Value, a: Any, upper: Any = False) -> Any:
    x = _inexact(a)
    return _adjoint(array.cholesky(_adjoint(x))) if fixed(upper, "upper") else array.cholesky(x)


@decomposes(np.linalg.eigh)
def _(out: Value, a: Any, UPLO: Any = "L") -> Any:
    if fixed(UPLO, "UPLO").upper() != "L":
        raise Unknown("eigenvectors from the upper triangle, whose signs would differ; pass the transpose")
    return array.eigh(_inexact(a))


@decomposes(np.linalg.eigvalsh)
def _(out: Value, a: Any, UPLO: Any = "L") -> Any:
    return array.eigh(_inexact(a) if fixed(UPLO, "UPLO").upper() == "L" else _adjoint(_inexact(a)))[0]


@decomposes(np.linalg.qr)
def _(out: Value, a: Any, mode: Any = "reduced") -> Any:
    if fixed(mode, "a mode") not in ("reduced", "r"):
        raise Unknown(f"qr in mode {mode!r}")
    factors = array.qr(_inexact(a))
    return factors[1] if mode == "r" else factors


@decomposes(np.linalg.svd, np.linalg.svdvals)
def _(out: Value, a: Any, full_matrices: Any = True, compute_uv: Any = True) -> Any:
    factors = array.svd(x := _inexact(a))
    if not out.parts:
        return factors[1]
    if fixed(full_matrices, "full_matrices") and not sizes.equal(*x.node.type.shape[-2:]):
        raise Unknown("the full svd of a matrix that may not be square; pass full_matrices=False")
    return factors


@decomposes(np.linalg.pinv)
def _(out: Value, a: Any, rcond: Any = None) -> Any:
    u, s, vh = map(as_numpy, array.svd(_inexact(a)))
    is_large = s > as_numpy(1e-15 if rcond is None else rcond)[..., None] * s[..., :1]
    return _adjoint(vh) @ (np.where(is_large, 1 / s, 0)[..., None] * _adjoint(u))


@decomposes(np.linalg.slogdet)
def _(out: Value, a: Any) -> Any:
    """The determinant itself may overflow, so the triangular factor gives its logarithm."""
    q, r = map(as_numpy, array.qr(_inexact(a)))
    pivots = np.diagonal(r, 0, -2, -1)
    return np.sign(np.linalg.det(q)) * np.sign(pivots).prod(-1), np.log(abs(pivots)).sum(-1)


@decomposes(BY_KEY["anfer.cofactors"])
def _(out: Value, a: Any) -> Any:
    u, s, vt = map(as_numpy, array.svd(_inexact(a)))
    others = np.where(as_numpy(diagonal_numbers(s.shape[-1], None)) == 0, 1, s[..., None, :]).prod(-1)
    return as_numpy(array.det(u @ vt))[..., None, None] * (u * others[..., None, :]) @ vt


@decomposes(np.linalg.norm)
def _(out: Value, x: Any, ord: Any = None, axis: Any = None, keepdims: Any = False) -> Any:
    x, order = _inexact(x), fixed(ord, "the order of a norm")
    axes = axes_of(axis, x.ndim)
    if order in (None, "fro", "f"):
        norm = _vector_norm(abs(x), 2, axes)
    elif len(axes) == 1:
        norm = _vector_norm(abs(x), order, axes)
    else:
        norm = _matrix_norm(np.moveaxis(x, axes, (-2, -1)), order)
    return with_axes(norm, axes) if fixed(keepdims, "keepdims") else norm


def _vector_norm(lengths: Any, order: Any, axes: Any) -> Any:
    if math.isinf(order):
        return lengths.max(axes, initial=0) if order > 0 else lengths.min(axes)
    if order in (0, 1):
        return (lengths if order else lengths != 0).sum(axes)
    total = (lengths**order).sum(axes)
    return np.sqrt(total) if order == 2 else total ** (1 / order)


def _matrix_norm(x: Any, order: Any) -> Any:
    totals = as_numpy(array.svd(x)[1]) if order in (2, -2, "nuc") else abs(x).sum(-2 if order in (1, -1) else -1)
    return _vector_norm(totals, 1 if order == "nuc" else order * math.inf, -1)
