"""Inverses, equations, determinants and products, from `np.linalg`."""

from functools import reduce
from typing import Any

from numpy.linalg import LinAlgError

from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import show_shape
from anfer.analysis.lattice.order import join, join_all
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import FALSE, NONE, TRUE, Array, Items, Value, tuple_of
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import VIEW, always
from anfer.ir.traits import Trait
from anfer.ops.array.shapes import Shape, broadcast, matrix_product_shape, same_size
from anfer.ops.declare import differentiates, function, helper
from anfer.ops.numpy.algebra import products
from anfer.ops.numpy.algebra.factorizations import Matrices, singular_vjp
from anfer.ops.numpy.algebra.products import INNER_PRODUCT, TWO, transposed
from anfer.ops.numpy.common.conventions import LAST, READ_ONLY_VIEWS, VIEWS, ZERO, element_count, unless_plain, viewing
from anfer.ops.numpy.common.operands import as_array, as_dtype, as_size, as_sizes, length, need_rank, result
from anfer.ops.numpy.common.outputs import stored, writes_out
from anfer.ops.numpy.common.probes import probed
from anfer.ops.numpy.gradients.pullbacks import arranged_like, array_term, differentiates_arrays
from anfer.ops.numpy.shapes import transposing
from anfer.ops.originals import math, np


@function(np.linalg.inv, raises=always)
def inv(a: Value) -> Value:
    m = Matrices(np.linalg.inv, a, square=True)
    return m.each(m.rows, m.rows)


@differentiates_arrays(inv, "a")
def _inv_vjp(position: int, g: Any, out: Any, a: Any) -> Any:
    inverse = transposed(out)
    return -(inverse @ g @ inverse)


def _equations(m: Matrices, b: Array, rows: Size, exception: type[Exception]) -> Size:
    shapes = f"a matrix of shape {show_shape(m.array.shape)} and a right side of shape {show_shape(b.shape)}"
    problem = f"{m.real.__name__} is given {shapes}: {m.rows} is not {rows}"
    return same_size(m.rows, rows, problem, exception)


@function(np.linalg.solve, raises=always)
def solve(a: Value, b: Value) -> Value:
    m, right = Matrices(np.linalg.solve, a, square=True), as_array(b)
    dtype = probed(np.linalg.solve, m.array, right, shape=(1, 1))
    if right.shape is None:
        return Array(dtype, None)
    if not right.shape:
        raise Fault(ValueError, "shape", "the right side of solve has rank 0")
    core = right.shape[-2:]
    rows = _equations(m, right, core[0], ValueError)
    stack = broadcast(m.stack, right.shape[:-2])
    return Array(dtype, None if stack is None else (*stack, rows, *core[1:]))


@differentiates_arrays(solve, "a", "b", broadcasts=True)
def _solve_vjp(position: int, g: Any, out: Any, a: Any, b: Any) -> Any:
    if b.ndim == 1 and a.ndim > 2:
        cotangent = np.linalg.solve(transposed(a), g[..., None])[..., 0]
    else:
        cotangent = np.linalg.solve(transposed(a), g)
    if position:
        return cotangent
    return -cotangent[..., None] * out[..., None, :] if b.ndim == 1 else -cotangent @ transposed(out)


@function(np.linalg.det, raises=unless_plain(1))
def det(a: Value) -> Value:
    return Matrices(np.linalg.det, a, square=True).each()


def _cofactors(a):  # type: ignore[no-untyped-def]
    try:
        return np.linalg.det(a)[..., None, None] * np.linalg.inv(a).swapaxes(-1, -2)
    except np.linalg.LinAlgError:  # a singular matrix has cofactors too
        u, s, vt = np.linalg.svd(a)
        others = np.where(np.eye(s.shape[-1], dtype=bool), 1, s[..., None, :]).prod(-1)
        return np.linalg.det(u @ vt)[..., None, None] * (u * others[..., None, :]) @ vt


