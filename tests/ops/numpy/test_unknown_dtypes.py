"""An array of text, of objects or of an unknown dtype still has its shape."""

import numpy as np
import pytest

import anfer
from anfer.analysis.lattice.order import includes
from tests.libraries.oracle import Oracle

HEAD = """
import json, numpy as np
names = np.array(["a", "b", "c"])
table = np.asarray(json.loads("[1, 2, 3, 4, 5, 6]")).reshape(2, 3)
def shapes(*arrays):
    return [np.zeros(each.shape) for each in arrays]
"""


@pytest.fixture
def oracle(tmp_path):
    return Oracle(tmp_path, HEAD)


@pytest.mark.parametrize(
    "case",
    [
        "first, second = table; shapes(first, table[1], table[:, 0], *table.T, *[row for row in table])",
        "shapes(names, names[[0, 1]], names[::-1], np.array([['a', 1]] * 4), np.asarray([f'{i}' for i in range(99)]))",
        "shapes(np.array([1, 2], dtype=str), np.array([['a']], 'U3'), table.astype(str), np.array(['a'], ndmin=2))",
        "shapes(np.array([['a', 1], ['b', 2.0]], dtype=object), np.array(np.eye(3), dtype=object)[0])",
        "names == 'a', np.array(['1', '2']).astype(float), np.argsort(names)",
    ],
)
def test_exact(oracle, case):
    oracle.exact(case)


@pytest.mark.parametrize(
    "case",
    [
        "np.array([[1], [2, 3]], dtype=object).shape",
        "np.array([{}, {}]).shape",
        "rows = np.array([0, 0], dtype=object); rows[0] = rows[1] = [1]; [each for each in rows.sum()][0]",
        "rows = np.array([0, 0], dtype=object); rows[0] = rows[1] = np.ones(3); np.stack(rows).shape",
        "rows, row = np.array([0], dtype=object), []; rows[0] = row; rows[0].append(1); row",
    ],
)
def test_objects_may_be_anything(oracle, case):
    oracle.sound(case, "Any")


@pytest.mark.parametrize("case", ["names[np.ones(4) > 0]", "a, b = names; 0", "np.array([['a'], 'b'])", "table[0][3]"])
def test_refused(oracle, case):
    oracle.fails(case)


def labelled(x):
    names = np.array(["low", "high"])
    names[0] = "none"
    return names[(x > 1).astype(int)], np.array([1, "a"], dtype=object) * 2


def test_compiled():
    for result, expected in zip(anfer.jit(labelled)(np.arange(3.0)), labelled(np.arange(3.0)), strict=True):
        np.testing.assert_array_equal(result, expected, strict=True)


def test_float64_does_not_include_an_unknown_dtype():
    assert not includes(anfer.spec("f64[3]"), anfer.spec("array[3]"))
