"""A ufunc's methods are declared on first use. Other tests declare them all, so each case has a process of its own."""

import subprocess
import sys

import numpy as np
import pytest

import anfer

PRELUDE = """
import numpy as np, anfer, anfer.ops
from anfer.ir.primitive import BY_KEY
from anfer.optimizer import matches
assert "numpy.subtract.outer" not in BY_KEY
X = np.arange(3.0)

def lowered(x):
    y = x * 2
    np.subtract.at(y, [0, 0], x[1])
    return y.sum()
"""
TEXT = str(anfer.specialize(lambda x: np.subtract.outer(x, x), np.arange(3.0)))
CASES = {
    "analysis": "assert anfer.specialize(lambda x: np.subtract.outer(x, x), X).counts()['subtract.outer'] == 1",
    "gradient": "assert anfer.grad(lowered)(X).tolist() == [2, 0, 2]",
    "pattern": "assert not matches(lambda a: np.subtract.outer(a, a), anfer.specialize(lambda x: x + 1, X))",
    "text": f"assert anfer.parse_ir({TEXT!r})(X)[2, 0] == 2",
}


@pytest.mark.parametrize("case", CASES)
def test_each_way_to_a_method_declares_it(case, tmp_path):
    (script := tmp_path / "script.py").write_text(PRELUDE + CASES[case])
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
