"""`jit` and `grad` functions and programs can be handled like the functions that they replace."""

import copy
import functools
import pickle

import numpy as np
import pytest

import anfer
from anfer.optimizer import Rule, rewrite
from tests.test_process import output_of

X = np.arange(3.0)
MODULE = """
import anfer
SCALE = 2.0

def loss(x, *, shift=0.0):
    return (x * x).sum() * SCALE + shift

@anfer.jit
def decorated(x):
    return x * 2

@anfer.grad
def slope(x):
    return (x * x).sum()

@anfer.custom_gradient
def clipped(x):
    return x, lambda g: np.clip(g, -1, 1)

class Model:
    def __init__(self, w):
        self.w, self.fast, self.slope = w, anfer.jit(self.plain), anfer.grad(self.plain)

    def plain(self, x):
        return (x * self.w).sum()

    @anfer.jit
    def method(self, x):
        return x * self.w

def apply(f, pair):
    return f(pair[0]) + pair[1].w

X = np.arange(3.0)
CALLABLES = [
    decorated, slope, clipped, anfer.jit(loss), anfer.jit(loss, passes=["dead"]), anfer.grad(loss),
    anfer.value_and_grad(loss), anfer.hessian(loss), anfer.jacobian(decorated), anfer.jit(anfer.grad(loss)),
    Model(3.0).method, Model(3.0).fast, Model(3.0).slope, anfer.jit(np.sin),
    anfer.optimize(loss, X), anfer.specialize(loss, anfer.spec("f64[N]")), anfer.optimize(loss, anfer.spec("f64[_]")),
    anfer.optimize(anfer.grad(loss), X), anfer.optimize(anfer.specialize(loss, X)), anfer.grad(anfer.optimize(loss, X)),
    anfer.parse_ir(str(anfer.optimize(loss, X))),
]
"""
IN_A_NEW_PROCESS = """
import multiprocessing, operator, sys
module = __import__(sys.argv[1])
with multiprocessing.get_context("spawn").Pool(1) as pool:
    theirs = pool.starmap(operator.call, [(each, module.X) for each in module.CALLABLES])
assert repr(theirs) == repr([each(module.X) for each in module.CALLABLES])
"""


def pickled(thing):
    return pickle.loads(pickle.dumps(thing))


@pytest.mark.parametrize("duplicate", [pickled, copy.copy, copy.deepcopy])
def test_a_copy_gives_the_same(module_of, duplicate):
    for function in module_of(MODULE).CALLABLES:
        assert repr(function(X)) == repr(duplicate(function)(X))


def test_they_travel_to_a_new_process(written):
    path = written(MODULE)
    assert output_of(IN_A_NEW_PROCESS, path.stem, folder=path.parent) == ""


@pytest.mark.parametrize("duplicate", [pickled, copy.deepcopy])
def test_a_copied_object_has_wrappers_of_its_own(module_of, duplicate):
    model = module_of(MODULE).Model(3.0)
    model.fast.label = "fast"
    twin = duplicate(model)
    twin.w = 5.0
    assert (model.fast(X), twin.fast(X), twin.slope(X)[0], twin.fast.label) == (9, 15, 5, "fast")


@pytest.mark.parametrize("duplicate", [pickled, copy.deepcopy])
def test_a_copied_object_has_programs_of_its_own(module_of, duplicate):
    model = module_of("class Scaler:\n    def total(self, x): return np.sum(self.w * x)").Scaler()
    model.w = np.full(3, 3.0)
    model.fast = anfer.optimize(model.total, X)
    twin = duplicate(model)
    twin.w *= 2
    assert (model.fast(X), twin.fast(X)) == (9, 18)


@pytest.mark.parametrize("duplicate", [pickled, copy.deepcopy])
def test_a_copied_program_keeps_its_checks_and_attributes(module_of, duplicate):
    module = module_of(MODULE)
    program = anfer.optimize(module.loss, X, shift=1.0)
    program.label = "loss"
    twin = duplicate(program)
    module.SCALE = 3.0
    assert (twin(X, shift=2.0), twin.label) == (17, "loss")
    with pytest.raises(anfer.AnferError):
        twin(X[:2], shift=2.0)
    pair = X, module.Model(1.0)
    assert np.array_equal(duplicate(anfer.optimize(module.apply, np.exp, pair))(np.exp, pair), np.exp(X) + 1)


@pytest.mark.parametrize("duplicate", [pickled, copy.deepcopy])
def test_a_copied_program_stays_rewritten(module_of, duplicate):
    main = module_of("def main(x): return np.sin(x)").main
    rule = Rule(lambda a: np.sin(a), lambda a: np.cos(a))
    rewrite(program := anfer.specialize(main, X), [rule])
    for each in (program, anfer.optimize(main, X, rules=[rule])):
        assert np.array_equal(duplicate(each)(X), np.cos(X))


@pytest.mark.parametrize("decorator", ["jit", "grad", "value_and_grad"])
def test_the_body_sees_the_attributes(module_of, decorator):
    source = f"import anfer\n@anfer.{decorator}\ndef f(x):\n    f.calls += 1\n    f.last = f.name\n    return x * x"
    f = module_of(source).f
    f.calls, f.name = 0, "a"
    f(1.0)
    f.name = "b"
    f(1.0)
    assert (f.calls, f.last) == (2, "b")


@pytest.mark.parametrize("wrap", [anfer.jit, anfer.grad, lambda f: anfer.jit(anfer.jit(f))])
def test_the_functions_attributes_show_through(module_of, wrap):
    f = module_of("def f(x):\n    'Doc.'\n    f.calls += 1\n    return x * x\nf.calls = 0").f
    wrapper = wrap(f)
    wrapper(1.0)
    wrapper.label = "mine"
    assert (wrapper.calls, wrapper.__name__, wrapper.__doc__, hasattr(f, "label")) == (1, "f", "Doc.", False)
    assert not hasattr(functools.wraps(wrapper)(lambda: None), "compilations")
