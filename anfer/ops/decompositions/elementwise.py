"""Ufuncs, and the other functions of single elements. Here NumPy's promotion becomes casts."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from anfer.analysis.lattice.dialects import DTYPES
from anfer.analysis.lattice.values import Array, Value
from anfer.analysis.reporting.faults import Unknown
from anfer.ir.primitive import BY_KEY
from anfer.ir.traits import Trait
from anfer.ops import array
from anfer.ops.array.tracing import decomposes, dtype_of, number_class, rank_of, shape_of, type_of
from anfer.ops.decompositions.common import (
    as_numpy,
    converted,
    dtype_for,
    filled,
    fixed,
    like,
    listed,
    numpy_dtype,
    with_axes,
)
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


def _fmod(a: Any, b: Any) -> Any:
    if _kind(a) == "f":
        return _copysign(array.remainder(array.absolute(a), array.absolute(b)), a)
    rest = array.remainder(a, b)
    is_across = array.bitwise_xor(array.less(a, like(a, 0)), array.less(b, like(a, 0)))
    return array.where(array.bitwise_and(is_across, truth(rest)), array.subtract(rest, b), rest)


def _heaviside(x: Any, at_zero: Any) -> Any:
    return array.where(array.equal(x, like(x, 0)), at_zero, array.maximum(array.sign(x), like(x, 0)))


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
    "fmod": _fmod,
    "heaviside": _heaviside,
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
    return kind if (kind := number_class(x)) in WEAK else numpy_dtype(dtype_of(x))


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


def _outer(ufunc: Any, out: Value, a: Any, b: Any, dtype: Any = None) -> Any:
    a, b = converted(a), converted(b)
    return applied(ufunc, out, with_axes(a, range(rank_of(a), rank_of(a) + rank_of(b))), b, dtype=dtype)


_SQUARING = (type_of(2), type_of(2.0))
for _ufunc, _op in UFUNCS.items():
    if _ufunc.__name__ in FORMULAS:
        decomposes(_op)(partial(applied, _ufunc))
        if _ufunc.nin == 2:
            decomposes(BY_KEY[f"{_op.key}.outer"])(partial(_outer, _ufunc))


@decomposes(np.where)
def _(out: Value, condition: Any, x: Any = None, y: Any = None) -> Any:
    if x is None:
        return np.nonzero(as_numpy(condition))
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


@decomposes(np.angle)
def _(out: Value, z: Any, deg: Any = False) -> Any:
    x = as_numpy(z)
    radians = np.arctan2(x.imag, x.real)
    return radians * (180 / math.pi) if fixed(deg, "deg") else radians


@decomposes(np.sinc)
def _(out: Value, x: Any) -> Any:
    y = as_numpy(x, dtype_for(out)) * math.pi
    return np.where(y == 0, 1, np.sin(y) / y)


@decomposes(np.round)
def _rounded(out: Value, a: Any, decimals: Any = 0) -> Any:
    x, places = as_numpy(a), fixed(decimals, "a number of decimals")
    if _kind(x) == "c":
        return array.complex(_rounded(out, x.real, places), _rounded(out, x.imag, places))
    if _kind(x) != "f" and places >= 0:
        return x
    return np.rint(x * 10.0**places) / 10.0**places if places >= 0 else np.rint(x / 10.0**-places) * 10.0**-places


@decomposes(np.nan_to_num)
def _(out: Value, x: Any, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    def mended(x: Any) -> Any:
        most = float(np.finfo(numpy_dtype(dtype_of(x))).max)
        high, low = most if posinf is None else posinf, -most if neginf is None else neginf
        ends = array.where(array.signbit(x), like(x, low), like(x, high))
        return array.where(is_nan(x), like(x, nan), array.where(is_infinite(x), ends, x))

    x = converted(x)
    if _kind(x) == "c":
        return array.complex(mended(array.real(x)), mended(array.imag(x)))
    return mended(x) if _kind(x) == "f" else x


@decomposes(np.isclose)
def _is_close(out: Value, a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: Any = False) -> Any:
    x, y = (a if number_class(a) and not number_class(b) else as_numpy(a)), b if number_class(b) else as_numpy(b)
    y = y if dtype_of(y).kind in "fc" else y * 1.0
    close = (abs(x - y) <= atol + rtol * abs(y)) & np.isfinite(y) | (x == y)
    return close | (np.isnan(x) & np.isnan(y)) if fixed(equal_nan, "equal_nan") else close


@decomposes(np.allclose)
def _(out: Value, a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: Any = False) -> Any:
    return np.all(_is_close(out, a, b, rtol, atol, equal_nan))


@decomposes(np.array_equal)
def _(out: Value, a1: Any, a2: Any) -> Any:
    """Sizes that differ only at run time are cut to the smaller, so that the elements can be compared."""
    a, b = as_numpy(a1), as_numpy(a2)
    if a.ndim != b.ndim:
        return False
    common = tuple(slice(np.minimum(mine, theirs)) for mine, theirs in zip(a.shape, b.shape))
    return np.all(a[common] == b[common]) & np.all(as_numpy(a.shape) == as_numpy(b.shape))


@decomposes(np.select)
def _(out: Value, condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    chosen = converted(default, dtype_for(out))
    for condition, choice in reversed(list(zip(listed(condlist), listed(choicelist)))):
        chosen = array.where(truth(condition), converted(choice, dtype_for(out)), chosen)
    return chosen
