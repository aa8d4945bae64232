"""Taking real objects apart, so that Python source or text IR can make them again."""

import copyreg
import inspect
import weakref
from collections import Counter, OrderedDict, defaultdict, deque
from typing import Any

import numpy as np
from attrs import frozen

from anfer.ir.graph import Imported


@frozen(eq=False, repr=False)
class Recipe:
    """An object as `copy` and `pickle` see it: `maker(*args)`, and then what fills it.

    If `maker` is a subclass of a built-in `container`, that makes and fills it. The subclass's own constructor may take
    other arguments, and its `__setitem__` has already seen the items once.
    """

    maker: Any
    args: tuple[Any, ...]
    state: Any  # for `__setstate__`, unless None
    fields: dict[str, Any]
    items: list[Any]
    entries: list[tuple[Any, Any]]
    container: Any = None


_CONTAINERS = (OrderedDict, defaultdict, Counter, dict, deque, list, set)
OWN_MAKING = ("__new__", "__reduce__", "__reduce_ex__")


def recipe_of(real: Any) -> Recipe | None:
    if type(real) in weakref.ProxyTypes:  # it would answer for the object behind it
        return None
    reducer = copyreg.dispatch_table.get(type(real))
    container = None if reducer else _plain_container(type(real))
    try:
        parts: Any = reducer(real) if reducer else _parts_of(real, container) if container else real.__reduce_ex__(4)
    except Exception:  # the method may be anyone's
        return None
    if isinstance(parts, str) or any(parts[5:]):  # a name, or a function of its own that sets the state
        return None
    padded: list[Any] = [*parts, None, None, None]
    maker, args, state, items, entries = padded[:5]
    fields = {}
    if state is not None and not hasattr(real, "__setstate__"):
        groups, state = state if type(state) is tuple else (state,), None  # its dict, and then its slots
        fields = {name: value for group in groups for name, value in (group or {}).items()}
    if getattr(real, "__dict__", None) is real:  # a dict whose entries are its attributes
        fields = {"__dict__": real}
    return Recipe(maker, args, state, fields, list(items or ()), list(entries or ()), container)


def _plain_container(kind: type) -> Any:
    """The built-in container of which this is a subclass, unless it has its own way to be made."""
    for base in kind.__mro__:
        if base in _CONTAINERS:
            return None if base is kind else base
        if not vars(base).keys().isdisjoint(OWN_MAKING):
            return None
    return None


def _parts_of(real: Any, container: Any) -> tuple[Any, ...]:
    """As `__reduce__` would give them, with the arguments of the container's own constructor."""
    kind, state = type(real), real.__getstate__()
    if issubclass(container, dict):
        return kind, (real.default_factory,) if container is defaultdict else (), state, None, container.items(real)
    if container is set:
        return kind, (list(set.__iter__(real)),), state
    return kind, ((), real.maxlen) if container is deque else (), state, container.__iter__(real)


def assigns_plainly(kind: type, field: str) -> bool:
    """Whether an assignment to the field does nothing but store it."""
    member = inspect.getattr_static(kind, field, None)
    intercepted = inspect.isdatadescriptor(member) and not inspect.ismemberdescriptor(member)
    return inspect.getattr_static(kind, "__setattr__") is vars(object)["__setattr__"] and not intercepted


class Memories:
    """Views are made again over one copy of their memory: layout decides the order of NumPy's sums."""

    def __init__(self) -> None:
        self.buffers: dict[int, tuple[Any, Any]] = {}

    def behind(self, array: Any) -> tuple[Any, int] | None:
        """The array in C order that stands for its memory, and its offset there. None if it can stand alone."""
        owner, link = array, array.base
        while link is not None:
            owner, link = link if type(link) is np.ndarray else owner, getattr(link, "base", None)
        if not array.size or (owner is array and array.flags.c_contiguous):
            return None
        if id(owner) not in self.buffers:
            memory = owner.transpose(np.argsort([-stride for stride in owner.strides], kind="stable"))
            if not memory.flags.c_contiguous:
                return None
            self.buffers[id(owner)] = owner, owner if owner.flags.c_contiguous else memory.copy()
        return self.buffers[id(owner)][1], _address(array) - _address(owner)


def _address(array: Any) -> int:
    return int(array.__array_interface__["data"][0])


@frozen(eq=False, repr=False)
class Rebuilt:
    """An instance or a named tuple that is known by its class and its fields, and not yet made."""

    kind: Imported
    fields: dict[str, Any]
