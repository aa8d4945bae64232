import functools


@functools.lru_cache
def f(a, b):
    return a + b


def main(x):
    return f(1.0, 2), f(1, 2)


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]


RESULT = "Any"
