"""The fixed point of a loop: run the body, join the states that come back, widen, and repeat until nothing grows.

This ends because every round but the last widens the state. A chain of widenings of one value is finite, and
`Loop.fold` leaves only finitely many objects to widen.
"""

from anfer import limits
from anfer.analysis.calls.recursion import bounded_widening
from anfer.analysis.context import Step
from anfer.analysis.control.loops.loop import Iteration, Loop
from anfer.analysis.frames import Convergence
from anfer.analysis.heap.store import State
from anfer.analysis.lattice.order import widen
from anfer.analysis.lattice.values import Ref, Value
from anfer.analysis.services.unknown_code import forget


def fixed_point(loop: Loop, state: State, kept: bool, item: Value | None = None) -> Step[Iteration]:
    """The iteration that stays within the state that it began in, and so stands for all from `state` on.

    `kept` says that its typed body may be wanted. `item` overrides the items of a `for`.
    """
    heap, findings = loop.machine.heap, loop.machine.frame.findings
    found = len(findings)
    while True:
        del findings[found:]  # only the last round's errors hold for every iteration
        elements = loop.elements(state)
        iteration = yield from loop.iterate(state, item or (elements.item if elements else None), kept)
        if not iteration.jumps.continues or heap.covers(state, after := loop.after(iteration)):
            return iteration
        wider = yield from widened(loop, state, after)
        if heap.covers(state, wider):  # what was new went into a closure's summary environment, or escaped
            return iteration
        state = wider


def resumed(loop: Loop, start: State, last: Convergence) -> Step[State]:
    """The start, widened by what the last visit of the loop converged to.

    Otherwise each of some nested loops takes two rounds at every visit, which is exponential in their depth. Objects
    that were made since that visit have nothing to start from, so after many visits in a hurry they escape.
    """
    machine, heap, cells = loop.machine, loop.machine.heap, start.store.cells
    machine.store = start.store.fork()
    loop.forgets = last.visits > limits.HURRIED_VISITS and machine.call_policy.is_hurried(machine, machine.steps)

    def resume(old: Value, new: Value) -> Value:
        new = forget(machine, new) if loop.forgets else new
        return new if new.holds_references or old.holds_references else widen(old, new)

    for address, contents in last.changes.items():
        if address in cells:
            machine.store.put(address, resume(contents, cells[address]))
    values = tuple(map(resume, last.values, start.values))
    if loop.forgets:
        machine.escape(*[at for at in cells if isinstance(at, Ref) and heap.is_young(at, last.moment)])
        yield machine.settle_escapes()
    return State(values, machine.store)


def widened(loop: Loop, old: State, new: State) -> Step[State]:
    """A state that covers both. A value that keeps nesting more deeply escapes, which changes the store in turn."""
    machine, heap = loop.machine, loop.machine.heap
    machine.span, machine.store = loop.node.span, heap.merge(old.store, new.store)
    joined = machine.store.fork()
    wider = heap.merge_states([old, new], bounded_widening(machine))
    if machine.escaping:
        yield machine.settle_escapes()
    for address, contents in machine.store.changes(joined).items():
        wider.store.put(address, contents)
    return wider
