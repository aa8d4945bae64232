"""The gradients of scipy.linalg. Most are NumPy's, once it is settled which triangle is read."""

import functools
from typing import Any

import numpy as np

from anfer import kit
from anfer.kit import numpy_vjp
from anfer.libraries.scipy.declaring import gradient
from anfer.libraries.scipy.linalg import builders, factors, solvers

_GENERAL = (None, "gen", "general")
_SYMMETRIC = ("sym", "symmetric", "her", "hermitian", "pos", "positive definite")


def _transposed(a: Any) -> Any:
    return np.swapaxes(a, -1, -2)


def _triangle(a: Any, lower: Any, strict: Any = False) -> Any:
    offset = 1 if strict else 0
    return np.tril(a, -offset) if lower else np.triu(a, offset)


def _read(a: Any, assume_a: Any, lower: Any) -> Any:
    """The matrix that a routine takes `a` for."""
    if assume_a in _GENERAL:
        return a
    if assume_a in _SYMMETRIC:
        return _triangle(a, lower) + _transposed(_triangle(a, lower, strict=True))
    if assume_a in ("lower triangular", "upper triangular"):
        return _triangle(a, assume_a == "lower triangular")
    raise kit.Unknown(f"it has none with assume_a={assume_a!r}")


def _read_vjp(g: Any, assume_a: Any, lower: Any) -> Any:
    if assume_a in _SYMMETRIC:
        return _triangle(g, lower) + _triangle(_transposed(g), lower, strict=True)
    return _read(g, assume_a, lower)


def _outer(left: Any, right: Any, b: Any) -> Any:
    """The product of two solutions, the second transposed, for a right side of the rank of `b`."""
    return left[..., None] * right[..., None, :] if b.ndim == 1 else left @ _transposed(right)


def _need_one_matrix(a: Any) -> None:
    if a.ndim != 2:
        raise kit.Unknown("it has one only for a single matrix")


@gradient(solvers.solve, "a", "b")
def _solve_vjp(
    position: int, g: Any, out: Any, a: Any, b: Any, lower: Any = False, assume_a: Any = None, transposed: Any = False
) -> Any:
    matrix = _read(a, assume_a, lower)
    cotangent = numpy_vjp(np.linalg.solve, position, g, out, _transposed(matrix) if transposed else matrix, b)
    return cotangent if position else _read_vjp(_transposed(cotangent) if transposed else cotangent, assume_a, lower)


@gradient(solvers.solve_triangular, "a", "b")
def _triangular_vjp(
    position: int, g: Any, out: Any, a: Any, b: Any, trans: Any = 0, lower: Any = False, unit_diagonal: Any = False
) -> Any:
    """By substitution again, which is quicker than NumPy's general rule."""
    if b.ndim == 1:
        _need_one_matrix(a)
    is_plain = trans in (0, "N")
    by_b = solvers.solve_triangular(a, g, int(is_plain), lower, unit_diagonal, check_finite=False)
    if position:
        return by_b
    return -_triangle(_outer(by_b, out, b) if is_plain else _outer(out, by_b, b), lower, strict=unit_diagonal)


def _cho_solve_vjp(position: int, g: Any, out: Any, c_and_lower: Any, b: Any, **hints: Any) -> Any:
    c, lower = c_and_lower
    _need_one_matrix(c)
    by_b = solvers.cho_solve((c, lower), g, check_finite=False)
    if position:
        return by_b
    by_product = _outer(by_b, out, kit.array_term(b))
    both, factor = by_product + _transposed(by_product), _triangle(c, lower)
    by_factor = -_triangle(both @ factor if lower else factor @ both, lower)
    return np.reshape(by_factor, (-1, *c.shape)).sum(0), None


solvers.cho_solve.gradient = kit.Gradient(
    {position: functools.partial(_cho_solve_vjp, position) for position in (0, 1)}, takes_sequences=True
)


@gradient(factors.cholesky, "a")
def _cholesky_vjp(position: int, g: Any, out: Any, a: Any, lower: Any = False) -> Any:
    cotangent = numpy_vjp(np.linalg.cholesky, 0, g, out, a, upper=not lower)
    return cotangent if a.ndim > 1 else np.reshape(cotangent, a.shape)


