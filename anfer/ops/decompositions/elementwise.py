"""Ufuncs, and the other functions of single elements. Here NumPy's promotion becomes casts."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from anfer.analysis.lattice.dialects import DTYPES
from anfer.analysis.lattice.values import Array, Value
from anfer.analysis.reporting.faults import Unknown
from anfer.ir.traits import Trait
from anfer.ops import array
from anfer.ops.array.tracing import decomposes, dtype_of, number_class, shape_of, type_of
from anfer.ops.decompositions.common import converted, dtype_for, filled, like
from anfer.ops.numpy.basic.ufuncs import UFUNCS, WEAK
from anfer.ops.numpy.pointwise.dtypes import astype, astype_function
from anfer.ops.originals import np

Formula = Callable[..., Any]


def _kind(x: Any) -> str:
    return dtype_of(x).kind


def _or_logical(numeric: Formula, logical: Formula) -> Formula:
    return lambda *xs: (logical if _kind(xs[0]) == "b" else numeric)(*xs)


def _of_floats(formula: Formula) -> Formula:
    return lambda x: formula(x) if _kind(x) == "f" else x


def _by_parts(test: Formula, combine: Formula) -> Formula:
    return lambda x: combine(test(array.real(x)), test(array.imag(x))) if _kind(x) == "c" else test(x)


def truth(x: Any) -> Any:
    return converted(x, DTYPES["b8"])


def is_nan(x: Any) -> Any:
    return array.invert(array.equal(x, x))


def is_infinite(x: Any) -> Any:
    return (
        array.equal(array.absolute(x), like(x, math.inf))
        if _kind(x) == "f"
        else filled(shape_of(x), False, DTYPES["b8"])
    )


def _scaled(factor: float) -> Formula:
    return lambda x: array.multiply(x, like(x, factor))


def _copysign(a: Any, b: Any) -> Any:
    return array.where(array.equal(array.signbit(a), array.signbit(b)), a, array.negative(a))


def _ceil(x: Any) -> Any:
    return array.negative(array.floor(array.negative(x)))


def _hypot(a: Any, b: Any) -> Any:
    return array.absolute(array.complex(a, b))


def _logaddexp(a: Any, b: Any) -> Any:
    gap = array.where(array.equal(a, b), like(a, 0), array.absolute(array.subtract(a, b)))  # infinities are equal too
    return array.add(array.maximum(a, b), array.log1p(array.exp(array.negative(gap))))


def _skipping_nan(extreme: Formula) -> Formula:
    return lambda a, b: array.where(is_nan(a), b, array.where(is_nan(b), a, extreme(a, b)))


def conjugate(x: Any) -> Any:
    return array.complex(array.real(x), array.negative(array.imag(x))) if _kind(x) == "c" else x


_SAME_NAME = """
    subtract divide power floor_divide remainder maximum minimum arctan2 bitwise_and bitwise_or bitwise_xor left_shift
    right_shift equal less less_equal negative sign invert signbit sqrt exp expm1 log log1p sin cos tan tanh arcsin
    arccos arctan sinh cosh arcsinh arccosh arctanh
