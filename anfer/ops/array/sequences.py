"""Immutable sequences of arrays, or of other sequences. A list whose length is not a constant becomes one."""

from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.values import NEVER, Const, Many, Opaque, Value, integer
from anfer.analysis.reporting.faults import Unknown
from anfer.ir.primitive import always
from anfer.ops.array.declaring import as_size, as_tensor, operation, tensor


def _as_sequence(items: Value) -> Many:
    if not isinstance(items, Many):
        raise Unknown(f"{describe(items)} is not a sequence")
    return items


def _as_item(item: Value) -> Value:
    return item if isinstance(item, Many) else tensor(*as_tensor(item))


@operation()
def range_(count: Value) -> Value:
    """What a loop of so many iterations runs over."""
    return Opaque(range, (Const(0), integer(as_size(count)), Const(1)))


@operation()
def empty_sequence() -> Value:
    return Many(tuple, NEVER, 0)


@operation()
def sequence_append(items: Value, item: Value) -> Value:
    earlier = _as_sequence(items)
    return Many(tuple, join_all([earlier.item, _as_item(item)], keep=1), earlier.length + 1)


@operation(raises=always)
def sequence_replace(items: Value, position: Value, item: Value) -> Value:
    as_size(position)
    earlier = _as_sequence(items)
    return Many(tuple, join_all([earlier.item, _as_item(item)], keep=1), earlier.length)


@operation()
def sequence_length(items: Value) -> Value:
    return integer(_as_sequence(items).length)


@operation(raises=always)
def sequence_item(items: Value, position: Value) -> Value:
    as_size(position)
    return _as_sequence(items).item


@operation(raises=always)
def sequence_stack(items: Value) -> Value:
    """Along a new first axis. It fails for no items."""
    listed = _as_sequence(items)
    dtype, shape = as_tensor(listed.item)
    return tensor(dtype, [listed.length, *shape])
