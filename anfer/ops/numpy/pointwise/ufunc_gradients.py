"""The gradients of the ufuncs. Python's operators share them, so operands may be Python floats."""

from collections.abc import Callable, Sequence
from typing import Any

from anfer.ops.declare import differentiates, without_gradient
from anfer.ops.numpy.basic.ufuncs import UFUNCS
from anfer.ops.numpy.gradients.gradient_ops import absorbing_multiply, larger_share, over, times
from anfer.ops.originals import math, np

LN2, LN10 = math.log(2), math.log(10)
Rule = Callable[..., Any]


def _power_by_base(g: Any, out: Any, x: Any, y: Any) -> Any:
    if isinstance(y, int | float) and (y == 0 or y >= 1):
        return np.zeros_like(g) if y == 0 else g if y == 1 else times(g * y, x if y == 2 else x ** (y - 1))
    if isinstance(y, int | float):
        return times(g * y, np.power(x, y - 1))
    y = np.stack(y) if isinstance(y, Sequence) else y
    return times(g, absorbing_multiply(y, np.power(x, y - 1)))


def _power_by_exponent(g: Any, out: Any, x: Any, y: Any) -> Any:
    if isinstance(x, int | float) and x > 0:
        return times(g, out * math.log(x))
    # With a base of zero, the derivative by the exponent is zero.
    x = np.stack(x) if isinstance(x, Sequence) else x
    return times(g, out * np.log(x + (x == 0), dtype=out.dtype))


def _ignoring_nan(share: Any, g: Any, other: Any) -> Any:
    return np.where(np.isnan(other), g, share)


def _by_squared_radius(g: Any, factor: Any, y: Any, x: Any) -> Any:
    radius = np.hypot(x, y)
    return over(times(g, over(factor, radius)), radius)


_UNARY: dict[np.ufunc, Rule] = {
    np.positive: lambda g, out, x: g,
    np.conjugate: lambda g, out, x: g,
    np.negative: lambda g, out, x: -g,
    np.absolute: lambda g, out, x: times(g, np.sign(x)),
    np.fabs: lambda g, out, x: times(g, np.sign(x)),
    np.square: lambda g, out, x: times(g * 2, x),
    np.sqrt: lambda g, out, x: over(g * 0.5, out),
    np.cbrt: lambda g, out, x: over(g, 3 * out * out),
    np.reciprocal: lambda g, out, x: -times(g, out * out),
    np.exp: lambda g, out, x: times(g, out),
    np.exp2: lambda g, out, x: times(g * LN2, out),
    np.expm1: lambda g, out, x: times(g, np.exp(x)),
    np.log: lambda g, out, x: over(g, x),
    np.log2: lambda g, out, x: over(g, x * LN2),
    np.log10: lambda g, out, x: over(g, x * LN10),
    np.log1p: lambda g, out, x: over(g, 1 + x),
    np.sin: lambda g, out, x: times(g, np.cos(x)),
    np.cos: lambda g, out, x: -times(g, np.sin(x)),
    np.tan: lambda g, out, x: times(g, 1 + out * out),
    np.arcsin: lambda g, out, x: over(g, np.sqrt((1 - x) * (1 + x))),
    np.arccos: lambda g, out, x: -over(g, np.sqrt((1 - x) * (1 + x))),
    np.arctan: lambda g, out, x: over(g, 1 + x * x),
    np.sinh: lambda g, out, x: times(g, np.cosh(x)),
    np.cosh: lambda g, out, x: times(g, np.sinh(x)),
    np.tanh: lambda g, out, x: times(g, 1 - out * out),
    np.arcsinh: lambda g, out, x: over(g, np.hypot(x, 1)),
    np.arccosh: lambda g, out, x: over(g, np.sqrt((x - 1) * (x + 1))),
    np.arctanh: lambda g, out, x: over(g, (1 - x) * (1 + x)),
    **dict.fromkeys((np.deg2rad, np.radians), lambda g, out, x: g * (math.pi / 180)),
    **dict.fromkeys((np.rad2deg, np.degrees), lambda g, out, x: g * (180 / math.pi)),
    np.modf: lambda g, out, x: g[0],
    np.frexp: lambda g, out, x: np.ldexp(g[0], -out[1]),
}

