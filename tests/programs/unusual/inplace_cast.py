import numpy as np


def main(x, y):
    a = x
    a += y
    b = x[::2]
    b *= 2
    np.multiply(x, y, out=y)
    c = x.T
    c = c + 1
    t = (x,)
    t[0][1] = 9
    return a, b, c, y


def inputs(rng):
    return [(rng.normal(size=4).astype("f4"), rng.normal(size=4))]
