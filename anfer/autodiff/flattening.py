"""A private copy of the function to differentiate, with its calls written out.

A call that stays costs a tuple of saved values, and its containers must be followed at run time. Only recursion stays,
and a large function that is called from many places, which is then transformed once.
"""

from collections import Counter

from anfer import limits
from anfer.analysis.heap.lifetimes import ends_a_lifetime, surely_has_finalizer
from anfer.analysis.lattice.values import NONE
from anfer.autodiff import vocabulary as keys
from anfer.autodiff.exits import return_once, returns_early
from anfer.autodiff.kinds import holds_inexact
from anfer.autodiff.roles import callee_of, constant_for
from anfer.autodiff.writer import Writer
from anfer.ir import core
from anfer.ir.graph import Apply, Graph, Node, Parameter, Result
from anfer.ir.source import Span, inlined


def flattened(function: Graph) -> Graph:
    flattener = _Flattener(function)
    copy = Graph(function.name, span=function.span)
    flattener.waiting.append((function, copy))
    while flattener.waiting:
        source, target = flattener.waiting.pop()
        flattener.copy_region(flattener.returning_once(source), target, {}, 0)
    return copy


def called_from(function: Graph) -> list[Graph]:
    """The function, and all that it calls directly or through others."""
    found = {function: None}
    waiting = [function]
    while waiting:
        for node in waiting.pop().walk():
            if node.primitive is core.call and (callee := callee_of(node)) and callee not in found:
                found[callee] = None
                waiting.append(callee)
    return list(found)


def _staying(entry: Graph) -> set[Graph]:
    """Functions that break every cycle of calls, and large ones that are called from many places."""
    staying: set[Graph] = set()
    sites: Counter[Graph] = Counter()
    finished: dict[Graph, None] = {}
    stack = [(entry, entry.walk())]
    while stack:
        for node in stack[-1][1]:
            if node.primitive is core.call and (callee := callee_of(node)):
                sites[callee] += 1
                if sites[callee] == 1 and callee is not entry:
                    stack.append((callee, callee.walk()))
                    break
                if callee not in finished:
                    staying.add(callee)
        else:
            finished[stack.pop()[0]] = None
    sizes: dict[Graph | None, int] = {}
    for function in finished if max(sites.values(), default=0) > 1 else ():
        size = sum(sizes.get(callee_of(node), 1) for node in function.walk() if node.primitive is not core.assume)
        if size >= limits.SHARED_SIZE and size * (sites[function] - 1) > limits.SHARED_SAVING:
            staying.add(function)
        sizes[function] = 1 if function in staying else size
    return staying


class _Flattener:
    def __init__(self, entry: Graph) -> None:
        self.staying = _staying(entry)
        self.kept: dict[Graph, Graph] = {}
        self.waiting: list[tuple[Graph, Graph]] = []
        self.normal: dict[Graph, Graph] = {}
        self.call: Span | None = None  # the call that is being written out

    def returning_once(self, function: Graph) -> Graph:
        if function not in self.normal:
            self.normal[function] = function
            if returns_early(function):
                self.normal[function] = self.copy_region(function, Graph(), {}, None)
                return_once(self.normal[function])
        return self.normal[function]

    def copy_region(self, source: Graph, target: Graph, copies: dict[Node, Node], depth: int | None) -> Graph:
        """`depth` counts the calls being written out; with None they stay as they are."""
        for parameter in source.parameters:
            copies[parameter] = target.add_parameter(parameter.name, parameter.type, parameter.span)
        self.copy_nodes(source.body, target, copies, depth)
        return target

    def copy_nodes(self, nodes: list[Apply], target: Graph, copies: dict[Node, Node], depth: int | None) -> None:
        for node in nodes:
            args = [copies.get(arg, arg) for arg in node.args]
            span = node.span if self.call is None or depth is None else inlined(node.span, self.call)
            if node.primitive is core.call and depth is not None and (callee := callee_of(node)):
                if self.is_written_out(callee, node, depth):
                    outer, self.call = self.call, span
                    copies[node] = self.write_out(callee, node, args[1:], target, depth + 1)
                    self.call = outer
                    continue
                if callee not in self.kept:
                    self.kept[callee] = Graph(callee.name, span=callee.span, origin=callee.origin)
                    self.waiting.append((callee, self.kept[callee]))
                args[0] = constant_for(self.kept[callee])
            if node.primitive.key == keys.CALL_SHARED and depth is not None:  # it saves and restores its arguments
                writer = Writer(target.body, node.span)
                writer.end_with(core.yield_, writer.refusal("another, of a write to an argument that is shared", node))
                return
            copies[node] = copy = Apply(node.primitive, args, node.keywords, span, target, node.type, node.name)
            copy.unresolved = node.unresolved
            if node.regions:
                copy.regions = tuple([self.copy_region(region, Graph(), copies, depth) for region in node.regions])
                copy.results = tuple(Result(copy, result.name, result.type, result.span) for result in node.results)
                copies.update(zip(node.results, copy.results))
            target.body.append(copy)

    def is_written_out(self, callee: Graph, call: Apply, depth: int) -> bool:
        if callee in self.staying or depth >= limits.FLATTENED_DEPTH:
            return False
        if not holds_inexact(call.type) and ends_a_lifetime(callee, [call]):  # such as a helper that writes a log
            return False
        return self.returning_once(callee).exit.primitive is core.return_

    def write_out(self, callee: Graph, call: Apply, args: list[Node], target: Graph, depth: int) -> Node:
        callee = self.returning_once(callee)
        writer = Writer(target.body, call.span)
        for parameter, arg in zip(callee.parameters, args):
            if type(arg) is Parameter:
                arg.name = arg.name or parameter.name
        copies: dict[Node, Node] = {p: writer.retyped(arg, p.type) for p, arg in zip(callee.parameters, args)}
        self.copy_nodes(callee.body[:-1], target, copies, depth)
        result = copies.get(callee.exit.args[0], callee.exit.args[0])
        if not surely_has_finalizer(call.type):  # its return would have closed the files that it opened
            for local in (node for node in callee.body if node.name and surely_has_finalizer(node.type)):
                if local.primitive is not core.assume and not local.type.holds_contents:
                    writer.emit("release", [copies[local]], NONE)
        if call.name and type(result) is Apply:
            result.name = call.name
        return writer.retyped(result, call.type)
