"""Reading the operands of NumPy functions as NumPy does: arrays, dtypes, shapes and axes."""

import re
from collections.abc import Sequence
from functools import reduce
from typing import Any

from anfer.analysis.effects import may_run_code
from anfer.analysis.lattice import dialects, sizes
from anfer.analysis.lattice.notation import describe, show_shape
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import (
    ANY,
    NEVER,
    NONE,
    Array,
    Const,
    Instance,
    Items,
    Many,
    NotConstant,
    Opaque,
    Tensor,
    Union,
    Value,
    abstract,
    concrete,
    inside,
    is_numeric,
    members,
    scalar_kind,
    size_of,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ops.array.shapes import Shape, same_size
from anfer.ops.numpy.common.integers import WIDE
from anfer.ops.originals import np

DType = np.dtype[Any] | None
ARRAY_DTYPE = Opaque(vars(np.ndarray)["dtype"])  # unknown, but that of some array, so it has no shape of its own
NUMPY_2_0 = np.__version__.startswith("2.0.")  # it still accepts some calls that are errors from 2.1 on


def result(dtype: DType, shape: Shape) -> Array:
    """What most functions give: an array, or a scalar where the rank is 0."""
    if dtype is not None and not is_numeric(dtype):
        raise Unknown(f"arrays of {dtype} are not modelled")
    return Array(dtype, shape, None if shape is None else shape == ())


def may_be_any_object(value: Value) -> bool:
    """An array of unknown dtype may hold objects, and where it would give a scalar it then gives one of those."""
    return type(value) is Array and value.dtype is None and value.scalar is not False and not value.shape


def element(dtype: DType, shape: Shape) -> Value:
    """What iterating an array gives."""
    return ANY if may_be_any_object(item := result(dtype, shape)) else item


def as_array(value: Value) -> Array:
    """What `np.asarray` makes of the value; a NumPy scalar stays one."""
    match value:
        case Array():
            return value
        case Items(_, items):
            return _stacked(list(dict.fromkeys(items)), len(items))
        case Many(kind, item, length) if kind in (list, tuple):
            if item is NEVER or length == 0:
                return _stacked([], 0)
            full = _stacked([item], length)
            if value.samples:
                return Array(full.dtype, _stacked(sample_arrays(value), length).shape)
            if isinstance(item, Union) and len({as_array(m).shape for m in item.members}) > 1:
                return Array(full.dtype, None, None)
            if sizes.less(0, length):
                return full
            # With no items the result is f64[0].
            rank_kept = full.shape is not None and len(full.shape) == 1
            return Array(full.dtype if is_dtype(full.dtype, np.float64) else None, full.shape if rank_kept else None)
        case Opaque(kind) if kind is range:
            try:
                return Array(range_dtype(concrete(value)), (len(concrete(value)),))
            except NotConstant:
                return Array(None, (UNKNOWN,))
        case Union(members):
            return reduce(_either, map(as_array, members))
        case Const(number) if scalar_kind(value) in (bool, int, float, complex):
            if is_numeric(dtype := np.asarray(number).dtype):
                return Array(dtype, ())
        case _ if (kind := scalar_kind(value)) in (bool, int, float, complex):
            return Array(None if value is WIDE else np.dtype(kind), ())
    raise Unknown(f"{describe(value)} is used as an array")


def range_dtype(numbers: range) -> DType:
    """Its ends decide, since either may be too wide for int64."""
    return as_array(abstract((*numbers[:1], *numbers[-1:]))).dtype


def any_array(value: Value) -> Array:
    """Like `as_array`, for an operand that NumPy always converts to a plain array, even if it is of unknown class."""
    return as_array(_with_arrays(value))


def _with_arrays(value: Value) -> Value:
    if value is ANY:
        return Array(None, None)
    if type(value) is Tensor and value.dialect.members:
        return Array(numpy_dtype(value.dtype), value.shape, False, None, None, value.last)
    if isinstance(value, Many) and isinstance(value.item, Array):
        return value  # with its samples
    return value.map(_with_arrays) if isinstance(value, Items | Many | Union) else value


def numpy_dtype(element: dialects.DType | None) -> DType:
    """NumPy's counterpart of one of our dtypes, if it has one."""
    return np.dtype(f"{element.kind}{element.bits // 8}") if element and element.name != "bf16" else None


def without_text(value: Value) -> Value:
    """With a scalar of unknown dtype in place of each string."""
    if scalar_kind(value) is str:
        return Array(None, ())
    is_plain = isinstance(value, Many) and isinstance(value.item, Array)
    return value.map(without_text) if isinstance(value, Items | Many | Union) and not is_plain else value


def is_text_dtype(value: Value) -> bool:
    """Whether a `dtype=` operand names text of fixed width."""
    name = value.value if isinstance(value, Const) else None
    return name is str or name is np.str_ or (type(name) is str and re.fullmatch(r"str|<?U\d*", name) is not None)


def check_not_foreign(*operands: Value) -> None:
    """For operands that a rule does not read with `as_array`, which gives up on a foreign object by itself.

    An object of another class may take over the whole call, through `__array_function__` or `__array_ufunc__`, or
    hand its class on to the result.
    """
    if any(map(may_run_code, operands)):
        raise Unknown("an operand may be of a class that overrides NumPy's functions")


def sample_arrays(items: Many) -> list[Array]:
    return [Array(None, shape) for shape in sorted(items.samples, key=str)]


def is_dtype(dtype: DType, wanted: Any) -> bool:
    """NumPy takes None for float64 in a comparison, where we mean unknown."""
    return dtype is not None and bool(dtype == wanted)


def _either(a: Array, b: Array) -> Array:
    dtype = a.dtype if b.dtype is not None and is_dtype(a.dtype, b.dtype) else None
    if a.shape is None or b.shape is None or len(a.shape) != len(b.shape):
        return Array(dtype, None, None)
    return Array(dtype, tuple(p if p == q else UNKNOWN for p, q in zip(a.shape, b.shape)), a.scalar and None)


def _stacked(values: Sequence[Value], count: Size) -> Array:
    if not values:
        return Array(np.dtype(float), (0,))
    items = [as_array(value) for value in values]
    shapes = [item.shape for item in items if item.shape is not None]
    if not shapes:
        return Array(_common_dtype(values, items), None)
    shape = shapes[0]
    for other in shapes[1:]:
        problem = f"the items of an array must have one shape, not {show_shape(shape)} and {show_shape(other)}"
        if len(other) != len(shape):
            raise Fault(ValueError, "shape", problem)
        shape = tuple(same_size(a, b, problem) for a, b in zip(shape, other))
    return Array(_common_dtype(values, items), (count, *shape))


def _common_dtype(values: Sequence[Value], items: Sequence[Array]) -> DType:
    """An item that may have several dtypes does not matter if the other items are at least as wide as each."""
    settled = [item for item in items if item.dtype is not None]
    dtype = promoted(*settled) if settled else None
    options = [as_array(each) for value, item in zip(values, items) if item.dtype is None for each in members(value)]
    return dtype if settled and all(is_dtype(promoted(*settled, option), dtype) for option in options) else None


def promoted(*arrays: Array) -> DType:
    dtypes = [array.dtype for array in arrays if array.dtype is not None]
    return np.result_type(*dtypes) if len(dtypes) == len(arrays) else None


def constant(value: Value, what: str) -> Any:
    """The real value of an option that decides the result's type."""
    try:
        return concrete(value)
    except NotConstant:
        raise Unknown(f"{what} is not a constant") from None


def check_own_dtype(name: object) -> None:
    """Importing ml_dtypes, as JAX does, teaches NumPy more names."""
    if isinstance(name, str) and re.fullmatch(r"bfloat16|float[468]_\w+|u?int[124]", name):
        raise Unknown(f"arrays of {name} are not modelled")


def as_dtype(value: Value, default: DType = None) -> DType:
    """The dtype that a `dtype=` operand names: `default` for None, and None for an unknown array's."""
    if value is NONE:
        return default
    if value is ARRAY_DTYPE:
        return None
    if not isinstance(value, Const):
        if scalar_kind(value) in (int, float):
            raise Fault(TypeError, "type", f"{describe(value)} is not a dtype")
        raise Unknown('the dtype is not known, and one such as ("f4", (3,)) adds axes')
    check_own_dtype(value.value)
    try:
        dtype: np.dtype[Any] = np.dtype(value.value)
    except TypeError:
        raise Fault(TypeError, "type", f"{describe(value)} is not a dtype") from None
    if not is_numeric(dtype):
        raise Unknown(f"arrays of {dtype} are not modelled")
    return dtype


def as_size(value: Value, what: str = "a size") -> Size:
    """An integer operand. One that is certainly not an integer is a fault."""
    size = size_of(value)
    if size is not None:
        return size
    inexact = isinstance(value, Array) and value.dtype is not None and value.dtype.kind in "fc"
    if inexact or value is NONE or scalar_kind(value) in (float, complex, str) or isinstance(value, Items):
        raise Fault(TypeError, "type", f"{what} must be an integer, not {describe(value)}")
    give_up_on_objects(value)
    return UNKNOWN


def give_up_on_objects(*options: Value) -> None:
    """For arguments that are converted to numbers. The `__index__` or `__bool__` of an object may do anything."""
    if any(option.refs or Instance in map(type, inside(option)) for option in options):
        raise Unknown("an object is used as a number")


def as_sizes(value: Value, what: str = "a size") -> Shape:
    """An integer or a sequence of integers, or None if their number is not known."""
    match value:
        case Items(_, items):
            return tuple(as_size(item, what) for item in items)
        case Many(_, item, int(length)) if length <= 64:
            return (as_size(item, what),) * length
        case Array(_, (int(length),)) if length <= 64:
            return (UNKNOWN,) * length
        case Array(_, ()) | Const():
            return (as_size(value, what),)
    return (as_size(value, what),) if scalar_kind(value) else None


def as_shape(value: Value) -> Shape:
    shape = as_sizes(value)
    if any(sizes.less(size, 0) for size in shape or ()):
        raise Fault(ValueError, "shape", f"the shape {show_shape(shape)} has a negative size")
    return shape


def give_up_on_bool_axes(axes: Value) -> None:
    if bool in map(scalar_kind, inside(axes)):
        raise Unknown("only some of NumPy's functions take a bool for an axis")


def as_axis(value: Value, rank: int) -> int | None:
    """The axis counted from 0, or None if it is not a constant."""
    give_up_on_bool_axes(value)
    axis = as_size(value, "an axis")
    if not isinstance(axis, int):
        return None
    if not -rank <= axis < rank:
        raise Fault(np.exceptions.AxisError, "axis", f"axis {axis} is out of range for an array of rank {rank}")
    return axis % rank


def need_rank(
    array: Array, least: int, what: str, most: int | None = None, exception: type[Exception] = ValueError
) -> None:
    if array.shape is not None and (len(array.shape) < least or (most is not None and len(array.shape) > most)):
        wanted = f"{least} or more" if most is None else str(least) if most == least else f"{least} to {most}"
        raise Fault(exception, "shape", f"an array of rank {wanted} is needed for {what}, not {describe(array)}")


def length(array: Array, what: str, exception: type[Exception] = ValueError) -> Size:
    """The size of an operand that must be a vector."""
    need_rank(array, 1, what, 1, exception)
    return UNKNOWN if array.shape is None else array.shape[0]


def constant_flag(value: Value, what: str) -> bool:
    return bool(constant(value, what))
