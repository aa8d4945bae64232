"""What unknown code can get at in a running program, starting from the objects that it is given.

Data is followed as the garbage collector follows it, and the user's code by the names that it mentions.
"""

from __future__ import annotations

import contextvars
import copyreg
import datetime
import gc
import io
import sys
import types
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from anfer import limits
from anfer.analysis.heap.exposure import ARRAY_FORM
from anfer.frontend.live.loaders import hides_code, is_unknown_extension, loads_code
from anfer.frontend.live.mentions import mentions_of

IsUsers = Callable[[str | None, str | None], bool]  # by a module's name and its file

_LEAVES = frozenset({int, float, bool, complex, str, bytes, type(None), types.CodeType, types.FrameType})
_CONTAINERS = frozenset({list, tuple, dict, set, frozenset, types.CellType, types.MethodType})
# These keep no object of the user's, apart from the hooks.
_STATELESS = frozenset({"builtins", "sys", "numpy", "math", "typing", "anfer"})
# These run the program, and so refer to all of it. A library that holds one of their objects does not look inside.
_HOSTS = frozenset({"IPython", "ipykernel", "_pytest", "pluggy"})
# These do not show the collector what they hold, but an attribute gives it.
_HELD_AS: dict[type, str] = {datetime.datetime: "tzinfo", datetime.time: "tzinfo", np.flatiter: "base", np.void: "base"}
_UNTRAVERSED = tuple(_HELD_AS)
_ANY_ATTRIBUTE = frozenset({"getattr", "setattr", "delattr", "vars", "__dict__"})


