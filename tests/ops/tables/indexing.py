"""Calls of the ops that read and write arrays by position."""

import numpy as np

from anfer.ops.numpy.common.operands import NUMPY_2_0
from tests.ops.oracle import call


def some_slice(d):
    return slice(*[d.pick(None, d.integer(-5, 5)) for _ in range(2)], d.pick(None, None, 1, 2, 3, -1, -2))


def positions(d, size, shape=None):
    """An array of positions that are in range, where any are."""
    return d.rng.integers(-size, max(size, 1), d.shape() if shape is None else shape)


def subscript(d, shape):
    parts, count = [], d.integer(1, 3)
    sizes = [*shape[: d.integer(0, 3)], *[2] * d.chance(0.05)]
    while sizes:
        size = sizes.pop(0)
        picked = positions(d, size, d.pick((count,), (count,), (2, 1), (), (1,))) if size else 0
        mask = d.array((size + d.chance(0.05), *sizes[: d.pick(0, 0, 1)]), bool)
        listed = np.asarray(picked).tolist()
        parts.append(
            d.pick(some_slice(d), some_slice(d), d.integer(-size - 1, size), picked, listed, mask, range(size))
        )
        del sizes[: mask.ndim - 1 if parts[-1] is mask else 0]
    for extra in (None, True, 1.5):
        if d.chance({None: 0.25, True: 0.04, 1.5: 0.02}[extra]):
            parts.insert(d.integer(0, len(parts)), extra)
    if d.chance(0.25):
        parts.insert(d.integer(0, len(parts)), ...)
    return parts[0] if len(parts) == 1 and d.chance() else tuple(parts)


def depends_on_data(index):
    return any(isinstance(part, np.ndarray | list | range) for part in (index if isinstance(index, tuple) else [index]))


def getitem(d):
    x = d.array()
    index = subscript(d, x.shape)
    return call(x if x.ndim or d.chance() else x[()], index).loosely(depends_on_data(index))


def selection(d):
    """An array, a subscript that works on it, and the shape of what that selects."""
    while True:
        x = d.array(kinds="f")
        index = subscript(d, x.shape)
        try:
            return x, index, x[index].shape
        except IndexError:
            pass


def setitem(d):
    x, index, shape = selection(d)
    value = d.pick(d.operand(d.partner(shape)), d.operand(d.partner(shape)), None, 300, 1j, "2", "two")
    loose = depends_on_data(index) or np.ndim(value) > len(shape) or np.ndim(value) == 0
    return call(x.astype(d.dtype()), index, value).loosely(loose)


def scatter(d):
    x, index, shape = selection(d)
    return call(d.array(shape, x.dtype), index, x.shape)


def accumulate_at(d):
    x, index, shape = selection(d)
    return call(x, index, d.array(shape, x.dtype))


def take(d):
    a = d.array()
    indices = d.pick(d.integer(-3, 3), positions(d, 1), [0, d.integer(-2, 3)])
    return call(a, indices, **d.some(axis=d.axis(a), mode=d.pick("raise", "wrap", "clip"))).loosely(
        a.size == 0 or isinstance(indices, np.ndarray)
    )


def along_axis(d):
    a = d.array(rank=d.integer(1, 3))
    axis = d.axis(a)
    shape = [d.pick(size, size, size, 1, 2) for size in a.shape]
    return a, positions(d, 1, shape[d.chance(0.05) :]), axis


def take_along_axis(d):
    a, indices, axis = along_axis(d)
    return call(a, indices, axis=axis).loosely(a.size == 0)


def put_along_axis(d):
    a, indices, axis = along_axis(d)
    return call(a, indices, d.array((), a.dtype), axis).loosely(a.size == 0)


def compress(d):
    a = d.array()
    return [d.array((d.integer(0, 2),), bool), a], d.some(axis=d.axis(a))


def choose(d):
    shape = d.shape()
    choices = [d.operand(d.partner(shape)) for _ in range(2)]
    return call(d.array(shape, bool).astype(d.dtype("bi")), d.pick(choices, tuple(choices), d.array((2, *shape))))


def delete(d):
    a = d.array(rank=d.integer(1, 3))
    return call(a, d.pick(d.integer(-3, 3), some_slice(d), [0, d.integer(-2, 2)], []), **d.some(axis=d.axis(a)))


def insert(d):
    a = d.array(rank=d.integer(1, 3))
    values = d.operand(d.pick((), (), d.partner(a.shape)), a.dtype)
    place = d.pick(d.integer(-1, 2), [0], [0, 0, -1], some_slice(d))
    return call(a, place, values, **d.some(axis=d.axis(a))).loosely(
        np.size(place) > 1 or place == -1 or np.size(values) == 0
    )


def masked(d):
    a = d.array()
    return call(a, d.array(d.pick(a.shape, a.shape, d.shape()), bool), d.array((2,), a.dtype))


