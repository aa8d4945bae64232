"""Covariance and correlation matrices."""

from functools import cache, partial
from typing import Any

from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.order import join
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import FALSE, NONE, TRUE, Array, Value
from anfer.ir.primitive import always
from anfer.ir.traits import Trait
from anfer.ops.array.shapes import same_size
from anfer.ops.declare import differentiates, function
from anfer.ops.numpy.common.operands import DType, as_array, as_dtype, constant_flag, is_dtype, length, need_rank
from anfer.ops.numpy.common.probes import probed
from anfer.ops.numpy.gradients.pullbacks import arranged_like, array_term, is_size
from anfer.ops.originals import np


@cache
def _turns_single_row() -> bool:
    """Before NumPy 2.2, one row was one variable whatever `rowvar` said. It still is for `y`."""
    return bool(np.cov(np.ones((1, 2)), rowvar=False, ddof=0).ndim)


def _layout(array: Array, rowvar: bool, turns_single_row: bool) -> tuple[Size, Size]:
    """The numbers of variables and of observations."""
    need_rank(array, 0, "a table of observations", 2)
    if array.shape is None:
        return UNKNOWN, UNKNOWN
    rows, columns = (1, 1, *array.shape)[-2:]
    if rowvar or len(array.shape) < 2 or (rows == 1 and not turns_single_row):
        return rows, columns
    return (columns, rows) if turns_single_row or sizes.equal(rows, 1) is False else (UNKNOWN, UNKNOWN)


def _matrix(tables: list[Array], rowvar: Value, weights: list[Value], dtype: DType, scalar: bool) -> Value:
    by_rows = constant_flag(rowvar, "rowvar")
    variables, observations = _layout(tables[0], by_rows, _turns_single_row())
    others = [_layout(table, by_rows, False) for table in tables[1:]]
    if variables == 0:
        return Array(np.dtype(float), (0, 0))
    others += [(0, length(as_array(each), "the weights", RuntimeError)) for each in weights]
    if others and not sizes.less(0, variables):  # with no variables, the other operands are ignored
        variables, others = UNKNOWN, []
    for more, count in others:
        observations = same_size(
            observations, count, f"there are {observations} observations in one operand and {count} in another"
        )
        variables += more
    if not sizes.less(0, variables) and not is_dtype(dtype, float):
        dtype = None
    square, single = Array(dtype, (variables, variables)), Array(dtype, (), scalar)
    alone = sizes.equal(variables, 1)
    return join(square, single) if alone is None else single if alone else square


@function(np.cov, raises=always, traits={Trait.CONTRACTION})
def cov(
    m: Value,
    y: Value = NONE,
    rowvar: Value = TRUE,
    bias: Value = FALSE,
    ddof: Value = NONE,
    fweights: Value = NONE,
    aweights: Value = NONE,
    *,
    dtype: Value = NONE,
) -> Value:
    tables = [as_array(table) for table in ([m] if y is NONE else [m, y])]
    weights = [each for each in (fweights, aweights) if each is not NONE]
    computed = probed(np.cov, *tables, shape=(2,))
    if dtype is not NONE:
        computed = None if weights else as_dtype(dtype)
    return _matrix(tables, rowvar, weights, computed, scalar=False)


@function(np.corrcoef, raises=always, traits={Trait.CONTRACTION})
def corrcoef(x: Value, y: Value = NONE, rowvar: Value = TRUE, *, dtype: Value = NONE) -> Value:
    tables = [as_array(table) for table in ([x] if y is NONE else [x, y])]
    return _matrix(tables, rowvar, [], as_dtype(dtype, probed(np.cov, *tables, shape=(2,))), scalar=True)


def _cov_vjp(
    position: int,
    g: Any,
    out: Any,
    m: Any,
    y: Any = None,
    rowvar: bool = True,
    bias: Any = False,
    ddof: Any = None,
    fweights: Any = None,
    aweights: Any = None,
    dtype: Any = None,
) -> Any:
    given = [m] if y is None else [m, y]
    arrays = [array_term(table) for table in given]
    turned = [
        not rowvar and x.ndim == 2 and (turns or not is_size(x.shape[0], 1))
        for x, turns in zip(arrays, [_turns_single_row(), False])
    ]
    tables = [x.T if turn else x if x.ndim == 2 else x.reshape((1, -1)) for x, turn in zip(arrays, turned)]
    data = tables[0] if y is None else np.concatenate(tables)
    ddof = 1 - bias if ddof is None else ddof
    if fweights is None and aweights is None:
        centred = (data - data.mean(1, keepdims=True)) / (data.shape[1] - ddof)
    else:
        often, trust = (1 if each is None else array_term(each) for each in (fweights, aweights))
        weights: Any = often * trust
        total = weights.sum()
        centred = (data - (data @ weights / total)[:, None]) * (
            weights / (total - ddof * (weights * trust).sum() / total)
        )
    cotangent = (g + g.T) @ centred if g.ndim else 2 * g * centred
    if y is not None:
        cotangent = cotangent[tables[0].shape[0] :] if position else cotangent[: tables[0].shape[0]]
    return arranged_like(
        cotangent.T if turned[position] else cotangent.reshape(arrays[position].shape), given[position]
    )


def _corrcoef_vjp(
    position: int, g: Any, out: Any, x: Any, y: Any = None, rowvar: bool = True, dtype: Any = None
) -> Any:
    if not g.ndim:
        return _cov_vjp(position, 0 * g, out, x, y, rowvar)
    variances = np.cov(array_term(x), None if y is None else array_term(y), rowvar).diagonal()
    spreads, shares = np.sqrt(variances), g * out
    inner = g / np.outer(spreads, spreads) - np.diag((shares + shares.T).sum(0) / (2 * variances))
    return _cov_vjp(position, inner, out, x, y, rowvar)


for _position in (0, 1):
    differentiates(cov, _position)(partial(_cov_vjp, _position))
    differentiates(corrcoef, _position)(partial(_corrcoef_vjp, _position))
