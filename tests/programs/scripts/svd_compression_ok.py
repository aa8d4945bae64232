import numpy as np

x = np.linspace(-2, 2, 48)
y = np.linspace(-1, 1, 30)
X, Y = np.meshgrid(x, y)
picture = np.exp(-(X**2) - Y**2) + 0.2 * np.sin(3 * X * Y)

U, s, Vt = np.linalg.svd(picture, full_matrices=False)
assert np.allclose(U @ np.diag(s) @ Vt, picture)

errors = {}
for rank in (1, 2, 5, 10):
    approx = (U[:, :rank] * s[:rank]) @ Vt[:rank]
    errors[rank] = np.linalg.norm(picture - approx) / np.linalg.norm(picture)
for rank, error in errors.items():
    print(f"rank {rank:2d}: {error:.2e}")
