"""Exceptions and warnings from compiled code name the places that they name in the original."""

import sys
import traceback
import warnings

import numpy as np
import pytest

import anfer

X = np.ones(2)
HELPERS = """
def pick(y, i):
    return y[i]

def twice(y, i):
    z = y * 2
    return pick(z, i) + pick(z, 0)

def either(y, i):
    if i < 0:
        return y[-i]
    return y[i]
"""
BODIES = {
    "one line": "y = x * 2\nreturn y[i]",
    "a statement of many lines": "return (\n    x[0]\n    + x[i]\n    + x[1]\n)",
    "a tiny helper": "y = x + 1\nreturn pick(y, i) * 2",
    "its second call": "y = pick(x, 0)\nz = pick(x, i)\nreturn y * z",
    "two helpers deep": "y = x + 1\nreturn twice(y, i)",
    "an early return": "y = x + 1\nreturn either(y, i) * 2",
    "a store": "y = x * 1\ny[i] = 0\nreturn y.sum()",
    "a test": "if i < 0:\n    return x[0]\nelif x[i]:\n    return x[1]\nreturn x[0] * 2",
    "a loop": "s = 0.0\nfor k in range(i):\n    s = s + pick(x, k)\nreturn s",
    "a comprehension": "ys = [pick(x, k) for k in range(i)]\nreturn sum(ys)",
    "a raise": "if i > 2:\n    raise IndexError(i)\nreturn x.sum()",
    "a closure": "def inner(k):\n    return x[k]\nreturn inner(i) + inner(0)",
    "recursion": "if i < 7:\n    return main(x, i + 1)\nreturn x[i]",
    "far down": "y = x\n" + "y = y + 1\n\n\n" * 40 + "return pick(y, i)",
}
MAKERS = {
    "jit": anfer.jit,
    "specialize": lambda function: anfer.specialize(function, X, 0),
    "optimize": lambda function: anfer.optimize(function, X, 0),
    "grad": anfer.grad,
}


def main_of(module_of, body, helpers):
    return module_of(f"{helpers}\ndef main(x, i):\n" + "".join(f"    {line}\n" for line in body.split("\n"))).main


def places(error):
    frames = traceback.extract_tb(error.__traceback__)
    return [(f.filename, f.lineno, f.name) for f in frames if "module_" in f.filename and f.name != "<listcomp>"]


def raised_by(function, *args):
    with pytest.raises(Exception) as caught:
        function(*args)
    return caught.value


@pytest.mark.parametrize("maker", MAKERS)
@pytest.mark.parametrize("elsewhere", [False, True])
@pytest.mark.parametrize("name", BODIES)
def test_the_frames_are_those_of_the_original(module_of, name, elsewhere, maker):
    helpers = f"from {module_of(HELPERS).__name__} import *" if elsewhere else HELPERS
    main = main_of(module_of, BODIES[name], helpers)
    ours, theirs = (raised_by(function, X, 5) for function in (MAKERS[maker](main), main))
    assert type(ours) is IndexError
    assert places(ours) == places(theirs)


def test_the_cause_has_its_frames_too(module_of):
    main = main_of(
        module_of, "try:\n    return pick(x, i)\nexcept IndexError as e:\n    raise KeyError from e", HELPERS
    )
    ours, theirs = (raised_by(function, X, 5).__cause__ for function in (anfer.jit(main), main))
    assert places(ours) == places(theirs)


def test_like_functions_keep_their_own_lines(module_of):
    body = "\n".join(["    def step(self, y, i):", *["        y = np.sin(y)"] * 9, "        return y[i]"])
    calls = "return A().step(x, 0 * i) + A().step(x, i * 0) + B().step(x, i) + B().step(x, i)"
    main = main_of(module_of, calls, f"class A:\n{body}\nclass B:\n{body}")
    assert places(raised_by(anfer.specialize(main, X, 0), X, 5)) == places(raised_by(main, X, 5))


def test_python_prints_the_line(module_of, capsys):
    error = raised_by(anfer.jit(main_of(module_of, BODIES["a tiny helper"], HELPERS)), X, 5)
    sys.__excepthook__(type(error), error, error.__traceback__)
    assert "in pick\n    return y[i]\nIndexError" in capsys.readouterr().err


def warned_by(function):
    with warnings.catch_warnings(record=True, action="always") as caught:
        function(-X, 0)
    return {(each.filename, each.lineno) for each in caught}


@pytest.mark.parametrize("maker", MAKERS)
def test_a_warning_names_its_line(module_of, maker):
    helper = "def logarithm(y):\n    return np.log(y)"
    main = main_of(module_of, "y = x * 2\nz = logarithm(y) * x + np.sqrt(y)\nreturn (z * z).sum()", helper)
    assert warned_by(MAKERS[maker](main)) == warned_by(main) != set()


def test_compiled_code_is_not_taken_for_the_source_that_it_names(module_of):
    main = module_of("def main(k):\n    def scale(x):\n        return x * k\n    return scale").main
    scale = anfer.jit(main)(3.0)
    assert anfer.jit(lambda x: scale(x) + 1)(2.0) == 7.0
