import functools

import numpy as np

OPS = {"a": np.sin, "b": lambda v: v.sum(axis=0), "c": functools.partial(np.clip, a_min=0, a_max=1)}


def main(x, k):
    return OPS[k](x), {n: f(x) for n, f in OPS.items()}


def inputs(rng):
    return [(rng.normal(size=(2, 3)), "b")]
