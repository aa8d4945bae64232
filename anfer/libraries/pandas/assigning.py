"""What adds, removes and renames columns and rows."""

from collections.abc import Hashable

from anfer import kit
from anfer.libraries.pandas import selecting
from anfer.libraries.pandas.rules import BOTH, Change, rule
from anfer.libraries.pandas.selecting import check_row, column_of, is_listing, is_masking, is_slice, may_mask
from anfer.libraries.pandas.tables import (
    FLOAT,
    FRAME,
    FRESH,
    INDEX,
    INT,
    NESTED,
    OPEN,
    RANGE,
    SERIES,
    TEXT,
    ZERO,
    Column,
    Table,
    array_of,
    is_scalar,
    is_sequence,
    label_of,
    labelled,
    labels_in,
    labels_of_rows,
    length_of,
    table_of,
)

_RAISE = kit.Const("raise")
_TIDYING = {f"str.{each.__name__}": each for each in (str.lower, str.upper, str.strip, str.title)}


def is_across(axis: kit.Value) -> bool:
    if label_of(axis) not in (0, 1, "index", "rows", "columns"):
        raise kit.Unknown("the axis is not known")
    return label_of(axis) in (1, "columns")


def same_rows(a: Table, b: Table) -> bool:
    return a.index is b.index and a.index not in (kit.ANY, FRESH) and (a.index is not RANGE or a.length == b.length)


def dtype_of(value: kit.Value) -> object:
    """Of the column that is made from a scalar, a sequence or a Series."""
    if table := table_of(value):
        return table.dtype
    texts = [kit.scalar_kind(each) is str for each in value.parts or [value]]
    if all(texts):
        return TEXT
    if any(map(is_sequence, value.parts)):
        return NESTED
    return array_of(value).dtype if len(array_of(value).shape or ()) <= 1 and length_of(value) != 0 else None


def is_positional(value: kit.Value) -> bool:
    """Whether its items are taken in order, and not by their labels."""
    table = table_of(value)
    return table.kind == INDEX if table else is_sequence(value) and array_of(value).shape != ()


def indexed_by(table: Table, index: kit.Value) -> Table:
    """With these labels for its rows."""
    if (given := table_of(index)) and given.kind == INDEX:
        return table._replace(length=given.length, index=given.index, is_numbered=given.is_numbered, levels=None)
    is_float = getattr(array_of(index).dtype, "kind", "") == "f"
    length = length_of(index) if given or is_positional(index) else kit.UNKNOWN
    if isinstance(index, kit.Items) and not all(map(is_scalar, index.items)):  # perhaps one list for each level
        length = kit.UNKNOWN
    return table._replace(length=length, index=kit.ANY if is_float else FRESH, is_numbered=False, levels=None)


def _fitted(table: Table, value: kit.Value) -> Table:
    """The rows after a column is given this value. A frame with no rows takes those of the value."""
    given = table_of(value)
    if is_positional(value):
        count = length_of(value)
        if table.length == 0 or table.length is kit.UNKNOWN:
            return table.with_rows(count) if table.length != 0 else table._replace(length=count).renumbered()
        problem = f"{count} values are assigned to a column of {table.length} rows"
        return table._replace(length=kit.same_size(count, table.length, problem))
    if table.length != 0 or is_scalar(value):
        return table
    rows = given or Table(SERIES)
    return table._replace(length=rows.length, index=rows.index, is_numbered=rows.is_numbered, levels=None)


def _with_column(table: Table, label: Hashable, dtype: object) -> Table:
    columns = table.columns or ()
    if label is not OPEN and any(each.label == label for each in columns):
        return table.with_columns(Column(label, dtype) if each.label == label else each for each in columns)
    is_new = label is not OPEN and table.labels is not None
    return table.with_columns([*columns, Column(label, dtype)] if is_new else None)


