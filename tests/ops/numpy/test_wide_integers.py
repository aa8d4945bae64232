"""A Python integer outside int64 gives an array of another dtype."""

import runpy

import numpy as np
import pytest

import anfer
from tests.ops import oracle

SMALL, WIDE = (3, -(2**63), 2**63 - 1), (2**63, 2**64, -(2**63) - 1)
CONVERSIONS = """
    np.array([n]); np.asarray(n); np.array([n, -1]); np.array([n, 0.5]); np.array([[n], [1]]) * 2; np.full(2, n)
    np.arange(n, n + 1); np.array(range(n, n + 1)); np.append([1], n); np.stack([n, n]); np.atleast_1d(n)
    np.negative(n); np.abs(n); np.sum([n]); np.max((n, 1)); np.clip(n, 0, None); np.array([k for k in (1, n)])
    np.array(list({"a": n}.values())); np.zeros(1, int) + [n]
"""
EXPRESSIONS = [each.strip() for line in CONVERSIONS.strip().splitlines() for each in line.split(";")]
GROWN = [("2**n", 63), ("1 << n", 64), ("n * n", 2**32), ("n**3", 10**7), ("math.factorial(n)", 21), ("n + 2**63", 1)]
GROWN += [("n * n * n", 3_000_000), ("1 << 21 * n", 3)]


def function_of(body, folder):
    path = folder / "program.py"
    path.write_text(f"import math\nimport numpy as np\ndef f(n):\n    {body}\n")
    return runpy.run_path(str(path))["f"]


def holds(function, example):
    inferred = anfer.infer(function, example).result
    return oracle.Abstraction("exact", None).describes(inferred, function(example)) or str(inferred) == "Any"


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_type_holds_for_a_wide_example(expression, tmp_path):
    function = function_of(f"return {expression}", tmp_path)
    assert [n for n in WIDE if not holds(function, n)] == []


@pytest.mark.parametrize(("expression", "example"), GROWN)
def test_type_holds_for_an_integer_that_grows_wide(expression, example, tmp_path):
    assert holds(function_of(f"return np.array([{expression}])", tmp_path), example)


def test_wide_integer_is_found_inside_an_argument(tmp_path):
    assert holds(function_of("return np.array(n['ids'])", tmp_path), {"ids": [1, 2**63]})


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_program_for_a_small_integer_is_right_for_a_wide_one(expression, tmp_path):
    function = function_of(f"return np.asarray({expression}).dtype.kind", tmp_path)
    program = anfer.optimize(function, 1)
    assert [program(n) for n in (1, *WIDE)] == [function(n) for n in (1, *WIDE)]


@pytest.mark.parametrize("question", ["a.dtype.kind", "isinstance(a[0], np.int64)", "a.astype(int, copy=False) is a"])
def test_program_is_right_for_an_integer_that_grows_in_a_loop(question, tmp_path):
    body = f"p = 1\n    for _ in range(n): p += p\n    a = np.array([p])\n    return {question}"
    function = function_of(body, tmp_path)
    jitted = anfer.jit(function)
    assert [jitted(n) for n in (3, 63)] == [function(n) for n in (3, 63)]


OUTGROWING = {
    "for _ in range(n): p *= 3": 41,
    "for i in range(1, n + 1): p *= i": 21,
    "for _ in range(n): p, q = q, p + q": 100,
    "for _ in range(n):\n        if q: p <<= 1": 64,
    "while n > 0: p, n = p * 10, n - 1": 30,
    "for _ in range(100): p += p": 0,
    "for _ in range(2):\n        for _ in range(n): p *= 2": 70,
    "def fact(k): return 1 if k <= 1 else k * fact(k - 1)\n    p = fact(n)": 25,
    "def fact(k, r): return r if k <= 1 else fact(k - 1, r * k)\n    p = fact(n, 1)": 25,
    "def triple(k): return 3 * k\n    for _ in range(n): p = triple(p)": 41,
    "def square(k): return k * k\n    p = square(square(square(square(n))))": 100,
    "s = [1, 1]\n    for _ in range(n): s.append(s[-1] + s[-2])\n    p = s[-1]": 100,
    "d = {'p': 1}\n    for _ in range(n): d['p'] *= 2\n    p = d['p']": 70,
    "def step():\n        nonlocal p\n        p *= 5\n    for _ in range(n): step()": 30,
    "global g\n    g = 1\n    for _ in range(n): g *= 5\n    p = g": 30,
    "s = (1, 1)\n    for _ in range(n): s = (s[1], s[0] + s[1])\n    p = s[1]": 100,
    "for i in range(n): p = max(p * 2, i)": 70,
    "p = math.prod(range(1, n))": 30,
    "p = 100\n    for _ in range(n): p += p // 10": 415,
    "p = 10**4\n    for _ in range(n): p = p * 1001 // 1000": 34600,
    "for _ in range(n): p += p // 3 + 1": 200,
    "for _ in range(200):\n        for _ in range(1): p += p // 3 + 1": 0,
    "for i in range(n): p += i**3": 80000,
    "s = [100]\n    for _ in range(n): s.append(s[-1] + s[-1] // 10)\n    p = s[-1]": 500,
    "p = 1000\n    for _ in range(n):\n        for _ in range(n): p += p // 100": 70,
    "def grow(k): return 100 if k <= 0 else grow(k - 1) * 11 // 10\n    p = grow(n)": 500,
}
STAYING = [
    "for i in range(n): p += i",
    "for i in range(n): p += i * i + q",
    "for i in range(n): p = (p * 31 + i) % 1000003",
    "for i in range(n):\n        for j in range(n): p = i * n + j",
    "while p < n: p *= 2",
    "while n != 1: n, p = 3 * n + 1 if n % 2 else n // 2, p + 1",
    "for _ in np.ones((5, n)): p *= 2",
    "def depth(k): return 0 if k <= 0 else 1 + depth(k - 1)\n    p = depth(n)",
    "def gcd(a, b): return a if b == 0 else gcd(b, a % b)\n    p = gcd(n, 12)",
    "def square(k): return k * k\n    for i in range(n): p += square(i)",
    "s, t = list(range(n)), [0]\n    for i in range(n): t.append(s[i] * 2)\n    p = t[-1]",
    "s = [1, 1]\n    for _ in range(n): s.append((s[-1] + s[-2]) % 1000003)\n    p = s[-1]",
    "s = [0]\n    for _ in range(n): s.append(2 * len(s))\n    p = s[-1]",
    "d = {'a': n, 'b': 0}\n    for _ in range(n): d['b'] += 2 * d['a']\n    p = d['b']",
    "for _ in range(n): p = (p + n) // 2",
    "p = math.prod((n, n))",
]


