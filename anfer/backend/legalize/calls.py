"""Calls that were not inlined: of closures, partials, bound methods, generators and recursive functions."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from attrs import Factory, define

from anfer.analysis.reporting.faults import Unknown
from anfer.backend.legalize.containers import Pending
from anfer.backend.legalize.memory import Bound, Bundle, Choice
from anfer.backend.legalize.shadows import Shadows
from anfer.ir import core
from anfer.ir.graph import Apply, Graph, Node
from anfer.ir.primitive import primitive_for
from anfer.ir.schema import split_keywords

Environment = dict[Node, Any]


@define
class Calls(Shadows):
    _running: dict[Graph, list[Apply]] = Factory(dict)  # with the body that each was called in
    takers: list[Callable[[Any], None]] = Factory(list)  # of the items of the generators that are about to start

    def region(self, graph: Graph, env: Environment) -> tuple[Any, ...]:
        raise NotImplementedError

    def call_value(self, callee: Any, values: Sequence[Any], keywords: tuple[str, ...] = ()) -> Any:
        match callee:
            case Choice():
                return self.split(callee, lambda option: self.call_value(option, values, keywords))
            case Bundle(Bound(_, str(method)), (owner,)):
                return self.apply(core.method, [owner, method, *values], keywords)
            case Bundle(Bound(names), (inner, *held)):
                (first, older), (rest, newer) = split_keywords(held, names), split_keywords(values, keywords)
                return self.call_value(inner, [*first, *rest, *(older | newer).values()], tuple(older | newer))
            case Bundle(Graph(external=False, abandoned=False) as function, captured):
                given = [*captured, *self._bound(function, captured, values, keywords)]
                env: Environment = dict(zip(function.parameters, given))
                if function.generator:
                    return self.memory.allocate(Pending(partial(self._generated, function, env)))
                return self._called(function, env)
        if op := primitive_for(callee):
            return self.apply(op, values, keywords)
        raise Unknown("a call of a function that is not known")

    def _bound(
        self, function: Graph, captured: Sequence[Any], values: Sequence[Any], keywords: tuple[str, ...]
    ) -> Sequence[Any]:
        """One value for each parameter. Only a call in code that is not typed has anything left to bind."""
        signature, (positional, named) = function.signature, split_keywords(values, keywords)
        if signature is None and not keywords and len(captured) + len(values) == len(function.parameters):
            return values
        if signature and not (signature.rest or signature.extra):
            defaults = {
                name: captured[each] if isinstance(each, int) else self.constant(each)
                for name, each in signature.defaults.items()
            }
            given = dict(zip(signature.positional, positional)) | named
            names = (*signature.positional, *signature.keyword_only)
            if len(given) == len(values) and {*defaults, *given} == set(names):
                return [(defaults | given)[name] for name in names]
        raise Unknown("a call with `*args` or `**kwargs`, or with arguments that do not fit")

    def _generated(self, function: Graph, env: Environment, take: Callable[[Any], None]) -> None:
        outside = self._running

        def paused(item: Any) -> None:
            """What takes the item may run the same generator function again, which is no recursion."""
            inside, self._running, span = self._running, outside, self.writer.span
            take(item)
            self._running, self.writer.span = inside, span

        self.takers.append(paused)
        self._called(function, env)

    def _called(self, function: Graph, env: Environment) -> Any:
        """A recursion is followed only while constants decide it, so that it stays in the region where it began."""
        here = self.writer.emitted
        if (outer := self._running.get(function, here)) is not here:
            raise Unknown("a recursion whose depth is not a constant")
        running, self._running = self._running, self._running | {function: outer}
        try:
            return self.region(function, env)[0]
        finally:
            self._running = running
