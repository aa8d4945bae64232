"""`try` and `finally`: code from which exceptions are caught."""

from collections.abc import Callable, Sequence

from attrs import define

from anfer.analysis.context import Step
from anfer.analysis.control.regions import emit_structured, resume, run_region
from anfer.analysis.heap.path_facts import PathFacts
from anfer.analysis.heap.store import State, Store
from anfer.analysis.lattice.values import ANY, Value
from anfer.analysis.machine import Machine
from anfer.analysis.services.errors import drop_handled
from anfer.ir.graph import Apply, Graph, Node
from anfer.ir.regions import jumps_out_of


@define
class Attempt:
    """What came of a region from which exceptions are caught."""

    typed: Graph
    finished: State | None
    raised: Store | None
    jumps: list[tuple[list[State], int]]  # each list of exits, with its length before the region ran
    found: int  # the number of findings before it ran

    def stores(self) -> list[Store]:
        jumped = [state.store for states, start in self.jumps for state in states[start:]]
        return [*([self.finished.store] if self.finished else []), *jumped]


def attempt(machine: Machine, node: Apply, args: Sequence[Node], parameters: Sequence[Value] = ()) -> Step[Attempt]:
    """Run the first region of a `try`, a `finally` or a `with`."""
    frame, region, sets_traps = machine.frame, node.regions[0], node.primitive.sets_traps
    if sets_traps and sets_traps(node.primitive.schema.locate([arg.type for arg in args], ())):
        machine.expect_traps()
    lists = [frame.returns, *([frame.jumps.breaks, frame.jumps.continues] if frame.jumps else [])]
    jumps, found = [(states, len(states)) for states in lists], len(frame.findings)
    guarded, outer = frame.guarded, frame.raised
    frame.guarded, frame.raised = True, None
    typed, finished = yield from run_region(machine, region, parameters)
    raised, frame.guarded, frame.raised = frame.raised, guarded, outer
    return Attempt(typed, finished, raised, jumps, found)


def run_try(machine: Machine, node: Apply, args: Sequence[Node]) -> Step[bool]:
    frame, undecided_depth = machine.frame, machine.undecided_depth
    body = yield from attempt(machine, node, args)
    drop_handled(machine, body.found, [arg.type for arg in args])
    regions, states = [body.typed], [body.finished] if body.finished else []
    found = len(frame.findings)
    for handler in node.regions[1:] if body.raised else ():
        assert body.raised is not None
        machine.store, machine.undecided_depth = body.raised.fork(), undecided_depth + 1
        machine.may_raise_here()
        typed, state = yield from run_region(machine, handler, [ANY])
        regions.append(typed)
        states += [state] if state else []
    errors = frame.findings[body.found : found]
    must_fail = any(error.exception and error.undecided_depth <= undecided_depth for error in errors)
    if must_fail and not (body.stores() or frame.guarded or machine.building):
        states = []  # no handler catches that error. Going on would report each name that the body failed to bind
    if body.stores() or len(regions) > 2:
        del frame.findings[found:]  # a handler is written for a failure that this context may never have
    machine.undecided_depth = undecided_depth + any(len(exits) > start for exits, start in body.jumps)
    emit_structured(machine, node, args[: len(regions) - 1], regions)
    return resume(machine, [state.store for state in states])


def clean_up(machine: Machine, body: Attempt, cleanup: Callable[[], Step[bool]]) -> Step[bool]:
    """Run the cleanup for all the ways out of the body at once. They then go on from its store."""
    stores = [*body.stores(), *([body.raised] if body.raised else [])]
    leaving = [states[start:] for states, start in body.jumps]
    for states, start in body.jumps:
        del states[start:]
    machine.store = machine.heap.merge_stores(stores or [machine.store]).fork()
    if not (yield from cleanup()):
        return False
    facts = machine.store.path_facts or PathFacts()  # the cleanup may reshape an array that is being returned
    for (states, _), held in zip(body.jumps, leaving):
        states += [State(tuple(map(facts.view, state.values)), machine.store.fork()) for state in held]
    if body.raised:
        machine.may_raise_here()
    return True


def run_finally(machine: Machine, node: Apply, args: Sequence[Node]) -> Step[bool]:
    body = yield from attempt(machine, node, args)
    regions = [body.typed]
    if jumps_out_of(node.regions[1]):  # which drops the exception
        drop_handled(machine, body.found, [ANY])

    def cleanup() -> Step[bool]:
        typed, state = yield from run_region(machine, node.regions[1])
        regions.append(typed)
        return state is not None

    completes = yield from clean_up(machine, body, cleanup)
    emit_structured(machine, node, args, regions)
    return (yield from finish_normally(machine, body, cleanup, completes))


def finish_normally(machine: Machine, body: Attempt, cleanup: Callable[[], Step[bool]], completes: bool) -> Step[bool]:
    """Run the cleanup again for the body's normal end alone, so that what follows loses nothing to the other exits."""
    if not (completes and body.finished):
        return resume(machine, [])
    machine.store = body.finished.store.fork()
    return resume(machine, [machine.store] if (yield from cleanup()) else [])
