def f(x, n):
    if n == 0:
        return x.sum(axis=2)
    return f(x * 2, n - 1)


def main(x, n):
    return f(x, n)


def inputs(rng):
    return [(rng.normal(size=(2, 3)), 2)]
