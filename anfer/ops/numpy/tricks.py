"""The objects that build arrays from a subscript: `mgrid`, `ogrid`, `r_`, `c_`, `s_` and `index_exp`."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, cast

from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import ANY, NONE, Array, Const, Items, Many, Value, abstract, scalar_kind, tuple_of
from anfer.analysis.reporting.faults import Unknown
from anfer.ir.primitive import HOLDS, Primitive, always, never
from anfer.ir.spelling import Syntax
from anfer.ops.array.shapes import Shape
from anfer.ops.declare import differentiates, primitive, without_gradient
from anfer.ops.numpy.common.conventions import LAST, ONE, ZERO, is_slice
from anfer.ops.numpy.common.operands import DType, as_array
from anfer.ops.numpy.ranges import arange_length, stand_in
from anfer.ops.numpy.shapes.joining import LikeArrays, as_column, concatenated, cut
from anfer.ops.numpy.shapes.reshaping import at_least
from anfer.ops.originals import np

SUBSCRIPTED: dict[int, Primitive] = {}


def _subscript_of(name: str, **fields: Any) -> Callable[[Callable[..., Value]], Primitive]:
    def declare(rule: Callable[..., Value]) -> Primitive:
        key = f"numpy.{name}.__getitem__"
        op = primitive(name, key, operator.getitem, Syntax("getitem"), **{"raises": always, **fields})(rule)
        SUBSCRIPTED[id(getattr(np, name))] = op
        return op

    return declare


def _entries(index: Value) -> Sequence[Value]:
    if index is ANY or (isinstance(index, Many) and index.kind is tuple):
        raise Unknown("the number of entries in the subscript is not known")
    return index.items if isinstance(index, Items) and index.kind is not list else [index]


def _range_size(entry: Value) -> Size:
    """A slice stands for `arange`, or for `linspace` if its step is imaginary."""
    if not is_slice(entry) or entry.parts[1] is NONE:
        raise Unknown(f"{describe(entry)} stands for a range")
    start, stop, step = entry.parts
    if isinstance(step, Const) and isinstance(step.value, complex):
        return int(abs(step.value))
    if scalar_kind(step) is complex:
        return UNKNOWN
    return arange_length(ZERO if start is NONE else start, stop, ONE if step is NONE else step)


def _example(entry: Value, rank: int) -> Any:
    if not is_slice(entry):
        example = stand_in(entry)
        return example if example is None or as_array(entry).shape == () else np.reshape(example, (1,) * rank)
    bounds = [None if bound is NONE else stand_in(bound, number) for bound, number in zip(entry.parts, (0, 1, 1))]
    return (
        slice(*bounds) if all((real is None) == (bound is NONE) for real, bound in zip(bounds, entry.parts)) else None
    )


def _dtype(builder: Any, index: Value) -> DType:
    examples = tuple(_example(entry, 1) for entry in _entries(index))
    if any(example is None for example in examples):
        return None
    built = builder[examples[0] if is_slice(index) else examples]
    dtype: DType = built[0].dtype
    return dtype


@_subscript_of("mgrid")
def mgrid(builder: Value, index: Value) -> Value:
    shape = tuple(map(_range_size, _nonempty(index)))
    return Array(_dtype(np.mgrid, index), shape if is_slice(index) else (len(shape), *shape))


@_subscript_of("ogrid")
def ogrid(builder: Value, index: Value) -> Value:
    shape, dtype = tuple(map(_range_size, _nonempty(index))), _dtype(np.ogrid, index)
    if is_slice(index):
        return Array(dtype, shape)
    axes = range(len(shape))
    return tuple_of(*[Array(dtype, tuple(shape[own] if axis == own else 1 for axis in axes)) for own in axes])


def _nonempty(index: Value) -> Sequence[Value]:
    if not (entries := _entries(index)):
        raise Unknown("the subscript is empty")
    return entries


def _joined(builder: Any, index: Value, lift: Callable[[Shape], Shape], axis: Value) -> Value:
    shapes = [(_range_size(entry),) if is_slice(entry) else as_array(entry).shape for entry in _nonempty(index)]
    shape = concatenated([LikeArrays(Array(None, lift(shape))) for shape in shapes], axis)
    return Array(_dtype(builder, index), shape)


@_subscript_of("r_", takes_sequences=True)
def r_(builder: Value, index: Value) -> Value:
    return _joined(np.r_, index, lambda shape: at_least(1, shape), ZERO)


@_subscript_of("c_", takes_sequences=True)
def c_(builder: Value, index: Value) -> Value:
    return _joined(np.c_, index, as_column, LAST)


def _parted(g: Any, index: Any, axis: int) -> Any:
    def spelled_out(entry: Any) -> Any:
        if not isinstance(entry, slice):
            return entry
        if not all(isinstance(bound, int | float | complex | None) for bound in (entry.start, entry.stop, entry.step)):
            raise Unknown("the gradient needs the slice to be a constant")
        return range(cast(int, _range_size(abstract(entry))))

    if isinstance(index, tuple):
        return cut(g, tuple(map(spelled_out, index)), axis)
    return cut(g, (spelled_out(index),), axis)[0]


differentiates(r_, 1)(lambda g, out, builder, index: _parted(g, index, 0))
differentiates(c_, 1)(lambda g, out, builder, index: _parted(g, index, g.ndim - 1))


@_subscript_of("s_", effects=HOLDS, raises=never, inert=True)
def s_(builder: Value, index: Value) -> Value:
    return index


@_subscript_of("index_exp", effects=HOLDS, raises=never, inert=True)
def index_exp(builder: Value, index: Value) -> Value:
    return tuple_of(*_entries(index))


without_gradient("its operands are slices", [mgrid, ogrid, s_, index_exp])
