"""The user's code that runs in the middle of another operation: among a method's arguments, or in a conversion."""

import re
import runpy

import numpy as np
import pytest

import anfer

PRELUDE = "import collections, itertools, types\nimport numpy as np\n"
REBINDING = """
--- a field is rebound
class M:
    def __init__(s): s.act = np.tanh
    def advance(s, x): s.act = np.sin; return x
    def __call__(s, x): return s.act(s.advance(x))
def main(x): return M()(x)
--- None has no method
def main(x):
    log, rows = [], None if x[0] > 0 else []
    try: rows.append(log.append(1))
    except AttributeError: pass
    return len(log)
--- a method is hidden by a field
class M:
    def act(s,x): return np.tanh(x)
    def advance(s, x): s.act = np.sin; return x
def main(x):
    m=M(); return m.act(m.advance(x)), m.act(m.advance(x))
--- a method of the class is rebound
class M:
    def act(s,x): return np.tanh(x)
def adv(x):
    M.act = lambda s,x: x*2
    return x
def main(x):
    m=M(); return m.act(adv(x))
--- a property gives another callee
class M:
    def __init__(s): s.i=0; s.fs=[np.tanh,np.sin,np.cos]
    @property
    def act(s): return s.fs[s.i]
    def advance(s, x): s.i+=1; return x
def main(x):
    m=M(); return [m.act(m.advance(x)) for _ in range(2)]
--- a namespace
def adv(n,x):
    n.f=np.cos; return x
def main(x):
    n=types.SimpleNamespace(f=np.sin); return n.f(adv(n,x))
--- an unknown object
class U(collections.UserDict): pass
def adv(n,x):
    n.f=np.cos
    y=x*2
    return y+y
def main(x):
    n=U(); n.f=np.sin; return n.f(adv(n,x))
--- one of two classes
class A:
    def __init__(s): s.f=np.sin
class B:
    def f(s,x): return x+1
def adv(n,x):
    if isinstance(n,A): n.f=np.cos
    return x
def main(x):
    n=A() if x[0]>0 else B()
    return n.f(adv(n,x))
--- a recursion
class M:
    def __init__(s): s.f=np.sin
    def go(s,x,k):
        if k==0:
            s.f=np.cos; return x
        return s.f(s.go(x,k-1))
def main(x): return M().go(x,int(abs(x[0])*3))
"""
CASES = dict(re.findall(r"^--- ([^\n]+)\n(.*?)(?=^--- |\Z)", REBINDING, re.MULTILINE | re.DOTALL))
COUNTING = """
LOG = []
class K:
    def __index__(self): return LOG.append(1) or 1
    def __float__(self): return LOG.append(1) or 1.0
    def __bool__(self): return LOG.append(1) or True
def main(x):
    before = len(LOG)
    {}
    return len(LOG) - before
"""
CONVERSIONS = [
    "range(K())",
    "np.array([K()], float)",
    "np.zeros((K(), 2))",
    "np.float64(K())",
    "[1, 2][K():]",
    "'ab'[K()]",
    "x[K():]",
    "x.reshape(K(), -1)",
    "round(1.25, K())",
    "list(enumerate('a', K()))",
    "list(itertools.islice('abc', K()))",
    "[1, 2].insert(K(), 0)",
    "list(itertools.repeat(0, K()))",
    "x.fill(K())",
    "np.random.default_rng(0).normal(K())",
    "sorted([1, 2], reverse=K())",
    "np.linspace(0, 1, K())",
]

SWITCHING = """
class M:
    def act(s, v): return 1
    def switch(s, *others): s.act = lambda v: 2; return 1
    __add__ = __radd__ = __getitem__ = __neg__ = __len__ = __lt__ = __contains__ = switch
    def __float__(s): return s.switch() * 1.0
    def __str__(s): return str(s.switch())
    now = property(switch)
def main(x):
    m = M()
    lazy = (m.switch() for _ in x)
    return m.act({})
"""
SWITCHES = "m.now; m + 1; 1 + m; m[0]; -m; len(m); float(m); m < 1; 1 in m; f'{m}'; next(lazy); [*lazy]; (x, [m.now])"
CASES |= {each: SWITCHING.format(each) for each in [*SWITCHES.split("; "), "setattr(m, 'act', abs)"]}


@pytest.fixture
def load(tmp_path):
    def main_of(text):
        (path := tmp_path / "case.py").write_text(PRELUDE + text)
        return runpy.run_path(str(path))["main"]

    return main_of


@pytest.mark.parametrize("name", CASES)
def test_a_callee_is_found_before_its_arguments_are_computed(name, load):
    x = np.array([0.5, -1.25])
    np.testing.assert_array_equal(anfer.jit(load(CASES[name]))(x), load(CASES[name])(x))


def test_a_gradient_passes_through_the_callee_that_was_found_first(load):
    main, x = load(CASES["a field is rebound"]), np.array([0.5, -1.25])
    np.testing.assert_allclose(anfer.grad(lambda x: main(x).sum())(x), 1 - np.tanh(x) ** 2)


@pytest.mark.parametrize("conversion", CONVERSIONS)
def test_what_a_conversion_to_a_number_changes_is_seen(conversion, load):
    main = load(COUNTING.format(conversion))
    assert anfer.jit(main)(np.ones(3)) == main(np.ones(3)) > 0
