"""Scalar types as functions, casts, and questions about dtypes."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from anfer.analysis.effects import ArgumentTypes
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.order import join
from anfer.analysis.lattice.values import (
    BOOL,
    NONE,
    TRUE,
    Array,
    Const,
    Opaque,
    Symbolic,
    Value,
    abstract,
    concrete,
    is_constant,
    is_numeric,
    scalar_kind,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import METADATA, PURE, VIEW, Effects, Primitive, always, never
from anfer.ops.declare import attribute, differentiates, function, method, without_gradient
from anfer.ops.numpy.basic.ufuncs import CASTINGS, I64, WEAK, index_scalar, sample
from anfer.ops.numpy.common.conventions import (
    CASTS,
    VIEWS_ALL,
    ZERO,
    check_order,
    element_count,
    unless_constant,
    unless_ranked,
)
from anfer.ops.numpy.common.integers import WIDE
from anfer.ops.numpy.common.operands import (
    ARRAY_DTYPE,
    NUMPY_2_0,
    as_array,
    as_dtype,
    check_not_foreign,
    check_own_dtype,
    is_dtype,
    is_text_dtype,
    result,
)
from anfer.ops.numpy.common.outputs import Real, ask, check_cast, flag
from anfer.ops.numpy.gradients.pullbacks import arranged_like, shape_of
from anfer.ops.originals import np

UNSAFE = Const("unsafe")


def _converted(kind: type[np.generic], value: Value = ZERO, /) -> Value:
    dtype = np.dtype(kind)
    if is_constant(value) and (isinstance(value, Array) or scalar_kind(value) or value is NONE):
        try:
            return abstract(ask(kind, concrete(value)))
        except ValueError:
            raise Fault(ValueError, "value", f"{describe(value)} cannot be read as {kind.__name__}") from None
    if scalar_kind(value):
        if scalar_kind(value) is complex:
            ask(kind, sample(value))
        return index_scalar(value.size) if isinstance(value, Symbolic) and dtype == I64 else result(dtype, ())
    if isinstance(value, Array) and value.scalar and isinstance(value.known, Symbolic) and dtype == I64:
        return value
    array = as_array(value)
    if isinstance(value, Array) and array.shape and _unwraps(dtype):
        single = sizes.equal(element_count(array), 1)
        if single is not False:
            return result(dtype, ()) if single else join(result(dtype, ()), result(dtype, array.shape))
    return result(dtype, array.shape)


@cache
def _unwraps(dtype: np.dtype[Any]) -> bool:
    """In older NumPy, `np.float64` makes a scalar of an array with one element."""
    return isinstance(ask(dtype.type, np.ones(1)), np.generic)


def _conversion_vjp(kind: type[np.generic], g: Any, out: Any, value: Any) -> Any:
    return arranged_like(g.reshape(shape_of(value)) if _unwraps(np.dtype(kind)) else g, value)


def _conversion_effects(arguments: ArgumentTypes) -> Effects:
    """An array that has the dtype already is returned as it is."""
    scalars = all(scalar_kind(x) or (isinstance(x, Array) and x.shape == ()) for x in arguments.values)
    return PURE if scalars else VIEWS_ALL


def _conversion_may_fail(kind: type[np.generic], operands: Sequence[Value]) -> bool:
    if np.dtype(kind).kind in "iu":  # a scalar that does not fit raises, where an array wraps round
        return unless_constant(operands) and (unless_ranked(operands) or not as_array(operands[0]).shape)
    simple = all(scalar_kind(x) in (bool, float) or isinstance(x, Symbolic) for x in operands)
    return not simple and unless_constant(operands) and unless_ranked(operands)


def _declare_scalar_type(kind: type[np.generic]) -> None:
    fields: dict[str, Any] = {"effects": _conversion_effects, "raises": partial(_conversion_may_fail, kind)}
    op = function(kind, traits=CASTS, **fields)(partial(_converted, kind))
    if issubclass(kind, np.floating):
        differentiates(op)(partial(_conversion_vjp, kind))
    elif issubclass(kind, np.complexfloating):
        without_gradient("its result is complex", [op])
    else:
        without_gradient("its result is an integer or a truth value", [op], constant=True)


for _kind in dict.fromkeys(np.dtype(code).type for code in "?bBhHiIlLqQefdFD"):
    _declare_scalar_type(_kind)


def _cast(x: Array, dtype: Value, casting: Value = UNSAFE) -> Value:
    wanted = None if is_text_dtype(dtype) and x.shape else as_dtype(dtype, np.dtype(float))
    if wanted is None:
        return Array(None, x.shape, x.scalar)
    if isinstance(casting, Const) and casting.value in CASTINGS:
        check_cast(x.dtype, wanted, casting.value)
    if is_constant(x):
        return abstract(ask(concrete(x).astype, wanted))
    return Array(wanted, x.shape, x.scalar, x.known if is_dtype(x.dtype, wanted) else None)


def _cast_effects(arguments: ArgumentTypes) -> Effects:
    return PURE if flag(arguments.get("copy", TRUE)) else VIEW


@method(np.ndarray, "astype", effects=_cast_effects, raises=unless_ranked, traits=CASTS)
def astype(
    x: Value, dtype: Value, order: Value = NONE, casting: Value = UNSAFE, subok: Value = TRUE, copy: Value = TRUE
) -> Value:
    check_order(order)
    return _cast(as_array(x), dtype, casting)


@function(
    np.astype,
    effects=_cast_effects,
    raises=always if NUMPY_2_0 else unless_ranked,
    gradient=astype.gradient,
    traits=CASTS,
)
def astype_function(x: Value, dtype: Value, /, *, copy: Value = TRUE) -> Value:
    as_array(x)
    if not isinstance(x, Array) or (NUMPY_2_0 and x.scalar):
        raise Fault(TypeError, "type", f"astype takes an array, not {describe(x)}")
    return _cast(x, dtype)


differentiates(astype)(lambda g, out, x, dtype, **options: g)


def _asked(real: Real, otherwise: Value, *operands: Value, **options: Value) -> Value:
    """A question about dtypes, which NumPy answers if they are known."""
    check_not_foreign(*operands)
    if not all(map(is_constant, (*operands, *options.values()))):
        return otherwise
    given = [concrete(operand) for operand in operands]
    for operand in given:
        check_own_dtype(operand)
    try:
        return abstract(real(*given, **{name: concrete(option) for name, option in options.items()}))
    except (TypeError, ValueError) as error:
        shown = " and ".join(map(describe, operands))
        raise Fault(type(error), "type", f"{real.__name__} does not take {shown}: {error}") from None


def _by_dtype(operand: Value) -> Value:
    """What stands for an operand of `result_type`: an array's dtype, or any number of a Python number's class."""
    if isinstance(operand, Array) and operand.dtype is not None:
        return Const(operand.dtype)
    is_plain_number = scalar_kind(operand) in (bool, int, float, complex) and operand is not WIDE
    return Const(sample(operand)) if is_plain_number else operand


DTYPE = Opaque(np.dtype)


@function(np.result_type, raises=always)
def result_type(*operands: Value) -> Value:
    of_arrays = all(isinstance(x, Array) or x is ARRAY_DTYPE or scalar_kind(x) in (bool, *WEAK) for x in operands)
    return _asked(np.result_type, ARRAY_DTYPE if of_arrays else DTYPE, *map(_by_dtype, operands))


def _question(real: Real, otherwise: Value) -> Primitive:
    return function(real, raises=unless_constant)(partial(_asked, real, otherwise))


def _limits(kind: type, dtype: Value) -> Value:
    """`finfo` and `iinfo`. The one field is the dtype."""
    given = Const(dtype.dtype) if isinstance(dtype, Array) and dtype.scalar and dtype.dtype is not None else dtype
    if not isinstance(given, Const):
        return Opaque(kind, (DTYPE,))
    try:
        return Opaque(kind, (Const(kind(given.value).dtype),))
    except (TypeError, ValueError) as error:
        wanted = "a float" if kind is np.finfo else "an integer"
        raise Fault(type(error), "type", f"{kind.__name__} needs {wanted} dtype, not {describe(dtype)}") from None


def _limit(kind: type, name: str, info: Value) -> Value:
    dtype = info.parts[0] if info.parts else DTYPE
    if not isinstance(dtype, Const) or not is_numeric(dtype.value):
        raise Unknown("the dtype is not known")
    return abstract(getattr(kind(dtype.value), name))


LIMITS = {
    np.iinfo: "bits dtype max min",
    np.finfo: "bits dtype eps epsneg max maxexp min minexp nmant precision resolution smallest_normal "
    "smallest_subnormal tiny",
}

without_gradient(
    "it reads only dtypes",
    [
        result_type,
        *[_question(real, DTYPE) for real in (np.dtype, np.promote_types, np.min_scalar_type)],
        *[_question(real, BOOL) for real in (np.issubdtype, np.isdtype, np.can_cast)],
        *[function(kind, effects=METADATA, raises=unless_constant)(partial(_limits, kind)) for kind in LIMITS],
        *[
            attribute(kind, name, effects=METADATA, raises=never)(partial(_limit, kind, name))
            for kind, names in LIMITS.items()
            for name in names.split()
        ],
    ],
    constant=True,
)
