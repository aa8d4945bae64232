"""Operators, and the functions that work element by element."""

from __future__ import annotations

from anfer import kit
from anfer.kit import ANY, NONE, UNKNOWN, DType, Many, Tensor, Value
from anfer.libraries.torch import dtypes, strides
from anfer.libraries.torch.declaring import Rule, in_place, op
from anfer.libraries.torch.dtypes import BOOL, I64
from anfer.libraries.torch.values import PRESUMED, TORCH, Operand, as_operand, ending_in, tensor

_EVERYWHERE = "torch Tensor Tensor_"


def mapped(dtype: DType | None, *operands: Tensor) -> Tensor:
    """The result for operands that broadcast together."""
    shape = kit.broadcast(*[each.shape for each in operands])
    if shape is not None:
        return tensor(dtype, shape, strides.pointwise(shape, *operands))
    known = kit.broadcast(*[each.shape for each in operands if each.shape is not None]) or ()
    return ending_in(dtype, *[size if kit.equal(size, 1) is False else UNKNOWN for size in known])


def _known(dtype: DType, *operands: Tensor) -> DType | None:
    """None if every operand may be a number, so that the result may be one."""
    return None if all(each is PRESUMED or each.subclass == dtypes.NUMBER for each in operands) else dtype


@op(_EVERYWHERE, "ceil floor trunc fix frac sign sgn relu nan_to_num round conj_physical")
@op("torch Tensor", "positive")
def same(input: Tensor, *options: Value, **named: Value) -> Tensor:
    return mapped(input.dtype, input)


@op(_EVERYWHERE, "neg negative")
def negative(input: Tensor) -> Tensor:
    return mapped(dtypes.need_kind(input, "iufc"), input)


@op(_EVERYWHERE)
def square(input: Tensor) -> Tensor:
    return mapped(I64 if input.dtype is BOOL else input.dtype, input)


@op(_EVERYWHERE, "abs absolute")
def absolute(input: Tensor) -> Tensor:
    return mapped(dtypes.real_of(input.dtype), input)


@op(_EVERYWHERE)
def bitwise_not(input: Tensor) -> Tensor:
    return mapped(dtypes.need_kind(input, "biu"), input)


@op(_EVERYWHERE, "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh arcsin arccos arctan arcsinh arccosh")
@op(_EVERYWHERE, "arctanh exp exp2 expm1 log log2 log10 log1p sqrt rsqrt reciprocal sigmoid erf erfc erfinv lgamma")
@op(_EVERYWHERE, "digamma sinc i0 deg2rad rad2deg")
@op("special", "expit erf erfc erfcx erfinv expm1 exp2 log1p gammaln digamma psi entr ndtr ndtri log_ndtr sinc i0 i1")
@op("F", "sigmoid tanh")
def floating(input: Tensor) -> Tensor:
    return mapped(dtypes.floating(input.dtype), input)


@op(f"{_EVERYWHERE} special")
def logit(input: Tensor, eps: Value = NONE) -> Tensor:
    return floating(input)


@op("torch Tensor")
def angle(input: Tensor) -> Tensor:
    return tensor(dtypes.real_of(dtypes.floating(input.dtype)), input.shape)


@op("torch Tensor", "isnan isinf isfinite isreal isneginf isposinf signbit logical_not")
def predicate(input: Tensor) -> Tensor:
    return tensor(BOOL, input.shape, strides.kept(input))


@op(_EVERYWHERE, "add mul multiply remainder fmod floor_divide gcd lcm bitwise_left_shift bitwise_right_shift")
@op("torch Tensor", "maximum minimum fmax fmin")
def arithmetic(input: Operand, other: Operand, *, alpha: Value = NONE) -> Tensor:
    return mapped(dtypes.result_type(input, other), input, other)


@op(_EVERYWHERE, "sub subtract")
def subtract(input: Operand, other: Operand, *, alpha: Value = NONE) -> Tensor:
    for each in (input, other):
        dtypes.need_kind(each, "iufc", "an operand of a subtraction")
    return arithmetic(input, other)


@op(_EVERYWHERE, "pow")
def power(input: Operand, exponent: Operand) -> Tensor:
    return arithmetic(input, exponent)


@op(_EVERYWHERE, "div divide true_divide atan2 arctan2 hypot xlogy copysign")
@op("torch Tensor", "logaddexp logaddexp2")
@op("special", "xlogy xlog1py")
def divide(input: Operand, other: Operand, *, rounding_mode: str | None = None) -> Tensor:
    dtype = dtypes.result_type(input, other)
    return mapped(dtype if rounding_mode else dtypes.floating(dtype), input, other)


