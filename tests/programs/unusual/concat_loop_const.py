import numpy as np


def main(x):
    out = x
    for _ in range(24):
        out = np.concatenate([out, x])
    return out


def inputs(rng):
    return [(rng.normal(size=(2, 3)),)]
