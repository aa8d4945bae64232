"""New arrays: converted from other values, or filled with one."""

import contextlib
from collections.abc import Sequence
from typing import Any

from anfer.analysis.effects import ArgumentTypes
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.order import join
from anfer.analysis.lattice.values import (
    ANY,
    FALSE,
    NONE,
    TRUE,
    Array,
    Const,
    Items,
    Many,
    Opaque,
    Union,
    Value,
    concrete,
    inside,
    is_constant,
    is_number,
    members,
    scalar_kind,
    size_of,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import PURE, Effects, always
from anfer.ir.traits import Trait
from anfer.ops.array.shapes import Shape, range_length
from anfer.ops.declare import differentiates, function, without_gradient
from anfer.ops.failures import unless_named
from anfer.ops.numpy.basic.subscripts import check_conversion, check_spread
from anfer.ops.numpy.common.conventions import (
    FLOAT64,
    ZERO,
    check_order,
    is_count,
    is_fixed,
    is_plain_array,
    measuring,
    unless_ranked,
    viewing,
)
from anfer.ops.numpy.common.integers import WIDE
from anfer.ops.numpy.common.operands import (
    DType,
    any_array,
    as_array,
    as_dtype,
    as_shape,
    as_size,
    check_not_foreign,
    is_text_dtype,
    range_dtype,
    without_text,
)
from anfer.ops.numpy.gradients.pullbacks import is_collection, pulls_back, shape_of, summed_to, zeros_for
from anfer.ops.numpy.shapes.reshaping import at_least
from anfer.ops.originals import np


def _converted(value: Value, dtype: Value, least_rank: int = 0) -> Value:
    if isinstance(value, Many) and value.kind in (list, tuple) and _may_be_empty(value):
        # An empty list gives f64[0], whatever its items would have been, so keep the two cases apart.
        with contextlib.suppress(Fault):
            one = _one_array(Items(list, (value.item,)), dtype, 0)
            if one.shape is not None and (isinstance(value.item, Array) or scalar_kind(value.item)):
                filled = Array(one.dtype, at_least(least_rank, (value.length, *one.shape[1:])))
                return join(filled, _one_array(Items(list, ()), dtype, least_rank))
    return _one_array(value, dtype, least_rank)


def _one_array(value: Value, dtype: Value, least_rank: int) -> Array:
    if dtype is ANY:
        return Array(None, None)
    if _makes_text_or_objects(value, dtype):
        return Array(None, at_least(least_rank, as_array(without_text(value)).shape))
    target = as_dtype(dtype)
    try:
        array = _read(value)
    except (Unknown, Fault) as problem:
        # Text and None convert to numbers, and an unknown dtype may be `object`, which allows ragged rows.
        if dtype is NONE or (target is not None and isinstance(problem, Fault)):
            raise
        is_parsed = target is not None and _is_text_and_numbers(value)
        return Array(target, at_least(least_rank, as_array(without_text(value)).shape) if is_parsed else None)
    if target is None and dtype is not NONE and any(_is_tuple(part) for part in inside(value)):
        return Array(None, None)  # under a structured dtype, a tuple is one element
    if target is not None:
        for leaf in _certain_leaves(value):
            check_conversion(leaf, target)
    return Array(array.dtype if dtype is NONE else target, at_least(least_rank, array.shape))


def _makes_text_or_objects(value: Value, dtype: Value) -> bool:
    """Under `dtype=object` the rows may be ragged, or be kept whole, so only a plain table has its shape."""
    if not _is_text_and_numbers(value):
        return False
    if dtype is Const(object):
        with contextlib.suppress(Fault):
            shape = as_array(without_text(value)).shape
            return bool(shape) and all(type(size) is int for size in shape or ())
        return False
    return is_text_dtype(dtype) or (dtype is NONE and str in map(scalar_kind, inside(value)))


def _is_text_and_numbers(value: Value) -> bool:
    parts = [each for each in inside(value) if not isinstance(each, Items | Many | Union)]
    is_plain = all(is_number(each) or scalar_kind(each) is str for each in parts)
    return is_plain and isinstance(value, Items | Many | Array)


def _may_be_empty(items: Many) -> bool:
    return not items.samples and sizes.less(0, items.length) is None


def _is_tuple(value: Value) -> bool:
    return isinstance(value, Items | Many) and value.kind is not list


def _read(value: Value) -> Array:
    if isinstance(value, Opaque) and value.kind is np.flatiter:
        return as_array(value.fields[0])
    if isinstance(value, Opaque) and value.kind is range:
        length = range_length(*map(as_size, value.fields))
        if is_constant(value):
            return Array(range_dtype(concrete(value)), (length,))
        if value.fields[0] is WIDE:
            return Array(None, (length,))
        return Array(np.dtype(int) if sizes.less(0, length) else FLOAT64 if length == 0 else None, (length,))
    return any_array(value)


def _certain_leaves(value: Value) -> list[Value]:
    if isinstance(value, Items):
        return [leaf for item in dict.fromkeys(value.items) for leaf in _certain_leaves(item)]
    return [value]


def _may_not_convert(operands: Sequence[Value]) -> bool:
    return unless_named(operands) if len(operands) == 1 else FALSE in operands or unless_ranked(operands)


def _sharing(arguments: ArgumentTypes) -> Effects:
    """Numbers and sequences are copied; an array may be handed back."""
    source = arguments.values[arguments.first] if arguments.values else ANY
    copied = all(isinstance(member, Items | Many) or scalar_kind(member) for member in members(source))
    return PURE if copied and ANY not in inside(source) else viewing(arguments)


def _copying(arguments: ArgumentTypes) -> Effects:
    return PURE if arguments.get("copy", TRUE) is TRUE else _sharing(arguments)


@function(np.array, effects=_copying, raises=_may_not_convert, traits={Trait.REARRANGES}, takes_sequences=True)
def array(
    object: Value,
    dtype: Value = NONE,
    *,
    copy: Value = TRUE,
    order: Value = NONE,
    subok: Value = FALSE,
    ndmin: Value = ZERO,
) -> Value:
    check_order(order)
    if subok is not FALSE:
        check_not_foreign(object)
    rank = as_size(ndmin, "ndmin")
    return _converted(object, dtype, rank) if isinstance(rank, int) else Array(_one_array(object, dtype, 0).dtype, None)


@function(np.asarray, effects=_sharing, raises=_may_not_convert, traits={Trait.REARRANGES}, takes_sequences=True)
def asarray(a: Value, dtype: Value = NONE, order: Value = NONE, *, copy: Value = NONE) -> Value:
    check_order(order)
    return _converted(a, dtype)


def _as_dense(a: Value, dtype: Value = NONE) -> Value:
    return _converted(a, dtype, least_rank=1)


def _as_plain_array(a: Value, dtype: Value = NONE, order: Value = NONE) -> Value:
    check_order(order)
    return _converted(a, dtype)


def _as_any_array(a: Value, dtype: Value = NONE, order: Value = NONE) -> Value:
    check_not_foreign(a)
    return _as_plain_array(a, dtype, order)


_CONVERSIONS = [
    function(np.asanyarray, effects=_sharing, raises=_may_not_convert, traits={Trait.REARRANGES}, takes_sequences=True)(
        _as_any_array
    ),
    function(np.asarray_chkfinite, effects=_sharing, raises=always)(_as_plain_array),
    function(np.ascontiguousarray, effects=_sharing, raises=_may_not_convert, traits={Trait.REARRANGES})(_as_dense),
    function(np.asfortranarray, effects=_sharing, raises=_may_not_convert, traits={Trait.REARRANGES})(_as_dense),
]


@pulls_back(asarray, *_CONVERSIONS)
def _converted_back(g: Any, out: Any, a: Any, **named: Any) -> Any:
    if "ndmin" not in named and (is_collection(a) or g.ndim != 1):
        return g
    return g if g.ndim == len(shape := shape_of(a)) else g.reshape(shape)


pulls_back(array)(lambda g, out, object, **named: _converted_back(g, out, object, **named))


def _new_shape(shape: Value) -> Shape:
    if shape is NONE:
        raise Unknown("the shape is None")
    if any(scalar_kind(size) is bool for size in (shape, *shape.parts)):
        raise Unknown("a size is a bool")
    return as_shape(shape)


def _may_be_negative(operands: Sequence[Value]) -> bool:
    return not (operands and is_count(operands[0]) and all(map(is_fixed, operands[1:])))


def _blank(shape: Value, dtype: Value = NONE, order: Value = NONE) -> Value:
    check_order(order, "CF")
    return Array(as_dtype(dtype, FLOAT64), _new_shape(shape))


zeros, ones, empty = (
    function(real, raises=_may_be_negative, traits={Trait.DENSE})(_blank) for real in (np.zeros, np.ones, np.empty)
)


@function(np.ndarray, raises=_may_be_negative)
def ndarray(shape: Value, dtype: Value = NONE, *, order: Value = NONE) -> Value:
    return _blank(shape, dtype, order)


def _blank_like(a: Value, dtype: Value = NONE, order: Value = NONE, subok: Value = TRUE, shape: Value = NONE) -> Array:
    check_order(order)
    model = as_array(a)
    return Array(as_dtype(dtype, model.dtype), model.shape if shape is NONE else _new_shape(shape))


zeros_like, ones_like = (
    function(real, effects=measuring, raises=unless_ranked)(_blank_like) for real in (np.zeros_like, np.ones_like)
)


@function(np.empty_like, effects=measuring, raises=unless_ranked)
def empty_like(
    prototype: Value, dtype: Value = NONE, order: Value = NONE, subok: Value = TRUE, shape: Value = NONE
) -> Value:
    return _blank_like(prototype, dtype, order, subok, shape)


without_gradient(
    "its elements do not depend on its operands",
    [zeros, ones, empty, ndarray, zeros_like, ones_like, empty_like],
    constant=True,
)


def _check_filling(fill_value: Value, dtype: DType, shape: Shape) -> None:
    if dtype is not None and scalar_kind(fill_value) is int:
        check_conversion(fill_value, dtype)
    given = any_array(fill_value).shape
    if given is not None and shape is not None:
        check_spread(given, shape)


def _may_not_fill(operands: Sequence[Value]) -> bool:
    if len(operands) < 2 or not all(map(is_fixed, operands[2:])):
        return True
    model, filling = operands[:2]
    number = scalar_kind(filling) in (bool, float) or (scalar_kind(filling) is int and is_fixed(filling))
    single = is_plain_array(filling) and as_array(filling).shape == ()
    return not (number or single) or not (is_count(model) or (is_plain_array(model) and size_of(model) is None))


@function(np.full, raises=_may_not_fill, traits={Trait.DENSE}, fills=1)
def full(shape: Value, fill_value: Value, dtype: Value = NONE, order: Value = NONE) -> Value:
    check_order(order, "CF")
    filled = Array(as_dtype(dtype, any_array(fill_value).dtype), _new_shape(shape))
    _check_filling(fill_value, filled.dtype, filled.shape)
    return filled


@function(np.full_like, raises=_may_not_fill, fills=1)
def full_like(
    a: Value, fill_value: Value, dtype: Value = NONE, order: Value = NONE, subok: Value = TRUE, shape: Value = NONE
) -> Value:
    filled = _blank_like(a, dtype, order, subok, shape)
    _check_filling(fill_value, filled.dtype, filled.shape)
    return filled


pulls_back(full, position=1)(lambda g, out, shape, fill_value, **named: summed_to(g, fill_value))
pulls_back(full_like, position=1)(lambda g, out, a, fill_value, **named: summed_to(g, fill_value))
differentiates(full_like)(lambda g, out, a, fill_value, **named: zeros_for(a))
