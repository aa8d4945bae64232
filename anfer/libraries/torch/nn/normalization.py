"""Normalization layers."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from anfer import kit
from anfer.kit import ANY, FALSE, NONE, TRUE, UNKNOWN, Const, Shape, Size, Tensor, Value
from anfer.libraries.torch import dtypes, strides
from anfer.libraries.torch.declaring import Rule, op
from anfer.libraries.torch.nn.layers import class_of_layer, layer, parameter, stateless
from anfer.libraries.torch.nn.linear import need_size
from anfer.libraries.torch.nn.module import Fields
from anfer.libraries.torch.tensors import reductions
from anfer.libraries.torch.values import (
    Dims,
    Ranked,
    Sizes,
    as_ranked,
    at_least,
    ending_in,
    need_rank,
    refuse,
    same_shape,
    sizes_value,
    tensor,
    with_dtype,
)

_EPS, _MOMENTUM = Const(1e-05), Const(0.1)


def _normalized(input: Tensor, at: int, *per_channel: Tensor | None) -> Tensor:
    """The statistics and the weights may be of single precision where the input is not."""
    dtypes.need_kind(input, "fc")
    for each in filter(None, per_channel):
        need_size(input, at, UNKNOWN if each.shape is None else kit.product(each.shape), "channels")
        dtypes.need_same(input, each, "the input and the weights")
    return tensor(input.dtype, input.shape, strides.kept(input))


@op("F")
def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: Value = FALSE,
    *options: Value,
    **named: Value,
) -> Tensor:
    if input.shape == (0,):
        return input
    result = _normalized(input, 1, running_mean, running_var, weight, bias)
    if training is TRUE and input.shape and kit.product((input.shape[0], *input.shape[2:])) == 1:
        raise refuse(
            f"training needs more than one value for each channel, but the input is {kit.show_shape(input.shape)}",
            code="value",
        )
    return result


def _with_rank(ranks: Sequence[int], input: Tensor, channels: Size, rule: Callable[[Tensor], Tensor]) -> Value:
    if input.shape is None and len(ranks) < 3:
        return kit.join_all(rule(tensor(input.dtype, [UNKNOWN, channels, *[UNKNOWN] * (rank - 2)])) for rank in ranks)
    need_rank(input, *ranks)
    return rule(input)


def _batch_norm_layer(*ranks: int) -> Rule:
    def rule(input: Tensor, *, running_mean: Tensor | None, weight: Tensor | None, training: Value) -> Value:
        held = running_mean or weight
        channels = held.shape[0] if held and held.shape else UNKNOWN
        return _with_rank(ranks, input, channels, lambda x: batch_norm(x, running_mean, None, weight, None, training))

    return rule


def _instance_norm_layer(count: int) -> Rule:
    def rule(input: Tensor, *, weight: Tensor | None) -> Tensor:
        need_rank(input, count + 1, count + 2)
        return _normalized(input, -count - 1, weight).with_shape(input.shape)

    return rule


def _statistics(features: Size, affine: Value, tracks: Value, dtype: Value, bias: Value) -> Fields:
    held = parameter(dtype, features, present=tracks)
    buffer = kit.join_all(with_dtype(each, each.dtype) if type(each) is Tensor else each for each in kit.members(held))
    return _affine((features,), affine, bias, dtype) | {"running_mean": buffer, "running_var": buffer}


def _affine(shape: Sizes, affine: Value, bias: Value, dtype: Value) -> Fields:
    has_bias = FALSE if FALSE in (affine, bias) else affine if bias is TRUE else kit.BOOL
    return {"weight": parameter(dtype, *shape, present=affine), "bias": parameter(dtype, *shape, present=has_bias)}


def _with_statistics(usual: Value) -> Rule:
    def constructor(
        num_features: Size,
        eps: Value = _EPS,
        momentum: Value = _MOMENTUM,
        affine: Value = usual,
        track_running_stats: Value = usual,
        *more: Value,
        dtype: Value = NONE,
        bias: Value = TRUE,
        process_group: Value = NONE,
    ) -> Fields:
        return _statistics(num_features, affine, track_running_stats, ANY if len(more) > 1 else dtype, bias)

    return constructor


for _count, _ranks in {1: (2, 3), 2: (4,), 3: (5,)}.items():
    for _prefix in ("", "Lazy"):
        layer(f"{_prefix}BatchNorm{_count}d", _batch_norm_layer(*_ranks), lazy=bool(_prefix))(_with_statistics(TRUE))
    layer(f"InstanceNorm{_count}d", _instance_norm_layer(_count))(_with_statistics(FALSE))
layer("SyncBatchNorm", _batch_norm_layer(2, 3, 4, 5))(_with_statistics(TRUE))
class_of_layer("SyncBatchNorm").convert_sync_batchnorm = staticmethod(lambda module, process_group=None: module)


@op("F")
def instance_norm(input: Tensor, *options: Value, **named: Value) -> Tensor:
    return _normalized(input, 1).with_shape(input.shape)


@op("F", "layer_norm")
def layer_norm(
    input: Tensor, normalized_shape: Shape, weight: Tensor | None = None, bias: Tensor | None = None, eps: Value = _EPS
) -> Tensor:
    dtype = dtypes.need_kind(input, "fc")
    for each in filter(None, (weight, bias)):
        normalized_shape = same_shape(normalized_shape, each.shape, "the normalized axes and the weights")
        dtypes.need_same(input, each, "the input and the weights")
    if normalized_shape is None or input.shape is None:
        return ending_in(dtype, *normalized_shape or ()) if input.shape is None else tensor(dtype, input.shape)
    count = len(normalized_shape)
    at_least(as_ranked(input), count)
    problem = (
        f"it normalizes last axes of {kit.show_shape(normalized_shape)}, but the input is {kit.show_shape(input.shape)}"
    )
    last = [kit.same_size(size, wanted, problem) for size, wanted in zip(input.shape[-count:], normalized_shape)]
    return tensor(dtype, (*input.shape[:-count], *last), strides.kept(input))


@op("F torch")
def rms_norm(input: Tensor, normalized_shape: Shape, weight: Tensor | None = None, eps: Value = NONE) -> Tensor:
    """It takes a weight of any dtype."""
    return layer_norm(input, normalized_shape, weight and with_dtype(weight, None))


@layer("LayerNorm", layer_norm)
def _layer_norm(
    normalized_shape: Shape,
    eps: Value = _EPS,
    elementwise_affine: Value = TRUE,
    bias: Value = TRUE,
    device: Value = NONE,
    dtype: Value = NONE,
) -> Fields:
    if normalized_shape is None:
        return dict.fromkeys(("normalized_shape", "weight", "bias"), ANY)
    return _affine(normalized_shape, elementwise_affine, bias, dtype) | {
        "normalized_shape": sizes_value(normalized_shape)
    }


@layer("RMSNorm", rms_norm)
def _rms_norm(
    normalized_shape: Shape,
    eps: Value = NONE,
    elementwise_affine: Value = TRUE,
    device: Value = NONE,
    dtype: Value = NONE,
) -> Fields:
    return _layer_norm(normalized_shape, eps, elementwise_affine, FALSE, dtype=dtype)


def _need_groups(channels: Size, groups: Size) -> None:
    if kit.equal(channels % groups, 0) is False:
        raise refuse(f"{channels} channels cannot be divided into {groups} groups", channels, groups)


@op("F torch")
def group_norm(
    input: Ranked, num_groups: Size, weight: Tensor | None = None, bias: Tensor | None = None, eps: Value = _EPS
) -> Tensor:
    result = _normalized(input, 1, weight, bias)
    _need_groups(at_least(input, 2)[1], num_groups)
    return result


@layer("GroupNorm", group_norm)
def _group_norm(
    num_groups: Size,
    num_channels: Size,
    eps: Value = _EPS,
    affine: Value = TRUE,
    device: Value = NONE,
    dtype: Value = NONE,
    *,
    bias: Value = TRUE,
) -> Fields:
    _need_groups(num_channels, num_groups)
    return _affine((num_channels,), affine, bias, dtype)


@op("F")
def local_response_norm(input: Ranked, *options: Value, **named: Value) -> Tensor:
    return tensor(dtypes.floating(input.dtype), at_least(input, 3))


layer("LocalResponseNorm", local_response_norm)(stateless)


@op("F")
def normalize(input: Tensor, p: Value = NONE, dim: Dims = (1,), eps: Value = NONE) -> Tensor:
    reductions.norm(input, p, dim)
    return tensor(input.dtype, input.shape, strides.kept(input))
