"""Arguments that are one object, or share memory, in functions that write to them."""

import dataclasses

import numpy as np
import pytest

import anfer
from anfer.ir.verify import verify
from anfer.ops.nests import leaves

X = np.array([0.5, -1.0, 2.0, 0.25])
SHARED = np.zeros(4)
STATE = {"w": X.copy(), "rate": 0.5}


@dataclasses.dataclass
class Box:
    w: np.ndarray
    scale: float = 1.5


def writes_first(a, b):
    before = np.sum(np.sin(b))
    a *= 2
    return before + np.sum(a * b)


def writes_second(a, b):
    b[0] = a[1] * b[2]
    return np.sum(a * a * b)


def writes_in_a_loop(a, b):
    for i in range(1, len(a)):
        a[i] = np.sin(b[i - 1]) * a[i]
    return a @ b


def writes_with_out(a, b):
    np.multiply(a, a, out=b)
    return a @ b


def writes_an_item(pair):
    pair[0] += np.sin(pair[1])
    return pair[0] @ pair[1]


def writes_every_item(nest):
    for w in nest.values():
        w *= 1.5
    return nest["a"] @ nest["b"]


def reads_a_global(a):
    a *= a
    return a @ SHARED


def writes_a_global(a):
    SHARED[1:] *= a[0]
    return a @ a


def as_global(x):
    SHARED[:] = x
    return SHARED


def rebinds_an_item(a, b):
    a[0] = a[0] * a[1]
    a.append(b[0] * 2)
    return np.sum(b[0] * b[-1]) * len(b)


def rebinds_an_attribute(a, b):
    b.w = np.sin(a.w) * a.scale
    b.scale = 3.0
    return a.w @ b.w * a.scale


def rescale(entries):
    entries["w"] = entries["w"] * entries["w"]


def rebinds_in_a_helper(nest):
    rescale({"w": nest[0]["w"]})
    rescale(nest[0])
    return nest[0]["w"] @ nest[1]["w"]


def rebinds_in_a_global(params):
    STATE["w"] = STATE["w"] * params["rate"]
    return params["w"] @ params["w"]


def as_state(x):
    STATE["w"] = x
    return STATE


def twice(value):
    return value, value


# The function, and how its arguments are made from one array.
CASES = {
    "one array": (writes_first, twice),
    "written under the other name": (writes_second, twice),
    "in a loop": (writes_in_a_loop, twice),
    "out": (writes_with_out, twice),
    "overlapping views": (writes_in_a_loop, lambda x: (x[1:], x[:-1])),
    "a reversed view": (writes_first, lambda x: (x, x[::-1])),
    "views that do not overlap": (writes_first, lambda x: (x[::2], x[1::2])),
    "twice in a list": (writes_an_item, lambda x: ([x, x],)),
    "twice in a dict": (writes_every_item, lambda x: ({"a": x, "b": x, "c": x * 0 + 1},)),
    "also a global": (reads_a_global, lambda x: (as_global(x),)),
    "written as a global": (writes_a_global, lambda x: (as_global(x),)),
    "one list": (rebinds_an_item, lambda x: twice([x, 0.5])),
    "one instance": (rebinds_an_attribute, lambda x: twice(Box(x))),
    "one dict twice in a list": (rebinds_in_a_helper, lambda x: ([{"w": x}] * 2,)),
    "a dict that is a global": (rebinds_in_a_global, lambda x: (as_state(x),)),
}
WAYS = {
    "value_and_grad": lambda f: anfer.value_and_grad(f),
    "jit": lambda f: anfer.jit(lambda *args: anfer.value_and_grad(f)(*args)),
    "vjp": lambda f: lambda *args: pulled(f, *args),
    "vjp under jit": lambda f: anfer.jit(lambda *args: pulled(f, *args)),
}


def pulled(function, *args):
    value, backward = anfer.vjp(function, *args)
    return value, backward(1.0)[0]


def first_array(nest):
    return next(leaf for leaf in leaves(nest, nest) if isinstance(leaf, np.ndarray))


def differences(function, make):
    """By the memory of the first array."""
    slopes = []
    for i in range(len(first_array(make(X.copy())))):
        values = []
        for step in (1e-6, -1e-6):
            first_array(args := make(X.copy()))[i] += step
            values.append(function(*args))
        slopes.append((values[0] - values[1]) / 2e-6)
    return slopes


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", CASES)
def test_the_value_is_the_functions_and_the_gradient_is_by_the_memory(name, way):
    function, make = CASES[name]
    value, gradient = WAYS[way](function)(*make(X.copy()))
    assert value == function(*make(X.copy()))
    assert np.allclose(first_array(gradient), differences(function, make), atol=1e-6)


@pytest.mark.parametrize("name", [name for name in CASES if "global" not in name])
def test_aliases_that_analysed_code_makes(name):
    function, make = CASES[name]
    program, namespace = anfer.optimize(lambda x: anfer.value_and_grad(function)(*make(x)), X), {}
    verify(program.graph)
    value, gradient = program(X.copy())
    assert value == function(*make(X.copy()))
    assert np.allclose(first_array(gradient), differences(function, make), atol=1e-6)
    if name != "one instance":
        assert "anfer." not in program.source
        exec(program.source, namespace)
        assert namespace["main"](X.copy())[0] == value


