"""Subscripts, and the functions that read or write at given positions."""

from __future__ import annotations

from collections.abc import Sequence

from anfer import kit
from anfer.kit import ANY, FALSE, NONE, UNKNOWN, Array, Const, Fault, Items, Many, Size, Tensor, Unknown, Value
from anfer.libraries.torch import dtypes, strides
from anfer.libraries.torch.declaring import op
from anfer.libraries.torch.dtypes import BOOL, I64
from anfer.libraries.torch.tensors.pointwise import positions
from anfer.libraries.torch.values import (
    PRESUMED,
    Operand,
    Ranked,
    Sizes,
    as_numpy,
    as_ranked,
    at_least,
    axis,
    need_rank,
    refuse,
    replaced,
    same_shape,
    tensor,
)

_ALL, _ELLIPSIS = kit.abstract(slice(None)), Const(...)


def _is_slice(part: Value) -> bool:
    return type(part) is kit.Opaque and part.kind is slice


def _is_integer(part: Value) -> bool:
    return kit.size_of(part) is not None and kit.scalar_kind(part) is not bool


def _as_numpy(part: Value) -> Value:
    if type(part) is Tensor:
        dtypes.need_kind(part, "biu", "a tensor that is an index")
        return Array(kit.numpy_dtype(BOOL if part.dtype is dtypes.U8 else part.dtype), part.shape)
    if _is_slice(part) and part.parts[2] is not NONE and kit.less(kit.as_size(part.parts[2]), 1):
        raise refuse("the step of a slice must be positive; use flip()", code="index")
    if isinstance(part, Items | Many):  # PyTorch takes some lists for tuples, and floats in others for integers
        return part if all(kit.size_of(each) is not None for each in part.parts) else ANY
    return part.map(_as_numpy) if len(kit.members(part)) > 1 else part


def _axes_taken(part: Value) -> int:
    if type(part) is Array and part.dtype is not None and part.dtype.kind == "b":
        return len(part.shape or ())
    return int(part is not NONE and part is not _ELLIPSIS and kit.scalar_kind(part) is not bool)


def _select(input: Tensor, index: Value) -> tuple[Tensor, bool]:
    """The selection, and whether it is a view. Unlike NumPy, PyTorch applies the integers before any arrays."""
    is_listed = isinstance(index, Items) and index.kind is not list
    if (isinstance(index, Many) and index.kind is tuple) or input is PRESUMED:
        return input.with_shape(None), False
    parts = [_as_numpy(part) for part in (index.parts if is_listed else [index])]
    whole = kit.select(as_numpy(input), kit.tuple_of(*parts)).shape
    is_basic = [_is_integer(part) or _is_slice(part) or part is NONE or part is _ELLIPSIS for part in parts]
    if whole is None or all(is_basic):
        return (tensor(input.dtype, None) if whole is None else _view(as_ranked(input), parts, whole)), all(is_basic)
    first = [each for part, basic in zip(parts, is_basic) for each in ([part] if basic else [_ALL] * _axes_taken(part))]
    rest = [_ALL if _is_slice(part) or part is NONE else part for part in parts if not _is_integer(part)]
    between = tensor(None, kit.select(as_numpy(input), kit.tuple_of(*first)).shape)
    return tensor(input.dtype, kit.select(as_numpy(between), kit.tuple_of(*rest)).shape), False


def _view(input: Ranked, parts: Sequence[Value], shape: Sizes) -> Tensor:
    spare, remaining = len(input.shape) - sum(map(_axes_taken, parts)), iter(range(len(input.shape)))
    runs: list[tuple[int | None, Size]] = []
    for part in parts if _ELLIPSIS in parts else [*parts, _ELLIPSIS]:
        if part is _ELLIPSIS or part is NONE:
            runs += [(next(remaining), 1) for _ in range(spare)] if part is _ELLIPSIS else [(None, 1)]
        elif _is_slice(part):
            runs.append((next(remaining), 1 if part.parts[2] is NONE else kit.as_size(part.parts[2])))
        else:
            next(remaining)
    return strides.view_of(input, shape, [source for source, _ in runs], tuple(step for _, step in runs))


@op("Tensor")
def __getitem__(input: Tensor, index: Value) -> Tensor:
    return _select(input, index)[0]


@op("Tensor")
def __setitem__(input: Tensor, index: Value, value: Value) -> Value:
    if input is PRESUMED:
        raise Unknown("an item of an unknown object is assigned")
    target, is_view = _select(input, index)
    if type(value) is Array and value.shape and input.dtype:
        raise Fault(TypeError, "type", f"the NumPy array {kit.describe(value)} cannot be stored in a tensor")
    if type(value) is Tensor and value.shape and target.shape is not None:
        extra = max(len(value.shape) - len(target.shape), 0)
        kit.check_fits(value.shape, (1,) * extra + target.shape, "the selection")
        if not is_view and kit.less(1, kit.product(value.shape)):
            dtypes.need_same(input, value, "the tensor and the values that are put into it")
    return NONE


