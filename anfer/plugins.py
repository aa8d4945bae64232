"""Plug-ins: code that describes libraries. It is run only if the caller names it, or it is installed."""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import os
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from attrs import evolve

from anfer.analysis.lattice.dialects import Dialect
from anfer.frontend.described.catalogue import Described
from anfer.frontend.static.locating import library
from anfer.ir.errors import AnferError, Diagnostic
from anfer.ir.primitive import EVERY, Effects, Gradient, Primitive
from anfer.libraries import FOLLOWED_LIVE, members_around

Plugin = str | os.PathLike[str] | ModuleType | Mapping[str, Any]
ENTRY_POINTS = "anfer.plugins"
# Nobody has said that the library's function is pure: it may draw random numbers, or print.
_OF_A_LIBRARY = Effects(aliases=EVERY, world=True)


class PluginError(AnferError):
    """Code that extends anfer cannot be used, which ends a whole check."""


def _unusable(problem: str) -> PluginError:
    return PluginError([Diagnostic("usage", problem)])


def described_by(plugins: Plugin | Iterable[Plugin], installed: bool = True, follows_code: bool = True) -> Described:
    """A later plug-in overrides an earlier one, any that is named those that are installed, and those anfer's own."""
    listed: Any = [plugins] if isinstance(plugins, str | os.PathLike | ModuleType | Mapping) else plugins
    named = {path: member for plugin in listed for path, member in _members_of(plugin).items()}
    return Described(named, _installed if installed else None, members_around, follows_code)


def described_live(plugins: Plugin | Iterable[Plugin]) -> Described:
    """For a running program, in which the rules of the other libraries are bound to their real functions."""
    return evolve(described_by(plugins, installed=False), bundled=_followed_live)


def _followed_live(path: str) -> Mapping[str, Any]:
    return members_around(path) if path.partition(".")[0] in FOLLOWED_LIVE else {}


def _installed() -> dict[str, Any]:
    from importlib import metadata

    # `python -m anfer` puts the working folder on the path, and what lies there is not installed.
    folders = [folder for folder in sys.path if os.path.realpath(folder) != os.path.realpath(os.curdir)]
    points = [point for each in metadata.distributions(path=folders) for point in each.entry_points]
    found: dict[str, Any] = {}
    for point in sorted((point for point in points if point.group == ENTRY_POINTS), key=lambda point: point.value):
        found |= _members_of(_guarded(point.load, f"the installed plug-in {point.value}"))
    return found


def _members_of(plugin: Any) -> dict[str, Any]:
    from anfer.ops.libraries import members_in
    from anfer.ops.own import OwnPrimitive

    if isinstance(plugin, Mapping):
        return {path: _attached(path, declared) for path, declared in plugin.items()}
    if not isinstance(plugin, str | os.PathLike | ModuleType):
        raise _unusable(f"a plug-in is a module, a file or a dict of signatures, not {type(plugin).__name__}")
    names = vars(plugin) if isinstance(plugin, ModuleType) else _run(os.fspath(plugin))
    own = {each.path: each for each in names.values() if isinstance(each, OwnPrimitive)} | members_in(names)
    signatures = names.get("SIGNATURES", {})
    has_dialect = any(isinstance(each, Dialect) for each in names.values())
    if not (isinstance(signatures, Mapping) and (signatures or own or has_dialect)):
        raise _unusable(f"the plug-in {names['__name__']} has no primitives, no Library and no dict SIGNATURES")
    return {**own, **_members_of(signatures)}


def _attached(path: object, declared: Any) -> Primitive:
    """The primitive for a library's function, from signatures or from a primitive that stands in for it."""
    from anfer.ops.contracts import Contract, read_signature
    from anfer.ops.own import OwnPrimitive

    if isinstance(declared, OwnPrimitive) and declared.path == path:
        return declared
    if not (isinstance(path, str) and "." in path and all(map(str.isidentifier, path.split(".")))):
        raise _unusable(f"{path!r} is not the dotted name of a function, such as 'scipy.special.erf'")
    module, _, name = path.rpartition(".")
    if library(package := path.partition(".")[0]):
        raise _unusable(f"{path} cannot be described, since anfer has its own model of {package}")
    if isinstance(declared, OwnPrimitive):
        made = OwnPrimitive(evolve(declared.contract, name=name), path, declared.gradient)
        made.raises = declared.raises
        return made.found_at(module, name)
    texts = declared if isinstance(declared, list | tuple) and declared else [declared]
    signatures = _guarded(lambda: tuple(map(read_signature, texts)), path)
    contract = Contract(name, signatures, effects=_OF_A_LIBRARY)
    return OwnPrimitive(contract, path, Gradient(reason="its plug-in gives none")).found_at(module, name)


def _run(name: str) -> dict[str, Any]:
    if name.endswith(".py") or not all(map(str.isidentifier, name.split("."))):
        if not os.path.isfile(name):
            raise _unusable(f"the plug-in {name} is not there")
        return run_users_file(Path(name))
    module: ModuleType = _guarded(lambda: importlib.import_module(name), f"the plug-in {name}")
    return vars(module)


def run_users_file(path: Path) -> dict[str, Any]:
    """The globals of a file that extends anfer. It is run once, as the module of its name, and finds its siblings."""
    loaded = getattr(sys.modules.get(path.stem), "__file__", None)
    if loaded and os.path.realpath(loaded) == os.path.realpath(path):
        return vars(sys.modules[path.stem])
    loader = importlib.machinery.SourceFileLoader(path.stem, str(path))
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(path.stem, loader, origin=str(path)))
    module.__file__ = str(path)
    sys.modules.setdefault(path.stem, module)
    sys.path.append(str(path.parent))
    try:
        _guarded(lambda: loader.exec_module(module), str(path))
    except AnferError:
        if sys.modules.get(path.stem) is module:
            del sys.modules[path.stem]
        raise
    finally:
        del sys.path[len(sys.path) - 1 - sys.path[::-1].index(str(path.parent))]
    return vars(module)


def _guarded(action: Callable[[], Any], what: str) -> Any:
    """A failure is reported without a traceback, at its line if `what` is a file."""
    try:
        return action()
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == what]
        place = f"{what}:{lines[-1]}" if lines else what
        if isinstance(error, AnferError):
            first = error.diagnostics[0]
            raise PluginError([Diagnostic(first.code, f"{place}: {first.message}", first.span)]) from None
        raise _unusable(f"{place} raised {type(error).__name__}: {error}") from None
