"""Nests: tuples, lists, deques, dicts and instances, to any depth. Their leaves are the numbers and arrays.

What has a name (a function, a class, a module, a member of an enum) is no instance here, and neither is an object of
the standard library, such as a logger or a path. `branches` and `remade` define this; whatever walks a nest uses them.

`leaves` and `rebuilt` take a nest apart and put it together. Emitted code carries their source and runs them at each
call of a gradient, so they know only numbers and arrays, and take short cuts for the built-in containers.
"""

import collections
import os
import sys
import types
from typing import Any

import numpy as np

from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.values import (
    ANY,
    Const,
    Instance,
    Items,
    Many,
    Opaque,
    Record,
    Table,
    Union,
    Value,
    is_leaf,
)
from anfer.analysis.reporting.faults import Unknown
from anfer.ir.primitive import VIEW, Effects, never
from anfer.ir.traits import Trait
from anfer.ops.declare import helper, without_gradient
from anfer.ops.python.builtins.mappings import backing_dict

_MOVES: dict[str, Any] = {"kind": "stateful_eval", "splits": (), "inert": True, "traits": {Trait.MOVES}}
_HOLDS_BOTH = Effects(aliases=(0, 1))


def instance_fields(instance: Any) -> dict[str, Any]:
    """Its slots that are set, and its other attributes."""
    slots = [
        name
        for cls in type(instance).__mro__[:-1]
        for name, member in vars(cls).items()
        if isinstance(member, types.MemberDescriptorType) and hasattr(instance, name)
    ]
    return {name: getattr(instance, name) for name in slots} | getattr(instance, "__dict__", {})


def _is_standard(kind: type) -> bool:
    """The name alone does not tell, since the user's own `wave.py` hides the standard one."""
    if kind.__module__.partition(".")[0] not in sys.stdlib_module_names:
        return False
    folder = os.path.dirname(os.__file__)
    return getattr(sys.modules.get(kind.__module__), "__file__", folder).startswith(folder)


def _branches(nest: Any) -> Any:
    """What a nest holds directly, in a plain dict or list. None if it is no nest."""
    if isinstance(nest, dict):
        return dict(nest)
    if isinstance(nest, (tuple, list, collections.deque)):
        return list(nest)
    if type(nest) is types.SimpleNamespace:
        return dict(vars(nest))
    make: Any = type(nest).__new__
    is_plain = make is object.__new__ or type(make) is types.FunctionType
    if not is_plain or _is_standard(type(nest)) or hasattr(nest, "_name_") or hasattr(nest, "__name__"):
        return None
    fields = instance_fields(nest)
    return dict(sorted(fields.items())) if fields or hasattr(nest, "__dict__") else None


def _remade(nest: Any, branches: Any) -> Any:
    """A new nest of this one's class, with other branches. No `__init__` of an instance runs."""
    if isinstance(nest, (tuple, list)):
        return getattr(nest, "_make", type(nest))(branches)
    if isinstance(nest, collections.deque):
        return type(nest)(branches, nest.maxlen)
    if isinstance(nest, dict):
        copy = nest.copy()
        for key, item in branches.items():
            copy[key] = item
        return copy
    if type(nest) is types.SimpleNamespace:
        return types.SimpleNamespace(**branches)
    copy = object.__new__(type(nest))
    for name in {**getattr(nest, "__dict__", {}), **branches}:  # in the order in which they were set
        object.__setattr__(copy, name, branches[name])
    return copy


def entered(nest: Any, around: tuple[int, ...]) -> tuple[int, ...]:
    """The ids of the nests on the way down to its branches. A walk that came back to one would never end."""
    if id(nest) in around:
        raise ValueError(f"a nest cannot hold itself, and this {type(nest).__name__} does")
    return (*around, id(nest))


def _leaves(nest: Any, like: Any, around: tuple[int, ...] = ()) -> list[Any]:
    """What `nest` has where `like` has its numbers and arrays."""
    if isinstance(like, (np.ndarray, float, np.generic, int, complex)):
        return [nest]
    around = entered(like, around)
    if isinstance(like, dict):
        return [leaf for key, item in like.items() for leaf in _leaves(nest[key], item, around)]
    if isinstance(like, (tuple, list, collections.deque)):
        return [leaf for part, item in zip(nest, like, strict=True) for leaf in _leaves(part, item, around)]
    fields = _branches(like) or {}
    return [leaf for name, item in fields.items() for leaf in _leaves(getattr(nest, name), item, around)]


