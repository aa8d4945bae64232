"""Patterns and nodes as text."""

from anfer.ir import core
from anfer.ir.callgraph import callee_of
from anfer.ir.graph import Apply, Constant, Node
from anfer.ir.schema import split_keywords
from anfer.ir.spelling import Attribute, Method, Operator, Syntax
from anfer.optimizer.rewriting.patterns import (
    ANY_CONSTANT,
    Anything,
    Application,
    Compound,
    Display,
    Either,
    Fields,
    Guarded,
    Literal,
    Named,
    Pattern,
    Rest,
    Wrapper,
)

_DEPTH_SHOWN = 12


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
            text = _compound(pattern, [show(part) for part in parts])
            return f"with_extras({text})" if pattern._extras else text
    return "_"


def _compound(pattern: Compound, parts: list[str]) -> str:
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


def show_node(node: Node) -> str:
    if type(node) is Constant:
        return f"the constant {node.name or node.type}"
    if type(node) is not Apply:
        return f"{node.name or 'a value'} of type {node.type}"
    callee = callee_of(node)
    primitive, args, keywords = node.as_written()
    positional, named = split_keywords(args[bool(callee) :], keywords)
    listed = [*[str(arg.type) for arg in positional], *[f"{name}={arg.type}" for name, arg in named.items()]]
    return f"{callee.name if callee else primitive.name}({', '.join(listed)})"
