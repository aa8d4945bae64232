import numpy as np


def main(x, n):
    return (
        np.zeros((n, 3)),
        x[:n],
        np.eye(n) @ np.ones(n),
        np.arange(n).reshape(n, 1),
        x.reshape(n, -1),
        np.ones((n, 4)).reshape(n, -1),
    )


def inputs(rng):
    return [(rng.normal(size=6), n) for n in (1, 2, 3)]


RESULT = "(f64[_,3],f64[_],f64[_],i64[_,1],f64[_,_],f64[_,_])"
