"""What every application in a program reads and writes, with a summary of each function for its calls."""

from functools import cached_property

from anfer.analysis.effects import may_raise
from anfer.analysis.lattice.values import NEVER, Array, Items, Many, Opaque, Record, Table, Value, members
from anfer.analysis.traps import has_traps, may_trap
from anfer.ir import core
from anfer.ir.callgraph import CallGraph, callee_of
from anfer.ir.graph import Apply, Graph, functions
from anfer.ir.primitive import EVERY
from anfer.optimizer.dataflow.lifetimes import has_finalizers
from anfer.optimizer.dataflow.memory import Aliases
from anfer.optimizer.dataflow.mod_ref import EVERYTHING, NO_MOD_REF, ModRef, binds_method, mod_ref_of


class ProgramEffects(dict[Apply, ModRef]):
    """`effects[node]` is its `ModRef`. What is found stays true for as long as rewrites keep the program's meaning."""

    def __init__(self, entry: Graph, calls_only: bool = False) -> None:
        """With `calls_only`, passes edit no function but those that direct calls lead to."""
        self.entry, self.calls_only = entry, calls_only
        self._summaries: dict[Graph, ModRef] = {}
        self._removable: dict[Graph | Apply, bool] = {}
        self._calls: CallGraph | None = None

    def __missing__(self, node: Apply) -> ModRef:
        callee = callee_of(node) if node.primitive is core.call else None
        if callee is None:
            self[node] = found = mod_ref_of(node)
            return found
        if callee not in self._summaries:
            self._summarise(CallGraph(callee, calls_only=True))
        return self._summaries[callee]

    def calls_for_editing(self) -> CallGraph:
        """For a pass that edits callees first. A recursive function is summarised now, and not when half edited."""
        calls = self.calls()
        if calls.recursive and self.entry not in self._summaries:
            self._summarise(calls)
        return calls

    def calls(self) -> CallGraph:
        self._calls = self._calls or CallGraph(self.entry, self.calls_only)
        return self._calls

    def note_change(self) -> None:
        """Forget the call graph after an edit, unless it is a lone function: no standard pass adds a call."""
        if self._calls and (self._calls.recursive or len(self._calls.sites) > 1):
            self._calls = None

    def _summarise(self, calls: CallGraph) -> None:
        """Summaries only grow, from that of a function that does nothing, so a recursion settles."""
        fresh = [each for each in calls.functions if each not in self._summaries]
        self._summaries |= dict.fromkeys(fresh, NO_MOD_REF)
        callers: dict[Graph | None, list[Graph]] = {}
        for each in fresh if calls.recursive else ():  # otherwise one pass from the callees up is enough
            for node in each.walk():
                if node.primitive is core.call:
                    callers.setdefault(callee_of(node), []).append(each)
        waiting = dict.fromkeys(reversed(fresh))
        while waiting:
            each, _ = waiting.popitem()
            if (summary := self._summary(each)) != self._summaries[each]:
                self._summaries[each] = summary
                waiting.update(dict.fromkeys(callers.get(each, ())))

    def _summary(self, function: Graph) -> ModRef:
        nodes = list(function.walk())
        mod_refs = [self[node] for node in nodes]
        aliases = Aliases(function, nodes, mod_refs)
        writes = aliases.outer_writes()
        shares = any(aliases.is_outer(node.args[0]) for node in nodes if node.primitive is core.return_)
        return ModRef(
            EVERYTHING,
            writes,
            EVERY if writes else (),
            EVERY if shares else (),
            world=any(mod_ref.world for mod_ref in mod_refs),
            outer=True,
            multiplies=any(mod_ref.multiplies for mod_ref in mod_refs),
            tests_identity=any(mod_ref.tests_identity for mod_ref in mod_refs),
        )

    def is_removable(self, node: Apply) -> bool:
        """Whether the application certainly ends, raises nothing and changes nothing, so that it need not run."""
        mod_ref = self[node]
        if mod_ref.writes or mod_ref.world or node.type is NEVER:
            return False
        if node.regions:
            if node not in self._removable:
                self._removable[node] = self._is_removable_whole(node, {core.yield_})
            return self._removable[node]
        if node.primitive is core.call and (callee := callee_of(node)):
            return self._is_removable_function(callee)
        return binds_method(node) or not (may_raise(node) or (may_trap(node) and self.has_traps))

    def _is_removable_function(self, function: Graph) -> bool:
        if function not in self._removable:
            calls = CallGraph(function, calls_only=True)
            self._removable |= dict.fromkeys(calls.recursive, False)
            for each in calls.functions:  # callees first, so that a long chain of calls takes no stack
                if each not in self._removable:
                    self._removable[each] = self._is_removable_region(each, {core.return_})
        return self._removable[function]

    def _is_removable_whole(self, node: Apply, exits: set[object]) -> bool:
        if node.primitive is core.cond:
            return not core.truth.raises([node.args[0].type]) and all(
                self._is_removable_region(region, exits | {core.yield_}) for region in node.regions
            )
        if node.primitive is core.for_each and all(map(_is_finite, members(node.args[0].type))):
            return self._is_removable_region(node.regions[0], exits | {core.break_, core.continue_})
        return False

    def _is_removable_region(self, region: Graph, exits: set[object]) -> bool:
        """`exits` are the ways out that stay within the code in question."""
        return region.exit.primitive in exits and all(
            self[node].only_reads and self._is_removable_whole(node, exits) if node.regions else self.is_removable(node)
            for node in region.body[:-1]
        )

    @cached_property
    def _functions(self) -> list[Graph]:
        return functions(self.entry) if self.calls_only else list(self.calls().sites)

    @cached_property
    def has_traps(self) -> bool:
        return has_traps(self._functions)

    @cached_property
    def has_finalizers(self) -> bool:
        return has_finalizers(self._functions)

    @cached_property
    def tests_identity(self) -> bool:
        """Whether any part of the program could tell an object from an equal one."""
        return any(self[node].tests_identity for function in functions(self.entry) for node in function.walk())


def _is_finite(iterable: Value) -> bool:
    if type(iterable) is Array:
        return bool(iterable.shape)
    return type(iterable) in (Items, Many, Record, Table) or (type(iterable) is Opaque and iterable.kind is range)
