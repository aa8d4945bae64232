def main(x, k):
    x[0] = 1
    assert k > 0, f"bad {k}"
    x[1] = 2
    return 10 // (k - 1)


def inputs(rng):
    return [(rng.normal(size=2), k) for k in (3, 0, 1)]


RAISES = True
