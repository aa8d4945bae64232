"""Calls of the ops that make arrays and tell of them."""

import io
import os

import numpy as np

from tests.ops.oracle import call


def nested(d):
    shape = d.shape()
    rows = [d.operand(shape if d.smooth or d.chance(0.95) else d.shape()) for _ in range(d.integer(0, 3))]
    return d.pick(d.operand(), d.array(), d.array().tolist(), rows, tuple(rows), range(d.size()))


def converted(**options):
    def generate(d):
        source, chosen = nested(d), d.some(dtype=d.dtype("fc"), **options)
        return call(source, **chosen)

    return generate


def new_shape(d):
    return d.pick(d.shape(), d.shape(), list(d.shape()), d.size(), np.int64(2), (2, -1), (2, 1.0))


def blank(d):
    return call(new_shape(d), **d.some(dtype=d.pick(d.dtype(), int, "float32"), order=d.pick("C", "F", "F", "X")))


def blank_like(d):
    return call(nested(d), **d.some(dtype=d.dtype(), shape=d.shape()))


def full(d):
    shape = d.shape()
    return call(shape, d.operand(d.partner(shape)), **d.some(dtype=d.dtype()))


def full_like(d):
    a = d.array()
    return call(a, d.operand(d.partner(a.shape)), **d.some(dtype=d.dtype()))


def arange(d):
    ends = [d.pick(d.integer(-3, 6), d.integer(0, 6), d.rng.uniform(-2, 5), np.int8(3)) for _ in range(d.integer(1, 2))]
    step = [d.pick(1, 2, -1, 0.3, -0.7, 0)] if len(ends) == 2 and d.chance() else []
    real = call(*ends, *step, **d.some(dtype=d.dtype("f")))
    return real.loosely(any(isinstance(end, np.generic) for end in ends))


def spaced(**options):
    def generate(d):
        shape = d.pick((), (), d.shape())
        ends = [abs(d.operand(d.partner(shape), kinds="if")) + 1 for _ in range(2)]
        num = d.integer(2, 5) if d.smooth else d.integer(-1, 5)
        return call(*ends, num, **d.some(endpoint=False, dtype=d.dtype("f"), axis=d.pick(-1, 0, 1), **options))

    return generate


def meshgrid(d):
    axes = [d.operand(rank=d.pick(1, 1, 1, 0, 2)) for _ in range(d.integer(1, 3))]
    return call(*axes, **d.some(indexing=d.pick("ij", "xy", "ij", "yx"), sparse=True, copy=False))


def matrix(d):
    return call(d.integer(-1, 4), **d.some(M=d.size(), k=d.integer(-2, 2), dtype=d.dtype()))


def on_diagonal(d):
    return call(d.array(), **d.some(k=d.integer(-3, 3)))


def diagonal(d):
    a = d.array(rank=d.pick(1, 2, 2, 3, 3))
    return call(a, **d.some(offset=d.integer(-3, 3), axis1=d.axis(a), axis2=d.axis(a)))


def receiver(d):
    array = d.array()
    return array if array.ndim or d.chance() else array[()]


def item(d):
    a = d.array()
    return call(a, *d.pick((), (d.integer(-2, 4),), (0,) * a.ndim, ((0,) * a.ndim,)))


def view(d):
    a = d.array()
    target = d.dtype("iuf")
    return call(a, *d.pick((), (target,))).loosely(a.ndim == 0 or target.itemsize != a.itemsize)


def text(d):
    return [" ".join(["1"] * 3)] * d.integer(1, 3)


def stored(d):
    file = io.BytesIO()
    np.save(file, d.array())
    return io.BytesIO(file.getvalue())


def parts_and_whole(d):
    parts = d.pick(list, tuple)(d.array((d.size(), 2), float) for _ in range(d.integer(1, 3)))
    axis = d.pick(0, -2, None)
    return parts, np.concatenate(parts, axis), axis


def cut_like(d):
    parts, whole, axis = parts_and_whole(d)
    return call(whole, parts, axis)


FACTS = ("shape", "ndim", "size", "dtype", "strides", "itemsize", "nbytes", "flat", "tolist", "tobytes", "copy")
CASES = {
    **{f"ndarray.{name}": lambda d: call(receiver(d)) for name in FACTS},
    **{f"numpy.{name}": lambda d: call(nested(d)) for name in ("shape", "ndim", "copy")},
    "numpy.size": lambda d: call(a := d.array(), **d.some(axis=d.axis(a))),
    "ndarray.item": item,
    "ndarray.view": view,
    "numpy.array": converted(ndmin=2, copy=None, order="F"),
    "numpy.asarray": converted(order="F"),
    **{f"numpy.as{name}": converted() for name in ("anyarray", "array_chkfinite", "contiguousarray", "fortranarray")},
    **{f"numpy.{name}": blank for name in ("zeros", "ones", "empty", "ndarray")},
    **{f"numpy.{name}_like": blank_like for name in ("zeros", "ones", "empty")},
    "numpy.full": full,
    "numpy.full_like": full_like,
    "numpy.arange": arange,
    "numpy.linspace": spaced(retstep=True),
    "numpy.logspace": spaced(base=2.0),
    "numpy.geomspace": spaced(),
    **{f"numpy.{name}": lambda d: call(d.integer(-1, 5)) for name in ("bartlett", "blackman", "hamming", "hanning")},
    "numpy.kaiser": lambda d: call(d.size(), d.operand((), kinds="if")),
    "numpy.meshgrid": meshgrid,
    "numpy.eye": matrix,
    "numpy.tri": matrix,
    "numpy.identity": lambda d: call(d.integer(-1, 4), **d.some(dtype=d.dtype())),
    **{f"numpy.{name}": on_diagonal for name in ("diag", "diagflat", "tril", "triu")},
    "numpy.diagonal": diagonal,
    "ndarray.diagonal": diagonal,
    "numpy.vander": lambda d: call(d.array(rank=d.pick(1, 1, 1, 2)), **d.some(N=d.size(), increasing=True)),
    "numpy.fromiter": lambda d: call(d.pick([1.5, 2.5], d.array((3,), float), range(4)), float, **d.some(count=2)),
    "numpy.frombuffer": lambda d: call(bytes(32), **d.some(dtype=d.dtype(), count=2, offset=8)),
    "numpy.fromstring": lambda d: call("1 2 3", sep=" ", **d.some(dtype=int)),
    "numpy.fromfile": lambda d: call(__file__, np.uint8, **d.some(count=3)),
    "numpy.loadtxt": lambda d: call(text(d), **d.some(dtype=int, ndmin=2, usecols=d.pick(0, (0, 1)), unpack=True)),
    "numpy.genfromtxt": lambda d: call(text(d), **d.some(dtype=d.pick(int, None), names=d.pick(None, "a,b,c"))),
    "numpy.load": lambda d: call(stored(d)),
    **{
        f"numpy.{name}": lambda d: call(io.BytesIO(), d.array(rank=2))
        for name in ("save", "savez", "savez_compressed", "savetxt")
    },
    "ndarray.tofile": lambda d: call(d.array(), os.devnull),
    "anfer.cut_like": cut_like,
    "anfer.joined_like": lambda d: call(*parts_and_whole(d)),
    "anfer.zeros_for": lambda d: call(d.pick(d.array(), [d.array(), (d.array(),)])),
}
LOOSE = {f"numpy.{name}" for name in ("fromstring", "fromfile", "loadtxt", "genfromtxt", "load")}
