"""np.matrix and masked arrays."""

import pytest

from anfer.libraries.numpy import matrices
from anfer.libraries.numpy.subclasses import REDUCTIONS
from tests.libraries.oracle import Oracle

# `seen` shows the class of an array beside its dtype and shape.
HEAD = """
import json, numpy as np, numpy.matlib
from numpy import ma
a, v = np.arange(1.0, 7).reshape(2, 3), np.ones(3)
M, S = np.matrix(a), np.asmatrix(np.eye(3) * 2)
m = ma.masked_less(a, 2)
def seen(*values):
    return [
        (np.asarray(each), np.zeros(1 if isinstance(each, np.matrix) else 2 if isinstance(each, ma.MaskedArray) else 0))
        if isinstance(each, np.ndarray) else each
        for each in values
    ]
"""


@pytest.fixture
def oracle(tmp_path):
    return Oracle(tmp_path, HEAD)


def calls(names, arguments):
    return ", ".join(f"np.{name}({arguments})" for name in names.split())


FUNCTIONS = {
    "S": """argsort asanyarray cumprod cumsum empty_like flip fliplr flipud imag nan_to_num ones_like real
        sort squeeze transpose zeros_like linalg.cholesky linalg.inv linalg.pinv copy count_nonzero cov diag diagonal
        isscalar ndim ravel size trace tril triu linalg.det linalg.eigvalsh linalg.matrix_rank linalg.norm exp
        corrcoef""",
    "S, 2": "full_like linalg.matrix_power repeat roll tile",
    "[S, S]": "column_stack concatenate hstack vstack",
    "v, S": "dot kron matmul multiply outer allclose array_equal",
    "S, 0, 1": "clip delete insert swapaxes",
    "S, -1": "reshape",
    "M, M": "cross",
    "S > 0, S, S": "where",
}
MATRICES = [
    "np.matrix('1 2; 3 4.5'), np.matrix([1, 2]), np.matrix(1.0), np.matrix(M, np.float32), np.asmatrix(M), np.array(M)",
    "np.bmat([[S, M.T], [M, M * M.T]]), np.bmat([M, M]), np.bmat(a), np.matlib.zeros(3), np.matlib.eye(2, 3)",
    "np.matlib.ones((2, 3), int), np.matlib.identity(2), np.matlib.rand(2, 1), np.matlib.randn((3,))",
    "np.matlib.empty(1), np.zeros((*M.shape, M.ndim, M.size, len(M)))",
    "np.matlib.repmat(v, 2, 2), np.matlib.repmat(M, 2, 1), np.matlib.repmat(1.0, 2, 1), np.matlib.matrix(v)",
    "M * S, M * a.T, a * S, v * S, M * 2, 2 * M, np.float32(2) * M, M * M[0, 0], M * [[1], [2], [3]], S**2, S**-1",
    "M @ v, v @ S, a @ S, M.dot(v), v.dot(S), a.dot(M.T), M + v, v - M, M / 2, 1 / M, -M, abs(M), M > 1, M == a",
    "M.T, M.H, M.I, S.I, M.A, M.A1, M.getT(), M.real, M.ravel(), M.flatten(), M.reshape(-1), M.transpose(), S.trace()",
    "M[0], M[0][0], M[0, 1], M[:, 1], M[1, :], M[:, 1:], M[[0, 1], 1], M[[0, 1], [0, 1]], M[:, np.argmax(v)], *M",
    "M.argsort(), M.copy(), M.astype(int), M.cumsum(), S.diagonal(), M[:, 0].squeeze()",
    "np.array(M.tolist()), M.item(0), np.zeros(np.shape(M), M.dtype), np.array([M, M])",
    *(f"M.{name}(), M.{name}(0), M.{name}(axis=1), np.{name}(M), np.{name}(M, axis=1)" for name in REDUCTIONS),
    *(calls(names, arguments) for arguments, names in FUNCTIONS.items()),
    "*np.linalg.eigh(S), *np.linalg.svd(M), np.linalg.qr(M).R, np.linalg.solve(S, v), np.linalg.solve(S, M.T)",
    "*np.linalg.slogdet(S), np.linalg.eig(S)[1].real, np.linalg.eigvals(S).real",
]
MASKED = [
    "ma.array(a, mask=a > 1), ma.masked_array([1, 2], [0, 1], float), ma.MaskedArray(a, True), ma.masked_all(2)",
    "ma.masked_where(m > 1, a), ma.masked_invalid(v), ma.masked_inside(a, 1, 2), ma.masked_values(a, 1), ma.zeros(2)",
    "m + v, v * m, m / 2, m**2, -m, m > 1, np.sqrt(m), np.add(v, m), ma.log(a), ma.array([1], np.uint8) + 300",
    "m[0], m[:, 1:], m.T, m.ravel(), m.reshape(3, 2), m.copy(), m.astype(int), m[:1].squeeze(), np.transpose(m), *m",
    "m.data, m.filled(0), ma.filled(m), ma.getdata(a), ma.getmaskarray(m), m.count(0), np.where(m > 1, m, 0)",
    "ma.average(m, axis=1, weights=v), ma.median(m, axis=0), ma.hstack([m, m]), ma.std(m, 1), ma.sqrt(v), ma.ones(2)",
    "ma.concatenate([m, a]), ma.vstack((m, v)), ma.mean(a, axis=0), np.clip(m, 0, 1), np.cumsum(m), np.round(m)",
    "m.round(1), m.astype(np.uint8) % 2",
    *(f"m.{name}(0), np.{name}(m, axis=1, keepdims=True)" for name in REDUCTIONS),
]


