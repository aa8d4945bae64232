"""Which of NumPy's spellings give the same bits, and the normal forms of axes, shapes and dtypes.

`anfer.analysis.canonical` applies these. They get typed nodes by parameter name, and leave an argument that is not a
constant as it is. A method that is declared with `method_like` is a synonym of its function already.
"""

import contextlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from anfer.analysis.canonical import Arguments, known
from anfer.analysis.constants import constant
from anfer.analysis.lattice.values import (
    FALSE,
    NONE,
    TRUE,
    Array,
    Const,
    Items,
    NotConstant,
    Value,
    inside,
    is_constant,
    scalar_kind,
)
from anfer.ir.graph import Node
from anfer.ir.primitive import BY_KEY, Primitive, Synonym, always
from anfer.ops.declare import has_array_receiver
from anfer.ops.numpy.common.conventions import FLOAT64, LAST, axis_list
from anfer.ops.numpy.common.operands import as_dtype
from anfer.ops.originals import np

Condition = Callable[[Sequence[Value]], bool]
# Gives the normal form of one argument, or None to drop it. It also gets the types of the first operand and the result.
NormalForm = Callable[[Node, Value, Value], Node | None]


def _op(name: str) -> Primitive:
    return BY_KEY[name if name.startswith("ndarray.") else f"numpy.{name}"]


def _means(name: str, op: str, restate: Callable[..., Arguments | None] | None = None, applies: Any = None) -> None:
    receives = has_array_receiver if name.startswith("ndarray.") else always
    _op(name).synonym = Synonym(_op(op), applies or receives, restate, receives)


def normalizes(names: str, **forms: NormalForm) -> None:
    for name in names.split():
        _op(name).normalize = partial(_normalized, _op(name), forms)


def _normalized(op: Primitive, forms: dict[str, NormalForm], arguments: Arguments, result: Value) -> Arguments:
    first, normal = getattr(arguments.get(op.schema.positional[0]), "type", NONE), dict(arguments)
    for name in forms.keys() & arguments.keys():
        with contextlib.suppress(NotConstant):
            normal[name] = forms[name](arguments[name], first, result)
    return {name: arg for name, arg in normal.items() if arg is not None}


def _rank(array: Value) -> int:
    """Of an array that has axes. NumPy lets some functions name an axis of a scalar, so that is left alone."""
    if type(array) is not Array or not array.shape:
        raise NotConstant
    return len(array.shape)


def _axes(axis: Node, rank: int, sequences: tuple[type, ...] = (tuple,)) -> list[int]:
    """Counted from 0. What NumPy may refuse, such as a bool, is not normalised into something that it takes."""
    listed = type(axis.type) is Items and axis.type.kind in sequences
    items = axis.type.parts if listed else (axis.type,)
    if not all(type(item) is Const and type(item.value) is int for item in items):
        raise NotConstant
    return axis_list(axis.type, rank, distinct=False) or []


def _one_or_several(axes: Sequence[int]) -> Node:
    return constant(axes[0] if len(axes) == 1 else tuple(axes))


# Normal forms.


def _axis(axis: Node, array: Value, result: Value) -> Node:
    return constant(_axes(axis, _rank(array), ())[0])


def axis_or_last(axis: Node, array: Value, result: Value) -> Node | None:
    (found,) = _axes(axis, _rank(array), ())
    return None if found == _rank(array) - 1 else constant(found)


def _axis_or_flat(axis: Node, array: Value, result: Value) -> Node | None:
    """A vector is flat already."""
    found = _axis(axis, array, result)
    return None if _rank(array) == 1 else found


def _axis_of_result(axis: Node, array: Value, result: Value) -> Node:
    return _axis(axis, result, result)


def _axis_or_first(axis: Node, array: Value, result: Value) -> Node | None:
    found = _axis_of_result(axis, array, result)
    return found if known(found) else None


def _set_of_axes(axis: Node, array: Value, result: Value) -> Node:
    return _one_or_several(sorted(_axes(axis, _rank(array))))


def _axes_in_order(axis: Node, array: Value, result: Value) -> Node:
    """Their order matters to a matrix norm, and to weights, whose axes correspond to these in turn."""
    return _one_or_several(_axes(axis, _rank(array)))


def _axes_or_all(axis: Node, array: Value, result: Value) -> Node | None:
    axes = _axes(axis, _rank(array))
    return None if len(axes) == _rank(array) else _one_or_several(sorted(axes))


def _order_or_reversed(axes: Node, array: Value, result: Value) -> Node | None:
    order = _axes(axes, _rank(array), (tuple, list))
    return None if order == sorted(order, reverse=True) else constant(tuple(order))


