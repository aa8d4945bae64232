"""Polynomials as arrays of coefficients, highest power first."""

from typing import Any

from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.order import join, join_all
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import FALSE, FLOAT, NONE, Array, Value, tuple_of
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import always
from anfer.ops.array.shapes import broadcast, same_size
from anfer.ops.declare import function, without_gradient
from anfer.ops.numpy.algebra.factorizations import real_or_complex
from anfer.ops.numpy.algebra.products import padded
from anfer.ops.numpy.common.conventions import FLOAT64, ONE, as_count, viewing
from anfer.ops.numpy.common.operands import as_array, constant_flag, length, need_rank, promoted, result
from anfer.ops.numpy.common.probes import probed
from anfer.ops.numpy.gradients.pullbacks import differentiates_arrays
from anfer.ops.originals import np


def _coefficients(value: Value) -> tuple[Array, Size]:
    """A number counts as a constant polynomial."""
    array = as_array(value)
    if array.shape is None or len(array.shape) > 1:
        raise Unknown("the coefficients are not one vector")
    return array, array.shape[0] if array.shape else 1


@function(np.polyval, raises=always)
def polyval(p: Value, x: Value) -> Value:
    coefficients, points = as_array(p), as_array(x)
    if coefficients.shape is None:
        return result(None, None)
    if not coefficients.shape:
        raise Fault(TypeError, "shape", "polyval needs a sequence of coefficients")
    zeros, filled = Array(points.dtype, points.shape), sizes.less(0, coefficients.shape[0])
    if filled is False:
        return zeros
    values = result(probed(np.polyval, coefficients, points), broadcast(coefficients.shape[1:], points.shape))
    return values if filled else join(values, zeros)


@differentiates_arrays(polyval, "p", "x", broadcasts=True)
def _polyval_vjp(position: int, g: Any, out: Any, p: Any, x: Any) -> Any:
    powers = np.ones_like(p, shape=p.shape[:1]).cumsum()[::-1] - 1
    if position:
        return g * np.polyval(p[:-1] * powers[:-1][(..., *[None] * (p.ndim - 1))], x)
    cotangent = g * x ** powers[(..., *[None] * g.ndim)]
    return cotangent.sum(tuple(range(1, cotangent.ndim - p.ndim + 1)))


@function(np.polyfit, raises=always)
def polyfit(
    x: Value, y: Value, deg: Value, rcond: Value = NONE, full: Value = FALSE, w: Value = NONE, cov: Value = FALSE
) -> Value:
    points, values = as_array(x), as_array(y)
    whole = as_array(deg).dtype
    terms = as_count(deg, "the degree") + 1 if whole is not None and whole.kind in "iu" else UNKNOWN
    count = length(points, "x", TypeError)
    if count == 0:
        raise Fault(TypeError, "value", "there are no points to fit")
    need_rank(values, 1, "y", 2, TypeError)
    given = [values.shape[0]] if values.shape else []
    for size in given if w is NONE else [*given, length(as_array(w), "w", TypeError)]:
        count = same_size(count, size, f"there are {count} points, but {size} values or weights for them", TypeError)
    dtype, _, rank, spectrum = (probed(_fit, points, values, shape=(2,), item=item) for item in range(4))
    columns = None if values.shape is None else values.shape[1:]
    fitted = Array(dtype, None if columns is None else (terms, *columns))
    if constant_flag(full, "full"):
        cutoff = result(None, ()) if rcond is NONE else rcond
        return tuple_of(
            fitted, Array(None, (UNKNOWN,)), result(rank, ()), Array(spectrum, (sizes.minimum(count, terms),)), cutoff
        )
    if constant_flag(cov, "cov"):
        return tuple_of(
            fitted, Array(dtype if dtype is FLOAT64 else None, None if columns is None else (terms, terms, *columns))
        )
    return fitted


def _fit(x: Any, y: Any) -> Any:
    return np.polyfit(x, y, 0, full=True)


