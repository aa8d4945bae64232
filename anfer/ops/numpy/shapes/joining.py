"""Joining arrays along an axis."""

from collections.abc import Callable, Sequence
from typing import Any

from attrs import frozen

from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import describe, show_shape
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import NEVER, NONE, Array, Const, Items, Many, Value, members, scalar_kind, size_of
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import Primitive, always
from anfer.ir.traits import Trait
from anfer.ops.array.shapes import Shape, joinable, same_size, with_size
from anfer.ops.declare import differentiates, function
from anfer.ops.failures import unless_named
from anfer.ops.numpy.common.conventions import SAME_KIND, ZERO, check_casting, is_fixed
from anfer.ops.numpy.common.operands import DType, as_array, as_axis, as_dtype, as_size, promoted, sample_arrays
from anfer.ops.numpy.common.outputs import into, writes_out
from anfer.ops.numpy.gradients.pullbacks import (
    arranged_like,
    at_axis,
    count_of,
    cut_like,
    is_collection,
    is_listed,
    shape_of,
    traced_back,
)
from anfer.ops.numpy.shapes.reshaping import at_least, at_least_3d
from anfer.ops.originals import np


@frozen
class LikeArrays:
    """`count` consecutive operands of a join that have one type."""

    array: Array
    count: Size = 1

    def lifted(self, lift: Callable[[Shape], Shape]) -> "LikeArrays":
        return LikeArrays(Array(self.array.dtype, lift(self.array.shape)), self.count)


def runs_of(arrays: Value, name: str) -> list[LikeArrays]:
    match arrays:
        case Items(_, items):
            runs = [LikeArrays(as_array(item)) for item in items]
        case Many(kind, item, length) if kind in (list, tuple):
            runs = [] if item is NEVER else [LikeArrays(as_array(item), length)]
            # The list also remembers the shapes of some of its items. They must fit, but are counted already.
            runs += [
                LikeArrays(Array(run.array.dtype, each.shape), 0) for run in runs for each in sample_arrays(arrays)
            ]
        case Array(None, (_,)):
            raise Unknown(f"the items that {name} is given may be objects, such as arrays")
        case Array(dtype, shape) if shape != ():
            runs = [LikeArrays(Array(dtype, shape and shape[1:]), shape[0] if shape else UNKNOWN)]
        case _ if arrays is NONE or isinstance(arrays, Array) or scalar_kind(arrays) in (bool, int, float, complex):
            raise Fault(TypeError, "type", f"{name} takes a sequence of arrays, not {describe(arrays)}")
        case _:
            raise Unknown(f"{name} is given {describe(arrays)}")
    if all(run.count == 0 for run in runs):
        raise Fault(ValueError, "value", f"{name} needs at least one array")
    return runs


def _joined_dtype(runs: Sequence[LikeArrays], dtype: Value, casting: Value) -> DType:
    target = as_dtype(dtype, promoted(*[run.array for run in runs]))
    for run in runs:
        check_casting(run.array.dtype, target, casting)
    return target


def concatenated(runs: Sequence[LikeArrays], axis: Value) -> Shape:
    shapes = [run.array.shape for run in runs]
    if axis is NONE:
        counts = [UNKNOWN if shape is None else sizes.product(shape) for shape in shapes]
        return (sum(count * run.count for count, run in zip(counts, runs)),)
    as_size(axis, "an axis")
    known = [shape for shape in shapes if shape is not None]
    if not known or size_of(axis) is None:
        return None
    if () in known:
        raise Fault(ValueError, "shape", "scalars cannot be concatenated, since they have no axis")
    joined = as_axis(axis, len(known[0]))
    merged = joinable(known, joined)
    lengths = [UNKNOWN if shape is None or joined is None else shape[joined] for shape in shapes]
    return with_size(merged, joined, sum(length * run.count for length, run in zip(lengths, runs)))


def _may_not_join(operands: Sequence[Value]) -> bool:
    return not operands or unless_named(operands[:1]) or not all(map(is_fixed, operands[1:]))


@function(
    np.concatenate,
    effects=writes_out,
    raises=_may_not_join,
    traits={Trait.REARRANGES, Trait.DENSE, Trait.JOINS},
    takes_sequences=True,
)
def concatenate(
    arrays: Value, /, axis: Value = ZERO, out: Value = NONE, *, dtype: Value = NONE, casting: Value = SAME_KIND
) -> Value:
    runs = runs_of(arrays, "concatenate")
    shape = concatenated(runs, axis)
    if any(scalar_kind(member) for part in arrays.parts for member in members(part)):
        raise Unknown("Python numbers are concatenated")  # only here do they take the arrays' precision
    return into(out, Array(_joined_dtype(runs, dtype, casting), shape))


def cut(g: Any, parts: Any, axis: Any) -> Any:
    has_ranks = is_listed(parts) and all(type(shape_of(part)) is tuple for part in parts)
    if not has_ranks or not isinstance(axis, int | None):
        return cut_like(g, parts, axis)
    pieces, start = [], 0
    for part in parts:
        shape = shape_of(part)
        if axis is not None and len(shape) == g.ndim - 1:
            stop, piece = start + 1, g[at_axis(axis, start)]
        else:
            stop = start + (count_of(part) if axis is None else shape[axis] if len(shape) == g.ndim else 1)
            piece = g[at_axis(axis or 0, slice(start, stop))]
        pieces.append(arranged_like(piece if piece.ndim == len(shape) else piece.reshape(shape), part))
        start = stop
    return pieces if isinstance(parts, list) else tuple(pieces)


