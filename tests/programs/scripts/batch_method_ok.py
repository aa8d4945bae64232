import numpy as np


class Net:
    def __init__(self, d, h, k):
        self.W1 = np.random.randn(d, h)
        self.W2 = np.random.randn(h, k)
        self.losses = []
        self.t = 0
        self.bs = 16

    def batches(self, X, y):
        idx = np.random.permutation(len(X))
        for s in range(0, len(X), self.bs):
            b = idx[s : s + self.bs]
            yield X[b], y[b]

    def fit(self, X, y, epochs):
        for e in range(epochs):
            for i, (xb, yb) in enumerate(self.batches(X, y)):
                self.h = np.tanh(xb @ self.W1)
                d = self.h @ self.W2 - yb.reshape(-1, 1)
                self.W2 -= self.h.T @ d
                self.t += 1
                self.losses.append((d**2).mean())
        return self


X = np.random.rand(400, 5)
y = np.random.rand(400)
n = Net(5, 8, 1).fit(X, y, 30)
print(X @ n.W1 @ n.W2)
