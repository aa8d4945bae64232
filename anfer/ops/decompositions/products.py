"""Products. Each sum over shared axes becomes one matrix product."""

import math
from collections.abc import Hashable, Sequence
from functools import reduce
from typing import Any

from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.values import Value
from anfer.analysis.reporting.faults import Unknown
from anfer.ops import array
from anfer.ops.array.declaring import as_size
from anfer.ops.array.tracing import decomposes, rank_of, shape_of, type_of
from anfer.ops.decompositions.common import (
    as_numpy,
    axes_of,
    converted,
    dtype_for,
    fixed,
    flat,
    like,
    listed,
    moved,
    part,
    reshaped,
    summable,
    transposed,
    with_axes,
    with_rank,
    without_axes,
)
from anfer.ops.decompositions.elementwise import conjugate
from anfer.ops.numpy.algebra import einsum
from anfer.ops.originals import np

Labels = Sequence[Hashable]  # one for each axis


def on_matrices(operation: Any, a: Any, b: Any) -> Any:
    """A vector on the left counts as a row, and one on the right as a column."""
    is_row, is_column = rank_of(a) == 1, rank_of(b) == 1
    result = operation(with_axes(a, [0] * is_row), with_axes(b, [1] * is_column))
    return without_axes(result, [rank_of(result) - 2] * is_row + [rank_of(result) - 1] * is_column)


def _factors(out: Value, *operands: Any) -> list[Any]:
    return [converted(converted(x, dtype_for(out)), summable(dtype_for(out))) for x in operands]


def _contracted(a: Any, left: Labels, b: Any, right: Labels, kept: Labels) -> tuple[Any, Labels]:
    """The product and its labels. It sums over those that both factors have and that are not `kept`."""
    size = dict(zip([*left, *right], [*shape_of(a), *shape_of(b)]))
    batch, summed = ([each for each in left if each in right and (each in kept) is keeps] for keeps in (True, False))
    rows, columns = [each for each in left if each not in right], [each for each in right if each not in left]

    def matrices(x: Any, labels: Labels, *groups: Labels) -> Any:
        x = transposed(x, [labels.index(each) for group in (batch, *groups) for each in group])
        merged = [
            math.prod(shape_of(x)[len(batch) :][: len(groups[0])]),
            math.prod(shape_of(x)[len(batch) + len(groups[0]) :]),
        ]
        return reshaped(x, [*shape_of(x)[: len(batch)], *merged])

    product = (array.matmul if summed else array.multiply)(
        matrices(a, left, rows, summed), matrices(b, right, summed, columns)
    )
    return reshaped(product, [size[each] for each in (*batch, *rows, *columns)]), [*batch, *rows, *columns]


@decomposes(np.matmul, np.linalg.matmul)
def _(out: Value, x1: Any, x2: Any, dtype: Any = None) -> Any:
    return on_matrices(array.matmul, *_factors(out, x1, x2))


@decomposes(np.tensordot)
def _tensordot(out: Value, a: Any, b: Any, axes: Any = 2) -> Any:
    (a, b), axes = _factors(out, a, b), fixed(axes, "an axis")
    mine, theirs = (tuple(range(-axes, 0)), tuple(range(axes))) if isinstance(axes, int) else axes
    shared = dict(zip(axes_of(theirs, rank_of(b)), axes_of(mine, rank_of(a))))
    return _contracted(a, range(rank_of(a)), b, [shared.get(at, ~at) for at in range(rank_of(b))], ())[0]


@decomposes(np.dot)
def _(out: Value, a: Any, b: Any) -> Any:
    a, b = _factors(out, a, b)
    if not (rank_of(a) and rank_of(b)):
        return array.multiply(a, b)
    return on_matrices(array.matmul, a, b) if rank_of(b) <= 2 else _tensordot(out, a, b, (-1, -2))


@decomposes(np.inner)
def _(out: Value, a: Any, b: Any) -> Any:
    a, b = _factors(out, a, b)
    return _tensordot(out, a, b, (-1, -1)) if rank_of(a) and rank_of(b) else array.multiply(a, b)


@decomposes(np.vdot)
def _(out: Value, a: Any, b: Any) -> Any:
    a, b = map(flat, _factors(out, a, b))
    return on_matrices(array.matmul, conjugate(a), b)


@decomposes(np.vecdot)
def _(out: Value, x1: Any, x2: Any, axis: Any = -1) -> Any:
    a, b = (moved(x, fixed(axis, "an axis"), -1) for x in _factors(out, x1, x2))
    return array.reduce_sum(product := array.multiply(conjugate(a), b), (rank_of(product) - 1,))


@decomposes(np.outer)
def _(out: Value, a: Any, b: Any) -> Any:
    a, b = map(flat, _factors(out, a, b))
    return array.multiply(with_axes(a, [1]), b)


@decomposes(np.kron)
def _(out: Value, a: Any, b: Any) -> Any:
    factors = _factors(out, a, b)
    rank = max(map(rank_of, factors))
    a, b = (with_rank(x, rank) for x in factors)
    blocks = array.multiply(with_axes(a, range(1, 2 * rank, 2)), with_axes(b, range(0, 2 * rank, 2)))
    return reshaped(blocks, [mine * theirs for mine, theirs in zip(shape_of(a), shape_of(b))])


