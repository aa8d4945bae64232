"""The programs that a pattern describes, to test its rule on."""

from collections.abc import Sequence
from typing import Any

from anfer.ir import core
from anfer.ir.errors import refusal
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.language import OPS
from anfer.ir.primitive import Primitive
from anfer.ir.source import NOWHERE
from anfer.optimizer.rewriting.patterns import (
    ANY_CONSTANT,
    Anything,
    Application,
    Call,
    Display,
    Either,
    Literal,
    Named,
    Pattern,
    Rest,
    Wrapper,
    heads,
    within,
)
from anfer.optimizer.rewriting.rules import Rule


def example_graphs(rule: Rule, types: Sequence[Any]) -> list[Graph]:
    """Untyped functions of the pattern's free variables. Each option of every `either` is in at least one."""
    parts = within(*rule.patterns)
    free = {part._name: None for part in parts if type(part) is Named and all(map(_is_free, heads(part)))}
    names = [name for name in rule.inputs if name in free] + sorted(free.keys() - set(rule.inputs))
    if len(names) != len(types) or any(type(part) is Rest for part in parts):
        problem = f"`{rule.name}` needs a type for each of {', '.join(names)}" if len(names) != len(types) else ""
        raise refusal("usage", problem or f"`{rule.name}` has a variadic capture, so give a `function` to test it on")
    choices = [part for part in parts if type(part) is Either]
    widest = max([len(choice._options) for choice in choices], default=1)
    return [_Example(rule, names, option).graph for option in range(widest)]


def _is_free(pattern: Pattern) -> bool:
    return type(pattern) is Anything or (type(pattern) is Literal and pattern._value is ANY_CONSTANT)


class _Example:
    def __init__(self, rule: Rule, names: Sequence[str], option: int) -> None:
        self.rule, self.option, self.graph = rule, option, Graph("example")
        self.variables = {name: self.graph.add_parameter(name.replace("[", "").rstrip("]")) for name in names}
        self.built: dict[int, Node] = {}
        outputs = list(map(self.node, rule.patterns))
        self.apply(core.return_, outputs if len(outputs) == 1 else [self.apply(core.make_tuple, outputs)])

    def apply(self, primitive: Primitive, args: list[Node], keywords: tuple[str, ...] = ()) -> Node:
        self.graph.body.append(Apply(primitive, args, keywords, NOWHERE, self.graph))
        return self.graph.body[-1]

    def node(self, pattern: Pattern) -> Node:
        if id(pattern) not in self.built:
            self.built[id(pattern)] = self._build(pattern)
        return self.built[id(pattern)]

    def _build(self, pattern: Pattern) -> Node:
        match pattern:
            case Named(_, name) if name in self.variables:
                return self.variables[name]
            case Wrapper(inner):
                return self.node(inner)
            case Either(options):
                return self.node(options[self.option % len(options)])
            case Literal(value) if value is not ANY_CONSTANT:
                return Constant(value)
            case Display(kinds, parts):
                maker = {tuple: core.make_tuple, list: core.make_list, slice: OPS.make_slice}[kinds[0]]
                return self.apply(maker, list(map(self.node, parts)))
            case Application(primitive, parts, keywords):
                return self.apply(primitive, list(map(self.node, parts)), keywords)
            case Call(function, parts, keywords):
                return self.apply(core.call, [Constant(function), *map(self.node, parts)], keywords)
        raise refusal("usage", f"`{pattern!r}` describes no one value, so give a `function` to test the rule on")
