"""Copies of graphs."""

from attrs import evolve

from anfer.ir.graph import Apply, Graph, Node, Result, link_users


def copy_graph(source: Graph, copies: dict[Node, Node], target: Graph | None = None) -> Graph:
    """Copy a function or a region, without use lists. `copies` may substitute values, and gains each copy."""
    target = target or _empty_like(source)
    for parameter in source.parameters:
        copies[parameter] = target.add_parameter(parameter.name, parameter.type, parameter.span)
    find = copies.get
    for node in source.body:
        args = [find(arg, arg) for arg in node.args]
        copy = Apply(node.primitive, args, node.keywords, node.span, target, node.type, node.name)
        copy.unresolved, copies[node] = node.unresolved, copy
        if node.regions:
            copy.regions = tuple([copy_graph(region, copies) for region in node.regions])
            copy.results = tuple([Result(copy, result.name, result.type, result.span) for result in node.results])
            copies.update(zip(node.results, copy.results))
        target.body.append(copy)
    return target


def _empty_like(graph: Graph) -> Graph:
    return evolve(graph, parameters=[], body=[], owner=None, bindings=[])


def clone(function: Graph) -> Graph:
    """A copy of one function, which calls the same functions."""
    copy = copy_graph(function, {})
    link_users(copy)
    return copy
