"""A function value keeps its name, identity and annotations, though emitted code defines it elsewhere."""

import copy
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


def made_twice(x):
    made = [lambda: 1 for _ in range(2)]
    return made[0] is made[1], len({*made})


def counted_afresh(x):
    def f():
        return 1

    f.count = getattr(f, "count", 0) + 1
    return f.count


def with_new_defaults(x):
    def f(k=1.0):
        return k

    before = f()
    f.__defaults__ = (5.0,)
    return before, f()


def replaced(function):
    @functools.wraps(function)
    def constant():
        return 1

    return constant


def wrapped_twice(x):
    first, second = replaced(abs), replaced(len)
    return first.__name__, second.__name__


def counting_its_own_calls(x):
    def f(k):
        f.calls += 1
        return x if k == 0 else f(k - 1)

    f.calls = 0
    return f(3), f.calls


@pytest.mark.parametrize(
    "function", [made_twice, counted_afresh, with_new_defaults, wrapped_twice, counting_its_own_calls]
)
def test_each_definition_makes_one_new_object(function):
    emitted, program = {}, anfer.optimize(function, 1.0)
    exec(program.source, emitted)
    for form in (program, emitted[function.__name__], anfer.parse_ir(str(program))):
        assert [form(1.0), form(1.0)] == [function(1.0)] * 2


def annotated(x):
    local = type(x)

    def f(a: local, /, b: int, *rest: list[int], c: "float" = 1) -> functools.partial | None:
        return a

    return list(f.__annotations__.items())


def dispatched_by_annotation(x):
    @functools.singledispatch
    def kind(value):
        return "other"

    @kind.register
    def _(value: float):
        return "float"

    return kind(x), kind("")


def annotated_by_a_call(x):
    log = []

    def f(a: log.append(1)):
        return a

    return f(x), log


@pytest.mark.parametrize("function", [annotated, dispatched_by_annotation, annotated_by_a_call])
def test_a_nested_function_keeps_its_annotations(function):
    program = anfer.optimize(function, 1.0)
    assert program(1.0) == copy.deepcopy(program)(1.0) == function(1.0)


def test_the_cells_of_a_nested_function_are_refused():
    with pytest.raises(anfer.AnferError, match="__closure__ of a nested function"):
        anfer.jit(lambda x: (lambda: x).__closure__[0].cell_contents)(1.0)
