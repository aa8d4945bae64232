"""What is known of a frame, a Series or an index, and how that is kept in the fields of its object."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np

from anfer import kit, limits

FRAME, SERIES, INDEX = "DataFrame", "Series", "Index"
OPEN: Any = ...  # a label that is not known
# A column has one of NumPy's numeric dtypes, or None if that is not known, or one of these.
TEXT, MASK = "text", "mask"  # a mask is of bools, in a dtype that may be pandas' own
EXTENSION = "extension"  # perhaps one such as `category`, whose `values` are no array of NumPy
NESTED = "nested"  # each item is a sequence
ZERO = kit.Const(0)
BOOL, INT, FLOAT = np.dtype(bool), np.dtype(np.int64), np.dtype(float)
# Rows are labelled 0, 1, 2 and so on, or by a tuple of constants, or in a way that an identity stands for, or `ANY`.
RANGE, FRESH = kit.Const("range"), kit.Const("fresh")  # the last gets its identity when the object is made
_NAMING = re.compile(r"(index|idx)\w*\.(names? *=[^=]|rename|set_names)")


class Column(NamedTuple):
    label: Hashable = OPEN
    dtype: Any = None


class Table(NamedTuple):
    kind: str
    length: kit.Size = kit.UNKNOWN
    index: kit.Value = FRESH  # type: ignore[assignment]
    is_numbered: bool = False  # the rows' labels are distinct integers
    columns: tuple[Column, ...] | None = None  # a Series and an index have one
    some_width: kit.Size = kit.UNKNOWN  # if the columns are not known
    is_flat: bool = True  # a label selects one column
    file: str = ""  # from which it was read
    levels: tuple[Hashable, ...] | None = None  # the names of the index, if they are known. Plain numbers have none
    encoded: tuple[Hashable, ...] = ()  # labels that are gone, where the others are not known

    @property
    def is_frame(self) -> bool:
        return self.kind == FRAME

    @property
    def width(self) -> kit.Size:
        return self.some_width if self.columns is None else len(self.columns)

    @property
    def shape(self) -> tuple[kit.Size, ...]:
        return (self.length, self.width) if self.is_frame else (self.length,)

    @property
    def labels(self) -> tuple[Hashable, ...] | None:
        """Those of the columns, if all are known."""
        labels = tuple(each.label for each in self.columns or ())
        return None if self.columns is None or OPEN in labels else labels

    @property
    def dtype(self) -> Any:
        """That which holds all the columns."""
        dtypes = {each.dtype for each in self.columns or ()}
        if len(dtypes) == 1:
            return dtypes.pop()
        return np.result_type(*dtypes) if dtypes and all(is_number(each) for each in dtypes) else None

    @property
    def array(self) -> kit.Array:
        return kit.Array(numpy_dtype(self.dtype), self.shape)

    def with_columns(self, columns: Iterable[Column] | None, width: kit.Size = kit.UNKNOWN) -> Table:
        if columns is None:
            return self._replace(kind=FRAME, columns=None, some_width=width, encoded=())
        columns = tuple(columns)
        known = [each.label for each in columns if each.label is not OPEN]
        is_flat = self.is_flat and len(set(known)) == len(known)
        return self._replace(kind=FRAME, columns=columns, some_width=kit.UNKNOWN, is_flat=is_flat, encoded=())

    def with_rows(self, length: kit.Size = kit.UNKNOWN, is_subset: bool = True) -> Table:
        """Other rows. Those of a subset are each taken once."""
        index = kit.ANY if self.index is kit.ANY else FRESH
        return self._replace(length=length, index=index, is_numbered=self.is_numbered and is_subset)

    def renumbered(self) -> Table:
        return self._replace(index=RANGE, is_numbered=True, levels=())

    def series(self, dtype: Any = None, label: Hashable = OPEN) -> Table:
        """One with the same rows."""
        return self._replace(kind=SERIES, columns=(Column(label, dtype),), some_width=kit.UNKNOWN, is_flat=True)

    def across(self, dtype: Any = None) -> Table:
        """A Series with an item for each column."""
        return Table(SERIES, self.width, FRESH if self.labels is None else labelled(self.labels)).series(dtype)

    def retyped(self, change: Any = lambda dtype: None) -> Table:
        columns = self.columns and tuple(each._replace(dtype=change(each.dtype)) for each in self.columns)
        return self._replace(columns=columns)


def unknown(kind: str, is_flat: bool = False) -> Table:
    return Table(kind, is_flat=is_flat) if kind == FRAME else Table(kind, columns=(Column(),))


def labelled(labels: Iterable[Hashable]) -> kit.Value:
    return kit.tuple_of(*map(kit.Const, labels))


def labels_of_rows(table: Table) -> tuple[Hashable, ...] | None:
    labels = tuple(map(label_of, table.index.items)) if isinstance(table.index, kit.Items) else (OPEN,)
    return None if OPEN in labels else labels


def is_number(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "iufc"


def is_mask(dtype: Any) -> bool:
    return dtype is MASK or dtype is BOOL


def numpy_dtype(dtype: Any) -> np.dtype[Any] | None:
    return dtype if isinstance(dtype, np.dtype) else None


def dtype_named(value: kit.Value) -> Any:
    """The column's dtype for a `dtype=` argument."""
    if value in (kit.Const(str), kit.Const("str")):
        return TEXT
    with contextlib.suppress(kit.Fault, kit.Unknown):  # pandas has more dtypes than NumPy
        return kit.as_dtype(value)
    return None if value in (kit.Const(object), kit.Const("object")) else EXTENSION


