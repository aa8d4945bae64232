"""Restatements for autodiff: which one an application gets, and those that turn builtins into ops that have VJPs."""

from __future__ import annotations

from anfer import limits
from anfer.analysis.lattice.values import NEVER, Items, Many, Union, concrete, is_constant
from anfer.autodiff.writer import Writer
from anfer.ir import core
from anfer.ir.graph import Apply, Node
from anfer.ir.traits import Trait
from anfer.ops.declare import Restating, restates
from anfer.ops.numpy.gradients.operands import with_plain_operands
from anfer.ops.numpy.gradients.writes import with_out, without_write

_COMPOUND = frozenset({Union, Many, Items})


def restated(writer: Writer, node: Apply) -> Node | None:
    """The same value from ops whose gradients are known, or cheaper. None keeps the application."""
    form = _form_for(node)
    result = form(writer, node) if form and node.type is not NEVER else None
    return result and writer.retyped(result, node.type)


def _form_for(node: Apply) -> Restating | None:
    op = node.primitive
    if own := (core.make_iterator if op.iterates else op).gradient.restate:
        return own
    if Trait.IN_PLACE in op.traits:
        return without_write
    if "out" in node.keywords:
        return with_out
    return None if _COMPOUND.isdisjoint([type(arg.type) for arg in node.args]) else with_plain_operands


@restates("switch")
def _as_branch(writer: Writer, node: Apply) -> Node:
    regions = [writer.region(core.yield_, [each]) for each in node.args[1:]]
    return writer.structured(core.cond, node.args[:1], regions, [node.type])[0]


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
