import functools

import numpy as np


def pendulum(t, y, length, damping=0.0):
    angle, speed = y
    return np.array([speed, -9.81 / length * np.sin(angle) - damping * speed])


def rk4(f, y0, times):
    ys = np.empty((len(times), len(y0)))
    ys[0] = y0
    for i in range(len(times) - 1):
        t, y, h = times[i], ys[i], times[i + 1] - times[i]
        k1 = f(t, y)
        k2 = f(t + h / 2, y + h / 2 * k1)
        k3 = f(t + h / 2, y + h / 2 * k2)
        k4 = f(t + h, y + h * k3)
        ys[i + 1] = y + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    return ys


times = np.linspace(0, 5, 101)
for length in (0.5, 1.0, 2.0):
    path = rk4(functools.partial(pendulum, length=length, damping=0.1), [1.0, 0.0], times)
    angle, speed = path
    print(length, angle.min(), speed.max())
