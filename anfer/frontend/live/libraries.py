"""The attributes of libraries' modules in a running program, which may patch them at any time."""

from __future__ import annotations

import ast
import contextlib
import functools
import inspect
import itertools
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import resolve_name
from types import CodeType, FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

from attrs import Factory, define

from anfer.analysis.frames import Restart
from anfer.analysis.heap.namespaces import Slot
from anfer.frontend.live.fingerprints import nested_codes
from anfer.frontend.live.scopes import LiveModule
from anfer.frontend.lowering.dynamic_imports import imported_by
from anfer.frontend.static.patches import MAY_PATCH, PATCHING_NAMES, patches_in
from anfer.ir.errors import AnferError
from anfer.ir.source import Source
from anfer.ops.python.library import ANY_NAME, MISSING, fixed_attribute

if TYPE_CHECKING:
    from anfer.frontend.live.objects import LiveWorld


@define(eq=False, repr=False)
class LiveLibrary(LiveModule):
    """An attribute is a constant that the program relies on, unless the analysed code assigns it."""

    def current(self, name: str) -> Any:
        return self.contents.get(name, MISSING)

    def reader(self, name: str) -> Callable[[], Any]:
        return functools.partial(self.contents.get, name, MISSING)

    def assigned(self, name: str) -> Slot | None:
        if ANY_NAME in self.slots:
            self.slot(name).volatile = self.slot(name).clobbered = True
        return slot if (slot := self.slots.get(name)) and slot.volatile else None

    def names(self) -> Iterable[str]:
        return ()