@helper(_cofactors, raises=always)
def cofactors(a: Value) -> Value:
    m = Matrices(np.linalg.inv, a, square=True)
    return m.each(m.rows, m.rows)


@differentiates_arrays(cofactors, "a")
def _cofactors_vjp(position: int, g: Any, out: Any, a: Any) -> Any:
    inverse = transposed(np.linalg.inv(a))
    return _per_matrix((g * out).sum((-2, -1))) * inverse - out @ transposed(g) @ inverse


def _per_matrix(numbers: Any) -> Any:
    return numbers[..., None, None] if numbers.ndim else numbers


@differentiates_arrays(det, "a")
def _det_vjp(position: int, g: Any, out: Any, a: Any) -> Any:
    return _per_matrix(g) * cofactors(a)


@function(np.linalg.slogdet, raises=unless_plain(1))
def slogdet(a: Value) -> Value:
    m = Matrices(np.linalg.slogdet, a, square=True)
    return m.named(m.each(), m.each(item=1))


@differentiates_arrays(slogdet, "a")
def _slogdet_vjp(position: int, g: Any, out: Any, a: Any) -> Any:
    return _per_matrix(g[1]) * transposed(np.linalg.inv(a))


@function(np.linalg.pinv, raises=always)
def pinv(a: Value, rcond: Value = NONE, hermitian: Value = FALSE, *, rtol: Value = NONE) -> Value:
    m = Matrices(np.linalg.pinv, a)
    if any(as_array(cutoff).shape != () for cutoff in (rcond, rtol) if cutoff is not NONE):
        raise Unknown("pinv has a cutoff for each matrix")
    shape = None if m.stack is None else (*m.stack, m.columns, m.rows)
    empty = sizes.equal(m.rows * m.columns, 0)
    unchanged = Array(m.array.dtype, shape)  # an empty matrix keeps even an integer dtype
    if empty:
        return unchanged
    inverse = Matrices(np.linalg.pinv, a, square=hermitian is TRUE).each(m.columns, m.rows)
    return inverse if empty is False else join(inverse, unchanged)


@differentiates_arrays(pinv, "a")
def _pinv_vjp(
    position: int, g: Any, out: Any, a: Any, rcond: Any = None, hermitian: bool = False, rtol: Any = None
) -> Any:
    if hermitian:
        raise Unknown("pinv has no gradient with hermitian=True")
    p, gt = transposed(out), transposed(g)
    left, right = gt @ out @ p, p @ (out @ gt)
    at_constant_rank = left - a @ (out @ left) + right - right @ out @ a - p @ g @ p
    return at_constant_rank if rcond is None and rtol is None else at_constant_rank + _past_cutoff(g, out, a)


def _past_cutoff(g: Any, inverse: Any, a: Any) -> Any:
    """A singular value that is dropped, but is not 0, changes how the vectors of those that are kept turn."""
    u, s, vh = np.linalg.svd(a, full_matrices=False)
    is_kept = np.sum(vh * transposed(inverse @ u), -1) * s > 0.5
    is_pair = is_kept[..., :, None] & ~is_kept[..., None, :]
    kept, dropped = np.where(is_pair, s[..., :, None], 1), np.where(is_pair, s[..., None, :], 0)
    ratio, turned = dropped / kept, vh @ g @ u
    weight = ratio / (kept * kept - dropped * dropped)
    crossed = weight * (turned + ratio * transposed(turned)), weight * (ratio * turned + transposed(turned))
    return u @ (crossed[0] + transposed(crossed[1])) @ vh


