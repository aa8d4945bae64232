import numpy as np


def make_adam(shapes, rate=0.05, b1=0.9, b2=0.999):
    m = [np.zeros(shape) for shape in shapes]
    v = [np.zeros(shape) for shape in shapes]
    t = 0

    def update(params, grads):
        nonlocal t
        t += 1
        for i, (p, g) in enumerate(zip(params, grads)):
            m[i] = b1 * m[i] + (1 - b1) * g
            v[i] = b2 * v[i] + (1 - b2) * g**2
            p -= rate * m[i] / (1 - b1**t) / (np.sqrt(v[i] / (1 - b2**t)) + 1e-8)

    return update


X = np.random.randn(64, 5)
Y = X @ np.random.randn(5, 3) + 1
W, b = np.zeros((5, 3)), np.zeros(3)
update = make_adam([W.shape, b.shape])
for epoch in range(150):
    residual = X @ W + b - Y
    update([W, b], [X.T @ residual / 64, residual.mean(0)])
print(np.abs(residual).mean())
