"""The type that the page gives to each place in the source."""

import ast
import contextlib
import io
import json
import sys
import types
import warnings
from collections import Counter, defaultdict

import numpy as np
import pytest

import anfer
from anfer.analysis.lattice.order import includes
from anfer.domains import Domain
from anfer.explorer.spots import definitions_in, spots_of
from tests.explorer import subjects
from tests.explorer.pages import data_of, explored, foreign_graph, spots
from tests.judge import PROGRAMS, inputs, load

HEAD = "import numpy as np\ndef maybe(x, n): return x if n else None\ndef f(x, n):\n"
X, ROW = "f32[B, 3]", "f32[3]"

# A body, a text, and the type of each place that has that text.
PLACES = [
    ("return x.sum(0)", "x", [X, X]),
    ("x = x.sum(0); return x", "x", [X, ROW, X, ROW]),
    ("old = x; x = x.sum(0); return x - old, old - x", "x", [X, X, ROW, X, ROW, ROW]),
    ("old = x; x = x.sum(0); return x - old, old - x", "old", [X, X, X]),
    ("y = maybe(x, n)\nif y is None: return 0\nreturn y.T", "y", [f"{X} | None", f"{X} | None", X]),
    ("y = maybe(x, n)\nif y is None: return 0\nreturn y.T", "maybe(x, n)", [f"{X} | None"]),
    ("y = maybe(x, n); return x[0] if y is None else y", "y", [f"{X} | None", f"{X} | None", X]),
    ("xs = []; xs.append(x); return xs", "xs", ["[]", "[]", f"[{X}]"]),
    ("return [v.T for v in (x, x)]", "[v.T for v in (x, x)]", ["[f32[3, B], f32[3, B]]"]),
    ("return {k: x for k in ('a',)}", "{k: x for k in ('a',)}", [f"{{'a': {X}}}"]),
    ("return sum(v for v in (x, x))", "sum(v for v in (x, x))", [X]),
    ("return x if n else None", "x if n else None", [f"{X} | None"]),
    ("return n > 0 and x", "n > 0 and x", [f"bool | {X}"]),
    ("return f'{x.ndim + 1}!'", "x.ndim + 1", ["3"]),
    ("k = -1; k = x", "k", ["-1", X]),
    ("return x.shape", "x.shape", ["(int[B], 3)"]),
    ("for row in x: pass", "row", [ROW]),
    ("a, (b, c) = x, (x[0], 1)", "b", [ROW]),
    ("y = x[0]; y[0] = 1; return y[0]", "y[0]", ["f32"]),
    ("return (x\n  .sum(0)\n  .max())", "x", [X, "f32", ROW, X]),
    ("return '😀é', x.T", "x.T", ["f32[3, B]"]),
    ("if x.ndim == 1: return x.T", "x.T", [None]),
]


@pytest.mark.parametrize(("body", "text", "expected"), PLACES)
def test_type_of_place(tmp_path, body, text, expected):
    source = HEAD + "".join(f"    {line}\n" for line in body.split("\n"))
    found = spots(data_of(explored(tmp_path, source, X, "int")), "f")
    assert [kind for _, written, kind, _ in found if written == text] == expected


def test_a_language_of_ones_own():
    data = data_of(anfer.explore(foreign_graph(with_source=True), anfer.spec(X)))
    assert list(spots(data, "flip")) == [(1, "transpose x", "f32[3, B]", [])]


def test_the_facts_of_a_domain_follow_the_type(tmp_path):
    class Sign(Domain):
        def transfer(self, operation):
            return "positive" if operation.name == "exp" else None

    data = data_of(explored(tmp_path, "import numpy as np\ndef f(x): return np.exp(x)", X, domains=[Sign()]))
    assert [kind for _, _, kind, _ in spots(data, "f")] == [X, f"{X} · Sign: positive", X]


def test_a_notebook_file_with_magics(tmp_path):
    cell = {"cell_type": "code", "source": "%matplotlib inline\ndef f(x): return x.T"}
    data = data_of(explored(tmp_path, json.dumps({"cells": [cell]}), X, file="notes.ipynb"))
    assert [kind for _, _, kind, _ in spots(data, "f")] == [X, "f32[3, B]", X]


