"""Functions that compile themselves for the arguments that they are called with."""

from __future__ import annotations

import functools
import types
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from anfer import limits
from anfer.backend.python.tracebacks import restore_frames
from anfer.locks import TABLE_LOCK
from anfer.runtime.compiling import build
from anfer.runtime.guards import Notes
from anfer.runtime.program import Program
from anfer.runtime.reanalysis import as_function
from anfer.runtime.wrappers import Wrapper


class Jitted(Wrapper):
    """What `jit` gives. It keeps an optimized program for each set of argument types."""

    __slots__ = ("_ages", "_groups", "_options", "compilations")

    def __init__(self, function: Any, model: Any, again: Callable[[Any], Any], **options: Any) -> None:
        super().__init__(function, model, again)
        self._options = options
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
            if not program.assumptions.holds(notes):
                stale.append(program)
            elif program.assumptions.accepts(values, notes):
                break
        else:
            changed = stale[0].assumptions.history() if stale else ()
            program = build(self.__anfer_model__, args, kwargs, self._options, changed, for_call=True)
            program.changed()  # it is never made again from these arguments, so it need not keep them
            self._keep(key, program, stale)
        try:
            return program.function(*values)
        except BaseException as error:
            restore_frames(error)
            raise

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __repr__(self) -> str:
        return f"<jit of {self.__anfer_model__!r}>"

    def _keep(self, key: Hashable, program: Program, stale: Sequence[Program]) -> None:
        with TABLE_LOCK:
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
    options: dict[str, Any] = {"rules": tuple(rules), "passes": passes}
    return Jitted(fn, as_function(fn), functools.partial(jit, **options), **options)
