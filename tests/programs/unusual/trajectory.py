import numpy as np


def main(x, n):
    t = [x]
    for _ in range(n):
        t.append(t[-1] * 0.5)
    return np.array(t)


def inputs(rng):
    return [(rng.normal(size=2), 0), (rng.normal(size=2), 50)]


RESULT = "f64[_, 2]"