def test_a_gradient_calls_its_function():
    def total(x):
        return x.sum()

    def slope(x):
        return anfer.grad(total)(x)

    assert anfer.infer(slope, anfer.spec(X)).call_graph == {"slope": {"total"}, "total": set()}


def test_a_large_container_is_cut_short(tmp_path):
    data = data_of(explored(tmp_path, "def f(x): pass", "[" + "{'w': f32[3]}, " * 500 + "]"))
    assert next(spots(data, "f"))[2] == "[" + "{'w': f32[3]}, " * 100 + "...]"


def test_analysis_answers():
    analysis = anfer.infer(subjects.two_contexts, anfer.spec(X), anfer.spec("i8[2]"))
    assert list(map(repr, analysis.contexts_of(subjects.scale))) == [
        f"scale(x: {X}, factor: 2.0) -> {X}",
        "scale(x: i8[2], factor: 3) -> i8[2]",
    ]
    assert str(analysis.variable("second")) == "i8[2]"
    assert str(analysis.variable("scaled", subjects.scale)) == f"{X} | i8[2]"
    assert analysis.call_graph == {"two_contexts": {"scale"}, "scale": set()}
    assert f"({X}, i8[2])" in map(str, analysis.contexts[0].expressions.values())
    with pytest.raises(anfer.AnferError, match="no variable 'third'"):
        analysis.variable("third")


def test_a_context_first_met_in_a_trial_of_a_loop_is_recorded():
    def last_and_again(x):
        for i in range(100):
            subjects.scale(x, i)
        return subjects.scale(x, 99)

    contexts = anfer.infer(last_and_again, anfer.spec(X)).contexts_of("scale")
    assert {str(context.variables["scaled"]) for context in contexts} == {X}


class Watched(ast.NodeTransformer):
    """Passes the value of each expression at these places through `__see__`."""

    def __init__(self, places):
        self.places = places

    def visit_match_case(self, case):
        case.body = [self.visit(statement) for statement in case.body]
        return case

    def generic_visit(self, node):
        super().generic_visit(node)
        if not isinstance(node, ast.expr) or isinstance(node, ast.FormattedValue | ast.JoinedStr):
            return node
        place = node.lineno, node.col_offset, node.end_lineno, node.end_col_offset
        if place not in self.places or not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            return node
        return ast.Call(ast.Name("__see__", ast.Load()), [ast.Constant(place), node], [])


def is_plain(value):
    if type(value) in (tuple, list):
        return len(value) < 20 and all(type(item) is not list and is_plain(item) for item in value)
    return value is None or type(value) in (bool, int, float, str, np.ndarray, np.float32, np.float64, np.int64)


@pytest.mark.parametrize(
    "path", sorted([*PROGRAMS.glob("core/*.py"), *PROGRAMS.glob("effects/*.py")]), ids=lambda path: path.stem
)
def test_every_value_of_a_real_run_has_the_type_shown(path):
    module, shown, visits, wrong = load(path), defaultdict(list), Counter(), {}
    for context in anfer.infer(module.main, *inputs(module)[0]).contexts:
        start = context.span
        if start.source.path == str(path):
            for spot in spots_of(context.graph, definitions_in(start.source).get(start[1:3])):
                shown[spot.span[1:]] += filter(None, [spot.value_in(context)])

    def see(place, value):
        visits[place] += running
        if 0 < visits[place] < 50 and shown[place] and is_plain(value):
            actual = anfer.const(value)
            if not any(includes(each, actual) for each in shown[place]):
                wrong[place] = actual, shown[place]
        return value

    running, watched = False, types.ModuleType(module.__name__)
    watched.__see__, sys.modules[watched.__name__] = see, watched
    tree = ast.fix_missing_locations(Watched(shown).visit(ast.parse(path.read_text(encoding="utf-8"))))
    exec(compile(tree, "<watched>", "exec"), vars(watched))
    args, running = inputs(watched)[0], True
    raises = [Exception] if getattr(module, "RAISES", False) else []
    with (
        contextlib.redirect_stdout(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
        contextlib.suppress(*raises),
    ):
        watched.main(*args)
    assert shown and not wrong