def _assigned(table: Table, label: Hashable, value: kit.Value) -> Table:
    fitted, given = _fitted(table, value), table_of(value)
    is_exact = not given or given.kind == INDEX or same_rows(fitted, given)  # alignment fills gaps with NaN
    dtype = dtype_of(value)
    fitted = fitted.retyped() if table.length == 0 else fitted
    return _with_column(fitted, label, dtype if is_exact or dtype is FLOAT else None)


def _overwritten(table: Table, value: kit.Value) -> Table:
    """Some items become the value. pandas 2 widens a dtype that cannot hold it."""
    dtype = dtype_of(value)
    kept = (FLOAT, INT) if dtype is INT and is_scalar(value) else (FLOAT,) if dtype is INT or dtype is FLOAT else ()
    return table.retyped(lambda old: old if any(old is each for each in kept) else None)


def _has_all(table: Table, key: kit.Value) -> bool:
    return all(label_of(each) in (table.labels or ()) for each in kit.members(key))


@rule("__setitem__", FRAME)
def set_columns(table: Table, key: kit.Value, value: kit.Value) -> Change:
    given = table_of(key)
    if is_slice(key) or is_masking(key) or (given and given.is_frame):
        return Change(_overwritten(table, value))
    if not table.is_flat:
        return Change(table.with_columns(None) if table.length != 0 else Table(FRAME, is_flat=False))
    if is_scalar(key):
        changed = _assigned(table, label_of(key), value)
        return Change(
            table.retyped() if label_of(key) is OPEN and _has_all(table, key) and table.length != 0 else changed
        )
    labels = labels_in(key) if is_listing(key) and not may_mask(key) else None
    if table.length == 0:
        table = table.with_rows(is_subset=False)
    if labels is None:
        return Change(table.with_columns(None))
    if len(shape := array_of(value).shape or ()) == 2:
        kit.same_size(shape[1], len(labels), f"{shape[1]} columns are assigned to {len(labels)}")
        table = _fitted(table, value) if type(value) is kit.Array else table
    for label in labels:
        table = _with_column(table, label, value.dtype if type(value) is kit.Array and len(shape) == 2 else None)
    return Change(table)


def _keeps_rows(table: Table, key: kit.Value) -> bool:
    """A single label that is not there adds a row."""
    if is_slice(key) or is_listing(key):
        return table.length != 0
    at, label = kit.size_of(key), label_of(key)
    is_inside = at is not None and table.index is RANGE and kit.less(at, table.length) and kit.less(at, 0) is False
    return bool(is_inside) or (label is not OPEN and label in (labels_of_rows(table) or ()))


@rule("loc.__setitem__ at.__setitem__", *BOTH)
@rule("__setitem__", SERIES)
def set_by_label(table: Table, key: kit.Value, value: kit.Value) -> Change:
    rows, columns = selecting.axes_of(table, key)
    if (
        table.is_frame
        and columns is not selecting.ALL
        and not (table.is_numbered or is_slice(rows) or is_listing(rows))
    ):
        is_known = table.is_flat and _has_all(table, columns)  # or else the pair may be the label of one row
        return Change((table.retyped() if is_known else table.with_columns(None)).with_rows(is_subset=False))
    if rows is selecting.ALL and is_scalar(columns) and len(array_of(value).shape or ()) == 1 and length_of(value) != 1:
        table = _fitted(table, value) if isinstance(length_of(value), int) else table
    changed = _overwritten(table, value) if _keeps_rows(table, rows) else table.retyped().with_rows(is_subset=False)
    if not table.is_frame or (table.width != 0 and (is_slice(columns) or _has_all(table, columns))):
        return Change(changed)
    labels = (label_of(columns),) if is_scalar(columns) else labels_in(columns) if is_listing(columns) else None
    for label in (OPEN,) if labels is None or not table.is_flat else labels:
        changed = _with_column(changed, label, None)
    return Change(changed)


@rule("iloc.__setitem__ iat.__setitem__", *BOTH)
def set_by_position(table: Table, key: kit.Value, value: kit.Value) -> Change:
    return Change(_overwritten(table, value))


