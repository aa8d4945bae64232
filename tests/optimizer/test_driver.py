"""Rewriting: fixed points, what keeps a user's rule safe, explanations, the class form and the rule tester."""

import collections
import dataclasses
import re
import runpy
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import anfer
from anfer.ir.language import OPS
from anfer.optimizer import Pass, Report, Rule, call, explain, pattern, rewrite, rounding_rules
from anfer.optimizer.passes.structure_rules import RULES
from anfer.testing import check_rule
from tests.judge import load
from tests.optimizer.harness import M, V, W, optimized, rewritten
from tests.optimizer.test_passes import Point

ROOT = Path(__file__).parents[2]
TWICE = Rule(lambda a: np.negative(-a), lambda a: a, name="twice")
SUBTRACT = Rule(lambda a, b: a + -b, lambda a, b: a - b, name="subtract")


def neg(x):
    return np.negative(np.negative(x))


def then_written(x):
    y = np.negative(-x)
    y[0] = 1.0
    return y.sum() + x.sum()


def source_written(x):
    y = np.negative(-x)
    x[0] = 1.0
    return y + 1


def noisy(x):
    print("called")
    return x * 2


@pytest.mark.parametrize(
    ("function", "arg", "rewrites", "copies"),
    [
        (lambda x: np.negative(-x) + 1, V, 1, 0),
        (lambda x: np.negative(-np.negative(-np.negative(-np.exp(x)))), V, 3, 0),
        (neg, V, 1, 1),
        (neg, 2.5, 0, 0),
        (then_written, V, 1, 1),
        (source_written, V, 1, 1),
        (lambda m: np.negative(-m) @ m.T, M, 1, 1),
        (lambda m: np.negative(-m[:, ::2]).sum(), M, 1, 1),
    ],
)
def test_a_rule_never_makes_two_arrays_one_where_that_shows(function, arg, rewrites, copies):
    rule = Rule(lambda a: np.negative(-a), lambda a: a, where=lambda a: a.ndim > 0)
    program, count = rewritten(function, [rule], (arg,))
    assert (count, program.counts()["copy"]) == (rewrites, copies)


def test_a_view_that_is_returned_does_not_become_a_copy():
    assert rewritten(lambda x: x[:], [Rule(lambda a: a[:], lambda a: a * 1)], (V,))[1] == 0


def test_a_call_with_effects_is_not_replaced_by_one_without():
    assert rewritten(lambda x: noisy(x), [Rule(lambda a: call(noisy, a), lambda a: a * 2)], (V,))[1] == 0


def test_a_lookup_that_may_fail_still_fails_before_a_print():
    def function(x, i):
        item = x[i]
        print("found")
        return item * 2.0

    rule = Rule(lambda a, i: a[i] * 2.0, lambda a, i: (a + a)[i])
    assert rewritten(function, [rule], (V, 1), (V, 9))[1] == 1


def test_one_rewrite_enables_another_and_what_it_made_dead_goes():
    def function(x, y):
        e = np.exp(x) + -y
        return e + np.zeros_like(e) * np.negative(-y)

    drop = Rule(lambda a, b, c: a + np.zeros_like(b) * c, lambda a: a + 0.0)
    program, count = rewritten(function, [drop, TWICE, SUBTRACT], (V, W))
    assert (count, program.counts()["negative"], program.counts()["zeros_like"]) == (3, 0, 0)


def test_a_match_is_tried_again_once_its_other_user_has_gone():
    def function(x):
        n = -x
        return (x + n) * np.ones_like(n)

    assert rewritten(function, [SUBTRACT, Rule(lambda a, b: a * np.ones_like(b), lambda a: a * 1)], (V,))[1] == 2


def test_a_change_of_type_is_refused_by_name():
    program = anfer.specialize(lambda x: np.sin(x * 1.0), np.arange(3))
    with pytest.raises(anfer.AnferError, match=r"`unit` would change the type f64\[3\] into i64\[3\]"):
        rewrite(program, [Rule(lambda a: a * 1.0, lambda a: a, name="unit")])
    assert program.counts()["multiply"] == 1


