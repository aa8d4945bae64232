"""A generator's body is analysed in one piece when it is first consumed, and its yields are gathered in a list.

If the consumer changes what the body can see (`services/interleaving.py`), all that the generator can reach escapes.
"""

from collections.abc import Sequence
from typing import Any, cast

from attrs import evolve

from anfer.analysis.calls.evaluators import bind, captured_values
from anfer.analysis.calls.summaries import invoke
from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.frames import PathEnds
from anfer.analysis.heap.path_facts import PathFacts
from anfer.analysis.heap.store import State, Store
from anfer.analysis.lattice.functions import Partial
from anfer.analysis.lattice.order import as_many, join
from anfer.analysis.lattice.values import ANY, NEVER, Items, Many, Value
from anfer.analysis.machine import Machine, machine_of
from anfer.analysis.reporting.faults import Unknown
from anfer.analysis.services.interleaving import Footprint, footprint
from anfer.analysis.services.nodes import drafting
from anfer.ir import core
from anfer.ir.graph import Constant, Graph, Node

RUNS_IN_ONE_PIECE = "its consumer changes nothing that a generator reads"
PAUSES_UNSEEN = "no other code sees what a generator changes before it ends"
_NEVER_FAILS = "a generator that is taken item by item has no error"


def add_yield(context: RuleContext, yields: Value, value: Value) -> None:
    """The present generator yields a value. `yields` is its list of them."""
    machine = machine_of(context)
    frame = machine.frame
    if machine.load(yields) is Items(list, ()) and _is_surely_reached(machine):
        machine.first_yields[frame.typed] = join(machine.first_yields.get(frame.typed, NEVER), value)
    extend_yields(machine, yields, Items(list, (value,)))


def _is_surely_reached(machine: Machine) -> bool:
    graph = machine.frame.typed.origin
    skips = any(node.primitive in (core.break_, core.try_, core.with_) for node in graph.walk())
    calls = machine.running.get(graph, [])  # none, if the generator is the entry point
    return not skips and bool(calls) and machine.undecided_depth == calls[-1].undecided_depth


def extend_yields(context: RuleContext, yields: Value, more: Items | Many) -> None:
    """It yields each of these, and may be left paused there."""
    machine = machine_of(context)
    so_far = machine.load(yields)
    if isinstance(so_far, Items) and isinstance(more, Items):
        machine.write(yields, Items(list, so_far.items + more.items))
    elif isinstance(so_far, Items | Many):
        a, b = as_many(so_far), as_many(more)
        machine.write(yields, Many(list, join(a.item, b.item), a.length + b.length))
    else:
        machine.escape(more)
    frame = machine.frame
    if frame.foreign:
        machine.escape(more)
    if _may_not_finish(machine, frame.typed.origin):
        frame.returns.append(State((yields,), machine.store.fork()))
        if frame.reached is None:  # later errors may lie beyond the items that anyone takes
            frame.reached = len(frame.findings)
    if shows_pauses(machine, frame.typed.origin) and not frame.probing:
        frame.pauses.append(State((yields,), machine.store.fork()))


def shows_pauses(context: RuleContext, graph: Graph) -> bool:
    """Whether the store after the generator must cover the store at each of its yields."""
    return context.is_refuted((PAUSES_UNSEEN, graph))


def _may_not_finish(context: RuleContext, graph: Graph) -> bool:
    """Then every yield counts as a way out, since the consumer may never see the end."""
    fails = context.is_refuted((_NEVER_FAILS, graph))
    return fails or any(node.primitive in (core.loop, core.raise_) for node in graph.walk())


def pending_call(context: RuleContext, function: Any, args: Sequence[Node], keywords: Keywords) -> Partial:
    """A generator function with a value for each of its parameters."""
    captured = [Constant(None, value) for value in captured_values(context, function)]
    with drafting(context):
        bound = [*captured, *bind(context, function.graph, captured, args, keywords)]
    if context.is_refuted((RUNS_IN_ONE_PIECE, function.graph)):
        context.unknown("a generator shares changing state with its consumer", function, *[arg.type for arg in args])
    return Partial(function, tuple(node.type for node in bound), (), False)


def run_to_end(
    context: RuleContext, graph: Graph, pending: Partial, eager: bool
) -> Step[tuple[Value, Value | None, Footprint]]:
    """Gives the list of yields, the first of them if there surely is one, and what the body did to the store.

    `eager` promises that no other code runs before the last item has been taken.
    """
    machine = machine_of(context)
    frame, refuted = machine.frame, machine.is_refuted((RUNS_IN_ONE_PIECE, graph))
    found, foreign, lessons = len(frame.findings), frame.foreign, len(machine.lessons)
    frame.foreign |= refuted
    with footprint(machine) as done:
        try:
            node = yield from machine.aside(invoke(machine, graph, [Constant(None, value) for value in pending.args]))
            yields, first = node.type, machine.first_yields.get(cast(Any, node).args[0].value)
        except PathEnds:
            machine.store, yields, first = done.before.fork(), ANY, None
        except Unknown as gap:
            yields, first = machine.unknown(str(gap), pending), None
        finally:
            frame.foreign = foreign
    if refuted:
        del frame.findings[found:]
    if not eager:  # the consumer may stop before the body fails, or before it teaches a size
        teaches = _unlearn(machine.store, done.before) or len(machine.lessons) > lessons
        if (teaches or len(frame.findings) > found) and not _may_not_finish(machine, graph):
            machine.refute((_NEVER_FAILS, graph))
        machine.store.doomed = done.before.doomed
    if done.changed and not eager:  # the consumer may see the store as it was at any yield, or before the first
        if not shows_pauses(machine, graph):
            machine.refute((PAUSES_UNSEEN, graph))
        machine.store = machine.heap.merge(done.before, machine.store)
    return yields, first, done


def _unlearn(store: Store, before: Store) -> bool:
    """Forget what has been learnt of sizes since the earlier store, and tell whether there was any."""
    now, then = store.path_facts or PathFacts(), before.path_facts or PathFacts()
    if now.equalities != then.equalities:
        store.path_facts = evolve(now, equalities=then.equalities)
    return now.equalities != then.equalities
