"""Programs to explore. The tests find places in them by their text, so no line number matters."""

import zlib

import numpy as np


def scale(x, factor):
    scaled = x * factor
    return scaled


def two_contexts(a, b):
    first = scale(a, 2.0)
    second = scale(b, 3)
    return first, second


def relu(x):
    return np.maximum(x, 0)


def square(x):
    return x * x


def union_of_callees(x, kind):
    activation = relu if kind > 1 else square if kind else np.tanh
    return activation(x)


def project(x, w):
    return x @ w


def mismatch(x, w):
    good = project(x, w)
    bad = project(good, w)
    return bad


def positives(x):
    kept = x[x > 0]
    return kept


def masked(x):
    chosen = positives(x)
    doubled = chosen * 2
    return doubled


def unknown_library(x):
    digest = zlib.crc32(x)
    total = digest + 1
    return total


def decided(x):
    if x.ndim == 1:
        x = x.reshape(1, -1)
    return x.T


def wasteful(x):
    pair = (np.exp(x), np.exp(x))
    return scale(pair[0], 2.0) + np.negative(-pair[1])


def everything(x, w, kind):
    a, b = two_contexts(x, w)
    y = union_of_callees(a, kind)
    return masked(y), unknown_library(b), decided(y)
