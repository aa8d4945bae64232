"""Equations, inverses, norms and functions of a matrix, from scipy.linalg."""

import numpy as np

from anfer import kit
from anfer.kit import FALSE, NONE, UNKNOWN, Array, Value
from anfer.libraries.scipy.arguments import F64, complex_like, count, doubled, floating, is_filled, is_set, real, vector
from anfer.libraries.scipy.declaring import rule
from anfer.libraries.scipy.linalg.matrices import Matrix, linalg


def _pair(value: Value) -> tuple[Value, ...]:
    if value is kit.ANY:
        return value, value
    if isinstance(value, kit.Items) and len(value.items) == 2:
        return value.items
    if isinstance(value, Array) and value.shape and kit.equal(value.shape[0], 2) is False:
        raise kit.Fault(ValueError, "shape", f"the first argument must be a pair, not {kit.describe(value)}")
    raise kit.Unknown("the first argument is not a pair")


@rule(linalg, "a b | lower overwrite_a overwrite_b check_finite assume_a transposed", fresh=True)
def solve(a: Value, b: Value) -> Value:
    m, right = Matrix(a, square=True, lenient=True), kit.any_array(b)
    core = (right.shape or (1,))[-2:]
    if kit.less(1, m.rows) or right.shape is None or kit.equal(m.rows, core[0]):
        return m.solution(b)
    # One number divides a right side of any length, so nothing can be learnt of the sizes.
    m.rows = UNKNOWN
    return m.solution(b)


@rule(linalg, "a b | trans lower unit_diagonal overwrite_b check_finite", fresh=True)
def solve_triangular(a: Value, b: Value) -> Value:
    return Matrix(a, square=True).solution(b)


@rule(linalg, "c_and_lower b | overwrite_b check_finite", fresh=True)
def cho_solve(c_and_lower: Value, b: Value) -> Value:
    return Matrix(_pair(c_and_lower)[0], square=True).solution(b)


@rule(linalg, "lu_and_piv b | trans overwrite_b check_finite", fresh=True)
def lu_solve(lu_and_piv: Value, b: Value) -> Value:
    return Matrix(_pair(lu_and_piv)[0]).solution(b)


def _banded_solution(ab: Matrix, b: Value) -> Value:
    ab.rows = ab.columns  # of the matrix that it stands for
    result = ab.solution(b)
    return result if kit.less(1, ab.columns) else Array(None, result.shape)


@rule(linalg, "l_and_u ab b | overwrite_ab overwrite_b check_finite")
def solve_banded(l_and_u: Value, ab: Value, b: Value) -> Value:
    m, diagonals = Matrix(ab, lenient=True), sum(map(count, _pair(l_and_u))) + 1
    if m.array.shape is not None and len(m.array.shape) < 2:
        raise kit.Unknown("the band is not a matrix")
    kit.same_size(diagonals, m.rows, f"l + u + 1 is {diagonals}, but ab has {m.rows} rows")
    return _banded_solution(m, b)


@rule(linalg, "ab b | overwrite_ab overwrite_b lower check_finite")
def solveh_banded(ab: Value, b: Value) -> Value:
    if len(kit.any_array(ab).shape or ()) != 2:
        raise kit.Unknown("the band is not one matrix")
    return _banded_solution(Matrix(ab), b)


@rule(linalg, "c_or_cr b | check_finite")
def solve_toeplitz(c_or_cr: Value, b: Value) -> Value:
    parts = c_or_cr.items if isinstance(c_or_cr, kit.Items) and c_or_cr.kind is tuple else [c_or_cr]
    columns, right = [kit.any_array(part) for part in parts], kit.any_array(b)
    if any(len(column.shape or ()) != 1 for column in columns) or len(right.shape or ()) not in (1, 2):
        raise kit.Unknown("there may be a stack of equations")
    if not is_filled(right):
        raise kit.Unknown("the shape of an empty solution varies")
    size = kit.product(columns[0].shape or ())
    solution = Matrix(Array(F64, (size, size))).solution(b)
    return Array(doubled(*columns, right), solution.shape)


@rule(linalg, "a b | cond overwrite_a overwrite_b check_finite lapack_driver", fresh=True)
def lstsq(a: Value, b: Value, lapack_driver: Value = NONE) -> Value:
    m, right = Matrix(a), kit.any_array(b)
    x = m.solution(b, m.columns)
    if m.stack != () or right.shape is None or len(right.shape) not in (1, 2):
        return m.several(Array(x.dtype, x.shape), kit.ANY, kit.ANY, kit.ANY) if m.stack is None else kit.ANY
    if not is_filled(m.array):
        return kit.tuple_of(Array(x.dtype if x.dtype is F64 else None, x.shape), kit.ANY, kit.INT, kit.ANY)
    if kit.constant(lapack_driver, "the driver") == "gelsy":
        return kit.tuple_of(x, vector(0, x.dtype), kit.INT, NONE)
    # There are residues only for a tall matrix of full rank.
    sums = [] if kit.less(m.columns, m.rows) is False else [kit.array(real(x.dtype), right.shape[1:])]
    return kit.tuple_of(x, kit.join_all([vector(0, x.dtype), *sums]), kit.INT, vector(m.shorter, real(x.dtype)))


@rule(linalg, "a | overwrite_a check_finite * assume_a lower", fresh=True)
def inv(a: Value) -> Value:
    m = Matrix(a, square=True)
    return m.each(m.dtype, m.rows, m.rows)


