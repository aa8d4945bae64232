import numpy as np


def main(x, n):
    for i in range(n):
        if x[0, 0] > -99:
            x = x + np.ones(5)
    return x


def inputs(rng):
    return [(rng.normal(size=(2, 3)), 2)]
