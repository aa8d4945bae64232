"""Each function runs the same before and after the standard passes, and keeps so many of each primitive."""

import dataclasses
import functools
from typing import NamedTuple

import numpy as np
import pytest

import anfer
from anfer.ir.graph import functions
from anfer.ops import depend, switch, tuple_setitem
from anfer.optimizer import PASSES
from tests.optimizer.harness import M, S, V, W, optimized

CASES = []
TRIPS = [(V, n) for n in (0, 1, 5)]
FLAGS = [(V, True), (V, False)]


def leaves(*cases, types=None, **counts):
    def register(function):
        CASES.append(pytest.param(function, cases or [(V,)], types, counts, id=function.__name__))
        return function

    return register


class Point(NamedTuple):
    x: object
    y: object


@dataclasses.dataclass
class Pair:
    a: object
    b: object


class Counter:
    def __init__(self, start):
        self.total, self.seen = start, []

    def add(self, step):
        self.seen.append(step)
        self.total = self.total + step


def clipped(x, low):
    if x.sum() < low:
        return x * 2
    y = x + 1
    if y.sum() > 9:
        return y
    return y * y


def first_above(x, low):
    for item in x:
        if item > low:
            return item
    return x[0]


def descend(state, n, unused):
    if n == 0:
        return state
    return descend((state[1], state[0] + state[1]), n - 1, np.cos(unused))


def long_helper(pair, f, unused):
    x = f(pair[0])
    for _ in range(3):
        x = np.tanh(np.sin(x * 2 + pair[1]) - 1) * np.sin(x / 3 - 2) + np.sin(x + 4) * 5 - np.sin(x * x) / 7
    return x, np.cos(unused), -x


def fail(x):
    print("failing")
    raise ValueError(x.size)


def bump(x):
    x += 1


# Tuples and their like.


@leaves(make_tuple=0, tuple_getitem=0)
def index_from_inference(x):
    t = (x, x * 2, x * 3)
    return t[x.ndim] + t[-len(t)] + (t[1:] + (x,))[2]  # noqa: RUF005


@leaves((V, 1), (V, -2), (V, 7), tuple_getitem=1)
def unknown_index(x, i):
    (x, x * 2)[i]
    return x


@leaves(((V, W, 3), V), tuple_setitem=0)
def set_twice(t, x):
    return tuple_setitem(tuple_setitem(t, 0, None), -2, x)[0], tuple_setitem(t, 1, x)[-2]


@leaves(depend=0, make_tuple=0, print=1, cos=0)
def depend_keeps_effects(x):
    return depend((x + 1, np.cos(x)), print("kept"))[0]


@leaves(switch=0, cos=0)
def decided_switch(x):
    return switch(x.ndim == 1, np.sin(x), np.cos(x))


@leaves(make_record=0, getattr=0)
def records(x):
    pair = Pair(x, Point(x * 2, y=x * 3))
    pair.a = pair.a + pair.b.y
    return pair.a - pair.b[0]


@leaves(new_object=0, setattr=0, getattr=0, append=0, make_list=0)
def private_instance(x):
    counter = Counter(x)
    counter.add(x * 2)
    counter.add(1.5)
    return counter.total * counter.seen[-1]


@leaves(new_object=0, receiver=0, add=1)
def bound_method_is_passed(x):
    counter = Counter(x)
    (lambda f: f(x))(counter.add)
    return counter.total


@leaves(append=0, make_list=1)
def appended_list(x):
    rows = []
    for k in (1, 2, 3):
        rows.append(x * k)
    return np.stack(rows) + rows[0]


@leaves(*TRIPS, append=1)
def list_that_a_loop_grows(x, n):
    rows = []
    rows.append(x)
    for _ in range(n):
        rows.append(rows[-1] * 2)
    return rows


@leaves(make_dict=0, dict_setitem=0, dict_getitem=0)
def private_dict(x):
    table = {"a": x, "b": [x * 2]}
    table["a"] = table["a"] + table["b"].pop()
    return table["a"] + table.get("c", 1)


@leaves(append=0, dict_setitem=0)
def containers_in_containers(x):
    inner, middle, outer, other = [], [], {}, []
    middle.append(inner)
    other.append(inner)
    outer["middle"] = middle
    outer["other"] = other
    middle.reverse()
    return outer, inner is outer["other"][0]


@leaves(make_list=1)
def list_in_a_tuple(x):
    holder = ([x], 1)
    holder[0].append(x * 2)
    return holder[0], len(holder[0])


