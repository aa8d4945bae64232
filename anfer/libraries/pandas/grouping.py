"""Groups, merges and pivots: which columns they need, and which they give. Their rows depend on the data."""

from collections.abc import Hashable, Sequence

from anfer import kit
from anfer.libraries.pandas.rules import rule
from anfer.libraries.pandas.selecting import check_keys, column_of, columns_named, keys_in
from anfer.libraries.pandas.tables import FRAME, INT, OPEN, Column, Table, label_of, table_of, unknown

# These give one value for each group and column.
AGGREGATES = ("count", "first", "last", "max", "mean", "median", "min", "nunique", "prod", "sem", "std", "sum", "var")
_SUFFIXES = kit.tuple_of(kit.Const("_x"), kit.Const("_y"))
_INNER, _VALUE = kit.Const("inner"), kit.Const("value")


@rule("check_groups", FRAME)
def check_groups(table: Table, by: kit.Value, selection: kit.Value) -> kit.Value:
    """A list that is as long as the table may hold each row's group."""
    if not isinstance(by, kit.Items) or len(by.items) != table.length:
        check_keys(table, by)
    if table.is_flat:
        for label in keys_in(selection) or ():
            column_of(table, label)
    return kit.NONE


def _keys(table: Table, by: kit.Value) -> tuple[Hashable, ...]:
    keys = keys_in(by)
    if not (keys and table.is_flat and table.labels and set(keys) <= set(table.labels)):
        raise kit.Unknown("the groups are not those of known columns")
    return keys


def _per_group(keys: Sequence[Hashable], as_index: kit.Value, labels: Sequence[Hashable], is_frame: bool) -> Table:
    rows = Table(FRAME, levels=tuple(keys))
    if kit.constant(as_index, "as_index"):
        return rows.with_columns(map(Column, labels)) if is_frame else rows.series(None, labels[0])
    return rows.renumbered().with_columns(map(Column, dict.fromkeys([*keys, *labels])))


@rule("aggregate_groups", FRAME)
def aggregate_groups(
    table: Table,
    by: kit.Value,
    as_index: kit.Value,
    selection: kit.Value,
    how: kit.Value = kit.NONE,
    /,
    **named: kit.Value,
) -> Table | None:
    """`how` is what `agg` takes."""
    keys, is_frame = _keys(table, by), label_of(selection) is OPEN
    chosen = table if selection is kit.NONE else columns_named(table, selection)
    if how is kit.NONE and named and not named.keys() & {"func", "engine", "engine_kwargs"}:
        for each in named.values() if selection is kit.NONE else ():
            column_of(table, label_of(each.items[0]) if isinstance(each, kit.Items) and each.items else OPEN)
        return _per_group(keys, as_index, list(named), True)
    if named or chosen.labels is None:
        return None
    if isinstance(how, kit.Record) and is_frame and all(label_of(each) in AGGREGATES for each in how.values):
        labels = [column_of(table, label_of(each)).label for each in how.keys]
        return _per_group(keys, as_index, labels, True)
    if not is_frame and (names := keys_in(how)) and isinstance(how, kit.Items) and set(names) <= set(AGGREGATES):
        return _per_group(keys, as_index, names, True)
    if label_of(how) == "size" and kit.constant(as_index, "as_index"):
        return _per_group(keys, as_index, [OPEN], False).series(INT)
    labels = [each for each in chosen.labels if selection is not kit.NONE or each not in keys]
    return _per_group(keys, as_index, labels, is_frame) if label_of(how) in AGGREGATES else None


@rule("aggregate_periods", FRAME)
def aggregate_periods(table: Table, selection: kit.Value) -> Table | None:
    """A statistic of `resample` keeps the columns, and the name of the index."""
    chosen = table if selection is kit.NONE else columns_named(table, selection)
    if chosen.labels is None or not table.is_flat:
        return None
    rows = Table(FRAME, levels=table.levels)
    return rows.with_columns(map(Column, chosen.labels)) if chosen.is_frame else rows.series(None, chosen.labels[0])


@rule("one_group", FRAME)
def one_group(table: Table, selection: kit.Value) -> Table:
    return (table if selection is kit.NONE else columns_named(table, selection)).with_rows()


@rule("transform_groups", FRAME)
def transform_groups(table: Table, selection: kit.Value, how: kit.Value) -> Table | None:
    is_plain = selection is not kit.NONE and label_of(how) in AGGREGATES
    return columns_named(table, selection).retyped() if is_plain else None


@rule("merge", FRAME)
def merged(
    table: Table,
    right: kit.Value,
    how: kit.Value = _INNER,
    on: kit.Value = kit.NONE,
    left_on: kit.Value = kit.NONE,
    right_on: kit.Value = kit.NONE,
    *,
    suffixes: kit.Value = _SUFFIXES,
    **options: kit.Value,
) -> Table:
    other = table_of(right) or unknown(FRAME)
    sides = (left_on, right_on) if on is kit.NONE else (on, on)
    check_keys(table, sides[0])
    check_keys(other, sides[1])
    vague = unknown(FRAME, table.is_flat and other.is_flat)
    ours, theirs, endings = table.labels, other.labels, [label_of(each) for each in suffixes.parts]
    is_plain = label_of(how) in ("inner", "outer", "left", "right") and options.keys() <= {"sort", "validate"}
    if not (
        is_plain and vague.is_flat and other.is_frame and ours and theirs and list(map(type, endings)) == [str] * 2
    ):
        return vague
    common = tuple(each for each in ours if each in theirs)
    left_keys, right_keys = (common, common) if sides == (kit.NONE, kit.NONE) else map(keys_in, sides)
    if not (left_keys and right_keys and set(left_keys) <= set(ours) and set(right_keys) <= set(theirs)):
        return vague
    shared = {a for a, b in zip(left_keys, right_keys) if a == b}
    clashes = set(common) - shared
    labels = [f"{each}{endings[0]}" if each in clashes else each for each in ours]
    labels += [f"{each}{endings[1]}" if each in clashes else each for each in theirs if each not in shared]
    return Table(FRAME).renumbered().with_columns(map(Column, labels))


@rule("merge")
def merge(left: kit.Value, right: kit.Value, *args: kit.Value, **options: kit.Value) -> Table:
    table = table_of(left)
    if not (table and table.is_frame and len(args) <= 4):
        return unknown(FRAME)
    return merged(table, right, *args, **options)


@rule("melt", FRAME)
def melt(
    table: Table,
    id_vars: kit.Value = kit.NONE,
    value_vars: kit.Value = kit.NONE,
    var_name: kit.Value = kit.NONE,
    value_name: kit.Value = _VALUE,
) -> Table | None:
    """Without `var_name` that column is named as the axis of the columns is, which is not followed."""
    kept = () if id_vars is kit.NONE else keys_in(id_vars)
    if kept is None or not table.is_flat:
        return None
    columns = [column_of(table, label) for label in dict.fromkeys(kept)]
    return Table(FRAME).renumbered().with_columns([*columns, Column(label_of(var_name)), Column(label_of(value_name))])


@rule("join", FRAME)
def join(table: Table, other: kit.Value, *args: kit.Value, **options: kit.Value) -> Table:
    return unknown(FRAME, table.is_flat and getattr(table_of(other), "is_flat", False))


@rule("pivot pivot_table", FRAME)
def pivot(
    table: Table,
    values: kit.Value = kit.NONE,
    index: kit.Value = kit.NONE,
    columns: kit.Value = kit.NONE,
    *args: kit.Value,
    **options: kit.Value,
) -> Table:
    for keys in (index, columns):
        check_groups(table, keys, values)
    return unknown(FRAME)