@pytest.mark.parametrize(
    ("rules", "says"),
    [
        ([SUBTRACT, Rule(lambda a, b: a - b, lambda a, b: a + -b, name="add")], "`add` and `subtract` undo"),
        ([Rule(lambda a: -a, lambda a: (-a + -a) / 2, name="grow")], "`grow` keeps matching"),
    ],
)
def test_rules_that_never_end_are_named(rules, says):
    program = anfer.specialize(lambda x, y: x + -y, V, W)
    with pytest.raises(anfer.AnferError, match=says):
        rewrite(program, rules)
    assert np.array_equal(program(V, W), V - W)


def test_the_report_counts_each_rule():
    report = Report()
    rewrite(anfer.specialize(lambda x, y: (x + -y) + -x, V, W), [SUBTRACT, TWICE], report)
    assert report.rules["subtract"].count == report.rewrites == 2
    assert str(report).endswith("stopped: nothing more applies")


@pytest.mark.parametrize(
    ("rule", "says"),
    [
        (Rule(lambda a: np.log(np.sin(a))), "expected `sin(a)`, but found exp(f64[4])"),
        (Rule(lambda a: np.log(np.exp(a))), "it has a user outside the match"),
        (Rule(lambda a: np.log(a), where=lambda a: a.ndim == 2), "the guard is false"),
        (Rule(lambda a: np.log(a), lambda a: None), "the replacement declined"),
        (Rule(lambda a: np.log(a), lambda a: a[0]), "would change the type"),
    ],
)
def test_explanations(rule, says):
    def function(x):
        e = np.exp(x)
        return np.log(e), e

    (miss,) = explain(rule, anfer.specialize(function, V))
    assert says in miss.reason
    assert function.__code__.co_firstlineno < miss.line
    assert "np.exp(x)" in str(miss) or "np.log(e)" in str(miss)


class Square(Pass):
    @pattern
    def product(self, inputs):
        return inputs[0] * inputs[0]

    @pattern
    def power(self, inputs):
        (x,) = inputs[:1]
        return x**2

    def replacement(self, inputs, match, context):
        context.notes.setdefault("seen", []).append(match.span.line)
        return np.square(inputs[0]) if inputs[0].ndim == 1 else None


def test_the_class_form():
    program = optimized(lambda x, m: x * x + (x + 1) ** 2 + m * m, (V, M), rules=[Square])
    assert (program.counts()["square"], program.counts()["multiply"]) == (2, 1)


@pytest.mark.parametrize("misuse", [list, len, lambda i: i[1:], lambda i: i[-1], lambda i: i[:-1]])
def test_inputs_have_no_end(misuse):
    class Bad(Square):
        @pattern
        def product(self, inputs):
            return misuse(inputs)

    with pytest.raises(anfer.AnferError, match="`inputs` has no end"):
        rewrite(anfer.specialize(neg, V), [Bad()])


@pytest.mark.parametrize("members", [{"replacement": lambda self: 0}, {"power": pattern(lambda self, a, b: a)}])
def test_a_wrong_signature_is_reported_at_definition(members):
    with pytest.raises(anfer.AnferError, match="must take"):
        type("Bad", (Square,), members)


@pytest.mark.parametrize(
    ("rule", "says"),
    [
        (Rule(lambda a: a + 0.0, lambda a: a), "changes the result"),
        (Rule(lambda a: a - a, lambda a: np.zeros_like(a)), "nan"),
        (Rule(lambda a: -a, lambda a: a, where=lambda a: False), "nothing to test"),
    ],
)
def test_the_rule_tester_finds_what_ordinary_numbers_hide(rule, says):
    with pytest.raises(anfer.AnferError, match=says):
        check_rule(rule, "f64[N]")


