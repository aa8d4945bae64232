"""Activations and dropout, which keep the shape of their input."""

from __future__ import annotations

from anfer import kit
from anfer.kit import FALSE, NONE, Const, Size, Tensor, Value
from anfer.libraries.torch import dtypes, strides
from anfer.libraries.torch.declaring import op
from anfer.libraries.torch.nn.layers import layer, parameter, stateless
from anfer.libraries.torch.nn.linear import need_size
from anfer.libraries.torch.nn.module import Fields
from anfer.libraries.torch.tensors import pointwise, reductions
from anfer.libraries.torch.values import Ranked, at_least, axis, refuse, replaced, tensor


@op("F", "relu relu_ relu6 hardtanh hardtanh_ threshold threshold_")
def any_kind(input: Tensor, *options: Value, **named: Value) -> Tensor:
    """In place it keeps every layout, and otherwise that without gaps."""
    return tensor(input.dtype, input.shape, strides.kept(input))


@op("F", "elu elu_ selu celu gelu silu mish leaky_relu leaky_relu_ rrelu softplus logsigmoid hardswish hardsigmoid")
@op("F", "hardshrink softshrink gumbel_softmax")
@op("torch", "selu celu")
def activation(input: Tensor, *options: Value, **named: Value) -> Tensor:
    dtypes.need_kind(input, "fc")
    return any_kind(input)


op("F", "softsign tanhshrink")(pointwise.floating)
op("F", "dropout dropout1d dropout2d dropout3d alpha_dropout feature_alpha_dropout")(any_kind)
op("torch", "dropout")(any_kind)
layer("ReLU Hardtanh Threshold", any_kind)(stateless)
layer("ReLU6", any_kind, "Hardtanh")(stateless)
layer("ELU SELU CELU GELU SiLU Mish LeakyReLU RReLU Softplus LogSigmoid Hardswish Hardsigmoid", activation)(stateless)
layer("Hardshrink Softshrink Softmax2d", activation)(stateless)
layer("Sigmoid Tanh Softsign Tanhshrink", pointwise.floating)(stateless)
layer("Dropout Dropout1d Dropout2d Dropout3d AlphaDropout FeatureAlphaDropout", any_kind)(
    lambda p=Const(0.5), inplace=FALSE: {}
)


@op("F", "softmax log_softmax softmin")
def softmax(input: Tensor, dim: Size | None = None, _stacklevel: Value = NONE, dtype: Value = NONE) -> Tensor:
    return reductions.softmax(input, dim, dtype)


layer("Softmax LogSoftmax Softmin", softmax)(lambda dim=NONE: {})


@op("F")
def glu(input: Ranked, dim: int = -1) -> Tensor:
    size = at_least(input, 1)[at := axis(dim, len(input.shape))]
    if kit.equal(size % 2, 0) is False:
        raise refuse(f"an axis of {size} cannot be cut into two halves", size)
    return tensor(input.dtype, replaced(input.shape, at, size // 2))


layer("GLU", glu)(lambda dim=Const(-1): {})


@op("F torch")
def prelu(input: Tensor, weight: Ranked) -> Tensor:
    if len(input.shape or ()) > 1 and kit.equal(count := kit.product(weight.shape), 1) is False:
        need_size(input, 1, count, "channels")
    return tensor(dtypes.need_same(input, weight, "the input and the weight"), input.shape, strides.kept(input))


@layer("PReLU", prelu)
def _prelu(num_parameters: Size = 1, init: Value = Const(0.25), device: Value = NONE, dtype: Value = NONE) -> Fields:
    return {"weight": parameter(dtype, num_parameters)}
