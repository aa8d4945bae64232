import numpy as np


class Bad(Exception):
    def __init__(s, v):
        super().__init__("bad")
        s.v = v


def chk(x):
    if x[0] > 0:
        raise Bad(x)
    return x * 2


def main(x):
    try:
        return chk(x)
    except Bad:
        return x * 0


def inputs(rng):
    return [(np.array([s, 1.0]),) for s in (1.0, -1.0)]
