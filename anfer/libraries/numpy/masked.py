"""Masked arrays. They have the shapes of plain ones, but any single element may be `np.ma.masked`."""

from typing import Any

import numpy as np

from anfer import kit
from anfer.libraries.numpy.subclasses import REDUCTIONS, Subclass, define, define_method, name_of, plain

ma = kit.Library("numpy.ma")
_MASKING = "equal greater greater_equal inside invalid less less_equal not_equal outside values"
_TWINS = """abs average column_stack concatenate cos empty exp hstack log max mean median min ones sin sqrt std sum var
vstack zeros"""
_GIVE_PLAIN = ("allclose", "array_equal", "isscalar", "ndim", "nonzero", "shape", "size", "where")
_GIVE_MASKED = ("ufunc", "asanyarray", "clip", "cumsum", "ravel", "reshape", "round", "squeeze", "transpose")


@kit.intrinsic
def _any_element() -> kit.Value:
    """A scalar, or `np.ma.masked`, which is a float64 array of rank 0."""
    return kit.Array(None, (), None)


@kit.intrinsic
def _perhaps_widened(result: kit.Value) -> kit.Value:
    """Masked arithmetic computes with arrays where NumPy has weak scalars, so a narrow dtype may become wide."""
    if not isinstance(result, kit.Array) or result.dtype is None or result.dtype.char in "?lqdD":
        return result
    return kit.Array(None, result.shape, result.scalar)


@ma.code()
@kit.steady
@kit.extends(np.ma.MaskedArray)
class MaskedArray(Subclass):
    def __init__(
        self, data: Any, mask: Any = False, dtype: Any = None, *, copy: Any = False, fill_value: Any = None
    ) -> None:
        if _is_other_subclass(data):
            raise NotImplementedError
        self._array = np.asarray(data, dtype)
        count = np.size(plain(mask))
        if count != 1 and count != self._array.size and kit.is_constant(count):
            kit.fail(np.ma.MaskError, "the data has {} elements, but the mask has {}", self._array.size, count)

    def _like(self, result: Any) -> Any:
        return masked(result)

    def _operand(self, name: str, other: Any) -> Any:
        """Its own arithmetic makes an array of a Python number, whose dtype then counts."""
        if name in ("add", "sub", "mul", "truediv", "floordiv", "pow") and isinstance(other, (int, float, complex)):
            return np.asarray(other)
        return super()._operand(name, other)

    def __numpy_call__(self, function: Any, *args: Any, **kwargs: Any) -> Any:
        name = name_of(function)
        if name in REDUCTIONS and isinstance(args[0], MaskedArray):
            return getattr(args[0], name)(*args[1:], **kwargs)
        result = function(*plain(args), **plain(kwargs))
        if name in _GIVE_PLAIN or name.startswith("operator.i"):
            return result
        if "out" in kwargs or not isinstance(result, (np.ndarray, np.generic)):
            return kit.unknown()
        is_operand = isinstance(args[0], MaskedArray) or isinstance(args[-1], MaskedArray)  # and not inside a list
        if is_operand and (name in _GIVE_MASKED or name.startswith("operator.")):
            return masked(result)
        result = _perhaps_widened(result)
        return masked(result) if result.ndim == 0 or kit.maybe() else result  # the shape is the same either way

    def __getitem__(self, index: Any) -> Any:
        return masked(self._array[plain(index)])

    def __iter__(self) -> Any:
        row = masked(kit.some_array(self.dtype, self.shape[1:]))
        return iter([kit.several(row)] * len(self))

    @property
    def data(self) -> Any:
        return self._array

    @property
    def mask(self) -> Any:
        """With nothing masked it may be a single False."""
        return getmaskarray(self) if kit.maybe() else np.False_

    @mask.setter
    def mask(self, mask: Any) -> None:
        kit.read(mask)

    def filled(self, fill_value: Any = None) -> Any:
        return self._array

    def compressed(self) -> Any:
        return kit.some_array(self.dtype, (None,))

    def count(self, axis: Any = None) -> Any:
        return kit.unknown() if axis is None or self.ndim == 1 else getmaskarray(self).sum(axis)

    def ravel(self, order: str = "C") -> Any:
        return masked(self._array.ravel())

    flatten = ravel

    def squeeze(self, axis: Any = None) -> Any:
        return masked(self._array.squeeze(axis))


def _is_other_subclass(data: Any) -> bool:
    """Such as a matrix, which keeps its two axes under a mask."""
    answer = isinstance(data, Subclass) and not isinstance(data, MaskedArray)
    return kit.is_constant(answer) and answer


def masked(result: Any) -> Any:
    if not isinstance(result, (np.ndarray, np.generic)):
        return kit.unknown()
    return _any_element() if result.ndim == 0 else MaskedArray(result)


def _define_reduction(name: str) -> None:
    def method(self: MaskedArray, axis: Any = None, **options: Any) -> Any:
        result = getattr(self._array, name)(axis, **plain(options))
        if "out" in options:
            return kit.unknown()
        return result if name.startswith("arg") else masked(_perhaps_widened(result))

    define(MaskedArray, name, method)


for _name in REDUCTIONS:
    _define_reduction(_name)
define_method(MaskedArray, "round")
ma.members["masked_array"] = MaskedArray


@ma.code()
def array(data: Any, dtype: Any = None, *, mask: Any = False, copy: Any = False, fill_value: Any = None) -> MaskedArray:
    return MaskedArray(data, mask, dtype)


@ma.code()
def masked_where(condition: Any, a: Any, copy: Any = True) -> MaskedArray:
    made, shape = MaskedArray(a), np.shape(condition)
    if kit.is_constant(shape) and kit.is_constant(made.shape) and shape and shape != made.shape:
        kit.fail(IndexError, "the condition has shape {}, but the array has {}", shape, made.shape)
    return made


@ma.code()
def getmaskarray(arr: Any) -> Any:
    return kit.some_array(bool, np.shape(arr))


@ma.code()
def filled(a: Any, fill_value: Any = None) -> Any:
    return MaskedArray(a).data


@ma.code()
def masked_all(shape: Any, dtype: Any = float) -> MaskedArray:
    return MaskedArray(np.empty(shape, dtype))


ma.members["getdata"] = filled


def _define_masking(name: str) -> None:
    def function(a: Any, *bounds: Any, copy: Any = True) -> MaskedArray:
        return MaskedArray(a)

    function.__name__ = name
    ma.code()(function)


def _define_twin(name: str) -> None:
    twin = getattr(np, name)

    def function(*args: Any, **kwargs: Any) -> Any:
        if "out" in kwargs or _is_other_subclass(args[0]):
            return kit.unknown()
        return masked(_perhaps_widened(twin(*plain(args), **plain(kwargs))))

    function.__name__ = name
    ma.code()(function)


for _name in _MASKING.split():
    _define_masking(f"masked_{_name}")
for _name in _TWINS.split():
    _define_twin(_name)
