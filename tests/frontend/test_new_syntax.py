"""Syntax that Python 3.11 does not have."""

import runpy
import sys

import numpy as np
import pytest

import anfer

pytestmark = pytest.mark.skipif(sys.version_info < (3, 12), reason="needs Python 3.12")

MODULE = """
import numpy as np
from typing import cast

type Row = "f32[3]"

class Box[T]:
    def __init__(self, value: T):
        self.value = value

    def get[U](self, unused: U) -> T:
        kinds = T, U
        return self.value

def first[T](x: T) -> T:
    return cast(T, x)

def generic_method(x):
    return Box(x).get(1)

def inner_generic(x):
    type Pair = tuple[int, int]
    def twice[T](y: T) -> T:
        kind = T
        return y * 2
    return twice(x)

def inlined_comprehension(x):
    i = 5
    scaled = [lambda: i * x for i in range(3)]
    return scaled[0]() + i + len(f"{"a" + f'{i}'}")

def misfit(x: Row):
    return x + np.ones(4, np.float32)  # here

first(generic_method(inner_generic(np.ones(2))))
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "generic.py").write_text(MODULE)
    return tmp_path / "generic.py"


@pytest.mark.parametrize("name", ["generic_method", "inner_generic", "inlined_comprehension"])
def test_it_is_typed_and_compiled(path, name):
    function, x = runpy.run_path(str(path))[name], np.arange(2.0)
    program = anfer.optimize(function, x)
    assert str(program.result) == "f64[2]"
    assert np.array_equal(program(x), function(x))


def test_check_reads_aliases_and_knows_type_parameters(path):
    line = MODULE[: MODULE.index("# here")].count("\n") + 1
    assert [(found.code, found.line) for found in anfer.check(path)] == [("broadcast", line)]
