"""Designing filters, and their responses, from scipy.signal."""

from anfer import kit
from anfer.kit import FALSE, NONE, TRUE, UNKNOWN, Array, Const, Size, Value
from anfer.libraries.scipy.arguments import C128, F64, ONE, count, doubled, floating, number, refuse_if, vector
from anfer.libraries.scipy.declaring import rule

signal = kit.Library("scipy.signal")
_LOW, _BAND, _BA, _POINTS = Const("low"), Const("band"), Const("ba"), Const(512)
_PASSES_ZERO: dict[Value, bool] = {TRUE: True, FALSE: False, Const("highpass"): False, Const("bandstop"): True}
_ONE_EDGE = ("l", "low", "lowpass", "lp", "h", "high", "highpass", "hp")
_TWO_EDGES = ("band", "bandpass", "pass", "bp", "bs", "bandstop", "bands", "stop")


def _check_frequencies(edges: Value, fs: Value, what: str) -> None:
    """Those of a digital filter lie between 0 and the Nyquist frequency."""
    rate = 2 if fs is NONE else number(fs)
    for edge in map(number, edges.items if isinstance(edges, kit.Items) else [edges]):
        if edge is not None and rate is not None and not 0 < edge < rate / 2:
            limit = "1, as a fraction of the Nyquist frequency" if fs is NONE else f"fs/2, which is {rate / 2:g}"
            raise kit.Fault(ValueError, "value", f"{what} must be above 0 and below {limit}, but is {edge:g}")


