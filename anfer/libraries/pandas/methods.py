"""The methods that keep a table's rows or its columns, or that give an array or a number."""

from collections.abc import Callable
from typing import Any

import numpy as np

from anfer import kit, limits
from anfer.libraries.pandas import selecting
from anfer.libraries.pandas.assigning import dtype_of, is_across
from anfer.libraries.pandas.rules import BOTH, rule
from anfer.libraries.pandas.tables import (
    BOOL,
    EXTENSION,
    FLOAT,
    FRAME,
    INDEX,
    INT,
    MASK,
    NESTED,
    OPEN,
    RANGE,
    SERIES,
    TEXT,
    ZERO,
    Column,
    Table,
    dtype_named,
    is_mask,
    is_number,
    is_scalar,
    label_of,
    labels_in,
    labels_of_rows,
    numpy_dtype,
    unknown,
)

ALL_KINDS = (*BOTH, INDEX)
_ONE, _FIVE = kit.Const(1), kit.Const(5)

rule("shape", *ALL_KINDS)(lambda table: kit.tuple_of(*map(kit.integer, table.shape)))
rule("__len__", *ALL_KINDS)(lambda table: kit.integer(table.length))
rule("ndim", *ALL_KINDS)(lambda table: kit.Const(len(table.shape)))
rule("size", *ALL_KINDS)(lambda table: kit.integer(kit.product(table.shape)))
rule("copy", *ALL_KINDS)(lambda table, deep=kit.TRUE: table)
rule("round", *BOTH)(lambda table, decimals=ZERO: table)
rule("info", *BOTH)(lambda table, *args, **options: kit.NONE)
rule("isna isnull notna notnull", *BOTH)(lambda table: table.retyped(lambda dtype: BOOL))
rule("isin", *BOTH)(lambda table, values: table.retyped(lambda dtype: MASK))
rule("between", SERIES)(lambda table, *args, **options: table.series(MASK))
rule("duplicated", *BOTH)(lambda table, *args, **options: table.series(BOOL))
rule("map", *BOTH)(lambda table, *args, **options: table.retyped())
rule("map", INDEX)(lambda table, mapper: unknown(INDEX)._replace(length=table.length, is_flat=table.is_flat))
rule("isin", INDEX)(lambda table, values: kit.Array(BOOL, table.shape))
rule("describe", *BOTH)(lambda table, *args, **options: unknown(table.kind, table.is_flat))
rule("value_counts", *BOTH)(lambda table, *args, **options: unknown(SERIES))
rule("__array__", *ALL_KINDS)(lambda table: table.array)
rule("unique", SERIES)(lambda table: kit.Array(table.dtype, (kit.UNKNOWN,)) if is_number(table.dtype) else None)
rule("nunique", SERIES)(lambda table: kit.INT)
rule("argmax argmin", SERIES)(lambda table: kit.Array(np.dtype(np.intp), (), True))


@rule("values", *ALL_KINDS)
def values(table: Table) -> kit.Value | None:
    return None if (table.dtype is EXTENSION or table.dtype is NESTED) and not table.is_frame else table.array


@rule("to_numpy", *ALL_KINDS)
def to_numpy(table: Table, dtype: kit.Value = kit.NONE, copy: kit.Value = kit.FALSE) -> kit.Value:
    return table.array if dtype is kit.NONE else kit.Array(numpy_dtype(dtype_named(dtype)), table.shape)


@rule("__iter__", *ALL_KINDS)
@rule("tolist to_list", SERIES, INDEX)
def items(table: Table) -> kit.Value:
    labels = table.labels if table.is_frame else labels_of_rows(table) if table.kind == INDEX else None
    if labels is not None and len(labels) <= limits.COLLECTED_ITEMS:
        return kit.Items(list, tuple(map(kit.Const, labels)))
    if labels is not None:
        return kit.Many(list, kit.join_all(map(kit.Const, labels)), len(labels))
    kind = None if table.is_frame else getattr(table.dtype, "kind", None)
    item = {"f": kit.FLOAT, "i": kit.INT, "u": kit.INT, "b": kit.BOOL}.get(kind or "", kit.ANY)
    return kit.Many(list, item, table.shape[-1])


