"""`tree_map` takes every nest that `grad` gives."""

import collections
import dataclasses
import enum
import fractions
import importlib.util
import logging
import queue
import sys
import types
import typing

import numpy as np
import pytest
import scipy.sparse

import anfer
from anfer.ops.nests import branches

W = np.array([1.0, 2.0])


@dataclasses.dataclass
class Line:
    w: np.ndarray
    b: float
    label: str = "line"
    unused: None = None


@dataclasses.dataclass(frozen=True, slots=True)
class Frozen:
    w: np.ndarray
    b: float

    def __post_init__(self):
        assert self.b == 3, "it is not run again"


class Plain:
    def __init__(self, w, b):
        self.w, self.activation, self.b = w, np.tanh, b


class Slots:
    __slots__ = ("unset", "w")


class MoreSlots(Slots):
    __slots__ = "b"

    def __init__(self, w, b):
        self.w, self.b = w, b


class Pair(typing.NamedTuple):
    w: np.ndarray
    b: float


def attributes(nest):
    return nest.w, nest.b


def items(nest):
    return nest["w"], nest["b"]


NESTS = {
    "dataclass": (Line, attributes),
    "frozen": (Frozen, attributes),
    "plain": (Plain, attributes),
    "slots": (MoreSlots, attributes),
    "named tuple": (Pair, attributes),
    "labelled dict": (lambda w, b: {"w": w, "name": "a", "f": np.tanh, "no": None, "b": b}, items),
    "nested": (lambda w, b: Line([{"x": Plain(w, None)}], b), lambda nest: (nest.w[0]["x"].w, nest.b)),
    "namespace": (lambda w, b: types.SimpleNamespace(w=w, name="a", b=b), attributes),
    "ordered dict": (lambda w, b: collections.OrderedDict(w=w, b=b), items),
    "default dict": (lambda w, b: collections.defaultdict(float, w=w, b=b), items),
    "deque": (lambda w, b: collections.deque([w, np.full(2, b)], 5), lambda nest: (nest[0], nest[1][0])),
}


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("name", NESTS)
def test_a_step_of_descent(name, compiled):
    make, parts = NESTS[name]

    def loss(nest):
        w, b = parts(nest)
        return w @ w * b

    def step(nest):
        return anfer.tree_map(lambda p, g: p - 0.5 * g, nest, anfer.grad(loss)(nest))

    nest = make(W, 3.0)
    if compiled:
        step = anfer.optimize(step, nest)
        assert "Any" not in str(step.result)
    found = step(nest)
    assert type(found) is type(nest) and len(branches(found)) == len(branches(nest))
    assert np.array_equal(parts(found)[0], -2 * W) and parts(found)[1] == 0.5
    for name in "label", "activation", "maxlen", "default_factory":
        assert getattr(found, name, None) == getattr(nest, name, None)


@pytest.mark.parametrize("name", NESTS)
def test_a_gradient_passes_through_it(name):
    make, parts = NESTS[name]

    def loss(nest):
        w, b = parts(anfer.tree_map(lambda p, q: p * q, nest, nest))
        return np.sum(w) * b

    w, b = parts(anfer.grad(loss)(make(W, 3.0)))
    assert np.array_equal(w, 18 * W) and b == 30


def test_other_objects_are_leaves():
    tree = [fractions.Fraction(1, 2), scipy.sparse.eye(2), "text", {1}]
    assert anfer.tree_map(type, tree) == list(map(type, tree))


@pytest.mark.parametrize("other", [Plain(W, 1.0), Line([W], 1.0)])
def test_nests_that_differ(other):
    with pytest.raises(ValueError, match="differ in structure"):
        anfer.tree_map(np.add, Line([W, W], 1.0), other)


def test_a_set_of_numbers_has_no_gradient():
    with pytest.raises(anfer.AnferError, match="not-differentiable"):
        anfer.grad(lambda nest: sum(nest["s"]))({"s": {1.0, 2.0}})


def test_an_empty_deque_is_passed_through():
    gradient = anfer.grad(lambda p: p["w"] ** 2)({"w": 3.0, "losses": collections.deque(maxlen=3)})
    assert gradient == {"w": 6.0, "losses": collections.deque()}


@pytest.mark.parametrize("wrap", [lambda f: f, anfer.jit])
def test_tree_map_keeps_a_member_of_an_enum(wrap):
    params = {"w": 3.0, "activation": enum.Enum("Activation", "TANH").TANH}
    step = wrap(lambda p, g: anfer.tree_map(lambda a, b: a - 0.5 * b, p, g))
    assert step(params, anfer.grad(lambda p: p["w"] ** 2)(params)) == params | {"w": 0.0}


@pytest.mark.parametrize("kept", [logging.getLogger("nests"), queue.Queue(), fractions.Fraction(1, 2)])
def test_an_object_of_the_standard_library_is_passed_through_by_all(kept):
    assert anfer.tree_map(lambda leaf: leaf, [W, kept])[1] is kept
    assert anfer.stop_gradient([W, kept])[1] is kept
    (_, same), backward = anfer.vjp(lambda x: (x * x, kept), W)
    assert same is kept and backward((np.ones(2), None))[0].tolist() == [2.0, 4.0]


@pytest.mark.parametrize("wrap", [lambda f: f, anfer.jit])
@pytest.mark.parametrize("walk", [lambda x: anfer.tree_map(np.negative, x), lambda x: anfer.stop_gradient(x)])
def test_a_nest_that_holds_itself_is_refused_and_one_that_holds_a_part_twice_is_not(walk, wrap):
    line, items, entries = Line(W, 3.0), [W], {"w": W}
    assert walk([line, line, items, items])[1].w.shape == W.shape
    line.unused, entries["all"] = line, (entries,)
    items.append(items)
    for nest in (line, items, entries):
        with pytest.raises(ValueError, match=f"cannot hold itself, and this {type(nest).__name__} does"):
            wrap(walk)(nest)


def test_a_class_in_a_module_that_hides_a_standard_one_is_the_users(tmp_path, monkeypatch):
    source = "class Field:\n    def __init__(self, u):\n        self.u = u\n"
    (tmp_path / "wave.py").write_text(source + "def energy(field):\n    return (field.u**2).sum()\n")
    spec = importlib.util.spec_from_file_location("wave", tmp_path / "wave.py")
    monkeypatch.setitem(sys.modules, "wave", wave := importlib.util.module_from_spec(spec))
    spec.loader.exec_module(wave)
    gradient = anfer.grad(wave.energy)(wave.Field(W))
    assert anfer.tree_map(np.negative, gradient).u.tolist() == [-2.0, -4.0]
