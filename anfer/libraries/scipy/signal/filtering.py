"""Filtering and resampling along an axis, from scipy.signal."""

import numpy as np

from anfer import kit
from anfer.kit import NONE, TRUE, UNKNOWN, Array, Const, Size, Value
from anfer.libraries.scipy.arguments import (
    F64,
    LAST,
    ONE,
    ZERO,
    DType,
    axis_of,
    complex_like,
    count,
    doubled,
    floating,
    is_complex,
    length_along,
    number,
    refuse_if,
    resized,
    vector,
)
from anfer.libraries.scipy.declaring import rule
from anfer.libraries.scipy.signal.design import sections, signal

_ODD, _PAD, _IIR, _INTERP = Const("odd"), Const("pad"), Const("iir"), Const("interp")


def _inexact(*operands: Value) -> DType:
    dtype = kit.promoted(*[kit.any_array(operand) for operand in operands if operand is not NONE])
    return dtype if dtype is not None and dtype.char in "fdFD" else None


def _taps(b: Value, a: Value) -> Size:
    """The length of the longer of a numerator and a denominator."""
    lengths = []
    for name, shape in (("b", kit.any_array(b).shape), ("a", kit.any_array(a).shape)):
        refuse_if(shape and len(shape) > 1, f"{name} must be a vector, not of shape {kit.show_shape(shape)}")
        lengths.append(UNKNOWN if shape is None else kit.product(shape))
    return kit.maximum(*lengths)


def _check_state(zi: Value, wanted: kit.Shape, stretching: tuple[int, ...] = ()) -> None:
    """Along the axes `stretching`, one state may serve all signals."""
    shape = kit.any_array(zi).shape
    if shape is not None and wanted is not None:
        problem = f"zi must have the shape {kit.show_shape(wanted)}, not {kit.show_shape(shape)}"
        refuse_if(len(shape) != len(wanted), problem)
        for axis, (size, needed) in enumerate(zip(shape, wanted)):
            if axis not in stretching or kit.equal(size, 1) is False:
                kit.same_size(size, needed, problem)


@rule(signal, "b a x | axis zi")
def lfilter(b: Value, a: Value, x: Value, axis: Value = LAST, zi: Value = NONE) -> Value:
    array, taps = kit.any_array(x), _taps(b, a)
    if kit.less(1, kit.product(kit.any_array(a).shape or ())):
        at = axis_of(array, axis, ValueError)
    else:
        at = axis_of(array, axis, np.exceptions.AxisError if zi is NONE else IndexError)
    filtered = Array(_inexact(b, a, x, zi), array.shape)
    if zi is NONE:
        return filtered
    state = resized(array, at, taps - 1)
    if zi is kit.ANY:  # it may be None
        raise kit.Unknown("whether there is a state is not known")
    _check_state(zi, state, tuple(other for other in range(len(state or ())) if other != at))
    return kit.tuple_of(filtered, Array(filtered.dtype, state))


@rule(signal, "sos x | axis zi")
def sosfilt(sos: Value, x: Value, axis: Value = LAST, zi: Value = NONE) -> Value:
    array, stages = kit.any_array(x), sections(sos)
    each = resized(array, axis_of(array, axis), 2)
    filtered, state = Array(_inexact(sos, x, zi), array.shape), each and (stages, *each)
    if zi is NONE:
        return filtered
    if zi is kit.ANY:
        raise kit.Unknown("whether there is a state is not known")
    _check_state(zi, state)
    return kit.tuple_of(filtered, Array(filtered.dtype, state))


@rule(signal, "b a")
def lfilter_zi(b: Value, a: Value) -> Value:
    return vector(_taps(b, a) - 1, F64 if _inexact(b, a) is F64 else None)


@rule(signal, "sos")
def sosfilt_zi(sos: Value) -> Value:
    return Array(_inexact(sos), (sections(sos), 2))


def _shown_length(x: Array, axis: int | None) -> str:
    return f"axis {axis} of the shape {kit.show_shape(x.shape)} has the length {length_along(x, axis)}"


def _check_padding(x: Array, axis: Value, padtype: Value, padlen: Value, default: Size, bound: str = "") -> None:
    at = axis_of(x, axis)
    if isinstance(padtype, Const) and padtype is not NONE:
        length, edge = length_along(x, at), default if padlen is NONE else count(padlen)
        bound = bound if padlen is NONE else ""
        problem = f"the signal must be longer than padlen, which is {bound}{edge}, but {_shown_length(x, at)}"
        if kit.less(edge, length) is False:
            raise kit.Fault(ValueError, "shape", problem, (length, edge))


@rule(signal, "b a x | axis padtype padlen method irlen")
def filtfilt(
    b: Value, a: Value, x: Value, axis: Value = LAST, padtype: Value = _ODD, padlen: Value = NONE, method: Value = _PAD
) -> Value:
    array = kit.any_array(x)
    if method is _PAD:
        _check_padding(array, axis, padtype, padlen, 3 * _taps(b, a))
    return Array(doubled(array) if _inexact(b, a) is F64 else None, array.shape)


@rule(signal, "sos x | axis padtype padlen")
def sosfiltfilt(sos: Value, x: Value, axis: Value = LAST, padtype: Value = _ODD, padlen: Value = NONE) -> Value:
    array = kit.any_array(x)
    # A section of the first order needs less padding, and the coefficients are not known.
    _check_padding(array, axis, padtype, padlen, 3 * (sections(sos) + 1), "at least ")
    return Array(doubled(array) if _inexact(sos) is F64 else None, array.shape)


