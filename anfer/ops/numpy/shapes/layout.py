"""An array as it lies in memory: `flat` and `flags`."""

import operator
from typing import Any

from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.values import BOOL, NONE, Array, Opaque, Value, scalar_kind, size_of
from anfer.analysis.reporting.faults import Unknown
from anfer.ir.primitive import WORLD, Effects, always, never
from anfer.ir.spelling import Syntax
from anfer.ir.traits import Trait
from anfer.ops.declare import attribute, function, primitive, without_gradient
from anfer.ops.numpy.basic.indexing import selected
from anfer.ops.numpy.basic.subscripts import select
from anfer.ops.numpy.common.conventions import element_count, is_slice
from anfer.ops.numpy.common.operands import as_array
from anfer.ops.originals import np

FLAGS = type(np.empty(0).flags)
FLAG_NAMES = ("aligned", "c_contiguous", "contiguous", "f_contiguous", "fortran", "owndata", "writeable")
# Each `flat` is an iterator with a position of its own, which indexing resets, so none may be merged or moved.
_ITERATES = Effects(aliases=(0,), world=True)
# The layout must stay as it is, so to the optimizer the question counts as a write.
_OBSERVES = Effects(writes=(0,), aliases=(0,), world=True)
_GET, _SET = Syntax("getitem"), Syntax("setitem")


@attribute(np.ndarray, "flat", effects=_ITERATES, raises=never)
def flat(a: Value) -> Value:
    """The iterator's one part is the array as it presents it."""
    array = as_array(a)
    return Opaque(np.flatiter, (Array(array.dtype, (element_count(array),)),))


@primitive(
    "getitem", "flatiter.__getitem__", operator.getitem, _GET, effects=WORLD, raises=always, traits={Trait.REARRANGES}
)
def flat_getitem(elements: Value, index: Value) -> Value:
    integers = isinstance(index, Array) and index.dtype is not None and index.dtype.kind in "iu" and index.shape
    plain = integers or is_slice(index) or (size_of(index) is not None and scalar_kind(index) is not bool)
    if not (plain and elements.parts):
        raise Unknown(f"flat is indexed by {describe(index)}")
    array = as_array(elements.parts[0])
    return selected(array.dtype, select(array, index))


@primitive(
    "setitem", "flatiter.__setitem__", operator.setitem, _SET, effects=Effects(writes=(0,)), raises=always, fills=2
)
def flat_setitem(elements: Value, index: Value, value: Value) -> Value:
    """The value is repeated or cut to fit, so any shape will do."""
    if not elements.parts or as_array(elements.parts[0]).dtype is None:
        raise Unknown("an array of unknown dtype may keep the objects that it is given")
    as_array(value)
    return NONE


@attribute(np.ndarray, "flags", effects=_OBSERVES, raises=never)
def flags(a: Value) -> Value:
    return Opaque(FLAGS)


def _answer(*operands: Value) -> Value:
    return BOOL


_READS: dict[str, Any] = {"effects": WORLD, "raises": always}
without_gradient("elements that go through `flat` are not followed; use `ravel`", [flat, flat_getitem, flat_setitem])
without_gradient(
    "it does not depend on the elements",
    [
        flags,
        function(np.isfortran, effects=_OBSERVES, raises=always)(_answer),
        primitive("getitem", f"{FLAGS.__name__}.__getitem__", operator.getitem, _GET, **_READS)(_answer),
        *[attribute(FLAGS, name, **_READS)(_answer) for name in FLAG_NAMES],
    ],
    constant=True,
)