@leaves(*TRIPS, make_cell=0, cell_get=0, closure=0)
def cell_in_a_loop(x, n):
    total = x

    def add(step):
        nonlocal total
        total = total + step

    for i in range(n):
        if i == 3:
            break
        if i % 2:
            add(i)
    return total


@leaves(partial=0, partial_argument=0, partial_callee=0)
def partial_with_keywords(x):
    return functools.partial(functools.partial(clipped, low=0.5), low=x[1])(x)


@leaves(*FLAGS, make_tuple=0, tuple_getitem=0, cos=0)
def tuple_through_a_branch(x, flag):
    t = ((x, x * 2), np.cos(x)) if flag else ((x * 3, x), x)
    return t[0][0] - t[0][1]


@leaves(*FLAGS, make_tuple=2)
def tuple_whose_identity_is_tested(x, flag):
    t = (x, x)
    u = t if flag else (x, x)
    return u is t


@leaves(*TRIPS, make_tuple=0, tuple_getitem=0, cos=0)
def tuple_through_recursion(x, n):
    return descend((x, x * 2), n, x)[1]


def spin(x, unread, n):
    return (x, unread) if n == 0 else spin(np.sin(x), np.cos(unread), n - 1)


@leaves(*TRIPS, make_tuple=0, tuple_getitem=0, cos=0)
def item_that_only_feeds_itself(x, n):
    return spin(x, x, n)[0]


def layer(x, w):
    centred = x - x.mean()
    return np.tanh(w * centred / np.sqrt((centred * centred).mean() + 1e-5))


@leaves((V, W), call=2, tanh=1)
def like_layers_stay_one_function(x, w):
    return layer(layer(x, w), w)


@leaves(call=3, make_tuple=0, tuple_getitem=0, closure=0, cos=0, negative=0)
def large_helper_stays_one_function(x):
    def scaled(v):
        return v * x

    y = long_helper((x, x), scaled, x)[0]
    return long_helper((long_helper((y, x), scaled, x)[0], y), scaled, y)[0]


# Inlining and dead code.


@leaves((V, 9.0), (V, -9.0), (V + 9, 0.0), call=0)
def early_returns(x, low):
    return clipped(x, low) + 1


@leaves((V, 0.1), (V, 9.0), call=1)
def return_from_a_loop(x, low):
    return first_above(x, low) * 2


@leaves(*FLAGS, add=0, print=1)
def callee_never_returns(x, flag):
    if flag:
        x = fail(x) + 1
    return x


@leaves(*TRIPS, cos=0, for_each=1)
def unused_loop_variable(x, n):
    unused = x
    for _ in range(n):
        unused, x = np.cos(unused), x * 2
    return x


@leaves(*TRIPS, for_each=0, cond=0)
def idle_loop(x, n):
    y = x
    for _ in range(n):
        y = y * 2 if n > 2 else y
    return x


@leaves(*TRIPS, loop=1)
def loop_that_may_not_end(x, n):
    while n != 0:
        n = n - 1
    return x


@leaves((V[:1],), (V,), types=["f64[N]"], cond=1)
def truth_that_may_fail(x):
    y = 1 if x else 2  # noqa: F841
    return x


# Common subexpressions.


@leaves(exp=2)
def both_returned(x):
    return np.exp(x), np.exp(x)


@leaves(exp=1)
def one_returned(x):
    return np.exp(x), np.exp(x).sum()


@leaves(exp=2)
def one_written_through_a_view(x):
    a, b = np.exp(x), np.exp(x)
    bump(a[1:])
    return a.sum() + b.sum()


@leaves(exp=2)
def earlier_one_is_written_first(x):
    np.exp(x)[0] = 3.0
    return np.exp(x).sum()


@leaves(types=["f64[N]"], len=1, shape=1)
def one_size_however_it_is_computed(x):
    n, y = len(x), x[::-1]
    return n, y.shape[0], np.zeros(y.shape)


@leaves((V, W), sum=2)
def across_a_write_to_another_argument(x, y):
    before = x.sum()
    y[0] = 5.0
    return before - x.sum()


@leaves(sum=1)
def across_a_write_to_a_local(x):
    before, buffer = x.sum(), np.zeros(3)
    buffer[0] = before
    return buffer + x.sum()


@leaves(*TRIPS, sum=2)
def into_a_loop_that_writes_later(x, n):
    total = x.sum()
    for _ in range(n):
        total = total + x.sum()
        x += 1
    return total


@leaves((M,), exp=2)
def operands_of_a_product(x):
    return np.exp(x) @ np.exp(x).T


