"""Descriptions in a running program: which of its objects they stand for."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

from anfer.analysis.context import RuleContext
from anfer.analysis.lattice.dialects import BY_NAME
from anfer.analysis.lattice.values import ANY, NamespaceValue, Value
from anfer.frontend.described.catalogue import Described, Members
from anfer.ops.library_arrays import ArrayLibrary, doubt_dtypes
from anfer.ops.python.objects.classes import Class


class LiveDescriptions:
    """For an analysis that wants only types. `packages` are those that are loaded, of which anfer has descriptions."""

    def __init__(self, described: Described, packages: Iterable[str]) -> None:
        self.described, self.packages = described, frozenset(packages)
        self._paths = _paths(described.bundled, self.packages, len(sys.modules))
        self._dialects = [each for each in map(BY_NAME.get, self.packages) if isinstance(each, ArrayLibrary)]
        self.libraries = {each.name for each in self._dialects}  # whose own code is never analysed
        self._is_adjusted = any(each.is_adjusted() for each in self._dialects)

    def value_of(self, context: RuleContext, real: Any) -> Value:
        """Of a module, a member of one, or an array. `ANY` for whatever is not described."""
        if self._is_adjusted:
            doubt_dtypes.stateful_eval(context)
        if path := self._paths.get(id(real)):
            return self.described.value_at(path[1])
        if isinstance(real, ModuleType):
            return self.described.module(real.__name__) if real.__name__.partition(".")[0] in self.packages else ANY
        for dialect in self._dialects:
            if (value := dialect.type_of_live(real)) is not ANY:
                return value
        return ANY

    def class_for(self, real: type) -> Class | None:
        """Only a class that users may extend says how to read its live objects."""
        value = self.described.value_at(path[1]) if (path := self._paths.get(id(real))) else ANY
        is_readable = type(value) is NamespaceValue and hasattr(value.namespace.real, "__live_fields__")
        return value.namespace if is_readable else None  # type: ignore[attr-defined]


@functools.lru_cache(1)
def _paths(bundled: Callable[[str], Members], packages: frozenset[str], loaded: int) -> dict[int, tuple[Any, str]]:
    """The described objects by id, with their dotted names. There may be more once more modules are `loaded`."""
    found = {}
    parts = {path.rstrip(".") for package in packages for path in bundled(package) if path.endswith(".")}
    for path in (path for part in sorted(parts & sys.modules.keys()) for path in bundled(part)):
        module, _, name = path.rpartition(".")
        real = getattr(sys.modules.get(module), "__dict__", {}).get(name)
        if real is not None and not isinstance(real, int | float | str):
            found[id(real)] = real, path
    return found
