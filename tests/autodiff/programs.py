"""Unlike programs, each with the points at which its gradient is held against finite differences."""

import collections
import dataclasses
import functools
import heapq
import itertools
import math
import operator
import types
import typing

import numpy as np

import anfer

PROGRAMS = {}
RNG = np.random.default_rng(7)


def at(*points):
    def note(function):
        PROGRAMS[function.__name__] = function, [point if type(point) is tuple else (point,) for point in points]
        return function

    return note


def normal(*shape):
    return RNG.normal(size=shape)


V, W, M, LONG = normal(4), normal(4), normal(4, 4), normal(30)


# Branches and jumps.


@at((V, 0), (V, 1), (V, 2), (V, 3))
def early_returns(x, mode):
    y = np.sin(x)
    if mode == 0:
        return y.sum()
    y = y * x
    if mode < 3:
        if mode == 1:
            return (y * y).sum()
        y = np.exp(y)
    else:
        y = y + x[0]
    return y @ x


@at((LONG, 0.5), (LONG, 1.5), (LONG, 99.0))
def return_from_nested_loops(x, limit):
    total = 0.0
    for i in range(len(x)):
        for j in range(i):
            total += np.sin(x[i] * x[j]) * 0.1
            if total > limit:
                return total * x[j]
        if x[i] < 0:
            continue
        total *= 0.9
    return total


@at((2.0, 12), (7.0, 1))
def while_true(a, digits):
    x = a
    while True:
        new = 0.5 * (x + a / x)
        if abs(new - x) < 0.1**digits:
            return new
        x = new


@at((LONG, 30), (LONG, 2))
def loop_else(x, n):
    best = x[0]
    for i in range(n):
        best = best * 0.5 + x[i] ** 2
        if best > 2:
            break
    else:
        best = np.cos(best)
    return best


@at((V, 3), (V, 1))
def variable_born_in_a_loop(x, n):
    for i in range(n):
        y = np.tanh(x * (i + 1))[: i + 1]
    return np.sum(y**2)


@at((V, 4), (V, 0))
def optional_state(x, n):
    state = None
    for _ in range(n):
        state = x * x if state is None else np.sin(state) + x
    return x[0] ** 3 if state is None else state.sum()


@at((V, 3), (V, 0))
def swapped_pair(x, n):
    a, b = x, x * x
    for _ in range(n):
        a, b = b, np.sin(a) + b
    return a @ b


@at((V, 3))
def carried_tuple(x, n):
    state = (x, 1.0, {"v": x * 2})
    for _ in range(n):
        state = (np.sin(state[0]) * state[1], state[2]["v"][0], {"v": state[0] * state[2]["v"]})
    return state[0].sum() * state[1]


@at((0.3, 0.7), (0.9, -0.2))
def conditional_expressions(x, y):
    return (x and y * x) + (max(x, y, 0.5) * min([x * y, x]) if x > 0 and y > 0 else abs(y) ** 3)


@at(V)
def assertion_and_print(x):
    assert x.shape == (4,), "four"
    if x[0] > 100:
        raise ValueError(f"too large: {x}")
    print("at", x)
    return np.sum(x**3)


@at(V)
def ignoring_warnings(x):
    with np.errstate(all="ignore"):
        y = np.log(x * x)
        if y[0] > 100:
            return y[0]
    with np.errstate(divide="ignore"):
        return np.sum(y * x)


@np.errstate(divide="ignore", invalid="ignore")
def _quiet_log(x, *, scale=1.0):
    return scale * np.log(x * x)


@at(V)
def decorated_by_errstate(x):
    @np.errstate(all="ignore")
    def weighted(y):
        return y * x

    return np.sum(weighted(_quiet_log(x, scale=x[0])))


@at(V)
def decorated_with_wraps(x):
    def weighted(y):
        return y * x

    @functools.wraps(weighted)
    def twice(y):
        return weighted(weighted(y))

    return np.sum(twice(np.sin(x)))


@at(V)
def after_seterr(x):
    old = np.seterr(all="ignore")
    y = np.log(x * x)
    np.seterr(divide=old["divide"], over=old["over"], under=old["under"], invalid=old["invalid"])
    return np.sum(y * x)


@at((V, "3"), (V, "a"))
def integer_code_in_try(x, text):
    try:
        n = int(text)
    except ValueError:
        return x[0] ** 2
    return np.sum(x**n)


# Types that vary.


@at((M, 3), (M, 0))
def total_starts_as_an_integer(x, n):
    total = 0
    for i in range(n):
        total += x[i] * x[i + 1]
    return np.sum(total) ** 2 + x[0, 0]


