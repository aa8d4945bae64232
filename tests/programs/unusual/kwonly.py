import functools


def f(a, /, b=2, *c, d, e=5, **k):
    return a, b, c, d, e, k


def main(x, n):
    g = functools.partial(f, x, d=n)
    return g(), g(1, 2, 3, d=0.5, a=7), functools.partial(g, e=x)(*(n, n), **{"z": None})


def inputs(rng):
    return [(rng.normal(size=2), 3)]
