"""What the functions of scipy.ndimage share: their output, and options that have a value for each axis."""

from anfer import kit
from anfer.kit import NONE, Array, Value
from anfer.libraries.scipy.arguments import DType, is_complex, refuse_if

ndimage = kit.Library("scipy.ndimage")


def written(output: Value, dtype: DType, shape: kit.Shape) -> Array:
    """The result. `output` is a dtype for it, or an array to hold it."""
    if output is NONE:
        return Array(dtype, shape)
    if isinstance(output, kit.Const):
        is_real = is_complex(Array(dtype, shape)) is False
        return Array(kit.as_dtype(output) if is_real else None, shape)
    if not isinstance(output, Array) or output.scalar is not False:
        raise kit.Unknown(f"the output is {kit.describe(output)}")
    if shape is not None and output.shape is not None:
        problem = f"the output must have the shape {kit.show_shape(shape)}, not {kit.show_shape(output.shape)}"
        refuse_if(len(shape) != len(output.shape), problem, RuntimeError)
        for size, room in zip(shape, output.shape):
            kit.same_size(size, room, problem, RuntimeError)
    return Array(output.dtype, output.shape)


def image_of(value: Value) -> Array:
    image = kit.any_array(value)
    if image.shape == ():
        raise kit.Unknown("a number is given in place of an image")
    return image


def check_per_axis(image: Array, if_fewer: type[Exception] = RuntimeError, **options: Value) -> None:
    """Each option is one value, or a sequence with a value for each axis."""
    for name, option in options.items():
        lengths = (len(option.items),) if isinstance(option, kit.Items) else getattr(option, "shape", None)
        if lengths and image.shape is not None:
            given, rank = lengths[0], len(image.shape)
            problem = f"{name} has {given} values, but the input of shape {kit.show_shape(image.shape)} has {rank} axes"
            kit.same_size(given, rank, problem, if_fewer if kit.less(given, rank) else RuntimeError)


def check_same_rank(image: Array, if_fewer: type[Exception] = RuntimeError, **kernels: Value) -> None:
    for name, kernel in kernels.items():
        shape = None if kernel is NONE else kit.any_array(kernel).shape
        if shape is not None and image.shape is not None:
            shapes = f"{kit.show_shape(shape)} and {kit.show_shape(image.shape)}"
            problem = f"{name} and the input must have the same number of axes, but have the shapes {shapes}"
            refuse_if(
                len(shape) != len(image.shape), problem, if_fewer if len(shape) < len(image.shape) else RuntimeError
            )
