"""Reading and parsing the files that are analysed without being imported."""

import ast
import os
import tokenize
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TypeVar
from weakref import WeakKeyDictionary, WeakValueDictionary

from attrs import Factory, define, frozen

from anfer import disk, limits
from anfer.frontend.static.notebooks import GIVEN_NAMES, cells_of, is_notebook
from anfer.frontend.static.parsing import confirm_compiles, parse
from anfer.ir.errors import AnferError, Diagnostic, refusal
from anfer.ir.source import Source, Span

K = TypeVar("K")
V = TypeVar("V")
_ARRAY_LIBRARIES = ("numpy", "torch", "scipy", "sklearn", "pandas", "pylab")


@frozen(eq=False, repr=False)
class Part:
    """A whole Python file, or one cell of a notebook."""

    source: Source
    tree: ast.Module


@frozen(eq=False, repr=False)
class File:
    path: Path
    parts: tuple[Part, ...]
    problems: tuple[Diagnostic, ...] = ()  # parts that are left out, since they cannot be read
    hides_code: bool = False  # a notebook's magic may bind any name
    written: frozenset[str] = frozenset()  # the names of the files that a notebook writes

    @cached_property
    def lines(self) -> int:
        return sum(part.source.text.count("\n") + 1 for part in self.parts)

    @cached_property
    def names_array_library(self) -> bool:
        return any(map(self.mentions, _ARRAY_LIBRARIES))

    def is_given(self, name: str) -> bool:
        """Whether what runs the file binds this name for it."""
        return is_notebook(self.path) and bool(GIVEN_NAMES.fullmatch(name))

    def mentions(self, text: str) -> bool:
        return any(text in part.source.text for part in self.parts)


@define(eq=False, repr=False)
class ParsedFiles:
    """A path gives the same `File` while anything uses that. A syntax tree is some 30 times as large as its text, so
    of the others only the latest are kept.
    """

    reads: dict[str, disk.Recording] = Factory(dict)  # by the absolute path of each file that was ever read
    shown_paths: set[str] = Factory(set)  # as their sources have them
    _living: WeakValueDictionary[str, File] = Factory(WeakValueDictionary)
    _recent: deque[File] = Factory(deque)
    _recent_lines: int = 0

    def read(self, path: Path) -> File:
        key = os.path.abspath(path)
        if file := self._living.get(key):
            disk.include(self.reads[key])
            return file
        with disk.recording() as self.reads[key]:
            file = self._living[key] = File(path, ()) if disk.is_dir(path) else read_file(Path(shortest(path)))
        self.shown_paths.update(part.source.path for part in file.parts)
        while self._recent_lines > limits.RECENT_LINES:
            self._recent_lines -= self._recent.popleft().lines
        self._recent.append(file)
        self._recent_lines += file.lines
        return file


def once_for_each(function: Callable[[K], V]) -> Callable[[K], V]:
    """Keep each answer for as long as its argument lives. The answer must not refer to the argument."""
    answers: WeakKeyDictionary[K, V] = WeakKeyDictionary()

    def cached(argument: K) -> V:
        if argument not in answers:
            answers[argument] = function(argument)
        return answers[argument]

    return cached


def shortest(path: Path) -> str:
    """The path as it is shown: relative if it lies under the working folder."""
    whole = Path(os.path.abspath(path))
    return str(whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else whole)


def start_of(path: Path) -> Span:
    return Span(Source(str(path), ""), 1, 0, 1, 0)


def read_file(path: Path) -> File:
    try:
        if is_notebook(path):
            return _read_notebook(path)
        source = Source(str(path), read_text(path))
        tree = parse(source, source.text)
        confirm_compiles(source, tree.body)
        return File(path, (Part(source, tree),))
    except AnferError as error:
        return File(path, (), tuple(error.diagnostics), hides_code=True)


def _read_notebook(path: Path) -> File:
    from anfer.frontend.static.cells import Session

    with _reading(path, limits.NOTEBOOK_BYTES):
        try:
            cells = cells_of(path)
        except ValueError as error:
            raise refusal("read", f"not a notebook of format 4: {error}", start_of(path)) from None
    if sum(len(cell.text.encode()) for cell in cells) > limits.SOURCE_BYTES:
        raise refusal("read", f"the notebook's code is larger than {limits.SOURCE_BYTES // 2**20} MiB", start_of(path))
    session, parts, problems = Session(), [], []
    for cell in cells:
        try:
            parts.append(Part(cell, session.read(cell)))
        except AnferError as error:
            if error.diagnostics[0].code == "read":
                raise
            problems += error.diagnostics
            session.hides_code = True
    return File(path, tuple(parts), tuple(problems), session.hides_code, frozenset(session.written))


def read_text(path: Path) -> str:
    with _reading(path, limits.SOURCE_BYTES), tokenize.open(path) as stream:
        return stream.read()


@contextmanager
def _reading(path: Path, limit: int) -> Iterator[None]:
    disk.note_read(path)
    try:
        if path.stat().st_size > limit:
            raise refusal("read", f"the file is larger than {limit // 2**20} MiB", start_of(path))
        yield
    except OSError as error:
        raise refusal("read", f"cannot read the file: {error.strerror}", start_of(path)) from None
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise refusal("read", f"cannot decode the file: {error}", start_of(path)) from None
