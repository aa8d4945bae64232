"""The same elements in another shape or order, or repeated."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from anfer import kit
from anfer.kit import ANY, NONE, UNKNOWN, Const, Shape, Size, Tensor, Value
from anfer.libraries.torch import dtypes, strides
from anfer.libraries.torch.declaring import Rule, op, reshaping
from anfer.libraries.torch.tensors.attributes import attribute
from anfer.libraries.torch.values import (
    PRESUMED,
    Dims,
    Ranked,
    as_dims,
    as_ranked,
    as_sizes,
    as_tensor,
    at_least,
    axes,
    axis,
    dense,
    need_rank,
    refuse,
    replaced,
    shape_by_numpy,
    sizes_value,
    tensor,
)


def _reshaped(input: Tensor, wanted: Shape) -> Shape:
    if any(isinstance(size, int) and size < -1 for size in wanted or ()):
        raise refuse(f"the shape {kit.show_shape(wanted)} has a negative size")
    return None if wanted is None else kit.reshaped(input.shape, wanted)


@op("torch Tensor")
def reshape(input: Tensor, *sizes: Value, shape: Value = NONE) -> Tensor:
    return tensor(input.dtype, _reshaped(input, as_sizes(*sizes or [shape])), strides.kept(input))


@op("Tensor")
def view(input: Tensor, *sizes: Value, size: Value = NONE) -> Tensor:
    given = sizes or (size,)
    if len(given) == 1 and (given[0] is ANY or dtypes.named(given[0])):  # it may be a dtype
        return tensor(dtypes.named(given[0]), None)
    result = reshape(input, *given)
    if input.strides and result.shape is not None and (apart := strides.unmergeable(as_ranked(input), result.shape)):
        problem = f"cannot view {kit.show_shape(input.shape)} as {kit.show_shape(result.shape)}"
        cause = f"axes {apart[0]} and {apart[1]} do not follow one another in memory"
        raise refuse(f"{problem}: {cause}; use reshape(), or contiguous() first")
    return result


@op("Tensor")
def view_as(input: Tensor, other: Tensor) -> Tensor:
    return tensor(input.dtype, None) if other.shape is None else view(input, sizes_value(other.shape))


@op("Tensor")
def reshape_as(input: Tensor, other: Tensor) -> Tensor:
    return tensor(input.dtype, _reshaped(input, other.shape), strides.kept(input))


@op("Tensor")
def contiguous(input: Tensor, memory_format: Value = NONE) -> Tensor:
    return tensor(input.dtype, input.shape, () if memory_format is NONE else None)


@op("torch Tensor", "flatten ravel")
def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    if (shape := input.shape) is None:
        is_ranked = start_dim >= 0 and end_dim == -1 and (start_dim == 0 or input is not PRESUMED)
        return tensor(input.dtype, [UNKNOWN] * (start_dim + 1) if is_ranked else None)
    start, end = axis(start_dim, len(shape)), axis(end_dim, len(shape)) + 1
    if start >= end:
        raise refuse(f"start_dim {start_dim} comes after end_dim {end_dim}, for {len(shape)} axes", code="axis")
    return tensor(input.dtype, [*shape[:start], kit.product(shape[start:end]), *shape[end:]], strides.kept(input))


@op("torch Tensor")
def unflatten(input: Ranked, dim: int, sizes: Shape) -> Tensor:
    at = axis(dim, len(at_least(input, 1)))
    parts = sizes and kit.reshaped(input.shape[at : at + 1], sizes)
    return tensor(input.dtype, parts and replaced(input.shape, at, *parts), strides.kept(input))


def _reordered(input: Ranked, order: Sequence[int]) -> Tensor:
    return strides.view_of(input, [input.shape[at] for at in order], order)


@op("torch Tensor")
def permute(input: Tensor, *order: Value, dims: Value = NONE) -> Tensor:
    given = as_dims(*order or [dims])
    if input.shape is None:
        return tensor(input.dtype, [UNKNOWN] * len(given))
    if len(given) != len(input.shape):
        raise refuse(f"permute is given {len(given)} dimensions, for {kit.describe(input, True)}", code="axis")
    return _reordered(as_ranked(input), axes(given, len(given)))


@op("torch Tensor", "transpose swapaxes swapdims")
def transpose(input: Ranked, dim0: int, dim1: int) -> Tensor:
    first, second = axis(dim0, len(input.shape)), axis(dim1, len(input.shape))
    return _reordered(input, [{first: second, second: first}.get(at, at) for at in range(len(input.shape))])


@attribute("T")
def reversed_axes(input: Ranked) -> Tensor:
    return _reordered(input, range(len(input.shape))[::-1])


@op("torch Tensor")
def t(input: Ranked) -> Tensor:
    need_rank(input, 0, 1, 2)
    return _reordered(input, range(len(input.shape))[::-1])


@attribute("mT mH H")
@op("torch Tensor")
def adjoint(input: Ranked) -> Tensor:
    return transpose(input, -2, -1) if input.shape else input


@op("torch Tensor", "movedim moveaxis")
def movedim(input: Ranked, source: Dims, destination: Dims) -> Tensor:
    rank = len(input.shape)
    moved = dict(zip(axes(destination, rank), axes(source, rank)))
    rest = (at for at in range(rank) if at not in moved.values())
    return _reordered(input, [moved[at] if at in moved else next(rest) for at in range(rank)])


@op("torch Tensor")
def unsqueeze(input: Ranked, dim: int) -> Tensor:
    at, sources = axis(dim, len(input.shape) + 1), [*range(len(input.shape))]
    shape = (*input.shape[:at], 1, *input.shape[at:])
    if not input.strides:
        return tensor(input.dtype, shape, input.strides)
    return strides.view_of(input, shape, [*sources[:at], None, *sources[at:]])


@op("torch Tensor")
def squeeze(input: Ranked, *dims: Value, dim: Value = NONE) -> Value:
    """A size that the user names is rigid, and so stays. One that is only unknown may go."""
    rank, given = len(input.shape), dims or [dim] * (dim is not NONE)
    candidates = [at for at in (axes(as_dims(*given), rank) if given else range(rank)) if rank]
    gone = [at for at in candidates if input.shape[at] == 1]
    undecided = [at for at in candidates if at not in gone and kit.equal(input.shape[at], 1) is None]
    if len(undecided) > 2:
        return tensor(input.dtype, None)
    choices = (more for count in range(len(undecided) + 1) for more in itertools.combinations(undecided, count))
    rigid = {at for at in undecided if kit.clash(input.shape[at], 1)}
    stay = ([at for at in range(rank) if at not in (*gone, *more)] for more in choices if rigid.isdisjoint(more))
    return kit.join_all(_reordered(input, order) for order in stay)


def _at_least(function: Rule) -> Rule:
    return lambda input: tensor(input.dtype, shape_by_numpy(function, input)) if type(input) is Tensor else ANY


op("torch", "atleast_1d")(_at_least(np.atleast_1d))
op("torch", "atleast_2d")(_at_least(np.atleast_2d))


@op("torch Tensor", "broadcast_to")
@op("Tensor")
def expand(input: Tensor, *sizes: Value, size: Value = NONE) -> Tensor:
    if (wanted := as_sizes(*sizes or [size])) is None:
        return tensor(input.dtype, None)
    own = (UNKNOWN,) * len(wanted) if input.shape is None else input.shape
    if (added := len(wanted) - len(own)) < 0:
        raise refuse(f"{kit.describe(input, True)} cannot be expanded to fewer axes, {kit.show_shape(wanted)}")
    if -1 in wanted[:added]:
        raise refuse(f"a new axis of {kit.show_shape(wanted)} cannot have the size -1")
    pairs = zip((1,) * added + own, wanted)
    shape = tuple(old if new == -1 or (new is UNKNOWN and kit.equal(old, 1) is False) else new for old, new in pairs)
    kit.check_fits(input.shape, shape, "the expanded tensor")
    if input.shape is None or any(old != new and old != 1 for old, new in zip(own, shape[added:])):
        return tensor(input.dtype, shape)
    sources = [at if old == new else None for at, (old, new) in enumerate(zip(own, shape[added:]))]
    return strides.view_of(as_ranked(input), shape, [*[None] * added, *sources])


@op("Tensor")
def expand_as(input: Tensor, other: Tensor) -> Tensor:
    return tensor(input.dtype, None) if other.shape is None else expand(input, sizes_value(other.shape))


@op("torch")
def broadcast_tensors(*tensors: Value) -> Value:
    given = [as_tensor(each) for each in tensors]
    shape = kit.broadcast(*[each.shape for each in given])
    return kit.tuple_of(*[tensor(each.dtype, shape) for each in given])


@op("torch Tensor")
def tile(input: Ranked, *counts: Value, dims: Value = NONE) -> Tensor:
    if (given := as_sizes(*counts or [dims])) is None:
        return tensor(input.dtype, None)
    return tensor(input.dtype, shape_by_numpy(np.tile, input, sizes_value(given)))


@op("Tensor")
def repeat(input: Tensor, *counts: Value, repeats: Value = NONE) -> Tensor:
    given = as_sizes(*counts or [repeats])
    if given is None or input.shape is None:
        return tensor(input.dtype, given and [UNKNOWN] * len(given))
    if len(given) < len(input.shape):
        raise refuse(f"repeat is given {len(given)} counts, for {kit.describe(input, True)}")
    return dense(input.dtype, tile(as_ranked(input), sizes_value(given)).shape)


@op("torch Tensor")
def repeat_interleave(input: Ranked, repeats: Value, dim: int | None = None, *, output_size: Value = NONE) -> Tensor:
    shape = (kit.product(input.shape),) if dim is None else input.shape
    at = axis(dim or 0, len(shape))
    if type(repeats) is Tensor and repeats.shape and len(repeats.shape) == 1 and shape:
        kit.check_fits(repeats.shape, shape[at : at + 1], "the repeated axis")
    return tensor(input.dtype, replaced(shape, at, shape[at] * kit.as_size(repeats)) if shape else None)


@op("torch Tensor")
def roll(input: Tensor, shifts: Value, dims: Dims | None = None) -> Tensor:
    for dim in dims or () if input.shape is not None else ():
        axis(dim, len(input.shape or ()))
    return input.with_shape(input.shape)


@op("torch Tensor")
def flip(input: Tensor, *given: Value, dims: Value = NONE) -> Tensor:
    return roll(input, NONE, as_dims(*given or [dims]))


@op("torch Tensor", "fliplr flipud")
def flipped(input: Tensor) -> Tensor:
    return input.with_shape(input.shape)


@op("torch Tensor")
def rot90(input: Ranked, k: int = 1, dims: Dims = (0, 1)) -> Tensor:
    at_least(input, 2)
    return tensor(input.dtype, (transpose(input, dims[0], dims[-1]) if k % 2 else input).shape)


@op("torch Tensor Tensor_", "tril triu")
def triangle(input: Tensor, diagonal: Value = NONE) -> Tensor:
    return tensor(input.dtype, input.shape and at_least(as_ranked(input), 2))


@op("torch Tensor")
def diag(input: Ranked, diagonal: Size = 0) -> Tensor:
    return tensor(input.dtype, shape_by_numpy(np.diag, input, kit.integer(diagonal)))


@op("torch Tensor")
def diagonal(input: Ranked, offset: Size = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    return tensor(input.dtype, shape_by_numpy(np.diagonal, input, kit.integer(offset), Const(dim1), Const(dim2)))


@op("torch Tensor")
def diag_embed(input: Ranked, offset: int = 0) -> Tensor:
    side = at_least(input, 1)[-1] + abs(offset)
    return tensor(input.dtype, [*input.shape[:-1], side, side])


@op("Tensor")
def unfold(input: Ranked, dimension: int, size: Size, step: Size) -> Tensor:
    at = axis(dimension, len(input.shape))
    count = kit.window_count((input.shape or (1,))[at], size, step)
    return tensor(input.dtype, [*replaced(input.shape, at, count), size])


@op("torch")
def view_as_real(input: Ranked) -> Tensor:
    return tensor(dtypes.real_of(input.dtype), [*input.shape, 2])


@op("torch")
def view_as_complex(input: Ranked) -> Tensor:
    kit.same_size(at_least(input, 1)[-1], 2, f"the last axis of {kit.describe(input, True)} must have the size 2")
    return tensor(dtypes.complex_of(input.dtype), input.shape[:-1])


@op("torch Tensor", "as_strided")
def resized(input: Tensor, size: Shape, *layout: Value, **named: Value) -> Tensor:
    return tensor(input.dtype, size)


def _resize(input: Tensor, *sizes: Value) -> Tensor:
    return tensor(input.dtype, as_sizes(*sizes))


def _resize_as(input: Tensor, other: Tensor | None = None, *layout: Value) -> Tensor:
    return tensor(input.dtype, other.shape if other and not layout else None)


_RESHAPING: dict[str, Rule] = {
    "squeeze_": squeeze,
    "unsqueeze_": unsqueeze,
    "transpose_": transpose,
    "t_": t,
    "as_strided_": resized,
}
_RESHAPING |= {"resize_": _resize, "resize_as_": _resize_as, "set_": _resize_as}
for _name, _rule in _RESHAPING.items():
    reshaping(_rule, _name)
