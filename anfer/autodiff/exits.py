"""The form of loops that the reverse pass needs: an iteration that has done any work leaves at its end."""

from itertools import takewhile

from anfer.analysis.effects import effects_of
from anfer.analysis.lattice.order import join
from anfer.autodiff.kinds import kind_of
from anfer.ir import core
from anfer.ir.callgraph import callee_of
from anfer.ir.graph import Apply, Graph, Node
from anfer.ir.regions import JUMPS, LOOPS, exits_of, substitute, within, without_assumptions
from anfer.optimizer.single_exit import jump_once, return_once
from anfer.optimizer.writer import GraphWriter


def give_single_exits(function: Graph) -> None:
    return_once(function)
    if loops := [node for node in function.walk() if node.primitive in LOOPS]:
        jump_once(function, _effect_free_prefix)
        for loop in loops:
            _widen_carried(loop)


def end_of_iteration(body: Graph) -> int:
    """The position at which an iteration has done its work, before it decides whether to stop."""
    last = len(body.body) - 1
    if last and body.body[-2].primitive is core.cond:
        stop = body.body[-2].regions[0].exit
        if stop.primitive is core.break_ and stop.args == body.exit.args:
            return last - 1
    return last


def _widen_carried(loop: Apply) -> None:
    """The reverse pass takes a `break` for one more `continue`, so a parameter must admit what a `break` passes."""
    body, start = loop.regions[0], GraphWriter(span=loop.span)
    narrow: dict[Node, Node] = {}
    for parameter, result in zip(reversed(body.parameters), reversed(loop.results)):
        own, wide = parameter.type, join(parameter.type, result.type)
        if kind_of(wide) != kind_of(own):
            parameter.type = wide
            narrow[parameter] = start.retyped(parameter, own)
    if narrow:
        substitute(body, narrow)
        body.body[:0] = start.emitted


def _effect_free_prefix(body: Graph) -> int:
    """The length of the start of an iteration in which nothing changes. A jump from there has nothing to undo."""

    def changes_nothing(node: Apply) -> bool:
        if node.primitive in JUMPS:
            return list(map(without_assumptions, node.args)) == body.parameters[len(body.parameters) - len(node.args) :]
        if node.regions:
            jumps_with_results = node.results and any(next(exits_of(inner, *JUMPS), None) for inner in node.regions)
            return not (node.primitive in LOOPS or jumps_with_results)
        return node.primitive in core.EXITS or not (callee_of(node) or effects_of(node).writes)

    return len(list(takewhile(lambda node: all(map(changes_nothing, within(node))), body.body[:-1])))
