"""Which values of a function are used, and how."""

import functools
from collections import defaultdict
from collections.abc import Sequence

from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.regions import JUMPS, LOOPS, carried
from anfer.ops.python.protocols.generators import close_generator
from anfer.optimizer.dataflow.lifetimes import held_values
from anfer.optimizer.dataflow.liveness import Liveness

# Applications whose result is one of their operands, with its position.
IDENTITIES = {core.assume: 0, core.depend: 0, close_generator: 1, core.check_bound: 0}
_HANDING_ON = frozenset({core.yield_, *JUMPS, *LOOPS})


class Usage(Liveness):
    """A result or a loop's parameter that only feeds others of its kind has no uses, and needs no variable."""

    def __init__(self, function: Graph) -> None:
        super().__init__()
        self.same: dict[Node, Node] = {}  # from an identity to the value behind it
        self.names: dict[Node, str] = {}  # for values that got a name only through an identity
        self.users: dict[Node, list[Apply]] = defaultdict(list)
        self.shielded: set[Node] = set()  # loop variables that a jump changes while a cleanup may still read them
        self.operands = functools.cache(self._operands)
        self._scan(function, None, False)
        self.held = {self.same.get(value, value) for value in held_values(function)}
        self.need([value for value in (*self.users, *self.held) if type(value) is not Apply])
        for value in self.needed:
            for source, arrival in self.inflows(value):
                if arrival is not None:
                    self.users[self.same.get(source, source)].append(arrival)

    def needed_to_compute(self, node: Apply) -> Sequence[Node]:
        """The value behind an identity. Other applications are always emitted, so their uses are counted already."""
        return [self.same[node]] if node in self.same else ()

    def _operands(self, node: Apply) -> list[Node]:
        """In the order in which they were written."""
        same, args = self.same, node.args if node.hint is None else node.as_written()[1]
        return [same.get(arg, arg) for arg in args] if same else args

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

    def _scan(self, region: Graph, loop: Apply | None, cleanup: bool) -> None:
        """Notes all uses but those that only hand a value to a result or to a loop's parameter."""
        users = self.users
        for node in region.body:
            primitive, args = node.primitive, self.operands(node)
            if primitive in IDENTITIES:
                value = self.same[node] = args[IDENTITIES[primitive]]
                if node.name:
                    self.names.setdefault(value, node.name)
                if primitive is not core.check_bound:
                    continue
            elif primitive in _HANDING_ON:
                if primitive in LOOPS:
                    self._scan(node.regions[0], node, False)
                    if primitive is core.for_each:
                        users[args[0]].append(node)
                elif cleanup and loop and primitive in JUMPS:
                    self.shielded.update(old for old, new in zip(carried(loop), args) if old is not new)
                continue
            for arg in args:
                if type(arg) is not Constant:
                    users[arg].append(node)
            for inner in node.regions:
                self._scan(inner, loop, cleanup or primitive is core.finally_ or primitive is core.with_)
