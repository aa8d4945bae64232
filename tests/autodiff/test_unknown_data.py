"""Losses over data whose type is known only at run time, since unknown code can reach it."""

import logging

import numpy as np
import pytest

import anfer

RANDOM = np.random.default_rng(0)


class Data:
    """Its running generator lets any unknown code, such as `logging`, change it."""

    def __init__(self, x):
        self.x, self.labels, self.names = x, np.array([0, 1, 1, 0, 1]), ["a", "b"]
        self.batches = self.stream()

    def stream(self):
        while True:
            yield self.x


def over(data, loss):
    def logged(w):
        logging.debug("step")
        return loss(data, w)

    return logged


def differences(function, w):
    steps = 1e-6 * np.eye(w.size).reshape(w.size, *w.shape)
    return np.array([(function(w + step) - function(w - step)) / 2e-6 for step in steps]).reshape(w.shape)


def cross_entropy(data, w):
    z = data.x @ w
    z = z - z.max(axis=1, keepdims=True)
    p = np.exp(z) / np.exp(z).sum(axis=1, keepdims=True)
    return -np.log(p[np.arange(len(data.labels)), data.labels]).sum() / len(data.x)


LOSSES = {
    "cross entropy": cross_entropy,
    "layers": lambda data, w: (np.tanh(data.x.dot(w) + w[0]) @ w.T).mean(),
    "transposed": lambda data, w: ((data.x @ w).T @ (data.x @ w)).sum(),
    "mean along an axis": lambda data, w: np.sin((data.x @ w).mean(axis=0)).sum(),
    "sum along an axis": lambda data, w: np.sin(np.sum(data.x @ w, axis=-1)).sum(),
    "column": lambda data, w: (data.x[:2] @ w)[:, 0].sum(),
    "labels": lambda data, w: w[data.labels, 0].sum(),
    "norm": lambda data, w: np.linalg.norm(data.x @ w) + np.linalg.norm(data.x @ w, axis=1).sum(),
    "length of a list": lambda data, w: (data.x @ w).sum() / len(data.names),
}


@pytest.mark.parametrize("loss", LOSSES.values(), ids=LOSSES)
def test_loss(loss):
    function, w = over(Data(RANDOM.normal(size=(5, 3))), loss), RANDOM.normal(size=(3, 2))
    np.testing.assert_allclose(anfer.grad(function)(w), differences(function, w), atol=1e-6)


@pytest.mark.parametrize("product", [np.matmul, np.dot])
@pytest.mark.parametrize("shape", [(3,), (3, 3), (2, 3, 3)])
def test_products_of_any_rank_have_two_derivatives(product, shape):
    data, w = Data(None), RANDOM.normal(size=shape)
    function = over(data, lambda data, w: np.sin(product(data.x, w)).sum() + np.cos(product(w, data.x)).sum())
    slope = anfer.grad(function)

    def steepness(w):
        return (slope(w) ** 2).sum()

    for other in [(3,), (3, 3), (1, 3, 3), *[()] * (product is np.dot)]:
        data.x = RANDOM.normal(size=other)
        np.testing.assert_allclose(slope(w), differences(function, w), atol=1e-6)
        np.testing.assert_allclose(anfer.grad(steepness)(w), differences(steepness, w), atol=1e-4)


class Trainer(Data):
    factor = 1.0

    def stream(self):
        while True:
            self.x, self.factor = np.vstack([self.x, self.x]), self.factor + 1
            yield self.x

    def loss(self, w):
        before = self.factor * (self.x @ w).sum()
        logging.debug("step")
        next(self.batches)
        return before + (self.x @ w).sum()


def test_a_method_is_followed_though_unknown_code_changes_its_object():
    trainer = Trainer(np.eye(2))
    gradient = anfer.grad(lambda w: trainer.loss(w))
    for step in range(8):
        np.testing.assert_allclose(gradient(np.ones(2)), 2**step * (step + 3))
