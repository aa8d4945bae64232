import numpy as np


def batches(x, n):
    for i in range(n):
        print("y", i)
        yield x[i]


def main(x, n):
    t = np.zeros(3)
    for r in batches(x, n):
        print("c")
        r += 1
        t = t + r
    return t


def inputs(rng):
    return [(rng.normal(size=(4, 3)), n) for n in (0, 4)]
