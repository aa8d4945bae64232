"""Python's operators and functions on numbers. An `int` becomes an i64, and a `float` an f64."""

from functools import partial, reduce
from typing import Any

from anfer.analysis.lattice.dialects import DTYPES
from anfer.analysis.lattice.values import Value
from anfer.analysis.reporting.faults import Unknown
from anfer.ir import core
from anfer.ir.primitive import BY_KEY, Primitive
from anfer.ir.traits import Trait
from anfer.ops import array
from anfer.ops.array.tracing import decomposes, dtype_of, number_class, shape_of
from anfer.ops.decompositions.common import converted, dtype_for, listed, reshaped
from anfer.ops.decompositions.elementwise import FORMULAS, applied, truth
from anfer.ops.originals import math, np
from anfer.ops.python.protocols.operators import BINARY, IN_PLACE, UNARY


def _operator(op: Primitive, out: Value, *operands: Any) -> Any:
    assert op.synonym is not None and op.synonym.op.decomposition is not None
    if all(isinstance(each, tuple | list | range) or number_class(each) for each in operands) and not all(
        map(number_class, operands)
    ):
        raise Unknown(f"{op.name} of Python's sequences")
    if (
        all(map(number_class, operands)) and Trait.COMPARISON not in op.traits
    ):  # `True + True` is 2, and `2**-1` a float
        return FORMULAS[op.name](*[converted(each, dtype_for(out)) for each in operands])
    return op.synonym.op.decomposition(out, *operands)


for _op in (*BINARY.values(), *UNARY.values()):
    decomposes(_op)(partial(_operator, _op))
for _symbol, _op in IN_PLACE.items():
    decomposes(_op)(lambda out, target, operand, plain=BINARY[_symbol]: plain(target, operand))


@decomposes(abs)
def _(out: Value, x: Any) -> Any:
    return FORMULAS["absolute"](converted(x))


decomposes(pow)(lambda out, base, exp: base**exp)
decomposes(complex)(lambda out, real, imag=0: converted(real + imag * 1j))
decomposes(math.prod)(lambda out, factors, start=1: math.prod(listed(factors), start=start))


@decomposes(divmod)
def _(out: Value, a: Any, b: Any) -> Any:
    return applied(np.divmod, out, a, b)


@decomposes(int, float, BY_KEY["ndarray.item"])
def _(out: Value, x: Any) -> Any:
    return reshaped(converted(x, dtype_for(out)), ())


@decomposes(core.truth, bool)
def _(out: Value, x: Any) -> Any:
    return reshaped(truth(x), ())


@decomposes(len)
def _(out: Value, x: Any) -> Any:
    return shape_of(x)[0]


def _picked(beats: Any, out: Value, a: Any, b: Any) -> Any:
    """The first stays unless the second beats it, which matters for NaN."""
    return array.where(
        reshaped(applied(beats, out, b, a), ()), converted(b, dtype_for(out)), converted(a, dtype_for(out))
    )


decomposes(max)(partial(_picked, np.greater))
decomposes(min)(partial(_picked, np.less))


def _whole(formula: Any, out: Value, x: Any) -> Any:
    return formula(x) if dtype_of(x).kind == "f" else x


@decomposes(round)
def _(out: Value, number: Any, ndigits: Any = None) -> Any:
    if ndigits is not None and number_class(number):
        raise Unknown("the decimal rounding of a Python number; use np.round")
    return np.round(number, ndigits or 0)


for _function, _name in ((math.floor, "floor"), (math.ceil, "ceil"), (math.trunc, "trunc")):
    decomposes(_function)(partial(_whole, FORMULAS[_name]))


def _of_doubles(formula: Any, count: int, out: Value, *operands: Any) -> Any:
    if len(operands) != count:
        raise Unknown("this number of arguments")
    return formula(*[reshaped(converted(each, DTYPES["f64"]), ()) for each in operands])


_LIKE_UFUNCS = """
    sqrt cbrt exp exp2 expm1 log1p log2 log10 sin cos tan sinh cosh tanh asin acos atan atan2 asinh acosh atanh
    hypot pow fabs copysign degrees radians isnan isinf isfinite
"""
for _name in _LIKE_UFUNCS.split():
    _op = BY_KEY[f"math.{_name}"]
    _ufunc = getattr(np, (_op.like or _op).name)
    decomposes(_op)(partial(_of_doubles, FORMULAS[_ufunc.__name__], _ufunc.nin))


@decomposes(math.log)
def _(out: Value, *operands: Any) -> Any:
    return reduce(array.divide, [_of_doubles(array.log, 1, out, each) for each in operands])
