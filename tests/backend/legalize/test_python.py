"""Python's own constructs and the caller's containers, each lowered and held against CPython, and what is refused."""

import collections
import dataclasses
import functools
import itertools

import numpy as np
import pytest

import anfer
from tests.backend.legalize.judging import M, assert_behaves_alike, assert_refused_at_the_mark, case, lowered, named
from tests.judge import defined

RIGHT, CHANGING, REFUSED = [], [], []
Pair = collections.namedtuple("Pair", "place speed")


@dataclasses.dataclass
class Layer:
    weights: np.ndarray
    calls: int = 0

    def forward(self, x):
        self.calls += 1
        return x * self.weights


def repeatedly(function, x, n):
    for _ in range(n):
        x = function(x)
    return x


def halves(x, n, offset=1.0):
    for i in range(n):
        x = x / 2 + i * offset
        yield x


@case(RIGHT)
def any_all_and_in(m, n):
    return any([m[0, 0] > n, n > 2]), all(m[2] > n), any(x > n for x in m[1]), n in (1, 5), (n, 1) == (2, 1)


@case(RIGHT)
def partials_and_bound_methods(m, n):
    layer = Layer(m[0])
    return repeatedly(layer.forward, m, n), layer.calls, repeatedly(functools.partial(np.add, 2), m, n)


@case(RIGHT)
def a_callee_is_chosen_at_run_time(m, n):
    chosen = np.sin if n > 1 else lambda x: x * n
    return repeatedly(chosen, m, n), [np.tanh, np.abs, np.cos][n % 3](m)


@case(RIGHT)
def a_string_is_chosen_at_run_time(m, n):
    mode = "double" if n > 1 else "keep" if n else None
    return m * 2 if mode == "double" else m + 0, mode


@case(RIGHT)
def a_variable_is_none_in_the_first_iteration(m, n):
    before = None
    for i in range(n):
        if i > 0:
            m = m + before / 2
        before = m[0] * 1
    return m


@case(RIGHT)
def loops_over_generators(m, n):
    def both():
        yield m * 1
        yield from halves(m, n, offset=2.0)

    total = m * 0
    for i, x in enumerate(both()):
        for y in halves(x, i):
            total += y
    return total, list(halves(m, n))


@case(RIGHT)
def a_generator_and_its_consumer_take_turns(m, n):
    def rows():
        for _ in range(n):
            m[0] += 1
            yield m[0]

    return sum(rows(), m[1] * 1)


@case(RIGHT)
def iterators(m, n):
    rows = iter(m)
    first = next(rows) * 1
    for row in rows:
        first += row
    for i, j in itertools.product(range(2), range(n % 4)):
        m[i, j] += i - j
    for index in np.ndindex(m.shape):
        m[index] *= index[0]
    return first, functools.reduce(lambda a, b: a * b, m)


@case(RIGHT)
def lists_of_unknown_length(m, n):
    values = [0.0] * (n + 2)
    for i in range(n):
        values[i] = m[0, 0] * i
    return values.pop(), values[::-1], np.array([[x * i for x in m[0]] for i in range(n + 1)]), m[:2].tolist()


@case(RIGHT)
def empty_and_ragged_lists(m, n):
    return np.array([m[0, 0] * i for i in range(n)]), np.concatenate([m[0, :i] for i in range(n + 1)])


@case(RIGHT)
def dicts(m, n):
    table = {"a": m * 1}
    values = table.values()
    table.update(b=m * n)
    return sum(values), table.get("c", 2), table.pop("a"), table


@case(RIGHT)
def records_from_several_places(m, n):
    pair, layer = Pair(m, m * 2), Layer(m + 1)
    for i in range(n):
        pair, layer = Pair(pair.place + pair.speed, pair.speed / 2), Layer(layer.weights * 2, i)
    return pair, layer, np.linalg.slogdet(m.T @ m + np.eye(4))


@case(RIGHT)
def writes_through_reshapes(m, n):
    line, copy = np.zeros(12), m.copy()
    line.reshape(3, 4)[1] = n
    copy.ravel()[::5] = n
    np.asarray(m)[0] = 1
    return line, copy


