"""Moving and resampling an image, from scipy.ndimage."""

import math

from anfer import kit
from anfer.kit import NONE, TRUE, UNKNOWN, Const, Size, Value
from anfer.libraries.scipy.arguments import ONE, ZERO, number, refuse_if
from anfer.libraries.scipy.declaring import rule
from anfer.libraries.scipy.ndimage.images import check_per_axis, image_of, ndimage, written

_SPLINE = "output order mode cval prefilter"
_FIRST_PLANE = kit.tuple_of(ONE, ZERO)


@rule(ndimage, f"input shift | {_SPLINE}")
def shift(input: Value, shift: Value, output: Value = NONE) -> Value:
    image = image_of(input)
    check_per_axis(image, shift=shift)
    return written(output, image.dtype, image.shape)


def _zoomed(size: Size, factor: Value) -> Size:
    if (whole := kit.size_of(factor)) is not None:
        return size * whole
    scale = number(factor) if isinstance(factor, Const) else None
    return round(size * scale) if scale is not None and math.isfinite(scale) and isinstance(size, int) else UNKNOWN


@rule(ndimage, f"input zoom | {_SPLINE} * grid_mode")
def zoom(input: Value, zoom: Value, output: Value = NONE) -> Value:
    image = image_of(input)
    check_per_axis(image, zoom=zoom)
    factors = zoom.items if isinstance(zoom, kit.Items) else [zoom] * len(image.shape or ())
    return written(output, image.dtype, image.shape and tuple(map(_zoomed, image.shape, factors)))


def _rotated(first: Size, second: Size, degrees: float | None) -> tuple[Size, Size]:
    """The sides of the box around a rotated rectangle."""
    if degrees is None or not math.isfinite(degrees):
        return UNKNOWN, UNKNOWN
    if degrees % 90 == 0:
        return (second, first) if degrees % 180 else (first, second)
    if not isinstance(first, int) or not isinstance(second, int):
        return UNKNOWN, UNKNOWN
    cos, sin = (abs(function(math.radians(degrees))) for function in (math.cos, math.sin))
    rows, columns = first * cos + second * sin, first * sin + second * cos
    return _nearest(rows), _nearest(columns)


def _nearest(length: float) -> Size:
    """At a tie, the rounding of SciPy's own sine decides."""
    return UNKNOWN if math.isclose(length % 1, 0.5, abs_tol=1e-6) else round(length)


@rule(ndimage, f"input angle | axes reshape {_SPLINE}")
def rotate(
    input: Value, angle: Value, axes: Value = _FIRST_PLANE, reshape: Value = TRUE, output: Value = NONE
) -> Value:
    image = image_of(input)
    kit.need_rank(image, 2, "the input")
    if image.shape is None or kit.flag(reshape) is False:
        return written(output, image.dtype, image.shape)
    rank, plane = len(image.shape), [kit.size_of(axis) for axis in axes.parts]
    at = sorted({axis % rank for axis in plane if isinstance(axis, int)})
    shape: list[Size] = list(image.shape) if isinstance(axes, kit.Items) and len(at) == 2 else [UNKNOWN] * rank
    if len(at) == 2:
        degrees = number(angle) if kit.flag(reshape) and isinstance(angle, Const) else None
        shape[at[0]], shape[at[1]] = _rotated(shape[at[0]], shape[at[1]], degrees)
    return written(output, image.dtype, tuple(shape))


@rule(ndimage, f"input matrix | offset output_shape {_SPLINE}")
def affine_transform(
    input: Value, matrix: Value, offset: Value = NONE, output_shape: Value = NONE, output: Value = NONE
) -> Value:
    image, linear = image_of(input), kit.any_array(matrix).shape
    shape = kit.as_shape(output_shape) if output_shape is not NONE else getattr(output, "shape", image.shape)
    if linear and image.shape is not None:
        rank = len(image.shape)
        problem = f"a matrix of shape {kit.show_shape(linear)} does not transform an input of {rank} axes"
        fits = linear[0] in (rank, rank + 1) if len(linear) == 2 else linear == (rank,)
        refuse_if(not fits and all(isinstance(size, int) for size in linear), problem, RuntimeError)
        if linear == (rank, rank) and shape is not None and len(shape) == rank:
            check_per_axis(image, offset=offset)
    return written(output, image.dtype, shape)


@rule(ndimage, f"input coordinates | {_SPLINE}")
def map_coordinates(input: Value, coordinates: Value, output: Value = NONE) -> Value:
    image, points = image_of(input), kit.any_array(coordinates)
    kit.need_rank(points, 2, "the coordinates", exception=RuntimeError)
    if image.shape is not None and points.shape is not None:
        rank = len(image.shape)
        problem = f"the coordinates, of shape {kit.show_shape(points.shape)}, need a row for each of {rank} axes"
        kit.same_size(points.shape[0], rank, problem, RuntimeError)
    return written(output, image.dtype, points.shape and points.shape[1:])
