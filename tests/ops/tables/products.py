from itertools import pairwise

import numpy as np

import anfer.ops.numpy.fft  # noqa: F401
from tests.ops.oracle import call


def near(d, size):
    """Nearly always the same size."""
    return size if d.smooth or d.chance(0.9) else size + 2


def stacked(*cores):
    def generate(d):
        left, right = cores or (d.pick(1, 2, 2), d.pick(1, 2, 2))
        inner, stack = d.size(), d.shape(d.pick(0, 0, 1, 2))
        a = (*d.partner(stack), *d.shape(left - 1), inner) if cores or left == 2 else (inner,)
        b = (*d.partner(stack), near(d, inner), *d.shape(right - 1)) if cores or right == 2 else (near(d, inner),)
        return call(d.array(a if d.chance(0.95) else ()), d.array(b))

    return generate


def with_out(generate, real):
    def extended(d):
        plain = generate(d)
        if d.smooth or d.chance(0.7):
            return plain
        try:
            out = np.zeros_like(plain.to(real))
        except (ValueError, TypeError):
            return plain
        return call(*plain.args, out=out)

    return extended


def summed(axis):
    def generate(d):
        a, b = d.shape(), list(d.shape())
        if a and b:
            b[max(len(b) + axis, 0)] = near(d, a[-1])
        return call(d.array(a), d.operand(tuple(b)))

    return generate


def tensordot(d):
    a, b = d.shape(), list(d.shape())
    depth = d.integer(0, min(len(a), len(b)))
    if d.chance():
        left, right, axes = range(len(a) - depth, len(a)), range(depth), depth
    else:
        axes = left, right = tuple(d.rng.permutation(len(shape))[:depth].tolist() for shape in (a, b))
    for i, j in zip(left, right):
        b[j] = near(d, a[i])
    return call(d.array(a), d.array(tuple(b)), axes=axes)


def cross(d, sizes=(2, 3, 3, 3, 4)):
    stack = d.shape(d.pick(0, 1, 2))
    a, b = (d.array((*d.partner(stack), d.pick(*sizes)), kinds="if") for _ in "ab")
    return call(a, b) if d.chance() else call(np.moveaxis(a, -1, 0), np.moveaxis(b, -1, 0), axis=0)


def sliding(d):
    a, v = (d.array((d.size() + d.pick(0, 2),) if d.chance(0.9) else None) for _ in "av")
    return call(a, v, **d.some(mode=d.pick("full", "same", "valid")))


def einsum(d):
    size, stack = {letter: d.size() or 1 for letter in "ijkA"}, d.shape(d.pick(0, 1, 2))
    terms, arrays = [], []
    for _ in range(d.pick(1, 2, 2, 3)):
        term = "".join(d.pick(*size) for _ in range(d.integer(0, 3)))
        own = {letter: 1 if d.chance(0.15) else near(d, size[letter]) for letter in size}
        dots = d.chance(0.3)
        terms.append("..." * dots + term)
        arrays.append(d.array((*(d.partner(stack) if dots else ()), *map(own.get, term))))
    output = d.pick("...", "...", "") + "".join(letter for letter in "kAji" if letter in "".join(terms) and d.chance())
    if d.chance(0.2):
        labels = [[... if c == "*" else "Aijk".index(c) for c in term.replace("...", "*")] for term in [*terms, output]]
        return call(*[part for pair in zip(arrays, labels) for part in pair], *labels[-1:] * d.integer(0, 1))
    formula = ",".join(terms) + d.pick("", f"->{output}", f" -> {output}")
    return call(formula, *arrays, optimize=True).loosely() if d.chance(0.15) else call(formula, *arrays)


def vdot(d):
    shape = d.shape()
    return call(d.array(shape), d.array((near(d, int(np.prod(shape))),)))


def matrices(square=True, **options):
    def generate(d):
        rows = d.size() or 2
        shape = (*d.shape(d.pick(0, 0, 1)), rows, near(d, rows) if square else d.size() or 1)
        a = d.array(shape) + (np.eye(*shape[-2:]) * 9).astype("int8")
        a = a.astype(d.dtype("ifc")) if a.dtype.kind != "c" else a
        return call(a if d.chance(0.95) else d.array(rank=1), **d.some(**{k: d.pick(*v) for k, v in options.items()}))

    return generate


def with_right_side(stacks):
    def generate(d):
        a = matrices(square=stacks)(d).args[0]
        a = a if stacks or a.ndim < 3 or not len(a) else a[0]
        rows = near(d, a.shape[-2]) if a.ndim > 1 else 2
        stack = d.partner(a.shape[:-2]) if stacks else ()
        return call(a, d.array(d.pick((rows,), (*stack, rows, d.size() or 1)))).loosely(not stacks)

    return generate


def multi_dot(d):
    sides = d.shape(d.integer(3, 5))
    shapes = [(near(d, rows), columns) for rows, columns in pairwise(sides)]
    shapes[0], shapes[-1] = shapes[0][d.pick(0, 0, 1) :], shapes[-1][: d.pick(2, 2, 1)]
    dtypes = d.dtype(), d.dtype()
    return call([d.array(shape, d.pick(*dtypes)) for shape in shapes])


def tensor_square(d, shape):
    return (d.array((6, 6), kinds="f") + 9 * np.eye(6, dtype="int8")).reshape(shape)


