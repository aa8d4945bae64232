import numpy as np

rng = np.random.default_rng(10)
USERS, ITEMS, RANK = 20, 14, 3
ratings = rng.integers(0, 6, (USERS, ITEMS)).astype(float)
seen = ratings > 0
P, Q = rng.random((USERS, RANK)), rng.random((ITEMS, RANK))


def refit(fixed, values, mask, ridge=0.1):
    out = np.empty((values.shape[0], fixed.shape[1]))
    for row in range(values.shape[0]):
        known = fixed[mask[row]]
        out[row] = np.linalg.solve(known.T @ known + ridge * np.eye(RANK), known.T @ values[row, mask[row]])
    return out


for sweep in range(8):
    P = refit(Q, ratings, seen)
    Q = refit(P, ratings.T, seen)
print(np.sqrt(np.mean((P @ Q.T - ratings)[seen] ** 2)))
