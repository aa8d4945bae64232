"""Functions of an array `x` and a number `t`, each of which tries to make a fact go stale."""

import itertools
import math
import operator
import pickle
from dataclasses import dataclass

import numpy as np

TABLE = np.array([1.0, 2.0, 3.0])
SCRATCH = np.ones(3)
FILL = operator.methodcaller("__setitem__", 0, -50)  # code that anfer does not know
FIRST = operator.methodcaller("pop")


@dataclass
class Box:
    held: object


def spoil(array):
    FILL(array)


def closure(x, t):
    def scaled_by(k):
        return lambda y: y * k + t

    return scaled_by(2.0)(x), scaled_by(-t)(x)


def recursion(x, t):
    def down(n, total):
        return total if n <= 0 else down(n - 1, total - abs(t) - 1)

    return down(int(abs(t) * 3), 0.0)


def recursion_that_writes(x, t):
    def drain(y, n):
        if n > 0:
            y -= 3
            drain(y, n - 1)

    y = x + 1
    drain(y, int(abs(t) * 9))
    return y


def counter(x, t):
    n = 0
    while n < t * 40:
        n += 1
    return n


def long_loop(x, t):
    total = 0.0
    for i in range(300):
        total = total * 0.5 - i + x[0]
    return total, i


def falling_range(x, t):
    return [i for i in range(5, -int(abs(t) * 90), -2)]  # noqa: C416


def joined_constants(x, t):
    return (1.0 if t > 0 else -2.0), (3 if t > 1 else 0.5), [0.5, -7.0, 9.0][int(abs(t)) % 3]


def containers(x, t):
    items = [x, -x]
    items.append(x * t)
    table = {"a": t, "b": items}
    table["a"] -= 40
    return table, (t, 1.0) + (t - 9,), [t] * 2, Box(x).held - 1  # noqa: RUF005


def write_through_slice(x, t):
    y = x * 2
    view = y[1:]
    view[0] = -100
    return y


def write_through_transpose(x, t):
    y = np.ones((3, 2))
    y.T.reshape(2, 3)[0] -= 100
    return y


def write_through_rows(x, t):
    y = np.ones((3, 2))
    for row in y:
        row[0] = -100
    return y


def write_through_unpacking(x, t):
    y = np.ones((2, 2))
    _, second = y
    second *= -5
    return y


def write_through_flat(x, t):
    y = np.ones(3)
    y.flat[0] = -100
    return y


def write_through_containers(x, t):
    y, z = np.ones(3), np.ones(3)
    box = Box([y, z])
    box.held[int(t > 0)][0] = -100
    return y, z


def write_through_either(x, t):
    y = np.ones(3)
    z = y if t > 0 else pickle.loads(pickle.dumps(np.ones(3)))
    z[0] = -100
    return y


def write_through_asarray(x, t):
    y = np.ones(3)
    np.asarray(y).astype(float, copy=False)[0] = -100
    return y


def write_in_a_callback(x, t):
    y = np.ones(3)
    np.apply_along_axis(lambda line: line.fill(-3) or 0, 0, y)
    return y


def write_by_out(x, t):
    y, z, w = np.ones(3), np.ones(3), np.full(3, 70.0)
    np.subtract(x, 100, y)
    np.negative(x + 50, out=z)
    return y, z, np.add(x, 1, out=w, where=x > 1e9)


def write_in_a_callee(x, t):
    def lower(y):
        y -= 100

    y, z = np.ones(3), np.ones(3)
    lower(y)
    lower(z)
    return y, z


def write_while_walking(x, t):
    y, last = np.ones(40), 0.0
    for last in y:
        y[:] = last - 1
    return last


def write_then_raise(x, t):
    y = np.ones(3)
    try:
        y[0] = -100
        int("x" * int(t > 0) + "1")
    except ValueError:
        return y
    return x


def write_that_truncates(x, t):
    y = np.full(3, 0.5).astype(int) + 1
    y[0] = 0.9
    return y


def write_in_a_generator(x, t):
    def lowered(y):
        for _ in range(3):
            y -= 50
            yield 1

    y = np.ones(3)
    return sum(lowered(y)), y


def unknown_code(x, t):
    y, z = np.ones(3), np.ones(3)
    spoil(y)
    FILL(FIRST([z]))
    return y, z


def global_arrays(x, t):
    SCRATCH[:] = 1
    view = SCRATCH[:2]
    SCRATCH[0] = -5 - abs(t)
    return view + 0, TABLE * x


def builtin_functions(x, t):
    return abs(t), max(t, 0.5), min(t, -t, 3), sum([t, t, -9]), round(t * 7), int(t), float(x[0]), sum(x), max(x)


def math_functions(x, t):
    return math.exp(t), math.sqrt(abs(t)), math.log(t * t + 1, 0.5), math.floor(t), math.fsum([t, t]), math.sin(t)


def iterators(x, t):
    for value in itertools.count(t):
        if value > 30:
            break
    return value, list(itertools.accumulate([t, t, t])), [a * b for a, b in zip(x, x[::-1])], sorted([t, -4.0])


def branches(x, t):
    if 0 < t < 1.5:
        return t - 1
    if not t >= -1 or t == 2:
        return -t
    return t if t else 8.0


def narrowed_field(x, t):
    box = Box(t)
    if box.held > 0:
        box.held -= 10
        return box.held
    return 5.0


def reductions(x, t):
    m = np.outer(x, x)
    return x.sum(), m.mean(axis=0), m @ x, x @ x, np.cumsum(x), m.max(1), x.std(), np.clip(x, -1, t), x.max(initial=99)


def wrapping(x, t):
    small = np.clip(x * 0 + 100, 0, 100).astype(np.int8)
    return small + small, np.abs(np.full(3, -128, np.int8)), np.zeros(3, np.uint8) - 1, small.sum(dtype=np.int8)


def shapes(x, t):
    return np.concatenate([x, [-70.0]]), np.where(x > 0, x, 50), np.diag(x + 9), np.arange(4), np.linspace(0.1, 1, 7)


PROGRAMS = [
    value
    for value in list(globals().values())
    if getattr(value, "__module__", None) == __name__ and value not in (Box, spoil)
]
