"""Sizes that are names, unknown operands and lists of unknown length, in the ops that rearrange arrays."""

import numpy as np
import pytest

from anfer.analysis.lattice import values as v
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.order import as_many, join
from anfer.analysis.lattice.reading import parse
from anfer.analysis.lattice.sizes import substitute, symbol
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import BY_KEY
from anfer.ops.numpy.basic.indexing import slice_length
from tests.ops import oracle
from tests.ops.tables import creation, indexing, shapes

TRIALS = 25
GET, SET = "ndarray.__getitem__", "ndarray.__setitem__"
TYPES = [
    (GET, "f32[T], slice[1, None, None]", "f32[T - 1]"),
    (GET, "f32[T], slice[None, 3, None]", "f32[min(3, T)]"),
    (GET, "f32[T], slice[-3, None, None]", "f32[min(3, T)]"),
    (GET, "f32[T], slice[2, None, None]", "f32[max(0, T - 2)]"),
    (GET, "f32[T], slice[1, -1, None]", "f32[max(0, T - 2)]"),
    (GET, "f32[T], slice[None, None, -1]", "f32[T]"),
    (GET, "f32[2 * T], slice[1, None, 2]", "f32[T]"),
    (GET, "f32[2 * T], slice[int[T], None, None]", "f32[T]"),
    (GET, "f32[B, C], (range[0, int[B], 1], i64[B])", "f32[B]"),
    (GET, "f32[B, T, C], (0, slice[None, None, None], i64[K])", "f32[K, T]"),
    (GET, "f32[B, C], b8[B]", "f32[_, C]"),
    (GET, "f32[B, C], list[int]", "f32[_, C]"),
    (GET, "f32[B, C], Any", "f32[...]"),
    (GET, "f32[B, C], (-1, int)", "f32"),
    ("numpy.zeros", "(Any, 3),", "f64[_, 3]"),
    ("numpy.array", "Any,", "array[...]"),
    ("numpy.array", "[Any, 1.0],", "array[2]"),
    ("numpy.array", "[(1, 2)], Any", "array[...]"),
    ("numpy.array", "list[f32[C]],", "f32[_, C] | f64[0]"),
    ("numpy.array", "list[float],", "f64[_]"),
    ("numpy.arange", "1, int[T]", "i64[T - 1]"),
    ("ndarray.reshape", "f32[B, T, 6], int[B], -1, 2", "f32[B, 3 * T, 2]"),
    ("ndarray.reshape", "f32[3, 4], int, 4", "f32[3, 4]"),
    ("ndarray.reshape", "f32[_, 4], -1, 2", "f32[_, 2]"),
    ("numpy.squeeze", "f32[B, 1],", "f32 | f32[B]"),
    ("numpy.concatenate", "[f32[S, 3], f64[T, 3]],", "f64[S + T, 3]"),
    ("numpy.concatenate", "list[f32[2, C]][N],", "f32[2 * N, C]"),
    ("numpy.concatenate", "list[f32[2, C] | f32[3, C]],", "f32[_, C]"),
    ("numpy.concatenate", "[array[...], f32[2, C]],", "array[_, C]"),
    ("numpy.stack", "list[f32[C]][N], 1", "f32[C, N]"),
    ("numpy.vstack", "list[f32[C]],", "f32[_, C]"),
    ("numpy.split", "f32[B, 2 * C], 2, -1", "[f32[B, C], f32[B, C]]"),
    ("numpy.split", "f32[T], [1]", "[f32[1], f32[T - 1]]"),
    ("numpy.array_split", "f32[T], int", "list[f32[_]]"),
    ("numpy.pad", "f32[H, W], ((1, 1), (0, int[K]))", "f32[H + 2, K + W]"),
    ("numpy.tile", "f32[C], (int[B], 2)", "f32[B, 2 * C]"),
    ("numpy.meshgrid", "f32[W], f32[H]", "(f32[H, W], f32[H, W])"),
    ("ndarray.tolist", "f32[N, 2],", "list[[float, float]]"),
]
FAULTS = [
    (GET, "f32[T], int[T]", "index"),
    (GET, "f32[B, C], b8[C]", "index"),
    (GET, "f32[B], (Any, 0, 0)", "index"),
    (SET, "f32[B, C], 0, f32[B]", "broadcast"),
    (SET, "i64[B], 0, None", "none"),
    (SET, "f32[B], 0, complex", "cast"),
    ("ndarray.reshape", "f32[B, 6], int[B], 4", "shape"),
    ("ndarray.reshape", "f32[_, 3], 10", "shape"),
    ("ndarray.reshape", "f32[3, 4], int, 5", "shape"),
    ("numpy.concatenate", "[f32[B, 3], f32[C, 3]], 1", "shape"),
    ("numpy.split", "f32[2 * T + 1], 2", "shape"),
    ("numpy.zeros", "(float, 3),", "type"),
]
CASES = creation.CASES | indexing.CASES | shapes.CASES


@pytest.mark.parametrize(("key", "operands", "expected"), TYPES)
def test_type(key, operands, expected):
    assert describe(BY_KEY[key].abstract_eval(*parse(f"({operands})").items)) == expected


@pytest.mark.parametrize(("key", "operands", "code"), FAULTS)
def test_fault(key, operands, code):
    with pytest.raises(Fault) as caught:
        BY_KEY[key].abstract_eval(*parse(f"({operands})").items)
    assert caught.value.code == code


def test_slice_length_holds_for_every_size():
    bounds = [None, *range(-3, 4)]
    for real in [slice(start, stop, step) for start in bounds for stop in bounds for step in (None, 2, -1, -3)]:
        length = slice_length(v.abstract(real), symbol("T"))
        assert [substitute(length, {"T": size}) for size in range(1, 8)] == [len(range(n)[real]) for n in range(1, 8)]


def widened(value, draw):
    """A value that includes this one, with parts that are unknown, unions, or lists of unknown length."""
    if draw.chance(0.12):
        return v.ANY
    value = value.map(lambda part: widened(part, draw))
    if isinstance(value, v.Items) and draw.chance(0.3):
        many = as_many(value)
        return draw.pick(many, v.Many(many.kind, many.item))
    others = v.INT, v.NONE, v.FLOAT, v.Array(np.dtype(int), (2,))
    return value.map(lambda part: join(part, draw.pick(*others)) if draw.chance(0.1) else part)


@pytest.mark.parametrize("key", [key for key in CASES if key in BY_KEY and not key.startswith("anfer.")])
def test_knowing_less_is_never_wrong(key):
    op, draw = BY_KEY[key], oracle.draw_for(key)
    for _ in range(TRIALS):
        real = CASES[key](draw)
        outcome, abstraction = oracle.run(op, oracle.copied(real)), oracle.Abstraction("vague", draw)
        operands = [widened(abstraction(operand), draw) for operand in real.operands]
        if key.startswith("ndarray."):
            operands[0] = abstraction(real.args[0])
        typed = real.with_operands(operands)
        may_raise = op.raises(operands)
        oracle.effects(op, operands, typed.kwargs)
        try:
            inferred = typed.to(op.abstract_eval)
        except Unknown:
            continue
        except Fault as fault:
            assert isinstance(outcome, Exception), f"{typed}: {fault}"
        else:
            assert may_raise if isinstance(outcome, Exception) else abstraction.describes(inferred, outcome), (
                f"{typed} gave {inferred}, and NumPy {outcome!r}"
            )