@at((M, 3), (M, 0))
def total_starts_as_a_float(x, n):
    total = 0.0
    for i in range(n):
        total = total * 0.5 + np.sin(x[i])
    return np.mean(total * x[0])


@at((V, True), (V, False))
def scalar_or_array(x, flag):
    y = x * x if flag else x[0]
    return np.sum(np.sin(y) * x) + np.max(y)


@at((M, True), (M, False))
def ranks_differ(x, flag):
    y = x if flag else x[0]
    return np.sum(np.tanh(y @ x)) + y.sum(axis=0).sum() + y[1].sum() + y.T.mean()


@at((V, 3))
def growing_array(x, n):
    y = x[:1]
    for _ in range(n):
        y = np.concatenate([y, np.sin(y) * x[1]])
    return y @ y


@at(LONG)
def masked(x):
    positive = x[x > 0]
    return np.mean(positive * positive[:1]) + np.log(positive).sum()


# Functions.


def _fibonacci(x, n):
    return x if n < 2 else np.sin(_fibonacci(x, n - 1)) * _fibonacci(x * 0.9, n - 2)


@at((V, 5), (V, 0))
def double_recursion(x, n):
    return _fibonacci(x, n).sum()


def _even(x, n):
    return x if n == 0 else _odd(x * 1.1, n - 1) + x


def _odd(x, n):
    return np.cos(x) if n == 0 else _even(np.sin(x), n - 1) * x


@at((0.4, 5), (0.4, 2))
def mutual_recursion(x, n):
    return _even(x, n)


def _halves(x, low, high):
    if high - low == 1:
        return x[low] ** 2, x[low]
    middle = (low + high) // 2
    (a, b), (c, d) = _halves(x, low, middle), _halves(x, middle, high)
    return a + c * b * 0.1, np.sin(b + d)


@at((LONG, 30))
def recursion_gives_pairs(x, n):
    return sum(_halves(x, 0, n))


def _fill(out, x, i):
    if i < len(out):
        out[i] = np.sin(out[i - 1] + x[i])
        _fill(out, x, i + 1)


@at((LONG, 1))
def recursion_writes(x, start):
    out = np.ones(30)
    _fill(out, x, start)
    return out @ x


@at((V, 0), (V, 1), (V, 2))
def chosen_from_a_table(x, i):
    scale = x[0]
    options = [np.tanh, lambda v: v * scale, functools.partial(np.multiply, x)]
    return options[i](x).sum()


class Gain:
    def __init__(self, k):
        self.k = k

    def __call__(self, v):
        return v * self.k

    def bend(self, v):
        return np.sin(v * self.k)


class Wave(Gain):
    def __call__(self, v):
        return np.cos(v * self.k)

    def bend(self, v):
        self.k = self.k * v
        return v * self.k


def _stretched(v, by=1.0):
    return v * v * by


@at(*[(V, i) for i in range(6)])
def chosen_among_all_kinds(x, i):
    options = [functools.partial(_stretched, by=x), _stretched, Gain(x).bend, Wave(x).bend, Gain(x), Wave(x[0])]
    return options[i](x).sum()


@at((V, 3), (V, 4))
def layers_of_two_classes(x, n):
    layers = [(Gain if i % 2 else Wave)(x) for i in range(n)]
    for layer in layers:
        x = layer(layer.bend(x))
    return x @ layers[0].k


@at((V, 3))
def counter_closure(x, n):
    total = 0.0

    def add(v):
        nonlocal total
        total = total * 0.5 + v * v

    for i in range(n):
        add(x[i])
    return total


@at((V, 3))
def closures_in_a_list(x, n):
    steps = []
    for i in range(n):
        steps.append(lambda v, w=x[i]: np.sin(v * w))
    y = x
    for step in steps:
        y = step(y)
    return y.sum()


def _compose(f, g):
    return lambda v: f(g(v))


@at((V, 0.5))
def composed(x, a):
    return _compose(_compose(np.sum, lambda v: v * a), _compose(np.exp, lambda v: v * x))(x)


def _scaled(x, *others, by=2.0, **named):
    return by * x * others[0] + named["shift"] ** 2


@at((V, W))
def starred(x, y):
    return _scaled(*(x, y), **{"shift": x, "by": y[0]}).sum()


# Writes.


@at(V)
def overwritten_after_use(x):
    y = np.exp(x)
    z = y * y
    y[0] = 5.0
    y *= x
    y[1:] = y[:-1]
    return np.sum(y * z)


