"""Arrays as sets. The data decides how long most results are."""

from typing import Any

from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import FALSE, NONE, TRUE, Array, Items, Value, scalar_kind, tuple_of
from anfer.ir.primitive import Primitive, always
from anfer.ir.traits import Trait
from anfer.ops.array.shapes import with_size
from anfer.ops.declare import function, without_gradient
from anfer.ops.numpy.common.conventions import INTP, along, element_count
from anfer.ops.numpy.common.operands import as_array, check_not_foreign, constant_flag, promoted
from anfer.ops.numpy.common.probes import result_class
from anfer.ops.originals import np

POSITIONS = Array(INTP, (UNKNOWN,))


def _distinct(count: Size) -> Size:
    return count if count in (0, 1) else UNKNOWN


def _unique_parts(ar: Value, axis: Value = NONE) -> dict[str, Array]:
    array = as_array(ar)
    shape, index = along(array, axis)
    size = UNKNOWN if shape is None or index is None else shape[index]
    each = Array(INTP, (_distinct(size),))
    return {
        "values": Array(array.dtype, shape and with_size(shape, index, _distinct(size))),
        "indices": each,
        "inverse_indices": Array(INTP, array.shape if axis is NONE else None if np.__version__ == "2.0.0" else (size,)),
        "counts": each,
    }


@function(np.unique, raises=always)
def unique(
    ar: Value,
    return_index: Value = FALSE,
    return_inverse: Value = FALSE,
    return_counts: Value = FALSE,
    axis: Value = NONE,
    *,
    equal_nan: Value = TRUE,
    sorted: Value = TRUE,
) -> Value:
    wanted = [
        constant_flag(option, "an option of unique") for option in (TRUE, return_index, return_inverse, return_counts)
    ]
    parts = [part for part, given in zip(_unique_parts(ar, axis).values(), wanted) if given]
    return tuple_of(*parts) if len(parts) > 1 else parts[0]


@function(np.unique_values, raises=always, traits={Trait.REARRANGES})
def unique_values(x: Value, /) -> Value:
    return _unique_parts(x)["values"]


def _named_unique(real: Any) -> Primitive:
    @function(real, raises=always)
    def named(x: Value, /) -> Value:
        kind, parts = result_class(real), _unique_parts(x)
        return Items(kind, tuple(parts[field] for field in kind._fields))

    return named


@function(np.isin, raises=always)
def isin(
    element: Value, test_elements: Value, assume_unique: Value = FALSE, invert: Value = FALSE, *, kind: Value = NONE
) -> Value:
    check_not_foreign(test_elements)
    return Array(np.dtype(bool), as_array(element).shape)


def _from_both(ar1: Value, ar2: Value) -> Array:
    dtype = promoted(as_array(ar1), as_array(ar2))
    weak = scalar_kind(ar1) or scalar_kind(ar2)  # only some of these functions convert a Python number first
    return Array(None if weak else dtype, (UNKNOWN,))


@function(np.intersect1d, raises=always)
def intersect1d(ar1: Value, ar2: Value, assume_unique: Value = FALSE, return_indices: Value = FALSE) -> Value:
    common = _from_both(ar1, ar2)
    return tuple_of(common, POSITIONS, POSITIONS) if constant_flag(return_indices, "return_indices") else common


@function(np.union1d, raises=always)
def union1d(ar1: Value, ar2: Value) -> Value:
    return _from_both(ar1, ar2)


@function(np.setxor1d, raises=always)
def setxor1d(ar1: Value, ar2: Value, assume_unique: Value = FALSE) -> Value:
    return _from_both(ar1, ar2)


@function(np.setdiff1d, raises=always)
def setdiff1d(ar1: Value, ar2: Value, assume_unique: Value = FALSE) -> Value:
    check_not_foreign(ar2)
    array = as_array(ar1)
    return Array(array.dtype, (0 if element_count(array) == 0 else UNKNOWN,))


without_gradient("membership is true or false", [isin], constant=True)
without_gradient(
    "the length of its result jumps with the data",
    [
        unique,
        unique_values,
        intersect1d,
        union1d,
        setxor1d,
        setdiff1d,
        *map(_named_unique, [np.unique_all, np.unique_counts, np.unique_inverse]),
    ],
)
