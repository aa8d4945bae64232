"""Each modelled function is called in every spelling of its parameters. What the library takes is never an error."""

import pytest

from anfer.analysis import rules
from anfer.analysis.reporting.faults import Fault, Unknown
from tests.ops import oracle
from tests.ops.spellings import respelled

TRIALS = 4
OPS, CASES = oracle.numpy_ops(), oracle.generators()


@pytest.mark.parametrize("key", [key for key in OPS if not key.startswith("anfer.")])
def test_every_spelling_that_numpy_takes_is_accepted(key):
    op, draw = OPS[key], oracle.draw_for(key)
    abstraction = oracle.Abstraction("exact", draw)
    for given in (CASES[key](draw) for _ in range(TRIALS)):
        if isinstance(oracle.run(op, oracle.copied(given)), Exception):
            continue
        for args, kwargs in respelled([op.run, op.abstract_eval], given.args, given.kwargs):
            real = oracle.Call(args, kwargs)
            if isinstance(outcome := oracle.run(op, oracle.copied(real)), Exception):
                continue
            try:
                inferred, _ = rules.infer(op, [abstraction(each) for each in real.operands], tuple(kwargs))
            except Unknown:
                continue
            except Fault as fault:
                pytest.fail(f"{real}: {fault}")
            assert abstraction.describes(inferred, outcome), real