def _dtype(dtype: Node, array: Value, result: Value) -> Node:
    """`float`, `"f8"` and `np.float64` name one dtype. That of `np.longlong` only compares equal to `int64`'s."""
    if type(dtype.type) is not Const or dtype.type is NONE or (named := as_dtype(dtype.type)) is None:
        return dtype
    return dtype if named.kind in "iu" and named.type is not np.dtype(named.name).type else constant(named)


def _dtype_or_double(dtype: Node, array: Value, result: Value) -> Node | None:
    named = _dtype(dtype, array, result)
    return None if named.type is Const(FLOAT64) else named


def _unless(default: Value) -> NormalForm:
    """For a default that NumPy's signature hides behind a placeholder."""
    return lambda arg, array, result: None if arg.type is default else arg


def _sizes(shape: Any, array: Value, result: Value) -> Any:
    """One by one, and with a number for -1. The argument is the tuple of all that follows the array."""
    sizes = getattr(result, "shape", None)
    if not sizes or not all(isinstance(size, int) for size in sizes):
        raise NotConstant
    if len(shape) == 1 and not is_constant(shape[0].type) and type(shape[0].type) is not Items:
        raise NotConstant
    if any(scalar_kind(part) is bool for arg in shape for part in inside(arg.type)):  # NumPy refuses these
        raise NotConstant
    given = shape if len(shape) == len(sizes) else [None] * len(sizes)
    return tuple(arg if arg and arg.type is Const(size) else constant(size) for arg, size in zip(given, sizes))


_KEEPDIMS, _BY_ROWS, _AS_IT_LIES = _unless(FALSE), _unless(Const("C")), _unless(Const("K"))
normalizes(
    "sum prod mean var std min max ptp any all nansum nanprod nanmean nanvar nanstd nanmin nanmax",
    axis=_axes_or_all,
    dtype=_dtype,
    keepdims=_KEEPDIMS,
    where=_unless(TRUE),
)
normalizes("argmin argmax nanargmin nanargmax", axis=_axis_or_flat, keepdims=_KEEPDIMS)
normalizes("cumsum cumprod nancumsum nancumprod", axis=_axis_or_flat, dtype=_dtype)
normalizes("maximum.accumulate minimum.accumulate", axis=_axis, dtype=_dtype)
normalizes("median nanmedian count_nonzero squeeze", axis=_set_of_axes, keepdims=_KEEPDIMS)
normalizes("average quantile percentile nanquantile nanpercentile", axis=_axes_in_order, keepdims=_KEEPDIMS)
normalizes("take take_along_axis put_along_axis repeat roll", axis=_axis)
normalizes("linalg.norm linalg.vector_norm", axis=_axes_in_order)
normalizes("diagonal trace", axis1=_axis, axis2=_axis)
normalizes("append insert delete unique split array_split", axis=_axis)
normalizes("sort argsort partition argpartition diff unwrap", axis=axis_or_last)
normalizes("concatenate stack", axis=_axis_or_first, dtype=_dtype)
normalizes("expand_dims", axis=lambda axis, array, result: _set_of_axes(axis, result, result))
normalizes("flip", axis=_axes_or_all)
normalizes("transpose", axes=_order_or_reversed)
normalizes("ndarray.reshape", shape=_sizes, order=_BY_ROWS)
normalizes("ravel ndarray.flatten ndarray.copy full", dtype=_dtype, order=_BY_ROWS)
normalizes("copy ndarray.astype array zeros_like ones_like empty_like full_like", dtype=_dtype, order=_AS_IT_LIES)
normalizes("asarray asanyarray ascontiguousarray arange linspace", dtype=_dtype)
normalizes("zeros ones empty eye identity", dtype=_dtype_or_double, order=_BY_ROWS)
normalizes("vecdot", axis=_unless(LAST))

# Synonyms.


def _along_first_axis(array: Node, **options: Node) -> Arguments | None:
    """A ufunc's method starts from axis 0, and `initial=None` has a meaning of its own there."""
    if "out" in options:
        _rank(array.type)  # of a scalar, `sum` gives a scalar where `reduce` gives `out`
    return None if "initial" in options else {"a": array, "axis": constant(0), **options}


def _without_dtype(array: Node, **options: Node) -> Arguments | None:
    return None if "dtype" in options else _along_first_axis(array, **options)


def _running(array: Node, **options: Node) -> Arguments | None:
    """`cumsum` flattens for an axis of None, where `accumulate` fails."""
    _rank(array.type)
    return (
        None
        if "axis" in options and not isinstance(known(options["axis"]), int)
        else _along_first_axis(array, **options)
    )


def _of_numbers(array: Node, **options: Node) -> Arguments | None:
    """On objects, `logical_or.reduce` gives one of them, where `any` gives a bool."""
    is_numeric = type(array.type) is Array and array.type.dtype is not None
    return _without_dtype(array, **options) if is_numeric and "out" not in options else None


def _cumulative(x: Node, **options: Node) -> Arguments | None:
    """The array API's form, which needs an axis unless the array is a vector."""
    if "include_initial" in options and known(options.pop("include_initial")):
        return None
    return _running(x, **options)


