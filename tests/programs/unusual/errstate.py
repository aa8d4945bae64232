import numpy as np


def main(x):
    try:
        with np.errstate(divide="raise"):
            y = 1 / x
    except FloatingPointError:
        y = x
    return y


def inputs(rng):
    return [(np.array([1.0, s]),) for s in (0.0, 2.0)]
