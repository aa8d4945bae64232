import numpy as np

rng = np.random.default_rng(0)
data = rng.normal(size=(200, 6)) @ rng.normal(size=(6, 6))


def whiten(X, keep):
    centred = X - X.mean(axis=0)
    cov = np.cov(centred)
    values, vectors = np.linalg.eigh(cov)
    order = np.argsort(values)[::-1][:keep]
    return centred @ vectors[:, order] / np.sqrt(values[order])


white = whiten(data, 3)
print(np.round(white.T @ white / len(white), 2))
