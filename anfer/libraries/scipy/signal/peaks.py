"""Finding and measuring peaks, from scipy.signal."""

import numpy as np

from anfer import kit
from anfer.kit import NONE, UNKNOWN, Value
from anfer.libraries.scipy.arguments import F64, INTP, number, of_rank, refuse_if, vector
from anfer.libraries.scipy.declaring import rule
from anfer.libraries.scipy.signal.design import signal

_PROMINENCES = {"prominences": F64, "left_bases": INTP, "right_bases": INTP}
# The properties that each condition has computed, in the order in which SciPy tests the conditions.
_PROPERTIES = {
    "plateau_size": dict.fromkeys(("plateau_sizes", "left_edges", "right_edges"), INTP),
    "height": {"peak_heights": F64},
    "threshold": dict.fromkeys(("left_thresholds", "right_thresholds"), F64),
    "prominence": _PROMINENCES,
    "width": _PROMINENCES | dict.fromkeys(("widths", "width_heights", "left_ips", "right_ips"), F64),
}


@rule(signal, "x | height threshold distance prominence width wlen rel_height plateau_size")
def find_peaks(
    x: Value,
    height: Value = NONE,
    threshold: Value = NONE,
    distance: Value = NONE,
    prominence: Value = NONE,
    width: Value = NONE,
    plateau_size: Value = NONE,
) -> Value:
    of_rank(x, 1, "x")
    gap = number(distance)
    refuse_if(gap is not None and gap < 1, f"distance must be at least 1, not {gap}", code="value")
    conditions = plateau_size, height, threshold, prominence, width
    if kit.ANY in conditions:  # which may be None
        return kit.tuple_of(vector(UNKNOWN, INTP), kit.ANY)
    found = {
        key: dtype
        for given, each in zip(conditions, _PROPERTIES.values())
        if given is not NONE
        for key, dtype in each.items()
    }
    properties = kit.Record(tuple(map(kit.Const, found)), tuple(vector(UNKNOWN, dtype) for dtype in found.values()))
    return kit.tuple_of(vector(UNKNOWN, INTP), properties)


def _measures(name: str, x: Value, peaks: Value) -> Value:
    of_rank(x, 1, "x")
    (size,) = of_rank(peaks, 1, "peaks")
    dtypes = _PROMINENCES.values() if name == "peak_prominences" else [F64] * 4
    return kit.tuple_of(*[vector(size, dtype) for dtype in dtypes])


rule(signal, "x peaks | wlen", "peak_prominences")(_measures)
rule(signal, "x peaks | rel_height prominence_data wlen", "peak_widths")(_measures)


@rule(signal, "vector widths * max_distances gap_thresh min_length min_snr noise_perc window_size")
def find_peaks_cwt() -> Value:
    return kit.join_all([vector(UNKNOWN, INTP), vector(0)])


@rule(signal, "data | axis order mode", "argrelmax argrelmin")
def _extrema(data: Value) -> Value:
    shape = kit.any_array(data).shape
    if not shape:
        raise kit.Unknown("the rank is not known")
    return kit.tuple_of(*[vector(UNKNOWN, INTP)] * len(shape))


@signal.code()
def argrelextrema(data, comparator, axis=0, order=1, mode="clip"):  # type: ignore[no-untyped-def]
    data = np.asarray(data)
    return np.nonzero(comparator(data, data))
