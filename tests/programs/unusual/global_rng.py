import numpy as np


def main(x):
    np.random.seed(3)
    a = np.random.rand(2)
    np.random.rand()
    b = np.random.rand(2)
    np.random.shuffle(x)
    return a - b, x, np.random.randint(5)


def inputs(rng):
    return [(rng.normal(size=4),)]
