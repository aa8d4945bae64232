def main(x, k):
    if k:
        a, b, c = x.shape
    else:
        if x > 0:
            return 1
    return 0


def inputs(rng):
    return [(rng.normal(size=(2, 3)), k) for k in (True, False)]
