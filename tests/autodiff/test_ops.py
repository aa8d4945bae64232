"""Every op's gradient through the real transform, at first and second order."""

import numpy as np
import pytest

import anfer
from anfer.ir.primitive import BY_KEY
from anfer.ops.nests import leaves
from tests.ops import oracle
from tests.ops.numpy.test_gradients import has_rule, is_smooth

CALLS = 1  # for each op; tests/ops tries the rules themselves on many more
COARSE = {"numpy.float16", "numpy.float32"}  # too coarse for differences
OPS = oracle.numpy_ops()
CASES = oracle.generators() | oracle.generators("SMOOTH")


def test_every_op_of_real_floats_has_a_rule_or_a_reason():
    ours = [op for key, op in BY_KEY.items() if key.startswith(("numpy.", "ndarray.", "anfer.")) and op.abstract_eval]
    assert [op.key for op in ours if not (op.gradient.rules or op.gradient.reason)] == []


def as_function(op, real, chosen):
    """The op as a function of the chosen operands. The others are constants to the analysis."""
    operands, count, keywords = tuple(real.operands), len(real.args), tuple(real.kwargs)
    places = tuple(chosen.index(i) if i in chosen else None for i in range(len(operands)))

    def pick(variables, i):
        return operands[i] if places[i] is None else variables[places[i]]

    def gathered(variables, i):
        return () if i == len(operands) else (pick(variables, i), *gathered(variables, i + 1))

    def named(row, i):
        return {} if i == len(keywords) else {keywords[i]: row[i], **named(row, i + 1)}

    def function(*variables):
        row = gathered(variables, 0)
        return op(*row[:count], **named(row[count:], 0))

    return function


def is_usable(key, real, out, point):
    """Whether it is a call that only reads float64 operands, at a point where it is twice differentiable."""
    if isinstance(out, Exception) or not point or not is_smooth(out) or real.kwargs.get("copy") is False:
        return False
    has_slices = any(type(part) is slice for operand in point if type(operand) is tuple for part in operand)
    is_singular = "std" in key and not np.all(out)
    only_floats = all(np.asarray(leaf).dtype == float for leaf in leaves(point, point))
    return only_floats and real.kwargs.get("out") is None and not has_slices and not is_singular


@pytest.mark.parametrize("key", [key for key, op in OPS.items() if op.gradient.rules and key in CASES.keys() - COARSE])
def test_op(key):
    op, draw, checked = OPS[key], oracle.draw_for(key, smooth=True), 0
    for _ in range(100):
        real = CASES[key](draw)
        names = [*range(len(real.args)), *real.kwargs]
        chosen = [i for i, name in enumerate(names) if has_rule(op, name) and is_smooth(real.operands[i])]
        point = [real.operands[i] for i in chosen]
        if not is_usable(key, real, oracle.run(op, oracle.copied(real)), point):
            continue
        try:
            function = as_function(op, real, chosen)
            oracle.quietly(anfer.check_grads, function, point, order=2, eps=1e-7, rtol=1e-3, atol=1e-4)
        except Exception as error:
            if real.loose and "[unknown-code]" in str(error):  # the analysis does not model this call
                continue
            error.add_note(f"{key}: {real}")
            raise
        if (checked := checked + 1) == CALLS:
            return
    assert checked, "the generator gives no call that can be differentiated"
