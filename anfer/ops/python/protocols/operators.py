"""Python's operators, on any operands. Each has the name of the ufunc that it resembles."""

import functools
import operator
import types
from collections.abc import Callable, Sequence
from typing import Any

from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.effects import ArgumentTypes, may_run_code
from anfer.analysis.lattice.functions import PrimitiveFunction
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.order import join
from anfer.analysis.lattice.values import (
    ANY,
    BOOL,
    NONE,
    Array,
    Const,
    Instance,
    Items,
    Many,
    NamespaceValue,
    Opaque,
    Record,
    Scalar,
    Shaped,
    Symbolic,
    Table,
    Tensor,
    Value,
    abstract,
    boolean,
    concrete,
    inside,
    is_constant,
    is_foreign_array,
    members,
    scalar_kind,
    size_of,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.services.nodes import drafting, keep_draft
from anfer.ir.graph import Node
from anfer.ir.primitive import BY_KEY, EVERY, PURE, Effects, Primitive, register
from anfer.ir.spelling import Operator
from anfer.ir.traits import Trait
from anfer.ops.failures import unless_named
from anfer.ops.numpy.basic.ufuncs import B8
from anfer.ops.numpy.common.operands import check_not_foreign
from anfer.ops.numpy.pointwise.operators import array_operator, as_synonym, in_place, operator_may_fail
from anfer.ops.python.library import is_plain_function, real_class
from anfer.ops.python.objects.attributes import special_method
from anfer.ops.python.objects.classes import class_of
from anfer.ops.python.protocols.callbacks import COMPARING, may_call_methods
from anfer.ops.python.protocols.combining import concatenation, equality, merged, repeated
from anfer.ops.python.protocols.numbers import (
    COMPARISONS,
    negate,
    real_power,
    scalar_may_fail,
    scalar_operator,
    unsupported,
)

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
_PLAIN = frozenset({tuple, list, dict, type(None), int, float, bool, complex, str, range, slice})
_HOLDS_ITEMS = Effects(aliases=EVERY)


def _infer(symbol: str, run: Callable[..., Any], *operands: Value) -> Value:
    """The operator on values that are not the user's objects. Containers are given by their contents."""
    kinds = type(operands[0]), type(operands[-1])
    if symbol == "@" and NONE in operands and ANY not in operands:
        raise Fault(ValueError if Array in kinds else TypeError, "none", "None is used as a matrix")
    if Array in kinds and _NUMERIC.issuperset(kinds) and symbol != "%":
        return array_operator(symbol, *operands)
    if symbol == "%" and scalar_kind(operands[0]) is str:
        return BY_KEY["str.__mod__"].result_type(*operands)
    if ANY in operands or Tensor in kinds:
        return ANY
    if symbol == "*" and len(operands) == 2 and (copies := repeated(*operands) or repeated(*operands[::-1])):
        return copies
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
    parts = (part for operand in operands for part in operand.parts)
    return any(isinstance(part, Shaped) and not getattr(part, "scalar", False) for part in parts)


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
            if all(map(is_constant, operands)):
                return _folded(symbol, run, operands)
            return BOOL if classes[0] is set else _ordering(operands)
    # A rule may stand for a class, as that of `torch.Tensor` does.
    may_unite = symbol == "|" and (NONE in operands or PrimitiveFunction in map(type, operands))
    if all(kind in _PLAIN or is_plain_function(each) for kind, each in zip(classes, operands)) and not may_unite:
        raise unsupported(symbol, *operands)
    raise Unknown(f"{symbol} on {' and '.join(map(describe, operands))}")


def _ordering(sequences: Sequence[Value]) -> Value:
    """Sequences compare as their first unequal items do, and those need not give a `bool`."""
    items = [part for sequence in sequences for part in inside(sequence)]
    if any(map(may_run_code, sequences)) or any(type(item) is Array and item.shape != () for item in items):
        return ANY
    return join(BOOL, Array(B8, (), True)) if Array in map(type, items) else BOOL


def _names_classes(value: Value) -> bool:
    return (
        value is NONE
        or type(value) is NamespaceValue
        or issubclass(real_class(value) or object, type | types.UnionType)
    )


def _folded(symbol: str, run: Callable[..., Any], operands: Sequence[Value]) -> Value:
    try:
        return abstract(run(*map(concrete, operands)))
    except TypeError:
        raise unsupported(symbol, *operands) from None


def _expand(op: Primitive, dunder: str, context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    """The operator on tracked values: the user's special methods, then containers."""
    contents = [context.load(arg.type) for arg in args]
    if dunder == "mod" and scalar_kind(contents[0]) is str:
        return (yield from context.apply(BY_KEY["str.__mod__"], args))
    if any(map(is_foreign_array, contents)):
        return (yield from context.apply(_of_dialect(op, dunder, contents), args))
    if found := _special_operator(context, dunder, args):
        return (yield from _call_special(context, *found))
    kinds, compares = set(map(type, contents)), dunder in ("eq", "ne")
    if dunder in _MIRRORED:  # containers and dataclasses compare what they hold
        yield from may_call_methods(context, [arg.type for arg in args], COMPARING)
    if ANY in contents or Instance in kinds:
        plain = ANY not in contents and Array not in kinds
        if compares and plain and not any(special_method(context, arg.type, "__eq__") for arg in args):
            return context.residualize(op, args, BOOL)
        raise Unknown(f"{op.name} of an object")
    repeats = dunder == "mul" and any(size_of(each) is not None for each in contents)
    if compares or (Array in kinds and not repeats):  # these look into the items, where the others move them
        contents = [context.export(arg.type) for arg in args]
    if (value := context.infer(op, contents, ())[0] if Array in kinds else op.result_type(*contents)) is ANY:
        raise Unknown(f"{op.name} of an object")
    return context.emit(op, args, context.materialise(value))


def _of_dialect(op: Primitive, dunder: str, operands: Sequence[Value]) -> Primitive:
    """Python asks the left operand first, and a number declines. A dialect says nothing of another's arrays.

    The rule of a described one gets the operands as they are written, and judges them itself.
    """
    if rule := next(each for each in operands if type(each) is Tensor).dialect.members.get(f"__{dunder}__"):
        return rule  # type: ignore[no-any-return]
    first, *others = (each for each in operands if scalar_kind(each) not in (bool, int, float, complex))
    dialects = {each.dialect if type(each) is Tensor else None for each in others}
    if type(first) is Tensor and op in first.dialect.ops and dialects <= {first.dialect}:
        return first.dialect.ops[op]
    raise Unknown(f"{op.name} of {' and '.join(map(describe, operands))} is not described")


def _call_special(context: RuleContext, function: Node, args: Sequence[Node]) -> Step[Node]:
    """If the method may decline, which other one Python tries next is left to run time."""
    with drafting(context) as tried:
        result = yield from context.call(function, args)
    if Const(NotImplemented) in members(result.type):
        raise Unknown("a special method may return NotImplemented")
    keep_draft(context, tried)
    return result


def _special_operator(context: RuleContext, dunder: str, args: Sequence[Node]) -> tuple[Node, Sequence[Node]] | None:
    """The user's method that Python tries first, with its operands."""
    direct = special_method(context, args[0].type, f"__{dunder}__")
    left, right = (context.load(arg.type) for arg in (args[0], args[-1]))
    own, other = class_of(left), class_of(right)
    if len(args) == 1:
        return (direct, args) if direct else None
    if own and right is ANY and own.may_have_subclasses(context):
        raise Unknown("the right operand may be of a subclass, which goes first")
    name = f"__{_MIRRORED.get(dunder, 'r' + dunder)}__"
    mirrored = special_method(context, args[1].type, name) if own is not other or dunder in _MIRRORED else None
    if mirrored and not (direct or _declines(left, dunder)):
        raise Unknown(f"the left operand may handle __{dunder}__ itself")
    if mirrored and direct and other and own in other.mro[1:]:  # a subclass goes first, if it differs
        direct = None if dunder in _MIRRORED or mirrored is not special_method(context, args[0].type, name) else direct
    return (direct, args) if direct else (mirrored, args[::-1]) if mirrored else None


def _declines(left: Value, dunder: str) -> bool:
    """Whether the left operand, which has no method of the user's for it, leaves the operator to an instance."""
    if type(left) is Instance:
        return dunder != "ne"  # the default `__ne__` calls the instance's `__eq__`
    return bool(class_of(left)) or real_class(left) in _PLAIN or is_plain_function(left)


def _effects(arguments: ArgumentTypes) -> Effects:
    operands = arguments.values
    if scalar_kind(operands[0]) is str and not scalar_kind(operands[-1]):  # `%`, which may show an array
        return BY_KEY["str.__mod__"].effects(arguments)  # type: ignore[operator]
    holds = any(isinstance(member, Items | Many | Record | Table) for value in operands for member in members(value))
    return _HOLDS_ITEMS if holds and not any(type(value) is Array for value in operands) else PURE


def _may_fail(symbol: str, operands: Sequence[Value]) -> bool:
    if all(map(scalar_kind, operands)):
        return scalar_may_fail(symbol, list(operands))
    if symbol == "%" and str in map(scalar_kind, members(operands[0])):
        return True
    if any(type(operand) is Array for operand in operands):
        return operator_may_fail(symbol, operands)
    return unless_named(operands) or symbol in COMPARISONS


def _own_traits(dunder: str) -> set[Trait]:
    return {Trait.OPERATOR, Trait.CONTAINER} if dunder in ("add", "mul", "or") else {Trait.OPERATOR}


def _declare(symbol: str, dunder: str, name: str) -> Primitive:
    run = getattr(operator, f"__{dunder}__")
    op = Primitive(name, f"operator.{dunder}", run, functools.partial(_infer, symbol, run), splits=(0, 1))
    op.elaborate, op.raises = functools.partial(_expand, op, dunder), functools.partial(_may_fail, symbol)
    ufunc = BY_KEY[f"numpy.{name}"]
    op.effects, op.spelling, op.gradient = _effects, Operator(symbol), ufunc.gradient
    op.synonym, op.traits = as_synonym(symbol, ufunc), ufunc.traits - {Trait.ARRAY_LIKES} | _own_traits(dunder)
    return register(op, run)


BINARY = {symbol: _declare(symbol, *names) for symbol, names in _BINARY.items()}
UNARY = {symbol: _declare(symbol, *names) for symbol, names in _UNARY.items()}
BINARY["**"].refine = real_power
for _symbol in COMPARISONS:
    BINARY[_symbol].mirror = BINARY[_symbol.translate(str.maketrans("<>", "><"))]


def _expand_in_place(symbol: str, context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    target, operand = args
    op, contents = IN_PLACE[symbol], context.load(target.type)
    if function := special_method(context, target.type, f"__i{_BINARY[symbol][0]}__"):
        return (yield from _call_special(context, function, args))
    if type(contents) is Array and not contents.scalar:
        other = context.export(operand.type)
        check_not_foreign(other)
        if contents.scalar is False:
            return context.emit(op, args, in_place(symbol, contents, other))
        rebound = array_operator(symbol, contents, other)
        return context.residualize(
            op, args, rebound if type(rebound) is Array and rebound.shape is None else join(contents, rebound)
        )
    if type(contents) is Tensor and hasattr(contents.dialect.array_class, f"__i{_BINARY[symbol][0]}__"):
        raise Unknown(f"{symbol}= on {describe(contents)} is not described")
    if contents is ANY or type(contents) is Opaque:  # such as a Counter, which changes in place
        raise Unknown(f"{symbol}= on an unknown value")
    if not contents.mutable or type(contents) is Instance:
        return (yield from context.apply(BINARY[symbol], args))
    # The operand's reflected method goes before a list's own: `items += array` gives an array.
    if operand.type is ANY or special_method(context, operand.type, f"__r{_BINARY[symbol][0]}__"):
        raise Unknown(f"{symbol}= with an object that may handle it")
    if symbol == "+" and real_class(contents) is list and type(operand.type) is not Array:
        yield from context.apply(BY_KEY["list.extend"], args)
        return target
    if symbol == "|" and real_class(contents) is dict:  # unlike `|`, it takes whatever `update` does
        yield from context.apply(BY_KEY["dict.update"], args)
        return target
    changed = yield from context.apply_values(BINARY[symbol], target.type, operand.type)
    if real_class(context.load(changed)) is not real_class(contents):
        raise Unknown(f"{symbol}= on {describe(contents)}")
    context.write(target.type, context.load(changed))
    return context.residualize(op, args, target.type)


def _declare_in_place(symbol: str, dunder: str, name: str) -> Primitive:
    run = getattr(operator, f"__i{dunder}__")
    expand, written = functools.partial(_expand_in_place, symbol), Operator(symbol + "=")
    op = Primitive(f"{name}_in_place", f"operator.i{dunder}", run, elaborate=expand, splits=(0, 1), spelling=written)
    op.effects, op.raises = Effects(writes=(0,), aliases=(0,)), BINARY[symbol].raises
    op.like, op.traits = (
        BINARY[symbol],
        {Trait.IN_PLACE, *_own_traits(dunder), *BINARY[symbol].traits & {Trait.CONTRACTION}},
    )
    return register(op, run)


IN_PLACE = {symbol: _declare_in_place(symbol, *names) for symbol, names in _BINARY.items() if symbol not in COMPARISONS}
