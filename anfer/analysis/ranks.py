"""Arrays of unknown rank whose last sizes are known, such as `x @ weights` for any `x`.

No rule knows of them. An operation is tried at each rank that people use, and what all the results end in is kept.
"""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence

from anfer import limits
from anfer.analysis.lattice.caches import remembered
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import Array, Items, Value
from anfer.analysis.policies import Inferred
from anfer.analysis.reporting.faults import Fault, Unknown


@remembered
def is_unranked(value: Value) -> bool:
    """Whether it is, or holds, an array of unknown rank."""
    return value.shape is None if type(value) is Array else any(map(is_unranked, value.parts))


def infer(rule: Callable[[Sequence[Value]], Inferred], types: Sequence[Value]) -> Inferred:
    """What the rule gives with no regard to last sizes, and then those. Raises `Fault` if no rank will do."""
    general, unresolved = rule([_without_last_sizes(value) for value in types])
    arrays = [array for value in types for array in _arrays_in(value)]
    count = sum(array.shape is None for array in arrays)
    if not (0 < count <= limits.UNRANKED_OPERANDS and any(array.shape or array.last for array in arrays)):
        return general, unresolved
    shapes, faults = [], []
    with contextlib.suppress(Unknown):
        for leading in map(iter, itertools.product(range(limits.LEADING_AXES // count + 1), repeat=count)):
            try:
                shapes.append(getattr(rule([_ranked(value, leading) for value in types])[0], "shape", None) or ())
            except Fault as fault:
                faults.append(fault)
        if not shapes and faults[-1].sizes:  # sizes clash, and no more axes would mend that
            raise next(fault for fault in faults if fault.sizes)
        if shapes and type(general) is Array and general.shape is None and (last := _common_end(shapes)):
            return Array(general.dtype, None, False, None, general.facts, last), unresolved
    return general, unresolved


def _without_last_sizes(value: Value) -> Value:
    if type(value) is Array:
        return value.with_shape(None) if value.last else value
    return value.map(_without_last_sizes) if is_unranked(value) else value


def _arrays_in(value: Value) -> list[Array]:
    if type(value) is Items:
        return [array for item in value.items for array in _arrays_in(item)]
    return [value] if type(value) is Array else []


def _ranked(value: Value, leading: Iterator[int]) -> Value:
    """With the next number of axes before the last sizes of each array of unknown rank."""
    if type(value) is Array and value.shape is None:
        return Array(value.dtype, (UNKNOWN,) * next(leading) + value.last)
    return value.map(lambda item: _ranked(item, leading)) if type(value) is Items else _without_last_sizes(value)


def _common_end(shapes: Sequence[tuple[Size, ...]]) -> tuple[Size, ...]:
    ends = [sizes[0] if len(set(sizes)) == 1 else UNKNOWN for sizes in zip(*map(reversed, shapes))]
    return tuple(itertools.dropwhile(lambda size: size is UNKNOWN, reversed(ends)))
