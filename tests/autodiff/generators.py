"""Functions whose gradient passes through generators. Each takes an array and a list of two matrices."""

import functools
import itertools
import math
import types

import numpy as np

FUNCTIONS = {}


def case(function):
    FUNCTIONS[function.__name__] = function
    return function


def powers(x):
    yield x
    yield x * x


def iterates(x, w):
    while True:
        x = np.tanh(x @ w)
        yield x


def steps(x, count):
    for i in range(count):
        x = np.sin(x) + 0.01 * i
        yield x


class Layer:
    def __init__(self, w):
        self.w, self.b = w, w[0] * 2

    def parameters(self):
        yield self.w
        yield self.b


class Network:
    def __init__(self, parts):
        self.parts = parts

    def parameters(self):
        for part in self.parts:
            yield from part.parameters()

    def __iter__(self):
        yield from self.parts


class Stack:
    def __init__(self, ws):
        self.ws = ws

    def __iter__(self):
        return iter(self.ws)


def flatten(nest):
    if isinstance(nest, dict):
        for value in nest.values():
            yield from flatten(value)
    elif isinstance(nest, (list, tuple)):
        for item in nest:
            yield from flatten(item)
    else:
        yield nest


# Consumers.


@case
def unpacked(x, ws):
    q, k = (x @ w for w in ws)
    return np.sum(q * k) + sum(np.sum(p) for p in powers(x))


@case
def unpacked_with_a_rest(x, ws):
    first, *rest = steps(x, 4)
    return first @ rest[-1] + rest[0][1]


@case
def starred(x, ws):
    rows = [*powers(x), x @ ws[0]]
    return np.dot(*(x @ w for w in ws)) + rows[1] @ rows[2]


@case
def summed(x, ws):
    return np.sum(sum(powers(x)) * sum(steps(x, 30), x)) + math.prod(powers(x[0])) + math.fsum(powers(x[1]))


@case
def stacked(x, ws):
    return np.sum(np.stack(list(steps(x, 3))) @ ws[0] * np.array(tuple(steps(x * x, 3))))


@case
def stacked_at_length(x, ws):
    return np.sum(np.stack(list(steps(x, 200))) @ ws[0])


@case
def zipped(x, ws):
    total = 0.0
    for i, (a, w, b) in enumerate(zip(powers(x), ws, steps(x, 2), strict=True), start=1):
        total += i * a @ w @ b
    return total


@case
def zipped_with_no_end(x, ws):
    return sum(n * h[0] for n, h in zip(range(5), iterates(x, ws[0])))


@case
def taken_one_by_one(x, ws):
    states = iterates(x, ws[0])
    first = next(states)
    for _ in range(25):
        last = next(states)
    return first @ last + next(powers(x))[0] + next((v for v in x if v > 9), x[1])


@case
def resumed_after_a_break(x, ws):
    states, total = steps(x, 6), 0.0
    for i, h in enumerate(states):
        if i == 2:
            break
        total += h[0]
    for h in states:
        total *= h[1]
    else:
        total += 1
    return total + len(list(states))


@case
def left_by_a_return(x, ws):
    for h in iterates(x, ws[0] * 0.1):
        if h @ h < 1e-3:
            return h @ x
    return 0.0


@case
def taken_until_a_default(x, ws):
    items, total = powers(x), 0.0
    while (item := next(items, None)) is not None:
        total += item @ item
    return total


@case
def through_itertools(x, ws):
    some = itertools.islice(iterates(x, ws[0]), 1, 6, 2)
    total = sum(a @ b for a, b in itertools.pairwise(itertools.chain(some, [x], powers(x))))
    small = itertools.takewhile(lambda h: h @ h > 1e-3, iterates(x, ws[0] * 0.1))
    return total + sum(itertools.chain.from_iterable([small, powers(x)]))[0]


@case
def mapped_and_reduced(x, ws):
    kept = filter(lambda v: v < 9, map(np.sum, steps(x * x, 3)))
    return functools.reduce(lambda a, b: a * np.cos(b), kept) + functools.reduce(np.dot, (w for w in ws), x)[0]


@case
def mapped_and_unpacked(x, ws):
    q, k = map(lambda w: x @ w, ws)  # noqa: C417
    for h in map(np.tanh, [q, k]):
        x = x * h
    return np.sum(x)


@case
def compared(x, ws):
    values = (v * v for v in x)
    return max(values) + min(steps(x, 3), key=np.sum)[0] + sorted(powers(x[0]))[0] + any(powers(x[1]))


