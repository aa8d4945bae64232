"""A few hundred generated programs, and proof that the harness notices faults."""

import types

import numpy as np
import pytest

import anfer
from anfer.analysis.lattice import caches
from anfer.analysis.lattice.values import Array
from anfer.ir.primitive import BY_KEY, PURE
from anfer.optimizer import Rule
from tests.generated.generator import program
from tests.generated.harness import lowering_trial, trial
from tests.generated.judges import judge_calls, judge_fault, judge_gradient, judge_program, true_behaviours
from tests.generated.kinds import KINDS


@pytest.mark.parametrize("seed", [seed for seed in range(330) if seed % 10 != 9])
def test_anfer_agrees_with_python(seed):
    judge, sample = trial(seed)
    assert judge(sample) in ("typed", "with Any", "same", "right", "refused")


def test_lowered_programs_agree_with_python():
    outcomes = [judge(sample) for judge, sample in map(lowering_trial, range(60))]
    assert outcomes.count("lowered") >= 25


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "untaken"])
def test_programs_raise_only_what_was_planned(kind):
    """A slip in a template would end each call early, and in the same way with and without anfer."""
    planned = {None, "IndexError", "ZeroDivisionError", "ValueError", "FloatingPointError", "RuntimeWarning"}
    calls = [pair for seed in range(30) for pair in true_behaviours(program(seed, [kind]))]
    raised = [call.raised for call, _ in calls]
    assert set(raised) <= planned and raised.count(None) >= 0.75 * len(raised)
    assert not any(state.raised for _, state in calls)


def test_planted_faults_are_found():
    outcomes = [judge_fault(program(seed, faulty=True)) for seed in range(9, 400, 10)]
    assert outcomes.count("found") >= 9 * outcomes.count("missed")
    assert outcomes.count("found") >= 25


@pytest.fixture
def sabotage(monkeypatch):
    caches._forget(lambda thing: False)
    yield monkeypatch.setattr
    caches._forget(lambda thing: False)


def some_seed_fails(judge, complaint, **options):
    with pytest.raises(AssertionError, match=complaint):
        for seed in range(200):
            judge(program(seed, **options))


def test_a_wrong_type_is_noticed(sabotage):
    sabotage(BY_KEY["numpy.sin"], "abstract_eval", lambda x: Array(np.dtype("f2"), getattr(x, "shape", ())))
    some_seed_fails(judge_program, "unsound")


def test_a_forgotten_write_is_noticed(sabotage):
    sabotage(BY_KEY["ndarray.__setitem__"], "effects", PURE)
    sabotage(BY_KEY["ndarray.__setitem__"], "raises", lambda operands: False)
    some_seed_fails(judge_program, "differs")


def test_a_wrong_rewrite_is_noticed():
    some_seed_fails(lambda sample: judge_program(sample, [Rule(lambda x: np.tanh(x), lambda x: np.sin(x))]), "differs")


def test_a_wrong_gradient_is_noticed(sabotage):
    gradient = BY_KEY["numpy.tanh"].gradient
    sabotage(gradient, "rules", dict.fromkeys(gradient.rules, lambda g, out, x: g * out))
    some_seed_fails(judge_gradient, "slope", smooth=True)


def test_an_ignored_trap_is_noticed(sabotage):
    sabotage(anfer, "jit", np.errstate(all="ignore"))
    some_seed_fails(judge_calls, "differs", kinds=["traps"])


def test_a_stale_global_is_noticed(sabotage):
    sabotage(anfer, "jit", lambda function: types.FunctionType(function.__code__, dict(function.__globals__)))
    some_seed_fails(judge_calls, "differs", kinds=["changes"])
