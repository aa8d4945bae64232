import numpy as np


def main(x, w):
    b, t, c = x.shape
    k = w.shape[0]
    p = np.pad(x, ((0, 0), (k - 1, 0), (0, 0)))
    y = sum(p[:, i : i + t] @ w[i] for i in range(k))
    return (
        y,
        y[:, ::2],
        y.reshape(b * t, -1),
        np.repeat(y, 2, axis=1),
        np.tril(np.ones((t, t))),
        np.arange(t)[:, None] - np.arange(t),
        np.diff(x, axis=1),
        np.tile(x, (2, 1, 1)),
    )


def inputs(rng):
    return [(rng.normal(size=(2, 5, 4)), rng.normal(size=(3, 4, 6)))]


SYMBOLIC = (
    ("f64[B,T,4]", "f64[3,4,D]"),
    "(f64[B,T,D],f64[B,(T+1)//2,D],f64[B*T,D],f64[B,2*T,D],f64[T,T],i64[T,T],f64[B,T-1,4],f64[2*B,T,4])",
)
