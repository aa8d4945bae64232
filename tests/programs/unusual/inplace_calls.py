import numpy as np


def main(x, i):
    y = np.zeros(3)
    np.add.at(y, i, 1)
    x.sort()
    z = np.empty(3)
    np.exp(x, z)
    np.copyto(y, z, where=y > 1)
    y.flat[0] = 2
    np.fill_diagonal(m := np.outer(x, x), 0)
    x.real[0] = 4
    a = x.view()
    a[1] = 0
    return y, z, m, np.clip(x, 0, 1, out=x)


def inputs(rng):
    return [(rng.normal(size=3), np.array([0, 0, 2]))]
