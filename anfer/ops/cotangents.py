"""The ops that a differentiated program runs besides those of the gradient rules. `anfer.autodiff` emits them."""

from typing import Any

import numpy as np

from anfer.analysis.lattice import join_all
from anfer.analysis.sizes import UNKNOWN
from anfer.analysis.values import (
    ANY,
    FLOAT,
    NONE,
    Array,
    Instance,
    Items,
    Many,
    Opaque,
    Record,
    Table,
    Union,
    Value,
    members,
    scalar_kind,
)
from anfer.ir.errors import AnferError, refusal
from anfer.ir.primitive import METADATA, VIEW, WORLD, Effects, always, never
from anfer.ir.source import Source
from anfer.ops.declare import differentiates, helper, primitive, without_gradient
from anfer.ops.numpy.indexing import array_getitem
from anfer.ops.numpy.operands import as_array, as_dtype, result
from anfer.ops.numpy.pullbacks import joined_like
from anfer.ops.spelling import Helper

_SAFE: dict[str, Any] = {"raises": never, "inert": True}
_UNKNOWN_ARRAY = Array(None, None, None)


# Nests: tuples, lists, dicts and instances, to any depth. Their leaves are the numbers and arrays. What has a name
# (a function, a class, a module, a member of an enum) is no instance here.


def _leaves(nest: Any, like: Any) -> list[Any]:
    """What `nest` has where `like` has its numbers and arrays."""
    if isinstance(like, (np.ndarray, float, np.generic, int, complex)):
        return [nest]
    if isinstance(like, dict):
        return [leaf for key, item in like.items() for leaf in _leaves(nest[key], item)]
    if isinstance(like, (tuple, list)):
        return [leaf for part, item in zip(nest, like, strict=True) for leaf in _leaves(part, item)]
    if hasattr(like, "_name_") or hasattr(like, "__name__"):
        return []
    names = sorted(getattr(like, "__dict__", None) or getattr(like, "__slots__", ()))
    return [leaf for name in names for leaf in _leaves(getattr(nest, name), getattr(like, name))]


def _rebuilt(nest: Any, leaves: Any) -> Any:
    """A new nest like this one, with other leaves."""
    leaves = iter(leaves)
    if isinstance(nest, (np.ndarray, float, np.generic, int, complex)):
        return next(leaves)
    if isinstance(nest, dict):
        copy = nest.copy()
        for key, item in nest.items():
            copy[key] = _rebuilt(item, leaves)
        return copy
    if isinstance(nest, (tuple, list)):
        return getattr(nest, "_make", type(nest))([_rebuilt(item, leaves) for item in nest])
    names = getattr(nest, "__dict__", None) or getattr(nest, "__slots__", ())
    if not names or hasattr(nest, "_name_") or hasattr(nest, "__name__"):
        return nest
    copy = object.__new__(type(nest))
    for name in sorted(names):
        object.__setattr__(copy, name, _rebuilt(getattr(nest, name), leaves))
    return copy


def is_leaf(value: Value) -> bool:
    return all(type(each) is Array or scalar_kind(each) in (bool, int, float, complex) for each in members(value))


def _leaf_types(value: Value) -> tuple[list[Value], bool]:
    """The types of the leaves, and whether there is exactly one leaf for each."""
    if is_leaf(value):
        return [value], True
    if value is ANY:
        return [ANY], False
    if not isinstance(value, Items | Record | Instance | Many | Table | Union):
        return [], True
    found = [_leaf_types(part) for part in (value.parts[1:] if type(value) is Table else value.parts)]
    types = [leaf for leaves, _ in found for leaf in leaves]
    return types, all(exact for _, exact in found) and not (types and isinstance(value, Many | Table | Union))


@helper(_leaves, effects=VIEW, kind="update", splits=(), inert=True, raises=lambda types: types[0] is not types[1])
def leaves(engine: Any, nest: Value, like: Value) -> Value:
    own = engine.export(nest)
    types, exact = _leaf_types(engine.export(like))
    if nest is not like:
        given, fits = _leaf_types(own)
        types = (
            given if fits and exact and len(given) == len(types) else [join_all(given) if given else ANY] * len(types)
        )
    return Items(list, tuple(types)) if exact else Many(list, join_all(types))


@helper(_rebuilt, effects=Effects(aliases=(0, 1)), kind="update", splits=(), **_SAFE)
def rebuilt(engine: Any, nest: Value, new: Value) -> Value:
    nest, new = engine.export(nest), engine.export(new)
    types, exact = _leaf_types(nest)
    in_order = iter(new.parts) if exact and type(new) is Items and len(new.items) == len(types) else None
    item = join_all(new.parts) if isinstance(new, Items | Many) else ANY

    def visit(part: Value) -> Value:
        if is_leaf(part):
            return next(in_order) if in_order else item
        if type(part) is Table:
            return Table(part.key, visit(part.value))
        return part.map(visit) if isinstance(part, Items | Record | Instance | Many | Union) else part

    return visit(nest)


