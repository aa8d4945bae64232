"""Checking that graphs are well formed."""

from collections import Counter

from anfer.ir import core
from anfer.ir.errors import refusal
from anfer.ir.graph import Apply, Constant, Graph, Node, functions
from anfer.ir.regions import LOOPS

_REGIONS = {core.cond: 2, core.loop: 1, core.for_each: 1, core.finally_: 2, core.with_: 1}
_OPERANDS = {core.cond: 1, core.with_: 1, core.finally_: 0, core.unreachable: 0}


def verify(entry: Graph, typed: bool = True, linked: bool = True, alone: bool = False) -> None:
    """Raise `AnferError` at the first flaw in the entry or, unless `alone`, a function that it refers to.

    `typed` also requires a type on every value, and `linked` that use lists and parent links are right.
    """
    for function in [entry] if alone else functions(entry):
        if not function.external:
            _Verifier(function, typed, linked).check()


class _Verifier:
    def __init__(self, function: Graph, typed: bool, linked: bool) -> None:
        self.function, self.typed, self.linked = function, typed, linked
        self.visible: set[Node] = set()
        self.defined: dict[Node, list[Apply]] = {}

    def need(self, holds: object, problem: str, at: Node | Graph, *details: object) -> None:
        """The problem is a template, in which `{at}` is the place and `{}` the details."""
        if not holds:
            problem = problem.format(*details, at=at.primitive.name if isinstance(at, Apply) else at)
            raise refusal("ir", f"in {self.function.name or 'a graph'}: {problem}", at.span)

    def check(self) -> None:
        self.region(self.function, None, None)
        for node, uses in self.defined.items() if self.linked else ():
            self.need(node.users == uses or Counter(node.users) == Counter(uses), "the use list of {at} is wrong", node)

    def define(self, node: Node, scope: list[Node]) -> None:
        self.need(node not in self.defined, "{at} is defined twice", node)
        has_value = not (isinstance(node, Apply) and (node.regions or node.results or node.primitive in core.EXITS))
        self.need(node.type is not None or not (self.typed and has_value), "{at} has no type", node)
        self.defined[node] = []
        if has_value:
            self.visible.add(node)
            scope.append(node)

    def region(self, graph: Graph, owner: Apply | None, loop: Apply | None) -> None:
        has_exit = graph.body and graph.exit.primitive in core.EXITS
        self.need(has_exit, "a graph does not end with an exit", owner or graph)
        self.need(not self.linked or owner is None or graph.owner is owner, "a region has the wrong owner", graph.exit)
        scope: list[Node] = []
        for parameter in graph.parameters:
            self.define(parameter, scope)
        for node in graph.body:
            self.need(not self.linked or node.graph is graph, "{at} names the wrong graph", node)
            self.operands(node)
            if node.primitive in core.EXITS:
                self.need(node is graph.exit, "{at} is not last in its graph", node)
                self.exit(node, owner, loop)
            self.structure(node, loop)
            for value in (node, *node.results):
                self.define(value, scope)
        self.visible.difference_update(scope)

    def operands(self, node: Apply) -> None:
        count = len(node.args)
        self.need(len(node.keywords) <= count, "{at} has more keywords than operands", node)
        self.need(_OPERANDS.get(node.primitive, count) == count, "{at} cannot take {} operands", node, count)
        for arg in node.args:
            if type(arg) is not Constant:
                self.need(arg in self.visible, "{at} uses {} where it is not defined", node, arg)
                self.defined[arg].append(node)
        if node.primitive in (core.call, core.closure):
            self.need(count, "{at} has no function", node)
            callee = getattr(node.args[0], "value", None)
            if isinstance(callee, Graph) and node.primitive is core.closure:
                self.need(count - 1 == callee.captures, "{} captures {} values", node, callee.name, callee.captures)
            elif isinstance(callee, Graph) and self.typed and callee.signature is None and len(callee.body) > 1:
                fits = count - 1 == len(callee.parameters) and not node.keywords
                self.need(fits, "{} takes {} operands", node, callee.name, len(callee.parameters))

    def exit(self, node: Apply, owner: Apply | None, loop: Apply | None) -> None:
        self.need(node.args or node.primitive is not core.return_, "{at} needs a value", node)
        target = {core.yield_: owner, core.break_: loop, core.continue_: loop}.get(node.primitive, node)
        self.need(target is not None, "{at} has nothing to leave", node)
        if target is not None and target is not node:
            self.need(node.primitive is not core.yield_ or target is not loop, "a loop's body ends with yield", node)
            self.need(len(node.args) == len(target.results), "{at} needs {} values", node, len(target.results))

    def structure(self, node: Apply, loop: Apply | None) -> None:
        kind = node.primitive
        wanted = len(node.args) + 1 if kind is core.try_ else _REGIONS.get(kind, 0)
        self.need(len(node.regions) == wanted, "{at} needs {} regions", node, wanted)
        repeats, carried = kind in LOOPS, len(node.args) - (kind is core.for_each)
        self.need(not repeats or len(node.results) == carried, "a loop gives what it carries", node)
        self.need(repeats or kind in (core.cond, core.call) or not node.results, "{at} has no results", node)
        for position, region in enumerate(node.regions):
            parameters = len(node.args) if repeats else kind is core.with_ or (kind is core.try_ and position > 0)
            self.need(len(region.parameters) == parameters, "a region of {at} has the wrong parameters", node)
            self.region(region, node, node if repeats else loop)
