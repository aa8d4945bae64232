"""Building graphs by hand, for a front end of one's own."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from attrs import Factory, define

from anfer import hooks
from anfer.ir import core
from anfer.ir.errors import refusal
from anfer.ir.graph import UNTYPED, Apply, Constant, Graph, Node, Parameter, Result, functions, link_users
from anfer.ir.primitive import primitive_for
from anfer.ir.source import NOWHERE, Span
from anfer.ir.verify import verify


@define(eq=False, repr=False)
class _Function:
    graph: Graph
    own: set[Node] = Factory(set)
    captured: dict[Node, Parameter] = Factory(dict)


class Builder:
    """Appends applications to the graph being built. Wherever a node is expected, any other object is a constant.

    A body is a Python function from nodes to nodes. It may use the nodes of the functions around it, which are
    captured automatically.
    """

    def __init__(self) -> None:
        self.span = NOWHERE
        self._functions: list[_Function] = []
        self._region = Graph()

    @contextmanager
    def at(self, span: Span) -> Iterator[None]:
        """Give this place in the source to whatever is built inside."""
        outer, self.span = self.span, span
        try:
            yield
        finally:
            self.span = outer

    def graph(self, name: str, parameters: Sequence[str], body: Callable[..., Any]) -> Graph:
        """A whole program, verified and ready for `infer`."""
        graph, captured = self._function(name, parameters, body, False)
        if captured:
            raise refusal("ir", f"{name} uses a node from outside; build it with `function`", self.span)
        for function in functions(graph):
            link_users(function)
        verify(graph, typed=False)
        return graph

    def function(self, name: str, parameters: Sequence[str], body: Callable[..., Any], recursive: bool = False) -> Node:
        """A function value. If `recursive`, the body gets the function itself before its parameters."""
        graph, captured = self._function(name, parameters, body, recursive)
        return self.apply(core.closure, graph, *captured)

    def apply(self, operation: Any, /, *args: Any, **named: Any) -> Node:
        """Apply a primitive, or a function that has one, such as `np.exp` or `operator.add`."""
        if primitive_for(operation) is None:  # its library's ops may not be loaded yet
            hooks.declare_ops(operation)
        if (primitive := primitive_for(operation)) is None:
            raise refusal("ir", f"{getattr(operation, '__name__', operation)} is not a primitive", self.span)
        if not self._functions:
            raise refusal("ir", "applications are built inside the body given to `graph`", self.span)
        operands = [self._operand(arg) for arg in (*args, *named.values())]
        node = Apply(primitive, operands, tuple(named), self.span, self._region)
        self._region.body.append(node)
        self._functions[-1].own.add(node)
        return node

    def call(self, callee: Any, /, *args: Any) -> Node:
        return self.apply(core.call, callee, *args)

    def cond(self, test: Any, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Node:
        """The value of the branch that the test picks. Only that branch runs, and it may return or raise."""
        regions = []
        for branch in (then, otherwise):
            with self._inside(Graph()) as region:
                value = branch()
                if not (region.body and region.exit.primitive in core.EXITS):
                    self.apply(core.yield_, value)
            regions.append(region)
        return self._structured(core.cond, [test], regions, 1)[0]

    def loop(self, test: Callable[..., Any], step: Callable[..., Sequence[Any]], *initial: Any) -> Sequence[Node]:
        """`while test(*state): state = step(*state)`. Gives the last state."""
        with self._inside(Graph()) as body:
            state = self._parameters(body, [None] * len(initial))
            goes_on = test(*state)
            with self._inside(Graph()) as stay:
                self.apply(core.yield_)
            with self._inside(Graph()) as leave:
                self.apply(core.break_, *state)
            self._structured(core.cond, [goes_on], [stay, leave], 0)
            self.apply(core.continue_, *step(*state))
        return self._structured(core.loop, initial, [body], len(initial))

    def for_each(self, items: Any, step: Callable[..., Sequence[Any]], *initial: Any) -> Sequence[Node]:
        """`for item in items: state = step(item, *state)`. Gives the last state."""
        with self._inside(Graph()) as body:
            self.apply(core.continue_, *step(*self._parameters(body, [None] * (1 + len(initial)))))
        return self._structured(core.for_each, [items, *initial], [body], len(initial))

    def _function(
        self, name: str, names: Sequence[str], body: Callable[..., Any], recursive: bool
    ) -> tuple[Graph, list[Node]]:
        graph = Graph(name, span=self.span)
        self._functions.append(function := _Function(graph))
        try:
            with self._inside(graph):
                itself = [self.apply(core.closure, graph)] if recursive else []
                self.apply(core.return_, body(*itself, *self._parameters(graph, names)))
        finally:
            self._functions.pop()
        graph.captures = len(function.captured)
        graph.parameters[:0] = function.captured.values()
        if recursive:
            graph.body[0].args += function.captured.values()
        return graph, list(function.captured)

    def _parameters(self, graph: Graph, names: Sequence[str | None]) -> list[Parameter]:
        parameters = [graph.add_parameter(name, UNTYPED, self.span) for name in names]
        self._functions[-1].own.update(parameters)
        return parameters

    def _operand(self, value: Any) -> Node:
        function = self._functions[-1]
        if not isinstance(value, Node):
            return Constant(value)
        if type(value) is Constant or value in function.own:
            return value
        if value not in function.captured:
            function.captured[value] = Parameter(function.graph, value.name, UNTYPED, value.span)
        return function.captured[value]

    def _structured(self, primitive: Any, args: Sequence[Any], regions: Sequence[Graph], count: int) -> Sequence[Node]:
        node = self.apply(primitive, *args)
        assert isinstance(node, Apply)
        node.regions, node.results = tuple(regions), tuple(Result(node, span=self.span) for _ in range(count))
        self._functions[-1].own.update(node.results)
        return node.results

    @contextmanager
    def _inside(self, region: Graph) -> Iterator[Graph]:
        outer, self._region = self._region, region
        try:
            yield region
        finally:
            self._region = outer
