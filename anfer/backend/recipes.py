"""Taking real objects apart, so that Python source or text IR can make them again."""

import copyreg
import inspect
import weakref
from typing import Any

import numpy as np
from attrs import frozen


@frozen(eq=False, repr=False)
class Recipe:
    """An object as `copy` and `pickle` see it: `maker(*args)`, and then what fills it."""

    maker: Any
    args: tuple[Any, ...]
    state: Any  # for `__setstate__`, unless None
    fields: dict[str, Any]
    items: list[Any]
    entries: list[tuple[Any, Any]]


def recipe_of(real: Any) -> Recipe | None:
    if type(real) in weakref.ProxyTypes:  # it would answer for the object behind it
        return None
    reducer = copyreg.dispatch_table.get(type(real))
    try:
        parts: Any = reducer(real) if reducer else real.__reduce_ex__(4)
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
    return Recipe(maker, args, state, fields, list(items or ()), list(entries or ()))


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
