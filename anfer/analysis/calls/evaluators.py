"""The evaluator of each kind of function value."""

from collections.abc import Sequence
from typing import cast

from anfer.analysis.calls.cases import in_each_case
from anfer.analysis.calls.dispatch import choice_among, dispatch
from anfer.analysis.calls.summaries import invoke
from anfer.analysis.calls.transformed import call_transformed
from anfer.analysis.constants import constant
from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.lattice.functions import (
    Backward,
    Closure,
    MetaGraph,
    NeverCalled,
    Partial,
    PrimitiveFunction,
    Transformed,
    TypedPrimitive,
    Virtual,
)
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.values import ANY, Opaque, Union, Value, is_constant, members
from anfer.analysis.machine import Machine, machine_of
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.services.assumptions import made_once
from anfer.analysis.services.nodes import retyped
from anfer.analysis.signatures import apply_signature
from anfer.ir import core
from anfer.ir.errors import AnferError
from anfer.ir.graph import Apply, Constant, Graph, Node, functions
from anfer.ir.language import OPS
from anfer.ir.schema import places, split_keywords
from anfer.ir.source import NOWHERE


@core.call.elaboration
def call(context: RuleContext, operands: Sequence[Node], keywords: Keywords) -> Step[Node]:
    machine = cast(Machine, context)  # not by `machine_of`, since the call of a primitive may be cached
    callee, *args = operands
    match function := callee.type:
        case Closure():
            return _call_closure(machine, callee, function, args, keywords)
        case PrimitiveFunction(primitive):
            if primitive.owner and args and _may_be_of_a_subclass(args[0].type, primitive.owner):
                raise Unknown(f"{primitive.key} is called on an object that may override it")
            return machine.apply(primitive, args, keywords)
        case Partial():
            return _call_partial(machine, callee, function, args, keywords)
        case Union():
            return _call_union(machine, callee, function, args, keywords)
        case MetaGraph():
            return _call_meta_graph(machine, function, args, keywords)
        case Transformed():
            return call_transformed(machine, callee, function, args, keywords)
        case Virtual() | TypedPrimitive():
            return _call_declared(machine, callee, function, args, keywords)
        case NeverCalled(name):
            raise Fault(TypeError, "type", f"{name} stands for a function that is never called")
    return machine.apply(core.call_object, operands, keywords)


def _may_be_of_a_subclass(receiver: Value, owner: type) -> bool:
    """A method's primitive runs as `counter.update(x)`, which differs from `dict.update(counter, x)`."""
    return any(each is ANY or (type(each) is Opaque and each.kind is not owner) for each in members(receiver))


def captured_values(context: RuleContext, closure: Closure) -> tuple[Value, ...]:
    if closure.captured is not None:
        return closure.captured
    machine = machine_of(context)
    machine.consulted.add(closure.graph)
    return machine.restart_state.environments[closure.graph]


def prepare(context: RuleContext, graph: Graph) -> None:
    """Lower the graph, or if a builder made it, type its constants."""
    machine = machine_of(context)
    if graph.lower is not None:
        try:
            graph.open()
        except AnferError as error:
            raise Unknown(f"{graph.name} cannot be analysed: {error.diagnostics[0].message}") from None
    elif graph not in machine.prepared and graph.signature is None:
        for node in graph.walk():
            for arg in node.args:
                if type(arg) is Constant and (arg.type is None or arg.type.refs):
                    arg.type = machine.world.value_of(machine, arg.value)
    machine.prepared.add(graph)


def _call_closure(machine: Machine, callee: Node, closure: Closure, args: list[Node], keywords: Keywords) -> Step[Node]:
    graph = closure.graph
    if graph not in machine.prepared:
        prepare(machine, graph)
    if graph.generator:
        return machine.apply(core.call_object, [callee, *args], keywords)
    if graph.span.source.is_description:
        return machine.world.call_description(machine, callee, args, keywords)
    return invoke(machine, graph, operands_for(machine, callee, args, keywords))


def operands_for(context: RuleContext, callee: Node, args: Sequence[Node], keywords: Keywords) -> list[Node]:
    """One node for each parameter of a closure's graph."""
    graph = callee.type_as(Closure).graph
    captured = _captured_nodes(context, callee) if graph.captures else ()
    return [*captured, *bind(context, graph, captured, args, keywords)]


