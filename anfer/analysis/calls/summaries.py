"""Calls of graphs, summarised once for each callee and abstract arguments."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence

from attrs import Factory, define, evolve

from anfer import limits
from anfer.analysis.calls.recursion import bounded_widening, generalise
from anfer.analysis.engine import Engine
from anfer.analysis.frames import Finding, Frame, PathEnds, Step
from anfer.analysis.heap.path_facts import PathFacts
from anfer.analysis.heap.store import Cells, State, Store, rename
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.order import includes
from anfer.analysis.lattice.values import ANY, NEVER, Ref, Value
from anfer.analysis.reporting.faults import Unknown
from anfer.ir import core
from anfer.ir.errors import Call
from anfer.ir.graph import Constant, Graph, Node, Parameter

_VARIANTS = 8  # summaries kept under one key, which differ in the globals that they read


@define(eq=False)
class Outcome:
    """One way out of a call. `changes` covers older objects, and the `born` ones that are still reachable."""

    value: Value
    changes: Cells
    born: Sequence[Ref]
    path_facts: PathFacts | None
    doomed: bool


@define(eq=False)
class Summary:
    typed: Graph
    key: Hashable
    arguments: Sequence[Value]
    inputs: tuple[Ref, ...]  # the objects that the arguments reach
    entry: Store
    moment: int
    undecided_depth: int
    foreign: bool
    depth: int
    widenings: int
    returned: Outcome | None = None
    raised: Outcome | None = None
    findings: Sequence[Finding] = ()
    read: Cells = Factory(dict)  # other old objects and slots, with what they held on entry
    written: Sequence[int] = ()  # which of the inputs it writes, even if their types stay the same
    pinned: bool = False
    assumes: float = math.inf
    running: bool = True
    reentered: bool = False
    outgrown: bool = False  # a recursive call came with a store that `entry` did not cover


def invoke(engine: Engine, graph: Graph, operands: Sequence[Node]) -> Step[Node]:
    """Call a graph with one operand for each parameter, and emit a direct call of its typed instance."""
    if not engine.follows(graph, operands):
        engine.lose(reason := f"the analysis is too long to follow the call of {graph.name}")
        raise Unknown(reason)
    return follow(engine, graph, operands)


def follow(engine: Engine, graph: Graph, operands: Sequence[Node]) -> Step[Node]:
    """The same, whatever is left of the budget."""
    frame, heap = engine.frame, engine.heap
    values, widenings = [node.type for node in operands], 0
    if engine.running.get(graph):
        values, widenings = generalise(engine, engine.running[graph], values)
    elif engine.contexts.get(graph, 0) > limits.CONTEXTS:
        values = [engine.blunted(value) for value in values]
    form, inputs = heap.snapshot(engine.store, values)
    key = graph, form, frame.guarded, frame.foreign, engine.differentiating, engine.store.path_facts
    for summary in engine.summaries.get(key, ()):
        if _applies(engine, summary, inputs):
            break
    else:
        typed = Graph(graph.name, span=graph.span, origin=graph)
        entry, depth = engine.store.fork(), frame.depth + 1
        entry.doomed = False
        summary = Summary(
            typed, key, values, inputs, entry, heap.clock, engine.undecided_depth, frame.foreign, depth, widenings
        )
        yield _summarise(engine, summary, operands)
    callee = Constant(summary.typed, Closure(summary.typed, ()) if engine.building else ANY)
    node = engine.emit(core.call, [callee, *operands], NEVER)
    try:
        node.type = _replay(engine, summary, inputs)
    finally:
        if engine.recorder:
            engine.recorder.call(summary.typed, engine.span, node.type)
    engine.note_contents(node)
    return node


def _applies(engine: Engine, summary: Summary, inputs: tuple[Ref, ...]) -> bool:
    if summary.running:
        _reenter(engine, summary, inputs)
        return True
    if inputs != summary.inputs and (summary.pinned or not summary.read.keys().isdisjoint(inputs)):
        return False
    read, store = engine.heap.read, engine.store
    return not summary.read or all(read(store, address) is contents for address, contents in summary.read.items())


def _reenter(engine: Engine, summary: Summary, inputs: tuple[Ref, ...]) -> None:
    """A recursive call uses the answer so far, which must hold for the globals as they are now."""
    summary.reentered = True
    heap = engine.heap
    for address, contents in engine.store.changes(summary.entry).items():
        if not heap.is_young(address, summary.moment) and address not in summary.inputs:
            assumed = heap.read(summary.entry, address)
            if not includes(assumed, contents):
                young = [ref for ref in contents.refs if heap.is_young(ref, summary.moment)]
                widened = bounded_widening(engine)(assumed, engine.forget(contents) if young else contents)
                summary.entry.put(address, widened)
                summary.outgrown |= widened is not assumed
    summary.pinned |= inputs != summary.inputs  # here it marks a move, which `_summarise` checks


def _summarise(engine: Engine, summary: Summary, operands: Sequence[Node]) -> Step[None]:
    """Run the body until the answer that recursive calls were given covers the answer that comes out."""
    graph, heap = summary.typed.origin, engine.heap
    caller, region, span, store, trips = engine.frame, engine.region, engine.span, engine.store, engine.trips
    variants = engine.summaries.setdefault(summary.key, [])
    variants.insert(0, summary)
    del variants[_VARIANTS:]
    engine.running.setdefault(graph, []).append(summary)
    engine.contexts[graph] = engine.contexts.get(graph, 0) + 1
    mark, version = len(engine.provisional), heap.version
    names: dict[Hashable, Ref] = {}
    answers: list[State | None] = [None, None]
    escaping, engine.escaping = engine.escaping, []
    while True:
        frame = Frame(summary.typed, summary.moment, caller, operands, span, caller.guarded, caller.foreign)
        frame.depth = summary.depth
        summary.reentered = summary.outgrown = False
        _enter(engine, summary, frame)
        yield from engine.run(graph)
        if engine.escaping:
            yield engine.settle_escapes()
        frame.returns += frame.pauses
        if len(frame.returns) == 1 and not (summary.reentered or frame.raised or answers[0]):
            summary.returned = _outcome(engine, frame.returns[0], store, summary.moment)
            break
        exits = [frame.returns, [State((NEVER,), frame.raised)] if frame.raised else []]
        settled = not summary.outgrown
        for i, states in enumerate(exits):
            if len(states) > 1 or summary.reentered:
                states = [heap.fold(state, store, summary.moment, names) for state in states]
            if states:
                state, earlier = heap.merge_states(states), answers[i]
                if earlier is None or not heap.covers(earlier, state):
                    answers[i] = heap.merge_states([earlier, state], bounded_widening(engine)) if earlier else state
                    settled &= earlier is not None and heap.covers(earlier, answers[i] or state)
        summary.returned, summary.raised = (_outcome(engine, answer, store, summary.moment) for answer in answers)
        if settled or not summary.reentered:
            break
        _discard(engine, mark)
    if summary.pinned and frame.pinned:
        engine.refute(("objects follow recursion", graph))
    summary.written = [i for i, ref in enumerate(summary.inputs) if heap.written.get(ref, 0) > version]
    _finish(engine, summary, frame, store, mark)
    engine.frame, engine.region, engine.span, engine.store, engine.trips = caller, region, span, store, trips
    engine.undecided_depth, engine.escaping = summary.undecided_depth, escaping + engine.escaping


def _enter(engine: Engine, summary: Summary, frame: Frame) -> None:
    typed = summary.typed
    typed.body, typed.parameters = [], []
    engine.frame, engine.region, engine.store, engine.undecided_depth = (
        frame,
        typed,
        summary.entry.fork(),
        summary.undecided_depth,
    )
    for parameter, value in zip(typed.origin.parameters, summary.arguments):
        frame.env[parameter] = node = Parameter(typed, parameter.name, value, parameter.span)
        typed.parameters.append(node)
        if value.refs:
            engine.note_contents(node)


def _outcome(engine: Engine, state: State | None, entry: Store, moment: int) -> Outcome | None:
    if state is None:
        return None
    heap, (value,) = engine.heap, state.values
    if state.store.cells is entry.cells and not value.refs:
        return Outcome(value, {}, (), state.store.path_facts, state.store.doomed)
    changes = {at: contents for at, contents in state.store.changes(entry).items() if not heap.is_young(at, moment)}
    born = heap.reachable_young(state.store, [value, *changes.values()], moment) if changes or value.refs else {}
    return Outcome(value, changes | born, list(born), state.store.path_facts, state.store.doomed)  # type: ignore[arg-type]


def _finish(engine: Engine, summary: Summary, frame: Frame, entry: Store, mark: int) -> None:
    engine.running[summary.typed.origin].pop()
    summary.running, summary.pinned = False, frame.pinned
    if frame.touched:
        heap, others = engine.heap, frame.touched.difference(summary.inputs)
        summary.read = {at: heap.read(entry, at) for at in others if not heap.is_young(at, summary.moment)}
    if frame.findings:
        distinct: dict[Hashable, Finding] = {}
        for finding in frame.findings[: frame.reached]:
            place = finding.diagnostic.span, finding.diagnostic.code
            distinct[place] = min(distinct.get(place, finding), finding, key=lambda each: each.undecided_depth)
        summary.findings = list(distinct.values())
    # A result that relied on an unfinished recursion stands only until that recursion goes round again.
    summary.assumes = frame.assumes if frame.assumes < summary.depth else math.inf
    if summary.read or summary.pinned:
        _discard(engine, mark)  # they do not know what the recursive call read
    for dependent in engine.provisional[mark:]:
        dependent.assumes = summary.assumes
    if summary.assumes == math.inf:
        del engine.provisional[mark:]
    else:
        engine.provisional.append(summary)


def _discard(engine: Engine, mark: int) -> None:
    for summary in engine.provisional[mark:]:
        if summary in engine.summaries[summary.key]:
            engine.summaries[summary.key].remove(summary)
    del engine.provisional[mark:]


def _replay(engine: Engine, summary: Summary, inputs: tuple[Ref, ...]) -> Value:
    frame = engine.frame
    frame.assumes = min(frame.assumes, summary.depth if summary.running else summary.assumes)
    frame.pinned |= summary.pinned and not summary.running
    engine.events += 1
    if summary.written:
        engine.heap.version += 1
        engine.heap.written.update({inputs[position]: engine.heap.version for position in summary.written})
    if frame.caller is not None:
        frame.touched.update(summary.read, inputs)
    for finding in summary.findings:
        chain = finding.diagnostic.chain
        if frame.caller is not None or engine.span.line:
            chain += (Call(summary.typed.name, engine.span),)
        diagnostic = evolve(finding.diagnostic, chain=chain)
        engine.consider(
            evolve(
                finding,
                diagnostic=diagnostic,
                undecided_depth=finding.undecided_depth - summary.undecided_depth + engine.undecided_depth,
            )
        )
    if summary.raised:
        before = engine.store.fork()
        _take(engine, summary.raised, summary.inputs, inputs)
        engine.may_raise_here()
        engine.store = before
    if summary.returned is None:
        raise PathEnds
    return _take(engine, summary.returned, summary.inputs, inputs)


def _take(engine: Engine, outcome: Outcome, theirs: tuple[Ref, ...], ours: tuple[Ref, ...]) -> Value:
    """Apply an outcome to the present store. The objects born in the call get new addresses each time."""
    engine.store.path_facts = outcome.path_facts
    engine.store.doomed |= outcome.doomed
    if not outcome.changes and not outcome.value.refs:
        return outcome.value
    heap = engine.heap
    fresh = {ref: heap.fresh(ref.summary) for ref in outcome.born}
    renaming = dict(zip(theirs, ours)) | fresh
    for address, contents in outcome.changes.items():
        if address in fresh:
            engine.store.put(fresh[address], rename(contents, renaming))
        else:
            engine.overwrite(renaming.get(address, address), rename(contents, renaming))  # type: ignore[arg-type]
    heap.watched.update({renaming[ref]: heap.watched[ref] for ref in renaming if ref in heap.watched})
    return rename(outcome.value, renaming)
