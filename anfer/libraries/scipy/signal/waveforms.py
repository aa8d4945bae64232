"""Windows and test signals, from scipy.signal."""

from anfer import kit
from anfer.kit import NONE, Array, Const, Value
from anfer.libraries.scipy.arguments import F64, ZERO, count, floating, refuse_if, vector
from anfer.libraries.scipy.declaring import rule
from anfer.libraries.scipy.signal.design import signal

windows = kit.Library("scipy.signal.windows")
_FLOAT = Const(float)
_WINDOWS = {
    "M | sym": """barthann bartlett blackman blackmanharris bohman boxcar cosine flattop hamming hann nuttall
        parzen triang""",
    "M * sym": "lanczos",
    "M beta | sym": "kaiser",
    "M std | sym": "gaussian",
    "M p sig | sym": "general_gaussian",
    "M alpha | sym": "general_hamming",
    "M at | sym": "chebwin",
    "M | alpha sym": "tukey",
    "M | center tau sym": "exponential",
    "M | nbar sll norm sym": "taylor",
}


def _window(M: Value) -> Value:
    refuse_if(kit.less(count(M), 0), f"the length must not be negative, but is {count(M)}", code="value")
    return vector(count(M))


for _parameters, _names in _WINDOWS.items():
    rule(windows, _parameters, _names)(_window)
for _library in (signal, windows):
    rule(_library, "window Nx | fftbins", "get_window")(lambda Nx: _window(Nx))


def _waveform(
    t: Value, width: Value = ZERO, duty: Value = ZERO, f0: Value = ZERO, f1: Value = ZERO, phi: Value = ZERO
) -> Value:
    arrays = [kit.as_array(each) for each in (t, width, duty, f0, f1, phi)]
    shape = kit.broadcast(*[array.shape for array in arrays])
    return Array(F64 if floating(arrays[0]) is F64 else None, shape, False if shape else None)


rule(signal, "t | width", "sawtooth")(_waveform)
rule(signal, "t | duty", "square")(_waveform)
rule(signal, "t f0 t1 f1 | method phi vertex_zero", "chirp")(_waveform)


@rule(signal, "t | fc bw bwr tpr retquad retenv", converts=False)
def gausspulse(t: Value, retquad: Value = NONE, retenv: Value = NONE) -> Value:
    parts = 1 + sum(bool(kit.constant(option, "an option")) for option in (retquad, retenv))
    return _waveform(t) if parts == 1 else kit.tuple_of(*[_waveform(t)] * parts)


@rule(signal, "shape | idx dtype")
def unit_impulse(shape: Value, dtype: Value = _FLOAT) -> Value:
    return Array(kit.as_dtype(dtype, F64), kit.as_shape(shape))