@function(
    np.stack,
    effects=writes_out,
    raises=_may_not_join,
    traits={Trait.REARRANGES, Trait.DENSE, Trait.JOINS},
    takes_sequences=True,
)
def stack(
    arrays: Value, axis: Value = ZERO, out: Value = NONE, *, dtype: Value = NONE, casting: Value = SAME_KIND
) -> Value:
    runs = runs_of(arrays, "stack")
    return into(out, Array(_joined_dtype(runs, dtype, casting), _stacked(runs, axis)))


def _stacked(runs: Sequence[LikeArrays], axis: Value) -> Shape:
    shapes = [run.array.shape for run in runs if run.array.shape is not None]
    if not shapes:
        return None
    merged = shapes[0]
    for shape in shapes[1:]:
        problem = f"stacked arrays must have one shape, not {show_shape(shapes[0])} and {show_shape(shape)}"
        if len(shape) != len(merged):
            raise Fault(ValueError, "shape", problem)
        merged = tuple(same_size(a, b, problem) for a, b in zip(merged, shape))
    new = as_axis(axis, len(merged) + 1)
    if new is None:
        return (UNKNOWN,) * (len(merged) + 1)
    return (*merged[:new], sum(run.count for run in runs), *merged[new:])


for _op in (concatenate, stack):
    differentiates(_op)(lambda g, _, /, arrays, axis=0, **options: cut(g, arrays, axis))


def as_column(shape: Shape) -> Shape:
    return shape if shape is None or len(shape) >= 2 else (*(shape or (1,)), 1)


def _declare_stacking(real: Any, lift: Callable[[Shape], Shape], axis: int) -> Primitive:
    """An op that lifts each array to some rank, and joins them along `axis`, or the only one."""

    @function(real, raises=_may_not_join, traits={Trait.REARRANGES, Trait.JOINS}, takes_sequences=True)
    def op(tup: Value, *, dtype: Value = NONE, casting: Value = SAME_KIND) -> Value:
        if (dtype, casting) != (NONE, SAME_KIND) and real not in (np.hstack, np.vstack):
            raise Fault(TypeError, "arity", f"{real.__name__} takes no keywords")
        runs = [run.lifted(lift) for run in runs_of(tup, real.__name__)]
        rank = next((len(run.array.shape) for run in runs if run.array.shape is not None), 1)
        return Array(_joined_dtype(runs, dtype, casting), concatenated(runs, Const(min(axis, rank - 1))))

    differentiates(op)(lambda g, out, tup, **options: cut(g, tup, min(axis, g.ndim - 1)))
    return op


vstack = _declare_stacking(np.vstack, lambda shape: at_least(2, shape), 0)
hstack = _declare_stacking(np.hstack, lambda shape: at_least(1, shape), 1)
dstack = _declare_stacking(np.dstack, at_least_3d, 2)
column_stack = _declare_stacking(np.column_stack, as_column, 1)


@function(np.append, raises=lambda operands: unless_named(operands[:2]) or not all(map(is_fixed, operands[2:])))
def append(arr: Value, values: Value, axis: Value = NONE) -> Value:
    runs = [LikeArrays(as_array(arr)), LikeArrays(as_array(values))]
    return Array(_joined_dtype(runs, NONE, SAME_KIND), concatenated(runs, axis))


differentiates(append)(lambda g, out, arr, values, axis=None: cut(g, (arr, values), axis)[0])
differentiates(append, "values")(lambda g, out, arr, values, axis=None: cut(g, (arr, values), axis)[1])


def _is_block(value: Value) -> bool:
    return isinstance(value, Items | Many) and value.kind is list


def _block_leaves(value: Value, depth: int = 0) -> list[tuple[Array, int]]:
    if _is_block(value):
        if not value.parts:
            raise Fault(ValueError, "value", "block cannot arrange an empty list")
        return [leaf for part in value.parts for leaf in _block_leaves(part, depth + 1)]
    if isinstance(value, Items):
        raise Fault(TypeError, "type", "block arranges lists, not tuples")
    if not isinstance(value, Array) and not scalar_kind(value):
        raise Unknown(f"block is given {describe(value)}")
    return [(as_array(value), depth)]


def _block_shape(value: Value, depth: int, rank: int) -> Shape:
    if not depth:
        return at_least(rank, as_array(value).shape)
    count = value.length if isinstance(value, Many) else 1
    runs = [LikeArrays(Array(None, _block_shape(part, depth - 1, rank)), count) for part in value.parts]
    return concatenated(runs, Const(-depth))


@function(np.block, raises=always, traits={Trait.REARRANGES}, takes_sequences=True)
def block(arrays: Value) -> Value:
    leaves, depths = zip(*_block_leaves(arrays))
    if len(set(depths)) > 1:
        raise Fault(ValueError, "shape", "the lists that block arranges must all be nested equally deep")
    if any(leaf.shape is None for leaf in leaves):
        return Array(promoted(*leaves), None)
    rank = max(depths[0], *(len(leaf.shape) for leaf in leaves))
    return Array(promoted(*leaves), _block_shape(arrays, depths[0], rank))


@differentiates(block)
def _(g: Any, out: Any, arrays: Any) -> Any:
    def leaves(nest: Any) -> list[Any]:
        return [leaf for part in nest for leaf in leaves(part)] if is_listed(nest) else [nest]

    def refilled(nest: Any, source: Any) -> Any:
        return [refilled(part, source) for part in nest] if is_listed(nest) else next(source)

    if any(map(is_collection, leaves(arrays))):
        raise Unknown("the gradient of block needs lists of known length")
    pieces = traced_back(g, leaves(arrays), lambda *numbers: block(refilled(arrays, iter(numbers))))
    return refilled(arrays, iter(pieces))
