"""A gradient that unknown code could carry through shared state is right, or it is refused."""

import collections
import functools
import heapq
import logging
import operator

import numpy as np
import pytest

import anfer

X = np.array([0.3, 0.7])
WEIGHTS, BUFFER, TERMS, SCALES = np.zeros(2), np.zeros(2), [], {"k": np.ones(2)}
LOG = logging.getLogger(__name__)


class Layer:
    def __init__(self):
        self.w = np.ones(2)


LAYER = Layer()
UNMODELLED, ORDERED = collections.UserList([LAYER, BUFFER]), collections.OrderedDict(last=LAYER)


class Unfollowed(collections.UserDict):
    def bind(self, x):
        global WEIGHTS
        WEIGHTS = x

    def fill(self, x):
        BUFFER[:] = x

    def add(self, x):
        TERMS.append(x)

    def weights(self):
        return WEIGHTS**2

    def buffer(self):
        return BUFFER**2


def binds_a_global(x):
    Unfollowed().bind(x)
    return (WEIGHTS**2).sum() + x.sum()


def fills_an_array(x):
    Unfollowed().fill(x)
    return (BUFFER**2).sum() + x.sum()


def fills_a_list(x):
    TERMS.clear()
    Unfollowed().add((x**2).sum())
    return sum(TERMS) + x.sum()


def reads_a_global(x):
    global WEIGHTS
    WEIGHTS = x
    return Unfollowed().weights().sum() + x.sum()


def reads_an_array(x):
    BUFFER[:] = x
    return Unfollowed().buffer().sum() + x.sum()


def reads_an_alias_of_an_array(x):
    BUFFER[:] = x
    return (UNMODELLED[1] ** 2).sum() + x.sum()


def writes_through_an_alias(x):
    UNMODELLED[0].w = 2 * x
    return (LAYER.w**2).sum() + x.sum()


def reads_through_an_alias(x):
    LAYER.w = 2 * x
    return (UNMODELLED[0].w ** 2).sum() + x.sum()


def fill(x):
    BUFFER[:] = x


def callback_fills_an_array(x):
    functools.singledispatch(fill)(x)
    return (BUFFER**2).sum() + x.sum()


def callback_fills_a_local_array(x):
    out = np.zeros(2)

    def square(i):
        out[i] = x[i] ** 2

    list(map(functools.singledispatch(square), range(2)))
    return out.sum() + x.sum()


def numpy_runs_the_callback(x):
    def keep(row):
        BUFFER[:] = row
        return 0.0

    np.apply_along_axis(keep, 0, x)
    return (BUFFER**2).sum() + x.sum()


def key_rebinds_a_variable(x):
    last = np.zeros(2)

    def size(v):
        nonlocal last
        last = v
        return v.sum()

    heapq.nsmallest(1, [x], key=size)
    return last.sum()


def key_fills_a_list(pick):
    def function(x):
        seen = [np.zeros(2)]

        def size(v):
            seen.append(v * 2)
            return v.sum()

        pick([x, -x], key=size)
        return seen[-1].sum()

    return function


def key_only_reads(x):
    return sorted([x * x, -x], key=lambda v: v.sum())[-1].sum()


def put(target, v):
    target[:] = v


def keep(v):
    TERMS.append(v * 2)
    return 0.0


def squares(v):
    total, parts = 0.0, []
    for each in v:
        total += each * each
        parts.append(each)
    scaled = np.zeros((1, 2))
    if total > 0:
        scaled[0][:] = v.copy()
        total *= 2
    total += scaled.sum()
    first, *others = np.full(3, 0.0)
    ramp = np.linspace(0, 1, 2)
    np.place(ramp, ramp > 0, [first, *others])
    PENDING.pop("key", None)
    return total


def fill_last(v):
    target = np.zeros(2)
    for each in [BUFFER]:
        target = each
    target[:] = v


def doubled_into_buffer(v):
    return np.multiply(v * 1, 2, BUFFER).sum()


def through_a_copy(v):
    [BUFFER].copy()[0][:] = v
    return 0.0


class Recorder:
    def __init__(self):
        self.factor = 1.0

    def __call__(self, v):
        return self.record(v)

    def record(self, v):
        fill(v)
        return 0.0


class Judge(Layer):
    def score(self, v):
        return squares(v * Layer().w)

    def train(self):
        self.w -= 1.0
        fill(self.w)


