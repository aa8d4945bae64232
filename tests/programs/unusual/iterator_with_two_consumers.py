def main(x):
    it = iter((1, x, 2.5, "s"))
    next(it)
    z = enumerate(it)
    next(it)
    return next(z)[1]


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]


RESULT = "Any"
