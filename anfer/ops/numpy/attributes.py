"""What an array tells of itself, and its copies as arrays and as Python values."""

from typing import Any

from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import describe, dtype_name
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import (
    ANY,
    INT,
    NONE,
    Array,
    Const,
    Items,
    Many,
    Scalar,
    Value,
    integer,
    tuple_of,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import METADATA, VIEW, always, never
from anfer.ir.traits import Trait
from anfer.ops.declare import attribute, differentiates, function, method, without_gradient
from anfer.ops.numpy.basic.indexing import scatter
from anfer.ops.numpy.basic.subscripts import select
from anfer.ops.numpy.common.conventions import (
    axis_list,
    check_order,
    element_count,
    is_plain_array,
    measuring,
    rearranged,
    sequence_of,
    unless_fixed,
    unless_ranked,
)
from anfer.ops.numpy.common.operands import ARRAY_DTYPE, DType, as_array, as_dtype
from anfer.ops.numpy.gradients.pullbacks import call, count_of, pulls_back
from anfer.ops.originals import np

_PYTHON_KINDS = {"b": bool, "i": int, "u": int, "f": float, "c": complex}


def _shape(a: Value) -> Value:
    shape = as_array(a).shape
    return Many(tuple, INT) if shape is None else tuple_of(*map(integer, shape))


def _ndim(a: Value) -> Value:
    shape = as_array(a).shape
    return INT if shape is None else Const(len(shape))


def _size(a: Value, axis: Value = NONE) -> Value:
    array = as_array(a)
    if axis is NONE or array.shape is None:
        return integer(element_count(array))
    axes = axis_list(axis, len(array.shape))
    return INT if axes is None else integer(sizes.product(array.shape[each] for each in axes))


def _item_bytes(a: Value) -> Size:
    dtype = as_array(a).dtype
    return UNKNOWN if dtype is None else dtype.itemsize


def _dtype(a: Value) -> Value:
    dtype = as_array(a).dtype
    return ARRAY_DTYPE if dtype is None else Const(dtype)


def _strides(a: Value) -> Value:
    shape = as_array(a).shape
    return Many(tuple, INT) if shape is None else tuple_of(*[INT] * len(shape))


_MEASURING = frozenset({Trait.MEASURES, Trait.EXACT})
_MEASURES = {"shape": _shape, "ndim": _ndim, "size": _size, "dtype": _dtype}
_LAYOUT = {
    "strides": _strides,
    "itemsize": lambda a: integer(_item_bytes(a)),
    "nbytes": lambda a: integer(_item_bytes(a) * element_count(as_array(a))),
}
without_gradient(
    "it does not depend on the elements",
    [
        *[attribute(np.ndarray, name, effects=METADATA, raises=never)(rule) for name, rule in _LAYOUT.items()],
        *[
            attribute(np.ndarray, name, effects=METADATA, raises=never, traits=_MEASURING)(rule)
            for name, rule in _MEASURES.items()
        ],
        *[
            function(getattr(np, name), effects=measuring, raises=unless_ranked, traits=_MEASURING)(_MEASURES[name])
            for name in ("shape", "ndim", "size")
        ],
    ],
    constant=True,
)


@function(np.copy, raises=unless_ranked, traits={Trait.REARRANGES, Trait.DENSE})
def copy(a: Value, order: Value = NONE, subok: Value = NONE) -> Value:
    check_order(order)
    array = as_array(a)
    return Array(array.dtype, array.shape)


@method(np.ndarray, "copy", raises=unless_ranked, traits={Trait.REARRANGES, Trait.DENSE})
def copy_method(a: Value, order: Value = NONE) -> Value:
    check_order(order)
    array = as_array(a)
    return rearranged(array, array.shape)


@pulls_back(copy, copy_method)
def _(g: Any, out: Any, a: Any, **named: Any) -> Any:
    return g


@method(np.ndarray, "view", effects=VIEW, raises=lambda operands: len(operands) > 1)
def view(a: Value, dtype: Value | None = None) -> Value:
    array = as_array(a)
    if dtype is None or dtype is Const(np.ndarray):
        return rearranged(array, array.shape)
    target = as_dtype(dtype)
    if target is None:
        raise Unknown("the view may be of another class")
    if array.dtype is not None and array.dtype.itemsize == target.itemsize:
        return Array(target, array.shape, array.scalar)
    if not array.shape:
        return Array(target, array.shape, array.scalar)
    length = array.shape[-1] * _item_bytes(a)
    if sizes.equal(length % target.itemsize, 0) is False:
        raise Fault(ValueError, "shape", f"the last axis of {describe(a)} does not divide into {dtype_name(target)}")
    return Array(target, (*array.shape[:-1], length // target.itemsize))


@differentiates(view)
def _(g: Any, out: Any, a: Any, dtype: Any = None) -> Any:
    if out.dtype != a.dtype:
        raise Unknown("a view as another dtype has no gradient")
    return g


def _python_value(dtype: DType) -> Value:
    return ANY if dtype is None else Scalar(_PYTHON_KINDS[dtype.kind])


@method(
    np.ndarray, "item", raises=lambda operands: len(operands) > 1 or unless_fixed(operands), traits={Trait.REARRANGES}
)
def item(a: Value, *position: Value) -> Value:
    array = as_array(a)
    count = element_count(array)
    index = position[0] if len(position) == 1 else tuple_of(*position)
    if index is tuple_of():
        if sizes.clash(count, 1):
            raise Fault(ValueError, "shape", f"item() needs an array of one element, not {describe(a)}", (count, 1))
        return array.known or _python_value(array.dtype)
    flat_index = not isinstance(index, Items) or len(index.items) == 1
    if index is not ANY and not isinstance(index, Many):
        select(Array(array.dtype, (count,)) if flat_index else array, index)
    return _python_value(array.dtype)


@differentiates(item)
def _(g: Any, out: Any, a: Any, *position: Any) -> Any:
    index = position[0] if len(position) == 1 and isinstance(position[0], tuple) else position
    if len(index) > 1:
        return scatter(g, index, a.shape)
    return scatter(g, index[0] if index else 0, (count_of(a),)).reshape(a.shape)


@method(np.ndarray, "tolist", raises=lambda operands: not is_plain_array(operands[0]), traits={Trait.REARRANGES})
def tolist(a: Value) -> Value:
    array = as_array(a)
    if array.shape is None:
        raise Unknown("the array's rank is not known")
    nested = array.known or _python_value(array.dtype)
    for size in reversed(array.shape):
        nested = sequence_of(list, nested, size)
    return nested


@differentiates(tolist)
def _(g: Any, out: Any, a: Any) -> Any:
    return call(a, np.array, g).reshape(a.shape)


@method(np.ndarray, "tobytes", raises=always)
def tobytes(a: Value, order: Value = NONE) -> Value:
    return Scalar(bytes)


without_gradient("it gives no array of numbers", [tobytes])