def _outer_of_vectors(x1: Node, x2: Node) -> Arguments | None:
    return {"a": x1, "b": x2} if _rank(x1.type) == _rank(x2.type) == 1 else None


def _permuted(a: Node, permute: Callable[[Any], Any]) -> Arguments | None:
    """The order of axes that a function gives, which shows in the strides of a view with no elements."""
    rank = _rank(a.type)
    probe = np.lib.stride_tricks.as_strided(np.empty(1, np.int8), (1,) * rank, range(rank))
    try:
        return {"a": a, "axes": constant(permute(probe).strides)}
    except (TypeError, ValueError):  # wrong axes, which text IR may have
        return None


def _transposing(name: str) -> Callable[..., Arguments | None]:
    def restate(**arguments: Node) -> Arguments | None:
        array, *options = (arguments[each] for each in _op(name).schema.positional if each in arguments)
        return _permuted(array, lambda probe: _op(name)(probe, *known(options)))

    return restate


def _transposed(a: Node, axes: Sequence[Node]) -> Arguments:
    return {"a": a, "axes": axes[0] if len(axes) == 1 else constant(known(axes) or None)}


def _joining(axis: int, least_rank: int) -> Callable[..., Arguments | None]:
    """`vstack` and `hstack` only concatenate, if the arrays have axes enough."""

    def restate(tup: Node, **options: Node) -> Arguments | None:
        ranks = {_rank(part) for part in tup.type.parts}
        fits = type(tup.type) is Items and len(ranks) == 1 and min(ranks) >= least_rank
        return {"arrays": tup, "axis": constant(min(axis, min(ranks) - 1)), **options} if fits else None

    return restate


def _is_complex_array(operands: Sequence[Value]) -> bool:
    """The method gives a real array back as it is, where the ufunc makes a new one."""
    array = operands[0]
    return type(array) is Array and bool(array.shape) and array.dtype is not None and array.dtype.kind == "c"


def _clipped(a: Node, **options: Node) -> Arguments:
    low, high = (options.pop(name, constant(None)) for name in ("min", "max"))
    return {"a": a, "a_min": low, "a_max": high, **options}  # NumPy 2.0 needs both


def _with_bounds_as_operands(arguments: Arguments, result: Value) -> Arguments:
    """`np.clip` also takes the keywords of the method."""
    return _clipped(**arguments) if arguments.keys().isdisjoint({"a_min", "a_max"}) else arguments


_op("clip").normalize = _with_bounds_as_operands

_means("add.reduce", "sum", _along_first_axis)
_means("multiply.reduce", "prod", _along_first_axis)
_means("maximum.reduce", "max", _without_dtype)
_means("minimum.reduce", "min", _without_dtype)
_means("logical_or.reduce", "any", _of_numbers)
_means("logical_and.reduce", "all", _of_numbers)
_means("add.accumulate", "cumsum", _running)
_means("multiply.accumulate", "cumprod", _running)
if hasattr(np, "cumulative_sum"):  # from NumPy 2.1
    _means("cumulative_sum", "cumsum", _cumulative)
    _means("cumulative_prod", "cumprod", _cumulative)

_PERMUTING = "swapaxes ndarray.swapaxes moveaxis rollaxis ndarray.mT matrix_transpose linalg.matrix_transpose"
for _name in _PERMUTING.split():
    _means(_name, "transpose", _transposing(_name))
_means("ndarray.T", "transpose")
_means("ndarray.transpose", "transpose", _transposed)
_means("flipud", "flip", lambda m: {"m": m, "axis": constant(0)}, has_array_receiver)
_means("fliplr", "flip", lambda m: {"m": m, "axis": constant(1)}, has_array_receiver)
_means("vstack", "concatenate", _joining(0, 2))
_means("hstack", "concatenate", _joining(1, 1))
_means("reshape", "ndarray.reshape", lambda shape, **rest: {"shape": (shape,), **rest}, has_array_receiver)
_means("astype", "ndarray.astype", applies=has_array_receiver)
_means("ndarray.clip", "clip", _clipped)
_means("ndarray.put", "put", lambda a, indices, values, **rest: {"a": a, "ind": indices, "v": values, **rest})
_means("linalg.matmul", "matmul")
_means("linalg.vecdot", "vecdot")
_means("linalg.tensordot", "tensordot", lambda x1, x2, **rest: {"a": x1, "b": x2, **rest})
_means("linalg.outer", "outer", _outer_of_vectors)
_means("degrees", "rad2deg")
_means("radians", "deg2rad")
for _name in ("conj", "conjugate"):
    _means(f"ndarray.{_name}", "conjugate", applies=_is_complex_array)
for _name in ("shape", "ndim", "size", "real", "imag"):
    _means(f"ndarray.{_name}", _name)
