"""Indices tend to run out in the last iteration, which the fixed point does not tell from the others."""

from anfer.analysis.context import Step
from anfer.analysis.control.loops.loop import Loop
from anfer.analysis.frames import Elements
from anfer.analysis.heap.store import State, Store
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.values import Shaped


def examine_last_iteration(loop: Loop, state: State, elements: Elements, peeled: int) -> Step[Store | None]:
    """Report its errors, given the fixed point's state. Gives the store after it, if its item is better known.

    A slice such as `x[i : i + 3]` may shrink to one item, which broadcasts. Then the iteration before is examined too.
    """
    machine, after = loop.machine, None
    for back in (1, 2):
        item = elements.at(elements.length - back)
        if item is elements.item or (back == 2 and not sizes.less(peeled + 1, elements.length)):
            break
        with loop.probing() as findings:
            iteration = yield from loop.iterate(state, item)
        machine.frame.findings += [f for f in findings if f.exception and f.undecided_depth <= loop.undecided_depth + 1]
        if back == 1 and iteration.jumps.continues:
            after = machine.heap.merge_states(iteration.jumps.continues).store
        if not any(isinstance(node.type, Shaped) and 1 in (node.type.shape or ()) for node in iteration.typed.walk()):
            break
    return after
