"""A Figure, and the ways to put an Axes on it."""

from typing import Any

from anfer import kit
from anfer.libraries.matplotlib.artists import Artist, harmless
from anfer.libraries.matplotlib.axes import Axes, new_axes, new_grid

figure, mplot3d = kit.Library("matplotlib.figure"), kit.Library("mpl_toolkits.mplot3d")


@figure.code()
@kit.steady
class Figure(Artist):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        harmless(args, kwargs)

    def gca(self) -> Axes:
        return Axes(None)

    def add_subplot(self, *args: Any, **kwargs: Any) -> Any:
        check_position(*args)
        return self.add_axes(*args, **kwargs)

    def add_axes(self, *args: Any, **kwargs: Any) -> Any:
        """It may be given an Axes that is made already."""
        if len(args) == 1 and not kwargs and not kit.is_known(args[0]):
            return Axes(None)
        return args[0] if args and not kwargs and isinstance(args[0], Axes) else new_axes(args, kwargs)

    def subplots(
        self, nrows: Any = 1, ncols: Any = 1, *, squeeze: Any = True, subplot_kw: Any = None, **kwargs: Any
    ) -> Any:
        harmless(kwargs)
        return new_grid(nrows, ncols, squeeze, subplot_kw)

    def __iter__(self) -> None:
        kit.fail(TypeError, "a Figure cannot be unpacked; subplots gives a Figure and its Axes", code="type")


@kit.intrinsic
def check_position(*args: kit.Value) -> kit.Value:
    """A subplot is given by rows, columns and a number from 1, or by these three as digits."""
    sizes = [kit.size_of(each) for each in args]
    if len(sizes) == 1 and isinstance(sizes[0], int) and 100 <= sizes[0] <= 999:
        sizes = list(map(int, str(sizes[0])))
    match sizes:
        case [int(rows), int(columns), int(number)] if not 1 <= number <= rows * columns:
            problem = f"the number of a subplot must be from 1 to {rows * columns}, not {number}"
            raise kit.Fault(ValueError, "value", problem)
    return kit.NONE


@mplot3d.code("Axes3D")
def axes_3d(*args: Any, **kwargs: Any) -> Any:
    return new_axes((args, kwargs), {"projection": "3d"})
