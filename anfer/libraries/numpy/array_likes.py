"""The product of an unknown object and a matrix.

It may be an array, a table, a sparse matrix or a tensor. But each of those ends in the size that the matrix ends in,
and agrees with NumPy on what fits that size. `check` follows no more than this.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from anfer import kit

numpy = kit.Library("numpy")


@kit.intrinsic
def _keeps_last_size(function: kit.Value) -> kit.Value:
    """`*` is left out, since for `np.matrix` it is a product."""
    op = getattr(function, "primitive", None)
    is_known = op and (op.name in ("dot", "matmul") or kit.Trait.ELEMENTWISE in op.traits)
    return kit.TRUE if op and is_known and op.key not in ("operator.mul", "operator.imul") else kit.FALSE


@kit.intrinsic
def _as_operand(operand: kit.Value) -> kit.Value:
    """Whatever else is combined with such an object acts as an array of some shape."""
    try:
        return kit.as_array(operand)
    except kit.Unknown:
        return kit.Array(None, None)


@kit.intrinsic
def _ending_like(context: kit.RuleContext, array: kit.Value) -> kit.Value:
    sizes = (array.shape or array.last) if type(array) is kit.Array else ()
    return kit.Array(None, None, False, None, None, sizes[-1:])


def _applied(function: Callable[..., Any], *operands: Any) -> Any:
    return ArrayLike(function(*[each._end if isinstance(each, ArrayLike) else _as_operand(each) for each in operands]))


def _operator(function: Callable[..., Any]) -> tuple[Any, Any]:
    return lambda self, other: _applied(function, self, other), lambda self, other: _applied(function, other, self)


@numpy.code("_ArrayLike")
class ArrayLike:
    def __init__(self, like: Any = None) -> None:
        self._end = _ending_like(like)

    __add__, __radd__ = _operator(np.add)
    __sub__, __rsub__ = _operator(np.subtract)
    __truediv__, __rtruediv__ = _operator(np.divide)
    __matmul__ = dot = _operator(np.matmul)[0]

    def __neg__(self) -> Any:
        return ArrayLike(self._end)

    def __mul__(self, other: Any) -> Any:
        return ArrayLike(self._end) if isinstance(other, int | float) else kit.unknown(other)

    __rmul__ = __mul__

    def __array__(self) -> Any:
        return kit.some_array(None, None)  # that of a sparse matrix has no axes

    def __numpy_call__(self, function: Any, *args: Any, **kwargs: Any) -> Any:
        if kwargs or not _keeps_last_size(function):
            return kit.unknown(args, kwargs)
        return _applied(function, *args)
