"""Libraries that are never imported, as namespaces of the functions that plug-ins describe."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from attrs import Factory, define, field

from anfer.analysis.context import RuleContext
from anfer.analysis.heap.namespaces import Namespace, Slot
from anfer.analysis.lattice.functions import PrimitiveFunction
from anfer.analysis.lattice.values import ANY, NamespaceValue, Value
from anfer.ir.graph import Constant, Imported
from anfer.ir.primitive import Primitive


@define(eq=False, repr=False, slots=False)
class Described:
    """Primitives by dotted name. `installed` gives more, and is slow, so it waits for a third party's module."""

    named: dict[str, Primitive] = Factory(dict)
    installed: Callable[[], Mapping[str, Primitive]] | None = None
    _modules: dict[str, Value] = Factory(dict)

    def module(self, name: str) -> Value:
        """`ANY` if nothing in it is described."""
        if self.installed and name.partition(".")[0] not in sys.stdlib_module_names:
            self.named, self.installed = {**self.installed(), **self.named}, None
        if name not in self._modules:
            is_known = any(path.startswith(f"{name}.") for path in self.named)
            self._modules[name] = (
                NamespaceValue(_Library(name, real=Imported(name), described=self)) if is_known else ANY
            )
        return self._modules[name]

    def value_of(self, real: Any) -> Value:
        """The same for an object of the running program."""
        if type(real) is type(sys):
            return self.module(real.__name__)
        return PrimitiveFunction(self._loaded[id(real)]) if id(real) in self._loaded else ANY

    @functools.cached_property
    def _loaded(self) -> dict[int, Primitive]:
        places = ((*path.rpartition(".")[::2], primitive) for path, primitive in self.named.items())
        members = ((getattr(sys.modules.get(module), "__dict__", {}).get(name), op) for module, name, op in places)
        return {id(real): primitive for real, primitive in members if real is not None}


@define(eq=False, repr=False)
class _Library(Namespace):
    described: Described = field(kw_only=True)

    def _member(self, name: str) -> Constant:
        path = f"{self.name}.{name}"
        if primitive := self.described.named.get(path):
            return Constant(primitive, PrimitiveFunction(primitive), name)
        return Constant(Imported(path), self.described.module(path), name)

    def slot(self, name: str) -> Slot:
        slot = super().slot(name)
        if self._member(name).type is ANY:  # it is read each time, since the library may change it
            slot.volatile = slot.clobbered = True
        return slot

    def initial(self, context: RuleContext, name: str) -> Constant:
        return self._member(name)

    def names(self) -> Iterable[str]:
        return ()
