"""scipy.fft, and its forerunner scipy.fftpack."""

from typing import Any

import numpy as np

from anfer import kit
from anfer.kit import NONE, UNKNOWN, Array, Value
from anfer.libraries.scipy.arguments import F64, LAST, DType, complex_like, is_complex, real
from anfer.libraries.scipy.declaring import gradient, rule

fft, fftpack = kit.Library("scipy.fft"), kit.Library("scipy.fftpack")
_LAST_TWO, _UNIT = kit.tuple_of(kit.Const(-2), LAST), kit.Const(1.0)
_HINTS = "norm overwrite_x workers"


def _precision(x: Array) -> DType:
    if x.dtype is None:
        return None
    return np.result_type(x.dtype, np.float32) if x.dtype.kind in "fc" else F64


def _shape(twin: str, x: Array, points: Value, axes: Value, exception: type[Exception]) -> kit.Shape:
    """That of NumPy's transform. `exception` is SciPy's for an axis out of range."""
    try:
        return kit.as_array(kit.numpy_type(getattr(np.fft, twin), Array(F64, x.shape), points, axes)).shape
    except kit.Fault as fault:
        if fault.code == "value" and twin.startswith(("irfft", "hfft")):
            raise kit.Unknown("SciPy makes a signal of one point where NumPy makes none") from None
        if fault.code == "type" and twin[-1] in "2n":
            raise kit.Fault(ValueError, fault.code, fault.message) from None
        message = fault.message.removeprefix(f"{twin} ")
        raise kit.Fault(exception if fault.code == "axis" else fault.exception, fault.code, message) from None


def _fourier(name: str, x: Value, points: Value, axes: Value, norm: Value) -> Value:
    array = kit.any_array(x)
    kit.check_option(norm, "norm", None, "backward", "ortho", "forward")
    if name.startswith(("rfft", "ihfft")) and is_complex(array):
        raise kit.Fault(TypeError, "type", f"a real signal is needed, not {kit.describe(array)}")
    dtype = (real if name.startswith(("irfft", "hfft")) else complex_like)(_precision(array))
    return Array(dtype, _shape(name, array, points, axes, ValueError if name[-1] in "2n" else IndexError))


@rule(fftpack, "x | n axis overwrite_x", "fft ifft")
def _packed_fourier(name: str, x: Value, n: Value = NONE, axis: Value = LAST) -> Value:
    return _fourier(name, x, n, axis, NONE)


@rule(fft, f"x | n axis {_HINTS}", "fft ifft rfft irfft hfft ihfft")
def _along_one(name: str, x: Value, n: Value = NONE, axis: Value = LAST, norm: Value = NONE) -> Value:
    return _fourier(name, x, n, axis, norm)


def _along_several(default: Value) -> Any:
    def infer(
        name: str, x: Value, s: Value = NONE, shape: Value = NONE, axes: Value = default, norm: Value = NONE
    ) -> Value:
        return _fourier(name, x, shape if s is NONE else s, axes, norm)

    return infer


for _suffix, _default in [("2", _LAST_TWO), ("n", NONE)]:
    _names = f"fft{_suffix} ifft{_suffix}"
    rule(fft, f"x | s axes {_HINTS}", f"{_names} rfft{_suffix} irfft{_suffix}")(_along_several(_default))
    rule(fftpack, "x | shape axes overwrite_x", _names)(_along_several(_default))


def _real_along_one(x: Value, n: Value = NONE, axis: Value = LAST) -> Value:
    """As many coefficients as points. `fftpack.rfft` packs the real and imaginary parts into them."""
    array = kit.any_array(x)
    return Array(_precision(array), _shape("fft", array, n, axis, IndexError))


def _real_along_several(x: Value, s: Value = NONE, shape: Value = NONE, axes: Value = NONE) -> Value:
    array = kit.any_array(x)
    return Array(_precision(array), _shape("fftn", array, shape if s is NONE else s, axes, ValueError))


rule(fft, f"x | type n axis {_HINTS} orthogonalize", "dct idct dst idst")(_real_along_one)
rule(fft, f"x | type s axes {_HINTS} * orthogonalize", "dctn idctn dstn idstn")(_real_along_several)
rule(fftpack, "x | type n axis norm overwrite_x", "dct idct dst idst")(_real_along_one)
rule(fftpack, "x | n axis overwrite_x", "rfft irfft")(_real_along_one)
rule(fftpack, "x | type shape axes norm overwrite_x", "dctn idctn dstn idstn")(_real_along_several)


def _frequencies(name: str, n: Value, d: Value = _UNIT) -> Value:
    return kit.numpy_type(getattr(np.fft, name), n, d)


def _shifted(name: str, x: Value, axes: Value = NONE) -> Value:
    return kit.numpy_type(getattr(np.fft, name), x, axes)


def _declare_shift(library: kit.Library, name: str) -> None:
    op = rule(library, "x | axes", name, fresh=True)(_shifted)
    gradient(op, "x")(lambda *args, **options: kit.numpy_vjp(getattr(np.fft, name), *args, **options))


for _library in (fft, fftpack):
    rule(_library, "n | d", "fftfreq rfftfreq" if _library is fft else "fftfreq")(_frequencies)
    _declare_shift(_library, "fftshift")
    _declare_shift(_library, "ifftshift")


@rule(fftpack, "n | d")
def rfftfreq(n: Value, d: Value = _UNIT) -> Value:
    return _frequencies("fftfreq", kit.integer(kit.as_size(n)), d)


@rule(fft, "target | real")
def next_fast_len() -> Value:
    return kit.integer(UNKNOWN)


rule(fftpack, "target", "next_fast_len")(lambda: kit.integer(UNKNOWN))
