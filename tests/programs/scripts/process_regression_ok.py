import numpy as np
import scipy.linalg as la

rng = np.random.default_rng(0)
X = rng.uniform(-3, 3, (20, 1)); y = np.sin(X).ravel(); Xs = np.linspace(-3, 3, 50)[:, None]
def kernel(a, b):
    return np.exp(-0.5 * (a - b.T) ** 2)
K = kernel(X, X) + 1e-6 * np.eye(len(X))
L = la.cholesky(K, lower=True)
alpha = la.cho_solve((L, True), y)
Ks = kernel(X, Xs)
mu = Ks.T @ alpha
v = la.solve_triangular(L, Ks, lower=True)
var = np.diag(kernel(Xs, Xs) - v.T @ v)
print(mu + 2 * np.sqrt(abs(var)))
