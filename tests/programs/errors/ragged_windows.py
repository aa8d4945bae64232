import numpy as np


def main(x):
    w = [x[i : i + 5] for i in range(100)]
    return np.array(w)


def inputs(rng):
    return [(rng.normal(size=100),)]
