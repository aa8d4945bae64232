"""Analysing the first iterations one by one, so that each has its own exact types.

A loop over a container of known length, or over a short range, is peeled to its end. The typed bodies are also put in a
row, which is the unrolled loop, for as long as every iteration is certain to run and to reach its end.
"""

from attrs import evolve

from anfer import limits
from anfer.analysis.calls.resumable import holds_new_generator
from anfer.analysis.constants import constant
from anfer.analysis.context import Step
from anfer.analysis.control.loops.loop import GENERAL_ITERATIONS, Loop
from anfer.analysis.frames import Cause, Elements, Finding, Jumps
from anfer.analysis.heap.store import Heap, State
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.facts import without_facts
from anfer.analysis.lattice.order import erase, includes
from anfer.analysis.lattice.values import NEVER, UNBOUND, Instance, Items, Shaped, Value
from anfer.ir.graph import Constant, Graph, Node
from anfer.ir.language import OPS

_OF_POSITION = ("index", "key", "name", "zero-division")  # errors that may depend on which iteration it is


class Peeling:
    def __init__(self, loop: Loop) -> None:
        self.loop, self.machine = loop, loop.machine
        self.count = 0  # of the iterations peeled
        self.carried = loop.carried  # the typed nodes after them
        self.unrolled: Graph | None = Graph() if loop.building else None
        self.exits: list[State] = []  # in which the loop may end
        self.broke = False
        self.goes_far = False  # it is worth peeling past the usual count
        self.delegates = False  # it takes items from a generator that starts others, which widening would mix up
        self._scratch = Graph()

    def run(self) -> Step[State | None]:
        """Gives the state at which peeling stopped, or None if the loop is over."""
        loop, machine, heap = self.loop, self.machine, self.machine.heap
        state, repeats, steps, findings = loop.entry, machine.repeats, machine.steps, machine.frame.findings
        while True:
            elements = loop.elements(state)
            goes_on = True if elements is None else sizes.less(self.count, elements.length)
            if goes_on is False or (elements is not None and elements.item is NEVER):
                self.exits.append(state)
                return None
            certain = not (self.exits or loop.may_return)
            # A container of unknown length is taken to have an item, but nothing says that it has two.
            if goes_on is None and (self.count or loop.is_over_range):
                machine.frame.undecided.append(loop.args[0])
            limit = self._limit(elements, certain)
            if self.count >= limit:
                return state
            if goes_on is None:
                self.exits.append(state)
                self.unrolled, certain = None, False
            machine.repeats, found = repeats * limit, len(findings)
            jumps, item = yield from self._peel(state, elements, certain)
            machine.repeats = repeats
            if len(findings) > found:
                sets_up = not all(_keeps_types(heap, state, after) for after in jumps.continues)
                self._drop_uncertain_errors(found, certain, sets_up)
                if jumps.breaks and certain:  # to an enclosing loop, the body of a `while` is a branch
                    findings[found:] = [evolve(f, undecided_depth=f.undecided_depth + 1) for f in findings[found:]]
            following = heap.merge_states(jumps.continues) if jumps.continues else None
            if following and following.store.doomed and not state.store.doomed and len(findings) == found:
                # The iteration's error was dropped, but it left `NEVER` in the state, which hides later errors.
                # So the fixed point starts from before it, and reports that error if every iteration has it.
                return state
            self.count += 1
            self.exits += jumps.breaks
            self.broke |= bool(jumps.breaks)
            if following is None:
                return None
            previous, state = state, following
            if machine.differentiating and elements is None:
                self.delegates |= holds_new_generator(heap, state.store, loop.entry.store, loop.moment)
            if self.count == limits.PEELED_TRIPS:
                self.goes_far = not _keeps_types(heap, previous, state, arrays_only=True)
                self.goes_far |= _makes_layers(heap, previous, state)
                if elements is None and repeats <= GENERAL_ITERATIONS:
                    cheap = machine.steps - steps <= limits.PEELED_TRIPS * limits.CHEAP_TRIP_STEPS
                    self.goes_far |= cheap or _fills_list(heap, previous, state)
            same_item = elements is None or (item is elements.item and not elements.listed)
            if same_item and not certain and heap.covers(previous, state):  # which is a fixed point already
                self.exits += [state] if elements else []
                self.unrolled = None
                return None

    def _limit(self, elements: Elements | None, certain: bool) -> int:
        """How many iterations to peel."""
        machine = self.machine
        if machine.call_policy.is_hurried(machine, machine.steps):
            machine.lose("the analysis is too long to follow each iteration of this loop")
            return 0
        most = limits.RESHAPING_TRIPS if self.goes_far else limits.RANGE_TRIPS
        if self.delegates and certain:
            return min(self.count + 1, limits.CONTAINER_TRIPS)
        if elements is None:
            wanted = most if certain else limits.PEELED_TRIPS
        elif not isinstance(elements.length, int):
            wanted = limits.PEELED_TRIPS
        elif elements.listed and elements.length <= limits.CONTAINER_TRIPS:
            return elements.length
        else:
            wanted = elements.length if elements.length <= most else limits.PEELED_TRIPS
        if wanted * machine.repeats <= limits.NESTED_TRIPS:
            return wanted
        return min(wanted, limits.PEELED_TRIPS) if machine.repeats <= limits.NESTED_TRIPS else 0

    def _peel(self, state: State, elements: Elements | None, certain: bool) -> Step[tuple[Jumps, Value | None]]:
        """Run the next iteration. Gives its exits and its item."""
        loop, machine = self.loop, self.machine
        machine.undecided_depth, machine.span = loop.undecided_depth + (not certain), loop.node.span
        item = elements.at(self.count) if elements else None
        inputs: list[Node] = [] if item is None else [Constant(None, item)]
        if self.unrolled is not None and item is not None:
            with machine.writing_to(self.unrolled):
                taken = yield from OPS.take_item(machine, loop.args[0], constant(self.count))
            inputs, self.unrolled = ([taken], self.unrolled) if taken else (inputs, None)
        if self.unrolled is None:
            # The nodes matter only for tracing a size to its source.
            for old, new in zip(self.carried, state.values):
                inputs.append(old if old.type is new else Constant(None, new))
            jumps = yield from loop.run_body(self._scratch, inputs, kept=False)
            self.carried = jumps.latest or self.carried
            return jumps, item
        jumps = yield from loop.run_body(self.unrolled, [*inputs, *self.carried], kept=True, unrolled=True)
        if jumps.nested:
            self.unrolled = None
        elif jumps.carried is not None:
            self.carried = jumps.carried
        return jumps, item

    def _drop_uncertain_errors(self, start: int, certain: bool, sets_up: bool) -> None:
        """Drop the errors in branches that this iteration may not take. `sets_up` if it changed some type."""
        depth = self.loop.undecided_depth + (not certain)

        def stands(finding: Finding) -> bool:
            if self.loop.is_over_range and not certain and _is_list_index(finding):
                return False  # the count may come from the same data as the list's length, and then be zero
            if self.count == 0:  # a branch may be there for the iterations after something has been set up
                return finding.undecided_depth <= depth or not (sets_up or finding.diagnostic.code in _OF_POSITION)
            return (certain and finding.undecided_depth <= depth) or finding.diagnostic.code not in _OF_POSITION

        findings = self.machine.frame.findings
        findings[start:] = [finding for finding in findings[start:] if stands(finding) or not finding.exception]


