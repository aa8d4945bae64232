"""Edits of `sys.path`, `__path__` and `sys.modules`, whose operands may be `UNKNOWN`."""

import os
from typing import Any

from anfer import disk
from anfer.analysis.lattice.values import ANY
from anfer.frontend.static.locating import Elsewhere, Entry, Perhaps
from anfer.frontend.static.path_values import UNKNOWN, Named, as_entry, attempt, items_of, uncertain
from anfer.frontend.static.processes import TOP, Process

MODULES, _FINDERS = Named("sys.modules"), Named("sys.meta_path")
_OF_LISTS = ("append", "clear", "extend", "insert", "pop", "remove", "reverse", "sort")


def is_edit(owner: Any, method: str) -> bool:
    return owner in (MODULES, _FINDERS) or (isinstance(owner, list) and method in _OF_LISTS)


def edit(process: Process, owner: Any, method: str, *args: Any) -> None:
    """Call a method that changes its owner. `del` is spelt as `pop`."""
    if owner == MODULES:
        _edit_modules(process, method, *args)
    elif owner == _FINDERS and method != "append":  # an import hook may answer for any name
        hide_all(process)
    elif process.is_path(owner):
        replace(process, owner, _edited(owner, method, *(map(as_entry, args) if method == "remove" else args)))
    elif isinstance(owner, list):
        owner[:] = _edited(owner, method, *args)


def _edited(items: list[Any], method: str, *args: Any) -> list[Any]:
    edited = list(items)
    if args and (method == "extend" or (method == "__setitem__" and isinstance(args[0], slice))):
        args = *args[:-1], items_of(args[-1])
    if method == "pop":
        method, args = "__delitem__", args or (-1,)
    if method != "sort" and attempt(getattr(edited, method), *args) is not UNKNOWN:
        return edited
    return list(map(uncertain, items)) if method in ("__delitem__", "remove") else [UNKNOWN, *items]


def _edit_modules(process: Process, method: str, *args: Any) -> None:
    modules = process.modules
    match method, args:
        case "pop", [str(name), *_]:
            modules.pop(name, None)
        case "__setitem__", [str(name), module]:
            modules[name] = modules.get(module.dotted, ANY) if isinstance(module, Named) else ANY
        case "setdefault", [str(name), _]:
            modules.setdefault(name, ANY)
        case "update", [dict(names) | list(names)]:
            for name in names:
                _edit_modules(process, "__setitem__", name[0] if type(name) is tuple and name else name, UNKNOWN)
        case "__setitem__" | "setdefault" | "update", _:
            hide_all(process)


def hide_all(process: Process) -> None:
    """Any module that is not loaded yet may come from somewhere else."""
    path = process.path_of(TOP)
    path[:0] = [UNKNOWN] * (path[0] is not UNKNOWN)


def replace(process: Process, path: list[Entry], value: Any) -> None:
    path[:] = map(as_entry, value) if isinstance(value, list | tuple) else [UNKNOWN, *path]
    if path is process.paths[TOP] and Elsewhere.LIBRARIES not in path:
        path.append(Elsewhere.LIBRARIES)  # it stands for many folders, so no edit removes it


def either(old: list[Entry], new: list[Entry]) -> list[Entry]:
    """A path that covers both: an entry is certain only where both have it."""
    if old == new:
        return new
    rest, merged = list(old), list[Entry]()
    for entry in new:
        if entry in rest and (entry == rest[0] or new.count(entry) == old.count(entry)):
            position = rest.index(entry)
            merged, rest = [*merged, *map(uncertain, rest[:position]), entry], rest[position + 1 :]
        else:
            merged.append(uncertain(entry))
    return list(dict.fromkeys([*merged, *map(uncertain, rest)]))


def extended(process: Process, path: Any, package: str) -> list[Entry]:
    """`pkgutil.extend_path`. An installed package may bring more folders, so the last entry is unknown."""
    parent, _, last = package.rpartition(".")
    more: list[Entry] = []
    for entry in process.entries(parent):
        folder = entry.folder if isinstance(entry, Perhaps) else entry
        if isinstance(folder, str) and disk.is_dir(os.path.join(folder, last)):
            more.append(os.path.join(folder, last) if entry is folder else Perhaps(os.path.join(folder, last)))
        elif entry is UNKNOWN:
            more.append(entry)
    return [*items_of(path), *more, UNKNOWN]
