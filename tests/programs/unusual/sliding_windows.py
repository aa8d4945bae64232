import numpy as np


def main(x):
    return (
        np.array([x[i : i + 5] for i in range(96)]),
        np.stack([x[i : i + 10] for i in range(0, 91, 2)], axis=1),
        np.vstack([x[i : i + 5] for i in range(96)]),
    )


def inputs(rng):
    return [(rng.normal(size=100),)]
