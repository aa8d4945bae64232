import numpy as np


def main(x, i, m):
    return (
        x[i],
        x[:, i],
        x[i, :, i],
        x[..., None, 1:],
        x[m].shape[1:],
        x[0, [0, 1]],
        x[:, i[:, None], i],
        x[True].shape,
        x[-1, ::-2],
        x[np.int64(1)],
    )


def inputs(rng):
    return [(rng.normal(size=(3, 4, 5)), np.array([0, 2]), np.array([True, False, True]))]
