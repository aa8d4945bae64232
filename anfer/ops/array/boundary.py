"""Where a lowered program meets its caller's objects. A back end with its own calling convention may drop all four."""

from anfer.analysis.lattice.values import ANY, NONE, Value
from anfer.ir.primitive import Effects, always
from anfer.ops.array.declaring import as_tensor, operation, tensor


@operation()
def enter(x: Value) -> Value:
    """The present elements of a dialect's array."""
    return tensor(*as_tensor(x))


@operation()
def leave(x: Value, convert: Value, *options: Value) -> Value:
    """`convert(x, *options)`: a new array of some dialect, or a number. Whoever writes the node gives it its type."""
    return ANY


@operation(effects=Effects(writes=(0,)), raises=always)
def write_back(target: Value, contents: Value) -> Value:
    """Give an array of the caller's its last contents."""
    return NONE


@operation(effects=Effects(world=True), raises=always)
def check_apart(written: Value, others: Value) -> Value:
    """Of two tuples. Fail if an array or a container that will be written overlaps any other one of either."""
    return NONE
