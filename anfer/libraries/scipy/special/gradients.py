"""The gradients of scipy.special."""

import math
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from anfer import kit
from anfer.kit import over, times
from anfer.libraries.scipy.declaring import gradient
from anfer.libraries.scipy.special import functions  # noqa: F401  (it declares more members)
from anfer.libraries.scipy.special.ufuncs import special

sc = SimpleNamespace(**special.members)
_ROOT_PI, _ROOT_2PI = math.sqrt(math.pi), math.sqrt(2 * math.pi)


def _by_argument(numerator: Any, x: Any, limit: float) -> Any:
    """`numerator / x`, which has this limit at 0. The numerator is odd, so the slope there is 0."""
    return np.where(x == 0, limit, numerator / (x + (x == 0)))


def _trigamma(x: Any) -> Any:
    return sc.polygamma(1, x)


def _gamma_density(a: Any, x: Any) -> Any:
    return np.exp(sc.xlogy(a - 1, x) - x - sc.gammaln(a))


def _beta_density(a: Any, b: Any, x: Any) -> Any:
    return np.exp(sc.xlogy(a - 1, x) + sc.xlog1py(b - 1, -x) - sc.betaln(a, b))


def _normal_hazard(out: Any, x: Any) -> Any:
    """The normal density over its integral. By `erfcx` it does not cancel far to the left."""
    left = np.minimum(x, 0)
    return np.where(x < 0, 2 / sc.erfcx(left / -math.sqrt(2)), np.exp(-x * x / 2 - out)) / _ROOT_2PI


# For each operand the derivative, from the result and the operands. None where there is no closed form.
_DERIVATIVES: dict[str, tuple[Any, ...]] = {
    "expit": (lambda out, x: out * sc.expit(-x),),
    "log_expit": (lambda out, x: sc.expit(-x),),
    "logit": (lambda out, x: np.reciprocal(x * (1.0 - x)),),
    "erf": (lambda out, x: 2 / _ROOT_PI * np.exp(-x * x),),
    "erfc": (lambda out, x: -2 / _ROOT_PI * np.exp(-x * x),),
    "erfi": (lambda out, x: 2 / _ROOT_PI * np.exp(x * x),),
    "erfcx": (lambda out, x: 2 * x * out - 2 / _ROOT_PI,),
    "erfinv": (lambda out, x: _ROOT_PI / 2 * np.exp(out * out),),
    "erfcinv": (lambda out, x: -_ROOT_PI / 2 * np.exp(out * out),),
    "dawsn": (lambda out, x: 1 - 2 * x * out,),
    "ndtr": (lambda out, x: np.exp(-x * x / 2) / _ROOT_2PI,),
    "ndtri": (lambda out, x: _ROOT_2PI * np.exp(out * out / 2),),
    "log_ndtr": (_normal_hazard,),
    "gamma": (lambda out, x: out * sc.psi(x),),
    "gammaln": (lambda out, x: sc.psi(x),),
    "loggamma": (lambda out, x: sc.psi(x),),
    "psi": (lambda out, x: _trigamma(x),),
    "digamma": (lambda out, x: _trigamma(x),),
    "beta": (lambda out, a, b: out * (sc.psi(a) - sc.psi(a + b)), lambda out, a, b: out * (sc.psi(b) - sc.psi(a + b))),
    "betaln": (lambda out, a, b: sc.psi(a) - sc.psi(a + b), lambda out, a, b: sc.psi(b) - sc.psi(a + b)),
    "gammainc": (None, lambda out, a, x: _gamma_density(a, x)),
    "gammaincc": (None, lambda out, a, x: -_gamma_density(a, x)),
    "betainc": (None, None, lambda out, a, b, x: _beta_density(a, b, x)),
    "entr": (lambda out, x: -1 - np.log(x),),
    "xlogy": (lambda out, x, y: np.log(y), lambda out, x, y: over(x, y)),
    "xlog1py": (lambda out, x, y: np.log1p(y), lambda out, x, y: over(x, 1 + y)),
    "rel_entr": (lambda out, x, y: np.log(np.divide(x, y)) + 1, lambda out, x, y: -over(x, y)),
    "kl_div": (lambda out, x, y: np.log(np.divide(x, y)), lambda out, x, y: 1 - over(x, y)),
    "huber": (lambda out, delta, r: np.maximum(abs(r) - delta, 0), lambda out, delta, r: np.clip(r, -delta, delta)),
    "exp10": (lambda out, x: out * math.log(10),),
    "exp1": (lambda out, x: -np.exp(-x) / x,),
    "expi": (lambda out, x: np.exp(x) / x,),
    "i0": (lambda out, x: sc.i1(x),),
    "i1": (lambda out, x: (sc.i0(x) + sc.iv(2.0, x)) / 2,),
    "i0e": (lambda out, x: sc.i1e(x) - np.sign(x) * out,),
    "i1e": (lambda out, x: sc.i0e(x) - _by_argument(out, x, 0.5) - np.sign(x) * out,),
    "j0": (lambda out, x: -sc.j1(x),),
    "j1": (lambda out, x: (sc.j0(x) - sc.jv(2.0, x)) / 2,),
    "y0": (lambda out, x: -sc.y1(x),),
    "y1": (lambda out, x: sc.y0(x) - out / x,),
    "k0": (lambda out, x: -sc.k1(x),),
    "k1": (lambda out, x: -sc.k0(x) - out / x,),
    "jv": (None, lambda out, v, x: (sc.jv(v - 1.0, x) - sc.jv(v + 1.0, x)) / 2),
    "yv": (None, lambda out, v, x: (sc.yv(v - 1.0, x) - sc.yv(v + 1.0, x)) / 2),
    "iv": (None, lambda out, v, x: (sc.iv(v - 1.0, x) + sc.iv(v + 1.0, x)) / 2),
    "kv": (None, lambda out, v, x: (sc.kv(v - 1.0, x) + sc.kv(v + 1.0, x)) / -2),
}
_DERIVATIVES["jn"] = _DERIVATIVES["jv"]


