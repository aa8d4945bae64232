"""Every gradient rule, run on real arrays, against finite differences."""

import numpy as np
import pytest

import anfer
from anfer.autodiff.pullbacks import run_gradient_rule
from tests.ops import oracle

TRIALS, STEP = 12, 1e-6
OPS = oracle.numpy_ops()
CASES = oracle.generators() | oracle.generators("SMOOTH")
COARSE = {"numpy.float16", "numpy.float32"}  # too coarse for finite differences; their rule is that of float64


def test_every_op_has_a_rule_or_a_reason():
    assert [key for key, op in OPS.items() if not (op.gradient.rules or op.gradient.reason)] == []


@pytest.mark.parametrize("key", [key for key, op in OPS.items() if op.gradient.rules and key in CASES.keys() - COARSE])
def test_rule_agrees_with_finite_differences(key):
    op, draw, checked = OPS[key], oracle.draw_for(key, smooth=True), 0
    for _ in range(10 * TRIALS):
        real = CASES[key](draw)
        out = oracle.run(op, oracle.copied(real))
        if isinstance(out, Exception) or real.kwargs.get("out") is not None or not is_smooth(out):
            continue
        g = over_floats(lambda leaf: draw.rng.normal(size=np.shape(leaf))[()] + np.float64(0), out)
        for position, name in enumerate([*range(len(real.args)), *real.kwargs]):
            if has_rule(op, name) and is_smooth(real.operands[position]):
                try:
                    check(op, real, position, g, out, draw)
                except Exception as error:
                    error.add_note(f"{key}, operand {name}: {real}")
                    raise
                checked += 1
        if checked >= TRIALS * 2:
            break
    assert checked, "the generator gives no call that can be differentiated"


def has_rule(op, name):
    rules = op.gradient.rules
    return op.schema.place(name) in rules if isinstance(name, str) else name in rules or "*" in rules


def check(op, real, position, g, out, draw):
    operand = real.operands[position]
    direction = over_floats(lambda leaf: draw.rng.normal(size=np.shape(leaf)), operand)

    def moved(step):
        operands = oracle.copied(real).operands
        operands[position] = over_floats(lambda leaf, way: same_class(leaf, leaf + step * way), operand, direction)
        return inner(g, oracle.quietly(real.with_operands(operands).to, op.run))

    slope = oracle.quietly(run_gradient_rule, op, position, g, out, oracle.copied(real).operands, tuple(real.kwargs))
    if op.gradient.broadcasts and not isinstance(operand, tuple | list):
        assert np.broadcast_shapes(np.shape(slope), np.shape(operand)) == np.shape(slope)
    elif not isinstance(operand, tuple | list):
        assert np.shape(slope) == np.shape(operand)
    expected = (moved(STEP) - moved(-STEP)) / (2 * STEP)
    assert inner(direction, slope) == pytest.approx(expected, rel=1e-4, abs=1e-5)


def same_class(old, new):
    return np.array(new) if isinstance(old, np.ndarray) else type(old)(new)


def is_float(leaf):
    return isinstance(leaf, float) or (isinstance(leaf, np.ndarray) and leaf.dtype == np.float64)


def leaves(nest):
    return [leaf for item in nest for leaf in leaves(item)] if isinstance(nest, tuple | list) else [nest]


def is_smooth(nest):
    """Whether it holds float64 values, all finite, and no floats of another kind."""
    inexact = [leaf for leaf in leaves(nest) if np.asarray(leaf).dtype.kind in "fc"]
    return bool(inexact) and all(is_float(leaf) and np.isfinite(leaf).all() for leaf in inexact)


def over_floats(change, nest, *others):
    if isinstance(nest, tuple | list):
        items = [over_floats(change, *row) for row in zip(nest, *others)]
        return items if isinstance(nest, list) else tuple(items)
    return change(nest, *others) if is_float(nest) else nest


def inner(weights, nest):
    if isinstance(weights, tuple | list):
        return sum(inner(*pair) for pair in zip(weights, nest, strict=True))
    return float(np.sum(weights * nest)) if is_float(weights) else 0.0


@pytest.mark.parametrize("shape", ["N + 2, 4", "_, 4", "5, N"])
@pytest.mark.parametrize(
    "differences", [lambda x: np.diff(x), lambda x: np.diff(x, 2, 0), lambda x: np.diff(x, axis=0, prepend=x[0, 0])]
)
def test_differences_have_a_gradient_for_any_size(differences, shape):
    gradient, x = anfer.grad(lambda x: np.sum(differences(x) ** 2)), np.arange(20.0).reshape(5, 4) ** 2
    np.testing.assert_allclose(anfer.optimize(gradient, anfer.spec(f"f64[{shape}]"))(x), gradient(x))