@rule("assign", FRAME)
def assign(table: Table, /, **values: kit.Value) -> Table:
    for label, value in values.items():
        table = set_columns(table, kit.Const(label), value).table
    return table


@rule("insert", FRAME)
def insert(table: Table, loc: kit.Value, column: kit.Value, value: kit.Value) -> Change:
    added, at = _assigned(table.with_columns(()), label_of(column), value), label_of(loc)
    if table.columns is None or type(at) is not int or table.length == 0:
        return Change(added.with_columns(None, table.width + 1))
    new = added.columns or (Column(),)
    return Change(added.with_columns((*table.columns[:at], *new, *table.columns[at:])))


def without(table: Table, key: kit.Value, must_have: bool = True) -> Table:
    labels = (label_of(key),) if is_scalar(key) else labels_in(key) if is_listing(key) else None
    for label in (labels or ()) if must_have and table.is_flat else ():
        column_of(table, label)
    if labels is None or not table.is_flat:
        return table.with_columns(None)
    if OPEN in labels or table.labels is None:
        is_counted = must_have and (OPEN not in labels or len(labels) == 1)
        return table.with_columns(None, table.width - len(set(labels)) if is_counted else kit.UNKNOWN)
    return table.with_columns(each for each in table.columns or () if each.label not in labels)


@rule("__delitem__", FRAME)
def delete(table: Table, key: kit.Value) -> Change:
    return Change(without(table, key))


@rule("pop", FRAME)
def pop(table: Table, item: kit.Value) -> Change:
    return Change(without(table, item), selecting.columns_named(table, item))


@rule("drop", *BOTH)
def drop(
    table: Table,
    labels: kit.Value = kit.NONE,
    *,
    axis: kit.Value = ZERO,
    index: kit.Value = kit.NONE,
    columns: kit.Value = kit.NONE,
    errors: kit.Value = _RAISE,
) -> Table:
    must_have = errors is _RAISE
    if labels is not kit.NONE:
        index, columns = (index, labels) if is_across(axis) else (labels, columns)
    if columns is not kit.NONE and table.is_frame:
        table = without(table, columns, must_have)
    if index is kit.NONE:
        return table
    dropped = (label_of(index),) if is_scalar(index) else labels_in(index) or (OPEN,)
    for label in dropped if must_have else ():
        check_row(table, label)
    is_counted = must_have and table.is_numbered and OPEN not in dropped
    return table.with_rows(table.length - len(set(dropped)) if is_counted else kit.UNKNOWN)


@rule("drop", INDEX)
def drop_labels(table: Table, labels: kit.Value) -> Table:
    if (own := labels_of_rows(table)) is None:
        return table.with_rows()
    return columns(without(Table(FRAME).with_columns(map(Column, own)), labels))


@rule("edited", INDEX)
def edited(table: Table, method: kit.Const, *args: kit.Value, **options: kit.Value) -> Table:
    """What a method of `index.str` gives, where it does just what that of Python's strings does."""
    labels, given = labels_of_rows(table), [label_of(each) for each in args]
    result = Table(INDEX, table.length, columns=(Column(),), is_flat=table.is_flat)
    is_plain = options in ({}, {"regex": kit.FALSE}) and len(given) == (2 if method.value == "replace" else 0)
    if labels is None or not is_plain or not all(type(each) is str for each in (*labels, *given)):
        return result
    return result._replace(index=labelled(getattr(label, method.value)(*given) for label in labels))


