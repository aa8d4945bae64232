"""Changing finished graphs in place, in constant time for each change and with use lists kept right.

To write new code from start to end, without use lists, see `writer.py`.
"""

from collections.abc import Iterable, Sequence

from anfer.analysis.effects import has_finalizer
from anfer.analysis.lattice.values import Value
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.primitive import Primitive
from anfer.optimizer.dataflow.effects import ProgramEffects
from anfer.optimizer.dataflow.kinds import serves_as

GONE = Graph("gone")  # the graph of an application that has been removed
_SHORT_LIST = 8


def make(
    primitive: Primitive, args: Iterable[Node], value: Value, near: Apply, keywords: tuple[str, ...] = ()
) -> Apply:
    """A new application, in the graph and at the source span of another."""
    return Apply(primitive, list(args), keywords, near.span, near.graph, value)


def stand_in(body: list[Apply], value: Node, like: Node, near: Apply) -> Node:
    """The value as a stand-in for another, with an `assume` appended to the body if its type will not do."""
    if serves_as(value.type, like.type):
        return value
    body.append(make(core.assume, [value], like.type, near))
    return body[-1]


class Editor:
    """Bodies are brought up to date by `flush`. Until then a long use list may still name removed applications."""

    def __init__(self, effects: ProgramEffects) -> None:
        self.effects = effects
        self._before: dict[Apply, list[Apply]] = {}
        self._touched: dict[Graph, None] = {}
        self._stale: dict[Node, int] = {}  # removed applications in each use list

    def use_count(self, value: Node) -> int:
        return len(value.users) - self._stale.get(value, 0)

    def users(self, value: Node) -> list[Apply]:
        if self._stale.pop(value, 0):
            value.users = [user for user in value.users if user.graph is not GONE]
        return value.users

    def insert(self, nodes: Sequence[Apply], before: Apply, first: bool = False) -> None:
        """They go after what was put before the same application earlier, unless `first` is set."""
        region = before.graph
        self._touched[region] = None
        waiting = self._before.setdefault(before, [])
        at = 0 if first else len(waiting)
        waiting[at:at] = nodes
        for node in nodes:
            node.graph = region
            for arg in node.args:
                if type(arg) is not Constant:
                    arg.users.append(node)

    def add(self, primitive: Primitive, args: Iterable[Node], value: Value, before: Apply) -> Apply:
        node = make(primitive, args, value, before)
        self.insert([node], before)
        return node

    def replace(self, old: Node, new: Node) -> None:
        """Make every user of `old` use `new`."""
        users, old.users = self.users(old), []
        for user in users:
            user.args[user.args.index(old)] = new
        if type(new) is not Constant:
            new.users += users
            if new.name is None:
                new.name = old.name

    def set_operands(self, node: Apply, args: list[Node]) -> None:
        for arg in node.args:
            if type(arg) is not Constant:
                arg.users.remove(node)
        node.args = args
        for arg in args:
            if type(arg) is not Constant:
                arg.users.append(node)

    def remove(self, node: Apply) -> list[Node]:
        """Gives the operands of which it was the last user."""
        self._touched[node.graph] = None
        node.graph, freed, stale = GONE, [], self._stale
        if node.regions:
            self._remove_regions(node)
        for arg in node.args:
            if type(arg) is Constant:
                continue
            users = arg.users
            if len(users) <= _SHORT_LIST:
                users.remove(node)
            else:
                stale[arg] = stale.get(arg, 0) + 1
            if not users or len(users) == stale.get(arg):
                freed.append(arg)
        return freed

    def _remove_regions(self, node: Apply) -> None:
        for region in node.regions:
            for inner in region.body:
                if inner.graph is not GONE:
                    self.remove(inner)

    def remove_if_dead(self, values: Iterable[Node]) -> None:
        """Remove those that are unused and need not run, and then what only they used."""
        waiting = list(values)
        for value in waiting:
            if type(value) is Apply and value.graph is not GONE and not self.use_count(value):
                is_held = value.name and has_finalizer(value.type)  # its variable decides when it is finalized
                if not is_held and self.effects.is_removable(value):
                    waiting += self.remove(value)

    def flush(self) -> bool:
        """Answers whether any body has changed."""
        for value in list(self._stale):
            self.users(value)
        before, changed = self._before, bool(self._touched)
        for region in self._touched:
            body, stack = [], [iter(region.body)]
            while stack:
                for node in stack[-1]:
                    if node in before:
                        stack.append(iter([*before.pop(node), node]))
                        break
                    if node.graph is not GONE:
                        body.append(node)
                else:
                    stack.pop()
            region.body = body
        self._touched.clear()
        return changed