@at(V)
def constant_overwritten_after_use(x):
    weights, index = np.ones(4), np.array([0, 1])
    y = np.sum(x * x * weights) + np.sum(x[index] ** 3)
    weights[:] = 3.0
    index[0] = 2
    return y * np.sum(x * weights)


def _scale_rows(a, x):
    for i in range(len(a)):
        row = a[i]
        row *= x[i]
        row[0] += np.sin(row[1])


@at((M, V))
def writes_through_views(a, x):
    b = a.copy()
    flat = b.reshape(-1)
    _scale_rows(b.T, x)
    flat[::3] **= 2
    return np.sum(np.sin(b)) + flat @ flat


@at(V)
def repeated_store(x):
    out = np.zeros(3)
    out[[0, 0, 2]] = x[:3] ** 2
    out[[1, 1]] += x[2:]
    np.add.at(out, [0, 0], x[:2] * x[2:])
    out[out > 0.1] *= x[0]
    return out @ out


@at((V, 3), (V, 0))
def accumulated_in_place(x, n):
    total = np.zeros(4)
    alias = total
    for _ in range(n):
        total += np.sin(total + x)
        total /= 1 + x * x
    return alias @ x


@at((LONG, 3))
def double_buffer(x, n):
    now, then = x.copy(), np.zeros_like(x)
    for _ in range(n):
        then[1:-1] = np.tanh(now[2:] + now[:-2])
        now, then = then, now
    return now @ then


@at(M @ M.T + 4 * np.eye(4))
def cholesky_by_hand(a):
    n = len(a)
    lower = np.zeros((n, n))
    for i in range(n):
        for j in range(i + 1):
            rest = a[i, j] - lower[i, :j] @ lower[j, :j]
            lower[i, j] = np.sqrt(rest) if i == j else rest / lower[j, j]
    return np.log(np.diag(lower)).sum()


@at(V)
def other_writes(x):
    a, b = np.empty((4, 4)), np.empty(4)
    a.fill(x[0])
    np.fill_diagonal(a, x * x)
    np.multiply(x, x, out=b)
    np.exp(b, out=b)
    np.copyto(a[0], b)
    a[1] = [x[0], 1.0, x[2] ** 2, 0]
    return np.sum(a @ a)


@at(V)
def writes_its_argument(x):
    x -= x.max()
    x[0] *= x[1]
    return np.sum(np.exp(x))


@at(LONG)
def loop_sees_writes(x):
    y, total = x * 1.0, 0.0
    for i, v in enumerate(y):
        total += v * v
        y[(i + 1) % 30] += 0.5 * np.sin(v)
    return total


@at((V, True), (V, False))
def one_of_two_buffers(x, flag):
    a, b = x * 2, x * x
    chosen = a if flag else b
    chosen[0] = x[1] ** 3
    return a @ b


@at((M, 4))
def buffers_in_a_dict(x, n):
    state = {"m": np.zeros(4), "v": np.ones(4)}
    for i in range(n):
        state["m"] += x[i] * state["v"]
        state["v"] = np.sin(state["m"])
    return state["m"] @ state["v"]


# Containers and iteration.


@at((V, 4))
def list_operations(x, n):
    items = [x[0]]
    for i in range(n):
        items.append(items[-1] * x[i])
        items.insert(0, np.sin(items[-1]))
    items[1] = items.pop() * items[2]
    items.reverse()
    items += [x[1] ** 2, 1]
    del items[0]
    return np.sum(np.array(items[1:]) ** 2) + max(items) + sorted(items)[2] + math.fsum(items)


@at((V, 5))
def stacked_states(x, n):
    states = [x]
    for _ in range(n):
        states.append(np.tanh(states[-1] * x))
    return np.sum(np.stack(states) ** 2) + np.concatenate(states)[5] + np.mean(states, axis=0)[1]


@at((LONG, normal(30, 2)))
def zipped(x, rows):
    total = 0.0
    for i, (a, (b, c)) in enumerate(zip(x, rows)):
        total = total * 0.9 + a * b * np.sin(c + i)
    for a in reversed(x):
        total = np.sin(total + a)
    return total


@at(LONG)
def comprehensions(x):
    squares = [v * v for v in x if v > 0]
    table = {i: np.sin(v) for i, v in enumerate(squares)}
    return sum(v * w for v, w in zip(table.values(), squares)) + sum(x) ** 2 + max(x) * math.prod(squares[:3])


@at(V)
def unpacked(x):
    first, *middle, last = x
    a, b = np.split(x * x, 2)
    return first * last * middle[0] + a @ b + np.concatenate(np.split(x, 2)[::-1]) @ x


