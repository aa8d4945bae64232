"""`csv`, on files that can be looked at: how many rows there are, and how long they are."""

# mypy: allow-untyped-defs, allow-untyped-calls
from anfer import kit

csv = kit.Library("csv")


@kit.reader()
def _rows_in(path, **options):
    """Their number, and their length if they all have the same."""
    import csv

    with open(path, encoding="utf-8", newline="") as file:
        widths = [len(row) for row in csv.reader(file, **options)]
    width = widths[0] if len(set(widths)) == 1 else kit.INT
    return (len(widths), width) if widths else None  # an empty file has yet to be filled


@kit.reader()
def _records_in(path, **options):
    """Their number and their keys, if each has just those."""
    import csv

    with open(path, encoding="utf-8", newline="") as file:
        records = csv.DictReader(file, **options)
        is_whole = [None not in each and None not in each.values() for each in records]
    return (len(is_whole), tuple(records.fieldnames or ())) if is_whole and all(is_whole) else None


@kit.intrinsic
def _record(context, keys):
    distinct = tuple(dict.fromkeys(keys.items))
    return context.allocate(kit.Record(distinct, (kit.STR,) * len(distinct)))


@kit.intrinsic
def _row(width):
    return kit.Many(list, kit.STR, kit.as_size(width))


class _Reader:
    def __init__(self, rows):
        self._rest = iter(rows)

    def __iter__(self):
        return self._rest

    def __next__(self):
        return next(self._rest)


def _is_plain(csvfile, options):
    """A dialect's name may be one that the program has registered. A string is taken for lines, and not for a path."""
    return kit.is_known(csvfile) and not isinstance(csvfile, str) and "dialect" not in options


@csv.code()
def reader(csvfile, **options):
    found = _rows_in(csvfile, **options) if _is_plain(csvfile, options) else None
    return kit.unknown(csvfile, options) if found is None else _Reader([_row(found[1]) for _ in range(found[0])])


@csv.code()
class DictReader(_Reader):
    def __init__(self, f, **options):
        found = _records_in(f, **options) if _is_plain(f, options) else None
        if found is None:
            raise NotImplementedError
        self._keys, self._names = found[1], list(found[1])
        super().__init__([_record(self._keys) for _ in range(found[0])])

    fieldnames = property(lambda self: self._names)

    def __iter__(self):
        """The program may have edited the list of names."""
        is_same = tuple(self._names) == self._keys
        return self._rest if kit.is_constant(is_same) and is_same else kit.unknown(self._rest)

    def __next__(self):
        return next(self.__iter__())
