"""Rules, and what one knows when it has matched."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import Any, ClassVar

from attrs import Factory, define

from anfer.analysis.lattice.values import Value
from anfer.ir import core
from anfer.ir.errors import refusal
from anfer.ir.graph import Apply, Graph
from anfer.ir.regions import without_assumptions
from anfer.ir.source import Span
from anfer.optimizer.rewriting.captures import SYNTHESIZED, RuleTracer
from anfer.optimizer.rewriting.matcher import ROOT, Matcher, Registers
from anfer.optimizer.rewriting.patterns import Compound, Pattern, captured_name, within
from anfer.optimizer.rewriting.tracing import as_function, as_op, trace_pattern, with_names

Action = Callable[["Match", RuleTracer], Any]


class Rule:
    """Where `pattern` matches and `where` holds, compute `replacement` instead.

    Both take captures by name, and may also take `match` and `context`. A replacement declines by giving None.
    `shared` lets the matched nodes have other users, and `commute` lets `a + b` match `b + a`.
    """

    strict: ClassVar[bool] = False  # it gives way, silently, wherever a result's layout or type might differ
    identical: ClassVar[bool] = False  # the replacement is the very object, so nothing need be checked

    screen: Callable[[Apply], bool] | None = None  # a quick test of the root, made before any matching

    def __init__(
        self,
        pattern: Any,
        replacement: Any = None,
        where: Callable[..., object] | None = None,
        *,
        name: str | None = None,
        shared: bool = False,
        commute: bool = True,
    ) -> None:
        self._made_from: Any = (pattern, replacement, where), {"name": name, "shared": shared, "commute": commute}
        function = as_function(pattern)
        self.patterns: Sequence[Pattern]
        self.patterns, self.inputs = trace_pattern(function)
        parts = within(*self.patterns)
        self.captures = list(dict.fromkeys(filter(None, map(captured_name, parts))))
        self.depth = sum(isinstance(part, Compound) for part in parts)  # no match reaches further down
        self.shared, self.commute = shared or self.identical, commute
        own = "<lambda>" if isinstance(function, Pattern) else getattr(function, "__name__", "<lambda>")
        self._name = name or (None if own == "<lambda>" else own)
        self.replacement = None if replacement is None else self._action(as_function(replacement), "replacement")
        self.where = None if where is None else self._action(where, "guard")
        if len(self.patterns) > 1:
            self.matcher  # noqa: B018  (compiling checks that the outputs are connected)

    def __reduce__(self) -> tuple[Any, ...]:
        args, options = self._made_from
        return partial(type(self), **options), args

    @cached_property
    def name(self) -> str:
        return self._name or self._shown()

    def _shown(self) -> str:
        return ", ".join(map(repr, self.patterns))

    def __repr__(self) -> str:
        return f"Rule({self._name}: {self._shown()})" if self._name else f"Rule({self._shown()})"

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.patterns, self.commute)

    def fits_as_written(self, node: Apply) -> bool:
        """A rule that turns one spelling into another must not take its own result for more work."""
        return self._literal_matcher.attempt(node, lambda registers: True)

    @cached_property
    def _literal_matcher(self) -> Matcher:
        return Matcher(self.patterns, self.commute, by_meaning=False)

    def _action(self, function: Any, role: str) -> Action:
        """Parameters are captures by name. If none is, they stand for the pattern's parameters in order."""
        if not callable(function) or isinstance(function, Pattern):
            raise refusal("rule", f"the {role} of `{self.name}` must be a function, not {type(function).__name__}")
        try:
            signature = inspect.signature(function)
        except ValueError:
            signature = inspect.Signature()
        function = with_names(function, as_op)
        listed, known = list(signature.parameters.values()), {*self.captures, *self.inputs, "match", "context"}
        wanted = [p for p in listed if p.kind is not p.VAR_KEYWORD and (p.default is p.empty or p.name in known)]
        names = [p.name for p in wanted]
        strangers = [name for name in names if name not in known]
        in_place = all(name not in known or [name] == self.inputs[at : at + 1] for at, name in enumerate(names))
        if (strangers or not listed) and in_place and not inspect.isroutine(function):  # a ufunc or a primitive
            return _by_position(function, self.inputs)
        if strangers and (len(names) != len(self.inputs) or strangers != names):
            problem = f"takes {strangers[0]!r}, but the pattern captures {', '.join(self.captures) or 'nothing'}"
            raise refusal("rule", f"the {role} of `{self.name}` {problem}")
        names = self.inputs if strangers else names
        if wanted == listed[: len(wanted)] and all(p.kind <= p.POSITIONAL_OR_KEYWORD for p in wanted):
            return _by_position(function, names)

        def act(match: Match, tracer: RuleTracer) -> Any:
            bound = signature.bind_partial()
            bound.arguments.update({p.name: match.shown(name, tracer) for p, name in zip(wanted, names)})
            return function(*bound.args, **bound.kwargs)

        return act


