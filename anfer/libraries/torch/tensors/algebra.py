"""`torch.linalg` and `torch.fft`, whose shapes are those of NumPy."""

from __future__ import annotations

from collections import namedtuple
from typing import Any

import numpy as np

from anfer import kit
from anfer.kit import ANY, FALSE, NONE, Const, Items, Size, Tensor, Value
from anfer.libraries.torch import dtypes
from anfer.libraries.torch.declaring import Rule, op
from anfer.libraries.torch.dtypes import F32, I64
from anfer.libraries.torch.values import (
    Ranked,
    as_dims,
    as_numpy,
    at_least,
    need_rank,
    shape_by_numpy,
    sizes_value,
    tensor,
)


def _named(name: str, fields: str) -> type:
    return namedtuple(name, fields)


_EIGEN, _QR, _SVD = _named("eig", "eigenvalues eigenvectors"), _named("qr", "Q R"), _named("svd", "U S Vh")
_SLOGDET, _LSTSQ = _named("slogdet", "sign logabsdet"), _named("lstsq", "solution residuals rank singular_values")


def _results(kind: type | None, letters: str, function: Any, input: Tensor, *args: Value, **named: Value) -> Value:
    """A letter gives the dtype of each result: the same, its real or its complex counterpart, or an integer."""
    dtype = dtypes.need_kind(input, "fc")
    by_letter = {"s": dtype, "r": dtypes.real_of(dtype), "c": dtypes.complex_of(dtype), "i": I64}
    found = kit.members(kit.numpy_type(function, as_numpy(input), *args, **named))[0]
    shapes = [getattr(each, "shape", None) for each in (found.parts if kind else [found])]
    tensors = tuple(tensor(by_letter[letter], shape) for letter, shape in zip(letters, shapes, strict=True))
    return Items(kind, tensors) if kind else tensors[0]


def _of_one_matrix(kind: type | None, letters: str, function: Any) -> Rule:
    def rule(A: Ranked, *options: Value, **named: Value) -> Value:
        return _results(kind, letters, function, A)

    return rule


for _places, _names, _kind, _letters, _function in (
    ("linalg", "inv cholesky matrix_exp matrix_power", None, "s", np.linalg.inv),
    ("torch Tensor", "inverse cholesky cholesky_inverse matrix_exp matrix_power", None, "s", np.linalg.inv),
    ("linalg", "pinv", None, "s", np.linalg.pinv),
    ("torch Tensor", "pinverse", None, "s", np.linalg.pinv),
    ("torch Tensor linalg", "det", None, "s", np.linalg.det),
    ("torch Tensor", "logdet", None, "s", np.linalg.det),
    ("torch Tensor linalg", "slogdet", _SLOGDET, "sr", np.linalg.slogdet),
    ("linalg", "eigh", _EIGEN, "rs", np.linalg.eigh),
    ("linalg", "eig", _EIGEN, "cc", np.linalg.eigh),
    ("linalg", "eigvalsh", None, "r", np.linalg.eigvalsh),
    ("linalg", "eigvals", None, "c", np.linalg.eigvalsh),
    ("linalg", "svdvals", None, "r", np.linalg.svdvals),
):
    op(_places, _names)(_of_one_matrix(_kind, _letters, _function))


@op("linalg")
def matrix_rank(A: Ranked, *options: Value, **named: Value) -> Tensor:
    return tensor(I64, at_least(A, 2)[:-2])


@op("linalg")
def svd(A: Ranked, full_matrices: bool = True) -> Value:
    return _results(_SVD, "srs", np.linalg.svd, A, Const(full_matrices))


@op("linalg")
def qr(A: Ranked, mode: str = "reduced") -> Value:
    return ANY if mode == "r" else _results(_QR, "ss", np.linalg.qr, A, Const(mode))


