"""scipy.sparse. A sparse matrix is known by the dense array that it stands for, and its format is not followed."""

from typing import Any

import numpy as np

from anfer import kit
from anfer.libraries.scipy.callbacks import double, ranked

sparse, linalg = kit.Library("scipy.sparse"), kit.Library("scipy.sparse.linalg")


class _Sparse:
    """`is_matrix` is true of the older classes, for which `*` is the matrix product."""

    def __init__(self, dense: Any, is_matrix: Any) -> None:
        self._dense, self._is_matrix = ranked(dense, 2, "a sparse matrix"), is_matrix
        self.shape, self.ndim = self._dense.shape, 2

    def _with(self, dense: Any) -> Any:
        return _Sparse(dense, self._is_matrix)

    def __getattr__(self, name: str) -> Any:
        return kit.unknown(self) if name in ("resize", "set_shape") else kit.unknown()

    def __getitem__(self, key: Any) -> Any:
        """A matrix keeps both axes. What an array gives for one row or column depends on the version."""
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        kinds = _index_kind(rows), _index_kind(columns)
        if None in kinds or kinds == ("list", "list"):
            return kit.unknown()
        if kinds == ("number", "number"):
            self._dense[rows, columns]
            return kit.unknown()
        if "number" in kinds and not self._is_matrix:
            return kit.unknown()
        height, width = self._dense[rows, :].shape[:-1] or (1,), self._dense[:, columns].shape[1:] or (1,)
        return self._with(kit.some_array(self._dense.dtype, (*height, *width)))

    def __setitem__(self, key: Any, value: Any) -> None:
        if isinstance(key, tuple) and [_index_kind(each) for each in key] == ["number", "number"]:
            self._dense[key]

    def sum(self, axis: Any = None) -> Any:
        if axis is None:
            return kit.some_array(None, ())[()]
        kept = self._dense.any(axis, keepdims=self._is_matrix)
        return self._as_dense(kit.some_array(None, kept.shape))

    mean = sum

    def _as_dense(self, array: Any) -> Any:
        return type(_some_matrix())(array) if self._is_matrix else array

    def multiply(self, other: Any) -> Any:
        """Whether sizes of 1 are broadcast, and to what, depends on the version."""
        if _is_number(other) or (kit.has_rank(_dense(other)) and _dense(other).shape == self.shape):
            return self._with(kit.some_array(None, self.shape))
        return kit.read(other)

    def power(self, n: Any) -> Any:
        return self._with(kit.some_array(None, self.shape))

    @property
    def T(self) -> Any:
        return self._with(self._dense.T)

    def transpose(self) -> Any:
        return self.T

    def copy(self, copy: Any = False) -> Any:
        return self._with(self._dense)

    tocsr = tocsc = tocoo = tolil = todia = todok = __neg__ = copy

    def astype(self, dtype: Any) -> Any:
        return self._with(self._dense.astype(dtype))

    def toarray(self) -> Any:
        return self._dense.copy()

    def todense(self) -> Any:
        return self._as_dense(self.toarray())

    def diagonal(self, k: Any = 0) -> Any:
        return self._dense.diagonal(k).copy()

    def __add__(self, other: Any) -> Any:
        if not _is_sparse(other):
            return kit.read(other)
        for size, others in zip(self.shape, other.shape):
            kit.need_equal(size, others, "the shapes {2} and {3} are inconsistent", self.shape, other.shape)
        return self._with(self._dense + other._dense)

    __sub__ = __add__

    def __matmul__(self, other: Any) -> Any:
        if _is_sparse(other):
            return self._with(self._dense @ other._dense)
        return self._dense @ other if _is_dense(other) else kit.read(other)

    def dot(self, other: Any) -> Any:
        return self @ other

    def __mul__(self, other: Any) -> Any:
        if _is_number(other):
            return self._with(kit.some_array(double(self._dense, other), self.shape))
        return self @ other if self._is_matrix else kit.read(other)

    def __rmul__(self, other: Any) -> Any:
        return self * other if _is_number(other) else kit.read(other)

    __truediv__ = __rmul__

    def __array__(self) -> Any:
        """NumPy takes it for one object."""
        return kit.unknown()

    def __numpy_call__(self, function: Any, *args: Any, **kwargs: Any) -> Any:
        if _is_matmul(function) and _is_dense(args[0]):
            return args[0] @ self._dense
        return kit.unknown(args, kwargs)


