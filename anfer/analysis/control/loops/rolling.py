"""The typed program keeps a loop that was peeled, unless the iterations are very few or differ in their types."""

from anfer import limits
from anfer.analysis.context import Step
from anfer.analysis.control.loops.fixed_point import fixed_point, widened
from anfer.analysis.control.loops.loop import Loop
from anfer.analysis.control.loops.peeling import Peeling
from anfer.analysis.effects import surely_has_finalizer
from anfer.analysis.heap.store import State
from anfer.analysis.lattice.facts import without_facts
from anfer.analysis.lattice.order import erase
from anfer.analysis.lattice.values import ANY, INT, NEVER, UNBOUND, Items, Union, Value, inside, is_constant
from anfer.analysis.machine import Machine
from anfer.ir import core
from anfer.ir.graph import Graph


def rolled_body(peeling: Peeling, general: State | None) -> Step[Graph | None]:
    """A body typed for every iteration, or None if they are better unrolled.

    `general` is the fixed point of those that were not peeled.
    """
    loop, machine, unrolled, count = peeling.loop, peeling.machine, peeling.unrolled, peeling.count
    if count > 1 and not peeling.delegates and any(surely_has_finalizer(node.type) for node in peeling.carried):
        unrolled = None  # only a loop rebinds the variable, and so closes a file, where the source does
    walks_tuple = loop.read is not None and type(loop.args[0].type) is Items
    short = count <= (limits.SHORT_TRIPS if walks_tuple else limits.UNROLLED_TRIPS)
    if unrolled is not None and (short or peeling.delegates):
        return None
    item = _typical_item(loop) if general is None else None
    if item is not None and unrolled is not None and machine.dispatching:
        return None  # unrolled layers need no tape, so their gradient is quicker
    with loop.probing():
        start = loop.entry if general is None else (yield from widened(loop, loop.entry, general))
        typed = (yield from fixed_point(loop, start, kept=True, item=item)).typed
    long_count = count > limits.RANGE_TRIPS and not (loop.last_read and loop.last_read.listed)
    return typed if unrolled is None or long_count or _is_as_exact(machine, typed, unrolled, count) else None


def _typical_item(loop: Loop) -> Value | None:
    """A copy that can stand for all the items, if they are objects that no iteration changed. A union costs more."""
    machine, elements = loop.machine, loop.elements(loop.entry)
    if elements is None or len(elements.item.refs) < 2:
        return None
    reached = machine.heap.snapshot(machine.store, [elements.item])[1]
    if any(machine.heap.written.get(ref, 0) > loop.version for ref in reached):
        return None
    typical = machine.export(elements.item)
    mixed = any(type(part) is Union or part is ANY for part in inside(typical))
    return None if mixed or typical.holds_references else machine.materialise(typical, older=True)


def _is_as_exact(machine: Machine, rolled: Graph, unrolled: Graph, count: int) -> bool:
    """Compare a body typed for all iterations at once with the unrolled ones."""
    short = count <= limits.SHORT_TRIPS
    picks = (node for node in rolled.walk() if node.primitive is core.tuple_getitem)
    if short and not all(is_constant(node.args[1].type) for node in picks):
        return False
    if (short or machine.dispatching) and not _unresolved(rolled) <= _unresolved(unrolled):
        return False
    return _kinds(machine, rolled) <= _kinds(machine, unrolled) | {INT}


def _unresolved(region: Graph) -> set[object]:
    """The places where a callee is left to run time."""
    return {node.span for node in region.walk() if node.unresolved}


def _kinds(machine: Machine, region: Graph) -> set[Value]:
    """The leaves and the unions among a region's types, without their constants."""
    exports = machine.exports
    types = {exports[n][0] if n in exports else n.type for node in region.walk() for n in (node, *node.args)}
    found = {part for value in types if value for part in inside(without_facts(value))}
    parts = {erase(part) for part in found if part.depth == 1 or type(part) is Union} - {NEVER, UNBOUND}
    # A gradient does better with unrolled iterations than with a less exact callee.
    leaves = {part for part in parts if part.depth == 1 and (machine.dispatching or not part.holds_references)}
    return leaves | {part for part in parts if type(part) is Union and UNBOUND not in part.members}
