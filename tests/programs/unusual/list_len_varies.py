def main(xs):
    return sum(xs)


def inputs(rng):
    return [([rng.normal(size=2)] * 3,), ([rng.normal(size=2) for _ in range(3)],)]
