"""A trip that is left before it changes anything has no way back, even if all that follows is a rebinding."""
import numpy as np


def main(x, y, skip):
    kept, stopped = y * 2.0, y * 3.0
    for row in [*x]:
        if skip:
            continue
        kept = row
    for row in [*x]:
        if skip:
            break
        stopped = row
    return np.sin(kept).sum() + np.cos(stopped).sum()


def inputs(rng):
    return [(rng.normal(size=(1, 2)), rng.normal(size=2), skip) for skip in (True, False)]


GRAD = (0, 1)
