"""Work on graphs takes turns, under settings of the process that are restored afterwards."""

import contextlib
import gc
import math
import sys
import threading
from collections.abc import Iterable, Iterator
from typing import Any

from anfer import limits
from anfer.analysis.lattice import caches
from anfer.analysis.lattice.values import Array, Value
from anfer.locks import around_fork

_OLDEST_GENERATION = 2
_lock = threading.RLock()
_settings: list[tuple[bool, int]] = []  # for each nested job, whether the collector ran before, and the recursion limit
_bytes_held = 0  # by the programs that were made since the last full collection


@contextlib.contextmanager
def working(is_transient: bool = False) -> Iterator[None]:
    """Surrounds work on graphs. The collector is paused, since it would scan a growing graph again and again.

    The graphs of a transient job serve no later one. The tables let go of them, so that they are collected young.
    """
    with _lock:
        _settings.append((gc.isenabled(), sys.getrecursionlimit()))
        gc.disable()
        sys.setrecursionlimit(max(sys.getrecursionlimit(), limits.RECURSION_FRAMES))
        objects = gc.get_count()[0]
        try:
            yield
        finally:
            if len(_settings) == 1:
                caches.job_ended(limits.CACHED_OBJECTS if is_transient else gc.get_count()[0] - objects)
            _restore_settings()
    if _bytes_held > limits.UNCOLLECTED_BYTES and gc.isenabled():
        gc.collect()


def note_held(values: Iterable[Value]) -> None:
    """A dropped program frees its arrays only in a full collection, which Python schedules with no regard to bytes."""
    global _bytes_held
    _bytes_held += sum(map(_bytes_in, values))


@caches.remembered
def _bytes_in(value: Value) -> int:
    if type(value) is not Array or value.dtype is None:
        return sum(map(_bytes_in, set(value.parts)))
    return math.prod([size for size in value.shape or () if isinstance(size, int)]) * int(value.dtype.itemsize)


def _restore_settings() -> None:
    collecting, frames = _settings[-1]
    try:
        sys.setrecursionlimit(frames)
        if collecting:
            gc.enable()
    finally:
        _settings.pop()


def _before_collection(phase: str, details: dict[str, Any]) -> None:
    """A full collection should find the functions that the user has dropped, and the arrays that they hold."""
    global _bytes_held
    if phase == "start" and details["generation"] == _OLDEST_GENERATION and _lock.acquire(blocking=False):
        try:
            if not _settings:
                _bytes_held = 0
                caches.forget_users_objects()
        finally:
            _lock.release()


def _before_fork() -> None:
    """Wait for another thread's job, which may be halfway through an import. Not for ever: it may be waiting for us."""
    _lock.acquire(timeout=limits.FORK_SECONDS)


def _in_parent() -> None:
    with contextlib.suppress(RuntimeError):  # the wait was in vain
        _lock.release()


def _in_child() -> None:
    global _lock
    try:
        _lock.release()
    except RuntimeError:  # the job's thread does not exist here
        _lock = threading.RLock()
        while _settings:
            _restore_settings()


gc.callbacks.append(_before_collection)
around_fork(_before_fork, _in_parent, _in_child)
