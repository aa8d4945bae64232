"""PIL.Image: the functions that make an image."""

import enum
from typing import Any

import numpy as np

from anfer import kit
from anfer.libraries.pillow.images import Image, need_one_size, unknown_grid
from anfer.libraries.pillow.modes import band_count, grid_for, mode_for

module = kit.Library("PIL.Image")
# The headers of these formats settle the mode and the size, and no other program is run to read them.
_FORMATS = ("BMP", "GIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP")
Transpose = enum.IntEnum(
    "Transpose", "FLIP_LEFT_RIGHT FLIP_TOP_BOTTOM ROTATE_90 ROTATE_180 ROTATE_270 TRANSPOSE TRANSVERSE", start=0
)
module.members |= {"Image": Image, "Transpose": Transpose, **{each.name: each.value for each in Transpose}}


@kit.reader(header_only=True)
def _header(path: str) -> Any:
    import PIL.Image

    with PIL.Image.open(path, formats=_FORMATS) as picture:
        return picture.mode, picture.size


@module.code("open")
def open_(fp: Any, mode: str = "r", formats: Any = None) -> Image:
    header = _header(fp)
    kit.read(fp)
    return Image(None, unknown_grid()) if header is None else Image(header[0], grid_for(header[1]))


open_.__name__ = "open"


@module.code()
def new(mode: Any, size: Any, color: Any = 0) -> Image:
    return Image(mode, grid_for(size))


@module.code()
def frombytes(mode: Any, size: Any, data: Any, *args: Any) -> Image:
    return new(mode, size)


@module.code()
def fromarray(obj: Any, mode: Any = None) -> Image:
    """What a mode allows differs between versions."""
    array = np.asarray(obj)
    chosen = mode_for(array) if mode is None else mode
    if not kit.is_constant(array.ndim >= 2):
        return Image(chosen, unknown_grid())
    return new(chosen, (array.shape[1] if array.ndim >= 2 else 1, array.shape[0]))


@module.code()
def merge(mode: Any, bands: Any) -> Image:
    kit.need_equal(len(bands), band_count(mode), "there are {0} bands, but the mode {2} has {1}", mode)
    return Image(mode, _common_grid(bands))


@module.code()
def blend(im1: Any, im2: Any, alpha: Any) -> Image:
    if im1.mode != im2.mode:
        kit.fail(ValueError, "the images have the modes {} and {}", im1.mode, im2.mode, code="value")
    return Image(im1.mode, _common_grid((im1, im2)))


@module.code()
def alpha_composite(im1: Any, im2: Any) -> Image:
    return blend(im1, im2, 1)


@module.code()
def composite(image1: Any, image2: Any, mask: Any) -> Any:
    made = image2.copy()
    made.paste(image1, None, mask)
    return made


def _common_grid(pictures: Any) -> Any:
    first = pictures[0]
    for other in pictures[1:]:
        need_one_size(first, other, "another")
    return grid_for(first.size)
