"""Padding, interpolation, and other ways to change the size of a picture."""

from __future__ import annotations

import itertools
import math

from anfer import kit
from anfer.kit import ANY, NONE, UNKNOWN, Const, Items, Shape, Size, Tensor, Value
from anfer.libraries.torch import dtypes, strides
from anfer.libraries.torch.declaring import Rule, op
from anfer.libraries.torch.nn.convolution import window_counts, with_or_without_batch
from anfer.libraries.torch.nn.layers import layer
from anfer.libraries.torch.nn.module import Fields
from anfer.libraries.torch.values import (
    Ranked,
    Sizes,
    as_sizes,
    at_least,
    for_each_axis,
    need_rank,
    refuse,
    same_shape,
    sizes_value,
    tensor,
)

_RANKS_OF_MODES = {"linear": 3, "bilinear": 4, "bicubic": 4, "trilinear": 5}


@op("F")
def pad(input: Ranked, pad: Shape, mode: Value = Const("constant"), value: Value = NONE) -> Tensor:
    if pad is None:
        return tensor(input.dtype, [UNKNOWN] * len(input.shape))
    if len(pad) % 2 or len(pad) > 2 * len(input.shape):
        raise refuse(f"{len(pad)} widths cannot pad {kit.describe(input, True)}: each of the last axes takes two")
    if mode in (Const("reflect"), Const("replicate"), Const("circular")):
        need_rank(input, len(pad) // 2 + 1, len(pad) // 2 + 2, what=f"with {len(pad)} widths, the input")
    shape = list(input.shape)
    for at, before, after in zip(itertools.count(-1, -1), pad[::2], pad[1::2]):
        if mode is Const("reflect") and kit.less(widest := kit.maximum(before, after), shape[at]) is False:
            raise refuse(f"an axis of {shape[at]} is too short to be reflected by {widest}", widest, shape[at])
        shape[at] += before + after
    return tensor(input.dtype, shape, strides.kept(input))


def _declare_padding(name: str, mode: str, count: int, base: str = "Module") -> None:
    def rule(input: Ranked, *, padding: Shape) -> Tensor:
        return pad(input, padding, Const(mode))

    @layer(f"{name}Pad{count}d", rule, base)
    def constructor(padding: Value, value: Value = Const(0.0)) -> Fields:
        widths = as_sizes(padding)
        return {"padding": ANY if widths is None else sizes_value(widths * (2 * count if len(widths) == 1 else 1))}


for _count in (1, 2, 3):
    for _name, _mode in {
        "Constant": "constant",
        "Reflection": "reflect",
        "Replication": "replicate",
        "Circular": "circular",
    }.items():
        _declare_padding(_name, _mode, _count)
    _declare_padding("Zero", "constant", _count, f"ConstantPad{_count}d")


def _scaled(size: Size, factor: Value) -> Size:
    if type(factor) is not Const or type(factor.value) not in (int, float) or not 0 < factor.value < math.inf:
        return size * kit.as_size(factor) if kit.scalar_kind(factor) is int else UNKNOWN
    numerator, denominator = factor.value.as_integer_ratio()
    if isinstance(size, int):
        return math.floor(size * factor.value)  # type: ignore[no-any-return]
    return size * numerator // denominator if denominator <= 1024 else UNKNOWN


@op("F", "interpolate upsample")
def interpolate(
    input: Tensor,
    size: Value = NONE,
    scale_factor: Value = NONE,
    mode: Value = Const("nearest"),
    *options: Value,
    **named: Value,
) -> Tensor:
    if size is NONE and scale_factor is NONE:
        raise refuse("a size or a scale factor is needed", code="value")
    wanted = None if size is NONE else as_sizes(size)
    rank = _RANKS_OF_MODES.get(getattr(mode, "value", "")) or (2 + len(size.items) if isinstance(size, Items) else None)
    if input.shape is None and rank is None:
        return tensor(input.dtype, None)
    need_rank(input, *[rank] if rank else (3, 4, 5))
    shape = input.shape or (UNKNOWN,) * (rank or 0)
    if isinstance(given := scale_factor if size is NONE else size, Items) and len(given.items) != len(shape) - 2:
        raise refuse(
            f"{len(given.items)} sizes are given for the {len(shape) - 2} last axes of {kit.show_shape(shape)}"
        )
    if size is NONE:
        factors = scale_factor.items if isinstance(scale_factor, Items) else [scale_factor] * (len(shape) - 2)
        wanted = tuple(map(_scaled, shape[2:], factors))
    return tensor(input.dtype, (*shape[:2], *for_each_axis(wanted, len(shape) - 2, "the size")))


def _upsampling(usual: str) -> Rule:
    def constructor(
        size: Value = NONE, scale_factor: Value = NONE, mode: Value = Const(usual), *options: Value, **named: Value
    ) -> Fields:
        def as_float(factor: Value) -> Value:
            return Const(float(factor.value)) if type(factor) is Const and type(factor.value) is int else factor

        is_rounded = kit.scalar_kind(scale_factor) is int and type(scale_factor) is not Const
        return {"scale_factor": kit.FLOAT if is_rounded else as_float(scale_factor).map(as_float)}

    return constructor


layer("Upsample", interpolate)(_upsampling("nearest"))
layer("UpsamplingNearest2d", interpolate, "Upsample")(_upsampling("nearest"))
layer("UpsamplingBilinear2d", interpolate, "Upsample")(_upsampling("bilinear"))


@op("F torch")
def pixel_shuffle(input: Ranked, upscale_factor: Size) -> Tensor:
    *batch, channels, height, width = at_least(input, 3)
    kept, _ = kit.reshaped((channels,), (-1, upscale_factor * upscale_factor))
    return tensor(input.dtype, (*batch, kept, height * upscale_factor, width * upscale_factor))


@op("F torch")
def pixel_unshuffle(input: Ranked, downscale_factor: Size) -> Tensor:
    *batch, channels, height, width = at_least(input, 3)
    space = [kit.reshaped((size,), (-1, downscale_factor))[0] for size in (height, width)]
    return tensor(input.dtype, (*batch, channels * downscale_factor * downscale_factor, *space))


@op("F torch")
def channel_shuffle(input: Ranked, groups: Size) -> Tensor:
    kit.reshaped(at_least(input, 3)[1:2], (groups, -1))
    return tensor(input.dtype, input.shape)


layer("ChannelShuffle", channel_shuffle)(lambda groups: {})
layer("PixelShuffle", pixel_shuffle)(lambda upscale_factor: {})
layer("PixelUnshuffle", pixel_unshuffle)(lambda downscale_factor: {})


def _blocks(space: Sizes, kernel_size: Shape, dilation: Shape, padding: Shape, stride: Shape) -> tuple[Size, Size]:
    """The elements in a block, and the blocks."""
    kernel, steps, pads, gaps = (
        for_each_axis(each, 2, "an option") for each in (kernel_size, stride, padding, dilation)
    )
    return kit.product(kernel), kit.product(window_counts(space, kernel, steps, tuple(2 * pad for pad in pads), gaps))


@op("F")
def unfold(
    input: Tensor, kernel_size: Shape, dilation: Shape = (1,), padding: Shape = (0,), stride: Shape = (1,)
) -> Value:
    def columns(input: Ranked) -> Tensor:
        area, count = _blocks(input.shape[-2:], kernel_size, dilation, padding, stride)
        return tensor(input.dtype, (*input.shape[:-3], input.shape[-3] * area, count))

    return with_or_without_batch(input, 2, columns)


@op("F")
def fold(
    input: Tensor,
    output_size: Shape,
    kernel_size: Shape,
    dilation: Shape = (1,),
    padding: Shape = (0,),
    stride: Shape = (1,),
) -> Value:
    def picture(input: Ranked) -> Tensor:
        space = for_each_axis(output_size, 2, "the output size")
        area, count = _blocks(space, kernel_size, dilation, padding, stride)
        kit.same_size(input.shape[-1], count, f"the output has {count} blocks, but the input {input.shape[-1]}")
        return tensor(input.dtype, (*input.shape[:-2], kit.reshaped(input.shape[-2:-1], (-1, area))[0], *space))

    return with_or_without_batch(input, 1, picture)


layer("Unfold", unfold)(lambda kernel_size, dilation=Const(1), padding=Const(0), stride=Const(1): {})
layer("Fold", fold)(lambda output_size, kernel_size, dilation=Const(1), padding=Const(0), stride=Const(1): {})


@op("F")
def grid_sample(input: Ranked, grid: Ranked, *options: Value, **named: Value) -> Tensor:
    need_rank(input, 4, 5)
    need_rank(grid, len(input.shape), what="the grid")
    same_shape(
        (grid.shape[0], grid.shape[-1]),
        (input.shape[0], len(input.shape) - 2),
        "the grid's ends and the input's batch and axes",
    )
    return tensor(dtypes.need_same(input, grid, "the input and the grid"), (*input.shape[:2], *grid.shape[1:-1]))


@op("F")
def affine_grid(theta: Tensor, size: Shape, align_corners: Value = NONE) -> Tensor:
    if not size:
        return tensor(theta.dtype, None)
    same_shape(theta.shape, (size[0], len(size) - 2, len(size) - 1), "theta and the matrices for this size")
    return tensor(theta.dtype, (size[0], *size[2:], len(size) - 2))
