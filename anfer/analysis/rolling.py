"""Whether a loop that was followed trip by trip can stay a loop in the typed program without losing anything."""

from anfer import limits
from anfer.analysis.lattice import erase
from anfer.analysis.machine import Machine
from anfer.analysis.values import INT, NEVER, UNBOUND, Union, Value, inside, is_constant
from anfer.ir import core
from anfer.ir.graph import Graph


def is_as_exact(machine: Machine, rolled: Graph, flat: Graph, trips: int) -> bool:
    """Compare a body typed for all trips at once with the trips in a row."""
    short = trips <= limits.SHORT_TRIPS
    picks = (node for node in rolled.walk() if node.primitive is core.tuple_getitem)
    if short and not all(is_constant(node.args[1].type) for node in picks):
        return False
    if (short or machine.dispatching) and not _unresolved(rolled) <= _unresolved(flat):
        return False
    return _kinds(machine, rolled) <= _kinds(machine, flat) | {INT}


def _unresolved(region: Graph) -> set[object]:
    """The places where a callee is left to run time."""
    return {node.span for node in region.walk() if node.doubtful}


def _kinds(machine: Machine, region: Graph) -> set[Value]:
    """The leaves and the unions among a region's types, without their constants."""
    exports = machine.exports
    types = {exports[n][0] if n in exports else n.type for node in region.walk() for n in (node, *node.args)}
    parts = {erase(part) for value in types if value for part in inside(value)} - {NEVER, UNBOUND}
    # A gradient is quicker over like layers in a row than over a tape, so there another callee counts as a loss.
    leaves = {part for part in parts if part.depth == 1 and (machine.dispatching or not part.tracked)}
    return leaves | {part for part in parts if type(part) is Union and UNBOUND not in part.members}
