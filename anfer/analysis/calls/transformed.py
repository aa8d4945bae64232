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
from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.frames import Finding
from anfer.analysis.lattice.functions import Backward, Transformed
from anfer.analysis.lattice.order import erase, join_all
from anfer.analysis.lattice.values import ANY, Items, Value, abstract, members, tuple_of
from anfer.analysis.machine import Machine, machine_of
from anfer.analysis.services.assumptions import made_once
from anfer.analysis.services.nodes import drafting
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node

_APPLIER = "differentiated"


def call_transformed(
    machine: Machine, callee: Node, transformed: Transformed, args: list[Node], keywords: Keywords
) -> Step[Node]:
    if type(callee) is Apply and callee.primitive is core.J:
        inner = callee.args[0]
    else:
        inner = machine.emit(core.primal, [callee], transformed.callee)
    return differentiate(machine, inner, args, keywords, range(len(args)), has_aux=False, deferred=True)


def differentiate(
    context: RuleContext,
    function: Node,
    args: Sequence[Node],
    keywords: Keywords,
    chosen: Sequence[int],
    has_aux: bool,
    deferred: bool,
) -> Step[Apply]:
    machine = machine_of(context)
    machine.transforms = True
    machine.dispatching |= machine.building and not machine.steps  # at the very start, that needs no restart
    types, before = [varying(machine.export(args[position].type)) for position in chosen], machine.store.fork()
    loan = Loan.of(machine, function, args, chosen)
    with loan.given(types) as given, machine.reversing(machine.dispatching):
        forward = yield from applied(machine, function, given, keywords)
        keep_native(machine, *machine.reach(forward.type, *machine.store.changes(before).values()))
        loan.keep_result(forward)
    instance, options = forward.args[0], (tuple(chosen), has_aux, deferred, *filter(None, [loan.kind]))
    operands = [instance, *[Constant(option, abstract(option)) for option in options]]
    forward.args[0] = transform = Apply(core.J, operands, (), machine.span, machine.region, Transformed(instance.type))
    machine.region.body.insert(-1, transform)
    result = machine.export(forward.type)
    if has_aux:
        result = join_all(each.items[0] if type(each) is Items and each.items else ANY for each in members(result))
    gradients = erase(tuple_of(*types))
    maker = machine.span if machine.building else None
    second = Backward((erase(result),), gradients, frozenset(), maker) if deferred else machine.materialise(gradients)
    forward.type = tuple_of(forward.type, second)
    machine.note_contents(forward)
    return forward


def typed_backward(context: RuleContext, backward: Node, cotangent: Value) -> Step[Node]:
    """The typed graph by which the reverse pass will call a backward function that the user wrote."""
    machine = machine_of(context)
    with drafting(machine):
        call = yield from applied(machine, backward, [Constant(None, cotangent)])
    machine.transforms = True
    return call.args[0]


def applied(machine: Machine, function: Node, args: Sequence[Node], keywords: Keywords = ()) -> Step[Apply]:
    """A direct call of `lambda f, *args: f(*args)`, which gives any callee one typed graph."""
    names = tuple([arg.name for arg in args])
    graph = made_once(machine, (machine.span, names, keywords), lambda: _applier(machine, names, keywords))
    findings = machine.frame.findings
    found = len(findings)
    try:
        node = yield from invoke(machine, graph, [function, *args])
    finally:
        findings[found:] = map(_without_applier, findings[found:])
    assert isinstance(node, Apply)
    return node


def _without_applier(finding: Finding) -> Finding:
    chain = tuple(call for call in finding.diagnostic.chain if call.callee != _APPLIER and call.span.line)
    return evolve(finding, diagnostic=evolve(finding.diagnostic, chain=chain))


def _applier(machine: Machine, names: Sequence[str | None], keywords: Keywords) -> Graph:
    graph = Graph(_APPLIER, span=machine.span)
    operands: list[Node] = [graph.add_parameter(name) for name in ("function", *names)]
    result = Apply(core.call, operands, keywords, machine.span, graph)
    graph.body = [result, Apply(core.return_, [result], (), machine.span, graph)]
    return graph
