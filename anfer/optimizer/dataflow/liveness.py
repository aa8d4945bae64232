"""Which values are needed.

Everything is dead until something needs it, so a value that only feeds itself round a loop stays dead.
"""

from collections.abc import Sequence

from anfer.ir.graph import Apply, Constant, Node
from anfer.ir.regions import Inflow, inflows, owner_of


class Liveness:
    """Follows needs backwards through applications, branches and loops. A subclass may follow more, or less."""

    def __init__(self) -> None:
        self.needed: set[Node] = set()
        self._inflows: dict[Node, list[Inflow]] = {}

    def need(self, waiting: list[Node]) -> None:
        needed = self.needed
        for value in waiting:  # it grows
            if value not in needed and type(value) is not Constant:
                needed.add(value)
                waiting += self.needed_to_compute(value) if type(value) is Apply else self.needed_to_receive(value)

    def needed_to_compute(self, node: Apply) -> Sequence[Node]:
        return node.args

    def needed_to_receive(self, value: Node) -> Sequence[Node]:
        """For a parameter or a result."""
        return [source for source, _ in self.inflows(value)]

    def inflows(self, value: Node) -> Sequence[Inflow]:
        if value not in self._inflows and (owner := owner_of(value)):
            self._inflows.update(inflows(owner))
        return self._inflows.get(value, ())