def _is_list_index(finding: Finding) -> bool:
    return finding.diagnostic.code == "index" and finding.cause is Cause.VALUE


def _changes(heap: Heap, before: State, after: State) -> list[tuple[Value, Value]]:
    return [(heap.read(before.store, at), new) for at, new in after.store.changes(before.store).items()]


def _keeps_types(heap: Heap, before: State, after: State, arrays_only: bool = False) -> bool:
    """Whether an iteration leaves what was bound with the type that it had, constants and facts aside."""
    pairs = [*zip(before.values, after.values), *_changes(heap, before, after)]
    if arrays_only:
        pairs = [(old, new) for old, new in pairs if isinstance(old, Shaped) and type(old) is type(new)]
    return after.store.doomed or all(
        old is UNBOUND or includes(erase(without_facts(old)), without_facts(new)) for old, new in pairs
    )


def _makes_layers(heap: Heap, before: State, after: State) -> bool:
    """The layers of a model are applied in order, which is lost if they are merged."""
    made = (new for at, new in after.store.changes(before.store).items() if at not in before.store.cells)
    return any(type(each) is Instance and each.kind.is_whole for each in made)


def _fills_list(heap: Heap, before: State, after: State) -> bool:
    """Only peeling a `while` loop to its end tells how long such a list gets."""
    pairs = _changes(heap, before, after)
    return any(type(old) is type(new) is Items and len(old.parts) < len(new.parts) for old, new in pairs)
