import numpy as np


class Rows:
    def __init__(self, x):
        self.x = x

    def __len__(self):
        return len(self.x)

    def __getitem__(self, i):
        return self.x[i]


def main(x):
    t = np.zeros(4)
    for r in Rows(x):
        t = t + r
    return t


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]
