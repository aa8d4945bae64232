"""Linear programs, linear least squares and assignment."""

from typing import Any

import numpy as np

from anfer import kit
from anfer.kit import Bunch
from anfer.libraries.scipy.callbacks import floats, ranked, vector

optimize = kit.Library("scipy.optimize")


def _need_system(A: Any, b: Any, count: Any, kind: str) -> None:
    if A is not None:
        rows, columns = ranked(A, 2, f"A_{kind}").shape
        kit.need_equal(columns, count, "A_{2} has {0} columns, but c has {1} values", kind)
        kit.need_equal(rows, 0 if b is None else kit.outline(b).size, "A_{2} has {0} rows, but b_{2} has {1}", kind)


@optimize.code()
def linprog(
    c: Any, A_ub: Any = None, b_ub: Any = None, A_eq: Any = None, b_eq: Any = None, bounds: Any = None, **options: Any
) -> Any:
    count = len(vector(np.squeeze(kit.outline(c)), "c"))
    kit.read(options)
    _need_system(A_ub, b_ub, count, "ub")
    _need_system(A_eq, b_eq, count, "eq")
    return Bunch(x=floats(count) if kit.maybe() else None)


def _solution(A: Any, b: Any) -> Any:
    rows, columns = ranked(A, 2, "A").shape
    kit.need_equal(rows, len(kit.outline(b)), "A has {} rows, but b has {}")
    return floats(columns)


@optimize.code()
def nnls(A: Any, b: Any, *, maxiter: Any = None) -> Any:
    return _solution(A, b), kit.some_number()


@optimize.code()
def lsq_linear(A: Any, b: Any, bounds: Any = None, **options: Any) -> Any:
    return Bunch(x=_solution(A, b))


@optimize.code()
def linear_sum_assignment(cost_matrix: Any, maximize: Any = False) -> Any:
    rows = kit.some_array(np.int64, (min(ranked(cost_matrix, 2, "the cost matrix").shape),))
    return rows, rows.copy()
