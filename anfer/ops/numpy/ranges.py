"""Evenly spaced numbers, windows and grids."""

from collections.abc import Sequence
from typing import Any

from anfer.analysis.effects import ArgumentTypes
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.order import join
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import (
    FALSE,
    FLOAT,
    INT,
    NONE,
    TRUE,
    Array,
    Const,
    Items,
    Union,
    Value,
    concrete,
    is_constant,
    scalar_kind,
    size_of,
    tuple_of,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import PURE, Effects, Primitive, always
from anfer.ir.schema import Schema
from anfer.ir.traits import Trait
from anfer.ops.array.shapes import blurred, broadcast, range_length
from anfer.ops.declare import differentiates, function, without_gradient
from anfer.ops.numpy.common.conventions import (
    FLOAT64,
    INTP,
    ONE,
    VIEWS_ALL,
    ZERO,
    as_count,
    check_option,
    clipped_size,
    element_count,
    is_count,
    is_fixed,
    is_plain_array,
)
from anfer.ops.numpy.common.integers import WIDE
from anfer.ops.numpy.common.operands import DType, any_array, as_array, as_axis, as_dtype, constant, promoted, result
from anfer.ops.numpy.gradients.pullbacks import arranged_like, call, fixed, pulls_back, shape_of, summed_to
from anfer.ops.originals import math, np

_FIFTY, _TEN, _XY = Const(50), Const(10.0), Const("xy")


def stand_in(value: Value, number: int = 1) -> Any:
    """A real operand that promotes as the value does, or None if its dtype is not known."""
    if (kind := scalar_kind(value)) in (bool, int, float, complex):
        return kind(number)
    array = as_array(value)
    if array.dtype is None or isinstance(value, Union):  # a member may be a Python number, which is weak
        return None
    return array.dtype.type(number) if array.scalar else np.full((), number, array.dtype)


def _whole(value: Value) -> Size:
    if isinstance(value, Const) and isinstance(value.value, float) and value.value.is_integer():
        return int(value.value)
    size = size_of(value)
    return UNKNOWN if size is None else size


def arange_length(start: Value, stop: Value, step: Value) -> Size:
    if isinstance(step, Const) and step.value == 0:
        raise Fault(ZeroDivisionError, "value", "the step of a range must not be zero")
    ends = [_whole(end) for end in (start, stop, step)]
    if UNKNOWN not in ends:
        return range_length(*ends)
    if not all(isinstance(end, Const) and scalar_kind(end) in (int, float) for end in (start, stop, step)):
        return UNKNOWN
    span = concrete(stop) - concrete(start)
    steps = span / concrete(step)
    return max(math.ceil(steps), 0) if math.isfinite(steps) and (steps or not span) else UNKNOWN


def _may_not_count(operands: Sequence[Value]) -> bool:
    """Only a step of zero fails among integers, and any operand but the first may be the step."""
    if any(scalar_kind(operand) is not int for operand in operands):
        return True
    return len(operands) > 1 and not all(is_constant(end) or sizes.less(0, _whole(end)) for end in operands)


_BOUNDS = ("start", "stop", "step")  # not attributes, since `arange(n)` gives the stop in the place of the start


@function(np.arange, raises=_may_not_count, schema=Schema(_BOUNDS, (*_BOUNDS, "dtype"), None, {"dtype": NONE}))
def arange(start: Value = NONE, stop: Value = NONE, step: Value = NONE, dtype: Value = NONE) -> Value:
    if stop is NONE:
        start, stop = NONE, start
    if stop is NONE:
        raise Fault(TypeError, "none", "arange needs a number to stop at, not None")
    ends = ZERO if start is NONE else start, stop, ONE if step is NONE else step
    # With a start inside int64 and a step of 1, a stop outside it would need an impossibly long array.
    arrays = [any_array(INT if end is stop is WIDE and start is not WIDE and step is NONE else end) for end in ends]
    target = as_dtype(dtype, promoted(Array(INTP, ()), *arrays))
    if any(array.shape for array in arrays) or (target is not None and target.kind in "bc"):
        raise Unknown("arange is not given real numbers")
    return Array(target, (arange_length(*ends),))


@differentiates(arange)
def _(g: Any, out: Any, start: Any, stop: Any = None, step: Any = None, dtype: Any = None) -> Any:
    return 0.0 if stop is None else g.sum()


differentiates(arange, "stop")(lambda g, out, *ends, **named: 0.0)
differentiates(arange, "step")(lambda g, out, *ends, **named: g @ call(g, np.arange, g.shape[0]))


def _spaced(real: Any, start: Value, stop: Value, num: Value, dtype: Value, axis: Value) -> Array:
    count = as_count(num, "the number of samples")
    ends = broadcast(as_array(start).shape, as_array(stop).shape)
    first, last = stand_in(start), stand_in(stop)
    natural: DType = None if first is None or last is None else real(first, last, 2).dtype
    at = None if ends is None else as_axis(axis, len(ends) + 1)
    shape = blurred(ends, 1) if ends is None or at is None else (*ends[:at], count, *ends[at:])
    return Array(as_dtype(dtype, natural), shape)


def _may_not_space(operands: Sequence[Value]) -> bool:
    numbers = all(scalar_kind(end) is float or (scalar_kind(end) is int and is_constant(end)) for end in operands[:2])
    return not (numbers and all(map(is_count, operands[2:3])) and all(map(is_fixed, operands[3:])))


@function(np.linspace, raises=_may_not_space)
def linspace(
    start: Value,
    stop: Value,
    num: Value = _FIFTY,
    endpoint: Value = TRUE,
    retstep: Value = FALSE,
    dtype: Value = NONE,
    axis: Value = ZERO,
) -> Value:
    samples = _spaced(np.linspace, start, stop, num, dtype, axis)
    if not constant(retstep, "retstep"):
        return samples
    stepped = sizes.less(1 if constant(endpoint, "endpoint") else 0, as_count(num, "the number of samples"))
    natural = _spaced(np.linspace, start, stop, num, NONE, ZERO)
    step = result(natural.dtype, natural.shape and natural.shape[1:])
    return tuple_of(samples, step if stepped else FLOAT if stepped is False else join(step, FLOAT))


@function(np.logspace, raises=_may_not_space)
def logspace(
    start: Value,
    stop: Value,
    num: Value = _FIFTY,
    endpoint: Value = TRUE,
    base: Value = _TEN,
    dtype: Value = NONE,
    axis: Value = ZERO,
) -> Value:
    if as_array(base).shape != () or (radix := stand_in(base)) is None:
        raise Unknown(f"the base is {describe(base)}")
    return _spaced(lambda *ends: np.logspace(*ends, base=radix), start, stop, num, dtype, axis)  # type: ignore[call-overload]


@function(np.geomspace, raises=always)
def geomspace(
    start: Value, stop: Value, num: Value = _FIFTY, endpoint: Value = TRUE, dtype: Value = NONE, axis: Value = ZERO
) -> Value:
    if any(isinstance(end, Const) and end.value == 0 for end in (start, stop)):
        raise Fault(ValueError, "value", "a geometric sequence cannot include zero")
    return _spaced(np.geomspace, start, stop, num, dtype, axis)


def _toward_end(position: int, g: Any, endpoint: Any, axis: Any) -> Any:
    """Weigh the samples by how near they lie to the start (position 0) or the stop."""
    samples = g if g.ndim == 1 else np.moveaxis(g, axis, -1)
    return samples @ call(g, np.linspace, 1.0 - position, float(position), samples.shape[-1], endpoint)


def _declare_end_rules(position: int) -> None:
    @pulls_back(linspace, position=position)
    def _(g: Any, out: Any, start: Any, stop: Any, num: Any = 50, endpoint: Any = True, **options: Any) -> Any:
        stepped = fixed(options.get("retstep", False), "retstep")
        cotangent = _toward_end(position, g[0] if stepped else g, endpoint, options.get("axis", 0))
        if stepped:
            cotangent = cotangent + g[1] * (2 * position - 1) / (num - endpoint)
        return summed_to(cotangent, (start, stop)[position])

    @pulls_back(logspace, position=position)
    def _(g: Any, out: Any, *ends: Any, endpoint: Any = True, base: Any = 10.0, axis: Any = 0, **others: Any) -> Any:
        return summed_to(_toward_end(position, g * out * np.log(base), endpoint, axis), ends[position])

    @pulls_back(geomspace, position=position)
    def _(g: Any, out: Any, start: Any, stop: Any, endpoint: Any = True, axis: Any = 0, **others: Any) -> Any:
        end = (start, stop)[position]
        return summed_to(_toward_end(position, g * out, endpoint, axis), end) / call(g, np.asarray, end)


_declare_end_rules(0)
_declare_end_rules(1)


@differentiates(logspace, "base")
def _(g: Any, out: Any, start: Any, stop: Any, base: Any, dtype: Any = None, **spacing: Any) -> Any:
    return (g * out * call(g, np.linspace, start, stop, **spacing)).sum() / base


def _window(M: Value) -> Value:
    return Array(FLOAT64, (clipped_size(M),))


def _declare_window(real: Any) -> Primitive:
    return function(real, raises=lambda operands: not all(map(is_count, operands)))(_window)


without_gradient("it takes only a length", [*map(_declare_window, (np.bartlett, np.blackman, np.hamming, np.hanning))])


@function(np.kaiser, raises=always)
def kaiser(M: Value, beta: Value) -> Value:
    array = as_array(beta)
    if array.shape != () or array.dtype is None or array.dtype.kind == "c":
        raise Unknown(f"beta is {describe(beta)}")
    return _window(M)


without_gradient("its derivative needs a Bessel function that NumPy lacks", [kaiser])


def _grid_effects(arguments: ArgumentTypes) -> Effects:
    return VIEWS_ALL if "copy" in arguments.positions else PURE


@function(
    np.meshgrid,
    effects=_grid_effects,
    raises=lambda operands: not all(is_plain_array(each) or is_fixed(each) for each in operands),
    traits={Trait.READ_ONLY},
)
def meshgrid(*xi: Value, copy: Value = TRUE, sparse: Value = FALSE, indexing: Value = _XY) -> Value:
    check_option(indexing, "indexing", "xy", "ij")
    arrays = [as_array(x) for x in xi]
    places = _grid_axes(len(xi), constant(indexing, "indexing"))
    shape = tuple(element_count(arrays[place]) for place in places)
    thin, copied = constant(sparse, "sparse"), constant(copy, "copy")
    grids = [
        Array(array.dtype, tuple(1 if thin and axis != place else size for axis, size in enumerate(shape)))
        for array, place in zip(arrays, places)
    ]
    return Items(type(np.meshgrid(0, sparse=thin, copy=copied)), tuple(grids))


def _grid_axes(count: int, indexing: str) -> list[int]:
    return [1, 0, *range(2, count)] if indexing == "xy" and count > 1 else list(range(count))


@differentiates(meshgrid, "*")
def _(position: int, g: Any, out: Any, *xi: Any, indexing: Any = "xy", **options: Any) -> Any:
    own = _grid_axes(len(xi), fixed(indexing, "indexing"))[position]
    cotangent, shape = g[position].sum(tuple(axis for axis in range(len(xi)) if axis != own)), shape_of(xi[position])
    return arranged_like(cotangent if len(shape) == 1 else cotangent.reshape(shape), xi[position])
