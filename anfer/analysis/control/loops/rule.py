"""The rule for `loop` and `for_each`: peel, find the fixed point of the rest, and emit the typed loop."""

from collections.abc import Callable, Sequence

from attrs import Factory, define, evolve

from anfer import limits
from anfer.analysis.context import Step
from anfer.analysis.control.loops.array_lengths import Variable, final_rows, with_rows
from anfer.analysis.control.loops.fixed_point import fixed_point, resumed
from anfer.analysis.control.loops.last_iteration import examine_last_iteration
from anfer.analysis.control.loops.list_lengths import final_lengths, set_lengths
from anfer.analysis.control.loops.loop import Iteration, Loop
from anfer.analysis.control.loops.peeling import Peeling
from anfer.analysis.control.loops.rolling import rolled_body
from anfer.analysis.control.regions import emit_structured
from anfer.analysis.frames import STEADY_INTEGERS, Convergence, Elements
from anfer.analysis.heap.store import State, Store
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import ANY, NEVER, Instance, Opaque, Ref, Union
from anfer.analysis.machine import Machine
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.services.errors import fail
from anfer.ir import core
from anfer.ir.graph import Apply, Node
from anfer.ir.language import OPS

_UNKNOWN_ITEMS = Elements(UNKNOWN, ANY, lambda index: ANY)


@define(eq=False, repr=False)
class _Rest:
    """What came of the iterations that were not peeled."""

    general: Iteration
    exits: list[State]
    lengths: dict[Ref, Size] = Factory(dict)  # of lists, after the loop
    rows: dict[Variable, Size] = Factory(dict)
    last_store: Store | None = None  # after the last iteration, if that was examined


def run_loop(machine: Machine, node: Apply, args: Sequence[Node]) -> Step[bool]:
    if node.primitive is core.loop:
        return (yield from _run(Loop(machine, node, args, None)))
    if machine.differentiating and (restated := OPS.restate_loop(machine, node, args)):
        region, operand = yield from restated
        machine.frame.env[region.parameters[0]] = operand
        results = yield machine.run(region)
        machine.frame.env.update(zip(node.results, results or ()))
        return results is not None
    read = yield from _start_iterating(machine, args[0])
    goes_on = yield from _run(Loop(machine, node, args, read))
    if machine.heap.watches:
        machine.world.finish_loop(machine, args[0])
    return goes_on


def _start_iterating(machine: Machine, iterable: Node) -> Step[Callable[[], Elements]]:
    machine.expose(iterable.type)
    read = None
    try:
        read = yield from machine.aside(OPS.iterate(machine, iterable.type))
    except Fault as fault:
        fail(machine, fault, core.make_iterator, [iterable])
    except Unknown as gap:
        machine.unknown(str(gap), iterable.type)
    if machine.escaping:
        yield machine.settle_escapes()
    return read or (lambda: _UNKNOWN_ITEMS)


def _run(loop: Loop) -> Step[bool]:
    machine, peeling, tests = loop.machine, Peeling(loop), len(loop.machine.frame.undecided)
    unfinished = yield from peeling.run()
    if not peeling.count and loop.read and type(machine.load(loop.args[0].type)) in (Opaque, Instance, Union):
        peeling.unrolled = None  # an iterator may do something on the way to finding that it is empty
    rest, rolled, exits = None, None, peeling.exits
    if unfinished is not None:
        rest = yield from _run_rest(loop, peeling, unfinished)
        peeling.unrolled, rolled, exits = None, rest.general.typed, exits + rest.exits
    is_examined = machine.is_refuted(STEADY_INTEGERS) and not machine.frame.discarding
    if (is_examined or loop.building) and (peeling.count or rolled is None):
        rolled = yield from rolled_body(peeling, rest.general.start if rest else None)
    machine.undecided_depth = loop.undecided_depth + loop.may_return
    if not loop.may_return:
        del machine.frame.undecided[tests:]
    final = machine.heap.merge_states(exits) if exits else None
    if final and rest and rest.rows:
        final = with_rows(machine.heap, final, rest.rows)
    machine.store = (final or loop.entry).store.fork()
    if rest:
        set_lengths(machine.heap, machine.store, rest.lengths, rest.last_store)
    if peeling.unrolled is not None and rolled is None:
        machine.region.body += peeling.unrolled.body
        machine.frame.env.update(zip(loop.node.results, peeling.carried))
        return final is not None
    values = final.values if final else [NEVER] * len(peeling.carried)
    emit_structured(machine, loop.node, loop.args, [rolled] if rolled else [], values, loop.entry.store)
    if final is None:
        machine.emit(core.unreachable, (), NEVER)
    return final is not None


def _run_rest(loop: Loop, peeling: Peeling, start: State) -> Step[_Rest]:
    machine, peeled, steps = loop.machine, peeling.count, loop.machine.steps
    fixed_points = machine.frame.fixed_points
    first, start = loop.elements(start), loop.fold(start)
    if last := None if peeled else fixed_points.get(loop.node):
        start = yield from resumed(loop, start, last)
    findings, found = machine.frame.findings, len(machine.frame.findings)
    general = yield from fixed_point(loop, start, kept=not peeled)
    state, jumps, rest = general.start, general.jumps, _Rest(general, list(general.jumps.breaks))
    changes = state.store.changes(loop.entry.store)
    fixed_points[loop.node] = Convergence(state.values, changes, loop.moment, last.visits + 1 if last else 1)
    elements = loop.elements(state)
    if first is None or elements is None:  # a `while` ends only by a break
        return rest
    if not peeled and sizes.less(0, first.length):  # the general iteration covers the first, which is certain to run
        findings[found:] = [evolve(each, undecided_depth=each.undecided_depth - 1) for each in findings[found:]]
    steady = bool(jumps.continues) and elements.length == first.length
    rest.exits.append(loop.after(general) if steady and sizes.less(peeled, elements.length) else state)
    is_cheap = (machine.steps - steps) * machine.repeats <= limits.CHEAP_LOOP_STEPS
    if steady and (peeled or is_cheap) and elements.length is not UNKNOWN and not (peeling.broke or jumps.breaks):
        if not loop.may_return:
            rest.last_store = yield from examine_last_iteration(loop, state, elements, peeled)
        rest.lengths = yield from final_lengths(loop, start, state, elements.item, elements.length - peeled)
        if machine.identifies_sizes:
            rest.rows = yield from final_rows(loop, start, state, elements.item, elements.length - peeled)
    return rest
