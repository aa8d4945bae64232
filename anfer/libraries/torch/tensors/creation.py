"""New tensors: blank, random, counted, or from data."""

from __future__ import annotations

import functools

import numpy as np

from anfer import kit
from anfer.kit import (
    ANY,
    FALSE,
    NONE,
    TRUE,
    UNKNOWN,
    Const,
    DType,
    Fault,
    Items,
    Many,
    Shape,
    Size,
    Tensor,
    Unknown,
    Value,
)
from anfer.libraries.torch import dtypes, strides
from anfer.libraries.torch.declaring import Refusal, Rule, declare, op, primitive, torch
from anfer.libraries.torch.dtypes import F32, I64
from anfer.libraries.torch.values import (
    PARAMETER,
    PRESUMED,
    TORCH,
    Operand,
    Ranked,
    as_sizes,
    as_tensor,
    at_least,
    dense,
    need_rank,
    refuse,
    shape_by_numpy,
    tensor,
    with_dtype,
)

_MOST_AXES = 15  # a longer tuple is taken for data, such as the batch that `zip(*samples)` gives
_LEGACY_CLASSES = {"Float": "f32", "Double": "f64", "Half": "f16", "BFloat16": "bf16", "Bool": "b8"}
_LEGACY_CLASSES |= {"Long": "i64", "Int": "i32", "Short": "i16", "Char": "i8", "Byte": "u8"}
LEGACY_DTYPES = {f"{name}Tensor": kit.DTYPES[dtype] for name, dtype in _LEGACY_CLASSES.items()}


def blank(dtype: DType | None, shape: Shape) -> Tensor:
    """An empty vector is a placeholder, which `cat` skips and `out=` resizes, so its shape says nothing."""
    if any(kit.less(size, 0) for size in shape or ()):
        raise refuse(f"the shape {kit.show_shape(shape)} has a negative size")
    return dense(dtype, None if shape == (0,) else shape)


@op("torch", "zeros ones empty rand randn")
def zeros(*sizes: Value, size: Value = NONE, dtype: Value = NONE) -> Tensor:
    return blank(dtypes.named(dtype, F32), as_sizes(*sizes or [size]))


@op("Tensor", "new_zeros new_ones new_empty")
def new_zeros(input: Tensor, *sizes: Value, size: Value = NONE, dtype: Value = NONE) -> Tensor:
    return blank(dtypes.named(dtype, input.dtype), as_sizes(*sizes or [size]))


@op("torch")
def full(size: Shape, fill_value: Value, *, dtype: Value = NONE) -> Tensor:
    return blank(dtypes.named(dtype, dtypes.of_number(fill_value)), size)


@op("Tensor")
def new_full(input: Tensor, size: Shape, fill_value: Value, *, dtype: Value = NONE) -> Tensor:
    return blank(dtypes.named(dtype, input.dtype), size)


@op("torch", "zeros_like ones_like empty_like rand_like randn_like full_like randint_like")
@op("torch Tensor", "clone bernoulli")
@op("torch", "poisson")
def like(input: Tensor, *fill: Value, dtype: Value = NONE, memory_format: Value = NONE, **named: Value) -> Tensor:
    return tensor(dtypes.named(dtype, input.dtype), input.shape, strides.kept(input) if memory_format is NONE else None)


@op("torch")
def randint(*args: Value, size: Value = NONE, dtype: Value = NONE, **bounds: Value) -> Tensor:
    return blank(dtypes.named(dtype, I64), as_sizes(args[-1] if size is NONE and args else size))


@op("torch")
def randperm(n: Size, *, dtype: Value = NONE) -> Tensor:
    return dense(dtypes.named(dtype, I64), [n])


@op("torch")
def normal(mean: Operand, std: Operand | None = None, size: Value = NONE, *, dtype: Value = NONE) -> Tensor:
    if size is not NONE:
        return blank(dtypes.named(dtype, F32), as_sizes(size))
    given = [each for each in (mean, std) if each and each.subclass != dtypes.NUMBER] or [PRESUMED]
    return tensor(given[0].dtype, kit.broadcast(*[each.shape for each in given]))


@op("torch Tensor")
def multinomial(input: Ranked, num_samples: Size, replacement: Value = FALSE) -> Tensor:
    need_rank(input, 1, 2)
    dtypes.need_kind(input, "f")
    return tensor(I64, [*input.shape[:-1], num_samples])


@op("torch")
def eye(n: Size, m: Size | None = None, *, dtype: Value = NONE) -> Tensor:
    return blank(dtypes.named(dtype, F32), (n, n if m is None else m))


@op("torch")
def arange(*args: Value, dtype: Value = NONE, start: Value = NONE, end: Value = NONE, step: Value = NONE) -> Tensor:
    given = [*args, *(each for each in (start, end) if each is not NONE)]
    if not given or (args and start is not NONE):
        raise Unknown("this form of arange is not described")
    ends = [*[Const(0)] * (len(given) == 1), *given, *[step] * (step is not NONE)]
    kinds = {dtypes.of_number(each) for each in ends}
    natural = None if None in kinds else F32 if F32 in kinds else I64
    (length,) = (natural and shape_by_numpy(np.arange, *ends)) or [UNKNOWN]
    rounds = natural is F32 and dtypes.named(dtype) is I64  # then PyTorch first rounds the ends
    return dense(dtypes.named(dtype, natural), [UNKNOWN if rounds else length])


@op("torch", "linspace logspace")
def linspace(start: Value, end: Value, steps: Size, base: Value = NONE, *, dtype: Value = NONE) -> Tensor:
    is_real = all(dtypes.of_number(each) in (I64, F32) for each in (start, end))
    return dense(dtypes.named(dtype, F32 if is_real else None), [steps])


