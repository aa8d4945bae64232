"""matplotlib.pyplot. Its plots are the methods of the current Axes."""

import types
from typing import Any

from anfer import kit
from anfer.libraries.matplotlib.artists import SHARED_NAMES, harmless
from anfer.libraries.matplotlib.axes import Axes, new_axes, new_grid
from anfer.libraries.matplotlib.colours import cm, get_cmap
from anfer.libraries.matplotlib.drawing import PLANE
from anfer.libraries.matplotlib.figures import Figure, check_position
from anfer.libraries.matplotlib.image import image

pyplot = kit.Library("matplotlib.pyplot")
_HARMLESS = f"{SHARED_NAMES} clim close draw figlegend figtext pause sca setp title xlabel xlim ylabel ylim"
pyplot.members |= dict.fromkeys(_HARMLESS.split(), harmless) | image.members | {"get_cmap": get_cmap}
pyplot_cm = kit.Library("matplotlib.pyplot.cm")
pyplot_cm.members |= cm.members


def _on_current_axes(name: str, method: types.FunctionType) -> None:
    def function(*args: Any, **kwargs: Any) -> Any:
        return method(Axes(None), *args, **kwargs)

    function.__name__ = name
    pyplot.code()(function)


for _name in (*PLANE, "hist2d"):
    _on_current_axes(_name.removeprefix("set_"), getattr(Axes, _name))


@pyplot.code()
def polar(*args: Any, **kwargs: Any) -> Any:
    return Axes(2).plot(*args, **kwargs)


@pyplot.code()
def figure(*args: Any, **kwargs: Any) -> Any:
    return kit.unknown(args, kwargs) if "FigureClass" in kwargs else Figure(args, kwargs)


@pyplot.code()
def gcf() -> Figure:
    return Figure()


@pyplot.code()
def gca() -> Axes:
    return Axes(None)


@pyplot.code()
def axes(*args: Any, **kwargs: Any) -> Any:
    return new_axes(args, kwargs)


pyplot.members["subplot2grid"] = axes


@pyplot.code()
def subplot(*args: Any, **kwargs: Any) -> Any:
    """Without keywords it gives the Axes that is in that place already, of whatever class."""
    check_position(*args)
    return new_axes(args, kwargs) if kwargs else Axes(None)


@pyplot.code()
def twinx() -> Axes:
    return Axes(None)


@pyplot.code()
def subplots(nrows: Any = 1, ncols: Any = 1, *, squeeze: Any = True, subplot_kw: Any = None, **kwargs: Any) -> Any:
    return figure(**kwargs), new_grid(nrows, ncols, squeeze, subplot_kw)
