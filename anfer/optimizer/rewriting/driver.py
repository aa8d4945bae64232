"""Applying rules until none applies.

Applications are visited in order, once. A rewrite adds only its new applications, and those above it that were
already visited. Matches that met an obstacle are tried again afterwards, since a rewrite may have removed it.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from operator import attrgetter
from time import perf_counter
from typing import Any, Literal

from attrs import define

from anfer import limits
from anfer.analysis.lattice.values import NEVER
from anfer.ir import core
from anfer.ir.errors import AnferError, refusal
from anfer.ir.graph import Apply, Graph, Node
from anfer.ir.primitive import Primitive
from anfer.ir.schema import positional_count
from anfer.jobs import working
from anfer.optimizer.dataflow.effects import ProgramEffects
from anfer.optimizer.dataflow.memory import Memory
from anfer.optimizer.editing import GONE, Editor
from anfer.optimizer.report import Report, Tally
from anfer.optimizer.rewriting.matcher import ROOT, Registers, is_measure
from anfer.optimizer.rewriting.patterns import Call, heads, is_operation
from anfer.optimizer.rewriting.replacing import Rewrite, commit, plan
from anfer.optimizer.rewriting.rules import Context, Match, Rule, as_rules
from anfer.optimizer.rewriting.spellings import family, may_commute

Witness = Callable[[str, Apply, Sequence[Apply]], None]  # the rule's name, the node replaced, the new applications
_Operand = Primitive | Literal[False]  # the primitive that made it, if any


class Index(dict[Primitive, bool]):
    """`index[primitive]` says whether any rule has it at its root."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.depth = max([rule.depth for rule in rules], default=0)
        self._heads: dict[Hashable, list[tuple[Rule, Any]]] = {}
        self._chosen: dict[Hashable, list[Rule]] = {}
        for rule in rules:
            for head in heads(rule.patterns[0]):
                self._heads.setdefault(_family(head), []).append((rule, head))

    def __missing__(self, primitive: Primitive) -> bool:
        return self.setdefault(primitive, family(primitive) in self._heads)

    def rules_for(self, node: Apply) -> list[Rule]:
        """Those that fit the primitives of the application and of its first and last operands."""
        args = node.args or (None,)
        first, last = args[0], args[-1]
        key = node.primitive, type(first) is Apply and first.primitive, type(last) is Apply and last.primitive
        if (rules := self._chosen.get(key)) is None:
            rules = self._chosen[key] = self._choose(*key)
        return rules

    def _choose(self, root: Primitive, first: _Operand, last: _Operand) -> list[Rule]:
        rules = {rule: None for rule, head in self._heads[family(root)] if _may_fit(head, first, last)}
        return [rule for rule in rules if not (rule.strict and root.overloads)]  # a dialect has arithmetic of its own


def _family(head: Any) -> Hashable:
    return family(core.call if type(head) is Call else head._head)


def _may_fit(head: Any, first: _Operand, last: _Operand) -> bool:
    if type(head) is Call or not positional_count(head._parts, head._keywords):
        return True
    found = [first, last] if may_commute(head._head) or head._head.mirror else [first]
    options = heads(head._parts[0])
    if core.assume in found or not is_operation(head._parts[0]) or any(map(is_measure, options)):
        return True
    return any(each and family(each) == _family(option) for each in found for option in options)


@define(eq=False, repr=False)
class _Lineage:
    """The rule that made an application. `generation` counts the rewrites in a row that consumed only such products."""

    generation: int
    rule: Rule
    parent: _Lineage | None


