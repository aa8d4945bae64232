"""Norms, condition numbers and ranks, from `np.linalg`."""

from collections.abc import Sequence
from typing import Any

from numpy.linalg import LinAlgError

from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.analysis.lattice.values import FALSE, INT, NONE, TRUE, Array, Const, Value, concrete, is_constant, tuple_of
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import always
from anfer.ir.traits import Trait
from anfer.ops.declare import function, without_gradient
from anfer.ops.failures import unless_named
from anfer.ops.numpy.aggregates.reducing import restored
from anfer.ops.numpy.algebra.factorizations import Matrices, singular_vjp
from anfer.ops.numpy.algebra.products import TWO, transposed
from anfer.ops.numpy.common.conventions import INTP, LAST
from anfer.ops.numpy.common.operands import as_array, as_axis, as_sizes, check_not_foreign, constant_flag, result
from anfer.ops.numpy.common.probes import probed
from anfer.ops.numpy.gradients.pullbacks import differentiates_arrays, has_known_rank
from anfer.ops.originals import math, np

FROBENIUS = Const("fro")
MATRIX_ORDERS = (None, "fro", "f", "nuc", 1, -1, 2, -2, math.inf, -math.inf)


def _norm(x: Value, order: Value, axis: Value, keepdims: Value, flattens: bool) -> Value:
    """If it `flattens`, any number of axes count as one vector."""
    check_not_foreign(order)
    array = as_array(x)
    dtype, keep = probed(np.linalg.norm, array), constant_flag(keepdims, "keepdims")
    if array.shape is None:
        return result(dtype, () if axis is NONE and not keep else None)
    rank = len(array.shape)
    if isinstance(axis, Const) and isinstance(axis.value, float):
        raise Unknown("the axis of norm is a float")
    given = range(rank) if axis is NONE else as_sizes(axis, "an axis")
    if given is None:
        return result(dtype, None)
    if not flattens and len(given) not in (1, 2):
        raise Fault(ValueError, "axis", f"a norm with these options is taken over one axis or two, not {len(given)}")
    if isinstance(order, Const):
        _check_order(order, matrix=len(given) == 2 and not flattens)
    axes = [as_axis(Const(each), rank) for each in given if isinstance(each, int)]
    if len(set(axes)) < len(axes):
        raise Fault(ValueError, "axis", "a norm is given one axis twice")
    if len(axes) < len(given):
        return result(dtype, (UNKNOWN,) * (rank if keep else rank - len(given)))
    shape = tuple(1 if index in axes else size for index, size in enumerate(array.shape) if keep or index not in axes)
    return Array(dtype, shape, False if shape else None if keep else True)


def _check_order(order: Const, matrix: bool) -> None:
    if order.value not in MATRIX_ORDERS if matrix else isinstance(order.value, str):
        raise Fault(
            ValueError, "value", f"{describe(order)} is not the order of a {'matrix' if matrix else 'vector'} norm"
        )


def _norm_raises(operands: Sequence[Value]) -> bool:
    """Beyond what the rule finds, an empty array has no maximum, and singular values may not converge."""
    x, *options = operands
    if not isinstance(x, Array) or unless_named([x]) or not all(map(is_constant, options)):
        return True
    assert x.shape is not None
    spectral = len(x.shape) > 1 and any(concrete(option) in (2, -2, "nuc") for option in options)
    return spectral or 0 in x.shape


@function(np.linalg.norm, raises=_norm_raises, traits={Trait.REDUCTION})
def norm(x: Value, ord: Value = NONE, axis: Value = NONE, keepdims: Value = FALSE) -> Value:
    return _norm(x, ord, axis, keepdims, flattens=axis is NONE and not (isinstance(ord, Const) and ord is not NONE))


@function(np.linalg.vector_norm, raises=always, traits={Trait.REDUCTION})
def vector_norm(x: Value, /, *, axis: Value = NONE, keepdims: Value = FALSE, ord: Value = TWO) -> Value:
    return _norm(x, ord, axis, keepdims, flattens=True)


@function(np.linalg.matrix_norm, raises=always, traits={Trait.REDUCTION})
def matrix_norm(x: Value, /, *, keepdims: Value = FALSE, ord: Value = FROBENIUS) -> Value:
    return _norm(x, ord, tuple_of(Const(-2), LAST), keepdims, flattens=False)


def _restored(reduced: Any, rank: int, axes: Sequence[int]) -> Any:
    if reduced.ndim in (0, rank):
        return reduced
    return reduced[tuple(None if index in axes else slice(None) for index in range(rank))]


def _axes(x: Any, axis: Any) -> tuple[int, ...]:
    given = range(x.ndim) if axis is None else axis if isinstance(axis, tuple | list) else [axis]
    if not all(isinstance(each, int | np.integer) for each in given):
        raise Unknown("the gradient of a norm needs a constant axis")
    return tuple(int(each) % x.ndim for each in given)


