"""The standard library's modelled functions and classes, called in every way that works. None may be an error."""

import bisect
import copy
import functools
import heapq
import itertools
import math
import operator
import random
import statistics
import warnings
from collections import Counter, OrderedDict, defaultdict, deque

import pytest

import anfer
from anfer.analysis.lattice.order import includes
from anfer.ir import Builder, core
from anfer.ir.primitive import BY_KEY
from anfer.ops.python.library import declare_module
from tests.ops.python.test_against_cpython import BUILTINS
from tests.ops.spellings import respelled

POOL = [1, 0, 2.5, None, "a", [2, 1], [("a", 3)], {"a": 1.5}, abs]
SAMPLES = 3  # working calls that are tried for each number of operands
ENTRIES = {"a": 1, "b": "two"}
# Each receiver as a class and what it is made of.
RECEIVERS = [
    *[(kind, [1, "a"]) for kind in (list, tuple, set, frozenset, deque)],
    (str, "a b"),
    (dict, ENTRIES),
    (OrderedDict, ENTRIES),
    (defaultdict, list, ENTRIES),
    (Counter, "aab"),
    (random.Random, 0),
]
METHODS = {f"{made[0].__name__}.{name}": (made, name) for made in RECEIVERS for name in dir(made[0]) if name[0] != "_"}
MODULES = (bisect, copy, functools, heapq, itertools, math, random, statistics)


def functions():
    for module in (*MODULES, operator):
        declare_module(module.__name__)
    declare_module("collections")
    own = [key for key in BY_KEY if key.partition(".")[0] in {module.__name__ for module in MODULES}]
    classes = [f"collections.{kind.__name__}" for kind in (Counter, OrderedDict, defaultdict, deque)]
    return [*(f"builtins.{name}" for name in BUILTINS.split()), *own, *classes]


def working_calls(make):
    """Calls that `make()` takes, each with its result."""

    def attempts(calls):
        for args, kwargs in calls:
            try:
                with warnings.catch_warnings(action="ignore"):
                    result = make()(*copy.deepcopy(args), **copy.deepcopy(kwargs))
            except Exception:
                continue
            yield args, kwargs, result

    for count in range(4):
        rows = list(itertools.product(POOL, repeat=count))
        random.Random(count).shuffle(rows)
        for args, _, result in itertools.islice(attempts((row, {}) for row in rows), SAMPLES):
            yield args, {}, result
            yield from attempts(respelled([make()], args, {}))


def check(apply, args, kwargs, result):
    builder = Builder()

    def body(*nodes):
        return apply(builder, *nodes[: len(args)], **dict(zip(kwargs, nodes[len(args) :])))

    operands = [*args, *kwargs.values()]
    graph = builder.graph("call", [f"operand{at}" for at in range(len(operands))], body)
    try:
        inferred = anfer.infer(graph, *map(anfer.const, operands)).result
    except anfer.AnferError as error:
        pytest.fail(f"a false error for {args} {kwargs}: {error}")
    if isinstance(result, int | float | str | tuple | list | None):
        assert includes(inferred, anfer.const(result)), (args, kwargs, inferred, result)


@pytest.fixture(autouse=True)
def keep_random_state():
    state = random.getstate()
    yield
    random.setstate(state)


@pytest.mark.parametrize("key", functions())
def test_function(key):
    op = BY_KEY[key]
    for call in working_calls(lambda: op.run):
        check(lambda builder, /, *args, **kwargs: builder.apply(op, *args, **kwargs), *call)


@pytest.mark.parametrize("key", METHODS)
def test_method(key):
    (kind, *sources), name = METHODS[key]

    def apply(builder, /, *args, **kwargs):
        receiver = builder.call(*args[: 1 + len(sources)])
        return builder.apply(core.method, receiver, name, *args[1 + len(sources) :], **kwargs)

    for args, kwargs, result in working_calls(lambda: getattr(kind(*sources), name)):
        check(apply, (kind, *sources, *args), kwargs, result)
