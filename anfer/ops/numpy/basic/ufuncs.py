"""Every elementwise ufunc. Their gradients are in `pointwise.ufunc_gradients`."""

import operator
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

from anfer import limits
from anfer.analysis.effects import ArgumentTypes
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import describe, dtype_name
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import (
    FLOAT,
    INT,
    NONE,
    TRUE,
    Array,
    Const,
    Items,
    Symbolic,
    Value,
    abstract,
    concrete,
    integer,
    is_constant,
    is_numeric,
    scalar_kind,
    size_of,
    tuple_of,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import PURE, Effects, Gradient, Primitive
from anfer.ir.schema import Schema
from anfer.ir.traits import Trait
from anfer.ops.array.shapes import Shape, broadcast, check_fits
from anfer.ops.declare import function
from anfer.ops.failures import unless_named
from anfer.ops.numpy.common.integers import WIDE
from anfer.ops.numpy.common.operands import NUMPY_2_0, DType, as_array, as_dtype, is_dtype, result
from anfer.ops.numpy.common.outputs import as_output, ask, check_cast, is_filled
from anfer.ops.originals import np

B8, I64 = np.dtype(bool), np.dtype(np.int64)
SAME_KIND, ELLIPSIS = Const("same_kind"), Const(...)
CASTINGS = ("no", "equiv", "safe", "same_kind", "unsafe")
WEAK = (int, float, complex)  # weak scalars: Python numbers, which take the precision of the arrays beside them

_ON_SIZES: dict[np.ufunc, Callable[..., Size]] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.floor_divide: sizes.OPERATIONS["//"],
    np.remainder: sizes.OPERATIONS["%"],
    np.minimum: sizes.minimum,
    np.maximum: sizes.maximum,
    np.negative: operator.neg,
    np.square: lambda size: size * size,
    np.absolute: lambda size: sizes.maximum(size, -size),
    **dict.fromkeys((np.positive, np.floor, np.ceil, np.trunc), lambda size: size),
}
# Each comparison as a question about sizes, and the answer that makes it true.
_COMPARISONS: dict[np.ufunc, tuple[Callable[[Size, Size], bool | None], bool]] = {
    np.equal: (sizes.equal, True),
    np.not_equal: (sizes.equal, False),
    np.less: (sizes.less, True),
    np.greater_equal: (sizes.less, False),
    np.greater: (lambda a, b: sizes.less(b, a), True),
    np.less_equal: (lambda a, b: sizes.less(b, a), False),
}


def apply(ufunc: np.ufunc, *operands: Value) -> Value:
    """The result of a call with no options."""
    if len(operands) == 2:
        # Beside an array a float's value cannot matter, and forgetting it makes the cache hit.
        a, b = operands
        if type(b) is Const and type(b.value) is float and type(a) is Array and a.known is None:
            return _apply(ufunc, a, FLOAT)
        if type(a) is Const and type(a.value) is float and type(b) is Array and b.known is None:
            return _apply(ufunc, FLOAT, b)
    return _apply(ufunc, *operands)


@lru_cache(limits.CACHED_APPLICATIONS)
def _apply(ufunc: np.ufunc, *operands: Value) -> Value:
    if any(operand is NONE or scalar_kind(operand) is str for operand in operands):
        return _with_object(ufunc, operands)
    dtypes = output_dtypes(ufunc, operands)
    shape = broadcast(*[as_array(operand).shape for operand in operands])
    _check_exponent(ufunc, operands, dtypes[0], shape)
    if shape == () and (folded := _fold(ufunc, operands, dtypes[0])):
        return folded
    return _packed([result(dtype, shape) for dtype in dtypes])


def _packed(results: Sequence[Value]) -> Value:
    return results[0] if len(results) == 1 else tuple_of(*results)


