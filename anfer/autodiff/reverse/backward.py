"""Backward functions as values: making one, and calling it directly so that it can be differentiated in its turn."""

from collections.abc import Callable, Sequence
from functools import partial

from anfer.analysis.constants import constant, constant_for
from anfer.analysis.lattice.functions import Backward
from anfer.analysis.lattice.values import BOOL, Value, members
from anfer.autodiff.writer import Writer
from anfer.ir import core
from anfer.ir.callgraph import called_from
from anfer.ir.graph import Apply, Graph, Node, Signature
from anfer.ir.regions import substitute, used_from, without_assumptions

_BACKWARD = Signature(("cotangent",))


def backward_closure(forward: Writer, function: Graph, backward: Graph, value: Value) -> Node:
    """The backward function as a value, which hands what it captures to the graph that does the work."""
    needed = used_from(function, backward)
    (cotangent,) = backward.parameters
    backward.parameters = []
    substitute(backward, {node: backward.add_parameter(node.name, node.type) for node in needed})
    backward.parameters.append(cotangent)
    outer = Graph("backward", span=function.span, captures=len(needed), signature=_BACKWARD)
    writer = Writer(outer.body, forward.span)
    operands = [outer.add_parameter(parameter.name, parameter.type) for parameter in backward.parameters]
    writer.emit(core.return_, [writer.emit(core.call, [constant_for(backward), *operands], backward.exit.args[0].type)])
    return forward.emit(core.closure, [constant_for(outer), *needed], value)


def graph_made_by(node: Node) -> Graph | None:
    """The graph of the backward function, if the node makes one."""
    made = without_assumptions(node)
    graph = made.args[0].value if type(made) is Apply and made.primitive is core.closure else None  # type: ignore[attr-defined]
    return graph if graph and graph.signature is _BACKWARD else None


def call_directly(entry: Graph, graphs_for: Callable[[Backward], Sequence[Graph | None]]) -> bool:
    """The analysis knew only the signatures of backward functions. Whether there was a call of one to resolve.

    `graphs_for` gives the graphs that a function of this type may have, and None for one that is still being written.
    """

    def resolved(writer: Writer, call: Apply) -> Node | None:
        if call.primitive is not core.call:
            return None
        if graph := graph_made_by(callee := call.args[0]):
            captured = without_assumptions(callee).args[1:]  # type: ignore[attr-defined]
            return writer.emit(core.call, [_worker(graph), *captured, *call.args[1:]], call.type)
        graphs = _candidates(callee.type, graphs_for)
        return writer.retyped(_dispatch(writer, graphs, call), call.type) if any(graphs) else None

    return True in [Writer().rewrite(function, resolved) for function in called_from(entry)]


def _candidates(callee: Value, graphs_for: Callable[[Backward], Sequence[Graph | None]]) -> Sequence[Graph | None]:
    if type(callee) is Backward and type(callee.maker) is Graph:
        return [callee.maker]
    own = [each for each in members(callee) if type(each) is Backward and type(each.maker) is not Graph]
    graphs = [graph for each in own for graph in graphs_for(each)] if len(own) == len(members(callee)) else []
    return sorted(dict.fromkeys(graphs), key=lambda graph: graph is None)


def _worker(backward: Graph) -> Node:
    return backward.body[0].args[0]


def _dispatch(writer: Writer, graphs: Sequence[Graph | None], call: Apply) -> Node:
    (graph, *others), (callee, *args) = graphs, call.args
    if graph is None:
        return writer.refusal("a backward function that its own function uses", call)
    if others:
        test = writer.emit(core.is_callee, [callee, constant_for(graph)], BOOL)
        return writer.choice(test, [partial(_dispatch, writer, part, call) for part in ([graph], others)], call.type)
    parameters = graph.parameters[: graph.captures]
    captured = [writer.emit(core.captured, [callee, constant(i)], each.type) for i, each in enumerate(parameters)]
    return writer.emit(core.call, [_worker(graph), *captured, *args], call.type)
