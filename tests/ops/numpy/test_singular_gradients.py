"""Gradient rules where finite differences cannot judge: ties, zeros, infinite slopes and precision."""

import numpy as np
import pytest

import anfer
from anfer.ir.primitive import primitive_for
from anfer.ops.numpy.basic.ufuncs import UFUNCS
from tests.ops.oracle import quietly


def slope(function, position, g, *operands):
    rule = primitive_for(function).gradient.rules[position]
    return quietly(rule, g, quietly(function, *operands), *operands)


@pytest.mark.parametrize(
    ("function", "position", "g", "operands", "expected"),
    [
        (np.sqrt, 0, [0, 0, 1], ([0, -1, 4],), [0, 0, 0.25]),
        (np.log, 0, [0, 1], ([0, 2],), [0, 0.5]),
        (np.multiply, 0, [0, 1], ([1, 1], [-np.inf, 3]), [0, 3]),
        (np.divide, 1, [0, 1], ([1, 1], [0, 2]), [0, -0.25]),
        (np.power, 0, [1, 1, 1], ([0, 0, 0], [0, 1, 2]), [0, 1, 0]),
        (np.power, 1, [1, 1], ([0, 0], [0, 2]), [0, 0]),
        (np.maximum, 0, [1, 1, 1], ([1, 2, 3], [2, 2, 2]), [0, 0.5, 1]),
        (np.max, 0, 1, ([2, 1, 2],), [0.5, 0, 0.5]),
        (np.prod, 0, 1, ([2, 0, 3],), [0, 6, 0]),
        (np.prod, 0, 1, ([2, 0, 0],), [0, 0, 0]),
        (np.cumprod, 0, [1, 1, 1], ([2, 0, 3],), [1, 8, 0]),
        (np.std, 0, 1, ([2, 2],), [0, 0]),
    ],
)
def test_exact_slope(function, position, g, operands, expected):
    found = slope(function, position, np.float32(g), *map(np.float32, operands))
    assert found.tolist() == expected
    assert found.dtype == np.float32


@pytest.mark.parametrize("ufunc", [u for u, op in UFUNCS.items() if op.gradient.rules and u.nout == 1], ids=str)
def test_float32_stays_float32_beside_python_numbers(ufunc):
    x = np.float32([0.25, 0.5])
    assert slope(ufunc, 0, x, *(x, 3)[: ufunc.nin]).dtype == np.float32
    if 1 in UFUNCS[ufunc].gradient.rules and ufunc is not np.float_power:
        assert slope(ufunc, 1, x, 1.5, x).dtype == np.float32


@pytest.mark.parametrize("shape", [(4, 3), (3, 4), (3, 3)])
@pytest.mark.parametrize("cutoff", [0.75, 0.4, 1e-10])
def test_cutoff_that_drops_a_singular_value(shape, cutoff):
    rng = np.random.default_rng(0)
    u, _, vh = np.linalg.svd(rng.normal(size=shape), full_matrices=False)
    a, b = u * [2.0, 1.0, 0.5] @ vh, rng.normal(size=shape[0])
    anfer.check_grads(lambda a: np.sin(np.linalg.pinv(a, cutoff)), (a,), order=2)
    anfer.check_grads(lambda a, b: np.sin(np.linalg.lstsq(a, b, rcond=cutoff)[0]), (a, b))
