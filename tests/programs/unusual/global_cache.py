import numpy as np

CACHE = {}


def tw(n):
    if n not in CACHE:
        CACHE[n] = np.arange(n) * 2.0
    return CACHE[n]


def main(x):
    return x * tw(len(x)) + tw(3)


def inputs(rng):
    return [(rng.normal(size=3),), (rng.normal(size=3),)]
