"""With no unknown code to share them with, globals are copied, and keep their layout and their overlaps."""

import collections
import functools

import numpy as np

GRID = np.random.default_rng(3).normal(size=(40, 30)).astype(np.float32)
STEPS = GRID[::-2, 1::3]
FORTRAN = np.asfortranarray(GRID)
WIDE = np.broadcast_to(GRID[0], (2, 30))
SHIFT = functools.partial(np.add, GRID)
QUEUE = collections.deque([1, 2], 4)


def main(i):
    GRID[-1, 1] += i
    return GRID, STEPS, WIDE, STEPS.sum(), FORTRAN.sum(axis=0), FORTRAN.strides, SHIFT(1.0), QUEUE


def inputs(rng):
    return [(1,), (2,)]
