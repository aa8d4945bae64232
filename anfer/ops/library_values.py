"""What the code of a description asks about its arguments, and the results that several libraries give."""

from __future__ import annotations

import numpy as np

from anfer.analysis.context import RuleContext
from anfer.analysis.lattice.functions import Closure, Partial
from anfer.analysis.lattice.order import join
from anfer.analysis.lattice.values import (
    ANY,
    BOOL,
    FLOAT,
    NONE,
    Array,
    Const,
    Value,
    boolean,
    members,
    tuple_of,
)
from anfer.ir.traits import Trait
from anfer.ops.libraries import intrinsic
from anfer.ops.numpy.common.operands import any_array, without_text
from anfer.ops.python.library import world_of


@intrinsic
def outline(value: Value) -> Value:
    """The array that a library makes of an argument. Texts, and what is unknown, give one of unknown dtype."""
    return any_array(without_text(value))


outline.traits |= {Trait.ARRAY_LIKES}


@intrinsic
def has_rank(value: Value) -> Value:
    """Whether the analysis knows that it is an array, and of which rank."""
    return boolean(all(type(each) is Array and each.shape is not None for each in members(value)))


@intrinsic
def is_known(context: RuleContext, value: Value) -> Value:
    """Whether the analysis knows its class."""
    return boolean(all(context.load(each) is not ANY for each in members(value)))


@intrinsic
def is_checking(context: RuleContext) -> Value:
    """Whether only errors are wanted. The usual run may then stand for all, which a type must not assume."""
    return boolean(getattr(world_of(context), "lenient", False))


@intrinsic
def maybe(context: RuleContext) -> Value:
    """A test that goes either way. `while maybe():` repeats a callback any number of times."""
    return BOOL


@intrinsic
def some_number() -> Value:
    """A Python `float` or a float64, between which libraries change from version to version."""
    return join(FLOAT, Array(np.dtype(float), (), True))


@intrinsic
def parameters_of(context: RuleContext, function: Value) -> Value:
    """The names of a function's positional parameters. None if they are not known, or there may be any number."""
    bound = 0
    if type(function) is Partial and function.method:
        function, bound = function.callee, 1
    if type(function) is not Closure or function.graph.abandoned:
        return NONE
    signature = function.graph.signature
    if signature is None or signature.rest:
        return NONE
    return tuple_of(*map(Const, signature.positional[bound:]))
