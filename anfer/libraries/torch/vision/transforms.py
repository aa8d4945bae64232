"""Transforms, of the first and the second version. Each is described for one picture: an image or a tensor."""

from __future__ import annotations

from typing import Any

from anfer import kit
from anfer.kit import TRUE, Array, Shape, Size, Tensor, Unknown, Value
from anfer.libraries.torch import dtypes
from anfer.libraries.torch.declaring import primitive
from anfer.libraries.torch.nn.module import Module
from anfer.libraries.torch.tensors.attributes import is_tensor
from anfer.libraries.torch.values import Ranked, at_least, tensor

first, second = kit.Library("torchvision.transforms"), kit.Library("torchvision.transforms.v2")
_is_tensor = primitive(is_tensor)


def _with_last(input: Ranked, sizes: Shape) -> Tensor:
    count = len(sizes or ())
    return tensor(input.dtype, (*at_least(input, count, "a picture")[:-count], *(sizes or ())))


def _channels_first(array: Value, scales: Value) -> Tensor:
    if type(array) is not Array:
        raise Unknown("the picture is not known")
    is_bytes = array.element in (dtypes.U8, dtypes.BOOL) and scales is TRUE
    dtype = (dtypes.F32 if array.element is dtypes.U8 else None) if is_bytes else array.element
    if array.shape is None:
        return tensor(dtype, [kit.UNKNOWN] * 3)
    if len(array.shape) not in (2, 3):
        raise kit.Fault(ValueError, "shape", f"a picture has 2 or 3 axes, but this is {kit.describe(array)}")
    return tensor(dtype, (*(array.shape[2:] or [1]), *array.shape[:2]))


def _normalized(input: Tensor, count: Size, stretches: bool) -> Tensor:
    """The first version works in place on a copy, so one channel does not stretch to three."""
    dtypes.need_kind(input, "f", "the picture")
    if input.shape is None:
        return input.with_shape(None)
    channels = at_least(input, 3, "a picture")[-3]  # type: ignore[arg-type]
    if not stretches and kit.equal(count, 1) is False:
        kit.same_size(channels, count, f"there are {count} means, but the picture has {channels} channels")
    return tensor(input.dtype, kit.broadcast(input.shape, (count, 1, 1)))


_with_last_sizes, _from_array, _normalize = primitive(_with_last), primitive(_channels_first), primitive(_normalized)


def _is_image(picture: Any) -> bool:
    return kit.is_known(picture) and isinstance(picture, kit.member("PIL.Image.Image"))


def _sides(picture: Any) -> Any:
    if _is_image(picture):
        return picture.height, picture.width
    if kit.is_known(picture) and _is_tensor(picture):
        return picture.shape[-2], picture.shape[-1]
    raise NotImplementedError


def _resized(picture: Any, height: Any, width: Any) -> Any:
    _sides(picture)
    return picture.resize((width, height)) if _is_image(picture) else _with_last_sizes(picture, (height, width))


def _pair(size: Any) -> Any:
    return (size, size) if isinstance(size, int) else (size[0], size[-1])


def resize(img: Any, size: Any, interpolation: Any = None, max_size: Any = None, antialias: Any = True) -> Any:
    """One number is the length of the shorter side."""
    if not isinstance(size, int) and len(size) == 2:
        return _resized(img, size[0], size[1])
    (height, width), short = _sides(img), _pair(size)[0]
    if max_size is not None or not kit.is_constant((height, width, short)):
        return _resized(img, int(kit.unknown()), int(kit.unknown()))
    long = int(short * max(height, width) / min(height, width))
    return _resized(img, long, short) if width <= height else _resized(img, short, long)


def center_crop(img: Any, output_size: Any) -> Any:
    return _resized(img, *_pair(output_size))


def crop(img: Any, top: Any, left: Any, height: Any, width: Any) -> Any:
    return _resized(img, height, width)


def pad(img: Any, padding: Any, *args: Any, **options: Any) -> Any:
    left, top, right, bottom = (*_pair(padding),) * 2 if isinstance(padding, int) or len(padding) < 4 else padding
    height, width = _sides(img)
    return _resized(img, height + top + bottom, width + left + right)


