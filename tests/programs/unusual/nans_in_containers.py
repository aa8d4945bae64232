import numpy as np


def main(x):
    a = float("nan")
    return (a,) == (a,), a in [a], (np.nan,) == (np.nan,), a == a, x * a


def inputs(rng):
    return [(rng.normal(size=2),)]