def _fold(ufunc: np.ufunc, operands: Sequence[Value], dtype: DType) -> Value | None:
    if all(map(is_constant, operands)):
        with np.errstate(all="ignore"):
            return abstract(ufunc(*map(concrete, operands)))
    known = [size for size in map(size_of, operands) if size is not None and size is not UNKNOWN]
    if len(known) < len(operands):
        return None
    if ufunc in _COMPARISONS:
        question, wanted = _COMPARISONS[ufunc]
        answer = question(*known)
        return None if answer is None else abstract(np.bool_(answer == wanted))
    return index_scalar(_ON_SIZES[ufunc](*known)) if ufunc in _ON_SIZES and is_dtype(dtype, I64) else None


def index_scalar(size: Size) -> Array:
    """The `np.int64` that equals a size."""
    known = integer(size)
    fits = isinstance(known, Symbolic) or (isinstance(known, Const) and known.value.bit_length() < 64)
    return Array(I64, (), True, known if fits else None)  # type: ignore[arg-type]


def loop_kind(operand: Value) -> Any:
    """What NumPy picks a loop by: a dtype, or the class of a weak number. None if it is not known."""
    kind = scalar_kind(operand)
    return kind if kind in WEAK else as_array(operand).dtype


def sample(operand: Value, length: int = 1) -> Any:
    """A tiny real operand that NumPy promotes as it does this one, whose dtype must be known."""
    if isinstance(operand, Const):
        return operand.value
    kind = scalar_kind(operand)
    return kind(1) if kind else np.ones(length, as_array(operand).dtype)


def output_dtypes(
    ufunc: np.ufunc, operands: Sequence[Value], dtype: DType = None, casting: str = "same_kind"
) -> tuple[DType, ...]:
    if list(operands) == [WIDE] and not any(loop[0] == "L" for loop in ufunc.types):
        operands = [INT]  # as in `np.sqrt(n)`: uint64 gives float64 too, and objects fail
    kinds = [loop_kind(operand) if ufunc.nin > 1 else as_array(operand).dtype for operand in operands]
    if any(kind is None for kind in kinds):
        return (B8 if _is_predicate(ufunc) else dtype,) * ufunc.nout
    dtypes = _resolve(ufunc, dtype, casting, *kinds)
    if any(type(x) is Const and type(x.value) is int and not 0 <= x.value < 128 for x in operands):
        # Whether a Python integer must fit depends on the ufunc. With no elements, nothing else can fail.
        samples = [sample(operand, 0) for operand in operands]
        ask(ufunc, *samples, dtype=dtype, casting="unsafe", where=np.zeros(0, bool), out=(None,) * ufunc.nout)
    return dtypes


def _is_predicate(ufunc: np.ufunc) -> bool:
    return all(loop[-1] in "?O" for loop in ufunc.types)


@lru_cache(limits.CACHED_APPLICATIONS, typed=True)
def _resolve(ufunc: Any, dtype: DType, casting: str, *kinds: Any) -> tuple[DType, ...]:
    options = {} if dtype is None else {"signature": (None,) * ufunc.nin + (dtype,) * ufunc.nout}
    try:
        # NumPy cannot answer for weak numbers under the two strictest rules.
        rule = "safe" if casting in ("no", "equiv") else casting
        dtypes = ufunc.resolve_dtypes(kinds + (None,) * ufunc.nout, casting=rule, **options)[ufunc.nin :]
    except TypeError:
        shown = " and ".join(kind.__name__ if isinstance(kind, type) else dtype_name(kind) for kind in kinds)
        if dtype is None and casting in ("same_kind", "unsafe"):
            raise Fault(TypeError, "type", f"{ufunc.__name__} is not defined for {shown}") from None
        if NUMPY_2_0 and any(isinstance(kind, type) for kind in kinds):
            raise Unknown("NumPy 2.0 may convert a Python number whatever the casting rule") from None
        wanted = "" if dtype is None else f" as {dtype_name(dtype)}"
        problem = f"{ufunc.__name__} of {shown} cannot be computed{wanted} by {casting!r} casting"
        raise Fault(TypeError, "cast", problem) from None
    if not all(map(is_numeric, dtypes)):
        raise Unknown(f"arrays of {dtypes[0]} are not modelled")
    return tuple(dtypes)


