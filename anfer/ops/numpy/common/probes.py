"""Learning a function's result dtype by running it once on tiny arrays."""

import warnings
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from anfer import limits
from anfer.analysis.lattice.values import Array, is_numeric
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ops.numpy.common.operands import DType
from anfer.ops.originals import np


def probed(
    real: Callable[..., Any], *arrays: Array, shape: tuple[int, ...] = (1,), item: int = 0, **options: Any
) -> DType:
    """The dtype of `real(*arrays, **options)`, or of one item if that is a tuple, on stand-ins of a fitting shape."""
    dtypes = tuple([array.dtype for array in arrays])
    if any(dtype is None for dtype in dtypes):
        return None
    outcome = _outcome(real, shape, *dtypes, **options)
    if isinstance(outcome, Exception):
        listed = " and ".join(map(str, dtypes))
        raise Fault(type(outcome), "type", f"{real.__name__} does not work on {listed}: {outcome}")
    if not is_numeric(outcome[item]):
        raise Unknown(f"arrays of {outcome[item]} are not modelled")
    return outcome[item]


@lru_cache(limits.CACHED_APPLICATIONS, typed=True)
def _outcome(
    real: Callable[..., Any], shape: tuple[int, ...], /, *dtypes: Any, **options: Any
) -> list[np.dtype[Any]] | Exception:
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            outcome = real(*[np.ones(shape, dtype) for dtype in dtypes], **options)
    except (TypeError, ValueError) as error:
        return error.with_traceback(None)
    return [np.asarray(part).dtype for part in (outcome if isinstance(outcome, tuple) else [outcome])]


@cache
def result_class(real: Callable[..., Any]) -> Any:
    """The named tuple that a function gives. These have no public names."""
    return type(real(np.ones((1, 1))))
