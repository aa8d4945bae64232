import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest

import anfer
from anfer import spec

F32 = np.ones((2, 3), np.float32)


@dataclass
class Layer:
    w: object


class Point(NamedTuple):
    x: float


def identity(x):
    return x


def pair(x, y):
    return x, y


# What a program is made for, what it accepts, and what it refuses.
CASES = [
    (F32, [F32 + 1, F32.T.T, np.asfortranarray(F32)], [F32.T, F32.astype(float), F32.view(np.matrix), F32.tolist(), 1]),
    (3, [0, -(10**30)], [3.0, True, np.int64(3), None]),
    (anfer.const(0.0), [0.0], [-0.0, 0, 1.0]),
    ("relu", ["relu"], ["tanh", b"relu"]),
    (None, [None], [0]),
    (np.float64(1), [np.float64(2)], [1.0, np.array(1.0), np.float32(1)]),
    (np.array(1.0), [np.array(2.0)], [np.float64(1)]),
    (spec("f64[N, N]"), [np.eye(1), np.eye(4)], [np.ones((2, 3)), np.eye(0), np.ones(2)]),
    (spec("f64[_, 2]"), [np.ones((0, 2))], [np.ones((2, 1))]),
    (spec("f64[...]"), [np.ones(()), np.eye(2)], [F32]),
    (spec("f64[2 * T + 1]"), [np.ones(3), np.ones(9)], [np.ones(1), np.ones(4)]),
    (spec("(f64[T + 1], f64[T])"), [(np.ones(3), np.ones(2))], [(np.ones(3), np.ones(3))]),
    (spec("list[f64[N]]"), [[], [np.ones(2)] * 3], [[np.ones(2), np.ones(3)], (np.ones(2),)]),
    (spec("dict[str, int]"), [{}, {"a": 1}], [{1: 1}, {"a": 1.0}]),
    (spec("int | None"), [1, None], [1.0]),
    ((1, [2.0]), [(5, [0.5])], [(1, [2.0, 3.0]), [1, [2.0]], (1, (2.0,))]),
    ({"a": 1, "b": 2}, [{"a": 0, "b": 0}], [{"b": 2, "a": 1}, {"a": 1}]),
    ({1: 1}, [{1: 5}], [{True: 1}, {1.0: 1}]),
    (Layer(F32), [Layer(F32 * 2)], [Layer(1), Point(1.0)]),
    (Point(1.0), [Point(2.0)], [(1.0,), Point(1)]),
    (slice(1, None), [slice(5, None)], [slice(1, 2)]),
    (np.tanh, [np.tanh], [np.sin]),
    (identity, [identity], [pair]),
    (functools.partial(pair, 1), [functools.partial(pair, 1)], [functools.partial(pair, 2), pair]),
]


@pytest.mark.parametrize(("example", "accepted", "refused"), CASES, ids=lambda value: type(value).__name__)
def test_signature(example, accepted, refused):
    program = anfer.specialize(identity, example)
    for value in accepted:
        assert program(value) is value
    for value in refused:
        with pytest.raises(anfer.AnferError, match="identity"):
            program(value)


@pytest.mark.parametrize(
    ("examples", "args", "message"),
    [
        ((spec("f32[B, 3]"), spec("f32[B]")), (F32, F32[0]), "was made for y: f32[B] with B = 2, and got f32[3]"),
        (({"w": [F32]}, 1), ({"w": [F32.T]}, 1), "was made for x['w'][0]: f32[2, 3], and got f32[3, 2]"),
        ((np.float64(1), 1), (np.array(1.0), 1), "was made for x: a NumPy scalar, and got an array of rank 0"),
        ((1, 2), (1,), "was made for 2 arguments (x, y), and got 1"),
    ],
)
def test_mismatch_names_its_cause(examples, args, message):
    with pytest.raises(anfer.AnferError) as caught:
        anfer.specialize(pair, *examples)(*args)
    assert caught.value.diagnostics[0].message == f"pair() {message}"


def grows(a, b):
    a.append(1)
    return len(b)


def same(a, b):
    return a is b


@pytest.mark.parametrize("function", [grows, same])
def test_aliasing_counts_where_the_program_could_tell(function):
    shared = []
    program = anfer.specialize(function, shared, shared)
    for compiled in (program, anfer.jit(function)):
        for make in (lambda: ([], []), lambda: [[]] * 2, lambda: ([], [])):
            assert compiled(*make()) == function(*make())
    program.changed()
    with pytest.raises(anfer.AnferError, match="one object"):
        program([], [])


def test_aliasing_is_free_where_nothing_changes():
    shared = [1]
    assert anfer.specialize(pair, [1], [1])(shared, shared) == ([1], [1])
    assert anfer.specialize(pair, shared, shared)([1], [2]) == ([1], [2])


def flexible(a, b=10, *rest, c=100, **named):
    return a - b, rest, c, named


def test_keywords():
    program = anfer.specialize(flexible, 1, c=2, b=3, z=4)
    assert program(5, z=8, b=7, c=6) == flexible(5, z=8, b=7, c=6)
    assert anfer.specialize(pair, 1, 2)(y=4, x=3) == (3, 4)
    assert anfer.specialize(flexible, 1, 2, 3)(4, 5, 6) == flexible(4, 5, 6)
    with pytest.raises(anfer.AnferError, match="cannot be called as"):
        program(5, 6, 7, 8)


def test_a_nan_is_known_by_its_bits():
    def scaled(x):
        return x * np.nan, x * table["missing"]

    anfer.infer(lambda: float("nan"))  # the abstract value then holds another object than NumPy's
    table = {"missing": float("nan")}
    lowered = anfer.lower(anfer.optimize(scaled, np.ones(2)))
    assert np.isnan(lowered(np.ones(2))).all()
