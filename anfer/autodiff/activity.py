"""Which values need a cotangent: those that depend on an input, and that an output depends on."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from anfer.analysis.values import ANY, members
from anfer.autodiff import vocabulary as keys
from anfer.autodiff.kinds import is_complex, kind_of
from anfer.autodiff.roles import Facts, Role, callee_of
from anfer.autodiff.sharing import WRITING, Group, Sharing
from anfer.ir import core
from anfer.ir.errors import AnferError, refusal
from anfer.ir.graph import Apply, Constant, Graph, Node

_ADVICE = "use stop_gradient if no gradient should pass, or give it one with custom_gradient"


class Activity:
    """The dependences are between *places*: a value, or the whole group of one that is held."""

    def __init__(self, sharing: Sharing, inputs: Sequence[Node], outputs: Sequence[Node]) -> None:
        self.sharing = sharing
        self._places: dict[Node, Hashable] = {}
        self._after: dict[Hashable, list[Hashable]] = defaultdict(list)
        self._before: dict[Hashable, list[Hashable]] = defaultdict(list)
        self._unknown: list[Apply] = []
        for source, target in sharing.flows:
            self._link([source], self.place(target))
        for node, facts in sharing.facts.items():
            if node not in sharing.literals and node not in sharing.inputs:
                self._connect(node, facts)
        self._connect_unknown_code()
        self.varied = _reached(map(self.place, inputs), self._after)
        self.useful = _reached(map(self.place, outputs), self._before)
        self.places = self.varied & self.useful
        self.needs_book = any(type(place) is Group and place.root is None for place in self.places)
        self.functions = self._involved_functions()
        self._check()

    def place(self, node: Node) -> Hashable:
        """None if the value cannot vary."""
        if node not in self._places:
            held = self.sharing.is_held(node)
            varies = kind_of(node.type).varies
            own = node if varies and type(node) is not Constant else None
            self._places[node] = self.sharing.group(node) if held and (varies or not kind_of(node.type).array) else own
        return self._places[node]

    def __contains__(self, node: Node) -> bool:
        return self.place(node) in self.places

    def _link(self, sources: Iterable[Node], target: Hashable) -> None:
        for source in sources if target is not None else ():
            self._edge(self.place(source), target)

    def _edge(self, source: Hashable, target: Hashable) -> None:
        if source is not None and target is not None and source is not target:
            self._after[source].append(target)
            self._before[target].append(source)

    def _connect(self, node: Apply, facts: Facts) -> None:
        sharing, role = self.sharing, facts.role
        if role is Role.COMPUTE:
            self._link(sharing.leaves(node.args), self.place(node))
        elif role is Role.SAME or (role is Role.MOVE and node.args and node.args[0] in sharing.bundles):
            self._link(node.args[:1], self.place(node))
        elif role is Role.MOVE:
            self._link(node.args, sharing.group(node))
            self._edge(sharing.group(node), self.place(node))
        elif role is Role.CONTROL:
            for region in node.regions if node.primitive is not core.loop else ():
                self._link(node.args[:1], self.place(region.parameters[0]) if region.parameters else None)
        elif role is Role.CUSTOM:
            self._link(node.args[3:], self.place(node))
        elif role not in (Role.CALL, Role.CONSTANT, Role.SHADOW):
            written = sharing.leaves([node.args[at] for at in facts.writes])
            targets = [target for target in written if role is not Role.UNKNOWN or not _is_plain_array(target)]
            for target in (node, *[each for each in targets if kind_of(each.type).shared]):
                self._link(sharing.leaves(node.args), self.place(target))
            if role is Role.UNKNOWN:
                self._unknown.append(node)

    def _connect_unknown_code(self) -> None:
        """It may keep what it is given, and hand it to unknown code that runs later."""
        entry = self.sharing.functions[0]
        order = {inner: i for i, node in enumerate(entry.body if self._unknown else ()) for inner in _within(node)}
        moments = sorted({-1, len(entry.body), *[order[node] for node in self._unknown if node in order]})
        for earlier, later in zip(moments, moments[1:]):
            self._edge(earlier, later)
        for node in self._unknown:
            self._link(self.sharing.leaves(node.args), order.get(node, moments[0]))
            self._edge(order.get(node, moments[-1]), self.place(node))

    def has_work(self, node: Apply) -> bool:
        """Whether the way back may have something to do for this application, its regions aside."""
        facts = self.sharing.facts.get(node)
        if facts is None or node in self.sharing.literals:
            return False
        if facts.role is Role.CALL and callee_of(node) in self.functions:
            return True
        if facts.role is Role.MOVE and self.sharing.group(node) in self.places:
            return True
        return node in self or (facts.role in WRITING and node.args[0] in self)

    def _involved_functions(self) -> set[Graph]:
        self.functions = set()
        callers: dict[Hashable, list[Hashable]] = defaultdict(list)
        for function in self.sharing.functions[1:]:
            for node in function.walk():
                if callee := callee_of(node):
                    callers[callee].append(function)
        involved = [
            function
            for function in self.sharing.functions[1:]
            if any(parameter in self for parameter in function.parameters) or any(map(self.has_work, function.walk()))
        ]
        return _reached(involved, callers)  # type: ignore[return-value]

    def is_guarded(self, operand: Node) -> bool:
        """Whether the gradient would be wrong if unknown code wrote into this operand."""
        if not kind_of(operand.type).shared:
            return False
        arrays = (node for node in self.sharing.group(operand).members if kind_of(node.type).array)
        return any(self.place(node) in self.useful for node in arrays)

    def may_pass_on(self, unknown: Apply) -> bool:
        return any(self.place(arg) in self.varied for arg in self.sharing.leaves(unknown.args))

    def _check(self) -> None:
        """Refuse at the first place that a gradient cannot pass."""
        for node, facts in self.sharing.facts.items():
            if facts.role in (Role.UNKNOWN, Role.NO_RULE):
                self._check_obstacle(node, facts)
            elif node in self and is_complex(node.type):
                raise _refusal("complex", "the gradient would pass through a complex value", node)
            elif facts.role is Role.CUSTOM and node in self and self.place(node.args[3]) in self.varied:
                problem = "a function with a custom gradient captures a value that is being differentiated"
                raise _refusal("custom-gradient", f"{problem}; pass that value as an argument", node)
            elif node.primitive in (core.try_, core.finally_, core.with_):
                self._check_guarded_region(node)
        for group in [place for place in self.places if type(place) is Group and place.read_only_view]:
            problem = "this read-only view may outlive a write to its array, and a gradient cannot follow that; copy it"
            raise _refusal("unsupported-write", problem, group.read_only_view)  # type: ignore[arg-type]

    def _check_obstacle(self, node: Apply, facts: Facts) -> None:
        name = _name_of(node)
        if facts.role is Role.UNKNOWN:
            if node in self and self.sharing.is_held(node) and not self._gives_what_varies(node):
                return
            if node in self:
                problem = f"the gradient would pass through {name}, which anfer cannot see into here"
                raise _refusal("unknown-code", f"{problem}; {_ADVICE}", node)
            return
        written = self.sharing.leaves([node.args[at] for at in facts.writes])
        if any(kind_of(target.type).array and target in self for target in written):
            raise _refusal("unsupported-write", f"a gradient cannot pass through the write that {name} makes", node)
        if node in self and self.may_pass_on(node):
            reason = getattr(node.primitive.gradient, "reason", None)
            raise _refusal("no-gradient", f"{name} has no gradient{f': {reason}' if reason else ''}; {_ADVICE}", node)

    def _gives_what_varies(self, unknown: Apply) -> bool:
        """A held result is active along with its whole group, so ask whether anything is made of this one."""
        return bool(unknown.users) or any(
            operand.type is ANY and self.is_guarded(operand) and "item" in unknown.primitive.key
            for operand in unknown.args[:1]
        )

    def _check_guarded_region(self, node: Apply) -> None:
        swallows = node.primitive is core.try_ or (
            node.primitive is core.with_ and getattr(node.args[0].type, "kind", object).__module__[:5] != "numpy"
        )
        for inner in _within(node) if swallows or node.primitive is core.finally_ else ():
            if self.has_work(inner):
                problem = (
                    f"a gradient cannot pass through a `{node.primitive.name.replace('finally', 'try')}` statement"
                )
                raise _refusal("unsupported", f"{problem}, since an exception could cut it short", inner)


def _is_plain_array(node: Node) -> bool:
    return not kind_of(node.type).container


def _within(node: Apply) -> Iterable[Apply]:
    return Graph(body=[node]).walk()


def _reached(starts: Iterable[Hashable], edges: dict[Hashable, list[Hashable]]) -> set[Hashable]:
    found = [start for start in starts if start is not None]
    seen = set(found)
    for place in found:
        for neighbour in edges.get(place, ()):
            if neighbour not in seen:
                seen.add(neighbour)
                found.append(neighbour)
    return seen


def _name_of(node: Apply) -> str:
    if node.primitive is core.call:
        callee = node.args[0]
        name = callee.name or getattr(getattr(callee, "value", None), "__name__", None)
        return f"the call of {name}" if name else "this call"
    unknown = any(ANY in members(arg.type) for arg in node.args) and node.primitive.key not in keys.MOVES
    return f"{node.primitive.name} of an unknown value" if unknown else node.primitive.name


def _refusal(code: str, message: str, node: Apply) -> AnferError:
    return refusal(code, message, node.span)
