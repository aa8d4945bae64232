"""A function value keeps its `__name__`, though emitted code may have to define it under another."""

import functools

import pytest

import anfer


def logged(function):
    @functools.wraps(function)
    def wrapper(*args):
        return function(*args)

    return wrapper


def decorated_and_recursive(x):
    @logged
    def f(k):
        return x if k <= 0 else f(k - 1)

    return f(2), f.__name__


def two_of_one_name(x):
    def f():
        return 1

    def outer():
        def f():
            return 2

        return f

    return f.__name__, outer().__name__


def unnamed(x):
    return (lambda: 1).__name__


@pytest.mark.parametrize("function", [decorated_and_recursive, two_of_one_name, unnamed])
def test_a_nested_function_keeps_its_name(function):
    emitted = {}
    exec(anfer.optimize(function, 1.0).source, emitted)
    assert anfer.jit(function)(1.0) == emitted[function.__name__](1.0) == function(1.0)