def label_of(value: kit.Value) -> Any:
    value = getattr(value, "known", None) or value
    return value.value if isinstance(value, kit.Const) and kit.scalar_kind(value) in (str, int) else OPEN


def is_scalar(value: kit.Value) -> bool:
    options = kit.members(value)
    return all(kit.scalar_kind(each) or each is kit.NONE or getattr(each, "scalar", False) for each in options)


def is_sequence(value: kit.Value) -> bool:
    return getattr(value, "kind", None) in (list, tuple, range) or (type(value) is kit.Array and value.scalar is False)


def array_of(value: kit.Value) -> kit.Array:
    """What NumPy makes of a table or of plain data, which may hold text. Its rank may be unknown."""
    if table := table_of(value):
        return table.array
    if isinstance(value, kit.Items | kit.Many) and value.kind in (list, tuple):
        length = len(value.items) if isinstance(value, kit.Items) else value.length
        with contextlib.suppress(kit.Fault, kit.Unknown):  # pandas takes ragged lists too
            return kit.as_array(value)
        return kit.Array(None, (length,) if all(map(is_scalar, value.parts)) else None)
    with contextlib.suppress(kit.Fault, kit.Unknown):
        return kit.as_array(value)
    return kit.Array(None, () if is_scalar(value) else None)


def length_of(value: kit.Value) -> kit.Size:
    if isinstance(value, kit.Items | kit.Many):
        return len(value.items) if isinstance(value, kit.Items) else value.length
    return (array_of(value).shape or (kit.UNKNOWN,))[0]


def labels_in(value: kit.Value) -> tuple[Hashable, ...] | None:
    """The items of a list or of an index, some of which may be `OPEN`. None if their number is not known."""
    if isinstance(value, kit.Items):
        return tuple(map(label_of, value.items))
    table = table_of(value)
    if table and table.kind == INDEX and (labels := labels_of_rows(table)) is not None:
        return labels
    count = length_of(value)
    return (OPEN,) * count if isinstance(count, int) and count <= limits.FOLDED_ITEMS else None


def table_of(value: kit.Value) -> Table | None:
    """From an object's contents. Joins may have blurred any of its fields."""
    if not (isinstance(value, kit.Instance) and value.kind.is_described and "_table_kind" in value.names):
        return None
    fields = dict(zip(value.names, value.values))
    listed, columns = fields["_columns"], None
    if isinstance(listed, kit.Items) and all(isinstance(each, kit.Items) for each in listed.items):
        columns = tuple(Column(label_of(each.parts[0]), _dtype_in(each.parts[1])) for each in listed.items)
    length, width = map(_size_in, fields["_shape"].parts)
    index = fields["_index"]
    is_one = index is RANGE or isinstance(index, kit.Items) or kit.size_of(index) not in (None, kit.UNKNOWN)
    kind, file = label_of(fields["_table_kind"]), label_of(fields["_file"])
    levels = tuple(map(label_of, fields["_levels"].parts)) if isinstance(fields["_levels"], kit.Items) else (OPEN,)
    return Table(
        kind,
        length,
        index if is_one else kit.ANY,
        fields["_is_numbered"] is kit.TRUE,
        columns if columns is not None or kind == FRAME else (Column(),),
        width,
        fields["_is_flat"] is kit.TRUE,
        "" if file is OPEN else file,
        None if OPEN in levels else levels,
        tuple(map(label_of, fields["_encoded"].items)) if isinstance(fields["_encoded"], kit.Items) else (),
    )


def _size_in(value: kit.Value) -> kit.Size:
    return kit.UNKNOWN if (size := kit.size_of(value)) is None else size


def _dtype_in(value: kit.Value) -> Any:
    found = value.value if isinstance(value, kit.Const) else None
    return {each: each for each in (TEXT, EXTENSION, MASK, NESTED)}[found] if isinstance(found, str) else found


def fields_of(context: kit.RuleContext, table: Table) -> dict[str, kit.Value]:
    """Each size that is not known gets an identity, which all that is taken from the table then shares."""

    def column(each: Column) -> kit.Value:
        return kit.tuple_of(kit.ANY if each.label is OPEN else kit.Const(each.label), kit.Const(each.dtype))

    levels = doubting_levels(context, table).levels
    sizes = (kit.new_size(context) if size is kit.UNKNOWN else size for size in (table.length, table.width))
    return {
        "_table_kind": kit.Const(table.kind),
        "_shape": kit.tuple_of(*map(kit.integer, sizes)),
        "_index": kit.integer(kit.new_size(context)) if table.index is FRESH else table.index,
        "_is_numbered": kit.Const(table.is_numbered),
        "_columns": kit.NONE if table.columns is None else kit.tuple_of(*map(column, table.columns)),
        "_is_flat": kit.Const(table.is_flat),
        "_file": kit.Const(table.file),
        "_encoded": labelled(table.encoded),
        "_levels": kit.NONE if levels is None else labelled(levels),
    }


def doubting_levels(context: kit.RuleContext, table: Table) -> Table:
    """An index is not tied to its table here, so in a file that may rename one no levels are known."""
    return table._replace(levels=None) if _names_an_index(kit.users_span(context).source) else table


@functools.lru_cache(maxsize=1)
def _names_an_index(source: Any) -> bool:
    return any(map(_NAMING.search, source.lines))
