"""`reduce`, `accumulate`, `reduceat`, `outer` and `at`. Each ufunc's are declared on first use, as `add.outer`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.analysis.lattice.values import FALSE, NONE, TRUE, Array, Items, Value, scalar_kind, size_of
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import ON_DEMAND, Effects, Primitive, always
from anfer.ir.traits import Trait
from anfer.ops.array.shapes import Shape, check_fits, with_size
from anfer.ops.declare import function, without_gradient
from anfer.ops.numpy.aggregates.reducing import axes_of, reduced_axes, reduced_dtype, reduction, restored
from anfer.ops.numpy.aggregates.reductions import extreme_vjp, prod_vjp, sum_vjp
from anfer.ops.numpy.aggregates.scans import carried_back, delayed, flipped, part
from anfer.ops.numpy.basic.indexing import array_getitem, scatter
from anfer.ops.numpy.basic.ufuncs import UFUNCS, apply_with, output_dtypes
from anfer.ops.numpy.common import normal_forms as normal
from anfer.ops.numpy.common.conventions import ZERO
from anfer.ops.numpy.common.operands import as_array, as_axis, check_not_foreign, need_rank
from anfer.ops.numpy.common.outputs import into, writes_out
from anfer.ops.numpy.gradients.gradient_ops import times, unbroadcast
from anfer.ops.numpy.gradients.pullbacks import array_term, at_axis, differentiates_arrays, fixed
from anfer.ops.numpy.pointwise import ufunc_gradients  # noqa: F401 (the methods' rules are made of the ufuncs')
from anfer.ops.originals import np

Rule = Callable[..., Any]
_OUTER_KEEPS_NUMBERS_WEAK = np.add.outer(np.int8(1), 1).dtype == np.int8  # older versions make them arrays
_EXTREMES = (np.maximum, np.minimum, np.fmax, np.fmin)
# With AVX-512, NumPy 2.4.6 reduces `[a, b, c]` by these to `f(a, c)`, so no derivative fits on all machines.
_MISREDUCED = (np.arctan2, np.power)


def _reduce(
    ufunc: np.ufunc,
    array: Value,
    axis: Value = ZERO,
    dtype: Value = NONE,
    out: Value = NONE,
    keepdims: Value = FALSE,
    initial: Value = NONE,
    where: Value = TRUE,
) -> Value:
    ordered = ufunc.identity is None and ufunc not in _EXTREMES
    if ordered and size_of(axis) is None and len(reduced_axes(as_array(array), axis) or ()) > 1:
        raise Fault(ValueError, "axis", f"{ufunc.__name__} depends on the order, so it reduces only one axis at a time")
    return reduction(ufunc.reduce, array, axis, dtype, out, keepdims, initial, where, ufunc.identity is None)


def _running(ufunc: np.ufunc, array: Value, axis: Value, dtype: Value) -> tuple[Array, int | None]:
    operand = as_array(array)
    computed = reduced_dtype(ufunc.accumulate, operand, dtype)
    if operand.shape == ():
        raise Fault(TypeError, "shape", f"{ufunc.__name__} cannot run along the scalar {describe(array)}")
    along_one = operand.shape is not None and size_of(axis) is not None
    return Array(computed, operand.shape), as_axis(axis, len(operand.shape or ())) if along_one else None


def _accumulate(ufunc: np.ufunc, array: Value, axis: Value = ZERO, dtype: Value = NONE, out: Value = NONE) -> Value:
    return into(out, _running(ufunc, array, axis, dtype)[0])


def _reduceat(
    ufunc: np.ufunc, array: Value, indices: Value, axis: Value = ZERO, dtype: Value = NONE, out: Value = NONE
) -> Value:
    (whole, at), starts = _running(ufunc, array, axis, dtype), as_array(indices)
    need_rank(starts, 1, "the indices of reduceat", 1)
    if whole.shape is None:
        return into(out, whole)
    for start in map(size_of, indices.items if isinstance(indices, Items) else ()):
        if (
            start is not None
            and at is not None
            and (sizes.less(start, 0) or sizes.less(start, whole.shape[at]) is False)
        ):
            raise Fault(IndexError, "index", f"index {start} is out of range for an axis of size {whole.shape[at]}")
    return into(out, Array(whole.dtype, with_size(whole.shape, at, starts.shape[0] if starts.shape else UNKNOWN)))


def _outer(ufunc: np.ufunc, a: Value, b: Value, /, *, out: Value = NONE, dtype: Value = NONE) -> Value:
    if _OUTER_KEEPS_NUMBERS_WEAK and (scalar_kind(a) or scalar_kind(b)):
        return apply_with(ufunc, (a, b), (out,) * ufunc.nout, dtype=dtype)
    left, right = as_array(a), as_array(b)
    shape = None if left.shape is None or right.shape is None else left.shape + right.shape
    operands = Array(left.dtype, shape), Array(right.dtype, ())
    return apply_with(ufunc, operands, (out,) * ufunc.nout, dtype=dtype)


def _at(ufunc: np.ufunc, a: Value, indices: Value, b: Value | None = None, /) -> Value:
    if (b is None) != (ufunc.nin == 1):
        raise Fault(ValueError, "arity", f"{ufunc.__name__}.at {'needs a' if b is None else 'takes no'} second operand")
    check_not_foreign(indices, b or NONE)
    if not isinstance(a, Array) or a.scalar:
        as_array(a)
        raise Fault(TypeError, "type", f"{ufunc.__name__}.at writes into an array, not {describe(a)}")
    try:
        operands = [a] if b is None else [a, as_array(b)]
        output_dtypes(ufunc, operands)
        check_fits(operands[-1].shape if b else (), _indexed_shape(a, indices), "the indexed elements")
    except Unknown:
        pass  # the result is None all the same
    return NONE


def _indexed_shape(a: Array, indices: Value) -> Shape:
    return as_array(array_getitem.result_type(a, indices)).shape


def _outer_vjp(rules: Any, position: int, g: Any, y: Any, a: Any, b: Any, dtype: Any = None) -> Any:
    column = a.reshape(a.shape + (1,) * b.ndim)
    operand = (column, b)[position]
    return unbroadcast(rules[position](g, y, column, b), operand.shape).reshape((a, b)[position].shape)


def _accumulate_vjp(rules: Any, _: int, g: Any, y: Any, array: Any, axis: Any = 0, dtype: Any = None) -> Any:
    """`y[i] = f(y[i - 1], array[i])`, so the cotangent runs back through the derivatives of `f`."""
    axis = fixed(axis, "the axis") or 0
    step = (part(y, axis, 1), part(y, axis, stop=-1), part(array, axis, 1))
    first = np.ones_like(part(y, axis, stop=1))
    by_last, by_new = (np.concatenate([first, rules[side](np.ones_like(step[0]), *step)], axis) for side in (0, 1))
    return times(carried_back(g, by_last, axis), by_new)


def _reduce_vjp(
    ufunc: np.ufunc, _: int, g: Any, y: Any, array: Any, axis: Any = 0, dtype: Any = None, **options: Any
) -> Any:
    if ufunc is np.add or ufunc is np.multiply:
        return (sum_vjp if ufunc is np.add else prod_vjp)(False, 0, g, y, array, axis, **options)
    if ufunc in _EXTREMES:
        return extreme_vjp(0, g, y, array, axis, **options)
    if options.keys() - {"keepdims"}:
        raise Unknown(f"{ufunc.__name__}.reduce has no gradient rule with these options")
    g, y = (restored(each, array, axis, **options) for each in (g, y))
    rules = UFUNCS[ufunc].gradient.rules
    if ufunc.identity is not None:
        # Where order does not matter, any element may be taken for the last, and its derivative needs only the result.
        return rules[0](g + np.zeros_like(array), y, array, array)
    for at in axes_of(array, axis):
        last = flipped(delayed(np.zeros_like(array), at), at)
        return _accumulate_vjp(rules, 0, times(g, last), ufunc.accumulate(array, at), array, at)
    return g


def _reduceat_vjp(_: int, g: Any, y: Any, array: Any, indices: Any, axis: Any = 0, dtype: Any = None) -> Any:
    """Each cotangent is switched on where its run starts, and off where it ends."""
    axis, starts = fixed(axis, "the axis") % array.ndim, array_term(indices)
    length = array.shape[axis]
    ends = np.maximum(np.concatenate([starts[1:], np.full_like(starts[:1], length)]), starts + 1)
    shape = (*array.shape[:axis], length + 1, *array.shape[axis + 1 :])
    switches = scatter(g, at_axis(axis, starts), shape) - scatter(g, at_axis(axis, ends), shape)
    return part(switches, axis, stop=-1).cumsum(axis)


def _declare(ufunc: np.ufunc, name: str, rule: Rule, effects: Any, *traits: Trait) -> Primitive:
    path = f"numpy:{ufunc.__name__}.{name}"
    return function(getattr(ufunc, name), path=path, effects=effects, raises=always, traits=traits)(
        partial(rule, ufunc)
    )


def _declare_methods(ufunc: np.ufunc, gradient: Any) -> None:
    if ufunc.nout == 1:
        at = _declare(ufunc, "at", _at, Effects(writes=(0,)))
        without_gradient("it writes into an array, element by element", [at])
    if ufunc.nin == 1:
        return
    outer = _declare(ufunc, "outer", _outer, writes_out)
    names = "ab"[: len(gradient.rules)]
    if ufunc.nout > 1:
        differentiates_arrays(outer, *names)(partial(_outer_vjp, gradient.rules))
        return
    reduce = _declare(ufunc, "reduce", _reduce, writes_out, Trait.REDUCTION)
    accumulate = _declare(ufunc, "accumulate", _accumulate, writes_out)
    reduceat = _declare(ufunc, "reduceat", _reduceat, writes_out)
    normal.normalizes(reduce, axis=normal.axes_or_first, dtype=normal.one_dtype, keepdims=normal.flag)
    for running in (accumulate, reduceat):
        normal.normalizes(running, axis=normal.one_axis_or_first, dtype=normal.one_dtype)
    if len(names) < 2:
        reason = gradient.reason or "it has no gradient rule"
        without_gradient(reason, [outer, reduce, accumulate, reduceat], gradient.constant)
        return
    differentiates_arrays(outer, *names)(partial(_outer_vjp, gradient.rules))
    if ufunc in _MISREDUCED:
        without_gradient("NumPy computes it wrongly on some processors; take the last item of accumulate", [reduce])
    else:
        differentiates_arrays(reduce, "array")(partial(_reduce_vjp, ufunc))
    differentiates_arrays(accumulate, "array")(partial(_accumulate_vjp, gradient.rules))
    if ufunc is np.add:
        differentiates_arrays(reduceat, "array")(_reduceat_vjp)
    else:
        without_gradient("only add.reduceat has a gradient rule", [reduceat])


for _ufunc, _op in UFUNCS.items():
    ON_DEMAND[_op.key] = partial(_declare_methods, _ufunc, _op.gradient)
