"""How modes and sizes relate to dtypes and shapes."""

import math
from fractions import Fraction

import numpy as np

from anfer import kit

# The dtype of each mode's array, and the number of its bands.
_MODES = {
    "1": ("?", 1),
    "I": ("i4", 1),
    "I;16": ("u2", 1),
    "F": ("f4", 1),
    **dict.fromkeys(["L", "P"], ("u1", 1)),
    **dict.fromkeys(["LA", "PA"], ("u1", 2)),
    **dict.fromkeys(["RGB", "YCbCr", "LAB", "HSV"], ("u1", 3)),
    **dict.fromkeys(["RGBA", "RGBX", "CMYK"], ("u1", 4)),
}
_OF_ONE_BAND = {"b1": "1", "u1": "L", "u2": "I;16", "f4": "F", "f8": "F"} | dict.fromkeys(["i1", "i2", "i4", "u4"], "I")
_OF_BYTES = {2: "LA", 3: "RGB", 4: "RGBA"}


def _entry(mode: kit.Value) -> tuple[str, int] | None:
    return _MODES.get(mode.value) if isinstance(mode, kit.Const) else None


@kit.intrinsic
def band_count(mode: kit.Value) -> kit.Value:
    return kit.Const(entry[1]) if (entry := _entry(mode)) else kit.INT


@kit.intrinsic
def array_of(mode: kit.Value, grid: kit.Value) -> kit.Value:
    """`grid` has the height and the width."""
    sides = kit.as_array(grid).shape or (kit.UNKNOWN, kit.UNKNOWN)
    if not (entry := _entry(mode)):
        return kit.join_all([kit.Array(None, sides), kit.Array(None, (*sides, kit.UNKNOWN))])
    return kit.Array(np.dtype(entry[0]), sides if entry[1] == 1 else (*sides, entry[1]))


@kit.intrinsic
def pixel_of(mode: kit.Value) -> kit.Value:
    if not (entry := _entry(mode)):
        return kit.ANY
    return kit.tuple_of(*[kit.INT] * entry[1]) if entry[1] > 1 else kit.FLOAT if entry[0] == "f4" else kit.INT


@kit.intrinsic
def mode_for(pixels: kit.Value) -> kit.Value:
    """The mode that `fromarray` chooses."""
    array = kit.any_array(pixels)
    if array.shape is None or (len(array.shape) < 3 and array.dtype is None):
        return kit.STR
    code = "u1" if array.dtype is None else array.dtype.str[1:]
    if len(array.shape) < 3:
        modes = [_OF_ONE_BAND[code]] if code in _OF_ONE_BAND else []
    else:
        modes = [mode for bands, mode in _OF_BYTES.items() if kit.equal(array.shape[2], bands) is not False]
        modes = modes if code == "u1" and len(array.shape) == 3 else []
    if not modes:
        wanted = "[H, W] of at most 32 bits or f64, or u8[H, W, C] with 2 to 4 channels"
        raise kit.Fault(TypeError, "shape", f"cannot handle the data type of {kit.describe(array)}: it takes {wanted}")
    return kit.join_all(map(kit.Const, modes))


@kit.intrinsic
def grid_for(size: kit.Value) -> kit.Value:
    """An array with the height and the width that a `(width, height)` gives. Floats give unknown sizes."""
    if isinstance(size, kit.Items) and len(size.items) != 2:
        raise kit.Fault(TypeError, "value", f"a size is (width, height), but this one has {len(size.items)} items")
    if kit.scalar_kind(size) in (int, float):
        raise kit.Fault(TypeError, "value", "a size is (width, height), and not one number")
    sides = [kit.size_of(side) for side in size.items] if isinstance(size, kit.Items) else [None, None]
    if any(side is not None and kit.less(side, 0) for side in sides):
        raise kit.Fault(ValueError, "value", f"the size {kit.describe(size)} is negative")
    return kit.Array(np.dtype(bool), tuple(kit.UNKNOWN if side is None else side for side in reversed(sides)))


@kit.intrinsic
def shrunk(grid: kit.Value, bounds: kit.Value) -> kit.Value:
    """What `thumbnail` leaves of a grid. The side that the bounds do not decide is rounded up or down."""
    match kit.as_array(grid).shape, kit.as_array(bounds).shape:
        case (int(height), int(width)), (int(tallest), int(widest)) if min(height, width, tallest, widest) > 0:
            scale = min(Fraction(tallest, height), Fraction(widest, width), Fraction(1))
            shapes = [(rounded(height * scale), rounded(width * scale)) for rounded in (math.floor, math.ceil)]
            if 0 not in shapes[0]:
                return kit.join_all(kit.Array(np.dtype(bool), shape) for shape in shapes)
    return kit.Array(np.dtype(bool), (kit.UNKNOWN, kit.UNKNOWN))
