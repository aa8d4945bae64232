"""Arithmetic that raises.

By default an overflow or a division by zero in an array only prints a warning, so such an operation may be dropped,
merged or moved. With a floating-point trap, or with warnings turned into errors, it may raise like any other.
"""

from collections.abc import Iterable

from anfer.analysis.lattice.caches import remembered
from anfer.analysis.lattice.values import ANY, Array, Value, inside
from anfer.ir import core
from anfer.ir.graph import Apply, Graph
from anfer.ir.language import OPS


def has_traps(functions: Iterable[Graph]) -> bool:
    """Whether arithmetic may raise in these typed functions, if they run as the present code does."""
    suspects = [node for each in functions for node in each.walk() if node.type is ANY or node.primitive.sets_traps]
    return OPS.traps_are_set() or any(map(sets_traps, suspects))


def may_trap(node: Apply) -> bool:
    """Whether the application computes with the elements of arrays."""
    if node.regions or node.primitive.inert or node.primitive is core.call or node.primitive in core.EXITS:
        return False
    reads = getattr(node.primitive.effects, "reads", True)
    return reads and any(_holds_array(each.type) for each in (node, *node.args))


@remembered
def _holds_array(value: Value) -> bool:
    return any(type(part) is Array for part in inside(value))


def sets_traps(node: Apply) -> bool:
    """Whether the application may set a trap, or shows that the program expects its caller to."""
    primitive = node.primitive
    if primitive.sets_traps is not None:
        return primitive.sets_traps(node.argument_types())
    return node.type is ANY and getattr(primitive.effects, "opaque", False)