@op("Tensor", "copy_")
def copy(input: Tensor, src: Operand, non_blocking: Value = FALSE) -> Tensor:
    kit.check_fits(src.shape, input.shape, "the tensor that is copied into")
    return input


def _along(input: Ranked, dim: int, part: Value) -> Tensor:
    return __getitem__(input, kit.tuple_of(*[_ALL] * axis(dim, len(at_least(input, 1))), part))


@op("torch Tensor")
def select(input: Ranked, dim: int, index: Size) -> Tensor:
    return _along(input, dim, kit.integer(index))


@op("torch Tensor")
def narrow(input: Ranked, dim: int, start: Size, length: Size) -> Tensor:
    at = axis(dim, len(at_least(input, 1)))
    if kit.less(input.shape[at], start + length):
        raise refuse(f"{length} elements from {start} exceed an axis of {input.shape[at]}", length, input.shape[at])
    return strides.view_of(input, replaced(input.shape, at, length), range(len(input.shape)))


@op("torch Tensor")
def index_select(input: Ranked, dim: int, index: Tensor) -> Tensor:
    need_rank(index, 0, 1, what="the index")
    dtypes.need_index(index)
    count = UNKNOWN if index.shape is None else kit.product(index.shape)
    return tensor(input.dtype, replaced(input.shape, axis(dim, len(input.shape)), count))


def _check_index(index: Tensor, other: Tensor, role: str, dim: int | None) -> None:
    """It has the rank of the other tensor, and is no larger except along `dim`."""
    if index.shape is None or other.shape is None or 0 in index.shape:
        return
    dtypes.need_index(index)
    shapes = f"the index {kit.show_shape(index.shape)} and {role} {kit.show_shape(other.shape)}"
    if max(len(index.shape), 1) != max(len(other.shape), 1):
        raise refuse(f"{shapes} must have the same number of axes")
    free = None if dim is None else axis(dim, len(other.shape))
    for at, (size, room) in enumerate(zip(index.shape, other.shape)):
        if at != free and kit.less(room, size):
            raise refuse(f"{shapes} do not fit: along axis {at}, {size} is more than {room}", size, room)


@op("torch Tensor")
def gather(input: Tensor, dim: int, index: Tensor, *, sparse_grad: Value = FALSE) -> Tensor:
    _check_index(index, input, "the input", dim)
    return tensor(input.dtype, index.shape)


@op("torch Tensor Tensor_", "scatter scatter_add scatter_reduce")
def scatter(input: Tensor, dim: int, index: Tensor, src: Value = NONE, *more: Value, **named: Value) -> Tensor:
    _check_index(index, input, "the input", dim)
    if type(src) is Tensor:
        _check_index(index, src, "the source", None)
        dtypes.need_same(input, src, "the input and the source")
    return input.with_shape(input.shape)


@op("torch Tensor Tensor_", "index_add index_copy")
def index_add(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Value = NONE) -> Tensor:
    if input.shape and source.shape:
        same_shape(index_select(as_ranked(input), dim, index).shape, source.shape, "the selection and the source")
    return input.with_shape(input.shape)


@op("torch Tensor Tensor_")
def masked_scatter(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    return tensor(input.dtype, kit.broadcast(input.shape, mask.shape))


@op("torch Tensor Tensor_", "index_fill index_put put")
def written(input: Tensor, *where: Value, **named: Value) -> Tensor:
    return tensor(input.dtype, input.shape)


@op("torch Tensor")
def masked_select(input: Tensor, mask: Tensor) -> Tensor:
    dtypes.need_kind(mask, "b", "the mask")
    kit.broadcast(input.shape, mask.shape)
    return tensor(input.dtype, [UNKNOWN])


@op("torch Tensor")
def take(input: Tensor, index: Tensor) -> Tensor:
    return tensor(input.dtype, index.shape)


@op("torch Tensor")
def take_along_dim(input: Ranked, indices: Ranked, dim: int | None = None) -> Tensor:
    if dim is None:
        return tensor(input.dtype, [kit.product(indices.shape)])
    need_rank(indices, len(input.shape), what="the index")
    at = axis(dim, len(input.shape))
    return tensor(input.dtype, kit.broadcast(replaced(input.shape, at, 1), indices.shape))


@op("torch Tensor", "nonzero argwhere")
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Value:
    return (
        positions(input) if as_tuple else tensor(I64, [UNKNOWN, UNKNOWN if input.shape is None else len(input.shape)])
    )


@op("torch")
def searchsorted(sorted_sequence: Tensor, input: Operand, *, out_int32: bool = False, **sides: Value) -> Tensor:
    return tensor(dtypes.I32 if out_int32 else I64, input.shape)


@op("torch")
def bucketize(input: Operand, boundaries: Tensor, *, out_int32: bool = False, right: Value = FALSE) -> Tensor:
    return searchsorted(boundaries, input, out_int32=out_int32)


@op("torch")
def isin(elements: Operand, test_elements: Operand, **options: Value) -> Tensor:
    return tensor(BOOL, elements.shape)
