"""Python integers that become arrays.

An `int` of unknown value is presumed to give int64, though a wider one gives uint64, float64 or objects. An analysis
that finds reason to doubt this starts again, and then leaves the dtype of such an array open.
"""

from collections.abc import Sequence

from anfer.analysis import rules
from anfer.analysis.lattice.caches import remembered
from anfer.analysis.lattice.values import ANY, INT, Const, Scalar, Value, inside
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import Primitive
from anfer.ops.originals import np

WIDE = Scalar(int, "wide")  # an `int` that may not fit. Only rules see it, so the lattice need not know it


def with_wide_integers(
    primitive: Primitive, types: Sequence[Value], keywords: tuple[str, ...], presumed: Value
) -> Value | None:
    """The result without the presumption, or None if the `presumed` result has the same dtypes."""
    if not (INT in types or True in [each.depth > 1 and _holds_int(each) for each in types]) or not _dtypes(presumed):
        return None
    try:
        value, _ = rules.infer(primitive, [_replaced(each, INT, WIDE) for each in types], keywords)
    except (Fault, Unknown):
        return ANY
    return None if _dtypes(value) == _dtypes(presumed) else _replaced(value, WIDE, INT)


@remembered
def _holds_int(value: Value) -> bool:
    return INT in inside(value)


def _dtypes(value: Value) -> set[str]:
    """Those of the arrays in the value, or the one that it is."""
    found = [part.value if type(part) is Const else getattr(part, "dtype", None) for part in inside(value)]
    return {dtype.name for dtype in found if isinstance(dtype, np.dtype)}


def _replaced(value: Value, old: Value, new: Value) -> Value:
    if old not in inside(value):
        return value
    return new if value is old else value.map(lambda part: _replaced(part, old, new))
