"""A few hundred generated programs, and proof that the harness notices faults."""

import numpy as np
import pytest

from anfer.analysis import engine
from anfer.analysis.values import Array
from anfer.ir.primitive import BY_KEY, PURE
from anfer.optimizer import Rule
from tests.generated.harness import judge_fault, judge_for, judge_gradient, judge_program


@pytest.mark.parametrize("seed", [seed for seed in range(330) if seed % 10 != 9])
def test_anfer_agrees_with_python(seed):
    assert judge_for(seed)() in ("typed", "with Any", "right", "refused")


def test_planted_faults_are_found():
    outcomes = [judge_fault(seed) for seed in range(9, 400, 10)]
    assert outcomes.count("found") >= 9 * outcomes.count("missed")
    assert outcomes.count("found") >= 25


@pytest.fixture
def sabotage(monkeypatch):
    engine._RESOLVED.clear()
    yield monkeypatch.setattr
    engine._RESOLVED.clear()


def some_seed_fails(judge, complaint):
    with pytest.raises(AssertionError, match=complaint):
        for seed in range(200):
            judge(seed)


def test_a_wrong_type_is_noticed(sabotage):
    sabotage(BY_KEY["numpy.sin"], "infer", lambda x: Array(np.dtype("f2"), getattr(x, "shape", ())))
    some_seed_fails(judge_program, "unsound")


def test_a_forgotten_write_is_noticed(sabotage):
    sabotage(BY_KEY["ndarray.__setitem__"], "effects", PURE)
    sabotage(BY_KEY["ndarray.__setitem__"], "raises", lambda operands: False)
    some_seed_fails(judge_program, "differs")


def test_a_wrong_rewrite_is_noticed():
    some_seed_fails(lambda seed: judge_program(seed, [Rule(lambda x: np.tanh(x), lambda x: np.sin(x))]), "differs")


def test_a_wrong_gradient_is_noticed(sabotage):
    gradient = BY_KEY["numpy.tanh"].gradient
    sabotage(gradient, "rules", dict.fromkeys(gradient.rules, lambda g, out, x: g * out))
    some_seed_fails(judge_gradient, "slope")
