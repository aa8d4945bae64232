"""Reductions, scans and sorting."""

from __future__ import annotations

from collections import namedtuple

import numpy as np

from anfer import kit
from anfer.kit import ANY, FALSE, NONE, TRUE, UNKNOWN, Const, DType, Items, Size, Tensor, Unknown, Value
from anfer.libraries.torch import dtypes, strides
from anfer.libraries.torch.declaring import op
from anfer.libraries.torch.dtypes import BOOL, I64
from anfer.libraries.torch.tensors.pointwise import arithmetic
from anfer.libraries.torch.values import (
    Dims,
    Operand,
    Ranked,
    as_dims,
    as_int,
    as_ranked,
    as_tensor,
    at_least,
    axes,
    axis,
    need_rank,
    refuse,
    replaced,
    shape_by_numpy,
    tensor,
    with_dtype,
)

_Found = namedtuple("_Found", "values indices")
_Range = namedtuple("_Range", "min max")


def reduce(dtype: DType | None, input: Tensor, dim: Dims | None, keepdim: bool, needs_one: bool = False) -> Tensor:
    """No dimensions mean all of them."""
    if input.shape is None:
        return tensor(dtype, None if dim or keepdim else ())
    along = axes(dim, len(input.shape)) if dim else range(len(input.shape))
    shape = kit.reduced("a reduction", input.shape, along if input.shape else (), keepdim, needs_one)
    return tensor(dtype, shape, strides.kept(input))


def _inexact(input: Tensor, dtype: Value = NONE) -> DType | None:
    return dtypes.need_kind(input, "fc") if dtype is NONE else dtypes.named(dtype)


@op("torch Tensor", "sum nansum prod")
def total(input: Tensor, dim: Dims | None = None, keepdim: bool = False, *, dtype: Value = NONE) -> Tensor:
    return reduce(dtypes.named(dtype, dtypes.summed(input.dtype)), input, dim, keepdim)


@op("torch Tensor", "mean nanmean")
def mean(input: Tensor, dim: Dims | None = None, keepdim: bool = False, *, dtype: Value = NONE) -> Tensor:
    return reduce(_inexact(input, dtype), input, dim, keepdim)


@op("torch Tensor special")
def logsumexp(input: Tensor, dim: Dims, keepdim: bool = False) -> Tensor:
    return reduce(dtypes.floating(input.dtype), input, dim, keepdim)


@op("torch Tensor", "std var")
def spread(
    input: Tensor, dim: Value = NONE, unbiased: Value = TRUE, keepdim: bool = False, *, correction: Value = NONE
) -> Tensor:
    along = None if dim is NONE or kit.scalar_kind(dim) is bool else as_dims(dim)  # `x.std(False)` is biased
    return reduce(dtypes.real_of(_inexact(input)), input, along, keepdim)


@op("torch", "std_mean var_mean")
def spread_and_mean(
    input: Tensor, dim: Value = NONE, unbiased: Value = TRUE, keepdim: bool = False, *, correction: Value = NONE
) -> Value:
    found = spread(input, dim, unbiased, keepdim)
    return kit.tuple_of(found, with_dtype(found, input.dtype))


@op("torch Tensor", "all any")
def truth(input: Tensor, dim: Dims | None = None, keepdim: bool = False) -> Tensor:
    if dim == ():
        raise Unknown("an empty list of dimensions")
    return reduce(input.dtype if input.dtype in (dtypes.U8, None) else BOOL, input, dim, keepdim)


@op("torch Tensor")
def count_nonzero(input: Tensor, dim: Dims | None = None) -> Tensor:
    return reduce(I64, input, dim, False)


@op("torch Tensor", "amax amin")
def extreme(input: Tensor, dim: Dims | None = None, keepdim: bool = False) -> Tensor:
    return reduce(input.dtype, input, dim, keepdim, True)


@op("torch Tensor")
def aminmax(input: Tensor, *, dim: Dims | None = None, keepdim: bool = False) -> Value:
    return Items(_Range, (extreme(input, dim, keepdim),) * 2)