_BINARY: dict[np.ufunc, tuple[Rule, ...]] = {
    np.add: (lambda g, out, x, y: g, lambda g, out, x, y: g),
    np.subtract: (lambda g, out, x, y: g, lambda g, out, x, y: -g),
    np.multiply: (lambda g, out, x, y: times(g, y), lambda g, out, x, y: times(g, x)),
    np.divide: (lambda g, out, x, y: over(g, y), lambda g, out, x, y: -times(over(g, y), out)),
    np.power: (_power_by_base, _power_by_exponent),
    np.float_power: (_power_by_base, _power_by_exponent),
    np.maximum: (lambda g, out, x, y: larger_share(g, x, y), lambda g, out, x, y: larger_share(g, y, x)),
    np.minimum: (lambda g, out, x, y: larger_share(g, y, x), lambda g, out, x, y: larger_share(g, x, y)),
    np.fmax: (
        lambda g, out, x, y: _ignoring_nan(larger_share(g, x, y), g, y),
        lambda g, out, x, y: _ignoring_nan(larger_share(g, y, x), g, x),
    ),
    np.fmin: (
        lambda g, out, x, y: _ignoring_nan(larger_share(g, y, x), g, y),
        lambda g, out, x, y: _ignoring_nan(larger_share(g, x, y), g, x),
    ),
    np.remainder: (lambda g, out, x, y: g, lambda g, out, x, y: -times(g, np.floor_divide(x, y))),
    np.divmod: (lambda g, out, x, y: g[1], lambda g, out, x, y: -times(g[1], out[0])),
    np.fmod: (lambda g, out, x, y: g, lambda g, out, x, y: times(g, np.rint((out - x) / y))),
    np.hypot: (lambda g, out, x, y: over(times(g, x), out), lambda g, out, x, y: over(times(g, y), out)),
    np.arctan2: (
        lambda g, out, y, x: _by_squared_radius(g, x, y, x),
        lambda g, out, y, x: -_by_squared_radius(g, y, y, x),
    ),
    np.logaddexp: (lambda g, out, x, y: times(g, np.exp(x - out)), lambda g, out, x, y: times(g, np.exp(y - out))),
    np.logaddexp2: (lambda g, out, x, y: times(g, np.exp2(x - out)), lambda g, out, x, y: times(g, np.exp2(y - out))),
    np.copysign: (lambda g, out, x, y: times(g, np.sign(x * np.sign(out))), lambda g, out, x, y: np.zeros_like(g)),
    np.heaviside: (lambda g, out, x, y: np.zeros_like(g), lambda g, out, x, y: np.where(np.equal(x, 0), g, 0)),
    np.nextafter: (lambda g, out, x, y: g, lambda g, out, x, y: np.zeros_like(g)),
    np.ldexp: (lambda g, out, x, y: np.ldexp(g, y),),
}


def _taking_options(rule: Rule) -> Rule:
    """These options change no derivative. `out=` and `where=` would, so a rule does not take them."""

    def with_options(*args: Any, dtype: Any = None, casting: Any = None, order: Any = None, subok: Any = None) -> Any:
        return rule(*args)

    return with_options


for _ufunc, _op in UFUNCS.items():
    _rules = (_UNARY[_ufunc],) if _ufunc in _UNARY else _BINARY.get(_ufunc, ())
    for _position, _rule in enumerate(_rules):
        differentiates(_op, _position, broadcasts=_ufunc.nin > 1)(_taking_options(_rule))
    if not _rules and not any(loop[-1] == "d" for loop in _ufunc.types):
        without_gradient("its result is an integer or a truth value", [_op], constant=True)

_STEPS = (np.floor, np.ceil, np.trunc, np.rint, np.sign, np.floor_divide, np.spacing)
without_gradient("it is constant between its steps", [UFUNCS[ufunc] for ufunc in _STEPS], constant=True)
