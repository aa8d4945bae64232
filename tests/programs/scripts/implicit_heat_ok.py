import numpy as np

nx, nt = 51, 400
u = np.zeros((nt, nx))
u[0] = np.sin(np.linspace(0, np.pi, nx))
A = np.diag(np.full(nx - 2, 2.0)) + np.diag(np.full(nx - 3, -1.0), 1)
for n in range(nt - 1):
    u[n + 1, 1:-1] = np.linalg.solve(A, u[n, 1:-1])
snap = np.zeros((nt // 50, nx))
for n in range(nt):
    if n % 50 == 0:
        snap[n // 50] = u[n]
n = 0
v = np.zeros(100)
while n < 100:
    v[n] = n
    n += 1
k = 0
for n in range(100):
    v[k] = 1
    k += 1
t = np.arange(0, 10, 0.1)
print(t * v)