@define(eq=False, repr=False)
class Libraries:
    world: LiveWorld
    _by_module: dict[ModuleType, LiveLibrary] = Factory(dict)
    _are_all_patched: bool = False

    def of(self, module: ModuleType) -> LiveLibrary:
        if module not in self._by_module:
            library = LiveLibrary(module.__name__, real=module, complete=True, contents=vars(module), world=self.world)
            self.world.namespaces.append(self._by_module.setdefault(module, library))
            if self._are_all_patched:
                library.slot(ANY_NAME).volatile = library.slot(ANY_NAME).clobbered = True
        return self._by_module[module]

    def read(self, module: ModuleType, name: str) -> Slot | None:
        """The attribute's slot, if it changes or holds the user's code. Otherwise None, and it counts as a constant."""
        if sys.modules.get(module.__name__) is not module and module.__name__.startswith(("math", "numpy")):
            return None  # one of the copies that anfer's own rules use
        library = self.of(module)
        if slot := library.assigned(name):
            return slot
        if fixed_attribute(module, name) is not MISSING or name not in library.contents:
            library.relied[name] = library.current(name)
        return library.slot(name) if self.world.is_users_code(library.current(name)) else None

    def write(self, module: ModuleType, name: str) -> Slot | None:
        """The variable, unless the attribute is one such as `sys.stdout`, which is looked up at run time anyway."""
        library = self.of(module)
        if name in library.contents and fixed_attribute(module, name) is MISSING and module.__name__ != "builtins":
            return None
        library.slot(name).shared = True  # the library may call what it is given
        self._unfix([library.slot(name)], clobbered=False)
        return library.slot(name)

    def write_blindly(self, module: ModuleType, name: str) -> None:
        self._unfix(list(self._variables(module, name)), clobbered=True)

    def scan(self, function: FunctionType, source: Source, node: ast.AST) -> None:
        """What the function patches through code that is not followed, such as `mock.patch`, is read at run time."""
        code = function.__code__
        if not any(map(_names_a_patcher, nested_codes(code))):  # much quicker than the search
            return
        lines = source.lines[code.co_firstlineno - 1 : getattr(node, "end_lineno", 0)]
        if any(map(MAY_PATCH.search, lines)):
            modules = {name: real.__name__ for name, real in function.__globals__.items() if type(real) is ModuleType}
            self._write_all_blindly(patches_in([node], modules))
            for name in filter(None, map(imported_by, ast.walk(node))):
                self.expect_import(name)

    def scan_unfollowed(self, function: FunctionType) -> None:
        """The same for a function that only unknown code may run."""
        if any(map(_names_a_patcher, nested_codes(function.__code__))):
            with contextlib.suppress(AnferError):  # it has no source
                self.scan(function, *self.world.finder.find(function))

    def expect_import(self, name: str) -> bool:
        """The program will import a module, unseen. Answers whether that runs code of the user's, which may patch."""
        pending, patches, is_users = _with_packages(name), [], False
        folders: dict[str, Any] = {"": None}  # where each package has its modules
        for each in pending:  # it grows
            parent = each.rpartition(".")[0]
            if each in sys.modules:
                folders[each] = getattr(sys.modules[each], "__path__", [])
            elif spec := _spec_of(each, folders.get(parent, [])):
                folders[each] = spec.submodule_search_locations or []
                if isinstance(spec.loader, SourceFileLoader) and self.world.is_users(each, spec.origin):
                    is_users = True
                    with contextlib.suppress(SyntaxError, ImportError):  # the import itself will raise that
                        tree = ast.parse(spec.loader.get_source(each) or "")
                        patches += [resolve_name(dotted, spec.parent) for dotted in patches_in([tree], {}, ast.Module)]
                        pending += [dotted for dotted in _imports_in(tree, spec.parent) if dotted not in pending]
        self._write_all_blindly(patches)
        return is_users

    def expect_any_import(self) -> None:
        """The program will import a module of which nothing is known, so any variable of any module may change."""
        self._are_all_patched = True
        slots = [library.slot(ANY_NAME) for library in self._by_module.values()]
        for home in self.world.namespaces:
            if type(home) is LiveModule:
                slots += map(home.slot, home.names())
        self._unfix(slots, clobbered=True)

    def _write_all_blindly(self, patches: Iterable[str]) -> None:
        for dotted in patches:
            start, *path, name = dotted.split(".")
            owner = functools.reduce(lambda real, step: getattr(real, step, None), path, sys.modules.get(start))
            if type(owner) is ModuleType:
                self.write_blindly(owner, name)

    def _variables(self, module: ModuleType, name: str) -> Iterator[Slot]:
        if getattr(module, "__file__", None) and self.world.is_users(module.__name__):
            yield from map(self.world.module_for(vars(module)).slot, vars(module) if name == ANY_NAME else [name])
        else:
            yield self.of(module).slot(name)

    def _unfix(self, slots: list[Slot], clobbered: bool) -> None:
        """Lowering takes a library's attributes for constants, so what has been lowered is of no more use."""
        if all(slot.volatile and slot.clobbered >= clobbered for slot in slots):
            return
        for slot in slots:
            slot.volatile, slot.clobbered = True, slot.clobbered or clobbered
        modules = [each for each in self.world.namespaces if isinstance(each, LiveModule)]
        if any(each.meanings or each.relied for each in modules):
            self.world.graphs.clear()
            for each in modules:
                each.meanings.clear()
                each.relied.clear()
            raise Restart


def _imports_in(tree: ast.Module, package: str | None) -> list[str]:
    """The names that may be those of the modules that it imports, each after those of its packages."""
    names = []
    for node in ast.walk(tree):
        match node:
            case ast.Import(aliases):
                names += [each.name for each in aliases]
            case ast.ImportFrom(module, aliases, level):
                start = resolve_name("." * level + (module or ""), package)
                names += [f"{start}.{each.name}" for each in aliases]
    return list(dict.fromkeys(step for name in names for step in _with_packages(name)))


def _spec_of(name: str, folders: list[str] | None) -> ModuleSpec | None:
    """The finder cannot make the spec of a namespace package whose parent has not been imported."""
    with contextlib.suppress(KeyError):
        return PathFinder.find_spec(name, folders)
    places = [os.path.join(folder, name.rpartition(".")[2]) for folder in folders or ()]
    spec = ModuleSpec(name, None, is_package=True)
    spec.submodule_search_locations = list(filter(os.path.isdir, places))
    return spec


def _with_packages(name: str) -> list[str]:
    return list(itertools.accumulate(name.split("."), "{}.{}".format))


def _names_a_patcher(code: CodeType) -> bool:
    is_async = code.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR)
    return bool(is_async) or not PATCHING_NAMES.isdisjoint(code.co_names + code.co_varnames + code.co_freevars)
