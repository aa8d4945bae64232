"""The same elements in the same order, under another shape."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

from anfer import limits
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.sizes import Size
from anfer.analysis.lattice.values import NONE, Array, Const, Items, Value, tuple_of
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import Primitive
from anfer.ir.traits import Trait
from anfer.ops.array import shapes
from anfer.ops.array.shapes import Shape, blurred
from anfer.ops.declare import differentiates, function, method, method_like
from anfer.ops.numpy.common.conventions import (
    LAST,
    VIEWS,
    VIEWS_ALL,
    axis_list,
    check_order,
    element_count,
    is_count,
    is_plain_array,
    rearranged,
    unless_fixed,
    unless_ranked,
    viewing,
)
from anfer.ops.numpy.common.operands import as_array, as_sizes
from anfer.ops.numpy.gradients.pullbacks import arranged_like, fixed, pulls_back, shape_of
from anfer.ops.originals import math, np


def reshaped(array: Array, shape: Value) -> Array:
    if shape is NONE:
        raise Unknown("the new shape is None")
    wanted = as_sizes(shape)
    return rearranged(array, None if wanted is None else shapes.reshaped(array.shape, wanted))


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


@function(np.reshape, effects=viewing, raises=_may_not_fit, traits={Trait.REARRANGES})
def reshape(a: Value, shape: Value, order: Value = NONE, *, copy: Value = NONE) -> Value:
    check_order(order, "CFA")
    return reshaped(as_array(a), shape)


@method(np.ndarray, "reshape", effects=viewing, raises=_may_not_fit, traits={Trait.REARRANGES, Trait.TUPLE_OR_ITEMS})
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


ravel = function(np.ravel, effects=viewing, raises=unless_ranked, traits={Trait.REARRANGES})(_flattened)
flatten = method(np.ndarray, "flatten", raises=unless_ranked, traits={Trait.REARRANGES})(_flattened)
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


@function(np.squeeze, effects=viewing, raises=unless_fixed, traits=VIEWS)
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


@function(np.expand_dims, effects=viewing, raises=unless_ranked, traits=VIEWS)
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
    @function(
        real, effects=VIEWS_ALL, raises=lambda operands: not all(map(is_plain_array, operands)), traits={Trait.VIEW}
    )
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
