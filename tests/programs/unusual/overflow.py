import numpy as np


def main(x, u):
    return (
        u + 1,
        np.uint8(250) + np.uint8(10),
        u.sum(),
        -u,
        u // np.uint8(0),
        2**70 + 1,
        x.astype(np.int8) * 2,
        np.int32(7) / 2,
        u > 300,
    )


def inputs(rng):
    return [(np.array([100.0, -3]), np.array([255, 1], "u1"))]
