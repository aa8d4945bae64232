"""Hash-consing: a class with one of these metaclasses gives the same object for the same fields."""

import struct
import weakref
from typing import Any

import numpy as np

from anfer.locks import TABLE_LOCK

INTERNED: dict[tuple[Any, ...], Any] = {}
# By hash, since a key would keep a graph alive, and the graph the value.
_RETIRED: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
_BY_EQUALITY = frozenset({int, bool, str, bytes, type(None)})


class Interned(type):
    def __call__(cls, *fields: Any) -> Any:
        return INTERNED.get((cls, fields)) or _create(cls, fields, fields)


class InternedByBits(Interned):
    """For a constant. `==` would confuse 1 with True and 0.0 with -0.0, and never find a NaN again."""

    def __call__(cls, value: Any) -> Any:
        kind = type(value)
        if kind is float or kind is complex:
            key = kind, struct.pack("dd", value.real, value.imag)
        elif kind in _BY_EQUALITY or isinstance(value, np.dtype):
            key = kind, value
        else:
            key = None, id(value)  # type: ignore[assignment]
        return INTERNED.get((cls, key)) or _create(cls, (value,), key)


def _create(cls: Any, fields: tuple[Any, ...], key: tuple[Any, ...]) -> Any:
    value, identity = type.__call__(cls, *fields), (cls, key)
    if len(fields) < len(cls.__match_args__):  # leaving out a default gives the same value
        value = cls(*value.arguments())
    else:
        value.identity = identity
        value.measure()
    with TABLE_LOCK:
        retired = _RETIRED.get(hash(identity))
        return INTERNED.setdefault(identity, retired if retired and retired.identity == identity else value)


def retire(identity: tuple[Any, ...]) -> None:
    """Let go of a value, so that it lives only as long as something else refers to it."""
    value = INTERNED[identity]
    if _RETIRED.setdefault(hash(identity), value) is value:  # or else another has its hash
        del INTERNED[identity]
