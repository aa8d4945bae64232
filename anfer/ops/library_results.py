"""Classes of results that several libraries have. They are code for the engine, like that of a description."""

from typing import Any

from anfer.ops.libraries import extends, is_constant, unknown


@extends(dict)
class Bunch:
    """A dict whose entries are attributes too. It has more entries than it is given, and those are unknown."""

    def __init__(self, **entries: Any) -> None:
        self._entries = entries

    def __getitem__(self, key: Any) -> Any:
        if not is_constant(key):
            return unknown(self)
        return self._entries[key] if key in self._entries else unknown()

    def __getattr__(self, name: str) -> Any:
        is_method = name in ("clear", "copy", "get", "items", "pop", "popitem", "setdefault", "update", "values")
        return unknown(self) if is_method else self[name]