@leaves((M, S), exp=1)
def same_side_of_two_products(x, w):
    return np.exp(x) @ w + np.exp(x) @ (w * 2)


@leaves(exp=2)
def identity_is_tested(x):
    return np.exp(x) is np.exp(x)


@leaves(*FLAGS, exp=2)
def branches_do_not_share(x, flag):
    total = np.exp(x).sum() if flag else 0.0
    return total + np.exp(x).max()


@leaves(types=["f64[N]"], exp=2)
def large_result_is_not_kept_alive(x):
    total = np.exp(x).sum()
    total += (np.sin(x) * np.cos(x)).sum()
    return total + np.exp(x).max()


@leaves(multiply=3)
def constants_differ_by_bits(x):
    return np.signbit(x * 0.0).sum() + np.signbit(x * -0.0).sum() + (x * 0).sum()


# Idle operations.


@leaves((M,), transpose=1, swapaxes=0)
def transposes_compose(x):
    return np.swapaxes(x[None].T, 0, 1).transpose(0, 2, 1)


@leaves((M,), reshape=0, transpose=0, asarray=0)
def idle_views(x):
    return np.asarray(np.reshape(x, (3, -1)).T.T) + 1


@leaves(types=["f64[_]"], reshape=0, ravel=1)
def views_of_unknown_size(x):
    return -x.reshape(x.shape), np.exp(x).ravel(), x[::2].ravel()


@leaves(astype=1, multiply=1)
def copies_that_are_returned(x):
    return x.astype(np.float64), x * 1


@leaves((M[:, ::2],), astype=1)
def copy_that_sets_the_layout(x):
    return x.astype(np.float64).sum()


@leaves(multiply=0, negative=0, add=2)
def neutral_operands(x):
    return np.sin(-(-np.tanh(x))) + (1 * x + 0)  # noqa: B002


@pytest.mark.parametrize(("function", "cases", "types", "counts"), CASES)
def test_what_is_left(function, cases, types, counts):
    program = optimized(function, *cases, types=types)
    assert {name: program.counts()[name] for name in counts} == counts, program.source


@pytest.mark.parametrize("name", PASSES)
def test_each_pass_is_right_alone(name):
    for case in CASES[:: len(PASSES)] + CASES[PASSES.index(name) :: 4]:
        function, cases, types, _ = case.values
        optimized(function, *cases, types=types, passes=[name])


def invariant(x, n):
    y = x
    for _ in range(n):
        y = y * np.exp(x).sum()
    return y


def operand_is_written(x, n):
    for _ in range(n):
        x *= np.exp(x).sum() / 9
    return x


def result_is_kept(x, n):
    return [np.exp(x) for _ in range(n)]


def result_is_written(x, n):
    total = x
    for i in range(n):
        scratch = np.exp(x)
        scratch[0] += i
        total = total + scratch
    return total


def may_raise(x, n):
    for _ in range(n):
        x = x + np.exp(12 // n)
    return x


@pytest.mark.parametrize("function", [invariant, operand_is_written, result_is_kept, result_is_written, may_raise])
def test_hoisting(function):
    outside = [node.primitive.name for node in optimized(function, *TRIPS).graph.body]
    assert ("exp" in outside) == (function is invariant)


def test_a_large_invariant_stays_in_its_loop_with_what_uses_it():
    def function(x, n):
        y = x
        for _ in range(n):
            y = np.sin(y) * 2
            e = np.exp(x)
            y = np.cos(y + e) * e.sum() * np.tanh(x).sum()
        return y

    outside = [node.primitive.name for node in optimized(function, *TRIPS, types=["f64[N]", "int"]).graph.body]
    assert ("exp" in outside, "tanh" in outside) == (False, True)


def test_a_deep_chain_of_calls_becomes_one_function(tmp_path):
    links = "".join(f"def f{i}(x):\n    return f{i - 1}(x + 1)\n" for i in range(1, 1500))
    (path := tmp_path / "chain.py").write_text(f"def f0(x):\n    return x\n{links}")
    scope = {"__name__": "chain"}
    exec(compile(path.read_text(), path, "exec"), scope)
    program = anfer.optimize(scope["f1499"], V)
    assert len(functions(program.graph)) == 1
    assert program.counts()["add"] == 1499


def test_an_unknown_pass_is_named():
    with pytest.raises(anfer.AnferError, match="no pass 'inlin'; the passes are inline"):
        anfer.optimize(bump, V, passes=["inlin"])
