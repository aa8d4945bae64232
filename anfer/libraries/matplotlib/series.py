"""What the plots of series need of their arguments. Each function has the leading parameters of Matplotlib's."""

from anfer import kit
from anfer.libraries.matplotlib.data import (
    ABSENT,
    Data,
    broadcast,
    differ,
    flattened,
    need_count,
    need_fit,
    need_rank,
    refuse,
    same,
)


def plot(*args: Data, **options: Data) -> kit.Size:
    """Gives the number of lines. The arguments come in groups: `y` or `x, y`, and perhaps a format."""
    lines: kit.Size = 0
    while args:
        group, args = args[:2], args[2:]
        lines += _lines(*group[: 1 if group[-1].is_string else 2])
        if args and args[0].is_string is None:
            return kit.UNKNOWN
        args = args[1:] if args and args[0].is_string else args
    return lines


def _lines(x: Data, y: Data | None = None) -> kit.Size:
    if any(each and each.value is kit.NONE for each in (x, y)):
        raise kit.Fault(ValueError, "value", "x and y must not be None")
    if y is None:
        need_rank(x, "y", 0, 1, 2)
        return _columns(x)
    if y.is_string is not None:
        same(x.length, y.length, f"x and y must have the same first dimension, but have shapes {x} and {y}")
    need_rank(x, "x", 0, 1, 2)
    need_rank(y, "y", 0, 1, 2)
    of_x, of_y = _columns(x), _columns(y)
    if kit.less(1, of_x) and kit.less(1, of_y):
        return same(of_x, of_y, f"x has {of_x} columns but y has {of_y} columns")
    return of_x * of_y if 1 in (of_x, of_y) else kit.UNKNOWN


def _columns(data: Data) -> kit.Size:
    return kit.product(data.sizes[1:]) if data.is_whole else kit.UNKNOWN


def stem(x: Data, y: Data = ABSENT, *rest: Data, **options: Data) -> None:
    if x.sizes and y.sizes:
        _lines(x, y)


def scatter(x: Data, y: Data, s: Data = ABSENT, c: Data = ABSENT, *rest: Data, **options: Data) -> None:
    check_markers(same(x.size, y.size, f"x and y must be the same size, but have shapes {x} and {y}"), s, c)


def check_markers(count: kit.Size, s: Data, c: Data) -> None:
    need_fit(flattened(s), (count,), f"s must be a scalar or have the size of x and y, {count}, but has shape {s}")
    if differ(c.size, count) and not _may_be_colours(c, count):
        refuse(f"c has shape {c}, which is inconsistent with x and y of size {count}", c.size, count)


def _may_be_colours(c: Data, count: kit.Size) -> bool:
    """There may be no colour, one, or one for each point. A colour is a name, a name with its alpha, or RGB(A)."""
    if c.rank == 2:
        rows, channels = c.sizes
        has_channels = c.kind in ("U", None) or not (differ(channels, 3) and differ(channels, 4))
        return rows == 0 or (has_channels and (rows == 1 or not differ(rows, count)))
    return c.size in ((0, 1) if c.kind == "U" else (0, 3, 4) if c.kind else range(5))


def bar(x: Data, height: Data, width: Data = ABSENT, bottom: Data = ABSENT, **options: Data) -> None:
    _check_bars({"x": x, "height": height, "width": width, "bottom": bottom}, options)


def barh(y: Data, width: Data, height: Data = ABSENT, left: Data = ABSENT, **options: Data) -> None:
    _check_bars({"y": y, "width": width, "height": height, "left": left}, options)


def _check_bars(sides: dict[str, Data], options: dict[str, Data]) -> None:
    # A list of unknown items can be taken for flat, since the sides of a bar must be single numbers.
    sides = {name: data._replace(is_whole=data.is_whole or len(data.sizes) == 1) for name, data in sides.items()}
    count, *others = shape = broadcast(**sides) or (1,)
    if kit.less(0, count) and kit.less(1, kit.product(others)):
        problem = f"the positions and sizes of the bars must be 1-D, but broadcast to {kit.show_shape(shape)}"
        refuse(problem, exception=TypeError)
    if count != 1 or all(data.is_whole or data.value is kit.NONE for data in sides.values()):
        labels = options.get("tick_label", ABSENT)
        need_fit(labels, (count,), f"tick_label has shape {labels}, but there are {count} bars")
        _check_errors(count, options.get("xerr", ABSENT), options.get("yerr", ABSENT))