ops = anfer.ops
EXAMPLES = {
    "idle reshape": lambda x: -x.reshape(x.shape),
    "own shape": lambda x: np.exp(x).reshape(x.shape),
    "idle ravel": lambda x: np.exp(x[0]).ravel(),
    "idle squeeze": lambda x: np.squeeze(x),
    "idle transpose": lambda x: -np.swapaxes(x, 0, 0),
    "transposed back": lambda x: x.T.T,
    "two transposes": lambda x: (-x.T.T, np.moveaxis(x[None], 0, -1).T),
    "idle cast": lambda x: np.exp(x).astype(np.float32),
    "idle asarray": lambda x: np.asarray(x),
    "neutral operand": lambda x: (x * 1) + (x / 1.0) * (x - 0) * +x,
    "double negation": lambda x: np.negative(-x) * x,
    "item of make_tuple": lambda x: (x, -x)[-1],
    "set in make_tuple": lambda x: ops.tuple_setitem((x, x), 0, -x),
    "item of a set": lambda x: ops.tuple_setitem((x, x), 0, -x)[-2],
    "item of depend": lambda x: ops.depend((x, -x), x)[1],
    "depend": lambda x: ops.depend(x, -x),
    "argument of partial": lambda x: partial(partial(np.subtract, -x), x)(),
    "callee of partial": lambda x: partial(partial(np.subtract, -x), x)(),
    "field of a named tuple": lambda x: Point(x, -x).y,
    "decided switch": lambda x: ops.switch(0, x, -x),
    "slice of make_tuple": lambda x: (x, -x, x)[1:],
    "sum of tuples": lambda x: (x,) + (-x, x),  # noqa: RUF005
}
OURS = {rule.name: rule for rule in (*RULES, *OPS.rules())}


@pytest.mark.parametrize("name", EXAMPLES)
def test_our_rules_pass_the_rule_tester(name):
    check_rule(OURS[name], "f32[2, 3]", function=EXAMPLES[name], trials=12)


@pytest.mark.parametrize(
    ("name", "function", "types"),
    [
        ("log1p", None, ["f64[N]"]),
        ("expm1", None, ["f64[N]"]),
        ("stable log-sum-exp", lambda x: np.log(np.exp(x).sum(1)) + np.log(np.sum(np.exp(x))), ["f64[B, N]"]),
        ("matrix chain order", lambda a, b, c: a @ b @ a @ b @ c, ["f64[9, 2]", "f64[2, 9]", "f64[9, 1]"]),
    ],
)
def test_rounding_rules_are_right_to_rounding(name, function, types):
    (rule,) = (rule for rule in rounding_rules() if rule.name == name)
    check_rule(rule, *types, function=function, rtol=1e-9, special=False, trials=9)


def test_rounding_rules_run_only_when_asked_for():
    def function(x):
        return np.log(np.exp(x).sum())

    x = np.array([1000.0, -np.inf])
    assert anfer.optimize(function, x).counts()["max"] == 0
    stable = anfer.optimize(function, x, rules=rounding_rules())
    with np.errstate(all="ignore"):
        assert [stable(x), stable(np.full(2, -np.inf)), stable(-x)] == [1000.0, -np.inf, np.inf]


def test_the_fusion_example(capsys):
    runpy.run_path(str(ROOT / "examples" / "fusion.py"), run_name="__main__")
    printed = capsys.readouterr().out
    assert "*= gain" in printed
    assert "it has a user outside the match" in printed


def test_the_guide_runs(tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "rules.md").read_text(), re.DOTALL)
    (path := tmp_path / "guide.py").write_text("\n".join(blocks))
    assert load(path).FUSE.name == "layer_norm"


class Slotted:
    __slots__ = ("array",)

    def __init__(self, array):
        self.array = array


@dataclasses.dataclass
class Boxed:
    array: np.ndarray


@pytest.mark.parametrize("box", [Slotted, Boxed, lambda array: collections.deque([array])])
def test_check_rule_looks_into_every_nest(box):
    check_rule(Rule(lambda x: np.add(x, x), lambda x: x * 2.0), "f64[3]", function=lambda x: box(np.add(x, x)))
    with pytest.raises(anfer.AnferError, match="changes the result"):
        check_rule(Rule(lambda x: x * 0.0, lambda x: x - x), "f64[3]", function=lambda x: box(x * 0.0))
