def main(x, t):
    i = 0
    while i < len(x):
        if x[i] > t:
            break
        i += 1
    else:
        return -1, x.sum()
    return i, x[i]


def inputs(rng):
    return [(rng.normal(size=30), t) for t in (0.5, 9.0)]
