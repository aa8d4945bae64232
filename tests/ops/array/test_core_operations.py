"""The core operations that no decomposition of NumPy's covers: their rules, and their reference in NumPy."""

from pathlib import Path

import numpy as np
import pytest
from scipy import signal

import anfer
from anfer.ir import Builder
from anfer.ops import array

RNG = np.random.default_rng(0)
X, K, M = RNG.normal(size=(2, 4, 9)), RNG.normal(size=(6, 2, 3)), RNG.normal(size=(4, 3))
S = M.T @ M


def grouped_convolution():
    spread = np.zeros((6, 2, 5))
    spread[..., ::2] = K
    rows = [[signal.correlate(x[2 * (o // 3) :][:2], spread[o], "valid")[0, ::2] for o in range(6)] for x in X]
    return np.array(rows)


@pytest.mark.parametrize(
    "name, operands, attributes, wanted",
    [
        ("convolution", [X, K], [(2,), (2,), 2], grouped_convolution()),
        ("windows", [M], [(2,), (2,), (1,)], M[:, None, :2]),
        ("pad", [M], [7.0, (1, 0), (0, 2)], np.pad(M, ((1, 0), (0, 2)), constant_values=7)),
        ("cummax", [M], [0], np.maximum.accumulate(M)),
        ("cummin", [M], [1], np.minimum.accumulate(M, 1)),
        ("cholesky", [S], [], np.linalg.cholesky(S)),
        ("eigh", [S], [], np.linalg.eigh(S)[0]),
        ("qr", [M], [], np.linalg.qr(M)[0]),
        ("svd", [M], [], np.linalg.svd(M, full_matrices=False)[0]),
        ("fft", [M + 0j], [], np.fft.fft(M)),
    ],
)
def test_type_and_value(name, operands, attributes, wanted):
    b = Builder()

    def body(*parameters):
        result = b.apply(getattr(array, name), *[b.apply(array.enter, each) for each in parameters], *attributes)
        return b.apply(anfer.ops.tuple_getitem, result, 0) if name in ("eigh", "qr", "svd") else result

    program = anfer.specialize(b.graph(name, ["a", "b"][: len(operands)], body), *operands)
    assert str(program.result) == f"core.{anfer.typeof(wanted)}"
    np.testing.assert_allclose(program(*operands), wanted)


@pytest.mark.parametrize(
    "name, types, says",
    [
        ("add", ["core.f32[3]", "core.f64[3]"], "one dtype"),
        ("sqrt", ["core.i64[3]"], "a float or complex array is needed"),
        ("matmul", ["core.f32[3]", "core.f32[3, 3]"], "rank 2 or more"),
        ("reduce_sum", ["core.f32[3]", "(-1,)"], "does not name distinct axes"),
        ("convolution", ["core.f32[B, 3, 8]", "core.f32[4, 2, 3]", "(1,)", "(1,)", "1"], "3 channels are not 2"),
        ("windows", ["core.f32[2]", "(3,)", "(1,)", "(1,)"], "a window of 3 does not fit"),
    ],
)
def test_nothing_is_implicit(name, types, says):
    with pytest.raises(anfer.AnferError, match=says):
        anfer.infer(getattr(array, name), *map(anfer.spec, types))


def test_the_manual_lists_them_all():
    page = (Path(__file__).parents[3] / "docs/lowering.md").read_text()
    assert [op.name for op in array.operations() if f"`{op.name}`" not in page] == []
