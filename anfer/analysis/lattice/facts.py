"""The facts that users' domains put on numbers and arrays, as the lattice sees them. `anfer.domains.facts` has more.

The order asks a value's `facts` to merge and compare themselves. All else in the analysis only carries or drops them.
"""

from anfer.analysis.lattice.caches import remembered
from anfer.analysis.lattice.values import Array, Scalar, Value, inside, map_leaves
from anfer.ir.errors import AnferError


class DomainError(AnferError):
    """A domain broke its side of the interface."""


@remembered
def holds_facts(value: Value) -> bool:
    return any(getattr(part, "facts", None) for part in inside(value))


def without_facts(value: Value) -> Value:
    return map_leaves(value, _bare) if holds_facts(value) else value


def without_array_facts(value: Value) -> Value:
    """For a value that unknown code may have written to. A number cannot change, so it keeps its facts."""
    return map_leaves(value, _bare_if_mutable) if holds_facts(value) else value


def _bare(leaf: Value) -> Value:
    if type(leaf) is Array:
        return Array(leaf.dtype, leaf.shape, leaf.scalar, leaf.known)
    return Scalar(leaf.kind) if type(leaf) is Scalar else leaf


def _bare_if_mutable(leaf: Value) -> Value:
    return _bare(leaf) if type(leaf) is Array and not leaf.scalar else leaf
