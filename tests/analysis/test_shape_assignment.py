"""Assigning `shape` changes every alias of the array, and no array that is certainly another."""

import numpy as np
import pytest

import anfer
from tests.libraries.oracle import Oracle

EITHER = "f64[2, 3] | f64[6]"
# Each is followed by `a.shape = 2, 3`, and then has the type of `b`.
BEFORE = {
    "a = np.zeros(6); b = np.ones(6)": "f64[6]",
    "b = np.ones(6); a = b * 2; print(a); a[0] = a.sum()": "f64[6]",
    "a = np.zeros(6); b = a[:]": "f64[6]",
    "a = np.zeros(6); a.shape = 6, 1; b = np.ones((6, 1))": "f64[6, 1]",
    "a = new(); b = new()": "f64[6]",
    "a = np.zeros(6)\nfor i in range(2):\n if i == 1: b = a": EITHER,
    "a = kept(); b = KEPT[0]": EITHER,
    "a = np.zeros(6); b = np.asarray(a)": EITHER,
    "b = np.zeros(6); a = b.astype(float, copy=False)": EITHER,
    "b = np.zeros(6); a = np.add(b, 1, out=b)": EITHER,
    "a = np.zeros(6); b = same(a)": EITHER,
    "a = np.zeros(6); box = []\nfor _ in range(50): box.append(a)\nb = box[0]": EITHER,
    "a = np.zeros(6)\ndef get(): return a\nb = get()": EITHER,
    "a = np.zeros(6); b = a if a.sum() == 0 else np.ones(6)": EITHER,
}
HEAD = "import numpy as np\ndef same(x): return x\ndef fold(x): x.shape = 2, 3\n"
HEAD += "KEPT = []\ndef new(): return np.zeros(6)\ndef kept():\n    KEPT.append(x := new())\n    return x\n"


@pytest.mark.parametrize(("before", "expected"), BEFORE.items())
def test_local(tmp_path, before, expected):
    Oracle(tmp_path, HEAD).sound(f"{before}\na.shape = 2, 3\nb", expected)


@pytest.mark.parametrize(("before", "expected"), [*BEFORE.items(), ("a = b = np.zeros(6)", EITHER)])
def test_global(tmp_path, before, expected):
    (path := tmp_path / "script.py").write_text(f"{HEAD}{before}\na.shape = 2, 3\nreveal_type(b)\n")
    assert [found.message for found in anfer.check(path)] == [f"the type is {expected}"]


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("a = np.zeros(6); a.shape = 2, 3; a, np.ones(6)", "(f64[2, 3], f64[6])"),
        ("a = np.zeros(6); b = a + 1; fold(a); b + np.ones(6)", "f64[6]"),
        ("a = np.zeros(6)\nif a.sum() == 0: a.shape = 2, 3\na", EITHER),
        ("a = np.zeros(6)\ntry: return a\nfinally: a.shape = 2, 3\n0", EITHER),
        ("a = np.zeros(6)\nfor _ in range(50): a.shape = 2, 3\na", EITHER),
    ],
)
def test_later(tmp_path, case, expected):
    Oracle(tmp_path, HEAD).sound(case, expected)


def test_global_has_only_its_new_shape(tmp_path):
    (path := tmp_path / "script.py").write_text(f"{HEAD}a = np.zeros(6)\na.shape = 2, 3\na + np.ones(6)\n")
    assert [(found.line, found.code) for found in anfer.check(path)] == [(11, "broadcast")]


def folded(x):
    a = x * 2
    b = x * 2
    before = a.sum(0)
    a.shape = 2, 3
    c = x * 2
    x.shape = 3, 2
    return before, a.sum(0), a.shape, b.sum(0), c + 1, x


def test_compiled():
    results = zip(anfer.jit(folded)(np.arange(6.0)), folded(np.arange(6.0)), strict=True)
    for result, expected in results:
        np.testing.assert_array_equal(result, expected, strict=True)
    assert str(anfer.infer(folded, np.arange(6.0)).result).endswith("f64, f64[6], f64[3, 2])")


def test_array_from_a_file(tmp_path):
    np.ones(6).tofile(tmp_path / "six.bin")
    case = "b = np.ones(6); a = np.fromfile('six.bin'); a.shape = 2, 3; a, b"
    Oracle(tmp_path, HEAD).exact(case)
