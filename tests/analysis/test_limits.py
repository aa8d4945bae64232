"""Programs that would take for ever, or all the memory, if the analysis followed them naively."""

import runpy

import numpy as np
import pytest

import anfer

X = np.ones(3)
PROGRAMS = {
    "huge power": ("def main(x): return 10 ** 10 ** 10", "int"),
    "huge shift": ("def main(x): return 1 << 10**12", "int"),
    "huge array": ("def main(x): return np.zeros((10**6, 10**6)) + 1", "f64[1000000, 1000000]"),
    "huge list": ("def main(x): return [0] * 10**10", "list[0]"),
    "huge string": ("def main(x): return 'ab' * 10**10", "str"),
    "huge range": ("def main(x): return len(list(range(10**10)))", "10000000000"),
    "doubling tuple": ("def main(x):\n" + "    x = (x, x)\n" * 60 + "    return len(x)", None),
    "lengthening tuple": ("def main(x):\n    x = (x,)\n" + "    x = x + x\n" * 60 + "    return x[0]", "f64[3]"),
    "doubling list": ("def main(x):\n" + "    x = [x, x]\n" * 60 + "    return len(x)", "2"),
    "call tree": (
        "def f0(x, k): return x\n"
        + "".join(f"def f{i + 1}(x, k): return f{i}(x, 2 * k) + f{i}(x, 2 * k + 1)\n" for i in range(40))
        + "def main(x): return f40(x, 0)",
        "f64[3]",
    ),
    "elifs": (
        "def main(x):\n    k = x[0]\n    if k == 0: y = x\n"
        + "".join(f"    elif k == {i}: y = x + {i}\n" for i in range(1, 1000))
        + "    else: y = -x\n    return y",
        "f64[3]",
    ),
    "long literal": ("def main(x): return np.array([" + "0.5, 1.5, " * 50_000 + "])", "f64[100000]"),
    "long sum": ("def main(x): return " + " + ".join(["x"] * 900), "f64[3]"),
    "list in itself": (
        "def main(x):\n    a = [x]\n    a.append(a)\n    return a[1][1][0], a",
        "(f64[3], [f64[3], Any])",
    ),
    "nested loops": (
        "def main(x):\n"
        + "".join(f"{'    ' * (i + 1)}for i{i} in range(10):\n" for i in range(9))
        + f"{'    ' * 10}x = x + i0\n    return x",
        "f64[3]",
    ),
    "deep calls": (
        "def f0(x): return x\n"
        + "".join(f"def f{i + 1}(x): return f{i}(x)\n" for i in range(3000))
        + "def main(x): return f3000(x)",
        "f64[3]",
    ),
    "endless loop": ("def main(x):\n    while True: x = x + 1", "Never"),
    "endless recursion": ("def main(x): return main(x[None])", None),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_there_is_an_answer(name, tmp_path):
    text, expected = PROGRAMS[name]
    path = tmp_path / "program.py"
    path.write_text(f"import numpy as np\n{text}\n")
    main = runpy.run_path(str(path))["main"]
    result = str(anfer.infer(main, X).result)
    assert result == expected if expected else result in ("2", "int", "Any", "Never")
