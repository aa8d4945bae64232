import numpy as np


def main(x):
    z = np.array(2.0)
    s = x.sum()
    y = z
    y += 1
    t = s
    t += 1
    return z, y, s, t, z[()], z * 1, np.asarray(s), np.squeeze(x[:1]), x[..., 0], np.where(s > 0, 1, 2)


def inputs(rng):
    return [(rng.normal(size=3),)]
