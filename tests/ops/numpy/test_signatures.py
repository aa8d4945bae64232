"""Each modelled function is called in every spelling of its parameters. What the library takes is never an error."""

import itertools
import warnings

import numpy as np
import pytest

import anfer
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


METHODS = [key for key, op in OPS.items() if key.startswith("ndarray.") and hasattr(op.run, "__wrapped__")]
KEYWORDS = "axis dtype out keepdims where initial other b indices values v kth repeats value decimals order"


def numpy_takes(name, count, keywords):
    """Whether any of a few arguments make the call succeed. NumPy's published signatures are not always right."""
    for values in itertools.product([None, 0, "C", [0]], repeat=min(count + len(keywords), 3)):
        values = [*values, *[values[-1] if values else None] * count]
        try:
            with warnings.catch_warnings(action="ignore"):
                getattr(np.zeros((1, 1), int), name)(*values[:count], **dict(zip(keywords, values[count:])))
        except (TypeError, ValueError, IndexError):
            continue
        return True
    return False


@pytest.mark.parametrize("key", [key for key in METHODS if key != "ndarray.tofile"])
def test_a_method_is_refused_no_arguments_that_numpy_takes(key):
    op = OPS[key]
    for count, keywords in itertools.product(range(8), [[], *([each] for each in KEYWORDS.split())]):
        call = [None] * (count + 1), dict.fromkeys(keywords)
        if rules.misfit(op.run, *call) and rules.misfit(op.abstract_eval, *call) and (count < 3 or not keywords):
            assert not numpy_takes(key.removeprefix("ndarray."), count, keywords), (count, keywords)


UNPUBLISHED = {
    "conj": lambda z: (z.conj(z), z),
    "any": lambda z: z.any(0, None, None, True),
    "all with out": lambda z: (z.all(0, None, out := np.zeros(2, bool)), out),
    "any with a dtype": lambda z: z.any(0, dtype=bool),
    "choose": lambda z: np.array([0, 3]).choose(*z, *z),
    "partition": lambda z: (z.partition(kth=1), z),
}


@pytest.mark.parametrize("name", UNPUBLISHED)
def test_a_method_takes_more_than_its_signature_tells(name):
    z = np.array([[3j, 1], [2, 1j]])
    program = anfer.optimize(UNPUBLISHED[name], z)
    for each in (program, anfer.parse_ir(str(program))):
        assert repr(each(z.copy())) == repr(UNPUBLISHED[name](z.copy()))


@pytest.mark.parametrize("use", [lambda x: x.dot(2), lambda x: x.argpartition(0), lambda x: x.mT])
def test_a_scalar_lacks_some_members_of_an_array(use):
    with pytest.raises(anfer.AnferError, match="has no attribute"):
        anfer.infer(use, np.float32(2))


def test_text_keeps_the_method_that_a_scalar_may_lack():
    program = anfer.parse_ir(str(anfer.optimize(lambda x, n: x.sum(tuple(range(n))).dot(2), np.ones(2), 0)))
    assert program(np.ones(2), 0).tolist() == [2, 2]
    with pytest.raises(AttributeError):
        program(np.ones(2), 1)


ODD_OPTIONS = {
    "a bool axis": lambda x: x.sum(True),
    "among the axes": lambda x: np.max(x, (0, True)),
    "of a scan": lambda x: np.cumsum(x, True),
    "one that is taken": lambda x: np.flip(x, True),
    "keepdims of None": lambda x: x.sum(keepdims=None),
    "keepdims of a float": lambda x: x.sum(0, keepdims=1.0),
}


@pytest.mark.parametrize("name", ODD_OPTIONS)
def test_an_option_that_numpy_may_refuse_keeps_its_handler(name):
    use = ODD_OPTIONS[name]

    def guarded(x):
        try:
            return use(x).tolist()
        except TypeError:
            return "refused"

    x = np.arange(6.0).reshape(2, 3)
    assert anfer.optimize(guarded, x)(x) == guarded(x)
