"""Spectral estimates, from scipy.signal. A signal is cut into segments, and each is transformed."""

from collections.abc import Mapping

import numpy as np

from anfer import kit
from anfer.kit import NONE, TRUE, UNKNOWN, Array, Const, Size, Value
from anfer.libraries.scipy.arguments import (
    LAST,
    ZERO,
    axis_of,
    complex_like,
    count,
    is_complex,
    is_filled,
    is_set,
    length_along,
    of_rank,
    real,
    refuse_if,
    resized,
    vector,
)
from anfer.libraries.scipy.declaring import rule
from anfer.libraries.scipy.signal.design import signal

_DEFAULT_LENGTH, _ZEROS, _PSD = Const(256), Const("zeros"), Const("psd")
_SEGMENTS = "fs window nperseg noverlap nfft detrend"


class _Segments:
    """By default they overlap by their length over `fraction`."""

    def __init__(self, x: Array, options: Mapping[str, Value], fraction: int = 2) -> None:
        window, nperseg, noverlap, nfft = (
            options.get(name, NONE) for name in ("window", "nperseg", "noverlap", "nfft")
        )
        self.onesided = options.get("return_onesided", TRUE)
        if 0 in (x.shape or ()):
            raise kit.Unknown("the signal is empty")
        self.x, self.axis = x, axis_of(x, options.get("axis", LAST))
        self.total = length_along(x, self.axis)
        self.length = self._length(window, nperseg)
        self.overlap = self.length // fraction if noverlap is NONE else count(noverlap)
        self.points = self.length if nfft is NONE else count(nfft)
        self.dtype = complex_like(x.dtype)
        if is_filled(x):
            hint = f", the length of axis {self.axis} of {kit.show_shape(x.shape)}" * (self.length == self.total)
            problem = f"noverlap ({self.overlap}) must be less than nperseg ({self.length}{hint})"
            refuse_if(kit.less(self.overlap, self.length) is False, problem, code="value")
            problem = f"nfft ({self.points}) must be at least nperseg ({self.length})"
            refuse_if(kit.less(self.points, self.length), problem, code="value")

    def _length(self, window: Value, nperseg: Value) -> Size:
        if window is NONE or kit.scalar_kind(window) is str or getattr(window, "kind", None) is tuple:
            return kit.minimum(count(_DEFAULT_LENGTH if nperseg is NONE else nperseg), self.total)
        shape = kit.any_array(window).shape
        if shape is None or len(shape) != 1 or not is_filled(self.x):
            return UNKNOWN
        refuse_if(kit.less(self.total, shape[0]), f"the window ({shape[0]}) is longer than the signal ({self.total})")
        if nperseg is not NONE:
            kit.same_size(
                count(nperseg), shape[0], f"nperseg is {count(nperseg)}, but the window has {shape[0]} points"
            )
        return shape[0]

    def frequencies(self) -> Size:
        halves = kit.flag(self.onesided) and {True: False, False: True, None: None}[is_complex(self.x)]
        return UNKNOWN if halves is None else self.points // 2 + 1 if halves else self.points

    def result(self, *arrays: Array) -> Value:
        """An empty signal gives arrays of its own shape."""
        if is_filled(self.x):
            return kit.tuple_of(*arrays)
        empty = Array(np.dtype(float), self.x.shape)
        return kit.tuple_of(*[_either(array, empty) for array in arrays])

    def spectrum(self, is_real: bool = True) -> Value:
        size = self.frequencies()
        return self.result(
            vector(size), Array(real(self.dtype) if is_real else self.dtype, resized(self.x, self.axis, size))
        )

    def over_time(self, total: Size, is_real: bool) -> Value:
        """`total` is the length of the signal with its padding."""
        size, step = self.frequencies(), self.length - self.overlap
        times = (total - self.overlap) // step if kit.less(0, step) else UNKNOWN
        each = resized(self.x, self.axis, size)
        values = Array(real(self.dtype) if is_real else self.dtype, each and (*each, times))
        return self.result(vector(size), vector(times), values)


