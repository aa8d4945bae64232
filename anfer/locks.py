"""Locking that survives a fork. A lock that another thread holds at that moment stays locked in the child for ever."""

import os
import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


def around_fork(before: Callable[[], object], in_parent: Callable[[], object], in_child: Callable[[], object]) -> None:
    if os.name == "posix":
        os.register_at_fork(before=before, after_in_parent=in_parent, after_in_child=in_child)


# Guards every shared table. It is held for a moment only, and no other lock is taken under it.
TABLE_LOCK = threading.RLock()
around_fork(TABLE_LOCK.acquire, TABLE_LOCK.release, TABLE_LOCK.release)


class computed_once(Generic[T]):
    """`functools.cached_property` without the lock that it has in Python 3.11."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute = compute

    def __get__(self, instance: object, owner: type | None = None) -> T:
        value: T = vars(instance).setdefault(self.compute.__name__, self.compute(instance))
        return value
