"""Differentiating the backward function of a `vjp`."""

import numpy as np
import pytest

import anfer
from anfer.ops.nests import leaves
from tests.autodiff.programs import PROGRAMS

X, V = np.array([0.5, -1.0, 2.0]), np.array([1.0, 2.0, -0.5])


def jvp(function, x, v):
    y, backward = anfer.vjp(function, x)
    return anfer.vjp(lambda g: backward(g)[0], y)[1](v)[0]


def differences(function, x, v):
    return (function(x + 1e-6 * v) - function(x - 1e-6 * v)) / 2e-6


@pytest.mark.parametrize("name", [name for name, (_, at) in PROGRAMS.items() if type(at[0][0]) is np.ndarray][::3])
def test_a_jvp_from_two_vjps(name):
    whole, ((x, *rest), *_) = PROGRAMS[name]
    v = np.random.default_rng(0).normal(size=x.shape)

    def function(x):
        return whole(x, *rest)

    wanted = differences(function, x, v)
    assert np.allclose(jvp(function, x, v), wanted, rtol=1e-4)
    assert np.allclose(anfer.jit(jvp)(function, x, v), wanted, rtol=1e-4)


def of_a_nest():
    y, backward = anfer.vjp(lambda p: {"a": np.sin(p[0]), "b": p[0] * p[1]}, (X, 2.0))
    return anfer.vjp(backward, y)[1](((V, 1.0),))[0]


def of_two_functions():
    return jvp(np.sin, X, V) + jvp(np.exp, X, V) + jvp(lambda x: 2 * x, X, V)


def of_a_choice():
    backward = anfer.vjp(np.sin, X)[1] if X[0] > 0 else anfer.vjp(np.exp, X)[1]
    return anfer.grad(lambda g: np.sum(backward(g)[0] ** 2))(V)


def of_a_chain():
    y, chain = X, []
    for _ in range(2):
        y, backward = anfer.vjp(np.sin, y)
        chain.append(backward)

    def pulled(g):
        for backward in reversed(chain):
            (g,) = backward(g)
        return g

    return anfer.jacobian(pulled)(y)


CASES = {
    of_a_nest: {"a": np.cos(X) * V, "b": 2 * V + X},
    of_two_functions: (np.cos(X) + np.exp(X) + 2) * V,
    of_a_choice: 2 * np.cos(X) ** 2 * V,
    of_a_chain: np.diag(np.cos(np.sin(X)) * np.cos(X)),
    (lambda: jvp(lambda x: jvp(np.sin, x, V), X, V)): -np.sin(X) * V * V,
    (lambda: anfer.grad(lambda x: np.sum(jvp(np.sin, x, V)))(X)): -np.sin(X) * V,
    (lambda: jvp(anfer.grad(lambda x: np.sum(x**3)), X, V)): 6 * X * V,
}


@pytest.mark.parametrize("compute", CASES)
def test_from_python_and_in_analysed_code(compute):
    wanted = CASES[compute]
    for found in compute(), anfer.jit(compute)():
        assert np.allclose(leaves(found, wanted), leaves(wanted, wanted))


def test_a_program_is_not_reused_for_another_backward_function():
    transposed = anfer.grad(lambda g, backward: backward(g)[0] @ V)
    for function, slope in (np.sin, np.cos), (np.exp, np.exp), (np.sin, np.cos):
        for x in X, 2 * X:
            assert np.allclose(transposed(V, anfer.vjp(function, x)[1]), slope(x) * V)


def scaled(g, x):
    return 2 * x * g


@anfer.custom_gradient
def square(x):
    return x * x, lambda g: scaled(g, x)


def test_two_gradients_in_one_program_share_a_custom_gradient():
    def both(x):
        cubic, quartic = anfer.grad(lambda x: np.sum(square(x) * x)), anfer.grad(lambda x: np.sum(square(x) ** 2))
        return cubic(x) + quartic(x) + scaled(x + 1, x + 2)

    x = np.array([1.0, 2.0])
    assert anfer.jit(both)(x).tolist() == (3 * x**2 + 4 * x**3 + 2 * (x + 1) * (x + 2)).tolist()