@gradient(factors.cho_factor, "a")
def _cho_factor_vjp(position: int, g: Any, out: Any, a: Any, lower: Any = False) -> Any:
    """The other triangle of the factor still holds that of `a`."""
    _need_one_matrix(a)
    untouched = _triangle(g[0], not lower, strict=True)
    return _cholesky_vjp(0, _triangle(g[0], lower), _triangle(out[0], lower), a, lower) + untouched


@gradient(solvers.inv, "a")
def _inv_vjp(position: int, g: Any, out: Any, a: Any, assume_a: Any = None, lower: Any = False) -> Any:
    return _read_vjp(numpy_vjp(np.linalg.inv, 0, g, out, a), assume_a, lower)


@gradient(solvers.pinv, "a")
def _pinv_vjp(position: int, g: Any, out: Any, a: Any, return_rank: Any = False) -> Any:
    """It takes no cutoff, since it does not hold where one drops a singular value that is not zero."""
    return numpy_vjp(np.linalg.pinv, 0, *((g[0], out[0]) if return_rank else (g, out)), a)


@gradient(solvers.lstsq, "a", "b")
def _lstsq_vjp(position: int, g: Any, out: Any, a: Any, b: Any) -> Any:
    return numpy_vjp(np.linalg.lstsq, position, (g[0], np.ravel(g[1]), None, g[3]), out, a, b)


@gradient(solvers.norm, "a")
def _norm_vjp(position: int, g: Any, out: Any, a: Any, **options: Any) -> Any:
    return numpy_vjp(np.linalg.norm, 0, g, out, a, **options)


@gradient(solvers.expm, "A")
def _expm_vjp(position: int, g: Any, out: Any, A: Any) -> Any:
    """The corner of `expm([[A, G], [0, A]])` is the derivative of `expm(A)` along G."""
    at, size = _transposed(A), A.shape[-1]
    scale = np.max(abs(g), initial=1.0)  # a large corner would cost the exponential its accuracy
    rows = np.concatenate((at, g / scale), -1), np.concatenate((np.zeros_like(at), at), -1)
    return solvers.expm(np.concatenate(rows, -2))[..., :size, size:] * scale


def _symmetric_spectrum_vjp(
    only_values: bool,
    position: int,
    g: Any,
    out: Any,
    a: Any,
    b: Any = None,
    lower: Any = True,
    eigvals_only: Any = False,
) -> Any:
    if b is not None:
        raise kit.Unknown("it has none for a generalized problem")
    twin = np.linalg.eigvalsh if only_values or eigvals_only else np.linalg.eigh
    return numpy_vjp(twin, 0, g, out, a, UPLO="L" if lower else "U")


gradient(factors.eigh, "a")(functools.partial(_symmetric_spectrum_vjp, False))
gradient(factors.eigvalsh, "a")(functools.partial(_symmetric_spectrum_vjp, True))
for _op, _twin in [(solvers.det, np.linalg.det), (factors.svd, np.linalg.svd), (factors.svdvals, np.linalg.svdvals)]:
    gradient(_op, "a")(functools.partial(numpy_vjp, _twin))


@gradient(factors.qr, "a")
def _qr_vjp(position: int, g: Any, out: Any, a: Any, mode: Any = "full", pivoting: Any = False) -> Any:
    if pivoting:
        raise kit.Unknown("it has none with pivoting")
    if mode == "r":  # SciPy pads it with rows of zeros
        top = (..., slice(a.shape[-1]), slice(None))
        return numpy_vjp(np.linalg.qr, 0, g[0][top], out[0][top], a, mode="r")
    try:
        return numpy_vjp(np.linalg.qr, 0, g, out, a, mode="reduced" if mode == "economic" else "complete")
    except kit.Unknown:
        raise kit.Unknown("the extra columns of a full qr are arbitrary: pass mode='economic'") from None


def _block_diag_vjp(position: int, g: Any, out: Any, *blocks: Any) -> Any:
    _need_one_matrix(out)
    given = [kit.array_term(block).shape for block in blocks]
    shapes = [(1, 1, *shape)[-2:] for shape in given]
    top, left = (sum(shape[axis] for shape in shapes[:position]) for axis in (0, 1))
    rows, columns = shapes[position]
    return np.reshape(g[top : top + rows, left : left + columns], given[position])


builders.block_diag.gradient = kit.Gradient({"*": _block_diag_vjp})
