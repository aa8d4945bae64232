"""Python's operators, on any operands. Each has the name of the ufunc that it resembles."""

import functools
import operator
import types
from collections.abc import Callable, Sequence
from typing import Any

from anfer import limits
from anfer.analysis import sizes
from anfer.analysis.core_rules import is_exact_key
from anfer.analysis.effects import may_run_code, unless_named
from anfer.analysis.engine import Engine, Keywords
from anfer.analysis.faults import Fault, Unknown
from anfer.analysis.frames import Step
from anfer.analysis.functions import Function
from anfer.analysis.lattice import as_many, as_table, join
from anfer.analysis.notation import describe
from anfer.analysis.sizes import UNKNOWN
from anfer.analysis.values import (
    ANY,
    BOOL,
    FALSE,
    NEVER,
    NONE,
    STR,
    TRUE,
    Array,
    Const,
    Instance,
    Items,
    Many,
    Opaque,
    Record,
    Ref,
    Scalar,
    Scope,
    Symbolic,
    Table,
    Value,
    boolean,
    concrete,
    is_constant,
    members,
    scalar_kind,
    size_of,
)
from anfer.ir import core
from anfer.ir.graph import Graph, Node
from anfer.ir.primitive import BY_KEY, EVERY, METADATA, PURE, Effects, Primitive, never, register
from anfer.ops.declare import Gradient, primitive
from anfer.ops.numpy.operators import array_operator, in_place, operator_may_fail
from anfer.ops.python.attributes import special_method
from anfer.ops.python.classes import class_of
from anfer.ops.python.library import is_plain_function, real_class
from anfer.ops.python.numbers import COMPARISONS, negate, real_power, scalar_may_fail, scalar_operator, unsupported
from anfer.ops.spelling import Operator

_BINARY = {
    "+": ("add", "add"),
    "-": ("sub", "subtract"),
    "*": ("mul", "multiply"),
    "/": ("truediv", "divide"),
    "//": ("floordiv", "floor_divide"),
    "%": ("mod", "remainder"),
    "**": ("pow", "power"),
    "@": ("matmul", "matmul"),
    "&": ("and", "bitwise_and"),
    "|": ("or", "bitwise_or"),
    "^": ("xor", "bitwise_xor"),
    "<<": ("lshift", "left_shift"),
    ">>": ("rshift", "right_shift"),
    "<": ("lt", "less"),
    "<=": ("le", "less_equal"),
    ">": ("gt", "greater"),
    ">=": ("ge", "greater_equal"),
    "==": ("eq", "equal"),
    "!=": ("ne", "not_equal"),
}
_UNARY = {"-": ("neg", "negative"), "+": ("pos", "positive"), "~": ("invert", "invert")}
_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}
_NUMERIC = frozenset({Array, Const, Scalar, Symbolic})
_HOLDS_ITEMS = Effects(aliases=EVERY)


def _infer(symbol: str, run: Callable[..., Any], *operands: Value) -> Value:
    """The operator on values that are not the user's objects. Containers are given by their contents."""
    kinds = type(operands[0]), type(operands[-1])
    if symbol == "@" and NONE in operands and ANY not in operands:
        raise Fault(ValueError if Array in kinds else TypeError, "none", "None is used as a matrix")
    if Array in kinds and _NUMERIC.issuperset(kinds) and symbol != "%":
        return array_operator(symbol, *operands)
    if ANY in operands:
        return STR if symbol == "%" and scalar_kind(operands[0]) is str else ANY
    if symbol == "%" and scalar_kind(operands[0]) is str:
        return BY_KEY["str.__mod__"].infer(*operands)  # type: ignore[misc, no-any-return]
    if symbol == "*" and len(operands) == 2 and (repeated := _repeat(*operands) or _repeat(*operands[::-1])):
        return repeated
    if Array in kinds:
        return array_operator(symbol, *operands)
    if all(map(scalar_kind, operands)):
        return scalar_operator(symbol, run, *operands)
    if any(map(class_of, operands)) and symbol not in ("==", "!=", "+"):
        raise Unknown(f"{symbol} on a named tuple")
    if symbol in ("==", "!="):
        answer = equality(*operands)
        return boolean(answer if symbol == "==" else negate(answer)) if not _may_hold_arrays(operands) else BOOL
    return _containers(symbol, run, operands)


def _may_hold_arrays(operands: Sequence[Value]) -> bool:
    return any(type(part) is Array and not part.scalar for operand in operands for part in operand.parts)


