def main(x, k):
    f = x if k else 3
    return f(1)


def inputs(rng):
    return [(rng.normal(size=3), True)]
