"""Uses of the store that go beyond one load or write."""

from collections.abc import Callable
from typing import cast

from anfer.analysis.context import RuleContext
from anfer.analysis.effects import is_label
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.values import ANY, Many, Ref, Shaped, Table, Tensor, Value
from anfer.analysis.machine import Machine, machine_of


def copy_reachable(context: RuleContext, value: Value, contents_of: Callable[[Ref], Value]) -> Value:
    """Copy all that the value reaches, except through functions. What was shared is shared in the copy."""
    machine, copies, pending = machine_of(context), dict[Value, Value](), list[Ref]()

    def copied(part: Value) -> Value:
        if not part.refs or isinstance(part, Closure):
            return part
        if type(part) is not Ref:
            return part.map(copied)
        if part not in copies:
            copies[part] = machine.allocate(ANY, part.summary)
            pending.append(part)
        return copies[part]

    result = copied(value)
    for original in pending:  # it grows, and so an object that contains itself is copied once
        machine.overwrite(cast(Ref, copies[original]), contents_of(original).map(copied))
    return result


def retype_arrays(context: RuleContext, old: Shaped, new: Shaped) -> None:
    """An array changes its form in place. It has no address, so any array of the old type may have the new one."""
    machine_of(context).store.reshape(old, new)


def peek(context: RuleContext, ref: Ref) -> Value:
    """An object's contents as the store has them. Unlike `load`, this lets nothing escape."""
    machine = machine_of(context)
    machine.touch(ref)
    return machine.heap.read(machine.store, ref)


def admit(machine: Machine, value: Value) -> Value:
    """Bring in an abstract value from outside, as an argument that predates the analysis."""
    value = machine.domain_policy.admit(value)
    is_only_described = type(value) is Tensor and value.dialect.members  # so a program leaves it to its library
    if is_label(value) or (is_only_described and machine.building):
        return ANY
    whole = value if type(value) in (Many, Table) else value.map(lambda part: admit(machine, part))
    return machine.materialise(whole, older=True)