def _captured_nodes(context: RuleContext, callee: Node) -> Sequence[Node]:
    if type(callee) is Apply and callee.primitive is core.closure:
        return callee.args[1:]
    values = captured_values(context, callee.type_as(Closure))
    if type(callee) is Constant:
        return list(map(context.node_for, values))
    return [context.emit(core.captured, [callee, constant(i)], value) for i, value in enumerate(values)]


def bind(
    context: RuleContext, graph: Graph, captured: Sequence[Node], args: Sequence[Node], keywords: Keywords
) -> Sequence[Node]:
    """One node for each parameter after the captured ones."""
    if graph.abandoned:
        raise Unknown(f"the defaults or the code of {graph.name} may have been assigned")
    signature, wanted = graph.signature, len(graph.parameters) - graph.captures
    if not keywords and len(args) == wanted and (signature is None or len(signature.positional) == wanted):
        return args
    return OPS.bind_arguments(context, graph, captured, args, keywords)


def _is_told_by_its_type(value: Value) -> bool:
    return is_constant(value) or (type(value) is Closure and value.captured == ())


def _call_partial(machine: Machine, callee: Node, partial: Partial, args: list[Node], keywords: Keywords) -> Step[Node]:
    bound: Sequence[Node]
    inner: Node
    if partial.method:
        inner, bound = machine.node_for(partial.callee), [machine.emit(core.receiver, [callee], partial.args[0])]
    elif type(callee) is Apply and callee.primitive is core.partial and callee.args[0].type is partial.callee:
        inner, *bound = callee.args
    elif type(callee) is Constant and not partial.refs and all(map(_is_told_by_its_type, partial.args)):
        inner, *bound = map(machine.node_for, partial.parts)
    else:
        spots = [constant(place) for place in places(partial.args, partial.keywords)]
        inner = machine.emit(core.partial_callee, [callee], partial.callee)
        bound = [machine.emit(core.partial_argument, [callee, at], value) for at, value in zip(spots, partial.args)]
    (earlier, preset), (later, given) = split_keywords(bound, partial.keywords), split_keywords(args, keywords)
    named = preset | given
    return machine.call(inner, [*earlier, *later, *named.values()], tuple(named))


def _call_union(machine: Machine, callee: Node, union: Union, args: list[Node], keywords: Keywords) -> Step[Node]:
    if (
        machine.dispatching
        and (merged := join_all(_with_environment(machine, each) for each in union.members)) is not union
    ):
        return (yield from machine.call(retyped(machine, callee, merged), args, keywords))
    if machine.dispatching and (choice := choice_among(machine, [callee])):
        return (yield from dispatch(machine, choice, core.call, [callee, *args], keywords))
    cases = [[Constant(None, member), *args] for member in union.members]
    return (yield from in_each_case(machine, core.call, [callee, *args], keywords, cases))


def _with_environment(context: RuleContext, function: Value) -> Value:
    """With its summary environment written in, so that it merges with the other closures of its graph."""
    if isinstance(function, Closure):
        return Closure(function.graph, captured_values(context, function))
    if isinstance(function, Partial):
        return function.rebuild([_with_environment(context, function.callee), *function.args])
    return function


def _call_meta_graph(machine: Machine, meta: MetaGraph, args: list[Node], keywords: Keywords) -> Step[Node]:
    if keywords:
        raise Fault(TypeError, "arity", f"{meta.name}() takes no keyword arguments")
    types = tuple(machine.export(arg.type) for arg in args)

    def build() -> Graph:
        built = meta.build(types)
        for node in (node for function in functions(built) for node in function.walk() if node.span is NOWHERE):
            node.span = machine.span
        return built

    graph = made_once(machine, (meta, types, machine.span), build)
    prepare(machine, graph)
    return invoke(machine, graph, args)


def _call_declared(
    machine: Machine, callee: Node, function: Virtual | TypedPrimitive, args: list[Node], keywords: Keywords
) -> Step[Node]:
    if keywords:
        raise Unknown("a declared signature has no parameter names")
    signature = function.signature if isinstance(function, TypedPrimitive) else function
    result = apply_signature(signature, [machine.export(arg.type) for arg in args])
    if isinstance(function, TypedPrimitive):
        node = yield from machine.apply(function.primitive, args)
        return retyped(machine, node, machine.materialise(result)) if node.type is ANY else node
    if not isinstance(function, Backward):
        machine.escape(*[arg.type for arg in args])
    return machine.residualize(core.call, [callee, *args], machine.materialise(result))
