"""Checking, at each call of a program, that its unknown objects still cannot reach what it takes for known."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from anfer.analysis.engine import Engine
from anfer.analysis.heap.exposure import is_unmodelled, is_unmodelled_constant, runs_unknown_code
from anfer.analysis.lattice.values import ANY
from anfer.frontend.live.exposing import budgets, is_definition, refutes
from anfer.frontend.live.hooks import hooks, interruptions
from anfer.frontend.live.objects import LiveWorld
from anfer.frontend.live.reach import Reach
from anfer.ir.graph import Graph, functions
from anfer.runtime.guards import UNKNOWN_OBJECTS, Notes


class Isolation:
    """`fixed` are the unknown objects that are the same in every call. The guards note the others as they meet them."""

    def __init__(self, engine: Engine, world: LiveWorld, fixed: Sequence[Any]) -> None:
        self.is_users, self.fixed = world.is_users, fixed
        self.exposed = {*engine.exposure.objects, *(at for at, contents in engine.heap.base.items() if contents is ANY)}
        self.reshapes = engine.exposure.reshapes
        fixed_budget, self.budget = budgets(engine)
        self.fixed_budget = fixed_budget + self.budget  # the analysis counted some of these objects among the others
        self.steady, self.clobbered = world.exposer.variables(clobbered=False), world.exposer.variables(clobbered=True)
        self._latest: tuple[list[int], Reach] | None = None  # the walk from the fixed objects, and its links

    @classmethod
    def of(cls, engine: Engine, world: LiveWorld, held: Sequence[Any], entry: Graph) -> Isolation | None:
        """None if the program needs no such check. `held` are unknown objects that other guards keep in place."""
        met = engine.objects.values()
        fixed = [*held, *(real for real, value in met if is_unmodelled_constant(value))]
        meets_any = (
            fixed or any(value is ANY for _, value in met) or any(is_unmodelled(p.type) for p in entry.parameters)
        )
        if world.exposer.everything or not (engine.exposure.has_run or (meets_any and _runs_unknown_code(entry))):
            return None
        isolation = cls(engine, world, fixed)
        has_state = any(not is_definition(home.current(slot.name)) for home, slot in isolation.steady)
        return isolation if has_state or engine.heap.base.keys() - isolation.exposed else None

    def holds(self, notes: Notes) -> bool:
        roots = [*notes.get(UNKNOWN_OBJECTS, ()), *(home.current(slot.name) for home, slot in self.clobbered)]
        walks = [self._fixed_walk(), *([Reach(self.is_users, roots, self.budget)] if roots else ())]
        return all(self._allows(walk, notes) for walk in walks)

    def _fixed_walk(self) -> Reach:
        """A library's own state is large and seldom changes, so the walk is kept until one of its links does."""
        roots, latest = [*self.fixed, *hooks(), *interruptions()], self._latest
        if latest is None or latest[0] != [*map(id, roots), *latest[1].links()]:
            walk = Reach(self.is_users, roots, self.fixed_budget)
            latest = self._latest = [*map(id, roots), *walk.links()], walk
        return latest[1]

    def _allows(self, walk: Reach, notes: Notes) -> bool:
        if not walk.is_all or (walk.reshapes and not self.reshapes):
            return False
        if any(notes[key] not in self.exposed for key in notes.keys() & walk.objects.keys()):
            return False
        return not any(refutes(walk, home, slot) for home, slot in (self.steady if walk.meets_users_code else ()))


def _runs_unknown_code(entry: Graph) -> bool:
    nodes = (node for function in functions(entry) for node in function.walk())
    return any(runs_unknown_code(node, [arg.type for arg in node.args]) for node in nodes)
