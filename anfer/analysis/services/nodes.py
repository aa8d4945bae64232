"""Writing typed applications that may not be wanted after all, and changing a node's type."""

from collections.abc import Hashable
from contextlib import AbstractContextManager

from anfer.analysis.context import RuleContext
from anfer.analysis.lattice.values import Value
from anfer.analysis.machine import machine_of
from anfer.ir import core
from anfer.ir.graph import Apply, Graph, Node


def drafting(context: RuleContext) -> AbstractContextManager[Graph]:
    """Applications go to a draft, which is dropped unless it is given to `keep_draft`."""
    return machine_of(context).writing_to(Graph())


def keep_draft(context: RuleContext, draft: Graph) -> None:
    machine_of(context).region.body += draft.body


def withdraw(context: RuleContext, node: Apply) -> bool:
    """Take an application back, if nothing has been emitted since."""
    body = machine_of(context).region.body
    return bool(body and body[-1] is node and body.pop())


def leave_node(context: RuleContext, key: Hashable, node: Node | None) -> None:
    """Leave a node for a later application that has the same place in the source."""
    machine = machine_of(context)
    machine.noted[machine.frame, machine.span, key] = node


def node_left(context: RuleContext, key: Hashable) -> Node | None:
    machine = machine_of(context)
    return machine.noted.get((machine.frame, machine.span, key))


def retyped(context: RuleContext, node: Node, value: Value) -> Node:
    """The same run-time value, known here to have another type."""
    if value is node.type:
        return node
    assumed = context.emit(core.assume, [node], value)
    assumed.name = node.name
    return assumed
