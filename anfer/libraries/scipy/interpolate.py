"""scipy.interpolate."""

from typing import Any

import numpy as np

from anfer import kit
from anfer.libraries.scipy.callbacks import double, floats, ranked

interpolate = kit.Library("scipy.interpolate")


class _Curve:
    """Values along an axis, which the axes of the new points replace."""

    def __init__(self, x: Any, y: Any, axis: Any = 0, **options: Any) -> None:
        x, y = ranked(x, 1, "x"), kit.outline(y)
        axis %= y.ndim
        kit.need_equal(len(x), y.shape[axis], "x has {} points, but y has {} along the axis")
        self._before, self._after, self._dtype = y.shape[:axis], y.shape[axis + 1 :], double(x, y)

    def __call__(self, x: Any, nu: Any = 0, extrapolate: Any = None) -> Any:
        return kit.some_array(self._dtype, (*self._before, *kit.outline(x).shape, *self._after))


class _Spline(_Curve):
    def derivative(self, nu: Any = 1) -> Any:
        return self

    antiderivative = derivative

    def __getattr__(self, name: str) -> Any:
        return kit.unknown()  # nothing changes the shape of its values


for _name in ("CubicSpline", "PchipInterpolator", "Akima1DInterpolator"):
    interpolate.code()(type(_name, (_Spline,), {}))


@interpolate.code()
class interp1d(_Curve):
    def __init__(self, x: Any, y: Any, kind: Any = "linear", axis: Any = -1, **options: Any) -> None:
        super().__init__(x, y, axis)


@interpolate.code()
def make_interp_spline(x: Any, y: Any, k: Any = 3, *, axis: Any = 0, **options: Any) -> Any:
    return _Spline(x, y, axis)


@interpolate.code()
@interpolate.code("InterpolatedUnivariateSpline")
class UnivariateSpline(_Spline):
    def __init__(self, x: Any, y: Any, w: Any = None, **options: Any) -> None:
        kit.need_equal(kit.outline(x).size, kit.outline(y).size, "x has {} points, but y has {}")
        self._before, self._after, self._dtype = (), (), np.float64


@interpolate.code()
def splrep(x: Any, y: Any, w: Any = None, *, full_output: Any = False, **options: Any) -> Any:
    kit.need_equal(len(kit.outline(x)), len(kit.outline(y)), "x has {} points, but y has {}")
    knots = floats(None)
    return kit.unknown() if full_output else (knots, floats(len(knots)), kit.unknown())


@interpolate.code()
def splev(x: Any, tck: Any, der: Any = 0, ext: Any = 0) -> Any:
    shape, (_, coefficients, _) = kit.outline(x).shape, tck
    if isinstance(coefficients, list) and kit.has_rank(coefficients[0]) and coefficients[0].ndim == 1:
        return [floats(*shape) for _ in coefficients]
    return floats(*shape) if kit.has_rank(coefficients) and coefficients.ndim == 1 else kit.unknown()


@interpolate.code()
def splprep(x: Any, *, full_output: Any = False, u: Any = None, **options: Any) -> Any:
    dimensions, count = ranked(x, 2, "the coordinates").shape
    if dimensions > 10:
        kit.fail(TypeError, "the curve has {} dimensions, which are the rows of x; the most is 10", dimensions)
    curve = [floats(None), [floats(None) for _ in range(dimensions)], kit.unknown()]
    return kit.unknown() if full_output else (curve, floats(count) if u is None else kit.unknown())


def _coordinates(points: Any, count: Any) -> Any:
    """The shape of points that come as a tuple of coordinates, or with these along the last axis."""
    if isinstance(points, tuple):
        if len(points) == 1:
            raise NotImplementedError
        kit.need_equal(len(points), count, "the points have {} coordinates, but the data have {}")
        return np.broadcast_arrays(*[kit.outline(each) for each in points])[0].shape
    points = kit.outline(points)
    if points.ndim <= 1:
        return points.reshape(-1, count).shape[:1]
    kit.need_equal(points.shape[-1], count, "the points have {} coordinates, but the data have {}")
    return points.shape[:-1]


@interpolate.code()
def griddata(points: Any, values: Any, xi: Any, method: Any = "linear", **options: Any) -> Any:
    count = len(points) if isinstance(points, tuple) else (*kit.outline(points).shape, 1)[1]
    if count == 1:
        raise NotImplementedError
    shape, values = _coordinates(points, count), kit.outline(values)
    if len(shape) != 1:
        kit.fail(ValueError, "the points must form a list, not a grid of shape {}", shape)
    kit.need_equal(len(values), shape[0], "there are {} values for {} points")
    return kit.some_array(double(values), (*_coordinates(xi, count), *values.shape[1:]))


@interpolate.code()
class RegularGridInterpolator:
    def __init__(self, points: Any, values: Any, method: Any = "linear", **options: Any) -> None:
        values = kit.outline(values)
        for axis, each in enumerate(points):
            count = len(ranked(each, 1, "the points along an axis"))
            kit.need_equal(count, values.shape[axis], "there are {} points and {} values along axis {}", axis)
        self._count, self._after, self._dtype = len(points), values.shape[len(points) :], double(values)

    def __call__(self, xi: Any, method: Any = None) -> Any:
        return kit.some_array(self._dtype, (*_coordinates(xi, self._count), *self._after))


@interpolate.code()
class RectBivariateSpline:
    def __init__(self, x: Any, y: Any, z: Any, **options: Any) -> None:
        rows, columns = ranked(z, 2, "z").shape
        kit.need_equal(kit.outline(x).size, rows, "x has {} points, but z has {} rows")
        kit.need_equal(kit.outline(y).size, columns, "y has {} points, but z has {} columns")

    def __call__(self, x: Any, y: Any, dx: Any = 0, dy: Any = 0, grid: Any = True) -> Any:
        return floats(kit.outline(x).size, kit.outline(y).size) if grid else self.ev(x, y)

    def ev(self, xi: Any, yi: Any, dx: Any = 0, dy: Any = 0) -> Any:
        return floats(*np.broadcast_arrays(kit.outline(xi), kit.outline(yi))[0].shape)


@interpolate.code()
class RBFInterpolator:
    def __init__(self, y: Any, d: Any, **options: Any) -> None:
        self._y, self._d = ranked(y, 2, "y"), kit.outline(d)
        kit.need_equal(len(self._d), len(self._y), "there are {} values for {} points")

    def __call__(self, x: Any) -> Any:
        shape = _coordinates(ranked(x, 2, "x"), self._y.shape[1])
        return kit.some_array(double(self._d), (*shape, *self._d.shape[1:]))