@op("torch Tensor", "argmax argmin")
def position(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    dtypes.need_kind(input, "iuf")
    return reduce(I64, input, None if dim is None else (dim,), keepdim, True)


def _with_indices(values: Tensor) -> Value:
    return Items(_Found, (values.with_shape(values.shape), tensor(I64, values.shape)))


@op("torch Tensor", "max min median nanmedian")
def found(input: Tensor, dim: Value = NONE, keepdim: bool = False, *, other: Value = NONE) -> Value:
    if dim is ANY:
        raise Unknown("a dimension, or another tensor")
    if type(dim) is Tensor or other is not NONE:
        return arithmetic(input, as_tensor(dim if other is NONE else other))
    if dim is NONE:
        return reduce(input.dtype, input, None, False)
    return _with_indices(extreme(input, (as_int(dim),), keepdim))


@op("torch Tensor")
def mode(input: Tensor, dim: int = -1, keepdim: bool = False) -> Value:
    return _with_indices(extreme(input, (dim,), keepdim))


@op("torch Tensor")
def kthvalue(input: Tensor, k: Value, dim: int = -1, keepdim: bool = False) -> Value:
    return mode(input, dim, keepdim)


@op("torch Tensor")
def topk(input: Tensor, k: Size, dim: int = -1, largest: Value = TRUE, sorted: Value = TRUE) -> Value:
    if not input.shape:
        return _with_indices(input)
    at = axis(dim, len(input.shape))
    if kit.less(input.shape[at], k):
        raise refuse(f"the top {k} cannot be taken from an axis of {input.shape[at]}", k, input.shape[at])
    values = tensor(input.dtype, replaced(input.shape, at, k), strides.kept(input))
    return Items(_Found, (values, with_dtype(values, I64)))


def along(dtype: DType | None, input: Tensor, dim: Size | None) -> Tensor:
    """The same shape, from an operation along one axis."""
    if input.shape is not None and isinstance(dim, int):
        axis(dim, len(input.shape))
    return tensor(dtype, input.shape, strides.kept(input))


@op("torch Tensor", "sort cummax cummin")
def sort(input: Tensor, dim: Size = -1, descending: Value = FALSE, stable: Value = FALSE) -> Value:
    return _with_indices(along(input.dtype, input, dim))


@op("torch Tensor")
def argsort(input: Tensor, dim: Size = -1, descending: Value = FALSE, stable: Value = FALSE) -> Tensor:
    return along(I64, input, dim)


@op("torch Tensor Tensor_", "cumsum cumprod")
def scan(input: Tensor, dim: Size, *, dtype: Value = NONE) -> Tensor:
    return along(dtypes.named(dtype, dtypes.summed(input.dtype)), input, dim)


@op("torch Tensor special", "softmax log_softmax")
@op("torch Tensor", "logcumsumexp")
def softmax(input: Tensor, dim: Size | None = None, dtype: Value = NONE) -> Tensor:
    return along(_inexact(input, dtype), input, dim)


@op("torch Tensor")
def diff(input: Ranked, n: Size = 1, dim: int = -1) -> Tensor:
    return tensor(input.dtype, shape_by_numpy(np.diff, input, kit.integer(n), Const(dim)))


@op("torch Tensor")
def norm(
    input: Tensor, p: Value = NONE, dim: Dims | None = None, keepdim: bool = False, *, dtype: Value = NONE
) -> Tensor:
    return reduce(dtypes.real_of(_inexact(input, dtype)), input, dim, keepdim)


@op("linalg", "norm vector_norm")
def vector_norm(
    input: Tensor, ord: Value = NONE, dim: Dims | None = None, keepdim: bool = False, *, dtype: Value = NONE
) -> Tensor:
    return norm(input, ord, dim, keepdim, dtype=dtype)


@op("linalg")
def matrix_norm(A: Tensor, ord: Value = NONE, dim: Dims = (-2, -1), keepdim: bool = False) -> Tensor:
    return norm(A, ord, dim, keepdim)


@op("torch Tensor")
def dist(input: Tensor, other: Tensor, p: Value = NONE) -> Tensor:
    return tensor(dtypes.real_of(arithmetic(input, other).dtype), ())


@op("torch Tensor", "quantile nanquantile")
def quantile(input: Ranked, q: Operand, dim: int | None = None, keepdim: bool = False, **named: Value) -> Tensor:
    rest = reduce(_inexact(input), input, None if dim is None else (dim,), keepdim)
    return tensor(rest.dtype, None if q.shape is None else (*q.shape, *(rest.shape or ())))


@op("torch Tensor")
def unique(
    input: Tensor,
    sorted: Value = TRUE,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Value:
    values, inverse = tensor(input.dtype, [UNKNOWN]), tensor(I64, input.shape)
    if dim is not None:
        shape = at_least(as_ranked(input), 1)
        at = axis(dim, len(shape))
        values, inverse = tensor(input.dtype, replaced(shape, at, UNKNOWN)), tensor(I64, [shape[at]])
    more = [*[inverse] * return_inverse, *[tensor(I64, [UNKNOWN])] * return_counts]
    return kit.tuple_of(values, *more) if more else values


@op("torch Tensor")
def bincount(input: Tensor, weights: Tensor | None = None, minlength: Value = NONE) -> Tensor:
    need_rank(input, 1)
    return tensor(None if weights else I64, [UNKNOWN])


@op("torch Tensor")
def histc(input: Tensor, bins: Size = 100, min: Value = NONE, max: Value = NONE) -> Tensor:
    return tensor(input.dtype, [bins])
