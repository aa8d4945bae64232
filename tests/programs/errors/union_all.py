import numpy as np


def main(x, k):
    y = x if k else x[0]
    return y @ np.ones(7)


def inputs(rng):
    return [(rng.normal(size=(2, 3)), k) for k in (True, False)]
