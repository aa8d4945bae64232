"""Train a small network to tell two interlocking spirals apart, to a loss below 0.02."""

import numpy as np

import anfer

GOAL = 0.02


def spirals(count):
    radius = np.linspace(0.2, 1.0, count)
    arm = np.stack([radius * np.cos(7 * radius), radius * np.sin(7 * radius)], axis=1)
    return np.concatenate([arm, -arm]), np.repeat([0, 1], count)


def predict(layers, x):
    for layer in layers[:-1]:
        x = np.tanh(x @ layer["w"] + layer["b"])
    return x @ layers[-1]["w"] + layers[-1]["b"]


def loss(layers, x, labels):
    scores = predict(layers, x)
    scores -= scores.max(axis=1, keepdims=True)
    return np.mean(np.log(np.exp(scores).sum(axis=1)) - scores[np.arange(len(x)), labels])


def main():
    rng = np.random.default_rng(0)
    x, labels = spirals(100)
    sizes = [(2, 24), (24, 24), (24, 2)]
    layers = [{"w": rng.normal(size=size) * 2 / size[0] ** 0.5, "b": np.zeros(size[1])} for size in sizes]
    velocities = [dict.fromkeys(layer, 0.0) for layer in layers]
    evaluate = anfer.value_and_grad(loss)
    for step in range(601):
        value, gradients = evaluate(layers, x, labels)
        for layer, velocity, gradient in zip(layers, velocities, gradients):
            for name in layer:
                velocity[name] = 0.9 * velocity[name] - 0.1 * gradient[name]
                layer[name] += velocity[name]
        if step % 100 == 0:
            print(f"step {step:3}  loss {value:.4f}")
    assert value < GOAL


if __name__ == "__main__":
    main()
