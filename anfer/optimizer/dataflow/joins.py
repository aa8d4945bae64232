"""Where values from several places meet: the results of a conditional, and the variables of a loop."""

from collections.abc import Iterator

from anfer.ir import core
from anfer.ir.graph import Apply, Graph, Node, Parameter, Result

LOOPS = frozenset({core.loop, core.for_each})


def carried(node: Apply) -> list[Parameter]:
    """The parameter that goes with each result of a loop. A conditional has none."""
    return node.regions[0].parameters[node.primitive is core.for_each :] if node.primitive in LOOPS else []


def arrivals(node: Apply) -> list[tuple[Apply, int]]:
    """The applications that give a value for each result, and the position of the first of those operands."""
    if node.primitive in LOOPS:
        return [(node, int(node.primitive is core.for_each)), *((jump, 0) for jump in jumps(node.regions[0]))]
    return [(region.exit, 0) for region in node.regions if region.exit.primitive is core.yield_]


def jumps(region: Graph) -> Iterator[Apply]:
    """The `break` and `continue` exits in a region that belong to the loop around it."""
    for node in region.body:
        if node.primitive not in LOOPS:
            for inner in node.regions:
                yield from jumps(inner)
    if region.exit.primitive in (core.break_, core.continue_):
        yield region.exit


def returns(function: Graph) -> list[Apply]:
    return [node for node in function.walk() if node.primitive is core.return_]


def sources(node: Apply) -> Iterator[tuple[Result | Parameter, list[Node]]]:
    """Each result and carried parameter of a structured application, with the values that it may be."""
    given, parameters = arrivals(node), carried(node)
    for slot, result in enumerate(node.results):
        values = [arrival.args[first + slot] for arrival, first in given]
        yield result, values
        if parameters:
            yield parameters[slot], values


def region_of(value: Node) -> Graph | None:
    """The graph that defines a value. A constant has none."""
    return value.owner.graph if type(value) is Result else getattr(value, "graph", None)
