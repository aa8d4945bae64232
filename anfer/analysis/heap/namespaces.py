"""Named variables outside functions: those of modules and classes."""

from __future__ import annotations

from collections.abc import Iterable, Set
from typing import Any

from attrs import Factory, define

from anfer.analysis.context import RuleContext
from anfer.analysis.lattice.values import Value
from anfer.ir.graph import Constant, Graph


@define(eq=False, repr=False)
class Slot:
    """One variable."""

    namespace: Namespace
    name: str
    volatile: bool = False  # it may be bound again, and so lives in the store. Otherwise reading it gives a constant
    shared: bool = False  # code outside the analysis may read it
    clobbered: bool = False  # code outside the analysis may rebind it

    def __repr__(self) -> str:
        return f"{self.namespace.name}.{self.name}"


@define(eq=False, repr=False)
class Namespace:
    name: str
    slots: dict[str, Slot] = Factory(dict)
    real: Any = None  # the module or class itself, or its `Imported` name
    body: Graph | None = None  # the code that defines its names, if that is analysed too
    complete: bool = False  # a name that it lacks is an error

    def slot(self, name: str) -> Slot:
        return self.slots.get(name) or self.slots.setdefault(name, Slot(self, name))

    def initial(self, context: RuleContext, name: str) -> Constant | None:
        """What the name holds before the analysed code binds it, typed; None if nothing."""
        return None

    def stand_in(self, name: str, value: Value) -> Any:
        """How a typed graph refers to the object that the analysed code bound to the name."""
        return None

    def callees(self, name: str, attributes: Set[str]) -> Iterable[Graph]:
        """The user's functions that code may call through what the name holds, if it reads only these attributes."""
        return ()

    def may_hold_data(self, name: str) -> bool:
        """Whether the name may lead to something that can be written to."""
        return True

    def names(self) -> Iterable[str]:
        """The names through which outside code could reach the user's functions and data."""
        return list(self.slots)