def _repeat(sequence: Value, count: Value) -> Value | None:
    times = size_of(count) if type(count) is not Array or count.scalar else None
    if times is None or not isinstance(sequence, Items | Many) or sequence.kind not in (tuple, list):
        return None
    if isinstance(sequence, Items) and isinstance(times, int) and len(sequence.items) * times <= limits.FOLDED_ITEMS:
        return Items(sequence.kind, sequence.items * max(times, 0))
    many = as_many(sequence)
    return Many(many.kind, many.item, many.length * sizes.maximum(times, 0))


def concatenation(kind: Any, a: Items | Many, b: Items | Many) -> Value:
    if isinstance(a, Items) and isinstance(b, Items) and len(a.items) + len(b.items) <= limits.FOLDED_ITEMS:
        return Items(kind, a.items + b.items)
    left, right = as_many(a), as_many(b)
    return Many(kind, join(left.item, right.item), left.length + right.length)


def merged(a: Record | Table, b: Record | Table) -> Value:
    if isinstance(a, Record) and isinstance(b, Record):
        entries = dict(zip(a.keys, a.values)) | dict(zip(b.keys, b.values))
        return Record(tuple(entries), tuple(entries.values()))
    left, right = as_table(a), as_table(b)
    return Table(join(left.key, right.key), join(left.value, right.value))


def _containers(symbol: str, run: Callable[..., Any], operands: Sequence[Value]) -> Value:
    if symbol == "|" and all(map(_names_classes, operands)) and set(operands) != {NONE}:
        return Opaque(types.UnionType, tuple(operands))
    classes = [tuple if class_of(operand) else real_class(operand) for operand in operands]
    classes = [tuple if kind and issubclass(kind, tuple) else kind for kind in classes]
    match symbol, operands:
        case "+", [Items() | Many() as a, Items() | Many() as b] if classes[0] is classes[1] in (tuple, list):
            return concatenation(classes[0], a, b)
        case "|", [Record() | Table() as left, Record() | Table() as right]:
            return merged(left, right)
        case "|" | "&" | "-" | "^", [Many(kind, item), Many(_, other)] if set(classes) <= {set, frozenset}:
            return Many(kind, join(item, other))
        case _ if symbol in COMPARISONS and classes[0] is classes[1] in (tuple, list, set):
            return BOOL if not all(map(is_constant, operands)) else _folded(symbol, run, operands)
    plain = {tuple, list, dict, type(None), int, float, bool, complex, str, range, slice}
    if all(kind in plain or is_plain_function(each) for kind, each in zip(classes, operands)) and not (
        symbol == "|" and NONE in operands
    ):
        raise unsupported(symbol, *operands)
    raise Unknown(f"{symbol} on {' and '.join(map(describe, operands))}")


def _names_classes(value: Value) -> bool:
    return value is NONE or type(value) is Scope or issubclass(real_class(value) or object, type | types.UnionType)


def _folded(symbol: str, run: Callable[..., Any], operands: Sequence[Value]) -> Value:
    try:
        return boolean(bool(run(*map(concrete, operands))))
    except TypeError:
        raise unsupported(symbol, *operands) from None


def equality(a: Value, b: Value) -> bool | None:
    """`a == b`, where that is a plain truth value."""
    answers = {_equality(p, q) for p in members(a) for q in members(b)}
    return answers.pop() if len(answers) == 1 else None


def _equality(a: Value, b: Value) -> bool | None:
    if type(a) is Const and type(b) is Const:
        return bool(a.value == b.value) if a.value == a.value else None  # containers find a NaN by identity
    if (p := size_of(a)) is not None and (q := size_of(b)) is not None:
        return sizes.equal(p, q)
    if type(a) is Items and type(b) is Items:
        if (a.kind is list) != (b.kind is list) or len(a.items) != len(b.items):
            return None if class_of(a) or class_of(b) else False
        answers = set(map(equality, a.items, b.items))
        return False if False in answers else None if None in answers else True
    if isinstance(a, Scope) and isinstance(b, Scope):
        return a is b
    groups = {_comparable_group(a), _comparable_group(b)}
    return False if len(groups) == 2 and None not in groups else None


def _comparable_group(value: Value) -> object:
    """Values of different groups are never equal."""
    kind = real_class(value)
    if kind in (bool, int, float, complex):
        return float
    return (
        Function
        if isinstance(value, Function)
        else kind
        if kind in (str, bytes, tuple, list, dict, type(None))
        else None
    )


