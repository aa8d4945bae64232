import numpy as np


def main(x, s, flag):
    options = {"x": x}
    k = options.get("a", options.get("b", s)) if flag else 0.25
    with np.errstate(all="ignore"):
        options = {"x": x[int(flag)], "k": k}
    return k


def inputs(rng):
    return [(rng.normal(size=3), 1.5, flag) for flag in (True, False)]
