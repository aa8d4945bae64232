import numpy as np


def main(x, k):
    c = np.arange(3)
    if k:
        c += x
    else:
        c[:2] = x
    return c


def inputs(rng):
    return [(rng.normal(size=3), k) for k in (True, False)]
