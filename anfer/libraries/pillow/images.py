"""An image. Unknown code that gets one may change its mode and its size."""

from typing import Any

from anfer import kit
from anfer.libraries.pillow.modes import array_of, band_count, grid_for, pixel_of, shrunk

_READERS = (
    *("close", "getbands", "getbbox", "getcolors", "getdata", "getexif", "getextrema", "getpalette", "histogram"),
    *("putdata", "show", "tobytes", "verify"),
)
_NOTES = ("filename", "format", "info", "n_frames", "palette")
_OF_ARRAYS = ("astype", "dtype", "flatten", "ndim", "reshape", "shape")
_SWAPS_SIDES = (2, 4, 5, 6)  # the members of `Transpose` that do
_NOT_FOR_JPEG = ("RGBA", "LA", "P", "I", "F")


def harmless(*args: Any, **kwargs: Any) -> Any:
    return kit.read(args, kwargs)


def unknown_grid() -> Any:
    return kit.some_array(bool, (None, None))


class Filter:
    """One of Pillow's own, which keep the mode and the size."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        harmless(args, kwargs)


@kit.extends(object)
class Image:
    def __init__(self, mode: Any, grid: Any) -> None:
        """A mode of None is unknown. The grid is an array of the height and the width."""
        self._mode, self._grid = _some_mode() if mode is None else mode, grid

    @property
    def mode(self) -> Any:
        return self._mode

    @property
    def size(self) -> Any:
        return self.width, self.height

    @property
    def width(self) -> Any:
        return self._grid.shape[1]

    @property
    def height(self) -> Any:
        return self._grid.shape[0]

    def __array__(self) -> Any:
        return array_of(self._mode, self._grid)

    def __enter__(self) -> "Image":
        return self

    def __exit__(self, *exception: Any) -> None:
        pass

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, index: Any) -> None:
        kit.fail(TypeError, "an image cannot be indexed; np.asarray gives its array", code="type")

    def __getattr__(self, name: str) -> Any:
        if name in _OF_ARRAYS:
            kit.fail(AttributeError, "an image has no attribute {!r}, unlike its array", name, code="attribute")
        return harmless if name in _READERS else kit.unknown() if name in _NOTES else kit.unknown(self)

    def save(self, fp: Any, format: Any = None, **params: Any) -> None:
        is_jpeg = format is None and isinstance(fp, str) and fp.endswith((".jpg", ".jpeg"))
        if is_jpeg and self._mode in _NOT_FOR_JPEG:
            kit.fail(OSError, "cannot write mode {} as JPEG", self._mode, code="value")
        harmless(fp, params)

    # New images.

    def copy(self) -> "Image":
        return Image(self._mode, self._grid)

    def convert(self, mode: Any = None, *args: Any, **kwargs: Any) -> "Image":
        return Image(mode or None, self._grid)

    def quantize(self, *args: Any, **kwargs: Any) -> "Image":
        return Image("P", self._grid)

    def point(self, lut: Any, mode: Any = None) -> "Image":
        harmless(lut)
        return Image(mode or self._mode, self._grid)

    def filter(self, filter: Any) -> Any:
        is_own = issubclass(filter, Filter) if isinstance(filter, type) else isinstance(filter, Filter)
        return self.copy() if is_own else kit.unknown(filter)

    def resize(self, size: Any, *args: Any, **kwargs: Any) -> "Image":
        return Image(self._mode, grid_for(size))

    def crop(self, box: Any = None) -> "Image":
        if box is None:
            return self.copy()
        left, upper, right, lower = box
        return Image(self._mode, grid_for((right - left, lower - upper)))

    def rotate(self, angle: Any, resample: Any = 0, expand: Any = False, **options: Any) -> "Image":
        if not expand:
            return self.copy()
        if kit.is_constant(angle) and angle % 90 == 0 and "center" not in options and "translate" not in options:
            return Image(self._mode, self._grid.T if angle % 180 else self._grid)
        return Image(self._mode, unknown_grid())

    def transpose(self, method: Any) -> "Image":
        return Image(self._mode, self._grid.T if int(method) in _SWAPS_SIDES else self._grid)

    def getchannel(self, channel: Any) -> "Image":
        return Image(self._mode if band_count(self._mode) == 1 else "L", self._grid)

    def split(self) -> Any:
        count = band_count(self._mode)
        return tuple([self.getchannel(band) for band in range(count)])

    # Pixels, and changes in place.

    def getpixel(self, xy: Any) -> Any:
        x, y = xy
        for name, position, side in (("x", x, self.width), ("y", y, self.height)):
            if kit.is_constant(position >= side) and position >= side:
                kit.fail(IndexError, "{} = {} is outside an image of size {}", name, position, self.size, code="index")
        return pixel_of(self._mode)

    def putpixel(self, xy: Any, value: Any) -> None:
        self.getpixel(xy)

    def load(self) -> "PixelAccess":
        return PixelAccess(self.copy())

    def thumbnail(self, size: Any, *args: Any, **kwargs: Any) -> None:
        self._grid = shrunk(self._grid, grid_for(size))

    def putalpha(self, alpha: Any) -> None:
        self._mode = "RGBA" if self._mode in ("RGB", "RGBA") else "LA" if self._mode in ("L", "LA") else _some_mode()

    def paste(self, im: Any, box: Any = None, mask: Any = None) -> None:
        if not isinstance(im, Image):
            return
        if isinstance(box, tuple) and len(box) == 4:
            need_one_size(im, Image(None, grid_for((box[2] - box[0], box[3] - box[1]))), "the box")
        if isinstance(mask, Image):
            need_one_size(im, mask, "the mask")
            if mask.mode in ("RGB", "P"):
                kit.fail(ValueError, "bad transparency mask: its mode is {}", mask.mode, code="value")


class PixelAccess:
    def __init__(self, picture: Image) -> None:
        self._picture = picture

    def __getitem__(self, xy: Any) -> Any:
        return self._picture.getpixel(xy)

    def __setitem__(self, xy: Any, value: Any) -> None:
        self._picture.getpixel(xy)


def _some_mode() -> str:
    return str(kit.unknown())


def need_one_size(picture: Image, other: Image, what: str) -> None:
    kit.need_equal(picture.width, other.width, "the image is {0} wide, but {2} is {1}", what)
    kit.need_equal(picture.height, other.height, "the image is {0} high, but {2} is {1}", what)
