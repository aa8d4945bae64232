"""The tables that outlive an analysis.

A value may hold a user's function, and with it graphs, syntax trees, globals and arrays. Such entries serve only the
analysis that made them, and are dropped before each full collection, and every so often. The rest is emptied together
once there is too much of it.
"""

import functools
import itertools
import types
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from attrs import define

from anfer import limits
from anfer.analysis.lattice.dialects import Dialect, DType
from anfer.analysis.lattice.interning import INTERNED, retire
from anfer.analysis.lattice.sizes import Expression
from anfer.analysis.lattice.values import SCALAR_KINDS, Value
from anfer.ir import core
from anfer.ir.primitive import BY_KEY, Primitive
from anfer.locks import TABLE_LOCK

F = TypeVar("F", bound=Callable[..., Any])
_SELF_CONTAINED = (
    *SCALAR_KINDS,
    types.NoneType,
    types.EllipsisType,
    types.ModuleType,
    np.dtype,
    DType,
    Dialect,
    Expression,
    core.Marker,
)


@define
class _Table:
    entries: dict[Any, Any]
    drop: Callable[[Any], object]
    checked: int = 0  # so many of the oldest entries are known to hold nothing of the user's


_TABLES = [_Table(INTERNED, retire)]
_EMPTIERS: list[Callable[[], None]] = []
_objects = 0


class _Memo(dict[Any, Any]):
    function: Callable[[Any], Any]

    def __missing__(self, key: Any) -> Any:
        self[key] = answer = self.function(key)
        return answer


def remembered(function: F) -> F:
    """Cache a pure function whose arguments may hold the user's objects."""
    if function.__code__.co_argcount == 1:  # the quickest lookup, in a table that can drop single entries
        memo = _Memo()
        memo.function = function
        _TABLES.append(_Table(memo, memo.pop))
        return cast(F, memo.__getitem__)
    cached = functools.lru_cache(limits.CACHED_APPLICATIONS)(function)
    _EMPTIERS.append(cached.cache_clear)
    return cast(F, cached)


def new_table() -> dict[Any, Any]:
    """An entry may hold the user's objects only if its key does."""
    entries: dict[Any, Any] = {}
    _TABLES.append(_Table(entries, entries.pop))
    return entries


def job_ended(objects: int) -> None:
    """Count the objects that a job left behind. Call this only while no analysis is running."""
    global _objects
    _objects += max(objects, 1)
    if _objects >= limits.CACHED_OBJECTS:
        _objects = 0
        forget_users_objects()
        if sum(len(table.entries) for table in _TABLES) > limits.CACHED_APPLICATIONS:
            for table in _TABLES:
                table.checked = 0
            _forget(lambda thing: False)


def forget_users_objects() -> None:
    """Call this only while no analysis is running."""
    _forget(functools.partial(_is_shared, {}))


def _forget(keeps: Callable[[Any], bool]) -> None:
    for empty in _EMPTIERS:
        empty()
    with TABLE_LOCK:
        for table in _TABLES:
            for key, entry in list(itertools.islice(table.entries.items(), table.checked, None)):
                if not keeps(entry if table.entries is INTERNED else key):
                    table.drop(key)
            table.checked = len(table.entries)


def _is_shared(known: dict[Value, bool], thing: Any) -> bool:
    """Whether it is made only of what belongs to Python, NumPy and anfer, and so lives on anyway.

    A deep value is taken for the user's without a look, since a collection may start with little stack to spare.
    """
    if isinstance(thing, Value):
        if thing not in known:
            known[thing] = thing.depth <= limits.GROWING_DEPTH and _is_shared(known, thing.arguments())
        return known[thing]
    if type(thing) is tuple or type(thing) is frozenset:
        return all(_is_shared(known, part) for part in thing)
    if isinstance(thing, Primitive):
        return BY_KEY.get(thing.key) is thing
    if isinstance(thing, type):
        return thing.__module__.partition(".")[0] in ("builtins", "numpy", "anfer")
    return isinstance(thing, _SELF_CONTAINED)