def _pseudoinverse(name: str, a: Value, return_rank: Value = FALSE) -> Value:
    m = Matrix(a, square=name == "pinvh")
    inverse = m.each(m.dtype, m.columns, m.rows)
    return m.several(inverse, kit.ANY) if is_set(return_rank) else inverse


pinv = rule(linalg, "a * atol rtol return_rank check_finite", "pinv", fresh=True)(_pseudoinverse)
rule(linalg, "a | atol rtol lower return_rank check_finite", "pinvh")(_pseudoinverse)


@rule(linalg, "a | overwrite_a check_finite", fresh=True)
def det(a: Value) -> Value:
    m = Matrix(a, square=True)
    if m.stack != () and not kit.less(1, m.rows):
        raise kit.Unknown("the determinants of matrices of one element are a view of them")
    return m.each(None if m.dtype is None else doubled(m.array))


@rule(linalg, "a | ord axis keepdims check_finite", fresh=True)
def norm(a: Value, ord: Value = NONE, axis: Value = NONE, keepdims: Value = FALSE) -> Value:
    """That of NumPy, but where BLAS or LAPACK can do the work it is a Python float."""
    array = kit.any_array(a)
    result = kit.numpy_type(np.linalg.norm, array, ord, axis, keepdims)
    rank = None if array.shape is None else len(array.shape)
    is_integer = array.dtype is not None and array.dtype.char not in "fdFD"
    if (
        is_integer
        or axis not in (NONE, kit.ANY)
        or is_set(keepdims)
        or (rank != 1 and rank is not None and ord is NONE)
    ):
        return result
    is_plain = rank == 1 and ord in (NONE, kit.Const(2)) and axis is NONE and array.dtype is not None
    return kit.FLOAT if is_plain and is_filled(array) else kit.join_all([result, kit.FLOAT])


@rule(linalg, "A", fresh=True)
def expm(A: Value) -> Value:
    m = _argument_of_function(A)
    return m.each(m.dtype, m.rows, m.rows)


def _argument_of_function(A: Value) -> Matrix:
    array = kit.any_array(A)
    if array.shape is not None and len(array.shape) < 2 and not (array.shape and kit.less(1, array.shape[0])):
        raise kit.Unknown("a number may stand for a matrix")
    try:
        return Matrix(A, square=True)
    except kit.Fault as fault:
        raise kit.Fault(np.linalg.LinAlgError, fault.code, fault.message, fault.sizes) from None


@rule(linalg, "A", "sqrtm logm sinm cosm tanm sinhm coshm tanhm")
def _function_of_matrix(name: str, A: Value) -> Value:
    m = _argument_of_function(A) if name == "sqrtm" else Matrix(A, square=True, lenient=name != "logm")
    if m.dtype is None or m.dtype.char not in "dD" or not is_filled(m.array):
        return m.each(None, m.rows, m.rows)
    dtypes = [m.dtype, complex_like(m.dtype)] if name in ("sqrtm", "logm") else [m.dtype]
    return kit.join_all(m.each(dtype, m.rows, m.rows) for dtype in dtypes)


@rule(linalg, "A t")
def fractional_matrix_power(A: Value) -> Value:
    m = Matrix(A, square=True)
    return m.each(None, m.rows, m.rows)


def _matrix_equation(shape: kit.Shape, *operands: Matrix) -> Value:
    dtype = floating(*[m.array for m in operands])
    is_plain = all(m.stack == () for m in operands)
    return Array(dtype if dtype is F64 and all(m.dtype is F64 for m in operands) else None, shape if is_plain else None)


def _need_shape(m: Matrix, rows: kit.Size, columns: kit.Size, name: str) -> None:
    problem = f"{name} must have the shape {kit.show_shape((rows, columns))}, not {kit.show_shape(m.array.shape)}"
    kit.same_size(m.rows, rows, problem)
    kit.same_size(m.columns, columns, problem)


@rule(linalg, "a b q r", "solve_continuous_are solve_discrete_are")
def _riccati(a: Value, b: Value, q: Value, r: Value) -> Value:
    system, inputs = Matrix(a, square=True, lenient=True), Matrix(b, lenient=True)
    costs = Matrix(q, lenient=True), Matrix(r, lenient=True)
    _need_shape(inputs, system.rows, inputs.columns, "b")
    _need_shape(costs[0], system.rows, system.rows, "q")
    _need_shape(costs[1], inputs.columns, inputs.columns, "r")
    return _matrix_equation((system.rows, system.rows), system, inputs, *costs)


@rule(linalg, "a q", "solve_continuous_lyapunov solve_lyapunov")
def _lyapunov(a: Value, q: Value) -> Value:
    system, right = Matrix(a, square=True, lenient=True), Matrix(q, lenient=True)
    _need_shape(right, system.rows, system.rows, "q")
    return _matrix_equation((system.rows, system.rows), system, right)


@rule(linalg, "a q | method")
def solve_discrete_lyapunov(a: Value, q: Value) -> Value:
    system, right = Matrix(a, lenient=True), Matrix(q, lenient=True)
    return _matrix_equation(right.array.shape, system, right)


@rule(linalg, "a b q")
def solve_sylvester(a: Value, b: Value, q: Value) -> Value:
    left, right, constant = (Matrix(each, lenient=True) for each in (a, b, q))
    if not all(is_filled(m.array) and len(m.array.shape or ()) == 2 for m in (left, right, constant)):
        raise kit.Unknown("the operands may not be matrices with elements")
    _need_shape(constant, left.rows, right.rows, "q")
    return _matrix_equation(constant.array.shape, left, right, constant)