def _iir(
    N: Value, Wn: Value, btype: Value = _LOW, analog: Value = FALSE, output: Value = _BA, fs: Value = NONE
) -> Value:
    edges, band = kit.any_array(Wn).shape, str(btype.value).lower() if isinstance(btype, Const) else None
    if kit.flag(analog) is False:
        _check_frequencies(Wn, fs, "a critical frequency")
    given = UNKNOWN if edges is None else kit.product(edges)
    if band in _ONE_EDGE:
        refuse_if(kit.less(1, given), f"a {band!r} filter has one critical frequency, not {given}")
    elif band in _TWO_EDGES:
        refuse_if(kit.less(given, 2), f"a {band!r} filter needs a start and a stop frequency")
    elif band is not None:
        raise kit.Fault(ValueError, "value", f"{band!r} is not a type of filter")
    poles = count(N) * (1 if band in _ONE_EDGE else 2 if band else UNKNOWN)
    match str(kit.constant(output, "the output")).lower():
        case "ba":
            return kit.tuple_of(vector(poles + 1 if kit.flag(analog) is False else UNKNOWN), vector(poles + 1))
        case "sos":
            return Array(F64, (kit.maximum((poles + 1) // 2, 1), 6))
        case "zpk":
            return kit.tuple_of(vector(UNKNOWN, None), vector(poles, None), kit.ANY)
    raise kit.Fault(ValueError, "value", f"output must be 'ba', 'sos' or 'zpk', not {kit.describe(output)}")


rule(signal, "N Wn | btype analog output fs", "butter")(_iir)
rule(signal, "N Wn | btype analog output norm fs", "bessel")(_iir)
rule(signal, "N rp Wn | btype analog output fs", "cheby1")(_iir)
rule(signal, "N rs Wn | btype analog output fs", "cheby2")(_iir)
rule(signal, "N rp rs Wn | btype analog output fs", "ellip")(_iir)


@rule(signal, "N Wn | rp rs btype analog ftype output fs")
def iirfilter(
    N: Value, Wn: Value, btype: Value = _BAND, analog: Value = FALSE, output: Value = _BA, fs: Value = NONE
) -> Value:
    return _iir(N, Wn, btype, analog, output, fs)


@rule(signal, "wp ws gpass gstop | analog ftype output fs")
def iirdesign(output: Value = _BA) -> Value:
    return _iir(kit.INT, kit.ANY, kit.STR, kit.BOOL, output)


@rule(signal, "wp ws gpass gstop | analog fs", "buttord cheb1ord cheb2ord ellipord")
def _order(wp: Value) -> Value:
    shape = kit.any_array(wp).shape
    return kit.tuple_of(kit.INT, kit.array(doubled(kit.any_array(wp)), shape) if shape in ((), (2,)) else kit.ANY)


@rule(signal, "ripple width")
def kaiserord() -> Value:
    return kit.tuple_of(kit.INT, kit.join_all([kit.FLOAT, kit.array(F64, ())]))


@rule(signal, "w0 Q | fs", "iirnotch iirpeak")
def _biquad() -> Value:
    return kit.tuple_of(vector(3), vector(3))


@rule(signal, "numtaps cutoff * width window pass_zero scale fs")
def firwin(numtaps: Value, cutoff: Value, pass_zero: Value = TRUE, fs: Value = NONE) -> Value:
    _check_frequencies(cutoff, fs, "a cutoff frequency")
    taps, edges = count(numtaps), kit.any_array(cutoff).shape
    passes_zero = _PASSES_ZERO.get(pass_zero)
    if passes_zero is not None and edges is not None and kit.equal(kit.product(edges) % 2, int(not passes_zero)):
        problem = f"a filter that passes the Nyquist frequency needs an odd number of taps, not {taps}"
        refuse_if(kit.equal(taps % 2, 0), problem, code="value")
    return vector(taps, F64 if floating(kit.any_array(cutoff)) is F64 else None)


def _fir(numtaps: Value) -> Value:
    return vector(count(numtaps))


rule(signal, "numtaps freq gain * nfreqs window antisymmetric fs", "firwin2")(_fir)
rule(signal, "numtaps bands desired * weight fs", "firls")(_fir)
rule(signal, "numtaps bands desired * weight type maxiter grid_density fs", "remez")(_fir)


def sections(sos: Value) -> Size:
    """The number of second-order sections."""
    shape = kit.any_array(sos).shape
    if shape is None:
        return UNKNOWN
    problem = f"sos must have the shape [sections, 6], not {kit.show_shape(shape)}"
    refuse_if(len(shape) not in (1, 2), problem)
    kit.same_size(shape[-1], 6, problem)
    return kit.product(shape[:-1])


def _response(frequencies: Value, *coefficients: Value) -> Value:
    """At so many frequencies, or at these."""
    shape = (count(frequencies),) if kit.size_of(frequencies) is not None else kit.any_array(frequencies).shape
    arrays = [kit.any_array(each) for each in coefficients]
    if shape is None or len(shape) != 1 or any(array.shape is None or len(array.shape) > 1 for array in arrays):
        return kit.tuple_of(Array(None, None), Array(None, None))
    is_double = all(
        array.dtype is not None and array.dtype.char in "dl" for array in [*arrays, kit.any_array(frequencies)]
    )
    is_counted = is_double and kit.size_of(frequencies) is not None
    return kit.tuple_of(Array(F64 if is_counted else None, shape), Array(C128 if is_double else None, shape))


@rule(signal, "b | a worN whole * fs include_nyquist")
def freqz(b: Value, a: Value = ONE, worN: Value = _POINTS) -> Value:
    return _response(_POINTS if worN is NONE else worN, b, a)


@rule(signal, "sos | worN whole fs", "sosfreqz freqz_sos")
def _freqz_sos(sos: Value, worN: Value = _POINTS) -> Value:
    sections(sos)
    return _response(_POINTS if worN is NONE else worN, vector(6, kit.any_array(sos).dtype))


@rule(signal, "b a | worN")
def freqs(b: Value, a: Value, worN: Value = NONE) -> Value:
    return _response(Const(200) if worN is NONE else worN, b, a)


@rule(signal, "system | w whole fs")
def group_delay(w: Value = _POINTS) -> Value:
    shape = kit.as_array(_response(_POINTS if w is NONE else w).parts[0]).shape
    return kit.tuple_of(Array(None, shape), Array(None, shape))


def _as_sections() -> Value:
    return Array(None, (UNKNOWN, 6))


rule(signal, "b a | pairing * analog", "tf2sos")(_as_sections)
rule(signal, "z p k | pairing * analog", "zpk2sos")(_as_sections)


@rule(signal, "b a")
def tf2zpk(b: Value) -> Value:
    if len(kit.any_array(b).shape or ()) != 1:
        raise kit.Unknown("the numerator may have several rows")
    return kit.tuple_of(vector(UNKNOWN, None), vector(UNKNOWN, None), kit.ANY)
