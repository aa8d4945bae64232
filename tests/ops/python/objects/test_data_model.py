"""Python's data model, as `infer`, `jit` and `check` see it, against CPython."""

import re
from pathlib import Path

import pytest

import anfer
from anfer.analysis.lattice.order import includes
from tests.judge import load, observe

IMPORTS = """
import abc, collections, dataclasses, enum, functools, typing
from dataclasses import dataclass, field
"""
_, *_PARTS = re.split(r"^--- ([^:\n]+)(?:: (.+))?\n", Path(__file__).with_name("cases.txt").read_text(), flags=re.M)
CASES = [pytest.param(IMPORTS + source, widest, id=name) for name, widest, source in zip(*[iter(_PARTS)] * 3)]
each_case = pytest.mark.parametrize(("source", "widest"), CASES)


def assert_describes(found, result, widest):
    found = anfer.spec(str(found))
    assert includes(found, anfer.spec(str(anfer.const(result)))), f"{found} lacks {result}"
    assert includes(anfer.spec(widest or "Any"), found), f"{found} is too wide"


@each_case
def test_infer(module_of, source, widest):
    assert_describes(anfer.infer(module_of(source).main).result, module_of(source).main(), widest)


@each_case
def test_jit(module_of, source, widest):
    original, compiled = module_of(source).main, anfer.jit(module_of(source).main)
    for _ in range(3):
        assert observe(compiled, ()) == observe(original, ())


@each_case
def test_check(written, source, widest):
    path = written(f"{source}typing.reveal_type(main())\n")
    *others, revealed = anfer.check(path)
    assert (others, revealed.code) == ([], "reveal")
    assert_describes(revealed.message.removeprefix("the type is "), load(written(source)).main(), widest)
