"""A fusion: layer norm, however it is spelled, becomes a version that makes two temporaries fewer."""

import numpy as np

import anfer
from anfer.optimizer import Rule, constant, either, explain
from anfer.testing import check_rule


def layer_norm(x, gain, bias, eps=constant()):  # noqa: B008
    centred = x - np.mean(x, axis=-1, keepdims=True)
    variance = np.mean(either(centred * centred, centred**2, np.square(centred)), axis=-1, keepdims=True)
    return centred / np.sqrt(variance + eps) * gain + bias


def in_place(x, gain, bias, eps):
    out = x - np.mean(x, axis=-1, keepdims=True)
    out /= np.sqrt(np.mean(out * out, axis=-1, keepdims=True) + eps)
    out *= gain
    out += bias
    return out


def fits(x, gain, bias):
    """Writing in place needs one floating dtype, and parameters that do not widen the result."""
    return x.dtype == gain.dtype == bias.dtype and x.dtype.kind == "f" and gain.shape == bias.shape == x.shape[-1:]


FUSE = Rule(layer_norm, in_place, where=fits)


def block(x, w, gain, bias):
    h = x @ w
    c = h - h.mean(-1, keepdims=True)
    return np.tanh(bias + gain * (c / np.sqrt((c**2).mean(-1, keepdims=True) + 1e-5)))


def leaky_block(x, gain, bias):
    c = x - x.mean(-1, keepdims=True)
    variance = (c * c).mean(-1, keepdims=True)
    return c / np.sqrt(variance + 1e-5) * gain + bias, variance


def main():
    x, w, vector = map(anfer.spec, ("f32[B, 64]", "f32[64, 64]", "f32[64]"))
    check_rule(FUSE, "f32[B, N]", "f32[N]", "f32[N]", "1e-05")
    print(anfer.optimize(block, x, w, vector, vector, rules=[FUSE]).source)
    print(explain(FUSE, anfer.specialize(leaky_block, x, vector, vector)))


if __name__ == "__main__":
    main()