@rule(signal, "x window_length polyorder | deriv delta axis mode cval")
def savgol_filter(x: Value, window_length: Value, polyorder: Value, axis: Value = LAST, mode: Value = _INTERP) -> Value:
    array, window, order = kit.any_array(x), count(window_length), count(polyorder)
    refuse_if(
        kit.less(order, window) is False,
        f"polyorder ({order}) must be less than window_length ({window})",
        code="value",
    )
    if mode is _INTERP and kit.less(length := length_along(array, at := axis_of(array, axis)), window):
        problem = f"window_length is {window}, but {_shown_length(array, at)}"
        raise kit.Fault(ValueError, "shape", problem, (length, window))
    return Array(array.dtype if array.dtype is None or array.dtype.char == "f" else F64, array.shape)


@rule(signal, "data | axis type bp overwrite_data")
def detrend(data: Value) -> Value:
    array = kit.any_array(data)
    axis_of(array, kit.INT)
    return Array(floating(array) if _inexact(data) else doubled(array) if _is_integer(array) else None, array.shape)


def _is_integer(array: Array) -> bool:
    return array.dtype is not None and array.dtype.kind in "iu"


def _rounded_up(size: Size, divisor: Size) -> Size:
    return (size + divisor - 1) // divisor if kit.less(0, divisor) else UNKNOWN


@rule(signal, "x num | t axis window domain")
def resample(x: Value, num: Value, t: Value = NONE, axis: Value = ZERO, domain: Value = NONE) -> Value:
    array, size = kit.any_array(x), kit.as_size(num, "the number of samples")
    dtype = floating(array) if domain in (NONE, Const("time")) else None
    at = 0 if len(array.shape or ()) == 1 else axis_of(array, axis, ValueError)
    resampled = Array(dtype, resized(array, at, size))
    if t is not NONE and len(kit.any_array(t).shape or ()) != 1:
        raise kit.Unknown("the times may be None, or not a vector")
    return resampled if t is NONE else kit.tuple_of(resampled, vector(size, doubled(kit.any_array(t))))


@rule(signal, "x up down | axis window padtype cval")
def resample_poly(x: Value, up: Value, down: Value, axis: Value = ZERO, window: Value = NONE) -> Value:
    array, more, fewer = kit.any_array(x), count(up), count(down)
    if kit.equal(more, fewer):
        return Array(array.dtype, array.shape)
    at, is_named = axis_of(array, axis), isinstance(window, Const) or getattr(window, "kind", None) is tuple
    dtype = _inexact(x) if not _is_integer(array) else F64 if kit.equal(more, fewer) is False else None
    return Array(dtype if is_named else None, resized(array, at, _rounded_up(length_along(array, at) * more, fewer)))


@rule(signal, "x q | n ftype axis zero_phase")
def decimate(
    x: Value, q: Value, n: Value = NONE, ftype: Value = _IIR, axis: Value = LAST, zero_phase: Value = TRUE
) -> Value:
    array, factor = kit.any_array(x), kit.as_size(q, "the factor")
    at = axis_of(array, axis)
    if ftype is _IIR and zero_phase is TRUE:
        _check_padding(array, axis, _ODD, NONE, 3 * ((8 if n is NONE else count(n)) + 1))
    dtype = F64 if _is_integer(array) else _inexact(x)
    return Array(
        dtype if isinstance(ftype, Const) else None, resized(array, at, _rounded_up(length_along(array, at), factor))
    )


@rule(signal, "h x | up down axis mode cval")
def upfirdn(h: Value, x: Value, up: Value = ONE, down: Value = ONE, axis: Value = LAST) -> Value:
    array, taps = kit.any_array(x), _taps(h, ONE)
    at = axis_of(array, axis) if len(array.shape or ()) == 1 and axis is LAST else None
    size = _rounded_up((length_along(array, at) - 1) * count(up) + taps, count(down))
    return Array(_inexact(h, x), resized(array, at, size if kit.less(0, length_along(array, at)) else UNKNOWN))


@rule(signal, "x | N axis")
def hilbert(x: Value, N: Value = NONE, axis: Value = LAST) -> Value:
    array = kit.any_array(x)
    refuse_if(is_complex(array), f"x must be real, not {kit.describe(array)}", code="type")
    at = axis_of(array, axis)
    return Array(complex_like(floating(array)), array.shape if N is NONE else resized(array, at, count(N)))


def _median(name: str, volume: Value = NONE, input: Value = NONE, kernel_size: Value = NONE) -> Value:
    array = kit.any_array(input if volume is NONE else volume)
    for size in map(number, kernel_size.items if isinstance(kernel_size, kit.Items) else [kernel_size]):
        refuse_if(size is not None and size % 2 == 0, f"kernel_size must be odd, not {size}", code="value")
    if name == "medfilt2d" and array.dtype is not None and array.dtype.char in "Bfd" and array.shape:
        kit.need_rank(array, 2, "the image", 2, ValueError)
    return Array(array.dtype, (1,) if array.shape == () else array.shape)


rule(signal, "volume | kernel_size", "medfilt")(_median)
rule(signal, "input | kernel_size", "medfilt2d")(_median)


@rule(signal, "im | mysize noise")
def wiener(im: Value) -> Value:
    array = kit.any_array(im)
    return Array(doubled(array), array.shape)
