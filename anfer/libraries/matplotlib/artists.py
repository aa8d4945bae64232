"""What all of Matplotlib's objects share, and the small ones that a plot gives."""

from typing import Any

from anfer import kit
from anfer.libraries.matplotlib.drawing import draw

# Any method whose name starts so only reads the containers that it is given.
_PREFIXES = ("set", "get_", "add_")
# So do these, which pyplot has as functions.
SHARED_NAMES = """annotate arrow axhline axhspan axis axline axvline axvspan bar_label broken_barh cla clabel clf
colorbar eventplot grid legend magnitude_spectrum margins psd quiverkey savefig show specgram spy
subplots_adjust suptitle table text tick_params tight_layout tripcolor triplot"""
_METHODS = f"{SHARED_NAMES} bar3d clear delaxes label_outer remove supxlabel supylabel view_init voxels".split()


def harmless(*args: Any, **kwargs: Any) -> Any:
    return kit.read(args, kwargs)


@kit.intrinsic
def several(context: kit.RuleContext, artist: kit.Value) -> kit.Value:
    """An object that stands for many like this one."""
    options = kit.members(artist)
    return kit.join_all(context.allocate(context.load(each), summary=True) if each.refs else each for each in options)


@kit.intrinsic
def _is_harmless(name: kit.Value) -> kit.Value:
    text = kit.constant(name, "the name of a member")
    return kit.Const(text in _METHODS or text.startswith(_PREFIXES))


@kit.extends(object)
class Artist:
    def __getattr__(self, name: str) -> Any:
        return harmless if _is_harmless(name) else kit.unknown()


@kit.steady
class Line2D(Artist):
    pass


@kit.steady
class AxesImage(Artist):
    def set_data(self, A: Any) -> None:
        draw("imshow", 2, (A,), {})

    set_array = set_data


@kit.steady
class Axis(Artist):
    def set_ticks(self, *args: Any, **kwargs: Any) -> Any:
        draw("set_xticks", 2, args, kwargs)
        return kit.unknown()
