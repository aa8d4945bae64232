"""Sizes without a number. Each program marks just the lines at which `check` must report an error."""

import textwrap

import numpy as np
import pytest

import anfer

HEAD = "import numpy as np, data\nfrom typing import Literal\nfrom jaxtyping import Float64\n"
HEAD += "def load():\n    return np.zeros((int(input()), int(input())))\n"

PROGRAMS = {
    "unpacked": """
        n, d = load().shape
        np.zeros((d, n)) @ np.zeros(n)
        np.zeros((d, n)) @ np.zeros(n + 1)  # error
    """,
    "the points of a grid": """
        n = int(input())
        np.linspace(0, 1, n) @ np.zeros(n)
        np.linspace(0, 1, n) @ np.zeros(n + 1)  # error
    """,
    "taught": """
        x = load()
        x @ np.ones(4)
        x.T.T @ np.ones((4, 2))
        x @ np.ones(5)  # error
    """,
    "taught by a callee": """
        def project(table):
            return table @ np.ones((4, 2))
        x = load()
        project(x)
        x + np.ones(5)  # error
    """,
    "taught on one path": """
        x = load()
        if x.sum() > 0:
            x @ np.ones(4)
        x @ np.ones(5)
    """,
    "taught by a test": """
        x = load()
        assert x.shape[1] == 3
        x @ np.ones(4)  # error
    """,
    "not taught in a handler": """
        x = load()
        try:
            x @ np.ones(4)
        except ValueError:
            x @ np.ones(5)
    """,
    "not taught by a generator that is left early": """
        def steps(table):
            own = load()
            yield own
            yield table @ np.ones(3), own @ np.ones(3)
        x = load()
        first = next(steps(x))
        x @ np.ones(4), first @ np.ones(4)
    """,
    "not taught by a generator that is never started": """
        def steps(table):
            yield table @ np.ones(3)
        x = load()
        for _ in zip(data.files, steps(x)):
            pass
        x @ np.ones(4)
    """,
    "not taught for one member": """
        x = load()
        w = np.ones(4) if x.sum() > 0 else np.ones(5)
        x @ w
        x @ np.ones(5)
    """,
    "new in each call": """
        a, b = load(), load()
        a @ np.ones(4), b @ np.ones(5)
    """,
    "new in each object": """
        class Set:
            def __init__(self):
                self.x = load()
        a, b = Set(), Set()
        a.x @ np.ones(4), b.x @ np.ones(5)
        a.x @ np.ones(5)  # error
    """,
    "new in each iteration": """
        tables = [load() for _ in data.files]
        tables[0] @ np.ones(4), tables[1] @ np.ones(5)
        previous = load()
        for _ in data.files:
            present = load()
            np.ones(len(previous) + 1) @ np.ones(len(present))
            previous = present
    """,
    "new in each recursive call": """
        def grow(x):
            y = load()
            np.ones(len(x) + 1) @ np.ones(len(y))
            return grow(y) if y.sum() > 0 else y
        a, b = grow(load()), grow(load())
        a @ np.ones(4), b @ np.ones(5)
    """,
    "a mask": """
        x = np.random.rand(10)
        kept = x[x > 0.5]
        kept @ kept, kept[1:] @ kept[:-1]
        np.append(kept, 0) @ kept  # error
    """,
    "a size may be 1": """
        v = load()[0]
        np.append(v, 0) + v, v + np.ones(3), v + np.ones(4), v[v[1:] > 0]
        np.ones(len(v) + 2) + np.ones(len(v) + 3)  # error
    """,
    "the shape of an unknown object": """
        def weigh(table):
            n, d = table.shape
            return np.zeros((d, n)) @ np.zeros(n + 1)  # error
        def twice(table):
            return np.ones((2, table.shape[1])) @ np.ones(table.shape[1] + 1)  # error
        def widened(table):
            before = np.ones(table.shape[1] + 1)
            table["bias"] = 1
            return before @ np.ones(table.shape[1])
    """,
    "parameters that are sizes": """
        def layers(n, k):
            return np.random.randn(n, k) @ np.zeros((k + 1, 2))  # error
        def of_any_class(n, rows):
            return np.zeros((n, 2)), n.item(), n / 0, len(n), np.zeros(rows) @ np.zeros(rows + 1)
        def shifted(offset):
            return np.zeros((3, 10 + offset)) @ np.ones(8)
    """,
    "globals that are sizes": """
        n, d = data.table.shape
        np.zeros((d, n)) @ np.zeros(n + 1)  # error
    """,
    "a rank from unpacking": """
        x = np.asarray(data.table)
        n, d = x.shape
        x @ np.ones(d + 1)  # error
        def f(table):
            table = np.asarray(table, float)
            rows, columns = table.shape
            return table[0, 0, 0]  # error
    """,
    "last sizes": """
        def net(x):
            hidden = np.tanh(np.asarray(x) @ np.ones((4, 8)) + np.ones(8))
            hidden.T @ np.ones(3), hidden.sum(-1) @ np.ones(3), hidden[..., :3] @ np.ones(3), hidden[0, 0, 0, 0]
            return hidden @ np.ones((7, 2))  # error
    """,
    "an unknown object times a matrix": """
        class Net:
            def __init__(self, inputs, hidden=8):
                self.w, self.b, self.v = np.ones((inputs, hidden)), np.zeros(hidden), np.ones((hidden + 1, 2))
            def bias(self, x):
                return np.dot(x, self.w) + np.zeros(2)  # error
            def forward(self, x):
                h = np.maximum(0, 2 * x.dot(self.w) + self.b)
                return (1 / (1 + np.exp(-h))) @ self.v  # error
            def fine(self, x, y):
                h = x @ self.w - y
                (h * self.v), h.T @ np.ones(3), np.ones((5, 3)) @ h, h @ y + np.ones(3), np.dot(h, 2.0) + self.b
                return h.toarray(), h.iloc[0], h[:, :3] + np.ones(3), np.sum(h, 0) + np.ones(3), len(h)
    """,
    "annotations": """
        def a(x: np.ndarray[tuple[int, int], np.dtype[np.float64]]):
            return x[0, 0, 0]  # error
        def b(x: np.ndarray[tuple[int, Literal[3]], np.dtype[np.float64]]):
            return x @ np.ones(4)  # error
        def c(x: np.ndarray[tuple[int, ...], np.dtype[np.float64]]):
            return x[0, 0, 0]
        def d(x: Float64[np.ndarray, "*batch 3"]):
            x[0, 0, 0], x @ np.ones((3, 2))
            return x @ np.ones((4, 2))  # error
    """,
}


