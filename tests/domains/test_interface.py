import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

import anfer
from anfer.cli import commands
from anfer.domains import Domain, Intervals, Unit, Units
from anfer.optimizer import Rule
from tests.domains.programs import PROGRAMS

INTERVALS = Intervals()
POSITIVE = INTERVALS.within("f64[3]", 1, 2)
TABLE = np.ones(3)


def is_positive(x):
    return (fact := INTERVALS.of(x)) is not None and fact.low > 0


NEEDLESS_ABS = Rule(lambda x: np.abs(x), lambda x: x.copy(), where=is_positive)


def written_later(x):
    y = x + 1
    y[0] = -5
    return np.abs(y)


def written_through_another(x, y):
    y[0] = -5
    return np.abs(x)


@pytest.mark.parametrize(
    ("function", "left"),
    [
        (lambda x: np.abs(x * 2), 0),
        (lambda x: (lambda y: np.abs(y))(x) + np.abs(-x), 1),
        (lambda x: np.abs(TABLE) + x, 1),
        (written_later, 1),
    ],
)
def test_rules_guard_on_facts(function, left):
    program, x = anfer.optimize(function, POSITIVE, rules=[NEEDLESS_ABS]), np.array([1, 1.5, 2])
    assert program.counts()["absolute"] == left
    assert np.array_equal(program(x), function(x))


def test_a_program_is_right_when_its_arguments_overlap():
    x = np.ones(3)
    assert anfer.optimize(written_through_another, POSITIVE, POSITIVE, rules=[NEEDLESS_ABS])(x, x)[0] == 5


def test_a_new_node_has_no_stale_fact():
    flip = Rule(lambda x: np.exp(x), lambda x: 1 / np.exp2(np.abs(-x) * -1.4426950408889634))
    program = anfer.optimize(lambda x: np.exp(x), POSITIVE, rules=[flip, NEEDLESS_ABS])
    assert program.counts()["absolute"] == 1


def test_a_program_checks_the_facts_of_its_arguments():
    program = anfer.optimize(lambda pair: np.abs(pair[0]), (POSITIVE, 1), rules=[NEEDLESS_ABS], domains=[INTERVALS])
    with pytest.raises(anfer.AnferError, match=r"pair\[0\] with the fact Intervals \[1, 2\], which does not hold"):
        program((np.array([1.0, -1.0, 1.0]), 1))


@pytest.mark.parametrize("function", PROGRAMS)
def test_domains_change_no_result(function):
    x = np.array([0.5, 1.0, 2.0])
    expected = function(x, 2.0)
    program = anfer.optimize(function, INTERVALS.within("f64[3]", 0, 2), INTERVALS.within("float", -3, 3))
    np.testing.assert_equal(program(x, 2.0), expected)


def test_a_gradient_inside_the_function():
    program = anfer.optimize(lambda t: anfer.grad(lambda u: u * u)(t), INTERVALS.within("float", 0, 3))
    assert program(2.0) == 4


def test_two_domains_at_once():
    result = anfer.infer(lambda x: x * x, Units().measured(POSITIVE, "m")).result
    assert (Units().of(result), INTERVALS.of(result).high) == (Unit.parse("m**2"), 4)


def counting(t):
    n = 0
    while n < t:
        n += 1
    return n


def domain_with(**methods):
    return type("Mine", (Domain,), methods)()


@pytest.mark.parametrize(
    ("domains", "message"),
    [
        ([domain_with(transfer=lambda self, op: [1])], r"Mine.transfer gave \[1\], which is not hashable"),
        ([domain_with(transfer=lambda self, op: 1 / 0)], r"py:\d+:\d+: error: Mine.transfer raised ZeroDivisionError"),
        ([domain_with(constant=lambda self, value: {})], "Mine.constant gave {}"),
        ([domain_with(narrow=lambda self, test, truth: [])], "Mine.narrow must give a fact for each operand"),
        ([domain_with(narrow=lambda self, test, truth: None)], "not a sequence of hashable facts"),
        ([domain_with(constant=lambda self, value: value, join=lambda self, a, b: a.x)], "raised AttributeError"),
        (
            [
                domain_with(
                    constant=lambda s, v: v, join=lambda s, a, b: max(a, b), transfer=lambda s, op: op.facts[0] + 1
                )
            ],
            "Mine.widen does not settle",
        ),
        ([domain_with(__hash__=None)], "Mine.__hash__"),
        ([Intervals], "instances of Domain"),
        (Intervals(), "a list"),
    ],
)
def test_a_wrong_domain_is_named(domains, message):
    with pytest.raises(anfer.AnferError, match=message):
        anfer.infer(counting, 1.0, domains=domains)


def test_a_plain_analysis_loads_no_domain():
    script = "import anfer, numpy, sys; anfer.optimize(numpy.add, 1, 2)"
    script += "; print('anfer.domains' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["speed", "f64[N] @ m", "t=float @ s"], 0, "f64[N] @ m / s"),
        (["speed", "f64[N] @ 2..4 @ m", "float @ 1..2 @ s"], 0, "f64[N] @ [1, 4] @ m / s"),
        (["speed", "f64[N]", "float @ 0..1"], 0, "a divisor must be other than 0"),
        (["speed", "f64[N]", "float", "--domain", "strict-intervals"], 0, "nothing is known"),
        (["late", "float @ m"], 1, "has m and s"),
        (["speed", "f64[N] @ 1..x", "float"], 1, "is not an interval"),
    ],
)
def test_the_command_line(tmp_path, arguments, code, said):
    source = (
        "from anfer.domains import in_units\ndef speed(x, t): return x / t\ndef late(t): return t + in_units(1, 's')\n"
    )
    (tmp_path / "motion.py").write_text(source)
    result = CliRunner().invoke(commands, ["infer", f"{tmp_path / 'motion.py'}:{arguments[0]}", *arguments[1:]])
    assert (bool(result.exit_code), said in result.output) == (bool(code), True), result.output
