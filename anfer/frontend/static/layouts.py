"""Where a project keeps its own packages, which `pip install -e`, `PYTHONPATH` or an editor puts on `sys.path`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from attrs import evolve, frozen

from anfer import disk
from anfer.frontend.static.locating import Elsewhere, Location, Perhaps, find, is_module, package_of

_MARKS = (".git", "pyproject.toml", "pytest.ini", "setup.py", "tox.ini")


@frozen(cache_hash=True)
class Homes:
    """The places to try for a top-level module that is not on `sys.path`."""

    folders: tuple[str, ...] = ()  # the nearest first
    packages: frozenset[Path] = frozenset()  # any others in the project

    def find(self, name: str) -> Location | Elsewhere:
        found = find(name, self.folders)
        others = [Perhaps(str(package.parent)) for package in self.packages if package.name == name]
        found = find(name, others) if others and not is_module(found) else found
        return evolve(found, is_guess=True) if isinstance(found, Location) else found


@frozen(slots=False)
class Layout:
    """That of the files which are checked together."""

    files: Sequence[Path] = ()

    def homes(self, path: Path) -> Homes:
        """The folders from the file's package up to the project's root, and the `src` of each."""
        start = package_of(path)[0]
        marked = [*up_to_project_root(start)][-1]
        roots = [root for root in (*self._common, Path.cwd()) if start.is_relative_to(root)]
        roots += [marked] if marked != marked.parent else []
        above = [each for each in (start, *start.parents) if each == start or any(map(each.is_relative_to, roots))]
        folders = [folder for each in above for folder in (each, each / "src") if disk.is_dir(folder)]
        return Homes(tuple(map(str, folders)), self._packages)

    @cached_property
    def outline(self) -> str:
        """A digest of all that `homes` takes from the files."""
        return disk.digest([list(map(str, each)) for each in (self._common, sorted(self._packages))])

    @cached_property
    def listing(self) -> disk.Read:
        """What a result has read if it depends on just which files these are."""
        return f"checked {disk.digest(sorted(map(os.path.abspath, self.files)))} {os.sep}"

    @cached_property
    def _common(self) -> list[Path]:
        folders = {os.path.dirname(os.path.abspath(file)) for file in self.files}
        return [Path(os.path.commonpath(list(folders)))] if folders else []

    @cached_property
    def _packages(self) -> frozenset[Path]:
        folders = {Path(os.path.abspath(file)).parent for file in self.files if file.name == "__init__.py"}
        return frozenset(folder for folder in folders if folder.parent not in folders)


def up_to_project_root(folder: Path) -> Iterator[Path]:
    for each in (folder, *folder.parents):
        yield each
        if any(disk.exists(each / mark) for mark in _MARKS):
            return
