import numpy as np
from scipy import linalg

rng = np.random.default_rng(0)
A = np.array([[0, 1, 0, 0], [0, -0.1, 3, 0], [0, 0, 0, 1], [0, -0.5, 30, 0]])
B = np.array([[0], [2], [0], [5.0]])
Q = np.diag([1, 1, 10, 1])
R = np.array([[0.1]])
P = linalg.solve_continuous_are(A, B, Q, R)
K = linalg.inv(R) @ B.T @ P
Ad = linalg.expm((A - B @ K) * 0.01)
x = np.array([0, 0, 0.1, 0])
for k in range(100):
    x = Ad @ x
w = linalg.eigvals(A - B @ K)
print(w.real.max(), linalg.norm(x))
