"""Copies of applications, functions and whole programs."""

from collections.abc import Iterable

from attrs import evolve

from anfer.ir.graph import Apply, Constant, Graph, Node, Result, functions, link_users
from anfer.ir.source import Span


def copy_application(node: Apply, args: list[Node], span: Span, graph: Graph) -> Apply:
    """The same application on other operands, without its regions and results."""
    copy = Apply(node.primitive, args, node.keywords, span, graph, node.type, node.name, (), (), node.unresolved)
    copy.hint = node.hint
    return copy


class Cloner:
    """Copies graphs, without their use lists. A subclass changes what it copies by overriding a step.

    `copies` maps each original to its copy. A value that is not in it, such as one from around a region, is kept.
    """

    def __init__(self, copies: dict[Node, Node] | None = None) -> None:
        self.copies = copies or {}

    def function(self, source: Graph) -> Graph:
        return self.graph(source, evolve(source, parameters=[], body=[], owner=None, bindings=[]))

    def graph(self, source: Graph, target: Graph) -> Graph:
        for parameter in source.parameters:
            self.copies[parameter] = target.add_parameter(parameter.name, parameter.type, parameter.span)
        self.body(source.body, target)
        return target

    def body(self, nodes: Iterable[Apply], target: Graph) -> None:
        for node in nodes:
            self.application(node, target)

    def application(self, node: Apply, target: Graph) -> Apply:
        self.copies[node] = copy = copy_application(node, self.operands(node), node.span, target)
        if node.regions:
            copy.regions = tuple([self.graph(each, Graph(each.name, span=each.span)) for each in node.regions])
        if node.results:
            copy.results = tuple([Result(copy, each.name, each.type, each.span) for each in node.results])
            self.copies.update(zip(node.results, copy.results))
        target.body.append(copy)
        return copy

    def operands(self, node: Apply) -> list[Node]:
        find = self.copies.get
        return [find(arg, arg) for arg in node.args]


def clone(function: Graph) -> Graph:
    """A copy of one function, which calls the same functions."""
    copy = Cloner().function(function)
    link_users(copy)
    return copy


def clone_program(entry: Graph) -> Graph:
    """A copy of the entry and of every function that it refers to."""
    twins = {function: clone(function) for function in functions(entry)}
    for twin in twins.values():
        for node in twin.walk():
            for position, arg in enumerate(node.args):
                if type(arg) is Constant and type(arg.value) is Graph:
                    node.args[position] = evolve(arg, value=twins[arg.value])
    return twins[entry]
