"""What a result read from the file system, so that a cache can tell later whether it still holds.

Code that reads a file during an analysis calls `note_read` first, and looks for files with the functions here.
"""

from __future__ import annotations

import contextlib
import glob
import hashlib
import os
import stat
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

from attrs import Factory, define

from anfer import limits

PathLike = str | os.PathLike[str]
Read = str  # one of the `_QUESTIONS`, the answer that it had, and an absolute path, with spaces between


@define(eq=False, repr=False)
class Recording:
    own: set[Read] = Factory(set)
    included: set[Recording] = Factory(set)  # shared and not copied, since most files import the same modules

    def reads(self) -> set[Read]:
        reached, seen = [self], {self}
        for each in reached:
            reached += each.included - seen
            seen |= each.included
        return set().union(*[each.own for each in reached])


_present: ContextVar[Recording | None] = ContextVar("recording", default=None)


@contextlib.contextmanager
def recording() -> Iterator[Recording]:
    """Collects the reads inside it. They count for the enclosing recording too."""
    include(inner := Recording())
    token = _present.set(inner)
    try:
        yield inner
    finally:
        _present.reset(token)


def include(earlier: Recording) -> None:
    """The present result uses a remembered one, and so depends on all that was read for that."""
    if present := _present.get():
        present.included.add(earlier)


def note_read(path: PathLike) -> None:
    """The present result depends on this file's contents, or on its being missing. Call this before reading it."""
    if _present.get():
        _ask("contents", path)


def exists(path: PathLike) -> bool:
    return _ask("kind", path) != "missing"


def is_file(path: PathLike) -> bool:
    return _ask("kind", path) == "file"


def is_dir(path: PathLike) -> bool:
    return _ask("kind", path) == "folder"


def real_path(path: PathLike) -> str:
    _ask("target", path)
    return os.path.realpath(path)


def note_listed(folder: PathLike, pattern: str = "*") -> None:
    """The present result depends on which paths match this glob pattern. An absolute one needs no folder."""
    if _present.get():
        _ask("matches", os.path.join(glob.escape(os.path.abspath(folder)), pattern))


def _ask(question: str, path: PathLike) -> str:
    whole = os.fspath(path) if os.path.isabs(path) else os.path.join(os.getcwd(), path)
    answer = _QUESTIONS[question](whole)
    note(f"{question} {answer} {whole}")
    return answer


def note(read: Read) -> None:
    if present := _present.get():
        present.own.add(read)


def holds(read: Read) -> bool:
    """Whether the file system still gives that answer."""
    question, answer, path = read.split(" ", 2)
    return question in _QUESTIONS and _QUESTIONS[question](path) == answer


def _kind(path: str) -> str:
    try:
        mode = os.stat(path).st_mode
    except (OSError, ValueError):
        return "missing"
    return "file" if stat.S_ISREG(mode) else "folder" if stat.S_ISDIR(mode) else "special"


def _contents(path: str) -> str:
    """A hash, which survives a fresh checkout. A large file is known by its size and times instead."""
    if (kind := _kind(path)) != "file":
        return kind
    try:
        with open(path, "rb") as stream:
            status = os.fstat(stream.fileno())
            if status.st_size > limits.HASHED_BYTES:
                return digest((status.st_size, status.st_mtime_ns, status.st_ctime_ns))
            return digest(stream.read())
    except OSError:
        return "unreadable"


def _matches(pattern: str) -> str:
    return digest(sorted(glob.glob(pattern, recursive=True, include_hidden=True)))


def digest(data: Any) -> str:
    """Of bytes, or of a value that its `repr` describes in full."""
    return hashlib.blake2b(data if isinstance(data, bytes) else ascii(data).encode(), digest_size=16).hexdigest()


_QUESTIONS: dict[str, Callable[[str], str]] = {
    "kind": _kind,
    "contents": _contents,
    "matches": _matches,
    "target": lambda path: digest(os.path.realpath(path)),
}