@case(RIGHT)
def a_quiet_division(m, n):
    with np.errstate(divide="ignore"):
        return np.divide(n, m, out=np.ones_like(m), where=m > 0), 1 / m


@case(RIGHT)
def a_sum_of_small_integers(m, n):
    total = 0
    for x in m.astype(np.int8)[2, :n]:
        total = total + x * 30
    return total


@named(RIGHT)
@pytest.mark.parametrize("declared, build", [("f64[3, 4]", anfer.specialize), ("f64[N + 2, 4]", anfer.optimize)])
def test_it_gives_the_same(function, declared, build):
    program = lowered(function, anfer.spec(declared), anfer.spec("int"), build=build)
    for form, n in itertools.product((program, defined(program.source, function.__name__)), (0, 1, 2, 5)):
        assert_behaves_alike(form, function, lambda: (M.copy(), n), exact_types=False)  # noqa: B023


@case(CHANGING)
def items_get_new_arrays(state, n):
    for _ in range(n):
        state["w"] = state["w"] - 0.1 * state["list"][0]
        state["steps"] += 1
    state["last"] = state["w"] * 2
    return state["last"]


@case(CHANGING)
def a_list_is_swapped_and_grows(state, n):
    items = state["list"]
    items[0], items[1] = items[1], items[0]
    for _ in range(n):
        items.append(items[-1] * 2)


@case(CHANGING)
def fields_are_set(state, n):
    state["layer"].weights = repeatedly(state["layer"].forward, state["w"], n) / 8
    return state["pair"], state["pair"].speed * n


def new_state():
    return {"w": M.copy(), "steps": 0, "list": [M + 1, M + 2], "layer": Layer(M + 3), "pair": Pair(M + 4, M + 5)}


@named(CHANGING)
@pytest.mark.parametrize("n", [0, 1, 3])
def test_the_callers_containers_are_changed(function, n):
    assert_behaves_alike(lowered(function, new_state(), n), function, lambda: (new_state(), n))


def test_a_container_that_is_changed_must_be_given_once():
    def doubled(a, b):
        a["w"] = a["w"] * 2
        return b["w"]

    table = {"w": M}
    with pytest.raises(ValueError, match="shares memory"):
        lowered(doubled, table, table)(table, table)


WEIGHTS = np.ones(4)


def test_a_global_array_is_read_and_written_at_each_call():
    def step(x):
        WEIGHTS[1:] += x[1:]
        return WEIGHTS.sum()

    program = lowered(step, M[2])
    WEIGHTS[:] = 2
    assert [program(M[2]), program(M[2])] == [26, 44] and WEIGHTS.tolist() == [2, 12, 14, 16]


@case(REFUSED)
def a_generator_is_left_early(m, n):
    for x in halves(m, 9):  # refused
        if x.sum() < n:
            break
    return x


@case(REFUSED)
def a_generator_would_raise_only_later(m, n):
    def once():
        yield m
        raise ValueError

    if n:
        for x in once():  # refused
            return x
    return m


@case(REFUSED)
def a_python_int_would_wrap_round(m, n):
    level = m.astype(np.uint8)[2, 0] if n > 1 else 200
    return level + level  # refused


@case(REFUSED)
def a_python_bool_would_add_logically(m, n):
    flag = m[0, 0] > 0 if n > 1 else True
    return flag + flag  # refused


@case(REFUSED)
def a_python_float_would_underflow(m, n):
    return m.astype(np.float32)[0, 0] if n > 1 else 1e-60  # refused


@case(REFUSED)
def an_array_of_rank_0_may_be_written(m, n):
    total = np.array(1.0)
    seen = total if n > 1 else m[0, 0]
    total += 1
    return float(seen)  # refused


@case(REFUSED)
def an_argument_may_not_be_contiguous(m, n):
    m.ravel()[0] = n
    return m.sum()  # refused


@case(REFUSED)
def tuples_are_ordered(m, n):
    return (n, 1) < (2, 1)  # refused


@case(REFUSED)
def an_iterator_depends_on_the_path(m, n):
    rows = reversed(m) if n > 1 else enumerate(m)
    return len(list(rows))  # refused


@named(REFUSED)
def test_it_is_refused_at_the_line(function):
    assert_refused_at_the_mark(function, M, 1)
