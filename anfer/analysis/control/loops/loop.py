"""One visit of a loop, and running its body once."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from attrs import define

from anfer.analysis.context import RuleContext, Step
from anfer.analysis.control.regions import Branch
from anfer.analysis.frames import Elements, Finding, Jumps
from anfer.analysis.heap.store import Cells, State
from anfer.analysis.lattice.values import Array, Items, Many, Ref, Value
from anfer.analysis.machine import Machine, machine_of
from anfer.analysis.services.unknown_code import forget
from anfer.ir import core
from anfer.ir.graph import Apply, Graph, Node

T = TypeVar("T")
GENERAL_ITERATIONS = 3  # about how often a body runs on the way to a fixed point


@define(eq=False, repr=False)
class Iteration:
    """One run of the body."""

    start: State
    typed: Graph
    jumps: Jumps


class Loop:
    """`read` gives the items of a `for` from the present store, and is None for a `while`."""

    def __init__(
        self, machine: Machine, node: Apply, args: Sequence[Node], read: Callable[[], Elements] | None
    ) -> None:
        self.machine, self.node, self.args, self.read = machine, node, args, read
        self.carried = args[1:] if read else args
        self.is_over_range = read is not None and getattr(args[0].type, "kind", None) is range
        self.building = machine.building and not machine.frame.discarding
        # How things stood before it.
        self.entry = State(tuple([arg.type for arg in self.carried]), machine.store.fork())
        self.moment, self.version = machine.heap.clock, machine.heap.version
        self.undecided_depth, self._returns = machine.undecided_depth, len(machine.frame.returns)
        self.forgets = False  # it gives up the objects that one iteration leaves in variables for the next
        self.last_read: Elements | None = None
        self._read_from: Cells | None = None
        self._names: dict[Hashable, Ref] = {}

    @property
    def may_return(self) -> bool:
        """Whether some iteration so far has left the function."""
        return len(self.machine.frame.returns) > self._returns

    def fold(self, state: State) -> State:
        """Name the objects that the loop made after where they are held, so that there are finitely many."""
        if self.forgets:
            machine, cells = self.machine, state.store.changes(self.entry.store)
            machine.store = state.store.fork()
            for address, contents in cells.items():
                if type(address) is not Ref:
                    machine.store.put(address, forget(machine, contents))
            state = State(tuple([forget(machine, value) for value in state.values]), machine.store)
        return self.machine.heap.fold(state, self.entry.store, self.moment, self._names)

    def after(self, iteration: Iteration) -> State:
        """The join of the states in which the next iteration may start."""
        return self.fold(self.machine.heap.merge_states(iteration.jumps.continues))

    def elements(self, state: State) -> Elements | None:
        """Enter the state, and read the items there, since the body may change the container that it walks."""
        machine, store = self.machine, state.store
        machine.store = store.fork()
        if self.read is None:
            return None
        if machine.frame.guarded and type(machine.load(self.args[0].type)) not in (Items, Many, Array):
            machine.may_raise_here()  # in getting the next item
        # Users' facts about an array's items change with the path facts.
        if self._read_from is not store.cells or (store.path_facts is not None and store.path_facts.writes):
            self._read_from, self.last_read = store.cells, self.read()
        return self.last_read

    def run_body(self, typed: Graph, inputs: Sequence[Node], kept: bool, unrolled: bool = False) -> Step[Jumps]:
        """Append the typed body to a region, which is `kept` if it may end up in the typed program."""
        machine, frame, body = self.machine, self.machine.frame, self.node.regions[0]
        outer, frame.jumps = frame.jumps, Jumps(typed if unrolled else None)
        frame.env.update(zip(body.parameters, inputs))
        frame.discarding += not kept
        with Branch(machine, typed):
            yield machine.run(body)
        frame.discarding -= not kept
        jumps, frame.jumps = frame.jumps, outer
        return jumps

    def iterate(self, state: State, item: Value | None, kept: bool = False) -> Step[Iteration]:
        """Run the body for any iteration that the state and the item cover."""
        machine, typed = self.machine, Graph()
        machine.store, machine.undecided_depth = state.store.fork(), self.undecided_depth + 1
        values = state.values if item is None else (item, *state.values)
        for parameter, value in zip(self.node.regions[0].parameters, values):
            machine.note_contents(typed.add_parameter(parameter.name, value, parameter.span))
        if self.is_over_range:
            machine.frame.counters.update([typed.parameters[0], *self._global_counter()])
        repeats, machine.repeats = machine.repeats, machine.repeats * GENERAL_ITERATIONS
        jumps = yield from self.run_body(typed, typed.parameters, kept)
        machine.repeats = repeats
        return Iteration(state, typed, jumps)

    def _global_counter(self) -> list[Value]:
        """At the top level of a script, the loop's variable is a global."""
        body = self.node.regions[0]
        binds = body.body[0].primitive is core.store_global and body.body[0].args[1] is body.parameters[0]
        return [body.body[0].args[0].type] if binds else []

    @contextmanager
    def probing(self) -> Iterator[list[Finding]]:
        """Run iterations that the analysis has already covered. Gives their findings, which are otherwise dropped."""
        machine, frame = self.machine, self.machine.frame
        found, returns, raised = len(frame.findings), len(frame.returns), frame.raised
        observer, probing, machine.observer, frame.probing = machine.observer, frame.probing, None, True
        findings: list[Finding] = []
        yield findings
        findings += frame.findings[found:]
        del frame.findings[found:], frame.returns[returns:]
        frame.raised, machine.observer, frame.probing = raised, observer, probing


def as_outermost(context: RuleContext, step: Step[T]) -> Step[T]:
    """Run a step whose loops may be peeled as far as if no loop enclosed it."""
    machine = machine_of(context)
    repeats, machine.repeats = machine.repeats, 1
    try:
        return (yield from step)
    finally:
        machine.repeats = repeats
