import numpy as np


def main(x, k):
    y = x.T if k else x
    w = np.ones(2) if k else np.ones(3)
    return y @ w


def inputs(rng):
    return [(rng.normal(size=(2, 3)), k) for k in (True, False)]


RESULT = "f64[2]|f64[3]"