@op(_EVERYWHERE, "bitwise_and bitwise_or bitwise_xor")
def bitwise(input: Operand, other: Operand) -> Tensor:
    for each in (input, other):
        dtypes.need_kind(each, "biu", "an operand of a bitwise operation")
    return arithmetic(input, other)


@op(_EVERYWHERE, "eq ne lt le gt ge not_equal less less_equal greater greater_equal logical_and logical_or logical_xor")
def compare(input: Operand, other: Operand) -> Tensor:
    return mapped(_known(BOOL, input, other), input, other)


@op("torch Tensor")
def isclose(input: Tensor, other: Tensor, *tolerances: Value, **named: Value) -> Tensor:
    dtypes.need_same(input, other)
    return tensor(BOOL, kit.broadcast(input.shape, other.shape))


@op("torch Tensor")
def allclose(input: Tensor, other: Tensor, *tolerances: Value, **named: Value) -> Value:
    isclose(input, other)
    return kit.BOOL


@op("torch Tensor")
def equal(input: Tensor, other: Tensor) -> Value:
    return kit.BOOL


@op(_EVERYWHERE, "clamp clip clamp_min clamp_max")
def clamp(input: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    operands = [input, *filter(None, (min, max))]
    return mapped(dtypes.result_type(*operands), *operands)


@op(_EVERYWHERE, "addcmul addcdiv")
def add_product(input: Operand, tensor1: Operand, tensor2: Operand, *, value: Value = NONE) -> Tensor:
    return mapped(dtypes.result_type(input, tensor1, tensor2), input, tensor1, tensor2)


@op(_EVERYWHERE)
def lerp(input: Tensor, end: Tensor, weight: Operand) -> Tensor:
    return mapped(input.dtype if input.dtype is end.dtype else None, input, end, weight)


@op("torch")
def where(condition: Tensor, input: Operand | None = None, other: Operand | None = None) -> Value:
    if input is None or other is None:
        return positions(condition)
    dtypes.need_kind(condition, "bu", "the condition")
    return mapped(dtypes.result_type(input, other), condition, input, other)


@op("Tensor", "where")
def _where(input: Tensor, condition: Tensor, other: Operand) -> Value:
    return where(condition, input, other)


def positions(input: Tensor) -> Value:
    """One vector for each axis."""
    found = tensor(I64, [UNKNOWN])
    return Many(tuple, found) if input.shape is None else kit.tuple_of(*[found] * max(len(input.shape), 1))


@op(_EVERYWHERE)
def masked_fill(input: Tensor, mask: Tensor, value: Value) -> Tensor:
    dtypes.need_kind(mask, "b", "the mask")
    result = mapped(input.dtype, input, mask)
    return result if result.shape is None else tensor(input.dtype, result.shape, strides.kept(input))


@op("torch", "complex polar")
def complex_(real: Tensor, imag: Tensor) -> Tensor:
    return tensor(dtypes.complex_of(dtypes.need_same(real, imag)), kit.broadcast(real.shape, imag.shape))


def _equality(answer: bool) -> Rule:
    def rule(input: Value, other: Value) -> Value:
        if NONE in (input, other):
            return ANY if PRESUMED in (input, other) else kit.boolean(answer)
        return compare(as_operand(input), as_operand(other))

    return rule


# An operator's rule gets the operands in the order in which they are written.
_BINARY: dict[str, Rule] = {"sub": subtract, "truediv": divide, "pow": power}
_BINARY |= dict.fromkeys(("and", "or", "xor"), bitwise)
_BINARY |= dict.fromkeys(("add", "mul", "floordiv", "mod", "lshift", "rshift"), arithmetic)
for _name, _rule in _BINARY.items():
    op("Tensor", f"__{_name}__")(_rule)
    TORCH.method(f"__i{_name}__", in_place(_rule, f"__i{_name}__"))
op("Tensor", "__lt__ __le__ __gt__ __ge__")(compare)
op("Tensor", "__eq__")(_equality(False))
op("Tensor", "__ne__")(_equality(True))
_UNARY: dict[str, Rule] = {"neg": negative, "pos": same, "abs": absolute, "invert": bitwise_not}
for _name, _rule in _UNARY.items():
    op("Tensor", f"__{_name}__")(_rule)
