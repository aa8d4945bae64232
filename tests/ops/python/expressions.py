"""Judging one-line programs: each is analysed, run for real, and run as a typed program."""

import copy
import importlib.util
import re

import numpy as np
import pytest

import anfer
from anfer.analysis.lattice.order import includes

PRELUDE = """
import bisect, cmath, collections, collections.abc, copy, dataclasses, functools, heapq, itertools, math, numbers
import operator, random, statistics, sys, time
import numpy as np
import anfer

@dataclasses.dataclass
class Point:
    x: object
    tags: list = dataclasses.field(default_factory=list)

Pair = collections.namedtuple("Pair", "left right")

class Noisy:
    def __init__(self): self.log = []
    def __str__(self): self.log.append("str"); return "noisy"
    def __lt__(self, other): self.log.append("lt"); return True
    def __float__(self): self.log.append("float"); return 2.5
    def __len__(self): return 3
    def __abs__(self): return "size"

class Quiet(Noisy): pass
"""
ARGUMENTS = {"x": np.arange(12.0).reshape(3, 4), "v": np.arange(4, dtype=np.float32), "n": 3, "t": 0.5, "s": "a b"}
TYPES = ARGUMENTS | {"s": anfer.spec("str")}
SYMBOLIC = TYPES | {"x": anfer.spec("f64[B, 4]")}


def program(text, folder):
    """Statements are separated by `;`, and the last one is the result. A text with `x` of B rows starts with `B:`."""
    *statements, result = text.removeprefix("B:").strip().split("; ")
    body = "".join(f"    {line}\n" for line in [*statements, f"return {result}"])
    path = folder / "case.py"
    path.write_text(f"{PRELUDE}\ndef case({', '.join(ARGUMENTS)}):\n{body}", encoding="utf-8")
    spec = importlib.util.spec_from_file_location("case", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.case


def table(text):
    """Lines of `program => type`, or `program => !code` for an error."""
    rows = [line.strip().split(" => ") for line in re.sub(r"\s+=>", " =>", text).splitlines() if line.strip()]
    return pytest.mark.parametrize(("text", "expected"), rows, ids=[row[0] for row in rows])


def judge(text, expected, folder):
    function, types = program(text, folder), (SYMBOLIC if text.startswith("B:") else TYPES).values()
    if expected.startswith("!"):
        with pytest.raises((TypeError, ValueError, LookupError, ArithmeticError, AttributeError)):
            function(**copy.deepcopy(ARGUMENTS))
        with pytest.raises(anfer.AnferError) as caught:
            anfer.infer(function, *types)
        assert [(d.code, d.file) for d in caught.value.diagnostics] == [(expected[1:], function.__code__.co_filename)]
        return
    assert str(anfer.infer(function, *types).result) == expected
    real = anfer.const(function(**copy.deepcopy(ARGUMENTS)))
    assert includes(anfer.infer(function, *TYPES.values()).result, real), real
    if "random" not in text and "time" not in text:
        for compile_ in (anfer.specialize, anfer.optimize):
            result = compile_(function, *types)(*copy.deepcopy(ARGUMENTS).values())
            assert repr(result) == repr(function(**copy.deepcopy(ARGUMENTS)))
