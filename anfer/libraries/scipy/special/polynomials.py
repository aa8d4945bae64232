# mypy: allow-untyped-defs, allow-untyped-calls
"""The orthogonal polynomials of scipy.special, as objects that can be evaluated."""

import numpy as np

from anfer import kit

special = kit.Library("scipy.special")


class orthopoly1d:
    def __call__(self, x):
        return np.multiply(x, kit.some_array(float, ()))


def _of_degree(n, monic=False):
    return orthopoly1d()


special.members |= dict.fromkeys(("legendre", "chebyt", "hermite", "hermitenorm", "laguerre"), _of_degree)


@special.code()
def genlaguerre(n, alpha, monic=False):
    return orthopoly1d()
