"""The ops that gradient rules are made of. Each has its own gradient, so rules nest to any order.

A cotangent of zero marks an element that was discarded, and stays zero even where a derivative is infinite or NaN.
Masking with `where(g == 0, ...)` would do that too, but has the wrong derivative in `g`.
"""

from collections.abc import Sequence
from typing import Any

from anfer.analysis.lattice.values import FLOAT, Array, Value, scalar_kind
from anfer.ir.primitive import VIEW, never
from anfer.ir.traits import Trait
from anfer.ops.array.shapes import broadcast
from anfer.ops.declare import differentiates, helper
from anfer.ops.numpy.basic.ufuncs import apply
from anfer.ops.numpy.common.operands import as_array, as_sizes, result
from anfer.ops.numpy.common.probes import probed
from anfer.ops.originals import math, np


def _absorbing_multiply(a: Any, b: Any) -> Any:
    """`a * b`, but zero wherever a factor is zero."""
    product = a * b
    probe = np.vdot(product, product) if type(product) is np.ndarray else product
    if probe == probe:
        return product
    mended = np.where((a == 0) | (b == 0), 0, product)[()]
    return float(mended) if type(product) is float else mended


def _absorbing_divide(a: Any, b: Any) -> Any:
    """`a / b`, but zero wherever `a` is zero or `b` is infinite."""
    try:
        quotient = a / b
    except ZeroDivisionError:
        quotient = float(np.divide(a, b))
    probe = np.vdot(quotient, quotient) if type(quotient) is np.ndarray else quotient
    if probe == probe:
        return quotient
    mended = np.where((a == 0) | np.isinf(b), 0, quotient)[()]
    return float(mended) if type(quotient) is float else mended


def _larger_share(g: Any, a: Any, b: Any) -> Any:
    """`g` where `a > b`, half of it where they tie, and zero elsewhere."""
    share = np.where(a > b, g, 0)
    tied = a == b
    return (np.where(tied, g * 0.5, share) if np.count_nonzero(tied) else share)[()]


def _unbroadcast(g: Any, shape: Any) -> Any:
    """Sum `g` over the axes along which an array of this shape was broadcast."""
    if getattr(g, "shape", ()) == shape:
        return g
    if not shape:
        return np.add.reduce(g, None)
    extra = g.ndim - len(shape)
    if g.shape[extra:] == shape:
        return np.add.reduce(g, tuple(range(extra)))
    axes = [axis for axis in range(g.ndim) if axis < extra or shape[axis - extra] == 1]
    return np.add.reduce(g, tuple(axes)).reshape(shape)


def _spread(g: Any, shape: Any) -> Any:
    """A new array of this shape, filled with `g` by broadcasting."""
    full = np.empty(shape, getattr(g, "dtype", float))
    full[...] = g
    return full


def _matmul_cotangent(g: Any, own: Any, other: Any, position: int) -> Any:
    """The cotangent of the factor `own` of `@`, for operands of any rank. A vector counts as a matrix."""
    a, b = map(np.asarray, (other, own) if position else (own, other))
    if b.ndim == 1:
        g, b = np.expand_dims(g, -1), b[:, None]
    if a.ndim == 1:
        g, a = np.expand_dims(g, -2), a[None]
    full = a.swapaxes(-1, -2) @ g if position else g @ b.swapaxes(-1, -2)
    return _unbroadcast(full, (b if position else a).shape).reshape(np.shape(own))


def _dot_cotangent(g: Any, own: Any, other: Any, position: int) -> Any:
    """The cotangent of the factor `own` of `np.dot`, for operands of any rank."""
    if not np.ndim(own) or not np.ndim(other):
        return _unbroadcast(np.asarray(g) * np.asarray(other), np.shape(own))
    summed, kept = max(np.ndim(own if position else other) - 2, 0), np.ndim(other) - 1
    if position:
        return np.moveaxis(np.tensordot(np.moveaxis(other, -1, 0), g, kept), 0, summed)
    return np.tensordot(g, np.moveaxis(other, summed, -1), kept)


