"""The core array operations in NumPy: the reference for what they mean. Emitted code carries a copy of these."""

from typing import Any

import numpy as np

from anfer.ir.primitive import Primitive
from anfer.ir.spelling import Function, Helper, Spelling


def enter(x: Any) -> Any:
    return np.asarray(x)[()]


def leave(x: Any, convert: Any, *options: Any) -> Any:
    return convert(np.array(x)[()], *options)


def write_back(target: Any, contents: Any) -> None:
    target[...] = contents


def check_apart(written: Any, others: Any) -> None:
    for at, one in enumerate(written):
        for other in (*written[:at], *others):
            if np.shares_memory(one, other) if type(one) is type(other) is np.ndarray else one is other:
                raise ValueError(
                    "a lowered program writes into an object that shares memory with another of its inputs"
                )


def cast(x: Any, dtype: str) -> Any:
    x = np.asarray(x)
    if dtype == "bf16":  # NumPy has none, so it is held as a float32 whose last bits are rounded away
        bits = x.real.astype(np.float32).view(np.uint32).astype(np.uint64)
        rounded = ((bits + 0x7FFF + (bits >> 16) % 2) >> 16 << 16).astype(np.uint32).view(np.float32)
        return np.where(x == x, rounded, np.float32("nan"))[()]
    wanted = f"{dtype[0]}{int(dtype[1:]) // 8}"
    return (x if dtype[0] in "bc" else x.real).astype(wanted, copy=False)[()]


def complex_(a: Any, b: Any) -> Any:
    joined = np.empty(np.broadcast(a, b).shape, np.result_type(a, np.complex64))
    joined.real, joined.imag = a, b
    return joined[()]


def where(condition: Any, yes: Any, no: Any) -> Any:
    return np.where(condition, yes, no)[()]


def reduce_sum(x: Any, axes: Any) -> Any:
    return np.add.reduce(x, axes, np.result_type(x))


def reduce_prod(x: Any, axes: Any) -> Any:
    return np.multiply.reduce(x, axes, np.result_type(x))


def cumsum(x: Any, axis: int) -> Any:
    return np.cumsum(x, axis, x.dtype)


def cumprod(x: Any, axis: int) -> Any:
    return np.cumprod(x, axis, x.dtype)


def argsort(x: Any, axis: int) -> Any:
    return np.argsort(x, axis, "stable")


def iota(count: Any) -> Any:
    return np.arange(count, dtype=np.int64)


def reshape(x: Any, shape: Any) -> Any:
    return np.reshape(x, shape)[()]


def pad(x: Any, value: Any, before: Any, after: Any) -> Any:
    return np.pad(x, list(zip(before, after)), constant_values=value)


def windows(x: Any, lengths: Any, strides: Any, dilations: Any) -> Any:
    extents = [dilation * (length - 1) + 1 for length, dilation in zip(lengths, dilations)]
    every: Any = np.lib.stride_tricks.sliding_window_view(x, extents, tuple(range(-len(lengths), 0)))
    return every[(..., *[slice(None, None, step) for step in (*strides, *dilations)])]


def convolution(x: Any, kernel: Any, strides: Any, dilations: Any, groups: Any) -> Any:
    rank, seen = len(strides), windows(x, kernel.shape[2:], strides, dilations)
    summed = [1, *range(2 + rank, 2 + 2 * rank)], range(1, 2 + rank)
    parts = [np.tensordot(a, b, summed) for a, b in zip(np.split(seen, groups, 1), np.split(kernel, groups))]
    return np.moveaxis(np.concatenate(parts, -1), -1, 1)


def slice_(x: Any, starts: Any, stops: Any, steps: Any) -> Any:
    return x[tuple(map(slice, starts, stops, steps))]


def update_slice(x: Any, update: Any, starts: Any, stops: Any, steps: Any) -> Any:
    x = np.array(x)
    x[tuple(map(slice, starts, stops, steps))] = update
    return x[()]


def _leading(x: Any, axes: Any) -> Any:
    return x.transpose(*axes, *[axis for axis in range(x.ndim) if axis not in axes])


def gather(x: Any, indices: Any, axes: Any) -> Any:
    return _leading(x, axes)[indices]


def scatter(x: Any, update: Any, indices: Any, axes: Any) -> Any:
    x = np.array(x)
    _leading(x, axes)[indices] = update
    return x


def scatter_add(x: Any, update: Any, indices: Any, axes: Any) -> Any:
    x = np.array(x)
    np.add.at(_leading(x, axes), indices, update)
    return x


def eigh(a: Any) -> Any:
    return tuple(np.linalg.eigh(a))


def qr(a: Any) -> Any:
    return tuple(np.linalg.qr(a))


def svd(a: Any) -> Any:
    return tuple(np.linalg.svd(a, full_matrices=False))


def empty_sequence() -> Any:
    """A sequence is a list and a length. Those that grew from one another share the list, so appending is quick."""
    return [], 0


def sequence_append(items: Any, item: Any) -> Any:
    listed, length = items
    listed = listed if len(listed) == length else listed[:length]
    listed.append(item)
    return listed, length + 1


def sequence_replace(items: Any, position: Any, item: Any) -> Any:
    listed = items[0][: items[1]]
    listed[position] = item
    return listed, len(listed)


def sequence_length(items: Any) -> Any:
    return items[1]


def sequence_item(items: Any, position: Any) -> Any:
    return items[0][range(items[1])[position]]


def sequence_stack(items: Any) -> Any:
    return np.stack(items[0][: items[1]])


_IN_NUMPY = {
    "reduce_max": "max",
    "reduce_min": "min",
    "cummax": "maximum.accumulate",
    "cummin": "minimum.accumulate",
    "broadcast": "broadcast_to",
    "nonzero": "flatnonzero",
    "fft": "fft.fft",
    **{name: f"linalg.{name}" for name in ("solve", "det", "cholesky")},
}


def spelling_of(op: Primitive) -> Spelling:
    """A function above, or else NumPy's of the same name."""
    if op.name == "range":
        return Function("builtins", "range")
    own = globals().get(op.name) or globals().get(f"{op.name}_")
    return Helper(own) if own else Function("numpy", _IN_NUMPY.get(op.name, op.name))
