"""mem2reg: a cell that only loads and stores use becomes results and loop variables of the regions that assign it."""

from anfer.analysis.constants import constant
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.values import Value
from anfer.ir import core
from anfer.ir.graph import Apply, Graph, Node, Result, link_users
from anfer.ir.regions import LOOPS, owners, without_assumptions
from anfer.optimizer.dataflow.kinds import holds_objects
from anfer.optimizer.editing import stand_in

Held = dict[Node, Node]  # the present value of each cell
_TRANSPARENT = {*LOOPS, core.cond}


def promote_cells(function: Graph) -> bool:
    promoter = _Promoter()
    for node in function.walk():
        if node.primitive is core.make_cell:
            promoter.consider(node)
    if not promoter.types:
        return False
    promoter.rewrite(function, {}, [])
    link_users(function)
    return True


class _Promoter:
    def __init__(self) -> None:
        self.types: dict[Node, Value] = {}  # of the promoted cells: all that each may hold
        self.assigned: dict[Apply, dict[Node, None]] = {}  # the outer cells that a structured application stores to
        self.substitutes: dict[Node, Node] = {}

    def consider(self, cell: Apply) -> None:
        names, stores = [cell], []
        for name in names:
            for user in name.users:
                if user.primitive is core.assume:
                    names.append(user)
                elif user.primitive is core.cell_set and without_assumptions(user.args[1]) is not cell:
                    stores.append(user)
                elif user.primitive is not core.cell_get:
                    return
        around = [owner for store in stores for owner in owners(store.graph, cell.graph)]
        value = join_all(node.args[-1].type for node in (cell, *stores))
        # An exception leaves a region at any point, and the type of an object holds at only one.
        if all(node.primitive in _TRANSPARENT for node in around) and not holds_objects(value):
            self.types[cell] = value
            for node in around:
                self.assigned.setdefault(node, {})[cell] = None

    def rewrite(self, region: Graph, held: Held, carried: list[Node], yielded: list[Node] | None = None) -> None:
        """`carried` and `yielded` are the cells that the loop around the region, and its owner, now give."""
        old, region.body = region.body, []
        for node in old:
            node.args = [self.substitutes.get(arg, arg) for arg in node.args]
            kind = node.primitive
            cell = node if kind is core.make_cell else node.args[0] if node.args else None
            if cell is not None and cell in self.types:
                if kind is core.cell_get:
                    self.substitutes[node] = stand_in(region.body, held[cell], node, node)
                elif kind is core.assume:
                    self.substitutes[node] = cell
                else:
                    held[cell] = node.args[-1]
                    self.substitutes[node] = constant(None) if kind is core.cell_set else node
                continue
            if node.regions:
                self._rewrite_structure(node, held, carried)
            elif kind in (core.yield_, core.break_, core.continue_):
                node.args += [held[each] for each in (yielded or () if kind is core.yield_ else carried)]
            region.body.append(node)

    def _rewrite_structure(self, node: Apply, held: Held, carried: list[Node]) -> None:
        cells, is_loop = list(self.assigned.get(node, ())), node.primitive in LOOPS
        before = {cell: held[cell] for cell in cells}
        for inner in node.regions:
            held.update(before)
            if is_loop:
                node.args += before.values()
                held.update({cell: inner.add_parameter(cell.name, self.types[cell], node.span) for cell in cells})
            self.rewrite(inner, held, cells if is_loop else carried, cells)
        results = {cell: Result(node, cell.name, self.types[cell], node.span) for cell in cells}
        node.results += tuple(results.values())
        held.update(results)
