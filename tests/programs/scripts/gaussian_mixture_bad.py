import numpy as np

np.random.seed(4)
points = np.vstack([np.random.randn(60, 2), np.random.randn(90, 2) + 4])
K = 3
n, d = points.shape
means = points[np.random.choice(n, K, replace=False)]
covs = np.array([np.eye(d) for _ in range(K)])
weights = np.full(K, 1 / K)


def density(X, mean, cov):
    diff = X - mean
    quad = np.einsum("ni,ij,nj->n", diff, np.linalg.inv(cov), diff)
    return np.exp(-0.5 * quad) / np.sqrt(np.linalg.det(2 * np.pi * cov))


for it in range(25):
    resp = np.column_stack([w * density(points, m, c) for w, m, c in zip(weights, means, covs)])
    resp /= resp.sum(axis=1, keepdims=True)
    counts = resp.sum(axis=0)
    means = resp.T @ points / counts
    for k in range(K):
        diff = points - means[k]
        covs[k] = (resp[:, k, None] * diff).T @ diff / counts[k] + 1e-6 * np.eye(d)
    weights = counts / n
print(weights)
