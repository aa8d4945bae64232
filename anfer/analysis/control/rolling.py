"""Whether a loop that was followed trip by trip can stay a loop in the typed program without losing anything."""

from anfer import limits
from anfer.analysis.engine import Engine
from anfer.analysis.lattice.facts import without_facts
from anfer.analysis.lattice.order import erase
from anfer.analysis.lattice.values import INT, NEVER, UNBOUND, Union, Value, inside, is_constant
from anfer.ir import core
from anfer.ir.graph import Graph


def is_as_exact(engine: Engine, rolled: Graph, flat: Graph, trips: int) -> bool:
    """Compare a body typed for all trips at once with the trips in a row."""
    short = trips <= limits.SHORT_TRIPS
    picks = (node for node in rolled.walk() if node.primitive is core.tuple_getitem)
    if short and not all(is_constant(node.args[1].type) for node in picks):
        return False
    if (short or engine.dispatching) and not _unresolved(rolled) <= _unresolved(flat):
        return False
    return _kinds(engine, rolled) <= _kinds(engine, flat) | {INT}


def _unresolved(region: Graph) -> set[object]:
    """The places where a callee is left to run time."""
    return {node.span for node in region.walk() if node.unresolved}


def _kinds(engine: Engine, region: Graph) -> set[Value]:
    """The leaves and the unions among a region's types, without their constants."""
    exports = engine.exports
    types = {exports[n][0] if n in exports else n.type for node in region.walk() for n in (node, *node.args)}
    parts = {erase(part) for value in types if value for part in inside(without_facts(value))} - {NEVER, UNBOUND}
    # A gradient does better with the trips in a row than with a less exact callee.
    leaves = {part for part in parts if part.depth == 1 and (engine.dispatching or not part.holds_references)}
    return leaves | {part for part in parts if type(part) is Union and UNBOUND not in part.members}
