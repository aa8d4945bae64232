"""A function whose file was edited after it was imported is never compiled from the new text."""

import ast
import linecache
import os
import py_compile

import numpy as np
import pytest

import anfer
from tests.judge import load

X = np.arange(6.0)
EDITS = {
    "bool": ("def f(x): return x.sum(keepdims={})", "True", "False"),
    "tuple": ("def f(x): return x.reshape({})", "(2, 3)", "(3, 2)"),
    "type in a tuple": ("def f(x): return x, {}", "(1, 2)", "(True, 2.0)"),
    "sign of zero": ("def f(x): return x, {}", "(0.0, 1)", "(-0.0, 1)"),
    "None": ("def f(x): return x, {}", "None", "..."),
    "bytes": ("def f(x): return x, {}", "b'a'", "b'b'"),
    "set": ("def f(x): return len(x) in {}", "{5, 6}", "{5, 7}"),
    "operator": ("def f(x): return x {} 2", "+", "*"),
    "keyword": ("def f(x): return np.clip(x, {}=2)", "min", "max"),
    "lambda": ("def f(x): return (lambda y: y + {})(x)", "1", "2"),
    "nested function": ("def f(x):\n def g(): return x {} 2\n return g()", "+", "*"),
    "comprehension": ("def f(x): return [i {} 2 for i in x]", "+", "*"),
    "helper": ("def g(x): return x.sum(keepdims={})\ndef f(x): return g(x)", "True", "False"),
    "order of parameters": ("def g({}\ndef f(x): return g(a=x, b=1)", "a, b): return a - b", "b, a): return b - a"),
    "lambdas of a line": ("f, g = {}", "lambda x: x + 1, lambda x: x + 2", "lambda x: x + 2, lambda x: x + 1"),
    "no longer compiles": ("def f(x): return x\n{}", "pass", "return"),
}


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new) + "\n")  # a new size, since the clock may be coarse


@pytest.mark.parametrize("name", EDITS)
@pytest.mark.parametrize("as_cell", [False, True])
def test_an_edit_is_refused(written, name, as_cell):
    template, old, new = EDITS[name]
    path = written(template.format(old))
    function = (run_as_cell(path) if as_cell else vars(load(path)))["f"]
    assert repr(anfer.jit(function)(X)) == repr(function(X))
    edit(path, template.format(old), template.format(new))
    with pytest.raises(anfer.AnferError, match="has changed since"):
        anfer.jit(function)(X)


def run_as_cell(path):
    names = {"__name__": "__main__"}
    for statement in ast.parse(path.read_text()).body:
        exec(compile(ast.Module([statement], []), str(path), "exec"), names)
    return names


def test_an_edit_elsewhere_in_the_file_does_no_harm(written):
    path = written("def f(x): return x + 1  # one\ndef g(x): return x + 2")
    function = load(path).f
    edit(path, "one\ndef g(x): return x + 2", "1\ndef g(x): return x - 2")
    assert np.array_equal(anfer.jit(function)(X), X + 1)


def test_infer_looks_at_a_file_that_is_newer_than_its_bytecode(written):
    path = written("def f(x): return x.sum(keepdims=True)")
    function = load(path).f
    os.utime(py_compile.compile(path), (0, 0))
    edit(path, "True", "False")
    with pytest.raises(anfer.AnferError, match="has changed since"):
        anfer.infer(function, X)


def asserting(x):
    assert x.ndim == 1
    return x.sum(keepdims=True)


def test_a_module_whose_assertions_pytest_rewrote(monkeypatch):
    assert anfer.jit(asserting)(X).tolist() == [15]
    lines = [line.replace("keepdims=True)\n", "keepdims=False)\n") for line in linecache.getlines(__file__)]
    monkeypatch.setitem(linecache.cache, __file__, (0, None, lines, __file__))
    with pytest.raises(anfer.AnferError, match="has changed since"):
        anfer.jit(asserting)(X)
