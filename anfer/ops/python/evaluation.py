"""Asking Python what a library function does: on the operands if they are constants, and otherwise on samples."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from anfer import limits
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.values import (
    ANY,
    NONE,
    Array,
    Const,
    Items,
    NotConstant,
    Opaque,
    Record,
    Scalar,
    Value,
    concrete,
    inside,
    members,
    scalar_kind,
)
from anfer.analysis.reporting.faults import Fault

Errors = tuple[type[Exception], ...]
_SAMPLES = {bool: True, int: 1, float: 0.5, complex: 0.5j, str: "1", bytes: b"1"}
_CODES = {TypeError: "type", KeyError: "key", IndexError: "index", ZeroDivisionError: "zero-division"}
_FAILURES = (TypeError, ValueError, ArithmeticError, LookupError)


def _real(value: Value, otherwise: Callable[[Value], Any]) -> Any:
    if value.weight > limits.FOLDED_ITEMS:
        raise NotConstant
    match value:
        case Const(constant) if constant is None or scalar_kind(value) or isinstance(constant, np.dtype | type):
            return constant
        case Items(kind, items) if kind is tuple or kind is list:
            return kind([_real(item, otherwise) for item in items])
        case Record(keys, values):
            return {concrete(key): _real(item, otherwise) for key, item in zip(keys, values)}
    return otherwise(value)


def _exact_leaf(value: Value) -> Any:
    if type(value) is not Opaque:
        raise NotConstant
    return concrete(value)


def _sample_leaf(value: Value) -> Any:
    """Where the type leaves a choice, the sample is the one that most functions accept."""
    if kind := scalar_kind(value):
        return _SAMPLES[kind]
    if type(value) is not Array or value.dtype is None or value.shape is None:
        raise NotConstant
    if not value.shape and value.scalar is not False:
        return value.dtype.type(1)
    lengths = [0 if size == 0 else 2 if sizes.less(1, size) else 1 for size in value.shape]
    return np.broadcast_to(value.dtype.type(1), lengths)


def data_of(value: Value) -> Any:
    """The numbers, strings and containers that the value certainly equals. Raises `NotConstant`."""
    return _real(value, _exact_leaf)


def sample_of(value: Value) -> Any:
    """A small object of the value's classes. Raises `NotConstant`."""
    return _real(value, _sample_leaf)


def is_data(*values: Value) -> bool:
    try:
        for value in values:
            data_of(value)
    except NotConstant:
        return False
    return True


def value_of(real: Any) -> Value:
    """The inverse of `data_of`, which forgets what is too large to keep."""
    kind = type(real)
    if kind is tuple or kind is list:
        return Items(kind, tuple(map(value_of, real)))
    if kind is str or kind is bytes:
        return Const(real) if len(real) <= limits.FOLDED_ITEMS else Scalar(kind)
    if kind is int and real.bit_length() > limits.FOLDED_BITS:
        return Scalar(int)
    return Const(real) if kind in _SAMPLES or real is None else ANY


def are_small(*values: Value) -> bool:
    """Whether no integer is so large that a result of that size would be costly."""
    constants = [part.value for value in values for part in inside(value) if type(part) is Const]
    return all(abs(constant) <= limits.FOLDED_ITEMS for constant in constants if type(constant) is int)


def as_fault(error: Exception, name: str, operands: Sequence[Value]) -> Fault:
    code = next((code for kind, code in _CODES.items() if isinstance(error, kind)), "value")
    about_none = code == "type" and NONE in operands
    return Fault(type(error), "none" if about_none else code, f"{name} fails: {error}")


def evaluate(
    name: str,
    run: Callable[..., Any],
    operands: Sequence[Value],
    named: Mapping[str, Value] | None = None,
    by_class: Errors = (TypeError,),
) -> Value | None:
    """The result if the operands are constants. `by_class` are the errors that samples are enough to prove."""
    named = named or {}
    exact = is_data(*operands, *named.values())
    read = data_of if exact else sample_of
    try:
        args, kwargs = list(map(read, operands)), {key: read(value) for key, value in named.items()}
    except NotConstant:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            answer = run(*args, **kwargs)
    except _FAILURES as error:
        if exact or isinstance(error, by_class):
            raise as_fault(error, name, operands) from None
        return None
    return value_of(answer) if exact else None


def unless_folded(operands: Sequence[Value]) -> bool:
    """`raises` for a function that may reject some values of any class."""
    return not (is_data(*operands) and are_small(*operands))


def unless_real(operands: Sequence[Value]) -> bool:
    """`raises` for a function that takes every float. An unknown `int` may be too large to become one."""

    def fits(value: Value) -> bool:
        if type(value) is Array:
            return value.shape == () and value.dtype is not None and value.dtype.kind != "c"
        return scalar_kind(value) in (bool, float) or (type(value) is Const and type(value.value) is int)

    return not all(fits(member) for operand in operands for member in members(operand))
