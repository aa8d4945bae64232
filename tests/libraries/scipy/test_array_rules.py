"""Every rule of SciPy's functions of arrays, against the function itself."""

import importlib
import inspect

import numpy as np
import pytest

from anfer.ir.primitive import Primitive
from anfer.libraries import members_around
from tests.libraries.scipy.array_calls import CALLS
from tests.libraries.scipy.sweep import judge

TRIALS = 6
RULES = [
    (module, path.rpartition(".")[2])
    for module in CALLS
    for path, member in members_around(f"scipy.{module}").items()
    if path.rpartition(".")[0] == f"scipy.{module}" and isinstance(member, Primitive)
]


def parts_of(module, name):
    """The rule, the real function, and the arguments to try."""
    function = getattr(importlib.import_module(f"scipy.{module}"), name)
    calls = [call for names, listed in CALLS[module].items() if name in names.split() for call in listed]
    if isinstance(function, np.ufunc):
        operands = ", ".join(f"one({array}, {array}, V, 2, 0.5, 1j)" for array in "ABCA"[: function.nin])
        calls = [operands, ", ".join(["V"] * function.nin) + ", out=W" * (function.nout == 1)]
    return members_around(f"scipy.{module}")[f"scipy.{module}.{name}"], function, calls


@pytest.mark.parametrize(("module", "name"), RULES)
def test_rule(module, name):
    op, function, calls = parts_of(module, name)
    known = [judge(op, function, call, f"{name}{trial}") for call in calls for trial in range(TRIALS)]
    assert any(known) or any(judge(op, function, call, trial) for call in calls for trial in range(200))


@pytest.mark.parametrize(("module", "name"), RULES)
def test_parameters_are_the_real_ones(module, name):
    op, function, _ = parts_of(module, name)
    if isinstance(function, np.ufunc):
        assert len(op.schema.operands) == function.nin
        return
    real = inspect.signature(function).parameters
    positional = [p.name for p in real.values() if p.kind is p.POSITIONAL_OR_KEYWORD]
    takes_more = any(p.kind is p.VAR_KEYWORD for p in real.values())
    assert list(op.schema.positional) == positional[: len(op.schema.positional)] or not positional
    assert takes_more or op.schema.defaults.keys() <= real.keys()
