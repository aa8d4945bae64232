"""The ops that a gradient runs if it may write to a shared argument. `lending_entry.py` emits these."""

import gc
import types
from typing import Any

import numpy as np

from anfer.analysis.lattice.values import ANY, BOOL, INT, NONE, Many, Value
from anfer.ir.primitive import OPAQUE, WORLD, always, never
from anfer.ops.cotangents import _fresh
from anfer.ops.declare import helper, primitive, without_gradient
from anfer.ops.nests import _branches, _leaves, _remade

_CHANGES: dict[str, Any] = {"effects": OPAQUE, "raises": always}


def _objects_in(holders: list[Any]) -> dict[int, Any]:
    """By id, all that they hold, also in the closures of functions."""
    found = {}
    for each in holders:  # it grows
        if id(each) not in found and not isinstance(each, (type, types.ModuleType)):
            found[id(each)] = each
            if type(each) is types.FunctionType:
                holders += [each.__closure__, each.__defaults__]
            elif not isinstance(each, np.ndarray) and (type(each) is not dict or "__builtins__" not in each):
                holders += gc.get_referents(each)
    return found


def _arrays_in(holders: list[Any]) -> list[Any]:
    return [each for each in _objects_in(holders).values() if isinstance(each, np.ndarray)]


def _shares_container(own: Any, others: Any) -> bool:
    """Whether `own` holds a container twice, or one that `others` hold too."""
    seen, pending = set(_objects_in([others])), list(own)
    for nest in pending:  # it grows
        if (parts := _branches(nest)) is None or (type(nest) is tuple and not nest):
            continue
        if id(nest) in seen:
            return True
        seen.add(id(nest))
        pending += parts.values() if type(parts) is dict else parts
    return False


@helper(_shares_container, effects=WORLD, inert=True, raises=never)
def shares_container(own: Value, others: Value) -> Value:
    return BOOL


def _part_at(nest: Any, path: tuple[Any, ...]) -> Any:
    """None if there is nothing there yet."""
    for key in path:
        try:
            nest = nest[key] if isinstance(nest, (tuple, list, dict)) else getattr(nest, key)
        except (LookupError, AttributeError):
            return None
    return nest


def _owner(array: Any) -> int | None:
    """Arrays with different owners share no memory. Those that are built on other objects all have None."""
    while isinstance(array.base, np.ndarray):
        array = array.base
    return id(array) if array.base is None else None


def _overlapping(own: Any, others: Any, paths: Any, place: Any, *written: Any) -> list[int]:
    """The ids of the arrays in `own` that share memory with another array, and with one that may be written.

    Those are found at the `paths` in `written`.
    """
    arrays = [leaf for leaf in _leaves(own, own) if isinstance(leaf, np.ndarray)]
    by_owner: dict[int | None, list[Any]] = {}
    for array in arrays + _arrays_in([others]):
        by_owner.setdefault(_owner(array), []).append(array)
    found, targets = [], None
    for array in arrays:
        alike = by_owner[_owner(array)]
        sharers = [other for other in alike if np.shares_memory(array, other)] if len(alike) > 1 else []
        if len(sharers) > 1:
            targets = targets or _arrays_in(list(map(_part_at, written, paths)))
            if any(np.shares_memory(array, target) for target in targets):
                if not all(_is_plain_view(other, array.dtype) for other in sharers):
                    problem = "a write to an argument that is also seen read-only, or as another dtype"
                    raise RuntimeError(f"a gradient cannot pass through {problem}", *place)
                found.append(id(array))
    return found


def _is_plain_view(array: Any, dtype: Any) -> bool:
    """Whether `shadow` gives it a view of its owner's shadow."""
    owner = array if array.base is None else array.base
    repeats = any(size > 1 and not stride for size, stride in zip(array.shape, array.strides))
    is_owned = type(array) is type(owner) is np.ndarray and owner.base is None
    return bool(is_owned and array.flags.writeable and not repeats and array.dtype == owner.dtype == dtype)


@helper(_overlapping, effects=WORLD, inert=True, raises=always)
def overlapping(*operands: Value) -> Value:
    return Many(list, INT)


def _separated(leaves: list[Any], overlapping: list[int]) -> list[Any]:
    """Copies of the leaves, except those that overlap, which must stay in their shared memory."""
    return [leaf if id(leaf) in overlapping else _fresh(leaf) for leaf in leaves]


@helper(_separated, **_CHANGES)
def separated(leaves: Value, overlapping: Value) -> Value:
    return leaves


def _fill(container: Any, parts: Any) -> None:
    """Make a mutable nest hold exactly these."""
    if isinstance(container, dict):
        container.clear()
        for key, item in parts.items():
            container[key] = item
    elif type(parts) is list:
        container.clear()
        container.extend(parts)
    else:
        for name in _branches(container).keys() - parts.keys():
            object.__delattr__(container, name)
        for name, item in parts.items():
            object.__setattr__(container, name, item)


def _lent(nest: Any) -> Any:
    """The nest itself, with each float replaced by a new one, since the shadow map tells numbers by their identity."""
    if (parts := _branches(nest)) is None:
        return nest if isinstance(nest, np.ndarray) else _fresh(nest)
    for key in parts if type(parts) is dict else range(len(parts)):
        parts[key] = _lent(parts[key])
    if isinstance(nest, tuple):
        return _remade(nest, parts)
    _fill(nest, parts)
    return nest


@helper(_lent, **_CHANGES)
def lent(nest: Value) -> Value:
    return nest


def _saved(nest: Any) -> list[tuple[Any, Any]]:
    """Each array and each mutable container in the nest, with what it holds now."""
    if isinstance(nest, np.ndarray):
        return [(nest, nest.copy())] if nest.flags.writeable else []
    parts = _branches(nest)
    items = parts.values() if type(parts) is dict else parts or ()
    inner = [entry for item in items for entry in _saved(item)]
    return inner if parts is None or isinstance(nest, tuple) else [(nest, parts), *inner]


@helper(_saved, **_CHANGES)
def saved(nest: Value) -> Value:
    return ANY


def _restore(saved: list[tuple[Any, Any]]) -> None:
    for target, contents in saved:
        if isinstance(target, np.ndarray):
            target[...] = contents
        else:
            _fill(target, contents)


@helper(_restore, **_CHANGES)
def restore(saved: Value) -> Value:
    return NONE


@primitive("call", "anfer.call_shared", None, None, **_CHANGES)
def call_shared(*operands: Value) -> Value:
    """A direct call that is never inlined. It is an ordinary one once every gradient is expanded."""
    return ANY


without_gradient("it depends on no value", [overlapping, shares_container], constant=True)
without_gradient("a gradient that runs it is refused another", [separated, lent, saved, restore, call_shared])
