"""Calls of the ops that reshape, reorder, repeat, join and split arrays."""

import numpy as np

from tests.ops.oracle import call
from tests.ops.tables.creation import receiver


def new_shape(d, a):
    shape = [*d.pick(a.shape[::-1], (a.size,), (1, a.size), (2, -1), (-1,), d.shape())]
    if shape and d.chance(0.3):
        shape[d.integer(0, len(shape) - 1)] = -1
    return tuple(shape)


def reshape(d):
    a = receiver(d)
    return call(a, new_shape(d, a), **d.some(order=d.pick("C", "F")))


def reshape_method(d):
    real = reshape(d)
    return real if d.chance() else call(real.args[0], *real.args[1], **real.kwargs)


def flattened(d):
    return call(receiver(d), **d.some(order=d.pick("C", "F")))


def axes(d, a):
    return d.pick(d.axis(a), tuple(d.axis(a) for _ in range(d.integer(0, 2))))


def with_axes(d):
    a = receiver(d)
    return call(a, **d.some(axis=axes(d, a)))


def transpose(d):
    a = receiver(d)
    order = tuple(int(axis) - d.pick(0, a.ndim) for axis in d.rng.permutation(a.ndim))
    return call(a, *d.pick((), (order,), (order,), (list(order),), ((0, 0),)))


def transpose_method(d):
    a, *order = transpose(d).args
    return call(a, *(order[0] if order and d.chance() else order))


def two_axes(d):
    a = d.array()
    return call(a, d.axis(a), d.axis(a))


def moveaxis(d):
    a = d.array()
    return d.pick(call(a, d.axis(a), d.axis(a)), call(a, axes(d, a), axes(d, a)))


def roll(d):
    a = d.array()
    return d.pick(call(a, d.integer(-4, 4), **d.some(axis=d.axis(a))), call(a, (1, -2), (d.axis(a), d.axis(a))))


def alike(d, axis):
    """Arrays whose shapes nearly always differ only along the axis."""
    shape = d.shape()

    def part():
        own = [d.size() if axis is not None and at == axis % len(shape) else size for at, size in enumerate(shape)]
        return d.operand(tuple(own) if d.chance(0.93) else d.shape())

    parts = [part() for _ in range(d.pick(0, 1, 2, 2, 2, 3, 3))]
    return d.pick(parts, parts, tuple(parts), tuple(parts), d.array())


def concatenate(d):
    if d.chance(0.1):
        return call([d.array((2,), float)] * 2, out=np.zeros(4))
    axis = d.pick(0, 0, 1, -1, None)
    parts = alike(d, axis)
    weak = not isinstance(parts, np.ndarray) and any(type(part) in (bool, int, float, complex) for part in parts)
    return call(parts, axis, **({"dtype": d.dtype()} if d.chance(0.2) else {})).loosely(weak and axis is None)


def append(d):
    shape = d.shape()
    return call(a := d.operand(shape), d.operand(d.pick(shape, shape, d.shape())), **d.some(axis=d.axis(a)))


def block(d):
    rows, columns = d.shape(2), d.shape(2)
    grid = [[d.array((height, width + d.chance(0.03))) for width in columns] for height in rows]
    return call(d.pick(grid, grid, grid[0], [d.operand(rank=0), d.array(rank=1)], [grid[0], grid[1][0]]))


def cuts(d):
    return d.pick(d.integer(0, 3), d.integer(1, 3), [d.integer(-3, 4) for _ in range(d.integer(0, 3))])


def split(d):
    a = d.array(rank=d.integer(1, 3))
    return call(a, cuts(d), **d.some(axis=d.axis(a)))


def repeat(d):
    a = receiver(d)
    return call(a, d.pick(d.size(), d.size(), [2], [1, 0, 2], [2, 1]), **d.some(axis=d.axis(a)))


