"""Every builtin and method on a pool of operands, with CPython as the oracle."""

import copy
import functools
import heapq
import itertools
import math
import operator
import random
import statistics
import warnings

import numpy as np
import pytest

import anfer
from anfer.analysis.effects import effects_of, may_raise
from anfer.analysis.lattice.order import includes
from anfer.ir import Builder, core
from anfer.ir.graph import functions
from anfer.ir.primitive import BY_KEY
from anfer.ops.python.library import declare_module

POOL = [
    *(0, 2, -1, True, 1.5, -0.0, math.inf, 2j, None, "", "a b", "12", "%d", "{:.1f}", b"a"),
    *((), (1, 2.0), [], [3, 1], ["a", "b"], [[1], [2]], [("a", 1)], {}, {"a": 1}, {1, 2}, range(3)),
    *(np.float32(2), np.int64(1), np.bool_(True), np.array(1.5), np.ones(1), np.arange(3.0), np.ones((2, 2)), abs),
]
BUILTINS = (
    "abs all any ascii bin bool callable chr complex dict divmod float format frozenset hash hex int len list max min "
    "next oct ord pow repr round set slice sorted str sum tuple type"
)
MODULES = (math, itertools, heapq, statistics, copy, operator)
OWNERS = {"list": list, "dict": dict, "set": set, "tuple": tuple, "str": str}
UNDESCRIBED = ("frozenset", "slice", "dict_keys", "dict_values", "dict_items")  # `const` gives Any for these
SAMPLES = 8  # operand tuples tried for each function and number of operands


def library_calls():
    for module in MODULES:
        declare_module(module.__name__)
    declare_module("collections")
    own = [key for key, op in BY_KEY.items() if key.partition(".")[0] in {m.__name__ for m in MODULES[:-1]}]
    members = [key for key in BY_KEY if key.partition(".")[0] in OWNERS]
    return [*(f"builtins.{name}" for name in BUILTINS.split()), *own, *members, "functools.reduce"]


def operand_tuples(key, samples):
    chance, owner = random.Random(key), OWNERS.get(key.partition(".")[0])
    firsts = [value for value in POOL if owner is None or type(value) is owner]
    for count in range(3):
        rows = list(itertools.product(firsts, *[POOL] * min(count, 1)))
        for row in chance.sample(rows, min(samples, len(rows))):
            yield (*row, chance.choice(POOL)) if count == 2 else row


@functools.cache
def graph_of(key, count):
    """Gives the result, with the first items of an iterator in its place, and the first operand as it is afterwards."""
    builder = Builder()

    def body(*operands):
        result = builder.apply(BY_KEY[key], *operands)
        if key.startswith("itertools."):
            result = builder.apply(list, builder.apply(itertools.islice, result, 5))
        return builder.apply(core.make_tuple, result, operands[0])

    return builder.graph("call", ["a", "b", "c"][:count], body)


def really(key, operands):
    operands = [copy.deepcopy(operand) for operand in operands]
    try:
        with warnings.catch_warnings(action="ignore"):
            result = BY_KEY[key].run(*operands)
            return list(itertools.islice(result, 5)) if key.startswith("itertools.") else result, operands[0]
    except Exception as error:
        return error


def check(key, operands, describe):
    real, types = really(key, operands), [describe(operand) for operand in operands]
    try:
        program = anfer.specialize(graph_of(key, len(operands)), *types)
    except anfer.AnferError as error:
        assert isinstance(real, Exception), f"a false error: {error}"
        return
    nodes = [node for graph in functions(program.graph) for node in graph.walk()]
    plain = [node for node in nodes if not node.regions and node.primitive not in (core.call, *core.EXITS)]
    if isinstance(real, Exception):
        loops = any(node.primitive is core.for_each for node in nodes)
        kept = any(node.primitive is core.call and node.unresolved for node in nodes)
        assert loops or kept or any(map(may_raise, plain)), f"{real!r} is not declared"
        return
    if type(real[0]).__name__ not in UNDESCRIBED:
        assert includes(program.result, anfer.const(real)), f"{program.result} does not hold {real!r}"
    if repr(real[1]) != repr(operands[0]):
        assert any(effects_of(node).writes for node in plain), "the write is not declared"


@pytest.mark.parametrize("key", library_calls())
def test_types_errors_and_effects(key):
    for operands in operand_tuples(key, SAMPLES):
        for describe in (anfer.const, anfer.typeof):
            check(key, operands, describe)