@function(np.linalg.lstsq, raises=always)
def lstsq(a: Value, b: Value, rcond: Value = NONE) -> Value:
    m, right = Matrices(np.linalg.lstsq, a), as_array(b)
    need_rank(m.array, 2, "the matrix of lstsq", 2, LinAlgError)
    need_rank(right, 1, "the right side of lstsq", 2, LinAlgError)
    if right.shape is not None:
        _equations(m, right, right.shape[0], LinAlgError)
    x, residuals, rank, values = (probed(np.linalg.lstsq, m.array, right, shape=(1, 1), item=item) for item in range(4))
    shape = None if right.shape is None else (m.columns, *right.shape[1:])
    fits = 0 if sizes.less(m.columns, m.rows) is False else UNKNOWN  # residuals are empty unless it is overdetermined
    return tuple_of(Array(x, shape), Array(residuals, (fits,)), result(rank, ()), Array(values, (m.shorter,)))


@differentiates_arrays(lstsq, "a", "b")
def _lstsq_vjp(position: int, g: Any, out: Any, a: Any, b: Any, rcond: Any = None) -> Any:
    gx, x, right = (each[:, None] if b.ndim == 1 else each for each in (g[0], out[0], b))
    p = np.linalg.pinv(a, rtol=rcond)
    misfit = 2 * (right - a @ x) * products.padded(g[1], 0, right.shape[1] - g[1].shape[0])
    if position:
        return (p.T @ gx + misfit).reshape(b.shape)
    return _pinv_vjp(0, gx @ right.T, p, a, rcond) - misfit @ x.T + singular_vjp(0, g[3], out[3], a)


@function(np.linalg.matrix_power, effects=viewing, raises=always)  # the first power is the operand itself
def matrix_power(a: Value, n: Value) -> Value:
    m = Matrices(np.linalg.matrix_power, a, square=True)
    shape = None if m.stack is None else (*m.stack, m.rows, m.rows)
    negative = sizes.less(as_size(n, "the exponent"), 0)
    if negative:
        return Array(probed(np.linalg.inv, m.array, shape=(1, 1)), shape)
    dtype = m.array.dtype
    inverted = [np.dtype(float)] if negative is None and dtype is not None and dtype.kind in "biu" else []
    return join_all(Array(each, shape) for each in [dtype, *inverted])


@differentiates_arrays(matrix_power, "a")
def _matrix_power_vjp(position: int, g: Any, out: Any, a: Any, n: Any) -> Any:
    at, size = transposed(a), a.shape[-1]
    if isinstance(n, int) and n == 2:
        return g @ at + at @ g
    # The corner of [[A, G], [0, A]] ** n is the derivative of A ** n along G, for every integer n.
    rows = np.concatenate((at, g), -1), np.concatenate((np.zeros_like(at), at), -1)
    return np.linalg.matrix_power(np.concatenate(rows, -2), n)[..., :size, size:]


@function(np.linalg.multi_dot, effects=writes_out, raises=always, traits={Trait.CONTRACTION}, takes_sequences=True)
def multi_dot(arrays: Value, *, out: Value = NONE) -> Value:
    if not isinstance(arrays, Items):
        raise Unknown("the number of factors is not known")
    factors = [as_array(item) for item in arrays.items]
    if len(factors) < 2:
        raise Fault(ValueError, "value", "multi_dot needs at least two arrays")
    if len(factors) == 2:
        return products.dot_type(factors[0], factors[1], out)
    for index, factor in enumerate(factors):
        need_rank(factor, 2 if 0 < index < len(factors) - 1 else 1, f"factor {index} of multi_dot", 2, LinAlgError)
    shape = reduce(lambda a, b: matrix_product_shape(a, b, "multi_dot"), [x.shape for x in factors])
    unlike = list({factor.dtype: factor for factor in factors}.values())
    if out is not NONE and (shape is None or len(shape) != 2):
        raise Unknown("multi_dot reshapes out")
    # Promotion is not associative, and the order of the products depends on the sizes.
    dtype = probed(np.dot, unlike[0], unlike[-1]) if len(unlike) < 3 else None
    return stored(result(dtype, shape), out, casting="unsafe")


