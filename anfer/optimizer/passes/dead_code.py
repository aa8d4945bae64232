"""Removing applications, loop variables, results and parameters that nothing needs.

Everything is dead until something that must run needs it, so a value that only feeds itself round a loop or a
recursion goes too.
"""

from collections.abc import Sequence
from typing import TypeVar

from anfer.analysis.heap.lifetimes import held_values
from anfer.analysis.lattice.values import NEVER, NONE
from anfer.ir import core
from anfer.ir.callgraph import CallGraph, callee_of
from anfer.ir.graph import Apply, Constant, Graph, Node, Parameter, Result, link_users
from anfer.ir.regions import arrivals, carried, returns
from anfer.optimizer.dataflow.facts import Facts
from anfer.optimizer.writer import constant

T = TypeVar("T")

_PASSING = frozenset({core.yield_, core.break_, core.continue_, core.return_})  # their operands are needed on demand
_SPECIAL = _PASSING | {core.call, core.cond, core.loop, core.for_each}


def remove_dead_code(facts: Facts) -> bool:
    calls = facts.calls()
    needs = _Needs(calls, facts)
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


class _Needs:
    def __init__(self, calls: CallGraph, facts: Facts) -> None:
        self.calls, self.facts = calls, facts
        self.needed: set[Node] = set()  # values that are used
        self.running: set[Apply] = set()  # calls and structured applications that stay, even if their values go
        self.answering: set[Graph] = set()  # functions whose result is used
        self._slots: dict[Node, tuple[list[tuple[Apply, int]], int, Sequence[Node]]] = {}
        for function in calls.functions:
            if facts.has_finalizers:
                self._need(held_values(function))
            if function in calls.address_taken:
                self._need([*function.parameters, *self._answers(function)])

    def scan(self, region: Graph) -> None:
        """Going backwards, most applications are known to be needed before anyone asks whether they may raise."""
        needed, is_idle = self.needed, self.facts.is_idle
        for node in reversed(region.body):
            undecided = node not in needed and node.primitive not in _PASSING and node not in self.running
            if undecided and (node.primitive in core.EXITS or not is_idle(node)):
                self._need(self._run(node) if node.primitive in _SPECIAL else [node])
            for inner in node.regions:
                self.scan(inner)

    def _need(self, waiting: list[Node]) -> None:
        needed = self.needed
        for value in waiting:
            if value in needed or type(value) is Constant:
                continue
            needed.add(value)
            if type(value) is not Apply:
                waiting += self._inputs(value)
            elif value.primitive not in _SPECIAL:
                waiting += value.args
            else:
                waiting += self._run(value)
                if (callee := callee_of(value)) is not None:
                    waiting += self._answers(callee)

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

    def _inputs(self, value: Node) -> list[Node]:
        """The values that a result or a parameter may be."""
        assert isinstance(value, Result | Parameter)
        owner = value.owner if isinstance(value, Result) else value.graph.owner
        if owner is None:
            assert isinstance(value, Parameter)
            at = value.graph.parameters.index(value) + 1
            return [site.args[at] for site in self.calls.sites[value.graph] if site in self.running]
        if owner.results and owner.results[0] not in self._slots:
            given, parameters = arrivals(owner), carried(owner)
            for slot, result in enumerate(owner.results):
                pair = (result, *parameters[slot : slot + 1])
                self._slots.update(dict.fromkeys(pair, (given, slot, pair)))
        if value not in self._slots:
            return []
        given, slot, twins = self._slots[value]
        return [*self._run(owner), *twins, *[arrival.args[first + slot] for arrival, first in given]]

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
