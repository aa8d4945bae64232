"""The length of an array that grows in a loop too long to be peeled."""

import pytest

from tests.libraries.oracle import Oracle

LOOP = "a, b = np.zeros(0), np.zeros((3, 2))\nfor i in range(300):\n    {}\na, b"
CASES = {
    "a = np.append(a, i)": "(f64[300], f64[3, 2])",
    "a = np.append(a, [i, i]); b = np.vstack([b, [1, 2]])": "(f64[600], f64[303, 2])",
    "a = np.append(a, 1); b = np.zeros((len(a), 2))": "(f64[300], f64[_, 2])",
    "a = np.append(a, 1) if i % 2 else a": "(f64[_], f64[3, 2])",
    "a = np.append(a, np.ones(i))": "(f64[_], f64[3, 2])",
    "a = np.append(a, 1)\n    if a.sum() > 200: break": "(f64[_], f64[3, 2])",
}


@pytest.mark.parametrize("step", CASES)
def test_length_after_the_loop(tmp_path, step):
    Oracle(tmp_path, "import numpy as np").sound(LOOP.format(step), CASES[step])