def _check_exponent(ufunc: np.ufunc, operands: Sequence[Value], dtype: DType, shape: Shape) -> None:
    if ufunc is np.power and dtype is not None and dtype.kind == "i" and is_filled(shape):
        exponent = size_of(operands[1])
        if exponent is not None and sizes.less(exponent, 0):
            raise Fault(ValueError, "value", f"integers cannot be raised to the negative power {exponent}; use floats")


def _with_object(ufunc: np.ufunc, operands: Sequence[Value]) -> Value:
    """None or a string among the operands. NumPy then works on objects, and fails at the first element."""
    arrays = [as_array(x) for x in operands if x is not NONE and scalar_kind(x) is not str]
    shape = broadcast(*[array.shape for array in arrays])
    if ufunc in (np.equal, np.not_equal) and NONE in operands:
        return result(B8, shape)
    if is_filled(shape) and all(array.dtype is not None for array in arrays):
        ask(ufunc, *map(sample, operands))
    raise Unknown("arrays of objects or strings are not modelled")


def apply_with(
    ufunc: np.ufunc,
    operands: Sequence[Value],
    outs: Sequence[Value],
    where: Value = TRUE,
    dtype: Value = NONE,
    casting: Value = SAME_KIND,
) -> Value:
    """The result of a call with options. `outs` has an array or None for each result."""
    if NONE in operands:
        _with_object(ufunc, operands)
    targets = [None if out is NONE or out is ELLIPSIS else as_output(out) for out in outs]
    mask = as_array(where)
    if isinstance(where, Array) and where.scalar is False and mask.dtype is not None and mask.dtype != B8:
        raise Fault(TypeError, "cast", f"where= must be boolean, not {describe(where)}")
    rule = casting.value if isinstance(casting, Const) and casting.value in CASTINGS else "unsafe"
    wanted = as_dtype(dtype)
    dtypes: Sequence[DType] = (None,) * ufunc.nout
    if wanted is not None or dtype is NONE:
        dtypes = output_dtypes(ufunc, operands, wanted, rule)
    for computed, target in zip(dtypes, targets):
        if target:
            check_cast(computed, target.dtype, rule)
    shape = broadcast(*[as_array(operand).shape for operand in operands], mask.shape)
    for target in filter(None, targets):
        check_fits(shape, target.shape)
    shape = next((target.shape for target in targets if target), shape)
    if where is TRUE:
        _check_exponent(ufunc, operands, dtypes[0], shape)
    fresh = Array if ELLIPSIS in outs else result
    return _packed([target or fresh(computed, shape) for computed, target in zip(dtypes, targets)])


def _rule(ufunc: np.ufunc) -> Callable[..., Value]:
    inputs, outputs = ufunc.nin, ufunc.nout

    def infer(*args: Value, **options: Value) -> Value:
        if len(args) == inputs and not options:
            return apply(ufunc, *args)
        if not inputs <= len(args) <= inputs + outputs:
            problem = f"{ufunc.__name__} takes {inputs} operand{'s' * (inputs > 1)}, but is given {len(args)}"
            raise Fault(TypeError, "arity", problem)
        outs = (*args[inputs:], *[NONE] * outputs)[:outputs]
        if out := options.pop("out", None):
            if len(args) > inputs:
                raise Fault(TypeError, "arity", f"{ufunc.__name__} is given its output both by position and as out=")
            outs = out.items if isinstance(out, Items) and out.kind is tuple else (out,)
        if len(outs) != outputs or options.keys() & {"signature", "sig"}:
            raise Unknown(f"these options of {ufunc.__name__} are not modelled")
        if strange := sorted(options.keys() - {"where", "dtype", "casting", "order", "subok"}):
            raise Fault(TypeError, "arity", f"{ufunc.__name__} has no parameter {strange[0]!r}")
        typing = {name: value for name, value in options.items() if name not in ("order", "subok")}
        return apply_with(ufunc, args[:inputs], outs, **typing)

    return infer


