"""Matching without rewriting, and saying why a rule did not apply."""

from collections.abc import Iterator
from typing import Any

from attrs import frozen

from anfer import limits
from anfer.ir.callgraph import CallGraph, callee_of
from anfer.ir.errors import AnferError, Diagnostic
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.schema import split_keywords
from anfer.ir.source import NOWHERE, Span
from anfer.jobs import working
from anfer.optimizer.dataflow.effects import ProgramEffects
from anfer.optimizer.dataflow.memory import Memory
from anfer.optimizer.editing import Editor
from anfer.optimizer.rewriting.driver import Index, graph_of
from anfer.optimizer.rewriting.matcher import Matcher, Registers
from anfer.optimizer.rewriting.obstacles import MatchSite, Obstacle
from anfer.optimizer.rewriting.patterns import Guarded, Named, Pattern, show_pattern
from anfer.optimizer.rewriting.replacing import admit, plan
from anfer.optimizer.rewriting.rules import Context, Match, Rule, as_rules


def _rules(given: Any) -> list[Rule]:
    is_pattern = isinstance(given, Pattern | Graph) or (callable(given) and not isinstance(given, type))
    return [Rule(given)] if is_pattern else as_rules(given)


def _candidates(rules: list[Rule], entry: Graph) -> Iterator[tuple[Rule, Apply, Context, Editor, Memory]]:
    effects = ProgramEffects(entry)
    editor, indexes = Editor(effects), [(rule, Index([rule])) for rule in rules]
    for function in reversed(CallGraph(entry).functions):
        memory, context = Memory(function, effects), Context(function)
        for node in memory.nodes:
            for rule, index in indexes:
                if index[node.primitive]:
                    yield rule, node, context, editor, memory


def matches(rule: Any, program: Any) -> list[Match]:
    """Every match of a rule or a bare pattern, at most one for each rule and root. The program stays as it is."""
    with working():
        found = [_first_match(*candidate) for candidate in _candidates(_rules(rule), graph_of(program))]
    return [match for match in found if match is not None]


def _first_match(rule: Rule, node: Apply, context: Context, editor: Editor, memory: Memory) -> Match | None:
    found: list[Match] = []

    def accept(registers: Registers) -> bool:
        found.append(match := Match(rule, list(registers), context))
        return _obstacle_to(match, editor, memory) is None

    return found[-1] if rule.matcher.attempt(node, accept) else None


def _obstacle_to(match: Match, editor: Editor, memory: Memory) -> Obstacle | None:
    return admit(match, MatchSite(match, editor, memory))


@frozen
class Miss:
    """How far a rule got from one root. `node` is where it stopped."""

    rule: str
    root: Apply
    node: Node
    reason: str
    passed: int  # tests of the pattern

    @property
    def span(self) -> Span:
        return self.node.span if type(self.node) is Apply and self.node.span is not NOWHERE else self.root.span

    @property
    def line(self) -> int:
        return self.span.line

    def __str__(self) -> str:
        return str(Diagnostic("missed", self.reason, self.span, "note"))


@frozen(repr=False)
class Explanation:
    """Where a rule applies, and the nearest misses first."""

    rule: str
    matches: list[Apply]
    misses: list[Miss]

    def __iter__(self) -> Iterator[Miss]:
        return iter(self.misses)

    def __len__(self) -> int:
        return len(self.misses)

    def __getitem__(self, index: int) -> Miss:
        return self.misses[index]

    def __repr__(self) -> str:
        if not (self.matches or self.misses):
            return f"`{self.rule}` applies nowhere: nothing in the program has the operation at its root"
        places = ", ".join(str(node.span) for node in self.matches[: limits.MISSES_SHOWN])
        head = (
            f"applies at {places}{' and more' * (len(self.matches) > limits.MISSES_SHOWN)}"
            if places
            else "applies nowhere"
        )
        return "\n".join([f"`{self.rule}` {head}", *map(str, self.misses)])


def explain(rule: Any, program: Any, limit: int = limits.MISSES_SHOWN) -> Explanation:
    """The nearest misses of a rule, each with its node, source line and reason. The program stays as it is."""
    rules = _rules(rule)
    probes = {each: _Probe(each) for each in rules}
    with working():
        outcomes = [
            (node, probes[each].attempt(node, *rest)) for each, node, *rest in _candidates(rules, graph_of(program))
        ]
    applied = dict.fromkeys(node for node, miss in outcomes if miss is None)
    misses = sorted((miss for node, miss in outcomes if miss and node not in applied), key=lambda miss: -miss.passed)
    return Explanation(", ".join(each.name for each in rules), list(applied), misses[:limit])


class _Probe:
    """A second matcher for a rule, which notes the furthest test that it reaches."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.matcher = Matcher(rule.patterns, rule.commute, self._observe)
        self.furthest: tuple[int, Pattern, Node] | None = None

    def _observe(self, place: int, pattern: Pattern, node: Node) -> None:
        if self.furthest is None or place > self.furthest[0]:
            self.furthest = place, pattern, node

    def attempt(self, root: Apply, context: Any, editor: Any, memory: Any) -> Miss | None:
        rule, obstacles = self.rule, []

        def accept(registers: Registers) -> bool:
            match = Match(rule, registers, context)
            try:
                outcome = plan(match, editor, memory) if rule.replacement else _obstacle_to(match, editor, memory)
            except AnferError as error:
                outcome = Obstacle(error.diagnostics[0].message, root)
            if type(outcome) is Obstacle:
                obstacles.append(outcome)
            return type(outcome) is not Obstacle

        self.furthest = None
        if self.matcher.attempt(root, accept):
            return None
        if obstacles:
            reason, node = obstacles[0]
            return Miss(rule.name, root, node, f"{_show_node(node)} matches, but {reason}", self.matcher.tests + 1)
        assert self.furthest is not None
        place, pattern, node = self.furthest
        return Miss(rule.name, root, node, _reason(pattern, node), place)


def _reason(pattern: Pattern, node: Node) -> str:
    if type(pattern) is Guarded:
        return f"{_show_node(node)} does not meet {pattern._text}"
    if type(pattern) is Named:
        return f"`{pattern._name}` is {_show_node(node)} here, which does not fit the rest of the match"
    return f"expected `{show_pattern(pattern, 2)}`, but found {_show_node(node)}"


def _show_node(node: Node) -> str:
    if type(node) is Constant:
        return f"the constant {node.name or node.type}"
    if type(node) is not Apply:
        return f"{node.name or 'a value'} of type {node.type}"
    callee = callee_of(node)
    primitive, args, keywords = node.as_written()
    positional, named = split_keywords(args[bool(callee) :], keywords)
    listed = [*[str(arg.type) for arg in positional], *[f"{name}={arg.type}" for name, arg in named.items()]]
    return f"{callee.name if callee else primitive.name}({', '.join(listed)})"
