"""Filters and morphology, from scipy.ndimage. They keep the shape of an image."""

import numpy as np

from anfer import kit
from anfer.kit import FALSE, NONE, TRUE, Array, Value
from anfer.libraries.scipy.arguments import (
    B8,
    F64,
    I32,
    LAST,
    axis_of,
    count,
    floating,
    is_complex,
    is_set,
    of_rank,
    refuse_if,
)
from anfer.libraries.scipy.declaring import rule
from anfer.libraries.scipy.ndimage.images import check_per_axis, check_same_rank, image_of, ndimage, written

_EDGES = "output mode cval origin"


def _separable(
    input: Value, sigma: Value = NONE, size: Value = NONE, output: Value = NONE, axes: Value = NONE
) -> Value:
    image = image_of(input)
    if axes is NONE:
        check_per_axis(image, sigma=sigma, size=size)
    return written(output, image.dtype, image.shape)


rule(ndimage, "input sigma | order output mode cval truncate * radius axes", "gaussian_filter")(_separable)
rule(ndimage, "input sigma | output mode cval * axes truncate", "gaussian_laplace gaussian_gradient_magnitude")(
    _separable
)
rule(ndimage, f"input | size {_EDGES} * axes", "uniform_filter")(_separable)
rule(ndimage, "input | output mode cval * axes", "laplace")(_separable)


def _along_axis(input: Value, axis: Value = LAST, output: Value = NONE) -> Value:
    image = image_of(input)
    axis_of(image, axis, np.exceptions.AxisError)
    return written(output, image.dtype, image.shape)


rule(ndimage, "input sigma | axis order output mode cval truncate * radius", "gaussian_filter1d")(_along_axis)
rule(ndimage, f"input size | axis {_EDGES}", "uniform_filter1d minimum_filter1d maximum_filter1d")(_along_axis)
rule(ndimage, "input | axis output mode cval", "sobel prewitt")(_along_axis)


def _weighted(
    name: str, input: Value, weights: Value, axis: Value = LAST, output: Value = NONE, axes: Value = NONE
) -> Value:
    image, kernel = image_of(input), kit.any_array(weights)
    if name.endswith("1d"):
        axis_of(image, axis, np.exceptions.AxisError)
        if kernel.shape != ():
            of_rank(weights, 1, "the weights", RuntimeError)
    elif axes is NONE and all(kit.less(0, size) for size in kernel.shape or ()):  # empty axes are not counted
        check_same_rank(image, weights=weights)
    return written(output, image.dtype if is_complex(kernel) is False else None, image.shape)


rule(ndimage, f"input weights | {_EDGES} * axes", "convolve correlate")(_weighted)
rule(ndimage, f"input weights | axis {_EDGES}", "convolve1d correlate1d")(_weighted)


def _too_few_axes(name: str) -> type[Exception]:
    """What begins with a dilation mirrors its structure before it checks it."""
    dilates = name.endswith(("dilation", "closing", "fill_holes", "propagation", "gradient", "black_tophat"))
    return IndexError if dilates else RuntimeError


def _over_footprint(
    name: str,
    input: Value,
    size: Value = NONE,
    footprint: Value = NONE,
    structure: Value = NONE,
    output: Value = NONE,
    axes: Value = NONE,
) -> Value:
    image = image_of(input)
    if footprint is NONE and structure is NONE:
        exception = RuntimeError if name.endswith("_filter") else ValueError
        refuse_if(size is NONE, "a size or a footprint is needed", exception, "value")
        if axes is NONE:
            check_per_axis(image, _too_few_axes(name), size=size)
    elif axes is NONE and structure is NONE and name.endswith("_filter"):
        check_same_rank(image, footprint=footprint)
    if image.shape is None and name.endswith(("gradient", "tophat")):
        raise kit.Unknown("the difference of two images of rank 0 is a scalar")
    return written(output, image.dtype, image.shape)


rule(ndimage, f"input | size footprint {_EDGES} * axes", "median_filter minimum_filter maximum_filter")(_over_footprint)
rule(ndimage, f"input rank | size footprint {_EDGES} * axes", "rank_filter")(_over_footprint)
rule(ndimage, f"input percentile | size footprint {_EDGES} * axes", "percentile_filter")(_over_footprint)
_GREY = "grey_erosion grey_dilation grey_opening grey_closing morphological_gradient white_tophat black_tophat"
rule(ndimage, f"input | size footprint structure {_EDGES} * axes", _GREY)(_over_footprint)


def _in_frequency(input: Value) -> Value:
    image = image_of(input)
    return Array(image.dtype if is_complex(image) and image.dtype is floating(image) else None, image.shape)


rule(ndimage, "input sigma | n axis", "fourier_gaussian")(_in_frequency)
rule(ndimage, "input size | n axis", "fourier_uniform")(_in_frequency)
rule(ndimage, "input shift | n axis", "fourier_shift")(_in_frequency)


@ndimage.code()
def generic_filter(input, function, size=None, footprint=None, *, mode="reflect", cval=0.0):  # type: ignore[no-untyped-def]
    input = np.asarray(input)
    kit.unknown(function)
    return kit.some_array(input.dtype, input.shape)


def _binary(name: str, input: Value, structure: Value = NONE, output: Value = NONE, axes: Value = NONE) -> Value:
    image = image_of(input)
    if axes is NONE:
        check_same_rank(image, _too_few_axes(name), structure=structure)
    if output is not NONE:
        raise kit.Unknown("what is returned beside an output varies")
    return Array(B8, image.shape)


_LAST_OPTIONS = "brute_force * axes"
rule(
    ndimage,
    f"input | structure iterations mask output border_value origin {_LAST_OPTIONS}",
    "binary_erosion binary_dilation",
)(_binary)
rule(
    ndimage,
    f"input | structure iterations output origin mask border_value {_LAST_OPTIONS}",
    "binary_opening binary_closing",
)(_binary)
rule(ndimage, "input | structure output origin * axes", "binary_fill_holes")(_binary)
rule(ndimage, "input | structure mask output border_value origin * axes", "binary_propagation")(_binary)


@rule(ndimage, "rank connectivity")
def generate_binary_structure(rank: Value) -> Value:
    axes = count(rank)
    return Array(B8, (3,) * axes if isinstance(axes, int) and axes < 32 else None)


def _distances(
    name: str, input: Value, sampling: Value = NONE, return_distances: Value = TRUE, return_indices: Value = FALSE
) -> Value:
    image = image_of(input)
    check_per_axis(image, sampling=sampling)
    distances = Array(F64 if name.endswith("edt") else I32, image.shape)
    indices = Array(I32, image.shape and (len(image.shape), *image.shape))
    results = [distances] * is_set(return_distances) + [indices] * is_set(return_indices)
    return results[0] if len(results) == 1 else kit.tuple_of(*results)


rule(ndimage, "input | sampling return_distances return_indices", "distance_transform_edt")(_distances)
rule(ndimage, "input | metric return_distances return_indices", "distance_transform_cdt")(_distances)
