"""An operand of unknown class, in every place of every NumPy op. Whatever the rule still claims must hold."""

import contextlib
import inspect

import numpy as np
import pytest

from anfer.analysis.lattice.values import ANY, Array, inside
from anfer.analysis.reporting.faults import Fault, Unknown
from tests.ops import oracle

TRIALS = 6
OPS, CASES = oracle.numpy_ops(), oracle.generators()
PLAIN = "array asarray ascontiguousarray asfortranarray asarray_chkfinite zeros ones empty arange eye"
TAKEN_OVER = object()


class Wrapper:
    """Converts to an array and wraps results, as a pandas object does."""

    def __init__(self, data):
        self.data = np.asarray(data)

    def __array__(self, dtype=None, copy=None):
        return np.array(self.data, dtype)

    def __array_wrap__(self, array, context=None, return_scalar=False):
        return TAKEN_OVER


class Duck(Wrapper):
    """Takes over every call that NumPy offers it, as a Dask or Pint array does."""

    def __array_function__(self, function, types, args, kwargs):
        return TAKEN_OVER

    def __array_ufunc__(self, ufunc, method, *inputs, **kwargs):
        return TAKEN_OVER


DATA = (np.ndarray, np.generic, list, tuple, *oracle.NUMBERS)
FOREIGN = (np.ma.array, np.matrix, Wrapper, Duck)

# Given a matrix for a seed, NumPy recurses over its rows until the C stack overflows.
SEEDED = {f"numpy.random.{name}" for name in ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64", "SeedSequence")}
SEEDED.add("numpy.random.default_rng")


class Abstraction(oracle.Abstraction):
    def __call__(self, real):
        return ANY if type(real) in (np.ma.MaskedArray, np.matrix, Wrapper, Duck) else super().__call__(real)

    def describes(self, value, real):
        exact = not isinstance(value, Array) or type(real) is np.ndarray or isinstance(real, np.generic)
        return exact and super().describes(value, real)


def disguises(operand, foreign):
    """The operand as a foreign object, and with each of its first items as one."""
    if isinstance(operand, list | tuple):
        for at, item in enumerate(operand[:2]):
            yield from (type(operand)([*operand[:at], new, *operand[at + 1 :]]) for new in disguises(item, foreign))
    try:
        if isinstance(operand, DATA) and np.asarray(operand).dtype.kind in "biufc":
            yield oracle.quietly(foreign, operand)
    except ValueError:  # it is ragged, or has too many axes for a matrix
        pass


def foreign_calls(key, real):
    """Calls with one foreign operand: in place of a given one, or for a parameter that was left out."""
    has_receiver = not key.startswith("numpy.")  # the rule is chosen by its class
    for position in range(has_receiver, len(real.operands)):
        for foreign in [each for each in FOREIGN if each is not np.matrix or key not in SEEDED]:
            for new in disguises(oracle.copied(real).operands[position], foreign):
                operands = oracle.copied(real).operands
                yield real.with_operands([*operands[:position], new, *operands[position + 1 :]])
    signature = inspect.signature(OPS[key].abstract_eval)
    for name in list(signature.parameters)[len(real.args) :]:
        if name not in real.kwargs:
            yield oracle.call(*oracle.copied(real).args, **oracle.copied(real).kwargs, **{name: Duck(1)})


@pytest.mark.parametrize("key", [key for key in OPS if not key.startswith("anfer.")])
def test_rule_holds_for_an_unknown_operand(key):
    op, draw = OPS[key], oracle.draw_for(key)
    abstraction = Abstraction("exact", draw)
    for real in (each for _ in range(TRIALS) for each in foreign_calls(key, CASES[key](draw))):
        typed = real.with_operands([abstraction(operand) for operand in real.operands])
        try:
            inferred = typed.to(op.abstract_eval)
        except (Unknown, Fault, TypeError):
            continue
        if not isinstance(outcome := oracle.run(op, real), Exception):
            assert abstraction.describes(inferred, outcome), f"{typed} gives {type(outcome)}, not {inferred}"


@pytest.mark.parametrize("key", PLAIN.split())
def test_function_that_always_makes_a_plain_array_says_so(key):
    assert all(isinstance(part, Array) for part in inside(OPS[f"numpy.{key}"].abstract_eval(ANY)))


@pytest.mark.parametrize(
    "key", [key for key, op in OPS.items() if "dtype" in inspect.signature(op.abstract_eval).parameters]
)
def test_unknown_dtype_may_add_axes(key):
    op, draw = OPS[key], oracle.draw_for(key)
    abstraction = Abstraction("exact", draw)
    for _ in range(TRIALS):
        real = CASES[key](draw)
        outcome = oracle.run(op, oracle.call(*real.args, **real.kwargs | {"dtype": ("f4", (2,))}))
        if not isinstance(outcome, Exception):
            named = {name: abstraction(operand) for name, operand in real.kwargs.items()} | {"dtype": ANY}
            with contextlib.suppress(Unknown):
                assert abstraction.describes(op.abstract_eval(*map(abstraction, real.args), **named), outcome)
