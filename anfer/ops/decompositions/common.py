"""What decompositions share. Their arguments are constants, terms, and tuples, lists or slices of those."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from anfer.analysis.lattice.dialects import DType
from anfer.analysis.lattice.values import Array, Value
from anfer.analysis.reporting.faults import Unknown
from anfer.analysis.terms import Term
from anfer.ops import array
from anfer.ops.array.declaring import I64, as_tensor
from anfer.ops.array.tracing import dtype_of, rank_of, shape_of, type_of


def dtype_for(out: Value) -> DType:
    return as_tensor(out)[0]


def converted(x: Any, dtype: DType | None = None) -> Any:
    """An array, a number or a nested sequence of them as a core array. By default it has the dtype that NumPy picks."""
    if isinstance(x, range):
        return converted(array.add(array.multiply(array.iota(len(x)), x.step), x.start), dtype)
    if not isinstance(x, tuple | list):
        return x if isinstance(x, Term) and dtype in (None, dtype_of(x)) else array.cast(x, dtype or dtype_of(x))
    if not x:
        return array.broadcast(array.cast(0, dtype or "f64"), (0,))
    items = [converted(item, dtype) for item in x]
    dtype = dtype or promoted(items)
    return array.concatenate(tuple(with_axes(converted(item, dtype), [0]) for item in items), 0)


def numpy_dtype(dtype: DType) -> np.dtype[Any]:
    return np.dtype(f"{dtype.kind}{dtype.bits // 8}")


def as_numpy(x: Any, dtype: DType | None = None) -> Any:
    """As `converted`, but NumPy's own operations can be applied to it."""
    x = converted(x, dtype)
    element, shape = as_tensor(x.node.type)
    return x.tracer.term(x.tracer.stand_in(x.node, Array(numpy_dtype(element), shape)))


def promoted(arrays: Sequence[Any]) -> DType:
    return dtype_for(Array(np.result_type(*[numpy_dtype(dtype_of(x)) for x in arrays]), ()))


def summable(dtype: DType) -> DType:
    """The core has no arithmetic on booleans. They are counted, and the count is cast back."""
    return I64 if dtype.kind == "b" else dtype


def like(x: Any, number: Any) -> Any:
    return array.cast(number, dtype_of(x))


def fixed(option: Any, what: str) -> Any:
    if isinstance(option, tuple | list):
        return tuple(fixed(item, what) for item in option)
    if isinstance(option, Term):
        raise Unknown(f"{what} that is not a constant")
    return option.item() if isinstance(option, np.generic) else option


def listed(items: Any) -> list[Any]:
    """Of a sequence, or the rows of an array."""
    if not isinstance(items, tuple | list | range):
        fixed(shape_of(items)[0], "a number of arrays")
    return list(items)


def axes_of(axis: Any, rank: int) -> tuple[int, ...]:
    """Counted from 0. None is all of them, and NumPy lets some functions name an axis of a scalar."""
    given = fixed(axis, "an axis")
    if given is None or not rank:
        return tuple(range(rank))
    return tuple(each % rank for each in (given if isinstance(given, tuple) else (given,)))


def as_sizes(shape: Any) -> tuple[Any, ...]:
    """A size, or a sequence or vector of them."""
    if isinstance(shape, tuple | list | range) or rank_of(shape):
        return tuple(size if isinstance(size, Term) else int(size) for size in shape)
    return as_sizes((shape,))


def reshaped(x: Any, shape: Sequence[Any]) -> Any:
    own = as_tensor(type_of(x))[1]
    is_idle = len(own) == len(shape) and all(isinstance(b, int) and a == b for a, b in zip(own, shape))
    return x if is_idle else array.reshape(x, tuple(shape))


def transposed(x: Any, order: Sequence[int]) -> Any:
    return x if list(order) == sorted(order) else array.transpose(x, tuple(order))


def moved(x: Any, source: int, destination: int) -> Any:
    order = [axis for axis in range(rank_of(x)) if axis != source % rank_of(x)]
    order.insert(destination % rank_of(x), source % rank_of(x))
    return transposed(x, order)


def with_rank(x: Any, rank: int) -> Any:
    """With axes of size 1 in front, if it has fewer."""
    return with_axes(x, range(rank - rank_of(x)))


def with_axes(x: Any, axes: Sequence[int]) -> Any:
    """With new axes of size 1 at these places of the result."""
    old = iter(shape_of(x))
    return (
        array.reshape(x, tuple(1 if at in axes else next(old) for at in range(rank_of(x) + len(axes)))) if axes else x
    )


def without_axes(x: Any, axes: Sequence[int]) -> Any:
    return array.reshape(x, tuple(size for at, size in enumerate(shape_of(x)) if at not in axes)) if axes else x


def flat(x: Any) -> Any:
    return x if rank_of(x) == 1 else array.reshape(x, (math.prod(shape_of(x)),))


def along(x: Any, axis: Any) -> tuple[Any, int]:
    """The array that a function works on, which is flat for an axis of None, and the axis in it."""
    return (flat(x), 0) if axis is None or not rank_of(x) else (x, axes_of(axis, rank_of(x))[0])


def part(x: Any, axis: int, start: Any = None, stop: Any = None, step: Any = None) -> Any:
    before = (None,) * axis
    return array.slice(x, (*before, start), (*before, stop), (*before, step))


def filled(shape: Sequence[Any], value: Any, dtype: DType) -> Any:
    return array.broadcast(converted(value, dtype), tuple(shape))


def is_number(x: Any, wanted: int) -> bool:
    """Whether it is this very constant."""
    return isinstance(x, int) and x == wanted
