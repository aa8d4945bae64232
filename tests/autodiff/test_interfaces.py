import dataclasses
import typing

import numpy as np
import pytest
import scipy.special

import anfer
from anfer import custom_gradient, grad, hessian, jacobian, stop_gradient, value_and_grad, vjp
from anfer.checking import subject_from_file
from anfer.runtime.gradients import gradient_program

X = np.array([0.5, -1.0, 2.0])
A = np.arange(9.0).reshape(3, 3)


def same(found, wanted):
    """In class, structure and dtype, and to rounding."""
    if isinstance(wanted, dict):
        return type(found) is dict and list(found) == list(wanted) and same([*found.values()], [*wanted.values()])
    if type(found) is not type(wanted):
        return False
    if dataclasses.is_dataclass(wanted):
        return same(dict(sorted(vars(found).items())), dict(sorted(vars(wanted).items())))
    if isinstance(wanted, tuple | list):
        return len(found) == len(wanted) and all(map(same, found, wanted))
    if wanted is None or isinstance(wanted, str):
        return found == wanted
    found, wanted = np.asarray(found), np.asarray(wanted)
    return (found.dtype, found.shape) == (wanted.dtype, wanted.shape) and np.allclose(found, wanted, rtol=1e-5)


class Point(typing.NamedTuple):
    x: float
    y: np.ndarray


@dataclasses.dataclass
class Model:
    w: np.ndarray
    inner: dict
    label: str = "model"


def cube(x):
    return np.sum(x**3)


def with_aux(x, y):
    return np.sum(x * y), {"twice": 2 * x, "count": len(x)}


@custom_gradient
def clipped(x):
    return x, lambda g: np.clip(g, -1.0, 1.0)


@custom_gradient
def scaled(x, by):
    return x * by, lambda g: (g * by, None)


def _erf(x):
    return scipy.special.erf(x), lambda g: g * 2 / np.sqrt(np.pi) * np.exp(-x * x)


erf = custom_gradient(_erf, like=0)


@custom_gradient
def doubled_in_place(x):
    x *= 2
    return x, lambda g: 2 * g


def after_a_custom_write():
    x = X.copy()
    return doubled_in_place(x) + x


def pulled_twice():
    y, backward = vjp(lambda a, b: {"sum": a + b, "both": (a * b, a)}, X, 2.0)
    y["sum"][:] = 0
    seed = {"both": (X, 0 * X), "sum": np.ones(3)}
    return backward(seed), backward(seed)


def pulled_after_a_write():
    x = X.copy()
    y, backward = vjp(lambda v: np.exp(v * v), x)
    x[:] = y[:] = 0
    return backward(np.ones(3))


# Each is run from Python, and again as analysed code.
CASES = {
    "a float": (lambda: grad(cube)(2.0), 12.0),
    "a scalar": (lambda: grad(cube)(np.float32(2)), np.float32(12)),
    "rank 0": (lambda: grad(cube)(np.array(2.0)), np.array(12.0)),
    "half precision": (lambda: grad(lambda x: np.sum(x * X))(X.astype(np.float16)), X.astype(np.float16)),
    "a float among single floats": (lambda: grad(lambda s: np.sum(s * np.ones(3, np.float32)))(1.0), 3.0),
    "argnums": (lambda: grad(lambda a, b, c: a * b * c, (2, 0))(2.0, 3.0, 5.0), (6.0, 15.0)),
    "from the end": (lambda: grad(lambda a, b: a * b, argnums=-1)(2.0, 3.0), 2.0),
    "keywords": (lambda: grad(lambda a, *, by: a * by)(2.0, by=3), 3.0),
    "one array twice": (lambda: grad(lambda a, b: a @ np.sin(b), (0, 1))(X, X), (np.sin(X), X * np.cos(X))),
    "one float twice, in a list": (lambda: grad(lambda a, b: sorted([a, b, 9.0])[0] * 2, 1)(1.5, 1.5), 0.0),
    "value": (lambda: value_and_grad(cube)(X), (cube(X), 3 * X * X)),
    "aux": (lambda: grad(with_aux, has_aux=True)(X, 2.0), (np.full(3, 2.0), {"twice": 2 * X, "count": 3})),
    "value and aux": (
        lambda: value_and_grad(with_aux, 1, True)(X, 2.0),
        ((np.float64(3), {"twice": 2 * X, "count": 3}), 1.5),
    ),
    "a named tuple": (lambda: grad(lambda p: p.x * p.y.sum())(Point(2.0, X)), Point(1.5, np.full(3, 2.0))),
    "a dataclass": (
        lambda: grad(lambda m: m.w @ m.w * m.inner["s"][0])(Model(X, {"s": [2.0, 1.0], "no": None})),
        Model(4 * X, {"s": [5.25, 0.0], "no": None}),
    ),
    "a constant function": (lambda: grad(lambda x: 1.5)([X, 1.0]), [0 * X, 0.0]),
    "vjp": (lambda: vjp(np.sin, X)[1](X), (X * np.cos(X),)),
    "vjp with aux": (lambda: vjp(with_aux, X, 2.0, has_aux=True)[1](2.0), (np.full(3, 4.0), 3.0)),
    "vjp twice": (pulled_twice, ((1 + 2 * X, 8.25),) * 2),
    "vjp after a write": (pulled_after_a_write, (2 * X * np.exp(X * X),)),
    "jacobian": (lambda: jacobian(lambda x: A @ x)(X), A),
    "jacobian of a nest": (
        lambda: jacobian(lambda x, s: {"y": x * s, "z": s * s}, (0, 1))(X, 2.0),
        {"y": (2 * np.eye(3), X), "z": (np.zeros(3), np.float64(4))},
    ),
    "hessian": (lambda: hessian(lambda x: x @ A @ x)(X), A + A.T),
    "hessian of a nest": (
        lambda: hessian(lambda p: p[0] ** 2 * p[1])((2.0, 3.0)),
        ((np.float64(6), np.float64(4)), (np.float64(4), np.float64(0))),
    ),
    "stop_gradient": (lambda: grad(lambda x: x @ stop_gradient(x))(X), X),
    "stop_gradient of a nest": (lambda: grad(lambda x: x * stop_gradient({"a": [x]})["a"][0])(3.0), 3.0),
    "a custom gradient": (lambda: grad(lambda x: np.sum(clipped(x) * X * 3))(X), np.array([1.0, -1.0, 1.0])),
    "a custom gradient of two": (lambda: grad(lambda x: scaled(x, x))(3.0), 3.0),
    "a custom gradient's value": (lambda: scaled(X, 2.0), 2 * X),
    "a custom gradient of unknown code": (lambda: grad(grad(erf))(1.0), float(-4 / np.sqrt(np.pi) / np.e)),
    "a custom gradient's write": (after_a_custom_write, 3 * X),
    "nested apart": (lambda: grad(lambda x: x * grad(lambda y: x * y * y)(x))(3.0), 54.0),
    "fourth order": (lambda: grad(grad(grad(grad(np.sin))))(1.0), float(np.sin(1.0))),
    "J chosen late": (lambda: (anfer.ops.J(cube) if X[0] < 0 else anfer.ops.J(np.sin))(0.0)[1](2.0), (2.0,)),
    "J passed on": (lambda: (lambda j, x: j(x)[1](1.0))(anfer.ops.J(cube), 2.0), (12.0,)),
    "J": (lambda: anfer.ops.J(lambda a, n: a**n)(2.0, 3)[1](1.0), (12.0, 0)),
}


