"""A private copy of the function to differentiate, with its calls inlined.

A call that stays costs a tuple of saved values, and its containers must be followed at run time. Only recursion stays,
and a large function that is called from many places, which is then transformed once.
"""

from collections.abc import Iterable, Sequence

from anfer import limits
from anfer.analysis.constants import constant_for
from anfer.autodiff.kinds import holds_inexact
from anfer.autodiff.writer import Writer
from anfer.ir import core
from anfer.ir.callgraph import CallGraph, callee_of
from anfer.ir.cloning import Cloner
from anfer.ir.errors import refusal
from anfer.ir.graph import Apply, Graph
from anfer.ir.language import OPS
from anfer.ir.regions import jumps_out_of
from anfer.optimizer.dataflow.lifetimes import ends_a_lifetime
from anfer.optimizer.inliner import Extent
from anfer.optimizer.passes.inlining import inline_all


def inlined_copy(function: Graph) -> Graph:
    copy = _PrivateCloner().program(function)
    inline_all(CallGraph(copy, calls_only=True), _stays)
    return copy


def _stays(function: Graph, extent: Extent, sites: Sequence[Apply]) -> bool:
    is_shared = extent.size >= limits.SHARED_SIZE and extent.size * (len(sites) - 1) > limits.SHARED_SAVING
    if is_shared or extent.depth >= limits.FLATTENED_DEPTH:
        return True
    # A helper that writes a log, say, must close it where it did.
    return not any(holds_inexact(site.type) for site in sites) and ends_a_lifetime(function, sites)


def _check_cleanup(statement: Apply) -> None:
    """A jump out of a `finally` drops the exception, and would not once the function has a single exit."""
    if jumps := jumps_out_of(statement.regions[1]):
        problem = "a gradient cannot follow a `return`, `break` or `continue` out of a `finally`; use `except`"
        raise refusal("unsupported", problem, jumps[0].span)


class _PrivateCloner(Cloner):
    """Copies a function and all that direct calls lead to."""

    def program(self, entry: Graph) -> Graph:
        self.twins: dict[Graph, Graph] = {}
        self.waiting = [(entry, Graph(entry.name, span=entry.span))]
        for source, target in self.waiting:
            self.graph(source, target)
        return self.waiting[0][1]

    def body(self, nodes: Iterable[Apply], target: Graph) -> None:
        for node in nodes:
            if node.primitive is OPS.call_shared:  # it saves and restores its arguments
                writer = Writer(target.body, node.span)
                writer.end_with(core.yield_, writer.refusal("another, of a write to an argument that is shared", node))
                return
            if node.primitive is core.finally_:
                _check_cleanup(node)
            copy = self.application(node, target)
            if node.primitive is core.call and (callee := callee_of(node)):
                if callee not in self.twins:
                    self.twins[callee] = Graph(callee.name, span=callee.span, origin=callee.origin)
                    self.waiting.append((callee, self.twins[callee]))
                copy.args[0] = constant_for(self.twins[callee])
