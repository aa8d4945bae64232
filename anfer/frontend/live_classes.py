"""The classes of a running program, as namespaces."""

from __future__ import annotations

import abc
import dataclasses
import types
import typing
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from attrs import Factory, define

from anfer.analysis.machine import Machine
from anfer.ir.graph import Constant
from anfer.ops.python.classes import SPECIAL_METHODS, Class, Field
from anfer.ops.python.library import MISSING

if TYPE_CHECKING:
    from anfer.frontend.live import LiveWorld

_PLAIN_BASES = (object, abc.ABC, typing.Generic)


@define(eq=False, repr=False)
class LiveClass(Class):
    relied: dict[str, Any] = Factory(dict)

    def current(self, name: str) -> Any:
        return vars(self.real).get(name, MISSING)

    def initial(self, machine: Machine, name: str) -> Constant | None:
        if " " in name:  # the default or the factory of a field
            part, field = name.split()
            real = (
                self.real._field_defaults[field]
                if self.is_tuple
                else getattr(self.real.__dataclass_fields__[field], part)
            )
            return machine.constant(real)
        real = self.relied[name] = self.current(name)
        if (
            real is MISSING
            or isinstance(real, types.MemberDescriptorType)
            or (self.fields is not None and is_generated(real, name))
        ):
            return None
        return Constant(real, machine.world.value_of(machine, real), name)

    def names(self) -> Iterable[str]:
        return [
            name
            for name, real in vars(self.real).items()
            if isinstance(real, types.FunctionType | property | classmethod | staticmethod)
        ]


def is_generated(member: Any, name: str) -> bool:
    """Whether `dataclass` or `namedtuple` made the member, in which case the class's fields describe it."""
    code = getattr(member, "__code__", None)
    made = code is not None and code.co_filename == "<string>" and name in ("__init__", "__eq__")
    return made or type(member).__name__ == "_tuplegetter"


def live_class(world: LiveWorld, real: type) -> LiveClass | None:
    """The class as a namespace, if it is the user's and its instances work in the ordinary way."""
    if type(real) not in (type, abc.ABCMeta) or not world.is_users(real.__module__) or real.__flags__ & (1 << 8):
        return None
    is_tuple, own = issubclass(real, tuple) and hasattr(real, "_fields"), vars(real)
    bases = [
        world.class_for(base)
        for base in real.__mro__[1:]
        if base not in _PLAIN_BASES and not (is_tuple and base is tuple)
    ]
    frozen = "__dataclass_params__" in own and own["__dataclass_params__"].frozen
    generated = {"__new__"} if "_fields" in own else {"__setattr__"} if frozen else set()
    if None in bases or (SPECIAL_METHODS - generated) & own.keys():
        return None
    cls = LiveClass(real.__name__, real=real, is_tuple=is_tuple, is_frozen=frozen)
    cls.mro = [cls, *filter(None, bases)]
    if is_tuple and "_fields" in own:
        cls.fields = tuple(
            Field(name, f"default {name}" if name in own["_field_defaults"] else None) for name in own["_fields"]
        )
    elif "__dataclass_fields__" in own and is_generated(own.get("__init__"), "__init__"):
        declared = dataclasses.fields(real)
        if len(declared) != sum(f._field_type.name != "_FIELD_CLASSVAR" for f in own["__dataclass_fields__"].values()):
            return None  # it has an `InitVar`
        cls.fields = tuple(_field(each) for each in declared if each.init)
        if any(not each.init and each.default_factory is not dataclasses.MISSING for each in declared):
            return None
    return cls


def _field(declared: dataclasses.Field[Any]) -> Field:
    default, factory = (
        None if getattr(declared, part) is dataclasses.MISSING else f"{part} {declared.name}"
        for part in ("default", "default_factory")
    )
    return Field(declared.name, default, factory, bool(declared.kw_only))