@rule("__contains__", FRAME, INDEX)
def contains(table: Table, key: kit.Value) -> kit.Value:
    labels = table.labels if table.is_frame else labels_of_rows(table)
    return kit.BOOL if labels is None or label_of(key) is OPEN else kit.Const(label_of(key) in labels)


@rule("T transpose", *BOTH)
def transpose(table: Table) -> Table:
    if not table.is_frame:
        return table
    return table.across().with_columns(None, table.length)._replace(is_flat=table.is_numbered)


@rule("to_frame", SERIES)
def to_frame(table: Table, name: kit.Value | None = None) -> Table:
    return table.with_columns([Column(label_of(name), table.dtype)] if name else table.columns)


@rule("squeeze", *BOTH)
def squeeze(table: Table) -> Table | None:
    if not kit.less(1, table.length):
        return None
    return selecting.columns_at(table, ZERO) if table.is_frame and table.width == 1 else _unless_thin(table)


def _unless_thin(table: Table) -> Table | None:
    return table if not table.is_frame or kit.less(1, table.width) else None


@rule("astype", *BOTH)
def astype(table: Table, dtype: kit.Value) -> Table:
    return table.retyped(lambda old: dtype_named(dtype))


@rule("head", *BOTH)
def head(table: Table, n: kit.Value = _FIVE) -> Table | None:
    return selecting.rows_at(table, kit.Opaque(slice, (kit.NONE, n, kit.NONE)))


@rule("tail", *BOTH)
def tail(table: Table, n: kit.Value = _FIVE) -> Table:
    count = label_of(n)
    return table.with_rows(kit.minimum(table.length, count) if type(count) is int and count >= 0 else kit.UNKNOWN)


def _rows_changed(table: Table, length: kit.Size, options: dict[str, kit.Value], is_subset: bool = True) -> Table:
    if is_across(options.get("axis", ZERO)):
        return table.with_columns(None)
    rows = table.with_rows(length, is_subset)
    renumbers = kit.flag(options.get("ignore_index", kit.FALSE))
    return rows.renumbered() if renumbers else rows if renumbers is False else rows.with_rows(length, is_subset=False)


@rule("dropna drop_duplicates", *BOTH)
def fewer_rows(table: Table, subset: kit.Value = kit.NONE, **options: kit.Value) -> Table:
    rows = _rows_changed(table, kit.UNKNOWN, options)
    if table.is_frame and table.is_flat and rows.columns is not None:
        for label in (label_of(subset),) if is_scalar(subset) else labels_in(subset) or ():
            selecting.column_of(table, label)
    return rows


@rule("query nlargest nsmallest", *BOTH)
def some_rows(table: Table, *args: kit.Value, **options: kit.Value) -> Table:
    return table.with_rows()


@rule("sort_index", *BOTH)
def sorted_by_label(table: Table, axis: kit.Value = ZERO, **options: kit.Value) -> Table:
    return _rows_changed(table, table.length, {**options, "axis": axis})


@rule("sort_values", *BOTH)
def sorted_rows(table: Table, by: kit.Value = kit.NONE, **options: kit.Value) -> Table:
    if "axis" not in options:
        selecting.check_keys(table, by)
    return _rows_changed(table, table.length, options)


@rule("sample", *BOTH)
def sample(table: Table, n: kit.Value = kit.NONE, frac: kit.Value = kit.NONE, **options: kit.Value) -> Table:
    share = frac.value if isinstance(frac, kit.Const) else OPEN
    length = kit.UNKNOWN if (size := kit.size_of(n)) is None else size
    if isinstance(share, int | float):
        length = (
            round(share * table.length) if isinstance(table.length, int) else table.length if share == 1 else length
        )
    return _rows_changed(table, length, options, is_subset=kit.flag(options.get("replace", kit.FALSE)) is False)


@rule("fillna", *BOTH)
def fillna(table: Table, value: kit.Value, **options: kit.Value) -> Table:
    """A column of integers has nothing to fill."""
    stays = (INT, BOOL, *[FLOAT] * is_number(dtype_of(value)))
    return table.retyped(lambda dtype: dtype if any(dtype is each for each in stays) else None)


