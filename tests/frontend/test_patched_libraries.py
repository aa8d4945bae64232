"""Live functions in programs that patch libraries. Each program runs in a Python of its own."""

import subprocess
import sys
import textwrap

import pytest

START = """
import builtins, cmath, functools, math, random, time
from unittest import mock
import numpy as np
x = np.array([1.0, 2.0, 4.0])
def agree(compiled, *args):
    wanted, found = compiled.__wrapped__(*args), compiled(*args)
    assert repr(found) == repr(wanted), (found, wanted)
"""
PROGRAMS = {
    "patches before anfer is imported": """
        total = np.sum
        np.sum = functools.wraps(total)(lambda a, **options: 2 * total(a, **options)[None])
        np.linalg.inv, np.float, np.exp = np.linalg.pinv, float, mock.Mock(return_value=1.0)
        math.sqrt, math.pi, math.cos = cmath.sqrt, 3, mock.Mock(return_value=0.0)
        import anfer
        def f(x):
            return np.sum(x), total(x), np.linalg.inv(x[None]), np.float(1), np.exp(x), math.sqrt(-1), math.pi
        agree(anfer.jit(f), x)
        assert str(anfer.infer(lambda x: np.sum(x), x).result) == "f64[1]"
        assert anfer.grad(lambda t: math.sin(t))(0.0) == 1.0
    """,
    "the standard library is mocked before anfer is imported": """
        def quiet(*args, **options):
            return len(args)
        builtins.print, builtins.input, time.sleep, random.random = quiet, mock.Mock(), mock.Mock(return_value=1), quiet
        time.time = lambda: 7
        import anfer
        agree(anfer.jit(lambda x: (print(x, x), time.sleep(1), random.random(), [time.time()] * time.time())), x)
    """,
    "patches between calls": """
        import anfer
        total = np.sum
        @anfer.jit
        def f(x):
            from math import floor
            return np.sum(x) * math.pi, total(x), abs(-2), hasattr(np, "float"), np.linalg.norm(x), floor(0.5)
        patches = [(np, "sum", np.prod), (np, "sum", lambda a: total(a) + 1), (builtins, "abs", lambda n: n)]
        patches += [(np, "float", float), (np.linalg, "norm", np.max), (math, "floor", math.ceil)]
        for owner, name, value in [*patches, *[(math, "pi", n) for n in (3, 4, 5, 6.5, 7)]]:
            agree(f, x)
            with mock.patch.object(owner, name, value, create=True):
                agree(f, x)
            setattr(owner, name, value)
        agree(f, x)
    """,
    "a function that was saved before the patch": """
        import anfer
        total = np.sum
        f = anfer.jit(lambda x: total(x))
        g = anfer.jit(lambda x: list(map(total, np.ones((1, len(x))) * x)))
        agree(f, x), agree(g, x)
        np.sum = np.prod
        agree(f, x), agree(g, x)
    """,
    "names in builtins": """
        import anfer
        f = anfer.jit(lambda x: x * SCALE + TABLE["a"])
        for n in range(5):
            builtins.SCALE, builtins.TABLE = n, {"a": x * n}
            agree(f, x)
        TABLE["a"] = 1
        agree(f, x)
    """,
    "a patch that changes the user's state": """
        import anfer
        calls, total = 0, np.sum
        def counting(a):
            global calls
            calls += 1
            return total(a)
        np.sum = builtins.counted = counting
        def f(x):
            before = calls
            np.sum(x), np.sum(x), counted(x)
            return calls - before
        agree(anfer.jit(f), x)
    """,
    "the function patches for itself": """
        import anfer
        def area():
            return math.pi * np.sum(x)
        def f(n):
            before, pi, total = area(), math.pi, np.sum
            math.pi, np.sum, np.extra, builtins.EXTRA = n, np.prod, n, n + 1
            during = area() + np.extra + EXTRA
            math.pi, np.sum = pi, total
            return before, during, area()
        f = anfer.jit(f)
        for n in range(3):
            assert f(n) == f.__wrapped__(n)
    """,
    "the function patches through unknown code": """
        import anfer
        def f(x):
            with mock.patch("numpy.sum", np.prod), mock.patch.object(math, "pi", 3):
                during = np.sum(x) * math.pi
            return during, np.sum(x) * math.pi
        def g(name):
            setattr(math, name, 2)
            return math.e
        anfer.typeof((agree, f))
        agree(anfer.jit(f), x)
        assert anfer.jit(g)("e") == 2
    """,
    **{
        f"a module is imported by {call}": f"""
        import importlib, os, pathlib, runpy, sys
        import anfer
        plugin = pathlib.Path(__file__).with_name("plugin_a.py")
        plugin.write_text("import math, numpy, __main__\\nnumpy.sum, math.pi, __main__.K = numpy.prod, 3, 5")
        K, path, os.environ["PLUGIN"] = 1, str(plugin), "plugin_a"
        class Loader(float):
            def load(self, name): __import__(name)
        class Fixed(float):
            def load(self): import plugin_a
        def f(x, name):
            before = np.sum(x) * math.pi * K
            {call}
            return before, np.sum(x) * math.pi * K
        assert anfer.jit(f)(x, "a") == (7 * 3.141592653589793, 8 * 3 * 5)
    """
        for call in [
            "importlib.import_module('plugin_' + name)",
            "importlib.import_module(os.environ['PLUGIN'])",
            "__import__('plugin_' + name)",
            "runpy.run_path(path)",
            "Loader().load('plugin_a')",
            "Fixed().load()",
        ]
    },
    "a computed name that is known costs no precision": """
        import importlib
        import anfer
        def f(x, name):
            importlib.import_module(f".{name}", "json")
            return np.sum(x)
        assert str(anfer.infer(f, x, "tool").result) == "f64"
    """,
    "gradients": """
        import anfer
        slope = anfer.grad(lambda w, x: np.sum(np.sin(w * x)))
        wanted, total = np.sum(np.cos(x) * x), np.sum
        assert np.isclose(slope(1.0, x), wanted)
        np.sum, np.cos = lambda a, *rest, **options: 2 * total(a, *rest, **options), np.tan
        assert np.isclose(slope(1.0, x), 2 * wanted)
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_patched_library_is_followed(name, tmp_path):
    (tmp_path / "main.py").write_text(START + textwrap.dedent(PROGRAMS[name]))
    done = subprocess.run([sys.executable, tmp_path / "main.py"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
