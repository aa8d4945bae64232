"""All that a rule may ask of the engine.

A `stateful_eval` or `elaborate` rule gets a `RuleContext`. What needs more than its methods is a *service*: a function
in this package that takes the context first, such as those in `services/`.

The engine remembers what an application came to, and reuses that for operands of the same types. A method or a service
that reads or changes anything else says so to the engine, and that answer is then not reused.
"""

from collections.abc import Generator, Hashable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

from anfer.analysis.lattice.values import Value
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.primitive import Primitive
from anfer.ir.source import Span

T = TypeVar("T")
# A piece of analysis. It hands a nested piece to the driver with `yield`, and so takes no Python stack for it.
Step: TypeAlias = Generator[Any, Any, T]
Keywords: TypeAlias = tuple[str, ...]  # the names of the last operands


class Site(NamedTuple):
    """Where an application stands, and what the analysis is for."""

    span: Span
    function: Graph  # the untyped function, or the body of a module, that holds it
    in_loop: bool  # of that function
    foreign: bool  # unknown code called that function, at an unknown time
    building: bool  # the typed program is wanted, and not only the types
    dispatching: bool  # that program holds a gradient, so every call in it must be direct
    differentiating: bool  # this very application will get a reverse pass
    by_contents: bool  # objects get no identity, as in a finished program


class RuleContext(Protocol):
    __slots__ = ()

    # Applying and calling. Each raises `Fault` if the operation must fail.

    def apply(self, primitive: Primitive, args: Sequence[Node], keywords: Keywords = ()) -> Step[Node]:
        """Evaluate and emit one application."""

    def call(self, callee: Node, args: Sequence[Node], keywords: Keywords = ()) -> Step[Node]:
        """Evaluate and emit a call."""

    def apply_values(self, primitive: Primitive, /, *args: Value, **named: Value) -> Step[Value]:
        """The type of an application, with its effects on the store. Nothing is emitted."""

    def call_values(self, callee: Value, /, *args: Value, **named: Value) -> Step[Value]:
        """The same for a call, which the typed program leaves to run time."""

    def truth(self, value: Value) -> Step[bool | None]:
        """How a test of the value goes, or None if it may go either way."""

    def infer(self, primitive: Primitive, types: Sequence[Value], keywords: Keywords) -> tuple[Value, bool]:
        """What the primitive's `abstract_eval` gives, and whether it fails for some members of a union."""

    # Alternatives.

    def either(self, steps: Sequence[Step[T]], regions: Sequence[Graph] | None = None) -> Step[list[T | None]]:
        """Run alternatives from one store, and join the stores. An error counts only if all of them have one."""

    def aside(self, step: Step[T]) -> Step[T]:
        """Run a step for its types and effects, and drop the applications that it emits."""

    # Constants and nodes.

    def constant(self, real: Any) -> Constant:
        """The node of a real object."""

    def node_for(self, value: Value) -> Constant:
        """A constant of this type, with the real value if the type tells it."""

    def emit(self, primitive: Primitive, args: Sequence[Node], value: Value, keywords: Keywords = ()) -> Apply:
        """Append an application whose type is already known."""

    def residualize(self, primitive: Primitive, args: Sequence[Node], value: Value, keywords: Keywords = ()) -> Apply:
        """Append an application as the source had it, to be resolved at run time."""

    # Objects.

    def allocate(self, contents: Value, summary: bool = False) -> Value:
        """A new object. A summary object stands for many, so each write to it is a weak update."""

    def materialise(self, value: Value) -> Value:
        """Allocate each mutable object that the value holds by its contents."""

    def load(self, value: Value) -> Value:
        """The contents of an object, which are `ANY` once it has escaped. Any other value is its own contents."""

    def write(self, ref: Value, contents: Value) -> None:
        """Change an object. An escaped one stays unknown, and passes on what it is given."""

    def export(self, value: Value) -> Value:
        """The value with each object replaced by its present contents. One that contains itself becomes `ANY`."""

    def reach(self, *values: Value) -> Iterator[Value]:
        """Every object, closure and namespace that can be reached from these."""

    def item_of(self, iterable: Value, item: Value) -> Value:
        """An item of an array or a range, with what users' domains know of the whole."""

    # Unknown code.

    def escape(self, *values: Value) -> None:
        """Unknown code has these values, and may change or call them from now on."""

    def expose(self, *values: Value) -> None:
        """The typed program hands these values to code that it did not specialize."""

    def unknown(self, reason: str, *operands: Value) -> Value:
        """Run unknown code on the operands, and report why. Gives `ANY`."""

    def call_unknown(self, operands: Sequence[Node], keywords: Keywords) -> Node:
        """Emit a call of the first operand, which is not modelled."""

    # Reports and assumptions.

    def may_raise_here(self) -> None:
        """An enclosing handler may be entered with the present store."""

    def refute(self, assumption: Hashable, relied_on: bool = True) -> None:
        """Give up an optimistic assumption for good. If it has been relied on, the analysis starts again."""

    def is_refuted(self, assumption: Hashable) -> bool:
        """Whether this analysis, or an earlier attempt at it, has given up the assumption."""

    def site(self) -> Site:
        """Where the present application stands."""
