"""Arrays of positions."""

from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import describe, show_shape
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import FALSE, NONE, Array, Const, Many, Value, integer, size_of, tuple_of
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import always
from anfer.ops.array.shapes import Shape, broadcast
from anfer.ops.declare import function, method_like, without_gradient
from anfer.ops.numpy.common.conventions import (
    INTP,
    VIEWS_ALL,
    ZERO,
    check_order,
    clipped_size,
    element_count,
    sequence_of,
    unless_ranked,
)
from anfer.ops.numpy.common.operands import (
    NUMPY_2_0,
    as_array,
    as_dtype,
    as_shape,
    check_not_foreign,
    constant,
    need_rank,
    result,
)
from anfer.ops.numpy.selection.taking import RAISE, listed_positions
from anfer.ops.numpy.shapes.joining import runs_of
from anfer.ops.originals import np

_SOME = Array(INTP, (UNKNOWN,))
_TWO, _INT = Const(2), Const(int)


def _per_axis(item: Value, shape: Shape) -> Value:
    return Many(tuple, item) if shape is None else tuple_of(*[item] * len(shape))


@function(np.nonzero, raises=unless_ranked)
def nonzero(a: Value) -> Value:
    array = as_array(a)
    if NUMPY_2_0 and array.shape == ():
        return tuple_of(_SOME)
    need_rank(array, 1, "nonzero")
    return _per_axis(_SOME, array.shape)


@function(np.flatnonzero, raises=unless_ranked)
def flatnonzero(a: Value) -> Value:
    check_not_foreign(a)
    return _SOME


@function(np.argwhere, raises=unless_ranked)
def argwhere(a: Value) -> Value:
    shape = as_array(a).shape
    return Array(INTP, (UNKNOWN, UNKNOWN if shape is None else len(shape)))


@function(np.ix_, effects=VIEWS_ALL, raises=always)
def ix_(*args: Value) -> Value:
    meshes = []
    for own, arg in enumerate(args):
        need_rank(array := as_array(arg), 1, "ix_", 1)
        dtype, size = array.dtype, element_count(array)
        if dtype is None or dtype.kind == "b":
            dtype, size = dtype and INTP, UNKNOWN
        elif not isinstance(arg, Array) and not sizes.less(0, size):
            dtype = INTP if size == 0 or dtype == INTP else None
        meshes.append(Array(dtype, tuple(size if axis == own else 1 for axis in range(len(args)))))
    return tuple_of(*meshes)


@function(np.indices, raises=always)
def indices(dimensions: Value, dtype: Value = _INT, sparse: Value = FALSE) -> Value:
    if size_of(dimensions) is not None:
        raise Fault(TypeError, "type", f"indices takes a shape, not {describe(dimensions)}")
    if dtype is NONE:
        raise Unknown("the dtype is None")
    shape, target = as_shape(dimensions), as_dtype(dtype)
    if not constant(sparse, "sparse"):
        return Array(target, None if shape is None else (len(shape), *shape))
    if shape is None:
        return Many(tuple, Array(target, None))
    axes = range(len(shape))
    return tuple_of(*[Array(target, tuple(shape[own] if axis == own else 1 for axis in axes)) for own in axes])


def _check_integers(array: Array) -> None:
    if array.dtype is not None and array.dtype.kind in "fc":
        raise Fault(TypeError, "type", f"indices must be integers, not {describe(array)}")


@function(np.unravel_index, raises=always)
def unravel_index(indices: Value, shape: Value, order: Value = NONE) -> Value:
    check_order(order, "CF")
    flat, target = as_array(indices), as_shape(shape)
    _check_integers(flat)
    count = UNKNOWN if target is None else sizes.product(target)
    for position in listed_positions(indices):
        if sizes.less(position, 0) or sizes.less(position, count) is False:
            raise Fault(ValueError, "index", f"index {position} is out of bounds for an array of {count} elements")
    return _per_axis(result(INTP, flat.shape), target)


