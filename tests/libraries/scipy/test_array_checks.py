"""What `check` makes of SciPy's functions of arrays: exact types, and each error that a rule reports."""

import pytest
import scipy.constants

from anfer import kit
from anfer.libraries.scipy.constants import constants
from tests.libraries.oracle import Oracle

HEAD = """
    import numpy as np
    from scipy import constants, fft, fftpack, linalg, ndimage, signal, special
    x, v = np.sin(np.arange(1000.0)), np.arange(1.0, 4)
    a, m = np.eye(3) + 1, np.arange(15.0).reshape(5, 3) ** 2
    gray, rgb = np.ones((12, 16)), np.ones((12, 16, 3), np.uint8)
    b, den = signal.butter(4, 0.2)
    sos = signal.butter(4, 0.2, output="sos")
"""


@pytest.fixture
def oracle(tmp_path):
    return Oracle(tmp_path, HEAD)


EXACT = [
    "constants.k * v",
    "fft.rfft(x.astype('f4')), fft.irfft(fft.rfft(x)), fft.fft2(gray, (4, 6)), fft.dctn(rgb), fftpack.rfft(x)",
    "fft.rfftfreq(len(x), 0.1), fftpack.rfftfreq(10), fft.fftshift(gray)",
    "linalg.solve(a, v), linalg.inv(a.astype('f4')), linalg.det(a.astype('f4')), linalg.norm(v), linalg.norm(m)",
    "linalg.cho_solve(linalg.cho_factor(a), m.T), linalg.lu_solve(linalg.lu_factor(a), v), linalg.lu(m)",
    "linalg.svd(m), linalg.qr(m), linalg.qr(m, mode='r'), linalg.eigh(a, subset_by_index=[0, 1]), linalg.eigvals(a)",
    "linalg.lstsq(m, m)[0], linalg.pinv(m), linalg.expm(a), linalg.block_diag(a, m, 1), linalg.toeplitz([1, 2], v)",
    "special.erf(v), special.expit(1), special.jv(2, m), special.sici(v), special.logsumexp(m, 1), special.softmax(m)",
    "np.ones(special.comb(5, 2, exact=True)), special.factorial(v), special.jn_zeros(0, 4), special.roots_hermite(5)",
    *(f"special.{name}(2)(v)" for name in ("legendre", "chebyt", "hermite", "hermitenorm", "laguerre")),
    "special.genlaguerre(2, 1)(0.5)",
    "b, sos, signal.butter(3, [0.1, 0.2], 'band'), signal.firwin(11, 0.3), signal.freqz(b, den, 64)",
    "signal.filtfilt(b, den, x), signal.sosfilt(sos, x, zi=signal.sosfilt_zi(sos)), signal.savgol_filter(x, 5, 2)",
    "signal.decimate(x, 3), signal.resample(m, 9), signal.resample_poly(x, 2, 3), signal.hilbert(x)",
    "signal.convolve(x, v), signal.fftconvolve(x, v, 'valid'), signal.convolve2d(gray, a, 'same')",
    "signal.welch(x), signal.periodogram(x), signal.spectrogram(x), signal.istft(signal.stft(x)[2])",
    "signal.windows.hann(9), signal.get_window('hann', 8), signal.chirp(x, 1, 2, 3)",
    "signal.step(([1], [1, 2]))[0], signal.bode(signal.lti([1], [1, 2]), n=7)[0]",
    "ndimage.gaussian_filter(rgb, (1, 1, 0)), ndimage.sobel(rgb, output=float), ndimage.binary_erosion(gray)",
    "ndimage.zoom(rgb, (0.5, 1.3, 1)), ndimage.rotate(gray, 30), ndimage.map_coordinates(gray, [v, v])",
    "ndimage.label(gray), ndimage.center_of_mass(gray), ndimage.mean(gray, gray, [1, 2])",
    "ndimage.generic_filter(gray, np.std, size=3)",
    "from scipy.ndimage.filters import gaussian_filter; gaussian_filter(gray, 1)",
]


@pytest.mark.parametrize("case", EXACT)
def test_exact(oracle, case):
    oracle.exact(case)


SOUND = {
    "constants.physical_constants['electron mass'], constants.kibi": "((float, str, float), int)",
    "signal.find_peaks(x, height=0)": "(i64[_], {'peak_heights': f64[_]})",
    "signal.argrelextrema(gray, np.greater)": "(i64[_], i64[_])",
    "linalg.lstsq(m, m[:, 0])[1]": "f64 | f64[0]",
    "linalg.sqrtm(a)": "c128[3, 3] | f64[3, 3]",
    "special.erf.nin": "Any",
    "signal.step(signal.TransferFunction([1], [1, 2]), N=7)[1].shape": "(7,)",
    "signal.impulse(([1], [1, 2]), T=v)[1].shape": "(3,)",
    "signal.lsim(([1], [1, 2]), v, v)[1].shape": "(3,)",
    "[each.shape for each in signal.cont2discrete((a, a[:, :2], m, m[:, :2]), 1)[:4]]": (
        "[(3, 3), (3, 2), (5, 3), (5, 2)]"
    ),
    "signal.step(([[1], [2]], [1, 2]))[1]": "Any",
    "s = signal.lti([1], [1, 2]); s.step()[1].shape, s.impulse(N=4)[1].shape": "((100,), (4,))",
    "s = signal.lti([1], [1, 2]); s.output(v, v)[1].shape, s.bode(v)[2].shape": "((3,), (3,))",
}


