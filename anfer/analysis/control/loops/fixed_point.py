"""The fixed point of a loop: run the body, join the states that come back, widen, and repeat until nothing grows.

This ends because every round but the last widens the state. A chain of widenings of one value is finite, and
`Loop.fold` leaves only finitely many objects to widen.
"""

from anfer.analysis.calls.recursion import bounded_widening
from anfer.analysis.context import Step
from anfer.analysis.control.loops.loop import Iteration, Loop
from anfer.analysis.heap.store import State
from anfer.analysis.lattice.values import Value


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
