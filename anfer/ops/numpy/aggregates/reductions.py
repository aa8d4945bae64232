"""Sums, products, means, spreads and extremes, and their variants that skip NaN."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from anfer import limits
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.order import join
from anfer.analysis.lattice.sizes import Size
from anfer.analysis.lattice.values import (
    FALSE,
    INT,
    NONE,
    TRUE,
    Array,
    Items,
    Value,
    abstract,
    concrete,
    is_constant,
    size_of,
)
from anfer.analysis.reporting.faults import Unknown
from anfer.ir.primitive import BY_KEY, Primitive, Synonym, always
from anfer.ops.declare import function_like, has_array_receiver, method, method_like, without_gradient
from anfer.ops.numpy.aggregates.reducing import (
    axes_of,
    counted,
    declare,
    masked,
    one_axis,
    reduction,
    restored,
    selection,
    unless_filled,
)
from anfer.ops.numpy.aggregates.scans import product_of_others
from anfer.ops.numpy.basic.ufuncs import B8, I64, index_scalar
from anfer.ops.numpy.common.conventions import ZERO
from anfer.ops.numpy.common.operands import as_array, check_not_foreign, is_dtype, result
from anfer.ops.numpy.common.outputs import Real, ask, flag
from anfer.ops.numpy.gradients.gradient_ops import over, spread, times
from anfer.ops.numpy.gradients.pullbacks import differentiates_arrays
from anfer.ops.originals import np

_ON_SIZES: dict[Real, Callable[[Size, Size], Size]] = {
    np.sum: sizes.OPERATIONS["+"],
    np.prod: sizes.OPERATIONS["*"],
    np.min: sizes.minimum,
    np.max: sizes.maximum,
}


def _folded(real: Real, a: Value, typed: Array, *options: Value) -> Value:
    """The value, for a short sequence of known numbers such as a shape. The options must all be absent."""
    plain = all(option is NONE for option in options) and typed.shape == ()
    if not plain or not isinstance(a, Items) or len(a.items) > limits.FOLDED_ITEMS:
        return typed
    if all(map(is_constant, a.items)):
        return abstract(ask(real, [concrete(item) for item in a.items]))
    known = [size for size in map(size_of, a.items) if size is not None]
    if real in _ON_SIZES and len(known) == len(a.items) and is_dtype(typed.dtype, I64):
        return index_scalar(reduce(_ON_SIZES[real], known))
    return typed


def _given(where: Value) -> Value:
    return NONE if where is TRUE else where


def _total(real: Real) -> Primitive:
    def rule(
        a: Value,
        axis: Value = NONE,
        dtype: Value = NONE,
        out: Value = NONE,
        keepdims: Value = FALSE,
        initial: Value = NONE,
        where: Value = TRUE,
    ) -> Value:
        typed = reduction(real, a, axis, dtype, out, keepdims, initial, where)
        return _folded(real, a, typed, dtype, out, initial, _given(where))

    return declare(real, rule)


def sum_vjp(skips_nan: bool, _: int, g: Any, y: Any, a: Any, axis: Any = None, **options: Any) -> Any:
    g = restored(g, a, axis, options.get("keepdims", False))
    return spread(masked(g, selection(a, options.get("where", True), skips_nan)), a.shape)


def prod_vjp(skips_nan: bool, _: int, g: Any, y: Any, a: Any, axis: Any = None, **options: Any) -> Any:
    mask = selection(a, options.get("where", True), skips_nan)
    cotangent = spread(times(restored(g, a, axis, options.get("keepdims", False)), options.get("initial", 1)), a.shape)
    factors = masked(a, mask, 1)
    for done, at in enumerate(axes := axes_of(a, axis)):
        factors = factors.prod(axes[done - 1], keepdims=True) if done else factors
        cotangent = times(cotangent, product_of_others(factors, at))
    return masked(cotangent, mask)


def _mean(real: Real) -> Primitive:
    def rule(
        a: Value,
        axis: Value = NONE,
        dtype: Value = NONE,
        out: Value = NONE,
        keepdims: Value = FALSE,
        *,
        where: Value = TRUE,
    ) -> Value:
        return reduction(real, a, axis, dtype, out, keepdims, where=where)

    return declare(real, rule)


def _mean_vjp(skips_nan: bool, _: int, g: Any, y: Any, a: Any, axis: Any = None, **options: Any) -> Any:
    mask = selection(a, options.get("where", True), skips_nan)
    share = restored(g, a, axis, options.get("keepdims", False)) / counted(a, axis, mask)
    return spread(masked(share, mask), a.shape)


def _variance(real: Real) -> Primitive:
    def rule(
        a: Value,
        axis: Value = NONE,
        dtype: Value = NONE,
        out: Value = NONE,
        ddof: Value = ZERO,
        keepdims: Value = FALSE,
        *,
        where: Value = TRUE,
        correction: Value = ZERO,
    ) -> Value:
        check_not_foreign(ddof, correction)
        return reduction(real, a, axis, dtype, out, keepdims, where=where)

    def as_method(
        a: Value,
        axis: Value = NONE,
        dtype: Value = NONE,
        out: Value = NONE,
        ddof: Value = ZERO,
        keepdims: Value = FALSE,
        *,
        where: Value = TRUE,
    ) -> Value:
        """Only the function takes `correction`."""
        return rule(a, axis, dtype, out, ddof, keepdims, where=where)

    op = declare(real, rule)
    if hasattr(np.ndarray, op.name):
        method_like(np.ndarray, op.name, op, as_method)
    return op


def _variance_vjp(skips_nan: bool, root: bool, _: int, g: Any, y: Any, a: Any, axis: Any = None, **options: Any) -> Any:
    mask = selection(a, options.get("where", True), skips_nan)
    count = counted(a, axis, mask)
    deviation = masked(a - masked(a, mask).sum(axis, keepdims=True) / count, mask)
    g = restored(over(g, y) if root else g * 2, a, axis, options.get("keepdims", False))
    return times(over(g, count - options.get("correction", options.get("ddof", 0))), deviation)


def _extreme(real: Real) -> Primitive:
    def rule(
        a: Value,
        axis: Value = NONE,
        out: Value = NONE,
        keepdims: Value = FALSE,
        initial: Value = NONE,
        where: Value = TRUE,
    ) -> Value:
        typed = reduction(real, a, axis, NONE, out, keepdims, initial, where, needs_one=True)
        return _folded(real, a, typed, out, initial, _given(where))

    return declare(real, rule, raises=unless_filled)


def extreme_vjp(_: int, g: Any, y: Any, a: Any, axis: Any = None, **options: Any) -> Any:
    g, y = (restored(each, a, axis, options.get("keepdims", False)) for each in (g, y))
    hits = (a == y) & options["where"] if "where" in options else a == y
    ties = hits.sum(axis, g.dtype, keepdims=True)
    return np.where(hits, g / (ties + (y == options["initial"]) if "initial" in options else ties), 0)


def _ptp(a: Value, axis: Value = NONE, out: Value = NONE, keepdims: Value = FALSE) -> Value:
    return reduction(np.ptp, a, axis, NONE, out, keepdims, needs_one=True)


@differentiates_arrays(declare(np.ptp, _ptp, raises=unless_filled), "a")
def _(_: int, g: Any, y: Any, a: Any, axis: Any = None, out: Any = None, keepdims: Any = False) -> Any:
    ends = (a.max(axis, keepdims=keepdims), a.min(axis, keepdims=keepdims))
    high, low = (extreme_vjp(0, g, end, a, axis, keepdims=keepdims) for end in ends)
    return high - low


def _truth(real: Real) -> Primitive:
    def rule(a: Value, axis: Value = NONE, *, out: Value = NONE, keepdims: Value = FALSE, where: Value = TRUE) -> Value:
        typed = reduction(real, a, axis, NONE, out, keepdims, where=where)
        return _folded(real, a, result(B8, typed.shape), _given(where)) if out is NONE else typed

    def as_method(
        a: Value,
        /,
        axis: Value = NONE,
        dtype: Value = NONE,
        out: Value = NONE,
        keepdims: Value = FALSE,
        *,
        where: Value = TRUE,
    ) -> Value:
        if dtype is not NONE:
            raise Unknown(f"{real.__name__}() with a dtype")
        return rule(a, axis, out=out, keepdims=keepdims, where=where)

    op = declare(real, rule)
    synonym = Synonym(op, has_array_receiver, lambda dtype=None, **rest: rest, has_array_receiver)
    fields: dict[str, Any] = {"effects": op.effects, "raises": op.raises, "gradient": op.gradient, "traits": op.traits}
    method(np.ndarray, op.name, as_method, synonym=synonym, **fields)(as_method)
    return op


def _position(real: Real, raises: Any) -> Primitive:
    def rule(a: Value, axis: Value = NONE, out: Value = NONE, *, keepdims: Value = FALSE) -> Value:
        typed = reduction(real, a, one_axis(axis, real.__name__), NONE, out, keepdims, needs_one=True)
        return result(np.dtype(np.intp), typed.shape) if out is NONE else typed

    return declare(real, rule, raises=raises)


def _count_nonzero(a: Value, axis: Value = NONE, *, keepdims: Value = FALSE) -> Value:
    shape = reduction(np.count_nonzero, as_array(a), axis, keepdims=keepdims).shape
    counts = result(np.dtype(np.intp), shape)
    if isinstance(np.count_nonzero(0), int):  # before NumPy 2.3
        whole = axis is NONE or (size_of(axis) is None and not isinstance(axis, Items))
        if whole and not flag(keepdims):
            return INT if shape == () and axis is NONE else join(INT, counts)
    return counts


for _skips_nan, _prefix in ((False, ""), (True, "nan")):
    for _name, _family, _vjp in (
        ("sum", _total, partial(sum_vjp, _skips_nan)),
        ("prod", _total, partial(prod_vjp, _skips_nan)),
        ("mean", _mean, partial(_mean_vjp, _skips_nan)),
        ("var", _variance, partial(_variance_vjp, _skips_nan, False)),
        ("std", _variance, partial(_variance_vjp, _skips_nan, True)),
    ):
        differentiates_arrays(_family(getattr(np, _prefix + _name)), "a")(_vjp)

for _op in map(_extreme, (np.min, np.max, np.nanmin, np.nanmax)):
    differentiates_arrays(_op, "a")(extreme_vjp)
function_like(np.amin, BY_KEY["numpy.min"])
function_like(np.amax, BY_KEY["numpy.max"])

without_gradient(
    "its result is an integer or a truth value",
    [
        *map(_truth, (np.any, np.all)),
        *[_position(real, unless_filled) for real in (np.argmin, np.argmax)],
        *[_position(real, always) for real in (np.nanargmin, np.nanargmax)],
        declare(np.count_nonzero, _count_nonzero),
    ],
    constant=True,
)
