"""Large products and exponentials, which NumPy already does well."""

import numpy as np


def normalise(x):
    centred = x - x.mean(axis=-1, keepdims=True)
    return centred / np.sqrt((centred**2).mean(axis=-1, keepdims=True) + 1e-5)


def main(w, x):
    q, k, v = (normalise(x) @ part for part in w)
    scores = q @ k.swapaxes(-1, -2) / 8
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return x + np.tanh(weights / weights.sum(axis=-1, keepdims=True) @ v)


def loss(w, x):
    return np.mean(main(w, x) ** 2)


def inputs(rng):
    return [0.1 * rng.normal(size=(64, 64)).astype(np.float32) for _ in range(3)], rng.normal(size=(2, 16, 64)).astype(np.float32)
