"""`np.fft`. NumPy loads it lazily, and so do we."""

from __future__ import annotations

from typing import Any

from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import ANY, NONE, Array, Const, Value, scalar_kind, tuple_of
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import BY_KEY, Primitive, always
from anfer.ops.array.shapes import broadcast
from anfer.ops.declare import differentiates, function, without_gradient
from anfer.ops.numpy.common.conventions import FLOAT64, LAST, check_option
from anfer.ops.numpy.common.normal_forms import axis_or_last, normalizes
from anfer.ops.numpy.common.operands import as_array, as_size, as_sizes, result
from anfer.ops.numpy.common.outputs import stored, writes_out
from anfer.ops.numpy.common.probes import probed
from anfer.ops.numpy.gradients.pullbacks import differentiates_arrays
from anfer.ops.originals import np

LAST_TWO, UNIT = tuple_of(Const(-2), LAST), Const(1.0)
HALVING = frozenset({"rfft", "ihfft", "rfft2", "rfftn"})
DOUBLING = frozenset({"irfft", "hfft", "irfft2", "irfftn"})


def _transformed(name: str, array: Array, steps: list[tuple[Size, Size | None]], norm: Value, out: Value) -> Value:
    """Each step is an axis and its number of points, if that is given. Only the last is real on one side."""
    check_option(norm, "norm", None, "backward", "ortho", "forward")
    dtype = probed(getattr(np.fft, name.rstrip("2n") if len(steps) == 1 else name), array, shape=(2, 2))
    if array.shape is None:
        return stored(Array(dtype, None), out)
    shape = list(array.shape)
    for number, (axis, points) in enumerate(steps, 1):
        if not isinstance(axis, int):
            return stored(Array(dtype, (UNKNOWN,) * len(shape)), out)
        if not -len(shape) <= axis < len(shape):
            raise Fault(IndexError, "axis", f"axis {axis} is out of range for an array of rank {len(shape)}")
        last = number == len(steps)
        if points is None:
            points = 2 * (shape[axis] - 1) if last and name in DOUBLING else shape[axis]
        if sizes.less(points, 1):
            raise Fault(ValueError, "value", f"{name} needs at least one point, not {points}")
        shape[axis] = points // 2 + 1 if last and name in HALVING else points
    return stored(Array(dtype, tuple(shape)), out, stretches=True)


def _along_one(name: str) -> Primitive:
    @function(getattr(np.fft, name), effects=writes_out, raises=always)
    def transform(a: Value, n: Value = NONE, axis: Value = LAST, norm: Value = NONE, out: Value = NONE) -> Value:
        points = None if n is NONE else as_size(n, "the number of points")
        return _transformed(name, as_array(a), [(as_size(axis, "an axis"), points)], norm, out)

    normalizes(BY_KEY[f"numpy.fft.{name}"], axis=axis_or_last)
    return transform


def _along_several(name: str) -> Primitive:
    default = LAST_TWO if name.endswith("2") else NONE

    @function(getattr(np.fft, name), effects=writes_out, raises=always)
    def transform(a: Value, s: Value = NONE, axes: Value = default, norm: Value = NONE, out: Value = NONE) -> Value:
        array = as_array(a)
        if NONE in s.parts or ANY in (s, axes):
            raise Unknown("the transform's shape is not known")
        lengths = None if s is NONE else as_sizes(s)
        implied = array.shape if s is NONE else lengths
        chosen = as_sizes(axes, "an axis") if axes is not NONE else implied and tuple(range(-len(implied), 0))
        if not chosen or (s is not NONE and lengths is None) or len(set(chosen)) < len(chosen):
            raise Unknown("the axes of the transform are not known")
        if lengths is not None and len(lengths) != len(chosen):
            raise Fault(ValueError, "value", f"{name} is given {len(lengths)} sizes for {len(chosen)} axes")
        if lengths is not None and -1 in lengths:
            raise Unknown("a size of the transform is -1")
        return _transformed(name, array, list(zip(chosen, lengths or [None] * len(chosen))), norm, out)

    return transform


without_gradient(
    "a Fourier transform takes or gives complex values",
    [
        *map(_along_one, ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]),
        *(_along_several(stem + rank) for stem in ["fft", "ifft", "rfft", "irfft"] for rank in "2n"),
    ],
)


def _shift(real: Any, inverse: Any) -> None:
    @function(real, raises=always)
    def shift(x: Value, axes: Value = NONE) -> Value:
        array = as_array(x)
        for axis in (axes is not NONE and as_sizes(axes, "an axis")) or ():
            if array.shape is not None and isinstance(axis, int) and not -len(array.shape) <= axis < len(array.shape):
                raise Fault(IndexError, "axis", f"axis {axis} is out of range for an array of rank {len(array.shape)}")
        return Array(array.dtype, array.shape)

    @differentiates_arrays(shift, "x")
    def _(position: int, g: Any, out: Any, x: Any, axes: Any = None) -> Any:
        return inverse(g, axes)


_shift(np.fft.fftshift, np.fft.ifftshift)
_shift(np.fft.ifftshift, np.fft.fftshift)


def _frequencies(real: Any, halves: bool) -> None:
    @function(real, raises=always)
    def frequencies(n: Value, d: Value = UNIT, device: Value = NONE) -> Value:
        if scalar_kind(n) is float:
            raise Fault(ValueError, "type", f"the number of points must be an integer, not {describe(n)}")
        points = as_size(n, "the number of points")
        spacing = as_array(d)
        dtype = None if spacing.dtype is None else np.result_type(FLOAT64, spacing.dtype)
        return result(dtype, broadcast((sizes.maximum(points // 2 + 1 if halves else points, 0),), spacing.shape))

    @differentiates(frequencies, "d", broadcasts=True)
    def _(g: Any, out: Any, n: Any, d: Any, device: Any = None) -> Any:
        return -g * out / d


_frequencies(np.fft.fftfreq, halves=False)
_frequencies(np.fft.rfftfreq, halves=True)