@pytest.mark.parametrize(("case", "expected"), SOUND.items())
def test_sound(oracle, case, expected):
    oracle.sound(case, expected)


FAILS = {
    "fft.rfft(x * 1j)": "a real signal is needed",
    "fft.fft(x, axis=1)": "axis 1 is out of range",
    "fft.fft(x, norm='unit')": "norm must be one of",
    "linalg.inv(m)": "inv: a square matrix is needed, not the shape [5, 3]",
    "linalg.svd(v)": "a matrix is needed",
    "linalg.expm(m)": "a square matrix is needed",
    "linalg.solve(a, m)": "incompatible: 3 is not 5",
    "linalg.cho_solve(a, v)": "must be a pair",
    "linalg.solve_banded((1, 1), m, v)": "l + u + 1 is 3, but ab has 5 rows",
    "linalg.solve_continuous_are(a, m, a, a)": "b must have the shape [3, 3]",
    "linalg.qr(m, mode='reduced')": "mode must be one of",
    "linalg.eigh(a, np.eye(2))": "a and b must have one shape",
    "linalg.eigh(a, subset_by_index=[0, 3])": "there are only 3",
    "linalg.eigh_tridiagonal(v, v)": "one more element",
    "linalg.orthogonal_procrustes(m, m.T)": "the shapes of A and B differ",
    "linalg.diagsvd(v, 5, 4)": "has 4 singular values, not 3",
    "special.xlogy(m, m.T)": "do not broadcast",
    "special.erf(m, out=v)": "the shape of the output",
    "special.softmax(v, axis=1)": "axis 1 is out of range",
    "special.roots_legendre(0)": "positive integer",
    "signal.butter(2, 40)": "below 1",
    "signal.butter(2, 50, fs=100)": "below fs/2, which is 50",
    "signal.butter(2, [0.1, 0.2])": "one critical frequency",
    "signal.butter(2, 0.1, 'band')": "a start and a stop",
    "signal.butter(2, 0.1, 'notch')": "not a type of filter",
    "signal.butter(2, 0.1, output='ab')": "output must be",
    "signal.firwin(10, 0.2, pass_zero=False)": "odd number of taps",
    "signal.sosfilt(b, x)": "[sections, 6]",
    "signal.lfilter(m, den, x)": "b must be a vector",
    "signal.lfilter(b, den, x, zi=b)": "zi must have the shape [4], not [5]",
    "signal.filtfilt(b, den, x[:15])": "padlen, which is 15",
    "signal.sosfiltfilt(sos, x[:, None])": "axis 1 of the shape [1000, 1]",
    "signal.decimate(x[:27], 2)": "padlen, which is 27",
    "signal.savgol_filter(v, 5, 2)": "window_length is 5",
    "signal.savgol_filter(x, 3, 3)": "polyorder",
    "signal.resample(x, len(x) / 2)": "must be an integer",
    "signal.hilbert(x * 1j)": "must be real",
    "signal.medfilt(x, 4)": "must be odd",
    "signal.medfilt2d(rgb)": "rank 2",
    "signal.convolve(gray, v)": "same number of axes",
    "signal.convolve2d(rgb, a)": "rank 2",
    "signal.correlate2d(m, m.T, 'valid')": "at least as large",
    "signal.convolve(x, v, 'equal')": "mode must be one of",
    "signal.welch(x[:100], nperseg=256, noverlap=128)": "less than nperseg (100",
    "signal.stft(x, nfft=64)": "nfft (64)",
    "signal.spectrogram(v, window=x)": "longer than the signal",
    "signal.welch(x, window=v, nperseg=4)": "the window has 3 points",
    "signal.istft(x)": "rank 2 or more",
    "signal.lombscargle(x, v, v)": "x has 1000 points",
    "signal.find_peaks(m)": "rank 1",
    "signal.find_peaks(x, distance=0.5)": "at least 1",
    "signal.find_peaks(x)[1]['peak_heights']": "peak_heights",
    "signal.windows.hann(-1)": "must not be negative",
    "ndimage.gaussian_filter(rgb, (1, 1))": "sigma has 2 values",
    "ndimage.convolve(rgb, a)": "same number of axes",
    "ndimage.convolve1d(gray, a)": "rank 1",
    "ndimage.median_filter(gray)": "a size or a footprint",
    "ndimage.sobel(gray, output=m)": "the output must have the shape [12, 16]",
    "ndimage.rotate(v, 30)": "rank 2 or more",
    "ndimage.affine_transform(rgb, np.eye(2))": "does not transform",
    "ndimage.map_coordinates(gray, m)": "a row for each of 2 axes",
    "ndimage.label(gray, np.ones((5, 5)))": "the size 3",
    "ndimage.sum(gray, m, 1)": "do not broadcast",
}


@pytest.mark.parametrize(("case", "says"), FAILS.items())
def test_fails(oracle, case, says):
    oracle.fails(case, says)


def test_constants_have_their_types():
    kinds = {name: kit.scalar_kind(value) for name, value in constants.members.items() if kit.scalar_kind(value)}
    assert kinds == {name: type(getattr(scipy.constants, name)) for name in kinds}
