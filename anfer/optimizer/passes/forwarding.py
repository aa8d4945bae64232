"""Store-to-load forwarding, for cells and containers whose every use so far is in plain sight.

Each object is followed from where it is made until it escapes. A load gives way to what was stored. Stores are left
out for as long as the object can be built later with their effect; it is built at the first use that needs it, and so
perhaps never.
"""

import itertools
import math
from collections.abc import Callable
from functools import cache

from anfer.analysis.constants import constant
from anfer.analysis.effects import has_finalizer
from anfer.analysis.lattice.values import Cell, Opaque, Value
from anfer.ir import core
from anfer.ir.graph import Apply, Graph, Node, Result
from anfer.ir.language import OPS
from anfer.ir.primitive import Primitive
from anfer.ir.regions import owners, without_assumptions
from anfer.optimizer.dataflow.effects import ProgramEffects
from anfer.optimizer.dataflow.kinds import serves_as
from anfer.optimizer.dataflow.lifetimes import owns_finalizer
from anfer.optimizer.editing import GONE, Editor, make
from anfer.optimizer.passes.mem2reg import promote_cells


class Contents:
    """What an object holds at some point. The methods get applications that have it as their first operand."""

    def load(self, node: Apply) -> Node | None:
        """The value that the application certainly gives, if it changes nothing. It may be new, and in no graph."""
        raise NotImplementedError

    def store(self, node: Apply) -> Node | None:
        """Do what the application does, and give its value. None, with nothing done, if that is not certain."""
        raise NotImplementedError

    def rebuild(self, made: Apply) -> tuple[list[Node], Value] | None:
        """The operands with which `made` would give these contents, and their type. None if it cannot."""
        return None


class _CellContents(Contents):
    def __init__(self, made: Apply) -> None:
        self.value = made.args[0]

    def load(self, node: Apply) -> Node | None:
        return self.value if node.primitive is core.cell_get else None

    def store(self, node: Apply) -> Node | None:
        if node.primitive is not core.cell_set:
            return None
        self.value = node.args[1]
        return constant(None)

    def rebuild(self, made: Apply) -> tuple[list[Node], Value]:
        return [self.value], Opaque(Cell, (self.value.type,))


@cache
def _containers() -> dict[Primitive, Callable[[Apply], Contents | None]]:
    return {core.make_cell: _CellContents, **OPS.containers()}


def forward(effects: ProgramEffects) -> bool:
    editor, changed, containers = Editor(effects), False, _containers()
    for function in effects.calls_for_editing().functions:
        nodes = list(function.walk())
        if made := [node for node in nodes if node.primitive in containers]:
            _Forwarder(editor, nodes, effects.has_finalizers and owns_finalizer(function)).run(made)
            changed |= editor.flush()
            changed |= promote_cells(function)
    return changed


class _Forwarder:
    def __init__(self, editor: Editor, nodes: list[Apply], owns_finalizer: bool) -> None:
        self.editor, self.owns_finalizer = editor, owns_finalizer
        # Positions are tuples that end in infinity, so that a new one can always be made just before another.
        self.position: dict[Node, tuple[float, ...]] = {node: (at, math.inf) for at, node in enumerate(nodes)}

    def run(self, waiting: list[Apply]) -> None:
        while waiting:
            made = waiting.pop()
            if made.graph is not GONE and (contents := _containers()[made.primitive](made)):
                # What a vanished object held is now in plain sight.
                for held in map(without_assumptions, self._follow(made, contents)):
                    if type(held) is Apply and held.primitive in _containers():
                        waiting.append(held)

    def _follow(self, made: Apply, contents: Contents) -> list[Node]:
        """Answer the object's loads, and delay its stores. If that removes the object, gives what it held."""
        editor, names = self.editor, [made]
        for name in names:
            names += [user for user in editor.users(name) if user.primitive is core.assume]
        own = set(names)
        uses = {user: None for name in names for user in name.users if user not in own}
        given = (arg for node in (made, *uses) for arg in node.args if arg not in own and type(arg) in (Apply, Result))
        if self.owns_finalizer and any(has_finalizer(arg.type) for arg in given):
            return []  # the object decides when that value is released
        stores: list[Apply] = []
        needed_at: Apply | None = None  # the statement before which it must exist
        state, left_out = None, 0
        in_order = sorted(uses, key=self.position.__getitem__)
        for statement, grouped in itertools.groupby(in_order, lambda use: _statement_of(use, made.graph)):
            group = list(grouped)
            if group == [statement] and _is_subject(statement, own) and (value := contents.store(statement)):
                self._answer(statement, value)
                stores.append(statement)
                left_out += needed_at is None
                continue
            loads = {use: contents.load(use) if _is_subject(use, own) else None for use in group}
            others = [use for use, value in loads.items() if value is None]
            if others and needed_at is None:
                needed_at, state = statement, contents.rebuild(made)
            if not all(map(self._only_reads, others)):
                break
            for use in group:
                # Asked again, since an operand of this load may be an earlier one that has just been answered.
                if loads[use] is not None and (value := contents.load(use)):
                    self._answer(use, value)
                    editor.remove(use)
        if needed_at is None:
            for node in (*stores, *reversed(names)):
                editor.remove(node)
            return [arg for node in (made, *stores) for arg in node.args]
        if state is not None and left_out:
            self._build_late(names, stores[:left_out], state, needed_at)
        return []

    def _only_reads(self, use: Apply) -> bool:
        mod_ref = self.editor.effects[use]
        return mod_ref.only_reads and not (mod_ref.aliases or use.regions or use.primitive in core.EXITS)

    def _insert(self, node: Apply, before: Apply) -> Apply:
        self.editor.insert([node], before)
        self.position[node] = (*self.position[before][:-1], len(self.position), math.inf)
        return node

    def _replace(self, old: Apply, new: Node, before: Apply) -> None:
        if not serves_as(new.type, old.type):
            new = self._insert(make(core.assume, [new], old.type, before), before)
        self.editor.replace(old, new)

    def _answer(self, use: Apply, value: Node) -> None:
        if self.editor.use_count(use):
            if type(value) is Apply and value not in self.position:
                self._insert(value, use)
            self._replace(use, value, use)

    def _build_late(self, names: list[Apply], stores: list[Apply], state: tuple[list[Node], Value], at: Apply) -> None:
        editor, made = self.editor, names[0]
        for store in stores:
            editor.remove(store)
        late = self._insert(make(made.primitive, *state, made), at)
        late.name = made.name
        for name in reversed(names):
            if self.position[name] < self.position[late] and name.graph is not GONE:
                if editor.use_count(name):
                    self._replace(name, late, at)
                editor.remove(name)


def _statement_of(use: Apply, region: Graph) -> Apply:
    """The application of the region that is this use, or holds it."""
    return [use, *owners(use.graph, region)][-1]


def _is_subject(use: Apply, own: set[Apply]) -> bool:
    """Whether the object is its first operand, and no other."""
    return not use.unresolved and use.args[0] in own and own.isdisjoint(use.args[1:])
