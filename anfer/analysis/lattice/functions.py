"""Abstract values of functions, which `calls.evaluators` applies. A union of them is an ordinary `Union`."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from anfer.analysis.lattice.values import Value, record
from anfer.ir.graph import Graph
from anfer.ir.primitive import Primitive
from anfer.ir.source import Span


class Function(Value):
    __slots__ = ()


@record
class PrimitiveFunction(Function):
    primitive: Primitive


@record
class Closure(Function):
    """A graph with its captured values. None means the summary environment that the engine holds for the graph."""

    graph: Graph
    captured: tuple[Value, ...] | None = ()

    @property
    def parts(self) -> tuple[Value, ...]:
        return self.captured or ()

    def rebuild(self, parts: Sequence[Value]) -> Value:
        return Closure(self.graph, tuple(parts))

    def measure(self) -> None:
        Value.measure(self)
        self.holds_references = True


@record
class MetaGraph(Function):
    """A function whose graph is built from the types of its arguments."""

    name: str
    build: Callable[[Sequence[Value]], Graph]


@record
class Partial(Function):
    """`keywords` names the last of `args`. A bound method is a partial that cannot be taken apart in the same way."""

    callee: Value
    args: tuple[Value, ...]
    keywords: tuple[str, ...] = ()
    method: bool = False

    @property
    def parts(self) -> tuple[Value, ...]:
        return self.callee, *self.args

    def rebuild(self, parts: Sequence[Value]) -> Value:
        return Partial(parts[0], tuple(parts[1:]), self.keywords, self.method)


@record
class Transformed(Function):
    """`J(callee)`: gives the callee's result and its backward function."""

    callee: Value

    @property
    def parts(self) -> tuple[Value, ...]:
        return (self.callee,)

    def rebuild(self, parts: Sequence[Value]) -> Value:
        return Transformed(parts[0])


@record
class Virtual(Function):
    """A function of which only the signature is known. Names that only `generic` lists are bound at each call."""

    parameters: tuple[Value, ...]
    result: Value
    generic: frozenset[str] = frozenset()


@record
class Backward(Virtual):
    """The backward function that a call of `J(f)` gives. Its code is written only after the analysis.

    `maker` is the place of that call, or the function's graph if another program made it.
    """

    maker: Span | Graph | None = None


@record
class TypedPrimitive(Function):
    """A primitive held to one signature."""

    primitive: Primitive
    signature: Virtual


@record
class NeverCalled(Function):
    """In a typed program, a function value that is passed around but whose own body nothing runs."""

    name: str
