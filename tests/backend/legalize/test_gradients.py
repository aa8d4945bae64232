"""Lowered gradients, held against the gradients themselves."""

import numpy as np
import pytest

import anfer
from tests.backend.legalize.judging import M, assert_behaves_alike, assert_refused_at_the_mark, case, lowered, named
from tests.backend.legalize.test_python import Layer
from tests.judge import PROGRAMS, inputs, load

LOOPS, UNROLLED = [], []
PREDATORS, HEAT = (load(PROGRAMS / f"kernels/{name}.py") for name in ("predators", "heat_plate"))


@pytest.mark.parametrize("name", ["predators", "small_recurrence"])
def test_kernel(name):
    module = load(PROGRAMS / f"kernels/{name}.py")
    gradient, args = anfer.grad(module.loss), inputs(module)[:2]
    assert_behaves_alike(lowered(gradient, *args, build=anfer.optimize), gradient, lambda: args)


@case(LOOPS)
def an_integrator(m, n):
    return PREDATORS.main(abs(m[0]) / 4, m[2, :2] / 4, n).sum()


@case(LOOPS)
def one_array_is_written(m, n):
    u = m.copy()
    for _ in range(n):
        u[1:] += 0.1 * np.sin(u[:-1])
    return (u**2).sum()


@case(LOOPS)
def branches_in_a_loop(m, n):
    total = 0.0
    for i in range(n):
        if i % 2:
            m = np.sin(m) * m
        else:
            total += (m**2).mean()
    return total


@case(UNROLLED)
def buffers_are_swapped(m, n):
    return (HEAT.main(m, 0.2, 7) ** 2).sum() * n


@case(UNROLLED)
def a_list_collects_results(m, n):
    states, losses = [], []
    for _ in range(25):
        m = np.sin(m) * n / 4
        states.append(m)
        losses.append(m.sum())
    return (np.stack(states) ** 2).sum() + states[3].sum() + np.mean(losses)


@case(UNROLLED)
def an_element_is_stored_twice(m, n):
    u = m * n
    u[[0, 0, 1]] = m[[1, 0, 1]] ** 2
    return (u * m).sum()


@case(UNROLLED)
def a_callee_is_chosen(m, n):
    return (np.sin if n > 1 else np.cos)(m).sum()


@named([*LOOPS, *UNROLLED])
@pytest.mark.parametrize("declared, build", [("f64[3, 4]", anfer.specialize), ("f64[N + 2, 4]", anfer.optimize)])
def test_it_gives_the_same(function, declared, build):
    both = anfer.value_and_grad(function)
    program = lowered(both, anfer.spec(declared), anfer.spec("int"), build=build)
    for n in (0, 1, 5):
        assert_behaves_alike(program, both, lambda: (M.copy(), n), exact_types=False)  # noqa: B023


@pytest.mark.parametrize(
    "function",
    [
        lambda m: np.einsum("ij,kj,k->i", m, m, m[:, 0]),
        lambda m: np.kron(m, m[0]),
        lambda m: np.concatenate([m, np.roll(m, 1, 0), np.tile(m, (2, 1))]),
        lambda m: np.split(np.pad(m, 1, "reflect"), 2, 1)[1],
        lambda m: np.linalg.norm(m, axis=1) + np.median(m, 1),
        lambda m: np.cumprod(m, 1),
        lambda m: np.convolve(m[0], m[1, :3], "same"),
        lambda m: np.linalg.det(m.T @ m / 99 + np.eye(4)),
        lambda m: np.linalg.eigh(m.T @ m + np.diag(m[2]))[0],
    ],
)
def test_the_ops_of_gradient_rules(function):
    gradient = anfer.grad(lambda m: np.sin(function(m)).sum())
    assert_behaves_alike(lowered(gradient, anfer.spec("f64[N + 2, 4]")), gradient, lambda: (M,))


@pytest.mark.parametrize("transform", [anfer.jacobian, anfer.hessian])
def test_higher_transforms(transform):
    function = transform(lambda x: (np.sin(x) * x[0]).sum())
    assert_behaves_alike(lowered(function, M[0]), function, lambda: (M[0],))


def test_a_gradient_is_taken_in_each_iteration():
    def descend(m, n):
        for _ in range(n):
            m = m - 0.01 * anfer.grad(buffers_are_swapped)(m, 1)
        return m

    program = lowered(descend, M, anfer.spec("int"))
    assert program.counts()["for_each"] == 1
    assert_behaves_alike(program, descend, lambda: (M, 3))


def test_the_gradient_has_the_class_of_its_argument():
    gradient = anfer.grad(lambda layer: (layer.weights**2).sum())
    assert_behaves_alike(lowered(gradient, Layer(M, 1.0)), gradient, lambda: (Layer(M, 1.0),))


def test_a_list_of_unknown_length_is_refused():
    def loss(m, n):
        states = [m]
        for _ in range(n):
            states.append(np.sin(states[-1]))
        return np.stack(states).sum()  # refused

    assert "loops of a constant length" in assert_refused_at_the_mark(anfer.grad(loss), M, 1)
