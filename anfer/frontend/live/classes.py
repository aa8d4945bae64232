"""The classes of a running program, as namespaces."""

from __future__ import annotations

import abc
import collections
import copyreg
import dataclasses
import functools
import inspect
import types
import typing
from collections.abc import Callable, Iterable, Mapping, Set
from typing import TYPE_CHECKING, Any

from attrs import Factory, define

from anfer.analysis.context import RuleContext
from anfer.analysis.heap.namespaces import Slot
from anfer.analysis.lattice.values import Opaque
from anfer.analysis.services.assumptions import observe
from anfer.frontend.live.callees import callees_in
from anfer.ir.graph import Constant, Graph
from anfer.ops.python.library import MISSING
from anfer.ops.python.objects.classes import GENERATED, Class, Field
from anfer.ops.python.objects.constants import is_immutable
from anfer.ops.python.objects.data_model import DATA_DESCRIPTOR, DESCRIPTOR, NOTES, first_unmodelled
from anfer.ops.python.objects.definitions import CONTAINER_BASES

if TYPE_CHECKING:
    from anfer.frontend.live.objects import LiveWorld

_PLAIN_BASES = (object, abc.ABC, typing.Generic)
_OF_ABC = frozenset({"__abstractmethods__", "_abc_impl"})
_TUPLE_GETTER = type(vars(collections.namedtuple("Sample", "field"))["field"])


@define(eq=False, repr=False)
class LiveClass(Class):
    relied: dict[str, Any] = Factory(dict)  # what each member was when it was read; a program is stale if that changes
    lacked: set[str] = Factory(set)  # names that were looked up in vain
    seen: frozenset[str] = frozenset()  # the names that it had, and those added since that do not matter
    ancestry: tuple[type, ...] = ()
    world: Any = None
    constructor: Any = None  # the function, if it is generated
    defaults: dict[str, Any] = Factory(dict)  # the defaults and factories of the fields, by the names of their slots

    def current(self, name: str) -> Any:
        return self.real.__dict__.get(name, MISSING)

    def reader(self, name: str) -> Callable[[], Any]:
        """What a guard calls for `current(name)`. The view of a class's members stays up to date."""
        return functools.partial(vars(self.real).get, name, MISSING)

    def is_intact(self) -> bool:
        """Whether it has the same bases, and no new member that the analysis would have used or not have modelled."""
        real = self.real
        if real.__mro__ is not self.ancestry and real.__mro__ != self.ancestry:
            return False
        if self.seen.issuperset(real.__dict__):
            return True
        added = {name: member for name, member in vars(real).items() if name not in self.seen}
        if harmless := self.lacked.isdisjoint(added) and _are_modelled(real, added, self.is_tuple):
            self.seen = self.seen.union(added)
        return harmless

    def initial(self, context: RuleContext, name: str) -> Constant | None:
        if name in self.defaults:
            return context.constant(self.defaults[name])
        real = self.current(name)
        if real is MISSING and not self.slot(name).volatile:
            self.lacked.add(name)
            return None
        self.relied[name] = real
        self.lacked.discard(name)
        if real is MISSING or name in self.stored:
            return None
        if _is_generated(real):
            return Constant(real, GENERATED, name)
        if type(real) is functools.cached_property and real.attrname == name:
            return Constant(real, Opaque(functools.cached_property, (context.constant(real.func).type,)), name)
        return Constant(real, context.constant(real).type, name)

    def callees(self, name: str, attributes: Set[str]) -> Iterable[Graph]:
        return callees_in(self.world, inspect.getattr_static(self.real, name, None), attributes)

    def names(self) -> Iterable[str]:
        factories = [name for name in self.defaults if name.startswith("factory ")]
        return [*(name for name in vars(self.real) if name not in NOTES and name not in _OF_ABC), *factories]

    def may_have_subclasses(self, context: RuleContext) -> bool:
        return observe(context, f"the subclasses of {self.name}", _has_subclasses, self.real)

    def hold(self, role: str, name: str, real: Any) -> Slot:
        self.defaults[f"{role} {name}"] = real
        return self.slot(f"{role} {name}")


def _has_subclasses(real: type) -> bool:
    return bool(real.__subclasses__())


