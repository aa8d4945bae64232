import numpy as np


def main(x):
    t = 0.0
    for v in np.nditer(x):
        t = t + v
    return t


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]
