def main(a, b):
    s = b.sum()
    a += 1
    return s, b.sum(), a is b


def inputs(rng):
    x = rng.normal(size=3)
    y = rng.normal(size=4)
    return [(x, x.copy()), (x, x), (y[:3], y[1:])]
