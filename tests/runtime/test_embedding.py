"""Analysed code sees into a `Program`."""

import numpy as np
import pytest

import anfer
from anfer.optimizer import Rule, rewrite

X = np.arange(3.0)
COSINE = Rule(lambda a: np.sin(a), lambda a: np.cos(a))
MODULE = """
SCALE = 2.0
def inner(x):
    return np.sin(x) * SCALE
def outer(x):
    return program(x).sum()
def rescaling(x):
    global SCALE
    before = program(x)
    SCALE = SCALE + 1
    return before + program(x)
def guarded(x):
    try:
        return program(x)
    except Exception as error:
        return type(error).__name__
"""


def rewritten(function, *args):
    rewrite(program := anfer.specialize(function, *args), [COSINE])
    return program


MAKERS = {
    "specialized": anfer.specialize,
    "optimized": anfer.optimize,
    "with a rule": lambda *args: anfer.optimize(*args, rules=[COSINE]),
    "rewritten": rewritten,
    "text": lambda *args: anfer.parse_ir(str(anfer.optimize(*args))),
}


@pytest.mark.parametrize("maker", MAKERS)
@pytest.mark.parametrize("made_for", [X, anfer.spec("f64[N]")])
def test_it_is_typed_compiled_and_differentiated(module_of, maker, made_for):
    module = module_of(MODULE)
    module.program = MAKERS[maker](module.inner, made_for)
    assert str(anfer.infer(module.outer, X).result) == "f64"
    assert anfer.jit(module.outer)(X) == module.outer(X)
    slope = -np.sin(X) if maker in ("with a rule", "rewritten") else np.cos(X)
    assert np.allclose(anfer.grad(module.outer)(X), 2 * slope)
    exec(anfer.optimize(module.outer, X).source, names := {})
    assert names["outer"](X) == module.outer(X)


@pytest.mark.parametrize("maker", MAKERS)
def test_its_signature_still_holds(module_of, maker):
    module = module_of(MODULE)
    module.program = MAKERS[maker](module.inner, X)
    with pytest.raises(anfer.AnferError, match="was made for"):
        anfer.infer(module.outer, X[:2])
    assert anfer.jit(module.guarded)(X[:2]) == "AnferError"
    loose = anfer.optimize(module.outer, anfer.spec("f64[_]"))
    assert loose(X) == module.outer(X)
    with pytest.raises(anfer.AnferError):
        loose(X[:2])


@pytest.mark.parametrize("maker", ["optimized", "with a rule"])
def test_it_follows_its_globals(module_of, maker):
    module = module_of(MODULE)
    module.program, fast = MAKERS[maker](module.inner, X), anfer.jit(module.outer)
    for module.SCALE in (2.0, 3.0, 4.0, 5.0):
        assert fast(X) == module.outer(X)
    ours = anfer.jit(module.rescaling)(X)
    module.SCALE = 5.0
    assert np.array_equal(ours, module.rescaling(X))


@pytest.mark.parametrize("maker", ["optimized", "with a rule"])
def test_jit_of_a_program_follows_its_globals(module_of, maker):
    module = module_of(MODULE)
    fast = anfer.jit(program := MAKERS[maker](module.inner, X))
    for module.SCALE in (2.0, 3.0, 4.0, 5.0):
        assert np.array_equal(fast(X), program(X))
        assert np.array_equal(fast(X), program(X))
    assert fast.compilations == 3  # a global that has changed twice is read at run time


def test_a_later_rewrite_is_seen(module_of):
    module = module_of(MODULE)
    module.program, fast = anfer.specialize(module.inner, X), anfer.jit(module.outer)
    fast(X)
    rewrite(module.program, [COSINE])
    assert fast(X) == (np.cos(X) * 2).sum()
    module.SCALE = 3.0
    with pytest.raises(anfer.AnferError, match="cannot be made again"):
        fast(X)


def test_programs_as_arguments_are_told_apart():
    apply = anfer.jit(lambda f, x: f(x))
    for function in (np.sin, np.cos):
        assert np.array_equal(apply(anfer.optimize(function, X), X), function(X))


def test_keywords_objects_and_state(module_of):
    module = module_of("""
        LOG = []
        class Layer:
            def __init__(self, w):
                self.w = w
        def inner(layer, x, *, gain):
            LOG.append(gain)
            return layer.w * x * gain
        def outer(x):
            return program(Layer(x), gain=2.0, x=x), len(LOG)
    """)
    module.program = anfer.optimize(module.inner, module.Layer(X), X, gain=1.0)
    assert str(anfer.infer(module.outer, X).result) == "(f64[3], 1)"
    assert [anfer.jit(module.outer)(X)[1] for _ in range(2)] == [1, 2]