def _arithmetic(ufunc: np.ufunc, a: Value, b: Value) -> Value:
    return FLOAT if scalar_kind(a) and scalar_kind(b) else apply(ufunc, a, b)


# These ops cannot fail, since the forward pass has already broadcast the same shapes together.
@helper(_absorbing_multiply, raises=never, traits={Trait.ELEMENTWISE})
def absorbing_multiply(a: Value, b: Value) -> Value:
    return _arithmetic(np.multiply, a, b)


@helper(_absorbing_divide, raises=never, traits={Trait.ELEMENTWISE})
def absorbing_divide(a: Value, b: Value) -> Value:
    return _arithmetic(np.divide, a, b)


@helper(_larger_share, raises=never, traits={Trait.ELEMENTWISE})
def larger_share(g: Value, a: Value, b: Value) -> Value:
    return result(as_array(g).dtype, broadcast(*[as_array(operand).shape for operand in (g, a, b)]))


@helper(_unbroadcast, raises=never, effects=VIEW)
def unbroadcast(g: Value, shape: Value) -> Value:
    if scalar_kind(g):
        return g
    array, wanted = as_array(g), as_sizes(shape)
    if wanted == () and (array.shape or array.scalar):
        return result(array.dtype, ())
    return Array(array.dtype, wanted, False if wanted else None)


@helper(_spread, raises=never)
def spread(g: Value, shape: Value) -> Value:
    return Array(as_array(g).dtype, as_sizes(shape))


def _declare_factor_cotangent(run: Any, product: Any) -> Any:
    """It is linear in `g` and in the other factor, and takes only the shape of its own."""

    @helper(run, raises=never)
    def op(g: Value, own: Value, other: Value, position: Value) -> Value:
        return result(probed(np.dot, as_array(g), as_array(other)), as_array(own).shape)

    differentiates(op, 0)(lambda h, out, g, own, other, position: product(other, h) if position else product(h, other))
    differentiates(op, 1)(lambda h, out, g, own, other, position: np.zeros_like(h))
    differentiates(op, 2)(lambda h, out, g, own, other, position: op(g, other, h, 1 - position))
    return op


matmul_cotangent = _declare_factor_cotangent(_matmul_cotangent, np.matmul)
dot_cotangent = _declare_factor_cotangent(_dot_cotangent, np.dot)


def times(g: Any, derivative: Any) -> Any:
    """A cotangent times a derivative. A finite constant other than zero needs no absorbing."""
    if isinstance(derivative, int | float) and math.isfinite(derivative) and derivative:
        return g if derivative == 1 else g * derivative
    return absorbing_multiply(g, _no_sequence(derivative))


def over(g: Any, divisor: Any) -> Any:
    """A cotangent times the derivative `1 / divisor`."""
    if isinstance(divisor, int | float) and math.isfinite(divisor) and divisor:
        return g / divisor
    return absorbing_divide(g, _no_sequence(divisor))


def _no_sequence(operand: Any) -> Any:
    return np.stack(operand) if isinstance(operand, Sequence) else operand


differentiates(absorbing_multiply, 0, broadcasts=True)(lambda g, out, a, b: times(g, b))
differentiates(absorbing_multiply, 1)(lambda g, out, a, b: times(g, a))
differentiates(absorbing_divide, 0, broadcasts=True)(lambda g, out, a, b: over(g, b))
differentiates(absorbing_divide, 1)(lambda g, out, a, b: -over(times(g, out), b))
differentiates(larger_share, 0, broadcasts=True)(lambda g, out, share, a, b: larger_share(g, a, b))
for _position in (1, 2):
    differentiates(larger_share, _position)(lambda g, out, share, a, b: np.zeros_like(g))
differentiates(unbroadcast)(lambda g, out, x, shape: spread(g, np.shape(x)))
differentiates(spread, broadcasts=True)(lambda g, out, x, shape: g)
