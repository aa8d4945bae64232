"""Where each `Any` and `_` came from.

Every gap in a type carries trails, each of which leads back to a loss. A result inherits the trails of the operands
that explain its gaps. A gap that nothing explains is a new loss, named after the operation that made it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from attrs import Factory, define, evolve, frozen

from anfer import limits
from anfer.analysis.engine import Engine
from anfer.analysis.heap.namespaces import Slot
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.values import ANY, Array, NamespaceValue, Value, inside
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Imported, Node, Parameter, Result
from anfer.ir.primitive import BY_KEY
from anfer.ir.regions import JUMPS, LOOPS
from anfer.ir.source import Span
from anfer.ir.traits import Trait
from anfer.ops.python.objects.definitions import import_name
from anfer.ops.python.protocols.syntax import import_
from anfer.runtime.full_names import dotted, full_name
from anfer.runtime.gaps import Gap, Gaps, gap_in
from anfer.runtime.recording import Context, Recorder


@frozen
class Loss:
    span: Span
    reason: str
    name: str = ""  # of the library's function or object, in full. Losses with one name have one cause
    is_path: bool = False  # the unknown value is the very thing of that name, so its attributes have names too


@frozen(eq=False, repr=False)
class Trail:
    """The gap `part` was at `span`, having come from `previous`, and in the end from `loss`."""

    part: Value
    loss: Loss
    context: Context
    span: Span
    previous: Trail | None = None
    parameter: int | None = None  # by which it entered the context: other callers have their own trails to here


Trails = Sequence[Trail]
Reason = Callable[[Value], str]


@define(eq=False, repr=False)
class _Activity:
    """What is known about the applications of one context."""

    latest: dict[Node, Trails] = Factory(dict)
    current: Apply | None = None
    before: list[Value] = Factory(list)  # the operands of the current application
    sources: list[Trails] = Factory(list)  # and their trails
    from_callees: list[Trail] = Factory(list)
    leaving: dict[tuple[Value, Loss, int | None], Trail] = Factory(dict)  # in the result, or in an object written
    arriving: dict[tuple[Apply, int], dict[Value, Trails]] = Factory(dict)  # at each result of a branch or a loop


class Shared(NamedTuple):
    variables: dict[Slot, Trails]  # of modules
    names: dict[Value, str]  # of the described functions and classes that have been imported


class CauseRecorder(Recorder):
    """The recorders of one project have one `shared`. With `uncalled`, the functions have no callers to analyse."""

    def __init__(self, shared: Shared | None = None, uncalled: bool = False) -> None:
        self.gaps, self.uncalled = Gaps(), uncalled
        self.variables, self.names = shared or Shared({}, {})

    def attach(self, engine: Engine) -> None:
        super().attach(engine)
        self.trails: dict[tuple[Context, Node], Trails] = {}  # over all the evaluations of a node
        self._activities: dict[Context, _Activity] = {}
        self._stored: dict[object, Trails] = {}  # by object or slot, for what was written there
        self._owners: dict[Graph, Apply] = {}

    def why(self, context: Context, nodes: Sequence[Node], value: Value, span: Span) -> Trails:
        """The trails of the gaps that show in a type, which is the join of what these nodes held."""
        known = [trail for node in nodes for trail in self.trails.get((context, node), ())]
        trails: list[Trail] = []
        for part in self.gaps.shown(value)[: limits.EXPLAINED_GAPS]:
            visible = [trail for trail in known if gap_in(trail.part) is gap_in(part)]
            trails += _explaining(part, visible) or [self._lose(context, span, part, _ABOUT_REPEATS)]
        return list({trail.loss: trail for trail in reversed(trails)}.values())[::-1]

    def _activity(self, context: Context) -> _Activity:
        return self._activities.get(context) or self._activities.setdefault(context, _Activity())

    # Events.

    def enter(self, context: Context, region: Graph) -> None:
        super().enter(context, region)
        for index, parameter in enumerate(region.parameters):
            value = self.seen(self.engine.frame.env[parameter])
            if not self.gaps[value]:
                self._keep(context, parameter, ())
            elif region is context.graph:
                self._keep(context, parameter, self._argument(context, parameter, index, value))
            else:
                self._keep(context, parameter, self._carried(context, self._owners[region], index, parameter, value))

    def start(self, context: Context, node: Apply, operands: list[Value]) -> None:
        super().start(context, node, operands)
        activity = self._activity(context)
        activity.current, activity.before, activity.from_callees = node, operands, []
        activity.sources = [self._operand(context, node, arg, value) for arg, value in zip(node.args, operands)]
        for arg, trails in zip(node.args, activity.sources):
            self._remember(context, arg, trails)
        self._owners.update(dict.fromkeys(node.regions, node))
        if node.primitive is core.return_:
            self._leave(activity, activity.sources[0])
        elif target := self._target(node):
            first = -(node.primitive is core.for_each)  # the iterable is not carried
            for index, (value, trails) in enumerate(zip(operands, activity.sources), first):
                activity.arriving.setdefault((target, index), {})[value] = trails

    def call(self, callee: Graph, span: Span, result: Value) -> None:
        super().call(callee, span, result)
        frame = self.engine.frame
        if frame.caller is None or frame.probing or self.context(callee).foreign > frame.foreign:
            return
        activity, operands = self._activity(self.context(frame.typed)), self.engine.region.body[-1].args[1:]
        if self.is_adapter(callee):  # a gradient is typed like the arguments
            activity.from_callees += [trail for trails in activity.sources for trail in trails]
        for trail in self._activity(self.context(callee)).leaving.values():
            if trail.parameter is None:
                activity.from_callees.append(trail)
            else:
                given = self._given(self.context(frame.typed), frame.env, operands[trail.parameter])
                activity.from_callees += [evolve(each, part=trail.part) for each in _explaining(trail.part, given)]

    def finish(self, context: Context, node: Apply) -> None:
        """Whatever an application wrote into an object is met again by all who read that object."""
        activity, env = self._activity(context), self.engine.frame.env
        if node.regions:
            return
        if node.primitive is core.store_global:
            self._store(activity, slot := node.args[0].known_value, activity.sources[1])
            self.variables[slot] = self._stored[slot]
        for arg, before in zip(node.args, activity.before):
            typed = env.get(arg, arg)
            if typed.type and typed.type.refs and (after := self.seen(typed)) is not before:
                trails: Trails
                if after is ANY:
                    reason = f"{arg.name or 'the object'} is given to unknown code here, which may change it"
                    trails = [self._lose(context, node.span, ANY, reason, self._library_name(activity, node))]
                else:
                    trails = self._computed(context, node, after)
                for ref in typed.type.refs:
                    self._store(activity, ref, trails)

    def made(self, context: Context, node: Node, value: Value) -> None:
        super().made(context, node, value)
        if type(node) is Apply and node.primitive is import_name and value.holds_references:
            self.names.setdefault(value, self._library_name(self._activity(context), node))
        if not self.gaps[value]:
            self._keep(context, node, ())
        elif isinstance(node, Result):
            self._keep(context, node, self._joined(context, node.owner, node.owner.results.index(node), node, value))
        elif isinstance(node, Apply) and node is self._activity(context).current:
            self._keep(context, node, self._computed(context, node, value))
        else:  # a comprehension
            self._keep(context, node, ())
            self._keep(context, node, self._operand(context, node, node, value))

    # The trails of each kind of value.

    def _operand(self, context: Context, user: Node, node: Node, value: Value) -> Trails:
        if not (gaps := self.gaps[value]):
            return ()
        known = self._activity(context).latest.get(node, ())
        typed = self.engine.frame.env.get(node, node)
        written = [trail for ref in (typed.type or ANY).refs for trail in self._stored.get(ref, ())]
        if not written and {trail.part for trail in known} == gaps.keys():
            return known
        name = node.name or "this value"

        def reason(part: Value) -> str:
            if type(node) is Constant:
                return f"{name} is not modelled"
            if part is ANY and typed.type.refs:
                return f"unknown code has got hold of {name}, or of something in it, and may have changed it"
            return f"what {name} holds, or how much, depends on the branches and loops before here"

        return self._inherit(context, user.span, value, [*written, *known], reason)

    def _computed(self, context: Context, node: Apply, value: Value) -> Trails:
        activity, name = self._activity(context), node.op_name
        library = self._library_name(activity, node)
        if node.primitive is core.load_global:
            slot, typed = node.args[0].known_value, self.engine.frame.env[node]
            sources = [trail for place in (slot, *typed.type.refs) for trail in self._stored.get(place, ())]
            sources = sources or [*self.variables.get(slot, ())]
            return self._inherit(context, node.span, value, sources, lambda _: _about_global(context, slot, typed))
        if named := self._from_library(context, node, value):
            return named
        if Trait.READS_FILE in BY_KEY.get(library, node.primitive).traits:  # knowing the path better need not help
            return self._inherit(context, node.span, value, (), lambda _: f"{name} reads a file", library)
        if name == "getitem" and _has_mask(activity.before[1]) and gap_in(value) is Gap.SIZE:
            return [self._lose(context, node.span, value, "a mask selects as many items as it has true values")]
        if (stated := self.engine.losses.get(node.span)) and ANY in self.gaps[value] and ANY not in activity.before:
            return self._inherit(context, node.span, value, (), lambda _: stated, library)
        sources = [trail for trails in activity.sources for trail in trails]
        if (
            sources
            and not library
            and activity.from_callees
            and all(each.loss.span.source.is_description for each in activity.from_callees)
        ):
            activity.from_callees = []  # an operator of a described object knows as much as its operands
            return [
                Trail(part, sources[0].loss, context, node.span, sources[0], sources[0].parameter)
                for part in self.gaps[value]
            ]
        if activity.from_callees or node.span in context.calls:
            if not node.span.source.is_description:  # a loss inside a description is the library function's
                loss = Loss(node.span, f"{library or name} gives this, by its description", library)
                inside_it = (each for each in activity.from_callees if each.loss.span.source.is_description)
                own = [each for each in activity.from_callees if not each.loss.span.source.is_description]
                activity.from_callees = [*own, *(Trail(each.part, loss, context, node.span) for each in inside_it)]
            return self._inherit(context, node.span, value, activity.from_callees, lambda _: _ABOUT_RETURNS)
        return self._inherit(context, node.span, value, sources, lambda part: _about_result(name, part), library)

    def _from_library(self, context: Context, node: Apply, value: Value) -> Trails:
        """For what an import gives, and what comes of a library's object or of another module's variable."""
        activity, typed = self._activity(context), self.engine.frame.env[node]
        if node.primitive is import_ and type(typed) is Constant:
            name = typed.value.module
        elif (member := _member(node)) and type(owner := activity.before[member[0]]) is NamespaceValue:
            if known := self.variables.get(owner.namespace.slot(member[1])):
                is_value = node.primitive is not core.method
                trails = (trail for part in self.gaps[value] for trail in _explaining(part, known))
                return [self._onward(context, node, trail, is_value) for trail in _distinct(trails)]
            name = self._library_name(activity, node) or dotted(owner.namespace.name, member[1])
        else:
            name = self._library_name(activity, node) if node.primitive in _NAMING else ""
        if not name or value is not ANY or node.span in context.calls:
            return ()
        return [Trail(ANY, _unknown_code(node, name), context, node.span)]

    def _onward(self, context: Context, node: Apply, trail: Trail, is_value: bool) -> Trail:
        loss = _unknown_code(node, trail.loss.name) if trail.loss.is_path and not is_value else trail.loss
        return Trail(trail.part, loss, context, node.span)

    def _library_name(self, activity: _Activity, node: Apply) -> str:
        """The full name of what an application reads from a library, or calls there. Empty if it does neither."""
        position, member = _member(node) or (0, "")
        if node.primitive not in _NAMING:
            return node.primitive.key if node.primitive.key.startswith("numpy.") else ""
        paths = [trail.loss.name for trail in activity.sources[position] if trail.loss.is_path]
        owner = paths[0] if paths and activity.before[position] is ANY else full_name(activity.before[position])
        owner = owner or self.names.get(activity.before[position], "")
        return owner and dotted(owner, member)

    def _argument(self, context: Context, parameter: Parameter, index: int, value: Value) -> Trails:
        frame, name = self.engine.frame, parameter.name or f"argument {index + 1}"
        caller = frame.caller
        assert caller is not None
        sources: Trails = ()
        if self.uncalled and caller.caller is None:
            reason = f"nothing calls {context.function}, so {name} is {describe(value)}"
            return self._inherit(context, parameter.span, value, (), lambda _: reason, UNCALLED)
        if context.foreign and (caller.caller is None or not self.context(caller.typed).foreign):
            reason = f"unknown code may call {context.function}, with any arguments"
        elif caller.caller is None:
            reason = f"{name} was given as {describe(value)}"
        else:
            sources = self._given(self.context(caller.typed), caller.env, frame.operands[index])
            reason = f"{name} differs from call to call, and one analysis covers them all"
        trails = self._inherit(context, parameter.span, value, sources, lambda _: reason)
        return [evolve(trail, parameter=index if trail.previous else None) for trail in trails]

    def _given(self, caller: Context, env: dict[Node, Node], operand: Node) -> Trails:
        """The trails of a typed operand of a call. One that the source does not spell came out of those it does."""
        activity = self._activity(caller)
        for arg, trails in zip(activity.current.args if activity.current else (), activity.sources):
            if env.get(arg) is operand:
                return trails
        return [*activity.from_callees, *(trail for trails in activity.sources for trail in trails)]

    def _carried(self, context: Context, owner: Apply, index: int, parameter: Parameter, value: Value) -> Trails:
        if owner.primitive in LOOPS and (index := index - (owner.primitive is core.for_each)) >= 0:
            return self._joined(context, owner, index, parameter, value)
        if owner.primitive is core.try_:
            return self._inherit(context, parameter.span, value, (), lambda _: "exceptions are not modelled")
        sources = self._operand(context, owner, owner.args[0], context.operands[owner][0])
        stated = self.engine.losses.get(owner.span, "what this gives is known only when the program runs")
        return self._inherit(context, parameter.span, value, sources, lambda _: stated)

    def _joined(self, context: Context, owner: Apply, index: int, node: Node, value: Value) -> Trails:
        arriving = self._activity(context).arriving.get((owner, index), {})
        how = "changes from one iteration to the next" if owner.primitive in LOOPS else "differs between the branches"
        examples = ", ".join(map(describe, list(arriving)[: limits.EXPLAINED_CAUSES]))
        reason = f"{node.name or 'the value'} {how}: {examples}"
        sources = [trail for trails in arriving.values() for trail in trails if trail.part in self.gaps[value]]
        return self._inherit(context, owner.span, value, sources, lambda _: reason)

    def _target(self, node: Apply) -> Apply | None:
        """The branch or the loop to whose results an application hands its operands."""
        if node.primitive in LOOPS:
            return node
        owner = self._owners.get(node.graph)
        if node.primitive not in JUMPS:
            return owner if node.primitive is core.yield_ else None
        while owner is not None and owner.primitive not in LOOPS:
            owner = self._owners.get(owner.graph)
        return owner

    # Bookkeeping.

    def _inherit(
        self, context: Context, span: Span, value: Value, sources: Trails, reason: Reason, name: str = ""
    ) -> Trails:
        trails = []
        for part in list(self.gaps[value])[: limits.EXPLAINED_GAPS]:
            explaining = _explaining(part, sources)
            trails += [Trail(part, each.loss, context, span, each, each.parameter) for each in explaining]
            trails += [] if explaining else [self._lose(context, span, part, reason(part), name)]
        return trails

    def _lose(self, context: Context, span: Span, part: Value, reason: str, name: str = "") -> Trail:
        return Trail(part, Loss(span, reason, name), context, span)

    def _keep(self, context: Context, node: Node, trails: Trails) -> None:
        self._activity(context).latest[node] = trails
        self._remember(context, node, trails)

    def _remember(self, context: Context, node: Node, trails: Trails) -> None:
        if trails and (known := self.trails.get((context, node), ())) is not trails:
            self.trails[context, node] = _distinct([*known, *trails])

    def _store(self, activity: _Activity, place: object, trails: Trails) -> None:
        anywhere = [evolve(trail, parameter=None) for trail in trails]
        self._stored[place] = _distinct([*self._stored.get(place, ()), *anywhere])
        self._leave(activity, [trail for trail in trails if self._predates(place)])

    def _predates(self, place: object) -> bool:
        return type(place) is not Slot and not self.engine.heap.is_young(place, self.engine.frame.moment)  # type: ignore[arg-type]

    def _leave(self, activity: _Activity, trails: Trails) -> None:
        for trail in trails:
            activity.leaving.setdefault((trail.part, trail.loss, trail.parameter), trail)


UNCALLED = "the arguments of functions that nothing calls"
_NAMING = frozenset({core.attribute, core.method, core.call, import_name})
_ABOUT_REPEATS = "this is evaluated several times, with too many different shapes to list"
_ABOUT_RETURNS = "the callee gives different results, by its branches or from one level of recursion to the next"


def _explaining(part: Value, sources: Trails) -> Trails:
    """The trails of this very gap, or else those of the nearest kind that may lead to it."""
    gap = gap_in(part)
    assert gap is not None
    if same := [trail for trail in sources if trail.part is part]:
        return _distinct(same)
    for kind in {Gap.TYPE: [Gap.TYPE], Gap.SIZE: [Gap.SIZE, Gap.TYPE, Gap.COUNT], Gap.COUNT: list(Gap)}[gap]:
        if related := [evolve(trail, part=part) for trail in sources if gap_in(trail.part) is kind]:
            return _distinct(related)
    return ()


def _distinct(trails: Iterable[Trail]) -> Trails:
    """A few for each gap, and the first of those that tell the same."""
    by_part: dict[Value, dict[tuple[Loss, int | None], Trail]] = {}
    for trail in trails:
        if len(kept := by_part.setdefault(trail.part, {})) < limits.EXPLAINED_CAUSES:
            kept.setdefault((trail.loss, trail.parameter), trail)
    return [trail for kept in list(by_part.values())[: limits.EXPLAINED_GAPS] for trail in kept.values()]


def _member(node: Apply) -> tuple[int, str] | None:
    """The position of the operand whose member an application reads, and the member's name."""
    if node.primitive is import_name:
        return 1, node.args[-1].known_value
    return (0, node.op_name) if node.primitive in (core.attribute, core.method) else None


def _unknown_code(node: Apply, name: str) -> Loss:
    return Loss(node.span, f"{name} is unknown code", name, is_path=node.primitive not in (core.method, core.call))


def _has_mask(index: Value) -> bool:
    return any(type(part) is Array and part.dtype == bool for part in inside(index))


def _about_result(operation: str, part: Value) -> str:
    if gap_in(part) is Gap.TYPE:
        return f"what {operation} gives here is not modelled"
    what = "shape" if gap_in(part) is Gap.SIZE else "length" if part.parts else "value"
    return f"the {what} of what {operation} gives does not follow from the types of its operands"


def _about_global(context: Context, slot: Slot, typed: Node) -> str:
    if type(typed) is Constant and type(typed.value) is Imported:
        return f"{'.'.join(filter(None, (typed.value.module, typed.value.name)))} is not modelled"
    if slot.clobbered or (slot.volatile and context.foreign):
        return f"unknown code may rebind the global {slot.name}"
    return f"the global {slot.name} is not known exactly"
