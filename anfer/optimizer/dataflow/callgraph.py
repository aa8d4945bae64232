"""Who calls whom in a typed program."""

from collections.abc import Iterator

from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph


def is_specialized(function: Graph) -> bool:
    """Whether the graph is typed for its callers. A body that is called at run time is left as the source has it."""
    return function.signature is None and not (function.external or function.generator)


def callee_of(node: Apply) -> Graph | None:
    """The function that a direct call runs."""
    if node.primitive is core.call and type(first := node.args[0]) is Constant and type(first.value) is Graph:
        function: Graph = first.value
        if is_specialized(function) and len(node.args) - 1 == len(function.parameters) and not node.keywords:
            return function
    return None


class CallGraph:
    def __init__(self, entry: Graph) -> None:
        self.entry = entry
        self.sites: dict[Graph, list[Apply]] = {entry: []}  # the direct calls of each function
        self.pinned = {entry}  # called in other ways too, so its parameters and result must stay
        self.recursive: set[Graph] = set()  # every cycle of calls passes through one of these
        self.functions: list[Graph] = []  # the specialized ones, callees first
        active, stack = {entry}, [(entry, self._references(entry))]
        while stack:
            function, references = stack[-1]
            for found, is_new in references:
                if is_new:
                    active.add(found)
                    stack.append((found, self._references(found)))
                    break
                if found in active:
                    self.recursive.add(found)
            else:
                stack.pop()
                active.remove(function)
                if function is entry or is_specialized(function):
                    self.functions.append(function)

    def _references(self, function: Graph) -> Iterator[tuple[Graph, bool]]:
        editable = function is self.entry or is_specialized(function)
        uses = [
            (node, arg)
            for node in function.walk()
            for arg in node.args
            if type(arg) is Constant and type(arg.value) is Graph
        ]
        for node, arg in uses:
            is_new = arg.value not in self.sites
            sites = self.sites.setdefault(arg.value, [])
            if editable and callee_of(node) is arg.value and not any(other is arg for other in node.args[1:]):
                sites.append(node)
            else:
                self.pinned.add(arg.value)
            yield arg.value, is_new
