"""Removing applications, loop variables, results and parameters that nothing needs, also across calls."""

from collections.abc import Sequence
from typing import TypeVar

from anfer.analysis.constants import constant
from anfer.analysis.lattice.values import NEVER, NONE
from anfer.ir import core
from anfer.ir.callgraph import CallGraph, callee_of
from anfer.ir.graph import Apply, Constant, Graph, Node, Parameter, link_users
from anfer.ir.regions import arrivals, carried, owner_of, returns
from anfer.optimizer.dataflow.effects import ProgramEffects
from anfer.optimizer.dataflow.lifetimes import held_values
from anfer.optimizer.dataflow.liveness import Liveness

T = TypeVar("T")

_PASSING = frozenset({core.yield_, core.break_, core.continue_, core.return_})  # their operands are needed on demand
_PARTLY_NEEDED = _PASSING | {core.call, core.cond, core.loop, core.for_each}  # it may run without some of its operands


def remove_dead_code(effects: ProgramEffects) -> bool:
    calls = effects.calls()
    needs = _Needs(calls, effects)
    for function in reversed(calls.functions):
        needs.scan(function)
    changed = {function for function in calls.functions if needs.sweep(function, function)}
    for function in calls.functions:
        if function not in calls.address_taken and (unused := needs.unused(function.parameters)):
            function.parameters = _without(function.parameters, unused)
            changed.add(function)
    for function in changed:
        link_users(function)
    return bool(changed)


def _without(items: Sequence[T], positions: set[int], first: int = 0) -> list[T]:
    return [item for at, item in enumerate(items) if at - first not in positions]


class _Needs(Liveness):
    def __init__(self, calls: CallGraph, effects: ProgramEffects) -> None:
        super().__init__()
        self.calls, self.effects = calls, effects
        self.running: set[Apply] = set()  # calls and structured applications that stay, even if their values go
        self.answering: set[Graph] = set()  # functions whose result is used
        self._pairs: dict[Apply, dict[Node, Node]] = {}
        for function in calls.functions:
            if effects.has_finalizers:
                self.need(held_values(function))
            if function in calls.address_taken:
                self.need([*function.parameters, *self._answers(function)])

    def scan(self, region: Graph) -> None:
        """Going backwards, most applications are known to be needed before anyone asks whether they may raise."""
        needed, is_removable = self.needed, self.effects.is_removable
        for node in reversed(region.body):
            undecided = node not in needed and node.primitive not in _PASSING and node not in self.running
            if undecided and (node.primitive in core.EXITS or not is_removable(node)):
                self.need(self._run(node) if node.primitive in _PARTLY_NEEDED else [node])
            for inner in node.regions:
                self.scan(inner)

    def needed_to_compute(self, node: Apply) -> Sequence[Node]:
        if node.primitive not in _PARTLY_NEEDED:
            return node.args
        return [*self._run(node), *(self._answers(callee) if (callee := callee_of(node)) else ())]

    def needed_to_receive(self, value: Node) -> Sequence[Node]:
        """A loop's parameter and its result share one operand, so they stay or go together."""
        if (owner := owner_of(value)) is None:
            assert isinstance(value, Parameter)
            at = value.graph.parameters.index(value) + 1
            return [site.args[at] for site in self.calls.sites[value.graph] if site in self.running]
        if owner not in self._pairs:
            parameters = carried(owner)
            self._pairs[owner] = {**dict(zip(parameters, owner.results)), **dict(zip(owner.results, parameters))}
        twin = self._pairs[owner].get(value, value)
        return [*self._run(owner), twin, *super().needed_to_receive(value)]

    def _answers(self, function: Graph) -> list[Node]:
        if function in self.answering:
            return []
        self.answering.add(function)
        return [node.args[0] for node in returns(function)]

    def _run(self, node: Apply) -> list[Node]:
        """The values that it takes to run a call or a structured application."""
        if node in self.running:
            return []
        self.running.add(node)
        if node.regions:
            return [] if node.primitive is core.loop else node.args[:1]
        callee = callee_of(node)
        if callee is None:
            return list(node.args)
        return [arg for arg, parameter in zip(node.args[1:], callee.parameters) if parameter in self.needed]

    def unused(self, values: Sequence[Node]) -> set[int]:
        return {at for at, value in enumerate(values) if value not in self.needed}

    def sweep(self, region: Graph, function: Graph) -> bool:
        needed, running = self.needed, self.running
        kept = [node for node in region.body if node in needed or node in running or node.primitive in _PASSING]
        changed, region.body = len(kept) < len(region.body), kept
        for node in kept:
            if node.regions:
                changed |= self._drop_results(node)
                for inner in node.regions:
                    changed |= self.sweep(inner, function)
            elif node.primitive is core.call and (callee := callee_of(node)):
                changed |= self._drop_operands(node, callee)
        last = region.exit
        if last.primitive is core.return_ and function not in self.answering:
            changed |= type(last.args[0]) is not Constant
            last.args = [constant(None)]
        return changed

    def _drop_results(self, node: Apply) -> bool:
        if unused := self.unused(node.results):
            for arrival, first in arrivals(node):
                arrival.args = _without(arrival.args, unused, first)
            if carried(node):
                body = node.regions[0]
                body.parameters = _without(body.parameters, unused, node.primitive is core.for_each)
            node.results = tuple(_without(node.results, unused))
        return bool(unused)

    def _drop_operands(self, call: Apply, callee: Graph) -> bool:
        if callee not in self.answering and call.type is not NEVER:
            call.type = NONE
        unused = self.unused(callee.parameters)
        call.args = _without(call.args, unused, 1)
        return bool(unused)
