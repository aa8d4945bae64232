import functools

D = {"v": 1}


@functools.cache
def f(a):
    return D["v"]


def main(x):
    D["v"] = 1
    a = f(1)
    D["v"] = 2.0
    return a, f(1)


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]


RESULT = "Any"