def _either(full: Array, empty: Array) -> Value:
    if full.shape is None or empty.shape is None or len(full.shape) != len(empty.shape):
        return kit.join_all([full, empty])
    shape = tuple(a if kit.equal(a, b) else UNKNOWN for a, b in zip(full.shape, empty.shape))
    return Array(full.dtype if full.dtype is empty.dtype else None, shape)


@rule(signal, f"x | {_SEGMENTS} return_onesided scaling axis average")
def welch(x: Value, **options: Value) -> Value:
    return _Segments(kit.any_array(x), options).spectrum()


@rule(signal, "x | fs window nfft detrend return_onesided scaling axis")
def periodogram(x: Value, **options: Value) -> Value:
    array, nfft = kit.any_array(x), options.get("nfft", NONE)
    total = length_along(array, axis_of(array, options.get("axis", LAST)))
    length = kit.integer(total if nfft is NONE else kit.minimum(total, count(nfft)))
    return _Segments(array, options | {"window": NONE, "nperseg": length, "noverlap": ZERO}).spectrum()


def _of_two(name: str, x: Value, y: Value, **options: Value) -> Value:
    first, second = kit.any_array(x), kit.any_array(y)
    if first.shape != second.shape or first.dtype is not second.dtype or not is_filled(first):
        raise kit.Unknown("the signals may be unlike")
    # The cross spectrum of an array with itself is real.
    return kit.join_all(map(_Segments(first, options).spectrum, (True, name == "coherence")))


rule(signal, f"x y | {_SEGMENTS} return_onesided scaling axis average", "csd")(_of_two)
rule(signal, f"x y | {_SEGMENTS} axis", "coherence")(_of_two)


@rule(signal, f"x | {_SEGMENTS} return_onesided scaling axis mode")
def spectrogram(x: Value, mode: Value = _PSD, **options: Value) -> Value:
    segments = _Segments(kit.any_array(x), options, fraction=8)
    return segments.over_time(segments.total, kit.constant(mode, "the mode") != "complex")


@rule(signal, f"x | {_SEGMENTS} return_onesided boundary padded axis scaling")
def stft(x: Value, boundary: Value = _ZEROS, padded: Value = TRUE, **options: Value) -> Value:
    segments = _Segments(kit.any_array(x), options)
    total, step = segments.total, segments.length - segments.overlap
    if kit.constant(boundary, "the boundary") is not None:
        total += segments.length // 2 * 2
    if is_set(padded):
        is_ordinary = kit.less(0, step) and kit.less(segments.overlap, 0) is False
        total += (segments.length - total) % step if is_ordinary else UNKNOWN
    return segments.over_time(total, is_real=False)


@rule(signal, "Zxx | fs window nperseg noverlap nfft input_onesided boundary")
def istft(
    Zxx: Value,
    nperseg: Value = NONE,
    noverlap: Value = NONE,
    nfft: Value = NONE,
    input_onesided: Value = TRUE,
    boundary: Value = TRUE,
) -> Value:
    array = kit.any_array(Zxx)
    kit.need_rank(array, 2, "the transform")
    if array.shape is None or len(array.shape) > 2 or not is_set(input_onesided):
        raise kit.Unknown("only the one-sided transform of one signal is described")
    bins, segments = array.shape
    length = 2 * (bins - 1) if nperseg is NONE else count(nperseg)
    step = length - (length // 2 if noverlap is NONE else count(noverlap))
    size = length + (segments - 1) * step - (length // 2 * 2 if is_set(boundary) else 0)
    size = size if kit.less(1, length) and kit.less(0, segments) else UNKNOWN
    dtype = real(array.dtype) if is_complex(array) else None
    return kit.tuple_of(vector(size), vector(size, dtype))


@rule(signal, "x y freqs * precenter normalize weights floating_mean")
def lombscargle(x: Value, y: Value, freqs: Value, normalize: Value = NONE) -> Value:
    (times,), (values,) = of_rank(x, 1, "x"), of_rank(y, 1, "y")
    kit.same_size(times, values, f"x has {times} points, but y has {values}")
    is_power = isinstance(normalize, Const) and normalize.value != "amplitude"
    (size,) = of_rank(freqs, 1, "freqs")
    if kit.ANY in (x, y) or not kit.less(1, size):
        raise kit.Unknown("the result may be masked, or squeezed")
    return vector(size, np.dtype(float) if is_power else None)
