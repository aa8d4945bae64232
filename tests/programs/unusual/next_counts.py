def main(x):
    it = iter((x, x[0], 3))
    a = next(it)
    b = next(it)
    return a, b


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]
