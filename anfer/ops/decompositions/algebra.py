"""Products and linear algebra."""

from typing import Any

from anfer.analysis.lattice.dialects import DTYPES
from anfer.analysis.lattice.values import Value
from anfer.ops import array
from anfer.ops.array.tracing import decomposes, rank_of, shape_of
from anfer.ops.decompositions.common import converted, dtype_for, with_axes, without_axes
from anfer.ops.decompositions.creation import diagonal_numbers
from anfer.ops.originals import np


def _on_matrices(operation: Any, a: Any, b: Any) -> Any:
    """A vector on the left counts as a row, and one on the right as a column."""
    is_row, is_column = rank_of(a) == 1, rank_of(b) == 1
    result = operation(with_axes(a, [0] * is_row), with_axes(b, [1] * is_column))
    return without_axes(result, [rank_of(result) - 2] * is_row + [rank_of(result) - 1] * is_column)


@decomposes(np.matmul)
def _(out: Value, x1: Any, x2: Any, dtype: Any = None) -> Any:
    wanted = DTYPES["i64"] if dtype_for(out).kind == "b" else dtype_for(out)
    return _on_matrices(array.matmul, converted(x1, wanted), converted(x2, wanted))


@decomposes(np.linalg.solve)
def _(out: Value, a: Any, b: Any) -> Any:
    return _on_matrices(array.solve, converted(a, dtype_for(out)), converted(b, dtype_for(out)))


@decomposes(np.linalg.inv)
def _(out: Value, a: Any) -> Any:
    x = converted(a, dtype_for(out))
    return array.solve(x, converted(array.equal(diagonal_numbers(shape_of(x)[-1], None), 0), dtype_for(out)))


decomposes(np.linalg.det)(lambda out, a: array.det(converted(a, dtype_for(out))))
