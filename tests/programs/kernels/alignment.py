"""Dynamic programming, one element at a time."""

import numpy as np


def main(a, b, gap):
    score = np.zeros((len(a) + 1, len(b) + 1), dtype=np.int64)
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            match = 2 if a[i - 1] == b[j - 1] else -1
            score[i, j] = max(0, score[i - 1, j - 1] + match, score[i - 1, j] - gap, score[i, j - 1] - gap)
    return score.max()


def inputs(rng):
    return rng.integers(4, size=26), rng.integers(4, size=24), 1