"""
# Each gets core arrays, in the dtypes of the loop that NumPy picks.
FORMULAS: dict[str, Formula] = {name: getattr(array, name) for name in _SAME_NAME.split()} | {
    "add": _or_logical(array.add, array.bitwise_or),
    "multiply": _or_logical(array.multiply, array.bitwise_and),
    "absolute": _or_logical(array.absolute, lambda x: x),
    "fabs": array.absolute,
    "positive": lambda x: x,
    "square": lambda x: array.multiply(x, x),
    "reciprocal": lambda x: array.divide(like(x, 1), x),
    "float_power": array.power,
    "cbrt": lambda x: _copysign(array.power(array.absolute(x), like(x, 1 / 3)), x),
    "exp2": lambda x: array.power(like(x, 2), x),
    "log2": lambda x: _scaled(1 / math.log(2))(array.log(x)),
    "log10": lambda x: _scaled(1 / math.log(10))(array.log(x)),
    "logaddexp": _logaddexp,
    "hypot": _hypot,
    "floor": _of_floats(array.floor),
    "ceil": _of_floats(_ceil),
    "trunc": _of_floats(lambda x: _copysign(array.floor(array.absolute(x)), x)),
    "rint": array.rint,
    "copysign": _copysign,
    "fmax": _skipping_nan(array.maximum),
    "fmin": _skipping_nan(array.minimum),
    "conjugate": conjugate,
    "divmod": lambda a, b: (array.floor_divide(a, b), array.remainder(a, b)),
    "not_equal": lambda a, b: array.invert(array.equal(a, b)),
    "greater": lambda a, b: array.less(b, a),
    "greater_equal": lambda a, b: array.less_equal(b, a),
    "logical_not": lambda x: array.invert(truth(x)),
    "logical_and": lambda a, b: array.bitwise_and(truth(a), truth(b)),
    "logical_or": lambda a, b: array.bitwise_or(truth(a), truth(b)),
    "logical_xor": lambda a, b: array.bitwise_xor(truth(a), truth(b)),
    "isnan": is_nan,
    "isinf": _by_parts(is_infinite, array.bitwise_or),
    "isfinite": lambda x: array.invert(array.bitwise_or(is_nan(x), FORMULAS["isinf"](x))),
    **dict.fromkeys(("deg2rad", "radians"), _scaled(math.pi / 180)),
    **dict.fromkeys(("rad2deg", "degrees"), _scaled(180 / math.pi)),
}


def _loop_kind(x: Any) -> Any:
    """What NumPy picks a loop by: the class of a Python number, or else a dtype."""
    own = dtype_of(x)
    return kind if (kind := number_class(x)) in WEAK else np.dtype(f"{own.kind}{own.bits // 8}")


def in_loop_dtypes(ufunc: Any, operands: Sequence[Any], dtype: Any = None) -> list[Any]:
    operands = [converted(x) if isinstance(x, tuple | list | range) else x for x in operands]
    kinds = list(map(_loop_kind, operands))
    if Trait.COMPARISON in UFUNCS[ufunc].traits and int in kinds and all(dtype_of(x).kind in "iu" for x in operands):
        kinds = [np.dtype(np.int64) if kind is int else kind for kind in kinds]  # it need not fit the other's dtype
    wanted = {} if dtype is None else {"signature": (None,) * ufunc.nin + (np.dtype(dtype),) * ufunc.nout}
    loop = ufunc.resolve_dtypes((*kinds, *[None] * ufunc.nout), **wanted)[: ufunc.nin]
    if len(set(loop)) > 1:
        raise Unknown(f"{ufunc.__name__} of {' and '.join(map(str, loop))}, which have no dtype in common")
    return [converted(x, dtype_for(Array(each, ()))) for x, each in zip(operands, loop)]


def applied(ufunc: Any, out: Value, *operands: Any, dtype: Any = None) -> Any:
    if ufunc is np.power and number_class(operands[1]) and type_of(operands[1]) in _SQUARING:
        return FORMULAS["square"](in_loop_dtypes(ufunc, operands, dtype)[0])
    return FORMULAS[ufunc.__name__](*in_loop_dtypes(ufunc, operands, dtype))


_SQUARING = (type_of(2), type_of(2.0))
for _ufunc, _op in UFUNCS.items():
    if _ufunc.__name__ in FORMULAS:
        decomposes(_op)(partial(applied, _ufunc))


@decomposes(np.where)
def _(out: Value, condition: Any, x: Any, y: Any) -> Any:
    return array.where(truth(condition), converted(x, dtype_for(out)), converted(y, dtype_for(out)))


@decomposes(np.clip)
def _(out: Value, a: Any, a_min: Any = None, a_max: Any = None, min: Any = None, max: Any = None) -> Any:
    x = converted(a, dtype := dtype_for(out))
    for bound, pick in ((a_min, array.maximum), (min, array.maximum), (a_max, array.minimum), (max, array.minimum)):
        if bound is not None and number_class(bound) is int and dtype.kind in "iu":  # it need not fit the dtype
            x = converted(pick(converted(x, DTYPES["i64"]), converted(bound)), dtype)
        elif bound is not None:
            x = pick(x, converted(bound, dtype))
    return x


@decomposes(astype, astype_function, *{np.dtype(code).type for code in "?bBhHiIlLqQefdFD"})
def _(out: Value, x: Any, *options: Any, **named: Any) -> Any:
    return converted(x, dtype_for(out))


@decomposes(np.real)
def _(out: Value, val: Any) -> Any:
    return array.real(x) if _kind(x := converted(val)) == "c" else x


@decomposes(np.imag)
def _(out: Value, val: Any) -> Any:
    return array.imag(x) if _kind(x := converted(val)) == "c" else filled(shape_of(x), 0, dtype_of(x))
