"""Whether the running thread has made NumPy's floating-point warnings into errors."""

import contextvars
import warnings
from typing import Any

import numpy as np

HARMLESS_MODES = frozenset({"ignore", "warn", "print"})  # of `np.seterr`


def _variable_of_seterr() -> contextvars.ContextVar[Any]:
    np.seterr()
    return next(iter(contextvars.copy_context()))


# NumPy keeps its settings in a context variable, which is ten times as quick to read as `np.geterr`.
_SETTINGS = contextvars.Context().run(_variable_of_seterr)
_harmless: tuple[object, ...] = ()  # the settings and the filters that were last found to be so


def traps_are_set() -> bool:
    """In the running thread. Every call of an optimized program asks this."""
    global _harmless
    now = _SETTINGS.get(None), warnings.showwarning, warnings.filters
    if now == _harmless:
        return False
    if not HARMLESS_MODES.issuperset(np.geterr().values()) or any(each[0] == "error" for each in warnings.filters):
        return True
    if getattr(warnings.showwarning, "__module__", None) != "warnings":  # a hook may raise, or count the warnings
        return True
    _harmless = *now[:2], list(now[2])
    return False
