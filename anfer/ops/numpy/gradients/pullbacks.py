"""What gradient rules share: operands that may be nested sequences, and undoing the moves of elements."""

from collections.abc import Callable, Sequence
from typing import Any

from anfer.analysis.lattice.values import Array, Items, Many, Union, Value, scalar_kind
from anfer.analysis.reporting.faults import Unknown
from anfer.analysis.terms import Term, declared
from anfer.ir.primitive import VIEW, Primitive, never, primitive_for
from anfer.ops.declare import differentiates, helper, without_gradient
from anfer.ops.numpy.basic.indexing import scatter
from anfer.ops.numpy.common.operands import DType, as_array
from anfer.ops.numpy.gradients.gradient_ops import unbroadcast
from anfer.ops.originals import math, np

Rule = Callable[..., Any]


def call(beside: Any, function: Any, *args: Any, **kwargs: Any) -> Any:
    """Apply a NumPy function in the graph of `beside`, even to constants: their result may be a large array."""
    if isinstance(beside, Term):
        return beside.__anfer_apply__(declared(function), args, kwargs)
    return function(*args, **kwargs)


def is_listed(x: Any) -> bool:
    return isinstance(x, list | tuple)


def is_collection(x: Any) -> bool:
    """Whether `x` is a `Term` for a list or tuple of unknown length."""
    return isinstance(x, Term) and isinstance(x.node.type, Many | Items)


def shape_of(x: Any) -> tuple[Any, ...]:
    if is_listed(x):
        return (len(x), *shape_of(x[0])) if x else (0,)
    if isinstance(x, int | float | complex | range):
        return (len(x),) if isinstance(x, range) else ()
    shape: tuple[Any, ...] = (call(x, np.asarray, x) if is_collection(x) else x).shape
    return shape


def count_of(x: Any) -> Any:
    return math.prod(shape_of(x))


def fixed(option: Any, what: str) -> Any:
    """An option that a rule branches on, which therefore must not be a `Term`."""
    if is_listed(option):
        return tuple(fixed(item, what) for item in option)
    if option is None or isinstance(option, int | str | np.generic):
        return option
    if isinstance(option, range):
        return tuple(option)
    raise Unknown(f"the gradient needs {what} to be a constant")


def at_axis(axis: int, index: Any) -> Any:
    """The subscript that applies an index to one axis."""
    if axis < 0:
        return (..., index, *[slice(None)] * (-1 - axis))
    return (*[slice(None)] * axis, index) if axis else index


def arranged_like(g: Any, operand: Any) -> Any:
    """The cotangent of an operand that was read as an array, in the operand's own structure."""
    if is_listed(operand):
        items = [arranged_like(g[position], item) for position, item in enumerate(operand)]
        return items if isinstance(operand, list) else tuple(items)
    return cut_like(g, operand, 0) if is_collection(operand) else g


def pulls_back(*ops: Primitive, position: int = 0) -> Callable[[Rule], Rule]:
    """`differentiates`, for an operand that may also be a nested sequence."""

    def attach(rule: Rule) -> Rule:
        def arranged(g: Any, out: Any, /, *operands: Any, **attributes: Any) -> Any:
            return arranged_like(rule(g, out, *operands, **attributes), operands[position])

        for op in ops:
            differentiates(op, position)(arranged)
        return rule

    return attach


def differentiates_arrays(op: Primitive, *names: str, broadcasts: bool = False) -> Callable[[Rule], Rule]:
    """Decorate one gradient rule, `rule(position, g, out, ...)`, for the leading operands. It sees them as arrays."""

    def attach(rule: Rule) -> Rule:
        for position in range(len(names)):
            differentiates(op, position, broadcasts=broadcasts)(_on_arrays(rule, names, position))
        return rule

    return attach


def _on_arrays(rule: Rule, names: Sequence[str], position: int) -> Rule:
    def adapted(g: Any, out: Any, /, *args: Any, **options: Any) -> Any:
        operands = [*args[: len(names)], *[options.pop(name) for name in names[len(args) :]]]
        cotangent = rule(position, g, out, *map(array_term, operands), *args[len(names) :], **options)
        return arranged_like(cotangent, operands[position])

    return adapted


def array_term(operand: Any) -> Any:
    return operand if hasattr(operand, "ndim") else (primitive_for(np.asarray) or np.asarray)(operand)


def identity_like(x: Any, size: Any) -> Any:
    """`np.eye` for gradient rules: it takes no array, so it would not be traced."""
    return np.diag(np.ones_like(x, shape=(size,)))


