"""Arrays of unknown rank whose last sizes are known, such as `x @ weights` for any `x`.

No rule knows of them. An operation is tried at each rank that people use, and what all the results end in is kept.
"""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence

from anfer import limits
from anfer.analysis.lattice.caches import remembered
from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.analysis.lattice.values import Array, Items, Shaped, Tensor, Value
from anfer.analysis.policies import Inferred
from anfer.analysis.reporting.faults import Fault, Unknown


@remembered
def is_unranked(value: Value) -> bool:
    """Whether it is, or holds, an array of unknown rank."""
    return value.shape is None if isinstance(value, Shaped) else any(map(is_unranked, value.parts))


def infer(rule: Callable[[Sequence[Value]], Inferred], types: Sequence[Value]) -> Inferred:
    """What the rule gives with no regard to last sizes, and then those. Raises `Fault` if no rank will do."""
    general, unresolved = rule([_without_last_sizes(value) for value in types])
    arrays = [array for value in types for array in _arrays_in(value)]
    count = sum(array.shape is None for array in arrays)
    if not (0 < count <= limits.UNRANKED_OPERANDS and any(array.shape or array.last for array in arrays)):
        return general, unresolved
    results, faults = [], []
    with contextlib.suppress(Unknown):
        for leading in map(iter, itertools.product(range(limits.LEADING_AXES // count + 1), repeat=count)):
            try:
                results.append(rule([_ranked(value, leading) for value in types])[0])
            except Fault as fault:
                faults.append(fault)
        if not results and faults[-1].sizes:  # sizes clash, and no more axes would mend that
            raise next(fault for fault in faults if fault.sizes)
        return _refined(general, results) if results else general, unresolved
    return general, unresolved


def _refined(general: Value, results: Sequence[Value]) -> Value:
    """With what the results at all ranks have in common."""
    first = results[0]
    is_tuple = all(type(each) is Items and not each.mutable and len(each.items) == len(first.parts) for each in results)
    blank = [Tensor(None, None, each.dialect) for each in first.parts if type(each) is Tensor]
    if is_tuple and 0 < len(blank) == len(first.parts):
        return first.rebuild(list(map(_refined, blank, zip(*[each.parts for each in results]))))
    found = [each for each in results if isinstance(each, Shaped) and type(each) is type(general)]
    if not isinstance(general, Shaped) or len(found) < len(results):
        return general
    if type(general) is Tensor and len({each.dtype for each in found}) == 1:
        general = Tensor(found[0].dtype, general.shape, general.dialect)
    ends = zip(*(reversed(each.shape or each.last) for each in found))
    last = tuple(reversed([sizes[0] if len(set(sizes)) == 1 else UNKNOWN for sizes in ends]))
    if general.shape is None:
        return general.with_shape(None, tuple(itertools.dropwhile(lambda size: size is UNKNOWN, last)))
    return general.with_shape(last) if len(last) == len(general.shape) and type(general) is Tensor else general


def _without_last_sizes(value: Value) -> Value:
    if isinstance(value, Shaped):
        return value.with_shape(None) if value.last else value
    return value.map(_without_last_sizes) if is_unranked(value) else value


def _arrays_in(value: Value) -> list[Shaped]:
    if type(value) is Items:
        return [array for item in value.items for array in _arrays_in(item)]
    return [value] if isinstance(value, Shaped) else []


def _ranked(value: Value, leading: Iterator[int]) -> Value:
    """With the next number of axes before the last sizes of each array of unknown rank."""
    if isinstance(value, Shaped) and value.shape is None:
        shape = (UNKNOWN,) * next(leading) + value.last
        return Array(value.dtype, shape) if type(value) is Array else value.with_shape(shape)
    return value.map(lambda item: _ranked(item, leading)) if type(value) is Items else _without_last_sizes(value)