def _fresh(value: Any) -> Any:
    """An equal number or array, or a list of them, with an identity and a memory of its own."""
    if isinstance(value, np.ndarray):
        return value.copy("K")
    if type(value) is list:
        return [leaf.copy("K") if type(leaf) is np.ndarray else _fresh(leaf) for leaf in value]
    return value * 1 if isinstance(value, (float, np.floating)) else value


# Two equal copies must stay two, so this counts as an effect.
@helper(_fresh, effects=WORLD, **_SAFE)
def fresh(value: Value) -> Value:
    return value


differentiates(fresh)(lambda g, out, value: g)
detached = primitive("stop_gradient", "anfer.detached", _fresh, Helper(_fresh), effects=WORLD, **_SAFE)(
    lambda value: value
)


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


@helper(_new_book, effects=WORLD, **_SAFE)
def new_book() -> Value:
    return Opaque(dict, (FLOAT,))


def _shadow(book: dict[int, Any], value: Any) -> Any:
    """The array in which the cotangent of this very object gathers. Views of one array get views of one shadow."""
    if id(value) in book:
        return book[id(value)][0]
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
            if id(owner) not in book:
                memory = np.zeros(owner.size, owner.dtype)
                book[id(owner)] = np.ndarray(owner.shape, owner.dtype, memory, 0, owner.strides), owner
            whole = book[id(owner)][0]
            start = value.ctypes.data - owner.ctypes.data
            found = np.ndarray(
                value.shape, value.dtype, whole if whole.base is None else whole.base, start, value.strides
            )
    book[id(value)] = found, value
    return found


@helper(_shadow, effects=Effects(writes=(0,), aliases=(0,)), **_SAFE)
def shadow(book: Value, value: Value) -> Value:
    return _UNKNOWN_ARRAY


def _take_out(target: Any, index: Any) -> Any:
    """`target[index]`, which is then cleared. Of the places that name one element, only the last gets it."""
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
    assert array_getitem.infer is not None
    return array_getitem.infer(target, index)  # type: ignore[no-any-return]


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


def _numeric(value: Any, place: Any) -> Any:
    is_number = type(value) in (float, int, bool) or type(value) is np.ndarray or isinstance(value, np.generic)
    if not is_number or np.asarray(value).dtype.kind not in "biuf":
        raise RuntimeError(f"a gradient cannot pass through arithmetic with this {type(value).__name__}", *place)
    return value


@helper(_numeric, effects=VIEW, inert=True, raises=always)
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


def _zero_cotangent(value: Any) -> Any:
    dtype = getattr(value, "dtype", None)
    return np.zeros(getattr(value, "shape", ()), dtype if dtype is not None and dtype.kind == "f" else float)[()]


@helper(_zero_cotangent, effects=METADATA, **_SAFE)
def zero_cotangent(value: Value) -> Value:
    return _UNKNOWN_ARRAY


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
    return result(None, as_array(g).shape)


def _conformed(g: Any, value: Any) -> Any:
    """A cotangent that the user gave, as a new array of its value's dtype."""
    if np.shape(g) != np.shape(value):
        raise ValueError(f"a cotangent of shape {np.shape(g)} does not fit a value of shape {np.shape(value)}")
    dtype = getattr(value, "dtype", None)
    return np.array(g, dtype if dtype is not None and dtype.kind == "f" else float)[()]


@helper(_conformed, inert=True, raises=always)
def conformed(g: Value, value: Value) -> Value:
    return result(None, as_array(value).shape)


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
    """It has the value of `exact`, and the slope of `rough`."""
    return exact


differentiates(corrected)(lambda g, out, rough, exact: g)
without_gradient("`corrected` has its slope", [added_by], constant=True)
for _op in (cast, cast_like, conformed, gradient_like):
    differentiates(_op)(lambda g, out, x, like: g)
for _op in (cast_like, conformed, gradient_like):
    differentiates(_op, 1)(lambda g, out, x, like: np.zeros_like(g))
without_gradient("it depends on no value", [zero_cotangent, check_unchanged, check_real], constant=True)
without_gradient("it stops the gradient", [detached], constant=True)
without_gradient(
    "the transform reverses it itself", [leaves, rebuilt, new_book, shadow, take_out, numeric, with_gradient]
)
