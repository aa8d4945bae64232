"""Truth, identity and membership."""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from anfer.analysis.context import RuleContext, Step
from anfer.analysis.core_rules import is_exact_key
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.functions import Function
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.analysis.lattice.values import (
    ANY,
    BOOL,
    FALSE,
    NEVER,
    NONE,
    TRUE,
    Array,
    Const,
    Instance,
    Items,
    Many,
    NamespaceValue,
    Opaque,
    Record,
    Ref,
    Symbolic,
    Table,
    Tensor,
    Value,
    boolean,
    concrete,
    is_constant,
    is_presumed_tensor,
    scalar_kind,
)
from anfer.analysis.reporting.faults import Fault
from anfer.ir import core
from anfer.ir.primitive import METADATA, Gradient, Primitive, never
from anfer.ir.spelling import Operator
from anfer.ir.traits import Trait
from anfer.ops.declare import primitive
from anfer.ops.python.objects.attributes import special_method
from anfer.ops.python.objects.classes import class_of
from anfer.ops.python.protocols.callbacks import HASHING, may_call_methods
from anfer.ops.python.protocols.combining import equality
from anfer.ops.python.protocols.numbers import negate, unsupported


def _identity(a: Value, b: Value) -> bool | None:
    if ANY in (a, b) or is_presumed_tensor(a) or is_presumed_tensor(b):
        return None
    if type(a) is Ref and type(b) is Ref:  # two arguments may be one object in another call
        return True if a is b and not a.summary else None
    if _is_singleton(a) and _is_singleton(b):
        return a is b
    if NONE in (a, b):
        return False
    singleton, other = (a, b) if _is_singleton(a) else (b, a)
    vague = isinstance(other, Function | Opaque | Ref) or (other is BOOL and singleton in (TRUE, FALSE))
    return False if _is_singleton(singleton) and not vague else None


def _is_singleton(value: Value) -> bool:
    """Equal numbers, strings and dtypes may be different objects."""
    if type(value) is not Const:
        return type(value) is NamespaceValue
    return scalar_kind(value) in (None, bool) and not isinstance(value.value, np.dtype)


def _compares_objects(operands: Sequence[Value]) -> bool:
    return not any(map(is_constant, operands))


def is_found_by_identity(position: int, operands: Sequence[Value]) -> bool:
    """A search for this operand tries `is` before `==`, which shows with an array or a NaN."""
    return not is_constant(operands[position]) and scalar_kind(operands[position]) not in (int, bool, str, bytes)


_COMPARES: dict[str, Any] = {"traits": {Trait.OPERATOR, Trait.TESTS_SHARING}, "tests_identity": _compares_objects}
_SEARCHES = partial(is_found_by_identity, 0)


def _declare_test(name: str, symbol: str, run: Any, **fields: Any) -> Callable[[Callable[..., Any]], Primitive]:
    fields = {"gradient": Gradient(constant=True), "splits": (0, 1), "traits": {Trait.OPERATOR}, **fields}
    return primitive(name, f"operator.{name}", run, Operator(symbol), kind="stateful_eval", **fields)


@_declare_test("is", "is", operator.is_, effects=METADATA, raises=never, **_COMPARES)
def is_(context: RuleContext, a: Value, b: Value) -> Value:
    return boolean(_identity(a, b))


@_declare_test("is_not", "is not", operator.is_not, effects=METADATA, raises=never, **_COMPARES)
def is_not(context: RuleContext, a: Value, b: Value) -> Value:
    return boolean(negate(_identity(a, b)))


@_declare_test("not", "not", operator.not_, raises=core.truth.raises)
def not_(context: RuleContext, value: Value) -> Step[Value]:
    return boolean(negate((yield from context.truth(value))))


@_declare_test("in", "in", lambda item, container: item in container, tests_identity=_SEARCHES)
def in_(context: RuleContext, item: Value, container: Value) -> Step[Value]:
    if function := special_method(context, container, "__contains__"):
        return boolean((yield from context.truth((yield from context.call_values(function.type, container, item)))))
    compared = [item] if isinstance(context.load(container), Record | Table) else [item, container]
    yield from may_call_methods(context, compared, HASHING)
    match contents := context.load(container):
        case Items(_, options) | Record(options):
            if isinstance(contents, Record) and is_exact_key(item):
                return boolean(item in options)
            answers = {equality(item, option) for option in options}
            return TRUE if True in answers else BOOL if None in answers else FALSE
        case Const(str(text)) if type(item) is Const and isinstance(item.value, str):
            return boolean(item.value in text)
        case Opaque(kind) if kind is range:
            return (
                boolean(concrete(item) in concrete(contents))
                if is_constant(contents) and scalar_kind(item) is int and is_constant(item)
                else BOOL
            )
        case Const(None):
            raise unsupported("in", item, contents)
        case Instance() | Opaque() if type(container) is Ref:
            context.escape(container)
    return BOOL


@_declare_test("not_in", "not in", lambda item, container: item not in container, tests_identity=_SEARCHES)
def not_in(context: RuleContext, item: Value, container: Value) -> Step[Value]:
    found = yield from context.apply_values(in_, item, container)
    return boolean(negate((yield from context.truth(found))))


@core.truth.stateful_rule
def _truth(context: RuleContext, value: Value) -> Step[Value]:
    match contents := context.load(value):
        case Const(constant):
            return boolean(bool(constant))
        case Array(_, shape, _, known):
            count = UNKNOWN if shape is None else sizes.product(shape)
            if sizes.less(1, count):
                problem = f"the truth of {describe(contents)} is ambiguous; use .any() or .all()"
                raise Fault(ValueError, "truth", problem)
            return BOOL if known is None else (yield from _truth(context, known))
        case Tensor() if function := special_method(context, value, "__bool__"):
            return (yield from context.call_values(function.type, value))
        case Symbolic(size):
            return boolean(negate(sizes.equal(size, 0)))
        case _ if class_of(contents):
            for name in ("__bool__", "__len__"):
                if function := special_method(context, value, name):
                    yield from context.call_values(function.type, value)
                    context.may_raise_here()  # if the result is of the wrong kind
                    return BOOL
            return boolean(bool(contents.parts) or type(contents) is Instance)
        case Items(_, items) | Record(items):
            return boolean(bool(items))
        case Many(_, item, length):
            return FALSE if item is NEVER else boolean(negate(sizes.equal(length, 0)))
        case Function() | NamespaceValue():
            return TRUE
    return BOOL


core.truth.gradient = Gradient(constant=True)