def pad(d):
    a = d.array(rank=d.integer(1, 3), kinds="if")
    pairs = [(d.integer(0, 3), d.integer(0, 3)) for _ in range(a.ndim + d.chance(0.1))]
    width = d.pick(d.integer(-1, 3), pairs[0], pairs, pairs, (1,), [pairs[0]])
    modes = ("edge", "wrap", "reflect", "symmetric", "mean", "linear_ramp", *["maximum", "mirror"] * (not d.smooth))
    options = d.pick(
        {},
        {"constant_values": d.pick(1.5, (0.5, 2.5))},
        {"mode": d.pick(*modes)},
        {"mode": d.pick(*modes)},
        {"mode": d.pick("reflect", "symmetric", "edge"), "reflect_type": "odd"},
    )
    return call(a, width, **options)


def sliding_window_view(d):
    a = d.array(rank=d.integer(1, 2))
    return d.pick(call(a, d.shape(a.ndim)), call(a, d.size(), d.axis(a)), call(a, (2, 1), (0, 0)))


def several(d):
    shape = d.shape()
    return call(*[d.operand(d.partner(shape)) for _ in range(d.integer(1, 3))])


CASES = {
    "numpy.reshape": reshape,
    "ndarray.reshape": reshape_method,
    **dict.fromkeys(["numpy.ravel", "ndarray.ravel", "ndarray.flatten"], flattened),
    **dict.fromkeys(["numpy.squeeze", "ndarray.squeeze", "numpy.flip"], with_axes),
    "numpy.expand_dims": lambda d: call(d.operand(), d.pick(d.integer(-3, 3), (0, d.integer(-3, 3)))),
    **dict.fromkeys(["numpy.atleast_1d", "numpy.atleast_2d", "numpy.atleast_3d", "numpy.broadcast_arrays"], several),
    "numpy.transpose": transpose,
    "ndarray.transpose": transpose_method,
    "ndarray.T": lambda d: call(receiver(d)),
    **dict.fromkeys(
        ["ndarray.mT", "numpy.matrix_transpose", "numpy.flipud", "numpy.fliplr"], lambda d: call(d.array())
    ),
    **dict.fromkeys(["numpy.swapaxes", "ndarray.swapaxes", "numpy.rollaxis"], two_axes),
    "numpy.moveaxis": moveaxis,
    "numpy.rot90": lambda d: call(a := d.array(), **d.some(k=d.integer(-2, 5), axes=(d.axis(a), d.axis(a)))),
    "numpy.roll": roll,
    "numpy.concatenate": concatenate,
    "numpy.stack": lambda d: call(alike(d, None), **d.some(axis=d.integer(-2, 2), dtype=d.dtype("fc"))),
    "numpy.vstack": lambda d: call(alike(d, 0), **d.some(dtype=d.dtype("fc"))),
    "numpy.hstack": lambda d: call(alike(d, 1)),
    "numpy.dstack": lambda d: call(alike(d, d.pick(2, None))),
    "numpy.column_stack": lambda d: call(alike(d, d.pick(1, None))),
    "numpy.append": append,
    "numpy.block": block,
    "numpy.split": split,
    "numpy.array_split": split,
    **{f"numpy.{side}split": lambda d: call(d.array(rank=d.integer(1, 3)), cuts(d)) for side in "hvd"},
    "numpy.unstack": lambda d: call(a := d.array(), axis=d.axis(a)),
    "numpy.broadcast_to": lambda d: call(d.operand(d.partner(shape := d.shape())), shape),
    "numpy.broadcast_shapes": lambda d: call(shape := d.shape(), d.partner(shape)),
    "numpy.repeat": repeat,
    "ndarray.repeat": repeat,
    "numpy.tile": lambda d: call(d.operand(), d.pick(d.size(), d.shape())),
    "numpy.resize": lambda d: call(d.operand(), d.pick(d.size(), d.shape())),
    "numpy.pad": pad,
    "numpy.lib.stride_tricks.sliding_window_view": sliding_window_view,
    "numpy.lib.stride_tricks.as_strided": lambda d: call(d.array((4,)), shape := d.shape(), np.zeros(len(shape), int)),
}
