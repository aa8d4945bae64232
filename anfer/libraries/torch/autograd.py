"""Gradients that are asked for by name, and the user's code that PyTorch calls to get them."""

from __future__ import annotations

from typing import Any

from anfer import kit
from anfer.kit import NONE, Tensor, Value
from anfer.libraries.torch.declaring import op, torch
from anfer.libraries.torch.values import as_tensors, same_shape, tensor


@op("autograd")
def grad(
    outputs: Value,
    inputs: Value,
    grad_outputs: Value = NONE,
    retain_graph: Value = NONE,
    create_graph: Value = NONE,
    only_inputs: Value = NONE,
) -> Value:
    """`allow_unused` and `is_grads_batched` change the results, and are not described."""
    if type(outputs) is Tensor and type(grad_outputs) is Tensor:
        same_shape(outputs.shape, grad_outputs.shape, "the output and grad_outputs")
    is_single = type(inputs) is Tensor and not kit.is_presumed_tensor(inputs)
    given = as_tensors(kit.tuple_of(inputs) if is_single else inputs)
    return kit.tuple_of(*[tensor(each.dtype, each.shape) for each in given])


@kit.extensible
class Function:
    setup_context: Any = None
    forward: Any
    backward: Any = None

    @classmethod
    def apply(cls, *args: Any, **named: Any) -> Any:
        if cls.setup_context is not None:
            raise NotImplementedError
        return cls.forward(kit.unknown(cls.backward), *args, **named)


class LBFGS:
    """Unlike the other optimizers it needs a closure, which holds the whole training step."""

    def __init__(self, params: Any, *args: Any, **options: Any) -> None:
        pass

    def step(self, closure: Any) -> Any:
        loss = closure()
        while kit.maybe():
            closure()
        return loss

    def __getattr__(self, name: str) -> Any:
        return kit.unknown()


torch.members |= {"autograd.Function": Function, "optim.LBFGS": LBFGS}
