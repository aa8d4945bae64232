"""A list that gains the same number of items in each iteration has a known length after the loop.

Widening forgets the length. So the body is run once more with a symbol in its place, which shows the gain.
"""

from anfer.analysis.context import Step
from anfer.analysis.control.loops.loop import Loop
from anfer.analysis.heap.store import Heap, State, Store
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.order import as_many, sampled
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import Items, Many, Ref, Value

_LENGTH = sizes.symbol("length") - 1  # a named size is at least 1, and a list may be empty


def final_lengths(loop: Loop, start: State, state: State, item: Value, iterations: Size) -> Step[dict[Ref, Size]]:
    """The lengths after so many iterations from `start`, whose fixed point is `state`."""
    heap, probe = loop.machine.heap, state.store.fork()
    lengths: dict[Ref, Size] = {}
    for address, contents in state.store.changes(loop.entry.store).items():
        before = heap.read(start.store, address)
        length = as_many(before).length if isinstance(before, Items | Many) and before.kind is list else UNKNOWN
        if type(address) is Ref and not address.summary and type(contents) is Many and length is not UNKNOWN:
            lengths[address] = length
            probe.put(address, Many(list, contents.item, _LENGTH))
    if not lengths:
        return {}
    with loop.probing():
        ends = (yield from loop.iterate(State(state.values, probe), item)).jumps.continues
    final = {}
    for ref, length in lengths.items():
        gains = {getattr(heap.read(end.store, ref), "length", UNKNOWN) - _LENGTH for end in ends}
        if len(gains) == 1 and isinstance(gain := gains.pop(), int):
            final[ref] = length + iterations * gain
    return final


def set_lengths(heap: Heap, store: Store, lengths: dict[Ref, Size], last: Store | None) -> None:
    """Each list also keeps the shapes of the items that it has in `last`, the store after the last iteration."""
    for ref, length in lengths.items():
        if type(contents := heap.read(store, ref)) is Many:
            samples = contents.samples | getattr(heap.read(last or store, ref), "samples", frozenset())
            store.put(ref, sampled(list, contents.item, length, samples))
