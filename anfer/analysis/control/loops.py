"""Loops: followed trip by trip while that is cheap and certain, then run to a fixed point.

The types after a loop come from that analysis. The typed program gets the trips written out only where they differ
in their types; otherwise it gets a loop, whose body is typed for all trips at once.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager

from anfer import limits
from anfer.analysis.calls.recursion import bounded_widening
from anfer.analysis.calls.resumable import holds_new_generator
from anfer.analysis.control.branches import Branch, controls, emit_structured
from anfer.analysis.control.rolling import is_as_exact
from anfer.analysis.engine import Engine
from anfer.analysis.frames import Elements, Finding, Jumps, Step
from anfer.analysis.heap.lifetimes import surely_has_finalizer
from anfer.analysis.heap.store import State, Store
from anfer.analysis.integers import STEADY_INTEGERS
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.order import as_many, erase, includes, sampled, widen
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import (
    ANY,
    NEVER,
    UNBOUND,
    Array,
    Const,
    Instance,
    Items,
    Many,
    Opaque,
    Ref,
    Union,
    Value,
    inside,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node

_OF_POSITION = ("index", "key", "name", "zero-division")  # errors that a test on the data may keep to other trips
_GENERAL_TRIPS = 3  # about how often a body runs on the way to a fixed point
_LENGTH = sizes.symbol("length")
_UNKNOWN_ITEMS = Elements(UNKNOWN, ANY, lambda index: ANY)


@controls(core.loop, core.for_each)
def _loop(engine: Engine, node: Apply, args: Sequence[Node]) -> Step[bool]:
    read: Callable[[], Elements] | None = None
    if node.primitive is core.for_each:
        assert core.iterate.stateful_eval is not None and core.restate_loop.elaborate is not None
        if engine.differentiating and (restated := core.restate_loop.elaborate(engine, node, args)):
            return (yield from restated)  # type: ignore[no-any-return]
        engine.expose(args[0].type)
        try:
            read = yield from engine.aside(core.iterate.stateful_eval(engine, args[0].type))
        except Fault as fault:
            engine.fail(fault, core.make_iterator, args[:1])
        except Unknown as gap:
            engine.unknown(str(gap), args[0].type)
        read = read or (lambda: _UNKNOWN_ITEMS)
        if engine.escaping:
            yield engine.settle_escapes()
    goes_on = yield from _Loop(engine, node, args, read).run()
    if read and engine.heap.watches:
        engine.world.finish_loop(engine, args[0])
    return goes_on


class _Loop:
    def __init__(self, engine: Engine, node: Apply, args: Sequence[Node], read: Callable[[], Elements] | None) -> None:
        self.engine, self.node, self.args, self.read = engine, node, args, read
        self.carried: Sequence[Node] = args[1:] if read else args
        self.entry = State(tuple([arg.type for arg in self.carried]), engine.store.fork())
        self.moment, self.undecided_depth, self.returns = (
            engine.heap.clock,
            engine.undecided_depth,
            len(engine.frame.returns),
        )
        self.names: dict[Hashable, Ref] = {}
        self.counts = read is not None and getattr(args[0].type, "kind", None) is range
        self.exits: list[State] = []
        self.broke = False
        self.goes_far = False  # worth following past the usual number of trips
        self.delegates = False  # it takes items from a generator that starts others, which widening would mix up
        self.lengths: dict[Ref, Size] = {}  # of lists, after the loop
        self.last_store: Store | None = None  # after the last trip, if that was examined
        self.building = engine.building and not engine.frame.discarding
        self.written_out: Graph | None = Graph() if self.building else None  # while the trips can stand in a row
        self.scratch, self.version = Graph(), engine.heap.version
        self.trips = 0
        self._elements: tuple[object, Elements] | None = None  # with the cells that they were read from

    def run(self) -> Step[bool]:
        engine = self.engine
        tests = len(engine.frame.undecided)
        unfinished = yield from self.follow()
        general = rolled = None
        if not self.trips and self.read and type(engine.load(self.args[0].type)) in (Opaque, Instance, Union):
            self.written_out = None  # an iterator may do something on the way to finding that it is empty
        if unfinished is not None:
            self.written_out = None
            general, rolled = yield from self.generalise(unfinished)
        is_examined = rolled is None and STEADY_INTEGERS in engine.restart_state.refuted and not engine.frame.discarding
        if is_examined or (self.building and (self.trips or rolled is None)):
            rolled = yield from self.roll(general)
        engine.undecided_depth = self.undecided_depth + (len(engine.frame.returns) > self.returns)
        if len(engine.frame.returns) == self.returns:
            del engine.frame.undecided[tests:]
        final = engine.heap.merge_states(self.exits) if self.exits else None
        engine.store = (final or self.entry).store.fork()
        for ref, length in self.lengths.items():
            if type(contents := engine.heap.read(engine.store, ref)) is Many:
                last = engine.heap.read(self.last_store or engine.store, ref)
                samples = contents.samples | getattr(last, "samples", frozenset())
                engine.store.put(ref, sampled(list, contents.item, length, samples))
        if self.written_out is not None and rolled is None:
            engine.region.body += self.written_out.body
            engine.frame.env.update(zip(self.node.results, self.carried))
            return final is not None
        values = final.values if final else [NEVER] * len(self.carried)
        emit_structured(engine, self.node, self.args, [rolled] if rolled else [], values, self.entry.store)
        if final is None:
            engine.emit(core.unreachable, (), NEVER)
        return final is not None

    def elements(self, state: State) -> Elements | None:
        """Read anew after any write, since the body may change the container that it walks."""
        engine = self.engine
        engine.store = state.store.fork()
        if self.read is None:
            return None
        if engine.frame.guarded and type(engine.load(self.args[0].type)) not in (Items, Many, Array):
            engine.may_raise_here()  # in getting the next item
        if self._elements is None or self._elements[0] is not state.store.cells or self._is_reread(state):
            self._elements = state.store.cells, self.read()
        return self._elements[1]

    def _is_reread(self, state: State) -> bool:
        """Users' facts about an array's items change with the path facts."""
        return state.store.path_facts is not None and bool(state.store.path_facts.writes)

    def trip(self, typed: Graph, inputs: Sequence[Node], kept: bool) -> Step[Jumps]:
        engine, frame, body = self.engine, self.engine.frame, self.node.regions[0]
        outer, frame.jumps = frame.jumps, Jumps(typed if typed is self.written_out else None)
        frame.env.update(zip(body.parameters, inputs))
        frame.discarding += not kept
        with Branch(engine, typed):
            yield engine.run(body)
        frame.discarding -= not kept
        jumps, frame.jumps = frame.jumps, outer
        return jumps

    def general_trip(self, state: State, item: Value | None, kept: bool = False) -> Step[tuple[Graph, Jumps]]:
        engine, typed = self.engine, Graph()
        engine.store, engine.undecided_depth = state.store.fork(), self.undecided_depth + 1
        values = state.values if item is None else (item, *state.values)
        for parameter, value in zip(self.node.regions[0].parameters, values):
            engine.note_contents(typed.add_parameter(parameter.name, value, parameter.span))
        if self.counts:
            engine.frame.counters.update([typed.parameters[0], *self.global_counter()])
        trips, engine.trips = engine.trips, engine.trips * _GENERAL_TRIPS
        jumps = yield from self.trip(typed, typed.parameters, kept)
        engine.trips = trips
        return typed, jumps

    def global_counter(self) -> list[Value]:
        """At the top level of a script, the loop's variable is a global."""
        body = self.node.regions[0]
        binds = body.body[0].primitive is core.store_global and body.body[0].args[1] is body.parameters[0]
        return [body.body[0].args[0].type] if binds else []

    def follow(self) -> Step[State | None]:
        """Take the trips singly. Gives the state at which that stopped, or None if the loop is over."""
        engine, heap, state, outer_trips = self.engine, self.engine.heap, self.entry, self.engine.trips
        steps = engine.steps
        while True:
            elements = self.elements(state)
            goes_on = True if elements is None else sizes.less(self.trips, elements.length)
            if goes_on is False or (elements is not None and elements.item is NEVER):
                self.exits.append(state)
                return None
            certain = not self.exits and len(engine.frame.returns) == self.returns
            # A container of unknown length is taken to have an item, but nothing says that it has two.
            if goes_on is None and (self.trips or self.counts):
                engine.frame.undecided.append(self.args[0])
            limit = self.limit(elements, certain)
            if self.trips >= limit:
                return state
            if goes_on is None:
                self.exits.append(state)
                self.written_out, certain = None, False
            engine.trips = outer_trips * limit
            found = len(engine.frame.findings)
            jumps, item = yield from self.single_trip(state, elements, certain)
            engine.trips = outer_trips
            if len(engine.frame.findings) > found:
                self.sift(found, certain, sets_up=not all(self.keeps_types(state, after) for after in jumps.continues))
            if len(engine.frame.findings) == found and not state.store.doomed and _all_doomed(jumps):
                return state  # its poison would hide the dropped error from the general trip too
            self.trips += 1
            self.exits += jumps.breaks
            self.broke |= bool(jumps.breaks)
            if not jumps.continues:
                return None
            previous, state = state, heap.merge_states(jumps.continues)
            if engine.differentiating and elements is None:
                self.delegates |= holds_new_generator(heap, state.store, self.entry.store, self.moment)
            if self.trips == limits.PEELED_TRIPS:
                self.goes_far = not self.keeps_types(previous, state, arrays_only=True)
                if elements is None and outer_trips <= _GENERAL_TRIPS:
                    cheap = engine.steps - steps <= limits.PEELED_TRIPS * limits.CHEAP_TRIP_STEPS
                    self.goes_far |= cheap or self.fills_list(previous, state)
            repeats = elements is None or (item is elements.item and not elements.listed)
            if repeats and not certain and heap.covers(previous, state):
                self.exits += [state] if elements else []
                self.written_out = None
                return None

    def limit(self, elements: Elements | None, certain: bool) -> int:
        """How many trips to take singly."""
        engine = self.engine
        if engine.steps > limits.EXACT_STEPS:
            engine.lose("the analysis is too long to follow this loop trip by trip")
            return 0
        most = limits.RESHAPING_TRIPS if self.goes_far else limits.RANGE_TRIPS
        if self.delegates and certain:
            return min(self.trips + 1, limits.CONTAINER_TRIPS)
        if elements is None:
            wanted = most if certain else limits.PEELED_TRIPS
        elif not isinstance(elements.length, int):
            wanted = limits.PEELED_TRIPS
        elif elements.listed and elements.length <= limits.CONTAINER_TRIPS:
            return elements.length
        else:
            wanted = elements.length if elements.length <= most else limits.PEELED_TRIPS
        if wanted * engine.trips <= limits.NESTED_TRIPS:
            return wanted
        return min(wanted, limits.PEELED_TRIPS) if engine.trips <= limits.NESTED_TRIPS else 0

    def single_trip(self, state: State, elements: Elements | None, certain: bool) -> Step[tuple[Jumps, Value | None]]:
        engine = self.engine
        engine.undecided_depth, engine.span = self.undecided_depth + (not certain), self.node.span
        item = elements.at(self.trips) if elements else None
        inputs: list[Node] = [] if item is None else [Constant(None, item)]
        if self.written_out is not None and item is not None:
            assert core.take_item.elaborate is not None
            with engine.writing_to(self.written_out):
                taken = yield from core.take_item.elaborate(
                    engine, self.args[0], Constant(self.trips, Const(self.trips))
                )
            inputs, self.written_out = ([taken], self.written_out) if taken else (inputs, None)
        if self.written_out is None:
            # The nodes matter only for tracing a size to its source.
            carried = [old if old.type is new else Constant(None, new) for old, new in zip(self.carried, state.values)]
            jumps = yield from self.trip(self.scratch, [*inputs, *carried], kept=False)
            self.carried = jumps.latest or self.carried
            return jumps, item
        jumps = yield from self.trip(self.written_out, [*inputs, *self.carried], kept=True)
        if jumps.nested:
            self.written_out = None
        elif jumps.carried is not None:
            self.carried = jumps.carried
        return jumps, item

    def keeps_types(self, before: State, after: State, arrays_only: bool = False) -> bool:
        """Whether a trip leaves what was bound with the type that it had, constants aside."""
        read, bare = self.engine.heap.read, self.engine.bare
        stored = [(read(before.store, at), new) for at, new in after.store.changes(before.store).items()]
        pairs = [(old, new) for old, new in [*zip(before.values, after.values), *stored] if old is not UNBOUND]
        if arrays_only:
            pairs = [(old, new) for old, new in pairs if type(old) is type(new) is Array]
        return after.store.doomed or all(includes(erase(bare(old)), bare(new)) for old, new in pairs)

    def fills_list(self, before: State, after: State) -> bool:
        """Only following a `while` loop to its end tells how long such a list gets."""
        changes = after.store.changes(before.store).items()
        pairs = [(self.engine.heap.read(before.store, at), new) for at, new in changes]
        return any(type(old) is type(new) is Items and len(old.parts) < len(new.parts) for old, new in pairs)

    def sift(self, start: int, certain: bool, sets_up: bool) -> None:
        """Drop the errors of a single trip that come only of taking it singly."""
        doubt = self.undecided_depth + (not certain)

        def stands(finding: Finding) -> bool:
            if self.trips == 0:  # a branch may be there for the trips after something has been set up
                return finding.undecided_depth <= doubt or not (sets_up or finding.diagnostic.code in _OF_POSITION)
            return (certain and finding.undecided_depth <= doubt) or finding.diagnostic.code not in _OF_POSITION

        findings = self.engine.frame.findings
        findings[start:] = [finding for finding in findings[start:] if stands(finding) or not finding.exception]

    def converge(self, state: State, kept: bool, item: Value | None = None) -> Step[tuple[State, Graph, Jumps]]:
        """Widen until a trip stays within the state that it began in. Only that trip's errors count."""
        heap, findings = self.engine.heap, self.engine.frame.findings
        found = len(findings)
        while True:
            del findings[found:]
            elements = self.elements(state)
            typed, jumps = yield from self.general_trip(state, item or (elements.item if elements else None), kept)
            if not jumps.continues:
                return state, typed, jumps
            after = heap.fold(heap.merge_states(jumps.continues), self.entry.store, self.moment, self.names)
            if heap.covers(state, after):
                return state, typed, jumps
            previous, state = state, (yield from self.widen(state, after))
            if heap.covers(previous, state):  # what was new went into a closure's summary environment, or escaped
                return previous, typed, jumps

    def widen(self, state: State, after: State) -> Step[State]:
        engine, heap = self.engine, self.engine.heap
        engine.span, engine.store = self.node.span, heap.merge(state.store, after.store)
        before = engine.store.fork()
        widened = heap.merge_states([state, after], bounded_widening(engine))
        if engine.escaping:
            yield engine.settle_escapes()
        for address, contents in engine.store.changes(before).items():  # what widening let escape
            widened.store.put(address, contents)
        return widened

    def generalise(self, start: State) -> Step[tuple[State, Graph]]:
        """The fixed point of the remaining trips, and the body typed for them."""
        engine, fixed_points = self.engine, self.engine.frame.fixed_points
        first = self.elements(start)
        start = engine.heap.fold(start, self.entry.store, self.moment, self.names)
        if not self.trips and self.node in fixed_points:
            # Starting where the last visit ended keeps deeply nested loops from taking exponential time.
            pairs = zip(start.values, fixed_points[self.node])
            start = State(
                tuple(new if new.holds_references or old.holds_references else widen(old, new) for new, old in pairs),
                start.store,
            )
        state, typed, jumps = yield from self.converge(start, kept=not self.trips)
        fixed_points[self.node] = state.values
        self.exits += jumps.breaks
        elements = self.elements(state)
        if first is None or elements is None:
            return state, typed
        counted = (
            not (self.broke or jumps.breaks) and elements.length is not UNKNOWN and elements.length == first.length
        )
        end = state
        if jumps.continues and sizes.less(self.trips, elements.length) and elements.length == first.length:
            end = engine.heap.fold(engine.heap.merge_states(jumps.continues), self.entry.store, self.moment, self.names)
        if counted and jumps.continues and self.trips:
            if len(engine.frame.returns) == self.returns:
                yield from self.examine_last_trip(state, elements)
            yield from self.count_items(start, state, elements)
        self.exits.append(end)
        return state, typed

    @contextmanager
    def probing(self) -> Iterator[list[Finding]]:
        """Run trips that the analysis has already covered. Gives their findings, which are otherwise dropped."""
        engine, frame = self.engine, self.engine.frame
        found, returns, raised = len(frame.findings), len(frame.returns), frame.raised
        observer, probing, engine.observer, frame.probing = engine.observer, frame.probing, None, True
        findings: list[Finding] = []
        yield findings
        findings += frame.findings[found:]
        del frame.findings[found:], frame.returns[returns:]
        frame.raised, engine.observer, frame.probing = raised, observer, probing

    def examine_last_trip(self, state: State, elements: Elements) -> Step[None]:
        """Indices tend to run out on the last trip. A window cut to one item broadcasts, so it fails a trip earlier."""
        engine = self.engine
        for back in (1, 2):
            item = elements.at(elements.length - back)
            if item is elements.item or (back == 2 and not sizes.less(self.trips + 1, elements.length)):
                return
            with self.probing() as findings:
                typed, jumps = yield from self.general_trip(state, item)
            engine.frame.findings += [
                f for f in findings if f.exception and f.undecided_depth <= self.undecided_depth + 1
            ]
            if back == 1 and jumps.continues:
                self.last_store = engine.heap.merge_states(jumps.continues).store
            if not any(type(node.type) is Array and 1 in (node.type.shape or ()) for node in typed.walk()):
                return

    def count_items(self, start: State, state: State, elements: Elements) -> Step[None]:
        """A list that gains the same number of items on each trip has a known length afterwards."""
        heap = self.engine.heap
        lengths: dict[Ref, Size] = {}
        probe = state.store.fork()
        for address, contents in state.store.changes(self.entry.store).items():
            before = heap.read(start.store, address)
            length = as_many(before).length if isinstance(before, Items | Many) and before.kind is list else UNKNOWN
            if type(address) is Ref and not address.summary and type(contents) is Many and length is not UNKNOWN:
                lengths[address] = length
                probe.put(address, Many(list, contents.item, _LENGTH - 1))
        if not lengths:
            return
        with self.probing():
            _, jumps = yield from self.general_trip(State(state.values, probe), elements.item)
        for ref, length in lengths.items():
            gains = {getattr(heap.read(s.store, ref), "length", UNKNOWN) - (_LENGTH - 1) for s in jumps.continues}
            if len(gains) == 1 and isinstance(gain := gains.pop(), int):
                self.lengths[ref] = length + (elements.length - self.trips) * gain

    def roll(self, general: State | None) -> Step[Graph | None]:
        """A body typed for every trip, or None if the trips are better written out."""
        flat, walks_tuple = self.written_out, self.read is not None and type(self.args[0].type) is Items
        if self.trips > 1 and not self.delegates and any(surely_has_finalizer(node.type) for node in self.carried):
            flat = None  # only a loop rebinds the variable, and so closes a file, where the source does
        short = self.trips <= (limits.SHORT_TRIPS if walks_tuple else limits.UNROLLED_TRIPS)
        if flat is not None and (short or self.delegates):
            return None
        item = self.typical_item() if general is None else None
        if item is not None and flat is not None and self.engine.dispatching:
            return None  # a gradient is quicker over like layers in a row than over a tape
        with self.probing():
            start = self.entry if general is None else (yield from self.widen(self.entry, general))
            _, typed, _ = yield from self.converge(start, kept=True, item=item)
        long_count = self.trips > limits.RANGE_TRIPS and not (self._elements and self._elements[1].listed)
        return typed if flat is None or long_count or is_as_exact(self.engine, typed, flat, self.trips) else None

    def typical_item(self) -> Value | None:
        """A copy that can stand for all the items, if they are objects that no trip changed. A union costs more."""
        engine, elements = self.engine, self.elements(self.entry)
        if elements is None or len(elements.item.refs) < 2:
            return None
        reached = engine.heap.snapshot(engine.store, [elements.item])[1]
        if any(engine.heap.written.get(ref, 0) > self.version for ref in reached):
            return None
        typical = engine.export(elements.item)
        mixed = any(type(part) is Union or part is ANY for part in inside(typical))
        return None if mixed or typical.holds_references else engine.materialise(typical, older=True)


def _all_doomed(jumps: Jumps) -> bool:
    return bool(jumps.continues) and all(state.store.doomed for state in jumps.continues)