@function(np.ravel_multi_index, raises=always)
def ravel_multi_index(multi_index: Value, dims: Value, mode: Value = RAISE, order: Value = NONE) -> Value:
    check_order(order, "CF")
    runs, target = runs_of(multi_index, "ravel_multi_index"), as_shape(dims)
    count = sum(run.count for run in runs)
    if target is not None and sizes.clash(count, len(target)):
        raise Fault(ValueError, "shape", f"{count} indices do not address an array of shape {show_shape(target)}")
    for run in runs:
        _check_integers(run.array)
    return result(INTP, broadcast(*[run.array.shape for run in runs]))


def _lower_count(rows: Size, columns: Size, k: "Size | None") -> Size:
    """How many elements lie on or below diagonal `k`."""
    if rows == columns and k in (0, -1):
        return rows * (rows + 1 + 2 * k) // 2
    if not (isinstance(rows, int) and isinstance(columns, int) and isinstance(k, int)):
        return UNKNOWN

    def corner(side: int) -> int:
        return max(side, 0) * (side + 1) // 2

    return corner(rows + k) - corner(k) - corner(rows + k - columns) + corner(k - columns)


def _lower_indices(n: Value, k: Value = ZERO, m: Value = NONE) -> Value:
    count = _lower_count(clipped_size(n), clipped_size(n if m is NONE else m), size_of(k))
    return tuple_of(*[Array(INTP, (count,))] * 2)


def _upper_indices(n: Value, k: Value = ZERO, m: Value = NONE) -> Value:
    offset = size_of(k)
    return _lower_indices(n if m is NONE else m, NONE if offset is None else integer(-offset), n)


def _matrix_sizes(arr: Value, name: str) -> list[Value]:
    if not isinstance(arr, Array):
        raise Unknown(f"{name} is given {describe(arr)}")
    need_rank(arr, 2, name, 2)
    return [integer(size) for size in arr.shape or (UNKNOWN, UNKNOWN)]


@function(np.tril_indices_from, raises=always)
def tril_indices_from(arr: Value, k: Value = ZERO) -> Value:
    rows, columns = _matrix_sizes(arr, "tril_indices_from")
    return _lower_indices(rows, k, columns)


@function(np.triu_indices_from, raises=always)
def triu_indices_from(arr: Value, k: Value = ZERO) -> Value:
    rows, columns = _matrix_sizes(arr, "triu_indices_from")
    return _upper_indices(rows, k, columns)


def _diagonal_indices(n: Value, ndim: Value = _TWO) -> Value:
    if size_of(n) is None:
        raise Unknown(f"the size is {describe(n)}")
    check_not_foreign(ndim)
    steps, count = Array(INTP, (clipped_size(n),)), clipped_size(ndim)
    return sequence_of(tuple, steps, count)


@function(np.diag_indices_from, raises=always)
def diag_indices_from(arr: Value) -> Value:
    if not isinstance(arr, Array) or arr.shape is None:
        raise Unknown(f"diag_indices_from is given {describe(arr)}")
    need_rank(arr, 2, "diag_indices_from")
    if any(sizes.clash(size, arr.shape[0]) for size in arr.shape):
        raise Fault(ValueError, "shape", f"diag_indices_from needs axes of one size, not {show_shape(arr.shape)}")
    return _diagonal_indices(integer(arr.shape[0]), Const(len(arr.shape)))


without_gradient(
    "it gives integers",
    [
        *(nonzero, flatnonzero, argwhere, ix_, indices, unravel_index, ravel_multi_index),
        *(tril_indices_from, triu_indices_from, diag_indices_from),
        function(np.tril_indices, raises=always)(_lower_indices),
        function(np.triu_indices, raises=always)(_upper_indices),
        function(np.diag_indices, raises=always)(_diagonal_indices),
    ],
    constant=True,
)
method_like(np.ndarray, "nonzero", nonzero)
