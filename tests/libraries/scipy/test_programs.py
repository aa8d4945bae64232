"""Live functions that call SciPy, in every form that a program takes."""

import functools
import pickle
import subprocess
import sys

import numpy as np
import pytest
import scipy.constants
import scipy.linalg
import scipy.special
from scipy import ndimage, signal
from scipy.fft import rfft
from scipy.linalg import inv
from scipy.special import digamma, erf

import anfer

X = np.random.default_rng(0).normal(size=(4, 4)) + 4 * np.eye(4)


def by_module(x):
    return scipy.special.erf(x) + scipy.special.erf(x) * scipy.constants.g


def by_name(x):
    return erf(x) + digamma(x) + inv(x, check_finite=False)


def transforms(x):
    return rfft(x * signal.windows.hann(4), axis=0)


def filters(x):
    b, a = signal.butter(2, 0.3)
    return ndimage.gaussian_filter(signal.lfilter(b, a, x), sigma=1)


def peaks(x):
    where, properties = signal.find_peaks(x.ravel(), height=0)
    return properties["peak_heights"][:, None] * where[0]


def fresh_results(x):
    first, second = inv(x), inv(x)
    first += 1
    return first * second


def with_out(x):
    y = x * 1
    before = y * 2
    erf(y, out=y)
    scipy.special.xlogy(y, 2.0, y)
    return before + y * 2


def with_output(x):
    y = np.zeros_like(x)
    before = y + 1
    same = ndimage.uniform_filter(x, 3, y)
    after = y + 1
    same *= 2
    return before + after + (y + 1)


def with_overwrite(x):
    y = np.asfortranarray(x @ x.T)
    before = y * 2
    scipy.linalg.cholesky(y, overwrite_a=True)
    return before - y * 2


def with_callback(x):
    seen = []

    def detrend(segments):
        seen.append(segments.sum())
        return segments

    signal.welch(x, nperseg=4, detrend=detrend)
    return x * len(seen)


def with_handler(x):
    try:
        return inv(x * 0)
    except np.linalg.LinAlgError:
        return x


TYPES = {
    by_module: "f64[4, 4]",
    by_name: "f64[4, 4]",
    transforms: "c128[3, 4]",
    filters: "f64[4, 4]",
    peaks: "f64[_, 1]",
    fresh_results: "f64[4, 4]",
    with_out: "f64[4, 4]",
    with_output: "f64[4, 4]",
    with_overwrite: "f64[4, 4]",
    with_callback: "f64[4, 4]",
    with_handler: "f64[4, 4]",
}


def forms_of(program):
    scope = {}
    exec(program.source, scope)
    return program, scope[program.graph.name], anfer.optimize(str(program)), pickle.loads(pickle.dumps(program))


@pytest.mark.parametrize(("function", "expected"), TYPES.items())
def test_same_bits(function, expected):
    assert str(anfer.infer(function, X).result) == expected
    for form in (anfer.jit(function), *forms_of(anfer.optimize(function, X))):
        assert form(X.copy()).tobytes() == function(X.copy()).tobytes()


def test_equal_calls_become_one():
    assert anfer.optimize(by_module, X).counts()["scipy.special.erf"] == 1


def likelihood(x):
    factor = scipy.linalg.cho_factor(x)
    return x[0] @ scipy.linalg.cho_solve(factor, x[1]) + scipy.special.logsumexp(scipy.special.gammaln(x))


def test_gradient_in_every_form():
    expected = anfer.grad(likelihood)(X)
    for form in forms_of(anfer.optimize(anfer.grad(likelihood), X)):
        np.testing.assert_array_equal(form(X), expected)


def test_gradient_of_text():
    np.testing.assert_allclose(anfer.grad(str(anfer.optimize(likelihood, X)))(X), anfer.grad(likelihood)(X))


def test_gradient_of_a_file(tmp_path):
    text = "from scipy import constants, special\ndef f(x):\n    return special.erf(x).sum() * constants.pi"
    (path := tmp_path / "model.py").write_text(text)
    command = [sys.executable, "-m", "anfer", "grad", f"{path}:f", "f64[N]"]
    scope = {}
    exec(subprocess.run(command, capture_output=True, text=True, check=True).stdout, scope)
    np.testing.assert_allclose(scope["f"](X[0]), 2 * np.sqrt(np.pi) * np.exp(-(X[0] ** 2)))


def inverse_by_module(x):
    return scipy.linalg.inv(x)


def inverse_by_name(x):
    return inv(x)


def test_patched_function(monkeypatch):
    early = anfer.jit(inverse_by_module)
    early(X)
    monkeypatch.setattr(scipy.linalg, "inv", functools.wraps(inv)(lambda a: a[0]))
    assert anfer.infer(inverse_by_module, X).result is not anfer.typeof(X)
    for function, form in [
        (inverse_by_module, early),
        *((f, anfer.jit(f)) for f in (inverse_by_module, inverse_by_name)),
    ]:
        np.testing.assert_array_equal(form(X), function(X))


def test_patch_by_the_analysed_code(monkeypatch):
    def patches(x):
        scipy.special.erf = np.sum
        return scipy.special.erf(x)

    monkeypatch.setattr(scipy.special, "erf", erf)
    assert anfer.jit(patches)(X) == X.sum()
