"""Packed bits and wrapped phases."""

from typing import Any

from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import FLOAT, NONE, Array, Const, Value, scalar_kind
from anfer.analysis.reporting.faults import Fault
from anfer.ir.primitive import always
from anfer.ops.array.shapes import Shape, with_size
from anfer.ops.declare import function, without_gradient
from anfer.ops.numpy.common.conventions import LAST, along
from anfer.ops.numpy.common.operands import as_array, as_size
from anfer.ops.numpy.common.probes import probed
from anfer.ops.numpy.gradients.pullbacks import differentiates_arrays
from anfer.ops.originals import np

BIG = Const("big")


def _packed_axis(real: Any, a: Value, axis: Value) -> tuple[Shape, int | None, Size]:
    array = as_array(a)
    probed(real, array)
    shape, index = along(Array(array.dtype, (1,)) if array.shape == () else array, axis)
    return shape, index, UNKNOWN if shape is None or index is None else shape[index]


@function(np.packbits, raises=always)
def packbits(a: Value, /, axis: Value = NONE, bitorder: Value = BIG) -> Value:
    shape, index, size = _packed_axis(np.packbits, a, axis)
    return Array(np.dtype(np.uint8), shape and with_size(shape, index, (size + 7) // 8))


@function(np.unpackbits, raises=always)
def unpackbits(a: Value, /, axis: Value = NONE, count: Value = NONE, bitorder: Value = BIG) -> Value:
    shape, index, size = _packed_axis(np.unpackbits, a, axis)
    bits = 8 * size if count is NONE else as_size(count, "the count")
    negative = count is not NONE and sizes.less(bits, 0)
    bits = UNKNOWN if negative is None else bits + 8 * size if negative else bits
    return Array(np.dtype(np.uint8), shape and with_size(shape, index, bits))


without_gradient("bits are integers", [packbits, unpackbits], constant=True)


@function(np.unwrap, raises=always)
def unwrap(p: Value, discont: Value = NONE, axis: Value = LAST, *, period: Value = FLOAT) -> Value:
    phases = as_array(p)
    if phases.shape == ():
        raise Fault(ValueError, "shape", "unwrap needs an array of rank 1 or more")
    as_size(axis, "an axis")
    along(phases, axis)
    kind = scalar_kind(period)
    return Array(
        probed(np.unwrap, phases, shape=(2,), period=kind(4)) if kind in (int, float) and kind else None, phases.shape
    )


@differentiates_arrays(unwrap, "p")
def _unwrap_vjp(position: int, g: Any, out: Any, p: Any, **options: Any) -> Any:
    return g
