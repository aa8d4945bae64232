"""Python's operators on arrays and NumPy scalars: the ufuncs, except where Python's own dispatch comes first."""

import operator
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from anfer import limits
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.functions import Closure, Partial, PrimitiveFunction
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.order import as_many, join
from anfer.analysis.lattice.values import (
    BOOL,
    COMPLEX,
    FLOAT,
    NONE,
    STR,
    Array,
    Const,
    Items,
    Many,
    Record,
    Table,
    Value,
    abstract,
    concrete,
    is_constant,
    members,
    scalar_kind,
    size_of,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import Primitive, Synonym, primitive_for
from anfer.ops.array.shapes import check_fits
from anfer.ops.numpy.basic.ufuncs import B8, WEAK, apply, apply_with, may_fail
from anfer.ops.numpy.common.operands import DType, as_array, is_dtype, result
from anfer.ops.numpy.common.outputs import ask, check_cast
from anfer.ops.originals import np

# Each operator as a function, and the ufunc that it calls on arrays.
UNARY: dict[str, tuple[Callable[..., Any], np.ufunc]] = {
    "-": (operator.neg, np.negative),
    "+": (operator.pos, np.positive),
    "~": (operator.invert, np.invert),
    "abs": (abs, np.absolute),
}
BINARY: dict[str, tuple[Callable[..., Any], np.ufunc]] = {
    "+": (operator.add, np.add),
    "-": (operator.sub, np.subtract),
    "*": (operator.mul, np.multiply),
    "/": (operator.truediv, np.divide),
    "//": (operator.floordiv, np.floor_divide),
    "%": (operator.mod, np.remainder),
    "**": (operator.pow, np.power),
    "&": (operator.and_, np.bitwise_and),
    "|": (operator.or_, np.bitwise_or),
    "^": (operator.xor, np.bitwise_xor),
    "<<": (operator.lshift, np.left_shift),
    ">>": (operator.rshift, np.right_shift),
    "<": (operator.lt, np.less),
    "<=": (operator.le, np.less_equal),
    ">": (operator.gt, np.greater),
    ">=": (operator.ge, np.greater_equal),
    "==": (operator.eq, np.equal),
    "!=": (operator.ne, np.not_equal),
    "divmod": (divmod, np.divmod),
}
_OF_COMPLEX = {"+": COMPLEX, "-": COMPLEX, "*": COMPLEX, "/": COMPLEX, "**": COMPLEX, "==": BOOL, "!=": BOOL}
_NO_NUMBERS = frozenset({Closure, PrimitiveFunction, Partial, Record, Table})
_SHORTCUT_EXPONENTS = (-1, 0, 0.5, 1, 2)


def array_operator(symbol: str, *operands: Value) -> Value:
    """The type of an operator, of `abs` or of `divmod`, when an operand is an `Array`."""
    if len(operands) == 1:
        return _computed(*UNARY[symbol], *operands)
    a, b = operands
    if type(a) in _NO_NUMBERS or type(b) in _NO_NUMBERS:
        _reject_object(symbol, *((b, a) if type(a) in _NO_NUMBERS else (a, b)))
    if symbol == "@":
        return _matmul(a, b)
    if symbol == "**" and type(a) is Array and not a.scalar:
        return _power(a, b)
    for operand in operands:
        plain = type(operand) is Array or (type(operand) is Const and type(operand.value) is float)
        if not plain and (special := _python_first(symbol, a, b)):
            return special
    return _computed(*BINARY[symbol], a, b)


def _computed(run: Callable[..., Any], ufunc: np.ufunc, *operands: Value) -> Value:
    """The ufunc gives the type but not the value: scalars have arithmetic of their own, which may round otherwise."""
    typed = apply(ufunc, *operands)
    if is_constant(typed) and all(map(is_constant, operands)):
        return abstract(ask(run, *map(concrete, operands)))
    return typed


def _reject_object(symbol: str, array: Value, other: Value) -> None:
    """NumPy tries the operator on each element and the object, so it fails unless there is no element."""
    if symbol in ("==", "!=") or type(array) is not Array or array.shape is None:
        return
    if symbol != "@" and not all(sizes.less(0, size) for size in array.shape):
        return
    what = "a dict" if isinstance(other, Record | Table) else "a function that is not called"
    raise Fault(
        ValueError if symbol == "@" and not array.scalar else TypeError,
        "type",
        f"{symbol} does not apply to an array and {what}",
    )


def in_place(symbol: str, target: Array, operand: Value) -> Value:
    """The type of `target += operand` and its like, for an `ndarray`. The symbol has no `=`."""
    if symbol == "**" and (_scalar_shortcut(target, operand) is not None or _squares_in_place(target, operand)):
        return Array(target.dtype, target.shape)
    if symbol != "@":
        plain = type(operand) is Const and type(operand.value) is float
        return _in_place(BINARY[symbol][1], target, Const(1.0) if plain else operand)
    product = as_array(_matmul(target, operand))
    check_cast(product.dtype, target.dtype)
    check_fits(product.shape, target.shape)
    return Array(target.dtype, target.shape)


def _squares_in_place(target: Array, exponent: Value) -> bool:
    """Older NumPy allows `integers **= 2.0`."""
    inexact = exponent is FLOAT or exponent is Const(2.0)
    inexact |= isinstance(exponent, Array) and exponent.shape == () and np.issubdtype(exponent.dtype, np.floating)
    if not inexact or target.dtype is None or target.dtype.kind not in "iu":
        return False
    try:
        np.ones(0, target.dtype).__ipow__(2.0)
    except TypeError:
        return False
    return True


@lru_cache(limits.CACHED_APPLICATIONS)
def _in_place(ufunc: np.ufunc, target: Array, operand: Value) -> Value:
    return apply_with(ufunc, (target, operand), (target,))


def operator_may_fail(symbol: str, operands: Sequence[Value]) -> bool:
    """`raises` for an operator with an `Array` operand."""
    if symbol == "@":
        return bool(_matmul_primitive().raises(operands))
    if scalar_kind(operands[0]) is complex and symbol in ("/", "**"):
        return True
    return may_fail((UNARY if len(operands) == 1 else BINARY)[symbol][1], operands)


def as_synonym(symbol: str, ufunc: Primitive) -> Synonym:
    """When the operator gives the very bits of its ufunc, and when a pattern may take one for the other."""
    return Synonym(ufunc, _calls_power if symbol == "**" else _calls_ufunc, None, _involves_array)


def _calls_ufunc(operands: Sequence[Value]) -> bool:
    """Scalars have arithmetic of their own, which rounds and overflows in other ways."""
    a, b = operands[0], operands[-1]
    if type(a) is Array and a.scalar is False and a.dtype is not None:
        return _is_number(b)
    return type(b) is Array and b.scalar is False and b.dtype is not None and _is_number(a)


def _calls_power(operands: Sequence[Value]) -> bool:
    exponent = operands[1]
    is_general = type(exponent) is Const and exponent.value not in _SHORTCUT_EXPONENTS
    return _calls_ufunc(operands) and (is_general or (type(exponent) is Array and bool(exponent.shape)))


def _is_number(value: Value) -> bool:
    return value.dtype is not None if type(value) is Array else scalar_kind(value) in (bool, *WEAK)


def _involves_array(operands: Sequence[Value]) -> bool:
    """Without an array among its operands an operator is Python's own, and with a list it may be."""
    numeric = all(type(each) is Array or _is_number(each) for operand in operands for each in members(operand))
    return numeric and any(all(type(each) is Array for each in members(operand)) for operand in operands)


def _matmul_primitive() -> Any:
    return primitive_for(np.matmul)


def _matmul(a: Value, b: Value) -> Value:
    if all(scalar_kind(x) or (isinstance(x, Array) and x.scalar) for x in (a, b)):
        raise Fault(TypeError, "type", f"@ needs arrays, not the scalars {describe(a)} and {describe(b)}")
    product: Value = _matmul_primitive().abstract_eval(a, b)
    return product


def _power(base: Array, exponent: Value) -> Value:
    """For some exponents an `ndarray` calls another ufunc, such as `square`, whose dtype may differ."""
    general = apply(np.power, base, exponent)
    if base.dtype is None or not isinstance(general, Array):
        return general
    if is_constant(exponent):
        number = concrete(exponent)
        if not np.isscalar(number) or number not in _SHORTCUT_EXPONENTS:
            return general
        dtype = _shortcut_dtype(base.dtype, number)
        if is_dtype(dtype, general.dtype):
            return general
        return result(dtype if base.scalar is False else None, general.shape)
    if (shortcut := _scalar_shortcut(base, exponent)) is not None:
        return join(general, result(shortcut, general.shape))
    return result(None, general.shape) if base.dtype == B8 and scalar_kind(exponent) is int else general


def _scalar_shortcut(base: Array, exponent: Value) -> DType:
    """Older NumPy also takes shortcuts for an exponent of rank 0. Their dtype, if that is not the usual one."""
    if base.dtype is None or not isinstance(exponent, Array) or exponent.shape != () or exponent.dtype is None:
        return None
    found = _shortcut_dtype(base.dtype, exponent.dtype.type(2))
    return None if is_dtype(found, np.result_type(base.dtype, exponent.dtype)) or exponent.dtype == B8 else found


@lru_cache(limits.CACHED_APPLICATIONS, typed=True)
def _shortcut_dtype(dtype: np.dtype[Any], exponent: Any) -> DType:
    found: DType = operator.pow(np.ones(0, dtype), exponent).dtype
    return found


def _python_first(symbol: str, a: Value, b: Value) -> Value | None:
    """The result where the operand that is not an `Array` decides it, or None where the ufunc does."""
    array, other = (a, b) if isinstance(a, Array) else (b, a)
    assert isinstance(array, Array)
    kind = scalar_kind(other)
    may_be_scalar = array.scalar is not False and not array.shape
    if kind in (str, bytes) and symbol == "%" and other is a:
        if kind is bytes:
            raise Unknown("formatting bytes is not modelled")
        return STR
    if symbol in ("==", "!=") and (other is NONE or kind in (str, bytes)):
        elementwise = result(B8, array.shape)
        # Older NumPy compares text with an array of rank 0 to a Python bool, as it does with a scalar.
        return join(BOOL, elementwise) if may_be_scalar or (kind and not array.shape) else elementwise
    if not may_be_scalar:
        return None
    if symbol == "*" and (kind in (str, bytes) or isinstance(other, Items | Many)):
        return _repeated(other, array)
    if kind is complex and other is a and symbol in _OF_COMPLEX and (array.dtype is None or array.dtype == np.float64):
        # `np.float64` is a `float`, so a Python complex number takes it for one.
        certain = array.scalar and array.dtype is not None
        return _OF_COMPLEX[symbol] if certain else join(_OF_COMPLEX[symbol], apply(BINARY[symbol][1], a, b))
    return None


def _repeated(sequence: Value, count: Array) -> Value:
    """A NumPy scalar leaves `*` to a sequence."""
    if not count.scalar or count.dtype is None:
        raise Unknown("a sequence is multiplied by what may be a scalar or an array")
    times = size_of(count)
    if times is None:
        problem = f"a sequence can be repeated only by an integer, not by {describe(count)}; make it an array first"
        raise Fault(TypeError, "type", problem)
    if scalar_kind(sequence) is str:
        return STR
    if not isinstance(sequence, Items | Many) or sequence.kind not in (list, tuple):
        raise Unknown(f"repeating {describe(sequence)} is not modelled")
    if isinstance(sequence, Items) and isinstance(times, int) and times * len(sequence.items) <= limits.FOLDED_ITEMS:
        return Items(sequence.kind, sequence.items * times)
    many = as_many(sequence)
    return Many(many.kind, many.item, many.length * sizes.maximum(times, 0))
