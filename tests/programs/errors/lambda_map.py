def main(x):
    f = lambda v: v[0, 0, 0]
    return list(map(f, [x, x]))


def inputs(rng):
    return [(rng.normal(size=(2, 3)),)]