@decomposes(np.cross, np.linalg.cross)
def _(out: Value, a: Any, b: Any, axisa: Any = -1, axisb: Any = -1, axisc: Any = -1, axis: Any = None) -> Any:
    axisa, axisb, axisc = fixed((axisa, axisb, axisc) if axis is None else (axis,) * 3, "an axis")
    a, b = (as_numpy(moved(x, at, -1)) for x, at in zip(_factors(out, a, b), (axisa, axisb)))
    counts = fixed((a.shape[-1], b.shape[-1]), "a number of components")
    u, v = ([x[..., at] if at < count else 0 for at in range(3)] for x, count in zip((a, b), counts))
    components = [u[at - 2] * v[at - 1] - u[at - 1] * v[at - 2] for at in range(3)]
    return components[2] if counts == (2, 2) else moved(converted(components), 0, axisc)


@decomposes(np.einsum)
def _(out: Value, *operands: Any, optimize: Any = False, dtype: Any = None) -> Any:
    if not isinstance(operands[0], str):
        raise Unknown("einsum whose subscripts are not a constant string")
    arrays = _factors(out, *operands[1:])
    terms, output = einsum.parse(operands[0], len(arrays))
    spare = [rank_of(x) - len(term.replace("*", "")) for x, term in zip(arrays, terms)]
    labels, wanted = list(map(_labels, terms, spare)), _labels(output, max(spare))
    (x, own), *rest = _stretched([_diagonals(x, each) for x, each in zip(arrays, labels)])
    for at, (other, theirs) in enumerate(rest):
        later = [*wanted, *[label for _, each in rest[at + 1 :] for label in each]]
        x, own = _contracted(*_summed(x, own, [*later, *theirs]), *_summed(other, theirs, [*later, *own]), later)
    x, own = _summed(x, own, wanted)
    return transposed(x, [own.index(label) for label in wanted])


def _labels(term: str, spare: int) -> Labels:
    """The axes of an ellipsis are counted from its end, as they are in broadcasting."""
    head, star, tail = term.partition("*")
    return [*head, *range(-spare if star else 0, 0), *tail]


def _diagonals(x: Any, labels: Labels) -> tuple[Any, Labels]:
    for label in dict.fromkeys(labels):
        if len(axes := tuple(at for at, each in enumerate(labels) if each == label)) > 1:
            x = array.gather(x, (array.iota(shape_of(x)[axes[0]]),) * len(axes), axes)
            labels = [label, *[each for each in labels if each != label]]
    return x, labels


def _stretched(operands: Sequence[tuple[Any, Labels]]) -> list[tuple[Any, Labels]]:
    """An axis of size 1 is broadcast to the size that its label has elsewhere."""
    size: dict[Hashable, Any] = {}
    for x, labels in operands:
        for label, own in zip(labels, shape_of(x)):
            other = size.setdefault(label, own)
            size[label] = own if _is_same(own, other) else own + (own == 1) * (other - 1)
    shapes = [tuple(size[label] for label in labels) for _, labels in operands]
    return [
        (x if all(map(_is_same, shape_of(x), shape)) else array.broadcast(x, shape), labels)
        for (x, labels), shape in zip(operands, shapes)
    ]


def _is_same(a: Any, b: Any) -> bool:
    return a is b or bool(sizes.equal(as_size(type_of(a)), as_size(type_of(b))))


def _summed(x: Any, labels: Labels, kept: Labels) -> tuple[Any, Labels]:
    axes = tuple(at for at, label in enumerate(labels) if label not in kept)
    return array.reduce_sum(x, axes) if axes else x, [label for label in labels if label in kept]


def _slid(a: Any, kernel: Any, mode: Any, leans_left: Any) -> Any:
    """The full correlation, cut as the mode says. With `leans_left` an odd surplus is cut mostly from the right."""
    (n,), (m,) = shape_of(a), shape_of(kernel)
    padded = array.pad(a, like(a, 0), (m - 1,), (m - 1,))
    full = flat(array.convolution(with_rank(padded, 3), with_rank(kernel, 3), (1,), (1,), 1))
    if fixed(mode, "a mode") == "full":
        return full
    short, long = np.minimum(n, m), np.maximum(n, m)
    if mode == "valid":
        return part(full, 0, short - 1, long)
    if mode != "same":
        raise Unknown(f"the mode {mode!r}")
    start = (short - leans_left) // 2
    return part(full, 0, start, start + long)


@decomposes(np.convolve)
def _(out: Value, a: Any, v: Any, mode: Any = "full") -> Any:
    a, v = map(flat, _factors(out, a, v))
    return _slid(a, part(v, 0, step=-1), mode, True)


@decomposes(np.correlate)
def _(out: Value, a: Any, v: Any, mode: Any = "valid") -> Any:
    a, v = _factors(out, a, v)
    return _slid(a, conjugate(v), mode, shape_of(a)[0] >= shape_of(v)[0])


@decomposes(np.polyval)
def _(out: Value, p: Any, x: Any) -> Any:
    x = as_numpy(x, dtype_for(out))
    return reduce(lambda y, each: y * x + each, listed(as_numpy(p, dtype_for(out))), np.zeros_like(x))
