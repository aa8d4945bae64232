import math

import numpy as np
import pytest

import anfer
from anfer.domains import Interval, Intervals

INTERVALS = Intervals()
WEIGHTS = np.array([0.0, 0.5, 1.0])
SIGNED, UNIT = INTERVALS.within("f64[3]", -2, 3), INTERVALS.within("f32[N]", 0, 1)
NUMBER, POSITIVE = INTERVALS.within("float", -2, 3), INTERVALS.within("f64[N]", 0.1, 1)


def warnings_of(function, *args, domain=INTERVALS):
    return [d.message for d in anfer.infer(function, *args, domains=[domain]).diagnostics]


def counted(t):
    n = 0
    while t > n:
        n += 1
    return n


def guarded(t):
    if t <= 0:
        return 0.0
    return math.log(t) + 1 / t


def guarded_field(t):
    state = {"scale": t, "name": "a"}
    return math.sqrt(state["scale"]) if state["scale"] >= 0 else 0.0


def asserted(t):
    assert t > 0
    return math.log(t)


def harmonic(x, start):
    total = 0.0
    for i in range(start, len(x)):
        total += 1 / i
    return total


def factorial(n):
    return 1 if n <= 1 else n * factorial(n - 1)


def softmax(x):
    e = np.exp(x - x.max())
    return e / e.sum()


def shifted(x):
    y = np.zeros(3)
    y += x
    y += 3
    return np.log(y)


@pytest.mark.parametrize(
    ("function", "argument", "expected"),
    [
        (lambda x: x * x, SIGNED, Interval(0, 9)),
        (lambda x: x * (x + 0), SIGNED, Interval(-6, 9)),
        (lambda x: abs(x) + 1, SIGNED, Interval(1, 4)),
        (lambda x: np.clip(x, 0, 1), anfer.spec("f64[N]"), Interval(0, 1, nan=True)),
        (lambda x: np.maximum(x, 1), anfer.spec("i32[N]"), Interval(1, 2**31 - 1)),
        (lambda x: x / 255, anfer.spec("u8[N]"), Interval(0, 1)),
        (lambda x: x + 1, anfer.spec("u8[N]"), None),
        (lambda x: x.astype(int).sum(), SIGNED, Interval(-6, 9)),
        (lambda x: np.ones((2, 3), int) @ x.astype(int), SIGNED, Interval(-6, 9)),
        (lambda x: [row for row in x][1], SIGNED, Interval(-2, 3)),  # noqa: C416
        (lambda x: WEIGHTS * 2, SIGNED, Interval(0, 2)),
        (lambda t: 0.5 if t > 0 else 2.0, NUMBER, Interval(0.5, 2)),
        (lambda t: t if 0 <= t <= 1 else 0.0, anfer.spec("float"), Interval(0, 1)),
        (lambda t: max(t, 1.0), NUMBER, Interval(1, 3)),
        (counted, anfer.spec("float"), Interval(0, math.inf)),
        (factorial, anfer.spec("int"), Interval(1, math.inf)),
    ],
)
def test_what_is_known(function, argument, expected):
    assert INTERVALS.of(anfer.infer(function, argument, domains=[INTERVALS]).result) == expected


def test_bounds_are_rounded_outward_to_the_dtype():
    found = INTERVALS.of(anfer.infer(lambda x: x * 0 + 0.1, UNIT).result)
    assert found.low < 0.1 < found.high == float(np.float32(0.1))


@pytest.mark.parametrize(
    ("function", "argument", "message"),
    [
        (lambda x: np.log(x), UNIT, "the operand of log must be positive, but it lies in [0, 1]"),
        (lambda x: np.sqrt(x), SIGNED, "the operand of sqrt must be at least 0, but it lies in [-2, 3]"),
        (lambda x: 1 / x, SIGNED, "a divisor must be other than 0, but it lies in [-2, 3]"),
        (lambda x: x**0.5, SIGNED, "the base of this power must be at least 0"),
        (lambda x: np.log(x + 1e-60), UNIT, "log"),
        (lambda x: np.log(1 - np.clip(x, 1e-9, 1 - 1e-9)), UNIT, "log"),
        (lambda x: np.arcsin(x), SIGNED, "within [-1, 1]"),
        (lambda x: np.log(np.maximum(x, 0)), anfer.spec("f64[N]"), "log"),
        (lambda x: x / WEIGHTS, anfer.spec("f64[3]"), "divisor"),
        (lambda t: math.log(t) if t >= 0 else 0.0, NUMBER, "log"),
        (lambda x: [x / i for i in range(len(x))], UNIT, "divisor"),
        (lambda t: 1 / counted(t), NUMBER, "divisor"),
    ],
)
def test_warnings(function, argument, message):
    assert any(message in found for found in warnings_of(function, argument))


@pytest.mark.parametrize(
    ("function", "argument"),
    [
        (lambda x: np.log(x) + np.sqrt(x - 1) / x, anfer.spec("f64[N]")),
        (lambda x: np.log(x * 0.5) / (x + 1), anfer.spec("i64[N]")),
        (lambda x: np.log(x + 1e-7), UNIT),
        (lambda x: np.sqrt(1 - x * x), UNIT),
        (lambda x: np.log(1 - np.clip(x, 1e-6, 1 - 1e-6)), UNIT),
        (lambda x: x / np.sqrt(x.var() + 1e-5), anfer.spec("f32[N]")),
        (lambda x: np.sqrt(((x - x.mean()) ** 2).sum() / len(x)), SIGNED),
        (lambda x: 1 / (1 + np.exp(-x)), anfer.spec("f64[N]")),
        (lambda x: np.log(x.mean()) / x.sum(), POSITIVE),
        (lambda x: np.sqrt(x @ x), SIGNED),
        (lambda x: harmonic(x, 1), UNIT),
        (lambda t: 1 / t if t != 0 else 0.0, NUMBER),
        (lambda t: 1 / t if t else 0.0, NUMBER),
        (lambda t: math.log(t) if t > 0 and t < 2 else 0.0, NUMBER),
        (lambda t: math.log(t) if t > 5 else 0.0, NUMBER),
        (guarded, NUMBER),
        (guarded_field, NUMBER),
        (asserted, NUMBER),
        (softmax, SIGNED),
        (shifted, INTERVALS.within("f64[3]", 1, 2)),
    ],
)
def test_quiet(function, argument):
    assert warnings_of(function, argument) == []


def test_strict_warns_about_the_unknown():
    (message,) = warnings_of(lambda x: np.log(x), anfer.spec("f64[N]"), domain=Intervals(strict=True))
    assert "nothing is known" in message


@pytest.mark.parametrize("bounds", [(1, 0), (0, math.nan), ("0", 1)])
def test_bad_bounds(bounds):
    with pytest.raises(anfer.AnferError, match="two numbers in rising order"):
        INTERVALS.within("f64[3]", *bounds)


COUNTS = np.zeros(3)


def test_a_callback_may_write_to_a_global_array_any_number_of_times():
    def bump():
        COUNTS[:] = COUNTS + 1

    def counts_after(run):
        run(bump)
        return COUNTS

    assert INTERVALS.of(anfer.infer(counts_after, anfer.spec("Any"), domains=[INTERVALS]).result) is None
