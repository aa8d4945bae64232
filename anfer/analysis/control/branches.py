"""Conditionals, and the exits of functions and loops."""

from collections.abc import Sequence

from anfer.analysis.context import Step
from anfer.analysis.control.narrowing import narrow
from anfer.analysis.control.regions import Branch, close_region, emit_structured
from anfer.analysis.frames import Finding
from anfer.analysis.heap.store import State
from anfer.analysis.lattice.values import NEVER, Const
from anfer.analysis.machine import Machine
from anfer.analysis.reporting.faults import Fault
from anfer.analysis.services.errors import fail
from anfer.ir import core
from anfer.ir.errors import Diagnostic
from anfer.ir.graph import Apply, Graph, Node


def run_cond(machine: Machine, node: Apply, args: Sequence[Node]) -> Step[bool]:
    env, undecided_depth = machine.frame.env, machine.undecided_depth
    try:
        answer = yield from machine.truth(args[0].type)
    except Fault as fault:
        machine.span, answer = node.args[0].span if node.args[0].span.line == node.span.line else node.span, None
        fail(machine, fault, core.truth, args)
    if machine.frame.guarded and core.truth.raises([machine.export(args[0].type)]):
        machine.may_raise_here()
    if answer is not None:
        results = yield machine.run(node.regions[not answer])
        env.update(zip(node.results, results or ()))
        return results is not None
    machine.expose(args[0].type)
    entry, jumps, step = machine.store, _jump_count(machine), machine.reporting_policy.depth_of_test(args[0])
    regions, states, version = [], {}, machine.heap.version
    frame, breaks = machine.frame, _break_count(machine)
    tests = len(frame.undecided)
    for taken, region in zip((True, False), node.regions):
        machine.store, machine.undecided_depth = entry.fork(), undecided_depth + step
        frame.undecided.append(args[0])
        with Branch(machine, Graph()) as typed:
            yield from narrow(machine, node.args[0], taken, version)
            if state := close_region(machine, (yield machine.run(region))):
                states[taken] = state
        regions.append(typed)
    # If a branch may jump away, what follows depends on the test too.
    machine.undecided_depth = undecided_depth + step * (jumped := _jump_count(machine) > jumps)
    if not (jumped or _break_count(machine) > breaks or (frame.guarded and len(states) < 2)):
        del frame.undecided[tests:]
    if not states:
        emit_structured(machine, node, args, regions, [NEVER] * len(node.results))
        machine.emit(core.unreachable, (), NEVER)
        return False
    joined = machine.heap.merge_states(list(states.values()))
    machine.store = joined.store
    emit_structured(machine, node, args, regions, joined.values, entry)
    if len(states) == 1:
        yield from narrow(machine, node.args[0], True in states)
    return True


def _jump_count(machine: Machine) -> int:
    """A `break` does not count: if the rest of the loop's body ever runs, it runs in this iteration."""
    jumps = machine.frame.jumps
    return len(machine.frame.returns) + (len(jumps.continues) if jumps else 0)


def _break_count(machine: Machine) -> int:
    return len(machine.frame.jumps.breaks) if machine.frame.jumps else 0


def run_exit(machine: Machine, node: Apply, args: Sequence[Node]) -> Step[bool]:
    frame, kind = machine.frame, node.primitive
    values = tuple([arg.type for arg in args])
    if kind is core.return_:
        frame.returns.append(State(values, machine.store.fork()))
    elif kind is core.raise_:
        if node.span.source.is_description and values[:1] == (Const(NotImplementedError),):
            gap = Diagnostic("unsupported", "this form is not described", node.span)
            frame.findings.append(Finding(gap, None, machine.undecided_depth))
        machine.expose(*values)
        if frame.guarded and any(value.holds_references for value in values):
            machine.escape(*values)
            yield machine.settle_escapes()
        machine.may_raise_here()
    elif frame.jumps is not None and kind is not core.unreachable:
        states = frame.jumps.breaks if kind is core.break_ else frame.jumps.continues
        states.append(State(values, machine.store.fork()))
        frame.jumps.latest = args
        if frame.jumps.region is machine.region:  # an unrolled iteration runs on into the next
            frame.jumps.carried = args
            return False
        frame.jumps.nested = True
    machine.emit(kind, args, NEVER)
    return False