class Reach:
    """`objects` are those that the roots lead to, by id. If the budget ran out, there are more."""

    def __init__(self, is_users: IsUsers, roots: Sequence[Any], budget: int) -> None:
        self.is_users = is_users
        self.objects: dict[int, Any] = {}
        self.names: set[str] = set()
        self.functions: list[types.FunctionType] = []  # the user's
        self.classes: list[type] = []  # likewise
        self.globals: set[tuple[int, str]] = set()  # that are read, each with the id of its module's dict
        self.variables: set[tuple[int, str]] = set()  # the globals and nonlocals that are rebound, likewise
        self.attributes: set[str] = set()
        self._modules: dict[int, dict[str, Any]] = {}  # the user's, which are entered only by name
        self._opened: list[Any] = []
        self._libraries: set[int] = set()  # the modules whose state has been added, by the ids of their dicts
        self.hides_code = False  # it has met a way to code that it cannot follow
        self.is_complete = self._walk([*roots, *(part for root in roots for part in self._library_state(root))], budget)
        self._has_globals = any(type(each) is dict and "__builtins__" in each for each in self._opened)

    @property
    def is_all(self) -> bool:
        """Whether the roots can lead to nothing else."""
        return self.is_complete and not self.hides_code

    @property
    def meets_users_code(self) -> bool:
        """Whether it has met any of the user's code, or the globals of one of the user's modules."""
        return bool(self.names or self._has_globals)

    def may_read_in(self, module: object, name: str) -> bool:
        """Whether a global may be read. The module is given as its dict of globals."""
        by_attribute = id(module) in self._modules and name in self.names
        return by_attribute or (id(module), name) in self.globals or id(module) in self.objects

    def may_assign_in(self, module: object, name: str) -> bool:
        """Whether a variable may be bound from outside its module."""
        return id(module) in self.objects or (id(module) in self._modules and name in self.attributes)

    @property
    def assigns_any_name(self) -> bool:
        return not self.names.isdisjoint(("setattr", "delattr"))

    @property
    def reshapes(self) -> bool:
        """Whether the code may change the shape or the dtype of an array in place."""
        return not ARRAY_FORM.isdisjoint(self.attributes)

    def links(self) -> list[int]:
        """The ids of what the objects nearest to the roots refer to. Registering a callback changes one of them."""
        return list(map(id, gc.get_referents(*self._opened[: limits.GUARDED_OBJECTS])))

    def _walk(self, pending: list[Any], budget: int) -> bool:
        objects, references = self.objects, budget * limits.REFERENCES_PER_OBJECT
        while pending or (pending := self._named_in_modules()):
            references -= len(pending)
            if references < 0 or len(objects) > budget:
                return False
            fresh = {id(each): each for each in pending if type(each) not in _LEAVES and id(each) not in objects}
            objects.update(fresh)
            plain, pending = [], []
            for each in fresh.values():
                parts = None if type(each) in _CONTAINERS else self._parts(each)
                plain.append(each) if parts is None else pending.extend(parts)
            self._opened += plain
            pending += gc.get_referents(*plain)
        return True

    def _named_in_modules(self) -> list[Any]:
        modules = self._modules.values()
        if not self.names.isdisjoint(_ANY_ATTRIBUTE):
            return [module for module in modules if id(module) not in self.objects]
        named = (module[name] for module in modules for name in self.names & module.keys())
        return [each for each in named if type(each) not in _LEAVES and id(each) not in self.objects]

    def _parts(self, real: Any) -> Iterable[Any] | None:
        """Where the object leads, or None if the collector knows best. No method of the user's is called."""
        kind = type(real)
        if kind is types.FunctionType:
            return self._function_parts(real)
        if kind is types.BuiltinFunctionType:
            self.hides_code = self.hides_code or is_unknown_extension(real.__module__)
            return None
        if issubclass(kind, types.ModuleType):
            self.hides_code = self.hides_code or is_unknown_extension(vars(real).get("__name__"))
            if "__file__" in (contents := vars(real)) and self._is_users_module(contents):
                self._modules[id(contents)] = contents
                self._opened.append(contents)
            return ()
        if issubclass(kind, type):
            if not self.is_users(real.__module__, None):
                return ()
            self.classes.append(real)
            return [copyreg.dispatch_table.get(real), *gc.get_referents(real)]
        if kind is contextvars.ContextVar:
            return [real.get(None), *gc.get_referents(real)]
        if issubclass(kind, np.ndarray):
            plain = np.ndarray.view(real, np.ndarray)
            return [*gc.get_referents(real), *(plain.ravel().tolist() if plain.dtype.hasobject else ())]
        if issubclass(kind, np.dtype):
            return [real.metadata]
        if issubclass(kind, _UNTRAVERSED):
            holder = next(each for each in _UNTRAVERSED if issubclass(kind, each))
            return [getattr(holder, _HELD_AS[holder]).__get__(real), *gc.get_referents(real)]
        if issubclass(kind, weakref.ref):
            return [weakref.ref.__call__(real), *gc.get_referents(real)]
        if kind in weakref.ProxyTypes:
            return _behind_proxy(real)
        package = str(kind.__module__).partition(".")[0]
        if package == "anfer":
            return [getattr(real, "__anfer_model__", None)]
        is_host = package in _HOSTS or (issubclass(kind, io.IOBase) and not self.is_users(kind.__module__, None))
        self.hides_code = self.hides_code or hides_code(kind)
        return () if is_host else None

    def _is_users_module(self, contents: dict[str, Any]) -> bool:
        return self.is_users(contents.get("__name__"), contents.get("__file__"))

    def _function_parts(self, function: types.FunctionType) -> list[Any]:
        contents, code = function.__globals__, function.__code__
        parts = [function.__closure__, function.__defaults__, function.__kwdefaults__, vars(function)]
        if not self.is_users(contents.get("__name__"), code.co_filename):
            return parts
        found = mentions_of(code)
        self.names |= found.names
        self.functions.append(function)
        self.globals.update((id(contents), name) for name in found.globals)
        self.variables.update((id(contents), name) for name in found.variables)
        self.attributes |= found.attributes
        self._opened.append(contents)
        named = [contents] if found.reflects else map(contents.get, found.globals)
        homes = [f"{contents.get('__package__')}.", ""]  # an import may be relative
        imported = [sys.modules.get(f"{home}{name}".rstrip(".")) for name in found.imports for home in homes]
        self.hides_code = self.hides_code or loads_code(function)
        return [*parts, *named, *imported]

    def _library_state(self, root: Any) -> list[Any]:
        """The variables of the library module that the root is or belongs to, and those of that module's classes."""
        kind = type(root)
        if kind is types.ModuleType or kind is types.FunctionType:
            contents = vars(root) if kind is types.ModuleType else root.__globals__
        else:
            contents = getattr(sys.modules.get(root.__module__), "__dict__", {}) if issubclass(kind, type) else {}
        name = contents.get("__name__", "builtins")
        self.hides_code = self.hides_code or is_unknown_extension(name)
        is_stateless = name.partition(".")[0] in _STATELESS | _HOSTS
        if is_stateless or id(contents) in self._libraries or self._is_users_module(contents):
            return []
        self._libraries.add(id(contents))
        self._opened.append(contents)
        variables = [value for key, value in contents.items() if not key.startswith("__")]
        classes = [value for value in variables if issubclass(type(value), type) and value.__module__ == name]
        members = [member for cls in classes for member in vars(cls).values()]
        return [each for each in (*variables, *members) if not _is_own_function(each, contents)]


def _is_own_function(real: Any, contents: dict[str, Any]) -> bool:
    return type(real) is types.FunctionType and real.__globals__ is contents and not real.__closure__


def _behind_proxy(proxy: Any) -> list[Any]:
    """Python has no call that unwraps a proxy, but a method that it hands out is bound to the real object."""
    try:
        return [proxy.__reduce_ex__.__self__]
    except (ReferenceError, AttributeError):
        return []
