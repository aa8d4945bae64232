"""Copying a whole program, so that one copy can be rewritten."""

from attrs import evolve

from anfer.ir.graph import Constant, Graph, Node, functions, link_users


def copy_program(entry: Graph) -> Graph:
    graphs = {function: evolve(function) for function in functions(entry)}
    nodes: dict[Node, Node] = {}

    def operand(node: Node) -> Node:
        if type(node) is Constant and type(node.value) is Graph:
            return evolve(node, value=graphs[node.value])
        return nodes.get(node, node)

    def fill(source: Graph, target: Graph) -> Graph:
        target.parameters, target.body = [evolve(each, graph=target) for each in source.parameters], []
        nodes.update(zip(source.parameters, target.parameters))
        for node in source.body:
            nodes[node] = twin = evolve(node, args=list(map(operand, node.args)))
            twin.regions = tuple(fill(region, evolve(region)) for region in node.regions)
            twin.results = tuple(evolve(result, owner=twin) for result in node.results)
            nodes.update(zip(node.results, twin.results))
            target.body.append(twin)
        return target

    for source, target in graphs.items():
        link_users(fill(source, target))
    return graphs[entry]
