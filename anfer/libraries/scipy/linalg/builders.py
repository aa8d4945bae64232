"""The functions of scipy.linalg that build a matrix."""

from anfer import kit
from anfer.kit import NONE, Array, Value
from anfer.libraries.scipy.arguments import C128, F64, count
from anfer.libraries.scipy.declaring import rule
from anfer.libraries.scipy.linalg.matrices import Matrix, linalg

_INT = kit.Const(int)


@linalg.rule(effects=kit.Effects())
def block_diag(*arrs: Value) -> Value:
    blocks = [Matrix(each, lenient=True) for each in arrs]
    if not blocks:
        return Array(F64, (1, 0))
    stack = kit.broadcast(*[block.stack for block in blocks])
    core = sum(block.rows for block in blocks), sum(block.columns for block in blocks)
    return Array(kit.promoted(*[block.array for block in blocks]), None if stack is None else stack + core)


def _first_column(value: Value) -> tuple[Array, kit.Size]:
    array = kit.any_array(value)
    if array.shape is None or len(array.shape) > 1:
        raise kit.Unknown("whether a matrix is flattened or is a stack depends on the version")
    return array, kit.product(array.shape)


@rule(linalg, "c | r", "toeplitz hankel")
def _with_constant_diagonals(c: Value, r: Value = NONE) -> Value:
    (column, rows), (row, columns) = _first_column(c), _first_column(c if r is NONE else r)
    dtype = kit.promoted(column, row)
    return Array(None if dtype is None or dtype.kind == "b" else dtype, (rows, columns))


@rule(linalg, "c")
def circulant(c: Value) -> Value:
    column, size = _first_column(c)
    return Array(column.dtype, (size, size))


def _square(name: str, n: Value, dtype: Value = _INT) -> Value:
    size = kit.maximum(count(n), 0)
    return Array(kit.as_dtype(dtype, F64) if name == "hadamard" else C128 if name == "dft" else F64, (size, size))


rule(linalg, "n", "hilbert invhilbert")(_square)
rule(linalg, "n | dtype", "hadamard")(_square)
rule(linalg, "n | scale", "dft")(_square)


@rule(linalg, "s M N")
def diagsvd(s: Value, M: Value, N: Value) -> Value:
    (values, size), rows, columns = _first_column(s), kit.as_size(M), kit.as_size(N)
    shorter = kit.minimum(rows, columns)
    if values.shape and kit.equal(size, shorter) is False:
        raise kit.Fault(
            ValueError, "shape", f"a matrix of {rows} by {columns} has {shorter} singular values, not {size}"
        )
    return Array(values.dtype, (rows, columns))
