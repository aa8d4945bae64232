"""Text IR is refused with an `AnferError`, or can be printed, optimized and emitted."""

import numpy as np
import pytest

import anfer
from tests.ir_text.mutations import is_refused, mutant


@pytest.mark.filterwarnings("ignore")
def test_mutated_texts():
    assert {is_refused(mutant(seed)) for seed in range(500)} == {False, True}


@pytest.mark.parametrize(
    "application",
    [
        "operator.mul(x)",
        "operator.mul(x, x, x)",
        "doubtful(operator.mul(x))",
        "operator.neg(x, axis=1)",
        "numpy.tril()",
        "ndarray.sum()",
        "ndarray.reshape(x, (), 2)",
        "tuple_getitem(x)",
        "make_slice(1, 2)",
        "make_dict(x)",
        "format_value(x, 'z', '')",
        "unpack(x, x)",
        "load_global(x)",
        "list_spread(x, **('**',))",
    ],
)
def test_wrong_operands_are_refused_at_their_line(application):
    with pytest.raises(anfer.AnferError, match=r":4:.* cannot take the operands"):
        anfer.parse_ir(f"anfer_ir(1)\n\ndef main(x: f64[3]):\n    y: f64[3] = {application}\n    return_(y)\n")


@pytest.mark.parametrize(
    "application",
    ["numpy.zeros(3, 3)", "numpy.sum(x, axis=4)", "numpy.swapaxes(x, 0, 4)", "numpy.moveaxis(x, 'a', 0)"],
)
def test_wrong_attributes_fail_only_when_the_program_runs(application):
    program = anfer.parse_ir(f"anfer_ir(1)\n\ndef main(x: f64[3]):\n    y: f64[3] = {application}\n    return_(y)\n")
    with pytest.raises((TypeError, ValueError)):
        program(np.ones(3))


def test_a_subarray_dtype_reads_back():
    program = anfer.optimize(lambda: np.full(2, 1.0, np.dtype((float, 3))))
    assert anfer.parse_ir(str(program))().shape == (2, 3)


def test_a_loop_whose_only_break_is_folded_away():
    text = """anfer_ir(1)
def main(n: int):
    def body(k: int):
        def then():
            yield_()
        def otherwise():
            break_(k)
        cond(True)[then, otherwise]
        continue_(k)
    last: int
    [last] = loop(n)[body]
    return_(last)
"""
    assert not is_refused(text)
