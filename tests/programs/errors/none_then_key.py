import numpy as np


def main(x, k, d):
    if k == 0:
        return x + np.ones(9)
    if k == 1:
        return d["zz"]
    v = None
    return v.shape


def inputs(rng):
    return [(rng.normal(size=2), k, {"a": 1}) for k in (0, 1, 2)]
