def main(x):
    while x.shape[0] > 1:
        x = x[::2] + x[1::2]
    return x


def inputs(rng):
    return [(rng.normal(size=(64, 3)),)]