class Driver:
    def __init__(self, effects: ProgramEffects, report: Report, witness: Witness | None = None) -> None:
        self.effects, self.report, self.witness = effects, report, witness
        self.notes: dict[Any, Any] = {}
        self.count = 0
        self._lineages: dict[Apply, _Lineage] = {}

    def run(self, index: Index) -> int:
        """Gives the number of rewrites."""
        before, editor = self.count, Editor(self.effects)
        for function in self.effects.calls_for_editing().functions:
            waiting, is_retry = [node for node in function.walk() if index[node.primitive]], False
            while waiting:
                try:
                    waiting, is_retry = self._sweep(function, index, editor, waiting[::-1], is_retry), True
                finally:  # the program stays valid if a rule fails
                    editor.flush()
        return self.count - before

    def _sweep(self, function: Graph, index: Index, editor: Editor, stack: list[Apply], is_retry: bool) -> list[Apply]:
        """Gives the applications that deserve another try."""
        memory, context, start = Memory(function, self.effects), Context(function, self.notes), self.count
        budget = start + limits.REWRITES_PER_NODE * len(memory.nodes) + limits.REWRITE_GENERATIONS
        obstructed, rule, tallies = dict[Apply, None](), None, self.report.rules
        planned: list[Rewrite] = []

        def accept(registers: Registers) -> bool:
            assert rule is not None
            lineage = self._lineages.get(registers[ROOT])
            if lineage and lineage.rule is rule and not rule.fits_as_written(registers[ROOT]):
                return False
            outcome = plan(Match(rule, registers, context), editor, memory)
            if type(outcome) is not Rewrite:
                obstructed[registers[ROOT]] = None
                return False
            planned.append(outcome)
            return True

        while stack:
            node = stack.pop()
            if node.graph is GONE or node.type is NEVER:
                continue
            for rule in index.rules_for(node):
                if rule.screen is not None and not rule.screen(node):
                    continue
                tally, began = tallies.get(rule.name) or tallies.setdefault(rule.name, Tally()), perf_counter()
                tally.attempts += 1
                if fired := rule.matcher.attempt(node, accept):
                    rewrite = planned.pop()
                    # In the first sweep, whatever uses the node that has its turn is itself still waiting.
                    if is_retry or len(rewrite.roots) > 1:
                        users = [user for root in rewrite.roots for user in editor.users(root)]
                        stack += [each for each in _above(users, index.depth) if index[each.primitive]]
                    self._record(rewrite, commit(rewrite, editor, memory), budget)
                    for each in reversed(rewrite.added):
                        if index[each.primitive]:
                            stack.append(each)
                    tally.count += 1
                elif len(rule.patterns) > 1:
                    obstructed[node] = None
                tally.seconds += perf_counter() - began
                if fired:
                    break
        return [node for node in obstructed if node.graph is not GONE] if self.count > start else []

    def _record(self, rewrite: Rewrite, gone: Sequence[Apply], budget: int) -> None:
        """Count the rewrite, and stop rules that would never end.

        The original applications are finite. So an endless run comes to consume only what rewrites made, and then the
        generation of what it makes grows without bound.
        """
        rule, lineages = rewrite.match.rule, self._lineages
        self.count += 1
        if self.witness is not None:
            self.witness(rule.name, rewrite.roots[0], rewrite.added)
        if rule.identical or not rewrite.added:
            return
        if gone[0] in lineages and all(map(lineages.__contains__, gone)):
            parent = min(map(lineages.__getitem__, gone), key=attrgetter("generation"))
            lineage = _Lineage(parent.generation + 1, rule, parent)
        else:
            lineage = _Lineage(1, rule, None)
        for node in rewrite.added:
            lineages[node] = lineage
        if lineage.generation > limits.REWRITE_GENERATIONS or self.count > budget:
            raise self._endless(lineage, rewrite.roots[0])

    def _endless(self, lineage: _Lineage | None, node: Node) -> AnferError:
        names: list[str] = []
        while lineage is not None and len(names) < limits.REWRITE_GENERATIONS // 2:
            names.append(lineage.rule.name)
            lineage = lineage.parent
        culprits = [f"`{name}`" for name in sorted(set(names))]
        what = "undo one another" if len(culprits) > 1 else "keeps matching its own result"
        self.report.stopped = f"{' and '.join(culprits)} {what}"
        return refusal("rule", f"rewriting does not end: {self.report.stopped}", node.span)


def _above(users: list[Apply], depth: int) -> list[Apply]:
    """The applications whose matches may reach down to these, the furthest first."""
    found: dict[Apply, None] = {}
    for _ in range(depth):
        users = [user for user in dict.fromkeys(users) if user not in found and user.graph is not GONE]
        found.update(dict.fromkeys(users))
        users = [above for user in users for above in user.users]
    return list(reversed(found))


def rewrite(program: Any, rules: Any, report: Report | None = None) -> int:
    """Apply rules to a program, in place, until none applies. Gives the number of rewrites.

    Counts and times are added to `report`, if there is one.
    """
    listed, entry = as_rules(rules), graph_of(program)
    with working():
        driver = Driver(ProgramEffects(entry), report or Report())
        try:
            return driver.run(Index(listed))
        finally:
            if driver.count and program is not entry:
                program.changed()


def graph_of(program: Any) -> Graph:
    graph = program if isinstance(program, Graph) else getattr(program, "graph", None)
    if not isinstance(graph, Graph):
        raise refusal("usage", f"a Program is needed, not {type(program).__name__}; see `anfer.specialize`")
    return graph
