"""A class invariant: what is still true of a new object at any later time, whatever the code around it does."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator
from functools import cached_property

from attrs import frozen

from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.values import (
    ANY,
    Array,
    Const,
    Instance,
    Items,
    Many,
    Record,
    Shaped,
    Union,
    Value,
    inside,
    members,
)
from anfer.checking.attribute_uses import EVERY_NAME, AttributeUses, Mention, Use
from anfer.ops.python.objects.classes import Class, with_fields
from anfer.ops.python.objects.data_model import is_special, mangled
from anfer.ops.python.objects.definitions import DefinedClass

CONSTRUCTORS = frozenset({"__init__", "__post_init__"})
_WRITES = frozenset({Use.UPDATED, Use.ADJUSTED, Use.ASSIGNED})


def definitions_of(cls: Class) -> list[ast.ClassDef]:
    """Its own and those of its bases, in the order in which members are looked up."""
    return [each.mark for each in cls.mro if isinstance(each.mark, ast.ClassDef)]


def methods_of(cls: Class) -> dict[str, ast.FunctionDef]:
    pairs = ((node, each) for node in reversed(definitions_of(cls)) for each in node.body)
    return {mangled(each.name, node.name): each for node, each in pairs if isinstance(each, ast.FunctionDef)}


@frozen(slots=False)
class Invariant:
    """With `doubts_placeholders`, None, zero, whatever is empty and a stub are taken to wait for a replacement."""

    cls: Class
    uses: AttributeUses
    doubts_placeholders: bool = False

    def of(self, made: Instance, kept: Collection[str] = ()) -> Value:
        """The object with `Any` for each field that may change, and for each member that may be added or overridden.

        The fields in `kept` are known to keep their types.
        """
        if Use.ASSIGNED in self._later_uses(EVERY_NAME, self.helpers):
            return ANY
        methods = methods_of(self.cls)
        if any(self._is_overridden(name) and self._stays_visible(name, methods[name]) for name in methods):
            return ANY
        first = dict(zip(made.names, made.values))
        others = (name for name in self._used_names - first.keys() if name != EVERY_NAME and not is_special(name))
        added = dict.fromkeys(filter(self._may_be_replaced, others), ANY)
        changing = {name for name, value in first.items() if self._field(name, value, self.helpers) is not value}
        steps = self._steps_of_construction(changing | added.keys())
        fields = {name: value if name in kept else self._field(name, value, steps) for name, value in first.items()}
        return with_fields(made, fields | added)

    def writers(self, made: Instance) -> dict[str, set[str]]:
        """For each array that only the class's own methods assign, those methods. They may well keep its type."""
        found: dict[str, set[str]] = {}
        for name, value in zip(made.names, made.values):
            later = (each for each in self._mentions(name) if not self._is_in(each, set(CONSTRUCTORS)))
            writes = [each for each in later if each.use in _WRITES]
            is_own = all(each.place.cls in self._lineage and each.place.method for each in writes)
            if is_own and _is_array(value) and not (self._is_placeholder(value) or self._is_overridden(name)):
                found[name] = {each.place.method for each in writes if each.use is not Use.UPDATED}
        return {name: methods for name, methods in found.items() if methods}

    def reads(self, method: str, name: str) -> bool:
        return any(each.place.method == method and each.use not in _WRITES for each in self._mentions(name))

    @cached_property
    def helpers(self) -> set[str]:
        """The constructors, and the methods that only they call."""
        found = set(CONSTRUCTORS)
        while True:
            called = {each.name for each in self._own if each.place.method in found} & methods_of(self.cls).keys()
            if not (more := {name for name in called - found if self._callers(name) <= found}):
                return found
            found |= more

    def _callers(self, name: str) -> set[str]:
        return {each.place.method for each in self._mentions(name) if each.use is not Use.DEFINED}

    def _steps_of_construction(self, changing: set[str]) -> set[str]:
        """The methods that never run later, or like `reset(self)` would assign the same again."""
        methods = methods_of(self.cls)
        called = {each.name for each in self._own if each.place.method in self.helpers} & methods.keys()
        resets = {name for name in called if sum(type(n) is ast.arg for n in ast.walk(methods[name].args)) == 1}
        unsteady = changing | (methods.keys() - self.helpers)
        varying = {each.place.method for each in self._own if each.use is not Use.ASSIGNED and each.name in unsteady}
        return {name for name in self.helpers if name.startswith("_")} | ((self.helpers | resets) - varying)

    def _field(self, name: str, value: Value, constructors: set[str]) -> Value:
        uses = self._later_uses(name, constructors) | self._later_uses(EVERY_NAME, self.helpers)
        if Use.ASSIGNED in uses or self._is_overridden(name):
            return ANY
        if uses & _WRITES:
            return _updated(value, uses) if isinstance(value, Shaped) and not self._is_placeholder(value) else ANY
        may_change = Use.SHARED in uses or (Use.ITEM_UPDATED in uses and not all(map(_is_array, value.parts)))
        return self._lasting(value, may_change)

    def _later_uses(self, name: str, constructors: set[str]) -> set[Use]:
        return {each.use for each in self._mentions(name) if not self._is_in(each, constructors)}

    def _lasting(self, value: Value, may_change: bool) -> Value:
        """`may_change` tells of the value itself. A container inside another always may."""
        match value:
            case _ if self._is_placeholder(value):
                return ANY
            case Instance(kind) if kind.is_known and isinstance(kind.mark, ast.ClassDef):
                return Invariant(kind, self.uses, self.doubts_placeholders).of(value)
            case Instance(kind) if kind.is_described and kind.is_whole:
                return self._lasting_layer(value, may_change)
            case Instance(kind) if kind.is_described and (kind.is_steady or not may_change):
                return value
            case Closure() if value.graph.captures:  # it would see its variables as they were at first
                return ANY
            case Union():
                return value.map(lambda option: self._lasting(option, may_change))
            case Items() | Many() | Record() if not (value.mutable and may_change):
                return value.map(lambda part: self._lasting(part, True))
        return ANY if value.holds_contents else value

    def _lasting_layer(self, layer: Instance, may_change: bool) -> Value:
        """A layer is known by its fields, which stay unless some code assigns one. A container may also be extended."""
        if any(Use.ASSIGNED in self._later_uses(name, self.helpers) for name in layer.names if name != "training"):
            return ANY
        if may_change and any(part.mutable for part in layer.parts):
            return ANY

        def lasting(part: Value) -> Value:
            if type(part) is Instance:
                return self._lasting(part, False)
            return part.map(lasting) if part.holds_contents else part

        return layer.map(lasting)

    def _is_placeholder(self, value: Value) -> bool:
        match value:
            case _ if not self.doubts_placeholders:
                return False
            case Const(constant):
                return constant is None or (type(constant) in (int, float, str) and not constant)
            case Shaped(_, shape):
                return 0 in (shape or ())
        return isinstance(value, Items | Record) and not value.parts

    def _may_be_replaced(self, name: str) -> bool:
        """For a name that is no field of the new object."""
        owner = next((each for each in self.cls.mro if _has(each, name)), None)
        if owner is None or self._is_overridden(name) or any(each.use in _WRITES for each in self._mentions(name)):
            return True
        if method := methods_of(self.cls).get(name):
            return self.doubts_placeholders and _is_stub(method)
        return isinstance(owner, DefinedClass) and self._is_placeholder(owner.values[name])

    def _is_overridden(self, name: str) -> bool:
        return any(each.use is Use.DEFINED and each.place.cls not in self._lineage for each in self._mentions(name))

    def _stays_visible(self, name: str, method: ast.FunctionDef) -> bool:
        """Whether the class uses a member that no field can hide, as one hides a plain method."""
        if is_special(name):
            return name in ("__call__", "__getitem__", "__iter__", "__len__")
        return name in self._used_names and any("property" in ast.unparse(each) for each in method.decorator_list)

    def _is_in(self, mention: Mention, methods: set[str]) -> bool:
        return mention.place.cls in self._lineage and mention.place.method in methods

    def _mentions(self, name: str) -> Iterator[Mention]:
        """Those that may concern an object of the class, or of a subclass."""
        return (each for each in self.uses.mentions.get(name, ()) if each.place.cls in self._family)

    @cached_property
    def _lineage(self) -> set[str]:
        return {each.name for each in self.cls.mro}

    @cached_property
    def _family(self) -> set[str]:
        """With the mix-ins of subclasses, and the empty name for code that may have any object."""
        below = self.uses.descendants(self.cls.name)
        return {"", *self._lineage, *below, *(base for each in below for base in self.uses.bases[each])}

    @cached_property
    def _own(self) -> list[Mention]:
        mentions = (each for group in self.uses.mentions.values() for each in group)
        return [each for each in mentions if each.place.cls in self._lineage and each.use is not Use.DEFINED]

    @cached_property
    def _used_names(self) -> set[str]:
        outside = (each for group in self.uses.mentions.values() for each in group if not each.place.cls)
        return {each.name for each in self._own} | {each.name for each in outside if each.use in _WRITES}


