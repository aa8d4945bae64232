import re
import runpy
from pathlib import Path

import numpy as np
import pytest

import anfer
from anfer import AnferError, spec
from anfer.ir_text import show_ir
from tests import judge

ROOT = Path(__file__).parents[2]
LANGUAGE = runpy.run_path(str(ROOT / "examples/array_language.py"))
compile_program = LANGUAGE["compile_program"]
W, X = np.random.default_rng(0).normal(size=(2, 3, 3))


def network(w, x, depth):
    for _ in range(depth):
        x = np.tanh(x @ w)
    return x.var()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("main(x) = let y = x * 2 in (y, sum(y))", lambda x: (x * 2, (x * 2).sum())),
        ("main(x) = let add = fun (a) => fun (b) => a + b in add(x)(1.5)", lambda x: x + 1.5),
        ("main(x) = let (a, b) = (x, -x) in let a = a - b in a / 4", lambda x: x / 2),
        ("main(x) = let rec f(n) = if n == 0 then x else x @ f(n - 1) in f(2)", lambda x: x @ (x @ x)),
        ("main(x) = (if sum(x) > 0 then exp else tanh)(x)", lambda x: (np.exp if x.sum() > 0 else np.tanh)(x)),
    ],
)
def test_the_language(text, expected):
    graph = compile_program(text)
    assert anfer.infer(graph, X).result is anfer.typeof(expected(X))
    for make in (anfer.specialize, anfer.optimize):
        np.testing.assert_equal(make(graph, X)(X), expected(X))


@pytest.mark.parametrize(
    ("text", "code", "line", "column"),
    [
        ("main(x) =\n  let f = fun (a) => a @ a in\n  f(x)", "shape", 2, 22),
        ("main(x) =\n  x + y", "name", 2, 7),
        ("main(x) =\n  let f = fun (a, b) => a in f(x)", "arity", 2, 30),
        ("main(x) =\n  x + * x", "syntax", 2, 7),
        ("main(x) = let (a, b) = (x, x) in a(b)", "type", 1, 34),
    ],
)
def test_errors_point_into_its_source(text, code, line, column):
    with pytest.raises(AnferError) as caught:
        anfer.infer(compile_program(text, "p.arr"), spec("f32[2, 3]"))
    (found,) = caught.value.diagnostics
    assert (found.code, found.file, found.line, found.column) == (code, "p.arr", line, column)


def _graph():
    return compile_program(LANGUAGE["NETWORK"])


TYPES = spec("f64[N, N]"), spec("f64[B, N]"), spec("int")
FORMS = {
    "graph": _graph,
    "untyped text": lambda: show_ir(_graph()),
    "program": lambda: anfer.specialize(_graph(), *TYPES),
    "optimized": lambda: anfer.optimize(_graph(), *TYPES),
    "typed graph": lambda: anfer.specialize(_graph(), *TYPES).graph,
    "text": lambda: str(anfer.specialize(_graph(), *TYPES)),
    "parsed": lambda: anfer.parse_ir(str(anfer.optimize(_graph(), *TYPES))),
    "from Python": lambda: str(anfer.specialize(network, *TYPES)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_function_takes_every_form(form):
    subject = FORMS[form]()
    assert str(anfer.infer(subject, *TYPES).result) == "f64"
    for make in (anfer.specialize, anfer.optimize):
        assert np.isclose(make(subject, W, X, 3)(W, X, 3), network(W, X, 3))
    assert np.isclose(anfer.jit(subject)(W, X, 3), network(W, X, 3))
    assert np.allclose(anfer.grad(subject)(W, X, 3), anfer.grad(network)(W, X, 3))
    assert not anfer.explore(subject, *TYPES).diagnostics


@pytest.mark.parametrize("form", [lambda program: program, str])
@pytest.mark.parametrize(
    "name", ["methods_share_globals", "state_between_calls", "escaping_functions", "dataclass_state", "training_step"]
)
def test_a_program_analysed_again_behaves_the_same(name, form):
    (path,) = judge.PROGRAMS.glob(f"*/{name}.py")
    wanted, module = judge.truth(path), judge.load(path)
    args = judge.inputs(module)[0]
    again = anfer.optimize(form(anfer.optimize(module.main, *args)), *args)
    assert judge.behaviours(again, module) == wanted


def test_a_program_has_its_own_types():
    program = anfer.optimize(lambda x, n: x[:n].T, spec("f32[B, 3]"), anfer.const(1))
    assert anfer.infer(program).result is anfer.infer(str(program)).result is program.result
    for args in ([spec("f32[B, 4]"), anfer.const(1)], [spec("f32[B, 3]"), 1], [spec("f32[B, 3]")]):
        with pytest.raises(AnferError, match=r"was made for|takes 2"):
            anfer.infer(program, *args)


@pytest.mark.parametrize(("form", "types"), [("text", []), ("untyped text", ["f64[N, N]", "f64[B, N]", "int"])])
def test_every_command_takes_text_ir(folder, form, types):
    folder.write("net.ir", FORMS[form]())
    assert folder.anfer("check", "net.ir").exit_code == 0
    assert folder.anfer("infer", "net.ir", *types).stdout == "f64\n"
    assert "net.ir" in folder.anfer("explore", "net.ir", *types).stdout
    for command, expected in (("opt", network), ("grad", anfer.grad(network))):
        exec(folder.anfer(command, "net.ir", *types).stdout, names := {})
        assert np.allclose(names["main"](W, X, 3), expected(W, X, 3))


@pytest.mark.parametrize(("right", "code"), [("operator.matmul(x, x)", "shape"), ("nothing(x)", "ir")])
def test_check_finds_errors_in_text_ir(folder, right, code):
    folder.write("bad.ir", f"anfer_ir(1)\ndef main(x: f32[2, 3]):\n    y: Any = {right}\n    return_(y)\n")
    assert [(each.code, each.line) for each in anfer.check("bad.ir")] == [(code, 3)]


@pytest.mark.parametrize(
    ("name", "shown"), [("own_primitive", "i64[T - 2, 3]"), ("array_language", "network.arr:2:31")]
)
def test_the_examples_run(folder, name, shown):
    done = folder.python(str(ROOT / "examples" / f"{name}.py"))
    assert shown in done.stdout and done.returncode == 0, done.stderr


def test_the_tutorial_runs(folder):
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/extending.md").read_text(), re.DOTALL | re.MULTILINE)
    folder.write("tutorial.py", "\n".join(blocks))
    done = folder.python("tutorial.py")
    assert blocks and done.returncode == 0, done.stderr
