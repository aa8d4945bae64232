"""Joining tensors, and splitting one."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from anfer import kit
from anfer.kit import NONE, UNKNOWN, Const, Fault, Items, Many, Size, Tensor, Unknown, Value
from anfer.libraries.torch import dtypes, strides
from anfer.libraries.torch.declaring import Rule, op
from anfer.libraries.torch.values import (
    PRESUMED,
    Ranked,
    as_numpy,
    as_ranked,
    as_tensor,
    as_tensors,
    at_least,
    axis,
    in_some_case,
    need_rank,
    refuse,
    replaced,
    same_shape,
    shape_by_numpy,
    tensor,
)

_CASES = 16  # combinations of the union members among the tensors that are joined
_PIECES = 64  # that are typed one by one


def _lists(tensors: Value) -> list[tuple[list[Tensor], Size]]:
    """What the sequence may be: its tensors, and how often they are there."""
    if type(tensors) is Tensor and tensors.dtype:
        raise Fault(TypeError, "type", "a list or a tuple of tensors is needed, not one tensor")
    if isinstance(tensors, Many):
        options = [as_tensor(each) for each in kit.members(tensors.item)] or [PRESUMED]
        return [([_merged(options)], tensors.length)]
    if not isinstance(tensors, Items):
        return [([PRESUMED], UNKNOWN)]
    if not tensors.items:
        raise refuse("there are no tensors to join", code="value")
    each = [
        [as_tensor(part) for part in kit.members(item) if part is not NONE or item is NONE] for item in tensors.items
    ]
    if math.prod(map(len, each)) > _CASES:
        each = [[_merged(options)] for options in each]
    return [(list(case), 1) for case in itertools.product(*each)]


def _merged(options: Sequence[Tensor]) -> Tensor:
    dtype = options[0].dtype if len({each.dtype for each in options}) == 1 else None
    shapes = [each.shape for each in options if each.shape is not None]
    if len(shapes) < len(options) or len(set(map(len, shapes))) > 1:
        return tensor(dtype, None)
    return tensor(dtype, [sizes[0] if len(set(sizes)) == 1 else UNKNOWN for sizes in zip(*shapes)])


def _in_each_case(tensors: Value, join: Callable[[list[Tensor], Size], Tensor]) -> Value:
    return in_some_case(lambda case: join(*case), _lists(tensors))


def _concatenated(parts: list[Tensor], count: Size, dim: int) -> Tensor:
    """An empty vector is skipped, whatever the rank of the others."""
    has_matrix = any(len(each.shape or ()) > 1 for each in parts)
    vectors = [each for each in parts if has_matrix and len(each.shape or ()) == 1]
    empty = [each for each in vectors if not kit.clash(as_ranked(each).shape[0], 0)]
    dtype, filled = dtypes.common(parts), [each for each in parts if each.shape != (0,) and each not in empty] or parts
    if not (shapes := [each.shape for each in filled if each.shape is not None]):
        return tensor(dtype, None)
    if () in shapes:
        raise refuse("a tensor without axes cannot be concatenated; use stack")
    at = axis(dim, len(shapes[0]))
    merged = kit.joinable(shapes, at)
    total = sum(shape[at] for shape in shapes) * count if len(shapes) == len(filled) else UNKNOWN
    return tensor(dtype, replaced(merged, at, total), strides.kept(*parts))


@op("torch", "cat concat concatenate")
def cat(tensors: Value, dim: int = 0) -> Value:
    return _in_each_case(tensors, lambda parts, count: _concatenated(parts, count, dim))


@op("torch")
def stack(tensors: Value, dim: int = 0) -> Value:
    def stacked(parts: list[Tensor], count: Size) -> Tensor:
        shape = functools.reduce(lambda a, b: same_shape(a, b, "stacked tensors"), [each.shape for each in parts])
        if shape is None:
            return tensor(dtypes.common(parts), None)
        at = axis(dim, len(shape) + 1)
        return tensor(dtypes.common(parts), [*shape[:at], count * len(parts), *shape[at:]], strides.kept(*parts))

    return _in_each_case(tensors, stacked)


def _like_numpy(function: Any) -> Rule:
    def joined(parts: list[Tensor], count: Size) -> Tensor:
        arrays = kit.tuple_of(*map(as_numpy, parts)) if count == 1 else Many(tuple, as_numpy(parts[0]), count)
        return tensor(dtypes.common(parts), shape_by_numpy(function, arrays))

    return lambda tensors: _in_each_case(tensors, joined)


for _name in ("hstack", "vstack", "dstack", "column_stack"):
    op("torch", _name)(_like_numpy(getattr(np, _name)))


@op("torch")
def meshgrid(*tensors: Value, indexing: str | None = None) -> Value:
    given = as_tensors(tensors[0] if len(tensors) == 1 and type(tensors[0]) is not Tensor else kit.tuple_of(*tensors))
    for each in given:
        need_rank(each, 0, 1)
    shape = [UNKNOWN if each.shape is None else kit.product(each.shape) for each in given]
    shape[:2] = shape[1::-1] if indexing == "xy" else shape[:2]
    return kit.tuple_of(*[tensor(each.dtype, shape) for each in given])


def _pieces(input: Ranked, at: int, lengths: Sequence[Size]) -> Value:
    sources = range(len(input.shape))
    return kit.tuple_of(*[strides.view_of(input, replaced(input.shape, at, length), sources) for length in lengths])


def _cut(input: Ranked, at: int, length: Size) -> Value:
    """Into pieces of one length, of which the last may be shorter."""
    size = input.shape[at]
    count = (size + length - 1) // length if size % length != 0 else size // length
    if isinstance(count, int) and 0 < count <= _PIECES:
        return _pieces(input, at, [*[length] * (count - 1), size - length * (count - 1)])
    return Many(tuple, tensor(input.dtype, replaced(input.shape, at, length if size % length == 0 else UNKNOWN)))


@op("torch Tensor", "split split_with_sizes")
def split(tensor: Tensor, split_size_or_sections: Value = NONE, dim: int = 0, *, split_size: Value = NONE) -> Value:
    sections = split_size if split_size_or_sections is NONE else split_size_or_sections
    if kit.scalar_kind(sections) is str or sections is NONE:
        raise Unknown("a text is split")
    if tensor.shape is None:
        piece = tensor.with_shape(None)
        return kit.tuple_of(*[piece] * len(sections.items)) if isinstance(sections, Items) else Many(tuple, piece)
    input, at = as_ranked(tensor), axis(dim, len(tensor.shape))
    at_least(input, 1)
    if (length := kit.size_of(sections)) is not None:
        return _cut(input, at, length)
    if (lengths := kit.as_sizes(sections)) is None:
        return _cut(input, at, UNKNOWN)
    total, size = sum(lengths), input.shape[at]
    kit.same_size(total, size, f"the sections {kit.show_shape(lengths)} add up to {total}, but the axis has {size}")
    return _pieces(input, at, lengths)


@op("torch Tensor")
def chunk(input: Tensor, chunks: Size, dim: int = 0) -> Value:
    """A short axis gives fewer pieces, so their number is certain only if they are all alike."""
    if input.shape is None:
        return Many(tuple, input.with_shape(None))
    at = axis(dim, len(at_least(as_ranked(input), 1)))
    size = input.shape[at]
    if isinstance(chunks, int) and 0 < chunks <= _PIECES and size % chunks == 0:
        return _pieces(as_ranked(input), at, [size // chunks] * chunks)
    return _cut(as_ranked(input), at, (size + chunks - 1) // chunks if isinstance(size, int) else UNKNOWN)


@op("torch Tensor")
def tensor_split(input: Ranked, indices_or_sections: Value, dim: int = 0) -> Value:
    at = axis(dim, len(at_least(input, 1)))
    pieces = kit.numpy_type(np.array_split, as_numpy(input), indices_or_sections, Const(at))
    if not isinstance(pieces, Items):
        return _cut(input, at, UNKNOWN)
    return kit.tuple_of(*[tensor(input.dtype, getattr(each, "shape", None)) for each in pieces.items])


@op("torch Tensor")
def unbind(input: Tensor, dim: int = 0) -> Value:
    if input.shape is None:
        return Many(tuple, input.with_shape(None))
    at = axis(dim, len(at_least(as_ranked(input), 1)))
    others = [each for each in range(len(input.shape)) if each != at]
    piece, count = strides.view_of(as_ranked(input), replaced(input.shape, at), others), input.shape[at]
    return kit.tuple_of(*[piece] * count) if isinstance(count, int) and count <= 8 else Many(tuple, piece, count)


op("Tensor", "__iter__")(unbind)
