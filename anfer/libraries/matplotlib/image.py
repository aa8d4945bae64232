"""matplotlib.image."""

from typing import Any

import numpy as np

from anfer import kit
from anfer.libraries.matplotlib.artists import harmless
from anfer.libraries.matplotlib.drawing import draw

image = kit.Library("matplotlib.image")


@kit.reader(header_only=True)
def _header(path: str) -> kit.Value:
    """Matplotlib reads with Pillow. It scales a PNG to floats, and converts each unusual mode to RGBA."""
    import PIL.Image

    with PIL.Image.open(path, formats=("BMP", "GIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP")) as picture:
        is_png, mode, sides = picture.format == "PNG", picture.mode, (picture.height, picture.width)
    is_wide = mode.startswith("I;16")
    is_grey = mode == "L" or is_wide or (is_png and mode in ("1", "I"))
    dtype = np.dtype(np.float32 if is_png else np.uint16 if is_wide else np.uint8)
    return kit.array(dtype, sides if is_grey else (*sides, 3 if mode == "RGB" else 4))


@image.code()
def imread(fname: Any, format: Any = None) -> Any:
    pixels = _header(fname)
    harmless(fname)
    if pixels is not None:
        return pixels
    return kit.some_array(None, (None, None)) if kit.maybe() else kit.some_array(None, (None, None, None))


@image.code()
def imsave(fname: Any, arr: Any, **kwargs: Any) -> None:
    draw("imshow", 2, (arr,), {})
    harmless(fname, kwargs)
