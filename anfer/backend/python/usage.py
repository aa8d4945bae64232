"""Which values of a function are used, and how."""

from collections import defaultdict
from collections.abc import Sequence

from anfer.analysis.heap.lifetimes import held_values
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.regions import JUMPS, carried
from anfer.ops.python.protocols.generators import close_generator

# Applications whose result is one of their operands, with its position.
IDENTITIES = {core.assume: 0, core.depend: 0, close_generator: 1, core.check_bound: 0}


class Usage:
    """A result or a loop's parameter that only feeds others of its kind has no uses, and needs no variable."""

    def __init__(self, function: Graph) -> None:
        self.same: dict[Node, Node] = {}  # from an identity to the value behind it
        self.names: dict[Node, str] = {}  # for values that got a name only through an identity
        self.users: dict[Node, list[Apply]] = defaultdict(list)
        self.needed: set[Node] = set()
        self.shielded: set[Node] = set()
        self._inflows: dict[Node, list[tuple[Node, Apply | None]]] = defaultdict(list)
        self._scan(function, None, None, False)
        self.held = {self.same.get(value, value) for value in held_values(function)}
        pending = [node for node in self._inflows if node in self.users or node in self.held]
        while pending:
            if (joined := pending.pop()) not in self.needed:
                self.needed.add(joined)
                for source, user in self._inflows.get(joined, ()):
                    pending.append(source)
                    if user is not None:
                        self.users[source].append(user)

    def operands(self, node: Apply) -> list[Node]:
        same = self.same
        return [same.get(arg, arg) for arg in node.args] if same else node.args

    def is_kept(self, node: Node) -> bool:
        return bool(self.users.get(node)) or node in self.held

    def is_local_cell(self, node: Node) -> bool:
        """Whether it is a cell that only this function reads and writes."""
        if type(node) is not Apply or node.primitive is not core.make_cell:
            return False
        return all(
            user.primitive is core.cell_get or (user.primitive is core.cell_set and self.operands(user)[1] is not node)
            for user in self.users[node]
        )

    def _scan(self, region: Graph, owner: Apply | None, loop: Apply | None, cleanup: bool) -> None:
        users = self.users
        for node in region.body:
            primitive, args = node.primitive, self.operands(node)
            for result in node.results:  # nothing flows into it if folding has removed a loop's only `break`
                self._inflows.setdefault(result, [])
            if primitive in IDENTITIES:
                value = self.same[node] = args[IDENTITIES[primitive]]
                if node.name:
                    self.names.setdefault(value, node.name)
                if primitive is not core.check_bound:
                    continue
            elif primitive is core.yield_ and owner is not None:
                self._flow(args, list(owner.results), node)
                continue
            elif primitive in JUMPS and loop is not None:
                inside = carried(loop)
                self._flow(args, list(loop.results) if primitive is core.break_ else inside, node)
                if cleanup:
                    self.shielded.update(old for old, new in zip(inside, args) if old is not new)
                continue
            elif primitive is core.loop or primitive is core.for_each:
                inside = carried(node)
                first = len(args) - len(inside)
                self._flow(args[first:], inside, node)
                if primitive is core.for_each:
                    self._flow(inside, list(node.results), None)
                self._scan(node.regions[0], node, node, False)
                for arg in args[:first]:
                    users[arg].append(node)
                continue
            for arg in args:
                if type(arg) is not Constant:
                    users[arg].append(node)
            for inner in node.regions:
                self._scan(inner, node, loop, cleanup or primitive is core.finally_ or primitive is core.with_)

    def _flow(self, sources: Sequence[Node], targets: Sequence[Node], user: Apply | None) -> None:
        for source, target in zip(sources, targets):
            self._inflows[target].append((source, user))
