"""What code that is not followed does to objects, variables and arrays."""

from collections.abc import Sequence

from anfer.analysis.context import RuleContext
from anfer.analysis.heap.exposure import ARRAY_FORM
from anfer.analysis.heap.store import rename
from anfer.analysis.lattice.values import ANY, Const, NamespaceValue, Value
from anfer.analysis.machine import Machine, machine_of
from anfer.analysis.services.variables import give_up_variables
from anfer.ir.graph import Node


def forget(context: RuleContext, value: Value) -> Value:
    """The value without its objects, which escape."""
    context.escape(*value.refs)
    return rename(value, dict.fromkeys(value.refs, ANY))


def run_hooks(context: RuleContext, *operands: Value) -> None:
    """A library may call something that the user has installed, such as a stream. Nothing is lost by that alone."""
    machine_of(context).run_unknown_code(*operands)


def expect_reshapes(context: RuleContext) -> None:
    """Unknown code can change the shape of any array that it is given."""
    machine_of(context).exposure.reshapes = True


def assign_unfollowed(context: RuleContext, owner: Node, name: str | None) -> None:
    """An attribute is assigned in a way that is not followed. Its name may be unknown too."""
    machine = machine_of(context)
    if type(owner.type) is NamespaceValue:
        give_up_variables(machine, owner.type.namespace, {name})
    elif owner.type is ANY and owner.name != "self":  # which is never a class, a module or a plain array
        machine.exposure.assigned.add(name)
        for namespace in list(machine.exposure.namespaces):
            give_up_variables(machine, namespace, {name})
        if name in ARRAY_FORM:
            machine.exposure.reshapes |= machine.frame.foreign
            machine.forget_given_arrays()


def hand_over_namespaces(machine: Machine, arguments: Sequence[Value]) -> None:
    """Unknown code may assign the data of a class or a module that it is given, and any member named beside it."""
    named = {each.value for each in arguments if type(each) is Const and type(each.value) is str}
    for namespace in (each.namespace for each in arguments if type(each) is NamespaceValue):
        give_up_variables(machine, namespace, {None})
        give_up_variables(machine, namespace, named, definitions=True)
