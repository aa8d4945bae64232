"""An array that gains the same number of rows in each iteration, as by `np.append`, has a known length after the loop.

As for a list, the body is run once more with a symbol in place of the length.
"""

from anfer.analysis.context import Step
from anfer.analysis.control.loops.loop import Loop
from anfer.analysis.heap.namespaces import Slot
from anfer.analysis.heap.store import Heap, State
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import ANY, Cell, Opaque, Ref, Shaped, Value

Variable = int | Slot | Ref  # the position of one that the loop carries, a global, or a cell


def _read(heap: Heap, state: State, at: Variable) -> Value:
    if isinstance(at, int):
        return state.values[at]
    contents = heap.read(state.store, at)
    return contents if isinstance(at, Slot) else contents.parts[0] if _is_cell(contents) else ANY


def _is_cell(contents: Value) -> bool:
    return type(contents) is Opaque and contents.kind is Cell


def _rows(value: Value) -> Size:
    return value.shape[0] if isinstance(value, Shaped) and value.shape else UNKNOWN


def with_rows(heap: Heap, state: State, rows: dict[Variable, Size]) -> State:
    values, store = list(state.values), state.store.fork()
    for at, length in rows.items():
        if isinstance(array := _read(heap, state, at), Shaped) and array.shape:
            array = array.with_shape((length, *array.shape[1:]))
            if isinstance(at, int):
                values[at] = array
            else:
                store.put(at, array if isinstance(at, Slot) else Opaque(Cell, (array,)))
    return State(tuple(values), store)


def final_rows(loop: Loop, start: State, state: State, item: Value, iterations: Size) -> Step[dict[Variable, Size]]:
    """The lengths after so many iterations from `start`, whose fixed point is `state`."""
    heap = loop.machine.heap
    stored = [at for at in state.store.changes(loop.entry.store) if not getattr(at, "summary", False)]
    variables: list[Variable] = [*range(len(state.values)), *stored]
    growing = [
        at
        for at in variables
        if isinstance(array := _read(heap, state, at), Shaped) and array.shape and array.shape[0] is UNKNOWN
        if _rows(_read(heap, start, at)) is not UNKNOWN
    ]
    # A named size is at least 1, and an array may be empty.
    symbols: dict[Variable, Size] = {at: sizes.symbol(f"rows{serial}") - 1 for serial, at in enumerate(growing)}
    if not symbols:
        return {}
    with loop.probing() as findings:
        ends = (yield from loop.iterate(with_rows(heap, state, symbols), item)).jumps.continues
    if findings:  # a path that fails for a symbol may not for the real length
        return {}
    final = {}
    for at, symbol in symbols.items():
        gains = {_rows(_read(heap, end, at)) - symbol for end in ends}
        if len(gains) == 1 and isinstance(gain := gains.pop(), int):
            final[at] = _rows(_read(heap, start, at)) + iterations * gain
    return final
