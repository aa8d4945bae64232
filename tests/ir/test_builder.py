"""Graphs that a front end builds, with spans into its own source."""

import operator

import numpy as np
import pytest

import anfer
from anfer import ops
from anfer.ir import Builder, Source
from anfer.ir.verify import verify


def test_built_graphs_capture_loop_and_run():
    b = Builder()

    def main(x, n):
        scale = b.function(
            "scale", ["k"], lambda k: b.call(b.function("inner", [], lambda: b.apply(operator.mul, x, k)))
        )
        _, total = b.loop(
            lambda i, total: b.apply(operator.lt, i, n),
            lambda i, total: (b.apply(operator.add, i, 1), b.apply(np.add, total, b.call(scale, i))),
            0,
            x,
        )
        chosen = b.apply(ops.switch, b.apply(operator.gt, n, 2), np.exp, np.negative)
        return b.apply(ops.make_tuple, total, b.call(chosen, x))

    graph, x = b.graph("main", ["x", "n"], main), np.ones(2, np.float32)
    assert str(anfer.infer(graph, x, 3).result) == "(f32[2], f32[2])"
    program = anfer.specialize(graph, x, 3)
    verify(program.graph)
    assert [part.tolist() for part in program(x, 2)] == [[2, 2], [-1, -1]]


def test_errors_point_into_the_front_ends_own_source():
    b, source = Builder(), Source("model.dsl", "let é = x · x\n")

    def main(x):
        with b.at(source.span(1, 9, 1, 14)):
            return b.apply(np.matmul, x, x)

    with pytest.raises(anfer.AnferError) as caught:
        anfer.infer(b.graph("main", ["x"], main), np.ones((2, 3)))
    assert str(caught.value).startswith("model.dsl:1:9: error")
    assert "    let é = x · x\n            ^^^^^\n" in str(caught.value)
