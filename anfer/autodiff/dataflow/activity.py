"""Activity analysis. A value needs a cotangent if it is *varied* by an input, and *useful* to an output."""

import bisect
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from itertools import pairwise

from anfer.analysis.lattice.values import ANY
from anfer.autodiff.dataflow.sharing import Group, Sharing
from anfer.autodiff.kinds import kind_of
from anfer.autodiff.roles import WRITING, Handling, Role, handling_of
from anfer.ir import core
from anfer.ir.callgraph import callee_of
from anfer.ir.graph import Apply, Constant, Graph, Node, reachable
from anfer.ir.language import OPS
from anfer.ir.regions import within, without_assumptions


class Activity:
    """The dependences are between *places*: a value, or the whole group of one that has a shadow."""

    def __init__(self, sharing: Sharing, inputs: Sequence[Node], outputs: Sequence[Node]) -> None:
        self.sharing = sharing
        self._places: dict[Node, Hashable] = {}
        self._after: dict[Hashable, list[Hashable]] = defaultdict(list)
        self._before: dict[Hashable, list[Hashable]] = defaultdict(list)
        self._unknown: list[Apply] = []
        for source, target in sharing.flows:
            self._link([source], self.place(target))
        for node, handling in sharing.handling.items():
            if node not in sharing.displays and node not in sharing.inputs:
                self._connect(node, handling)
        if self._unknown:
            self._connect_unknown_code()
        self.varied = set(reachable(map(self.place, inputs), self._after.__getitem__)) - {None}
        self.useful = set(reachable(map(self.place, outputs), self._before.__getitem__)) - {None}
        self.places = self.varied & self.useful
        self.needs_shadow_map = any(type(place) is Group and place.root is None for place in self.places)
        self.functions: set[Graph] = set()  # the callees in which the reverse pass has work
        self.functions.update(self._involved_functions())

    def place(self, node: Node) -> Hashable:
        """None if the value cannot vary."""
        if node not in self._places:
            self._places[node] = self._place_of(node)
        return self._places[node]

    def _place_of(self, node: Node) -> Hashable:
        if not kind_of(node.type).varies:
            return None
        is_unknown = node.type is ANY and type(node) is Apply and handling_of(node).role is Role.UNKNOWN
        if self.sharing.has_shadow(node) and not is_unknown:
            return self.sharing.group(node)
        return None if type(node) is Constant else node

    def __contains__(self, node: Node) -> bool:
        return self.place(node) in self.places

    def has_any(self, operands: Iterable[Node]) -> bool:
        """Whether one of them is active, or an item of one that is a display."""
        return any(each in self for each in self.sharing.flattened(operands))

    def _link(self, sources: Iterable[Node], target: Hashable) -> None:
        for source in sources if target is not None else ():
            self._edge(self.place(source), target)

    def _edge(self, source: Hashable, target: Hashable) -> None:
        if source is not None and target is not None and source is not target:
            self._after[source].append(target)
            self._before[target].append(source)

    def _connect(self, node: Apply, handling: Handling) -> None:
        sharing, role = self.sharing, handling.role
        if role is Role.COMPUTE:
            self._link(sharing.flattened(node.args), self.place(node))
        elif role is Role.SAME or (role is Role.MOVE and node.args and node.args[0] in sharing.bundles):
            self._link(node.args[:1], self.place(node))
        elif role is Role.MOVE:
            self._link(node.args, sharing.group(node))
            self._edge(sharing.group(node), self.place(node))
        elif role is Role.CUSTOM:
            self._link(node.args[3:], self.place(node))
        elif role not in (Role.CONTROL, Role.CALL, Role.CONSTANT, Role.SHADOW):
            written = sharing.written_by(node)
            targets = [target for target in written if role is not Role.UNKNOWN or kind_of(target.type).container]
            for target in (node, *[each for each in targets if kind_of(each.type).shared]):
                self._link(sharing.flattened(node.args), self.place(target))
            if role is Role.UNKNOWN:
                self._unknown.append(node)

    def _connect_unknown_code(self) -> None:
        """It may keep what it is given, and hand it to unknown code that runs later.

        So each position of the entry at which it runs is a place too, which depends on the one before.
        """
        entry = self.sharing.functions[0]
        order = {inner: i for i, node in enumerate(entry.body) for inner in within(node)}
        moments = sorted({-1, len(entry.body), *[order[node] for node in self._unknown if node in order]})
        for earlier, later in pairwise(moments):
            self._edge(earlier, later)
        for node in filter(self._publishes, self.sharing.handling):
            self._link(node.args, moments[bisect.bisect_left(moments, order.get(node, -1))])
        for node in self._unknown:
            self._link(self.sharing.flattened(node.args), order.get(node, moments[0]))
            self._edge(order.get(node, moments[-1]), self.place(node))

    def _publishes(self, node: Apply) -> bool:
        """Whether it writes where unknown code may read: to a variable that such code has, or to an older array."""
        if node.primitive is core.store_global:
            slot = node.args[0].known_value
            return bool(slot.shared or slot.clobbered)
        return self.sharing.handling[node].role in WRITING and self.sharing.group(node.args[0]).outside

    def has_work(self, node: Apply) -> bool:
        """Whether the reverse pass may have something to do for this application, its regions aside."""
        handling = self.sharing.handling.get(node)
        if handling is None or node in self.sharing.displays:
            return False
        if handling.role is Role.CALL and callee_of(node) in self.functions:
            return True
        if handling.role is Role.MOVE and self.sharing.group(node) in self.places:
            return True
        return node in self or (handling.role in WRITING and node.args[0] in self)

    def _involved_functions(self) -> list[Graph]:
        callers: dict[Graph, list[Graph]] = defaultdict(list)
        for function in self.sharing.functions[1:]:
            for node in function.walk():
                if callee := callee_of(node):
                    callers[callee].append(function)
        involved = [
            function
            for function in self.sharing.functions[1:]
            if any(parameter in self for parameter in function.parameters)
            or any(self.has_work(node) or self.guarded_operands(node) for node in function.walk())
        ]
        return reachable(involved, callers.__getitem__)

    def guarded_operands(self, node: Apply) -> list[Node]:
        """If it is unknown code, the operands into which it must not write, and what those may have kept."""
        handling = self.sharing.handling.get(node)
        if handling is None or handling.role is not Role.UNKNOWN or not self.may_pass_on(node):
            return []

        def matters(operand: Node) -> bool:
            arrays = (each for each in self.sharing.group(operand).members if kind_of(each.type).array)
            return kind_of(operand.type).shared and any(self.place(each) in self.useful for each in arrays)

        operands = list(self.sharing.flattened(node.args))
        kept = [each for each in reachable(operands, self._given_to_maker) if each.type is not ANY]
        return list(filter(matters, dict.fromkeys([*operands, *kept])))

    def _given_to_maker(self, value: Node) -> Iterable[Node]:
        """An object that unknown code made may hold whatever that code was given."""
        made = without_assumptions(value)
        is_unknown = type(made) is Apply and made.type is ANY and handling_of(made).role is Role.UNKNOWN
        return self.sharing.flattened(made.args) if is_unknown else ()  # type: ignore[attr-defined]

    @cached_property
    def varies_older_data(self) -> bool:
        """Whether a varied value is put into a global variable, or into an object that one may lead to."""
        return any(self.may_pass_on(node) and self._writes_older_data(node) for node in self.sharing.handling)

    def _writes_older_data(self, node: Apply) -> bool:
        role = self.sharing.handling[node].role
        if role is Role.UNKNOWN:  # a container that has escaped is still a constant
            is_container = type(owner := node.args[0]) is Constant and type(owner.value) in (list, dict)
            return is_container or node.primitive in (OPS.setitem, core.set_attribute)
        written = self.sharing.written_by(node) if role is Role.MOVE or role in WRITING else ()
        return node.primitive is core.store_global or any(self.sharing.group(each).outside for each in written)

    def may_pass_on(self, unknown: Apply) -> bool:
        return any(self.place(arg) in self.varied for arg in self.sharing.flattened(unknown.args))
