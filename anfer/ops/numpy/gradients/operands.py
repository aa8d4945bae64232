"""Restatements for autodiff: operands get the forms that gradient rules need."""

from collections.abc import Sequence
from functools import partial

from anfer import limits
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.values import NEVER, Items, Many, Value, is_number, members
from anfer.analysis.reporting.faults import Fault
from anfer.autodiff.kinds import as_array, holds_inexact, kind_of
from anfer.autodiff.roles import Role, handling_of
from anfer.autodiff.writer import Writer
from anfer.ir import core
from anfer.ir.graph import Apply, Node
from anfer.ir.language import OPS
from anfer.ir.spelling import Helper
from anfer.ir.traits import Trait


def with_plain_operands(writer: Writer, node: Apply) -> Node | None:
    """Rules take a sequence item by item, or as an array."""
    if handling_of(node).role is not Role.COMPUTE or type(node.primitive.spelling) is Helper:
        return None
    node.args = [_as_display(writer, arg) for arg in node.args]
    first = node.args[0]
    if type(first.type) is Many and not node.primitive.gradient.takes_sequences and holds_inexact(first.type):
        node.args[0] = writer.op(OPS.asarray, first)  # of rank 1 if the list is empty
    return _by_rank(writer, node)


def _as_display(writer: Writer, operand: Node) -> Node:
    value = operand.type
    if type(value) is not Items or len(value.items) > limits.SEPARATE_ITEMS or not kind_of(value).container:
        return operand
    made = operand if type(operand) is Apply and Trait.DISPLAY in operand.primitive.traits else None
    if made and len(made.users) == 1 and not any(type(item) is Items for item in value.items):
        return made
    items = made.args if made and (len(made.users) == 1 or not value.mutable) else writer.unpacked(operand)
    items = [_as_display(writer, item) for item in items]
    return writer.emit(core.passing_list, items, value) if value.mutable else writer.packed(items)


def _by_rank(writer: Writer, node: Apply) -> Node | None:
    """Most rules need to know their operands' ranks, so branch on one that may have several."""
    if Trait.ELEMENTWISE in node.primitive.traits:
        return None
    for position, arg in enumerate(node.args):
        ranks: dict[int, list[Value]] = {}
        for option in members(arg.type):
            shape = as_array(option).shape if is_number(option) else None
            ranks.setdefault(-1 if shape is None else len(shape), []).append(option)
        if len(ranks) > 1 and -1 not in ranks:
            return _branches(writer, node, position, list(ranks.items()))
    return None


def _branches(writer: Writer, node: Apply, position: int, cases: Sequence[tuple[int, list[Value]]]) -> Node:
    (rank, options), *others = cases
    if others:
        test = writer.op(OPS.equal, writer.op(OPS.ndim, node.args[position]), rank)
        branches = [partial(_branches, writer, node, position, part) for part in (cases[:1], others)]
        return writer.choice(test, branches, node.type)
    args = [writer.retyped(arg, join_all(options)) if i == position else arg for i, arg in enumerate(node.args)]
    try:
        result = writer.apply(node.primitive, args, node.keywords)
    except Fault:
        result = writer.emit(node.primitive, args, NEVER)
        result.keywords, result.unresolved = node.keywords, True
    if result is not writer.emitted[-1] or result.type is NEVER:
        return result
    last = writer.emitted.pop()
    if (split := _by_rank(writer, last)) is None:
        writer.emitted.append(last)
    return split or last
