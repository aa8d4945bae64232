"""Runs a function, and what the optimizer makes of it, on the same inputs."""

import copy

import numpy as np

import anfer
from anfer.ir.verify import verify
from anfer.optimizer import optimize_graph, rewrite
from tests.judge import observe

_rng = np.random.default_rng(0)
V, W, M, S = _rng.normal(size=4), _rng.normal(size=4), _rng.normal(size=(3, 4)), _rng.normal(size=(4, 4))
V[0], V[1] = -0.0, 0.5


def assert_same(program, function, cases):
    verify(program.graph)
    for args in cases:
        assert observe(program, copy.deepcopy(args)) == observe(function, copy.deepcopy(args)), program.source


def optimized(function, *cases, rules=(), passes=None, types=None):
    program = anfer.specialize(function, *(cases[0] if types is None else map(anfer.spec, types)))
    program.report = optimize_graph(program.graph, rules, passes, lambda name, entry: verify(entry))
    program.changed()
    assert_same(program, function, cases)
    return program


def rewritten(function, rules, *cases):
    program = anfer.specialize(function, *cases[0])
    count = rewrite(program, rules)
    assert_same(program, function, cases)
    return program, count
