"""The user's functions that code may call once it has an object: those in it, and its methods."""

import functools
import types
from collections.abc import Iterable, Iterator, Set
from typing import Any

from anfer import limits
from anfer.analysis.reporting.faults import Unknown
from anfer.frontend.live.reach import IsUsers, Reach
from anfer.ir.errors import AnferError
from anfer.ir.graph import Graph


def callees_in(world: Any, real: Any, attributes: Set[str]) -> Iterator[Graph]:
    """The code reads only these `attributes` of modules and classes. Raises `Unknown` if some cannot be read."""
    walk = _Callees(world.is_users, real, attributes)
    if not walk.is_complete:
        raise Unknown("too many objects to search for functions")
    for function in walk.functions:
        try:
            yield world.graph_for(function).open()
        except AnferError as error:
            if not function.__name__.endswith("__"):  # `dataclass` and its like generate special methods
                raise Unknown(f"{function.__name__} cannot be read") from error


class _Callees(Reach):
    """A walk that stops at the user's functions."""

    def __init__(self, is_users: IsUsers, root: Any, attributes: Set[str]) -> None:
        self.read = attributes
        super().__init__(is_users, [root], limits.REACHED_OBJECTS)

    def _parts(self, real: Any) -> Iterable[Any] | None:
        kind = type(real)
        if kind is types.FunctionType and self.is_users(real.__globals__.get("__name__"), real.__code__.co_filename):
            self.functions.append(real)
            return [real.__defaults__, real.__kwdefaults__]
        if kind is functools.cached_property:
            raise Unknown("a cached property stores its value")
        if issubclass(kind, types.ModuleType) and self._is_users_module(vars(real)):
            return map(vars(real).get, self.read)
        if issubclass(kind, type) and self.is_users(real.__module__, None):
            members = (member for name, member in vars(real).items() if name in self.read or name.endswith("__"))
            return [*real.__bases__, *members]
        return super()._parts(real)
