"""Assigning and deleting attributes: when that is allowed, and what it changes beyond the one field."""

import dataclasses

from anfer.analysis.context import RuleContext
from anfer.analysis.frames import Restart
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.values import (
    ANY,
    Array,
    Const,
    Value,
    members,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.services.objects import retype_arrays
from anfer.analysis.services.ownership import retype_alone
from anfer.analysis.services.unknown_code import assign_unfollowed
from anfer.ir.graph import Node
from anfer.ir.primitive import BY_KEY
from anfer.ops.numpy.common.operands import as_sizes
from anfer.ops.python.library import real_class
from anfer.ops.python.objects.classes import Class, defines_any
from anfer.ops.python.objects.constants import note_assignment
from anfer.ops.python.objects.data_model import DESCRIPTOR, first_unmodelled, is_special


def check_storable(context: RuleContext, cls: Class, name: str) -> None:
    """Raise `Unknown` or `Fault` unless assigning or deleting the attribute only changes a stored field."""
    found = cls.find(context, name)
    if is_special(name) or (found and any(map(_may_intercept, members(found.type)))):
        raise Unknown(f"{name} may not be a plain field")
    if not cls.has_dict and (found or not cls.stores(name)):
        raise Fault(AttributeError, "attribute", f"{name!r} is not among the __slots__ of {cls.name}")


def _may_intercept(member: Value) -> bool:
    return member is ANY or real_class(member) is property


def check_not_frozen(cls: Class, name: str) -> None:
    """Fault if the attribute is frozen. A plain subclass of a frozen dataclass freezes only the inherited fields."""
    if cls.is_known and any(each.is_frozen and (each is cls or name in (each.field_names or ())) for each in cls.mro):
        problem = f"{cls.name} is frozen, so {name!r} cannot be changed"
        raise Fault(dataclasses.FrozenInstanceError, "attribute", problem)


def stays_modelled(context: RuleContext, cls: Class, name: str, value: Value) -> bool:
    """Whether the class can be followed once it has this member."""
    unusual = first_unmodelled([name], cls.is_tuple) or defines_any(context, value, DESCRIPTOR)
    return cls.is_known and not (unusual or name in cls.stored or name in (cls.abstract or ()))


def abandon_function(function: Closure) -> None:
    if not function.graph.abandoned:
        function.graph.abandoned = True
        raise Restart


def change_unseen(context: RuleContext, owner: Node, name: str) -> None:
    """Note a change to an attribute of an unknown object.

    That may be a member of an enumeration, or, unless it is a method's `self`, a class.
    """
    if owner.type is ANY or type(owner.type) is Const:
        note_assignment(context, name)
    assign_unfollowed(context, owner, name)


def reshape_in_place(context: RuleContext, owner: Node, shape: Value, same_size: bool) -> Value:
    array = owner.type_as(Array)
    reshape = BY_KEY["numpy.reshape"].abstract_eval
    assert reshape is not None
    if same_size:
        new = join_all(reshape(array, option) for option in members(shape))
    else:
        new = Array(array.dtype, as_sizes(shape))
    for option in () if same_size and retype_alone(context, owner, new) else members(new):
        retype_arrays(context, array, option)  # type: ignore[arg-type]
    return new
