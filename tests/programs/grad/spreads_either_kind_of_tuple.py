from typing import NamedTuple

import numpy as np


class Pair(NamedTuple):
    vector: np.ndarray
    scale: float


def blend(a, b, weight):
    return np.sin(a * weight + b).sum()


def main(x, is_named):
    pair = Pair(x * x, x.sum()) if is_named else (x, 2.0)
    return blend(*pair, 0.25) + [*pair, 1.0][1]


GRAD = (0,)


def inputs(rng):
    return [(rng.normal(size=3), True), (rng.normal(size=3), False)]