def _by_position(function: Callable[..., Any], names: Sequence[str]) -> Action:
    def act(match: Match, tracer: RuleTracer) -> Any:
        args = []
        for name in names:
            args.append(match.shown(name, tracer))
        return function(*args)

    return act


class StandardRule(Rule):
    strict = True

    def __init__(self, *args: Any, screen: Callable[[Apply], bool] | None = None, **options: Any) -> None:
        super().__init__(*args, **options)
        self.screen = screen


class Identity(StandardRule):
    """A rule that takes apart an immutable value where it was built. It may look across regions and writes."""

    identical = True


@define(eq=False, repr=False)
class Context:
    """Where a match is. `notes` is the rules' own, and lasts for one run."""

    function: Graph
    notes: dict[Any, Any] = Factory(dict)


@define(eq=False, repr=False)
class Match:
    rule: Rule
    registers: Registers
    context: Context

    @property
    def root(self) -> Apply:
        return self.registers[ROOT]  # type: ignore[no-any-return]

    @property
    def roots(self) -> list[Apply]:
        places = self.rule.matcher.roots
        return [self.registers[ROOT]] if len(places) == 1 else [self.registers[at] for at in places]

    @property
    def nodes(self) -> list[Apply]:
        """The applications that the pattern covers, from the root down."""
        return list(self.covered(self.rule.matcher.consumed))

    def covered(self, registers: Iterable[int]) -> dict[Apply, None]:
        found: dict[Apply, None] = {}
        for at in registers:
            node = self.registers[at]
            if type(node) is Apply and node.primitive is core.assume:
                node = without_assumptions(node)
            if type(node) is Apply and node.graph is not SYNTHESIZED:
                found[node] = None
        return found

    @property
    def span(self) -> Span:
        return self.root.span

    @property
    def type(self) -> Value:
        return self.root.type

    def __getitem__(self, name: str) -> Any:
        """A captured node, a list of them, or a tag. None if its part of the pattern was not used."""
        try:
            return self.registers[self.rule.matcher.names[name]]
        except KeyError:
            raise refusal("rule", f"`{self.rule.name}` captures nothing named {name!r}") from None

    def shown(self, name: str, tracer: RuleTracer) -> Any:
        if (register := self.rule.matcher.names.get(name)) is not None:
            return tracer.show(self.registers[register])
        return self if name == "match" else self.context if name == "context" else None

    def __repr__(self) -> str:
        return f"Match({self.rule.name} at {self.span})"


def as_rules(given: Any) -> list[Rule]:
    """A rule, a pass in class form, or any nesting of them in iterables."""
    if isinstance(given, Rule):
        return [given]
    if hasattr(given, "__anfer_rules__"):
        return (given() if isinstance(given, type) else given).__anfer_rules__()  # type: ignore[no-any-return]
    if isinstance(given, str | Pattern) or not isinstance(given, Iterable):
        raise refusal("rule", f"a Rule or a Pass is needed, not {type(given).__name__}")
    return [rule for each in given for rule in as_rules(each)]
