"""The pattern language: a rule, a function, and how often the one applies to the other."""

import numpy as np
import pytest

import anfer
from anfer.ir import Builder
from anfer.optimizer import (
    Rule,
    anything,
    call,
    constant,
    either,
    guard,
    instance,
    matches,
    optional,
    outputs,
    rest,
    shared,
    var,
    with_extras,
)
from tests.optimizer.harness import M, S, V, W, optimized, rewritten


def scaled(x, by=2.0):
    return x * by


def absolute(x):
    return x if x.sum() > 0 else -x


class Dense:
    def __init__(self, weight, relu):
        self.weight, self.relu = weight, relu

    def __call__(self, x):
        return np.maximum(x @ self.weight, 0) if self.relu else x @ self.weight

    def back(self, g):
        return g @ self.weight.T


def add_in_place(a, b, c):
    product = a * b
    product += c
    return product


def reused(x, y):
    e = np.exp(x)
    return np.log(e) + e


def written_between(x, y):
    e = np.exp(x)
    y[0] = 1.0
    return np.log(e)


def across_regions(x, y):
    e = np.exp(x)
    return np.log(e) if y[0] > 0 else y


def both_outputs(x, y):
    q, r = np.divmod(x, y)
    return q + r


def log_exp(x):
    return np.log(np.exp(x))


VW, LAYER = (V, W), (Dense(S, False), M)
MATCHES = [
    (lambda a: 2 - a, lambda x, y: (2 - x, x - 2, 2.0 - x), VW, 1),
    (lambda a, b: np.add(a, b), lambda x, y: (x + y, np.add(x, y), [x] + [y]), VW, 2),  # noqa: RUF005
    (lambda a: a + a, lambda x, y: (x + x, x + y), VW, 1),
    (lambda: anything() + anything(), lambda x, y: (x + x, x + y), VW, 2),
    (lambda a, b: np.exp(a) * b, lambda x, y: (np.exp(x) * y, y * np.exp(x)), VW, 2),
    (lambda a, b: np.exp(a) - b, lambda x, y: (np.exp(x) - y, y - np.exp(x)), VW, 1),
    (Rule(lambda a, b: np.exp(a) * b, commute=False), lambda x, y: y * np.exp(x), VW, 0),
    (lambda a: a + 0.0, lambda x, y: (x + 0.0, x + -0.0, x + 0), VW, 1),
    (lambda a: a * constant(), lambda x, y: (x * 3, x * y, x * x.shape[0]), VW, 2),
    (lambda a: a * constant(0.7071, rtol=1e-4), lambda x, y: (x * 0.5**0.5, x * 0.71), VW, 1),
    (lambda a: a * constant([1, 2, 3, 4], atol=0.1), lambda x, y: (x * [1, 2, 3, 4.05], x * [1, 2, 3, 5]), VW, 1),
    (lambda a: a[1:, 0], lambda m: (m[1:, 0], m[:1, 0], m[1:]), (M,), 1),
    (lambda a: a[0, 1], lambda m: (m[0, 1], m[[0, 1]]), (M,), 1),
    (lambda a: np.sum(a, axis=0), lambda m: (m.sum(0), np.sum(a=m, axis=0), m.sum(1), sum(m, 0)), (M,), 2),
    (lambda a: np.sum(a), lambda m: (m.sum(), m.sum(keepdims=False), m.sum(keepdims=True)), (M,), 2),
    (lambda a: with_extras(np.sum(a)), lambda m: (m.sum(), m.sum(0, keepdims=True)), (M,), 2),
    (lambda a: np.reshape(a, (2, 6)), lambda m: (m.reshape(2, 6), m.reshape([2, 6]), m.reshape(6, 2)), (M,), 2),
    (lambda a: a.T, lambda m: (m.T, np.transpose(m), m.transpose(), m.transpose(0, 1)), (M,), 3),
    (lambda a: np.sort(a), lambda x, y: (np.sort(x), y.sort()), VW, 1),
    (lambda a: a / np.sqrt(a.shape[-1]), lambda m: (m / np.sqrt(m.shape[1]), m / np.sqrt(4), m / np.sqrt(3)), (M,), 2),
    (lambda: np.exp(var("a", ndim=2)), lambda m, v: (np.exp(m), np.exp(v)), (M, V), 1),
    (lambda: np.exp(var("a", shape=(None, 4), dtype=float)), lambda m: (np.exp(m), np.exp(m.T)), (M,), 1),
    (lambda: -var("a", type="int | float"), lambda x, n: (-x, -n), (V, 1), 1),
    (lambda a: guard(-a, where=lambda t: t.size > 4), lambda m, v: (-m, -v), (M, V), 1),
    (Rule(lambda a, b: a * b, where=lambda b: b.ndim == 0), lambda x, y: (x * 2, x * y), VW, 1),
    (lambda a: either(np.sin(a), np.cos(a)) + a, lambda x, y: (np.sin(x) + x, np.cos(x) + x, np.cos(x) + y), VW, 2),
    (lambda a: either(np.sin(a), anything()) * np.cos(a), lambda x, y: np.sin(y) * np.cos(x), VW, 1),
    (lambda *xs: np.concatenate(xs), lambda x, y: (np.concatenate([x, y, x]), np.concatenate((x,))), VW, 2),
    (lambda a: np.stack([-a, rest()]), lambda x, y: (np.stack([-x, y, y]), np.stack([x, -y])), VW, 1),
    (lambda a, b: np.divmod(a, b)[1], both_outputs, VW, 1),
    (lambda a, b: outputs(np.divmod(a, b), 2), both_outputs, VW, 1),
    (lambda a: (np.sin(a), np.cos(a)), lambda x, y: (np.sin(x), np.sin(y), np.cos(x)), VW, 1),
    (add_in_place, lambda x, y: (add_in_place(x, y, y), x * y + y), VW, 1),
    (log_exp, reused, VW, 0),
    (lambda a: np.log(shared(np.exp(a))), reused, VW, 1),
    (Rule(log_exp, shared=True), reused, VW, 1),
    (log_exp, written_between, VW, 0),
    (log_exp, across_regions, VW, 0),
    (lambda a: call(scaled, a), lambda x, y: (scaled(x), scaled(x, by=2.0), scaled(x, 3.0)), VW, 2),
    (lambda a: -absolute(a), lambda x, y: (-absolute(x), absolute(y)), VW, 1),
    (lambda a: -scaled(a), lambda x, y: (-scaled(x), -(y * 2.0)), VW, 2),
    (lambda a: call(Dense, a), lambda layer, m: (layer(m), layer.back(m)), LAYER, 1),
    (lambda a, layer: call(Dense.back, layer, a), lambda layer, m: (layer(m), layer.back(m)), LAYER, 1),
    (lambda a: call(instance(Dense, relu=True), a), lambda w, m: (Dense(w, True)(m), Dense(w, False)(m)), (S, M), 1),
    (lambda a, layer: a @ layer.weight, lambda layer, m: layer.back(m) @ layer.weight, LAYER, 1),
    (lambda t, a: anfer.ops.tuple_setitem(t, 0, a), lambda t, x: anfer.ops.tuple_setitem(t, 0, x), (VW, V), 1),
]


