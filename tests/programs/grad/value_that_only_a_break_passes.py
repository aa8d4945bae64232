"""Inside the loop each variable is still its constant start. Only after it does one depend on the input."""
import numpy as np


def main(x, n):
    total, row, found = 0.25, 0, None
    for i in range(n):
        if x[i] > 0.5:
            total, row, found = x.sum() * total, x * x + row, x[i]
            break
    return np.sin(total) + np.sum(row) + (0.0 if found is None else found * found)


def inputs(rng):
    return [(np.array([0.4, 0.9, 1.1]), n) for n in (0, 1, 3)]


GRAD = (0,)