def _expand(op: Primitive, dunder: str, engine: Engine, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    """The operator on tracked values: the user's special methods, then containers."""
    contents = [engine.load(arg.type) for arg in args]
    if dunder == "mod" and scalar_kind(contents[0]) is str:
        return (yield from engine.apply(BY_KEY["str.__mod__"], args))
    if found := _special_operator(engine, dunder, args):
        with engine.writing_to(Graph()) as tried:
            result = yield from engine.call(*found)
        if Const(NotImplemented) in members(result.type):
            raise Unknown(f"__{dunder}__ may return NotImplemented")
        engine.region.body += tried.body
        return result
    kinds, compares = set(map(type, contents)), dunder in ("eq", "ne")
    if ANY in contents or Instance in kinds:
        plain = ANY not in contents and Array not in kinds
        if compares and plain and not any(special_method(engine, arg.type, "__eq__") for arg in args):
            return engine.keep(op, args, BOOL)
        raise Unknown(f"{op.name} of an object")
    repeats = dunder == "mul" and any(size_of(each) is not None for each in contents)
    if compares or (Array in kinds and not repeats):  # these look into the items, where the others move them
        contents = [engine.export(arg.type) for arg in args]
    assert op.infer is not None
    if (value := op.infer(*contents)) is ANY:
        raise Unknown(f"{op.name} of an object")
    return engine.emit(op, args, engine.materialise(value))


def _special_operator(engine: Engine, dunder: str, args: Sequence[Node]) -> tuple[Node, Sequence[Node]] | None:
    """The user's method that Python tries first, with its operands."""
    direct = special_method(engine, args[0].type, f"__{dunder}__")
    left, right = (engine.load(arg.type) for arg in (args[0], args[-1]))
    if len(args) == 1 or left is ANY or type(left) is Array:
        return (direct, args) if direct else None
    name = f"__{_MIRRORED.get(dunder, 'r' + dunder)}__"
    mirrored, cls = special_method(engine, args[1].type, name), class_of(right)
    if mirrored and direct and cls and class_of(left) in cls.mro[1:]:  # a subclass goes first, if it differs
        direct = None if dunder in _MIRRORED or mirrored is not special_method(engine, args[0].type, name) else direct
    return (direct, args) if direct else (mirrored, args[::-1]) if mirrored else None


def _effects(operands: Sequence[Value], keywords: Keywords) -> Effects:
    holds = any(isinstance(member, Items | Many | Record | Table) for value in operands for member in members(value))
    return _HOLDS_ITEMS if holds and not any(type(value) is Array for value in operands) else PURE


def _may_fail(symbol: str, operands: Sequence[Value]) -> bool:
    if all(map(scalar_kind, operands)):
        return scalar_may_fail(symbol, list(operands))
    if any(type(operand) is Array for operand in operands):
        return operator_may_fail(symbol, operands)
    return unless_named(operands) or symbol in COMPARISONS


def _declare(symbol: str, dunder: str, name: str) -> Primitive:
    run = getattr(operator, f"__{dunder}__")
    op = Primitive(name, f"operator.{dunder}", run, functools.partial(_infer, symbol, run), splits=(0, 1))
    op.expand, op.raises = functools.partial(_expand, op, dunder), functools.partial(_may_fail, symbol)
    op.effects, op.spelling, op.gradient = _effects, Operator(symbol), BY_KEY[f"numpy.{name}"].gradient
    return register(op, run)


BINARY = {symbol: _declare(symbol, *names) for symbol, names in _BINARY.items()}
UNARY = {symbol: _declare(symbol, *names) for symbol, names in _UNARY.items()}
BINARY["**"].refine = real_power


def _expand_in_place(symbol: str, engine: Engine, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    target, operand = args
    op, contents = IN_PLACE[symbol], engine.load(target.type)
    if function := special_method(engine, target.type, f"__i{_BINARY[symbol][0]}__"):
        return (yield from engine.call(function, args))
    if type(contents) is Array and not contents.scalar:
        other = engine.export(operand.type)
        if may_run_code(other):
            engine.escape(operand.type)
            return engine.keep(op, args, contents if contents.scalar is False else ANY)
        if contents.scalar is False:
            return engine.emit(op, args, in_place(symbol, contents, other))
        rebound = array_operator(symbol, contents, other)
        return engine.keep(
            op, args, rebound if type(rebound) is Array and rebound.shape is None else join(contents, rebound)
        )
    if contents is ANY:
        raise Unknown(f"{symbol}= on an unknown value")
    if not contents.mutable or type(contents) is Instance:
        return (yield from engine.apply(BINARY[symbol], args))
    if symbol == "+" and real_class(contents) is list and type(operand.type) is not Array:
        yield from engine.apply(BY_KEY["list.extend"], args)
        return target
    changed = yield from engine.apply_values(BINARY[symbol], target.type, operand.type)
    if real_class(engine.load(changed)) is not real_class(contents):
        raise Unknown(f"{symbol}= on {describe(contents)}")
    engine.write(target.type, engine.load(changed))
    return engine.keep(op, args, target.type)


def _declare_in_place(symbol: str, dunder: str, name: str) -> Primitive:
    run = getattr(operator, f"__i{dunder}__")
    expand, written = functools.partial(_expand_in_place, symbol), Operator(symbol + "=")
    op = Primitive(f"{name}_in_place", f"operator.i{dunder}", run, expand=expand, splits=(0, 1), spelling=written)
    op.effects, op.raises, op.gradient = Effects(writes=(0,), aliases=(0,)), BINARY[symbol].raises, Gradient()
    return register(op, run)


IN_PLACE = {symbol: _declare_in_place(symbol, *names) for symbol, names in _BINARY.items() if symbol not in COMPARISONS}


def _identity(a: Value, b: Value) -> bool | None:
    if ANY in (a, b):
        return None
    if type(a) is Ref and type(b) is Ref:
        return a is b if not (a.many or b.many) and a is b else None  # two addresses may name one object after a join
    singletons = [type(x) is Scope or (type(x) is Const and scalar_kind(x) in (None, bool)) for x in (a, b)]
    if all(singletons):
        return None if "dtype" in repr(type(getattr(a, "value", None))).lower() else a is b
    if NONE in (a, b):
        return False
    if any(singletons):
        flag, other = (a, b) if singletons[0] else (b, a)
        return None if other is BOOL and flag in (TRUE, FALSE) or isinstance(other, Function | Opaque | Ref) else False
    return None


def _declare_test(name: str, symbol: str, run: Any, **fields: Any) -> Callable[[Callable[..., Any]], Primitive]:
    fields = {"gradient": Gradient(constant=True), "splits": (0, 1), **fields}
    return primitive(name, f"operator.{name}", run, Operator(symbol), kind="update", **fields)


@_declare_test("is", "is", operator.is_, effects=METADATA, raises=never)
def is_(engine: Engine, a: Value, b: Value) -> Value:
    return boolean(_identity(a, b))


@_declare_test("is_not", "is not", operator.is_not, effects=METADATA, raises=never)
def is_not(engine: Engine, a: Value, b: Value) -> Value:
    return boolean(negate(_identity(a, b)))


@_declare_test("not", "not", operator.not_, raises=core.truth.raises)
def not_(engine: Engine, value: Value) -> Step[Value]:
    return boolean(negate((yield from engine.truth(value))))


@_declare_test("in", "in", lambda item, container: item in container)
def in_(engine: Engine, item: Value, container: Value) -> Step[Value]:
    if function := special_method(engine, container, "__contains__"):
        return boolean((yield from engine.truth((yield from engine.call_values(function.type, container, item)))))
    match contents := engine.load(container):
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
            engine.escape(container)
    return BOOL


@_declare_test("not_in", "not in", lambda item, container: item not in container)
def not_in(engine: Engine, item: Value, container: Value) -> Step[Value]:
    found = yield from engine.apply_values(in_, item, container)
    return boolean(negate((yield from engine.truth(found))))


@core.truth.updates
def _truth(engine: Engine, value: Value) -> Step[Value]:
    match contents := engine.load(value):
        case Const(constant):
            return boolean(bool(constant))
        case Array(_, shape, _, known):
            count = UNKNOWN if shape is None else sizes.product(shape)
            if sizes.less(1, count):
                problem = f"the truth of {describe(contents)} is ambiguous; use .any() or .all()"
                raise Fault(ValueError, "truth", problem)
            return BOOL if known is None else (yield from _truth(engine, known))
        case Symbolic(size):
            return boolean(negate(sizes.equal(size, 0)))
        case _ if class_of(contents):
            for name in ("__bool__", "__len__"):
                if function := special_method(engine, value, name):
                    yield from engine.call_values(function.type, value)
                    return BOOL
            return boolean(bool(contents.parts) or type(contents) is Instance)
        case Items(_, items) | Record(items):
            return boolean(bool(items))
        case Many(_, item, length):
            return FALSE if item is NEVER else boolean(negate(sizes.equal(length, 0)))
        case Function() | Scope():
            return TRUE
    return BOOL


core.truth.gradient = Gradient(constant=True)