@at((LONG, 30))
def sliding_window(x, n):
    window, total = collections.deque(maxlen=3), 0.0
    for i in range(n):
        window.append(x[i] ** 2)
        total += window[0] * window[-1]
    return total


@at(V)
def library_iterators(x):
    product = functools.reduce(lambda a, b: a * np.sin(b), x)
    return product + sum(map(math.cos, x)) + sum(a * b for a, b in itertools.pairwise(x))


@at((0.3, 1.2))
def python_floats(x, y):
    return (
        math.exp(x) * math.sin(y) / math.sqrt(x + y) + math.log(y, 2) ** 2 + math.hypot(x, y) + float(x) % y + pow(x, y)
    )


class Pair(typing.NamedTuple):
    w: np.ndarray
    b: float


@dataclasses.dataclass(frozen=True)
class Layer:
    w: np.ndarray
    b: np.ndarray
    name: str = "layer"

    def __call__(self, x):
        return np.tanh(x @ self.w + self.b)


@at((Pair(V, 0.5), Layer(M, W), {"a": [V, (0.5, W)], "none": None}))
def nests(pair, layer, more):
    w, b = pair
    return np.sum(layer(w * b) * more["a"][0]) * more["a"][1][0] + pair.w[0]


@at(([Layer(normal(4, 4), normal(4)) for _ in range(6)], V))
def layers_in_a_loop(layers, x):
    for layer in layers:
        x = layer(x)
    return x.sum()


@at({"a": V, "b": M, "c": 0.3})
def over_the_values(params):
    return sum(np.sum(p**3) for p in params.values()) + len(params)


@at(([0.1, 0.2, 0.3], (V, W)))
def sequences_as_arrays(items, pair):
    return np.sum(np.exp(items)) * np.stack(pair).std() + np.dot(items, items)


class Accumulator:
    def __init__(self):
        self.total, self.seen = 0.0, []

    def add(self, v):
        self.total = self.total * 0.5 + v
        self.seen.append(self.total)


@at((V, 4))
def object_with_state(x, n):
    state = Accumulator()
    for i in range(n):
        state.add(x[i] ** 2)
    return state.total * state.seen[1]


# Gradients within.


@at((V, 3))
def descent_within(x, n):
    y = np.zeros(4)
    for _ in range(n):
        y = y - 0.1 * anfer.grad(lambda v: np.sum(np.sin(v - x) ** 2))(y)
    return y @ y


@at(V)
def vjp_within(x):
    y, backward = anfer.vjp(lambda v: np.sin(v) * x, x * x)
    return backward(y)[0] @ backward(x)[0]


@at(V)
def jacobian_within(x):
    return np.sum(anfer.jacobian(lambda v: np.cumsum(v) ** 3)(x) ** 2)


@at(V)
def inner_gradient_writes(x):
    def inner(v):
        out = np.zeros(4)
        for i in range(4):
            out[i] = v[i] * x[i] + np.sin(out[i - 1])
        return out @ out

    return anfer.grad(inner)(x * x) @ x


@at((V, 3))
def gradient_in_a_recursion(x, n):
    return x.sum() if n == 0 else gradient_in_a_recursion(np.sin(anfer.grad(lambda v: (v**3).sum())(x)), n - 1)


# Whole algorithms, and odd ways to hand a value on.


@at((M + 4 * np.eye(4), V))
def elimination(a, b):
    a, b, n = a.copy(), b.copy(), len(b)
    for k in range(n):
        pivot = k + np.argmax(np.abs(a[k:, k]))
        a[[k, pivot]], b[[k, pivot]] = a[[pivot, k]], b[[pivot, k]]
        for i in range(k + 1, n):
            factor = a[i, k] / a[k, k]
            a[i, k:] -= factor * a[k, k:]
            b[i] -= factor * b[k]
    x = np.zeros_like(b)
    for i in reversed(range(n)):
        x[i] = (b[i] - a[i, i + 1 :] @ x[i + 1 :]) / a[i, i]
    return x @ x


@at((V, 3))
def table_of_lists(x, n):
    table = [[0.0] * (n + 1) for _ in range(n + 1)]
    for i in range(1, n + 1):
        for j in range(1, n + 1):
            table[i][j] = max(table[i - 1][j], table[i][j - 1] * 0.9) + (x[i] - x[j - 1]) ** 2
    return table[n][n]


@at((V, 3))
def explicit_stack(x, n):
    stack, total = [(x, n)], 0.0
    while stack:
        v, depth = stack.pop()
        if depth:
            stack.extend([(np.sin(v), depth - 1), (v * x, depth - 1)])
        else:
            total += v @ v
    return total


