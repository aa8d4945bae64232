"""Functions, recursion, loops, narrowing and the store."""

import contextlib
import functools
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pytest

import anfer
from tests.analysis.cases import Table, V, X, judge

case = Table()

# Recursion.


@case("int", (5,), (0,))
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


@case("55", ())
def decided_recursion():
    return fibonacci(10)


@case("tuple[int, ...]", (3,), (0,))
def growing_tuple(n, seen=()):
    return seen if n == 0 else growing_tuple(n - 1, (*seen, n))


@case("Any", (3,))
def deepening_tuple(n, nest=None):
    return nest if n == 0 else deepening_tuple(n - 1, (nest,))


@case("list[int]", (3,), (0,))
def recursion_builds_a_list(n):
    return [] if n == 0 else [n] + recursion_builds_a_list(n - 1)  # noqa: RUF005


@case("list[int]", (3,), (0,))
def recursion_fills_a_list(n):
    def fill(k, into):
        if k:
            into.append(k)
            fill(k - 1, into)

    found = []
    fill(n, found)
    return found


@case("f64[_]", (V,), (V[::-1].copy(),))
def quicksort(v):
    if len(v) <= 1:
        return v
    rest = v[1:]
    return np.concatenate([quicksort(rest[rest < v[0]]), v[:1], quicksort(rest[rest >= v[0]])])


@case("{'a': (f64[4], [f64]), 'b': f64[3]}", ({"a": (X.T, [V]), "b": X},))
def walk_a_tree(tree):
    if isinstance(tree, dict):
        return {key: walk_a_tree(value) for key, value in tree.items()}
    if isinstance(tree, tuple | list):
        return _rebuild(tree)
    return tree.sum(axis=-1)


def _rebuild(items):
    mapped = [walk_a_tree(item) for item in items]
    return tuple(mapped) if isinstance(items, tuple) else mapped


@case("int", (6,), (1,))
def memoised_recursion(n):
    memo = {}

    def paths(k):
        if k not in memo:
            memo[k] = 1 if k < 2 else paths(k - 1) + paths(k - 2)
        return memo[k]

    return paths(n)


@case("bool", (4,), (3,))
def mutual_closures(n):
    def even(k):
        return True if k == 0 else odd(k - 1)

    def odd(k):
        return False if k == 0 else even(k - 1)

    return even(n)


@case("f64[4]", (V, 3), (V, 0))
def closures_composed_in_a_loop(x, n):
    def compose(f, g):
        return lambda v: f(g(v))

    f = np.sin
    for _ in range(n):
        f = compose(f, np.cos)
    return f(x)


@case("f64[4]", (V, 2))
def partials_stacked_in_a_loop(x, n):
    def after(f, v):
        return f(v) + 1

    f = functools.partial(after, np.sin)
    for _ in range(2):
        f = functools.partial(after, f)
    return f(x * n)


# Loops.


@case("f64[100, 4]", (V,))
def long_comprehension(x):
    return np.array([x * i for i in range(100)])


@case("f32[2 * B, 3]", (":f32[B, 3]",))
def symbolic_trip_count(x):
    rows = []
    for row in x:
        rows.append(row)
        rows.append(-row)
    return np.stack(rows)


@case("f64[4]", (V,))
def loop_that_must_run(x):
    for i in range(1000):
        last = x + i
    return last


@case("'found' | 'none'", (V, 2.0), (V, 9.0))
def loop_with_else(x, wanted):
    for item in x:
        if item == wanted:
            verdict = "found"
            break
    else:
        verdict = "none"
    return verdict


@case("f64[4]", (X, np.array([False, True, True])))
def set_up_on_an_earlier_trip(x, flags):
    total = None
    for i in range(len(x) * 20):
        total = total + x[0] if flags[min(i, 2)] else x[1]
    return total


@case("{'w': f64[4], 'steps': int}", (V, 3), (V, 0))
def fresh_dict_each_trip(x, n):
    state = {"w": x, "steps": 0}
    for _ in range(n):
        state = {"w": state["w"] * 2, "steps": state["steps"] + 1}
    return state


@case("[1, 2, 3, 4]", ())
def list_grows_while_walked():
    queue = [1]
    for item in queue:
        if item < 4:
            queue.append(item + 1)
    return queue


@case("int", (3,), (0,))
def linked_list(n):
    node = None
    for i in range(n):
        node = [i, node]
    count = 0
    while node is not None:
        node, count = node[1], count + 1
    return count


@case("[2, 2, 2]", ())
def closures_share_the_loop_variable():
    return [f() for f in [lambda: i for i in range(3)]]  # noqa: B023


@case("!index", (np.zeros(50),))
def last_trip_overruns(x):
    for i in range(len(x)):
        x[i] = x[i + 1]


@case("!index", (":f32[N]",))
def last_symbolic_trip_overruns(x):
    for i in range(len(x)):
        x[i] = x[i + 1]


@case("!shape", (X, 5))
def second_trip_breaks(x, n):
    for _ in range(n):
        x = x @ np.ones((4, 2))


# Narrowing.


@case("!broadcast", (":f32[B]", ":f32[C]"))
def names_are_rigid(x, y):
    return x + y


@case("f32[B]", (":f32[B]", ":f32[C]"))
def assert_equates_names(x, y):
    assert x.shape == y.shape
    return x + y


@case("f32[B]", (":f32[B]", ":f32[C]"))
def a_helper_equates_names(x, y):
    def require(a, b):
        if len(a) != len(b):
            raise ValueError

    require(x, y)
    return x + y


@case("f32[_, 3]", (":f32[...]",))
def shape_tests_give_a_shape(x):
    assert x.ndim == 2 and x.shape[1] == 3
    return x


