"""Code that runs in turns with its consumer, but is analysed in one piece.

That is right as long as the consumer changes nothing that the code can see. A write that does so refutes the named
assumption, and the analysis begins again without it.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from attrs import Factory, define

from anfer.analysis.context import RuleContext
from anfer.analysis.heap.store import Address, Store, Watchpoint
from anfer.analysis.lattice.values import ANY, Value
from anfer.analysis.machine import machine_of


@define(eq=False, repr=False)
class Footprint:
    """What some code did to the objects and variables that were there before it."""

    before: Store
    read: set[Address] = Factory(set)
    changed: set[Address] = Factory(set)
    uses_globals: bool = False


@contextmanager
def footprint(context: RuleContext) -> Iterator[Footprint]:
    machine = machine_of(context)
    frame, heap = machine.frame, machine.heap
    found, moment = Footprint(machine.store.fork()), heap.clock
    touched, address_dependent = frame.touched, frame.address_dependent
    frame.touched, frame.address_dependent = found.read, False
    try:
        yield found
    finally:
        found.uses_globals = frame.address_dependent
        frame.touched, frame.address_dependent = touched | found.read, address_dependent or frame.address_dependent
    changes = machine.store.changes(found.before)
    found.changed = {at for at, new in changes.items() if new is not ANY and not heap.is_young(at, moment)}


def assume_unchanged(
    context: RuleContext, addresses: Iterable[Address], watch: Watchpoint, fields: frozenset[str] | None = None
) -> None:
    """A change to these objects and variables, or to these fields of theirs, refutes the watch's assumption."""
    machine_of(context).heap.watch(addresses, watch, fields)


def end_watches(context: RuleContext, owner: Value) -> None:
    """Nothing can resume the owner's code any more."""
    machine_of(context).heap.release(owner)