@at((LONG, 30))
def heap_and_buckets(x, n):
    heap, buckets = [], collections.defaultdict(float)
    for i in range(n):
        heapq.heappush(heap, x[i] ** 2)
        buckets[i % 3] += x[i] ** 3
    return heapq.heappop(heap) * buckets[0] + buckets[1]


def _continued(x, n, then):
    return then(x) if n == 0 else _continued(x * 0.9, n - 1, lambda v: then(v * x))


@at((0.3, 3))
def continuations(x, n):
    return _continued(x, n, np.sin)


def _power(x, n):
    if n > 50:
        raise ValueError(_power(x, 1))
    return 1.0 if n == 0 else x * _power(x, n - 1)


@at((0.7, 3))
def recursion_that_may_raise(x, n):
    return _power(x, n)


@at((V, 3))
def jump_out_of_with(x, n):
    y = x
    for i in range(n + 5):
        with np.errstate(all="ignore"):
            y = np.sin(y) * x
            if i == n:
                break
    return y.sum()


BUFFER = np.zeros(4)


@at(V)
def global_buffer(x):
    BUFFER[:] = x * x
    BUFFER.sort()
    return BUFFER @ x


@at(M)
def rows_normalised_in_place(x):
    y = np.exp(x)
    for row in y:
        row /= row.sum()
    top, bottom = np.split(y, 2)
    top *= bottom
    return np.sum(y * x)


@at(np.array([0.2, 0.5, 0.7, 1.1]))
def elementwise_functions_of_numbers_and_lists(x):
    number, pair = float(x[0]), [x[0], x[1]]
    of_number = np.clip(number, -5, 5) * np.sinc(number) + np.nan_to_num(number) * np.real(number)
    return of_number + np.clip(pair, -5, [5.0, 6.0]).sum() + np.float64(pair)[0] * operator.abs(x[2])


@at(np.array([0.2, 0.5, 0.7, 1.1]))
def writes_through_flipped_views(x):
    y = x * 2
    flipped, row = np.flip(y), np.atleast_2d(y)
    flipped[0] = x[0] * x[1]
    row[0, 1] *= 3
    for i in range(3):
        flipped[i] += y[i] * 0.5
    return (y * y).sum() + flipped[1]


@at(np.array([0.2, 0.5, 0.7, 1.1]))
def mask_changed_in_place(x):
    mask = x > 0
    y = np.where(mask, x, 0.0)
    mask &= x < 0.6
    return (y * x).sum() + (x * x * mask).sum()


@at(np.array([0.2, 0.5, 0.7, 1.1]))
def array_spliced_into_a_list(x):
    items, same = [x[0], x[1], x[2]], dict.fromkeys("ab", x[0] * x[1])
    items[1:] = x * x
    return items[0] * items[2] + items[4] + same["a"] * same["b"]


@at(np.array([0.2, 0.5, 0.7, 1.1]))
def subtracting_at_what_has_no_negative(x):
    y = x * 1
    np.subtract.at(y, [0, 1], np.array([1, 2], np.uint8))
    np.subtract.at(y, [0, 1, 2, 2], x > 0.4)
    np.subtract.at(y, [3, 3], [x[1], x[2]])
    return (y * y).sum()


@at(np.array([0.2, 0.5, 0.7, 1.1]))
def product_of_integers_into_a_float(x):
    total = np.zeros(())
    np.prod(np.full(30, 1000), out=total)
    return total * 1e-90 * (x * x).sum()


@at(np.array([0.2, 0.5, 0.7, 1.1]))
def truth_value_as_a_position(x):
    return x.take(True) * np.take(x, False)


@at(np.array([0.2, 0.5, 0.7, 1.1]))
def quotients_and_remainders(x):
    whole, rest = divmod(float(x[3]), float(x[1]))
    return whole * rest + divmod(x, 0.3)[1].prod() + divmod(x[2], x[0])[1]


@at(np.array([0.2, 0.5, 0.7, 1.1]))
def iterable_given_by_name(x):
    total = sum(collections.deque(iterable=x, maxlen=2)) + collections.OrderedDict(iterable=x)["iterable"].prod()
    for i, item in enumerate(start=2, iterable=x):
        total += i * item * item
    return total


@at(np.array([0.2, 0.5, 0.7, 1.1]))
def state_in_a_namespace(x):
    state = types.SimpleNamespace(q=x, p=x * x, log=[])
    for _ in range(5):
        state = types.SimpleNamespace(q=state.q + state.p, p=state.p - np.sin(state.q), log=state.log)
        state.log.append(state.q[0])
    return state.q.sum() * state.log[2]