@op("linalg", "solve solve_triangular")
def solve(A: Ranked, B: Ranked, *, left: bool = True, upper: Value = NONE, unitriangular: Value = NONE) -> Tensor:
    dtype = dtypes.need_same(A, B)
    if not left or (len(A.shape) > 2 and len(B.shape) == len(A.shape) - 1):  # which may be a batch of vectors
        return tensor(dtype, None)
    return tensor(dtype, shape_by_numpy(np.linalg.solve, A, B))


@op("torch Tensor")
def cholesky_solve(B: Ranked, L: Ranked, upper: Value = FALSE) -> Tensor:
    at_least(B, 2)
    return tensor(dtypes.need_same(B, L), shape_by_numpy(np.linalg.solve, L, B))


@op("linalg")
def lstsq(A: Ranked, B: Ranked, rcond: Value = NONE, *, driver: Value = NONE) -> Value:
    *batch, rows, columns = at_least(A, 2)
    is_plain = len(B.shape) == len(A.shape) or not batch
    shape = kit.matrix_product_shape((*batch, columns, rows), B.shape, "lstsq") if is_plain else None
    rest = tensor(dtypes.real_of(A.dtype), None)
    return Items(_LSTSQ, (tensor(dtypes.need_same(A, B), shape), rest, tensor(I64, None), rest))


def _transform(name: str) -> Rule:
    function, is_single = getattr(np.fft, name), name.endswith("fft")

    def transformed(input: Tensor, lengths: Value, dim: Value) -> Tensor:
        if name.startswith("rfft"):
            dtypes.need_kind(input, "biuf", "the input of a real transform")
        along = {} if dim is NONE else {"axis" if is_single else "axes": dim}
        dtype = dtypes.complex_of(input.dtype)
        is_real = name.startswith(("irfft", "hfft"))
        return tensor(dtypes.real_of(dtype) if is_real else dtype, shape_by_numpy(function, input, lengths, **along))

    def single(input: Ranked, n: Value = NONE, dim: Value = NONE, norm: Value = NONE) -> Tensor:
        return transformed(input, n, dim)

    def several(input: Ranked, s: Value = NONE, dim: Value = NONE, norm: Value = NONE) -> Tensor:
        return transformed(input, s, dim if dim is NONE else sizes_value(as_dims(dim)))

    return single if is_single else several


for _name in ("hfft", "ihfft", *(f"{kind}fft{axes_}" for kind in ("", "i", "r", "ir") for axes_ in ("", "2", "n"))):
    op("fft", _name)(_transform(_name))


@op("torch Tensor")
def stft(
    input: Ranked,
    n_fft: Size,
    hop_length: Size | None = None,
    win_length: Value = NONE,
    window: Value = NONE,
    center: bool = True,
    pad_mode: Value = NONE,
    normalized: Value = NONE,
    onesided: bool | None = None,
    return_complex: bool = True,
) -> Tensor:
    need_rank(input, 1, 2)
    is_real = input.dtype and input.dtype.kind == "f" and (window is NONE or getattr(window, "dtype", 0) is input.dtype)
    halves = onesided if onesided is not None else is_real or None
    bins = kit.UNKNOWN if halves is None else n_fft // 2 + 1 if halves else n_fft
    length = input.shape[-1] + 2 * (n_fft // 2) * center
    shape = (*input.shape[:-1], bins, kit.window_count(length, n_fft, n_fft // 4 if hop_length is None else hop_length))
    dtype = input.dtype if is_real else None
    return tensor(dtypes.complex_of(dtype), shape) if return_complex else tensor(dtype, (*shape, 2))


@op("fft", "fftshift ifftshift")
def shift(input: Tensor, dim: Value = NONE) -> Tensor:
    return input.with_shape(input.shape)


@op("fft")
def fftfreq(n: Size, d: Value = NONE, *, dtype: Value = NONE) -> Tensor:
    return tensor(dtypes.named(dtype, F32), [n])


@op("fft")
def rfftfreq(n: Size, d: Value = NONE, *, dtype: Value = NONE) -> Tensor:
    return fftfreq(n // 2 + 1, dtype=dtype)
