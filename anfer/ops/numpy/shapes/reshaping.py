"""The same elements in the same order, under another shape."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

from anfer import limits
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import describe, show_shape
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import NONE, Array, Const, Items, Value, tuple_of
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import Primitive
from anfer.ir.traits import Trait
from anfer.ops.declare import differentiates, function, method, method_like
from anfer.ops.numpy.common.conventions import (
    LAST,
    VIEWS_ALL,
    axis_list,
    blurred,
    check_order,
    element_count,
    is_count,
    is_plain_array,
    rearranged,
    unless_fixed,
    unless_ranked,
    viewing,
)
from anfer.ops.numpy.common.operands import Shape, as_array, as_sizes
from anfer.ops.numpy.common.pullbacks import arranged_like, fixed, pulls_back, shape_of
from anfer.ops.originals import math, np


def reshaped(array: Array, shape: Value) -> Array:
    if shape is NONE:
        raise Unknown("the new shape is None")
    wanted = as_sizes(shape)
    return rearranged(array, None if wanted is None else _resolved(array, wanted))


def _resolved(array: Array, wanted: tuple[Size, ...]) -> Shape:
    count = element_count(array)
    problem = f"cannot reshape {show_shape(array.shape)} into {show_shape(wanted)}"
    free = [axis for axis, size in enumerate(wanted) if sizes.less(size, 0)]
    if len(free) > 1:
        raise Fault(ValueError, "shape", f"{problem}: only one size can be left to work out")
    # A size that may be negative comes out the same whether it was given or left to work out.
    open_axes = free or [axis for axis, size in enumerate(wanted) if sizes.less(size, 0) is None]
    rest = sizes.product(size for axis, size in enumerate(wanted) if axis not in open_axes)
    if not open_axes:
        if sizes.clash(count, rest):
            raise Fault(ValueError, "shape", f"{problem}: {count} elements are not {rest}", (count, rest))
        factor = sizes.product(size for size in array.shape or () if size is not UNKNOWN)
        if factor != 0 and sizes.equal(rest % factor, 0) is False:
            raise Fault(ValueError, "shape", f"{problem}: {rest} is not a multiple of {factor}", (rest, factor))
        return wanted
    if free and rest == 0:
        raise Fault(ValueError, "shape", f"{problem}: beside a size of 0, the missing size could be anything")
    if rest != 0 and sizes.equal(count % rest, 0) is False:
        raise Fault(ValueError, "shape", f"{problem}: {count} elements do not divide by {rest}", (count, rest))
    solved = count // rest if free or (len(open_axes) == 1 and sizes.less(0, rest)) else UNKNOWN
    return tuple(solved if axis in open_axes else size for axis, size in enumerate(wanted))


def _may_not_fit(operands: Sequence[Value]) -> bool:
    array, *rest = operands
    if not (isinstance(array, Array) and is_plain_array(array) and rest):
        return True
    shape = rest[0] if len(rest) == 1 else tuple_of(*rest)
    given = shape.items if isinstance(shape, Items) else (shape,)
    if not all(size is LAST or (is_count(size) and not size.parts) for size in given):
        return True
    count, known = element_count(array), sizes.product(as_sizes(tuple_of(*[s for s in given if s is not LAST])) or ())
    if LAST not in given:
        return not sizes.equal(count, known)
    return not (sizes.less(0, known) and (known == 1 or sizes.exact_quotient(count, known) is not None))


@function(np.reshape, effects=viewing, raises=_may_not_fit)
def reshape(a: Value, shape: Value, order: Value = NONE, *, copy: Value = NONE) -> Value:
    check_order(order, "CFA")
    return reshaped(as_array(a), shape)


@method(np.ndarray, "reshape", effects=viewing, raises=_may_not_fit, traits={Trait.TUPLE_OR_ITEMS})
def reshape_method(a: Value, *shape: Value, order: Value = NONE, copy: Value = NONE) -> Value:
    if not shape:
        raise Fault(TypeError, "arity", "reshape() needs a shape")
    check_order(order, "CFA")
    return reshaped(as_array(a), shape[0] if len(shape) == 1 else tuple_of(*shape))


def _restored(g: Any, a: Any, order: Any = None) -> Any:
    if fixed(order, "the order") in (None, "C", "c"):
        return g.reshape(shape_of(a))
    if order not in ("F", "f"):
        raise Unknown(f"under order {order!r} the gradient depends on the layout in memory")
    return g.reshape(shape_of(a), order="F")


pulls_back(reshape)(lambda g, out, a, shape, order=None, copy=None: _restored(g, a, order))
pulls_back(reshape_method)(lambda g, out, a, *shape, order=None, copy=None: _restored(g, a, order))


def _flattened(a: Value, order: Value = NONE) -> Value:
    check_order(order)
    array = as_array(a)
    return Array(array.dtype, (element_count(array),))


ravel = function(np.ravel, effects=viewing, raises=unless_ranked)(_flattened)
flatten = method(np.ndarray, "flatten", raises=unless_ranked)(_flattened)
pulls_back(ravel, flatten)(lambda g, out, a, order=None: _restored(g, a, order))
method_like(np.ndarray, "ravel", ravel)


def _squeezed(array: Array, shape: tuple[Size, ...]) -> Value:
    """A size that may be 1 may stay or go."""
    fates: list[list[tuple[Size, ...]]] = [
        [(size,)] * (size != 1) + [()] * (sizes.equal(size, 1) is not False) for size in shape
    ]
    if math.prod(map(len, fates)) > limits.UNION_MEMBERS:
        return rearranged(array, None)
    return join_all(rearranged(array, sum(kept, ())) for kept in itertools.product(*fates))


@function(np.squeeze, effects=viewing, raises=unless_fixed)
def squeeze(a: Value, axis: Value = NONE) -> Value:
    array = as_array(a)
    if array.shape is None:
        return rearranged(array, None)
    if axis is NONE:
        return _squeezed(array, array.shape)
    if array.shape == () and axis in (Const(0), LAST):
        return rearranged(array, ())
    axes = axis_list(axis, len(array.shape))
    if axes is None:
        return rearranged(array, None)
    for each in axes:
        if sizes.clash(size := array.shape[each], 1):
            raise Fault(ValueError, "shape", f"cannot squeeze axis {each} of {describe(a)}: {size} is not 1", (size, 1))
    return rearranged(array, tuple(size for each, size in enumerate(array.shape) if each not in axes))


@function(np.expand_dims, effects=viewing, raises=unless_ranked)
def expand_dims(a: Value, axis: Value) -> Value:
    array, added = as_array(a), as_sizes(axis, "an axis")
    if array.shape is None or added is None:
        return Array(array.dtype, None)
    rank = len(array.shape) + len(added)
    axes, old = axis_list(axis, rank), iter(array.shape)
    if axes is None:
        return Array(array.dtype, blurred(array.shape, len(added)))
    return Array(array.dtype, tuple(1 if each in axes else next(old) for each in range(rank)))


pulls_back(squeeze, expand_dims)(lambda g, out, a, axis=None: _restored(g, a))
method_like(np.ndarray, "squeeze", squeeze)


def at_least(rank: int, shape: Shape) -> Shape:
    if shape is None or len(shape) >= rank:
        return shape
    return (*(1,) * (rank - len(shape)), *shape)


def at_least_3d(shape: Shape) -> Shape:
    return shape if shape is None or len(shape) >= 3 else (*(1,) * (2 - len(shape)), *shape, 1)


def _declare_at_least(real: Any, lifted: Callable[[Shape], Shape]) -> Primitive:
    @function(real, effects=VIEWS_ALL, raises=lambda operands: not all(map(is_plain_array, operands)))
    def op(*arys: Value) -> Value:
        arrays = [Array(array.dtype, lifted(array.shape)) for array in map(as_array, arys)]
        return arrays[0] if len(arrays) == 1 else tuple_of(*arrays)

    @differentiates(op, "*")
    def _(position: int, g: Any, out: Any, *arys: Any) -> Any:
        return arranged_like(_restored(g if len(arys) == 1 else g[position], arys[position]), arys[position])

    return op


atleast_1d = _declare_at_least(np.atleast_1d, lambda shape: at_least(1, shape))
atleast_2d = _declare_at_least(np.atleast_2d, lambda shape: at_least(2, shape))
atleast_3d = _declare_at_least(np.atleast_3d, at_least_3d)
