import numpy as np

edges = [(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 2), (5, 0)]
N = 6


def transition(edges, n):
    M = np.zeros((n, n))
    for source, target in edges:
        M[target, source] = 1
    return M / np.maximum(M.sum(axis=0), 1)


def normalise(v):
    v /= v.sum()
    return v


M = transition(edges, N)
rank = np.ones(N) / N
for _ in range(100):
    new = normalise(0.85 * M @ rank + 0.15 / N)
    if np.abs(new - rank).max() < 1e-9:
        break
    rank = new
print(np.argsort(-rank))
