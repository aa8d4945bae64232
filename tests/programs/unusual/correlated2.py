import numpy as np


def main(x, k):
    w = None
    if k:
        w = np.ones(3)
    if k:
        x = x @ w
    return x.sum()


def inputs(rng):
    return [(rng.normal(size=(2, 3)), k) for k in (True, False)]
