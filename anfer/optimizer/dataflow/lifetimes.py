"""Values whose release can be seen: a file is flushed, a `__del__` or a generator's `finally` runs.

CPython releases a value when the last variable lets go of it. Graphs have no variables, so a value that had one is
*held*: it is neither removed nor freed before its function returns, unless `release` marks where the source let go.
"""

from collections.abc import Iterable, Iterator

from anfer.analysis.effects import effects_of, has_finalizer, surely_has_finalizer
from anfer.analysis.lattice.values import UNBOUND, members
from anfer.ir import core
from anfer.ir.graph import Apply, Graph, Node


def has_finalizers(graphs: Iterable[Graph]) -> bool:
    """Most programs have none, and then need none of the questions below."""
    types = {value.type for graph in graphs for values in (graph.parameters, graph.walk()) for value in values}
    return any(map(has_finalizer, types))


def owns_finalizer(function: Graph) -> bool:
    """Whether it may come by the only reference to such a value, other than as an argument."""
    found = [node for node in function.walk() if has_finalizer(node.type)]
    return any(_acquires(node) or (node.type.holds_contents and surely_has_finalizer(node.type)) for node in found)


def _acquires(node: Apply) -> bool:
    return node.primitive is core.call or (node.primitive is not core.load_global and effects_of(node).world)


def held_values(function: Graph) -> list[Node]:
    return [*[each for each in function.parameters if has_finalizer(each.type)], *_held_locals(function)]


def _held_locals(function: Graph) -> Iterator[Node]:
    """A container counts whatever its type, since it may be filled later."""
    for node in function.walk() if owns_finalizer(function) else ():
        for value in node.results if node.primitive is core.cond else (node,):
            if not value.name or value.type is None or UNBOUND in members(value.type):
                continue
            if has_finalizer(value.type) or value.type.holds_contents or node.primitive is core.make_cell:
                yield value


def ends_a_lifetime(function: Graph, calls: Iterable[Apply]) -> bool:
    """Whether its return from one of these calls may release such a value, so that it must not be inlined."""
    temporaries = (arg for call in calls for arg in call.args[1:] if type(arg) is Apply and not arg.name)
    return any(_held_locals(function)) or any(has_finalizer(arg.type) and _acquires(arg) for arg in temporaries)
