"""Patterns compiled into chains of closures.

An attempt works on a list of registers. Each step reads the node in one register, and calls the step after it if that
fits; so returning False backtracks, and alternatives share what follows them. The last step calls `registers[ACCEPT]`,
which may still say no.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from attrs import Factory, define

from anfer.analysis.entry import type_of
from anfer.analysis.lattice.values import Items, Symbolic, Value, is_constant
from anfer.analysis.reporting.faults import Fault
from anfer.analysis.world import World
from anfer.ir.errors import refusal
from anfer.ir.graph import Apply, Node
from anfer.ir.regions import without_assumptions
from anfer.ir.traits import Trait
from anfer.optimizer.editing import GONE
from anfer.optimizer.rewriting.literals import literal_test
from anfer.optimizer.rewriting.patterns import (
    ANY_CONSTANT,
    Application,
    Call,
    Compound,
    Display,
    Either,
    Guarded,
    Literal,
    Named,
    Optional,
    Pattern,
    Rest,
    Shared,
    children,
    within,
)
from anfer.optimizer.rewriting.spellings import application_splitter, with_items_gathered
from anfer.optimizer.rewriting.splitting import ABSENT, Split, splitter

Registers = list[Any]
Step = Callable[[Registers], bool]
Link = Callable[[Step], Step]  # makes a step from the one that follows it
Observer = Callable[[int, Pattern, Node], None]  # sees each test before it is made, with its place in the order
ACCEPT, ROOT = 0, 1


@define(eq=False, repr=False)
class Matcher:
    patterns: Sequence[Pattern]
    commute: bool = True
    observer: Observer | None = None
    by_meaning: bool = True  # it also matches other spellings, by their canonical form
    size: int = 2
    names: dict[str, int] = Factory(dict)  # the register of each capture
    roots: list[int] = Factory(list)
    consumed: list[int] = Factory(list)  # the registers of the applications that are matched
    sharable: set[int] = Factory(set)  # ... and of those that may have other users
    tests: int = 0
    run: Step = Factory(lambda: bool)
    _registers: dict[int, int] = Factory(dict)  # by the id of a compound pattern
    _measures: list[tuple[int, Pattern]] = Factory(list)  # registers that may hold just the value of such a pattern
    _always_bound: set[int] = Factory(set)  # `bound` outside every alternative, each of which works on a copy

    def __attrs_post_init__(self) -> None:
        bound = self._always_bound
        self.roots = [ROOT]
        links = self._compile(self.patterns[0], ROOT, bound, 0)
        for pattern in self.patterns[1:]:
            self.roots.append(source := self._allocate())
            links += [self._search(pattern, source, bound), *self._compile(pattern, source, bound, 0)]
        self.run = _chain(links, self._check_measures if self._measures else lambda r: r[ACCEPT](r))

    def attempt(self, root: Apply, accept: Step) -> bool:
        registers: Registers = [None] * self.size
        registers[ACCEPT], registers[ROOT] = accept, root
        return self.run(registers)

    def _allocate(self, count: int = 1) -> int:
        self.size += count
        return self.size - count

    def _name(self, name: str) -> int:
        return self.names.get(name) or self.names.setdefault(name, self._allocate())

    def _capture(self, name: str, source: int, bound: set[int]) -> list[Link]:
        """A first use that every match passes takes no step: the name stands for the register that has the node."""
        if name not in self.names and bound is self._always_bound:
            self.names[name] = source
            return []
        return [partial(_binding, source, self._name(name))]

    def _compile(self, pattern: Pattern, source: int, bound: set[int], depth: int, shared: bool = False) -> list[Link]:
        """`bound` has the registers that are certainly filled by now, and gains those that the pattern fills."""
        match pattern:
            case Named(inner, name):
                links = [*self._observe(pattern, source), *self._capture(name, source, bound)]
                bound.add(self.names[name])
                return links + self._compile(inner, source, bound, depth, shared)
            case Rest(str(name)):
                return self._capture(name, source, bound)
            case Guarded(inner, test):
                links = self._compile(inner, source, bound, depth, shared)
                return [*links, *self._observe(pattern, source), partial(_testing, source, test)]
            case Literal():
                return [*self._observe(pattern, source), partial(_testing, source, literal_test(pattern))]
            case Shared(inner):
                return self._compile(inner, source, bound, depth, True)
            case Optional(inner):
                return [partial(_unless_absent, source, self._compile(inner, source, set(bound), depth, shared))]
            case Either(options, labels, tag):
                scopes = [set(bound) for _ in options]
                choices = [self._compile(o, source, scope, depth, shared) for o, scope in zip(options, scopes)]
                bound |= set.intersection(*scopes)
                return [partial(_choosing, choices, labels, self._name(tag) if tag else self._allocate())]
            case Application() if depth and is_measure(pattern):
                # Folding may have left only the value, so try that first.
                self._measures.append((register := self._allocate(), pattern))
                unfolded = self._compound(pattern, source, set(bound), depth, True)
                folded = [partial(_binding, source, register)]
                return [partial(_choosing, [folded, unfolded], (0, 1), self._allocate())]
            case Compound():
                return self._compound(pattern, source, bound, depth, shared)
        return []

    def _compound(self, written: Compound, source: int, bound: set[int], depth: int, shared: bool) -> list[Link]:
        register = self._registers.get(id(written)) or self._registers.setdefault(id(written), self._allocate())
        if isinstance(written, Application | Call | Display) and register not in self.consumed:
            self.consumed.append(register)
        if shared or type(written) is Display:
            self.sharable.add(register)
        observed = self._observe(written, source)
        if register in bound:
            return [*observed, partial(_binding, source, register)]
        bound.add(register)
        pattern = with_items_gathered(written)
        is_op = type(pattern) is Application
        split = application_splitter(pattern, self.commute, self.by_meaning) if is_op else splitter(pattern)
        first = self._allocate(len(pattern._parts))
        inside: list[Link] = []
        for at, part in enumerate(pattern._parts):
            inside += self._compile(part, first + at, bound, depth + 1)
        places = slice(first, first + len(pattern._parts))
        return [*observed, partial(_splitting, source, register, split, places, inside)]

    def _search(self, pattern: Pattern, target: int, bound: set[int]) -> Link:
        """A further root is among the users of a node that is already matched, or their users."""
        level, height = [pattern], 0
        while level:
            for part in level:
                register = self.names.get(part._name) if type(part) is Named else self._registers.get(id(part))
                if register in bound:
                    return partial(_climbing, register or 0, height, target)
            wrappers = [child for part in level if not isinstance(part, Compound) for child in children(part)]
            if wrappers:
                level = [part for part in level if isinstance(part, Compound)] + wrappers
            else:
                level, height = [child for part in level for child in children(part)], height + 1
        raise refusal("rule", f"the output {pattern!r} shares no variable with the outputs before it")

    def _observe(self, pattern: Pattern, source: int) -> list[Link]:
        observer, place = self.observer, self.tests
        self.tests += 1
        if observer is None:
            return []
        return [partial(_testing, source, lambda node: observer(place, pattern, node) is None)]

    def _check_measures(self, registers: Registers) -> bool:
        """A folded value must be what its pattern comes to. That is known only once every variable is bound."""
        for register, pattern in self._measures:
            node = registers[register]
            if node is not None and not (_is_exact(node.type) and self._evaluate(pattern, registers) is node.type):
                return False
        return registers[ACCEPT](registers)  # type: ignore[no-any-return]

    def _evaluate(self, pattern: Pattern, registers: Registers) -> Value | None:
        if type(pattern) is Named:
            return getattr(registers[self.names[pattern._name]], "type", None)
        if type(pattern) is Literal:
            return World.plain_value(pattern._value)
        if id(pattern) in self._registers and isinstance(node := registers[self._registers[id(pattern)]], Node):
            return node.type
        if type(pattern) is not Application:
            return None
        operands = [value for part in pattern._parts if (value := self._evaluate(part, registers))]
        try:
            return type_of(pattern._head, operands, pattern._keywords) if len(operands) == len(pattern._parts) else None
        except Fault:
            return None


def is_measure(pattern: Pattern) -> bool:
    """Whether the pattern computes from shapes and constants alone."""
    if type(pattern) is not Application:
        return False
    parts = [part for part in pattern._parts if type(part) is not Literal or part._value is ANY_CONSTANT]
    if Trait.MEASURES in pattern._head.traits:
        return True
    return bool(parts) and len(within(pattern)) < 16 and all(map(is_measure, parts))


def _is_exact(value: Value) -> bool:
    """Whether two nodes of this type must be equal."""
    if type(value) is Items and value.kind is tuple:
        return all(map(_is_exact, value.items))
    return type(value) is Symbolic or is_constant(value)


def _chain(links: Sequence[Link], then: Step) -> Step:
    for link in reversed(links):
        then = link(then)
    return then


def _same(a: Any, b: Any) -> bool:
    if type(a) is list and type(b) is list:
        return len(a) == len(b) and all(map(_same, a, b))
    if not (isinstance(a, Node) and isinstance(b, Node)):
        return False
    return (
        without_assumptions(a) is without_assumptions(b)
        or (a.type is b.type and _is_exact(a.type))
        or (getattr(a, "value", a) is getattr(b, "value", b))
    )


# The steps. Each of these makes one, from the step that follows it.


def _binding(source: int, register: int, then: Step) -> Step:
    def step(r: Registers) -> bool:
        if (bound := r[register]) is not None:
            return (bound is r[source] or _same(bound, r[source])) and then(r)
        r[register] = r[source]
        if then(r):
            return True
        r[register] = None
        return False

    return step


def _testing(source: int, test: Callable[[Node], bool], then: Step) -> Step:
    return lambda r: test(r[source]) and then(r)


def _unless_absent(source: int, links: Sequence[Link], then: Step) -> Step:
    present = _chain(links, then)
    return lambda r: then(r) if r[source] is ABSENT else present(r)


def _choosing(choices: Sequence[Sequence[Link]], labels: Sequence[Any], tag: int, then: Step) -> Step:
    """Tries each option in turn, with its label in the register `tag`."""
    options = [(label, _chain(links, then)) for label, links in zip(labels, choices)]

    def step(r: Registers) -> bool:
        earlier = r[tag]  # a tag that is repeated has one value
        for label, option in options:
            if earlier is None or earlier == label:
                r[tag] = label
                if option(r):
                    return True
        r[tag] = earlier
        return False

    return step


def _splitting(source: int, register: int, split: Split, places: slice, links: Sequence[Link], then: Step) -> Step:
    """Tries each way to take the node apart, with its parts in the registers at `places`."""
    inside = _chain(links, then)

    def step(r: Registers) -> bool:
        node = r[source]
        if (bound := r[register]) is not None:
            return _same(bound, node) and then(r)
        r[register] = node
        for r[places] in split(node):
            if inside(r):
                return True
        r[register] = None
        return False

    return step


def _climbing(start: int, height: int, target: int, then: Step) -> Step:
    """Tries as `target` each application that is `height` uses above the node in `start`."""

    def step(r: Registers) -> bool:
        for candidate in _users_above(r[start], height):
            r[target] = candidate
            if type(candidate) is Apply and then(r):
                return True
        return False

    return step


def _users_above(node: Node, height: int) -> Iterator[Node]:
    if not height:
        yield node
        return
    for user in dict.fromkeys(getattr(node, "users", ())):
        if user.graph is not GONE:
            yield from _users_above(user, height - 1)
