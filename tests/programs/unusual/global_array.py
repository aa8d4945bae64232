import numpy as np

W = np.arange(3.0)
BUF = np.zeros(3)


def main(x):
    BUF[:] = x * W
    return BUF.sum(), W[1:] * 1


def inputs(rng):
    return [(rng.normal(size=3),), (rng.normal(size=3),)]