@pytest.mark.parametrize("loop", OUTGROWING)
def test_type_holds_for_an_integer_that_grows_wide_in_a_loop(loop, tmp_path):
    function = function_of(f"p = q = 1\n    {loop}\n    return np.array([p])", tmp_path)
    assert function(OUTGROWING[loop]).dtype != np.int64
    assert holds(function, OUTGROWING[loop])


@pytest.mark.parametrize("loop", STAYING)
def test_ordinary_loop_keeps_the_dtype(loop, tmp_path):
    function = function_of(f"p = q = 1\n    {loop}\n    return np.array([p, n])", tmp_path)
    assert str(anfer.infer(function, 5000).result) == "i64[2]"


@pytest.mark.parametrize("example", SMALL)
def test_integer_that_fits_keeps_the_dtype(example, tmp_path):
    function = function_of("return np.array([n]), np.full(2, n)", tmp_path)
    assert str(anfer.infer(function, example).result) == "(i64[1], i64[2])"
    assert str(anfer.optimize(function, example).result) == "(i64[1], i64[2])"


def test_wide_integer_leaves_alone_what_cannot_depend_on_it(tmp_path):
    function = function_of("return np.arange(n % 3), np.ones(2) * n, np.sqrt(n), np.array([n], float)", tmp_path)
    assert str(anfer.infer(function, 2**63).result) == "(i64[_], f64[2], f64, f64[1])"


def test_gradient_through_an_array_of_integers(tmp_path):
    function = function_of("a = np.array([int(n[0]), 2])\n    return (n * a.astype(n.dtype)).sum()", tmp_path)
    assert anfer.grad(function)(np.array([3.5, 1.0])).tolist() == [3.0, 2.0]


@pytest.mark.parametrize(
    "expression",
    [
        "np.array(range(2**63, 2**63 + 2))",
        "np.array(range(2**63 - 1, 2**63 + 1))",
        "np.sum(range(2**63, 2**63 + 1))",
        "np.zeros(1, np.result_type(n + 2**63))",
        "np.array([math.factorial(k) for k in range(25)])",
    ],
)
def test_type_holds_for_wide_constants(expression, tmp_path):
    assert holds(function_of(f"return {expression}", tmp_path), 1)


def test_a_test_of_the_dtype_rules_out_no_integer(tmp_path):
    body = "big = 10 ** (7 * n)\n    if np.asarray(big).dtype == np.int64: return 0.0\n    return np.ones(3)[big % 3]"
    assert holds(function_of(body, tmp_path), 1)


@pytest.mark.parametrize("test", ["a.dtype == np.int64", "a.dtype.kind == 'i'", "isinstance(a[0], np.int64)"])
def test_a_test_of_the_dtype_rules_out_no_path(test, tmp_path):
    function = function_of(f"a = np.full(2, 1 << 21 * n)\n    return 0.5 if {test} else None", tmp_path)
    assert (function(2), function(3)) == (0.5, None)
    assert set(str(anfer.infer(function, 2).result).split(" | ")) == {"0.5", "None"}


def test_a_dtype_that_goes_into_an_array_is_kept(tmp_path):
    function = function_of("a = np.full(2, n)\n    return a, np.zeros(3, a.dtype), a.astype(float)", tmp_path)
    assert str(anfer.infer(function, 2).result) == "(i64[2], i64[3], f64[2])"


def test_an_integer_from_a_text_may_be_wide(tmp_path):
    function = function_of("a = np.array([int(n), 1])\n    return a, a.shape", tmp_path)
    array, shape = anfer.infer(function, anfer.spec("str")).result.items
    assert (array.dtype, str(shape)) == (None, "(2,)")
    assert str(anfer.infer(function, "1").result) == "(i64[2], (2,))"


def test_check_keeps_the_shape_of_parsed_integers(tmp_path):
    (path := tmp_path / "script.py").write_text(
        "import numpy as np\nrow = np.array([int(s) for s in input().split()])\nreveal_type(row * 2)\nrow[0, 0]\n"
    )
    assert [(each.line, each.message.endswith("i64[_]")) for each in anfer.check(path)] == [(3, True), (4, False)]
