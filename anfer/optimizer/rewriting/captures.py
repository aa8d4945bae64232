"""What guards and replacements see of the nodes that a pattern captured."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from anfer.analysis.constants import constant
from anfer.analysis.lattice.values import Array, Instance, Value, concrete, is_constant
from anfer.analysis.reporting.faults import Fault
from anfer.analysis.terms import Term, Tracer, with_in_place_operators
from anfer.ir import core
from anfer.ir.errors import refusal
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.language import OPS
from anfer.ir.source import NOWHERE, Span

SYNTHESIZED = Graph("synthesized")  # the graph of a node that a match made up, such as the load of a field


class Undecided(Exception):
    """A condition's truth does not follow from the types."""


@with_in_place_operators
class Captured(Term):
    """A term that can be tested: a condition holds if the types prove it."""

    __slots__ = ()

    @property
    def type(self) -> Value:
        value: Value = self.node.type
        return value

    def __bool__(self) -> bool:
        if not is_constant(self.node.type):
            raise Undecided
        return bool(concrete(self.node.type))

    def __array__(self, *args: Any, **kwargs: Any) -> Any:
        raise refusal("rule", "NumPy asks for a capture's elements; use the function of that name in `anfer.ops`")

    def __setitem__(self, index: Any, value: Any) -> None:
        self.__anfer_apply__(OPS.setitem, (self, index, value), {})

    def __getattr__(self, name: str) -> Any:
        contents = self.node.type
        if isinstance(contents, Instance) and name in contents.names:
            return self.tracer.wrap(self.tracer.apply(core.field, [self.node, constant(name)]))
        return super().__getattr__(name)


class _Number:
    """To a guard a Python number has the attributes of an array, so that it need not ask which it has."""

    __slots__ = ()
    shape, ndim, size, dtype = (), 0, 1, None


_NUMBERS = {kind: type(kind.__name__, (_Number, kind), {"__slots__": ()}) for kind in (int, float, complex)}


class Operands(Sequence[Any]):
    """A variadic capture. Items are wrapped on demand, so picking one of many takes constant time."""

    def __init__(self, tracer: RuleTracer, nodes: Sequence[Node]) -> None:
        self.tracer, self.nodes = tracer, nodes

    def __len__(self) -> int:
        return len(self.nodes)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self.tracer.show(node) for node in self.nodes[index]]
        return self.tracer.show(self.nodes[index])

    def __anfer_apply__(self, primitive: Any, args: Any, kwargs: Any) -> Any:
        return Captured(self.tracer, Constant(None)).__anfer_apply__(primitive, args, kwargs)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return Captured(self.tracer, Constant(None)).__array_function__(function, types, args, kwargs)


class RuleTracer(Tracer):
    def __init__(self, span: Span = NOWHERE, for_guard: bool = False) -> None:
        self.span, self.emitted, self.for_guard = span, [], for_guard
        self._constants: dict[int, tuple[Any, Node]] = {}  # a constant that is handed back keeps its name

    def term(self, node: Node) -> Term:
        return Captured(self, node)

    def show(self, captured: Any) -> Any:
        """A node as a term, or as its value if that is known. Tags and absent operands stay as they are."""
        if not isinstance(captured, Node):
            return Operands(self, captured) if type(captured) is list else captured
        value = captured.type
        if (type(value) is Array and value.known is None) or not is_constant(value):
            if type(captured) is Apply and captured.graph is SYNTHESIZED and captured not in self.emitted:
                self.emitted.append(captured)
            return Captured(self, captured)
        real = concrete(value)
        if self.for_guard and type(real) in _NUMBERS:
            return _NUMBERS[type(real)](real)
        if type(captured) is Constant:
            self._constants[id(real)] = real, captured
        return real

    def node(self, value: Any) -> Node:
        if type(value) is Captured:
            return value.node
        if id(value) in self._constants:
            return self._constants[id(value)][1]
        if isinstance(value, _Number):
            value = type(value).__bases__[1](value)
        return super().node(list(value) if type(value) is Operands else value)

    def result(self, value: Any) -> Node:
        """As `node`, but a list that a replacement gives is there to stay."""
        if type(value) is list:
            return self.apply(core.make_list, list(map(self.result, value)))
        return value if isinstance(value, Node) else self.node(value)


def holds_for(test: Callable[[Any], object], node: Node) -> bool:
    try:
        return bool(test(RuleTracer(for_guard=True).show(node)))
    except (Undecided, Fault):
        return False