@case("f32[3]", (":f32[3] | f32[2, 3] | None",))
def unions_narrow(x):
    if x is None or not isinstance(x, np.ndarray):
        return np.zeros(3, np.float32)
    return x[0] if x.ndim == 2 else x


@case("f64[4]", (V, True), (V, False))
def fields_narrow(x, early):
    cache = {"value": x if early else None}
    if cache["value"] is None:
        cache["value"] = x * 2
    return cache["value"]


@case("!broadcast shape", (X,))
def independent_errors_are_all_found(x):
    bad = x + np.ones(5)
    return bad @ bad.T + np.sin(bad), x @ x


@case("!broadcast", (X, True))
def a_failed_branch_has_no_echo(x, flag):
    best = None
    if flag:
        best = x + np.ones(5)
    return best.sum()


@case("!shape", (X, 100))
def an_error_on_some_trips_is_found(x, n):
    log = {"rows": np.array([])}
    for i in range(n):
        if i % 50 == 49:
            log["rows"] = np.vstack([log["rows"], x])


@case("!type", (X,))
def a_forgotten_call(x):
    return x.flatten[0]


@case("!broadcast", (X,))
def an_error_in_a_branch_of_the_first_trip(x):
    for shift in (np.ones(5), np.ones(4)):
        if x[0, 0] >= 0:
            x = x + shift


@case("!shape", (X, 0.5))
def an_error_in_a_while_loop(x, tolerance):
    while x.sum() > tolerance:
        x = x @ x


# Objects and aliases.


@case("([1, 2], [1, 2], [1])", ())
def aliases_see_writes():
    def push(items):
        items.append(2)

    a = [1]
    b, c = a, list(a)
    push(b)
    return a, b, c


@case("(2, 1)", ())
def summaries_respect_aliasing():
    def grow(first, second):
        first.append(0)
        return len(second)

    a = [0]
    return grow(a, a), grow([0], [0])


@case("([0], [])", ())
def each_call_allocates():
    def fresh():
        return []

    a, b = fresh(), fresh()
    a.append(0)
    return a, b


@case("Any", ())
def unknown_code_may_call_back():
    from sched import scheduler

    seen = []
    events = scheduler()
    events.enter(0, 0, lambda: seen.append(1))
    events.run()
    return seen[0]


@case("f64[3, 4]", (X,))
def unknown_code_may_guard_another_kind(x):
    from inspect import isgenerator

    if isgenerator(x):
        x = x.send(None)
    return x


class Layer:
    made = 0

    def __init__(self, width):
        self.__weights = np.ones((4, width))

    @property
    def width(self):
        return self.__weights.shape[1]

    def __call__(self, x):
        return x @ self.__weights

    @classmethod
    def square(cls):
        return cls(4)


class Biased(Layer):
    def __init__(self, width):
        super().__init__(width)
        self.bias = np.zeros(self.width)

    def __call__(self, x):
        return super().__call__(x) + self.bias


@case("(f64[3, 2], 4)", (X,))
def classes(x):
    return Biased(2)(Biased.square()(x)), Layer.square().width


@case("!attribute", (X,))
def missing_attribute(x):
    return Layer(2).bias


@dataclass
class Particle:
    position: np.ndarray
    mass: float = 1.0
    trail: list = field(default_factory=list)


class Pair(NamedTuple):
    left: object
    right: object = None

    def swapped(self):
        return Pair(self.right, self.left)


@case("(1.0, [f64[4]], (None, f64[4]))", (V,))
def records(x):
    particle = Particle(x)
    particle.trail.append(particle.position)
    return particle.mass, particle.trail, tuple(Pair(x).swapped())


@case("(f64[4, 3], f64[3, 4] | f64[4, 3])", (X.copy(),))
def shape_assignment(x):
    box = [x]
    x.shape = 4, 3
    return x, box[0]


@case("(f64[4], 1, float)", (V, True), (V, False))
def optional_keys_keep_their_types(x, flag):
    options = {"x": x, "n": 1}
    if flag:
        options["rate"] = 2.5
    return options["x"], options["n"], options.get("rate", 0.5)


@case("(True, True)", (anfer.typeof(Layer(2)), anfer.typeof(Pair(V))))
def types_of_instances_carry_over(layer, pair):
    return isinstance(layer, Layer), isinstance(pair, Pair)


# Exceptions, generators and `match`.


@case("f64[3, 4]", (X,))
def a_handled_fault_is_no_error(x):
    try:
        return x + np.ones(3)
    except ValueError:
        return x + np.ones(4)


@case("!broadcast", (X,))
def another_handler_does_not_hide_it(x):
    try:
        return x + np.ones(3)
    except KeyError:
        return x


@case("1 | 2", (V, 1), (V, 7))
def a_handler_sees_earlier_writes(x, i):
    stage = 1
    with contextlib.suppress(IndexError):
        x[i]
        stage = 2
    return stage


@case("[f64[2, 4], f64[1, 4]]", (X,))
def generator(x):
    def batches():
        for start in range(0, len(x), 2):
            yield x[start : start + 2]

    return [batch + 1 for batch in batches()]


@case("Any", ())
def generator_sees_its_consumer():
    box = [1]

    def watch():
        yield box[0]
        yield box[0]

    seen = []
    for item in watch():
        seen.append(item)
        box[0] = "changed"
    return seen[1]


@case("(f64[4], 3, 'other', 2)", (V,))
def patterns(x):
    def describe(value):
        match value:
            case Pair(left, None):
                return left
            case [1, *rest] if rest:
                return rest[-1]
            case {"k": found}:
                return found
        return "other"

    return describe(Pair(x)), describe((1, 2, 3)), describe("text"), describe({"k": 2})


@pytest.mark.parametrize(("function", "expected", "examples"), case)
def test_inference(function, expected, examples):
    judge(function, expected, examples)
