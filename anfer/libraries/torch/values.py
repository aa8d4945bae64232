"""Making abstract tensors, and reading the arguments of PyTorch's functions."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from anfer import kit
from anfer.kit import ANY, DTYPES, NONE, Array, Const, DType, Fault, Items, Shape, Size, Tensor, Unknown, Value
from anfer.libraries.torch import dtypes

TORCH = kit.ArrayLibrary("torch", [DTYPES[name] for name in ("f16", "bf16", "f32", "c64")])
PRESUMED = Tensor(None, None, TORCH)  # it may be any object
PARAMETER = "Parameter"
Sizes = tuple[Size, ...]
T = TypeVar("T")
Dims = tuple[int, ...]
Operand = Tensor  # or a number, as a tensor of rank 0

if TYPE_CHECKING:

    class Ranked(Tensor):
        """A tensor whose rank is known. A rule that asks for one gives `PRESUMED` for any other."""

        shape: Sizes
else:
    Ranked = Tensor


class Unranked(Exception):
    pass


def tensor(dtype: DType | None, shape: Sequence[Size] | None, strides: Sizes | None = None) -> Ranked:
    if shape is None:
        return Tensor(dtype, None, TORCH)  # type: ignore[return-value]
    known = None if strides is None or kit.UNKNOWN in strides else strides
    return Tensor(dtype, tuple(shape), TORCH, (), known)  # type: ignore[return-value]


def dense(dtype: DType | None, shape: Sequence[Size] | None) -> Ranked:
    """A tensor in the row-major layout."""
    return tensor(dtype, shape, ())


def ending_in(dtype: DType | None, *last: Size) -> Tensor:
    """Of unknown rank."""
    while last and last[0] is kit.UNKNOWN:
        last = last[1:]
    return Tensor(dtype, None, TORCH, last)


def with_dtype(input: Tensor, dtype: DType | None, subclass: str = "") -> Tensor:
    return Tensor(dtype, input.shape, TORCH, input.last, input.strides, subclass)


def refuse(message: str, *sizes: Size, code: str = "shape") -> Fault:
    return Fault(RuntimeError, code, message, sizes)


def need_rank(input: Tensor, *ranks: int, what: str = "the input") -> None:
    if input.shape is not None and len(input.shape) not in ranks:
        raise refuse(f"{what} must have {' or '.join(map(str, ranks))} axes, but is {kit.describe(input, True)}")


def at_least(input: Ranked, rank: int, what: str = "the input") -> Sizes:
    if len(input.shape) < rank:
        raise refuse(f"{what} must have {rank} or more axes, but is {kit.describe(input, True)}")
    return input.shape


def same_shape(a: Shape, b: Shape, roles: str) -> Shape:
    if a is None or b is None:
        return b if a is None else a
    problem = f"{roles} must have the same shape, but are {kit.show_shape(a)} and {kit.show_shape(b)}"
    if len(a) != len(b):
        raise refuse(problem)
    return tuple([kit.same_size(p, q, problem) for p, q in zip(a, b)])


def in_some_case(rule: Callable[[T], Value], cases: Iterable[T]) -> Value:
    """The join of the results. It is an error only if every case is one, and then that of the first."""
    results, faults = [], []
    for case in cases:
        try:
            results.append(rule(case))
        except Fault as fault:
            faults.append(fault)
    if not results:
        raise faults[0]
    return kit.join_all(results)


def axis(dim: int, rank: int) -> int:
    """Counted from 0. A tensor of rank 0 has the axes 0 and -1 too."""
    if not -max(rank, 1) <= dim < max(rank, 1):
        raise Fault(IndexError, "axis", f"dimension {dim} is out of range for a tensor with {rank} axes")
    return dim % max(rank, 1)


def axes(dims: Sequence[int], rank: int) -> list[int]:
    if len(set(found := [axis(dim, rank) for dim in dims])) < len(found):
        raise refuse(f"the dimensions {list(dims)} name one axis twice", code="axis")
    return found


def replaced(shape: Sizes, at: int, *sizes: Size) -> Sizes:
    """With these sizes in place of one. A shape of rank 0 stays."""
    return (*shape[:at], *sizes, *shape[at + 1 :]) if shape else ()


def for_each_axis(given: Shape, count: int, what: str) -> Sizes:
    """An option such as a stride, which may be given once for all axes."""
    if given is None:
        return (kit.UNKNOWN,) * count
    if len(given) not in (1, count):
        raise refuse(f"{what} has {len(given)} sizes, for {count} axes")
    return given * (count // len(given))


def sizes_value(sizes: Sequence[Size]) -> Value:
    return kit.tuple_of(*map(kit.integer, sizes))


def as_tensor(value: Value) -> Tensor:
    if type(value) is Tensor and value.dialect is TORCH:
        return value
    if value is ANY:
        return PRESUMED
    is_array = type(value) is Array and value.scalar is False and value.dtype is not None
    if is_array or value is NONE or (isinstance(value, Items | kit.Many) and value.kind in (list, tuple)):
        what = f"the NumPy array {kit.describe(value)}" if is_array else kit.describe(value)
        raise Fault(TypeError, "none" if value is NONE else "type", f"a tensor is needed, not {what}")
    raise Unknown(f"{kit.describe(value)} is used as a tensor")


def as_ranked(value: Value) -> Ranked:
    if (found := as_tensor(value)).shape is None:
        raise Unranked
    return found  # type: ignore[return-value]


def as_operand(value: Value) -> Tensor:
    if dtype := dtypes.of_number(value):
        return Tensor(dtype, (), TORCH, (), (), dtypes.NUMBER)
    if type(value) is Tensor or value is ANY or value is NONE:
        return as_tensor(value)
    raise Unknown(f"{kit.describe(value)} is used as a tensor")


def as_tensors(value: Value) -> list[Tensor]:
    if not isinstance(value, Items) or any(len(kit.members(item)) > 1 for item in value.items):
        raise Unknown("the tensors are not known one by one")
    return [as_tensor(item) for item in value.items]


def as_sizes(*values: Value) -> Shape:
    """Sizes that are given one by one or in a sequence. None if their number is unknown."""
    if len(values) != 1:
        return tuple(map(kit.as_size, values))
    return (kit.UNKNOWN,) if type(values[0]) is Tensor and values[0].shape == () else kit.as_sizes(values[0])


def as_int(value: Value) -> int:
    if not isinstance(size := kit.as_size(value, "a dimension"), int):
        raise Unknown("a dimension is not a constant")
    return size


def as_dims(*values: Value) -> Dims:
    if (found := as_sizes(*values)) is None or not all(isinstance(each, int) for each in found):
        raise Unknown("the dimensions are not constants")
    return found  # type: ignore[return-value]


def as_flag(value: Value) -> bool:
    if (answer := kit.flag(value)) is None:
        raise Unknown("an option is not a constant")
    return answer


def as_text(value: Value) -> str:
    if type(value) is not Const or type(value.value) is not str:
        raise Unknown("an option is not a constant")
    return value.value


def as_numpy(input: Tensor) -> Array:
    """For a rule of NumPy's that gives the same shape."""
    return Array(kit.numpy_dtype(dtypes.F32), input.shape)


def shape_by_numpy(function: Any, *args: Value, **named: Value) -> Shape:
    converted = [as_numpy(arg) if type(arg) is Tensor else arg for arg in args]
    return getattr(kit.numpy_type(function, *converted, **named), "shape", None)


# How a rule gets an argument, by the annotation of its parameter.
READERS: dict[str, Callable[[Value], Any]] = {
    "Value": lambda value: value,
    "Tensor": as_tensor,
    "Ranked": as_ranked,
    "Operand": as_operand,
    "list[Tensor]": as_tensors,
    "Size": kit.as_size,
    "Shape": as_sizes,
    "Dims": as_dims,
    "int": as_int,
    "bool": as_flag,
    "str": as_text,
}
