"""Every NumPy op's rule, effects and `raises`, against NumPy itself. `oracle.py` describes the tables."""

import numpy as np
import pytest

from anfer.analysis import ranks
from anfer.analysis.lattice.sizes import Expression
from anfer.analysis.reporting.faults import Fault, Lesson, Unknown
from tests.ops import oracle

TRIALS = 40
NO_NUMERIC_LOOP = {"numpy.isnat", "numpy.isnat.at", "numpy.ldexp.accumulate", "numpy.ldexp.reduceat"}
OPS, CASES, LOOSE = oracle.numpy_ops(), oracle.generators(), oracle.loose_keys()


def test_every_op_has_an_entry():
    assert sorted(OPS.keys() - CASES.keys()) == []


@pytest.mark.parametrize("key", [key for key in OPS if key in CASES])
def test_op_agrees_with_numpy(key):
    op, draw = OPS[key], oracle.draw_for(key)
    raised, foretold, successes = set(), set(), 0
    for _ in range(TRIALS):
        before = CASES[key](draw)
        after = oracle.copied(before)
        outcome = oracle.run(op, after)
        if isinstance(outcome, Exception):
            raised.add(type(outcome))
        else:
            successes += 1
        for mode in ("exact", "named", "vague", "vague", "identified", "last"):
            abstraction = oracle.Abstraction(mode, draw)
            typed = before.with_operands([abstraction(operand) for operand in before.operands])
            strict = mode == "exact" and not before.loose and key not in LOOSE
            try:
                fault = check_rule(op, typed, outcome, abstraction, strict)
                if fault is None and not isinstance(outcome, Exception):
                    check_effects(op, typed, before, after, outcome)
            except Exception as error:
                error.add_note(f"{key}{typed.args} {typed.kwargs}\nreal: {before}\nNumPy gave {outcome!r}")
                raise
            if isinstance(fault, Fault) and mode == "exact":
                foretold.add(fault.exception)
    assert successes or key in NO_NUMERIC_LOOP, "the generator gives no call that works"
    if key == "numpy.size" and IndexError in raised:  # older NumPy raises the base class of AxisError
        raised.add(np.exceptions.AxisError)
    assert all(any(issubclass(real, ours) for real in raised) for ours in foretold), (foretold, raised)


def check_rule(op, typed, outcome, abstraction, strict):
    """Gives the rule's `Fault` or `Unknown`, if any."""
    failed = isinstance(outcome, Exception)
    try:
        inferred, _ = ranks.infer(
            lambda types: (typed.with_operands(types).to(op.abstract_eval), False), typed.operands
        )
    except Lesson as lesson:
        ((name, size),) = lesson.solution.items()
        assert failed or abstraction.is_size(size, abstraction.names[name]), f"false lesson: {name} is {size}"
        return lesson
    except Fault as fault:
        # A name is rigid: it clashes even with the size that it happens to have.
        rigid = abstraction.mode == "named" and any(isinstance(size, Expression) for size in fault.sizes)
        assert failed or rigid, f"false fault: {fault}"
        return fault
    except Unknown as unknown:
        assert not strict, f"not modelled: {unknown}"
        return unknown
    if failed:
        assert not strict, f"missed fault: inferred {inferred}"
        assert op.raises(typed.operands), "it raised, but is declared not to"
    else:
        assert abstraction.describes(inferred, outcome), f"wrong type: {inferred}"
        assert oracle.is_exact(inferred) or not strict, f"vague type: {inferred}"
    return None


def check_effects(op, typed, before, after, outcome):
    declared = oracle.effects(op, typed.operands, typed.kwargs)
    results = oracle.arrays_in(outcome)
    for position, (old, new) in enumerate(zip(before.operands, after.operands)):
        for was, array in zip(oracle.arrays_in(old), oracle.arrays_in(new)):
            if was.tobytes() != array.tobytes():
                assert position in declared.writes, f"it writes operand {position}"
            if any(result is array or np.shares_memory(result, array) for result in results):
                assert position in declared.aliases, f"the result aliases operand {position}"
