import numpy as np


def main(x):
    for w in [np.ones(5)]:
        if x[0, 0] > -99:
            x = x + w
    return x


def inputs(rng):
    return [(rng.normal(size=(2, 3)),)]
