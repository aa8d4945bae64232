"""An integrator that takes its equation as a closure, on arrays of two elements."""

import numpy as np


def runge_kutta(slope, y, dt):
    a = slope(y)
    b = slope(y + dt / 2 * a)
    c = slope(y + dt / 2 * b)
    d = slope(y + dt * c)
    return y + dt / 6 * (a + 2 * b + 2 * c + d)


def main(rates, y, steps):
    def slope(y):
        prey, hunters = y
        return np.array([prey * (rates[0] - rates[1] * hunters), hunters * (rates[2] * prey - rates[3])])

    for _ in range(steps):
        y = runge_kutta(slope, y, 0.01)
    return y


def loss(rates, y):
    return np.sum((main(rates, y, 20) - 1) ** 2)


def inputs(rng):
    return 1 + 0.1 * rng.random(4), np.array([2.0, 1.0]), 25
