"""Summing a cotangent over the axes along which its operand was broadcast. Where the types tell which, no test runs."""

from collections.abc import Sequence
from typing import Any

from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.analysis.lattice.values import (
    FLOAT,
    Array,
    Value,
    is_number,
    members,
    scalar_kind,
)
from anfer.analysis.terms import Term
from anfer.autodiff.kinds import as_array, cotangent_type
from anfer.autodiff.writer import Writer
from anfer.ir.graph import Node
from anfer.ir.language import OPS
from anfer.ir.primitive import BY_KEY, Primitive
from anfer.ir.traits import Trait

_SUM = "ndarray.sum"  # the method is quicker to call than the function


def unbroadcast(writer: Writer, op: Primitive, g: Node, operand: Node, operands: Sequence[Any]) -> Node:
    """`g` in the shape of one of the operands, which are as the rules got them."""
    if scalar_kind(g.type):
        return g
    others = [each.node.type for each in operands if type(each) is Term and each.node is not operand]
    beside_scalars = all(type(each) is Term or not hasattr(each, "__len__") for each in operands) and all(
        is_number(option) and as_array(option).shape == () for other in others for option in members(other)
    )
    if beside_scalars and Trait.ELEMENTWISE in op.traits:
        return g
    own = cotangent_type(operand.type)
    shape = () if own is FLOAT else getattr(own, "shape", None)
    full = getattr(g.type, "shape", None)
    if shape is not None and full is not None and len(full) >= len(shape):
        extra = len(full) - len(shape)
        if not extra and op.gradient is BY_KEY["numpy.matmul"].gradient and len(full) <= 2:
            return g
        # A named size may be 1 and meet a larger unknown one.
        rigid = not any(map(_has_unknown_size, others))
        pairs = list(zip(shape, full[extra:]))
        if all(a == 1 or (a == b and a is not UNKNOWN and (rigid or isinstance(a, int))) for a, b in pairs):
            return _summed(writer, g, extra, [extra + axis for axis, (a, b) in enumerate(pairs) if a == 1 and b != 1])
    sizes = writer.op(OPS.shape, operand)
    return writer.emit("anfer.unbroadcast", [g, sizes], _with_shapes(g.type, own))


def _summed(writer: Writer, g: Node, extra: int, ones: Sequence[int]) -> Node:
    """Over the `extra` leading axes that broadcasting added, and the axes that it stretched from 1."""

    def axis(axes: Sequence[int]) -> Any:
        return axes[0] if len(axes) == 1 else tuple(axes)

    if ones:
        g = writer.op(_SUM, g, axis(ones), keepdims=True)
    if extra:
        rank = len(as_array(g.type).shape or ())
        g = writer.op(_SUM, g, *([] if extra == rank else [axis(range(extra))]))
    return g


def _with_shapes(g: Value, own: Value) -> Value:
    dtypes = [as_array(option).dtype for option in members(g)]
    shapes = [as_array(option).shape for option in members(own)]
    summed = join_all(Array(dtype, shape, False if shape else None) for dtype in dtypes for shape in shapes)
    return join_all([summed, FLOAT]) if any(map(scalar_kind, members(g))) else summed


def _has_unknown_size(value: Value) -> bool:
    return type(value) is Array and (value.shape is None or UNKNOWN in value.shape)
