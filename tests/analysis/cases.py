"""A table of functions with the types that they must get, each also run for real."""

import copy

import numpy as np
import pytest

import anfer
from anfer.analysis.lattice.order import includes

X = np.arange(12.0).reshape(3, 4)
V = np.arange(4.0)


class Table(list):
    def __call__(self, expected, *examples):
        """The function has the expected type, or an error with the code after a `!`. The first example is analysed."""
        return lambda function: (
            self.append(pytest.param(function, expected, examples, id=function.__name__)) or function
        )


def judge(function, expected, examples):
    examples = [[anfer.spec(a[1:]) if isinstance(a, str) and a[:1] == ":" else a for a in e] for e in examples]
    if expected.startswith("!"):
        with pytest.raises(anfer.AnferError) as caught:
            anfer.infer(function, *examples[0])
        assert [d.code for d in caught.value.diagnostics] == expected[1:].split()
        return
    result = anfer.infer(function, *examples[0]).result
    assert str(result) == expected
    program = anfer.specialize(function, *examples[0])
    for args in examples:
        if not any(isinstance(arg, anfer.analysis.lattice.values.Value) for arg in args):
            real = anfer.const(function(*copy.deepcopy(args)))
            assert "Any" in expected or includes(result, real), real
            assert anfer.const(program(*copy.deepcopy(args))) is real
