"""Frames and Series from plain data, and from one another."""

import functools
import operator

from anfer import kit, limits
from anfer.libraries.pandas.arithmetic import aligned_rows
from anfer.libraries.pandas.assigning import dtype_of, indexed_by, is_across, is_positional, named, same_rows
from anfer.libraries.pandas.rules import rule
from anfer.libraries.pandas.selecting import column_of, keys_in
from anfer.libraries.pandas.tables import (
    BOOL,
    EXTENSION,
    FLOAT,
    FRAME,
    INDEX,
    OPEN,
    SERIES,
    TEXT,
    ZERO,
    Column,
    Table,
    array_of,
    dtype_named,
    is_scalar,
    is_sequence,
    label_of,
    labelled,
    labels_in,
    length_of,
    table_of,
    unknown,
)


def _with_index(table: Table, index: kit.Value) -> Table:
    if index is kit.NONE:
        return table.renumbered()
    changed = indexed_by(table, index)
    problem = f"there are {table.length} values, but the index has {changed.length} labels"
    return changed._replace(length=kit.same_size(table.length, changed.length, problem))


def _converted(table: Table, dtype: kit.Value) -> Table:
    return table if dtype is kit.NONE else table.retyped(lambda old: dtype_named(dtype))


@rule(SERIES)
def series(
    data: kit.Value = kit.NONE,
    index: kit.Value = kit.NONE,
    dtype: kit.Value = kit.NONE,
    name: kit.Value = kit.NONE,
    copy: kit.Value = kit.NONE,
) -> Table:
    given, shape = table_of(data), array_of(data).shape
    if (given or type(data) is kit.Array) and shape and len(shape) > 1:
        raise kit.Fault(ValueError, "shape", f"the data must have one axis, not the shape {kit.show_shape(shape)}")
    if is_positional(data):
        length = length_of(data)
        # A list of one item is repeated for every label.
        repeats = index is not kit.NONE and type(data) is not kit.Array and not kit.less(1, length)
        table = _with_index(Table(SERIES, kit.UNKNOWN if repeats else length), index).series(dtype_of(data))
    elif index is not kit.NONE:
        table = indexed_by(unknown(SERIES), index)
    elif isinstance(data, kit.Record) and OPEN not in (labels := list(map(label_of, data.keys))):
        table = Table(SERIES, len(labels), labelled(labels)).series()
    else:
        table = given or unknown(SERIES)
    return _converted(table.series(table.dtype, label_of(name)), dtype)


def _from_columns(data: kit.Record, index: kit.Value) -> Table:
    """Series are aligned with each other, and any other column must then be as long."""
    tables = [table for each in data.values if (table := table_of(each)) and table.kind != INDEX]
    listed = [(label_of(key), length_of(each)) for key, each in zip(data.keys, data.values) if is_positional(each)]
    is_known = all(is_scalar(each) or is_positional(each) or table_of(each) for each in data.values)
    if index is not kit.NONE:
        rows = indexed_by(Table(FRAME), index)
        listed = [(label, length) for label, length in listed if kit.less(1, length)]  # one item may be repeated
    elif tables:
        rows = functools.reduce(aligned_rows, tables) if is_known else Table(FRAME)
    else:
        rows = Table(FRAME, kit.UNKNOWN if data.keys else 0)
        rows = rows.renumbered() if is_known else rows
    for label, length in listed:
        problem = f"the column {label!r} has {length} values, but there are {rows.length} rows"
        rows = rows._replace(length=kit.same_size(length, rows.length, problem))
    for key, value in zip(data.keys, data.values):
        if type(value) is kit.Array and len(value.shape or ()) > 1 and index is kit.NONE:
            problem = (
                f"the column {label_of(key)!r} must have one axis, not the shape {kit.show_shape(value.shape or ())}"
            )
            raise kit.Fault(ValueError, "shape", problem)

    def column(key: kit.Value, value: kit.Value) -> Column:
        given, dtype = table_of(value), dtype_of(value)
        is_exact = not given or given.kind == INDEX or same_rows(rows, given)
        return Column(label_of(key), dtype if is_exact or dtype is FLOAT else None)

    is_flat = all(map(is_scalar, data.keys))
    return rows._replace(is_flat=is_flat, file="").with_columns(map(column, data.keys, data.values))


def _from_rows(data: kit.Value) -> Table:
    array, rows = array_of(data), data.parts
    shape = array.shape
    if type(data) is kit.Array and shape and len(shape) > 2:
        raise kit.Fault(ValueError, "shape", f"the data must have two axes, not the shape {kit.show_shape(shape)}")
    if shape is None and isinstance(data, kit.Items | kit.Many):  # rows may hold text, or be of other kinds
        widths = {length_of(row) if isinstance(row, kit.Items) else kit.UNKNOWN for row in rows}
        shape = length_of(data), widths.pop() if len(widths) == 1 else kit.UNKNOWN
    if not shape or len(shape) > 2 or (type(data) is not kit.Array and not kit.less(0, shape[0])):
        return Table(FRAME, length_of(data))
    width = 1 if len(shape) == 1 else shape[1]
    dtype = array.dtype if type(data) is kit.Array else None  # the columns of a list each get their own
    is_listed = isinstance(width, int) and width <= limits.FOLDED_ITEMS
    return Table(FRAME, shape[0]).with_columns([Column(at, dtype) for at in range(width)] if is_listed else None, width)  # type: ignore[arg-type]


