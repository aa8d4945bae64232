import numpy as np


def main(x, n):
    rows = [x, np.sin(sum(x * i for i in range(n)))]
    return (np.stack(rows) ** 2).sum() + np.cos(np.vstack(rows)).sum() + np.hstack(rows)[-1] + np.array(rows).prod()


GRAD = (0,)


def inputs(rng):
    return [(rng.normal(size=4), 3), (rng.normal(size=4), 2)]