RECORDER, JUDGE, HOOKS, PENDING = Recorder(), Judge(), {"fill": fill}, {}
WRITERS = {
    "function": lambda v: fill(v) or 0.0,
    "argument": lambda v: put(BUFFER, v) or 0.0,
    "rebound variable": lambda v: fill_last(v) or 0.0,
    "method": lambda v: RECORDER.record(v),
    "bound method": RECORDER.record,
    "instance": RECORDER,
    "new instance": lambda v: Recorder()(v),
    "table": lambda v: HOOKS["fill"](v) or 0.0,
    "out": lambda v: np.multiply(v, 2, out=BUFFER).sum(),
    "out by position": lambda v: doubled_into_buffer(v),
    "mask": lambda v: np.putmask(BUFFER, [True, True], v) or 0.0,
    "at": lambda v: np.subtract.at(BUFFER, [0, 1], v) or 0.0,
    "item of a copied list": lambda v: through_a_copy(v),
}
RUNNERS = {"key": lambda f, x: sorted([x], key=f), "library": lambda f, x: np.apply_along_axis(f, 0, x)}


@pytest.mark.parametrize("run", RUNNERS.values(), ids=RUNNERS)
@pytest.mark.parametrize("writer", WRITERS.values(), ids=WRITERS)
def test_a_callback_that_writes_through_a_helper_is_refused(run, writer):
    def function(x):
        run(writer, x)
        return (BUFFER * 1.0).sum()

    with pytest.raises(anfer.AnferError, match=r"unknown-code|unsupported-write"):
        anfer.grad(function)(X)


def test_a_callback_whose_helpers_cannot_be_read_is_refused(monkeypatch):
    def function(x):
        sorted([x], key=lambda v: HOOKS["fill"](v) or 0.0)
        return (BUFFER * 1.0).sum()

    monkeypatch.setitem(HOOKS, "fill", eval("lambda v: fill(v)"))
    with pytest.raises(anfer.AnferError, match=r"unknown-code|unsupported-write"):
        anfer.grad(function)(X)


def test_a_librarys_callback_that_fills_a_list_is_refused():
    def function(x):
        np.apply_along_axis(keep, 0, x)
        return np.sin(TERMS[-1]).sum() + x.sum()

    with pytest.raises(anfer.AnferError, match="unknown-code"):
        anfer.grad(function)(X)


def helper_of_key_fills_a_list(x):
    max([x, -x], key=lambda v: keep(v))
    return TERMS[-1].sum()


def helpers_of_key_only_read(x):
    return max([x * x, x / 9], key=lambda v: squares(v) + JUDGE.score(v)).sum()


class Candidate:
    """It works out its cost when that is first asked for."""

    def __init__(self, x):
        self.x, self.known = x, None

    def cost(self):
        if self.known is None:
            self.known = np.sum(self.x**2)
        return self.known

    @functools.cached_property
    def cached(self):
        return np.sum(self.x**2)

    def __lt__(self, other):
        return self.cost() < other.cost()

    def __abs__(self):
        return self.cost()

    def __len__(self):
        return int(self.cost() > 0)

    def __contains__(self, bound):
        return self.cost() < bound


class Summing:
    def __init__(self, x):
        self.x, self.taken, self.total = x, 0, 0.0

    def __iter__(self):
        return self

    def __next__(self):
        if self.taken == 2:
            raise StopIteration
        self.total, self.taken = self.total + self.x[self.taken], self.taken + 1
        return self.taken


def asks_for_the_cost(ask):
    def function(x):
        first, second = Candidate(x), Candidate(2 * x)
        ask(first, second)
        return first.cost()

    return function


ASKING = [
    lambda a, b: max(a, b, key=lambda each: each.cost()),
    lambda a, b: sorted([a, b], key=abs),
    lambda a, b: min([a.cost, lambda: 0.0], key=lambda method: method()),
    lambda a, b: sorted([a, b]),
    lambda a, b: len(a),
    lambda a, b: 1 in a,
    lambda a, b: a or b,
]


def key_reads_a_cached_property(x):
    return max([Candidate(x), Candidate(2 * x)], key=operator.attrgetter("cached")).cached


def iterator_keeps_a_total(x):
    summing = Summing(x)
    for _ in summing:
        pass
    return summing.total


def key_asks_for_no_cost(x):
    return max([Summing(x), Summing(x / 2)], key=lambda each: each.x[0]).x.sum()


def cost_is_asked_for_directly(x):
    return sum(each.cost() for each in [Candidate(x), Candidate(2 * x)])


def writes_through_an_ordered_dict(x):
    ORDERED["last"].w = 2 * x
    return (LAYER.w**2).sum() + x.sum()


def logs(x):
    LOG.debug("%s", x)
    return (x * x * SCALES["k"]).sum()


