"""Values for `Primitive.raises`: when the types show that an op cannot fail."""

from collections.abc import Sequence

from anfer.analysis.lattice.caches import remembered
from anfer.analysis.lattice.sizes import Size, has_no_number, names, symbol
from anfer.analysis.lattice.values import ANY, Instance, Many, Ref, Scalar, Shaped, Symbolic, Table, Union, Value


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
    return isinstance(size, int) or (named and not has_no_number(size) and size == symbol(min(names(size))))
