import functools

import numpy as np


@functools.cache
def basis(n):
    return np.eye(n)


def main(x):
    return x @ basis(4)


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]
