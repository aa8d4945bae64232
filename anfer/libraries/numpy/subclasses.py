"""What the subclasses of `ndarray` share. An object holds the plain array of its dtype and shape."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from anfer import kit

_ARITHMETIC = "add sub mul truediv floordiv mod pow matmul and or xor"
_UNARY = "neg pos abs invert"
_COMPARISONS = "eq ne lt le gt ge"
REDUCTIONS = ("all", "any", "argmax", "argmin", "max", "mean", "min", "prod", "std", "sum", "var")
# These methods give an object of the same class, or a scalar.
_KEEP_CLASS = "astype clip conj conjugate copy cumprod cumsum diagonal dot repeat reshape swapaxes"


@kit.intrinsic
def name_of(function: Any) -> kit.Value:
    """Such as `sum`, `linalg.inv`, `ndarray.dot` or `operator.mul`. Each elementwise ufunc is called `ufunc`."""
    op = function.primitive
    is_ufunc = isinstance(op.run, np.ufunc) and op.run.signature is None
    return kit.Const("ufunc" if is_ufunc else op.key.removeprefix("numpy."))


@kit.intrinsic
def plain(context: kit.RuleContext, value: kit.Value) -> kit.Value:
    """The value with plain arrays in place of these objects, also in its tuples, its lists and its keywords."""

    def stripped(part: kit.Value, around: tuple[kit.Value, ...]) -> kit.Value:
        contents = context.load(part)
        if isinstance(contents, kit.Instance):
            is_subclass = contents.kind.is_described and issubclass(contents.kind.real, Subclass)
            fields = dict(zip(contents.names, contents.values))  # none, if the constructor's form is not described
            return fields.get("_array", kit.ANY) if is_subclass else part
        if not contents.refs or part in around:
            return part
        changed = contents.map(lambda inner: stripped(inner, (*around, part)))
        return part if changed is contents else changed

    return stripped(value, ())


class Subclass:
    _array: Any

    def _like(self, result: Any) -> Any:
        """What an operation gives for this class, where it gives `result` for a plain array."""
        raise NotImplementedError

    def _operand(self, name: str, other: Any) -> Any:
        """The other operand of an operator. Which of two subclasses wins is not described."""
        is_rival = isinstance(other, Subclass) and type(other) is not type(self)
        return kit.unknown() if kit.is_constant(is_rival) and is_rival else plain(other)

    def __array__(self) -> Any:
        return self._array

    @property
    def shape(self) -> Any:
        return self._array.shape

    @shape.setter
    def shape(self, shape: Any) -> None:
        self._array = plain(self._like(self._array.reshape(shape)))

    @property
    def dtype(self) -> Any:
        return self._array.dtype

    @dtype.setter
    def dtype(self, dtype: Any) -> None:
        self._array = kit.some_array(None, None)

    def resize(self, *shape: Any, **options: Any) -> None:
        self._array = kit.some_array(self._array.dtype, None)

    def __getattr__(self, name: str) -> Any:
        if name in ("ndim", "size", "item", "fill", "sort"):
            return getattr(self._array, name)
        if name in ("T", "real", "imag"):
            return self._like(getattr(self._array, name))
        return kit.unknown()

    def transpose(self, *axes: Any) -> Any:
        return self._like(self._array.transpose(*axes))

    def __len__(self) -> int:
        return len(self._array)

    def __bool__(self) -> bool:
        return bool(self._array)

    def __float__(self) -> float:
        return float(self._array)

    def __int__(self) -> int:
        return int(self._array)

    def __setitem__(self, index: Any, value: Any) -> None:
        self._array[plain(index)] = plain(value)


def define(cls: type, name: str, method: Callable[..., Any]) -> None:
    method.__name__ = name
    setattr(cls, name, method)


def _define_operator(name: str) -> None:
    apply = getattr(operator, f"__{name}__")
    in_place = getattr(operator, f"__i{name}__", None)

    def unary(self: Subclass) -> Any:
        return self._like(apply(self._array))

    def binary(self: Subclass, other: Any) -> Any:
        return self._like(apply(self._array, self._operand(name, other)))

    def reflected(self: Subclass, other: Any) -> Any:
        return self._like(apply(self._operand(name, other), self._array))

    def augmented(self: Subclass, other: Any) -> Any:
        in_place(self._array, plain(other))  # type: ignore[misc]
        return self

    define(Subclass, f"__{name}__", unary if name in _UNARY.split() else binary)
    if in_place:
        define(Subclass, f"__r{name}__", reflected)
        define(Subclass, f"__i{name}__", augmented)


def define_method(cls: type, name: str) -> None:
    def method(self: Subclass, *args: Any, **kwargs: Any) -> Any:
        result = getattr(self._array, name)(*plain(args), **plain(kwargs))
        return kit.unknown() if "out" in kwargs else self._like(result)

    define(cls, name, method)


for _name in f"{_ARITHMETIC} {_UNARY} {_COMPARISONS}".split():
    _define_operator(_name)
for _name in _KEEP_CLASS.split():
    define_method(Subclass, _name)
