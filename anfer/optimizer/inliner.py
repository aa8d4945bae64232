"""Splicing the bodies of functions in at their direct calls.

Functions are chosen from the callees up. One that has a single call is then moved there, from the callers down, so
that a chain of calls is not copied once for each link. Any other is finished first, and copied.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from anfer.ir import core
from anfer.ir.callgraph import CallGraph, callee_of
from anfer.ir.cloning import Cloner
from anfer.ir.graph import Apply, Graph, Node, Parameter, Result
from anfer.ir.source import NOWHERE, Span, inlined
from anfer.optimizer.editing import stand_in

# These cost nothing at run time, or are about to go.
_FREE = frozenset({core.assume, core.make_tuple, core.tuple_getitem, core.captured, core.closure, *core.EXITS})


class Extent(NamedTuple):
    """Of a function, with the callees that were chosen inlined into it."""

    size: int  # applications that cost something
    nesting: int  # regions inside one another
    depth: int  # inlined calls inside one another


def inline_calls(calls: CallGraph, choose: Callable[[Graph, Extent], Extent | None]) -> list[Graph]:
    """Inline, at all their calls, the functions that are not recursive and that `choose` accepts.

    To accept one, `choose` leaves it with no `return` but at its end, and gives the extent that it then has.
    Gives the functions that remain and have changed, whose use lists the caller must rebuild.
    """
    inliner = _Inliner()
    for function in calls.functions:
        sites = calls.sites[function]
        if function is calls.entry or function in calls.recursive or not sites:
            continue
        if extent := choose(function, inliner.measure(function)):
            inliner.chosen[function] = extent
            if len(sites) == 1 and function not in calls.address_taken:
                inliner.moved.add(function)
            else:
                inliner.fill(function)
    remaining = [each for each in calls.functions if each in calls.address_taken or each not in inliner.chosen]
    for function in remaining if inliner.chosen else ():
        inliner.fill(function)
    return [each for each in remaining if each in inliner.changed or each in inliner.chosen]


class _Inliner:
    def __init__(self) -> None:
        self.chosen: dict[Graph, Extent] = {}
        self.moved: set[Graph] = set()
        self.changed: set[Graph] = set()
        self.substitutes: dict[Node, Node] = {}

    def measure(self, region: Graph) -> Extent:
        size = nesting = depth = 0
        for node in region.body:
            if node.primitive is core.call and (callee := callee_of(node)) in self.chosen:
                inner = self.chosen[callee]
                size, nesting, depth = size + inner.size, max(nesting, inner.nesting), max(depth, inner.depth + 1)
            elif node.primitive not in _FREE:
                size += 1
                for each in node.regions:
                    inner = self.measure(each)
                    size, nesting, depth = size + inner.size, max(nesting, inner.nesting + 1), max(depth, inner.depth)
        return Extent(size, nesting, depth)

    def fill(self, function: Graph) -> None:
        self._fill_region(function, function, NOWHERE)

    def _fill_region(self, region: Graph, function: Graph, site: Span) -> None:
        """`site` is the call that brought the region here. The stack is our own, since a chain of calls may be long."""
        find = self.substitutes.get
        stack: list[tuple[Iterator[Apply], Apply | None]] = [(iter(region.body), None)]
        body: list[Apply] = []
        region.body = body
        while True:
            nodes, call = stack[-1]
            within = call.span if call else site
            for node in nodes:
                node.args, node.span = [find(arg, arg) for arg in node.args], inlined(node.span, within)
                if node.primitive is core.call and (callee := callee_of(node)) in self.chosen:
                    stack.append((self._enter(callee, node, body), node))
                    self.changed.add(function)
                    break
                if node.primitive is core.return_ and call is not None:
                    self._leave(call, node.args[0], body)
                    stack.pop()
                    break
                body.append(node)
                if node.primitive in core.EXITS:  # the region's own, or that of a callee that never returns
                    return
                for nested in node.regions:
                    self._fill_region(nested, function, within)

    def _enter(self, callee: Graph, call: Apply, body: list[Apply]) -> Iterator[Apply]:
        source = callee if callee in self.moved else Cloner().graph(callee, Graph())
        for parameter, arg in zip(source.parameters, call.args[1:]):
            if type(arg) is Parameter:
                arg.name = arg.name or parameter.name
            self.substitutes[parameter] = stand_in(body, arg, parameter, call)
        return iter(source.body)

    def _leave(self, call: Apply, returned: Node, body: list[Apply]) -> None:
        self.substitutes[call] = result = stand_in(body, returned, call, call)
        if type(result) in (Apply, Result) and call.name:
            result.name = call.name
