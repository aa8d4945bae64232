"""Computing the expressions with which code names folders: strings, `os.path`, `pathlib` and `__file__`.

What a program does must not depend on where its files lie, so only the searches for modules and for data files use
their values. They are ordinary Python objects here, or `UNKNOWN`.
"""

from __future__ import annotations

import ast
import functools
import glob
import operator
import os
import pathlib
from collections.abc import Callable, Iterator
from typing import Any

from attrs import frozen

from anfer import disk
from anfer.frontend.static.locating import Elsewhere, Entry, Perhaps

UNKNOWN = Elsewhere.UNKNOWN
# Stands for the current folder, which is not known. It is deep, so that `dirname` has parents to give.
_MARK = "<current>"
CURRENT = os.sep + os.path.join(*[_MARK] * 8)


@frozen
class Named:
    """What an import gives, or an attribute of that."""

    dotted: str


def is_known(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(is_known, value))
    return value is None or isinstance(value, str | int | slice | pathlib.PurePath)


def is_certain(value: Any) -> bool:
    return is_known(value) and _MARK not in str(value)


def as_entry(value: Any) -> Entry:
    """What an item of a search path means. Python passes over a `Path`, but its author did not mean that."""
    if isinstance(value, pathlib.PurePath):
        return uncertain(as_entry(str(value)))
    if isinstance(value, str) and _MARK in value:
        relative = os.path.relpath(value, CURRENT)
        return UNKNOWN if _MARK in relative else relative
    return value if isinstance(value, str | Perhaps) or value is Elsewhere.LIBRARIES else UNKNOWN


def uncertain(entry: Entry) -> Entry:
    return Perhaps(entry) if isinstance(entry, str) else entry


def items_of(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [UNKNOWN]


def _absolute(path: Any) -> str:
    return os.path.normpath(os.path.join(CURRENT, path))


def _real(path: Any, strict: bool = False) -> str:
    return disk.real_path(_absolute(path))


def _on_disk(look: Callable[..., Any], note: Callable[..., Any] = disk.exists) -> Callable[..., Any]:
    """A question to the file system has an answer only if it does not depend on the current folder.

    `note` takes the same arguments, and records what the answer depends on.
    """

    def answer(path: Any, *rest: Any) -> Any:
        if not is_certain(_absolute(path)):
            return UNKNOWN
        note(path, *rest)
        found = look(path, *rest)
        return sorted(found) if isinstance(found, list | Iterator) else found

    return answer


CONSTANTS = {
    f"{module}.{name}": getattr(os, name) for module in ("os", "os.path") for name in ("sep", "pardir", "curdir")
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{f"os.path.{name}": getattr(os.path, name) for name in ("basename", "dirname", "join", "normpath", "split")},
    **{f"os.path.{name}": _on_disk(getattr(os.path, name)) for name in ("exists", "isdir", "isfile")},
    **{f"pathlib.{name}": pathlib.Path for name in ("Path", "PosixPath", "PurePath")},
    **{f"builtins.{each.__name__}": each for each in (str, list, tuple, len)},
    "builtins.reversed": lambda items: list(reversed(items)),
    "builtins.sorted": sorted,
    "glob.glob": _on_disk(glob.glob, functools.partial(disk.note_listed, os.sep)),
    "os.fspath": os.fspath,
    "os.getcwd": lambda: CURRENT,
    "os.listdir": _on_disk(os.listdir, disk.note_listed),
    "os.path.abspath": _absolute,
    "os.path.realpath": _real,
    "os.path.splitext": os.path.splitext,
    "pathlib.Path.cwd": lambda: pathlib.Path(CURRENT),
}
_PATH_METHODS: dict[str, Callable[..., Any]] = {
    **{name: getattr(pathlib.Path, name) for name in ("__fspath__", "__str__", "as_posix", "joinpath", "with_name")},
    "with_suffix": pathlib.Path.with_suffix,
    **{name: _on_disk(getattr(pathlib.Path, name)) for name in ("exists", "is_dir", "is_file")},
    **{name: _on_disk(getattr(pathlib.Path, name), disk.note_listed) for name in ("glob", "iterdir")},
    "absolute": lambda path: CURRENT / path,
    "cwd": lambda path: pathlib.Path(CURRENT),
    "resolve": lambda path, strict=False: pathlib.Path(_real(path)),
}
_STRING_METHODS = frozenset(
    {"endswith", "index", "join", "partition", "removesuffix", "replace", "rfind", "rindex", "rpartition", "rsplit"}
    | {"rstrip", "split", "startswith", "strip"}
)
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Div: operator.truediv,
    ast.Sub: operator.sub,
    ast.USub: operator.neg,
    ast.Not: operator.not_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}


def attempt(function: Callable[..., Any], /, *args: Any, **named: Any) -> Any:
    """The result, unless the call fails. That is the checked program's business, and the engine's to report."""
    try:
        return function(*args, **named)
    except (ArithmeticError, AttributeError, LookupError, NotImplementedError, OSError, TypeError, ValueError):
        return UNKNOWN


def call(function: Callable[..., Any], /, *args: Any, **named: Any) -> Any:
    copies_list = function in (list, tuple) and args and isinstance(args[0], list)
    return attempt(function, *args, **named) if copies_list or is_known([*args, *named.values()]) else UNKNOWN


def call_method(owner: Any, name: str, /, *args: Any, **named: Any) -> Any:
    if isinstance(owner, pathlib.PurePath) and name in _PATH_METHODS:
        return call(_PATH_METHODS[name], owner, *args, **named)
    if isinstance(owner, str) and is_certain(owner) and name in _STRING_METHODS:
        return call(getattr(str, name), owner, *args, **named)
    if isinstance(owner, str) and name == "format" and ":" not in owner:  # a width could ask for any amount of memory
        return call(str.format, owner, *args, **named)
    return owner.copy() if isinstance(owner, list) and name == "copy" else UNKNOWN


def attribute(owner: Any, name: str) -> Any:
    if isinstance(owner, pathlib.PurePath) and name in ("name", "parent", "parents", "parts", "stem", "suffix"):
        return tuple(owner.parents) if name == "parents" else getattr(owner, name)
    return UNKNOWN


def item(owner: Any, index: Any) -> Any:
    is_sequence = isinstance(owner, list | tuple) or (isinstance(owner, str) and is_certain(owner))
    return attempt(operator.getitem, owner, index) if is_sequence and is_known(index) else UNKNOWN


def operate(kind: type, *operands: Any) -> Any:
    """Apply the operator of this class of syntax node."""
    match operands:
        case (list(), _) | (_, list()) if kind is ast.Add:
            return items_of(operands[0]) + items_of(operands[1])
        case (str(text), values) if kind is ast.Mod and text.count("%") == text.count("%s"):
            return call(operator.mod, text, values)
        case (str(folder), list(entries)) if kind in (ast.In, ast.NotIn):  # as in `if folder not in sys.path`
            return _OPERATORS[kind](as_entry(folder), entries)
    if kind not in _OPERATORS or not (kind in (ast.Add, ast.Div) or is_certain(operands)):
        return UNKNOWN
    return call(_OPERATORS[kind], *operands)
