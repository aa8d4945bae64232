"""Functions that work element by element, but are not ufuncs."""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

from anfer import limits
from anfer.analysis.effects import ArgumentTypes
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.analysis.lattice.values import (
    FLOAT,
    NONE,
    TRUE,
    Array,
    Const,
    Items,
    Many,
    Value,
    abstract,
    concrete,
    is_constant,
    tuple_of,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import EVERY, PURE, Effects, Primitive, always
from anfer.ir.traits import Trait
from anfer.ops.array.shapes import broadcast, check_fits, same_size
from anfer.ops.declare import differentiates, function, function_like, method, method_like, without_gradient
from anfer.ops.numpy.basic.indexing import scatter
from anfer.ops.numpy.basic.ufuncs import may_fail, sample
from anfer.ops.numpy.common.conventions import INTP, ZERO, unless_ranked
from anfer.ops.numpy.common.operands import NUMPY_2_0, DType, as_array, as_size, check_not_foreign, need_rank, result
from anfer.ops.numpy.common.outputs import Real, as_output, ask, check_cast, flag, into, writes_out
from anfer.ops.numpy.gradients.gradient_ops import larger_share, over, times, unbroadcast
from anfer.ops.numpy.gradients.pullbacks import arranged_like, array_term, call, differentiates_arrays
from anfer.ops.originals import math, np


def numbers(value: Value) -> Array:
    """An operand that None cannot stand for."""
    if value is NONE:
        raise Fault(TypeError, "none", "None is used as an array")
    return as_array(value)


@lru_cache(limits.CACHED_APPLICATIONS)
def sampled_dtype(real: Real, *operands: Value) -> DType:
    if any(operand is not NONE and as_array(operand).dtype is None for operand in operands):
        return None
    return np.asarray(ask(real, *map(sample, operands))).dtype


def elementwise(real: Real, *operands: Value) -> Array:
    """The result of a function that broadcasts its operands. None may stand for an absent one."""
    dtype = sampled_dtype(real, *operands)
    typed = result(dtype, broadcast(*[as_array(operand).shape for operand in operands if operand is not NONE]))
    if typed.shape == () and all(map(is_constant, operands)):
        return as_array(abstract(np.asarray(ask(real, *map(concrete, operands)))[()]))
    return typed


def unless_broadcast(operands: Sequence[Value]) -> bool:
    """`raises` for a function that can fail only as a chain of additions could."""
    given = [operand for operand in operands if operand is not NONE]
    return any(may_fail(np.add, (a, b)) for at, a in enumerate(given) for b in given[at + 1 :] or [FLOAT])


@function(
    np.where, raises=lambda operands: len(operands) == 1 or unless_broadcast(operands), traits={Trait.ELEMENTWISE}
)
def where(condition: Value, x: Value | None = None, y: Value | None = None, /) -> Value:
    mask = as_array(condition)
    if x is None:
        if mask.shape is None:
            return Many(tuple, Array(INTP, (UNKNOWN,)))
        if not mask.shape:
            raise Unknown("what np.where makes of a scalar depends on the version of NumPy")
        return tuple_of(*[Array(INTP, (UNKNOWN,))] * len(mask.shape))
    if y is None:
        raise Fault(ValueError, "arity", "where takes a condition alone, or a condition and two choices")
    shape = broadcast(mask.shape, as_array(x).shape, as_array(y).shape)
    return Array(sampled_dtype(np.where, TRUE, x, y), shape)


differentiates(where, 0, broadcasts=True)(lambda g, out, condition, x, y: np.zeros_like(g))
differentiates(where, 1)(lambda g, out, condition, x, y: arranged_like(np.where(condition, g, 0), x))
differentiates(where, 2)(lambda g, out, condition, x, y: arranged_like(np.where(condition, 0, g), y))


def _clipped(a: Value, low: Value, high: Value, out: Value) -> Value:
    if low is NONE and high is NONE and NUMPY_2_0:
        raise Unknown("clip needs a bound before NumPy 2.1")
    typed = elementwise(np.clip, numbers(a) if a is NONE else a, low, high)
    if out is NONE:
        return typed
    target = as_output(out)
    check_cast(typed.dtype, target.dtype)
    check_fits(typed.shape, target.shape)
    return target


@function(
    np.clip,
    effects=writes_out,
    raises=lambda operands: len(operands) != 3 or unless_broadcast(operands),
    traits={Trait.ELEMENTWISE},
)
def clip(
    a: Value,
    a_min: Value | None = None,
    a_max: Value | None = None,
    out: Value = NONE,
    *,
    min: Value = NONE,
    max: Value = NONE,
) -> Value:
    if (a_min is None) != (a_max is None):
        raise Fault(TypeError, "arity", "clip takes both bounds; give None for one that does not apply")
    check_not_foreign(min, max)
    return _clipped(a, a_min or min, a_max or max, out)


@method(
    np.ndarray, "clip", effects=clip.effects, raises=clip.raises, gradient=clip.gradient, traits={Trait.ELEMENTWISE}
)
def clip_method(a: Value, min: Value = NONE, max: Value = NONE, out: Value = NONE) -> Value:
    return _clipped(a, min, max, out)


def _clip_vjp(
    position: int, g: Any, out: Any, a: Any, a_min: Any = None, a_max: Any = None, min: Any = None, max: Any = None
) -> Any:
    """As `minimum(maximum(a, low), high)`."""
    low, high = (min if a_min is None else a_min), (max if a_max is None else a_max)
    x = array_term(a)
    if high is not None:
        raised = x if low is None else np.maximum(x, low)
        g = larger_share(g, raised, high) if position == 2 else larger_share(g, high, raised)
    if low is not None and position < 2:
        g = larger_share(g, low, x) if position else larger_share(g, x, low)
    return arranged_like(g, (a, low, high)[position])


for _name, _position in {"a": 0, "a_min": 1, "min": 1, "a_max": 2, "max": 2}.items():
    differentiates(clip, _name, broadcasts=True)(partial(_clip_vjp, _position))


def _round_effects(arguments: ArgumentTypes) -> Effects:
    """Before NumPy 2.4, rounding integers gives the array itself."""
    first = arguments.get("a", NONE)
    inexact = isinstance(first, Array) and first.dtype is not None and first.dtype.kind in "fc"
    return writes_out(arguments, PURE if inexact else Effects(aliases=EVERY))


@function(np.round, effects=_round_effects, raises=unless_ranked, traits={Trait.ELEMENTWISE})
def round_(a: Value, decimals: Value = ZERO, out: Value = NONE) -> Value:
    array = numbers(a)
    as_size(decimals, "the number of decimals")
    if out is not NONE:
        return into(out, array)
    typed = elementwise(np.round, a, decimals if isinstance(decimals, Const) else ZERO)
    return _perhaps_kept(typed, array) if array.dtype is None or array.dtype.kind in "iuc" else typed


def _perhaps_kept(typed: Array, array: Array) -> Array:
    """The result of a function that may leave an array of rank 0 an array."""
    return Array(typed.dtype, (), None) if typed.shape == () and not (array.scalar or typed.known) else typed


@function(np.fix, effects=writes_out, raises=unless_ranked, traits={Trait.ELEMENTWISE})
def fix(x: Value, out: Value = NONE) -> Value:
    return into(out, elementwise(np.fix, numbers(x)))


without_gradient("it is constant between its steps", [round_, method_like(np.ndarray, "round", round_), fix], True)


def _nan_to_num_effects(arguments: ArgumentTypes) -> Effects:
    first = (arguments.first,)
    return PURE if flag(arguments.get("copy", TRUE)) else Effects(writes=first, aliases=first)


@function(
    np.nan_to_num,
    effects=_nan_to_num_effects,
    raises=lambda x: len(x) > 1 or unless_ranked(x),
    traits={Trait.ELEMENTWISE},
)
def nan_to_num(x: Value, copy: Value = TRUE, nan: Value = FLOAT, posinf: Value = NONE, neginf: Value = NONE) -> Value:
    return result(as_array(x).dtype, as_array(x).shape)


@differentiates_arrays(nan_to_num, "x")
def _(_: int, g: Any, y: Any, x: Any, copy: Any = True, nan: Any = 0, posinf: Any = None, neginf: Any = None) -> Any:
    return np.where(np.isfinite(x), g, 0)


def _unary(real: Real) -> Primitive:
    def rule(x: Value) -> Value:
        array = numbers(x)
        typed = elementwise(real, Array(array.dtype, array.shape))
        return Array(typed.dtype, typed.shape) if real is np.i0 else typed

    return function(real, raises=unless_ranked, traits={Trait.ELEMENTWISE})(rule)


without_gradient("its derivative is a Bessel function that NumPy lacks", [_unary(np.i0)])


@differentiates_arrays(_unary(np.sinc), "x")
def _(_: int, g: Any, y: Any, x: Any) -> Any:
    # Near zero the closed form cancels, and the series also has the right higher derivatives.
    square = (math.pi * x) ** 2
    series = x * (-(math.pi**2) / 3) * (1 - square / 10 * (1 - square / 28 * (1 - square / 54 * (1 - square / 88))))
    near = square < 0.04
    return times(g, np.where(near, series, (np.cos(math.pi * x) - y) / np.where(near, 1, x)))


@function(np.select, raises=always, takes_sequences=True)
def select(condlist: Value, choicelist: Value, default: Value = ZERO) -> Value:
    if not isinstance(condlist, Items) or not isinstance(choicelist, Items):
        raise Unknown("the number of choices is not known")
    if len(condlist.items) != len(choicelist.items) or not condlist.items:
        counts = f"{len(condlist.items)} conditions and {len(choicelist.items)} choices"
        raise Fault(ValueError, "value", f"select needs one choice for each condition, and has {counts}")
    for mask in map(as_array, condlist.items):
        if mask.dtype is not None and mask.dtype.kind != "b":
            raise Fault(TypeError, "type", f"a condition of select must be boolean, not {describe(mask)}")
    choices = (*choicelist.items, default)
    shape = broadcast(*[as_array(each).shape for each in (*condlist.items, *choices)])
    return Array(_common_dtype(choices), shape)


def _common_dtype(choices: Sequence[Value]) -> DType:
    if any(as_array(choice).dtype is None for choice in choices):
        return None
    return np.result_type(*map(sample, choices))


def _select_vjp(of_default: bool, g: Any, out: Any, condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    cotangents = []
    for mask, choice in zip(condlist, choicelist):
        cotangents.append(arranged_like(unbroadcast(np.where(mask, g, 0), array_term(choice).shape), choice))
        g = np.where(mask, 0, g)
    return unbroadcast(g, array_term(default).shape) if of_default else type(choicelist)(cotangents)


differentiates(select, "choicelist")(partial(_select_vjp, False))
differentiates(select, "default")(partial(_select_vjp, True))


@function(np.interp, raises=always)
def interp(x: Value, xp: Value, fp: Value, left: Value = NONE, right: Value = NONE, period: Value = NONE) -> Value:
    points, knots, heights = as_array(x), as_array(xp), as_array(fp)
    if period is NONE:
        need_rank(knots, 1, "xp of interp", 1)
        need_rank(heights, 1, "fp of interp", 1)
    if knots.shape and heights.shape:
        problem = f"interp needs as many values as sample points, not {describe(heights)} for {describe(knots)}"
        same_size(knots.shape[0], heights.shape[0], problem)
    dtype = None if heights.dtype is None else np.result_type(heights.dtype, float)
    return result(dtype, points.shape)


@differentiates_arrays(interp, "x", "xp", "fp")
def _(position: int, g: Any, y: Any, x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    last = xp.shape[0] - 1
    low = np.maximum(np.minimum(call(g, np.searchsorted, xp, x, "right"), last) - 1, 0)
    high = np.minimum(low + 1, last)
    below, above, width = x < xp[0], x > xp[-1], xp[high] - xp[low]
    inside = np.where(below | above, 0, g)
    along = over(np.where(below | above, 0, x - xp[low]), width)
    if position < 2:
        inside = times(inside, over(fp[high] - fp[low], width))
        if position == 0:
            return inside
        inside = -inside
    cotangent = scatter(inside * (1 - along), low, xp.shape) + scatter(inside * along, high, xp.shape)
    for beyond, end, given in ((below, 0, left), (above, -1, right)):
        if position == 2 and given is None:
            cotangent = cotangent + scatter(np.where(beyond, g, 0).sum(), end, xp.shape)
    return cotangent


function_like(np.around, round_)
