import numpy as np


def main(x):
    i = 0
    out = []
    while i < 40:
        out.append(x * i)
        i += 1
    return np.stack(out)


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]
