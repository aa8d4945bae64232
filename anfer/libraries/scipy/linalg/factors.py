"""Factorizations and spectra, from scipy.linalg."""

from anfer import kit
from anfer.kit import FALSE, NONE, TRUE, UNKNOWN, Const, Size, Value
from anfer.libraries.scipy.arguments import I32, complex_like, count, floating, is_filled, is_set, of_rank, real, vector
from anfer.libraries.scipy.declaring import rule
from anfer.libraries.scipy.linalg.matrices import Matrix, linalg

_FULL, _ALL, _RIGHT = Const("full"), Const("a"), Const("right")
_EIGH_OPTIONS = "overwrite_a overwrite_b type check_finite subset_by_index subset_by_value driver"


@rule(linalg, "a | lower overwrite_a check_finite", fresh=True)
def cholesky(a: Value) -> Value:
    m = Matrix(a, square=True, lenient=True)
    return m.each(m.dtype, m.rows, m.rows)


@rule(linalg, "a | lower overwrite_a check_finite", fresh=True)
def cho_factor(a: Value, lower: Value = FALSE) -> Value:
    m = Matrix(a, square=True, lenient=True)
    return m.several(m.each(m.dtype, m.rows, m.rows), lower if m.stack == () else kit.ANY)


@rule(linalg, "a | overwrite_a check_finite", fresh=True)
def lu_factor(a: Value) -> Value:
    if (shape := kit.any_array(a).shape) is not None and len(shape) < 2:
        raise kit.Unknown("LAPACK takes a vector for a column")
    m = _uncast_if_empty(a)
    return m.several(m.each(m.dtype, m.rows, m.columns), m.each(I32, m.shorter if is_filled(m.array) else UNKNOWN))


def _uncast_if_empty(a: Value) -> Matrix:
    m = Matrix(a)
    m.dtype = m.dtype if m.dtype is m.array.dtype or is_filled(m.array) else None
    return m


@rule(linalg, "a | permute_l overwrite_a check_finite")
def lu(a: Value, permute_l: Value = FALSE) -> Value:
    m = Matrix(a)
    factors = m.each(m.dtype, m.rows, m.shorter), m.each(m.dtype, m.shorter, m.columns)
    if is_set(permute_l):
        return kit.tuple_of(*factors)
    is_plain = is_filled(m.array)
    is_typed = is_plain and kit.less(1, m.rows * m.columns)
    rows = m.rows if is_plain else UNKNOWN
    return kit.tuple_of(m.each(real(m.dtype) if is_typed else None, rows, rows), *factors)


@rule(linalg, "a | overwrite_a lwork mode pivoting check_finite", fresh=True)
def qr(a: Value, mode: Value = _FULL, pivoting: Value = FALSE) -> Value:
    m = _uncast_if_empty(a)
    kit.check_option(mode, "mode", "full", "qr", "r", "economic", "raw")
    chosen = kit.constant(mode, "the mode")
    if chosen == "raw" or (chosen == "r" and m.stack != ()):
        raise kit.Unknown("this mode of qr is not described")
    inner = m.shorter if chosen == "economic" else m.rows
    results = [m.each(m.dtype, m.rows, inner), m.each(m.dtype, inner, m.columns)][chosen == "r" :]
    return m.several(*results, *[m.each(I32, m.columns)] * is_set(pivoting))


@rule(linalg, "a | full_matrices compute_uv overwrite_a check_finite lapack_driver", fresh=True)
def svd(a: Value, full_matrices: Value = TRUE, compute_uv: Value = TRUE) -> Value:
    m = Matrix(a)
    values = m.each(real(m.dtype), m.shorter)
    if not is_set(compute_uv):
        return values
    left, right = (m.rows, m.columns) if is_set(full_matrices) else (m.shorter, m.shorter)
    return m.several(m.each(m.dtype, m.rows, left), values, m.each(m.dtype, right, m.columns))


@rule(linalg, "a | overwrite_a check_finite", fresh=True)
def svdvals(a: Value) -> Value:
    m = Matrix(a)
    return m.each(real(m.dtype), m.shorter)


@rule(linalg, "A | rcond", "orth null_space")
def _basis(name: str, A: Value) -> Value:
    m = Matrix(A)
    return m.each(m.dtype, m.rows if name == "orth" else m.columns, UNKNOWN)


def _pencil(a: Value, b: Value) -> Matrix:
    """The matrix of an eigenproblem, in the precision of both."""
    m = Matrix(a, square=True)
    if b is not NONE:
        if not is_filled(m.array):
            return Matrix(kit.Array(None, m.array.shape if kit.any_array(b).shape == m.array.shape else None))
        other = Matrix(b, square=True)
        problem = (
            f"a and b must have one shape, not {kit.show_shape(m.array.shape)} and {kit.show_shape(other.array.shape)}"
        )
        m.rows = kit.same_size(m.rows, other.rows, problem)
        m.dtype, m.stack = floating(m.array, other.array), kit.broadcast(m.stack, other.stack)
    return m