@pytest.mark.parametrize("name", CASES)
def test_from_python(name):
    compute, wanted = CASES[name]
    assert same(compute(), wanted)


@pytest.mark.parametrize("name", CASES)
def test_in_analysed_code(name):
    compute, wanted = CASES[name]
    program = anfer.optimize(compute)
    assert same(program(), wanted)
    assert not program.counts()["J"]
    assert "from anfer" not in program.source
    assert "Any" not in str(program.result)


def test_gradients_share_no_memory():
    first, second, unused, also = found = grad(lambda a, b, c, d: np.sum((a + b) * X), (0, 1, 2, 3))(X, X, X, X)
    first[:] = unused[:] = 7
    assert same(found[1::2], (X, 0 * X))
    assert second is not X and also is not unused


def test_one_program_serves_every_batch_size():
    def loss(w, x):
        return np.mean(np.tanh(x @ w + w[0]) ** 2)

    program = anfer.optimize(grad(loss), anfer.spec("f64[3, K]"), anfer.spec("f64[B, 3]"))
    assert str(program.result) == "f64[3, K]"
    for rows in (1, 2):
        assert same(program(A / 9, A[:rows]), grad(loss)(A / 9, A[:rows]))


def test_a_list_of_unknown_length():
    program = anfer.optimize(grad(lambda xs: sum(x @ x for x in xs) * 1.0), anfer.spec("list[f64[_]]"))
    assert same(program([X, X[:2]]), [2 * X, 2 * X[:2]])


SCALE = 2.0


def test_repeated_calls_share_a_cache_and_its_checks(monkeypatch):
    def scale(x):
        return SCALE * x

    assert [grad(scale)(1.0), grad(scale)(5.0), grad(scale).compilations] == [2.0, 2.0, 1]
    monkeypatch.setitem(globals(), "SCALE", 3.0)
    assert grad(scale)(1.0) == 3.0


def test_a_choice_among_gradient_functions():
    options = [anfer.jit(grad(cube)), clipped, np.cos]
    pick = anfer.jit(lambda x, i: grad(lambda v: 5 * options[i](v))(x))
    assert same([pick(2.0, i) for i in range(3)], [60.0, 1.0, float(-5 * np.sin(2.0))])


def test_a_method():
    class Bowl:
        def __init__(self):
            self.centre = X.copy()

        def depth(self, x):
            return np.sum((x - self.centre) ** 2)

    bowl = Bowl()
    slope = grad(bowl.depth)
    assert same(slope(0 * X), -2 * X)
    bowl.centre = 2 * X
    assert same(anfer.jit(lambda x: slope(x))(0 * X), -4 * X)


def test_a_function_known_only_from_source(tmp_path):
    path = tmp_path / "model.py"
    path.write_text("import numpy as np\nraise_to = 2\ndef loss(w, x):\n    return np.sum((x @ w) ** raise_to)\n")
    specs, namespace = [anfer.spec("f64[3]"), anfer.spec("f64[B, 3]")], {}
    exec(gradient_program(subject_from_file(path, "loss"), specs, 0).source, namespace)
    assert same(namespace["loss"](w=X, x=A), 2 * A.T @ A @ X)


def test_check_grads_finds_a_wrong_gradient():
    @custom_gradient
    def square(x):
        return x * x, lambda g: g * 2 * stop_gradient(x)

    anfer.check_grads(square, (X,))
    anfer.check_grads(cube, (X.astype(np.float32),), order=2)
    with pytest.raises(anfer.AnferError, match="order 2"):
        anfer.check_grads(square, (X,), order=2)


def test_a_second_derivative_stands_alone_without_the_optimizer():
    def cube(x):
        return x**3

    source, namespace = anfer.specialize(anfer.grad(anfer.grad(cube)), 1.0).source, {}
    assert "anfer" not in source
    exec(source, namespace)
    assert namespace["cube"](2.0) == 12.0