@rule(FRAME)
def frame(
    data: kit.Value = kit.NONE,
    index: kit.Value = kit.NONE,
    columns: kit.Value = kit.NONE,
    dtype: kit.Value = kit.NONE,
    copy: kit.Value = kit.NONE,
) -> Table:
    given = table_of(data)
    rows = [each for row in data.parts for each in kit.members(row)]
    has_labels = not all(is_scalar(row) or is_sequence(row) for row in rows)  # as dicts and named tuples have
    if is_sequence(data) and not has_labels:
        table = _from_rows(data)
        is_repeated = index is not kit.NONE and type(data) is not kit.Array and not kit.less(1, table.length)
        table = _with_index(table._replace(length=kit.UNKNOWN) if is_repeated else table, index)
        table = table if columns is kit.NONE else named(table, columns, "{} names are given for {} columns")
        return _converted(table, dtype)
    if isinstance(data, kit.Record) and columns is kit.NONE:
        return _converted(_from_columns(data, index), dtype)
    if given and given.kind != INDEX and index is kit.NONE and columns is kit.NONE:
        return _converted(given.with_columns(given.columns, given.width), dtype)
    # Such data is selected by labels, so any number of them may be given.
    table = Table(FRAME, 0).renumbered().with_columns(()) if data is kit.NONE else unknown(FRAME)
    if is_sequence(data):
        table = Table(FRAME, length_of(data), is_flat=all(isinstance(row, kit.Record) for row in data.parts))
    table = table if index is kit.NONE else indexed_by(table, index)
    return table if columns is kit.NONE else named(table.with_columns(None), columns, "")


@rule("concat")
def concat(
    objs: kit.Value, *, axis: kit.Value = ZERO, ignore_index: kit.Value = kit.FALSE, sort: kit.Value = kit.FALSE
) -> Table | None:
    found = [table_of(each) for each in objs.parts] if isinstance(objs, kit.Items | kit.Many) else []
    tables, renumbers, is_listed = [each for each in found if each], kit.flag(ignore_index), isinstance(objs, kit.Items)
    if not tables or len(tables) < len(found) or renumbers is None or sort is not kit.FALSE:
        return None
    is_flat = all(each.is_flat for each in tables)
    if is_across(axis):
        if renumbers or not is_listed:
            return unknown(FRAME)
        rows = functools.reduce(aligned_rows, tables)._replace(is_flat=is_flat, file="")
        kept = [each if same_rows(each, rows) else each.retyped() for each in tables]
        columns = [column for each in kept for column in each.columns or ()]
        is_known = all(each.columns is not None for each in tables)
        return rows.with_columns(
            columns if is_known else None, functools.reduce(operator.add, (t.width for t in tables))
        )
    length = functools.reduce(operator.add, (each.length for each in tables)) if is_listed else kit.UNKNOWN
    rows = Table(FRAME, length, is_flat=is_flat).renumbered() if renumbers else Table(FRAME, length, is_flat=is_flat)
    if not any(each.is_frame for each in tables):
        return rows.series(tables[0].dtype if len({each.dtype for each in tables}) == 1 else None)
    if not (is_flat and all(each.is_frame and each.labels is not None for each in tables)):
        return rows
    if len({each.columns for each in tables}) == 1:
        return rows.with_columns(tables[0].columns)
    return rows.with_columns(map(Column, dict.fromkeys(label for each in tables for label in each.labels or ())))


@rule("get_dummies")
def get_dummies(data: kit.Value, *args: kit.Value, **options: kit.Value) -> Table:
    table = table_of(data)
    if not table or table.kind == INDEX:
        return unknown(FRAME, is_flat=True)
    result = table.with_columns(None)
    if not (table.is_frame and table.is_flat) or args or options.keys() - {"columns", "drop_first", "dtype"}:
        return result
    texts = tuple(each.label for each in table.columns or () if each.dtype is TEXT)
    chosen = keys_in(options["columns"]) or () if "columns" in options else texts
    return result._replace(encoded=tuple(column_of(table, label).label for label in chosen if label is not OPEN))


def _of_series(names: str, dtype: object) -> None:
    @rule(names)
    def convert(arg: kit.Value, *args: kit.Value, **options: kit.Value) -> Table | None:
        table = table_of(arg)
        is_plain = table and table.kind == SERIES and "retbins" not in options and len(args) < 3
        return table.series(dtype) if table and is_plain else None


_of_series("to_datetime to_numeric to_timedelta", None)
_of_series("isna isnull notna notnull", BOOL)
_of_series("cut qcut", EXTENSION)


@rule("date_range")
def date_range(*args: kit.Value, periods: kit.Value = kit.NONE, **options: kit.Value) -> Table:
    count = None if "inclusive" in options else kit.size_of(periods)
    return unknown(INDEX)._replace(length=kit.UNKNOWN if count is None else count)


@rule("from_file")
def from_file(found: kit.Value) -> Table:
    """From what the reader said."""
    file, length, index, labels, dtypes = found.parts
    names = labels_in(labels) or ()
    columns = [
        Column(label, None if each is kit.NONE else dtype_named(each)) for label, each in zip(names, dtypes.parts)
    ]
    table = Table(FRAME, label_of(length), file=label_of(file)).with_columns(columns)
    return {"range": table.renumbered(), "floats": table._replace(index=kit.ANY)}.get(label_of(index), table)


@rule("from_unknown_file")
def from_unknown_file(names: kit.Value, is_numbered: kit.Value) -> Table:
    """`names` are those of all the columns, in some order."""
    table = Table(FRAME, some_width=length_of(names) if isinstance(names, kit.Items) else kit.UNKNOWN)
    return table.renumbered() if is_numbered is kit.TRUE else table