@pytest.mark.parametrize(("pattern", "function", "args", "count"), MATCHES)
def test_matching_without_rewriting(pattern, function, args, count):
    program = anfer.specialize(function, *args)
    before = str(program)
    assert len(matches(pattern, program)) == count
    program.changed()
    assert str(program) == before


def test_captures_tags_and_absent_operands():
    def pattern(a):
        return np.sum(either(np.sin(a), cosine=np.cos(a), tag="kind"), axis=optional(var("axis")))

    found = matches(pattern, anfer.specialize(lambda m: (np.sin(m).sum(), np.cos(m).sum(axis=1)), M))
    assert [(match["kind"], match["axis"] and match["axis"].value) for match in found] == [(0, None), ("cosine", 1)]


def test_many_commutative_operators_need_one_rule():
    def pattern(a):
        for k in range(40):
            a = np.sin(a) + k
        return a

    def function(x):
        for k in range(20):
            x = 2 * k + 1 + np.sin(np.sin(x) + 2 * k)
        return x

    assert len(repr(Rule(pattern))) < 200
    assert matches(pattern, anfer.specialize(function, V)) == []


def test_several_roots_are_replaced_together():
    rule = Rule(lambda a, b: (a // b, a % b), lambda a, b: tuple(np.divmod(a, b)))
    program, count = rewritten(lambda x, y: (x // y) * 2 + np.exp(y) + x % y, [rule], VW)
    assert (count, program.counts()["divmod"], program.counts()["remainder"]) == (1, 1, 0)


def test_a_layer_is_matched_before_inlining_and_its_fields_are_captured():
    rule = Rule(lambda x: call(instance(Dense, relu=False, weight=var("w")), x), lambda x, w: np.dot(x, w))
    program = optimized(lambda w, m: Dense(w, False)(m) + Dense(w, True)(m), (S, M), rules=[rule])
    assert (program.counts()["dot"], program.counts()["matmul"]) == (1, 1)


def test_a_variadic_capture_is_handed_on():
    rule = Rule(lambda *xs: np.hstack(xs), lambda xs: np.concatenate(xs), where=lambda xs: xs[0].ndim == 1)
    assert rewritten(lambda x, y: np.hstack([x, y, x]), [rule], VW)[0].counts()["concatenate"] == 1


def test_graphs_as_pattern_and_replacement():
    pattern = anfer.specialize(lambda a, b: a + -b, V, W)
    builder = Builder()
    difference = builder.graph("difference", ["p", "q"], lambda p, q: builder.apply(np.subtract, p, q))
    program, count = rewritten(lambda x, y: np.exp(x) + -y, [Rule(pattern, difference)], VW)
    assert (count, program.counts()["subtract"]) == (1, 1)


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (lambda a, b: (a - b) * -a, "(a - b) * (-a)"),
        (lambda a: np.sum(a[1:, 0], axis=var("k")).T, "sum(a[1:, 0], axis=k).T"),
        (lambda *xs: either(np.stack(xs), call(scaled, anything())), "either(stack((*xs,)), scaled(_))"),
    ],
)
def test_patterns_print_as_they_were_written(pattern, text):
    assert Rule(pattern).name == text


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ((lambda a: a, lambda a: a), "must be an operation"),
        ((lambda a: -a if a else a, lambda a: a), "no truth value"),
        ((lambda a, b: a + b, lambda a, c: a), "takes 'c', but the pattern captures a, b"),
        ((lambda a: -a, 3), "must be a function"),
        ((lambda a: 1 / 0, lambda a: a), "cannot be built: ZeroDivisionError"),
        ((lambda a, b: (-a, -b), lambda a, b: (a, b)), "shares no variable"),
        ((lambda a: call(scaled, a, bogus=1), lambda a: a), "cannot take these arguments"),
        (("a + b", lambda a: a), "not str"),
    ],
)
def test_a_bad_rule_says_what_is_wrong(arguments, says):
    with pytest.raises(anfer.AnferError, match=says):
        Rule(*arguments)