def _effects(inputs: int, arguments: ArgumentTypes) -> Effects:
    if len(arguments.values) == inputs:
        return PURE
    outputs = range(inputs, arguments.count) or [at for name, at in arguments.positions.items() if name == "out"]
    written = tuple(at for at in outputs if arguments.values[at] is not NONE)
    return Effects(writes=written, aliases=written)


def may_fail(ufunc: np.ufunc, operands: Sequence[Value]) -> bool:
    """Whether a call in which the rule found no fault may still raise."""
    if len(operands) != ufunc.nin or not all(type(x) is Array or scalar_kind(x) in (bool, *WEAK) for x in operands):
        return True
    arrays = [operand for operand in operands if isinstance(operand, Array)]
    if any(array.dtype is None for array in arrays):
        return True
    if sum(array.shape != () for array in arrays) > 1 and unless_named(arrays):
        return True
    kinds = {array.dtype.kind for array in arrays if array.dtype is not None}
    inexact = bool(kinds & {"f", "c"}) or any(scalar_kind(operand) in (float, complex) for operand in operands)
    if ufunc is np.power and not inexact:
        exponent = size_of(operands[1])
        if exponent is None or sizes.less(exponent, 0) is not False:
            return True
    # An integer that is not a constant may overflow, but a size fits every float, and int64.
    roomy = ufunc is not np.ldexp and (inexact or all(is_dtype(array.dtype, I64) for array in arrays))
    return any(scalar_kind(x) is int and type(x) is not Const and not (roomy and type(x) is Symbolic) for x in operands)


_TRAITS = {
    Trait.COMPARISON: _COMPARISONS,
    Trait.COMMUTATIVE: (np.add, np.equal, np.not_equal, np.bitwise_and, np.bitwise_or, np.bitwise_xor),
    # A complex product may fuse one of its multiplications, and which one depends on the order.
    Trait.COMMUTATIVE_ON_REALS: (np.multiply,),
    Trait.EXACT: (
        np.add,
        np.subtract,
        np.multiply,
        np.divide,
        np.negative,
        np.positive,
        np.sqrt,
        np.square,
        *_COMPARISONS,
    ),
    Trait.REARRANGES: (np.positive, np.conjugate),
}
_PASS_CONSTANTS = (np.add, np.subtract, np.multiply, np.divide, np.maximum, np.minimum)


def _declare(ufunc: np.ufunc) -> Primitive:
    fields: dict[str, Any] = {"effects": partial(_effects, ufunc.nin), "raises": partial(may_fail, ufunc)}
    operands = ("x1", "x2") if ufunc.nin == 2 else ("x",)
    if ufunc.nout == 1:
        fields["schema"] = Schema(operands, (*operands, "out"), None, {"out": NONE, "where": TRUE, "dtype": NONE})
    traits = {Trait.ELEMENTWISE, Trait.DENSE, *(trait for trait, ufuncs in _TRAITS.items() if ufunc in ufuncs)}
    gradient = Gradient(passes_constants=ufunc in _PASS_CONSTANTS)
    return function(ufunc, traits=traits, gradient=gradient, path=f"numpy:{ufunc.__name__}", **fields)(_rule(ufunc))


UFUNCS: dict[np.ufunc, Primitive] = {
    ufunc: _declare(ufunc)
    for ufunc in dict.fromkeys(each for each in vars(np).values() if isinstance(each, np.ufunc))
    if ufunc.signature is None
}
UFUNCS[np.fabs].like, UFUNCS[np.float_power].like = UFUNCS[np.absolute], UFUNCS[np.power]
