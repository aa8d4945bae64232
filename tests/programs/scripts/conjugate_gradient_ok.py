import numpy as np


def laplacian(n):
    return 2 * np.eye(n) - np.eye(n, k=1) - np.eye(n, k=-1)


def solve(A, b, tol=1e-8):
    x = np.zeros_like(b)
    r = b - A @ x
    p = r.copy()
    steps = 0
    while np.linalg.norm(r) > tol:
        Ap = A @ p
        alpha = (r @ r) / (p @ Ap)
        x = x + alpha * p
        new = r - alpha * Ap
        p = new + (new @ new) / (r @ r) * p
        r = new
        steps += 1
    return x, steps


x, steps = solve(laplacian(30), np.ones(30))
print(steps, x[:3])
