"""What a typed application may do besides giving its result."""

from collections.abc import Sequence

from anfer.analysis.lattice.caches import remembered
from anfer.analysis.lattice.sizes import UNKNOWN, Size, names, symbol
from anfer.analysis.lattice.values import (
    ANY,
    Instance,
    Many,
    Opaque,
    Ref,
    Scalar,
    Shaped,
    Symbolic,
    Table,
    Union,
    Value,
    inside,
    is_foreign_array,
)
from anfer.ir.graph import Apply
from anfer.ir.primitive import OPAQUE, Effects
from anfer.ir.schema import BoundArguments

ArgumentTypes = BoundArguments[Value]


def effects_of(node: Apply) -> Effects:
    """The effects of an application that has no regions and is not a direct call."""
    if node.unresolved and node.type is ANY:  # its rule gave up, perhaps on an option that writes
        return OPAQUE
    declared = node.primitive.effects
    if not isinstance(declared, Effects):
        declared = declared(node.argument_types())
    if declared.reads and not node.primitive.inert and any(may_run_code(arg.type) for arg in node.args):
        return OPAQUE
    return declared


def may_raise(node: Apply) -> bool:
    """Whether an application that has no regions and is not a direct call may raise."""
    return node.unresolved or node.primitive.raises([arg.type for arg in node.args])


@remembered
def may_run_code(value: Value) -> bool:
    """Whether looking into the value may call methods that a user or a library wrote."""
    return any(
        part is ANY or type(part) is Instance or _is_labelled(part) or is_foreign_array(part) for part in inside(value)
    )


def unless_static(operands: Sequence[Value]) -> bool:
    """`raises` for an operation whose rule finds every failure once sizes, integers and strings are constants."""
    return not all(_is_settled(operand, False) for operand in operands)


def unless_named(operands: Sequence[Value]) -> bool:
    """The same, for a rule that also finds every failure when sizes are plain names, as broadcasting does."""
    return not all(_is_settled(operand, True) for operand in operands)


@remembered
def _is_settled(value: Value, named: bool) -> bool:
    match value:
        case Shaped(dtype, shape):
            return dtype is not None and shape is not None and all(_is_plain(size, named) for size in shape)
        case Scalar(kind):
            return kind in (bool, float, complex)
        case Symbolic() | Union() | Many() | Table() | Instance() | Ref():
            return False
    return value is not ANY and all(_is_settled(part, named) for part in value.parts)


def _is_plain(size: Size, named: bool) -> bool:
    return isinstance(size, int) or (named and size is not UNKNOWN and size == symbol(min(names(size))))


def _is_labelled(value: Value) -> bool:
    """Text IR keeps only a label of a function or an instance."""
    return type(value) is Opaque and isinstance(value.kind, str)
