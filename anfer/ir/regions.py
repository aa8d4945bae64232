"""How values and control pass into and out of regions."""

from collections.abc import Iterator, Mapping

from anfer.ir import core
from anfer.ir.graph import Apply, Graph, Node, Parameter, Result
from anfer.ir.primitive import Primitive

LOOPS = (core.loop, core.for_each)
JUMPS = (core.break_, core.continue_)

# A value, and the application that hands it over. None does so when a `for_each` runs out of items.
Inflow = tuple[Node, Apply | None]


def within(node: Apply) -> Iterator[Apply]:
    """The application, and all those in its regions."""
    yield node
    for region in node.regions:
        yield from region.walk()


def region_of(value: Node) -> Graph | None:
    """The graph that defines a value. A constant has none."""
    return value.owner.graph if type(value) is Result else getattr(value, "graph", None)


def owners(region: Graph, inside: Graph | None = None) -> Iterator[Apply]:
    """The structured applications around the region, innermost first. With `inside`, only those in that graph."""
    while region is not inside and region.owner:
        yield region.owner
        region = region.owner.graph


def exits_of(region: Graph, *kinds: Primitive) -> Iterator[Graph]:
    """The regions in this one, but not in its loops, that end in one of these ways."""
    for node in region.body:
        for inner in () if node.primitive in LOOPS else node.regions:
            yield from exits_of(inner, *kinds)
    if region.exit.primitive in kinds:
        yield region


def returns(function: Graph) -> list[Apply]:
    return [node for node in function.walk() if node.primitive is core.return_]


def jumps_out_of(region: Graph) -> list[Apply]:
    """Each `return`, `break` and `continue` that leaves the region."""
    return [*returns(region), *[inner.exit for inner in exits_of(region, *JUMPS)]]


def carried(node: Apply) -> list[Parameter]:
    """The parameter that goes with each result of a loop. A conditional has none."""
    return node.regions[0].parameters[node.primitive is core.for_each :] if node.primitive in LOOPS else []


def arrivals(node: Apply) -> list[tuple[Apply, int]]:
    """The applications that give a value for each result, and the position of the first of those operands."""
    if node.primitive in LOOPS:
        jumps = [(region.exit, 0) for region in exits_of(node.regions[0], *JUMPS)]
        return [(node, int(node.primitive is core.for_each)), *jumps]
    return [(region.exit, 0) for region in node.regions if region.exit.primitive is core.yield_]


def inflows(node: Apply) -> dict[Node, list[Inflow]]:
    """What arrives at each result and each carried parameter of a structured application."""
    parameters = carried(node)
    found: dict[Node, list[Inflow]] = {each: [] for each in (*parameters, *node.results)}
    for arrival, first in arrivals(node) if found else ():
        targets = node.results if arrival.primitive in (core.yield_, core.break_) else parameters
        for target, source in zip(targets, arrival.args[first:]):
            found[target].append((source, arrival))
    for result, parameter in zip(node.results, parameters) if node.primitive is core.for_each else ():
        found[result].append((parameter, None))
    return found


def owner_of(value: Node) -> Apply | None:
    """The structured application that has this result, or whose region has this parameter."""
    return value.owner if type(value) is Result else value.graph.owner if type(value) is Parameter else None


def used_from(defining: Graph, using: Graph) -> list[Node]:
    """The values defined directly in one region that another uses."""
    defined = {*defining.parameters, *defining.body, *[result for node in defining.body for result in node.results]}
    return list({arg: None for node in using.walk() for arg in node.args if arg in defined})


def substitute(graph: Graph, replaced: Mapping[Node, Node]) -> None:
    """Change the operands throughout a graph. A replacement may have been replaced in its turn."""
    for node in graph.walk() if replaced else ():
        for position, arg in enumerate(node.args):
            while arg in replaced:
                arg = node.args[position] = replaced[arg]


def without_assumptions(value: Node) -> Node:
    """The value behind the `assume`s that narrow its type in a region."""
    while type(value) is Apply and value.primitive is core.assume:
        value = value.args[0]
    return value
