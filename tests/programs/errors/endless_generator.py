def g(x):
    while True:
        yield x @ x


def main(x):
    return next(g(x))


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]
