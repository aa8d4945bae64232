"""Applying a primitive to each member of a union.

If every member comes to the same typed code, that code serves for the union. Otherwise the application is
residualized, or under a gradient becomes a branch over the members (`dispatch.py`).
"""

import itertools
import math
from collections.abc import Sequence

from anfer import limits
from anfer.analysis.calls.dispatch import choice_among, dispatch
from anfer.analysis.calls.summaries import invoke
from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.values import NEVER, Value, is_constant, members
from anfer.analysis.machine import Machine, machine_of
from anfer.analysis.reporting.faults import Unknown
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node, without_member_name
from anfer.ir.primitive import Primitive

_AMBIGUOUS = Constant(None)  # for a stand-in that fits several operands


def apply_to_members(
    machine: Machine, primitive: Primitive, args: Sequence[Node], keywords: Keywords, unions: Sequence[int]
) -> Step[Node]:
    options = [members(arg.type) if i in unions else (None,) for i, arg in enumerate(args)]
    if len(unions) > 1 and math.prod(map(len, options)) > limits.UNION_CASES:
        raise Unknown("too many combinations of types")
    cases = [
        [arg if member is None else Constant(None, member) for arg, member in zip(args, choice)]
        for choice in itertools.product(*options)
    ]
    return (yield from in_each_case(machine, primitive, args, keywords, cases))


def in_each_case(
    context: RuleContext,
    primitive: Primitive,
    args: Sequence[Node],
    keywords: Keywords,
    cases: Sequence[Sequence[Node]],
) -> Step[Node]:
    """Apply the primitive to each list of operands, in which constants stand for the members of unions."""
    machine = machine_of(context)
    is_large = len(cases) > limits.UNION_MEMBERS and any(arg.type.refs for arg in args)
    if is_large and machine.call_policy.is_hurried(machine, machine.steps):
        raise Unknown("the analysis is too long to follow each of these objects")
    regions, common, found = [Graph() for _ in cases], Cases(machine, args), len(machine.frame.findings)
    results = yield from machine.either([machine.apply(primitive, case, keywords) for case in cases], regions)
    if merged := common.merge(primitive, cases, regions, results):
        return merged
    if machine.dispatching:
        call = common.common_call(cases, regions)
        choice = None if call or primitive is core.call else choice_among(machine, args)
        if call or choice:  # the cases are analysed again, so that the typed program calls directly
            machine.store = common.entry
            del machine.frame.findings[found:]
        if call:
            return (yield from invoke(machine, *call))
        if choice:
            return (yield from dispatch(machine, choice, primitive, args, keywords))
    return machine.residualize(primitive, args, join_all(node.type for node in results if node), keywords)


class Cases:
    """The regions that the members gave. In each, a constant of value None stands for the operand with that member."""

    def __init__(self, machine: Machine, operands: Sequence[Node]) -> None:
        self.machine, self.operands = machine, operands
        self.entry = machine.store.fork()
        self.version = machine.heap.version

    def merge(
        self,
        primitive: Primitive,
        cases: Sequence[Sequence[Node]],
        regions: Sequence[Graph],
        results: Sequence[Node | None],
    ) -> Node | None:
        """Emit the common code on the real operands, and give its result. None if the cases differ."""
        outcomes = zip(cases, regions, results)
        done = [(case, _without_refreshes(region, result), result) for case, region, result in outcomes if result]
        bodies = [body for _, body, _ in done]
        plans = {self._plan(*each) for each in done}
        if len(plans) > 1 or None in plans or not bodies[0]:
            return None
        failed = len(done) < len(cases)
        # A member that failed must fail at run time too, which only the source's own operation ensures.
        first, *others = bodies[0]
        as_written = not others and _shown_types(first.primitive, first.args) == _shown_types(primitive, done[0][0])
        if not as_written and (failed or (self.machine.heap.version != self.version and len(bodies[0]) > 1)):
            return None
        made: dict[Node, Node] = {}
        machine, after = self.machine, self.machine.store
        for nodes in zip(*bodies):
            first = nodes[0]
            args = [self._operand(done[0][0], arg) or made.get(arg, arg) for arg in first.args]
            machine.store = self.entry
            made[first] = node = machine.emit(first.primitive, args, NEVER, first.keywords)
            machine.store, node.type = after, join_all(each.type for each in nodes)
            node.unresolved = failed or any(each.unresolved for each in nodes)
            machine.note_contents(node)
            machine.expose(*[arg.type for arg in args if node.unresolved])
        return made[done[0][2]]

    def common_call(
        self, cases: Sequence[Sequence[Node]], regions: Sequence[Graph]
    ) -> tuple[Graph, Sequence[Node]] | None:
        """The untyped callee and the real operands, if every case is one direct call of some typing of it."""
        found = set()
        for case, region in zip(cases, regions):
            retypings = [node for node in region.body if node.primitive is core.assume]
            call = region.body[-1] if len(region.body) == len(retypings) + 1 else None
            if call is None or call.primitive is not core.call or call.unresolved:
                return None
            callee, *args = (arg.args[0] if isinstance(arg, Apply) and arg in retypings else arg for arg in call.args)
            found.add((callee.value.origin, tuple(self._operand(case, arg) or arg for arg in args)))  # type: ignore[attr-defined]
        return found.pop() if len(found) == 1 and _AMBIGUOUS not in next(iter(found))[1] else None

    def _operand(self, case: Sequence[Node], arg: Node) -> Node | None:
        """The real operand that `arg` stands for in this case, if it is a stand-in."""
        if type(arg) is Constant and arg.value is None:
            stand_ins = [real for real, own in zip(self.operands, case) if own is not real and own.type is arg.type]
            return stand_ins[0] if len(set(stand_ins)) == 1 else _AMBIGUOUS if stand_ins else None
        return None

    def _plan(self, case: Sequence[Node], body: Sequence[Apply], result: Node) -> tuple[object, ...] | None:
        """Equal for two cases with the same code."""
        places: dict[Node, object] = {node: position for position, node in enumerate(body)}
        steps: list[object] = [places.get(result)]
        for node in body:
            names = [self._operand(case, arg) or places.get(arg, _identity(arg)) for arg in node.args]
            if node.regions or _AMBIGUOUS in names:
                return None
            steps.append((node.primitive, node.keywords, *names))
        return tuple(steps) if result in places else None


def _shown_types(primitive: Primitive, args: Sequence[Node]) -> list[Value]:
    return [arg.type for arg in without_member_name(primitive, args)]


def _without_refreshes(region: Graph, result: Node) -> list[Apply]:
    """An `assume` that only shows an object's present contents is emitted anew wherever the merged code needs it."""
    sources: dict[Node, Node] = {}
    for node in region.body:
        node.args = [sources.get(arg, arg) for arg in node.args]
        if node.primitive is core.assume and node.type is node.args[0].type and node is not result:
            sources[node] = node.args[0]
    return [node for node in region.body if node not in sources]


def _identity(node: Node) -> object:
    if type(node) is not Constant:
        return node
    return _AMBIGUOUS if node.value is core.UNNAMED else node.type if is_constant(node.type) else id(node.value)
