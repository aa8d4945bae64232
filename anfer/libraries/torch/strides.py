"""Where a tensor's elements lie in memory, as far as that decides whether `view` fails.

A wrong layout would give false errors, so a rule claims one only where PyTorch promises it on every device.
"""

from __future__ import annotations

import itertools
import operator
from collections.abc import Sequence

from anfer import kit
from anfer.kit import Size, Tensor
from anfer.libraries.torch.values import Ranked, Sizes, tensor


def row_major(shape: Sequence[Size]) -> Sizes:
    return tuple(itertools.accumulate([1, *shape[:0:-1]], operator.mul))[::-1] if shape else ()


def spelt_out(input: Ranked) -> Sizes | None:
    return row_major(input.shape) if input.strides == () else input.strides


def view_of(input: Ranked, shape: Sequence[Size], sources: Sequence[int | None], steps: Sizes = ()) -> Ranked:
    """Each new axis runs along a source axis of the input, with a step. One that has no source repeats elements."""
    if (old := spelt_out(input)) is None:
        return tensor(input.dtype, shape)
    new = tuple(0 if at is None else old[at] * step for at, step in itertools.zip_longest(sources, steps, fillvalue=1))
    return tensor(input.dtype, shape, () if new == row_major(shape) else new)


def kept(*inputs: Tensor) -> Sizes | None:
    """The layout of a result that is row-major if its inputs are."""
    return () if all(each.strides == () for each in inputs) else None


def pointwise(shape: kit.Shape, *operands: Tensor) -> Sizes | None:
    """The result has no gaps, and its axes lie in the order of those of the first operand."""
    first = operands[0]
    if kept(*operands) == () or shape is None or first.shape != shape or not first.strides:
        return kept(*operands)
    if not all(isinstance(each, int) and each > 0 for each in first.strides) or len(set(first.strides)) < len(shape):
        return None
    order = sorted(range(len(shape)), key=first.strides.__getitem__, reverse=True)
    dense = row_major([shape[at] for at in order])
    return tuple(dense[order.index(at)] for at in range(len(shape)))


def unmergeable(input: Ranked, shape: Sizes) -> tuple[int, int] | None:
    """Two neighbouring axes that the new shape certainly merges, though one does not go on where the other ends."""
    if not input.strides or 0 in input.shape:
        return None
    cuts = [kit.product(shape[at:]) for at in range(1, len(shape))]
    longer = [at for at, size in enumerate(input.shape) if size != 1]
    for outer, inner in itertools.pairwise(longer):
        are_longer = kit.clash(input.shape[outer], 1) and kit.clash(input.shape[inner], 1)
        if are_longer and kit.clash(input.strides[outer], input.strides[inner] * input.shape[inner]):
            within = kit.product(input.shape[inner:])
            if all(kit.clash(cut, within) for cut in cuts):
                return outer, inner
    return None
