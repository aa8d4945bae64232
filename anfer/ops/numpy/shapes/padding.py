"""`np.pad`."""

from collections.abc import Sequence
from typing import Any

from anfer.analysis.lattice.notation import describe, show_shape
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import Array, Const, Items, Many, Value, scalar_kind
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ops.array.shapes import blurred
from anfer.ops.declare import differentiates, function
from anfer.ops.numpy.basic.subscripts import check_spread
from anfer.ops.numpy.common.conventions import as_count, check_option, is_count, is_plain_array
from anfer.ops.numpy.common.operands import any_array, as_array
from anfer.ops.numpy.gradients.pullbacks import arranged_like, call, fixed, is_listed, pulls_back, shape_of, traced_back
from anfer.ops.originals import np

_CONSTANT = Const("constant")
_KEYWORD_OF_MODE = {
    "constant": "constant_values",
    "linear_ramp": "end_values",
    **dict.fromkeys(["maximum", "mean", "median", "minimum"], "stat_length"),
    **dict.fromkeys(["reflect", "symmetric"], "reflect_type"),
    **dict.fromkeys(["edge", "wrap", "empty"]),
}


def _may_not_pad(operands: Sequence[Value]) -> bool:
    if len(operands) < 2 or not is_plain_array(operands[0]) or any(mode is not _CONSTANT for mode in operands[2:]):
        return True
    return not all(map(is_count, operands[1].parts or operands[1:2])) or not isinstance(operands[1], Items | Const)


@function(np.pad, raises=_may_not_pad)
def pad(array: Value, pad_width: Value, mode: Value = _CONSTANT, **options: Value) -> Value:
    if scalar_kind(mode) is not str:
        raise Unknown(f"the mode of pad is {describe(mode)}")
    check_option(mode, "the mode of pad", *_KEYWORD_OF_MODE)
    for keyword in options:
        if isinstance(mode, Const) and keyword != _KEYWORD_OF_MODE[mode.value]:
            raise Fault(ValueError, "arity", f"pad takes no {keyword} in mode {mode.value!r}")
    source = as_array(array)
    if source.shape == ():
        raise Unknown("a scalar is padded")
    widths = None if source.shape is None else _widths(pad_width, len(source.shape))
    if source.shape is None or widths is None:
        return Array(source.dtype, blurred(source.shape))
    copies = isinstance(mode, Const) and mode.value not in ("constant", "empty")
    if copies and any(size == 0 and isinstance(width, int) and width for size, width in zip(source.shape, widths)):
        raise Fault(ValueError, "shape", f"an empty axis of {show_shape(source.shape)} has no values to pad it with")
    return Array(source.dtype, tuple(size + width for size, width in zip(source.shape, widths)))


def _widths(pad_width: Value, rank: int) -> list[Size] | None:
    """What each axis gains, at both ends together."""
    given = any_array(pad_width)
    if given.dtype is not None and given.dtype.kind != "i":
        raise Fault(TypeError, "type", f"the widths of pad must be signed integers, not {describe(pad_width)}")
    if given.shape is None or len(given.shape) > 2 or not all(isinstance(size, int) for size in given.shape):
        return None
    check_spread(given.shape, (rank, 2))
    rows = _spread(pad_width, rank) if len(given.shape) == 2 else [pad_width] * rank
    return [sum(_width(end) for end in _spread(row, 2)) for row in rows]


def _spread(value: Value, count: int) -> Sequence[Value]:
    items = value.parts if isinstance(value, Items | Many) else (value,)
    return items * count if len(items) == 1 else items


def _width(end: Value) -> Size:
    return UNKNOWN if any_array(end).shape else as_count(end, "a width of pad")


def _pairs(g: Any, pad_width: Any) -> list[Any]:
    def spread(items: Any, count: int) -> list[Any]:
        return list(items) * (count if len(items) == 1 else 1) if is_listed(items) else [items] * count

    shape, rank = shape_of(pad_width), g.ndim
    if shape and not (is_listed(pad_width) and (len(shape) == 1 or all(map(is_listed, pad_width)))):
        table = call(g, np.broadcast_to, pad_width, (rank, 2))
        return [(table[axis, 0], table[axis, 1]) for axis in range(rank)]
    return [spread(row, 2) for row in (spread(pad_width, rank) if len(shape) == 2 else [pad_width] * rank)]


@pulls_back(pad)
def _(g: Any, out: Any, array: Any, pad_width: Any, mode: Any = "constant", **options: Any) -> Any:
    shape, pairs = shape_of(array), _pairs(g, pad_width)
    if fixed(mode, "the mode") in ("constant", "empty"):
        return g[tuple(slice(before, before + size) for (before, _), size in zip(pairs, shape))]
    odd = fixed(options.get("reflect_type"), "the kind of reflection") == "odd"
    if mode in ("edge", "wrap", "reflect", "symmetric") and not odd:
        return traced_back(g, [array], lambda numbers: pad(numbers, pad_width, mode))[0]
    if mode in ("maximum", "minimum", "median") or "stat_length" in options:
        raise Unknown(f"pad has no gradient in mode {mode!r} with these options")
    # The other modes are linear along each axis, so padding the identity gives their matrix.
    for pair, size in zip(pairs, shape):
        matrix = pad(call(g, np.eye, size), (tuple(pair), (0, 0)), mode, **({"reflect_type": "odd"} if odd else {}))
        g = np.moveaxis(g, 0, -1) @ matrix
    return g


@differentiates(pad, "constant_values")
def _(g: Any, out: Any, array: Any, pad_width: Any, mode: Any = "constant", *, constant_values: Any) -> Any:
    cotangents = traced_back(
        g, [array, constant_values], lambda inner, outer: pad(inner, pad_width, constant_values=outer)
    )
    return arranged_like(cotangents[1], constant_values)
