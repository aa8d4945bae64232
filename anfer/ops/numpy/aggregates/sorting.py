"""Sorting and searching."""

from typing import Any

from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.analysis.lattice.values import FALSE, NONE, Array, Const, Value
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import Effects, always
from anfer.ir.traits import Trait
from anfer.ops.array.shapes import Shape, same_size
from anfer.ops.declare import function, method, method_like, without_gradient
from anfer.ops.numpy.common.conventions import INTP, LAST, along, check_option, unless_ranked, viewing
from anfer.ops.numpy.common.operands import as_array, as_axis, as_size, as_sizes, length, result
from anfer.ops.numpy.common.probes import probed
from anfer.ops.numpy.gradients.pullbacks import differentiates_arrays
from anfer.ops.originals import np

LEFT, BOTH_ENDS = Const("left"), Const("fb")


def _ordered(array: Array, axis: Value, order: Value, kth: Value | None = None) -> Shape:
    if order is not NONE:
        raise Unknown("sorting by fields is not modelled")
    shape, index = along(array, axis)
    places = () if kth is None else as_sizes(kth, "kth") or ()
    if shape is not None and index is not None and sizes.less(0, sizes.product(shape)):
        for place in places:
            if sizes.less(place, shape[index]) is False or sizes.less(place, -shape[index]):
                raise Fault(ValueError, "index", f"kth is {place}, but the axis has {shape[index]} elements")
    return shape


def _sort_raises(operands: Any) -> bool:
    return (
        len(operands) > 2 or unless_ranked(operands) or any(isinstance(getattr(x, "value", 0), str) for x in operands)
    )


@function(np.sort, raises=_sort_raises, traits={Trait.REARRANGES})
def sort(a: Value, axis: Value = LAST, kind: Value = NONE, order: Value = NONE, *, stable: Value = NONE) -> Value:
    array = as_array(a)
    return Array(array.dtype, _ordered(array, axis, order))


@function(np.partition, raises=always, traits={Trait.REARRANGES})
def partition(a: Value, kth: Value, axis: Value = LAST, kind: Value = NONE, order: Value = NONE) -> Value:
    array = as_array(a)
    return Array(array.dtype, _ordered(array, axis, order, kth))


def _unsorted(g: Any, a: Any, axis: Any) -> Any:
    places = a.argsort(axis, kind="stable").argsort(-1 if axis is None else axis)
    return g[places].reshape(a.shape) if axis is None or a.ndim == 1 else np.take_along_axis(g, places, axis)


@differentiates_arrays(sort, "a")
def _sort_vjp(position: int, g: Any, out: Any, a: Any, axis: Any = -1, **options: Any) -> Any:
    return _unsorted(g, a, axis)


@differentiates_arrays(partition, "a")
def _partition_vjp(position: int, g: Any, out: Any, a: Any, kth: Any, axis: Any = -1, **options: Any) -> Any:
    # `argpartition` may arrange the elements otherwise, so both sides are matched through their sorted order.
    return _unsorted(np.take_along_axis(g, out.argsort(axis, kind="stable"), axis), a, axis)


def _at_least_vector(value: Value) -> Array:
    array = as_array(value)
    return Array(array.dtype, (1,)) if array.shape == () else array


@function(np.argsort, raises=_sort_raises)
def argsort(a: Value, axis: Value = LAST, kind: Value = NONE, order: Value = NONE, *, stable: Value = NONE) -> Value:
    return Array(INTP, _ordered(_at_least_vector(a), axis, order))


@function(np.argpartition, raises=always)
def argpartition(a: Value, kth: Value, axis: Value = LAST, kind: Value = NONE, order: Value = NONE) -> Value:
    return Array(INTP, _ordered(_at_least_vector(a), axis, order, kth))


@method(np.ndarray, "sort", effects=Effects(writes=(0,)), raises=always, traits={Trait.REARRANGES})
def sort_in_place(
    a: Value, /, axis: Value = LAST, kind: Value = NONE, order: Value = NONE, *, stable: Value = NONE
) -> Value:
    as_size(axis, "an axis")
    _ordered(as_array(a), axis, order)
    return NONE


@method(np.ndarray, "partition", effects=Effects(writes=(0,)), raises=always, traits={Trait.REARRANGES})
def partition_in_place(a: Value, kth: Value, axis: Value = LAST, kind: Value = NONE, order: Value = NONE) -> Value:
    as_size(axis, "an axis")
    _ordered(as_array(a), axis, order, kth)
    return NONE


@function(np.sort_complex, raises=unless_ranked)
def sort_complex(a: Value) -> Value:
    array = as_array(a)
    return Array(probed(np.sort_complex, array), _ordered(array, LAST, NONE))


@function(np.lexsort, raises=always)
def lexsort(keys: Value, axis: Value = LAST) -> Value:
    shape = as_array(keys).shape
    if shape == () or (shape and shape[0] == 0):
        raise Fault(TypeError, "value", "lexsort needs a sequence of one key or more")
    if shape is not None and len(shape) > 1:
        as_axis(axis, len(shape) - 1)
    return result(INTP, shape and shape[1:])


@function(np.searchsorted, raises=always)
def searchsorted(a: Value, v: Value, side: Value = LEFT, sorter: Value = NONE) -> Value:
    size = length(as_array(a), "the array that is searched")
    check_option(side, "side", "left", "right")
    if sorter is not NONE:
        given = length(as_array(sorter), "the sorter", TypeError)
        same_size(size, given, f"the sorter has {given} indices for {size} elements")
    return result(INTP, as_array(v).shape)


@function(np.digitize, raises=always)
def digitize(x: Value, bins: Value, right: Value = FALSE) -> Value:
    values, edges = as_array(x), as_array(bins)
    probed(np.digitize, values, edges)
    length(edges, "the bins")
    return result(INTP, values.shape)


@function(np.trim_zeros, effects=viewing, raises=always)
def trim_zeros(filt: Value, trim: Value = BOTH_ENDS) -> Value:
    if not isinstance(filt, Array) or not filt.shape:
        raise Unknown("trim_zeros keeps the class of its operand")
    return Array(filt.dtype, (UNKNOWN,) * len(filt.shape))


_POSITIONS = [argsort, argpartition, searchsorted]
without_gradient("positions are integers", [*_POSITIONS, lexsort, digitize], constant=True)
for _like in _POSITIONS:
    method_like(np.ndarray, _like.name, _like)
without_gradient("it reorders in place; use np.sort or np.partition", [sort_in_place, partition_in_place])
without_gradient("its result is complex", [sort_complex])
without_gradient("the length of its result jumps with the data", [trim_zeros])
