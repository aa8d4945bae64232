"""Restatements for autodiff: reads and writes of arrays become subscripts, which have VJPs."""

from __future__ import annotations

from anfer.analysis.constants import constant
from anfer.analysis.lattice.values import NONE, Array, is_number, members, scalar_kind, size_of
from anfer.autodiff.kinds import as_array, is_real_array
from anfer.autodiff.writer import Writer
from anfer.ir.graph import Apply, Node
from anfer.ir.language import OPS
from anfer.ir.primitive import BY_KEY
from anfer.ops.declare import restates
from anfer.ops.numpy.gradients.operands import with_plain_operands


@restates("numpy.take", "ndarray.item")
def _taking(writer: Writer, node: Apply) -> Node | None:
    """As indexing, which a loop can reverse at the cost of the part that it reads."""
    if len(node.args) != 2 or node.keywords or not is_real_array(node.args[0].type):
        return with_plain_operands(writer, node)
    array, index = node.args
    is_position = size_of(index.type) is not None and scalar_kind(index.type) is not bool  # a subscript would mask
    if len(getattr(array.type, "shape", None) or ()) != 1 or not is_position:
        return with_plain_operands(writer, node)
    element = writer.op(OPS.item, array, index)
    return writer.op("builtins.float", element) if node.primitive.name == "item" else element


@restates("ndarray.fill", "numpy.copyto")
def _filling(writer: Writer, node: Apply) -> Node | None:
    """Not for an unknown target: assigning to a masked array, for one, also unmasks it."""
    if len(node.args) != 2 or node.keywords or not all(type(each) is Array for each in members(node.args[0].type)):
        return None
    return writer.emit(OPS.store, [node.args[0], constant(...), node.args[1]], NONE)


@restates("ndarray.sort")
def _sorting(writer: Writer, node: Apply) -> Node | None:
    if not is_real_array(node.args[0].type):
        return None
    ordered = writer.apply(BY_KEY["numpy.sort"], node.args, node.keywords)
    return writer.emit(OPS.store, [node.args[0], constant(...), ordered], NONE)


@restates("numpy.add.at", "numpy.subtract.at")
def _adding_at(writer: Writer, node: Apply) -> Node | None:
    if len(node.args) != 3 or not is_real_array(node.args[0].type):
        return None
    target, index, value = node.args
    if node.primitive.key == "numpy.subtract.at":  # negating would wrap an unsigned integer, and fail on a truth value
        value = writer.op("numpy.multiply", value, -1.0)
    return writer.emit(OPS.accumulate_at, [target, index, value], NONE)


@restates("numpy.fill_diagonal")
def _filling_diagonal(writer: Writer, node: Apply) -> Node | None:
    if len(node.args) != 2 or node.keywords:
        return None
    target, value = node.args
    shape = getattr(target.type, "shape", None) or ()
    fits = shape[:1] if shape[:1] == shape[1:] else ()
    if len(shape) != 2 or not is_number(value.type) or as_array(value.type).shape not in ((), fits):
        return None
    sizes = writer.unpacked(writer.op("numpy.shape", target))
    places = writer.op("numpy.arange", writer.op("builtins.min", *sizes))
    return writer.emit(OPS.store, [target, writer.packed([places, places]), value], NONE)