@pytest.mark.parametrize(
    ("function", "make"),
    [(writes_first, np.copy), (rebinds_an_item, lambda x: [x, 0.5]), (rebinds_an_attribute, Box)],
)
def test_a_program_for_distinct_arguments_serves_aliased_ones(function, make):
    distinct, aliased = lambda: (make(X.copy()), make(X.copy())), lambda: twice(make(X.copy()))
    for compiled in anfer.value_and_grad(function), anfer.optimize(anfer.value_and_grad(function), *distinct()):
        for args in distinct, aliased, distinct:
            assert compiled(*args())[0] == function(*args())


def test_a_captured_array():
    def model(w):
        def loss(a):
            a += 1
            return a @ w

        return loss

    for run in (lambda x: anfer.value_and_grad(model(x))(x),) * 2:
        for way in run, anfer.jit(run):
            value, gradient = way(X.copy())
            assert value == (X + 1) @ (X + 1)
            assert np.allclose(gradient, 2 * (X + 1))


def test_only_writes_under_another_name_reach_the_caller():
    x, items = X.copy(), [X, 0.5]
    anfer.grad(writes_first)(x, x)
    anfer.grad(rebinds_an_item)(items, items)
    assert np.array_equal(x, X)
    assert len(items) == 2 and items[0] is X
    anfer.grad(writes_second)(x, x)
    assert x[0] == X[1] * X[2]


def test_a_result_that_views_the_argument_keeps_its_value():
    def doubled(a, b):
        a *= 2
        return b

    x = X.copy()
    result, backward = anfer.vjp(doubled, x, x)
    assert np.array_equal(result, 2 * X) and np.array_equal(x, X)
    assert np.array_equal(backward(X), [2 * X, 2 * X])
    assert np.array_equal(anfer.jacobian(doubled)(x, x), 2 * np.eye(4))


def test_aliases_that_are_only_read_stay_separate_variables():
    class Model:
        def __init__(self):
            self.w, self.buffer = X.copy(), np.zeros(4)

        def loss(self, w):
            self.buffer[:] = w * 2
            return self.buffer @ np.sin(self.w)

    model = Model()
    for slope in anfer.grad(model.loss), anfer.jit(lambda w: anfer.grad(model.loss)(w)):
        assert np.allclose(slope(model.w), 2 * np.sin(X))
    assert np.allclose(anfer.grad(Model.loss, 1)(model, model.w), 2 * np.sin(X))


def test_other_arguments_beside_the_shared_ones():
    def loss(scale, a, b, rest):
        a *= scale
        return a @ b * rest[0] * np.sum(rest[1])

    x = X.copy()
    scale, a, (first, second) = anfer.grad(loss, (0, 1, 3))(2.0, x, x, (3.0, np.ones(2)))
    assert np.allclose([scale, first, *second], np.array([24, 8, 12, 12]) * (X @ X))
    assert np.allclose(a, 48 * X)


@pytest.mark.parametrize("make", [np.copy, list])
def test_a_test_of_identity_sees_the_arguments_and_not_their_copies(make):
    def loss(a, b):
        return sorted(a)[0] * (2.0 if a is b else 1.0)

    assert anfer.value_and_grad(loss)(*twice(make(X)))[0] == -2
    assert anfer.value_and_grad(loss)(make(X), make(X))[0] == -1


def test_one_dict_in_a_list_of_unknown_length():
    def run(x, count):
        return anfer.value_and_grad(rebinds_in_a_helper)([{"w": x}] * count)

    value, gradient = anfer.jit(run)(X, 3)
    assert value == np.sum(X**4)
    assert np.allclose(gradient[2]["w"], 4 * X**3)


def test_an_argument_is_restored_after_an_exception():
    def fails(a, b):
        a *= 2
        if b[0] > 0:
            raise ValueError
        return a @ b

    x = X.copy()
    with pytest.raises(ValueError):
        anfer.grad(fails)(x, x)
    assert np.array_equal(x, X)


def puts(a, b):
    np.put(b, [0], 3.0)
    return a @ a


def hides_a_write(a, b):
    np.random.Generator.shuffle(np.random.default_rng(0), b)
    return a @ X


@pytest.mark.parametrize(
    "call",
    [
        lambda x: anfer.grad(puts)(x, x),
        lambda x: anfer.grad(hides_a_write)(x, x),
        lambda x: anfer.grad(writes_first)(x, np.broadcast_to(x[:1], 4)),
        lambda x: anfer.grad(writes_first)(x, x.view(np.int64)),
        lambda x: anfer.hessian(writes_first)(x, x),
    ],
)
def test_refusals(call):
    with pytest.raises(anfer.AnferError, match="unsupported-write"):
        call(X.copy())


def test_distinct_arrays_are_not_refused_for_what_aliases_would_be():
    assert np.allclose(anfer.grad(puts)(X, X.copy()), 2 * X)
    anfer.check_grads(writes_first, (X, X * 3), order=2)


def compares_lists(p):
    p["w"] *= 2
    return p["w"].sum() * (2.0 if p["a"] is p["b"] else 3.0)


def test_identity_of_a_list_that_is_held_twice_is_not_lost_in_a_copy():
    both, shared = anfer.value_and_grad(compares_lists), [1.0]
    assert both({"w": np.ones(2), "a": [1.0], "b": [1.0]})[0] == 12
    with pytest.raises(anfer.AnferError, match="shares a container"):
        both({"w": np.ones(2), "a": shared, "b": shared})
