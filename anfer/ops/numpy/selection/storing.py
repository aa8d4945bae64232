"""Functions and methods that write into an array."""

from typing import Any

from anfer.analysis.effects import ArgumentTypes
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import describe, show_shape
from anfer.analysis.lattice.values import FALSE, NONE, TRUE, Array, Items, Many, Value, scalar_kind
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import Effects, always
from anfer.ops.declare import function, method, without_gradient
from anfer.ops.numpy.basic.subscripts import check_position, check_spread, check_stored
from anfer.ops.numpy.common.conventions import SAME_KIND, check_casting, element_count
from anfer.ops.numpy.common.operands import NUMPY_2_0, as_array, check_not_foreign, need_rank
from anfer.ops.numpy.selection.taking import RAISE, along_axis_shape, as_positions, check_mode, listed_positions
from anfer.ops.originals import np


def _writing(arguments: ArgumentTypes) -> Effects:
    return Effects(writes=(arguments.first,))


_WRITES: dict[str, Any] = {"effects": _writing, "raises": always}


def _target(value: Value, name: str) -> Array:
    if isinstance(value, Items | Many) or scalar_kind(value) or value is NONE:
        raise Fault(TypeError, "type", f"{name} writes into an array, not into {describe(value)}")
    if not isinstance(value, Array) or value.scalar:
        raise Unknown(f"{name} writes into {describe(value)}")
    return value


@function(np.put, fills=2, **_WRITES)
def put(a: Value, ind: Value, v: Value, mode: Value = RAISE) -> Value:
    check_mode(mode)
    check_not_foreign(ind, v)
    count = element_count(_target(a, "put"))
    as_positions(ind)
    if mode is RAISE and sizes.less(0, element_count(as_array(v))):
        for position in listed_positions(ind):
            check_position(position, count, 0)
    return NONE


@function(np.put_along_axis, **_WRITES)
def put_along_axis(arr: Value, indices: Value, values: Value, axis: Value) -> Value:
    check_not_foreign(indices, values)
    shape = along_axis_shape(arr, indices, axis)
    if axis is not NONE:
        check_stored(values, as_array(arr).dtype, shape)
    return NONE


def _check_mask(array: Array, mask: Value, name: str) -> Value:
    count, marks = element_count(array), element_count(as_array(mask))
    if sizes.clash(count, marks):
        raise Fault(
            ValueError, "shape", f"{name} has a mask of {marks} elements for an array of {count}", (marks, count)
        )
    return NONE


@function(np.putmask, fills=2, **_WRITES)
def putmask(a: Value, /, mask: Value, values: Value) -> Value:
    check_not_foreign(values)
    return _check_mask(_target(a, "putmask"), mask, "putmask")


@function(np.place, **_WRITES)
def place(arr: Value, mask: Value, vals: Value) -> Value:
    check_not_foreign(vals)
    return _check_mask(_target(arr, "place"), mask, "place")


@function(np.copyto, fills=1, **_WRITES)
def copyto(dst: Value, src: Value, casting: Value = SAME_KIND, where: Value = TRUE) -> Value:
    target, source = _target(dst, "copyto"), as_array(src)
    by_value = NUMPY_2_0 and not source.shape
    weak = scalar_kind(src) and (casting is not SAME_KIND or scalar_kind(src) is int)
    if not (by_value or weak):
        check_casting(source.dtype, target.dtype, casting)
    for given in (source.shape, as_array(where).shape):
        if given is not None and target.shape is not None:
            check_spread(given, target.shape)
    return NONE


@function(np.fill_diagonal, fills=1, **_WRITES)
def fill_diagonal(a: Value, val: Value, wrap: Value = FALSE) -> Value:
    if not isinstance(a, Array):
        raise Unknown(f"fill_diagonal writes into {describe(a)}")
    need_rank(a, 2, "fill_diagonal")
    if a.shape is not None and len(a.shape) > 2 and any(sizes.clash(size, a.shape[0]) for size in a.shape):
        raise Fault(ValueError, "shape", f"fill_diagonal needs axes of one size, not {show_shape(a.shape)}")
    return NONE


@method(np.ndarray, "fill", fills=1, **_WRITES)
def fill(a: Value, value: Value, /) -> Value:
    check_stored(value, as_array(a).dtype, ())
    return NONE


@method(np.ndarray, "put", fills=2, **_WRITES)
def put_method(a: Value, indices: Value, values: Value, mode: Value = RAISE) -> Value:
    return put.result_type(a, indices, values, mode)


without_gradient(
    "it writes into its operand", [put, put_method, put_along_axis, putmask, place, copyto, fill_diagonal, fill]
)
