"""Fourier transforms, all made of the forward one along the last axis."""

from functools import partial
from typing import Any

from anfer.analysis.lattice.dialects import DTYPES
from anfer.analysis.lattice.values import Value
from anfer.ops import array
from anfer.ops.array.tracing import decomposes, rank_of, shape_of
from anfer.ops.decompositions.common import (
    as_numpy,
    axes_of,
    converted,
    dtype_for,
    fixed,
    like,
    moved,
    part,
)
from anfer.ops.decompositions.elementwise import conjugate
from anfer.ops.numpy import fft  # noqa: F401 (which declares the ops)
from anfer.ops.originals import np


def _complex(a: Any, out: Value) -> Any:
    wanted = dtype_for(out)
    return converted(a, wanted if wanted.kind == "c" else DTYPES[f"c{max(64, 2 * wanted.bits)}"])


def _with_length(x: Any, length: Any) -> Any:
    """The last axis, cut short or filled with zeros."""
    x, zeros = part(x, rank_of(x) - 1, stop=length), (0,) * rank_of(x)
    return array.pad(x, like(x, 0), zeros, (*zeros[1:], length - shape_of(x)[-1]))


def _scaled(x: Any, norm: Any, is_inverse: bool) -> Any:
    if (fixed(norm, "a norm") == "forward") is is_inverse and norm != "ortho":
        return x
    return array.divide(x, like(x, shape_of(x)[-1] ** 0.5 if norm == "ortho" else shape_of(x)[-1]))


def _forward(x: Any, n: Any, norm: Any) -> Any:
    return _scaled(array.fft(x if n is None else _with_length(x, n)), norm, False)


def _inverse(x: Any, n: Any, norm: Any) -> Any:
    return _scaled(conjugate(array.fft(conjugate(x if n is None else _with_length(x, n)))), norm, True)


def _real_forward(x: Any, n: Any, norm: Any) -> Any:
    full = _forward(x, n, norm)
    return part(full, rank_of(x) - 1, stop=shape_of(full)[-1] // 2 + 1)


def _real_inverse(x: Any, n: Any, norm: Any) -> Any:
    n = 2 * (shape_of(x)[-1] - 1) if n is None else n
    half = as_numpy(_with_length(x, n // 2 + 1))
    mirrored = conjugate(half[..., 1 : (n + 1) // 2][..., ::-1])
    return array.real(_inverse(array.concatenate((half, mirrored), half.ndim - 1), None, norm))


def _along(transform: Any, out: Value, a: Any, n: Any = None, axis: Any = -1, norm: Any = None) -> Any:
    return moved(transform(moved(_complex(a, out), fixed(axis, "an axis"), -1), n, norm), -1, axis)


def _over(others: Any, last: Any, out: Value, a: Any, s: Any = None, axes: Any = None, norm: Any = None) -> Any:
    """`last` is the transform of the last of the axes. It comes first, unless its result is real."""
    x = _complex(a, out)
    axes = axes_of(tuple(range(-len(s), 0)) if axes is None and s is not None else axes, rank_of(x))
    lengths = [None] * len(axes) if s is None else fixed(s, "a length")
    steps = list(zip([*[others] * (len(axes) - 1), last], lengths, axes))
    for transform, n, axis in steps if last is _real_inverse else reversed(steps):
        x = _along(transform, out, x, shape_of(x)[axis] if n == -1 else n, axis, norm)
    return x


for _name, _others, _last in (
    ("fft", _forward, _forward),
    ("ifft", _inverse, _inverse),
    ("rfft", _forward, _real_forward),
    ("irfft", _inverse, _real_inverse),
):
    decomposes(getattr(np.fft, _name))(partial(_along, _last))
    decomposes(getattr(np.fft, f"{_name}n"))(partial(_over, _others, _last))
    decomposes(getattr(np.fft, f"{_name}2"))(partial(_over, _others, _last, axes=(-2, -1)))


@decomposes(np.fft.fftfreq)
def _(out: Value, n: Any, d: Any = 1.0) -> Any:
    return ((as_numpy(array.iota(n)) + n // 2) % n - n // 2) / (n * d)


decomposes(np.fft.rfftfreq)(lambda out, n, d=1.0: as_numpy(array.iota(n // 2 + 1)) / (n * d))


def _shifted(sign: int, out: Value, x: Any, axes: Any = None) -> Any:
    axes = axes_of(axes, rank_of(x := as_numpy(x)))
    return np.roll(x, tuple(sign * (x.shape[at] // 2) for at in axes), axes) if axes else x


decomposes(np.fft.fftshift)(partial(_shifted, 1))
decomposes(np.fft.ifftshift)(partial(_shifted, -1))
