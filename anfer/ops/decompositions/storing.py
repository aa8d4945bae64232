"""Functions that write into an array. Each gives its new contents."""

from functools import partial
from typing import Any

from anfer.analysis.lattice.values import Value
from anfer.analysis.reporting.faults import Unknown
from anfer.ir.primitive import BY_KEY
from anfer.ops import array
from anfer.ops.array.declaring import B8
from anfer.ops.array.tracing import decomposes, dtype_of, rank_of, shape_of
from anfer.ops.decompositions.common import (
    as_numpy,
    converted,
    flat,
    reshaped,
)
from anfer.ops.decompositions.elementwise import in_loop_dtypes, truth
from anfer.ops.decompositions.indexing import selected, serial_numbers, stored
from anfer.ops.originals import np

decomposes(BY_KEY["ndarray.fill"])(lambda out, a, value: stored(a, ..., value))


@decomposes(np.copyto)
def _(out: Value, dst: Any, src: Any, casting: Any = None, where: Any = True) -> Any:
    copied = stored(dst, ..., src)
    return copied if where is True else array.where(truth(where), copied, dst)


@decomposes(np.fill_diagonal)
def _(out: Value, a: Any, val: Any) -> Any:
    steps, values = array.iota(np.minimum(*shape_of(a)[:2])), flat(converted(val, dtype_of(a)))
    cycled = selected(out, values, as_numpy(steps) % shape_of(values)[0])
    return stored(a, (steps,) * rank_of(a), cycled)


@decomposes(np.put_along_axis)
def _(out: Value, arr: Any, indices: Any, values: Any, axis: Any) -> Any:
    places = np.take_along_axis(as_numpy(serial_numbers(arr)), indices, axis)
    return reshaped(stored(flat(arr), places, values), shape_of(arr))


def _operand(ufunc: Any, a: Any, b: Any) -> Any:
    """Of `ufunc.at`. With a wider one, the array would be rounded after each element."""
    b = in_loop_dtypes(ufunc, (a, b))[1]
    if dtype_of(b).kind != dtype_of(a).kind or dtype_of(a) == B8:
        raise Unknown(f"{ufunc.__name__}.at into an array of booleans, or of another kind than its operand")
    return converted(b, dtype_of(a))


@decomposes(BY_KEY["numpy.add.at"])
def _(out: Value, a: Any, indices: Any, b: Any) -> Any:
    return stored(a, indices, _operand(np.add, a, b), adds=True)


@decomposes(BY_KEY["numpy.subtract.at"])
def _(out: Value, a: Any, indices: Any, b: Any) -> Any:
    return stored(a, indices, array.negative(_operand(np.subtract, a, b)), adds=True)


def _extreme_at(ufunc: Any, out: Value, a: Any, indices: Any, b: Any) -> Any:
    """The last store at a place stays, so they are made in order, with the winner last."""
    places = selected(out, serial_numbers(a), indices)
    if dtype_of(a).kind != "f" and dtype_of(in_loop_dtypes(ufunc, (a, b))[1]) != dtype_of(a):
        raise Unknown(f"{ufunc.__name__}.at with an operand that may not fit the array")
    values = ufunc(as_numpy(selected(out, a, indices)), as_numpy(b, dtype_of(a))).ravel()
    order = np.argsort(values if ufunc is np.maximum else -values if dtype_of(a).kind == "f" else ~values)
    return reshaped(stored(flat(a), as_numpy(flat(places))[order], values[order]), shape_of(a))


for _ufunc in (np.maximum, np.minimum):
    decomposes(BY_KEY[f"numpy.{_ufunc.__name__}.at"])(partial(_extreme_at, _ufunc))
