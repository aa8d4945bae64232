"""The ops that a differentiated program runs besides those of the gradient rules. `anfer.autodiff` emits them."""

from typing import Any

from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.analysis.lattice.values import (
    FLOAT,
    NEVER,
    NONE,
    Array,
    Many,
    Opaque,
    Value,
    is_number,
    scalar_kind,
)
from anfer.ir.errors import AnferError, refusal
from anfer.ir.primitive import METADATA, VIEW, WORLD, Effects, always, never
from anfer.ir.source import Source
from anfer.ir.spelling import Helper
from anfer.ir.traits import Trait
from anfer.ops.declare import differentiates, helper, primitive, without_gradient
from anfer.ops.numpy.basic.indexing import array_getitem
from anfer.ops.numpy.common.operands import as_array, as_dtype, result
from anfer.ops.numpy.gradients.pullbacks import joined_like
from anfer.ops.originals import np

_SAFE: dict[str, Any] = {"raises": never, "inert": True}
_UNKNOWN_ARRAY = Array(None, None, None)


def _fresh(value: Any) -> Any:
    """An equal number or array, or a list of them, with an identity and a memory of its own."""
    if isinstance(value, np.ndarray):
        return value.copy("K")
    if type(value) is list:
        return [leaf.copy("K") if type(leaf) is np.ndarray else _fresh(leaf) for leaf in value]
    return value * 1 if isinstance(value, (float, np.floating)) else value


# It is declared to have an effect, so that the optimizer never merges two copies of one value.
@helper(_fresh, effects=WORLD, takes_sequences=True, **_SAFE)
def fresh(value: Value) -> Value:
    return value


differentiates(fresh)(lambda g, out, value: g)
detached = primitive(
    "stop_gradient", "anfer.detached", _fresh, Helper(_fresh), effects=WORLD, traits={Trait.REARRANGES}, **_SAFE
)(lambda value: value)


def _with_gradient(value: Any, *rule_and_operands: Any) -> Any:
    return value


@helper(_with_gradient, effects=VIEW, **_SAFE)
def with_gradient(value: Value, *rule_and_operands: Value) -> Value:
    """(value, typed caller of the backward function, backward function, the function, *its arguments)"""
    return value


def _rows(array: Any, lazy: bool) -> list[Any]:
    return list(array)


@helper(_rows, effects=VIEW, raises=always)
def rows(array: Value, lazy: Value) -> Value:
    """`lazy` says that the source took the items one at a time, and so would have seen writes in between."""
    whole = as_array(array)
    shape = whole.shape
    return Many(list, result(whole.dtype, shape and shape[1:]), shape[0] if shape else UNKNOWN)


differentiates(rows)(lambda g, out, array, lazy: joined_like(g, array, 0))


# Shadows: cotangents that are changed in place.


def _new_book() -> dict[int, Any]:
    return {}


@helper(_new_book, effects=WORLD, traits={Trait.MOVES}, **_SAFE)
def new_book() -> Value:
    return Opaque(dict, (FLOAT,))


def _shadow(shadow_map: dict[int, Any], value: Any) -> Any:
    """The array in which the cotangent of this very object gathers. Views of one array get views of one shadow."""
    if id(value) in shadow_map:
        return shadow_map[id(value)][0]
    if type(value) is not np.ndarray or value.dtype.kind != "f":
        found = np.zeros(getattr(value, "shape", ()), value.dtype if isinstance(value, np.floating) else float)
    elif value.base is None and value.flags.c_contiguous:
        found = np.zeros(value.shape, value.dtype)
    else:
        owner = value.base if type(value.base) is np.ndarray else value
        repeats = any(size > 1 and not stride for size, stride in zip(value.shape, value.strides))
        dense = owner.base is None or owner.flags.forc
        if repeats or not (value.size and value.flags.writeable and dense and owner.dtype == value.dtype):
            found = np.zeros(value.shape, value.dtype)
        else:
            if id(owner) not in shadow_map:
                memory = np.zeros(owner.size, owner.dtype)
                shadow_map[id(owner)] = np.ndarray(owner.shape, owner.dtype, memory, 0, owner.strides), owner
            whole = shadow_map[id(owner)][0]
            start = value.ctypes.data - owner.ctypes.data
            found = np.ndarray(
                value.shape, value.dtype, whole if whole.base is None else whole.base, start, value.strides
            )
    shadow_map[id(value)] = found, value
    return found


@helper(_shadow, effects=Effects(writes=(0,), aliases=(0,)), **_SAFE)
def shadow(shadow_map: Value, value: Value) -> Value:
    return _UNKNOWN_ARRAY


def _take_out(target: Any, index: Any) -> Any:
    """`target[index]`, which is then cleared.

    If the index names an element twice, only the last mention gets its value, as only the last assignment counts.
    """
    taken = target[index]
    if type(taken) is np.ndarray:
        parts = index if type(index) is tuple else (index,)
        if not any(isinstance(part, (np.ndarray, list, tuple, range)) for part in parts):
            taken = taken.copy()
        else:
            marks = target if taken.size < 2 ** np.finfo(target.dtype).nmant else np.empty(target.shape, np.intp)
            marks[index] = serials = np.arange(taken.size).reshape(taken.shape)
            taken = np.where(marks[index] == serials, taken, 0)
    target[index] = 0
    return taken


@helper(_take_out, effects=Effects(writes=(0,)), **_SAFE)
def take_out(target: Value, index: Value) -> Value:
    return array_getitem.result_type(target, index)