@pytest.fixture
def check(tmp_path):
    def run(program):
        (path := tmp_path / "script.py").write_text(HEAD + textwrap.dedent(program))
        return path.read_text().split("\n"), anfer.check(path)

    return run


@pytest.mark.parametrize("name", PROGRAMS)
def test_errors(check, name):
    lines, found = check(PROGRAMS[name])
    assert [lines[each.line - 1] for each in found] == [line for line in lines if line.endswith("# error")]


def test_message_shows_the_line_that_taught_a_size(check):
    _, (found,) = check(PROGRAMS["taught"])
    assert "4 comes from line 8: x @ np.ones(4), which succeeds only with that size" in found.notes


def test_message_gives_short_names(check):
    _, (found,) = check(PROGRAMS["unpacked"])
    assert found.message.startswith("matmul of [d, n] and [n + 1]")


def test_a_type_shows_no_identity():
    def kept(x):
        y = x[x > 0]
        return y, len(y), np.asarray(x.tolist()) @ np.ones((3, 2))

    assert anfer.infer(kept, np.ones(3)).result is anfer.spec("(f64[_], int, f64[2])")


def test_a_result_has_what_was_taught():
    def kept(x):
        y = x[x > 0]
        return y, y @ np.ones(2)

    analysis = anfer.infer(kept, np.ones(3))
    assert str(analysis.result) == str(analysis.contexts[0].result) == "(f64[2], f64)"
    assert analysis.variable("y") is anfer.spec("f64[_]")
