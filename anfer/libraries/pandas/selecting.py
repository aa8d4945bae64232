"""Subscripts: `table[key]`, `loc` and `iloc`."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from anfer import kit
from anfer.libraries.pandas.rules import BOTH, rule
from anfer.libraries.pandas.tables import (
    FRAME,
    INDEX,
    OPEN,
    RANGE,
    SERIES,
    Column,
    Table,
    array_of,
    is_mask,
    is_scalar,
    is_sequence,
    label_of,
    labelled,
    labels_in,
    labels_of_rows,
    length_of,
    numpy_dtype,
    table_of,
)

ALL = kit.Opaque(slice, (kit.NONE,) * 3)
_LABELS_SHOWN = 8


def is_slice(key: kit.Value) -> bool:
    return isinstance(key, kit.Opaque) and key.kind is slice


def is_tuple(key: kit.Value) -> bool:
    return getattr(key, "kind", None) is tuple


def is_masking(key: kit.Value) -> bool:
    table, array = table_of(key), array_of(key)
    return not is_tuple(key) and len(array.shape or ()) == 1 and is_mask(table.dtype if table else array.dtype)


def is_listing(key: kit.Value) -> bool:
    """Whether it is a list of labels or of positions, or else a mask that is not known to be one."""
    table = table_of(key)
    has_axes = type(key) is not kit.Array or bool(key.shape)
    return not table.is_frame if table else is_sequence(key) and has_axes and not is_tuple(key)


def may_mask(key: kit.Value) -> bool:
    if isinstance(key, kit.Items | kit.Many):
        return all(each is kit.ANY or is_mask(array_of(each).dtype) for part in key.parts for each in kit.members(part))
    table = table_of(key)
    return table.dtype is None and table.kind != INDEX if table else array_of(key).dtype is None


def element(dtype: Any) -> kit.Value:
    return kit.ANY if numpy_dtype(dtype) is None else kit.Array(dtype, (), True)


def no_such(table: Table, what: str, label: Hashable, labels: Sequence[Hashable]) -> kit.Fault:
    shown = ", ".join([*map(repr, labels[:_LABELS_SHOWN]), *["..."] * (len(labels) > _LABELS_SHOWN)]) or "none"
    source = f" (it comes from the file {table.file})" if table.file else ""
    return kit.Fault(KeyError, "key", f"there is no {what} {label!r}; the table has {shown}{source}")


def column_of(table: Table, label: Hashable) -> Column:
    """Raises the `KeyError` of a missing one."""
    found = [each for each in table.columns or () if each.label == label and label is not OPEN]
    if not found and label is not OPEN and table.labels is not None:
        raise no_such(table, "column", label, table.labels)
    if table.is_frame and label is not OPEN and label in table.encoded:
        raise kit.Fault(KeyError, "key", f"there is no column {label!r}, since get_dummies has replaced it")
    return (
        found[0] if found else Column(label, table.dtype if len({c.dtype for c in table.columns or ()}) == 1 else None)
    )


def keys_in(value: kit.Value) -> tuple[Hashable, ...] | None:
    """One label, or a list of labels, if all are known."""
    keys = tuple(map(label_of, value.items if isinstance(value, kit.Items) and value.kind is list else [value]))
    return None if OPEN in keys else keys


def check_keys(table: Table, keys: kit.Value) -> None:
    """Each must name a column or a level of the index."""
    for key in keys_in(keys) or ():
        if table.is_frame and table.is_flat and table.levels is not None and key not in table.levels:
            column_of(table, key)


def check_row(table: Table, label: Hashable) -> None:
    is_outside = isinstance(label, int) and (
        label < 0 or (table.index is RANGE and kit.less(label, table.length) is False)
    )
    if table.is_numbered and (isinstance(label, str) or is_outside):
        count = f"its {table.length} rows" if table.index is RANGE and isinstance(table.length, int) else "its rows"
        raise kit.Fault(KeyError, "key", f"there is no row {label!r}; {count} are labelled by numbers from 0")
    if isinstance(label, str) and (labels := labels_of_rows(table)) is not None and label not in labels:
        raise no_such(table, "label", label, labels)


def _taken(length: kit.Size, key: kit.Value) -> tuple[kit.Size, ...]:
    """The shape of what NumPy takes from a vector."""
    key = table.array if (table := table_of(key)) else key
    shape = kit.select(kit.Array(np.dtype(float), (length,)), key).shape
    if shape is None or len(shape) > 1:
        raise kit.Unknown("the kind of the subscript is not known")
    return shape


def _masked(table: Table, mask: kit.Value) -> Table:
    if (given := table_of(mask)) is None or given.kind == INDEX:  # a Series is aligned
        count = length_of(mask)
        kit.same_size(count, table.length, f"the mask has {count} items, but there are {table.length} rows")
    return table.with_rows()


def rows_at(table: Table, key: kit.Value) -> Table | None:
    """By position. None for a single row."""
    if key is ALL:
        return table
    if is_masking(key):
        return _masked(table, key)
    if is_listing(key) and may_mask(key) and length_of(key) != 0:
        return table.with_rows(is_subset=False)
    if not (is_slice(key) or is_listing(key) or kit.size_of(key) is not None):
        raise kit.Unknown("the kind of the subscript is not known")
    if not (shape := _taken(table.length, key)):
        return None
    rows = table.with_rows(shape[0], is_subset=is_slice(key))
    if (labels := labels_of_rows(table)) is not None and (chosen := _chosen(labels, key)) is not None:
        return rows._replace(index=labelled(chosen))
    is_prefix = is_slice(key) and key.parts[0] in (kit.NONE, kit.Const(0)) and key.parts[2] is kit.NONE
    return rows._replace(index=RANGE) if is_prefix and table.index is RANGE else rows


def _chosen(items: Sequence[Any], key: kit.Value) -> list[Any] | None:
    """The items at a constant slice or list of positions."""
    parts = [None if each is kit.NONE else label_of(each) for each in key.parts]
    if not all(each is None or type(each) is int for each in parts):
        return None
    if is_slice(key):
        return list(items[slice(*parts)])
    if isinstance(key, kit.Opaque) and key.kind is range:
        return [items[at] for at in range(*parts)]  # type: ignore[arg-type]
    return [items[at] for at in parts] if isinstance(key, kit.Items) else None  # type: ignore[index]


def columns_at(table: Table, key: kit.Value) -> Table:
    if key is ALL:
        return table
    chosen = rows_at(Table(SERIES, table.width), key)
    if chosen is None:
        at = label_of(key)
        column = table.columns[at] if table.columns and at is not OPEN else column_of(table, OPEN)
        return table.series(column.dtype, column.label)
    columns = None if table.columns is None or is_masking(key) else _chosen(table.columns, key)
    return table.with_columns(columns, chosen.length)


def rows_named(table: Table, key: kit.Value) -> Table | None:
    """By label. None for a single row."""
    if key is ALL or is_masking(key):
        return rows_at(table, key)
    if is_slice(key):
        start, stop, step = (None if each is kit.NONE else label_of(each) for each in key.parts)
        if table.index is RANGE and step is None and all(type(n) is int and n >= 0 for n in (start or 0, stop or 0)):
            end = kit.NONE if stop is None else kit.Const(stop + 1)  # the last label is included
            return rows_at(table, kit.Opaque(slice, (key.parts[0], end, kit.NONE)))
        return table.with_rows()
    is_distinct = table.is_numbered or labels_of_rows(table) is not None
    if is_listing(key):
        for label in labels_in(key) or ():
            check_row(table, label)
        rows = table.with_rows(length_of(key) if is_distinct and not may_mask(key) else kit.UNKNOWN, is_subset=False)
        return rows._replace(levels=None) if table_of(key) else rows  # which gives the index its name
    check_row(table, label_of(key))
    if not (is_scalar(key) and is_distinct):
        raise kit.Unknown("a label may select several rows")
    return None


def columns_named(table: Table, key: kit.Value) -> Table:
    if key is ALL or is_masking(key):
        return columns_at(table, key)
    if not table.is_flat:
        raise kit.Unknown("a label may select several columns")
    if is_slice(key):
        labels, ends = table.labels or (), [None if each is kit.NONE else label_of(each) for each in key.parts]
        if ends[2] is not None or not all(each is None or each in labels for each in ends):
            return table.with_columns(None)
        start, stop = (None if each is None else labels.index(each) + last for last, each in enumerate(ends[:2]))
        return table.with_columns(table.columns and table.columns[start:stop])
    if is_scalar(key):
        column = column_of(table, label_of(key))
        return table.series(column.dtype, column.label)
    if not is_listing(key):
        raise kit.Unknown("the kind of the subscript is not known")
    if may_mask(key) and length_of(key) != 0:
        return table.with_columns(None)
    wanted = labels_in(key)
    return table.with_columns(None if wanted is None else [column_of(table, each) for each in wanted], length_of(key))


def axes_of(table: Table, key: kit.Value) -> tuple[kit.Value, kit.Value]:
    if not is_tuple(key):
        return key, ALL
    if not (table.is_frame and isinstance(key, kit.Items) and len(key.items) == 2):
        raise kit.Unknown("the subscript has other parts than the table has axes")
    return key.items[0], key.items[1]


def _selection(table: Table, rows: Table | None) -> Table | kit.Value:
    return rows if rows else table.across(table.dtype) if table.is_frame else element(table.dtype)


def _listed(key: kit.Value) -> tuple[kit.Value, ...]:
    return key.parts if isinstance(key, kit.Items) or is_slice(key) else ()


@rule("iloc iat", *BOTH)
def by_position(table: Table, key: kit.Value) -> Table | kit.Value:
    if is_tuple(key) and len(key.parts) > len(table.shape) and kit.Const(...) not in key.parts:
        raise kit.Fault(IndexError, "index", f"{len(key.parts)} subscripts are too many for a {table.kind}")
    rows, columns = axes_of(table, key)
    if names := [each for each in (rows, columns, *_listed(rows), *_listed(columns)) if kit.scalar_kind(each) is str]:
        raise kit.Fault(IndexError, "index", f"iloc takes positions, not the label {kit.describe(names[0])}")
    table = columns_at(table, columns)
    return _selection(table, rows_at(table, rows))


@rule("loc at", *BOTH)
def by_label(table: Table, key: kit.Value) -> Table | kit.Value:
    rows, columns = axes_of(table, key)
    if is_tuple(key) and not (table.is_numbered or is_slice(rows) or is_masking(rows)):
        raise kit.Unknown("the rows may have labels of several levels")
    table = columns_named(table, columns)
    return _selection(table, rows_named(table, rows))


def _sliced(table: Table, key: kit.Value) -> Table | None:
    """A slice of integers counts positions, except that pandas 2 takes it for labels if those are floats."""
    counts = all(each is kit.NONE or kit.size_of(each) is not None for each in key.parts)
    return rows_at(table, key) if counts and table.index is not kit.ANY else table.with_rows()


def _check_one_axis(table: Table, key: kit.Value) -> None:
    has_axes = is_tuple(key) and len(key.parts) > 1 and any(map(is_slice, key.parts))
    if has_axes and (table.is_flat if table.is_frame else table.is_numbered):
        advice = "use iloc or values" if table.is_frame else "take its values first"
        raise kit.Fault(Exception, "index", f"a {table.kind} cannot be subscripted like an array of two axes: {advice}")


@rule("__getitem__", FRAME)
def frame_item(table: Table, key: kit.Value) -> Table | None:
    _check_one_axis(table, key)
    if is_slice(key):
        return _sliced(table, key)
    if (given := table_of(key)) and given.is_frame:
        return table.retyped()
    if is_masking(key):
        return _masked(table, key)
    if is_listing(key) and may_mask(key) and length_of(key) != 0:
        return table.with_rows().with_columns(None)
    return columns_named(table, key)


@rule("__getitem__", SERIES)
def series_item(table: Table, key: kit.Value) -> Table | kit.Value | None:
    _check_one_axis(table, key)
    if is_slice(key):
        return _sliced(table, key)
    return _selection(table, rows_named(table, key))


@rule("__getitem__", INDEX)
def index_item(table: Table, key: kit.Value) -> Table | kit.Value:
    if rows := rows_at(table, key):
        return rows
    labels, at = labels_of_rows(table), label_of(key)
    return kit.Const(labels[at]) if labels and at is not OPEN and type(labels[at]) is str else kit.ANY