@rule("rename", FRAME)
def rename(
    table: Table,
    mapper: kit.Value = kit.NONE,
    *,
    index: kit.Value = kit.NONE,
    columns: kit.Value = kit.NONE,
    axis: kit.Value = ZERO,
) -> Table:
    if mapper is not kit.NONE:
        index, columns = (index, mapper) if is_across(axis) else (mapper, columns)
    table = table if index is kit.NONE else table.with_rows(table.length, is_subset=False)
    if columns is kit.NONE:
        return table
    if table.columns is None:
        return table.with_columns(None, table.width)
    method = _TIDYING.get(getattr(getattr(columns, "primitive", None), "key", ""))
    if method and all(type(each.label) is str for each in table.columns):
        return table.with_columns(each._replace(label=method(str(each.label))) for each in table.columns)
    if not (isinstance(columns, kit.Record) and all(label_of(key) is not OPEN for key in columns.keys)):
        return table.with_columns(each._replace(label=OPEN) for each in table.columns)
    names = dict(zip(map(label_of, columns.keys), map(label_of, columns.values)))
    return table.with_columns(each._replace(label=names.get(each.label, each.label)) for each in table.columns)


def named(table: Table, names: kit.Value, problem: str) -> Table:
    """With these labels for its columns."""
    if not (is_listing(names) or is_sequence(names)) or not all(map(is_scalar, getattr(names, "items", ()))):
        return table.with_columns(None, table.width)._replace(is_flat=False)  # they may have several levels
    count, labels = length_of(names), labels_in(names)
    width = kit.same_size(count, table.width, problem.format(count, table.width))
    dtypes = [each.dtype for each in table.columns or ()] or [None] * len(labels or ())
    is_flat = getattr(table_of(names), "is_flat", True)
    return table._replace(is_flat=is_flat).with_columns(None if labels is None else map(Column, labels, dtypes), width)


@rule("columns=", FRAME)
def set_labels(table: Table, names: kit.Value) -> Change:
    return Change(named(table, names, "{} names are given to {} columns"))


@rule("index=", *BOTH)
def set_rows(table: Table, index: kit.Value) -> Change:
    changed = indexed_by(table, index)
    if table.width == 0:
        return Change(changed)
    length = kit.same_size(changed.length, table.length, f"{changed.length} labels are given to {table.length} rows")
    return Change(changed._replace(length=length))


@rule("name=", SERIES)
def set_name(table: Table, name: kit.Value) -> Change:
    return Change(table.series(table.dtype, label_of(name)))


@rule("set_index", FRAME)
def set_index(table: Table, keys: kit.Value, *, drop: kit.Value = kit.TRUE) -> Table:
    rows = table.with_rows(table.length, is_subset=False)._replace(levels=selecting.keys_in(keys))
    if table_of(keys) or type(keys) is kit.Array:
        return indexed_by(table, keys)._replace(length=table.length)
    if not all(map(is_scalar, keys.parts or [keys])) or kit.flag(drop) is None:
        return rows.with_columns(None)
    if is_scalar(keys) and table.is_flat and getattr(column_of(table, label_of(keys)).dtype, "kind", "") == "f":
        rows = rows._replace(index=kit.ANY)
    return without(rows, keys) if kit.flag(drop) else rows


@rule("reset_index", *BOTH)
def reset_index(table: Table, *, drop: kit.Value = kit.FALSE, name: kit.Value | None = None) -> Table | None:
    if (drops := kit.flag(drop)) is not False:
        return table.renumbered() if drops else None
    table = table.series(table.dtype, label_of(name)) if name else table
    if table.levels and table.columns is not None:
        return table.renumbered().with_columns((*map(Column, table.levels), *table.columns))
    is_one_level = table.is_numbered and table.columns is not None
    return table.renumbered().with_columns((Column(OPEN, INT), *(table.columns or ())) if is_one_level else None)


@rule("columns keys", FRAME)
def columns(table: Table) -> Table:
    index = FRESH if table.labels is None else labelled(table.labels)
    return Table(INDEX, table.width, index, columns=(Column(),), is_flat=table.is_flat)


@rule("index", *BOTH)
def index(table: Table) -> Table:
    is_flat = table.is_numbered or labels_of_rows(table) is not None
    return table.series(INT if table.is_numbered else None)._replace(kind=INDEX, is_flat=is_flat)
