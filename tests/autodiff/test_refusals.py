"""What cannot be differentiated is an error at its line, which each function here marks."""

import fractions
import inspect
import logging
import math
import operator
import queue

import numpy as np
import pytest
import scipy.special

import anfer

X = np.array([0.5, -1.0, 2.0])
REFUSED, ALLOWED = {}, {}
KEPT = queue.SimpleQueue()


def refused(code, point=X):
    return lambda function: REFUSED.setdefault(function.__name__, (function, code, point))


def allowed(gradient):
    return lambda function: ALLOWED.setdefault(function.__name__, (function, gradient))


@refused("no-gradient")
def exact_sum_of_an_iterator(x):
    return math.fsum(map(abs, [x[0]]))  # here


@refused("no-gradient")
def reduction_that_numpy_gets_wrong_on_some_processors(x):
    return np.arctan2.reduce(x)  # here


@allowed(2 * X)
def exact_sum_of_a_generator_expression(x):
    return math.fsum(a * a for a in x)


@refused("no-gradient")
def saved_and_loaded(x):
    np.save("doubled", x * 2)
    return np.load("doubled.npy").sum()  # here


@refused("no-gradient")
def loaded_on_the_next_trip(x):
    total = 0.0
    for _ in range(int(x[2])):
        total += np.fromfile("state.bin").sum()  # here
        x.tofile("state.bin")
    return total


@refused("no-gradient")
def written_and_parsed(x):
    with open("total.txt", "w") as file:
        file.write(f"{x.sum()}")
    with open("total.txt") as file:  # here
        return float(file.read())


def test_other_files_may_be_written_and_read(tmp_path, monkeypatch):
    def checkpointing(x):
        before = np.fromfile("state.bin")
        x.tofile("state.bin")
        return np.sum(x * before * np.fromfile("data.bin"))

    monkeypatch.chdir(tmp_path)
    X.tofile("state.bin")
    X.tofile("data.bin")
    np.testing.assert_allclose(anfer.grad(checkpointing)(np.ones(3)), X * X)


@refused("unknown-code")
def unknown_function(x):
    y = scipy.special.itstruve0(x)  # here
    return np.sum(y * x)


@refused("unknown-code")
def kept_and_handed_back(x):
    KEPT.put(x[0])  # here
    return float(KEPT.get()) * 2


@refused("unknown-code")
def assigned_by_a_callback(x):
    total = 0.0

    def note():
        nonlocal total
        total = x @ x

    operator.methodcaller("__call__")(note)  # here
    return total * 2


class Squared:
    def __init__(self, value):
        self.value = value

    def __enter__(self):
        return self.value**2

    def __exit__(self, *details):
        return None


@refused("unknown-code")
def context_manager(x):
    with Squared(x) as y:  # here
        return y.sum()


@refused("unknown-code")
def generator_that_yields_inside_a_try(x):
    def squares():
        try:
            for v in x:
                yield v * v
        finally:
            print("done")

    total = 0.0
    for v in squares():  # here
        total += v
    return total


@refused("unknown-code")
def unknown_object_in_arithmetic(x):
    return float(x[0] * fractions.Fraction(1, 2))  # here


@refused("unsupported-write")
def unknown_code_writes(x):
    y = x * 2
    operator.methodcaller("fill", 1.0)(y)  # here
    return y @ x


@refused("unsupported-write")
def write_without_a_rule(x):
    y = x * 2
    np.putmask(y, y > 0, x)  # here
    return y @ x


@refused("unsupported-write")
def broadcast_view_outlives_a_write(x):
    y = x * 2
    table = np.broadcast_to(y, (2, 3))  # here
    y[0] = 1.0
    return np.sum(table**2)


@refused("unsupported-write")
def write_through_flat(x):
    y = x * x
    y.flat[0] = 1.0  # here
    return y.sum()


@refused("unsupported-write")
def reshaped_in_place(x):
    y = x * x
    y.shape = (3, 1)  # here
    return np.sum(y * x)


@refused("no-gradient")
def through_text(x):
    return float(f"{x[0]}".strip()) * x[1]  # here


@refused("no-gradient")
def through_bits(x):
    return x.view(np.int64).view(float).sum()  # here


@refused("no-gradient")
def no_rule(x):
    return np.kaiser(3, x[0]).sum()  # here


@refused("complex")
def complex_value(x):
    z = x * 1j  # here
    return np.abs(z).sum()


