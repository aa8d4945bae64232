"""What all reductions share: the shape and dtype of the result, and restoring the reduced axes for a VJP."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from anfer import limits
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.values import FALSE, NONE, TRUE, Array, Items, Value, scalar_kind, size_of
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import Primitive
from anfer.ir.traits import Trait
from anfer.ops.array.shapes import Shape, blurred, check_fits, reduced
from anfer.ops.declare import function, method_like
from anfer.ops.numpy.basic.ufuncs import sample
from anfer.ops.numpy.common.conventions import axis_list, unless_ranked
from anfer.ops.numpy.common.operands import DType, as_array, as_dtype, as_sizes, result
from anfer.ops.numpy.common.outputs import Real, ask, flag, into, is_filled, writes_out
from anfer.ops.numpy.gradients.pullbacks import at_axis, fixed, has_known_rank, is_size
from anfer.ops.originals import math, np


def declare(real: Real, rule: Real, **fields: Any) -> Primitive:
    """A function, and the `ndarray` method of its name if there is one."""
    fields = {"effects": writes_out, "raises": unless_ranked, "traits": {Trait.REDUCTION}, **fields}
    op = function(real, **fields)(rule)
    # NumPy 2.0 still lists the method `ptp`, only to say that it is gone. The others have parameters of their own.
    if hasattr(np.ndarray, op.name) and op.name not in ("ptp", "any", "all", "var", "std"):
        method_like(np.ndarray, op.name, op)
    return op


def unless_filled(operands: Sequence[Value]) -> bool:
    """`raises` for a reduction that fails on no elements."""
    return unless_ranked(operands) or not is_filled(as_array(operands[0]).shape)


def operand_of(real: Real, a: Value) -> Array:
    if a is NONE:
        ask(real, None)
    return as_array(a)


def reduced_axes(array: Array, axis: Value) -> list[int] | None:
    if axis is NONE:
        return None if array.shape is None else list(range(len(array.shape)))
    if array.shape is None:
        as_sizes(axis, "an axis")
        return None
    return axis_list(axis, len(array.shape))


def reduced_shape(real: Real, array: Array, axis: Value, keepdims: Value = FALSE, needs_one: bool = False) -> Shape:
    """`needs_one` says that the reduction has no value for no elements."""
    if keepdims is NONE or scalar_kind(keepdims) is float:
        raise Unknown("only some reductions take such a value for keepdims")
    shape, keep = array.shape, flag(keepdims)
    if shape == () and size_of(axis) in (0, -1) and _scalars_pass(real):
        return ()
    axes = reduced_axes(array, axis)
    if shape is None:
        return () if axis is NONE and keep is False else None
    if axes is None:
        given = as_sizes(axis, "an axis") if size_of(axis) is not None or isinstance(axis, Items) else None
        if keep:
            return blurred(shape)
        return None if keep is None or given is None else blurred(shape[len(given) :])
    found = reduced(real.__name__, shape, axes, bool(keep), needs_one)
    return None if keep is None else found


@lru_cache(limits.CACHED_APPLICATIONS)
def _scalars_pass(real: Real) -> bool:
    """Whether the function takes axis 0 or -1 of an array of rank 0."""
    if _takes_axis(real, int) != _takes_axis(real, float):
        raise Unknown("whether a scalar has an axis depends on its dtype")
    return _takes_axis(real, int)


def _takes_axis(real: Real, kind: type) -> bool:
    try:
        ask(real, np.ones((), kind), axis=0)
    except (IndexError, ValueError):
        return False
    except Fault:
        pass
    return True


def reduced_dtype(real: Real, array: Array, dtype: Value = NONE) -> DType:
    wanted = as_dtype(dtype)
    if array.dtype is None or (wanted is None and dtype is not NONE):
        return None
    return _dtype_of(real, array.dtype, wanted)


@lru_cache(limits.CACHED_APPLICATIONS)
def _dtype_of(real: Real, dtype: np.dtype[Any], wanted: DType) -> DType:
    options = {} if wanted is None else {"dtype": wanted}
    found: DType = ask(real, np.ones((1, 2), dtype), axis=1, **options).dtype
    return found


def reduction(
    real: Real,
    a: Value,
    axis: Value = NONE,
    dtype: Value = NONE,
    out: Value = NONE,
    keepdims: Value = FALSE,
    initial: Value = NONE,
    where: Value = TRUE,
    needs_one: bool = False,
) -> Array:
    array = operand_of(real, a)
    if array.shape == () and axis is not NONE and where is not TRUE:
        raise Unknown("an axis of a scalar is selected from")
    needs_one = needs_one and initial is NONE
    shape = reduced_shape(real, array, axis, keepdims, needs_one)
    if where is not TRUE:
        check_fits(as_array(where).shape, array.shape, "the array that where= selects from")
        if needs_one and isinstance(where, Array) and where.scalar is False:
            raise Fault(ValueError, "value", f"{real.__name__} with where= needs initial=, in case nothing is selected")
    if out is not NONE:
        return into(out, array)
    computed = reduced_dtype(real, array, dtype)
    if scalar_kind(initial) and computed is not None:
        ask(computed.type, sample(initial))
    return result(computed, shape)


def one_axis(axis: Value, name: str) -> Value:
    if isinstance(axis, Items):
        raise Fault(TypeError, "axis", f"{name} takes one axis, not {describe(axis)}")
    return axis


# The rest is for gradient rules.


def axes_of(a: Any, axis: Any) -> list[int]:
    axis = fixed(axis, "the axis")
    if axis is None or a.ndim == 0:
        return list(range(a.ndim))
    return sorted(int(at) % a.ndim for at in (axis if isinstance(axis, tuple) else (axis,)))


def restored(reduced: Any, a: Any, axis: Any, keepdims: Any = False) -> Any:
    """A reduction of `a`, with the axes that it needs to broadcast against `a`."""
    if axis is None or fixed(keepdims, "keepdims") or is_size(a.ndim, 0):
        return reduced
    if isinstance(axis, int):
        return reduced[at_axis(axis, None)] if axis else reduced
    return np.expand_dims(reduced, axis)


def counted(a: Any, axis: Any, mask: Any = None) -> Any:
    """How many elements go into each result."""
    constant = axis is None or all(isinstance(at, int) for at in (axis if isinstance(axis, tuple) else (axis,)))
    if mask is None and constant and (axis is None or has_known_rank(a)):
        return a.size if axis is None else math.prod(a.shape[at] for at in axes_of(a, axis))
    return masked(np.ones_like(a), mask).sum(axis, keepdims=True)


def selection(a: Any, where: Any = True, skips_nan: bool = False) -> Any:
    """The mask of the elements that count, or None if all do."""
    if skips_nan:
        return a == a if where is True else (a == a) & where
    return None if where is True else where


def masked(x: Any, mask: Any, otherwise: int = 0) -> Any:
    return x if mask is None else np.where(mask, x, otherwise)
