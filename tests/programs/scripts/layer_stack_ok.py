import numpy as np


class Layer:
    def __call__(self, x):
        self.x = x
        return self.forward(x)


class Dense(Layer):
    def __init__(self, n_in, n_out, rng):
        super().__init__()
        self.W = rng.standard_normal((n_in, n_out)) / np.sqrt(n_in)
        self.b = np.zeros(n_out)

    def forward(self, x):
        return x @ self.W + self.b

    def backward(self, grad, rate):
        back = grad @ self.W.T
        self.W -= rate * self.x.T @ grad
        self.b -= rate * grad.sum(axis=0)
        return back


class Tanh(Layer):
    def forward(self, x):
        return np.tanh(x)

    def backward(self, grad, rate):
        return grad * (1 - np.tanh(self.x) ** 2)


def main():
    rng = np.random.default_rng(1)
    layers = [Dense(3, 8, rng), Tanh(), Dense(8, 2, rng)]
    X, Y = rng.random((40, 3)), rng.random((40, 2))
    for step in range(200):
        out = X
        for layer in layers:
            out = layer(out)
        grad = (out - Y) / len(X)
        for layer in reversed(layers):
            grad = layer.backward(grad, 0.1)
    print(f"loss {np.mean((out - Y) ** 2):.4f}")


if __name__ == "__main__":
    main()
