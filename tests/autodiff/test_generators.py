import types

import numpy as np
import pytest

import anfer
from anfer.ir.verify import verify
from tests.autodiff.generators import FUNCTIONS, powers

RNG = np.random.default_rng(3)
X, WS = RNG.normal(size=3), list(RNG.normal(size=(2, 3, 3)))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_value_and_gradient(name):
    function = FUNCTIONS[name]
    program = anfer.optimize(anfer.value_and_grad(function), X, WS)
    verify(program.graph)
    assert program(X, WS)[0] == function(X, WS)
    anfer.check_grads(function, (X, WS), argnums=(0, 1))


@pytest.mark.parametrize("name", ["unpacked", "taken_one_by_one", "writing_to_what_it_yielded"])
def test_second_order(name):
    anfer.check_grads(FUNCTIONS[name], (X, WS), order=2)


def test_one_program_serves_every_length():
    def loss(x):
        def products():
            for i in range(1, len(x)):
                yield x[i - 1] * x[i]

        return sum(products(), 0.0)

    program = anfer.optimize(anfer.grad(loss), anfer.spec("f64[N]"))
    assert list(program(np.arange(4.0))) == [1, 2, 4, 2]
    assert list(program(np.ones(1))) == [0]


def test_prints_stay_in_order(capsys):
    def noisy(x):
        for i in range(30):
            print("make", i)
            yield x * i

    def loss(x):
        items, total = noisy(x), 0.0
        print("start")
        for item in items:
            print("use")
            total += item
            if total > 100:
                break
        return total

    loss(1.0)
    wanted = capsys.readouterr().out
    assert anfer.grad(loss)(1.0) == 105
    assert capsys.readouterr().out == wanted


def test_a_generator_keeps_the_value_that_it_returns():
    def counted():
        yield 1
        return 5.0

    def loss(x):
        items = counted()
        next(items)
        try:
            next(items)
        except StopIteration as end:
            return end.value * x

    assert anfer.value_and_grad(loss)(2.0) == (10, 5)


def test_a_generator_that_outlives_the_call_is_a_real_one():
    gradient, items = anfer.grad(lambda x: (x * x, powers(x)), has_aux=True)(3.0)
    assert gradient == 6
    assert type(items) is types.GeneratorType
    assert list(items) == [3, 9]
