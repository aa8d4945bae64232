import numpy as np


def main(xs, w, u):
    h = np.zeros(u.shape[0], dtype=xs.dtype)
    hs = []
    for x in xs:
        h = np.tanh(x @ w + h @ u)
        hs.append(h)
    return np.stack(hs), hs[-1], np.array([v.sum() for v in hs])


def inputs(rng):
    return [(rng.normal(size=(30, 3)), rng.normal(size=(3, 4)), rng.normal(size=(4, 4)))]


SYMBOLIC = ("f64[T,D]", "f64[D,H]", "f64[H,H]"), "(f64[T,H],f64[H],f64[T])"
