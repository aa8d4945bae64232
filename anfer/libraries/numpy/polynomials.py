"""Polynomials as objects, which keep the shape of the points at which they are evaluated."""

# mypy: allow-untyped-defs, allow-untyped-calls
import numpy as np

from anfer import kit

numpy, polynomial = kit.Library("numpy"), kit.Library("numpy.polynomial")


@numpy.code()
class poly1d:
    def __init__(self, c_or_r):
        given = np.atleast_1d(kit.outline(c_or_r))
        if given.ndim > 1:
            kit.fail(ValueError, "the coefficients must have one axis, not the shape {}", given.shape)
        degree = len(kit.some_array(None, (None,)))  # leading zeros are dropped
        self._coefficients = kit.some_array(given.dtype, (degree + 1,))

    def __call__(self, val):
        return np.polyval(self._coefficients, val)

    def deriv(self, m=1):
        return poly1d(kit.some_array(None, (None,)))

    def __getattr__(self, name):
        return kit.unknown()  # nothing changes the shape of its values


class _Series:
    def __init__(self, coef, domain=None, window=None):
        kit.read(coef, domain, window)

    @classmethod
    def fit(cls, x, y, deg, domain=None, *, w=None):
        x, y = kit.outline(x), kit.outline(y)
        if len(x) != len(y):
            kit.fail(TypeError, "x has {} points, but y has {}", len(x), len(y))
        return cls(None)

    def __call__(self, arg):
        return kit.some_array(None, arg.shape) if kit.has_rank(arg) and arg.ndim else kit.read(arg)

    def deriv(self, m=1):
        return type(self)(None)

    def __getattr__(self, name):
        return kit.unknown()


for _name in ("Polynomial", "Chebyshev", "Legendre", "Hermite", "Laguerre"):
    polynomial.code()(type(_name, (_Series,), {}))