@pytest.mark.parametrize(
    "function",
    [
        *(binds_a_global, fills_an_array, fills_a_list, reads_a_global, reads_an_array, reads_an_alias_of_an_array),
        *(writes_through_an_alias, reads_through_an_alias, callback_fills_an_array, callback_fills_a_local_array),
        *(helper_of_key_fills_a_list, key_reads_a_cached_property, iterator_keeps_a_total),
        *map(asks_for_the_cost, ASKING),
        *(numpy_runs_the_callback, key_rebinds_a_variable, *map(key_fills_a_list, (sorted, max, min, list.sort))),
    ],
)
def test_is_refused(function):
    with pytest.raises(anfer.AnferError) as caught:
        anfer.grad(function)(X)
    assert caught.value.diagnostics[0].code in ("unknown-code", "unsupported-write")


@pytest.mark.parametrize(
    ("function", "gradient"),
    [
        (writes_through_an_ordered_dict, 8 * X + 1),
        (logs, 2 * X),
        (key_only_reads, 2 * X),
        (helpers_of_key_only_read, 2 * X),
        (key_asks_for_no_cost, np.ones(2)),
        (cost_is_asked_for_directly, 10 * X),
    ],
)
def test_is_right(function, gradient):
    np.testing.assert_allclose(anfer.grad(function)(X), gradient)


def test_reduce_is_followed_over_a_list_that_may_be_empty():
    gradient = anfer.grad(lambda x, n: functools.reduce(np.multiply, [x for _ in range(n)]).sum())
    np.testing.assert_allclose(gradient(X, 3), 3 * X**2)
    with pytest.raises(TypeError, match="empty iterable"):
        gradient(X, 0)


@pytest.mark.parametrize("start", [(), (np.ones(2),)])
def test_reduce_is_followed_over_either_of_two_lists(start):
    def function(x, long):
        one, two = [x], [x * 2, x]
        return functools.reduce(np.multiply, two if long else one, *start).sum()

    np.testing.assert_allclose(anfer.grad(function)(X, True), 4 * X)
    np.testing.assert_allclose(anfer.grad(function)(X, False), 1)


def test_an_object_is_appended_to_either_of_two_lists():
    def function(x, first):
        one, two, layer = [Layer()], [Layer(), Layer()], Layer()
        chosen = one if first else two
        layer.w = x * x
        chosen.append(layer)
        return one[-1].w.sum() + 2 * two[-1].w.sum()

    np.testing.assert_allclose(anfer.grad(function)(X, True), 2 * X)
    np.testing.assert_allclose(anfer.grad(function)(X, False), 4 * X)


def writes_and_compares(p):
    p["c"] += 1
    return (p["a"] * (2.0 if p["a"] is p["b"] else 1.0)).sum()


def compares_with_a_global(p):
    p["c"] += 1
    return (p["a"] * (2.0 if p["a"] is X else 1.0)).sum()


@pytest.mark.parametrize("function", [writes_and_compares, compares_with_a_global])
def test_parts_of_arguments_are_compared_as_given_or_refused(function):
    both = anfer.value_and_grad(function)
    assert both({"a": X + 0, "b": X + 0, "c": X + 0})[0] == X.sum()
    with pytest.raises(anfer.AnferError, match="test of identity"):
        both({"a": X, "b": X, "c": X + 0})


def test_shared_parts_are_compared_where_nothing_is_copied():
    tied = anfer.value_and_grad(lambda p: (p["a"] * (2.0 if p["a"] is p["b"] else 1.0)).sum())
    assert tied({"a": X, "b": X})[0] == 2 * X.sum()


def copies_into_a_masked_array(x):
    masked = np.ma.array([1.0, 2.0, 3.0], mask=[0, 1, 0])
    np.copyto(masked, 4.0)
    return float(masked.sum()) * x.sum()


class Divisible:
    def __divmod__(self, other):
        return 1, 8.0


@pytest.mark.parametrize("function", [copies_into_a_masked_array, lambda x: divmod(Divisible(), 3)[1] * x.sum()])
def test_a_call_on_an_unknown_object_is_made_as_it_is_written(function):
    value, gradient = anfer.value_and_grad(function)(X)
    assert value == function(X) == 8 and list(gradient) == [8, 8]


def has_writes_that_must_fail(x):
    y = x * x
    if y[0] > 90:
        y[5] = 1
    if y[0] > 80:
        np.put(y, [0], [1], nope=1)
    if y[0] > 70:
        y += np.ones(4)
    if y[0] > 60:
        _, _, _ = y
    return y.sum()


def test_a_write_that_must_fail_matters_only_if_it_is_reached():
    gradient = anfer.grad(has_writes_that_must_fail)
    np.testing.assert_allclose(gradient(X), 2 * X)
    with pytest.raises(IndexError):
        gradient(X + 10)
