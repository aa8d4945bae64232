"""Sizes without a number: each gets an identity where it is first used, and learns from the operations that succeed.

Identities are never reused. So the sizes of two iterations differ, and widening makes them unknown. Those that were
born in a call are replaced each time its summary is applied.
"""

import functools
import itertools
from collections.abc import Sequence

from anfer.analysis.context import RuleContext
from anfer.analysis.frames import Outcome
from anfer.analysis.heap.path_facts import PathFacts
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.identities import identified, identities_in, substitute
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import Union, Value, inside
from anfer.analysis.machine import Machine, machine_of
from anfer.analysis.reporting.faults import Lesson
from anfer.analysis.services.nodes import retyped
from anfer.ir.graph import Node

_SERIALS = itertools.count(1)


def new_size(context: RuleContext, presumed: bool = False) -> Size:
    """A size that is like no other, or just `UNKNOWN` where a program is being written."""
    machine = machine_of(context)
    if not machine.identifies_sizes:
        return UNKNOWN
    machine.last_identity = next(_SERIALS)
    return sizes.identity(machine.last_identity, presumed)


def with_identities(machine: Machine, source: Node, node: Node) -> Node:
    """The typed node of an operand, with an identity for each size. Later uses get the same."""
    value = identified(node.type, functools.partial(new_size, machine))
    if value is not node.type:
        node = retyped(machine, node, value)
        if source in machine.frame.env:
            machine.frame.env[source] = node
    return node


def learn(machine: Machine, lesson: Lesson, operands: Sequence[Value]) -> bool:
    """Go on only where the sizes are as an operation needs them. False if the path knew as much already."""
    facts, solution = machine.store.path_facts or PathFacts(), lesson.solution
    if not solution.keys().isdisjoint(dict(facts.equalities)):
        return False
    if any(type(part) is Union for operand in operands for part in inside(machine.export(operand))):
        solution = dict.fromkeys(solution, UNKNOWN)  # it may be needed for only one member
    machine.may_raise_here()
    machine.store.path_facts = facts.equating(solution)
    machine.lessons.update({name: (size, machine.span) for name, size in solution.items()})
    machine.events += 1
    return True


def leaving_call(outcome: Outcome, entry: int) -> Outcome:
    """Note which sizes the call gave birth to. `entry` is the serial of the last identity before it."""

    def is_young(name: str) -> bool:
        return sizes.is_identity(name) and sizes.serial_of(name) > entry

    if outcome.path_facts and (young := {n: size for n, size in outcome.path_facts.equalities if is_young(n)}):
        outcome.value = substitute(outcome.value, young)
        outcome.changes = {address: substitute(contents, young) for address, contents in outcome.changes.items()}
    outcome.path_facts = outcome.path_facts and outcome.path_facts.without(is_young)
    mentioned = frozenset().union(*map(identities_in, (outcome.value, *outcome.changes.values())))
    outcome.born = sorted(filter(is_young, mentioned), key=sizes.serial_of)
    return outcome
