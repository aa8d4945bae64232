"""Objects that take the place of a user's function, and can be handled like one."""

from __future__ import annotations

import copy
import functools
import inspect
from collections.abc import Callable
from typing import Any

from anfer.backend.locating import holds

_TAKEN = ("__wrapped__", "__annotations__", "__type_params__")


class Wrapper:
    """Analysed code sees `model` in its place. `again` makes the same wrapper around another function.

    Its own state is in slots, so that `functools.wraps` copies none of it.
    """

    __slots__ = ("__anfer_model__", "__dict__", "__weakref__", "_again")
    __wrapped__: Any

    def __init__(self, function: Any, model: Any, again: Callable[[Any], Any]) -> None:
        self.__anfer_model__, self._again = model, again
        functools.update_wrapper(self, function, updated=())  # type: ignore[arg-type]

    def __getattr__(self, name: str) -> Any:
        """The function's own attributes show through. They are not copied, since its body may change them."""
        function = vars(self).get("__wrapped__")
        if isinstance(function, Wrapper) or (inspect.isroutine(function) and name in getattr(function, "__dict__", ())):
            return getattr(function, name)
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def __reduce__(self) -> str | tuple[Any, ...]:
        """By name if it has replaced its function there, as under a decorator. Otherwise it is made again."""
        if holds(self.__module__, name := vars(self).get("__qualname__", ""), self):
            return str(name)
        return self._again, (self.__wrapped__,), self._attributes()

    def __copy__(self) -> Wrapper:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        """A function is its own copy. But a bound method is copied with its object, and needs a new wrapper."""
        if (function := copy.deepcopy(self.__wrapped__, memo)) is self.__wrapped__:
            return self
        twin = memo.setdefault(id(self), self._again(function))
        vars(twin).update(copy.deepcopy(self._attributes(), memo))
        return twin

    def _attributes(self) -> dict[str, Any]:
        """Without those that a new wrapper takes from its function."""
        return {name: value for name, value in vars(self).items() if name not in _TAKEN}