def _check_unchanged(now: Any, before: Any, place: Any) -> None:
    for a, b in zip(now, before):
        if isinstance(a, np.ndarray) and a.tobytes() != b.tobytes():
            raise RuntimeError("a gradient cannot pass through the write that unknown code makes here", *place)


@helper(_check_unchanged, effects=WORLD, inert=True, raises=always)
def check_unchanged(now: Value, before: Value, place: Value) -> Value:
    return NONE


def _check_real(value: Any, place: Any) -> None:
    if type(value) is not float and np.iscomplexobj(value):
        raise RuntimeError("a gradient cannot pass through the complex value that arises here", *place)


@helper(_check_real, effects=WORLD, inert=True, raises=always)
def check_real(value: Value, place: Value) -> Value:
    return NONE


def _refuse(message: str, place: Any) -> None:
    raise RuntimeError(message, *place)


@helper(_refuse, effects=WORLD, inert=True, raises=always)
def refuse(message: Value, place: Value) -> Value:
    return NEVER


def _numeric(value: Any, place: Any) -> Any:
    is_plain = type(value) in (float, int, bool) or type(value) is np.ndarray or isinstance(value, np.generic)
    if not is_plain or np.asarray(value).dtype.kind not in "biuf":
        raise RuntimeError(f"a gradient cannot pass through arithmetic with this {type(value).__name__}", *place)
    return value


@helper(_numeric, effects=VIEW, inert=True, raises=always, traits={Trait.IDENTITY})
def numeric(value: Value, place: Value) -> Value:
    return join_all([FLOAT, _UNKNOWN_ARRAY])


def late_refusal(error: RuntimeError) -> AnferError | None:
    """What one of these checks raised, as one of our errors. Emitted code cannot name that class."""
    match error.args:
        case (str(message), str(path), int(line)) if message.startswith("a gradient cannot pass"):
            code = "unsupported-write" if "write" in message else "complex" if "arises" in message else "unknown-code"
            return refusal(code, message, Source(path, "").span(line, 1, line, 1))
    return None


# The forms of cotangents.


def _cotangent_dtype(value: Value) -> Any:
    dtype = as_array(value).dtype if is_number(value) else None
    return dtype if dtype is None or dtype.kind == "f" else np.dtype(float)


def _zero_cotangent(value: Any) -> Any:
    dtype = getattr(value, "dtype", None)
    return np.zeros(getattr(value, "shape", ()), dtype if dtype is not None and dtype.kind == "f" else float)[()]


@helper(_zero_cotangent, effects=METADATA, **_SAFE)
def zero_cotangent(value: Value) -> Value:
    return result(_cotangent_dtype(value), as_array(value).shape) if is_number(value) else _UNKNOWN_ARRAY


def _cast(g: Any, dtype: Any) -> Any:
    return np.asarray(g, dtype)[()]


@helper(_cast, effects=VIEW, **_SAFE)
def cast(g: Value, dtype: Value) -> Value:
    return result(as_dtype(dtype), as_array(g).shape)


def _cast_like(g: Any, value: Any) -> Any:
    dtype = getattr(value, "dtype", None)
    return np.asarray(g, dtype if dtype is not None and dtype.kind == "f" else float)[()]


@helper(_cast_like, effects=VIEW, **_SAFE)
def cast_like(g: Value, value: Value) -> Value:
    return result(_cotangent_dtype(value), as_array(g).shape)


def _conformed(g: Any, value: Any) -> Any:
    """A cotangent that the user gave, as a new array of its value's dtype."""
    if np.shape(g) != np.shape(value):
        raise ValueError(f"a cotangent of shape {np.shape(g)} does not fit a value of shape {np.shape(value)}")
    dtype = getattr(value, "dtype", None)
    return np.array(g, dtype if dtype is not None and dtype.kind == "f" else float)[()]


@helper(_conformed, inert=True, raises=always)
def conformed(g: Value, value: Value) -> Value:
    return result(_cotangent_dtype(value), as_array(value).shape)


def _gradient_like(g: Any, value: Any) -> Any:
    """The gradient as a new object of its argument's class."""
    return np.array(g, value.dtype) if isinstance(value, np.ndarray) else type(value)(g)


@helper(_gradient_like, **_SAFE)
def gradient_like(g: Value, value: Value) -> Value:
    return FLOAT if scalar_kind(value) is float else Array(as_array(value).dtype, as_array(value).shape, None)


def _added_by(add: Any, *operands: Any) -> Any:
    return add(*operands)


@helper(_added_by)
def added_by(add: Value, *operands: Value) -> Value:
    return FLOAT


def _corrected(rough: Any, exact: Any) -> Any:
    return exact


@helper(_corrected, **_SAFE)
def corrected(rough: Value, exact: Value) -> Value:
    """It has the value of `exact`, and the derivative of `rough`."""
    return exact


differentiates(corrected)(lambda g, out, rough, exact: g)
without_gradient("`corrected` has its derivative", [added_by], constant=True)
for _op in (cast, cast_like, conformed, gradient_like):
    differentiates(_op)(lambda g, out, x, like: g)
for _op in (cast_like, conformed, gradient_like):
    differentiates(_op, 1)(lambda g, out, x, like: np.zeros_like(g))
without_gradient("it depends on no value", [zero_cotangent, check_unchanged, check_real, refuse], constant=True)
without_gradient("it stops the gradient", [detached], constant=True)
without_gradient("the transform reverses it itself", [new_book, shadow, take_out, numeric, with_gradient])
