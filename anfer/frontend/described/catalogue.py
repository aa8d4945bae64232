"""The described members of libraries by their dotted names, and the namespaces through which code reaches them."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from attrs import Factory, define, field

from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.heap.namespaces import Namespace, Slot
from anfer.analysis.lattice.functions import PrimitiveFunction
from anfer.analysis.lattice.values import ANY, Const, NamespaceValue, Value
from anfer.frontend.described.boundary import call_description, with_described_operands
from anfer.ir.graph import Constant, Imported, Node
from anfer.ir.primitive import Primitive

if TYPE_CHECKING:
    from anfer.frontend.described.code import DescriptionCode

Members = Mapping[str, Any]  # by dotted name. None holds the place of one that is not loaded yet


@define(eq=False, repr=False, slots=False)
class Described:
    """`named` comes from the user's plug-ins, and overrides the rest."""

    named: dict[str, Any] = Factory(dict)
    installed: Callable[[], Members] | None = None  # slow, so it waits for a third party's module
    bundled: Callable[[str], Members] = lambda path: {}  # what anfer itself describes at and around a dotted name
    follows_code: bool = True  # false where a program is written, which must call the library and not its description
    _modules: dict[str, _LibraryNamespace] = Factory(dict)

    def member(self, path: str) -> Any:
        """A primitive, a type, or the function, class or constant of a description. None if there is none."""
        found = self.named[path] if path in self.named else self.bundled(path).get(path)
        return found if self.follows_code or _suits_a_program(found) else None

    def module(self, name: str) -> Value:
        """`ANY` if nothing in it is described."""
        if self.installed and name.partition(".")[0] not in sys.stdlib_module_names:
            self.named, self.installed = {**self.installed(), **self.named}, None
        is_known = any(path.startswith(f"{name}.") for path in (*self.named, *self.bundled(name)))
        return NamespaceValue(self._namespace(name)) if is_known else ANY

    def override(self, module: str, name: str) -> Slot | None:
        """The variable of a description that stands for a member of NumPy or of the standard library."""
        is_described = self.follows_code and self.member(f"{module}.{name}") is not None
        return self._namespace(module).slot(name) if is_described else None

    def value_of(self, real: Any) -> Value:
        """What a plug-in says of an object of the running program."""
        if type(real) is type(sys):
            return self.module(real.__name__)
        return PrimitiveFunction(self._loaded[id(real)]) if id(real) in self._loaded else ANY

    def value_at(self, path: str) -> Value:
        module, _, name = path.rpartition(".")
        return self._namespace(module).described_member(name).type

    def call(self, context: RuleContext, callee: Node, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
        return call_description(context, callee, args, keywords)

    def rescue(
        self, context: RuleContext, op: Primitive, args: Sequence[Node], keywords: Keywords
    ) -> Step[Node] | None:
        has_objects = "code" in vars(self)
        return with_described_operands(context, op, args, keywords) if has_objects else None

    @functools.cached_property
    def code(self) -> DescriptionCode:
        from anfer.frontend.described.code import DescriptionCode

        return DescriptionCode()

    def _namespace(self, name: str) -> _LibraryNamespace:
        if name not in self._modules:
            self._modules[name] = _LibraryNamespace(name, real=Imported(name), described=self)
        return self._modules[name]

    @functools.cached_property
    def _loaded(self) -> dict[int, Primitive]:
        places = ((*path.rpartition(".")[::2], op) for path, op in self.named.items() if isinstance(op, Primitive))
        members = ((getattr(sys.modules.get(module), "__dict__", {}).get(name), op) for module, name, op in places)
        return {id(real): primitive for real, primitive in members if real is not None}


def _suits_a_program(member: Any) -> bool:
    """A rule that stands for a real function does, and so does a type. A constant may be a stand-in."""
    return (
        member.run is not None
        if isinstance(member, Primitive)
        else isinstance(member, Value) and type(member) is not Const
    )


@define(eq=False, repr=False)
class _LibraryNamespace(Namespace):
    described: Described = field(kw_only=True)

    def described_member(self, name: str) -> Constant:
        path = f"{self.name}.{name}"
        if (found := self.described.member(path)) is None:
            return Constant(Imported(path), self.described.module(path), name)
        if isinstance(found, Primitive):
            return Constant(found, PrimitiveFunction(found), name)
        if isinstance(found, Value):
            return Constant(Imported(self.name, name), found, name)
        return Constant(found, self.described.code.value_of(found), name)

    def slot(self, name: str) -> Slot:
        if (
            name not in self.slots and self.described_member(name).type is ANY
        ):  # read each time: the library may change it
            self.slots[name] = Slot(self, name, volatile=True, clobbered=True)
        return super().slot(name)

    def initial(self, context: RuleContext, name: str) -> Constant:
        return self.described_member(name)

    def names(self) -> Iterable[str]:
        return ()
