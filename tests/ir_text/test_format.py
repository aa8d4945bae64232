"""Text IR: the stored format, and what the reader and the verifier refuse."""

import random

import numpy as np
import pytest

import anfer
from anfer.ir_text import read_ir, show_ir

# As format 1 was first written. Every release must go on reading it.
FORMAT_1 = """\
anfer_ir(1)

data: object['ValueError'] = imported('builtins', 'ValueError')
SCALE: f64[2] = array('float64', (2,), 'C', 'AAAAAAAA8D8AAAAAAAAAQA==')

def main(x: f64[B, 2], n: int):
    v1: range[0, int, 1] = builtins.range(n)
    def body(i: int, x_1: f64[B, 2]):
        v2: bool = operator.gt(i, 5)
        def then():
            raise_(program.data)
        def otherwise():
            yield_()
        cond(v2)[then, otherwise]
        x_2: f64[B, 2] = call(program.step, x_1)
        continue_(x_2)
    x_3: f64[B, 2]
    [x_3] = for_each(v1, x)[body]
    v3: f64[2] = ndarray.sum(x_3, axis=0)
    v4: (f64[2], float, -0.0) = make_tuple(v3, float('inf'), -0.0)
    return_(v4)

def step(x: f64[B, 2]):
    v1: f64[B, 2] = operator.mul(x, program.SCALE)
    return_(v1)
"""


CANONICAL = FORMAT_1.replace("ndarray.sum", "numpy.sum").replace("operator.mul", "numpy.multiply")


def test_format_1_reads_prints_and_runs():
    assert show_ir(read_ir(FORMAT_1)) == show_ir(read_ir(CANONICAL)) == CANONICAL
    total, *rest = anfer.parse_ir(FORMAT_1)(np.ones((3, 2)), 2)
    assert (total.tolist(), rest) == ([3, 12], [np.inf, -0.0])


def test_text_saved_on_windows_reads_the_same():
    assert show_ir(read_ir("\ufeff" + FORMAT_1.replace("\n", "\r\n"))) == CANONICAL


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("anfer_ir(1)", "anfer_ir(9)", "format 9"),
        ("anfer_ir(1)", "", "not text IR"),
        ("operator.gt", "operator.huh", "not a primitive"),
        ("continue_(x_2)", "continue_()", "needs 1 values"),
        ("continue_(x_2)", "yield_(x_2)", "ends with yield"),
        ("ndarray.sum(x_3", "ndarray.sum(x_2", "not defined"),
        ("    return_(v1)\n", "", "does not end with an exit"),
        ("[then, otherwise]", "[then]", "needs 2 regions"),
        ("program.step, x_1", "program.step", "takes 1 operands"),
        ("v3: f64[2]", "v3: f65[2]", "not a type"),
        ("(2,), 'C'", "(3,), 'C'", "bad constant"),
        ("'builtins'", "'os; x'", "cannot be imported"),
        ("float('inf')", "print('ran')", "not a constant"),
    ],
)
def test_flawed_text_names_its_cause(old, new, cause):
    with pytest.raises(anfer.AnferError, match=cause):
        read_ir(FORMAT_1.replace(old, new))


@pytest.mark.parametrize(
    ("read", "text"),
    [(read_ir, FORMAT_1), (anfer.spec, "(f32[B, min(T, 2) // 3], {'w': list[int | None]}) -> i8[...]")],
)
def test_damaged_text_gives_a_result_or_our_error(read, text):
    pick, refused = random.Random(0), 0
    pieces = [*"()[]{},:.=*-_'0\n ", "None", "1e999", "v1", "x", "program.main", "capture(0)", "\0", "lambda: 0"]
    for _ in range(1500):
        start = pick.randrange(len(text))
        try:
            read(text[:start] + pick.choice(pieces) + text[start + pick.choice([0, 1, 2, 4, 30]) :])
        except anfer.AnferError:
            refused += 1
    assert 500 < refused < 1500
