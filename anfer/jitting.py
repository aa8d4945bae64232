"""Functions that compile themselves for the arguments that they are called with."""

from __future__ import annotations

import functools
import threading
import types
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from anfer import limits
from anfer.compiling import build
from anfer.guards import Notes
from anfer.program import Program
from anfer.reopening import as_function


class Jitted:
    """Calls the optimized form of `model`, which is also what analysed code sees in its place.

    It takes its name and documentation from `like`.
    """

    __anfer_model__: Any = None

    def __init__(self, model: Any, like: Any = None, **options: Any) -> None:
        model = as_function(model)
        functools.update_wrapper(self, model if like is None else like, updated=())
        self.__anfer_model__, self._options = model, options
        self._lock = threading.Lock()
        # Calls read these without the lock, so a group is replaced and never changed.
        self._groups: dict[Hashable, tuple[Program, ...]] = {}
        self._ages: dict[Program, Hashable] = {}  # oldest first
        self.compilations = 0

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        values = (*args, *kwargs.values()) if kwargs else args
        key: Any = (*kwargs, *[value.shape if type(value) is np.ndarray else type(value) for value in values])
        stale = []
        for program in self._groups.get(key, ()):
            notes: Notes = {}
            if not program.reliance.holds(notes):
                stale.append(program)
            elif program.reliance.accepts(values, notes):
                return program.function(*values)
        changed = [*stale[0].reliance.changed, *stale[0].reliance.changes()] if stale else ()
        program = build(self.__anfer_model__, args, kwargs, self._options, changed, for_call=True)
        program.changed()  # it is never made again from these arguments, so it need not keep them
        self._keep(key, program, stale)
        return program.function(*values)

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __repr__(self) -> str:
        return f"<jit of {self.__anfer_model__!r}>"

    def _keep(self, key: Hashable, program: Program, stale: Sequence[Program]) -> None:
        with self._lock:
            self.compilations += 1
            self._groups[key], self._ages[program] = (program, *self._groups.get(key, ())), key
            for old in stale:
                self._drop(old)
            if len(self._ages) > limits.JIT_PROGRAMS:
                self._drop(next(iter(self._ages)))

    def _drop(self, program: Program) -> None:
        if program in self._ages:
            key = self._ages.pop(program)
            if group := tuple(each for each in self._groups[key] if each is not program):
                self._groups[key] = group
            else:
                del self._groups[key]


def jit(
    fn: Callable[..., Any] | None = None, /, *, rules: Iterable[Any] = (), passes: Sequence[str] | None = None
) -> Any:
    """`fn`, optimized for each call's argument types, and again when something that it relied on changes."""
    if fn is None:
        return functools.partial(jit, rules=rules, passes=passes)
    return Jitted(fn, rules=tuple(rules), passes=passes)
