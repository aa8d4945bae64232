"""Running a region, and emitting the structured application that holds it."""

from collections.abc import Sequence

from anfer.analysis.context import Step
from anfer.analysis.heap.store import State, Store
from anfer.analysis.lattice.values import NEVER, Value
from anfer.analysis.machine import Machine
from anfer.ir import core
from anfer.ir.graph import UNTYPED, Apply, Graph, Node, Result


class Branch:
    """Writes to a region. What is narrowed inside it is forgotten outside."""

    def __init__(self, machine: Machine, typed: Graph) -> None:
        self.machine, self.typed, self.outer = machine, typed, machine.region
        self.frame, self.mark = machine.frame, len(machine.frame.narrowed)

    def __enter__(self) -> Graph:
        self.machine.region = self.typed
        return self.typed

    def __exit__(self, *raised: object) -> None:
        self.machine.region, frame = self.outer, self.frame
        while len(frame.narrowed) > self.mark:
            source, node = frame.narrowed.pop()
            frame.env[source] = node


def run_region(machine: Machine, region: Graph, parameters: Sequence[Value] = ()) -> Step[tuple[Graph, State | None]]:
    """The typed region, and its state if it yields."""
    with Branch(machine, Graph()) as typed:
        for parameter, value in zip(region.parameters, parameters):
            machine.frame.env[parameter] = typed.add_parameter(parameter.name, value, parameter.span)
            machine.note_contents(typed.parameters[-1])
        return typed, close_region(machine, (yield machine.run(region)))


def close_region(machine: Machine, results: Sequence[Node] | None) -> State | None:
    if results is None:
        return None
    machine.emit(core.yield_, results, NEVER)
    return State(tuple([node.type for node in results]), machine.store)


def emit_structured(
    machine: Machine,
    node: Apply,
    args: Sequence[Node],
    regions: Sequence[Graph],
    values: Sequence[Value] = (),
    entry: Store | None = None,
) -> None:
    """Emit the typed form of `node`, whose operands were read in the store `entry`, and bind its results."""
    machine.span, after, machine.store = node.span, machine.store, entry or machine.store
    typed = machine.emit(node.primitive, args, NEVER)
    machine.store = after
    typed.type, typed.regions = UNTYPED, tuple(regions)
    typed.results = tuple([Result(typed, old.name, value, node.span) for old, value in zip(node.results, values)])
    for old, new in zip(node.results, typed.results):
        machine.frame.env[old] = new
        machine.note_contents(new)


def resume(machine: Machine, stores: Sequence[Store]) -> bool:
    """Go on from the join of these stores. Answers whether there is any."""
    if stores:
        machine.store = machine.heap.merge_stores(stores)
    else:
        machine.emit(core.unreachable, (), NEVER)
    return bool(stores)