_Sparse.__name__ = "sparse matrix"


@kit.intrinsic
def _some_matrix(context: kit.RuleContext) -> kit.Value:
    """To a description `np.matrix` is the real class, so the described one is reached through an object."""
    return kit.new_object(context, "numpy.matrix")


@kit.intrinsic
def _is_matmul(context: kit.RuleContext, function: Any) -> kit.Value:
    return kit.Const(function.primitive.key == "operator.matmul")


@kit.intrinsic
def _index_kind(index: kit.Value) -> kit.Value:
    """Of the subscript of one axis: "number", "slice", "list", or None if it is another or is not known."""
    if isinstance(index, kit.Opaque) and index.kind is slice:
        return kit.Const("slice")
    array = kit.any_array(index)
    if array.dtype is None or array.shape is None:
        return kit.NONE
    return kit.Const({(0, "i"): "number", (1, "i"): "list", (1, "b"): "list"}.get((len(array.shape), array.dtype.kind)))


def _is_sparse(value: Any) -> Any:
    return kit.is_known(value) and isinstance(value, _Sparse)


def _is_dense(value: Any) -> Any:
    return kit.has_rank(value) and value.ndim in (1, 2)


def _is_number(value: Any) -> Any:
    return kit.is_known(value) and isinstance(value, (int, float, complex, np.number))


def _dense(value: Any) -> Any:
    return value._dense if _is_sparse(value) else kit.outline(value)


class _Format(_Sparse):
    """The classes that users call. `_has_positions` is false if a pair means diagonals and their offsets."""

    _has_positions: bool

    def __init__(self, arg1: Any, shape: Any = None, dtype: Any = None, copy: Any = False) -> None:
        is_matrix = self._is_matrix
        if not isinstance(arg1, tuple):
            dense = np.atleast_2d(_dense(arg1)) if is_matrix else _dense(arg1)
        elif isinstance(arg1[0], (int, np.integer)):
            dense = kit.some_array(float, arg1)
        else:
            if len(arg1) == 2 and isinstance(arg1[1], tuple) and self._has_positions:
                for index in arg1[1]:
                    kit.need_equal(len(arg1[0]), len(index), "there are {} values for {} positions")
            dense = kit.some_array(kit.outline(arg1[0]).dtype, (None, None) if shape is None and is_matrix else shape)
        if not (is_matrix or (kit.has_rank(dense) and dense.ndim == 2)):
            raise NotImplementedError
        super().__init__(dense if dtype is None else dense.astype(dtype), is_matrix)


def _builders(suffix: str, is_matrix: bool) -> None:
    def eye(m: Any, n: Any = None, k: Any = 0, dtype: Any = float, format: Any = None) -> Any:
        return _Sparse(kit.some_array(dtype, (m, m if n is None else n)), is_matrix)

    def diags(diagonals: Any, offsets: Any = 0, shape: Any = None, format: Any = None, dtype: Any = None) -> Any:
        is_single = isinstance(offsets, (int, np.integer))
        rows = [diagonals] if is_single and np.ndim(diagonals[0]) == 0 else diagonals
        offsets = [offsets] if is_single else offsets
        kit.need_equal(len(rows), len(offsets), "there are {} diagonals for {} offsets")
        if shape is None:
            shape = (len(rows[0]) + abs(offsets[0]),) * 2
        parts = [kit.outline(row) for row in rows]
        for part, offset in zip(parts, offsets):
            length = min(shape[0] + offset, shape[1] - offset, min(shape))
            if 1 < part.size < length:
                kit.fail(ValueError, "a diagonal has {} values, but needs {}", part.size, length)
        return _Sparse(kit.some_array(_inexact(*parts) if dtype is None else dtype, shape), is_matrix)

    sparse.code(f"eye{suffix}")(eye)
    sparse.code(f"diags{suffix}")(diags)


def _inexact(*parts: Any) -> Any:
    """Whether integers are kept depends on the version."""
    return float if double(*parts) is not None and any(part.dtype == np.float64 for part in parts) else None


for _format in ("csr", "csc", "coo", "lil", "dok", "dia"):
    for _kind in ("matrix", "array"):
        _traits = {"_is_matrix": _kind == "matrix", "_has_positions": _format != "dia"}
        sparse.code()(type(f"{_format}_{_kind}", (_Format,), _traits))
_builders("", True)
_builders("_array", False)


