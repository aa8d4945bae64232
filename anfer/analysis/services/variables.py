"""Reading and binding the variables of modules and classes."""

from collections.abc import Collection
from types import ModuleType
from typing import Any

from anfer.analysis.context import RuleContext
from anfer.analysis.frames import Restart
from anfer.analysis.heap.exposure import is_data
from anfer.analysis.heap.namespaces import Namespace, Slot
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.values import ANY, UNBOUND, Array, Const, Value, members
from anfer.analysis.machine import Machine, machine_of
from anfer.ir import core
from anfer.ir.graph import Constant, Node


def first_value(machine: Machine, slot: Slot) -> Constant | None:
    """What the variable held before the analysis, or the one value that the analysed code binds to it."""
    if slot not in machine.bound:
        if first := slot.namespace.initial(machine, slot.name):
            if slot.volatile:
                machine.heap.base[slot] = first.type
            first = machine.unknown_code_policy.first_value(slot, machine.domain_policy.first_value(slot, first))
        machine.bound[slot] = first
    return machine.bound[slot]


def steady_value(machine: Machine, slot: Slot) -> Constant | None:
    """The quick case of reading a variable: it is bound once, and reaches nothing that can change."""
    first = None if slot.volatile or machine.domain_policy.has_facts else first_value(machine, slot)
    is_shared = machine.frame.foreign and first and type(first.type) is Array  # `read_slot` must note that it escapes
    return first if first and not (first.type.refs or slot.clobbered or is_shared) else None


def read_slot(context: RuleContext, slot: Slot) -> Value:
    """What the variable holds, which may include `UNBOUND`."""
    machine = machine_of(context)
    return machine.unknown_code_policy.read_slot(machine, slot, lambda: _read(machine, slot))


def load_slot(context: RuleContext, slot: Slot) -> Node | None:
    """The variable as a node: a constant if it is bound once. None if it is certainly unbound."""
    machine = machine_of(context)
    value, first = read_slot(machine, slot), machine.bound[slot]
    if not slot.volatile and first is not None and first.type is value:
        return machine.frame.env.get(first, first)  # a test may have narrowed its facts
    if value is UNBOUND:
        return None
    known = join_all(option for option in members(value) if option is not UNBOUND)
    return machine.emit(core.load_global, [Constant(slot, Const(slot))], known)


def outside_constant(context: RuleContext, real: Any) -> Constant:
    """A real object that the function does not get from its caller, such as the default of a parameter."""
    constant = context.constant(real)
    machine_of(context).frame.address_dependent |= bool(constant.type.refs)
    return constant


def _read(machine: Machine, slot: Slot) -> Value:
    first = first_value(machine, slot)
    if slot.volatile:
        machine.touch(slot)
        value = machine.heap.read(machine.store, slot)
    else:
        value = first.type if first else UNBOUND
    if value.refs:
        machine.frame.address_dependent = True
    if machine.frame.foreign:
        # This code runs at a time that we do not know, so nothing that can change is known to it.
        slot.shared = True
        machine.domain_policy.escape([value])
        machine.escape(value) if slot.volatile else machine.escape(*value.refs)
        return ANY if slot.volatile or value is UNBOUND else value
    if slot.clobbered:
        machine.lose(f"{slot.name} may be rebound by code that is not followed")
    return ANY if slot.clobbered else value


def give_up_variables(
    machine: Machine, namespace: Namespace, names: Collection[str | None], definitions: bool = False
) -> None:
    """Unknown code may rebind these; None stands for all. Definitions stay, except in a running module."""
    definitions |= type(namespace.real) is ModuleType
    slots = [namespace.slot(name) for name in (namespace.names() if names else ()) if None in names or name in names]
    steady = False
    for slot in slots:
        first = first_value(machine, slot)
        if not slot.clobbered and (slot.volatile or (first and (definitions or is_data(first.type)))):
            machine.escape(read_slot(machine, slot))
            steady |= not slot.volatile
            slot.volatile = slot.clobbered = True
    if steady:
        raise Restart


def write_slot(context: RuleContext, slot: Slot, value: Value, defining: bool = False) -> None:
    """Bind a variable. `defining` marks the one binding of a slot that is not volatile."""
    machine = machine_of(context)
    if machine.frame.foreign:
        slot.clobbered = True
    if slot.shared or slot.clobbered:
        machine.escape(value)
    if not slot.volatile and defining:
        machine.bound[slot] = Constant(slot.namespace.stand_in(slot.name, value), value, slot.name)
        return
    if not slot.volatile:
        slot.volatile = True
        if slot in machine.bound:
            raise Restart
    first_value(machine, slot)
    machine.frame.address_dependent |= bool(value.refs)
    machine.overwrite(slot, ANY if slot.clobbered else value)
