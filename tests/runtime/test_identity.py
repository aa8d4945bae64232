"""What a caller can tell of a program's objects besides their values: their names, and which are one object."""

import functools

import numpy as np
import pytest

import anfer
from tests.judge import defined

FORMS = [
    lambda program: program,
    lambda program: defined(program.source, "named"),
    lambda program: anfer.parse_ir(str(program)),
]


def make():
    def deep():
        """Its text."""

    return deep


def named(x):
    def inner(v):
        """Adds."""
        return v + x

    class Local:
        def method(self):
            pass

    every = inner, make(), Local, Local.method, lambda: x, *[lambda: 1 for _ in x], functools.wraps(inner)(lambda: 0)
    return [(each.__name__, each.__qualname__, each.__doc__) for each in every]


@pytest.mark.parametrize("form", FORMS)
def test_a_nested_definition_keeps_its_names(form):
    assert form(anfer.optimize(named, np.ones(2)))(np.ones(2)) == named(np.ones(2))


@pytest.mark.parametrize(
    "views",
    [
        lambda x: (x.reshape(3), x),
        lambda x: (x.reshape(x.shape), x),
        lambda x: (x.T, x),
        lambda x: (x.T.T, x),
        lambda x: (x[None].T.T, x[None].T.T),
        lambda x: (x.reshape(1, 3), x.reshape(1, 3)),
        lambda x: ((y := x * 2).ravel(), y),
        lambda x: ((y := x * 2).reshape(3), y.reshape(3)),
        lambda x: (x.squeeze(), np.asarray(x)),
    ],
)
def test_a_view_that_is_returned_stays_an_object_of_its_own(views):
    x = np.ones(3)
    (a, b), (c, d) = anfer.optimize(views, x)(x), views(x)
    assert (a is b, a is x, np.shares_memory(a, b)) == (c is d, c is x, np.shares_memory(c, d))


@pytest.mark.parametrize("idle", [lambda x: np.exp(x).reshape(x.shape), lambda x: x.T.T, lambda x: x.reshape(2, 3) + 1])
def test_an_idle_view_is_still_dropped(idle):
    assert not {"reshape", "transpose"} & anfer.optimize(idle, np.ones((2, 3))).counts().keys()
