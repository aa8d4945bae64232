"""`np.matrix`, which always has two axes, and whose `*` is the matrix product."""

from typing import Any

import numpy as np

from anfer import kit
from anfer.libraries.numpy.subclasses import REDUCTIONS, Subclass, define, define_method, name_of, plain

numpy, matlib = kit.Library("numpy"), kit.Library("numpy.matlib")
# What NumPy's functions give for a matrix. Any other function gives an unknown result.
_JOINS = ("column_stack", "concatenate", "hstack", "vstack")
_GIVE_MATRIX = (
    *("ufunc", "argsort", "asanyarray", "clip", "cumprod", "cumsum", "delete", "dot", "empty_like", "flip"),
    *("fliplr", "flipud", "full_like", "imag", "insert", "kron", "matmul", "nan_to_num", "ones_like", "real"),
    *("repeat", "reshape", "roll", "sort", "squeeze", "swapaxes", "tile", "transpose", "zeros_like"),
    *("ndarray.dot", "linalg.cholesky", "linalg.inv", "linalg.matrix_power", "linalg.pinv"),
)
_GIVE_PLAIN = (
    *("allclose", "argwhere", "array_equal", "copy", "corrcoef", "count_nonzero", "cov", "cross", "diag"),
    *("diagonal", "isscalar", "ndim", "nonzero", "outer", "ravel", "shape", "size", "trace", "tril", "triu", "where"),
    *("linalg.det", "linalg.eigvals", "linalg.eigvalsh", "linalg.matrix_rank", "linalg.norm", "linalg.slogdet"),
)
# Of these results the parts of rank 2 are matrices.
_FACTORIZATIONS = ("linalg.eig", "linalg.eigh", "linalg.qr", "linalg.svd")


@kit.intrinsic
def _with_two_axes(data: kit.Value) -> kit.Value:
    if isinstance(data, kit.Const) and isinstance(data.value, str):
        try:
            parsed = np.matrix(data.value)
        except (ValueError, SyntaxError, TypeError):
            raise kit.Unknown("the text is no matrix") from None
        return kit.array(parsed.dtype, parsed.shape)
    array = kit.any_array(kit.ANY if data is kit.STR else data)
    shape = (kit.UNKNOWN,) * 2 if array.shape is None or len(array.shape) > 2 else (1, 1, *array.shape)[-2:]
    return kit.Array(array.dtype, shape)


@kit.intrinsic
def _with_matrices(context: kit.RuleContext, result: kit.Value, make: kit.Value) -> kit.Step[kit.Value]:
    """A tuple keeps its class."""
    if not isinstance(result, kit.Items):
        return result if isinstance(result, kit.Array) and len(result.shape or ()) == 1 else kit.ANY
    parts = []
    for part in result.items:
        is_table = all(isinstance(each, kit.Array) and len(each.shape or ()) == 2 for each in kit.members(part))
        parts.append((yield from context.call_values(make, part)) if is_table else part)
    return result.rebuild(parts)


