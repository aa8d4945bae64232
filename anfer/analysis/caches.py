"""The tables that outlive an analysis.

A value may hold a user's function, and with it graphs, syntax trees and globals. A table's length therefore says little
of the memory that it keeps, and all tables are emptied together every so often.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from anfer import limits
from anfer.analysis.values import forget_unused

F = TypeVar("F", bound=Callable[..., Any])
_EMPTIERS: list[Callable[[], None]] = []
_objects = 0


def remembered(function: F) -> F:
    """Cache a pure function of values."""
    cached = functools.lru_cache(limits.CACHED_APPLICATIONS)(function)
    _EMPTIERS.append(cached.cache_clear)
    return cast(F, cached)


def new_table() -> dict[Any, Any]:
    table: dict[Any, Any] = {}
    _EMPTIERS.append(table.clear)
    return table


def job_ended(objects: int) -> None:
    """Count the objects that a job left behind. Call this only while no analysis is running."""
    global _objects
    _objects += max(objects, 1)
    if _objects >= limits.CACHED_OBJECTS:
        _objects = 0
        for empty in _EMPTIERS:
            empty()
        forget_unused()
