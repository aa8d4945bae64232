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


@kit.intrinsic
def _row(width):
    return kit.Many(list, kit.STR, kit.as_size(width))


class _Reader:
    def __init__(self, count, width):
        self._rest = iter([_row(width) for _ in range(count)])

    def __iter__(self):
        return self._rest

    def __next__(self):
        return next(self._rest)


@csv.code()
def reader(csvfile, **options):
    """A dialect's name may be one that the program has registered. A string is taken for lines, and not for a path."""
    is_plain = kit.is_known(csvfile) and not isinstance(csvfile, str) and "dialect" not in options
    found = _rows_in(csvfile, **options) if is_plain else None
    return kit.unknown(csvfile, options) if found is None else _Reader(*found)