@sparse.code()
def identity(n: Any, dtype: Any = float, format: Any = None) -> Any:
    return _Sparse(kit.some_array(dtype, (n, n)), True)


@sparse.code()
def spdiags(data: Any, diags: Any, m: Any, n: Any, format: Any = None) -> Any:
    return _Sparse(kit.some_array(kit.outline(data).dtype, (m, n)), True)


@sparse.code()
def random(m: Any, n: Any, density: Any = 0.01, format: Any = None, dtype: Any = float, **options: Any) -> Any:
    kit.read(options)
    return _Sparse(kit.some_array(dtype, (m, n)), True)


def _combined(dense: Any, blocks: Any) -> Any:
    if not all(_is_sparse(block) for block in blocks):
        raise NotImplementedError
    return _Sparse(dense, all(block._is_matrix for block in blocks))


@sparse.code()
def kron(A: Any, B: Any, format: Any = None) -> Any:
    return _combined(np.kron(A._dense, B._dense), (A, B))


@sparse.code()
def hstack(blocks: Any, format: Any = None) -> Any:
    return _combined(np.hstack([block._dense for block in blocks]), blocks)


@sparse.code()
def vstack(blocks: Any, format: Any = None) -> Any:
    return _combined(np.vstack([block._dense for block in blocks]), blocks)


@sparse.code()
def block_diag(mats: Any, format: Any = None) -> Any:
    shape = sum(block.shape[0] for block in mats), sum(block.shape[1] for block in mats)
    return _combined(kit.some_array(None, shape), mats)


def _order(A: Any) -> Any:
    rows, columns = ranked(_dense(A), 2, "A").shape
    return kit.need_equal(rows, columns, "the matrix must be square, not {} by {}")


@linalg.code()
def spsolve(A: Any, b: Any, **options: Any) -> Any:
    """A column gives a vector."""
    count = kit.need_equal(_order(A), len(_dense(b)), "the matrix has {} rows, but b has {}")
    if not _is_dense(b):
        return kit.unknown()
    is_vector = b.ndim == 1 or b.shape[1] == 1
    return kit.some_array(double(_dense(A), b), (count,) if is_vector else b.shape)


@linalg.code()
def splu(A: Any, **options: Any) -> Any:
    return _Factors(_order(A), double(_dense(A)))


@linalg.code()
def factorized(A: Any) -> Any:
    return splu(A).solve


class _Factors:
    def __init__(self, order: Any, dtype: Any) -> None:
        self._order, self._dtype = order, dtype

    def solve(self, rhs: Any, trans: Any = "N") -> Any:
        kit.need_equal(self._order, len(kit.outline(rhs)), "the matrix has {} rows, but b has {}")
        return kit.some_array(self._dtype, kit.outline(rhs).shape)


def _iterative(name: str) -> None:
    def solve(A: Any, b: Any, x0: Any = None, **options: Any) -> Any:
        kit.read(options)
        b = kit.outline(b)
        count = kit.need_equal(_order(A), len(b), "the matrix has {} rows, but b has {}")
        return kit.some_array(double(_dense(A), b), (count,)), kit.unknown()

    solve.__name__ = name
    linalg.code()(solve)


for _name in ("cg", "gmres", "bicgstab"):
    _iterative(_name)


def _eigenpairs(name: str) -> None:
    def solve(A: Any, k: Any = 6, *, return_eigenvectors: Any = True, **options: Any) -> Any:
        """If all are asked for, a dense solver gives them."""
        kit.read(options)
        count, dtype = _order(A), double(_dense(A)) if name == "eigsh" else None
        values = kit.some_array(dtype, (k if k < count - 1 else None,))
        return (values, kit.some_array(dtype, (count, len(values)))) if return_eigenvectors else values

    solve.__name__ = name
    linalg.code()(solve)


_eigenpairs("eigsh")
_eigenpairs("eigs")


@linalg.code()
def svds(A: Any, k: Any = 6, *, which: Any = "LM", random_state: Any = None, rng: Any = None) -> Any:
    rows, columns = ranked(_dense(A), 2, "A").shape
    if k >= min(rows, columns):
        kit.fail(ValueError, "k is {}, but must be less than {}, the shorter side of A", k, min(rows, columns))
    dtype = double(_dense(A))
    return kit.some_array(dtype, (rows, k)), kit.some_array(dtype, (k,)), kit.some_array(dtype, (k, columns))
