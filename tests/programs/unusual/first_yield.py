def g(x, k):
    for s in range(0, 400, 16):
        if k and s == 0:
            continue
        yield x[s : 2 * s + 1]


def h(x):
    for s in range(0, 400, 16):
        yield x[s : 2 * s + 1]


def main(x, k):
    return next(g(x, k)), next(h(x))


def inputs(rng):
    return [(rng.normal(size=400), 0), (rng.normal(size=400), 1)]


RESULT = "(f64[_], f64[1])"