def _same_size(img: Any, *args: Any, **options: Any) -> Any:
    return _resized(img, *_sides(img))


def rgb_to_grayscale(img: Any, num_output_channels: Any = 1) -> Any:
    if _is_image(img):
        return img.convert("L" if num_output_channels == 1 else "RGB")
    return _with_last_sizes(img, (num_output_channels, *_sides(img)))


def _converted(pic: Any, scales: Any) -> Any:
    if kit.is_known(pic) and _is_tensor(pic):
        kit.fail(TypeError, "an image or a NumPy array is needed, not {}", pic, code="type")
    return _from_array(kit.outline(pic), scales)


def to_tensor(pic: Any) -> Any:
    return _converted(pic, True)


def pil_to_tensor(pic: Any) -> Any:
    return _converted(pic, False)


def normalize(tensor: Any, mean: Any, std: Any, inplace: Any = False) -> Any:
    if _is_image(tensor):
        kit.fail(TypeError, "a tensor is needed, not an image; ToTensor must come first", code="type")
    return _normalize(tensor, 1 if isinstance(mean, (int, float)) else len(mean), False)


def _normalize_or_stretch(inpt: Any, mean: Any, std: Any, inplace: Any = False) -> Any:
    _sides(inpt)
    return normalize(inpt, mean, std) if inplace or _is_image(inpt) else _normalize(inpt, len(mean), True)


def _to_image(inpt: Any) -> Any:
    return inpt if kit.is_known(inpt) and _is_tensor(inpt) else pil_to_tensor(inpt)


def _to_dtype(inpt: Any, dtype: Any, scale: Any = False) -> Any:
    _sides(inpt)
    return inpt if _is_image(inpt) else inpt.to(dtype)


def _random_crop(img: Any, size: Any, *args: Any, **options: Any) -> Any:
    return center_crop(img, size)


def _rotated(img: Any, degrees: Any, interpolation: Any = None, expand: Any = False, **options: Any) -> Any:
    return _resized(img, int(kit.unknown()), int(kit.unknown())) if expand else _same_size(img)


def _declare(names: str, function: Any, *libraries: kit.Library) -> None:
    """A transform keeps its arguments, and calls the function with them."""

    def __init__(self: Any, *args: Any, **options: Any) -> None:
        Module.__init__(self)
        self._args, self._options = args, options

    def forward(self: Any, img: Any) -> Any:
        return function(img, *self._args, **self._options)

    for name in names.split():
        cls: type = type(name, (Module,), {"__init__": __init__, "forward": forward, "__module__": __name__})
        for library in libraries or (first, second):
            library.members[name] = kit.extensible(cls)


_declare("Resize", resize)
_declare("CenterCrop RandomCrop RandomResizedCrop", _random_crop)
_declare("Pad", pad)
_declare("Grayscale", rgb_to_grayscale)
_declare("RandomRotation", _rotated)
_declare("RandomHorizontalFlip RandomVerticalFlip ColorJitter GaussianBlur RandomAffine RandomErasing", _same_size)
_declare("RandomGrayscale RandomPerspective RandomInvert AutoAugment RandAugment TrivialAugmentWide", _same_size)
_declare("PILToTensor", pil_to_tensor, first)
_declare("ToTensor", to_tensor, first)
_declare("Normalize", normalize, first)
_declare("ToTensor", lambda inpt: inpt if kit.is_known(inpt) and _is_tensor(inpt) else to_tensor(inpt), second)
_declare("Normalize", _normalize_or_stretch, second)
_declare("ToImage PILToTensor", _to_image, second)
_declare("ToDtype", _to_dtype, second)
_declare("ConvertImageDtype", _to_dtype)
_declare("Lambda", lambda img, lambd: lambd(img))
for _function in (resize, center_crop, crop, pad, rgb_to_grayscale, to_tensor, pil_to_tensor, normalize):
    first.members[f"functional.{_function.__name__}"] = _function
first.members["functional.hflip"] = first.members["functional.vflip"] = _same_size


@first.code()
@second.code()
@kit.extensible
class Compose:
    def __init__(self, transforms: Any) -> None:
        self.transforms = transforms

    def __call__(self, img: Any) -> Any:
        for each in self.transforms:
            img = each(img)
        return img
