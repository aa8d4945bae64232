"""What the engine asks a language's front end about real objects."""

from collections.abc import Sequence
from types import MappingProxyType
from typing import Any

from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.lattice.functions import Closure, PrimitiveFunction
from anfer.analysis.lattice.values import ANY, Array, Value, abstract, is_numeric
from anfer.analysis.reporting.explain import DataRead
from anfer.ir.graph import Graph, Node
from anfer.ir.language import OPS
from anfer.ir.primitive import Primitive


class World:
    """Where real objects get their abstract values. A language's front end refines it."""

    has_sealed = False  # some objects may be `Sealed`
    data_read: DataRead = MappingProxyType({})

    def elaborate_sealed(
        self, context: RuleContext, primitive: Primitive, args: Sequence[Node], keywords: Keywords
    ) -> Step[Node] | None:
        """The step that evaluates the application, if it uses such an object without letting it escape."""

    def call_description(
        self, context: RuleContext, callee: Node, args: Sequence[Node], keywords: Keywords
    ) -> Step[Node]:
        """Call a function that stands for one of a library."""
        raise NotImplementedError

    def rescue(
        self, context: RuleContext, op: Primitive, args: Sequence[Node], keywords: Keywords
    ) -> Step[Node] | None:
        """Another way to evaluate an application whose rule has given up on an object."""
        return None

    def value_of(self, context: RuleContext, real: Any) -> Value:
        return self.plain_value(real)

    def cached_result(self, context: RuleContext, function: Graph, args: Sequence[Value], computed: Value) -> Value:
        """What a memoized function gives, counting the results that it had stored before the analysis."""
        return computed

    def finish_loop(self, context: RuleContext, iterable: Node) -> None:
        """A loop over this typed node has ended."""

    @staticmethod
    def plain_value(real: Any) -> Value:
        if type(real) is OPS.array_class:
            return Array(real.dtype, real.shape) if is_numeric(real.dtype) else ANY
        if isinstance(real, Primitive):
            return PrimitiveFunction(real)
        return Closure(real) if isinstance(real, Graph) else abstract(real)