@numpy.code()
@kit.steady
@kit.extends(np.matrix)
class matrix(Subclass):
    def __init__(self, data: Any, dtype: Any = None, copy: Any = True) -> None:
        array = _with_two_axes(data if isinstance(data, str) else np.asarray(data))
        self._array = array if dtype is None else array.astype(dtype)

    def _like(self, result: Any) -> Any:
        if isinstance(result, np.generic):
            return result
        is_table = isinstance(result, np.ndarray) and kit.is_constant(result.ndim) and result.ndim <= 2
        return matrix(result) if is_table else kit.unknown()

    def __numpy_call__(self, function: Any, *args: Any, **kwargs: Any) -> Any:
        name = name_of(function)
        if name in REDUCTIONS and isinstance(args[0], matrix):
            return getattr(args[0], name)(*args[1:], **kwargs)
        if name == "operator.mul":
            return args[1].__rmul__(args[0])
        is_join = name in _JOINS and not isinstance(args[0], matrix)  # whose rows would be matrices
        gives_matrix = is_join or name in _GIVE_MATRIX or name.startswith("operator.")
        if "out" in kwargs or not (gives_matrix or name in (*_GIVE_PLAIN, *_FACTORIZATIONS, "linalg.solve")):
            return kit.unknown()
        result = function(*plain(args), **plain(kwargs))
        if name in _FACTORIZATIONS:
            return _with_matrices(result, matrix)
        if name == "linalg.solve":
            gives_matrix = isinstance(args[1], matrix)
        return self._like(result) if gives_matrix and not name.startswith("operator.i") else result

    def __getitem__(self, index: Any) -> Any:
        part = self._array[plain(index)]
        return self._like(part[:, None] if _picks_one_column(index) and part.ndim == 1 else part)

    def __setitem__(self, index: Any, value: Any) -> None:
        """NumPy assigns to a view as this class gives it."""
        if _picks_one_column(index) and (isinstance(index[0], slice) or index[0] is ...):
            self[index]._array[...] = plain(value)
        else:
            super().__setitem__(index, value)

    def __iter__(self) -> Any:
        return iter([kit.several(matrix(kit.some_array(self.dtype, (1, self.shape[1]))))] * len(self))

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, (np.ndarray, list, tuple)):
            return self._like(np.dot(self._array, matrix(other)._array))
        return self._like(np.dot(self._array, other)) if np.isscalar(other) else kit.unknown(other)

    def __rmul__(self, other: Any) -> Any:
        return self._like(np.dot(plain(other), self._array))

    def __imul__(self, other: Any) -> Any:
        self[:] = self * other
        return self

    def __pow__(self, exponent: Any) -> Any:
        return self._like(np.linalg.matrix_power(self._array, exponent))

    def __rpow__(self, base: Any) -> Any:
        return kit.unknown(base)

    def __ipow__(self, exponent: Any) -> Any:
        self[:] = self**exponent
        return self

    def getA(self) -> Any:
        return self._array

    def getA1(self) -> Any:
        return self._array.ravel()

    def getT(self) -> Any:
        return self._like(self._array.T)

    def getI(self) -> Any:
        """The inverse, or else the pseudo-inverse."""
        return self._like(np.linalg.pinv(self._array))

    getH = getT
    A, A1, I, H = property(getA), property(getA1), property(getI), property(getH)  # noqa: E741

    def ravel(self, order: str = "C") -> Any:
        return self._like(self._array.ravel())

    flatten = ravel

    def squeeze(self) -> Any:
        return self._like(self._array.squeeze())

    def tolist(self) -> Any:
        return self._array.tolist()

    def trace(self) -> Any:
        return matrix(self._array.trace())


def _picks_one_column(index: Any) -> bool:
    return isinstance(index, tuple) and len(index) > 1 and isinstance(index[1], (int, np.generic))


def _define_reduction(name: str) -> None:
    def method(self: matrix, axis: Any = None, **options: Any) -> Any:
        result = getattr(self._array, name)(axis, keepdims=axis is not None, **plain(options))
        return kit.unknown() if "out" in options else self._like(result)

    define(matrix, name, method)


for _name in REDUCTIONS:
    _define_reduction(_name)
define_method(matrix, "argsort")


@numpy.code()
def asmatrix(data: Any, dtype: Any = None) -> Any:
    if isinstance(data, matrix):  # it is given back itself, unless the dtype differs
        return data if dtype is None else kit.unknown()
    return matrix(data, dtype)


@numpy.code()
def bmat(obj: Any) -> Any:
    """A string names variables of the caller."""
    if isinstance(obj, np.ndarray):
        return matrix(obj)
    if not isinstance(obj, (list, tuple)):
        return matrix(kit.unknown(obj))
    if isinstance(obj[0], np.ndarray):
        return matrix(np.concatenate(plain(obj), axis=-1))
    return matrix(np.concatenate([np.concatenate(row, axis=-1) for row in plain(obj)], axis=0))


def _define_creation(name: str, create: Any) -> None:
    def function(*args: Any, **kwargs: Any) -> matrix:
        return matrix(create(*args, **kwargs))

    function.__name__ = name
    matlib.code()(function)


def _random(*shape: Any) -> Any:
    return np.zeros(shape[0] if isinstance(shape[0], tuple) else shape)


for _name in ("empty", "eye", "identity", "ones", "zeros"):
    _define_creation(_name, getattr(np, _name))
for _name in ("rand", "randn"):
    _define_creation(_name, _random)
matlib.members |= numpy.members


@matlib.code()
def repmat(a: Any, m: Any, n: Any) -> Any:
    """It gives a plain array for one."""
    return np.tile(a, (m, n)) if np.ndim(a) <= 2 else kit.unknown()
