import numpy as np


def main(x, n):
    out = []
    for i in range(n):
        z = np.zeros(3)
        z[i % 3] = 1
        w = x * 2
        x[0] += 1
        out.append(z + w)
    return sum(out, x)


def inputs(rng):
    return [(rng.normal(size=3), n) for n in (0, 4)]
