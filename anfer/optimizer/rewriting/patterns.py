"""Patterns: what an expression builds when its variables stand for any node, and how they print."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from attrs import define

from anfer.analysis.terms import Operand, with_in_place_operators
from anfer.ir import core
from anfer.ir.errors import refusal
from anfer.ir.graph import Node, reachable
from anfer.ir.language import OPS
from anfer.ir.primitive import Primitive
from anfer.ir.schema import split_keywords
from anfer.ir.spelling import Attribute, Method, Operator, Syntax
from anfer.ir.traits import Trait

if TYPE_CHECKING:
    from attrs import define as record
else:
    record = define(eq=False, repr=False)


@with_in_place_operators
class Pattern(Operand):
    __slots__ = ()

    def __anfer_apply__(self, primitive: Primitive, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Pattern:
        return application(primitive, args, kwargs)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        member = OPS.array_member(name) or OPS.dialect_member(name)
        if member is not None and type(member.spelling) is Method:
            return lambda *args, **kwargs: application(member, (self, *args), kwargs)
        return application(member, (self,), {}) if member else application(core.attribute, (self, name), {})

    def __bool__(self) -> bool:
        raise refusal("rule", "a pattern has no truth value; put conditions in `where`, and choices in `either`")

    def __array__(self, *args: Any, **kwargs: Any) -> Any:
        raise refusal("rule", "NumPy asks for a pattern's elements; for a function that converts, write `call(f, x)`")

    def __iter__(self) -> Iterator[Any]:
        raise refusal("rule", "a pattern cannot be unpacked; index it, or use `outputs(pattern, count)`")

    def __repr__(self) -> str:
        return show_pattern(self)


# Fields start with an underscore, which leaves every other attribute to be matched.


@record
class Anything(Pattern):
    pass


@record
class Literal(Pattern):
    """A constant: `_value` itself, or within a tolerance of it. `ANY_CONSTANT` stands for all."""

    _value: Any
    _tolerance: tuple[float, float] | None = None  # relative, absolute


@record
class Rest(Pattern):
    """The remaining positional operands."""

    _name: str | None


@record
class Either(Pattern):
    _options: tuple[Pattern, ...]
    _labels: tuple[Any, ...]
    _tag: str | None


@record
class Wrapper(Pattern):
    _inner: Pattern


@record
class Named(Wrapper):
    _name: str


@record
class Guarded(Wrapper):
    _test: Callable[[Node], bool]
    _text: str


@record
class Optional(Wrapper):
    pass


@record
class Shared(Wrapper):
    """The node may have users outside the match."""


@record
class Compound(Pattern):
    """Matches a node by its parts. `_keywords` names the last of them."""

    _head: Any
    _parts: tuple[Pattern, ...]
    _keywords: tuple[str, ...] = ()
    _extras: bool = False  # the node may have other operands too


class Application(Compound):
    """The head is a primitive."""

    __slots__ = ()


class Call(Compound):
    """The head is a user's function."""

    __slots__ = ()


class Display(Compound):
    """A tuple, list or slice, by its items. The head is the classes that it may have."""

    __slots__ = ()


class Fields(Compound):
    """An instance of the head, with a part for some of its attributes."""

    __slots__ = ()


ANY_CONSTANT = object()
_DEPTH_SHOWN = 12


