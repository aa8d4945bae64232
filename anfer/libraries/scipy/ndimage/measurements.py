"""Labelling the objects in an image and measuring them, from scipy.ndimage."""

from anfer import kit
from anfer.kit import NONE, Array, Value
from anfer.libraries.scipy.arguments import F64, I32, INTP, is_complex, refuse_if
from anfer.libraries.scipy.declaring import rule
from anfer.libraries.scipy.ndimage.images import check_same_rank, image_of, ndimage

_MOST_FOR_INT32 = 2**31 - 2  # of pixels. SciPy labels a larger image with 64 bits


@rule(ndimage, "input | structure")
def label(input: Value, structure: Value = NONE) -> Value:
    image = image_of(input)
    check_same_rank(image, structure=structure)
    for size in (structure is not NONE and kit.any_array(structure).shape) or ():
        refuse_if(kit.equal(size, 3) is False, f"the structure must have the size 3 along each axis, not {size}")
    is_small = image.shape is not None and kit.less(kit.product(image.shape), _MOST_FOR_INT32)
    dtypes = [I32] if is_small else [I32, INTP]
    return kit.tuple_of(kit.join_all(Array(dtype, image.shape) for dtype in dtypes), kit.INT)


def _regions(input: Value, labels: Value, index: Value) -> kit.Shape:
    """The shape of the measurements: one for each index."""
    if labels is NONE:
        return ()
    if labels is kit.ANY:
        raise kit.Unknown("the labels may be None")
    kit.broadcast(image_of(input).shape, kit.any_array(labels).shape)
    return () if index is NONE else kit.any_array(index).shape


@rule(ndimage, "input | labels index", "sum sum_labels mean variance standard_deviation")
def _statistic(name: str, input: Value, labels: Value = NONE, index: Value = NONE) -> Value:
    shape, image = _regions(input, labels, index), image_of(input)
    if shape:
        return Array(F64 if is_complex(image) is False else None, shape)
    is_averaged = not name.startswith("sum") and image.dtype is not None and image.dtype.kind in "biu"
    return Array(F64 if is_averaged or image.dtype is F64 else None, shape, None)


@rule(ndimage, "input | labels index", "minimum maximum median")
def _order_statistic(name: str, input: Value, labels: Value = NONE, index: Value = NONE) -> Value:
    shape, image = _regions(input, labels, index), kit.as_array(input)
    return Array(image.dtype if name != "median" or image.dtype is F64 else None, shape, False if shape else None)


@rule(ndimage, "input | labels index")
def center_of_mass(input: Value, labels: Value = NONE, index: Value = NONE) -> Value:
    shape, image = _regions(input, labels, index), image_of(input)
    if shape is None or len(shape) > 1 or image.shape is None or is_complex(image) is not False:
        raise kit.Unknown("the number of coordinates is not known")
    if isinstance(index, Array) and index.scalar is not True and not shape:
        raise kit.Unknown("an index of rank 0 counts as a sequence")
    point = kit.tuple_of(*[kit.array(F64, ())] * len(image.shape))
    return kit.Many(list, point, shape[0]) if shape else point


@rule(ndimage, "input | labels", "minimum_position maximum_position")
def _position(input: Value) -> Value:
    if (shape := image_of(input).shape) is None:
        raise kit.Unknown("the number of coordinates is not known")
    return kit.tuple_of(*[kit.array(INTP, ())] * len(shape))


# Older code imports all of these from modules that are now deprecated.
_filters, _interpolation, _measurements, _morphology = _OLDER = [
    kit.Library(f"scipy.ndimage.{name}") for name in ("filters", "interpolation", "measurements", "morphology")
]
for _older in _OLDER:
    _older.members = ndimage.members
