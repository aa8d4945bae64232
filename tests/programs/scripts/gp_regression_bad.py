from typing import NamedTuple

import numpy as np


class Kernel(NamedTuple):
    length: float
    noise: float = 1e-2

    def matrix(self, a, b):
        return np.exp(-0.5 * np.subtract.outer(a, b) ** 2 / self.length**2)


def posterior(kernel, x, y, grid):
    L = np.linalg.cholesky(kernel.matrix(x, x) + kernel.noise * np.eye(x.size))
    cross = kernel.matrix(grid, x)
    v = np.linalg.solve(L, cross)
    mean = v.T @ np.linalg.solve(L, y)
    return mean, 1 - np.sum(v**2, axis=0)


x = np.linspace(0, 6, 9)
mean, variance = posterior(Kernel(1.2), x, np.sin(x), np.linspace(0, 6, 50))
print(mean[::10], variance.max())
