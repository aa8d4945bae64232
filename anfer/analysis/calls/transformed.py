"""Typing calls of `J(f)`, before anything is expanded.

A call becomes `call(J(instance, chosen, has_aux, deferred), f, *args)`. The instance is a typed graph that calls its
first parameter on the others, and `chosen` are the positions of the arguments to differentiate by. The call gives the
result, and with it the backward function if `deferred`, or else what that function gives for a cotangent of 1. With
`has_aux`, only the first item of the result is differentiated. `loans.py` says when there is a fifth operand.
`anfer.autodiff` expands these calls.
"""

from collections.abc import Sequence

from attrs import evolve

from anfer.analysis.calls.loans import Loan, varying
from anfer.analysis.calls.resumable import keep_native
from anfer.analysis.calls.summaries import invoke
from anfer.analysis.engine import Engine, Keywords
from anfer.analysis.frames import Finding, Step
from anfer.analysis.lattice.functions import Backward, Transformed
from anfer.analysis.lattice.order import erase, join_all
from anfer.analysis.lattice.values import ANY, Items, abstract, members, tuple_of
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node

_APPLIER = "differentiated"


def call_transformed(
    engine: Engine, callee: Node, transformed: Transformed, args: list[Node], keywords: Keywords
) -> Step[Node]:
    if type(callee) is Apply and callee.primitive is core.J:
        inner = callee.args[0]
    else:
        inner = engine.emit(core.primal, [callee], transformed.callee)
    return differentiate(engine, inner, args, keywords, range(len(args)), has_aux=False, deferred=True)


def differentiate(
    engine: Engine,
    function: Node,
    args: Sequence[Node],
    keywords: Keywords,
    chosen: Sequence[int],
    has_aux: bool,
    deferred: bool,
) -> Step[Apply]:
    engine.transforms = True
    engine.dispatching |= engine.building and not engine.steps  # nothing need be analysed again
    types, before = [varying(engine.export(args[position].type)) for position in chosen], engine.store.fork()
    loan = Loan.of(engine, function, args, chosen)
    with loan.given(types) as given, engine.reversing(engine.dispatching):
        forward = yield from applied(engine, function, given, keywords)
        keep_native(engine, *engine.reach(forward.type, *engine.store.changes(before).values()))
        loan.keep_result(forward)
    instance, options = forward.args[0], (tuple(chosen), has_aux, deferred, *filter(None, [loan.kind]))
    operands = [instance, *[Constant(option, abstract(option)) for option in options]]
    forward.args[0] = transform = Apply(core.J, operands, (), engine.span, engine.region, Transformed(instance.type))
    engine.region.body.insert(-1, transform)
    result = engine.export(forward.type)
    if has_aux:
        result = join_all(each.items[0] if type(each) is Items and each.items else ANY for each in members(result))
    gradients = erase(tuple_of(*types))
    maker = engine.span if engine.building else None
    second = Backward((erase(result),), gradients, frozenset(), maker) if deferred else engine.materialise(gradients)
    forward.type = tuple_of(forward.type, second)
    engine.note_contents(forward)
    return forward


def applied(engine: Engine, function: Node, args: Sequence[Node], keywords: Keywords = ()) -> Step[Apply]:
    """A direct call of `lambda f, *args: f(*args)`, which gives any callee one typed graph."""
    names = tuple([arg.name for arg in args])
    graphs, key = engine.restart_state.meta_graphs, (engine.span, names, keywords)
    graph = graphs.get(key) or graphs.setdefault(key, _applier(engine, names, keywords))
    findings = engine.frame.findings
    found = len(findings)
    try:
        node = yield from invoke(engine, graph, [function, *args])
    finally:
        findings[found:] = map(_without_applier, findings[found:])
    assert isinstance(node, Apply)
    return node


def _without_applier(finding: Finding) -> Finding:
    chain = tuple(call for call in finding.diagnostic.chain if call.callee != _APPLIER and call.span.line)
    return evolve(finding, diagnostic=evolve(finding.diagnostic, chain=chain))


def _applier(engine: Engine, names: Sequence[str | None], keywords: Keywords) -> Graph:
    graph = Graph(_APPLIER, span=engine.span)
    operands: list[Node] = [graph.add_parameter(name) for name in ("function", *names)]
    result = Apply(core.call, operands, keywords, engine.span, graph)
    graph.body = [result, Apply(core.return_, [result], (), engine.span, graph)]
    return graph
