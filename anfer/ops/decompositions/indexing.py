"""Subscripts. Each is a slice, then a gather, and then an arrangement of the axes. A store undoes them in reverse."""

import math
from typing import Any

from attrs import Factory, define

from anfer.analysis.lattice.dialects import DTYPES
from anfer.analysis.lattice.values import Value
from anfer.analysis.reporting.faults import Unknown
from anfer.analysis.terms import Term
from anfer.ops import array
from anfer.ops.array.tracing import decomposes, dtype_of, rank_of, shape_of
from anfer.ops.decompositions.common import (
    along,
    as_sizes,
    converted,
    part,
    reshaped,
    transposed,
    with_axes,
    without_axes,
)
from anfer.ops.decompositions.elementwise import truth
from anfer.ops.numpy.basic.indexing import array_getitem, array_setitem
from anfer.ops.originals import np

I64 = DTYPES["i64"]


@define
class Subscript:
    slices: list[slice] = Factory(list)  # one for each axis
    picks: dict[int, Any] = Factory(dict)  # positions, by axis
    order: list[int] = Factory(list)  # of the axes that the gather gives
    new_axes: list[int] = Factory(list)  # of the result, for each None

    @property
    def bounds(self) -> list[tuple[Any, ...]]:
        """Starts, stops and steps, or nothing if no axis is sliced."""
        rows = [(each.start, each.stop, each.step) for each in self.slices]
        while rows and all(bound is None for bound in rows[-1]):
            rows.pop()
        return list(zip(*rows))


def positions_of(mask: Any) -> list[Any]:
    """As `np.nonzero`."""
    return _coordinates(array.nonzero(mask), shape_of(mask))


def _coordinates(serials: Any, shape: tuple[Any, ...]) -> list[Any]:
    rest, found = serials, []
    for size in shape[:0:-1]:
        found.append(array.remainder(rest, converted(size, I64)))
        rest = array.floor_divide(rest, converted(size, I64))
    return [rest, *found[::-1]]


def _entries(index: Any) -> list[Any]:
    """With each mask as its positions, and each list as an array."""
    entries: list[Any] = []
    for entry in index if isinstance(index, tuple) else (index,):
        if entry is None or entry is ... or isinstance(entry, slice):
            entries.append(entry)
        elif dtype_of(given := entry if type(entry) is int else converted(entry)).kind != "b":
            entries.append(given if dtype_of(given) == I64 else converted(given, I64))
        elif rank_of(given):
            entries += positions_of(given)
        else:
            raise Unknown("a single truth value as an index")
    return entries


def subscript(index: Any, rank: int) -> Subscript:
    entries, plan = _entries(index), Subscript()
    spare = rank - sum(entry is not None and entry is not ... for entry in entries)
    kept: list[bool] = []  # for each axis of the result but the picked ones, whether it is an axis of the array
    places, first = list[int](), 0
    for place, entry in enumerate(entries if any(each is ... for each in entries) else [*entries, ...]):
        if entry is None or entry is ... or isinstance(entry, slice):
            taken = [slice(None)] * spare if entry is ... else [] if entry is None else [entry]
            kept += [False] if entry is None else [True] * len(taken)
            plan.slices += taken
        else:
            first = first if places else len(kept)
            places.append(place)
            plan.picks[len(plan.slices)] = entry
            plan.slices.append(slice(None))
    # Picked axes stay in place only if their indices stand side by side.
    first = first if not places or places[-1] - places[0] == len(places) - 1 else 0
    picked, before = max(map(rank_of, plan.picks.values()), default=0), sum(kept[:first])
    plan.order = [*range(picked, picked + before), *range(picked), *range(picked + before, picked + sum(kept))]
    plan.new_axes = [at + picked * (at >= first) for at, is_own in enumerate(kept) if not is_own]
    return plan


@decomposes(array_getitem)
def selected(out: Any, x: Any, index: Any) -> Any:
    plan = subscript(index, rank_of(x))
    x = array.slice(x, *plan.bounds) if plan.bounds else converted(x)
    x = array.gather(x, tuple(plan.picks.values()), tuple(plan.picks)) if plan.picks else x
    return with_axes(transposed(x, plan.order), plan.new_axes)


def stored(x: Any, index: Any, value: Any, adds: bool = False) -> Any:
    """The array after `x[index] = value`, or after `np.add.at` if it `adds`."""
    plan, value = subscript(index, rank_of(x)), converted(value, dtype_of(x))
    if extra := rank_of(value) - len(plan.order) - len(plan.new_axes) if rank_of(value) else 0:
        value = without_axes(value, range(extra)) if extra > 0 else with_axes(value, range(-extra))
    if rank_of(value):
        value = transposed(without_axes(value, plan.new_axes), [plan.order.index(at) for at in sorted(plan.order)])
    if plan.picks or adds:
        part = array.slice(x, *plan.bounds) if plan.bounds else x
        scatter = array.scatter_add if adds else array.scatter
        value = (
            scatter(part, value, tuple(plan.picks.values()), tuple(plan.picks))
            if plan.picks
            else array.add(part, value)
        )
    if plan.bounds:
        return array.update_slice(x, value, *plan.bounds)
    return value if plan.picks or adds else array.broadcast(value, shape_of(x))


@decomposes(array_setitem)
def _(out: Value, x: Any, index: Any, value: Any) -> Any:
    is_mask = isinstance(index, Term) and dtype_of(index).kind == "b" and rank_of(index) == rank_of(x)
    if is_mask and not isinstance(value, tuple | list | range) and not rank_of(value):
        return array.where(index, converted(value, dtype_of(x)), x)  # which has no size that depends on the data
    return stored(x, index, value)


@decomposes(np.nonzero)
def _(out: Value, a: Any) -> Any:
    return tuple(positions_of(truth(a)))


decomposes(np.flatnonzero)(lambda out, a: array.nonzero(truth(a)))


@decomposes(np.argwhere)
def _(out: Value, a: Any) -> Any:
    rank = rank_of(mask := truth(a))
    return part(transposed(converted(positions_of(mask)), (1, 0)), 1, stop=rank)


@decomposes(np.unravel_index)
def _(out: Value, indices: Any, shape: Any) -> Any:
    return tuple(_coordinates(converted(indices, I64), as_sizes(shape)))


@decomposes(np.take)
def taken(out: Value, a: Any, indices: Any, axis: Any = None) -> Any:
    x, at = along(converted(a), axis)
    return selected(out, x, (*[slice(None)] * at, converted(indices, I64)))


@decomposes(np.take_along_axis)
def _(out: Value, arr: Any, indices: Any, axis: Any = -1) -> Any:
    x, at = along(arr, axis)
    rank = rank_of(x)
    picks = [
        converted(indices, I64) if each == at else with_axes(array.iota(size), range(1, rank - each))
        for each, size in enumerate(shape_of(x))
    ]
    return array.gather(x, tuple(picks), tuple(range(rank)))


def serial_numbers(x: Any) -> Any:
    """Each element's position in row-major order."""
    return reshaped(array.iota(math.prod(shape_of(x))), shape_of(x))
