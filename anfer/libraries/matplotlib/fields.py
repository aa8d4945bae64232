"""What the plots of values on a plane need of their arguments."""

from anfer import kit
from anfer.libraries.matplotlib.data import ABSENT, Data, differ, flattened, need_fit, need_rank, refuse, same


def imshow(X: Data, *rest: Data, **options: Data) -> None:
    if X.value is kit.NONE or X.kind in ("c", "U"):
        what = "None" if X.kind is None else "complex" if X.kind == "c" else "text"
        raise kit.Fault(TypeError, "value", f"image data must be real numbers, not {what}")
    has_channels = X.rank == 3 and not all(differ(X.sizes[2], channels) for channels in (1, 3, 4))
    may_be_picture = X.rank == 3 and X.sizes[2] == 2 and not isinstance(X.value, kit.Array)  # Pillow's mode LA
    if X.rank not in (2, None) and not (has_channels or may_be_picture):
        refuse(f"invalid shape {X} for image data: it must be [H, W], [H, W, 3] or [H, W, 4]", exception=TypeError)


def contour(*args: Data, **options: Data) -> None:
    if not 1 <= len(args) <= 4:
        return
    z = args[2] if len(args) > 2 else args[0]
    need_rank(z, "z", 2, exception=TypeError)
    rows, columns = z.shape or (kit.UNKNOWN, kit.UNKNOWN)
    if kit.less(rows, 2) or kit.less(columns, 2):
        refuse(f"z must have at least 2 rows and 2 columns, but has shape {z}", exception=TypeError)
    if len(args) > 2:
        x, y = args[:2]
        if None not in (x.rank, y.rank) and x.rank != y.rank:
            refuse(f"x and y must have one rank, but have shapes {x} and {y}", exception=TypeError)
        for name, data, along, lines in (("x", x, columns, "columns"), ("y", y, rows, "rows")):
            need_rank(data, name, 1, 2, exception=TypeError)
            if data.rank == 1:
                problem = f"the length of {name}, {data.length}, must be the number of {lines} in z {z}"
                same(data.length, along, problem, TypeError)
            elif data.rank == 2:
                _need_shape(data, (rows, columns), f"the shapes of {name} {data} and z {z} do not match", TypeError)


def _need_shape(data: Data, shape: tuple[kit.Size, ...], problem: str, exception: type[Exception]) -> None:
    for size, wanted in zip(data.sizes, shape):
        same(size, wanted, problem, exception)


def pcolormesh(*args: Data, shading: Data = ABSENT, **options: Data) -> None:
    if len(args) not in (1, 3):
        return
    *corners, c = args
    need_rank(c, "C", 2, 3)
    if not corners:
        return
    x, y = corners
    across, down = x.sizes[-1] if x.rank else kit.UNKNOWN, y.sizes[0] if y.sizes else kit.UNKNOWN
    for data, axis, size in ((x, 0, down), (y, 1, across)):
        if data.rank == 2 and differ(data.sizes[axis], 1):
            same(data.sizes[axis], size, f"the shapes of X {x} and Y {y} are incompatible", TypeError)
    rows, columns = (*c.sizes, kit.UNKNOWN, kit.UNKNOWN)[:2]
    margins, wanted = _MARGINS.get(shading.value, ((0, 1), "as many or one fewer"))
    if all(differ(rows + margin, down) or differ(columns + margin, across) for margin in margins):
        problem = f"C has shape {c}, but Y gives {down} rows and X gives {across} columns, of which C needs {wanted}"
        is_in_rows = all(differ(rows + margin, down) for margin in margins)
        refuse(problem, *((rows, down) if is_in_rows else (columns, across)), exception=TypeError)


# By shading, how many more coordinates there are than cells.
_MARGINS: dict[kit.Value, tuple[tuple[int, ...], str]] = {
    kit.Const("flat"): ((1,), "one fewer"),
    kit.Const("nearest"): ((0,), "as many"),
    kit.Const("gouraud"): ((0,), "as many"),
}


def quiver(*args: Data, **options: Data) -> None:
    if not 2 <= len(args) <= 5:
        return
    places, parts = (args[:2], args[2:]) if len(args) > 3 else ((), args)
    u = parts[0]
    need_rank(u, "U", 0, 1, 2)
    count = u.size
    if places:
        x, y = places
        rows, columns = (1, 1, *u.sizes)[-2:] if u.is_whole else (kit.UNKNOWN, kit.UNKNOWN)
        if differ(x.size, columns) or differ(y.size, rows):  # or else they are the sides of a grid
            count = same(x.size, y.size, f"X {x} and Y {y} must be the same size, or the sides of U {u}")
        elif not (kit.equal(x.size, columns) and kit.equal(y.size, rows)):
            return
    for name, data in zip("UVC", parts):
        need_fit(flattened(data), (count,), f"{name} has shape {data}, but there are {count} arrows")


def streamplot(x: Data, y: Data, u: Data, v: Data, *rest: Data, **options: Data) -> None:
    grid = y.sizes[0] if y.sizes else kit.UNKNOWN, x.sizes[-1] if x.rank else kit.UNKNOWN
    for name, data in (("u", u), ("v", v)):
        need_rank(data, name, 2)
        _need_shape(data, grid, f"{name} has shape {data}, but the grid has {kit.show_shape(grid)}", ValueError)


def tricontour(x: Data, y: Data = ABSENT, z: Data = ABSENT, *rest: Data, **options: Data) -> None:
    """The first argument may also be a triangulation, and the third the triangles."""
    if x.sizes:
        need_rank(x, "x", 1)
        need_rank(y, "y", 1)
        count = same(x.length, y.length, f"x and y must have one length, but have shapes {x} and {y}")
        if z.rank == 1:
            same(z.length, count, f"z has shape {z}, but there are {count} points")
