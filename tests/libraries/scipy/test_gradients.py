"""Gradients through scipy.special and scipy.linalg, against finite differences."""

import linecache

import numpy as np
import pytest
import scipy.fft
from scipy import linalg, special

import anfer
from anfer.libraries.scipy.special.gradients import _DERIVATIVES

RNG = np.random.default_rng(0)
DATA = {
    "p": RNG.uniform(0.1, 0.9, 3),
    "q": RNG.uniform(0.5, 2.5, (2, 3)),
    "t": 0.7,
    "x": RNG.normal(size=(2, 3)),
    "v": RNG.normal(size=3),
    "b": RNG.normal(size=(3, 2)),
    "a": RNG.normal(size=(3, 3)) * 0.4 + np.diag([3.0, 4, 5]),  # either triangle makes it positive definite
    "s": RNG.normal(size=(2, 3, 3)) * 0.4 + np.diag([3.0, 4, 5]),
}


def function_of(text):
    """A function of the variables that the text uses, and their values."""
    names = [name for name in DATA if name in compile(text, "", "eval").co_names]
    source, path = f"def f({', '.join(names)}):\n    return np.sum(np.sin({text}))\n", f"<{text}>"
    linecache.cache[path] = len(source), None, source.splitlines(True), path
    scope = {"np": np, "scipy": scipy, "linalg": linalg, "special": special, "__name__": __name__}
    exec(compile(source, path, "exec"), scope)
    return scope["f"], tuple(DATA[name] for name in names)


def _ufunc_call(name, derivatives):
    constants = ["1.5"] * derivatives.count(None)
    return f"special.{name}({', '.join([*constants, *'pq'[: len(derivatives) - len(constants)]])})"


TWICE = [
    *(_ufunc_call(name, derivatives) for name, derivatives in _DERIVATIVES.items()),
    *(f"special.{name}(p)" for name in ("cbrt", "exp2", "expm1", "log1p", "sinc", "softplus")),
    "special.erf(t) + special.gammaln(t) + special.xlogy(t, 2.0) + special.huber(1.0, t) + special.logit(t)",
    "special.log_ndtr(x) + special.i0e(x) + special.i1e(x) + special.expit([t, t, 1.0])",
    "special.polygamma(1, q)",
    "special.expit(v, out=np.empty(3))",
    "special.logsumexp(x)",
    "special.logsumexp(x, 1)",
    "special.logsumexp(x, axis=(0, 1), keepdims=True)",
    "special.logsumexp([t, 2 * t])",
    "special.logsumexp(v, axis=0, b=q)",
    "special.logsumexp(p, 1, x, return_sign=True)[0]",
    "special.softmax(x)",
    "special.softmax(x, axis=-1)",
    "special.log_softmax(x, 0)",
    "scipy.fft.fftshift(v) * np.arange(3)",
    "linalg.solve(a, v)",
    "linalg.solve(s, b, check_finite=False)",
    "linalg.solve(a, b, assume_a='pos')",
    "linalg.solve(a, v, lower=True, assume_a='sym')",
    "linalg.solve(a, v, transposed=True, assume_a='upper triangular')",
    "linalg.solve_triangular(a, v)",
    "linalg.solve_triangular(a, b, lower=True, trans='T')",
    "linalg.solve_triangular(a, b, 0, True, True)",
    "linalg.cho_solve(linalg.cho_factor(a), v)",
    "linalg.cho_solve(linalg.cho_factor(a, lower=True), b)",
    "linalg.cho_solve((a, True), v)",
    "linalg.cho_factor(a)[0]",
    "linalg.cholesky(a)",
    "linalg.cholesky(s, lower=True)",
    "linalg.inv(a)",
    "linalg.inv(a, assume_a='pos')",
    "linalg.det(a) / 50",
    "linalg.pinv(b)",
    "linalg.norm(v)",
    "linalg.norm(x)",
    "linalg.norm(x, 1)",
    "linalg.norm(x, axis=1, keepdims=True)",
    "linalg.expm(a / 5)",
    "linalg.eigh(a)[0] + linalg.eigh(a, lower=False)[1] ** 2",
    "linalg.eigh(a, eigvals_only=True) + linalg.eigvalsh(a, lower=False)",
    "linalg.svd(b, full_matrices=False)[0] ** 2 + linalg.svdvals(b) + linalg.svd(b, compute_uv=False)",
    "linalg.svd(a)[2] ** 2",
    "linalg.qr(b, mode='r')[0]",
    "linalg.qr(b, mode='economic')[0] + linalg.qr(a)[1][:, :2] + linalg.qr(a, mode='r')[0][:, 1:]",
    "linalg.block_diag(a, v, t, np.eye(2), [[t, 1.0]]) * np.arange(11)",
]
ONCE = [
    "linalg.lstsq(b, v)[0]",
    "linalg.lstsq(b, v)[1]",
    "linalg.lstsq(b, a)[1] + linalg.lstsq(b, a)[3][0]",
    "linalg.lstsq(x, b[:2])[0]",
]