def _scaled(derivative: Any, g: Any, out: Any, *operands: Any) -> Any:
    return times(g, derivative(out, *operands))


for _name, _derivatives in _DERIVATIVES.items():
    _rules: dict[int | str, Any] = {at: partial(_scaled, each) for at, each in enumerate(_derivatives) if each}
    special.members[_name].gradient = kit.Gradient(_rules, broadcasts=len(_derivatives) > 1)
for _name in ("cbrt", "exp2", "expm1", "log1p", "sinc"):
    special.members[_name].gradient = kit.Gradient({0: partial(kit.numpy_vjp, getattr(np, _name), 0)})
sc.polygamma.gradient = kit.Gradient({1: lambda g, out, n, x: times(g, sc.polygamma(n + 1, x))}, broadcasts=True)
gradient(sc.softplus, "x")(lambda position, g, out, x: times(g, sc.expit(x)))


@gradient(sc.softmax, "x")
def _softmax_vjp(position: int, g: Any, out: Any, x: Any, axis: Any = None) -> Any:
    weighted = times(g, out)
    return weighted - out * np.sum(weighted, axis, keepdims=True)


@gradient(sc.log_softmax, "x")
def _log_softmax_vjp(position: int, g: Any, out: Any, x: Any, axis: Any = None) -> Any:
    return g - times(np.sum(g, axis, keepdims=True), np.exp(out))


def _logsumexp_vjp(
    by_weights: bool,
    g: Any,
    out: Any,
    a: Any,
    axis: Any = None,
    b: Any = None,
    keepdims: Any = False,
    return_sign: Any = False,
) -> Any:
    terms = a if b is None else np.add(a, np.zeros_like(kit.array_term(b)))

    def spread(reduced: Any) -> Any:
        if not terms.ndim:
            return np.sum(reduced)
        return kit.numpy_vjp(np.sum, 0, reduced, reduced, terms, axis=axis, keepdims=keepdims)

    if return_sign:
        g, out = g[0] * out[1], out[0]
    if b is None:
        return times(spread(g), sc.softmax(terms, axis if terms.ndim else None))
    shares = times(spread(g), np.exp(terms - spread(out)))
    return shares if by_weights else times(shares, kit.array_term(b))


sc.logsumexp.gradient = kit.Gradient(
    {0: partial(_logsumexp_vjp, False), 2: partial(_logsumexp_vjp, True)}, broadcasts=True
)
