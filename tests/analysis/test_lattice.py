"""The laws of abstract values and of symbolic sizes."""

import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import anfer
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.functions import Closure, MetaGraph, NeverCalled, Partial, PrimitiveFunction, Transformed
from anfer.analysis.lattice.notation import show
from anfer.analysis.lattice.order import includes, join, join_all, widen
from anfer.analysis.lattice.values import (
    ANY,
    FLOAT,
    INT,
    NEVER,
    NONE,
    STR,
    Array,
    Const,
    Items,
    Many,
    Record,
    Table,
    inside,
    members,
)
from anfer.ir import Graph

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)
B, T = sizes.symbol("B"), sizes.symbol("T")
GRAPHS = [Graph("f"), Graph("g")]

dims = st.sampled_from([0, 1, 3, B, T + 1, sizes.UNKNOWN])
arrays = st.builds(
    lambda dtype, shape: Array(np.dtype(dtype), shape, False if shape else None),
    st.sampled_from(["f4", "i8"]),
    st.none() | st.lists(dims, max_size=2).map(tuple),
)
constants = st.sampled_from([0, 1, 2, 1.0, 0.0, -0.0, True, False, "a", "b"]).map(Const)
leaves = arrays | constants | st.sampled_from([ANY, NONE, INT, FLOAT, STR])


def containers(parts):
    return (
        st.builds(Items, st.sampled_from([tuple, list]), st.lists(parts, max_size=2).map(tuple))
        | st.builds(Many, st.sampled_from([tuple, list]), parts)
        | st.builds(lambda key, value: Record((Const(key),), (value,)), st.sampled_from("ab"), parts)
        | st.builds(Table, st.just(STR), parts)
        | st.builds(join, parts, parts)
    )


data = st.recursive(leaves, containers, max_leaves=4)
plain_functions = st.sampled_from(
    [PrimitiveFunction(anfer.ops.exp), PrimitiveFunction(anfer.ops.sin), NeverCalled("f"), MetaGraph("m", list)]
) | st.builds(lambda graph, value: Closure(graph, (value,)), st.sampled_from(GRAPHS), leaves)
functions = (
    plain_functions
    | st.builds(lambda callee, arg: Partial(callee, (arg,)), plain_functions, leaves)
    | st.builds(Transformed, plain_functions)
)
values = data | functions | st.just(NEVER)


@seeded
@given(values, values)
def test_join_is_a_commutative_upper_bound(a, b):
    joined = join(a, b)
    assert joined is join(b, a)
    assert includes(joined, a)
    assert includes(joined, b)


@seeded
@given(values)
def test_join_has_a_unit_and_is_idempotent(a):
    assert join(a, a) is join(a, NEVER) is a


@seeded
@given(leaves | functions, leaves | functions, leaves | functions)
def test_join_is_associative_while_unions_are_small(a, b, c):
    assert join(join(a, b), c) is join(a, join(b, c))


@seeded
@given(values, values, values)
def test_the_order_is_transitive(a, b, c):
    assert includes(join(join(a, b), c), a)


@seeded
@given(values, values)
def test_widening_is_an_upper_bound(a, b):
    assert includes(widen(a, b), a)
    assert includes(widen(a, b), b)


@pytest.mark.parametrize(
    "grow",
    [
        lambda v, i: Const(i),
        lambda v, i: Const(str(i)),
        lambda v, i: Array(np.dtype("f4"), (i,)),
        lambda v, i: Array(np.dtype("f4"), (2,) * i),
        lambda v, i: Items(tuple, (INT,) * i),
        lambda v, i: Items(tuple, (v, v)),
        lambda v, i: Record((Const(i),), (v,)),
    ],
)
def test_widening_ends(grow):
    value, changes = NEVER, 0
    for i in range(60):
        value, previous = widen(value, grow(value, i)), value
        changes += value is not previous
    assert changes < 12


@seeded
@given(st.lists(functions, min_size=1, max_size=4), st.randoms(use_true_random=False))
def test_a_union_of_functions_is_a_set(callees, random):
    shuffled = random.sample(callees * 2, 2 * len(callees))
    union = join(join_all(callees[:2]), join_all(callees[1:]))
    assert union == join_all(shuffled)
    assert hash(union) == hash(join_all(shuffled))
    assert len(set(members(union))) == len(members(union))


def test_partials_of_equal_parts_are_equal():
    first, second = (Partial(Closure(GRAPHS[0]), (anfer.spec("f32[B]"),)) for _ in range(2))
    assert first is second


def test_constants_are_keyed_by_type_and_bits():
    assert len({Const(c) for c in (1, 1.0, True, 0.0, -0.0, 0, False)}) == 7


@seeded
@given(data)
def test_notation_reads_back(value):
    optional_keys = any(isinstance(part, Table) and part.keys for part in inside(value))  # only the engine sees these
    assert optional_keys or anfer.spec(show(value, exact=True)) is value
    assert optional_keys or str(anfer.spec(str(value))) == str(value)


OPERATIONS = [
    (operator.add, operator.add),
    (operator.sub, operator.sub),
    (operator.mul, operator.mul),
    (operator.floordiv, operator.floordiv),
    (operator.mod, operator.mod),
    (sizes.minimum, min),
    (sizes.maximum, max),
]
formulas = st.recursive(
    st.sampled_from(["B", "T", -2, 1, 2, 3, 4]),
    lambda parts: st.tuples(st.sampled_from(OPERATIONS), parts, parts),
    max_leaves=5,
)


def evaluate(formula, names, concretely):
    if isinstance(formula, tuple):
        return formula[0][concretely](*(evaluate(part, names, concretely) for part in formula[1:]))
    return names.get(formula, formula)


@settings(seeded, max_examples=1000)
@given(formulas, formulas, st.integers(1, 9), st.integers(1, 9))
def test_sizes_agree_with_integers(left, right, b, t):
    names = {"B": b, "T": t}
    try:
        x, y = (evaluate(formula, names, True) for formula in (left, right))
    except ZeroDivisionError:
        return
    p, q = (evaluate(formula, {"B": B, "T": T}, False) for formula in (left, right))
    assert sizes.substitute(p, names) in (x, sizes.UNKNOWN)
    assert p is sizes.UNKNOWN or eval(str(p), names) == x
    assert sizes.less(p, q) in (None, x < y)
    assert sizes.equal(p, q) in (None, x == y)


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("float32[ 3,4 ]", "f32[3, 4]"),
        ("f32[T + B, 2 * (T + 1) - 2]", "f32[B + T, 2 * T]"),
        ("f32[B * T // T, (4 * B + 6) // 2]", "f32[B, 2 * B + 3]"),
        ("None | int | 3", "int | None"),
        ("f32[N] -> f32", "Callable[[f32[N]], f32]"),
    ],
)
def test_equal_types_print_alike(text, same):
    assert str(anfer.spec(text)) == same


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("f33[2]", "not a type"),
        ("f32[2", "never closed"),
        ("f32[-1]", "negative"),
        ("f32[2.5]", "not a size"),
        ("f32[B // 0]", "zero"),
        ("__import__('os')", "not a type"),
        ("", "cannot read"),
    ],
)
def test_bad_notation_names_its_cause(text, cause):
    with pytest.raises(anfer.AnferError, match=cause):
        anfer.spec(text)
