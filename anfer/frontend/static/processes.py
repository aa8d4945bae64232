"""The state of the import system in one run of Python, which the checked code can read and edit."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterator
from pathlib import Path

from attrs import Factory, define, evolve

from anfer.analysis.heap.store import Address
from anfer.analysis.lattice.values import Value
from anfer.frontend.static.command_lines import CommandLine
from anfer.frontend.static.layouts import Homes
from anfer.frontend.static.locating import (
    Elsewhere,
    Entry,
    Location,
    Perhaps,
    find,
    is_built_in,
    is_library,
    is_module,
    lacks_module,
    may_hold,
)

TOP = ""  # the package of top-level modules, whose `__path__` is `sys.path`


@define(eq=False, repr=False)
class Process:
    """A relative folder on a path is looked for under each of `working`, the folders that may be the current one."""

    paths: dict[str, list[Entry]] = Factory(dict)  # `sys.path`, and each `__path__` that code has touched
    working: tuple[Path, ...] = ()
    package: str = ""  # the top-level package of the file that is checked
    modules: dict[str, Value] = Factory(dict)  # `sys.modules`
    patches: dict[Address, Value] = Factory(dict)  # what modules have changed in other modules
    start: tuple[Entry, ...] = ()  # `sys.path` before any code ran
    written: frozenset[str] = frozenset()  # the names of files whose text on disk may not be what is imported
    homes: Homes = Factory(Homes)
    command_line: CommandLine = Factory(CommandLine)
    script: Path | None = None  # the file that is checked

    def copy(self) -> Process:
        paths = {package: list(entries) for package, entries in self.paths.items()}
        return evolve(self, paths=paths, modules=dict(self.modules), patches=dict(self.patches))

    def take(self, other: Process) -> None:
        """Take on its paths and patches. The lists stay the same objects, since running code may hold them."""
        self.paths = {package: self.paths.get(package, []) for package in other.paths}
        for package, entries in other.paths.items():
            self.paths[package][:] = entries
        self.working, self.patches = other.working, dict(other.patches)

    @property
    def circumstances(self) -> Hashable:
        """All that a module's top level may depend on, besides the modules that are loaded."""
        return self.search_paths, frozenset(self.patches.items()), self.written, self.homes

    @property
    def search_paths(self) -> frozenset[tuple[str, tuple[Entry, ...]]]:
        return frozenset((package, tuple(self.entries(package))) for package in self.paths)

    def path_of(self, package: str) -> list[Entry]:
        """The list itself, to be edited."""
        return self.paths.setdefault(package, list(self.entries(package)))

    def is_path(self, value: object) -> bool:
        return any(value is path for path in self.paths.values())

    def entries(self, package: str) -> Iterator[Entry]:
        if package not in self.paths:
            yield from self.first_path(package)
        for entry in self.paths.get(package, ()):
            folder = entry.folder if isinstance(entry, Perhaps) else entry
            if isinstance(folder, Elsewhere):
                yield folder
                continue
            places = dict.fromkeys(os.path.normpath(os.path.join(start, folder)) for start in self.working)
            yield from places if len(places) == 1 and entry is folder else map(Perhaps, places)

    def first_path(self, package: str) -> tuple[Entry, ...]:
        """A regular package keeps the folder that it was loaded from. A namespace package follows its parent's path."""
        loaded = getattr(getattr(self.modules.get(package), "namespace", None), "location", None)
        found = loaded if is_module(loaded) else self.find(package)
        found = found if isinstance(found, Location) else loaded
        return found.folders if found else (Elsewhere.UNKNOWN,)

    def find(self, name: str) -> Location | Elsewhere:
        parent, _, last = name.rpartition(".")
        if not parent and is_built_in(name):
            return Elsewhere.LIBRARIES
        found = find(last, self.entries(parent), self.package)
        if not (parent or is_library(name)) and lacks_module(name, self.entries(TOP)):
            guess = self.homes.find(name)
            found = guess if is_module(guess) or found is Elsewhere.UNKNOWN else found
        if isinstance(found, Location) and found.file.name in self.written:
            return Elsewhere.UNKNOWN
        if parent or not is_library(name) or isinstance(found, Elsewhere):
            return Elsewhere.UNKNOWN if parent and found is Elsewhere.LIBRARIES else found
        # By the time that a folder is added, any library may have loaded the standard module of this name.
        return found if find(name, self.start) == found else Elsewhere.UNKNOWN

    def may_have(self, package: str, name: str) -> bool:
        return f"{package}.{name}" in self.modules or may_hold(name, self.entries(package))
