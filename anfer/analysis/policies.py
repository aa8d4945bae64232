"""The choices that an engine leaves open. Each class is the plain default, and any combination of them works."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from anfer import limits
from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.frames import Finding
from anfer.analysis.heap.namespaces import Slot
from anfer.analysis.heap.store import Heap
from anfer.analysis.lattice.facts import without_facts
from anfer.analysis.lattice.order import erase
from anfer.analysis.lattice.values import Value
from anfer.analysis.reporting.reachability import OPAQUE_TEST_DEPTH, asks_unknown_code, is_about_shapes
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.primitive import Primitive
from anfer.ir.source import Span

if TYPE_CHECKING:
    from anfer.domains import Domain

Domains = tuple["Domain[Any]", ...]
Inferred = tuple[Value, bool]  # a type, and whether the rule failed for some members of a union
Inference = Callable[[Primitive, Sequence[Value], Keywords], Inferred]


class CallPolicy:
    """Which calls are analysed. The others are taken for unknown code."""

    def follows(self, context: RuleContext, graph: Graph, operands: Sequence[Node], steps: int) -> bool:
        """`steps` applications have been evaluated so far."""
        return steps <= limits.TOTAL_STEPS

    def is_hurried(self, context: RuleContext, steps: int) -> bool:
        """Whether to stop peeling loops, passing numbers as constants, and taking many objects one by one."""
        return steps > limits.EXACT_STEPS

    def expect(self, span: Span, items: int) -> None:
        """The application at the span gives so many objects, and each is worth following by itself."""


class ReportingPolicy:
    """Which errors are believed, on a path that may be dead."""

    def depth_of_test(self, test: Node) -> int:
        """How much a branch on this typed test adds to the undecided depth."""
        return OPAQUE_TEST_DEPTH if asks_unknown_code(test) else 1

    def believes(self, finding: Finding) -> bool:
        """Behind an opaque test, only an error about shapes counts."""
        return finding.undecided_depth < OPAQUE_TEST_DEPTH or not finding.exception or is_about_shapes(finding)


class UnknownCodePolicy:
    """What unknown code is taken to do. By default, just what the functions that have escaped to it can."""

    def escape(self, values: Sequence[Value]) -> None:
        """It gets these values."""

    def settle_escapes(self, context: RuleContext, analyse: Step[None]) -> Step[None]:
        """Account for the functions that have escaped. `analyse` does so by analysing each."""
        return analyse

    def first_value(self, slot: Slot, first: Constant) -> Constant:
        """What a variable holds at the start, given what its namespace says."""
        return first

    def read_slot(self, context: RuleContext, slot: Slot, read: Callable[[], Value]) -> Value:
        """What a variable holds now. `read` gives what the analysed code has left there."""
        return read()


class DomainPolicy:
    """Which facts are followed beside the types. By default none; `anfer.domains.product` follows those of users."""

    domains: Domains = ()
    has_facts = False  # only then is `transfer` called, for every application

    def start(self, context: RuleContext) -> Heap:
        """Gives the heap of the engine that this policy is to serve, whose joins must keep the facts."""
        return Heap()

    def admit(self, value: Value) -> Value:
        """An abstract value that comes from outside."""
        return without_facts(value)

    def argument(self, value: Value) -> Value:
        """An argument of the analysed function."""
        return value

    def first_value(self, slot: Slot, first: Constant) -> Constant:
        """What a variable holds at the start, given what its namespace says."""
        return first

    def generalised(self, value: Value) -> Value:
        """An argument without what makes one call differ from many others."""
        return erase(value)

    def infer(self, rule: Inference, primitive: Primitive, types: Sequence[Value], keywords: Keywords) -> Inferred:
        """Run an abstract evaluation, which knows nothing of facts."""
        return rule(primitive, types, keywords)

    def transfer(self, node: Apply) -> None:
        """Add facts to the type of an application that is being emitted."""

    def item_of(self, iterable: Value, item: Value) -> Value:
        """What iterating an array or a range gives."""
        return item

    def narrowed(self, test: Node, truth: bool) -> Iterable[tuple[Node, Value]]:
        """Untyped nodes, with their types where an untyped test has this truth."""
        return ()

    def escape(self, values: Sequence[Value]) -> None:
        """Unknown code gets these values."""

    def unknown(self) -> None:
        """An operation is not modelled, so it may write to any array that is older than the analysis."""

    def conclude(self) -> None:
        """The typed program is finished."""
