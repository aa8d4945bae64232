"""Linear layers, embeddings, and the layers that only rearrange."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from anfer import kit
from anfer.kit import (
    ANY,
    FALSE,
    NONE,
    TRUE,
    UNKNOWN,
    Const,
    Keywords,
    Node,
    RuleContext,
    Shape,
    Size,
    Tensor,
    Unknown,
    Value,
)
from anfer.libraries.torch import dtypes
from anfer.libraries.torch.declaring import op, torch
from anfer.libraries.torch.dtypes import I64
from anfer.libraries.torch.nn.layers import class_of_layer, described, layer, parameter
from anfer.libraries.torch.nn.module import Fields, Module, initialise
from anfer.libraries.torch.tensors import views
from anfer.libraries.torch.values import Ranked, as_ranked, at_least, dense, ending_in, need_rank, same_shape, tensor


def need_size(input: Tensor, at: int, wanted: Size, what: str) -> Size:
    """An axis of a layer's input must have the size that the layer was made for."""
    if input.shape is None:
        return wanted
    size = at_least(as_ranked(input), at + 1 if at >= 0 else -at)[at]
    if size == wanted:
        return size
    return kit.same_size(
        size, wanted, f"it takes {wanted} {what}, but the input {kit.show_shape(input.shape)} has {size}"
    )


@op("F")
def linear(input: Tensor, weight: Ranked, bias: Tensor | None = None) -> Tensor:
    need_rank(weight, 1, 2, what="the weight")
    need_size(input, -1, weight.shape[-1], "features")
    dtype, outputs = dtypes.need_same(input, weight, "the input and the weight"), weight.shape[:-1]
    if input.shape is None:
        return ending_in(dtype, *outputs)
    shape = (*input.shape[:-1], *outputs)
    kit.check_fits(bias.shape if bias else None, shape, "the result, to which the bias is added")
    return dense(dtype, shape)


@layer("LazyLinear", linear, "Linear", lazy=True)
@layer("Linear", linear)
def _linear(
    in_features: Size, out_features: Size, bias: Value = TRUE, device: Value = NONE, dtype: Value = NONE
) -> Fields:
    return {"weight": parameter(dtype, out_features, in_features), "bias": parameter(dtype, out_features, present=bias)}


torch.members["nn.modules.linear.NonDynamicallyQuantizableLinear"] = class_of_layer("Linear")  # within attention


@op("F")
def bilinear(input1: Tensor, input2: Tensor, weight: Ranked, bias: Tensor | None = None) -> Tensor:
    need_rank(weight, 3, what="the weight")
    need_size(input1, -1, weight.shape[1], "features first")
    need_size(input2, -1, weight.shape[2], "features second")
    batch = same_shape(input1.shape and input1.shape[:-1], input2.shape and input2.shape[:-1], "the batches")
    return (
        ending_in(weight.dtype, weight.shape[0]) if batch is None else tensor(weight.dtype, (*batch, weight.shape[0]))
    )


@layer("Bilinear", bilinear)
def _bilinear(
    in1_features: Size,
    in2_features: Size,
    out_features: Size,
    bias: Value = TRUE,
    device: Value = NONE,
    dtype: Value = NONE,
) -> Fields:
    weight = parameter(dtype, out_features, in1_features, in2_features)
    return {"weight": weight, "bias": parameter(dtype, out_features, present=bias)}


@op("F")
def embedding(input: Tensor, weight: Ranked, *options: Value, **named: Value) -> Tensor:
    need_rank(weight, 2, what="the weight")
    dtypes.need_index(input, "the input of an embedding")
    if input.shape is None:
        return ending_in(weight.dtype, weight.shape[1])
    return dense(weight.dtype, (*input.shape, weight.shape[1]))


def _embedding_bag(
    input: Tensor, offsets: Tensor | None = None, *more: Value, weight: Ranked, include_last_offset: bool
) -> Tensor:
    dtypes.need_index(input, "the input of an embedding")
    bags = (offsets or input).shape or (UNKNOWN,)
    return tensor(weight.dtype, (bags[0] - bool(offsets and include_last_offset), weight.shape[1]))


@layer("Embedding", embedding)
def _embedding(
    num_embeddings: Size,
    embedding_dim: Size,
    padding_idx: Value = NONE,
    *options: Value,
    dtype: Value = NONE,
    **named: Value,
) -> Fields:
    given = named.get("_weight", NONE)
    return {"weight": parameter(dtype if given is NONE else ANY, num_embeddings, embedding_dim)}


@layer("EmbeddingBag", _embedding_bag)
def _bag(
    num_embeddings: Size,
    embedding_dim: Size,
    *,
    include_last_offset: Value = FALSE,
    dtype: Value = NONE,
    **named: Value,
) -> Fields:
    return _embedding(num_embeddings, embedding_dim, dtype=dtype, **named)


def _from_pretrained(cls: Any, embeddings: Any, *args: Any, **options: Any) -> Any:
    rows, columns = embeddings.shape
    return cls(rows, columns, dtype=embeddings.dtype)


class_of_layer("Embedding").from_pretrained = classmethod(_from_pretrained)


@op("F")
def one_hot(input: Tensor, num_classes: Size = -1) -> Tensor:
    dtypes.need_index(input, "the input of one_hot", (I64,))
    count = num_classes if kit.less(num_classes, 0) is False else UNKNOWN
    return ending_in(I64, count) if input.shape is None else dense(I64, (*input.shape, count))


@described
class Identity(Module):
    __init__ = kit.intrinsic(lambda context, self, *args, **named: initialise(context, self), "__init__")

    @kit.elaboration
    def forward(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Node:
        if len(args) != 2:
            raise Unknown("Identity takes one input")
        return args[1]


layer("Flatten", views.flatten)(lambda start_dim=Const(1), end_dim=Const(-1): {})


def _unflatten(input: Ranked, dim: int, unflattened_size: Shape) -> Tensor:
    return views.unflatten(input, dim, unflattened_size)


layer("Unflatten", _unflatten)(lambda dim, unflattened_size: {})