def _calculus(real: Any, p: Value, m: Value, step: int) -> Value:
    array, size = _coefficients(p)
    if not array.shape:
        raise Unknown("the coefficients are not one vector")
    order = as_count(m, "the order") if as_array(m).dtype == np.dtype(int) else UNKNOWN
    shape = (sizes.maximum(size + step * order, 0),)
    unchanged, changed = Array(array.dtype, shape), Array(probed(real, array, shape=(2,)), shape)
    return unchanged if order == 0 else changed if sizes.less(0, order) else join(changed, unchanged)


@function(np.polyder, effects=viewing, raises=always)
def polyder(p: Value, m: Value = ONE) -> Value:
    return _calculus(np.polyder, p, m, -1)


@differentiates_arrays(polyder, "p")
def _polyder_vjp(position: int, g: Any, out: Any, p: Any, m: Any = 1) -> Any:
    return padded(g * np.polyder(np.ones_like(p), m), 0, p.shape[0] - g.shape[0])


@function(np.polyint, effects=viewing, raises=always)
def polyint(p: Value, m: Value = ONE, k: Value = NONE) -> Value:
    if k is not NONE:
        dtype = as_array(k).dtype
        if dtype is None or dtype.kind == "c":
            raise Unknown("the constants of integration may be complex")
    return _calculus(np.polyint, p, m, 1)


@differentiates_arrays(polyint, "p")
def _polyint_vjp(position: int, g: Any, out: Any, p: Any, m: Any = 1, k: Any = None) -> Any:
    return (g * np.polyint(np.ones_like(p), m))[: p.shape[0]]


def _sum(real: Any, sign: int) -> None:
    @function(real, raises=always)
    def combine(a1: Value, a2: Value) -> Value:
        (first, n), (second, m) = _coefficients(a1), _coefficients(a2)
        return Array(probed(real, first, second), (sizes.maximum(n, m),))

    @differentiates_arrays(combine, "a1", "a2")
    def _(position: int, g: Any, out: Any, a1: Any, a2: Any) -> Any:
        own, g = (a2, sign * g) if position else (a1, g)
        return g[g.shape[0] - own.shape[0] :] if own.ndim else g[-1]


_sum(np.polyadd, 1)
_sum(np.polysub, -1)


@function(np.polymul, raises=always)
def polymul(a1: Value, a2: Value) -> Value:
    return Array(promoted(_coefficients(a1)[0], _coefficients(a2)[0]), (UNKNOWN,))


@function(np.polydiv, raises=always)
def polydiv(u: Value, v: Value) -> Value:
    (top, n), (bottom, m) = _coefficients(u), _coefficients(v)
    dtype = probed(np.polydiv, top, bottom)
    return tuple_of(Array(dtype, (sizes.maximum(n - m + 1, 1),)), Array(dtype, (UNKNOWN,)))


@function(np.roots, raises=always)
def roots(p: Value) -> Value:
    array, _ = _coefficients(p)
    if array.dtype is None:
        return Array(None, (UNKNOWN,))
    dtypes = [np.result_type(array.dtype, np.float32), FLOAT64]  # a constant has no roots, and those are float64
    return join_all(real_or_complex(Array(dtype, (UNKNOWN,))) for dtype in dtypes)


@function(np.poly, raises=always)
def poly(seq_of_zeros: Value) -> Value:
    zeros = as_array(seq_of_zeros)
    need_rank(zeros, 0, "the operand of poly", 2)
    size = UNKNOWN if zeros.shape is None else (*zeros.shape, 1)[0]
    if zeros.shape is not None and len(zeros.shape) == 2:
        same_size(*zeros.shape, "poly needs roots or a square matrix")
    real = zeros.dtype is not None and zeros.dtype.char in "dlqi"
    coefficients = Array(FLOAT64 if real and len(zeros.shape or ()) == 1 else None, (size + 1,))
    return FLOAT if size == 0 else coefficients if sizes.less(0, size) else join(coefficients, FLOAT)


without_gradient("leading zeros are dropped, so the length of its result jumps; use np.convolve", [polymul, polydiv])
without_gradient("roots may be complex", [roots, poly])
without_gradient("write the fit with np.vander and np.linalg.lstsq", [polyfit])
