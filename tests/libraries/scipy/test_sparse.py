"""scipy.sparse, held against the real library."""

import pytest

from tests.libraries.tables import table_tests

pytest.importorskip("scipy")
HEAD = """
    import numpy as np
    from scipy import sparse
    from scipy.sparse import csr_array, csr_matrix, linalg
    A, v, w = np.eye(4, 3), np.ones(3), np.ones(4)
"""
FORMATS = [f"{form}_{kind}" for form in ("csr", "csc", "coo", "lil", "dok", "dia") for kind in ("matrix", "array")]
EXACT = [
    *(f"S = sparse.{name}(A); S.toarray(), S @ v, S.T.dot(A), sparse.{name}((2, 5)).toarray()" for name in FORMATS),
    "S = sparse.lil_matrix((4, 3), dtype=int); S[0, 1] = 2; print(S.nnz, S[0]); S.tocsr().toarray(), S.diagonal()",
    "csr_matrix(([1, 2], ([0, 1], [1, 1])), shape=(3, 2)).toarray(), csr_matrix(v).toarray(), csr_array(A).todense()",
    "S = csr_matrix(A); S * v, (S.T * S).toarray(), (2 * S - S / 2 + -S).astype('f4').toarray()",
    "sparse.eye(3, 4).toarray(), sparse.eye_array(2).toarray(), sparse.identity(2).toarray()",
    "sparse.diags([1., -2, 1], [-1, 0, 1], shape=(5, 5)).toarray(), sparse.diags([v, w], [1, 0]).toarray()",
    "sparse.diags(v).toarray(), sparse.diags_array(v, offsets=-1).toarray(), sparse.spdiags(A, [0, 1, 2, 3], 3, 3) @ v",
    "S = sparse.random(4, 3); sparse.kron(S, S).toarray(), sparse.hstack([S, S]).toarray(), sparse.vstack([S, S]) @ v",
    "S = sparse.eye(4).tocsr(); linalg.spsolve(S, w), linalg.spsolve(S, w[:, None]), linalg.spsolve(S, A)",
    "S = sparse.eye(4); linalg.cg(S, w)[0], linalg.gmres(S, w)[0], linalg.bicgstab(S, w[:, None])[0]",
    "w @ csr_matrix(A), A.T @ csr_array(A), linalg.splu(sparse.eye(4).tocsc()).solve(w)",
    "linalg.eigsh(sparse.diags(np.arange(1.0, 9)), 2)",
    "S = csr_matrix(A); S[0].toarray(), S[:, 1].toarray(), S[1:, :2].toarray(), S[[0, 1], 0].toarray()",
    "S = csr_array(A); S[1:].toarray(), S[[0, 1]].toarray(), S[:, [0, 2]].toarray(), csr_matrix(A).todense().A",
    "linalg.svds(csr_matrix(A + 1), 2), linalg.factorized(sparse.eye(4).tocsc())(w)",
]
SOUND = {
    "csr_matrix(([1.0], ([0], [1]))).toarray()": "f64[_, _]",
    "S = csr_matrix(A); S.resize(2, 2); S.toarray()": "Any",
    "isinstance(csr_matrix(A), csr_matrix), isinstance(A, csr_matrix)": "(True, False)",
    "np.dot(csr_matrix(A), v)": "Any",
    "csr_array(A) * v": "Any",
    "S = csr_matrix(A); S.sum(0).shape, S.mean(axis=1).shape, csr_array(A).sum(1).shape": "((1, 3), (4, 1), (4,))",
    "S = csr_matrix(A); S.multiply(A).shape, S.power(2).shape": "((4, 3), (4, 3))",
    "sparse.block_diag([csr_matrix(A), sparse.eye(2)]).shape": "(6, 5)",
    "csr_matrix(A)[w > 0].toarray()": "f64[_, 3]",
    "csr_matrix(A)[[0, 1], [0, 1]]": "Any",
    "csr_array(A)[0]": "Any",
    "linalg.eigs(sparse.diags(np.arange(1.0, 9)), 2)[1].shape": "(8, 2)",
}
FAILS = {
    "csr_matrix(A) @ w": "3 is not 4",
    "v @ csr_matrix(A)": "3 is not 4",
    "linalg.splu(sparse.eye(4).tocsc()).solve(v)": "4 rows",
    "csr_matrix(A) * A": "3 is not 4",
    "csr_matrix(A) + sparse.eye(4)": "inconsistent",
    "csr_matrix((v, ([0, 1], [0, 1])))": "3 values for 2 positions",
    "sparse.diags([v, v], [0, 1, 2])": "2 diagonals for 3 offsets",
    "sparse.diags([v], [0], shape=(4, 4))": "has 3 values, but needs 4",
    "sparse.hstack([csr_matrix(A), sparse.eye(3)])": "cannot join",
    "linalg.spsolve(csr_matrix(A), w)": "square",
    "linalg.spsolve(sparse.eye(4).tocsr(), v)": "4 rows, but b has 3",
    "linalg.cg(sparse.eye(4), v)": "4 rows, but b has 3",
    "csr_matrix(A)[0, 3]": "out of bounds",
    "S = sparse.lil_matrix((2, 2)); S[2, 0] = 1; S": "out of bounds",
    "csr_matrix(A)[1:, 1:] @ v": "2 is not 3",
    "linalg.svds(csr_matrix(A), 3)": "less than 3",
}

test_exact, test_sound, test_fails = table_tests(HEAD, EXACT, SOUND, FAILS)
