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
    """The functions that an entry refers to, or with `calls_only` those that direct calls lead to."""

    def __init__(self, entry: Graph, calls_only: bool = False) -> None:
        self.entry = entry
        self.sites: dict[Graph, list[Apply]] = {entry: []}  # the direct calls of each function
        self.address_taken = {entry}  # called in other ways too, so its parameters and result must stay
        self.recursive: set[Graph] = set()  # every cycle of calls passes through one of these
        self.functions: list[Graph] = []  # the entry and the specialized ones, callees first
        references = self._callees if calls_only else self._references
        active, stack = {entry}, [(entry, references(entry))]
        while stack:
            for found, site in stack[-1][1]:
                is_new = found not in self.sites
                sites = self.sites.setdefault(found, [])
                if site:
                    sites.append(site)
                else:
                    self.address_taken.add(found)
                if is_new:
                    active.add(found)
                    stack.append((found, references(found)))
                    break
                if found in active:
                    self.recursive.add(found)
            else:
                active.remove(function := stack.pop()[0])
                if function is entry or is_specialized(function):
                    self.functions.append(function)

    @staticmethod
    def _callees(function: Graph) -> Iterator[tuple[Graph, Apply | None]]:
        calls = [node for node in function.walk() if node.primitive is core.call]
        return ((callee, node) for node in calls if (callee := callee_of(node)))

    def _references(self, function: Graph) -> Iterator[tuple[Graph, Apply | None]]:
        """Each function that it names, with the application if that is a direct call which a pass may edit."""
        editable = function is self.entry or is_specialized(function)
        uses = [
            (node, arg)
            for node in function.walk()
            for arg in node.args
            if type(arg) is Constant and type(arg.value) is Graph
        ]
        for node, arg in uses:
            is_site = editable and callee_of(node) is arg.value and arg not in node.args[1:]
            yield arg.value, node if is_site else None


def called_from(function: Graph) -> list[Graph]:
    """The function, and then all that direct calls lead to from it."""
    return list(CallGraph(function, calls_only=True).sites)
