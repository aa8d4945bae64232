import numpy as np


def main(x, n):
    zero = lambda f: lambda v: v
    succ = lambda k: lambda f: lambda v: f(k(f)(v))
    c = zero
    for _ in range(n):
        c = succ(c)
    return c(np.sin)(x), succ(succ(zero))(lambda v: (v,))(1)


def inputs(rng):
    return [(rng.normal(size=2), n) for n in (0, 3)]
