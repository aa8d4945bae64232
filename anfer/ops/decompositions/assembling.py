"""Arrays that repeat, shift or extend the elements of another."""

from functools import partial
from typing import Any

from anfer.analysis.lattice.values import Value
from anfer.analysis.reporting.faults import Unknown
from anfer.ops import array
from anfer.ops.array.declaring import B8, I64
from anfer.ops.array.tracing import decomposes, dtype_of, rank_of, shape_of
from anfer.ops.decompositions.common import (
    along,
    as_numpy,
    as_sizes,
    axes_of,
    converted,
    filled,
    fixed,
    flat,
    is_number,
    like,
    listed,
    part,
    reshaped,
    with_axes,
    with_rank,
)
from anfer.ops.decompositions.indexing import stored, taken
from anfer.ops.originals import np


@decomposes(np.tile)
def _(out: Value, A: Any, reps: Any) -> Any:
    counts = as_sizes(reps)
    rank = rank_of(x := with_rank(converted(A), len(counts)))
    pairs = list(zip((1,) * (rank - len(counts)) + counts, shape_of(x)))
    copies = array.broadcast(with_axes(x, range(0, 2 * rank, 2)), tuple(size for pair in pairs for size in pair))
    return reshaped(copies, [count * size for count, size in pairs])


@decomposes(np.repeat)
def _(out: Value, a: Any, repeats: Any, axis: Any = None) -> Any:
    (x, at), counts = along(converted(a), axis), as_numpy(repeats, I64)
    before, (size, *after) = shape_of(x)[:at], shape_of(x)[at:]
    if not counts.ndim:
        copies = array.broadcast(with_axes(x, [at + 1]), (*before, size, repeats, *after))
        return reshaped(copies, (*before, size * repeats, *after))
    counts = np.broadcast_to(counts, (size,))
    marks = array.scatter_add(filled((counts.sum() + 1,), 0, I64), 1, (counts.cumsum(),), (0,))  # where each run ends
    return taken(out, x, as_numpy(marks).cumsum()[:-1], at)


@decomposes(np.roll)
def _(out: Value, a: Any, shift: Any, axis: Any = None) -> Any:
    whole = converted(a)
    x = flat(whole) if axis is None else whole
    shifts, axes = as_sizes(shift), axes_of(axis, rank_of(x))
    count = len(axes) if len(shifts) == 1 else len(shifts)
    for steps, at in zip((shifts * count)[:count], axes * count):
        size = shape_of(x)[at]
        cut = size - steps % (size + (size == 0))
        x = reshaped(array.concatenate((part(x, at, cut), part(x, at, stop=cut)), at), shape_of(x))
    return reshaped(x, shape_of(whole))


@decomposes(np.rot90)
def _(out: Value, m: Any, k: Any = 1, axes: Any = (0, 1)) -> Any:
    x, (first, second) = as_numpy(m), fixed(axes, "an axis")
    for _ in range(fixed(k, "a number of turns") % 4):
        x = np.swapaxes(np.flip(x, second), first, second)
    return x


@decomposes(np.delete)
def _(out: Value, arr: Any, obj: Any, axis: Any = None) -> Any:
    x, at = along(converted(arr), axis)
    stays = stored(filled((shape_of(x)[at],), True, B8), list(obj) if isinstance(obj, tuple) else obj, False)
    return taken(out, x, array.nonzero(stays), at)


def _mirrored(positions: Any, size: Any, repeats_edge: bool) -> Any:
    period = np.maximum(2 * size - (0 if repeats_edge else 2), 1)
    return np.minimum(positions % period, period - repeats_edge - positions % period)


# From positions that may lie outside an axis of this size, to those that they are copies of.
_SOURCES: dict[str, Any] = {
    "edge": lambda positions, size: np.clip(positions, 0, size - 1),
    "wrap": lambda positions, size: positions % size,
    "reflect": partial(_mirrored, repeats_edge=False),
    "symmetric": partial(_mirrored, repeats_edge=True),
}


def _pairs(given: Any, rank: int) -> list[Any]:
    """One pair for each axis, by broadcasting."""

    def spread(items: Any, count: int) -> list[Any]:
        each = listed(items) if rank_of(converted(items)) else [items]
        return each * count if len(each) == 1 else each

    return [spread(row, 2) for row in (spread(given, rank) if rank_of(converted(given)) == 2 else [given] * rank)]


@decomposes(np.pad)
def _(out: Value, array_: Any, pad_width: Any, mode: Any = "constant", constant_values: Any = 0) -> Any:
    rank = rank_of(x := converted(array_))
    widths = _pairs(pad_width, rank)
    if fixed(mode, "a mode") == "constant" and not rank_of(converted(constant_values)):
        return array.pad(x, like(x, constant_values), *zip(*widths))
    if mode not in ("constant", *_SOURCES):
        raise Unknown(f"pad in mode {mode!r}")
    for at, ((before, after), (first, last)) in enumerate(zip(widths, _pairs(constant_values, rank))):
        sizes = shape_of(x)
        if mode == "constant":
            low, high = (
                filled((*sizes[:at], width, *sizes[at + 1 :]), value, dtype_of(x))
                for width, value in ((before, first), (after, last))
            )
            x = array.concatenate((low, x, high), at)
        elif not (is_number(before, 0) and is_number(after, 0)):
            positions = as_numpy(array.iota(before + sizes[at] + after)) - before
            x = taken(out, x, _SOURCES[mode](positions, sizes[at]), at)
    return x
