import math

import numpy as np
import pytest

import anfer
from anfer.domains import Unit, Units, in_units

UNITS = Units()
X, T = UNITS.measured("f64[3]", "m"), UNITS.measured("float", "s")


def fall(x, t):
    g, v = in_units(9.81, "m / s**2"), np.zeros(3)
    for _ in range(1000):
        v += g * t
        x = x + v * t
    return x


def blank():
    return np.zeros(3)


def filled(x, t):
    position, velocity = blank(), blank()
    position += x
    velocity += x / t
    return velocity


def summed(x, t):
    total = 0
    for item in x:
        total += item * item
    return math.sqrt(total)


def halved(x, t):
    return x if t < in_units(1, "s") else halved(x / 2, t / 2)


def growing(x, t):
    while x[0] > 0:
        x = x * t
    return x


def forgot_the_step(x, t):
    v = x / t
    for _ in range(100):
        x += v
    return x


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x, t: x / t**2, "m / s**2"),
        (lambda x, t: in_units(2.0, "kg") * (x / t) @ (x / t) / 2, "J"),
        (lambda x, t: np.sqrt(x), "m**(1/2)"),
        (lambda x, t: np.linalg.norm(x) + x.std() + max(x[0], 0), "m"),
        (lambda x, t: x.var() * len(x), "m**2"),
        (lambda x, t: np.exp(-x / x.max()), "1"),
        (lambda x, t: np.where(x > 0, x, 0).clip(0, np.inf), "m"),
        (lambda x, t: np.concatenate([x, np.zeros(2)]), "m"),
        (lambda x, t: (x, t)[1] ** -1, "Hz"),
        (lambda x, t: ((x,) + (t,))[1], "s"),  # noqa: RUF005
        (lambda x, t: sum([t, t]), "s"),
        (fall, "m"),
        (filled, "m / s"),
        (summed, "m"),
        (halved, "m"),
    ],
)
def test_units(function, expected):
    assert UNITS.of(anfer.infer(function, X, T).result) == Unit.parse(expected)


@pytest.mark.parametrize("function", [growing, lambda x, t: x if t > 0 else x * t])
def test_paths_that_disagree_have_no_unit(function):
    assert UNITS.of(anfer.infer(function, X, T).result) is None


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x, t: x + t, "add needs operands of one unit, but has m and s"),
        (lambda x, t: x - 1, "has m and a pure number"),
        (lambda x, t: np.exp(x), "the operand of exp must be a pure number, but is in m"),
        (lambda x, t: math.sin(t), "sin"),
        (lambda x, t: 2**t, "an exponent"),
        (lambda x, t: x < t, "less"),
        (lambda x, t: max(x[0], t), "max"),
        (lambda x, t: sum([x[0], t]), "add"),
        (lambda x, t: np.stack([x, x * t]), "stack"),
        (lambda x, t: np.clip(x, 0, t), "clip"),
        (lambda x, t: (lambda y: y + t)(x), "add"),
        (lambda x, t: x + in_units(1, "km"), "m and km"),
        (lambda x, t: in_units(x, "m +"), "is not a unit"),
        (forgot_the_step, "has m and m / s"),
    ],
)
def test_errors(function, message):
    with pytest.raises(anfer.AnferError, match=message) as raised:
        anfer.infer(function, X, T)
    assert [diagnostic.code for diagnostic in raised.value.diagnostics] == ["unit"]


@pytest.mark.parametrize("text", ["1", "m", "kg * m / s**2", "1 / s", "m**(1/2) / s**(3/2)"])
def test_the_notation_reads_back(text):
    assert str(Unit.parse(text)) == text


@pytest.mark.parametrize("text", ["", "m s", "2 * m", "m ** s", "m ** (1/0)", "f(m)", "m + s"])
def test_what_is_no_unit(text):
    with pytest.raises(anfer.AnferError, match="is not a unit"):
        Unit.parse(text)


def test_in_units_is_an_identity_to_programs_and_gradients():
    x = np.ones(3)
    assert np.array_equal(anfer.optimize(fall, X, T)(x, 0.1), fall(x, 0.1))
    assert anfer.grad(lambda t: in_units(t, "s") * 3)(2.0) == 3