@refused("complex", -2.0)
def power_turns_out_complex(x):
    return abs(x**0.5)  # here


@refused("not-scalar")
def array_result(x):
    return x * 2  # here


@refused("not-scalar")
def integer_result(x):
    return np.argmax(x)  # here


@refused("not-differentiable", 3)
def integer_argument(n):  # here
    return n * 2.0


@refused("not-differentiable", {"w": X, "steps": np.arange(2)})
def integers_in_a_nest(p):  # here
    return p["w"][0]


@refused("not-differentiable")
def integer_within(x):
    return x[0] * anfer.grad(np.sin)(len(x))  # here


@refused("argnums")
def argnums_out_of_range(x):
    return anfer.grad(np.sum, 1)(x)[0]  # here


@refused("custom-gradient")
def custom_gradient_captures(x):
    times = anfer.custom_gradient(lambda v: (v * x, lambda g: g * x))
    return times(X).sum()  # here


@refused("unsupported")
def exception_after_an_assignment(x):
    y = x
    try:
        y = x * x  # here
        y = y * int(str(x[0]))
    except ValueError:
        pass
    return y.sum()


@pytest.mark.parametrize("name", REFUSED)
def test_refused(name):
    function, code, point = REFUSED[name]
    lines, first = inspect.getsourcelines(function)
    with pytest.raises(anfer.AnferError) as caught:
        anfer.grad(function)(point)
    marked = [first + i for i, line in enumerate(lines) if line.rstrip().endswith("# here")]
    assert [(d.code, d.line) for d in caught.value.diagnostics] == [(code, marked[0])]


@allowed(2 * X)
def unknown_code_only_looks(x):
    y = x * x
    logging.getLogger("anfer.tests").debug("%s", y)
    return y.sum()


@allowed(2 * X)
def unknown_code_decides(x):
    return x @ x if scipy.special.itstruve0(x[0]) > 0 else x[0]


@allowed(np.full(3, 6.0))
def unknown_code_gives_a_factor(x):
    return x.sum() * float(scipy.special.factorialk(3, 1))


@allowed(np.full(3, 6.0))
def unknown_code_gives_an_array(x):
    return np.sum(x * np.asarray(scipy.special.factorialk([3, 3, 3], 1)))


@allowed(12 * X + 3)
def unknown_values_in_arithmetic(x):
    total = (x * scipy.special.factorialk(3, 1) * x).sum()
    for v in scipy.special.factorialk([1, 2], 1):
        total += np.sum(v * x)
    return total


@allowed(scipy.special.itstruve0(X))
def unknown_code_is_stopped(x):
    return np.sum(x * np.asarray(scipy.special.itstruve0(anfer.stop_gradient(x))))


@allowed(2 * X)
def complex_values_aside(x):
    return x @ x * np.abs(np.exp(1j * X)).max()


@allowed(np.array([0.0, 0.0, 4.0]))
def integers_from_floats(x):
    return x[np.argmax(x)] ** int(x[2]) + np.floor(x).sum()


@allowed(2 * X)
def fallback(x):
    try:
        y = np.linalg.cholesky(np.diag(x)).sum()
    except np.linalg.LinAlgError:
        y = x @ x
    return y


@refused("unsupported")
def cleanup_before_a_handler(x):
    try:
        try:
            x[int(x[0]) + 9]
        finally:
            x = x * x  # here
    except IndexError:
        pass
    return x.sum()


@refused("unsupported")
def return_that_drops_an_exception(x):
    try:
        x[int(x[0]) + 9]
    finally:
        return x @ x  # noqa: B012  # here


@allowed(2 * X)
def cleanup_after_a_return(x):
    y = x * 1

    def early():
        try:
            if x[0] > 0:
                return y
        finally:
            y[:] = y * x
        return x

    return early().sum()


@pytest.mark.parametrize("name", ALLOWED)
def test_allowed(name):
    function, gradient = ALLOWED[name]
    np.testing.assert_allclose(anfer.grad(function)(X), gradient)


@pytest.mark.parametrize("cotangent", [[np.ones(2)], [X * 1j], X, [X, X], None])
def test_a_cotangent_must_fit(cotangent):
    with pytest.raises(anfer.AnferError, match="cotangent must"):
        anfer.vjp(lambda x: [np.sin(x)], X)[1](cotangent)