ORDERS = (None, 1, -1, 2, -2, np.inf, -np.inf)


def norm(d):
    x = d.array(d.shape() if d.chance(0.3) else (2, 3, 4)[: d.integer(1, 3)])
    axis = d.pick(d.axis(x), (d.axis(x), d.axis(x)))
    options = d.some(ord=d.pick(*ORDERS, 0, 3, 0.5, "fro", "nuc"), axis=axis, keepdims=True)
    return call(x, **options).loosely(x.size == 0 or x.dtype == np.float16)


def vector_norm(d):
    real = norm(d)
    return real.loosely(real.loose or real.args[0].ndim == 0)


def fourier(d):
    a = d.array()
    return call(a, **d.some(n=d.integer(0, 6), axis=d.axis(a), norm="ortho"))


def fourier_several(d):
    a = d.array(rank=d.pick(1, 2, 2, 3))
    axes = tuple(d.rng.permutation(a.ndim)[:2].tolist())
    return call(a, axes=axes, **d.some(s=tuple(d.integer(1, 5) for _ in axes))) if d.chance() else call(a)


def shift(d):
    x = d.array(rank=d.integer(1, 3))
    return call(x, **d.some(axes=d.axis(x)))


LINALG = {
    **dict.fromkeys(["inv", "det", "slogdet", "eig", "eigvals", "matrix_transpose"], matrices()),
    **dict.fromkeys(["eigh", "eigvalsh"], matrices(UPLO="LU")),
    **dict.fromkeys(["pinv", "svdvals", "matrix_rank"], matrices(square=False)),
    **dict.fromkeys(["trace", "diagonal"], matrices(square=False, offset=(-1, 1, 5))),
    "cholesky": matrices(upper=[True]),
    "qr": matrices(square=False, mode=("reduced", "complete", "r", "raw")),
    "svd": matrices(square=False, full_matrices=[False], compute_uv=[False]),
    "cond": matrices(p=(*ORDERS, "fro")),
    "matrix_power": lambda d: call(*matrices()(d).args, d.integer(-2, 4)),
    "solve": with_right_side(stacks=True),
    "lstsq": with_right_side(stacks=False),
    "multi_dot": multi_dot,
    "tensorinv": lambda d: call(tensor_square(d, d.pick((2, 3, 6), (6, 3, 2))), **d.some(ind=1)),
    "tensorsolve": lambda d: call(tensor_square(d, (6, 2, 3)), d.array((near(d, 6),)), **d.some(axes=(1,))),
    "matmul": stacked(),
    "vecdot": stacked(1, 1),
    "tensordot": tensordot,
    "outer": lambda d: call(d.array(rank=1), d.array(rank=d.pick(1, 1, 2))),
    "cross": cross,
    "norm": norm,
    "vector_norm": vector_norm,
    "matrix_norm": lambda d: (real := matrices(False, ord=(*ORDERS, "nuc"), keepdims=[True])(d)).loosely(
        real.args[0].dtype == np.float16
    ),
}
FFT = {
    **dict.fromkeys(["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"], fourier),
    **{stem + rank: fourier_several for stem in ["fft", "ifft", "rfft", "irfft"] for rank in "2n"},
    **dict.fromkeys(["fftshift", "ifftshift"], shift),
    **dict.fromkeys(["fftfreq", "rfftfreq"], lambda d: call(d.integer(1, 7), **d.some(d=0.5))),
}


def factor_cotangent(product, stacks):
    def generate(d):
        shapes = [(3,), (3, 3), *stacks]
        a, b, position = d.array(d.pick(*shapes), float), d.array(d.pick(*shapes), float), d.pick(0, 1)
        return call(d.array(product(a, b).shape, float), *((b, a) if position else (a, b)), position)

    return generate


CASES = {
    "anfer.matmul_cotangent": factor_cotangent(np.matmul, [(1, 3, 3), (2, 3, 3)]),
    "anfer.dot_cotangent": factor_cotangent(np.dot, [(), (2, 3, 3)]),
    "numpy.matmul": with_out(stacked(), np.matmul),
    "numpy.matvec": stacked(2, 1),
    "numpy.vecmat": stacked(1, 2),
    "numpy.vecdot": with_out(stacked(1, 1), np.vecdot),
    "numpy.dot": with_out(summed(-2), np.dot),
    "ndarray.dot": summed(-2),
    "numpy.inner": summed(-1),
    "numpy.vdot": vdot,
    "numpy.outer": with_out(lambda d: call(d.operand(), d.operand()), np.outer),
    "numpy.kron": lambda d: call(d.array(), d.array()),
    "numpy.tensordot": tensordot,
    "numpy.cross": cross,
    "numpy.convolve": sliding,
    "numpy.correlate": sliding,
    "numpy.einsum": einsum,
    "anfer.cofactors": lambda d: call(d.array((*d.shape(d.pick(0, 1)), 3, 3), "float64")),
    **{f"numpy.linalg.{name}": generate for name, generate in LINALG.items()},
    **{f"numpy.fft.{name}": generate for name, generate in FFT.items()},
}
SMOOTH = {
    "numpy.linalg.qr": matrices(square=False, mode=("reduced", "r")),
    "numpy.linalg.svd": lambda d: call(*matrices(square=False)(d).args, False, d.chance(0.7)),
}
