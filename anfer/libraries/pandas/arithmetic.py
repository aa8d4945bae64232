"""Operators and ufuncs. Tables are aligned by their labels, and anything else by position."""

import contextlib
import functools
from typing import Any

import numpy as np

from anfer import kit
from anfer.libraries.pandas.assigning import is_across, same_rows
from anfer.libraries.pandas.rules import BOTH, Change, rule
from anfer.libraries.pandas.tables import (
    BOOL,
    FRAME,
    INDEX,
    MASK,
    RANGE,
    SERIES,
    Table,
    array_of,
    is_mask,
    is_number,
    is_scalar,
    is_sequence,
    labels_of_rows,
    numpy_dtype,
    table_of,
    unknown,
)

ARITHMETIC = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "truediv": np.divide, "pow": np.power}
ARITHMETIC |= {"floordiv": np.floor_divide, "mod": np.remainder}
LOGIC = {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
COMPARISONS = {"eq": np.equal, "ne": np.not_equal, "lt": np.less, "le": np.less_equal}
COMPARISONS |= {"gt": np.greater, "ge": np.greater_equal}


def aligned_rows(a: Table, b: Table) -> Table:
    """`a`, with the rows of both."""
    a = a if a.levels == b.levels else a._replace(levels=None)
    if same_rows(a, b):
        return a
    if a.index is RANGE and b.index is RANGE:
        return a._replace(length=kit.maximum(a.length, b.length))
    return a.with_rows(is_subset=b.is_numbered)


def _aligned(a: Table, b: Table) -> Table:
    if a.is_frame == b.is_frame:
        rows = aligned_rows(a, b)
        is_alike = not a.is_frame or (a.labels is not None and a.labels == b.labels)
        return rows if is_alike else rows.with_columns(None)._replace(is_flat=a.is_flat and b.is_flat)
    frame, series = (a, b) if a.is_frame else (b, a)
    is_alike = frame.labels is not None and frame.labels == labels_of_rows(series)
    return frame if is_alike else frame.with_columns(None)


def _check_fits(table: Table, shape: tuple[kit.Size, ...], is_strict: bool) -> None:
    """Unlike NumPy, pandas never broadcasts a table. `is_strict` if it does not broadcast a vector of one item."""
    problem = f"a {table.kind} of the shape {kit.show_shape(table.shape)} does not fit {kit.show_shape(shape)}"
    if len(shape) > len(table.shape):
        raise kit.Fault(ValueError, "shape", problem)
    for size, own in zip(shape[::-1], table.shape[::-1]):
        if (is_strict and len(shape) == 1) or (isinstance(size, int) and size != 1) or kit.less(1, size):
            kit.same_size(size, own, problem)


def _result_dtype(function: Any, operands: list[kit.Value]) -> Any:
    kinds = [getattr(array_of(each).dtype, "kind", "O") for each in operands]
    if function in COMPARISONS.values():
        return MASK if "O" in kinds else BOOL
    divides = function in (np.floor_divide, np.remainder) and "f" not in kinds  # by 0, for which pandas gives floats
    if (
        "O" not in kinds
        and (function in LOGIC.values() or function is np.invert or set(kinds) != {"b"})
        and not divides
    ):
        with contextlib.suppress(kit.Fault, kit.Unknown):
            return getattr(kit.numpy_type(function, *operands), "dtype", None)
    return None


def elementwise(function: Any, *operands: kit.Value | Table, is_operator: bool = True) -> Table | kit.Value:
    given = [each if isinstance(each, Table) else table_of(each) or each for each in operands]
    tables = [each for each in given if isinstance(each, Table) and each.kind != INDEX]
    others = [each.array if isinstance(each, Table) else each for each in given if each not in tables]
    compares, is_logic = function in COMPARISONS.values(), function in LOGIC.values() or function is np.invert
    if not tables:
        return kit.ANY
    if compares and is_operator and len(tables) == 2 and tables[0].kind == tables[1].kind:
        lengths = tables[0].length, tables[1].length
        kit.same_size(
            *lengths, "only tables with the same labels compare, but they have {} and {} rows".format(*lengths)
        )
        result = tables[0]
    else:
        result = functools.reduce(_aligned, tables)
    for other in others:
        if is_sequence(other) and (shape := array_of(other).shape) and (type(other) is kit.Array or len(shape) == 1):
            _check_fits(result, shape, is_strict=is_operator and (compares or result.is_frame))
        elif not (is_scalar(other) or is_sequence(other) or compares):  # it may be a table
            if not (result.is_frame or is_logic):
                return kit.ANY
            return unknown(FRAME) if result.is_frame else result.with_rows(is_subset=False).series(_logical(given))
    is_filled = (
        len(tables) > 1 and not compares and not all(same_rows(result, t) or t.kind != result.kind for t in tables)
    )

    def dtype(own: Any) -> Any:
        if is_logic and all(is_mask(each.dtype) for each in tables):
            return (
                BOOL if all(_dtype(each, own, tables) is BOOL for each in given) and not is_filled else _logical(given)
            )
        found = _result_dtype(function, [_sample(each, _dtype(each, own, tables)) for each in given])
        return None if is_filled and not (is_number(found) and found.kind == "f") else found

    return result.retyped(dtype) if result.is_frame else result.series(dtype(result.dtype))


def _dtype(operand: Table | kit.Value, own: Any, tables: list[Table]) -> Any:
    """That of an operand, where the result's column has the dtype `own`."""
    if not isinstance(operand, Table):
        return array_of(operand).dtype
    if not operand.is_frame:
        return operand.dtype
    frames = [each for each in tables if each.is_frame]
    return own if len({each.columns for each in frames}) == 1 else None


def _sample(operand: Table | kit.Value, dtype: Any) -> kit.Value:
    """Python's numbers stay, since NumPy promotes them by another rule."""
    is_plain = not isinstance(operand, Table) and kit.scalar_kind(operand)
    return operand if is_plain else kit.Array(numpy_dtype(dtype), (1,))  # type: ignore[return-value]


def _logical(operands: list[Any]) -> Any:
    return MASK if any(isinstance(each, Table) and is_mask(each.dtype) for each in operands) else None


def _declare(name: str, function: Any) -> None:
    rule(f"__{name}__", *BOTH)(lambda table, other: elementwise(function, table, other))
    if name not in COMPARISONS:
        rule(f"__r{name}__", *BOTH)(lambda table, other: elementwise(function, other, table))
        rule(f"__i{name}__", *BOTH)(lambda table, other: _in_place(table, elementwise(function, table, other)))
    else:
        rule(f"__{name}__", INDEX)(lambda table, other: kit.Array(BOOL, table.shape))


def _in_place(table: Table, result: Table | kit.Value) -> Change:
    """It keeps its labels."""
    if not isinstance(result, Table) or result.kind != table.kind:
        return Change(table.retyped())
    if not table.is_frame:
        return Change(table.retyped(lambda old: result.dtype))
    return Change(table._replace(columns=result.columns) if table.labels and result.labels else table.retyped())


def _declare_method(names: str, function: Any) -> None:
    @rule(names, *BOTH)
    def method(table: Table, other: kit.Value, axis: kit.Value = kit.NONE) -> Table | kit.Value | None:
        """Down the rows, a Series is aligned with each column."""
        if axis is kit.NONE or (table.is_frame and is_across(axis)):
            return elementwise(function, table, other)
        series = table_of(other)
        return aligned_rows(table, series).retyped() if series and series.kind == SERIES else None


for _names, _name in {"add": "add", "sub subtract": "sub", "mul multiply": "mul", "div divide": "truediv"}.items():
    _declare_method(_names, ARITHMETIC[_name])
for _name, _function in (ARITHMETIC | LOGIC | COMPARISONS).items():
    _declare(_name, _function)
rule("__neg__ __pos__ __abs__ abs", *BOTH)(lambda table: table)
rule("__invert__", *BOTH)(lambda table: table)


@rule("__matmul__ dot", *BOTH)
def product(table: Table, other: kit.Value) -> Table | kit.Value | None:
    given = table_of(other)
    if not (given or type(other) is kit.Array) or not (shape := array_of(other).shape):
        return None
    found = kit.numpy_type(np.dot, table.array, array_of(other))
    if not table.is_frame:
        return None if given and given.is_frame else found
    dtype = getattr(found, "dtype", None)
    return table.series(dtype) if len(shape) == 1 else table.with_columns(None, shape[-1])._replace(is_flat=False)
