"""The NumPy that programs commonly use, from source to type, against what running it gives."""

import runpy

import numpy as np
import pytest

import anfer
from anfer.analysis.lattice.values import ANY, Array, inside
from tests.ops import oracle

ON_A_MATRIX = """
    sum zeros_like ones_like empty_like sqrt array asarray exp max min amax amin sin cos tan tanh mean log log2 log10
    log1p argmax argmin abs float16 float32 float64 double complex64 complex128 int8 int32 int64 uint8 uint32 ceil floor
    argsort average diag diagflat sign square copy var std nan_to_num triu tril shape size unique transpose cumsum diff
    prod all any argwhere atleast_1d atleast_2d rad2deg deg2rad radians ravel round around cov corrcoef negative nonzero
    squeeze sort isinf isnan rot90 angle arccos arctan conj count_nonzero flip fliplr flipud gradient histogram
    iscomplexobj isfortran logical_not nanargmin real unwrap add.reduce fft.fft linalg.norm linalg.inv linalg.pinv
    linalg.det linalg.svd linalg.cholesky linalg.eig linalg.eigh linalg.slogdet linalg.matrix_rank random.permutation
"""
ON_TWO_VECTORS = """
    meshgrid dot maximum minimum power outer multiply arctan2 array_equal divide append matmul add subtract allclose
    logical_and logical_or less hypot add.outer subtract.outer isclose cross inner mod convolve correlate copysign isin
    polyval vdot random.beta testing.assert_allclose testing.assert_almost_equal
"""
ON_A_SIZE = """
    zeros ones empty arange eye identity tri ndarray triu_indices tril_indices random.randn random.rand random.choice
    random.randint random.random random.random_sample random.seed
"""
JOINING = "concatenate hstack vstack dstack stack column_stack block"
METHODS = """
    copy sum transpose mean tolist max min flatten ravel argmax any all std var argsort sort conj conjugate cumsum
    nonzero squeeze view
"""
ATTRIBUTES = "shape T size dtype ndim itemsize imag real strides nbytes"
OTHERS = """
    np.pi; np.inf; np.nan; np.__version__; v[:, np.newaxis]; np.mgrid[0:2, 0:3]; np.ogrid[0:2, 0:3]; np.c_[v, v]
    np.r_[v, 0]; m.flat[0]; m.flat[::4]; m.flags.c_contiguous; m.flags["C_CONTIGUOUS"]; v[0].item()
    m.reshape(-1, order="F"); m.flatten(order="F"); m.astype(np.float32); m.dot(v); m.swapaxes(0, 1); m.fill(0)
    m.clip(min=0); m.repeat(2, axis=0); m.view(np.int64); m.sum(axis=0, keepdims=True); m.mean(axis=0, keepdims=True)
    m.argmax(axis=0, keepdims=True); m.var(axis=0, keepdims=True); m.std(axis=0); m.max(axis=0); v[0].astype(int)
    np.sum(m, axis=0, keepdims=True); np.max(m, axis=0, keepdims=True); np.mean(m, axis=0, keepdims=True)
    np.var(m, axis=0, keepdims=True); np.std(m, axis=0, ddof=1, keepdims=True); np.min(m, axis=0); np.all(m, axis=0)
    np.argmax(m, axis=0); np.argmin(m, axis=0); np.prod(m, axis=0); np.average(m, axis=0, weights=v)
    np.linalg.norm(m, ord=1, axis=0, keepdims=True); np.linalg.solve(m, v); np.linalg.lstsq(m, v, rcond=None)
    np.zeros(3, dtype=int); np.ones(3, dtype="f4"); np.empty(shape=(2, 3), dtype=m.dtype, order="F")
    np.array(m, dtype=np.float32, copy=True, order="C"); np.asarray(m, dtype=int); np.eye(2, dtype=bool)
    np.ndarray(shape=(2,), dtype=int); np.tri(2, dtype=int); np.arange(3, dtype=float); np.full(shape=2, fill_value=1)
    np.ones_like(m, dtype=int); np.zeros_like(m, dtype=int); np.linspace(0, 1, num=4, endpoint=False, dtype="f4")
    np.concatenate([m, m], axis=1); np.stack([m, m], axis=1); np.split(m, 3, axis=1); np.expand_dims(m, axis=0)
    np.squeeze(m[None], axis=0); np.reshape(m, -1); np.resize(m, (2, 2)); np.transpose(m, axes=(1, 0)); np.tile(v, 2)
    np.repeat(m, 2, axis=0); np.roll(m, 1, axis=0); np.append(m, m, axis=0); np.insert(m, 0, values=1, axis=0)
    np.delete(m, 0, axis=0); np.pad(m, pad_width=1, mode="constant", constant_values=2); np.triu(m, k=1)
    np.where(m > 0, m, 0); np.where(m > 0); np.clip(m, a_min=0, a_max=1, out=m); np.nan_to_num(m, copy=False, nan=1.0)
    np.divide(m, v, out=m, where=m > 0); np.multiply(m, v, out=m, where=m > 0); np.allclose(v, v, atol=1, rtol=1)
    np.isclose(v, v, atol=1, rtol=1); np.add.reduceat(m, i, axis=0); np.add.at(v, i, 1); np.bitwise_and(i, i)
    np.bitwise_xor(i, i); np.bincount(i, minlength=4); np.take(v, i); np.take_along_axis(v, i, axis=0)
    np.unravel_index(i, (3, 3)); np.argpartition(m, 1, axis=0); np.sort(m, axis=0); np.unique(i, return_counts=True)
    np.convolve(v, v, mode="same"); np.correlate(v, v, mode="full"); np.histogram(v, weights=v); np.polyfit(v, v, 1)
    np.percentile(v, q=50); np.quantile(v, 0.5); np.vander(v, N=2, increasing=True); np.einsum("ij,j", m, v)
    np.fill_diagonal(m, 0); np.indices((2, 3)); np.kaiser(4, 1.0); np.finfo(m.dtype).eps; np.dtype("f4")
    np.dtype("f4").itemsize; m.dtype.type(1); np.issubdtype(m.dtype, np.integer); isinstance(v[0], np.number)
    np.frombuffer(b"abcdefgh", np.uint8, offset=2); [at for at in np.ndindex(2, 3)]
    np.lib.stride_tricks.as_strided(v, shape=(2, 2), strides=(8, 8), writeable=False)
    np.fromfunction(lambda a, b: a + b, (2, 3)); np.apply_along_axis(np.sum, 0, m)
    np.vectorize(lambda x: x * 2.0, otypes=[float])(v); np.vectorize(lambda x: x * 2.0)(v)
    np.random.choice(v, size=2, replace=False, p=v / v.sum()); np.random.normal(loc=0, scale=1, size=2)
    np.random.uniform(low=0, high=1, size=2); np.random.randint(3, size=2); np.random.binomial(3, p=0.5, size=2)
    np.random.random_sample(size=2); np.random.shuffle(v); np.random.multinomial(3, [0.5, 0.5]); np.random.dirichlet(v)
    np.random.multivariate_normal(v, m); rng.random(2); rng.normal(size=2); rng.choice(v); rng.integers(0, 3, 2)
    rng.standard_normal(2); rng.uniform(size=2); np.testing.assert_allclose(v, v, err_msg="")
"""
EXPRESSIONS = [
    *[f"np.{name}(m)" for name in ON_A_MATRIX.split()],
    *[f"np.{name}(v, v)" for name in ON_TWO_VECTORS.split()],
    *[f"np.{name}(3)" for name in ON_A_SIZE.split()],
    *[f"np.{name}([v, v])" for name in JOINING.split()],
    *[f"m.{name}()" for name in METHODS.split()],
    *[f"m.{name}" for name in ATTRIBUTES.split()],
    *[each.strip() for line in OTHERS.strip().splitlines() for each in line.split(";")],
]
EXACT = [
    ("np.zeros(np.prod(m.shape))", "f64[9]"),
    ("np.zeros(int(np.ceil(len(v) / 2)))", "f64[2]"),
    ("np.array([0 if v[0] else v[1], 1.0])", "f64[2]"),
]


def function_of(expression, folder):
    path = folder / "program.py"
    path.write_text(f"import numpy as np\ndef f(m, v, i):\n    rng = np.random.default_rng(0)\n    return {expression}")
    return runpy.run_path(str(path))["f"]


def operands():
    return np.eye(3) + 0.5, np.array([1.0, 2.0, 3.0]), np.array([0, 2])


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_type_is_known_and_true(expression, tmp_path):
    function = function_of(expression, tmp_path)
    inferred = anfer.infer(function, *operands()).result
    assert not any(part is ANY or (isinstance(part, Array) and part.shape is None) for part in inside(inferred))
    real = oracle.quietly(function, *operands())
    assert oracle.Abstraction("exact", oracle.draw_for(expression)).describes(inferred, real), (inferred, real)


@pytest.mark.parametrize(("expression", "expected"), EXACT)
def test_exact_type(expression, expected, tmp_path):
    assert anfer.infer(function_of(expression, tmp_path), *operands()).result is anfer.spec(expected)
