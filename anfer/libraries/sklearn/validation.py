"""What scikit-learn asks of its inputs. The rules here take what `kit.outline` gives."""

from typing import Any

import numpy as np

from anfer import kit

F32, F64 = np.dtype(np.float32), np.dtype(np.float64)


class Sparse:
    """A matrix that is, or may be, sparse. It is followed into estimators and splits."""

    def __init__(self, dense: Any) -> None:
        self._dense, self.shape = dense, dense.shape

    def toarray(self) -> Any:
        return self._dense.copy()


def is_sparse(X: Any) -> Any:
    return kit.is_known(X) and isinstance(X, Sparse)


def table(X: Any) -> Any:
    """The samples as a matrix, with a row for each."""
    return X._dense if is_sparse(X) else _matrix(kit.outline(X))


@kit.intrinsic
def _matrix(X: kit.Value) -> kit.Value:
    x = kit.any_array(X)
    if x.shape is not None and len(x.shape) != 2:
        advice = "; use reshape(-1, 1) for one feature, or reshape(1, -1) for one sample" * (len(x.shape) < 2)
        raise kit.Fault(ValueError, "shape", f"expected a 2D array, got the shape {kit.show_shape(x.shape)}{advice}")
    return kit.array(x.dtype, x.shape or (kit.UNKNOWN, kit.UNKNOWN))


def column(y: Any) -> Any:
    return targets(kit.outline(y), "one")


@kit.intrinsic
def targets(y: kit.Value, outputs: kit.Value) -> kit.Value:
    """The targets, in the shape in which they are predicted.

    `outputs` is "one" if only a vector or a column is taken, "several" if a matrix is too, and "as given" if a column
    then stays a matrix.
    """
    given, kind = kit.any_array(y), kit.constant(outputs, "the kind of targets")
    if given.shape is None:
        return kit.array(given.dtype, (kit.UNKNOWN,)) if kind == "one" else kit.Array(given.dtype, None)
    problem = f"y must be a 1D{' or 2D' * (kind != 'one')} array, not one of shape {kit.show_shape(given.shape)}"
    if len(given.shape) not in (1, 2):
        raise kit.Fault(ValueError, "shape", problem)
    if len(given.shape) == 1 or kind == "as given":
        return given
    if kind == "one":
        kit.same_size(given.shape[1], 1, problem)
    is_column = kind == "one" or kit.equal(given.shape[1], 1)
    return kit.Array(given.dtype, None if is_column is None else given.shape[:1] if is_column else given.shape)


def same_samples(first: Any, *others: Any) -> Any:
    """The number of samples. Each input may be any sequence, such as a list of texts."""
    count = first.shape[0] if is_sparse(first) else len(first)
    for other in others:
        if other is not None:
            count = kit.need_equal(count, len(other), "the inputs have inconsistent numbers of samples: {} and {}")
    return count


@kit.intrinsic
def floating(*arrays: kit.Value) -> kit.Value:
    """The dtype in which the arrays are worked on, or None. Integers become float64."""
    dtypes = {F64 if x.dtype is not None and x.dtype.kind in "iu" else x.dtype for x in map(kit.any_array, arrays)}
    dtype = dtypes.pop()
    return kit.Const(dtype) if not dtypes and dtype is not None and dtype in (F32, F64) else kit.NONE


def double(*arrays: Any) -> Any:
    """float64 if the arrays are worked on in it. What becomes of float32 differs among estimators."""
    dtype = floating(*arrays)
    return dtype if dtype is not None and dtype == np.float64 else None


@kit.intrinsic
def with_rows(like: kit.Value, count: kit.Value) -> kit.Value:
    x = kit.any_array(like)
    return kit.Array(x.dtype, x.shape and (kit.as_size(count), *x.shape[1:]))


@kit.intrinsic
def whole(option: kit.Value) -> kit.Value:
    """The option if it is an integer. Any other value leaves the count to the data."""
    size = kit.size_of(option)
    return kit.INT if size is None else kit.integer(size)


@kit.intrinsic
def need_at_most(count: kit.Value, most: kit.Value, message: kit.Value) -> kit.Value:
    a, b = kit.as_size(count), kit.as_size(most)
    if kit.less(b, a):
        raise kit.Fault(ValueError, "shape", kit.constant(message, "a message").format(a, b), (a, b))
    return count


def some_count() -> Any:
    """A size that depends on the data. Unlike any `int`, it is known to be the same at each use."""
    return len(kit.some_array(None, (None,)))
