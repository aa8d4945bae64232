"""Polynomials as objects, held against NumPy."""

from tests.libraries.tables import table_tests

HEAD = """
    import numpy as np
    from numpy.polynomial import Chebyshev, Hermite, Laguerre, Legendre, Polynomial
    x, A = np.linspace(0, 1, 9), np.ones((2, 3))
"""
EXACT = ["p = np.poly1d(np.polyfit(x, x, 2)); print(p); p(A), p([1, 2]), p(0.5), np.poly1d([1, 2])(x)"]
SOUND = {
    "np.poly1d([1, 2]).deriv()(x).shape, Polynomial([1, 2])(A).shape": "((9,), (2, 3))",
    **{f"{name}.fit(x, x, 2).deriv()(A).shape": "(2, 3)" for name in ("Chebyshev", "Hermite", "Laguerre", "Legendre")},
    "np.poly1d([1, 2], True)(x)": "Any",
}
FAILS = {"np.poly1d(np.polyfit(x, x[:, None], 1))": "one axis", "Polynomial.fit(x, x[1:], 1)": "9 points, but y has 8"}

test_exact, test_sound, test_fails = table_tests(HEAD, EXACT, SOUND, FAILS)
