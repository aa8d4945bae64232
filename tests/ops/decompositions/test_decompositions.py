"""Each decomposition against the real function, on the calls of the tables in tests/ops."""

import importlib

import numpy as np
import pytest

import anfer
from anfer.analysis.lattice.values import is_numeric
from anfer.ir import Builder
from tests.backend.legalize.judging import assert_close, lowered
from tests.ops import oracle

importlib.import_module("anfer.ops.decompositions")

TRIALS = 25
CASES = oracle.generators()
OPS = {
    key: op
    for key, op in oracle.numpy_ops().items()
    if (op.synonym.op if op.synonym else op).decomposition and "empty" not in key and key in CASES
}


def as_graph(op, real):
    """Arrays become parameters. The rest stays constant."""
    b, arrays = Builder(), []

    def node(operand, parameters):
        if isinstance(operand, np.ndarray) and is_numeric(operand.dtype):
            return parameters[[id(each) for each in arrays].index(id(operand))]
        if type(operand) in (tuple, list):
            maker = anfer.ops.make_tuple if type(operand) is tuple else anfer.ir.core.make_list
            return b.apply(maker, *[node(item, parameters) for item in operand])
        return operand

    def body(*parameters):
        return real.with_operands([node(each, parameters) for each in real.operands]).to(b.apply, op)

    arrays += {id(each): each for each in oracle.arrays_in(real.operands) if is_numeric(each.dtype)}.values()
    return b.graph("call", [f"x{at}" for at in range(len(arrays))], body), arrays


def held(call):
    return list(oracle.arrays_in(call.operands))


@pytest.mark.parametrize("key", OPS)
@pytest.mark.parametrize("mode", ["exact", "named"])
def test_decomposition(key, mode):
    op, draw, agreed = OPS[key], oracle.draw_for(key), 0
    for real in (CASES[key](draw) for _ in range(TRIALS)):
        if isinstance(wanted := oracle.run(op, after := oracle.copied(real)), Exception):
            continue
        if op.name == "argsort" and np.unique(real.operands[0]).size < np.size(real.operands[0]):
            continue  # NumPy leaves the order of ties open
        if op.name == "searchsorted" and not np.array_equal(np.sort(real.operands[0]), real.operands[0]):
            continue  # and the answer for an array that is not sorted
        if ".fft." in key and getattr(real.operands[0], "dtype", None) == np.float16:
            continue  # it scales in half precision, though the result has single
        graph, arrays = as_graph(op, real)
        try:
            program = lowered(graph, *map(oracle.Abstraction(mode, draw), arrays))
        except anfer.AnferError:
            continue
        try:
            assert_close((oracle.quietly(program, *arrays), held(real)), (wanted, held(after)), exact_types=False)
        except Exception as error:
            error.add_note(f"{real}\n{program}")
            raise
        agreed += 1
    assert agreed or (op.name.endswith("cross") and mode == "named")  # which needs to know how many components
