"""Convolution and correlation, from scipy.signal."""

from anfer import kit
from anfer.kit import NONE, UNKNOWN, Array, Const, Size, Value
from anfer.libraries.scipy.arguments import INTP, count, is_filled, of_rank, refuse_if, vector
from anfer.libraries.scipy.declaring import rule
from anfer.libraries.scipy.signal.design import signal

_FULL = Const("full")


def _length(first: Size, second: Size, mode: Value) -> Size:
    kit.check_option(mode, "mode", "full", "same", "valid")
    valid = kit.maximum(first, second) - kit.minimum(first, second) + 1
    lengths: dict[Value, Size] = {_FULL: first + second - 1, Const("same"): first, Const("valid"): valid}
    return lengths.get(mode, UNKNOWN)


def _shape(first: kit.Shape, second: kit.Shape, mode: Value, stretches: bool = False) -> kit.Shape:
    """If it `stretches`, an axis of length 1 is broadcast, which `valid` allows in either operand."""
    if first is None or second is None:
        known = first or second
        return known and (first if first and mode is Const("same") else (UNKNOWN,) * len(known))
    shapes = f"{kit.show_shape(first)} and {kit.show_shape(second)}"
    refuse_if(len(first) != len(second), f"the inputs must have the same number of axes, but have the shapes {shapes}")
    if mode is Const("valid"):
        pairs = [(a, b) for a, b in zip(first, second) if not stretches or kit.less(1, kit.minimum(a, b))]
        crosses = any(kit.less(a, b) for a, b in pairs) and any(kit.less(b, a) for a, b in pairs)
        refuse_if(crosses, f"for mode='valid' one input must be at least as large along every axis, unlike {shapes}")
    return tuple(_length(a, b, mode) for a, b in zip(first, second))


def _operands(in1: Value, in2: Value) -> tuple[Array, Array]:
    first, second = kit.any_array(in1), kit.any_array(in2)
    if first.shape in ((), None) and second.shape in ((), None):
        raise kit.Unknown("two numbers are just multiplied")
    if any(0 in (array.shape or ()) for array in (first, second)):
        raise kit.Unknown("an input is empty")
    return first, second


@rule(signal, "in1 in2 | mode method", "convolve correlate")
def _direct_or_fourier(in1: Value, in2: Value, mode: Value = _FULL, method: Value = NONE) -> Value:
    first, second = _operands(in1, in2)
    if method not in (NONE, Const("auto"), Const("direct")) and not is_filled(first, second):
        raise kit.Unknown("an input may be empty")
    return Array(kit.promoted(first, second), _shape(first.shape, second.shape, mode, stretches=method is Const("fft")))


@rule(signal, "in1 in2 | mode axes", "fftconvolve oaconvolve")
def _fourier(in1: Value, in2: Value, mode: Value = _FULL, axes: Value = NONE) -> Value:
    first, second = _operands(in1, in2)
    dtype = kit.promoted(first, second)
    is_kept = dtype is not None and (dtype.char in "dD" or (dtype.char in "fF" and first.dtype is second.dtype))
    known_mode = mode if axes is NONE or mode is Const("same") else kit.STR
    result = Array(dtype if is_kept else None, _shape(first.shape, second.shape, known_mode, stretches=True))
    # An empty input of any rank gives an empty vector.
    return result if is_filled(first, second) else kit.join_all([result, vector(0)])


@rule(signal, "in1 in2 | mode boundary fillvalue", "convolve2d correlate2d")
def _planar(in1: Value, in2: Value, mode: Value = _FULL) -> Value:
    shape = _shape(of_rank(in1, 2, "the first input"), of_rank(in2, 2, "the second input"), mode)
    return Array(kit.promoted(kit.any_array(in1), kit.any_array(in2)), shape)


@rule(signal, "in1_len in2_len | mode")
def correlation_lags(in1_len: Value, in2_len: Value, mode: Value = _FULL) -> Value:
    is_whole = kit.size_of(in1_len) is not None and kit.size_of(in2_len) is not None
    first, second = count(in1_len), count(in2_len)
    size = _length(first, second, mode) if kit.less(0, kit.minimum(first, second)) else UNKNOWN
    return vector(size, INTP if is_whole else None)