def errorbar(x: Data, y: Data, yerr: Data = ABSENT, xerr: Data = ABSENT, *rest: Data, **options: Data) -> None:
    count = same(x.length, y.length, f"x and y must have the same size, but have shapes {x} and {y}")
    _check_errors(count, xerr, yerr)


def _check_errors(count: kit.Size, xerr: Data, yerr: Data) -> None:
    for name, errors in (("xerr", xerr), ("yerr", yerr)):
        need_fit(errors, (2, count), f"{name} must be a scalar or have shape [{count}] or [2, {count}], not {errors}")


def fill_between(x: Data, y1: Data, y2: Data = ABSENT, where: Data = ABSENT, *rest: Data, **options: Data) -> None:
    _check_band(where, x=x, y1=y1, y2=y2)


def fill_betweenx(y: Data, x1: Data, x2: Data = ABSENT, where: Data = ABSENT, *rest: Data, **options: Data) -> None:
    _check_band(where, y=y, x1=x1, x2=x2)


def _check_band(where: Data, **curves: Data) -> None:
    for name, data in curves.items():
        need_rank(data, name, 0, 1)
    broadcast(**{name: Data((data.length,), True) for name, data in curves.items()})
    name, along = next(iter(curves.items()))
    same(where.size, along.length, f"where has shape {where}, but {name} has shape {along}")


def stackplot(x: Data, *layers: Data, **options: Data) -> None:
    for layer in layers:
        if layer.rank in (1, 2):
            _check_band(ABSENT, x=x, y=Data(layer.sizes[-1:], True))


def stairs(values: Data, edges: Data = ABSENT, **options: Data) -> None:
    need_count(edges, "edges", values.length + 1, f"ends of {values.length} steps")


def hist(
    x: Data, bins: Data = ABSENT, range: Data = ABSENT, density: Data = ABSENT, weights: Data = ABSENT, **options: Data
) -> kit.Size:
    """Gives the number of data sets."""
    if x.rank == weights.rank == 1:
        same(weights.length, x.length, f"weights must have the shape of x, {x}, not {weights}")
    return _data_sets(x)


def _data_sets(x: Data) -> kit.Size:
    """They are the columns of an array, and the items of a nested list. With none there is one, which is empty."""
    need_rank(x, "x", 0, 1, 2)
    if x.rank in (0, 1) and x.kind:  # an array of objects may hold arrays
        return 1
    if len(x.sizes) == 2 and isinstance(x.value, kit.Items | kit.Many | kit.Array):
        return kit.maximum(x.sizes[isinstance(x.value, kit.Array)], 1)
    return kit.UNKNOWN


def boxplot(x: Data, *rest: Data, **options: Data) -> None:
    count = _data_sets(x)
    for name in ("tick_labels", "labels", "positions"):
        if options.get(name, ABSENT).length != 0:
            need_count(options.get(name, ABSENT), name, count, "data sets")


def pie(x: Data, explode: Data = ABSENT, labels: Data = ABSENT, *rest: Data, **options: Data) -> None:
    need_rank(x, "x", 0, 1)
    need_count(explode, "explode", x.length, "wedges")
    need_count(labels, "labels", x.length, "wedges")


def set_ticks(ticks: Data = ABSENT, labels: Data = ABSENT, **options: Data) -> kit.Size:
    """Gives the number of major ticks."""
    if ticks.sizes and labels.length != 0:
        need_count(labels, "labels", ticks.length, "ticks")
    return ticks.length if ticks.sizes and "minor" not in options else kit.UNKNOWN


def hexbin(x: Data, y: Data, *rest: Data, **options: Data) -> None:
    if x.rank == y.rank == 1:
        broadcast(x=x, y=y)


def hlines(y: Data, xmin: Data, xmax: Data, *rest: Data, **options: Data) -> None:
    _check_segments(y, xmin=xmin, xmax=xmax)


def vlines(x: Data, ymin: Data, ymax: Data, *rest: Data, **options: Data) -> None:
    _check_segments(x, ymin=ymin, ymax=ymax)


def _check_segments(places: Data, **ends: Data) -> None:
    for name, end in ends.items():
        need_fit(flattened(end), (places.size,), f"{name} has shape {end}, but there are {places.size} lines")


def violinplot(dataset: Data, positions: Data = ABSENT, *rest: Data, **options: Data) -> None:
    need_count(positions, "positions", _data_sets(dataset), "data sets")