@op("torch", "hann_window hamming_window blackman_window bartlett_window")
def window(window_length: Size, periodic: Value = TRUE, *, dtype: Value = NONE) -> Tensor:
    return dense(dtypes.named(dtype, F32), [window_length])


@op("torch", "triu_indices tril_indices")
def triangle_indices(row: Size, col: Size, offset: Value = NONE, *, dtype: Value = NONE) -> Tensor:
    return tensor(dtypes.named(dtype, I64), [2, UNKNOWN])


def _leaves(data: Value) -> list[Value]:
    is_nest = isinstance(data, Items | Many) or len(kit.members(data)) != 1
    return [leaf for part in dict.fromkeys(data.parts) for leaf in _leaves(part)] if is_nest else [data]


def _leaf_dtype(leaf: Value) -> DType | None:
    if isinstance(leaf, kit.Shaped):
        return leaf.element
    return I64 if type(leaf) is kit.Opaque and leaf.kind is range else dtypes.of_number(leaf)


@op("torch", "tensor as_tensor asarray")
def from_data(data: Value, dtype: Value = NONE, device: Value = NONE) -> Tensor:
    if type(data) is Tensor:
        return tensor(dtypes.named(dtype, data.dtype), data.shape)
    leaves = _leaves(data)
    natural = functools.reduce(dtypes.promote, map(_leaf_dtype, leaves)) if leaves else F32
    if isinstance(data, Many) and not kit.less(0, data.length) and natural is not F32:
        natural = None  # with no items it has the default dtype
    if any(type(leaf) is Tensor and leaf.shape != () for leaf in leaves):  # each counts as one number
        return tensor(dtypes.named(dtype, natural), None)
    made = kit.numpy_type(np.asarray, data)
    shapes = [getattr(each, "shape", None) for each in kit.members(made)]
    shape = max(shapes, key=lambda each: each != (0,))  # an empty list is the exception
    return tensor(dtypes.named(dtype, natural), None if shape == (0,) else shape)


@op("Tensor")
def new_tensor(input: Tensor, data: Value, dtype: Value = NONE) -> Tensor:
    return with_dtype(from_data(data), dtypes.named(dtype, input.dtype))


@op("torch")
def from_numpy(array: Value) -> Tensor:
    if type(array) is Tensor and array.dtype:
        raise Fault(Refusal, "type", f"a NumPy array is needed, not {kit.describe(array)}")
    found = kit.any_array(array)
    return tensor(found.element, found.shape)


def _legacy(dtype: DType | None, *args: Value) -> Tensor:
    """`torch.Tensor(2, 3)` takes sizes, and `torch.Tensor([2, 3])` data. A tuple may be a `torch.Size`."""
    if len(args) != 1 or kit.scalar_kind(args[0]) is int:
        return blank(dtype, as_sizes(*args) or (0,))
    data = args[0]
    may_be_size = getattr(data, "kind", None) is tuple and None not in map(kit.size_of, data.parts)
    length = len(data.items) if isinstance(data, Items) else getattr(data, "length", UNKNOWN)
    may_be_size = may_be_size and not kit.less(_MOST_AXES, length)
    if may_be_size or data is ANY or kit.size_of(data) is not None:
        return tensor(dtype, None)
    return with_dtype(from_data(data), dtype)


@op("Tensor")
def new(input: Tensor, *args: Value) -> Tensor:
    return _legacy(input.dtype, *args)


def _any_tensor(*args: Value) -> Tensor:
    """`torch.Tensor(x)` keeps the dtype of a tensor."""
    keeps = len(args) == 1 and (type(args[0]) is Tensor or args[0] is ANY)
    return _legacy(as_tensor(args[0]).dtype if keeps else F32, *args)


def _legacy_class(dtype: DType) -> Rule:
    return lambda *args: _legacy(dtype, *args)


TORCH.members["__new__"] = torch.members["Tensor"] = primitive(_any_tensor, "Tensor")
for _name, _dtype in LEGACY_DTYPES.items():
    declare(primitive(_legacy_class(_dtype), _name), "torch cuda", _name)


@op("nn nn.parameter", "Parameter")
def parameter(data: Tensor | None = None, requires_grad: Value = TRUE) -> Tensor:
    if data and requires_grad is TRUE:
        dtypes.need_kind(data, "fc", "a parameter")
    return with_dtype(data or tensor(F32, None), data.dtype if data else F32, PARAMETER)


@op("autograd", "Variable")
@op("nn", "Buffer")
@op("torch Tensor", "detach conj resolve_conj")
def alias(data: Tensor, *options: Value, **named: Value) -> Tensor:
    return with_dtype(data, data.dtype)


@op("nn.init", "uniform_ normal_ trunc_normal_ constant_ ones_ zeros_ eye_ dirac_ orthogonal_ sparse_")
@op("Tensor", "uniform_ normal_ bernoulli_ random_ exponential_ geometric_ cauchy_ log_normal_ fill_ zero_")
@op("Tensor", "fill_diagonal_ requires_grad_ detach_ share_memory_ pin_memory cpu cuda logical_not_")
def filled(tensor: Value, *options: Value, **named: Value) -> Value:
    return tensor


@op("nn.init", "xavier_uniform_ xavier_normal_ kaiming_uniform_ kaiming_normal_")
def filled_by_fan(tensor: Ranked, *options: Value, **named: Value) -> Tensor:
    at_least(tensor, 2, "a tensor with a fan in and a fan out")
    return tensor
