"""A small transformer in plain NumPy: its types, a shape bug that is caught without running it, and its optimized code.

Run it with `make demo`. To browse the analysis, give it a file name: `python examples/transformer.py page.html`.
"""

import sys

import numpy as np

import anfer

VOCABULARY, WIDTH, HEADS, LAYERS = 100, 32, 4, 2


def layer_norm(x, gain):
    centred = x - x.mean(axis=-1, keepdims=True)
    variance = (centred * centred).mean(axis=-1, keepdims=True)
    return gain * centred / np.sqrt(variance + 1e-5)


def softmax(scores):
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def linear(x, weight, bias):
    return x @ weight + bias


def split_heads(x):
    batch, length, width = x.shape
    return x.reshape(batch, length, HEADS, width // HEADS).transpose(0, 2, 1, 3)


def attention(x, layer):
    mixed = linear(x, *layer["mix"])
    q, k, v = [split_heads(part) for part in np.split(mixed, 3, axis=-1)]
    scores = q @ k.swapaxes(-1, -2) / q.shape[-1] ** 0.5
    visible = np.tri(x.shape[1], dtype=bool)
    heads = softmax(np.where(visible, scores, -np.inf)) @ v
    merged = heads.transpose(0, 2, 1, 3).reshape(x.shape)
    return linear(merged, *layer["merge"])


def feed_forward(x, layer):
    hidden = np.maximum(linear(x, *layer["widen"]), 0)
    return linear(hidden, *layer["narrow"])


def positions(length):
    rates = 1000.0 ** (-np.arange(WIDTH // 2) / (WIDTH // 2))
    angles = np.arange(length)[:, None] * rates
    return np.concatenate([np.sin(angles), np.cos(angles)], axis=1).astype(np.float32)


def transformer(model, tokens):
    x = model["embedding"][tokens] + positions(tokens.shape[1])
    for layer in model["layers"]:
        x = x + attention(layer_norm(x, layer["gains"][0]), layer)
        x = x + feed_forward(layer_norm(x, layer["gains"][1]), layer)
    return softmax(x @ model["embedding"].T)


def loss(model, tokens):
    """The mean surprise at each next token. Token 0 is padding."""
    predicted = transformer(model, tokens)[:, :-1]
    following = tokens[:, 1:]
    chances = np.take_along_axis(predicted, following[..., None], axis=-1)
    counted = chances[following != 0]
    return -np.log(counted).mean()


def mistaken_loss(model, tokens):
    """It forgets that the last position has no next token."""
    predicted = transformer(model, tokens)
    expected = np.eye(VOCABULARY)[tokens[:, 1:]]
    return -(expected * np.log(predicted)).mean()


def random_model(rng):
    def matrix(rows, columns):
        return rng.standard_normal((rows, columns), np.float32) / rows**0.5

    def layer():
        sizes = {"mix": (1, 3), "merge": (1, 1), "widen": (1, 4), "narrow": (4, 1)}
        weights = {
            name: (matrix(m * WIDTH, n * WIDTH), np.zeros(n * WIDTH, np.float32)) for name, (m, n) in sizes.items()
        }
        return {**weights, "gains": np.ones((2, WIDTH), np.float32)}

    return {"embedding": matrix(VOCABULARY, WIDTH), "layers": [layer() for _ in range(LAYERS)]}


def main(page=None):
    rng = np.random.default_rng(0)
    model, any_tokens = random_model(rng), anfer.spec("i64[B, T]")

    print("Types, for any batch size B and length T\n")
    analysis = anfer.infer(transformer, model, any_tokens)
    for name in ("mixed", "q", "scores", "visible", "merged"):
        print(f"    attention's {name}: {analysis.variable(name, attention)}")
    print(f"    transformer -> {analysis.result}")

    print("\nA bug, found without running anything\n")
    try:
        anfer.infer(mistaken_loss, model, any_tokens)
    except anfer.AnferError as error:
        print(error)

    print("\nThe optimized program\n")
    program = anfer.optimize(transformer, model, any_tokens)
    print(program.source)

    for shape in ((1, 5), (8, 64)):
        tokens = rng.integers(VOCABULARY, size=shape)
        np.testing.assert_array_equal(program(model, tokens), transformer(model, tokens), strict=True)
        print(f"On tokens of shape {shape} it gives exactly what the original gives.")

    if page:
        anfer.explore(loss, model, any_tokens).save(page)


if __name__ == "__main__":
    main(*sys.argv[1:])
