import functools

import numpy as np


class Running:
    def __init__(self):
        self.seen = 0
        self.total = None

    def add(self, x):
        if self.seen == 0:
            self.total = np.zeros_like(x)
        self.total += x
        self.seen += 1

    @functools.cached_property
    def first_mean(self):
        return self.total / self.seen


stats = Running()
rows = np.random.rand(100, 3)
previous = None
for i, row in enumerate(rows):
    if row[0] >= 0:
        stats.add(row)
    if i > 0:
        step = row - previous
    previous = row
print(stats.first_mean @ step)
stats.total = np.zeros(7)
print(stats.first_mean @ np.ones(3))
