"""Cutting an array into several along an axis."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from anfer import limits
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import (
    NONE,
    Array,
    Const,
    Items,
    Many,
    Opaque,
    Value,
    abstract,
    concrete,
    is_constant,
    size_of,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import Primitive
from anfer.ir.traits import Trait
from anfer.ops.array.shapes import blurred, with_size
from anfer.ops.declare import differentiates, function
from anfer.ops.numpy.basic.indexing import scatter
from anfer.ops.numpy.basic.subscripts import slice_length
from anfer.ops.numpy.common.conventions import VIEWS, ZERO, sequence_of, unless_fixed, unless_ranked, viewing
from anfer.ops.numpy.common.operands import as_axis, as_size, check_not_foreign, need_rank, result
from anfer.ops.numpy.gradients.pullbacks import at_axis, call, fixed, is_listed
from anfer.ops.originals import np


def _split_axis(axis: Value, rank: int) -> int | None:
    try:
        return as_axis(axis, rank)
    except Fault as fault:  # NumPy looks the axis up in the shape, so this is no `AxisError`
        raise Fault(IndexError if fault.code == "axis" else TypeError, fault.code, fault.message) from None


def _split(ary: Value, cuts: Value, axis: Value, evenly: bool) -> Value:
    if not isinstance(ary, Array):
        raise Unknown(f"{describe(ary)} is split")
    check_not_foreign(cuts)
    shape, at = ary.shape, None
    if shape is not None:
        at = _split_axis(axis, len(shape))
    size = UNKNOWN if shape is None or at is None else shape[at]

    def piece(length: Size) -> Value:
        return Array(ary.dtype, shape and with_size(shape, at, length))

    if isinstance(cuts, Opaque) and cuts.kind is range and is_constant(cuts):
        cuts = abstract(tuple(concrete(cuts))) if len(concrete(cuts)) <= limits.LISTED_ITEMS else cuts
    match cuts:
        case Items(_, items):
            spans = [Opaque(slice, (*ends, NONE)) for ends in pairwise((NONE, *items, NONE))]
            return Items(list, tuple(piece(slice_length(span, size)) for span in spans))
        case Many(_, _, count) | Array(_, (count,)):
            return sequence_of(list, piece(UNKNOWN), count + 1)
        case Const(float(number)) if number.is_integer():
            return _sections(piece, size, int(number), evenly)
    sections = size_of(cuts)
    if sections is None and isinstance(cuts, Const):
        raise Unknown(f"the number of sections is {describe(cuts)}")
    return Many(list, piece(UNKNOWN)) if sections is None else _sections(piece, size, sections, evenly)


def _sections(piece: Callable[[Size], Value], size: Size, count: Size, evenly: bool) -> Value:
    if sizes.less(0, count) is False:
        error = ZeroDivisionError if evenly and count == 0 else ValueError
        raise Fault(error, "value", f"the number of sections must be at least 1, not {count}")
    if evenly and sizes.equal(size % count, 0) is False:
        raise Fault(
            ValueError, "shape", f"an axis of size {size} does not split into {count} equal parts", (size, count)
        )
    if evenly or size % count == 0:
        return sequence_of(list, piece(size // count), count)
    if isinstance(count, int) and count <= limits.LISTED_ITEMS:
        return Items(list, tuple(piece((size + count - 1 - position) // count) for position in range(count)))
    return Many(list, piece(UNKNOWN), count)


def _rejoined(g: Any, ary: Any, cuts: Any, axis: Any) -> Any:
    whole = call(ary, np.concatenate, g, axis)
    if isinstance(cuts, int) or (is_listed(cuts) and _are_in_order(cuts)):
        return whole
    # Cuts that go backward give pieces that overlap.
    axis = fixed(axis, "the axis")
    sources = call(ary, np.concatenate, array_split(call(ary, np.arange, ary.shape[axis]), cuts))
    return scatter(whole, at_axis(axis, sources), ary.shape)


def _are_in_order(cuts: Sequence[Any]) -> bool:
    return len(cuts) < 2 or (all(isinstance(cut, int) and cut >= 0 for cut in cuts) and list(cuts) == sorted(cuts))


@function(np.split, effects=viewing, raises=unless_fixed, traits=VIEWS)
def split(ary: Value, indices_or_sections: Value, axis: Value = ZERO) -> Value:
    return _split(ary, indices_or_sections, axis, evenly=True)


@function(np.array_split, effects=viewing, raises=unless_ranked, traits=VIEWS)
def array_split(ary: Value, indices_or_sections: Value, axis: Value = ZERO) -> Value:
    return _split(ary, indices_or_sections, axis, evenly=False)


for _op in (split, array_split):
    differentiates(_op)(lambda g, out, ary, indices_or_sections, axis=0: _rejoined(g, ary, indices_or_sections, axis))


def _declare_split(real: Any, least_rank: int, axis: int) -> Primitive:
    @function(real, effects=viewing, raises=unless_fixed, traits=VIEWS)
    def op(ary: Value, indices_or_sections: Value) -> Value:
        rank = least_rank
        if isinstance(ary, Array) and ary.shape is not None:
            need_rank(ary, least_rank, real.__name__)
            rank = len(ary.shape)
        return _split(ary, indices_or_sections, Const(min(axis, rank - 1)), evenly=True)

    @differentiates(op)
    def _(g: Any, out: Any, ary: Any, indices_or_sections: Any) -> Any:
        return _rejoined(g, ary, indices_or_sections, min(axis, ary.ndim - 1))

    return op


hsplit = _declare_split(np.hsplit, 1, 1)
vsplit = _declare_split(np.vsplit, 2, 0)
dsplit = _declare_split(np.dsplit, 3, 2)


def _unstacked(x: Value, /, *, axis: Value = ZERO) -> Value:
    if not isinstance(x, Array) or x.dtype is None:
        raise Unknown(f"{describe(x)} is unstacked")
    need_rank(x, 1, "unstack")
    as_size(axis, "an axis")
    if x.shape is None or (at := as_axis(axis, len(x.shape))) is None:
        return Many(tuple, result(x.dtype, blurred(x.shape, -1)))
    return sequence_of(tuple, result(x.dtype, x.shape[:at] + x.shape[at + 1 :]), x.shape[at])


if hasattr(np, "unstack"):  # new in NumPy 2.1
    unstack = function(np.unstack, effects=viewing, raises=unless_ranked, traits={Trait.REARRANGES})(_unstacked)
    differentiates(unstack)(lambda g, out, x, axis=0: call(x, np.stack, g, axis))