def live_class(world: LiveWorld, real: type) -> LiveClass | None:
    """The class as a namespace, if it is the user's and all that it defines or inherits is modelled."""
    if type(real) not in (type, abc.ABCMeta) or is_immutable(real):
        return None
    described = _described_bases(world, real)
    if not world.is_users(real.__module__):
        return None
    if real in copyreg.dispatch_table:  # then `copy` runs a function that the class does not show
        return None
    is_tuple, own = issubclass(real, tuple), vars(real)
    ancestors = [base for base in real.__mro__ if base not in _PLAIN_BASES and base is not tuple]
    # It must come last, so that it hides no member of the user's classes.
    container = next((c for c in CONTAINER_BASES if tuple(ancestors[1 - len(c.__mro__) :]) == c.__mro__[:-1]), None)
    ancestors = [base for base in ancestors if not (container and issubclass(container, base))]
    if is_tuple and not any(_is_generated(_unwrapped(vars(each).get("__new__"))) for each in ancestors):
        return None
    hidden = {each for base in described for each in base.__mro__}  # a description stands for all of these
    if not all(_are_modelled(each, vars(each), is_tuple) for each in ancestors if each not in hidden):
        return None
    if any(_is_descriptor_of_users(world, member) for member in own.values()):
        return None
    bases = [
        each
        for base in ancestors[1:]
        for each in (described[base].mro if base in described else [] if base in hidden else [world.class_for(base)])
    ]
    bases = [*dict.fromkeys(bases[::-1])][::-1]
    cls = LiveClass(
        real.__name__, real=real, is_tuple=is_tuple, seen=frozenset(own), ancestry=real.__mro__, world=world
    )
    cls.mro, cls.container = [cls, *filter(None, bases)], container
    cls.stored = frozenset(name for name, member in own.items() if _is_storage(real, name, member))
    cls.adds_dict = bool(real.__dictoffset__)
    if type(real) is abc.ABCMeta:
        cls.abstract = cls.relied["__abstractmethods__"] = own["__abstractmethods__"]
    if "__dataclass_fields__" in own:
        cls.field_names = tuple(each.name for each in dataclasses.fields(real))
    if _is_generated(own.get("__setattr__")):
        cls.is_frozen = True
        cls.relied |= {name: cls.current(name) for name in ("__setattr__", "__delattr__")}
    name = "__new__" if is_tuple else "__init__"
    if _is_generated(constructor := _unwrapped(own.get(name))):
        cls.relied[name] = own[name]
        _take_fields(cls, constructor)
    return None if None in bases else cls


def _described_bases(world: LiveWorld, real: type) -> dict[type, Class]:
    """A package that extends one, as a collection of models does, is analysed like the user's own code."""
    if not (followed := world.followed):
        return {}
    found = {base: cls for base in real.__mro__[1:] if (cls := followed.class_for(base))}
    if found and (package := real.__module__.partition(".")[0]) not in followed.libraries:
        world.own.add(package)
    return found


def _are_modelled(real: type, members: Mapping[str, Any], is_tuple: bool) -> bool:
    written = {
        name: member
        for name, member in members.items()
        if not (
            name in _OF_ABC or name in NOTES or _is_generated(_unwrapped(member)) or _is_storage(real, name, member)
        )
    }
    kinds = set(map(type, written.values())) - {property}
    return not (first_unmodelled(written, is_tuple) or any(hasattr(k, name) for k in kinds for name in DATA_DESCRIPTOR))


def _is_descriptor_of_users(world: LiveWorld, member: Any) -> bool:
    return any(hasattr(type(member), name) for name in DESCRIPTOR) and world.is_users(type(member).__module__)


def _is_storage(real: type, name: str, member: Any) -> bool:
    """Whether the member only gives access to the field of its name."""
    if type(member) is types.MemberDescriptorType:
        return member.__name__ == name and member.__objclass__ is real
    return type(member) is _TUPLE_GETTER and name in vars(real).get("_fields", ())


def _unwrapped(member: Any) -> Any:
    return member.__func__ if type(member) is staticmethod else member


def _is_generated(member: Any) -> bool:
    """Whether `dataclass` or `namedtuple` wrote the function from the fields."""
    if type(member) is not types.FunctionType or (code := member.__code__).co_filename != "<string>":
        return False
    return code.co_qualname.startswith("__create_fn__.") or "_tuple_new" in code.co_names


def _take_fields(cls: LiveClass, constructor: types.FunctionType) -> None:
    """Describe a generated constructor, whose defaults may have been assigned since."""
    _, *taken = inspect.signature(constructor).parameters.values()
    parameters = {each.name: each for each in taken}
    declared = {} if cls.is_tuple else cls.real.__dataclass_fields__
    stored = parameters.keys() if cls.is_tuple else cls.field_names or ()

    def field(name: str) -> Field:
        parameter = parameters.get(name)
        default = parameter.default if parameter else declared[name].default
        # The module's own objects mark a field that has a factory, or nothing at all.
        is_marked = type(default).__module__ == "dataclasses"
        factory = declared[name].default_factory if is_marked else dataclasses.MISSING
        return Field(
            name,
            None if is_marked or default is inspect.Parameter.empty else cls.hold("default", name, default),
            None if factory is dataclasses.MISSING else cls.hold("factory", name, factory),
            parameter is not None and parameter.kind is parameter.KEYWORD_ONLY,
            parameter is not None,
            name in stored,
        )

    cls.fields = tuple(field(name) for name in declared or parameters if name in parameters or name in stored)
    cls.constructor, cls.calls_post_init = constructor, "__post_init__" in constructor.__code__.co_names
