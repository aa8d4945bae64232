import numpy as np

basis = np.empty((6, 0))
for step in range(4):
    v = np.random.randn(6)
    v -= basis @ (basis.T @ v)
    basis = np.column_stack([basis, v / np.linalg.norm(v)])
print(basis.T @ basis - np.eye(4))

row = np.ones(1)
for _ in range(40):
    row = np.append(row, 0) + np.append(0, row)
print(row @ np.ones(41))

level = np.random.rand(64, 64)
pyramid = []
while level.shape[0] > 1:
    pyramid.append(level)
    n = level.shape[0] // 2
    level = level.reshape(n, 2, n, 2).mean(axis=(1, 3))
print(level.item(), pyramid[2] @ np.ones(16))

total = 0
for chunk in np.array_split(np.random.rand(50, 3), 4):
    total = total + chunk.sum(axis=0)
print(total[2])


def fft(x):
    if len(x) == 1:
        return x
    even, odd = fft(x[::2]), fft(x[1::2])
    twiddle = np.exp(-2j * np.pi * np.arange(len(x) // 2) / len(x)) * odd
    return np.concatenate([even + twiddle, even - twiddle])


print(fft(np.random.rand(32)) @ np.ones(32))