def is_size(size: Any, number: int) -> bool:
    """Whether a size in a gradient rule is known to be this number."""
    return isinstance(size, int) and size == number


def has_known_rank(x: Any) -> bool:
    return not isinstance(x, Term) or isinstance(x.ndim, int)


def summed_to(g: Any, operand: Any) -> Any:
    """Undo the broadcasting of an operand, which may have lost leading axes of size 1."""
    shape = shape_of(operand)
    if len(shape) > g.ndim:
        return unbroadcast(g, shape[len(shape) - g.ndim :]).reshape(shape)
    return unbroadcast(g, shape) if shape else g.sum()


def traced_back(g: Any, operands: Sequence[Any], move: Rule) -> list[Any]:
    """The cotangents for any op that copies elements: it is run on their serial numbers, to see where each went."""
    shapes = [shape_of(operand) for operand in operands]
    ends = [0]
    for shape in shapes:
        ends.append(ends[-1] + math.prod(shape))
    spans = list(zip(ends, ends[1:], shapes))
    sources = move(*[call(g, np.arange, start, stop).reshape(shape) for start, stop, shape in spans])
    total = scatter(g, sources, (ends[-1],))
    if len(spans) == 1:
        return [total.reshape(shapes[0])]
    return [total[start:stop].reshape(shape) for start, stop, shape in spans]


def _cut_like(whole: Any, parts: Any, axis: Any) -> Any:
    """Undo the joining of `parts` along an axis. A part of lower rank took one place; with no axis, all lay flat."""

    def nested(piece: Any, part: Any) -> Any:
        return type(part)(map(nested, piece, part)) if type(part) in (list, tuple) else piece

    pieces, start = [], 0
    before = () if axis is None else (slice(None),) * (axis % whole.ndim)
    for part in parts:
        shape = np.shape(part)
        stop = start + (np.size(part) if axis is None else shape[axis] if len(shape) == whole.ndim else 1)
        piece = whole[(*before, slice(start, stop))].reshape(shape)
        pieces.append(nested(piece, part) if shape else piece[()])
        start = stop
    return np.array(pieces, whole.dtype).reshape(parts.shape) if isinstance(parts, np.ndarray) else type(parts)(pieces)


@helper(_cut_like, effects=VIEW, raises=never, takes_sequences=True)
def cut_like(whole: Value, parts: Value, axis: Value) -> Value:
    if isinstance(parts, Array):
        return Array(as_array(whole).dtype, parts.shape)
    return _retyped(parts, as_array(whole).dtype)


def _retyped(value: Value, dtype: DType) -> Value:
    if isinstance(value, Items | Many | Union):
        return value.map(lambda part: _retyped(part, dtype))
    shape = () if scalar_kind(value) else as_array(value).shape
    return Array(dtype, shape, None if shape is None else shape == ())


def _joined_like(pieces: Any, whole: Any, axis: Any) -> Any:
    """The inverse of `cut_like`."""
    joined, start = np.empty_like(whole), 0
    before = () if axis is None else (slice(None),) * (axis % whole.ndim)
    for piece in map(np.asarray, pieces):
        stop = start + (piece.size if axis is None else piece.shape[axis] if piece.ndim == whole.ndim else 1)
        place = joined[(*before, slice(start, stop))]
        place[...] = piece.reshape(place.shape)
        start = stop
    return joined


@helper(_joined_like, raises=never, takes_sequences=True)
def joined_like(pieces: Value, whole: Value, axis: Value) -> Value:
    return Array(as_array(whole).dtype, as_array(whole).shape)


differentiates(cut_like)(lambda g, out, whole, parts, axis: joined_like(g, whole, axis))
differentiates(joined_like)(lambda g, out, pieces, whole, axis: cut_like(g, pieces, axis))


def _zeros_for(parts: Any) -> Any:
    """Zeros in the structure of an array, or of nested sequences of arrays."""

    def nested(part: Any) -> Any:
        return type(part)(map(nested, part)) if type(part) in (list, tuple) else np.zeros_like(part)[()]

    return nested(parts)


@helper(_zeros_for, raises=never)
def zeros_for(parts: Value) -> Value:
    if isinstance(parts, Items | Many | Union):
        return parts.map(zeros_for.result_type)
    return _retyped(parts, as_array(parts).dtype)


without_gradient("it reads only shapes", [zeros_for], constant=True)
differentiates(cut_like, 1)(lambda g, out, whole, parts, axis: zeros_for(parts))
differentiates(joined_like, 1)(lambda g, out, pieces, whole, axis: zeros_for(whole))
