"""Gradients through builtins and `math`, against central differences."""

import copy
import functools
import math

import numpy as np
import pytest

import anfer

PROGRAMS = {
    "elementary": lambda t: math.sin(t) * math.exp(t) + math.sqrt(t) + math.atan2(t, 2.0) + math.tanh(t) + math.acos(t),
    "logarithms": lambda t: math.log(t) + math.log(3.0, t) + math.log(t, 2) + math.log1p(t) + math.log10(t),
    "powers": lambda t: math.pow(t, 3) + pow(2.0, t) + math.hypot(t, 2 * t, 1.0) + math.erf(t) + 2 * math.erfc(t),
    "conversions": lambda t: abs(-t) + float(np.sin(t)) + int(t) + round(t) + math.floor(t) + divmod(5 * t, 2)[1],
    "extremes": lambda t: max(t, 2 * t, 0.1) + min([t * t, 1.0]),
    "sums": lambda t: sum([t, t * t]) + sum(np.arange(40.0) * t) + math.prod((t, t, 3.0)),
    "folds": lambda t: functools.reduce(lambda a, b: a * b + t, map(math.cos, [t, 2 * t]), t),
    "mapped": lambda t: sum(tuple(map(math.sin, (t, -t * t)))) + sum(map(abs, [t])) + dict(a=t * t).get("a"),  # noqa: C408
    "copies": lambda t: copy.deepcopy(np.ones(2) * t).sum() + copy.copy(t * t),
    "trees": lambda t: anfer.tree_map(lambda a, b: a * b, {"w": (t, 2.0)}, {"w": (t, t)})["w"][0],
}


@pytest.mark.parametrize("add", [sum, math.fsum])
def test_a_compensated_sum_keeps_its_value(add):
    def total(t):
        return add([1e16, t * t * t, -1e16]) ** 2

    assert anfer.value_and_grad(total)(0.5) == (total(0.5), 2 * add([1e16, 0.125, -1e16]) * 0.75)


@pytest.mark.parametrize("function", PROGRAMS.values(), ids=PROGRAMS)
def test_slope(function):
    at, step = 0.7, 1e-6
    assert anfer.grad(function)(at) == pytest.approx((function(at + step) - function(at - step)) / (2 * step), rel=1e-6)
