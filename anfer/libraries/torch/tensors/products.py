"""Products of vectors and matrices."""

from __future__ import annotations

from typing import Any

import numpy as np

from anfer import kit
from anfer.kit import NONE, UNKNOWN, Array, Const, Items, Many, Tensor, Unknown, Value
from anfer.libraries.torch import dtypes, strides
from anfer.libraries.torch.declaring import Rule, op
from anfer.libraries.torch.values import (
    Ranked,
    as_ranked,
    as_tensor,
    as_tensors,
    at_least,
    dense,
    ending_in,
    need_rank,
    same_shape,
    shape_by_numpy,
    tensor,
)


@op("torch Tensor linalg")
@op("Tensor", "__matmul__")
def matmul(input: Value, other: Value) -> Tensor:
    if Array in (type(input), type(other)):
        raise Unknown("a tensor is multiplied with an array of NumPy's")
    a, b = as_tensor(input), as_tensor(other)
    shape, dtype = kit.matrix_product_shape(a.shape, b.shape), dtypes.need_same(a, b)
    if shape is None and len(b.shape or ()) > 1:
        return ending_in(dtype, as_ranked(b).shape[-1])
    return tensor(dtype, shape, strides.kept(a, b))


def _product(a: Tensor, b: Tensor, ranks: tuple[int, int]) -> Tensor:
    """Of operands that must have these ranks, and do not broadcast."""
    for operand, rank, role in zip((a, b), ranks, ("first", "second")):
        need_rank(operand, rank, what=f"the {role} operand")
    left, right = ((UNKNOWN,) * rank if each.shape is None else each.shape for each, rank in zip((a, b), ranks))
    batch = same_shape(left[:-2], right[:-2], "the batches") or ()
    shape = kit.matrix_product_shape((*batch, *left[-2:]), (*batch, *right[-2:]))
    return dense(dtypes.need_same(a, b), shape)


@op("torch Tensor")
def mm(input: Tensor, mat2: Tensor) -> Tensor:
    return _product(input, mat2, (2, 2))


@op("torch Tensor")
def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    return _product(input, mat2, (3, 3))


@op("torch Tensor")
def mv(input: Tensor, vec: Tensor) -> Tensor:
    return _product(input, vec, (2, 1))


@op("torch Tensor", "dot vdot")
def dot(input: Tensor, tensor: Tensor) -> Tensor:
    return _product(input, tensor, (1, 1))


def _added_to(ranks: tuple[int, int]) -> Rule:
    def rule(input: Tensor, first: Tensor, second: Tensor, *, beta: Value = NONE, alpha: Value = NONE) -> Tensor:
        product = _product(first, second, ranks)
        kit.check_fits(input.shape, product.shape, "the product")
        return product.with_shape(product.shape)

    return rule


for _name, _ranks in {"addmm": (2, 2), "baddbmm": (3, 3), "addmv": (2, 1)}.items():
    op("torch Tensor Tensor_", _name)(_added_to(_ranks))


@op("torch Tensor", "outer ger")
def outer(input: Tensor, vec2: Tensor) -> Tensor:
    for each in (input, vec2):
        need_rank(each, 1, what="each operand")
    return tensor(dtypes.common((input, vec2)), [(each.shape or (UNKNOWN,))[0] for each in (input, vec2)])


def _like_numpy(function: Any) -> Rule:
    def rule(input: Ranked, other: Ranked) -> Tensor:
        return tensor(dtypes.common((input, other)), shape_by_numpy(function, input, other))

    return rule


op("torch Tensor", "inner")(_like_numpy(np.inner))
op("torch Tensor", "kron")(_like_numpy(np.kron))


@op("torch")
def tensordot(a: Ranked, b: Ranked, dims: Value = Const(2)) -> Tensor:
    """PyTorch lets a summed axis of size 1 broadcast."""
    shape = None if 1 in (*a.shape, *b.shape) else shape_by_numpy(np.tensordot, a, b, dims)
    return tensor(dtypes.need_same(a, b), shape)


@op("torch")
def einsum(equation: str, *operands: Value) -> Tensor:
    is_listed = len(operands) == 1 and isinstance(operands[0], Items | Many)
    given = as_tensors(operands[0] if is_listed else kit.tuple_of(*operands))
    inputs, arrow, output = equation.replace(" ", "").partition("->")
    if not given or (arrow and "..." in inputs and "..." not in output):  # PyTorch sums those axes, and NumPy refuses
        return tensor(None, None)
    return tensor(dtypes.common(given), shape_by_numpy(np.einsum, Const(inputs + arrow + output), *given))


@op("torch Tensor linalg")
def cross(input: Tensor, other: Tensor, dim: Value = NONE) -> Tensor:
    return tensor(dtypes.need_same(input, other), kit.broadcast(input.shape, other.shape))


@op("torch")
def cdist(x1: Ranked, x2: Ranked, p: Value = NONE, compute_mode: Value = NONE) -> Tensor:
    *batch, rows, width = at_least(x2, 2, "each operand")
    at_least(x1, 2, "each operand")
    return tensor(dtypes.need_same(x1, x2), kit.matrix_product_shape(x1.shape, (*batch, width, rows), "cdist"))


@op("torch Tensor")
def trace(input: Tensor) -> Tensor:
    need_rank(input, 2)
    return tensor(dtypes.summed(input.dtype), ())
