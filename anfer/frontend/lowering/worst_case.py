"""A stand-in for a function that cannot be lowered, such as an `async def`.

It does the worst that the function's text allows: it hands every outer variable that it names to unknown code, and
binds an unknown value to every variable and attribute that it may assign.
"""

import ast
from collections.abc import Sequence

from anfer.analysis.lattice.values import ANY, NamespaceValue
from anfer.frontend.lowering.context import LoweringContext, Surroundings, literal
from anfer.frontend.lowering.scopes import EVALUATORS, FunctionNode, outer_names
from anfer.ir import core
from anfer.ir.graph import UNTYPED, Constant, Graph

_UNKNOWN = Constant(core.UNNAMED, ANY)


def worst_case(
    function: Graph, node: FunctionNode, around: Surroundings, captures: Sequence[tuple[str, bool]]
) -> Graph:
    """Its parameters are the captured values."""
    graph = Graph(function.name, span=function.span, captures=function.captures)
    cx = LoweringContext(around, graph, set(), set())
    for name, is_cell in captures:
        (cx.cells if is_cell else cx.values)[name] = graph.add_parameter(name, UNTYPED, graph.span)
    names, rebound = outer_names(node, around.walrus)
    inner = list(ast.walk(node))
    rebound |= {name for each in inner if isinstance(each, ast.Global) for name in each.names}
    given = [*graph.parameters, *(cx.read(name, node) for name in [*names, *rebound] if name not in cx.cells)]
    if not EVALUATORS.isdisjoint(names):
        module = getattr(around.module, "outer", None) or around.module
        given.append(Constant(module.real, NamespaceValue(module)))
    for value in given:  # one by one, since a name that is not bound would spoil a whole call
        cx.emit(core.call, [_UNKNOWN, value], node)
    for name in rebound - cx.cells.keys():
        cx.assign(name, _UNKNOWN, node)
    for each in inner:
        match each:
            case ast.Attribute(owner, name, ast.Store() | ast.Del()) if getattr(owner, "id", None) != "self":
                cx.emit(core.set_attribute, [_UNKNOWN, literal(cx.mangle(name)), _UNKNOWN], node)
    cx.emit(core.return_, [literal(None)], node)
    return graph