@rule("ffill bfill interpolate cumsum cumprod cummax cummin", *BOTH)
def keeps_numbers(table: Table, *args: kit.Value, **options: kit.Value) -> Table:
    is_down = not args and "axis" not in options
    return table.retyped(lambda dtype: dtype if is_down and (dtype is FLOAT or dtype is INT) else None)


@rule("replace where mask clip", *BOTH)
def keeps_shape(table: Table, *args: kit.Value, **options: kit.Value) -> Table:
    return table.retyped()


def _as_float(dtype: Any) -> Any:
    return FLOAT if dtype is INT or dtype is FLOAT else None


@rule("shift diff pct_change", *BOTH)
def shifted(table: Table, periods: kit.Value = _ONE) -> Table | None:
    if kit.size_of(periods) is None:
        return None
    moves = label_of(periods) not in (0, OPEN) and kit.less(0, table.length)
    return table.retyped(lambda dtype: _as_float(dtype) if moves or dtype is FLOAT else None)


@rule("window", *BOTH)
def windowed(table: Table) -> Table:
    """What a statistic over a moving window gives."""
    return table.retyped(lambda dtype: FLOAT)


@rule("select_dtypes", FRAME)
def select_dtypes(table: Table, *args: kit.Value, **options: kit.Value) -> Table:
    (wanted, *others), numbers = [*args, *options.values()] or [kit.ANY], (kit.Const("number"), kit.Const(np.number))
    is_known = all(is_number(each.dtype) or each.dtype is TEXT for each in table.columns or [Column()])
    if others or "exclude" in options or not is_known or any(each not in numbers for each in wanted.parts or [wanted]):
        return table.with_columns(None)
    return table.with_columns(each for each in table.columns or () if is_number(each.dtype))


@rule("corr cov", FRAME)
def pairwise(table: Table, method: kit.Value = kit.NONE, *, numeric_only: kit.Value = kit.FALSE) -> Table:
    if numeric_only is not kit.FALSE and not is_number(table.dtype):
        return unknown(FRAME, table.is_flat)
    return table.across().with_columns(table.retyped(lambda dtype: FLOAT).columns, table.width)


def _reduction(names: str, result: Callable[[Any], Any]) -> None:
    @rule(names, *BOTH)
    def reduce(table: Table, axis: kit.Value = ZERO, **options: kit.Value) -> Table | kit.Value | None:
        if not table.is_frame:
            return _statistic(result(table.dtype), is_averaged=result is _as_float and table.dtype is not NESTED)
        dtype = result(table.dtype)
        if is_across(axis):
            return table.series(dtype)
        is_whole = options.get("numeric_only", kit.FALSE) is kit.FALSE or is_number(table.dtype)
        return table.across(dtype) if is_whole else unknown(SERIES)


def _statistic(dtype: Any, is_averaged: bool) -> kit.Value:
    """Where there is nothing to reduce, pandas gives Python's own NaN."""
    if dtype is FLOAT:
        return kit.join_all([kit.FLOAT, selecting.element(dtype)])
    return kit.Array(None, (), True) if dtype is None and is_averaged else selecting.element(dtype)


_reduction("mean median std var sem skew kurt", _as_float)
_reduction("sum prod", lambda dtype: INT if is_mask(dtype) or dtype is INT else _as_float(dtype))
_reduction("min max", lambda dtype: dtype if dtype is INT or dtype is FLOAT else None)
_reduction("any all", lambda dtype: BOOL if is_mask(dtype) or is_number(dtype) else None)


@rule("quantile", SERIES)
def quantile(table: Table, q: kit.Value = kit.FLOAT) -> kit.Value | None:
    return _statistic(_as_float(table.dtype), is_averaged=True) if is_scalar(q) else None


@rule("row", FRAME)
def row(table: Table) -> Table:
    return table.across(table.dtype)


@rule("row_label", FRAME)
def row_label(table: Table) -> kit.Value:
    return kit.INT if table.index is RANGE else kit.ANY
