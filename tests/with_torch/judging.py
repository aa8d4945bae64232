"""Holding what anfer says of a call against what PyTorch does."""

import warnings

import torch

import anfer
from anfer import kit
from anfer.analysis.lattice.identities import substitute
from anfer.analysis.lattice.order import includes
from anfer.analysis.lattice.values import inside, map_leaves
from anfer.libraries.torch import strides
from anfer.libraries.torch.values import TORCH

RAISED = object()


def outcome(function, *args, **kwargs):
    try:
        with warnings.catch_warnings(action="ignore"):
            return function(*args, **kwargs)
    except Exception:
        return RAISED


def type_of(real):
    """With the strides, which the type of a live tensor has only if they are the usual ones."""
    if isinstance(real, tuple | list):
        return kit.Items(list if isinstance(real, list) else tuple, tuple(map(type_of, real)))
    found = anfer.const(real)
    if type(found) is kit.Tensor and found.strides is None:
        return kit.Tensor(found.dtype, found.shape, TORCH, (), real.stride())
    return found


def holds(inferred, real):
    """Whether the type is true of the real result."""
    if len(options := kit.members(inferred)) > 1:
        return any(holds(each, real) for each in options)
    if type(inferred) is kit.Items and isinstance(real, tuple | list):
        return len(inferred.items) == len(real) and all(map(holds, inferred.items, real))
    if type(inferred) is kit.Many and isinstance(real, tuple | list):
        return inferred.length in (kit.UNKNOWN, len(real)) and all(holds(inferred.item, each) for each in real)
    if type(inferred) is not kit.Tensor:
        return includes(inferred, anfer.const(real))
    if not isinstance(real, torch.Tensor):
        return kit.is_presumed_tensor(inferred)
    shape = inferred.shape
    if shape is None:
        shape = (kit.UNKNOWN,) * (real.ndim - len(inferred.last)) + inferred.last
    fits = len(shape) == real.ndim and all(size in (kit.UNKNOWN, true) for size, true in zip(shape, real.shape))
    fits &= inferred.dtype in (None, TORCH.type_of_live(torch.empty(0, dtype=real.dtype)).dtype)
    return fits and _has_layout(inferred, real)


def _has_layout(inferred, real):
    claimed = inferred.shape and real.numel() and strides.spelt_out(inferred)
    return not claimed or all(
        size == 1 or a in (b, kit.UNKNOWN) for size, a, b in zip(real.shape, claimed, real.stride())
    )


def is_exact(inferred):
    tensors = [part for part in inside(inferred) if type(part) is kit.Tensor]
    is_vague = kit.ANY in inside(inferred) or len(kit.members(inferred)) > 1
    return not is_vague and all(
        each.dtype and each.shape is not None and kit.UNKNOWN not in each.shape for each in tensors
    )


def blurred(value):
    """Other ways to know the same arguments: less well, and so with no more errors."""
    tensors = lambda change: map_leaves(value, lambda each: change(each) if type(each) is kit.Tensor else each)  # noqa: E731
    yield tensors(lambda each: each.with_shape(None))
    yield tensors(lambda each: each.with_shape((kit.UNKNOWN,) * len(each.shape)))
    yield tensors(lambda each: kit.Tensor(None, each.shape, TORCH))
    for at in range(len(value.parts)):
        for vague in (kit.ANY, kit.INT) if kit.scalar_kind(value.parts[at]) is int else (kit.ANY,):
            yield value.rebuild([vague if place == at else part for place, part in enumerate(value.parts)])


def named(value):
    """With a name for each size above 1 in the tensors, and the way back to the numbers."""
    names = {}

    def name(size):
        return names.setdefault(size, anfer.spec(f"f32[N{size}]").shape[0]) if size > 1 else size

    def renamed(each):
        return each.with_shape(tuple(map(name, each.shape))) if type(each) is kit.Tensor else each

    return map_leaves(value, renamed), lambda result: substitute(result, {f"N{size}": size for size in names})
