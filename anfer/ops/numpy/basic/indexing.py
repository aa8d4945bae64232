"""Reading and writing arrays by subscript."""

import operator
from collections.abc import Sequence
from typing import Any

from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.values import NONE, Array, Value
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import PURE, VIEW, Effects, always
from anfer.ir.spelling import Syntax
from anfer.ir.traits import Trait
from anfer.ops.declare import differentiates, helper, primitive, without_gradient
from anfer.ops.numpy.basic.subscripts import Selection, check_stored, select, slice_length
from anfer.ops.numpy.common.operands import DType, as_array, as_shape
from anfer.ops.originals import np

__all__ = ["accumulate_at", "array_getitem", "array_setitem", "scatter", "selected", "slice_length"]

_WRITES_FIRST = Effects(writes=(0,))


def _selection(operands: Sequence[Value]) -> Selection:
    array, index = operands
    try:
        if isinstance(array, Array) and array.dtype is not None:
            return select(array, index)
    except (Fault, Unknown):
        pass
    return Selection(None, None)


def selected(dtype: DType, selection: Selection) -> Array:
    if dtype is None and selection.scalar is not False:
        raise Unknown("an element of an array of unknown dtype may be any object")
    return Array(dtype, selection.shape, selection.scalar)


@primitive(
    "getitem",
    "ndarray.__getitem__",
    operator.getitem,
    Syntax("getitem"),
    effects=lambda arguments: PURE if _selection(arguments.values).copies else VIEW,
    raises=lambda operands: not _selection(operands).safe,
    traits={Trait.SUBSCRIPT, Trait.REARRANGES},
)
def array_getitem(x: Value, index: Value) -> Value:
    array = as_array(x)
    return selected(array.dtype, select(array, index))


@differentiates(array_getitem)
def _(g: Any, out: Any, x: Any, index: Any) -> Any:
    return scatter(g, index, x.shape)


# Any array may be read-only, so a write may always raise.
@primitive(
    "setitem", "ndarray.__setitem__", operator.setitem, Syntax("setitem"), effects=_WRITES_FIRST, raises=always, fills=2
)
def array_setitem(x: Value, index: Value, value: Value) -> Value:
    array = as_array(x)
    if array.scalar and array.dtype is not None:
        raise Fault(TypeError, "type", f"{describe(x)} is a scalar, so it has no items to assign")
    check_stored(value, array.dtype, select(array, index).shape)
    if array.dtype is None and (value.holds_contents or value.holds_references):
        raise Unknown("an array of unknown dtype may keep the object")
    return NONE


def _scatter(g: Any, index: Any, shape: Any) -> Any:
    """Zeros, with `g` added at the index."""
    total = np.zeros(shape, np.asarray(g).dtype)
    for part in index if isinstance(index, tuple) else (index,):
        if isinstance(part, (np.ndarray, list, tuple, range)):
            np.add.at(total, index, g)
            return total
    total[index] = g
    return total


@helper(_scatter, raises=lambda operands: False)
def scatter(g: Value, index: Value, shape: Value) -> Value:
    return Array(as_array(g).dtype, as_shape(shape))


@differentiates(scatter)
def _(g: Any, out: Any, scattered: Any, index: Any, shape: Any) -> Any:
    return g[index]


def _accumulate_at(target: Any, index: Any, g: Any) -> None:
    """`target[index] += g`, where a position that is named twice gains twice."""
    for part in index if isinstance(index, tuple) else (index,):
        if isinstance(part, (np.ndarray, list, tuple, range)):
            np.add.at(target, index, g)
            return
    target[index] += g


@helper(_accumulate_at, effects=_WRITES_FIRST, raises=always)
def accumulate_at(target: Value, index: Value, g: Value) -> Value:
    return NONE


without_gradient("it is a write, which the transform reverses itself", [array_setitem, accumulate_at])
