"""Code that a statement or a library runs by itself has no reverse pass, so it must not carry the gradient."""

import numpy as np
import pytest

import anfer

X = np.array([0.3, 0.7])
PRELUDE = """
import collections, contextlib, functools, itertools, math, time
import numpy as np
STATE, ROW, LOG, SCALE = {"k": 1.0}, np.zeros(2), [], 1.0
def square(*args):
    STATE["k"] = STATE["k"] * STATE["k"]
    return 0
def doubled(*args): return STATE["k"] * 2
class Manager:
    def __init__(self, y=None): self.y = y
    def __enter__(self): pass
    def __exit__(self, *details): pass
class Squaring(Manager):
    def __exit__(self, *details): self.y *= self.y
class Clearing(Manager):
    def __enter__(self): self.y[0] = 0
    def __index__(self):
        self.y[0] = 0
        return 0
class ClearingRow(Manager):
    def __exit__(self, *details): ROW[0] = 0
class Rebinding(Manager):
    def __exit__(self, *details):
        global SCALE
        SCALE = SCALE * SCALE
class Timer:
    def __enter__(self): self.start = time.time()
    def __exit__(self, *details): self.seconds = time.time() - self.start
class Global(Manager):
    def __exit__(self, *details): square()
    def __lt__(self, other): return square() > 0
class Reading(Manager):
    def __enter__(self): return doubled()
    def __float__(self): return float(doubled())
    @functools.cached_property
    def cached(self): return doubled()
class Unknown:
    def __new__(cls, y): return super().__new__(cls)
    def __init__(self, y): self.y = y
    def close(self): self.y *= self.y
@contextlib.contextmanager
def squaring():
    yield
    square()
@contextlib.contextmanager
def reading(): yield doubled()
@contextlib.contextmanager
def timed():
    yield
    LOG.append(time.time())
def main(x):
    global SCALE
    y = x * x
"""
REFUSED = [
    "with Squaring(y): pass",
    "with Clearing(y): pass",
    "y *= [1.0][Clearing(y)]",
    "manager = Squaring()\nwith manager: manager.y = y",
    "with contextlib.closing(Unknown(y)): pass",
    "holder = Unknown(y)\nholder.close()",
    "with ClearingRow(): ROW[:] = y\ny = ROW",
    "with Rebinding(): SCALE = x[1]\ny = y * SCALE",
    "with Global(): STATE['k'] = x[1]\ny = y * STATE['k']",
    "with squaring(): STATE['k'] = x[1]\ny = y * STATE['k']",
    "STATE['k'] = x[1]\nsorted([2, 1], key=square)\ny = y * STATE['k']",
    "STATE['k'] = x[1]\nsorted([Global(), Global()])\ny = y * STATE['k']",
    "STATE['k'] = x[1]\nwith Reading() as k: y = y * k",
    "STATE['k'] = x[1]\nwith reading() as k: y = y * k",
    "STATE['k'] = x[1]\ny = y * math.sin(Reading())",
    "STATE['k'] = x[1]\ny = y * Reading().cached",
    "STATE['k'] = x[1]\ny = y * collections.defaultdict(doubled)[0]",
    "STATE['k'] = x[1]\ny = y * np.vectorize(doubled)(np.ones(2))",
    "STATE['k'] = x[1]\ny = y * np.apply_along_axis(doubled, 0, np.ones(2))",
    "STATE['k'] = x[1]\ny = y * sum(itertools.accumulate([1.0, 2.0], doubled))",
]
ALLOWED = [
    "with Timer(): y = x * x",
    "with timed(): y = x * x",
    "with Global(): y = x * x",
    "with Manager(y): pass",
    "with Timer(): LOG.append(y.sum())",
    "LOG.append(y.sum())\ny = sorted([(2, x), (1, y)], key=lambda pair: pair[0])[0][1]",
]


@pytest.fixture
def gradient_with(module_of):
    def gradient(lines):
        body = "".join(f"    {line}\n" for line in [*lines.split("\n"), "return y.sum()"])
        return anfer.grad(module_of(PRELUDE + body).main)(X)

    return gradient


@pytest.mark.parametrize("lines", REFUSED)
def test_refused(lines, gradient_with):
    with pytest.raises(anfer.AnferError) as caught:
        gradient_with(lines)
    assert caught.value.diagnostics[0].code in ("unknown-code", "unsupported-write")


@pytest.mark.parametrize("lines", ALLOWED)
def test_allowed(lines, gradient_with):
    np.testing.assert_allclose(gradient_with(lines), 2 * X)