@pytest.mark.parametrize("text", TWICE + ONCE)
def test_gradient(text):
    function, arguments = function_of(text)
    anfer.check_grads(function, arguments, order=1 if text in ONCE else 2)


REFUSED = {
    "special.gammainc(p, 1.0)": "no rule for its argument 1",
    "linalg.qr(b)[0]": "mode='economic'",
    "linalg.eigh(a, np.eye(3))[0]": "generalized",
    "linalg.eigh(a, subset_by_index=[0, 1])[0]": "has no gradient",
    "linalg.solve(a, v, assume_a='tridiagonal')": "tridiagonal",
    "linalg.solve(a, v, overwrite_b=True)": "solve",
    "linalg.pinv(a, rtol=0.9)": "has no gradient",
    "linalg.logm(a).real": "gradient",
}


@pytest.mark.parametrize(("text", "says"), REFUSED.items())
def test_refusal(text, says):
    function, arguments = function_of(text)
    with pytest.raises(anfer.AnferError, match=says):
        anfer.grad(function, tuple(range(len(arguments))))(*arguments)


EDGES = [
    (lambda x: special.log_ndtr(x), -1e9, 1e9),
    (lambda x: special.log_ndtr(x), 50.0, 0),
    (lambda x: special.expit(x), 50.0, np.exp(-50)),
    (lambda x: special.xlogy(0.0, x), 0.0, 0),
    (lambda x: special.i1e(x), 0.0, 0.5),
    (lambda x: special.logsumexp([x, 1e300, -np.inf]), 1e300, 0.5),
    (lambda x: np.where(x > 0, special.entr(x), 0.0)[()], 0.0, 0),
]


@pytest.mark.parametrize(("function", "x", "expected"), EDGES)
@np.errstate(all="ignore")
def test_gradient_at_an_extreme(function, x, expected):
    np.testing.assert_allclose(anfer.grad(function)(x), expected, rtol=1e-12)


@pytest.mark.parametrize("text", ["special.xlogy(2, p) + special.erf(p)", "linalg.det(a) + linalg.norm(v)"])
def test_single_precision(text):
    function, arguments = function_of(text)
    single = anfer.grad(function)(*[each.astype(np.float32) for each in arguments])
    assert single.dtype == np.float32
    np.testing.assert_allclose(single, anfer.grad(function)(*arguments), rtol=1e-3)


GENERAL = [
    "special.logsumexp(x[x > 0]) + special.softmax(x[x > 0]) + linalg.norm(x[x > 0]) + special.erf(x[x > 0])",
    "special.logsumexp(x, 1, q)",
    "linalg.solve(a, v) + linalg.cho_solve(linalg.cho_factor(a), v) + linalg.solve_triangular(a, v) + linalg.det(a)",
    "linalg.block_diag(a, b, v)",
    "linalg.expm(a) + linalg.qr(a)[1] + linalg.svd(a)[0] ** 2 + linalg.eigh(a)[0]",
    "linalg.lstsq(b, v)[0]",
]


@pytest.mark.parametrize("text", GENERAL)
def test_gradient_for_named_sizes(text):
    function, arguments = function_of(text)
    types = [anfer.spec(f"f64[{', '.join('MN'[size - 2] for size in each.shape)}]") for each in arguments]
    gradient = anfer.grad(function, tuple(range(len(arguments))))
    for general, specific in zip(anfer.optimize(gradient, *types)(*arguments), gradient(*arguments)):
        np.testing.assert_allclose(general, specific, atol=1e-12)