@differentiates(multi_dot)
def _multi_dot_vjp(g: Any, out: Any, arrays: Any) -> Any:
    factors = [array_term(factor) for factor in arrays]
    if len(factors) == 2:
        cotangents = [products.dot_vjp(position, g, out, *factors) for position in (0, 1)]
    else:
        prefixes = [factors[0]]
        for factor in factors[1:-1]:
            prefixes.append(prefixes[-1] @ factor)
        cotangents = []
        for prefix, factor in zip(prefixes[::-1], factors[::-1]):
            cotangent, g = (products.matmul_vjp(position, g, out, prefix, factor) for position in (1, 0))
            cotangents.insert(0, cotangent)
        cotangents.insert(0, g)
    return type(arrays)(map(arranged_like, cotangents, arrays))


@function(np.linalg.tensorinv, raises=always)
def tensorinv(a: Value, ind: Value = TWO) -> Value:
    x, split = as_array(a), as_size(ind, "ind")
    dtype = probed(np.linalg.inv, x, shape=(1, 1))
    if x.shape is None or not isinstance(split, int):
        return Array(dtype, None)
    if split <= 0:
        raise Fault(ValueError, "value", f"ind must be positive, not {split}")
    rows, columns = x.shape[:split], x.shape[split:]
    problem = f"tensorinv needs as many elements in {show_shape(rows)} as in {show_shape(columns)}"
    same_size(
        sizes.product(rows), sizes.product(columns), problem, LinAlgError if sizes.product(columns) != 0 else ValueError
    )
    return Array(dtype, columns + rows)


@differentiates_arrays(tensorinv, "a")
def _tensorinv_vjp(position: int, g: Any, out: Any, a: Any, ind: int = 2) -> Any:
    square = (math.prod(a.shape[:ind]),) * 2
    return _inv_vjp(0, g.reshape(square), out.reshape(square), a).reshape(a.shape)


def _last(rank: int, axes: Any) -> list[int]:
    return [*(axis for axis in range(rank) if axis not in axes), *axes]


@function(np.linalg.tensorsolve, raises=always)
def tensorsolve(a: Value, b: Value, axes: Value = NONE) -> Value:
    x, y = as_array(a), as_array(b)
    dtype = probed(np.linalg.solve, x, y, shape=(1, 1))
    moved = () if axes is NONE else as_sizes(axes, "an axis")
    if x.shape is None or y.shape is None or moved is None or len(x.shape) <= len(y.shape):
        return Array(dtype, None)
    order = _last(len(x.shape), moved)
    if len(order) != len(x.shape):
        return Array(dtype, None)
    shape = tuple(x.shape[axis] for axis in order[len(y.shape) :])
    problem = (
        f"tensorsolve needs as many equations as unknowns, with shapes {show_shape(x.shape)} and {show_shape(y.shape)}"
    )
    same_size(element_count(x), sizes.product(shape * 2), problem, LinAlgError)
    same_size(element_count(y), sizes.product(shape), problem)
    return Array(dtype, shape)


@differentiates_arrays(tensorsolve, "a", "b")
def _tensorsolve_vjp(position: int, g: Any, out: Any, a: Any, b: Any, axes: Any = None) -> Any:
    order = _last(a.ndim, axes or ())
    a = a.transpose(tuple(order))
    cotangent = _solve_vjp(position, g.ravel(), out.ravel(), a.reshape((math.prod(out.shape),) * 2), b.ravel())
    return (
        cotangent.reshape(b.shape)
        if position
        else cotangent.reshape(a.shape).transpose(tuple(map(order.index, range(a.ndim))))
    )


# The array API's spellings. Those that differ from their namesakes in `np` have names of their own.


@function(np.linalg.matmul, raises=unless_plain(2), traits=INNER_PRODUCT)
def matmul(x1: Value, x2: Value, /) -> Any:
    return products.matmul.result_type(x1, x2)