def _rebuilt(nest: Any, leaves: Any) -> Any:
    """A new nest like this one, with other leaves. `_leaves` has walked it before, so it does not hold itself."""
    leaves = iter(leaves)
    if isinstance(nest, (np.ndarray, float, np.generic, int, complex)):
        return next(leaves)
    if type(nest) is tuple or type(nest) is list:
        return type(nest)([_rebuilt(item, leaves) for item in nest])
    if type(nest) is dict:
        return {key: _rebuilt(item, leaves) for key, item in nest.items()}
    parts = _branches(nest)
    if type(parts) is dict:
        return _remade(nest, {key: _rebuilt(item, leaves) for key, item in parts.items()})
    return nest if parts is None else _remade(nest, [_rebuilt(item, leaves) for item in parts])


def branches_of(nest: Value) -> Value | None:
    """The type of what `branches` gives, for a nest that is known by its contents."""
    match nest:
        case Instance(_, names, values):
            return Record(tuple(map(Const, names)), values)
        case Items(_, items):
            return Items(list, items)
        case Many(kind, item, length) if kind in (tuple, list, collections.deque):
            return Many(list, item, length)
        case Opaque(kind, (*_, entries)) if kind is types.SimpleNamespace or backing_dict(nest) is entries:
            return entries
    return nest if isinstance(nest, Record | Table) else None


@helper(_branches, effects=VIEW, raises=never, **_MOVES)
def branches(context: Any, nest: Value) -> Value:
    parts = context.load(branches_of(context.load(nest)))
    if parts is None or parts is ANY:
        raise Unknown("the structure of the nest is not known")
    return parts  # type: ignore[no-any-return]


@helper(_remade, effects=_HOLDS_BOTH, raises=never, **_MOVES)
def remade(context: Any, nest: Value, new: Value) -> Value:
    nest, new = context.load(nest), context.load(new)
    if type(nest) is Opaque and isinstance(new, Record | Table):
        return nest.rebuild([*nest.fields[:-1], new])
    if type(nest) is Instance and type(new) is Record:
        return nest.rebuild(new.values)
    if type(nest) is Many and isinstance(new, Items | Many):
        return nest.rebuild([join_all(new.parts)])
    raise Unknown("the structure of the nest is not known")


def _leaf_types(value: Value) -> tuple[list[Value], bool]:
    """The types of the leaves, and whether there is exactly one leaf for each."""
    if is_leaf(value):
        return [value], True
    if value is ANY:
        return [ANY], False
    inner = value if type(value) is Union else branches_of(value)
    if inner is None or inner is ANY:
        return ([ANY], False) if inner else ([], True)
    found = [_leaf_types(part) for part in (inner.parts[1:] if type(inner) is Table else inner.parts)]
    types = [leaf for leaves, _ in found for leaf in leaves]
    return types, all(exact for _, exact in found) and not (types and isinstance(inner, Many | Table | Union))


@helper(_leaves, effects=VIEW, raises=lambda types: types[0] is not types[1], **_MOVES)
def leaves(context: Any, nest: Value, like: Value) -> Value:
    own = context.export(nest)
    types, exact = _leaf_types(context.export(like))
    if nest is not like:
        given, fits = _leaf_types(own)
        types = (
            given if fits and exact and len(given) == len(types) else [join_all(given) if given else ANY] * len(types)
        )
    return Items(list, tuple(types)) if exact else Many(list, join_all(types))


@helper(_rebuilt, effects=_HOLDS_BOTH, raises=never, **_MOVES)
def rebuilt(context: Any, nest: Value, new: Value) -> Value:
    nest, new = context.export(nest), context.export(new)
    types, exact = _leaf_types(nest)
    in_order = iter(new.parts) if exact and type(new) is Items and len(new.items) == len(types) else None
    item = join_all(new.parts) if isinstance(new, Items | Many) else ANY

    def visit(part: Value) -> Value:
        if is_leaf(part):
            return next(in_order) if in_order else item
        if type(part) is Table:
            return Table(part.key, visit(part.value))
        return part.map(visit) if type(part) is Union or branches_of(part) else part

    return visit(nest)


without_gradient("the transform reverses it itself", [branches, remade, leaves, rebuilt])
