"""An Axes, and the array of them that `subplots` gives."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from anfer import kit
from anfer.libraries.matplotlib.artists import Artist, AxesImage, Axis, Line2D, harmless, several
from anfer.libraries.matplotlib.drawing import PLANE, SPACE, dimensions_for, draw
from anfer.libraries.matplotlib.ticks import just_set

# What programs ask of an Axes in the belief that it is an array, or pyplot.
_NOT_OF_AXES = ("flat", "flatten", "ravel", "reshape", "shape", "xlabel", "ylabel", "xlim", "ylim", "xticks", "yticks")
_ONLY_IN_SPACE = ("plot_surface", "plot_wireframe", "plot_trisurf", "plot3D", "scatter3D", "set_zlabel", "set_zlim")
_REARRANGE = frozenset(f"numpy.{name}" for name in ("atleast_1d", "atleast_2d", "ravel", "reshape", "squeeze"))


@kit.intrinsic
def _rearranges(function: kit.Value) -> kit.Value:
    return kit.Const(function.primitive.key in _REARRANGE)  # type: ignore[attr-defined]


@kit.intrinsic
def _arrays_have(name: kit.Value) -> kit.Value:
    return kit.Const(hasattr(np.ndarray, kit.constant(name, "the name of a member")))


class _Arranged:
    """To NumPy, an Axes is an array of objects of rank 0."""

    _places: Any  # an array of that shape
    _items: Any  # a list of the one object that stands for each item

    def __array__(self) -> Any:
        kit.unknown(self._items)
        return kit.some_array(None, self._places.shape)

    def __numpy_call__(self, function: Any, *args: Any, **kwargs: Any) -> Any:
        if _rearranges(function) and isinstance(args[0], _Arranged):
            return AxesArray(function(args[0]._places, *args[1:], **kwargs), args[0]._items)
        return kit.unknown(args, kwargs)


@kit.steady
class Axes(Artist, _Arranged):
    def __init__(self, dimensions: int | None) -> None:
        self._dimensions, self._xticks, self._yticks = dimensions, None, None

    @property
    def _places(self) -> Any:
        return kit.some_array(bool, ())

    @property
    def _items(self) -> Any:
        return [self]

    @property
    def xaxis(self) -> Axis:
        return Axis()

    yaxis = xaxis

    def twinx(self) -> "Axes":
        return Axes(self._dimensions)

    twiny = twinx

    def inset_axes(self, *args: Any, **kwargs: Any) -> Any:
        return new_axes(args, kwargs)

    def plot(self, *args: Any, **kwargs: Any) -> list[Line2D]:
        return [several(Line2D())] * draw("plot", self._dimensions, args, kwargs)

    def imshow(self, *args: Any, **kwargs: Any) -> AxesImage:
        draw("imshow", self._dimensions, args, kwargs)
        return AxesImage()

    def hist(self, x: Any, bins: Any = None, *args: Any, **kwargs: Any) -> Any:
        sets = draw("hist", self._dimensions, (x, bins, *args), kwargs)
        count = _bin_count(bins)
        shape = None if not kit.is_constant(sets) else (count,) if sets == 1 else (sets, count)
        return kit.some_array(float, shape), kit.some_array(float, (count + 1,)), kit.unknown()

    def hist2d(self, x: Any, y: Any, bins: Any = 10, **kwargs: Any) -> Any:
        harmless(kwargs)
        return *np.histogram2d(x, y, bins), kit.unknown()

    def set_xticks(self, *args: Any, **kwargs: Any) -> Any:
        self._xticks = draw("set_xticks", 2, args, kwargs)
        return kit.unknown()

    def set_yticks(self, *args: Any, **kwargs: Any) -> Any:
        self._yticks = draw("set_yticks", 2, args, kwargs)
        return kit.unknown()

    def set_xticklabels(self, labels: Any, *args: Any, **kwargs: Any) -> Any:
        return _label_ticks("x", self._xticks, labels, args, kwargs)

    def set_yticklabels(self, labels: Any, *args: Any, **kwargs: Any) -> Any:
        return _label_ticks("y", self._yticks, labels, args, kwargs)

    def __getitem__(self, index: Any) -> None:
        kit.fail(TypeError, "one Axes cannot be indexed; subplots gives an array only of several", code="type")

    def __iter__(self) -> None:
        kit.fail(TypeError, "one Axes cannot be iterated; subplots gives an array only of several", code="type")

    def __getattr__(self, name: str) -> Any:
        if name in _NOT_OF_AXES:
            kit.fail(AttributeError, "one Axes has no attribute {!r}", name, code="attribute")
        if name in _ONLY_IN_SPACE and self._dimensions == 2:
            kit.fail(AttributeError, 'only an Axes with projection="3d" has {!r}', name, code="attribute")
        return super().__getattr__(name)


def _label_ticks(axis: str, counts: Any, labels: Any, args: Any, kwargs: Any) -> Any:
    ticks = kit.some_array(None, (None if "minor" in kwargs else just_set(axis, counts),))
    draw("set_xticks", 2, (ticks, labels), {})
    return harmless(args, kwargs)


def _checked_method(name: str) -> Any:
    def method(self: Axes, *args: Any, **kwargs: Any) -> Any:
        draw(name, self._dimensions, args, kwargs)
        return kit.unknown()

    def method_in_space(self: Axes, *args: Any, **kwargs: Any) -> Any:
        self.__getattr__(name)
        return method(self, *args, **kwargs)

    chosen = method if name in PLANE else method_in_space
    chosen.__name__ = name
    return chosen


for _name in (PLANE | SPACE).keys() - vars(Axes).keys():
    setattr(Axes, _name, _checked_method(_name))


def _bin_count(bins: Any) -> Any:
    """A string names a rule that looks at the data. The default is a setting, which is taken to be 2 or more."""
    if bins is None or isinstance(bins, str):
        return len(kit.some_array(float, (None,))) + (2 if bins is None else 0)
    return len(bins) - 1 if np.ndim(bins) else bins


def new_axes(args: tuple[Any, ...], options: Any) -> Any:
    harmless(args, options)
    dimensions = dimensions_for(options)
    return kit.unknown() if dimensions is None else Axes(dimensions)


@kit.extends(np.ndarray)
class AxesArray(_Arranged):
    """Its views share `_items`, so unknown code that gets one of them may replace the items of all."""

    def __init__(self, places: Any, items: Any) -> None:
        self._places, self._items = places, items

    def _at(self, places: Any) -> Any:
        return self._items[0] if places.ndim == 0 else AxesArray(places, self._items)

    def __getitem__(self, index: Any) -> Any:
        return self._at(self._places[index])

    def __len__(self) -> int:
        return len(self._places)

    def __iter__(self) -> Iterator[Any]:
        return iter([several(self._at(kit.some_array(bool, self._places.shape[1:])))] * len(self._places))

    @property
    def flat(self) -> "_FlatIterator":
        return _FlatIterator(self.ravel())

    @property
    def T(self) -> "AxesArray":
        return AxesArray(self._places.T, self._items)

    def ravel(self, order: str = "C") -> "AxesArray":
        return AxesArray(self._places.ravel(), self._items)

    flatten = ravel

    def reshape(self, *shape: Any) -> "AxesArray":
        return AxesArray(self._places.reshape(*shape), self._items)

    def tolist(self) -> Any:
        return list(self) if self._places.ndim == 1 else [list(row) for row in self]

    def __getattr__(self, name: str) -> Any:
        if name in ("shape", "size", "ndim"):
            return getattr(self._places, name)
        if not _arrays_have(name):
            problem = "an array of Axes, here of shape {}, has no attribute {!r}; index it to get one Axes"
            kit.fail(AttributeError, problem, self._places.shape, name, code="attribute")
        return kit.unknown(self)


class _FlatIterator:
    def __init__(self, array: AxesArray) -> None:
        self._array, self._rest = array, iter(array)

    def __iter__(self) -> Iterator[Any]:
        return self._rest

    def __len__(self) -> int:
        return len(self._array)

    def __getitem__(self, index: Any) -> Any:
        return self._array[index]


def new_grid(rows: Any, columns: Any, squeeze: Any, options: Any) -> Any:
    one = new_axes((), options)
    if squeeze and rows == 1 and columns == 1:
        return one
    shape = (rows * columns,) if squeeze and (rows == 1 or columns == 1) else (rows, columns)
    return AxesArray(kit.some_array(bool, shape), [several(one)])
