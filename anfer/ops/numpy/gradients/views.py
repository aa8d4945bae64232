"""Which subscripts of an array certainly give a view, whose shadow is then the same view of the array's."""

from anfer.analysis.lattice.values import Array, Items, members
from anfer.autodiff.kinds import kind_of
from anfer.ir.graph import Node


def is_basic(index: Node) -> bool:
    """Whether the index certainly has only integers, slices and the like."""
    parts = index.type.items if type(index.type) is Items and index.type.kind is tuple else [index.type]
    options = [option for part in parts for option in members(part)]
    return all(
        getattr(option, "kind", int) in (int, slice) and not kind_of(option).shared and not _is_truth(option)
        for option in options
    )


def _is_truth(value: object) -> bool:
    return type(getattr(value, "value", None)) is bool or (type(value) is Array and value.dtype == bool)
