"""Named sizes and unknown operands in products, linear algebra, transforms, draws and statistics."""

import numpy as np
import pytest

from anfer.analysis.lattice.reading import parse
from anfer.analysis.reporting.faults import Fault
from anfer.ir.primitive import BY_KEY
from anfer.ops.numpy import fft, random  # noqa: F401

TYPES = [
    ("matmul", "f32[B, 1, T, D], f32[H, D, K]", "f32[B, H, T, K]"),
    ("matmul", "f32[_], f64[D, K]", "f64[K]"),
    ("dot", "f32[A, D], f32[B, D, C]", "f32[A, B, C]"),
    ("outer", "f32[A, B], f32[C]", "f32[A * B, C]"),
    ("kron", "f32[A, B], f32[2]", "f32[A, 2 * B]"),
    ("einsum", "'...qd,...kd', f32[B, T, D], f32[1, S, D]", "f32[B, S, T]"),
    ("einsum", "'ij->j', f32[...]", "f32[_]"),
    ("convolve", "f32[T], f32[K]", "f32[K + T - 1]"),
    ("correlate", "f32[T + 2], f32[3]", "f32[T]"),
    ("linalg.solve", "f32[B, N, N], f32[N]", "f32[B, N]"),
    ("linalg.pinv", "i64[M, N]", "f64[N, M]"),
    ("linalg.svdvals", "f32[M, N]", "f32[min(M, N)]"),
    ("linalg.eigvals", "f32[N, N]", "f32[N] | c64[N]" if np.isrealobj(np.linalg.eigvals([[1.0]])) else "c64[N]"),
    ("linalg.norm", "c64[B, D], None, 1, True", "f32[B, 1]"),
    ("fft.rfft", "f64[B, 2 * T]", "c128[B, T + 1]"),
    ("fft.irfft", "c128[T + 1]", "f64[2 * T]"),
    ("random.randn", "Any, 3", "f64[_, 3]"),
    ("random.normal", "Any, Any, (int[B], 2)", "f64[B, 2]"),
    ("random.choice", "f32[N], int[K]", "f32[K]"),
    ("random.permutation", "int[N]", "i64[N]"),
    ("argsort", "f32[B, C], None", "i64[B * C]"),
    ("unique", "f32[B, C], False, True", "(f32[_], i64[B, C])"),
    ("histogram", "f64[N], int[K]", "(i64[K], f64[K + 1])"),
    ("cov", "f32[3, N]", "f64[3, 3]"),
    ("corrcoef", "f64[N], f64[N]", "f64[2, 2]"),
    ("polyfit", "f64[N], f64[N, K], 2", "f64[3, K]"),
]
CLASHES = [
    ("matmul", "f32[B, D], f32[K, C]", ValueError, "D K"),
    ("einsum", "'ij,jk', f32[B, D], f32[K, C]", ValueError, "D K"),
    ("einsum", "'ii', f32[B, D]", ValueError, "B D"),
    ("linalg.inv", "f32[M, N]", np.linalg.LinAlgError, "M N"),
    ("linalg.solve", "f32[N, N], f32[K, N]", ValueError, "N K"),
    ("random.normal", "f64[C], 1.0, (int[B],)", ValueError, "C B"),
    ("polyfit", "f64[N], f64[K], 1", TypeError, "N K"),
]
EDGES = [
    ("det", (), [[1.0, 2.0], [2.0, 4.0]], [[4.0, -2.0], [-2.0, 1.0]]),
    ("norm", (), [0.0, 0.0], [0.0, 0.0]),
    ("norm", (3,), [0.0, 0.0], [0.0, 0.0]),
    ("norm", (np.inf,), [2.0, -2.0, 1.0], [0.5, -0.5, 0.0]),
]


def inferred(name, operands):
    return BY_KEY[f"numpy.{name}"].abstract_eval(*parse(f"({operands},)").items)


@pytest.mark.parametrize(("name", "operands", "expected"), TYPES)
def test_type(name, operands, expected):
    assert inferred(name, operands) is parse(expected)


@pytest.mark.parametrize(("name", "operands", "exception", "sizes"), CLASHES)
def test_clash(name, operands, exception, sizes):
    with pytest.raises(Fault) as caught:
        inferred(name, operands)
    assert (caught.value.exception, list(map(str, caught.value.sizes))) == (exception, sizes.split())


@pytest.mark.parametrize(("name", "options", "point", "expected"), EDGES)
def test_gradient_at_an_edge(name, options, point, expected):
    op, x = BY_KEY[f"numpy.linalg.{name}"], np.array(point)
    slope = op.gradient.rules[0](np.float64(1), op.run(x, *options), x, *options)
    np.testing.assert_allclose(slope, expected, atol=1e-12)
