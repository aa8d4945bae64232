import numpy as np


def main(x):
    return np.tanh(x).reshape(7, -1).sum()


def inputs(rng):
    return [(rng.normal(size=(2, 3)),)]
