"""Factorizations and spectra, from `np.linalg`."""

from typing import Any

from numpy.linalg import LinAlgError

from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import show_shape
from anfer.analysis.lattice.order import join
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import FALSE, TRUE, Array, Const, Items, Value, tuple_of
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import always
from anfer.ops.array.shapes import Shape, same_size
from anfer.ops.declare import function, without_gradient
from anfer.ops.numpy.algebra.products import transposed
from anfer.ops.numpy.common.conventions import check_option
from anfer.ops.numpy.common.operands import DType, as_array, as_size, constant, constant_flag, result
from anfer.ops.numpy.common.probes import probed, result_class
from anfer.ops.numpy.gradients.pullbacks import differentiates_arrays, identity_like
from anfer.ops.originals import np

LOWER, REDUCED = Const("L"), Const("reduced")


class Matrices:
    """An operand read as a stack of matrices."""

    def __init__(self, real: Any, value: Value, square: bool = False) -> None:
        self.real, self.array = real, as_array(value)
        self.stack: Shape = None
        self.rows: Size = UNKNOWN
        self.columns: Size = UNKNOWN
        if (shape := self.array.shape) is None:
            return
        problem = f"{real.__name__} needs {'square ' * square}matrices, but its operand has shape {show_shape(shape)}"
        if len(shape) < 2:
            raise Fault(LinAlgError, "shape", problem)
        self.stack, (self.rows, self.columns) = shape[:-2], shape[-2:]
        if square:
            self.rows = self.columns = same_size(self.rows, self.columns, problem, LinAlgError)

    @property
    def shorter(self) -> Size:
        return sizes.minimum(self.rows, self.columns)

    def dtype(self, item: int = 0) -> DType:
        return probed(self.real, self.array, shape=(1, 1), item=item)

    def each(self, *core: Size, item: int = 0) -> Array:
        """One result of the routine, which has this shape for each matrix."""
        if self.stack is None:
            return Array(self.dtype(item), None, False if core else None)
        return result(self.dtype(item), self.stack + core)

    def named(self, *items: Value) -> Value:
        return Items(result_class(self.real), items)


def _folded(cotangent: Any, upper: bool) -> Any:
    """The cotangent for a routine that reads one triangle and takes the other for its mirror image."""
    both = cotangent + transposed(cotangent)
    return (np.triu(both) if upper else np.tril(both)) - cotangent * identity_like(cotangent, cotangent.shape[-1])


def _is_at_most(a: Any, b: Any) -> bool:
    """Whether that is known of two sizes in a gradient rule."""
    first, second = (size if isinstance(size, int) else as_size(size.node.type) for size in (a, b))
    return a is b or sizes.less(second, first) is False


def reciprocal_or_zero(x: Any) -> Any:
    return (x != 0) / (x + (x == 0))


@function(np.linalg.cholesky, raises=always)
def cholesky(a: Value, /, *, upper: Value = FALSE) -> Value:
    m = Matrices(np.linalg.cholesky, a, square=True)
    return m.each(m.rows, m.rows)


@differentiates_arrays(cholesky, "a")
def _cholesky_vjp(position: int, g: Any, out: Any, a: Any, upper: bool = False) -> Any:
    factor, g = (transposed(out), transposed(g)) if upper else (out, g)
    inverse, inner = np.linalg.inv(factor), np.tril(transposed(factor) @ g)
    inner = inner - 0.5 * inner * identity_like(inner, inner.shape[-1])
    return _folded(transposed(inverse) @ inner @ inverse, upper)


@function(np.linalg.qr, raises=always)
def qr(a: Value, mode: Value = REDUCED) -> Value:
    m = Matrices(np.linalg.qr, a)
    match constant(mode, "the mode of qr"):
        case "reduced" | "complete" as chosen:
            inner = m.rows if chosen == "complete" else m.shorter
            return m.named(m.each(m.rows, inner), m.each(inner, m.columns))
        case "r":
            return m.each(m.shorter, m.columns)
        case "raw":
            return tuple_of(m.each(m.columns, m.rows), m.each(m.shorter))
    check_option(mode, "the mode of qr", "reduced", "complete", "r", "raw", "full", "f", "economic", "e")
    raise Unknown("this mode of qr is deprecated")


@differentiates_arrays(qr, "a")
def _qr_vjp(position: int, g: Any, out: Any, a: Any, mode: str = "reduced") -> Any:
    if mode == "complete" and _is_at_most(*a.shape[-2:]):  # then there are no extra columns
        mode = "reduced"
    if mode not in ("reduced", "r"):
        raise Unknown(f"qr has no gradient in mode {mode!r}")
    q, r = out if mode == "reduced" else (np.linalg.qr(a)[0], out)
    gq, gr = g if mode == "reduced" else (np.zeros_like(q), g)
    # The columns of a wide matrix beyond the square are only rotated by Q. Otherwise these parts are empty.
    k = r.shape[-2]
    r, gr, rest = r[..., :k], gr[..., :k], gr[..., k:]
    gq = gq + a[..., k:] @ transposed(rest)
    m = r @ transposed(gr) - transposed(gq) @ q
    square = (gq + q @ (np.tril(m) + transposed(np.tril(m, -1)))) @ transposed(np.linalg.inv(r))
    return np.concatenate((square, q @ rest), -1)