def _has(cls: Class, name: str) -> bool:
    return name in cls.names() or (isinstance(cls.real, type) and name in vars(cls.real))


def _updated(array: Shaped, uses: set[Use]) -> Value:
    """An array keeps its type under `+=`, and a matrix its shape under arithmetic, unless it is made to broadcast."""
    if Use.ADJUSTED not in uses:
        return array if array.shape else ANY
    is_matrix = array.shape is not None and len(array.shape) > 1 and 1 not in array.shape
    return Array(None, array.shape) if is_matrix and type(array) is Array else ANY


def _is_array(value: Value) -> bool:
    return all(isinstance(option, Shaped) and bool(option.shape) for option in members(value))


def _is_stub(method: ast.FunctionDef) -> bool:
    """Whether it computes nothing, as one that is there to be overridden."""
    parts = (part for statement in method.body if type(statement) is not ast.Raise for part in ast.walk(statement))
    return not any(isinstance(part, ast.Call | ast.Attribute | ast.BinOp | ast.Subscript) for part in parts)


def has_sizes(value: Value) -> bool:
    """Whether knowing it may tell the shape of an array."""
    return any(
        (isinstance(part, Shaped) and part.shape is not None) or (type(part) is Const and type(part.value) is int)
        for part in inside(value)
    )
