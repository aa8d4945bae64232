import numpy as np


def main(x):
    a = np.exp(x)
    v = x[1:]
    v[0] = 3
    b = np.exp(x)
    c = np.exp(x)
    c[0] = 0
    return a, b, c, np.exp(x)


def inputs(rng):
    return [(rng.normal(size=3),)]
