"""The modules that work on images: ImageOps, ImageDraw, ImageFilter and ImageEnhance."""

from typing import Any

from anfer import kit
from anfer.libraries.pillow.images import Filter, Image, harmless, unknown_grid

ops, draw = kit.Library("PIL.ImageOps"), kit.Library("PIL.ImageDraw")
filters, enhancers = kit.Library("PIL.ImageFilter"), kit.Library("PIL.ImageEnhance")
_STROKES = ("arc", "chord", "ellipse", "line", "pieslice", "point", "polygon", "rectangle", "text")
_FILTERS = """BLUR CONTOUR DETAIL EDGE_ENHANCE EDGE_ENHANCE_MORE EMBOSS FIND_EDGES SHARPEN SMOOTH SMOOTH_MORE BoxBlur
GaussianBlur Kernel MaxFilter MedianFilter MinFilter ModeFilter UnsharpMask"""


def _same_form(image: Any, *args: Any, **kwargs: Any) -> Any:
    return image.copy()


def _of_size(image: Any, size: Any, *args: Any, **kwargs: Any) -> Any:
    return image.resize(size)


def _of_other_size(image: Any, *args: Any, **kwargs: Any) -> Image:
    return Image(image.mode, unknown_grid())


ops.members |= dict.fromkeys(["autocontrast", "flip", "invert", "mirror", "posterize", "solarize"], _same_form)
ops.members |= {"fit": _of_size, "pad": _of_size, **dict.fromkeys(["contain", "cover", "scale"], _of_other_size)}


@ops.code()
def grayscale(image: Any) -> Any:
    return image.convert("L")


@ops.code()
def colorize(image: Any, *args: Any, **kwargs: Any) -> Any:
    return image.convert("RGB")


@ops.code()
def equalize(image: Any, mask: Any = None) -> Any:
    return image.convert("RGB" if image.mode == "P" else image.mode)


@ops.code()
def exif_transpose(image: Any) -> Any:
    return image.transpose(kit.unknown())


@ops.code()
def expand(image: Any, border: Any = 0, fill: Any = 0) -> Any:
    across, down = _margins(border)
    return image.resize((image.width + across, image.height + down))


@ops.code()
def crop(image: Any, border: Any = 0) -> Any:
    across, down = _margins(border)
    return image.resize((image.width - across, image.height - down))


def _margins(border: Any) -> Any:
    left, top, right, bottom = (border * 2)[:4] if isinstance(border, tuple) else (border,) * 4
    return left + right, top + bottom


@kit.steady
class ImageDraw:
    def __getattr__(self, name: str) -> Any:
        return harmless if name in _STROKES else kit.unknown()


@draw.code()
def Draw(im: Any, mode: Any = None) -> ImageDraw:
    return ImageDraw()


class _Enhancer:
    def __init__(self, image: Any) -> None:
        self.image = image

    def enhance(self, factor: Any) -> Any:
        return self.image.copy()


filters.members |= {name: type(name, (Filter,), {}) for name in _FILTERS.split()}
enhancers.members |= {name: type(name, (_Enhancer,), {}) for name in ("Brightness", "Color", "Contrast", "Sharpness")}
