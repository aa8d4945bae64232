"""Restatements for autodiff: builtins become other ops, which have VJPs."""

from __future__ import annotations

from anfer import limits
from anfer.analysis.lattice.values import Items, concrete, is_constant
from anfer.autodiff.writer import Writer
from anfer.ir import core
from anfer.ir.graph import Apply, Node
from anfer.ops.declare import restates


@restates("builtins.pow")
def _power(writer: Writer, node: Apply) -> Node | None:
    return writer.op("operator.pow", *node.args) if len(node.args) == 2 and not node.keywords else None


@restates("sequence_slice")
def _slicing(writer: Writer, node: Apply) -> Node | None:
    """Item by item, so that the sequence need not be followed at run time."""
    whole, index = node.args
    if type(whole.type) is not Items or len(whole.type.items) > limits.SEPARATE_ITEMS or not is_constant(index.type):
        return None
    items = writer.unpacked(whole)[concrete(index.type)]
    return writer.emit(core.make_list, items, node.type) if node.type.mutable else writer.packed(items)


@restates("builtins.divmod")
def _quotient_and_remainder(writer: Writer, node: Apply) -> Node:
    return writer.packed([writer.op(key, *node.args) for key in ("operator.floordiv", "operator.mod")])
