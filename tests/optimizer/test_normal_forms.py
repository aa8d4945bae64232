"""Inlining every call and giving single exits, as a back end does, keep what a program computes."""

import pytest

import anfer
from anfer.ir import core
from anfer.ir.callgraph import CallGraph
from anfer.ir.graph import functions, link_users
from anfer.ir.regions import JUMPS, LOOPS, exits_of, returns
from anfer.optimizer.passes.inlining import inline_all
from anfer.optimizer.single_exit import jump_once, return_once
from tests.optimizer.harness import assert_same


def clipped(x):
    if x > 2:
        if x > 4:
            return 4.0
        x = x - 1
    return x * 2


def first_above(x):
    for i in range(int(x) + 3):
        for j in range(i):
            if i * j > x:
                return i + 0.5
    return -1.0


def inverse(x):
    try:
        return 1 / x
    except ZeroDivisionError:
        pass
    return 0.0


def fail(x):
    raise ValueError(x)


def halved(x):
    return x if x < 1 else halved(clipped(x) / 8)


def twice(x):
    return clipped(x) + clipped(x + 1)


def from_loops(x):
    return first_above(x) + first_above(2 * x)


def from_handler(x):
    return inverse(x) + 1


def never_returns(x):
    return fail(x) if x > 4 else clipped(x)


def skips_and_stops(x):
    total = 0.0
    while x > 0:
        x -= 1
        if x == 2:
            continue
        total += clipped(x)
        if total > 7:
            break
        total += 1
    return total


def recursive(x):
    return halved(x) + clipped(x)


CASES = [(0.0,), (1.0,), (3.0,), (4.0,), (7.0,)]


@pytest.mark.parametrize(
    ("function", "left"),
    [(twice, 1), (from_loops, 1), (from_handler, 1), (never_returns, 1), (skips_and_stops, 1), (recursive, 2)],
)
def test_only_recursion_is_left_and_all_leave_at_their_ends(function, left):
    program = anfer.specialize(function, anfer.spec("float"))
    inline_all(CallGraph(program.graph))
    assert len(functions(program.graph)) == left
    for graph in functions(program.graph):
        return_once(graph)
        jump_once(graph)
        link_users(graph)
        assert returns(graph) == [graph.exit]
        for (body,) in (node.regions for node in graph.walk() if node.primitive in LOOPS):
            early = [region for region in exits_of(body, *JUMPS) if region is not body]
            assert all(region.exit.primitive is core.break_ and region.owner is body.body[-2] for region in early)
    program.changed()
    assert_same(program, function, CASES)