def _chosen(indices: Value, size: Size) -> Size:
    """How many eigenvalues a first and a last index take in."""
    if not isinstance(indices, kit.Items) or len(indices.items) != 2:
        return UNKNOWN
    first, last = map(count, indices.items)
    if kit.less(last, size) is False:
        raise kit.Fault(ValueError, "index", f"eigenvalue {last} is asked for, but there are only {size}")
    return kit.maximum(last - first + 1, 0)


def _symmetric_spectrum(
    name: str,
    a: Value,
    b: Value = NONE,
    eigvals_only: Value = FALSE,
    subset_by_index: Value = NONE,
    subset_by_value: Value = NONE,
) -> Value:
    m = _pencil(a, b)
    found = m.rows if subset_by_value is NONE and subset_by_index is NONE else UNKNOWN
    if subset_by_index is not NONE and kit.less(0, m.rows):
        found = _chosen(subset_by_index, m.rows)
    values = m.each(real(m.dtype), found)
    return values if name == "eigvalsh" or is_set(eigvals_only) else m.several(values, m.each(m.dtype, m.rows, found))


eigh = rule(linalg, f"a | b * lower eigvals_only {_EIGH_OPTIONS}", "eigh", fresh=True)(_symmetric_spectrum)
eigvalsh = rule(linalg, f"a | b * lower {_EIGH_OPTIONS}", "eigvalsh", fresh=True)(_symmetric_spectrum)


@rule(linalg, "a | b left right overwrite_a overwrite_b check_finite")
def eig(a: Value, b: Value = NONE, left: Value = FALSE, right: Value = TRUE) -> Value:
    """The values are complex whatever they are. The vectors are real if they can be."""
    m = _pencil(a, b)
    values = m.each(complex_like(m.dtype), m.rows)
    vectors = kit.join_all(m.each(dtype, m.rows, m.rows) for dtype in (m.dtype, complex_like(m.dtype)))
    sides = is_set(left) + is_set(right)
    return m.several(values, *[vectors] * sides) if sides else values


@rule(linalg, "a | b overwrite_a check_finite")
def eigvals(a: Value, b: Value = NONE) -> Value:
    m = _pencil(a, b)
    return m.each(complex_like(m.dtype), m.rows)


def _tridiagonal_spectrum(
    name: str, d: Value, e: Value, eigvals_only: Value = FALSE, select: Value = _ALL, select_range: Value = NONE
) -> Value:
    diagonal, beside = kit.any_array(d), kit.any_array(e)
    if any(array.shape is None or len(array.shape) > 1 for array in (diagonal, beside)):
        raise kit.Unknown("there may be a stack of matrices")
    (size,), (other,) = of_rank(d, 1, "d"), of_rank(e, 1, "e")
    kit.same_size(size, other + 1, f"d ({size}) must have one more element than e ({other})")
    found = size if select is _ALL else _chosen(select_range, size) if select is Const("i") else UNKNOWN
    dtype = floating(diagonal, beside) if kit.less(1, size) else None
    values = vector(found, dtype)
    only_values = name.startswith("eigvals") or is_set(eigvals_only)
    return values if only_values else kit.tuple_of(values, kit.Array(dtype, (size, found)))


_SELECTION = "select select_range check_finite tol lapack_driver"
rule(linalg, f"d e | eigvals_only {_SELECTION}", "eigh_tridiagonal")(_tridiagonal_spectrum)
rule(linalg, f"d e | {_SELECTION}", "eigvalsh_tridiagonal")(_tridiagonal_spectrum)


@rule(linalg, "a | output lwork overwrite_a")
def schur(a: Value, output: Value = NONE) -> Value:
    m = Matrix(a, square=True)
    is_real = kit.constant(output, "the output") in (None, "real", "r")
    factor = m.each(m.dtype if is_real else None, m.rows, m.rows)
    return m.several(factor, factor)


@rule(linalg, "a | calc_q overwrite_a check_finite")
def hessenberg(a: Value, calc_q: Value = FALSE) -> Value:
    m = Matrix(a, square=True)
    factor = m.each(m.dtype if kit.less(2, m.rows) else None, m.rows, m.rows)
    return m.several(factor, factor) if is_set(calc_q) else factor


@rule(linalg, "a | side")
def polar(a: Value, side: Value = _RIGHT) -> Value:
    m = Matrix(a)
    size = m.columns if kit.constant(side, "the side") == "right" else m.rows
    return m.several(m.each(m.dtype, m.rows, m.columns), m.each(m.dtype, size, size))


@rule(linalg, "A B | check_finite")
def orthogonal_procrustes(A: Value, B: Value) -> Value:
    first, second = Matrix(A), kit.any_array(B)
    if first.stack != () or len(second.shape or ()) != 2:
        raise kit.Unknown("there may be a stack of matrices")
    problem = f"the shapes of A and B differ: {kit.show_shape(first.array.shape)} and {kit.show_shape(second.shape)}"
    _, size = (kit.same_size(a, b, problem) for a, b in zip((first.rows, first.columns), second.shape or ()))
    dtype = floating(first.array, second)
    return kit.tuple_of(kit.Array(dtype, (size, size)), kit.array(real(dtype), ()))
