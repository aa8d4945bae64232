"""Large programs compile, and emitted code holds no more memory than the original."""

import tracemalloc

import numpy as np
import pytest

import anfer
from tests.judge import defined


def nest(header, depth):
    lines = ["    " * (i + 1) + header.format(i=i) for i in range(depth)]
    return "\n".join([*lines, "    " * (depth + 1) + "x = x + 1\n"])


LARGE = {
    "statements": "    x = (x * 3 + n) % 11\n" * 3000,
    "ifs": "".join(f"    if x % 7 == {i % 7}:\n        x = x + n\n" for i in range(500)),
    "elifs": "    if n < 0:\n        x = 0\n"
    + "".join(f"    elif n == {i}:\n        x = x + {i}\n" for i in range(400)),
    "elifs with statements": "    if n < 0:\n        x = 0\n"
    + "".join(f"    elif {i} < n + 1 < {i + 2}:\n        x = x + {i}\n" for i in range(300)),
    "returns": "".join(f"    if n == {i}:\n        return x + {i}\n" for i in range(400)),
    "long sum": "    x = " + " + ".join(["x * n"] * 300) + "\n",
    "long and": "    x = " + " and ".join(f"n - {i}" for i in range(300)) + "\n",
    "long choice": "    x = " + " ".join(f"{i} if n == {i} else" for i in range(150)) + " x\n",
    "deep ifs": nest("if n > {i}:", 90),
    "deep loops": nest("while x < n:", 8),
}


@pytest.mark.parametrize("name", LARGE)
@pytest.mark.parametrize("make", ["specialize", "optimize"])
def test_large_program(module_of, make, name):
    main = module_of(f"def main(x, n):\n{LARGE[name]}    return x\n").main
    emitted = defined(getattr(anfer, make)(main, 1, 2).source)
    assert [emitted(1, n) for n in (0, 5, 140, 299, 2000)] == [main(1, n) for n in (0, 5, 140, 299, 2000)]


FRUGAL = {
    "rebinding": "for _ in range(n):\n        x = np.tanh(x) + 1",
    "helpers": "x = wide(wide(wide(x)))",
    "del": "big = np.tile(x, 4)\n    x = big[::4] + 1\n    del big\n    x = np.tile(x, 4)[::4] + 1",
    "none": "big = np.tile(x, 4)\n    x = big[::4] + 1\n    big = None\n    x = np.tile(x, 4)[::4] + 1",
    "branch": "x = x + 1\n    if n:\n        x = wide(x)\n        x = wide(x)\n    x = wide(x)",
    "tuples": "s = x + 1, x + 2\n    s = s[0] * s[1], s[0] + s[1]\n    s = wide(s[0]), n\n    x = wide(s[0])",
    "filled list": "x = halves(x)\n    x = wide(x)",
    "keywords": "x = both(b=x + 1, a=x + 2)\n    x = wide(x)",
}


def peak(function, *args):
    tracemalloc.start()
    function(*args)
    highest = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return highest


@pytest.mark.parametrize("name", FRUGAL)
@pytest.mark.parametrize("make", ["specialize", "optimize"])
def test_peak_memory(module_of, make, name):
    main = module_of(
        "def wide(v):\n    a = np.sin(v)\n    b = a * a\n    return b + a + b\n"
        "def halves(v):\n    parts = [v * k for k in range(int(v[0]) + 1)]\n    return parts[0] + parts[1]\n"
        "def both(a, b):\n    return a * b\n"
        f"def main(x, n):\n    {FRUGAL[name]}\n    return x\n"
    ).main
    x = np.ones(20_000)
    emitted = defined(getattr(anfer, make)(main, x, 3).source)
    assert peak(emitted, x, 3) < peak(main, x, 3) + x.nbytes / 2
