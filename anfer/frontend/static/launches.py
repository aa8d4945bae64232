"""The ways in which a file may be run, which decide where its imports lead and what has run before it."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from attrs import Factory, define, evolve, frozen

from anfer import disk, limits
from anfer.frontend.static.files import File, read_file, read_text
from anfer.frontend.static.layouts import Homes, Layout, up_to_project_root
from anfer.frontend.static.locating import Elsewhere, Entry, Location, find, package_of
from anfer.frontend.static.notebooks import is_notebook
from anfer.ir.errors import AnferError

_IMPORTED = re.compile(r"^[ \t]*(?:from[ \t]+([\w.]+)|import[ \t]+([\w., \t]+))", re.MULTILINE)
_IMPORT = re.compile(r"\b(?:from|import)\b[^\n(]*(?:\([^)]*)?")
_IS_TEST = re.compile(r"test_.*\.py|.*_test\.py|conftest\.py")


@frozen
class Launch:
    path: tuple[Entry, ...]  # `sys.path`
    working: tuple[Path, ...]  # the folders that may be the current one
    homes: Homes
    conftests: tuple[Path, ...] = ()  # which pytest runs first
    package: str = ""  # which `python -m` imports first
    host: Path | None = None  # the script that imports the file


def launches(file: File, extra: Sequence[Path], neighbours: Neighbours) -> Iterator[Launch]:
    """The likeliest way comes first. `extra` are the folders of the `search-path` setting."""
    yield from direct_launches(file, extra, neighbours.layout)
    for host in neighbours.hosts(file.path) if file.path.suffix == ".py" else ():
        yield evolve(direct_launches(read_file(host), extra, neighbours.layout)[0], host=host)


def direct_launches(file: File, extra: Sequence[Path], layout: Layout) -> list[Launch]:
    """By its path, by its name, in a notebook or under pytest."""
    real = disk.real_path(file.path)
    path = Path(real if file.path.is_symlink() else os.path.abspath(file.path))  # as Python does
    folder, (root, package) = path.parent, package_of(path)
    top, others, homes = package.partition(".")[0], tuple(map(os.path.abspath, extra)), layout.homes(path)
    if is_notebook(file.path):  # IPython puts the folder after the standard library
        return [Launch((*others, Elsewhere.LIBRARIES, *dict.fromkeys([str(folder), str(root)])), (folder,), homes)]
    working = folder, root, *root.parents[: limits.WORKING_FOLDERS]
    plain = Launch((str(root), *others, Elsewhere.LIBRARIES), working, homes)
    ways = [plain, evolve(plain, package=package)] if package else [plain]
    if _IS_TEST.fullmatch(file.path.name):
        found = [each / "conftest.py" for each in up_to_project_root(folder)][::-1]
        conftests = tuple(each for each in found if disk.is_file(each) and each != folder / file.path.name)
        ways = [evolve(each, conftests=conftests) for each in ways]
    imported = _imported_names(file) - {file.path.stem} if package else set()
    if not any(isinstance(find(name, [str(folder)]), Location) for name in imported - {"", top}):
        return ways
    # A file in a package finds its siblings by their bare names if it is run by its path.
    by_path = evolve(ways[0], path=(str(folder), *plain.path))
    if "" in imported or (top in imported and not file.mentions("sys.path")):
        return [*ways, by_path]
    return [by_path, evolve(ways[-1], path=(*plain.path, str(folder)))]


def _imported_names(file: File) -> set[str]:
    """The top-level ones. A relative import has the empty name."""
    found = [pair for part in file.parts for pair in _IMPORTED.findall(part.source.text)]
    return {each.split()[0].partition(".")[0] for pair in found for each in "".join(pair).split(",") if each.strip()}


@define(eq=False, repr=False)
class Neighbours:
    """The files that are checked together. Those beside a file and beside its package are its neighbours too."""

    files: Sequence[Path] = ()
    layout: Layout = Factory(lambda self: Layout(self.files), takes_self=True)
    _texts: dict[Path, tuple[str, disk.Recording]] = Factory(dict)
    _found: dict[tuple[Path, Path], tuple[list[Path], disk.Recording]] = Factory(dict)  # by the folders beside a file
    _words: dict[Path, set[str]] = Factory(dict)

    def hosts(self, path: Path) -> list[Path]:
        """Scripts whose text suggests that they import the file, directly or not."""
        path = Path(os.path.abspath(path))
        files = self._around(path)
        reached, scripts = [path], []
        for each in reached:
            name = each.parent.name if each.stem == "__init__" else each.stem
            importers = [file for file in files if name in self._imported(file) and file != each]
            if each != path and (not importers or "__main__" in self._text(each)):
                scripts.append(each)
            if len(reached) < limits.IMPORTING_FILES:
                reached += [file for file in importers if file not in reached][: limits.IMPORTING_FILES]
        return scripts[: limits.HOST_SCRIPTS]

    def mentioning(self, path: Path, words: Iterable[str]) -> list[Path]:
        """The neighbours of a file that have one of these words. A word may start with a dot."""
        pattern = re.compile(rf"(?:{'|'.join(map(re.escape, words))})\b")
        return [file for file in self._around(Path(os.path.abspath(path))) if pattern.search(self._text(file))]

    def _around(self, path: Path) -> list[Path]:
        """Whatever is concluded from these files depends on which they are, and on all their texts."""
        if (folders := (path.parent, package_of(path)[0])) not in self._found:
            with disk.recording() as reads:
                self._found[folders] = self._read_all(folders), reads
        files, reads = self._found[folders]
        disk.include(reads)
        return [file for file in files if file != path]

    def _read_all(self, folders: Sequence[Path]) -> list[Path]:
        disk.note(self.layout.listing)
        for folder in folders:
            disk.note_listed(folder, "*.py")
        beside = (each for folder in folders for each in folder.glob("*.py"))
        files = sorted({Path(os.path.abspath(each)) for each in (*self.files, *beside)})
        for file in files:
            self._text(file)
        return files

    def _imported(self, path: Path) -> set[str]:
        """The words in what look like its imports."""
        if path not in self._words:
            self._words[path] = set(re.findall(r"\w+", " ".join(_IMPORT.findall(self._text(path)))))
        return self._words[path]

    def _text(self, path: Path) -> str:
        if path not in self._texts:
            with disk.recording() as reads, contextlib.suppress(AnferError):  # its own check says that it is unreadable
                self._texts[path] = "", reads
                self._texts[path] = read_text(path), reads
        text, reads = self._texts[path]
        disk.include(reads)
        return text
