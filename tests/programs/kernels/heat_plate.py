"""A stencil over slices, in a time loop."""

import numpy as np


def main(u, rate, steps):
    v = u.copy()
    for _ in range(steps):
        v[1:-1, 1:-1] = u[1:-1, 1:-1] + rate * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1])
        v[0] = v[1]
        u, v = v, u
    return u


def inputs(rng):
    return rng.random((220, 260)), 0.2, 7
