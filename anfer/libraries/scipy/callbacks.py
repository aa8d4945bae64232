"""What the solvers share: calling the user's function, and reading their arguments."""

from typing import Any

import numpy as np

from anfer import kit
from anfer.libraries.scipy import arguments


def evaluate(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Call it once or more. The result is that of the first call, which is the one that a solver must meet."""
    result = function(*args, **kwargs)
    may_evaluate(function, *args, **kwargs)
    return result


def may_evaluate(function: Any, /, *args: Any, **kwargs: Any) -> None:
    while kit.maybe():
        function(*args, **kwargs)


def as_tuple(args: Any) -> Any:
    return args if isinstance(args, tuple) else (args,)


def vector(value: Any, what: str, exception: Any = ValueError) -> Any:
    """An argument that must have one axis. A number counts as a vector."""
    return of_rank(np.atleast_1d(kit.outline(value)), 1, what, exception)


def ranked(value: Any, rank: int, what: str) -> Any:
    return of_rank(kit.outline(value), rank, what, ValueError)


@kit.intrinsic
def of_rank(value: kit.Value, rank: kit.Value, what: kit.Value, exception: kit.Value) -> kit.Value:
    shape = arguments.of_rank(value, *[kit.constant(each, "an option") for each in (rank, what, exception)])
    return kit.array(kit.any_array(value).dtype, shape)


@kit.intrinsic
def double(*values: kit.Value) -> kit.Value:
    """float64 if each array holds that or integers, or else None. What becomes of other dtypes varies."""
    dtypes = [kit.any_array(value).dtype for value in values]
    is_wide = all(dtype is not None and (dtype.kind in "iu" or dtype == np.float64) for dtype in dtypes)
    return kit.Const(np.dtype(float)) if is_wide else kit.NONE


def like(array: Any) -> Any:
    """A new array of this shape, as a solver works on it."""
    return kit.some_array(double(array), array.shape)


def floats(*shape: Any) -> Any:
    return kit.some_array(np.float64, shape)


def some_count() -> Any:
    """A size that depends on the data, and is the same at each use."""
    return len(floats(None))


def need_number(result: Any) -> None:
    result = kit.outline(result)
    if kit.has_rank(result):
        kit.need_equal(result.size, 1, "the function must return one number, not an array of shape {2}", result.shape)
