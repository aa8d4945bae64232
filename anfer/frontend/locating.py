"""Where an imported name leads: to a file of the user's, to a library that is safe to import, or nowhere."""

import importlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from attrs import frozen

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
_INSTALLED = ("site-packages", "dist-packages")


def library(name: str) -> ModuleType | None:
    return importlib.import_module(name) if name in _HARMLESS else None


@frozen
class SearchPath:
    """Folders in which top-level names are looked up. Of installed packages, only the `own` one is the user's."""

    folders: tuple[Path, ...]
    own: str | None = None

    def find(self, name: str) -> Path | None:
        """The module's file, or the folder of a package that has no `__init__.py`."""
        top, *rest = name.split(".")
        if top in sys.builtin_module_names:
            return None
        places = [folder / top for folder in self.folders if top == self.own or folder.name not in _INSTALLED]
        found = _module_at(places)
        if found is not None and top in _HARMLESS | sys.stdlib_module_names and _yields_to_library(top, found):
            return None
        for part in rest:
            if found is None or not is_package(found):
                return None
            found = _module_at([(found if found.is_dir() else found.parent) / part])
        return found

    def has(self, name: str) -> bool:
        """Whether a package has this module, in source or compiled."""
        parent, _, last = name.rpartition(".")
        package = self.find(parent)
        folder = package if package is None or package.is_dir() else package.parent
        return bool(folder and (self.find(name) or any(folder.glob(f"{last}.*"))))


def _module_at(places: Sequence[Path]) -> Path | None:
    files = (file for place in places for file in (place / "__init__.py", place.with_name(f"{place.name}.py")))
    return next(filter(os.path.isfile, files), None) or next(filter(os.path.isdir, places), None)


def _yields_to_library(name: str, found: Path) -> bool:
    """A bare folder does, as in Python; and so does the library's own source."""
    loaded = getattr(sys.modules.get(name), "__file__", None)
    return found.is_dir() or (loaded is not None and os.path.samefile(loaded, found))


def is_package(location: Path) -> bool:
    return location.name == "__init__.py" or location.is_dir()


def place_of(path: Path, extra: Sequence[Path] = ()) -> tuple[SearchPath, str]:
    """How a file finds other modules, and the package that its relative imports start from."""
    folder, names = Path(os.path.abspath(path)).parent, list[str]()
    while (folder / "__init__.py").is_file() and folder.name.isidentifier():
        folder, names = folder.parent, [folder.name, *names]
    own = names[0] if names and folder.name in _INSTALLED else None
    return SearchPath((folder, *extra), own), ".".join(names)