def _shared(g: Any, chosen: Any, axes: Any) -> Any:
    return g * chosen / chosen.sum(axes, keepdims=True)


@differentiates_arrays(vector_norm, "x")
def _vector_vjp(position: int, g: Any, out: Any, x: Any, axis: Any = None, keepdims: bool = False, ord: Any = 2) -> Any:
    axes = _axes(x, axis)
    g, out = _restored(g, x.ndim, axes), _restored(out, x.ndim, axes)
    if not isinstance(ord, int | float | np.number | None):
        raise Unknown("the gradient of a norm needs a constant order")
    if ord is None or ord == 2:
        return x * (g / (out + (out == 0)))
    if ord == 0:
        return np.zeros_like(x)
    if ord == 1:
        return g * np.sign(x)
    if math.isinf(ord):
        return np.sign(x) * _shared(g, abs(x) == out, axes)
    return g * (out != 0) * np.sign(x) * ((abs(x) + (x == 0)) / (out + (out == 0))) ** (ord - 1)


@differentiates_arrays(norm, "x")
def _norm_vjp(
    position: int, g: Any, out: Any, x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False
) -> Any:
    if ord is None and not has_known_rank(x):
        return x * restored(g / (out + (out == 0)), x, axis, keepdims)
    axes = _axes(x, axis)
    if ord is None or len(axes) != 2:
        return _vector_vjp(0, g, out, x, axes, ord=ord)
    if not isinstance(ord, int | float | np.number | str):
        raise Unknown("the gradient of a norm needs a constant order")
    if ord in ("fro", "f"):
        return _vector_vjp(0, g, out, x, axes)
    g = _restored(g, x.ndim, axes)
    if ord in ("nuc", 2, -2):
        matrices = np.moveaxis(x, axes, (-2, -1))
        values = np.linalg.svdvals(matrices)
        weights = (
            np.ones_like(values)
            if ord == "nuc"
            else _shared(1, values == (values[..., :1] if ord == 2 else values[..., -1:]), -1)
        )
        return g * np.moveaxis(singular_vjp(0, weights, values, matrices), (-2, -1), axes)
    summed, compared = axes if ord in (1, -1) else axes[::-1]
    sums = abs(x).sum(summed, keepdims=True)
    best = sums.max(compared, keepdims=True) if float(ord) > 0 else sums.min(compared, keepdims=True)
    return np.sign(x) * _shared(g, sums == best, compared)


@differentiates_arrays(matrix_norm, "x")
def _matrix_vjp(position: int, g: Any, out: Any, x: Any, keepdims: bool = False, ord: Any = "fro") -> Any:
    return _norm_vjp(0, g, out, x, ord, (-2, -1))


@function(np.linalg.cond, raises=always)
def cond(x: Value, p: Value = NONE) -> Value:
    inverts = isinstance(p, Const) and p.value not in (None, 2, -2)
    m = Matrices(np.linalg.cond, x, square=inverts)
    if 0 in (m.rows, m.columns):
        raise Fault(LinAlgError, "shape", "an empty matrix has no condition number")
    if not isinstance(p, Const):
        return result(None, m.stack)
    _check_order(p, matrix=True)
    return result(probed(np.linalg.cond, m.array, shape=(1, 1), p=p.value), m.stack)


@differentiates_arrays(cond, "x")
def _cond_vjp(position: int, g: Any, out: Any, x: Any, p: Any = None) -> Any:
    def norm_vjp(weight: Any, of: Any, order: Any) -> Any:
        size = np.linalg.matrix_norm(of, ord=order)
        return _matrix_vjp(0, weight * out / size, size, of, ord=order)

    if p is None or (isinstance(p, int | float) and abs(p) == 2):
        return norm_vjp(g, x, p or 2) - norm_vjp(g, x, -(p or 2))
    inverse = np.linalg.inv(x)
    return norm_vjp(g, x, p) - transposed(inverse) @ norm_vjp(g, inverse, p) @ transposed(inverse)


@function(np.linalg.matrix_rank, raises=always)
def matrix_rank(A: Value, tol: Value = NONE, hermitian: Value = FALSE, *, rtol: Value = NONE) -> Value:
    shape = as_array(A).shape
    if shape is None or any(as_array(cutoff).shape != () for cutoff in (tol, rtol) if cutoff is not NONE):
        raise Unknown("the number of matrices is not known")
    if len(shape) < 2:
        return INT
    m = Matrices(np.linalg.matrix_rank, A, square=hermitian is TRUE)
    m.dtype()
    return result(INTP, m.stack)


without_gradient("a rank is an integer", [matrix_rank], constant=True)
