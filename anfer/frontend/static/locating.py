"""Where an imported name leads: to a file of the user's, to a library that is safe to import, or nowhere."""

import enum
import importlib
import os
import sys
from collections.abc import Iterable
from importlib.machinery import EXTENSION_SUFFIXES, FrozenImporter
from pathlib import Path
from types import ModuleType
from typing import TypeAlias

from attrs import frozen

from anfer import disk

# Importing these has no effect but to define their names.
_HARMLESS = frozenset(
    {
        *("abc", "bisect", "builtins", "cmath", "collections", "collections.abc", "contextlib", "copy"),
        *("dataclasses", "enum", "functools", "heapq", "io", "itertools", "json", "math", "numbers", "operator"),
        *("os", "os.path", "random", "statistics", "string", "sys", "time", "types", "typing", "warnings"),
        *("typing_extensions", "anfer", "anfer.domains", "anfer.kit", "anfer.ops", "anfer.optimizer"),
        *("numpy", "numpy.fft", "numpy.lib", "numpy.lib.stride_tricks", "numpy.linalg", "numpy.ma", "numpy.matlib"),
        *("numpy.exceptions", "numpy.polynomial", "numpy.polynomial.polynomial", "numpy.random", "numpy.typing"),
    }
)
_ARCHIVES = (".egg", ".pyz", ".whl", ".zip")
_INSTALLED = ("site-packages", "dist-packages")


class Elsewhere(enum.Enum):
    """Places that are not folders of the user's. They are both entries of a search path and results of a search."""

    LIBRARIES = enum.auto()  # the standard library and NumPy
    UNKNOWN = enum.auto()


@frozen
class Perhaps:
    """A folder that may or may not be on a search path."""

    folder: str


Entry: TypeAlias = str | Perhaps | Elsewhere


@frozen
class Location:
    file: Path  # for a namespace package, its first folder
    folders: tuple[Entry, ...] = ()  # the `__path__` of a package
    is_guess: bool = False  # it is off `sys.path`, so the import may mean an installed package of the same name


def library(name: str) -> ModuleType | None:
    return importlib.import_module(name) if name in _HARMLESS else None


def is_library(name: str) -> bool:
    return name in sys.stdlib_module_names or name in _HARMLESS


def is_built_in(name: str) -> bool:
    """Whether Python has the top-level module before it looks at `sys.path`, so that no file can hide it."""
    return name in (*sys.builtin_module_names, "encodings", "__main__") or bool(FrozenImporter.find_spec(name))


def find(name: str, entries: Iterable[Entry], own: str = "") -> Location | Elsewhere:
    """Search as Python's `PathFinder` does. Of the installed packages, only the `own` one is the user's.

    The first module or regular package wins, and failing that the bare folders together are a namespace package.
    The answer is `UNKNOWN` if it depends on an entry that is not certain.
    """
    found: set[Location | Elsewhere] = set()
    portions: list[Entry] = []
    for entry in entries:
        if _is_opaque(entry):
            found.add(Elsewhere.UNKNOWN)
        elif entry is Elsewhere.LIBRARIES:
            if is_library(name):
                return entry if found <= {Elsewhere.UNKNOWN} else Elsewhere.UNKNOWN
        elif name == own or os.path.basename(_folder(entry)) not in _INSTALLED:
            place = os.path.join(_folder(entry), name)
            if module := _module_at(place):
                if _is_source_of_library(name, module):
                    return Elsewhere.LIBRARIES
                found.add(module)
                if type(entry) is str:
                    break
            elif disk.is_dir(place):
                portions.append(place if type(entry) is str else Perhaps(place))
    if portions and not found:
        return Location(Path(_folder(portions[0])), tuple(portions))
    return found.pop() if len(found) == 1 else Elsewhere.UNKNOWN


def is_module(found: Location | Elsewhere | None) -> bool:
    """Whether it has a source file, unlike a namespace package."""
    return isinstance(found, Location) and found.file.suffix == ".py"


def lacks_module(name: str, entries: Iterable[Entry]) -> bool:
    """Whether the user's folders on a search path certainly have no such module or regular package."""
    folders = (entry for entry in entries if entry is not Elsewhere.LIBRARIES)
    return not any(_is_opaque(entry) or _module_at(os.path.join(_folder(entry), name)) for entry in folders)


def _is_opaque(entry: Entry) -> bool:
    return entry is Elsewhere.UNKNOWN or _folder(entry).endswith(_ARCHIVES)


def _folder(entry: Entry) -> str:
    return entry.folder if isinstance(entry, Perhaps) else str(entry)


def _module_at(place: str) -> Location | Elsewhere | None:
    package = [(os.path.join(place, "__init__"), (place,))] if disk.is_dir(place) else []
    for stem, folders in (*package, (place, ())):
        if disk.is_file(f"{stem}.py"):
            return Location(Path(f"{stem}.py"), folders)
        if any(disk.is_file(stem + suffix) for suffix in (*EXTENSION_SUFFIXES, ".pyc", ".pyx")):
            return Elsewhere.UNKNOWN
    return None


def _is_source_of_library(name: str, found: Location | Elsewhere) -> bool:
    loaded = is_library(name) and getattr(sys.modules.get(name), "__file__", None)
    return bool(loaded) and isinstance(found, Location) and os.path.samefile(str(loaded), found.file)


def may_hold(name: str, entries: Iterable[Entry]) -> bool:
    """Whether a package with this `__path__` may have the module, in source or compiled for any Python."""
    return any(isinstance(entry, Elsewhere) or _holds(Path(_folder(entry)), name) for entry in entries)


def _holds(folder: Path, name: str) -> bool:
    disk.note_listed(folder, f"{name}.*")
    return disk.is_dir(folder / name) or any(folder.glob(f"{name}.*"))


def package_of(path: Path) -> tuple[Path, str]:
    """The folder from which a file's package is imported, and the package's name, which is empty if there is none."""
    folder, names = Path(os.path.abspath(path)).parent, list[str]()
    while disk.is_file(folder / "__init__.py") and folder.name.isidentifier():
        folder, names = folder.parent, [folder.name, *names]
    return folder, ".".join(names)
