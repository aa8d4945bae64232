from contextlib import contextmanager

import numpy as np


@contextmanager
def neg(x):
    x *= -1
    yield
    x *= -1


def main(x):
    a = np.exp(x)
    with neg(x):
        b = np.exp(x)
    with neg(x):
        pass
    return a, b, np.exp(x)


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]
