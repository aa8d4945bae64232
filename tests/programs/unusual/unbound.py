def main(x, k):
    if k:
        y = x
    return y


def inputs(rng):
    return [(rng.normal(size=2), k) for k in (True, False)]


RAISES = True