@function(np.linalg.vecdot, raises=unless_plain(2), traits=INNER_PRODUCT)
def vecdot(x1: Value, x2: Value, /, *, axis: Value = LAST) -> Any:
    return products.vecdot.result_type(x1, x2, axis=axis)


@function(np.linalg.tensordot, traits={Trait.CONTRACTION})
def tensordot(x1: Value, x2: Value, /, *, axes: Value = TWO) -> Any:
    return products.tensordot.result_type(x1, x2, axes)


@function(np.linalg.outer, name="linalg.outer", raises=unless_plain(2))
def outer(x1: Value, x2: Value, /) -> Value:
    x, y = as_array(x1), as_array(x2)
    return Array(probed(np.outer, x, y), tuple(length(each, "an operand of linalg.outer") for each in (x, y)))


@function(np.linalg.cross, name="linalg.cross", raises=always)
def cross(x1: Value, x2: Value, /, *, axis: Value = LAST) -> Any:
    for operand in (x1, x2):
        if shape := products.to_end(as_array(operand).shape, axis):
            same_size(shape[-1], 3, f"linalg.cross needs vectors of 3 components, not {shape[-1]}")
    return products.cross.result_type(x1, x2, axis=axis)


for ours, theirs in [
    (matmul, products.matmul),
    (vecdot, products.vecdot),
    (tensordot, products.tensordot),
    (outer, products.outer),
    (cross, products.cross),
]:
    ours.gradient = theirs.gradient


def _last_two(name: str, array: Array) -> Shape:
    if array.shape is not None and len(array.shape) < 2:
        raise Fault(ValueError, "shape", f"{name} needs matrices, but its operand has shape {show_shape(array.shape)}")
    return array.shape


@function(np.linalg.matrix_transpose, effects=VIEW, raises=unless_plain(1), traits=VIEWS)
def matrix_transpose(x: Value, /) -> Value:
    array = as_array(x)
    shape = _last_two("matrix_transpose", array)
    return Array(array.dtype, shape and (*shape[:-2], shape[-1], shape[-2]))


matrix_transpose.gradient = transposing.matrix_transpose.gradient


@function(np.linalg.diagonal, name="linalg.diagonal", effects=VIEW, traits=READ_ONLY_VIEWS)
def diagonal(x: Value, /, *, offset: Value = ZERO) -> Value:
    array, shift = as_array(x), as_size(offset, "the offset")
    if (shape := _last_two("diagonal", array)) is None:
        return Array(array.dtype, None)
    size = sizes.minimum(shape[-2] + sizes.minimum(shift, 0), shape[-1] - sizes.maximum(shift, 0))
    return Array(array.dtype, (*shape[:-2], sizes.maximum(size, 0)))


def _diagonal_mask(x: Any, offset: Any) -> Any:
    return np.triu(np.tril(np.ones_like(x, shape=x.shape[-2:]), offset), offset)


@differentiates_arrays(diagonal, "x")
def _diagonal_vjp(position: int, g: Any, out: Any, x: Any, offset: int = 0) -> Any:
    skipped = np.minimum(np.maximum(offset, 0), x.shape[-1])
    return products.padded(g, skipped, x.shape[-1] - skipped - g.shape[-1])[..., None, :] * _diagonal_mask(x, offset)


@function(np.linalg.trace, name="linalg.trace")
def trace(x: Value, /, *, offset: Value = ZERO, dtype: Value = NONE) -> Value:
    array = as_array(x)
    as_size(offset, "the offset")
    shape = _last_two("trace", array)
    return result(as_dtype(dtype, probed(np.trace, array, shape=(1, 1))), shape and shape[:-2])


@differentiates_arrays(trace, "x")
def _trace_vjp(position: int, g: Any, out: Any, x: Any, offset: int = 0, dtype: Any = None) -> Any:
    return _per_matrix(g) * _diagonal_mask(x, offset)
