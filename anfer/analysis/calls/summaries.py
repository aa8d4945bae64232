"""Calls of graphs, summarised once for each callee and abstract arguments."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence

from attrs import evolve

from anfer import limits
from anfer.analysis.calls.recursion import OBJECTS_FOLLOW_RECURSION, bounded_widening, generalise
from anfer.analysis.context import RuleContext, Step
from anfer.analysis.frames import Finding, Frame, Outcome, PathEnds, Summary
from anfer.analysis.heap.store import State, Store, rename
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.identities import anonymous, substitute
from anfer.analysis.lattice.order import includes
from anfer.analysis.lattice.values import ANY, NEVER, Ref, Value
from anfer.analysis.machine import Machine, machine_of
from anfer.analysis.reporting.faults import Unknown
from anfer.analysis.services.errors import consider
from anfer.analysis.services.sizes import leaving_call, new_size
from anfer.analysis.services.unknown_code import forget
from anfer.ir import core
from anfer.ir.errors import Call
from anfer.ir.graph import Constant, Graph, Node, Parameter

_VARIANTS = 8  # summaries kept under one key, which differ in the globals that they read
_OBJECTS_PER_STEP = 4  # looking over so many of a call's objects takes as long as one application


def invoke(machine: Machine, graph: Graph, operands: Sequence[Node]) -> Step[Node]:
    """Call a graph with one operand for each parameter, and emit a direct call of its typed instance."""
    if not machine.call_policy.follows(machine, graph, operands, machine.steps):
        machine.lose(reason := f"the analysis is too long to follow the call of {graph.name}")
        raise Unknown(reason)
    return follow(machine, graph, operands)


def follow(context: RuleContext, graph: Graph, operands: Sequence[Node]) -> Step[Node]:
    """The same, whatever is left of the budget."""
    machine = machine_of(context)
    frame, heap = machine.frame, machine.heap
    values, widenings = [node.type for node in operands], 0
    running, contexts = machine.running.get(graph), machine.contexts.get(graph, 0)
    if machine.last_identity and (running or contexts > limits.IDENTIFIED_CONTEXTS):
        values, facts = list(map(anonymous, values)), machine.store.path_facts  # or else each call would be new
        machine.store.path_facts = facts and facts.without(sizes.is_identity)
    if running:
        values, widenings = generalise(machine, running, values)
    elif contexts > limits.CONTEXTS or (contexts and machine.call_policy.is_hurried(machine, machine.steps)):
        values = [machine.domain_policy.generalised(value) for value in values]
    form, inputs = heap.snapshot(machine.store, values)
    machine.steps += len(inputs) // _OBJECTS_PER_STEP
    key = graph, form, frame.guarded, frame.foreign, machine.differentiating, machine.store.path_facts
    for summary in machine.summaries.get(key, ()):
        if _applies(machine, summary, inputs):
            break
    else:
        typed = Graph(graph.name, span=graph.span, origin=graph)
        entry, depth = machine.store.fork(), frame.depth + 1
        entry.doomed = False
        summary = Summary(
            typed, key, values, inputs, entry, heap.clock, machine.undecided_depth, frame.foreign, depth, widenings
        )
        yield _summarise(machine, summary, operands)
    callee = Constant(summary.typed, Closure(summary.typed, ()) if machine.building else ANY)
    node = machine.emit(core.call, [callee, *operands], NEVER)
    try:
        node.type = _replay(machine, summary, inputs)
    finally:
        if machine.recorder:
            machine.recorder.call(summary.typed, machine.span, node.type)
    machine.note_contents(node)
    return node


def _applies(machine: Machine, summary: Summary, inputs: tuple[Ref, ...]) -> bool:
    if summary.running:
        _reenter(machine, summary, inputs)
        return True
    if inputs != summary.inputs and (summary.address_dependent or not summary.read.keys().isdisjoint(inputs)):
        return False
    read, store = machine.heap.read, machine.store
    return not summary.read or all(read(store, address) is contents for address, contents in summary.read.items())


def _reenter(machine: Machine, summary: Summary, inputs: tuple[Ref, ...]) -> None:
    """A recursive call uses the answer so far, which must hold for the globals as they are now."""
    summary.reentered = True
    heap = machine.heap
    for address, contents in machine.store.changes(summary.entry).items():
        if not heap.is_young(address, summary.moment) and address not in summary.inputs:
            assumed = heap.read(summary.entry, address)
            if not includes(assumed, contents):
                young = [ref for ref in contents.refs if heap.is_young(ref, summary.moment)]
                widened = bounded_widening(machine)(assumed, forget(machine, contents) if young else contents)
                summary.entry.put(address, widened)
                summary.outgrown |= widened is not assumed
    summary.reentered_elsewhere |= inputs != summary.inputs


def _summarise(machine: Machine, summary: Summary, operands: Sequence[Node]) -> Step[None]:
    """Run the body until the answer that recursive calls were given covers the answer that comes out."""
    graph, heap = summary.typed.origin, machine.heap
    caller, region, span, store, repeats = machine.frame, machine.region, machine.span, machine.store, machine.repeats
    variants = machine.summaries.setdefault(summary.key, [])
    variants.insert(0, summary)
    del variants[_VARIANTS:]
    machine.running.setdefault(graph, []).append(summary)
    machine.contexts[graph] = machine.contexts.get(graph, 0) + 1
    mark, version, identity = len(machine.provisional), heap.version, machine.last_identity
    names: dict[Hashable, Ref] = {}
    answers: list[State | None] = [None, None]
    escaping, machine.escaping = machine.escaping, []

    def outcome(state: State | None) -> Outcome | None:
        found = None if state is None else _outcome(machine, state, store, summary.moment)
        return leaving_call(found, identity) if found and machine.last_identity > identity else found

    while True:
        frame = Frame(summary.typed, summary.moment, caller, operands, span, caller.guarded, caller.foreign)
        frame.depth = summary.depth
        summary.reentered = summary.outgrown = False
        _enter(machine, summary, frame)
        yield from machine.run(graph)
        if machine.escaping:
            yield machine.settle_escapes()
        frame.returns += frame.pauses
        if len(frame.returns) == 1 and not (summary.reentered or frame.raised or answers[0]):
            summary.returned = outcome(frame.returns[0])
            break
        exits = [frame.returns, [State((NEVER,), frame.raised)] if frame.raised else []]
        settled = not summary.outgrown
        for i, states in enumerate(exits):
            if len(states) > 1 or summary.reentered:
                states = [heap.fold(state, store, summary.moment, names) for state in states]
            if states:
                state, earlier = heap.merge_states(states), answers[i]
                if earlier is None or not heap.covers(earlier, state):
                    answers[i] = heap.merge_states([earlier, state], bounded_widening(machine)) if earlier else state
                    settled &= earlier is not None and heap.covers(earlier, answers[i] or state)
        summary.returned, summary.raised = map(outcome, answers)
        if settled or not summary.reentered:
            break
        _discard(machine, mark)
    if summary.reentered_elsewhere and frame.address_dependent:
        machine.refute((OBJECTS_FOLLOW_RECURSION, graph))
    if heap.version > version:
        summary.written = [i for i, ref in enumerate(summary.inputs) if heap.written.get(ref, 0) > version]
    _finish(machine, summary, frame, store, mark)
    machine.frame, machine.region, machine.span, machine.store, machine.repeats = caller, region, span, store, repeats
    machine.undecided_depth, machine.escaping = summary.undecided_depth, escaping + machine.escaping


def _enter(machine: Machine, summary: Summary, frame: Frame) -> None:
    typed = summary.typed
    typed.body, typed.parameters = [], []
    machine.frame, machine.region = frame, typed
    machine.store, machine.undecided_depth = summary.entry.fork(), summary.undecided_depth
    for parameter, value in zip(typed.origin.parameters, summary.arguments):
        frame.env[parameter] = node = Parameter(typed, parameter.name, value, parameter.span)
        typed.parameters.append(node)
        if value.refs:
            machine.note_contents(node)


def _outcome(machine: Machine, state: State, entry: Store, moment: int) -> Outcome:
    heap, (value,) = machine.heap, state.values
    if state.store.cells is entry.cells and not value.refs:
        return Outcome(value, {}, (), state.store.path_facts, state.store.doomed)
    changes = {at: contents for at, contents in state.store.changes(entry).items() if not heap.is_young(at, moment)}
    allocated = heap.reachable_young(state.store, [value, *changes.values()], moment) if changes or value.refs else {}
    return Outcome(value, changes | allocated, list(allocated), state.store.path_facts, state.store.doomed)  # type: ignore[arg-type]


def _finish(machine: Machine, summary: Summary, frame: Frame, entry: Store, mark: int) -> None:
    machine.running[summary.typed.origin].pop()
    summary.running, summary.address_dependent = False, frame.address_dependent
    if frame.touched:
        heap, others = machine.heap, frame.touched.difference(summary.inputs)
        summary.read = {at: heap.read(entry, at) for at in others if not heap.is_young(at, summary.moment)}
    if frame.findings:
        distinct: dict[Hashable, Finding] = {}
        for finding in frame.findings[: frame.reached]:
            place = finding.diagnostic.span, finding.diagnostic.code
            distinct[place] = min(distinct.get(place, finding), finding, key=lambda each: each.undecided_depth)
        summary.findings = list(distinct.values())
    # A result that relied on an unfinished recursion stands only until that recursion goes round again.
    summary.assumes = frame.assumes if frame.assumes < summary.depth else math.inf
    if summary.read or summary.address_dependent:
        _discard(machine, mark)  # these were made before it was known which globals the recursive call reads
    for dependent in machine.provisional[mark:]:
        dependent.assumes = summary.assumes
    if summary.assumes == math.inf:
        del machine.provisional[mark:]
    else:
        machine.provisional.append(summary)


def _discard(machine: Machine, mark: int) -> None:
    for summary in machine.provisional[mark:]:
        if summary in machine.summaries[summary.key]:
            machine.summaries[summary.key].remove(summary)
    del machine.provisional[mark:]


def _replay(machine: Machine, summary: Summary, inputs: tuple[Ref, ...]) -> Value:
    """Apply a summary at the present call, whose arguments reach the objects `inputs`."""
    frame = machine.frame
    frame.assumes = min(frame.assumes, summary.depth if summary.running else summary.assumes)
    frame.address_dependent |= summary.address_dependent
    if summary.written:
        machine.heap.version += 1
        machine.heap.written.update({inputs[position]: machine.heap.version for position in summary.written})
    if frame.caller is not None:
        frame.touched.update(summary.read, inputs)
    for finding in summary.findings:
        chain = finding.diagnostic.chain
        if frame.caller is not None or machine.span.line:
            chain += (Call(summary.typed.name, machine.span),)
        depth = finding.undecided_depth - summary.undecided_depth + machine.undecided_depth
        consider(machine, evolve(finding, diagnostic=evolve(finding.diagnostic, chain=chain), undecided_depth=depth))
    if summary.raised:
        before = machine.store.fork()
        _take(machine, summary.raised, summary.inputs, inputs)
        machine.may_raise_here()
        machine.store = before
    if summary.returned is None:
        raise PathEnds
    return _take(machine, summary.returned, summary.inputs, inputs)


def _take(machine: Machine, outcome: Outcome, theirs: tuple[Ref, ...], ours: tuple[Ref, ...]) -> Value:
    """Apply an outcome to the present store. The objects and the sizes that the call made are new each time."""
    if outcome.born:
        reborn = {name: new_size(machine, sizes.is_presumed(name)) for name in outcome.born}
        changes = {address: substitute(contents, reborn) for address, contents in outcome.changes.items()}
        outcome = evolve(outcome, value=substitute(outcome.value, reborn), changes=changes)
    machine.store.path_facts = outcome.path_facts
    machine.store.doomed |= outcome.doomed
    if not outcome.changes and not outcome.value.refs:
        return outcome.value
    heap = machine.heap
    fresh = {ref: heap.fresh(ref.summary) for ref in outcome.allocated}
    renaming = dict(zip(theirs, ours)) | fresh
    done: dict[Value, Value] = {}
    machine.steps += len(outcome.changes) // _OBJECTS_PER_STEP
    for address, contents in outcome.changes.items():
        if address in fresh:
            machine.store.put(fresh[address], rename(contents, renaming, done))
        else:
            machine.overwrite(renaming.get(address, address), rename(contents, renaming, done))  # type: ignore[arg-type]
    heap.watched.update({renaming[ref]: heap.watched[ref] for ref in renaming if ref in heap.watched})
    return rename(outcome.value, renaming)
