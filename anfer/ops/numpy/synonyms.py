"""Which of NumPy's spellings give the same bits, and which normal form each argument has.

`anfer.analysis.canonical` applies these. They get typed nodes by parameter name. A method that is declared with
`method_like` is a synonym of its function already.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from anfer.analysis.canonical import Arguments, known
from anfer.analysis.constants import constant
from anfer.analysis.lattice.values import (
    TRUE,
    Array,
    Const,
    Items,
    Value,
)
from anfer.ir.graph import Node
from anfer.ir.primitive import BY_KEY, Primitive, Synonym, always
from anfer.ops.declare import has_array_receiver
from anfer.ops.numpy.common import normal_forms as normal
from anfer.ops.numpy.common.conventions import LAST
from anfer.ops.numpy.common.normal_forms import rank_of
from anfer.ops.originals import np

Condition = Callable[[Sequence[Value]], bool]


def _op(name: str) -> Primitive:
    return BY_KEY[name if name.startswith("ndarray.") else f"numpy.{name}"]


def _means(name: str, op: str, restate: Callable[..., Arguments | None] | None = None, applies: Any = None) -> None:
    receives = has_array_receiver if name.startswith("ndarray.") else always
    _op(name).synonym = Synonym(_op(op), applies or receives, restate, receives)


def _normalizes(names: str, **forms: normal.NormalForm) -> None:
    for name in names.split():
        normal.normalizes(_op(name), **forms)


_BY_ROWS, _AS_IT_LIES = normal.unless(Const("C")), normal.unless(Const("K"))
_normalizes(
    "sum prod mean var std min max ptp any all nansum nanprod nanmean nanvar nanstd nanmin nanmax",
    axis=normal.axes_or_all,
    dtype=normal.one_dtype,
    keepdims=normal.flag,
    where=normal.unless(TRUE),
)
_normalizes("argmin argmax nanargmin nanargmax", axis=normal.axis_or_flat, keepdims=normal.flag)
_normalizes("cumsum cumprod nancumsum nancumprod", axis=normal.axis_or_flat, dtype=normal.one_dtype)
_normalizes("median nanmedian count_nonzero squeeze", axis=normal.set_of_axes, keepdims=normal.flag)
_normalizes("average quantile percentile nanquantile nanpercentile", axis=normal.axes_in_order, keepdims=normal.flag)
_normalizes("take take_along_axis put_along_axis repeat roll", axis=normal.one_axis)
_normalizes("linalg.norm linalg.vector_norm", axis=normal.axes_in_order, keepdims=normal.flag)
_normalizes("diagonal trace", axis1=normal.one_axis, axis2=normal.one_axis)
_normalizes("append insert delete unique split array_split", axis=normal.one_axis)
_normalizes("sort argsort partition argpartition diff unwrap", axis=normal.axis_or_last)
_normalizes("concatenate stack", axis=normal.new_axis_or_first, dtype=normal.one_dtype)
_normalizes("expand_dims", axis=lambda axis, array, result: normal.set_of_axes(axis, result, result))
_normalizes("flip", axis=normal.axes_or_all)
_normalizes("transpose", axes=normal.order_or_reversed)
_normalizes("ndarray.reshape", shape=normal.each_size, order=_BY_ROWS)
_normalizes("ravel ndarray.flatten ndarray.copy full", dtype=normal.one_dtype, order=_BY_ROWS)
_normalizes(
    "copy ndarray.astype array zeros_like ones_like empty_like full_like", dtype=normal.one_dtype, order=_AS_IT_LIES
)
_normalizes("asarray asanyarray ascontiguousarray arange linspace", dtype=normal.one_dtype)
_normalizes("zeros ones empty eye identity", dtype=normal.dtype_or_double, order=_BY_ROWS)
_normalizes("vecdot", axis=normal.unless(LAST))

# Synonyms.


def _along_first_axis(array: Node, **options: Node) -> Arguments | None:
    """A ufunc's method starts from axis 0, and `initial=None` has a meaning of its own there."""
    if "out" in options:
        rank_of(array.type)  # of a scalar, `sum` gives a scalar where `reduce` gives `out`
    return None if "initial" in options else {"a": array, "axis": constant(0), **options}


def _without_dtype(array: Node, **options: Node) -> Arguments | None:
    return None if "dtype" in options else _along_first_axis(array, **options)


def _running(array: Node, **options: Node) -> Arguments | None:
    """`cumsum` flattens for an axis of None, where `accumulate` fails."""
    rank_of(array.type)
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
    return {"a": x1, "b": x2} if rank_of(x1.type) == rank_of(x2.type) == 1 else None


def _permuted(a: Node, permute: Callable[[Any], Any]) -> Arguments | None:
    """The order of axes that a function gives, which shows in the strides of a view with no elements."""
    rank = rank_of(a.type)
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
        ranks = {rank_of(part) for part in tup.type.parts}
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


def _with_ddof(normalize: Any, arguments: Arguments, result: Value) -> Any:
    """`correction` is the array API's name for it. NumPy refuses the two together, unless `ddof` is 0."""
    if "correction" in arguments and arguments.get("ddof", constant(0)).type is Const(0):
        arguments = {name: arg for name, arg in arguments.items() if name != "correction"} | {
            "ddof": arguments["correction"]
        }
    return normalize(arguments, result)


_op("clip").normalize = _with_bounds_as_operands
for _name in ("var", "std", "nanvar", "nanstd"):
    _op(_name).normalize = partial(_with_ddof, _op(_name).normalize)
for _name, _mirrored in {
    "less": "greater",
    "less_equal": "greater_equal",
    "equal": "equal",
    "not_equal": "not_equal",
}.items():
    _op(_name).mirror, _op(_mirrored).mirror = _op(_mirrored), _op(_name)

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
