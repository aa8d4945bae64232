"""A call of a `Program` in analysed code.

It is followed if the types prove that the arguments fit the program's signature. Otherwise it stays a call of unknown
code, and the program checks them when it runs.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING

from anfer.analysis.calls.evaluators import prepare
from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.order import includes
from anfer.analysis.lattice.values import ANY, Value
from anfer.analysis.machine import machine_of
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.services.assumptions import front_end, made_once
from anfer.analysis.services.variables import first_value
from anfer.frontend.live.objects import LiveWorld
from anfer.ir import core
from anfer.ir.errors import AnferError
from anfer.ir.graph import Node, functions
from anfer.ir.primitive import OPAQUE, Primitive
from anfer.ir.schema import split_keywords
from anfer.runtime.reanalysis import match_arguments, untyped_copy
from anfer.runtime.state import LastingState

if TYPE_CHECKING:
    from anfer.runtime.program import Program


def primitive_of(program: Program) -> Primitive:
    name = program.graph.name
    return Primitive(name, name, program, elaborate=functools.partial(_call, program), splits=(), effects=OPAQUE)


def _call(program: Program, context: RuleContext, operands: Sequence[Node], keywords: Keywords) -> Step[Node]:
    try:
        args = program.bind(*split_keywords(operands, keywords))
    except AnferError as error:
        raise Fault(AnferError, "arity", error.diagnostics[0].message) from None
    if not _surely_fit(context, program, [context.export(arg.type) for arg in args]):
        raise Unknown(f"the arguments of the program {program.graph.name} are not known to fit its signature")
    if program.original is not None:
        function, names = program.original
        return context.call(context.constant(function), args, names)
    if not _stands_alone(context, program):
        raise Unknown(f"the rewritten program {program.graph.name} shares state with the code around it")
    graph = made_once(context, program, lambda: untyped_copy(program))
    prepare(context, graph)
    return context.call(context.node_for(Closure(graph)), args)


def _surely_fit(context: RuleContext, program: Program, given: Sequence[Value]) -> bool:
    """Raises `Fault` if they cannot."""
    declared = [_adopted(context, parameter.type or ANY) for parameter in program.graph.parameters]
    matcher = match_arguments(program.graph.name, declared, given, AnferError)
    if not all(sizes.less(0, matcher.solution.get(name, sizes.UNKNOWN)) for name in matcher.generic):
        return False
    return all(wanted is ANY or includes(matcher.instantiate(wanted), found) for wanted, found in zip(declared, given))


def _adopted(context: RuleContext, value: Value) -> Value:
    """The type with this analysis's own values for the user's classes and functions."""
    return context.export(context.constant(value).type) if value.holds_references or value.holds_contents else value


def _stands_alone(context: RuleContext, program: Program) -> bool:
    """Whether the program's assumptions still hold at this call, given that they held when the caller began."""
    assumptions, world = program.assumptions, front_end(context)
    if assumptions.strict or not assumptions.holds({}) or any(value.refs for _, value in assumptions.typed):
        return False
    if any(node.primitive is core.store_global for function in functions(program.graph) for node in function.walk()):
        return False
    if not isinstance(world, LiveWorld):
        return False
    slots = LastingState(world, [dependency for dependency, _ in (*assumptions.same, *assumptions.typed)]).loose_slots
    for slot in slots:
        first_value(machine_of(context), slot)  # so that the analysis starts again if it later finds an assignment
    return not any(slot.volatile or slot.clobbered for slot in slots)
