"""Holds a lowered program against the function that it was made from."""

import numpy as np
import pytest

import anfer
from anfer.ir import core
from anfer.ir.traits import Trait
from anfer.ir.verify import verify
from anfer.ops import array

M = np.arange(12.0).reshape(3, 4) - 4
STRUCTURE = {core.cond, core.loop, core.for_each, core.make_tuple, core.tuple_getitem, *core.EXITS}


def case(cases):
    return lambda function: cases.append(function) or function


def named(functions):
    return pytest.mark.parametrize("function", functions, ids=lambda function: function.__name__)


def lowered(function, *args, build=anfer.specialize):
    program = anfer.lower(build(function, *args))
    verify(program.graph)
    for node in program.graph.walk():
        assert node.primitive in array.operations() or node.primitive in STRUCTURE or is_at_boundary(node), node
    return program


def is_at_boundary(node):
    """Whether it takes an argument apart, or puts the result together."""
    moves = not {Trait.MOVES, Trait.CONTAINER, Trait.IDENTITY}.isdisjoint(node.primitive.traits)
    makes_record = node.primitive is core.call and isinstance(getattr(node.args[0], "value", None), type)
    return moves or makes_record or node.primitive.name in ("setattr", "setitem")


def assert_close(got, wanted, exact_types=True):
    """Where the class of a number depends on the path, the lowered program gives the widest."""
    is_number = isinstance(wanted, int | float | complex | np.generic | np.ndarray)
    is_alike = type(got).__qualname__ == type(wanted).__qualname__  # the two may come from copies of one module
    assert is_alike or (is_number and not exact_types), f"{got!r} is not of the class of {wanted!r}"
    if is_number:
        got, wanted = np.asarray(got), np.asarray(wanted)
        assert got.shape == wanted.shape and (got.dtype == wanted.dtype or not (exact_types or got.ndim))
        tolerance = 30 * np.finfo(wanted.dtype).resolution ** 0.9 if wanted.dtype.kind in "fc" else 0
        if tolerance:
            np.testing.assert_allclose(got, wanted, rtol=tolerance, atol=tolerance)
        else:
            np.testing.assert_array_equal(got, wanted)
    elif isinstance(wanted, tuple | list):
        for pair in zip(got, wanted, strict=True):
            assert_close(*pair, exact_types)
    elif isinstance(wanted, dict):
        assert_close(list(got.items()), list(wanted.items()), exact_types)
    elif hasattr(wanted, "__dict__") and not callable(wanted):
        assert_close(vars(got), vars(wanted), exact_types)
    elif not (callable(wanted) or isinstance(wanted, np.random.Generator)):
        assert got == wanted


def assert_behaves_alike(program, function, make_args, exact_types=True):
    """The result, and the arguments afterwards."""
    ours, theirs = make_args(), make_args()
    with np.errstate(all="ignore"):
        assert_close((program(*ours), ours), (function(*theirs), theirs), exact_types)


def assert_refused_at_the_mark(function, *args):
    """Gives the message."""
    with pytest.raises(anfer.AnferError, match="cannot lower") as caught:
        lowered(function, *args)
    (diagnostic,) = caught.value.diagnostics
    assert diagnostic.span.source.text.splitlines()[diagnostic.line - 1].endswith("# refused")
    return diagnostic.message
