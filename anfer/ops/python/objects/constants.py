"""Attributes of real objects that are known by identity: libraries, members of enumerations, and unknown classes."""

import abc
import enum
import inspect
import types
from typing import Any

from anfer.analysis.context import RuleContext
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.services.assumptions import observations, observe
from anfer.ir.graph import Node
from anfer.ops.python.library import MISSING, fixed_attribute
from anfer.ops.python.objects.data_model import decides_for_itself

NOTHING_REGISTERS = "the analysed code registers no class with an abstract class"
_IMMUTABLE_TYPE = 1 << 8


def is_immutable(cls: type) -> bool:
    return bool(cls.__flags__ & _IMMUTABLE_TYPE)


def constant_attribute(context: RuleContext, owner: Any, name: str) -> Any:
    """The attribute, if reading it runs no code of the user's and the analysed code leaves it alone; or `MISSING`."""
    if name == "register" and isinstance(owner, abc.ABCMeta):
        note_registration(context)
    changeable = isinstance(owner, enum.Enum) or (isinstance(owner, type) and not is_immutable(owner))
    if changeable and not _is_stored(context, owner, name):
        return MISSING
    found = fixed_attribute(owner, name)
    if decides_for_itself(found):
        return MISSING
    if found is not MISSING and (changeable or isinstance(owner, types.ModuleType)):
        observe(
            context, f"{getattr(owner, '__name__', None) or type(owner).__name__}.{name}", getattr, owner, name, None
        )
    return found


def _is_stored(context: RuleContext, owner: Any, name: str) -> bool:
    if isinstance(owner, enum.EnumMeta) and name in owner.__members__:
        return True
    static = inspect.getattr_static(owner, name, MISSING)
    if name in ("name", "value") and static is vars(enum.Enum)[name]:
        return True
    is_plain = not hasattr(type(static), "__get__") or static is vars(type)["__name__"]
    return static is not MISSING and is_plain and not context.is_refuted(("assigned", name))


def member_function(context: RuleContext, member: Any, name: str, kind: type) -> Node | None:
    """The user's function behind a method or a property of an enumeration."""
    if not isinstance(member, enum.Enum) or type(found := inspect.getattr_static(member, name, None)) is not kind:
        return None
    observe(context, what := f"{type(member).__name__}.{name}", getattr, type(member), name, None)
    if observe(context, what, vars(member).__contains__, name) or context.is_refuted(("assigned", name)):
        return None
    function = context.constant(getattr(found, "fget", found))
    return function if type(function.type) is Closure else None


def note_assignment(context: RuleContext, name: str) -> None:
    """An attribute of this name is assigned on an object that may be one of these."""
    if not context.is_refuted(("assigned", name)):
        context.refute(("assigned", name), relied_on=any(what.endswith(f".{name}") for what in observations(context)))


def note_registration(context: RuleContext) -> None:
    if not context.is_refuted(NOTHING_REGISTERS):
        context.refute(NOTHING_REGISTERS)