@case
def gathered_in_a_dict(x, ws):
    def named():
        yield "a", x @ ws[0]
        yield "b", x[0]

    found = dict(named())
    found.update((name, found["a"] * 2) for name in "ac")
    return np.sum(found["c"] * found["b"])


@case
def extending_what_it_reads(x, ws):
    states = [x]
    states.extend(np.tanh(states[-1] @ w) for w in ws)
    states += (states[-1] * 2 for _ in ws)
    return states[-1] @ states[1]


# Generators.


@case
def with_branches(x, ws):
    def picked(limit):
        for row in ws[0]:
            for v in row * x:
                if v < -limit:
                    continue
                if v > limit:
                    yield np.sin(v)
                    break
                scale = v * 2
                yield v
                yield scale * v
            else:
                yield row[0]
        if limit > 5:
            return
        yield x[0]

    return sum(i * v for i, v in enumerate(picked(0.3))) + sum(picked(9.0))


@case
def yielding_in_both_branches(x, ws):
    def picked(h):
        for _ in range(30):
            if h[0] > 0:
                h = np.cos(h)
                yield h
            else:
                yield h * x
                h = np.sin(h)
        yield h

    return sum(a @ b for a, b in zip(picked(x), picked(x @ ws[0])))


@case
def in_a_pipeline(x, ws):
    rows = (row * x for w in ws for row in w)
    large = (np.exp(row) for row in rows if row.sum() > 0)
    return np.sum(sum(large, x))


@case
def chosen_at_run_time(x, ws):
    total = 0.0
    for sign in (1, -1):
        for h in powers(x) if sign * x[0] > 0 else [x @ w for w in ws]:
            total += h @ x
    return total


@case
def of_methods(x, ws):
    network = Network([Layer(w) for w in ws])
    for layer in network:
        x = np.tanh(x @ layer.w + layer.b)
    for i, w in enumerate(Stack(ws)):
        x = x @ w + i
    first, _ = network
    return x @ first.b + sum(np.sum(p**2) for p in network.parameters())


@case
def of_many_layers(x, ws):
    network = Network([Layer(ws[i % 2] * i) for i in range(15)])
    return sum(np.sum(np.sin(p) * x) for p in network.parameters())


@case
def of_nested_modules(x, ws):
    network = Network([Layer(ws[0]), Network([Network([Layer(ws[1])]), Layer(ws[0] * x)])])
    return sum(np.sum(p**2) for p in network.parameters())


@case
def recursive(x, ws):
    return sum(np.sum(np.sin(leaf)) for leaf in flatten({"ws": ws, "rest": [x, (x * x, {"s": x[0]})]}))


@case
def recursive_on_a_number(x, ws):
    def halvings(v):
        if v @ v > 0.01:
            yield v
            yield from halvings(v / 2)

    return sum(v @ ws[0] @ v for v in halvings(x))


# Effects, which must stay in order.


@case
def writing_to_what_it_yielded(x, ws):
    def states():
        h = x.copy()
        for w in ws:
            h += np.tanh(h @ w)
            yield h

    total = sum(states()) @ x
    for h in states():
        total += h @ h
        h *= 0.5
    return total


@case
def reading_what_its_consumer_rebinds(x, ws):
    h = x
    for step in (np.tanh(h @ w) for w in ws):
        h = h + step
    return h @ h


@case
def sharing_a_log(x, ws):
    log = []

    def noted():
        for w in ws:
            log.append(x @ w)
            yield len(log) * x

    for h in noted():
        log.append(h * log[-1])
    return sum(i * np.sum(entry) for i, entry in enumerate(log))


@case
def sharing_random_draws(x, ws):
    rng = np.random.default_rng(0)
    noisy = (x @ w + rng.normal(size=3) for w in ws)
    return sum(h @ rng.normal(size=3) for h in noisy)


@case
def never_computing_the_rest(x, ws):
    return next(np.sqrt(v) for v in (x @ x, x[0] * 0))


# No gradient passes through these.


@case
def beside_generators_that_python_runs(x, ws):
    def labels(items):
        for item in items:
            yield str(item)

    data = np.arange(3.0)
    count = len(" ".join(labels(data))) + isinstance(labels(data), types.GeneratorType)
    count += len(list(itertools.zip_longest(labels(data), "ab")))
    return count * sum(powers(x)) @ ws[0] @ x
