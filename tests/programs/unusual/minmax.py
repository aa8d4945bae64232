import numpy as np


def main(a, f, x):
    return (
        min(a, 3),
        max(f, 0.0),
        max(x.shape),
        min(x[0], x[1]),
        sum((a, 1)),
        abs(a),
        sum([x, x]),
        any([a > 1, f > 0]),
        max((x, x * 2), key=np.sum),
        int(x[0]),
        len(range(a)),
    )


def inputs(rng):
    return [(2, -1.0, rng.normal(size=3))]
