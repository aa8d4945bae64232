"""Restatements for autodiff: reads and writes of arrays become subscripts, which have VJPs."""

from __future__ import annotations

from anfer.analysis.constants import constant
from anfer.analysis.lattice.values import BOOL, NONE, is_number, size_of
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
    if len(getattr(array.type, "shape", None) or ()) != 1 or size_of(index.type) is None or index.type is BOOL:
        return with_plain_operands(writer, node)
    element = writer.op(OPS.item, array, index)
    return writer.op("builtins.float", element) if node.primitive.name == "item" else element


@restates("ndarray.fill", "numpy.copyto")
def _filling(writer: Writer, node: Apply) -> Node | None:
    if len(node.args) != 2 or node.keywords:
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
    value = value if node.primitive.key == "numpy.add.at" else writer.op("numpy.negative", value)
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
