"""Convolutions and pooling, in one, two and three dimensions. An input may lack the axis of the batch."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from anfer import kit
from anfer.kit import ANY, FALSE, NONE, TRUE, UNKNOWN, Const, Fault, Items, Shape, Size, Tensor, Value
from anfer.libraries.torch import dtypes, strides
from anfer.libraries.torch.declaring import Rule, apply, op
from anfer.libraries.torch.dtypes import I64
from anfer.libraries.torch.nn.layers import layer, parameter
from anfer.libraries.torch.nn.linear import need_size
from anfer.libraries.torch.nn.module import Fields
from anfer.libraries.torch.values import (
    Ranked,
    Sizes,
    as_ranked,
    as_sizes,
    for_each_axis,
    in_some_case,
    need_rank,
    refuse,
    same_shape,
    sizes_value,
    tensor,
    with_dtype,
)

_ZERO, _ONE = Const(0), Const(1)


def with_or_without_batch(input: Tensor, count: int, rule: Callable[[Ranked], Value]) -> Value:
    """For an input of channels and so many more axes."""
    if input.shape is None:
        return in_some_case(rule, [tensor(input.dtype, [UNKNOWN] * rank) for rank in (count + 2, count + 1)])
    need_rank(input, count + 1, count + 2)
    return rule(as_ranked(input))


def window_counts(space: Sizes, *options: Sizes) -> list[Size]:
    """The options are the kernel, the stride, the padding of both ends together, and the dilation."""
    try:
        return [kit.window_count(size + pad, k, s, d) for size, k, s, pad, d in zip(space, *options)]
    except Fault as fault:
        fault.message = f"the input's {kit.show_shape(space)} is too small: {fault.message}"
        raise


def _result(input: Ranked, weight: Ranked, bias: Tensor | None, channels: Size, space: Sequence[Size]) -> Tensor:
    same_shape(bias.shape if bias else None, (channels,), "the bias and the channels of the result")
    dtype = dtypes.need_same(input, weight, "the input and the weight")
    return tensor(dtype, (*input.shape[: -len(space) - 1], channels, *space), strides.kept(input, weight))


def _weight(weight: Tensor, count: int) -> Ranked:
    need_rank(weight, count + 2, what="the weight")
    return tensor(weight.dtype, [UNKNOWN] * (count + 2)) if weight.shape is None else as_ranked(weight)


def _convolution(count: int) -> Rule:
    def rule(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Shape = (1,),
        padding: Value = _ZERO,
        dilation: Shape = (1,),
        groups: Size = 1,
    ) -> Value:
        kernel = _weight(weight, count)
        steps, gaps = for_each_axis(stride, count, "the stride"), for_each_axis(dilation, count, "the dilation")

        def convolved(input: Ranked) -> Tensor:
            need_size(input, -count - 1, kernel.shape[1] * groups, "channels")
            space: Sequence[Size] = input.shape[-count:]
            if padding is not Const("same"):
                given = (0,) if padding is Const("valid") else None if _may_be_text(padding) else as_sizes(padding)
                pads = tuple(2 * each for each in for_each_axis(given, count, "the padding"))
                space = window_counts(tuple(space), kernel.shape[2:], steps, pads, gaps)
            return _result(input, kernel, bias, kernel.shape[0], space)

        return with_or_without_batch(input, count, convolved)

    return rule


def _asked_for(output_size: Value, usual: Sequence[Size]) -> Sequence[Size]:
    """The option may have the sizes of the batch and the channels too."""
    return usual if output_size is NONE else (as_sizes(output_size) or [UNKNOWN] * len(usual))[-len(usual) :]


def _transposed(count: int) -> Rule:
    def rule(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Shape = (1,),
        padding: Shape = (0,),
        output_padding: Shape = (0,),
        groups: Size = 1,
        dilation: Shape = (1,),
        *,
        output_size: Value = NONE,
    ) -> Value:
        kernel = _weight(weight, count)
        options = [for_each_axis(each, count, "an option") for each in (stride, padding, output_padding, dilation)]

        def spread(input: Ranked) -> Tensor:
            need_size(input, -count - 1, kernel.shape[0], "channels")
            rows = zip(input.shape[-count:], kernel.shape[2:], *options)
            space = [(size - 1) * s - 2 * pad + d * (k - 1) + more + 1 for size, k, s, pad, more, d in rows]
            return _result(input, kernel, bias, kernel.shape[1] * groups, _asked_for(output_size, space))

        return with_or_without_batch(input, count, spread)

    return rule


def as_tuples(count: int, **options: Value) -> Fields:
    """As a layer keeps them. A padding may also be a word."""
    numbers = {name: each for name, each in options.items() if not (name == "padding" and _may_be_text(each))}
    return {name: sizes_value(for_each_axis(as_sizes(each), count, name)) for name, each in numbers.items()}


def _may_be_text(value: Value) -> bool:
    return value is ANY or kit.scalar_kind(value) is str


def _fields(
    count: int, channels: tuple[Size, Size], groups: Size, dtype: Value, bias: Value, **options: Value
) -> Fields:
    """`channels` are those of the first and the second axis of the weight."""
    for size in channels:
        if kit.equal(size % groups, 0) is False:
            raise refuse(f"{size} channels cannot be divided into {groups} groups", size, groups)
    kernel = for_each_axis(as_sizes(options["kernel_size"]), count, "the kernel")
    outputs = channels[1] if "output_padding" in options else channels[0]
    weight = parameter(dtype, channels[0], channels[1] // groups, *kernel)
    return as_tuples(count, **options) | {"weight": weight, "bias": parameter(dtype, outputs, present=bias)}


def _declare_convolutions(count: int) -> None:
    forward, transposed = _convolution(count), _transposed(count)
    op("F torch", f"conv{count}d")(forward)
    op("F torch", f"conv_transpose{count}d")(transposed)

    @layer(f"Conv{count}d", forward)
    def plain(
        in_channels: Size,
        out_channels: Size,
        kernel_size: Value,
        stride: Value = _ONE,
        padding: Value = _ZERO,
        dilation: Value = _ONE,
        groups: Size = 1,
        bias: Value = TRUE,
        padding_mode: Value = Const("zeros"),
        device: Value = NONE,
        dtype: Value = NONE,
    ) -> Fields:
        if padding is Const("same") and any(kit.equal(step, 1) is False for step in as_sizes(stride) or ()):
            raise refuse("padding='same' needs a stride of 1", code="value")
        options = {"kernel_size": kernel_size, "stride": stride, "padding": padding, "dilation": dilation}
        return _fields(count, (out_channels, in_channels), groups, dtype, bias, **options)

    @layer(f"ConvTranspose{count}d", transposed)
    def transposing(
        in_channels: Size,
        out_channels: Size,
        kernel_size: Value,
        stride: Value = _ONE,
        padding: Value = _ZERO,
        output_padding: Value = _ZERO,
        groups: Size = 1,
        bias: Value = TRUE,
        dilation: Value = _ONE,
        padding_mode: Value = Const("zeros"),
        device: Value = NONE,
        dtype: Value = NONE,
    ) -> Fields:
        options = {"kernel_size": kernel_size, "stride": stride, "padding": padding, "dilation": dilation}
        return _fields(
            count, (in_channels, out_channels), groups, dtype, bias, output_padding=output_padding, **options
        )

    layer(f"LazyConv{count}d", forward, f"Conv{count}d", lazy=True)(plain)
    layer(f"LazyConvTranspose{count}d", transposed, f"ConvTranspose{count}d", lazy=True)(transposing)


def _pooled(input: Tensor, space_for: Callable[[Sizes], Sequence[Size]], count: int, indices: bool = False) -> Value:
    def pool(input: Ranked) -> Value:
        result = tensor(input.dtype, (*input.shape[:-count], *space_for(input.shape[-count:])), strides.kept(input))
        return kit.tuple_of(result, with_dtype(result, I64)) if indices else result

    return with_or_without_batch(input, count, pool)


def _declare_pools(count: int) -> None:
    def max_pool(
        input: Tensor,
        kernel_size: Shape,
        stride: Value = NONE,
        padding: Shape = (0,),
        dilation: Shape = (1,),
        ceil_mode: bool = False,
        return_indices: bool = False,
    ) -> Value:
        given = (
            kernel_size,
            kernel_size if stride is NONE or as_sizes(stride) == () else as_sizes(stride),
            padding,
            dilation,
        )
        kernel, steps, pads, gaps = (for_each_axis(each, count, "an option") for each in given)
        if any(kit.less(d * (k - 1) + 1, 2 * pad) for k, pad, d in zip(kernel, pads, gaps)):
            raise refuse("the padding must be at most half of the kernel", code="value")
        # With `ceil_mode` a last window may reach further, if it starts before the padding.
        reach = [
            kit.minimum(s - 1, d * (k - 1) - pad) if ceil_mode else 0 for k, s, pad, d in zip(kernel, steps, pads, gaps)
        ]
        both = tuple(2 * pad + more for pad, more in zip(pads, reach))
        return _pooled(input, lambda space: window_counts(space, kernel, steps, both, gaps), count, return_indices)

    def avg_pool(
        input: Tensor,
        kernel_size: Shape,
        stride: Value = NONE,
        padding: Shape = (0,),
        ceil_mode: bool = False,
        *more: Value,
        **named: Value,
    ) -> Value:
        return max_pool(input, kernel_size, stride, padding, ceil_mode=ceil_mode)

    def lp_pool(
        input: Tensor, norm_type: Value, kernel_size: Shape, stride: Value = NONE, ceil_mode: bool = False
    ) -> Value:
        return avg_pool(input, kernel_size, stride, ceil_mode=ceil_mode)

    def adaptive(input: Tensor, output_size: Value, return_indices: bool = False) -> Value:
        def wanted(space: Sizes) -> Sequence[Size]:
            if isinstance(output_size, Items) and len(output_size.items) == count:
                return [old if new is NONE else kit.as_size(new) for old, new in zip(space, output_size.items)]
            return for_each_axis(as_sizes(output_size), count, "the output size")

        if not return_indices and len(input.shape or ()) > count + 2 and set(wanted((0,) * count)) == {1}:
            return tensor(input.dtype, (*as_ranked(input).shape[:-count], *[1] * count))  # this is only a mean
        return _pooled(input, wanted, count, return_indices)

    def unpool(
        input: Tensor,
        indices: Tensor,
        output_size: Value = NONE,
        *,
        kernel_size: Shape,
        stride: Value = NONE,
        padding: Shape = (0,),
    ) -> Value:
        same_shape(input.shape, indices.shape, "the input and the indices")
        given = (kernel_size, kernel_size if stride is NONE else as_sizes(stride), padding)
        options = [for_each_axis(each, count, "an option") for each in given]

        def spread(space: Sizes) -> Sequence[Size]:
            return _asked_for(output_size, [(size - 1) * s - 2 * pad + k for size, k, s, pad in zip(space, *options)])

        return _pooled(input.with_shape(input.shape), spread, count)

    def strided(kernel_size: Value, stride: Value) -> Fields:
        return {"stride": kernel_size if stride is NONE else stride}

    op("F torch", f"max_pool{count}d")(max_pool)
    op("F", f"avg_pool{count}d")(avg_pool)
    op("F", f"lp_pool{count}d")(lp_pool)
    op("F", f"max_unpool{count}d")(
        lambda input, indices, kernel_size, stride=NONE, padding=_ZERO, output_size=NONE: apply(
            unpool, input, indices, output_size, kernel_size=kernel_size, stride=stride, padding=padding
        )
    )
    op("F", f"adaptive_avg_pool{count}d adaptive_max_pool{count}d")(adaptive)
    layer(f"MaxPool{count}d", max_pool)(
        lambda kernel_size, stride=NONE, padding=_ZERO, dilation=_ONE, return_indices=FALSE, ceil_mode=FALSE: strided(
            kernel_size, stride
        )
    )

    @layer(f"AvgPool{count}d", avg_pool)
    def averaging(
        kernel_size: Value,
        stride: Value = NONE,
        padding: Value = _ZERO,
        ceil_mode: Value = FALSE,
        *more: Value,
        **named: Value,
    ) -> Fields:
        fields = strided(kernel_size, stride)
        return fields if count > 1 else as_tuples(1, kernel_size=kernel_size, padding=padding, **fields)

    layer(f"LPPool{count}d", lp_pool)(lambda norm_type, kernel_size, stride=NONE, ceil_mode=FALSE: {})
    layer(f"AdaptiveAvgPool{count}d AdaptiveMaxPool{count}d", adaptive)(lambda output_size, return_indices=FALSE: {})

    @layer(f"MaxUnpool{count}d", unpool)
    def unpooling(kernel_size: Value, stride: Value = NONE, padding: Value = _ZERO) -> Fields:
        return as_tuples(count, kernel_size=kernel_size, padding=padding, **strided(kernel_size, stride))


for _count in (1, 2, 3):
    _declare_convolutions(_count)
    _declare_pools(_count)
