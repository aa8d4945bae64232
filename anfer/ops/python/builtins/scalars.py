"""The builtins that make or take numbers, and `len`."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from anfer.analysis import rules
from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.functions import Function
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import (
    ANY,
    COMPLEX,
    FALSE,
    FLOAT,
    INT,
    NONE,
    STR,
    Array,
    Const,
    Items,
    Many,
    Opaque,
    Record,
    Symbolic,
    Table,
    Tensor,
    Value,
    boolean,
    integer,
    is_constant,
    members,
    scalar_kind,
    size_of,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir import core
from anfer.ir.graph import Node
from anfer.ir.primitive import BY_KEY, WORLD, Gradient, Primitive, always, never
from anfer.ir.spelling import Function as Call
from anfer.ir.traits import Trait
from anfer.ops.array.shapes import range_length
from anfer.ops.declare import differentiates, function, method, primitive
from anfer.ops.numpy.common.operands import give_up_on_objects, may_be_any_object
from anfer.ops.numpy.pointwise.operators import array_operator, as_synonym
from anfer.ops.python.evaluation import are_small, evaluate, unless_folded, unless_real
from anfer.ops.python.objects.attributes import special_method
from anfer.ops.python.objects.classes import class_of
from anfer.ops.python.protocols.callbacks import CONVERTING, check_hashable, honours
from anfer.ops.python.protocols.iteration import ITEMS, ITERATORS, KEYS, VALUES, elements
from anfer.ops.python.protocols.operators import BINARY

FLAT = Gradient(constant=True)


def folding(run: Callable[..., Any], result: Value, grows: bool = False) -> Callable[..., Value]:
    """The rule of a function with one type of result. `grows` says that a large integer makes it costly."""

    def rule(*operands: Value, **named: Value) -> Value:
        if grows and not are_small(*operands, *named.values()):
            return result
        return evaluate(f"{run.__name__}()", run, operands, named) or result

    return rule


def declare_folding(run: Any, result: Value, grows: bool = False, **fields: Any) -> Primitive:
    fields = {"raises": unless_folded, **fields}
    return honours(function(run, **fields)(folding(run, result, grows)), CONVERTING)


def _as_python(value: Value) -> Value:
    return value.known if type(value) is Array and value.known is not None else value


def _is_integer(operands: Sequence[Value]) -> bool:
    return len(operands) == 1 and size_of(operands[0]) is not None


@function(
    int,
    raises=lambda operands: not _is_integer(operands) and unless_folded(operands),
    gradient=FLAT,
    traits={Trait.REARRANGES},
)
def int_(*operands: Value, **named: Value) -> Value:
    if not named and len(operands) == 1 and (size := size_of(operands[0])) is not None:
        return integer(size)
    return evaluate("int()", int, [*map(_as_python, operands)], named) or INT


@function(float, raises=unless_real, traits={Trait.REARRANGES})
def float_(x: Value = FALSE, /) -> Value:
    return evaluate("float()", float, [_as_python(x)]) or FLOAT


@differentiates(float_, broadcasts=True)
def _(g: Any, out: Any, x: Any) -> Any:
    return g


honours(int_, CONVERTING)
honours(float_, CONVERTING)
declare_folding(complex, COMPLEX)
declare_folding(ord, INT)
for _text in (chr, bin, hex, oct):
    declare_folding(_text, STR)
for _owner, _name, _result in [
    (int, "bit_length", INT),
    (int, "bit_count", INT),
    (float, "is_integer", boolean(None)),
    (float, "hex", STR),
    (complex, "conjugate", COMPLEX),
]:
    method(_owner, _name, raises=never)(folding(getattr(_owner, _name), _result))


@function(
    bool, kind="stateful_eval", raises=lambda operands: bool(operands) and core.truth.raises(operands), gradient=FLAT
)
def bool_(context: RuleContext, x: Value = FALSE, /) -> Step[Value]:
    return boolean((yield from context.truth(x)))


def _by_special_method(
    op: Primitive, name: str, context: RuleContext, args: Sequence[Node], keywords: Keywords
) -> Step[Node]:
    if args and not keywords and (found := special_method(context, args[0].type, name)):
        return (yield from context.call(found, args))
    give_up_on_objects(*[arg.type for arg in args])
    value, _ = rules.infer(op, [context.export(arg.type) for arg in args], keywords)
    if value is ANY:
        raise Unknown(f"{op.name}() of an object")
    return context.residualize(op, args, value, keywords)


def _abs_may_fail(operands: Sequence[Value]) -> bool:
    return not all(type(x) is Array or scalar_kind(x) in (bool, int, float) for x in members(operands[0]))


@function(abs, name="absolute", raises=_abs_may_fail, gradient=BY_KEY["numpy.absolute"].gradient)
def abs_(x: Value, /) -> Value:
    if type(x) is Array:
        return array_operator("abs", x)
    if type(x) is Symbolic:
        return integer(sizes.maximum(x.size, -x.size))
    kind = scalar_kind(x)
    return evaluate("abs()", abs, [x]) or (INT if kind in (bool, int) else FLOAT if kind else ANY)


@function(round, raises=unless_folded, gradient=FLAT)
def round_(number: Value, ndigits: Value = NONE) -> Value:
    if are_small(ndigits) and (folded := evaluate("round()", round, [number, ndigits])):
        return folded
    if ndigits is ANY or may_be_any_object(number) or not (type(number) is Array or scalar_kind(number)):
        return ANY
    if ndigits is NONE:
        return INT if (size := size_of(number)) is None else integer(size)
    if isinstance(number, Array):
        return Array(number.dtype, (), True)
    return FLOAT if scalar_kind(number) is float else INT


abs_.elaborate = functools.partial(_by_special_method, abs_, "__abs__")
round_.elaborate = functools.partial(_by_special_method, round_, "__round__")


@function(pow, kind="elaborate", splits=(), raises=always, like=BY_KEY["numpy.power"])
def pow_(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    types = [arg.type for arg in args]
    if len(args) == 2 and not keywords:
        return (yield from context.apply(BINARY["**"], args))
    if keywords or not all(scalar_kind(value) in (bool, int) for value in types):
        raise Unknown("this form of pow() is not modelled")
    return context.emit(pow_, args, evaluate("pow()", pow, types) or INT)


@function(divmod, kind="elaborate", splits=(), raises=always)
def divmod_(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    numbers = [x for arg in args for x in members(arg.type)]
    if len(args) != 2 or not all(type(x) is Array or scalar_kind(x) in (bool, int, float) for x in numbers):
        raise Unknown("divmod() of these operands")
    quotient = yield from context.apply(BINARY["//"], args)
    remainder = yield from context.apply(BINARY["%"], args)
    return (yield from context.apply(core.make_tuple, [quotient, remainder]))


def _length(value: Value) -> Size:
    match value:
        case Array(_, shape) if shape != () or may_be_any_object(value):
            return shape[0] if shape else UNKNOWN
        case Tensor(_, (first, *_)):
            return first
        case Items(_, items) | Record(items) | Const(str(items) | bytes(items)):
            return len(items)
        case Many(_, _, length):
            return length
        case Opaque(kind, fields) if kind is range:
            return range_length(*[UNKNOWN if (size := size_of(bound)) is None else size for bound in fields])
    number = scalar_kind(value) in (bool, int, float, complex) or type(value) is Array
    if number or value is NONE or isinstance(value, Function) or (type(value) is Opaque and value.kind in ITERATORS):
        raise Fault(TypeError, "none" if value is NONE else "type", f"{describe(value)} has no length")
    return UNKNOWN


def _may_lack_length(operands: Sequence[Value]) -> bool:
    return not all(
        isinstance(x, Items | Many | Record | Table) or scalar_kind(x) is str or (type(x) is Array and x.shape)
        for x in members(operands[0])
    )


@function(len, raises=_may_lack_length, gradient=FLAT, traits={Trait.MEASURES})
def len_(obj: Value, /) -> Value:
    return integer(_length(obj))


@primitive(
    "len",
    "container_len",
    len,
    Call("builtins", "len"),
    kind="stateful_eval",
    inert=True,
    raises=never,
    gradient=FLAT,
    traits={Trait.MEASURES},
)
def _container_length(context: RuleContext, container: Value, /) -> Value:
    """The length of a builtin container, which does not look at the items."""
    return integer(elements(context, container).length)


@len_.elaboration
def _(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    if len(args) != 1 or keywords:
        raise Fault(TypeError, "arity", "len() takes one argument")
    owner = args[0].type
    contents = context.load(owner)
    if found := special_method(context, owner, "__len__"):
        size = size_of((yield from context.call_values(found.type, owner)))
        return context.residualize(len_, args, integer(UNKNOWN if size is None else size))
    if isinstance(contents, Items | Many | Record | Table) or getattr(contents, "kind", None) in (KEYS, VALUES, ITEMS):
        return (yield from context.apply(_container_length, args))
    if cls := class_of(contents):
        raise Fault(TypeError, "type", f"{cls.name} has no length")
    return context.residualize(len_, args, integer(_length(contents)))


@function(
    id,
    kind="stateful_eval",
    splits=(),
    effects=WORLD,
    raises=never,
    gradient=FLAT,
    tests_identity=lambda operands: not is_constant(operands[0]),
)
def id_(context: RuleContext, obj: Value, /) -> Value:
    return INT


@function(hash, kind="stateful_eval", raises=always, gradient=FLAT)
def hash_(context: RuleContext, obj: Value, /) -> Step[Value]:
    yield from check_hashable(context, obj)
    return INT


abs_.synonym = as_synonym("abs", BY_KEY["numpy.absolute"])
