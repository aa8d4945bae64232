"""Python's operators on arrays, against the real ones."""

import copy
import operator

import numpy as np
import pytest

from anfer.analysis.lattice.values import abstract
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import always
from anfer.ops.numpy.pointwise.operators import BINARY, UNARY, array_operator, in_place, operator_may_fail
from tests.ops import oracle

IN_PLACE = ["+", "-", "*", "/", "//", "%", "**", "&", "|", "^", "<<", ">>"]
PYTHON_OPERANDS = [2, -1, 300, 0.5, 2.0, 1j, True, None, "a", [1, 2], (1.5,)]


def real_operator(symbol, count):
    if symbol.isalpha():
        return {"abs": abs, "divmod": divmod}[symbol]
    return eval(f"lambda a, b: a {symbol} b" if count == 2 else f"lambda a: {symbol}a")


def operands(d):
    array = d.array()
    other = d.operand(d.partner(array.shape)) if d.chance() else d.pick(*PYTHON_OPERANDS)
    return d.pick(array, array[()]), other


def check(d, rule, real, given, may_fail):
    try:
        outcome = oracle.quietly(real, *copy.deepcopy(given))
    except Exception as error:
        outcome = error
    for mode in ("exact", "vague"):
        abstraction = oracle.Abstraction(mode, d)
        types = [abstraction(each) for each in given]
        try:
            inferred = rule(*types)
        except Fault:
            assert isinstance(outcome, Exception), given
        except Unknown:
            assert mode == "vague" or any(each is None or isinstance(each, str) for each in given), given
        else:
            holds = may_fail(types) if isinstance(outcome, Exception) else abstraction.describes(inferred, outcome)
            assert holds, (given, types, inferred, outcome)


@pytest.mark.parametrize(("symbol", "count"), [*((each, 2) for each in BINARY), *((each, 1) for each in UNARY)])
def test_operator(symbol, count):
    d, real = oracle.draw_for(symbol), real_operator(symbol, count)
    for _ in range(300):
        given = operands(d)[:count][:: d.pick(1, -1)]
        check(d, lambda *types: array_operator(symbol, *types), real, given, lambda x: operator_may_fail(symbol, x))


@pytest.mark.parametrize("symbol", IN_PLACE)
def test_in_place(symbol):
    names = "add sub mul truediv floordiv mod pow and or xor lshift rshift"
    d, real = oracle.draw_for(symbol), getattr(operator, "i" + names.split()[IN_PLACE.index(symbol)])
    for _ in range(200):
        target, other = operands(d)
        given = np.asarray(target), other
        check(d, lambda *types: in_place(symbol, *types), real, given, always)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64, np.complex128])
@pytest.mark.parametrize(("symbol", "count"), [("**", 2), ("*", 2), ("/", 2), ("abs", 1)])
def test_folded_operator_has_the_operators_bits(symbol, count, dtype):
    rng, real = np.random.default_rng(0), real_operator(symbol, count)
    for parts in rng.uniform(0.1, 3, (200, count, 2)):
        given = [dtype(complex(*pair) if issubclass(dtype, np.complexfloating) else pair[0]) for pair in parts]
        assert array_operator(symbol, *map(abstract, given)) is abstract(real(*given))
