"""Calling a primitive's `abstract_eval` or `stateful_eval` rule."""

import inspect
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from anfer import limits
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.values import ANY, Union, Value, members
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir import core
from anfer.ir.primitive import Primitive
from anfer.ir.schema import split_keywords

T = TypeVar("T")
# A failed application gives `NEVER`, and so does any other that gets it as an operand. These run all the same and
# store it, so that reading the variable later is not a second error.
STORES_NEVER = frozenset({core.store_global, core.cell_set, core.make_cell})


def infer(primitive: Primitive, types: Sequence[Value], keywords: tuple[str, ...]) -> tuple[Value, bool]:
    """The join of the rule's answers over the members of unions, and whether it failed for some."""
    if Union not in map(type, types):
        return call_rule(primitive, primitive.abstract_eval, (), types, keywords), False
    options = [members(value) for value in types]
    if math.prod(map(len, options)) > limits.UNION_CASES:
        options = [members(join_all([value], keep=1)) for value in types]
    if math.prod(map(len, options)) > limits.UNION_CASES:
        raise Unknown("too many combinations of types")
    results: list[Value] = []
    faults: list[Fault] = []
    for case in itertools.product(*options):
        try:
            results.append(call_rule(primitive, primitive.abstract_eval, (), case, keywords))
        except Fault as fault:
            faults.append(fault)
    if not results:
        raise faults[0]
    joined = join_all(results)
    return joined, bool(faults) or joined is ANY


def call_rule(
    primitive: Primitive,
    rule: Callable[..., T] | None,
    leading: tuple[Any, ...],
    operands: Sequence[Value],
    keywords: tuple[str, ...],
) -> T:
    if rule is None:
        raise Unknown(f"{primitive.name} has no inference rule")
    positional, named = split_keywords(operands, keywords)
    try:
        return rule(*leading, *positional, **named)
    except TypeError:
        if misfit(rule, (*leading, *positional), named) is None:
            raise
    if problem := misfit(primitive.run, positional, named):
        raise Fault(TypeError, "arity", f"{primitive.name}() cannot take these arguments: {problem}")
    raise Unknown(f"this form of {primitive.name}() is not modelled")


def misfit(function: Any, positional: Sequence[Any], named: dict[str, Any]) -> str | None:
    """Why the function cannot take these arguments. None if it can, or has no signature."""
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return None
    try:
        signature.bind(*positional, **named)
    except TypeError as error:
        return str(error)
    return None