def copyto(d):
    a = d.array()
    source = d.operand(d.partner(a.shape))
    options = d.some(casting=d.pick("unsafe", "safe"), where=d.array(d.partner(a.shape), bool))
    return call(a, source, **options).loosely(type(source) in (bool, int, float, complex))


def put(d):
    a = d.array()
    return call(a, d.pick(d.integer(-3, 3), [0, 1]), d.array((2,), a.dtype), **d.some(mode="clip")).loosely(a.size == 0)


def triangle_indices(d):
    return call(d.size(), **d.some(k=d.integer(-4, 4), m=d.size()))


def grid_slice(d):
    return slice(d.pick(None, 0, 1, -1.5), d.pick(1, 3, 4, 2.5), d.pick(None, 1, 2, 0.5, 3j, 1j))


def grid(builder):
    return lambda d: call(builder, d.pick(grid_slice(d), tuple(grid_slice(d) for _ in range(d.integer(1, 3)))))


def joined(builder):
    def generate(d):
        size = d.size()
        shapes = d.pick([(), (size,)], [(size,), (size, size)], [(size, size)])
        entries = [d.pick(*[d.operand(shape) for shape in shapes * 2], slice(size)) for _ in range(d.integer(1, 3))]
        return call(builder, tuple(entries) if len(entries) > 1 else entries[0])

    return generate


def ravel_multi_index(d):
    shape = d.shape()
    return call(tuple(d.operand(d.partner(shape), kinds="i") for _ in range(d.pick(2, 2, 2, 3))), (4, 5))


def take_into(d):
    return call(d.array((4,), float), [0, 2], out=np.zeros(2)) if d.chance(0.1) else take(d)


CASES = {
    "ndarray.__getitem__": getitem,
    "ndarray.__setitem__": setitem,
    "anfer.scatter": scatter,
    "anfer.accumulate_at": accumulate_at,
    "numpy.take": take_into,
    "ndarray.take": take_into,
    "numpy.take_along_axis": take_along_axis,
    "numpy.put_along_axis": put_along_axis,
    "numpy.compress": lambda d: call(*(drawn := compress(d))[0], **drawn[1]),
    "ndarray.compress": lambda d: call(*(drawn := compress(d))[0][::-1], **drawn[1]),
    "numpy.extract": lambda d: call(d.array(shape := d.shape(), bool), d.array(shape)),
    "numpy.choose": choose,
    "ndarray.choose": choose,
    "numpy.delete": delete,
    "numpy.insert": insert,
    "numpy.put": put,
    "ndarray.put": put,
    "numpy.putmask": masked,
    "numpy.place": masked,
    "numpy.copyto": copyto,
    "numpy.fill_diagonal": lambda d: call(d.array(), 1, **d.some(wrap=True)),
    "ndarray.fill": lambda d: call(d.array(), d.pick(1, 2.5, 300, 1j)),
    "numpy.nonzero": lambda d: call(d.array()),
    "ndarray.nonzero": lambda d: call(d.array()),
    "numpy.flatnonzero": lambda d: call(d.operand()),
    "numpy.argwhere": lambda d: call(d.operand()),
    "numpy.ix_": lambda d: call(*[d.pick(d.array(rank=1, kinds="i"), [0, 1], [], d.array(rank=2)) for _ in range(2)]),
    "numpy.indices": lambda d: call(d.shape(), **d.some(dtype=d.dtype("if"), sparse=True)),
    "numpy.unravel_index": lambda d: call(
        d.pick(d.integer(-1, 14), d.operand(kinds="if")), d.pick((3, 4), (2, 1, 5), 9)
    ),
    "numpy.ravel_multi_index": ravel_multi_index,
    "numpy.tril_indices": triangle_indices,
    "numpy.triu_indices": triangle_indices,
    "numpy.tril_indices_from": lambda d: call(d.array(), d.integer(-3, 3)),
    "numpy.triu_indices_from": lambda d: call(d.array(), d.integer(-3, 3)),
    "numpy.diag_indices": lambda d: call(d.size(), **d.some(ndim=d.size())),
    "numpy.diag_indices_from": lambda d: call(d.array(d.pick(d.shape(), (3, 3), (2, 2, 2)))),
    "numpy.mgrid.__getitem__": grid(np.mgrid),
    "numpy.ogrid.__getitem__": grid(np.ogrid),
    "numpy.r_.__getitem__": joined(np.r_),
    "numpy.c_.__getitem__": joined(np.c_),
    "numpy.s_.__getitem__": lambda d: call(np.s_, d.pick(some_slice(d), (1, some_slice(d)))),
    "numpy.index_exp.__getitem__": lambda d: call(np.index_exp, d.pick(some_slice(d), (1, some_slice(d)))),
}
LOOSE = {
    *("numpy.compress", "ndarray.compress", "numpy.extract"),
    *("numpy.nonzero", "ndarray.nonzero", "numpy.flatnonzero", "numpy.argwhere"),
}
if NUMPY_2_0:
    LOOSE.add("numpy.copyto")  # it casts a scalar by its value
