"""Operations on each element. The operands have one dtype, and broadcast against one another."""

from collections.abc import Callable, Sequence

from anfer.analysis.lattice.dialects import DTYPES, DType
from anfer.analysis.lattice.values import Value
from anfer.ir.traits import Trait
from anfer.ops.array.declaring import B8, as_dtype, as_tensor, broadcast_sizes, declare, one_dtype, operation, tensor
from anfer.ops.failures import unless_named


def _broadcast(dtype: DType, *operands: Value) -> Value:
    return tensor(dtype, broadcast_sizes(*[as_tensor(operand)[1] for operand in operands]))


def _may_not_broadcast(operands: Sequence[Value]) -> bool:
    arrays = [each for each in operands if getattr(each, "shape", ()) != ()]
    return len(arrays) > 1 and unless_named(arrays)


def _unary(names: str, kinds: str, result: Callable[[DType], DType] = lambda dtype: dtype) -> None:
    for name in names.split():
        declare(name, lambda x: _broadcast(result(one_dtype(x, kinds=kinds)), x), Trait.ELEMENTWISE)


def _binary(names: str, kinds: str, result: Callable[[DType], DType] = lambda dtype: dtype) -> None:
    def rule(a: Value, b: Value) -> Value:
        return _broadcast(result(one_dtype(a, b, kinds=kinds)), a, b)

    for name in names.split():
        declare(name, rule, Trait.ELEMENTWISE, raises=_may_not_broadcast)


def real_dtype(dtype: DType) -> DType:
    return DTYPES[f"f{dtype.bits // 2}"] if dtype.kind == "c" else dtype


_unary("negative sign", "iufc")
_unary("absolute", "iufc", real_dtype)
_unary("sqrt exp expm1 log log1p sin cos tan tanh arcsin arccos arctan sinh cosh arcsinh arccosh arctanh", "fc")
_unary("floor rint", "f")
_unary("signbit", "f", lambda dtype: B8)
_unary("real imag", "c", real_dtype)
_unary("invert", "biu")

_binary("add subtract multiply power", "iufc")
_binary("divide", "fc")
_binary("floor_divide remainder", "iuf")  # rounding down, as Python's do
_binary("maximum minimum", "biuf")  # NaN wins
_binary("arctan2", "f")
_binary("complex", "f", lambda dtype: DTYPES[f"c{max(2 * dtype.bits, 64)}"])
_binary("bitwise_and bitwise_or bitwise_xor", "biu")
_binary("left_shift right_shift", "iu")
_binary("equal", "biufc", lambda dtype: B8)
_binary("less less_equal", "biuf", lambda dtype: B8)


@operation(Trait.ELEMENTWISE)
def cast(x: Value, dtype: Value) -> Value:
    """Floats are cut towards zero, integers wrap round, and a complex number loses its imaginary part."""
    return _broadcast(as_dtype(dtype), x)


@operation(Trait.ELEMENTWISE, raises=_may_not_broadcast)
def where(condition: Value, yes: Value, no: Value) -> Value:
    as_tensor(condition, "b")
    return _broadcast(one_dtype(yes, no), condition, yes, no)