@pytest.mark.parametrize("case", MATRICES + MASKED)
def test_exact(oracle, case):
    oracle.exact(f"seen({case})")


def test_every_listed_function_has_a_case():
    tested = {name for names in FUNCTIONS.values() for name in names.split()}
    elsewhere = {"ufunc", "ndarray.dot", "shape", "linalg.eigvals", "linalg.slogdet", "argwhere", "nonzero"}
    assert {*matrices._JOINS, *matrices._GIVE_MATRIX, *matrices._GIVE_PLAIN} - tested == elsewhere


@pytest.mark.parametrize(
    "case",
    [
        "N = M.copy(); N += v; N *= S; N[0] = 1; N[:, 0] = M[:, 1]; b = a.copy(); b *= M; seen(N, b)",
        "N = M.copy(); same = np.asmatrix(N); same.shape = 6; json.dumps(M, default=str); print(M); seen(N, M)",
        "w = np.matlib.ones((3, 1))\nfor _ in range(100):\n w = w - 0.01 * M.T * (M * w - 1)\nseen(w)",
        "n = m.copy(); n[0, 0] = ma.masked; n.mask = a > 2; n += 1; n[n > 2] = 0; seen(n)",
    ],
)
def test_changes(oracle, case):
    oracle.exact(case)


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("np.zeros(np.matrix(json.loads('[1]')).shape)", "f64[_, _]"),
        ("np.array(M, subok=True)", "Any"),
        ("M[M > 1].A, np.nonzero(M)[0], np.argwhere(M)", "(f64[1, _], i64[_], i64[_, 2])"),
        ("N = M.copy(); N.resize((3, 2)); N.A", "f64[...]"),
        ("np.sqrt(ma.MaskedArray(a, hard_mask=True)).shape", "Any"),
        ("M + m, np.concatenate(S), m.tolist()", "(Any, Any, Any)"),
        ("np.median(M, axis=0)", "Any"),
        ("m.compressed(), m[m > 2].data", "(f64[_], f64[_])"),
        ("m.mask", "b8 | b8[2, 3]"),
        ("(m - m.mean()).astype(float).data", "f64[2, 3]"),
        ("n = m.astype(np.float32).mean(0); n.data, np.zeros(n.shape)", "(Any, f64[3])"),
        ("np.asarray(np.diff(m))", "f64[2, 2]"),
    ],
)
def test_partly_known(oracle, case, expected):
    oracle.sound(case, expected)


@pytest.mark.parametrize(
    ("case", "says"),
    [
        ("M * M", "3 is not 2"),
        ("S * v", "3 is not 1"),
        ("a * M", "3 is not 2"),
        ("S @ (S @ v)", "3 is not 1"),
        ("M**2", "square"),
        ("M + M.T", "broadcast"),
        ("M[0][1]", "1"),
        ("M.sum(1)[0, 1]", "1"),
        ("x, y, z = M[0]; 0", "1 values"),
        ("np.bmat([[M, S]])", "cannot join"),
        ("np.linalg.inv(M)", "square"),
        ("N = M.copy(); N[:, 0] = [1, 2]; 0", "does not fit"),
        ("ma.array(a, mask=[0, 1])", "the data has 6 elements, but the mask has 2"),
        ("ma.masked_where(v > 0, a)", "the condition has shape [3], but the array has [2, 3]"),
        ("m - m.mean(axis=1)", "broadcast"),
        ("m.filled(0) @ a", "3 is not 2"),
        ("m[v > 0]", "3"),
    ],
)
def test_refused(oracle, case, says):
    oracle.fails(case, says)