def application(primitive: Primitive, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Application:
    # A function takes a list as it takes a tuple, but an operator or a subscript tells them apart.
    loose = Trait.OPERATOR not in primitive.traits and primitive.abstract_eval is not None
    return Application(primitive, tuple([as_pattern(arg, loose) for arg in (*args, *kwargs.values())]), tuple(kwargs))


def as_pattern(value: Any, loose: bool = False) -> Pattern:
    if isinstance(value, Pattern):
        return value
    if type(value) is slice:
        return Display((slice,), tuple(map(as_pattern, (value.start, value.stop, value.step))))
    if type(value) in (tuple, list):
        kinds = (type(value), tuple, list) if loose else (type(value),)
        return Display(kinds, tuple([as_pattern(item, loose) for item in value]))
    return Literal(value)


def children(pattern: Pattern) -> tuple[Pattern, ...]:
    if isinstance(pattern, Compound):
        return pattern._parts
    return (pattern._inner,) if isinstance(pattern, Wrapper) else pattern._options if type(pattern) is Either else ()


def within(*roots: Pattern) -> list[Pattern]:
    """Each distinct pattern in these, outermost first."""
    return reachable(roots, children)


def captured_name(pattern: Pattern) -> str | None:
    return pattern._name if isinstance(pattern, Named | Rest) else pattern._tag if type(pattern) is Either else None


def heads(pattern: Pattern) -> list[Pattern]:
    """The patterns that the node itself must match, one for each alternative."""
    if isinstance(pattern, Wrapper | Either):
        return [head for child in children(pattern) for head in heads(child)]
    return [pattern]


def is_operation(pattern: Pattern) -> bool:
    """Whether only an application or a call can match it."""
    return all(isinstance(head, Application | Call) for head in heads(pattern))


# As text.


def show_pattern(pattern: Pattern, depth: int = _DEPTH_SHOWN) -> str:
    def show(part: Pattern) -> str:
        return show_pattern(part, depth - 1) if depth > 0 or not isinstance(part, Compound) else "..."

    match pattern:
        case Named(inner, name):
            return name if type(inner) is Anything else f"var({name!r}, {show(inner)})"
        case Guarded(inner, _, text):
            return f"guard({show(inner)}, {text})"
        case Wrapper(inner):
            return f"{type(pattern).__name__.lower()}({show(inner)})"
        case Rest(name):
            return f"*{name or '_'}"
        case Literal(value, None):
            return "constant()" if value is ANY_CONSTANT else getattr(value, "__name__", None) or repr(value)
        case Literal(value, (relative, absolute)):
            return f"constant({value!r}, rtol={relative}, atol={absolute})"
        case Either((called, _), ("call", "body"), None):  # how a user's function is traced
            return show_pattern(called, depth)
        case Either(options, labels, tag):
            listed = [show(o) if type(label) is int else f"{label}={show(o)}" for label, o in zip(labels, options)]
            return f"either({', '.join(listed + [f'tag={tag!r}'] * bool(tag))})"
        case Compound(_, parts):
            text = _show_compound(pattern, [show(part) for part in parts])
            return f"with_extras({text})" if pattern._extras else text
    return "_"


def _show_compound(pattern: Compound, parts: list[str]) -> str:
    head, (positional, named) = pattern._head, split_keywords(parts, pattern._keywords)
    listed = [*positional, *[f"{name}={part}" for name, part in named.items()]]
    if type(pattern) is Display:
        if head[0] is slice:
            return ":".join("" if part == "None" else part for part in parts).removesuffix(":")
        return f"[{', '.join(parts)}]" if head[0] is list else f"({', '.join(parts)}{',' * (len(parts) == 1)})"
    if type(pattern) is Fields:
        return f"instance({', '.join([head.__name__, *listed])})"
    if type(pattern) is not Application:
        return f"{head.__qualname__.rpartition('<locals>.')[2]}({', '.join(listed)})"
    operands = [f"({text})" if _is_operator(part) else text for part, text in zip(pattern._parts, parts)]
    if head is core.attribute:
        return f"{operands[0]}.{pattern._parts[1]._value}"
    match head.spelling:
        case Operator(symbol):
            return f" {symbol} ".join(operands) if len(parts) == 2 else symbol + operands[0]
        case Attribute(name):
            return f"{operands[0]}.{name}"
        case Method(name):
            return f"{operands[0]}.{name}({', '.join(listed[1:])})"
    if head.spelling == Syntax("getitem"):
        bare = type(pattern._parts[1]) is Display and parts[1].startswith("(")
        return f"{operands[0]}[{parts[1][1:-1] if bare else parts[1]}]"
    return f"{head.name}({', '.join(listed)})"


def _is_operator(pattern: Pattern) -> bool:
    return type(pattern) is Application and type(pattern._head.spelling) is Operator
