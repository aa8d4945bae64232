"""All that is described of `torch`. Importing a file declares its members."""

# ruff: noqa: F401
from anfer.libraries.torch import autograd, data, distributions, live, modes
from anfer.libraries.torch.declaring import torch
from anfer.libraries.torch.nn import (
    activations,
    attention,
    containers,
    convolution,
    linear,
    losses,
    normalization,
    recurrent,
    resampling,
    transformers,
)
from anfer.libraries.torch.tensors import (
    algebra,
    attributes,
    creation,
    indexing,
    joining,
    pointwise,
    products,
    reductions,
    views,
)
