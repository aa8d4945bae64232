"""The operations of einops as modules of PyTorch."""

from typing import Any

from anfer import kit
from anfer.libraries.einops.operations import einops
from anfer.libraries.torch.nn.module import Module

layers = kit.Library("einops.layers.torch")
_rearrange, _reduce = einops.members["rearrange"], einops.members["reduce"]


@layers.code()
@kit.extensible
class Rearrange(Module):
    def __init__(self, pattern: Any, **axes_lengths: Any) -> None:
        Module.__init__(self)
        self.pattern, self.axes_lengths = pattern, axes_lengths

    def forward(self, input: Any) -> Any:
        return _rearrange(input, self.pattern, **self.axes_lengths)


@layers.code()
@kit.extensible
class Reduce(Module):
    def __init__(self, pattern: Any, reduction: Any, **axes_lengths: Any) -> None:
        Module.__init__(self)
        self.pattern, self.reduction, self.axes_lengths = pattern, reduction, axes_lengths

    def forward(self, input: Any) -> Any:
        return _reduce(input, self.pattern, self.reduction, **self.axes_lengths)