@function(np.linalg.svd, raises=always)
def svd(a: Value, full_matrices: Value = TRUE, compute_uv: Value = TRUE, hermitian: Value = FALSE) -> Value:
    m = Matrices(np.linalg.svd, a, square=hermitian is TRUE)
    values = m.each(m.shorter, item=1)
    if not constant_flag(compute_uv, "compute_uv"):
        return values
    left, right = (m.rows, m.columns) if constant_flag(full_matrices, "full_matrices") else (m.shorter, m.shorter)
    return m.named(m.each(m.rows, left), values, m.each(right, m.columns))


@differentiates_arrays(svd, "a")
def _svd_vjp(
    position: int,
    g: Any,
    out: Any,
    a: Any,
    full_matrices: bool = True,
    compute_uv: bool = True,
    hermitian: bool = False,
) -> Any:
    if not compute_uv:
        if hermitian:
            return _folded(singular_vjp(0, g, out, np.tril(a) + transposed(np.tril(a, -1))), False)
        return singular_vjp(0, g, out, a)
    rows, columns = a.shape[-2:]
    square = hermitian or (_is_at_most(rows, columns) and _is_at_most(columns, rows))
    if full_matrices and not square:
        raise Unknown("the extra vectors of a full svd are arbitrary and have no gradient: pass full_matrices=False")
    (u, s, vt), (gu, gs, gvt) = out, g
    row, column = s[..., None, :], s[..., None]
    gaps = reciprocal_or_zero(row * row - column * column)
    j, k = transposed(u) @ gu, vt @ transposed(gvt)
    inner = gaps * ((j - transposed(j)) * row + column * (k - transposed(k)))
    cotangent = (u * gs[..., None, :] + u @ inner) @ vt
    if not square:
        cotangent = cotangent + ((gu - u @ j) * reciprocal_or_zero(row)) @ vt
        cotangent = cotangent + (u * reciprocal_or_zero(row)) @ (gvt - transposed(k) @ vt)
    return _folded(cotangent, False) if hermitian else cotangent


@function(np.linalg.svdvals, raises=always)
def svdvals(x: Value, /) -> Value:
    m = Matrices(np.linalg.svdvals, x)
    return m.each(m.shorter)


@differentiates_arrays(svdvals, "x")
def singular_vjp(position: int, g: Any, out: Any, x: Any) -> Any:
    u, _, vt = np.linalg.svd(x, full_matrices=False)
    return (u * g[..., None, :]) @ vt


@function(np.linalg.eigh, raises=always)
def eigh(a: Value, UPLO: Value = LOWER) -> Value:
    check_option(UPLO, "UPLO", "L", "U", "l", "u")
    m = Matrices(np.linalg.eigh, a, square=True)
    return m.named(m.each(m.rows), m.each(m.rows, m.rows, item=1))


@differentiates_arrays(eigh, "a")
def _eigh_vjp(position: int, g: Any, out: Any, a: Any, UPLO: str = "L") -> Any:
    (w, v), (gw, gv) = out, g
    turn = reciprocal_or_zero(w[..., None, :] - w[..., None]) * (transposed(v) @ gv)
    return _folded((v * gw[..., None, :] + v @ turn) @ transposed(v), UPLO in "Uu")


@function(np.linalg.eigvalsh, raises=always)
def eigvalsh(a: Value, UPLO: Value = LOWER) -> Value:
    check_option(UPLO, "UPLO", "L", "U", "l", "u")
    m = Matrices(np.linalg.eigvalsh, a, square=True)
    return m.each(m.rows)


@differentiates_arrays(eigvalsh, "a")
def _eigvalsh_vjp(position: int, g: Any, out: Any, a: Any, UPLO: Any = "L") -> Any:
    v = np.linalg.eigh(a, UPLO)[1]
    return _folded((v * g[..., None, :]) @ transposed(v), UPLO in "Uu")


def real_or_complex(array: Array) -> Value:
    if array.dtype is None:
        return array
    return join(*(Array(dtype, array.shape) for dtype in (array.dtype, np.result_type(array.dtype, np.complex64))))


@function(np.linalg.eig, raises=always)
def eig(a: Value) -> Value:
    m = Matrices(np.linalg.eig, a, square=True)
    return m.named(real_or_complex(m.each(m.rows)), real_or_complex(m.each(m.rows, m.rows)))


@function(np.linalg.eigvals, raises=always)
def eigvals(a: Value) -> Value:
    m = Matrices(np.linalg.eigvals, a, square=True)
    return real_or_complex(m.each(m.rows))


without_gradient("its results may be complex; for a symmetric matrix use eigh or eigvalsh", [eig, eigvals])
