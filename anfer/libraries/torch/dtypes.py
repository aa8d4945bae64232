"""PyTorch's dtypes, and how it promotes them. None stands for one that is unknown."""

import functools
from collections.abc import Iterable

from attrs import frozen

from anfer import kit
from anfer.kit import DTYPES, Const, DType, Fault, Tensor, Value

BOOL, U8, I32, I64, F32, F64, C64 = (DTYPES[name] for name in ("b8", "u8", "i32", "i64", "f32", "f64", "c64"))
NUMBER = "number"  # the `subclass` of the tensor that stands for a Python number
# The first name of each is the one that PyTorch prints.
NAMES = {
    "b8": "bool",
    "u8": "uint8",
    "i8": "int8",
    "i16": "int16 short",
    "i32": "int32 int",
    "i64": "int64 long",
    "f16": "float16 half",
    "bf16": "bfloat16",
    "f32": "float32 float",
    "f64": "float64 double",
    "c64": "complex64 cfloat",
    "c128": "complex128 cdouble",
}
_OF_NUMBERS = {bool: BOOL, int: I64, float: F32, complex: C64}
_CATEGORIES = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 3}


@frozen(repr=False)
class TorchDType:
    """What `torch.float32` and its like are, as constants."""

    element: DType

    @property
    def name(self) -> str:
        return f"torch.{NAMES[self.element.name].split()[0]}"

    def __repr__(self) -> str:
        return self.name


def constant_of(dtype: DType | None) -> Value:
    return Const(TorchDType(dtype)) if dtype and dtype.name in NAMES else kit.ANY


def named(value: Value, default: DType | None = None) -> DType | None:
    """What a `dtype=` argument asks for."""
    if value is kit.NONE:
        return default
    constant = value.value if type(value) is Const else None
    if type(constant) is TorchDType:
        return constant.element
    return next((F64 if kind is float else each for kind, each in _OF_NUMBERS.items() if constant is kind), None)


def of_number(value: Value) -> DType | None:
    """None unless it is a number of Python's. One of NumPy's counts as that."""
    if type(value) is kit.Array and value.scalar and value.dtype is not None:
        return {"b": F32, "i": I64, "u": I64, "f": F32, "c": C64}[value.dtype.kind]
    return _OF_NUMBERS.get(kit.scalar_kind(value))  # type: ignore[arg-type]


def promote(a: DType | None, b: DType | None) -> DType | None:
    if a is None or b is None or a is b:
        return a and b
    if not (a.name in NAMES and b.name in NAMES):
        return None
    low, high = sorted((a, b), key=lambda each: (_CATEGORIES[each.kind], each.bits))
    if low.kind == "f" and high.kind == "c":
        return DTYPES["c128"] if low is F64 else high
    if _CATEGORIES[low.kind] < _CATEGORIES[high.kind] or low.bits < high.bits:
        return high
    return DTYPES["i16"] if low.kind in "iu" else F32


def common(tensors: Iterable[Tensor]) -> DType | None:
    """As in joining tensors, where each counts alike."""
    return functools.reduce(promote, [each.dtype for each in tensors])


def result_type(*operands: Tensor) -> DType | None:
    """A tensor of rank 0 counts only if it is of a higher category than those with axes, and a number likewise."""
    if len(dtypes := {each.dtype for each in operands}) == 1 or None in dtypes:
        return None if None in dtypes else dtypes.pop()
    if (unranked := next((each for each in operands if each.shape is None), None)) is not None:
        cases = ([each.with_shape(shape) if each is unranked else each for each in operands] for shape in ((), (1,)))
        return found.pop() if len(found := {result_type(*case) for case in cases}) == 1 else None
    tiers: dict[int, list[Tensor]] = {}
    for each in operands:
        tiers.setdefault(0 if each.subclass == NUMBER else 2 if each.shape else 1, []).append(each)
    return functools.reduce(_overruled, [common(tiers[tier]) for tier in sorted(tiers)])


def _overruled(weak: DType | None, strong: DType | None) -> DType | None:
    if weak is None or strong is None or _CATEGORIES[weak.kind] <= _CATEGORIES[strong.kind]:
        return weak and strong
    return complex_of(strong) if strong.kind == "f" else weak


def floating(dtype: DType | None) -> DType | None:
    return F32 if dtype and dtype.kind in "biu" else dtype


def summed(dtype: DType | None) -> DType | None:
    return I64 if dtype and dtype.kind in "biu" else dtype


def real_of(dtype: DType | None) -> DType | None:
    return DTYPES[f"f{dtype.bits // 2}"] if dtype and dtype.kind == "c" else dtype


def complex_of(dtype: DType | None) -> DType | None:
    return DTYPES.get(f"c{dtype.bits * 2}") if (dtype := floating(dtype)) and dtype.kind == "f" else dtype


def need_kind(tensor: Tensor, kinds: str, what: str = "the input") -> DType | None:
    if tensor.dtype and tensor.dtype.kind not in kinds:
        wanted = "floating-point" if "f" in kinds and "i" not in kinds else "boolean" if kinds == "b" else "integer"
        problem = f"{what} must not be boolean" if "f" in kinds and "i" in kinds else f"{what} must be {wanted}"
        raise Fault(RuntimeError, "dtype", f"{problem}, but is {TorchDType(tensor.dtype)}")
    return tensor.dtype


def need_index(tensor: Tensor, what: str = "the index", allowed: tuple[DType, ...] = (I64, I32)) -> None:
    if tensor.dtype and tensor.dtype not in allowed and tensor.dtype.name in NAMES:
        raise Fault(RuntimeError, "dtype", f"{what} must be torch.int64, but is {TorchDType(tensor.dtype)}")


def need_same(a: Tensor, b: Tensor, roles: str = "the operands") -> DType | None:
    """Autocast may be on wherever this runs, and it reconciles the floats of up to 32 bits."""
    if a.dtype is None or b.dtype is None or a.dtype is b.dtype:
        return a.dtype or b.dtype
    if all(each.kind == "f" and each.bits <= 32 for each in (a.dtype, b.dtype)) or not common((a, b)):
        return None
    listed = f"{TorchDType(a.dtype)} and {TorchDType(b.dtype)}"
    raise Fault(RuntimeError, "dtype", f"{roles} must have the same dtype, but are {listed}")


def need_cast(result: DType | None, target: DType | None) -> None:
    if result and target and _CATEGORIES[result.kind] > _CATEGORIES[target.kind] and promote(result, target):
        problem = f"a result of {TorchDType(result)} cannot be written in place into {TorchDType(target)}"
        raise Fault(RuntimeError, "dtype", problem)
