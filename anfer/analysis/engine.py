"""Evaluation of graphs over abstract values.

The engine runs an untyped graph and writes a typed one as it goes: each application is resolved to the primitive or
the callee that its operands select. The types are the analysis, and the typed graphs are the specialization.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from types import GeneratorType
from typing import Any, Protocol, TypeVar

from attrs import Factory, define

from anfer import limits
from anfer.analysis import rules
from anfer.analysis.caches import new_table
from anfer.analysis.calls.dispatch import choice_among, dispatch
from anfer.analysis.cases import Cases
from anfer.analysis.effects import may_raise
from anfer.analysis.frames import Finding, PathEnds, Step
from anfer.analysis.heap.exposure import runs_unknown_code
from anfer.analysis.heap.store import State
from anfer.analysis.integers import SMALL_INTEGERS, with_wide_integers
from anfer.analysis.lattice.facts import without_facts
from anfer.analysis.lattice.order import erase, is_ragged, join_all
from anfer.analysis.lattice.values import ANY, FALSE, NEVER, TRUE, Instance, Ref, Sealed, Union, Value, inside, members
from anfer.analysis.machine import Machine
from anfer.analysis.reporting.explain import diagnose
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.reporting.reachability import OPAQUE, asks_unknown_code, cause_of, may_be_dead
from anfer.analysis.traps import may_trap, sets_traps
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.primitive import Effects, Primitive
from anfer.ir.source import Span

T = TypeVar("T")
Keywords = tuple[str, ...]
Resolution = tuple[Primitive, Value, bool]  # the primitive that an application comes to, its type, and any doubt

# Rules for structured applications and exits: (engine, untyped application, typed operands).
CONTROL: dict[Primitive, Callable[..., Any]] = {}
# What an application resolved to, where that depended on nothing but its operands' types. Shared by all analyses.
_RESOLVED: dict[Hashable, Resolution] = new_table()


def resolved(primitive: Primitive, args: Sequence[Node], keywords: Keywords) -> Resolution | None:
    """What an application with these operand types came to before."""
    return _RESOLVED.get((primitive, keywords, *[arg.type for arg in args]))


class _NoTable(dict[Hashable, Resolution]):
    """Remembers nothing."""

    def __setitem__(self, key: Hashable, value: Resolution) -> None:
        pass


class Recorder(Protocol):
    def follow(self, region: Graph) -> Iterator[Apply]: ...
    def call(self, callee: Graph, span: Span, result: Value) -> None: ...


@define(eq=False)
class Engine(Machine):
    table: dict[Hashable, Resolution] = _RESOLVED
    steps: int = 0
    trips: int = 1  # product of the trips of the enclosing loops that are being followed singly
    summaries: dict[Hashable, list[Any]] = Factory(dict)
    running: dict[Graph, list[Any]] = Factory(dict)
    provisional: list[Any] = Factory(list)
    contexts: dict[Graph, int] = Factory(dict)
    consulted: set[Graph] = Factory(set)  # whose summary environments have been read
    prepared: set[Graph] = Factory(set)
    first_yields: dict[Graph, Value] = Factory(dict)  # by typed generator
    transforms: bool = False  # a J-transformed function was called
    differentiating: bool = False  # the applications that are being written will be reversed
    presumes_small_integers: bool = False
    recorder: Recorder | None = None

    def run(self, region: Graph) -> Step[list[Node] | None]:
        """Evaluate a region or a function's body. Gives what it yields, or None if control leaves another way."""
        frame, typed_region = self.frame, self.region
        env, append, table, observer = frame.env, typed_region.body.append, self.table, self.observer
        lookup = env.get
        self.steps += len(region.body)
        try:
            for node in region.body if self.recorder is None else self.recorder.follow(region):
                primitive, keywords = node.primitive, node.keywords
                args = [lookup(arg, arg) for arg in node.args]
                known = table.get((primitive, keywords, *[arg.type for arg in args]))
                if known is not None and not frame.guarded and self.store.path_facts is None:
                    typed = Apply(known[0], args, keywords, node.span, typed_region, known[1], node.name)
                    typed.unresolved = known[2]
                    env[node] = typed
                    append(typed)
                    if observer is not None:
                        observer(typed)
                    continue
                self.span = node.span
                if self.store.path_facts is not None:
                    args = [self._with_path_facts(arg) for arg in args]
                if primitive is core.yield_:
                    return args
                if primitive is core.load_global and (first := self.steady_value(node.args[0].type.value)):
                    env[node] = first
                    continue
                try:
                    if primitive in CONTROL:
                        if not (yield from CONTROL[primitive](self, node, args)):
                            return None
                    else:
                        env[node] = result = yield from self._resolve(primitive, args, keywords)
                        if result.name is None and type(result) is not Constant:
                            result.name = node.name
                except Fault as fault:
                    self.span = node.span
                    env[node] = self.fail(fault, primitive, args, keywords)
                if self.escaping:
                    yield self.settle_escapes()
        except PathEnds:
            pass
        self.emit(core.unreachable, (), NEVER)
        return None

    def _with_path_facts(self, node: Node) -> Node:
        assert self.store.path_facts is not None
        return self.retyped(node, self.store.path_facts.view(node.type))

    def retyped(self, node: Node, value: Value) -> Node:
        """The same run-time value, known here to have another type."""
        if value is node.type:
            return node
        assumed = self.emit(core.assume, [node], value)
        assumed.name = node.name
        return assumed

    def fail(self, fault: Fault, primitive: Primitive, args: Sequence[Node], keywords: Keywords = ()) -> Node:
        """Report an application that must raise. Its result is `NEVER`, which spreads without further errors."""
        # A test of a ragged list's items is never decided, and may be what keeps the list from coming here.
        if not (
            self.undecided_depth and fault.code == "shape" and any(is_ragged(self.export(arg.type)) for arg in args)
        ):
            cause = cause_of(self, fault, primitive, args)
            self.consider(Finding(diagnose(self, fault, primitive, args), fault.exception, self.undecided_depth, cause))
        node = self.residualize(primitive, args, NEVER, keywords)
        if self.frame.guarded:
            self.may_raise_here()
            raise PathEnds
        self.store.doomed = True
        self._abandon(primitive, args)
        return node

    def consider(self, finding: Finding) -> None:
        """Report an error at the present point, unless only a loss of precision may have led here."""
        self.events += 1
        if not may_be_dead(self, finding):
            self.frame.findings.append(finding)

    def _abandon(self, primitive: Primitive, args: Sequence[Node]) -> None:
        """What a failed application would have changed is unknown, so that its absence causes no second error."""
        effects = primitive.effects
        if not isinstance(effects, Effects) or effects.writes:
            self.escape(*[ref for arg in args for ref in arg.type.refs])

    def residualize(self, primitive: Primitive, args: Sequence[Node], value: Value, keywords: Keywords = ()) -> Apply:
        """Emit an application as the source had it, to be resolved at run time."""
        self.expose(*[arg.type for arg in args])
        node = self.emit(primitive, args, value, keywords)
        node.unresolved = True
        self.may_raise_here()
        return node

    def apply(self, primitive: Primitive, args: Sequence[Node], keywords: Keywords = ()) -> Step[Node]:
        """Evaluate and emit one application. Raises `Fault` if it must fail."""
        if self.frame.guarded or not (known := self.table.get((primitive, keywords, *[arg.type for arg in args]))):
            return (yield from self._resolve(primitive, args, keywords))
        again = self.emit(known[0], args, known[1], keywords)
        again.unresolved = known[2]
        return again

    def _resolve(self, primitive: Primitive, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
        types = [arg.type for arg in args]
        if NEVER in types and primitive not in rules.SPREAD_NO_POISON:
            self._abandon(primitive, args)
            return self.residualize(primitive, args, NEVER, keywords)
        events, start = self.events, len(self.region.body)
        tracked = True in [value.holds_references for value in types]
        guarded, sealed = self.frame.guarded, tracked and self.world.has_sealed
        entry = self.store.fork() if guarded else None
        node: Node
        try:
            if (sealed or (tracked and self.differentiating)) and (step := self._intercept(primitive, args, keywords)):
                node = yield from step
            elif primitive.abstract_eval is not None and not (
                tracked and (primitive.stateful_eval or primitive.elaborate)
            ):
                seen = [self.export(value) for value in types] if tracked else types
                value, unresolved = self.infer(primitive, seen, keywords)
                if type(value) is Union and primitive.refine is not None:
                    value, self.events = primitive.refine(args, value), self.events + 1
                if tracked and value is ANY:
                    raise Unknown(f"{primitive.name} of these operands")
                node = self._emit_result(primitive, args, value, keywords)
                node.unresolved = unresolved
            elif Union in map(type, types) and (
                unions := [i for i in primitive.splits if i < len(types) and type(types[i]) is Union]
            ):
                node = yield from self._apply_to_members(primitive, args, keywords, unions)
            elif primitive.elaborate is not None:
                answer = primitive.elaborate(self, args, keywords)
                node = (yield from answer) if type(answer) is GeneratorType else answer
            else:
                answer = rules.call_rule(primitive, primitive.stateful_eval, (self,), types, keywords)
                value = (yield from answer) if type(answer) is GeneratorType else answer
                node = self._emit_result(primitive, args, value, keywords)
        except Unknown as gap:
            node = self._give_up(primitive, args, keywords, str(gap))
        body = self.region.body
        if type(node) is Apply and (node.type is ANY or node.primitive.sets_traps) and sets_traps(node):
            self.expect_traps()
        if sealed:
            self._break_seals(body[start:])
        if type(self.table) is _NoTable and any(map(self._runs_unknown_code, body[start:])):
            self.run_unknown_code()
        if entry is not None and any(map(self._may_raise_itself, body[start:])):
            self.may_raise_here(entry)
            self.may_raise_here()
        if events == self.events and not tracked and len(body) == start + 1 and body[start] is node:
            assert isinstance(node, Apply)
            if (
                node.args == args
                and node.keywords == keywords
                and not node.type.holds_references
                and not (self.by_contents and node.type.holds_contents)
            ):
                self.table[(primitive, keywords, *types)] = node.primitive, node.type, node.unresolved
        return node

    def _intercept(self, primitive: Primitive, args: Sequence[Node], keywords: Keywords) -> Step[Node] | None:
        """What takes the place of the primitive's own rule, for a sealed object or under a gradient."""
        if self.world.has_sealed and (step := self.world.elaborate_sealed(self, primitive, args, keywords)):
            return step  # type: ignore[no-any-return]
        return core.restate.elaborate(self, primitive, args, keywords) if self.differentiating else None  # type: ignore[misc]

    def _break_seals(self, nodes: Sequence[Apply]) -> None:
        """A rule takes a sealed object for one that has escaped, so it must escape if the operation looks inside."""
        given = [arg.type for node in nodes if self._runs_unknown_code(node) for arg in node.args]
        refs = [part for part in self.reach(*given) if type(part) is Ref]
        self.escape(*[ref for ref in refs if Sealed in map(type, members(self.heap.read(self.store, ref)))])

    def watch_unknown_code(self) -> None:
        """Look at every application from now on, since unknown code can reach objects that it is not given."""
        self.table = _NoTable()

    def _runs_unknown_code(self, node: Apply) -> bool:
        calls_back = self.traps and may_trap(node)  # the function of `np.seterrcall`
        return calls_back or runs_unknown_code(node, [self.export(arg.type) for arg in node.args])

    def _may_raise_itself(self, node: Apply) -> bool:
        """A direct call has already said whether its callee may."""
        if node.regions or (node.primitive is core.call and not node.unresolved):
            return False
        if may_raise(node):
            return True
        computes = may_trap(node)
        self.trusts_arithmetic |= computes and not self.traps
        return computes and self.traps

    def infer(self, primitive: Primitive, types: Sequence[Value], keywords: Keywords) -> tuple[Value, bool]:
        value, unresolved = rules.infer(primitive, types, keywords)
        if wide := with_wide_integers(primitive, types, keywords, value):
            self.events += 1
            if SMALL_INTEGERS in self.restart_state.refuted:
                return wide, True
            self.presumes_small_integers = True
        return value, unresolved

    def follows(self, graph: Graph, operands: Sequence[Node]) -> bool:
        """Whether to analyse this call, or take it for unknown code."""
        return self.steps <= limits.TOTAL_STEPS

    def depth_of_test(self, test: Node) -> int:
        """How much an undecided branch on this typed test adds to the doubt."""
        return OPAQUE if asks_unknown_code(test) else 1

    # Hooks for users' domains, which `reduced_product.EnrichedEngine` fills.

    def argument(self, value: Value) -> Value:
        return value

    def admit(self, value: Value) -> Value:
        return super().admit(without_facts(value))

    def bare(self, value: Value) -> Value:
        """The type alone, for comparison."""
        return value

    def blunted(self, value: Value) -> Value:
        """The value without what makes one call differ from many others."""
        return erase(value)

    def item_of(self, iterable: Value, item: Value) -> Value:
        """What iterating an array or a range gives."""
        return item

    def narrowed_facts(self, test: Node, truth: bool) -> Iterable[tuple[Node, Value]]:
        """Untyped nodes, with their types where an untyped test has this truth."""
        return ()

    def conclude(self) -> None:
        """The typed program is finished."""

    def _emit_result(self, primitive: Primitive, args: Sequence[Node], value: Value, keywords: Keywords) -> Apply:
        if value.weight > limits.VALUE_WEIGHT or value.depth > limits.VALUE_DEPTH:
            value = self.unknown("the value is too large to follow", value)
        elif value is ANY and primitive.abstract_eval and not any(ANY in inside(arg.type) for arg in args):
            self.lose(f"the result of {primitive.name} is not modelled")
        elif value.holds_contents and primitive is not core.passing_list:
            value = self.materialise(value)
        return self.emit(primitive, args, value, keywords)

    def _give_up(self, primitive: Primitive, args: Sequence[Node], keywords: Keywords, reason: str) -> Node:
        operands = [arg.type for arg in args]
        effects = primitive.effects
        if getattr(effects, "opaque", False):
            self.hand_over_namespaces(operands[1:])
        if isinstance(effects, Effects) and not (effects.writes or effects.aliases or effects.world or keywords):
            # The operation leaves a container as it is, though its result may hold the items.
            operands = [self._contents_of_container(operand) for operand in operands]
        return self.residualize(primitive, args, self.unknown(reason, *operands), keywords)

    def _contents_of_container(self, value: Value) -> Value:
        return value if type(value) is not Ref or type(contents := self.load(value)) is Instance else contents

    def _apply_to_members(
        self, primitive: Primitive, args: Sequence[Node], keywords: Keywords, unions: Sequence[int]
    ) -> Step[Node]:
        options = [members(arg.type) if i in unions else (None,) for i, arg in enumerate(args)]
        if len(unions) > 1 and math.prod(map(len, options)) > limits.UNION_CASES:
            raise Unknown("too many combinations of types")
        cases = [
            [arg if member is None else Constant(None, member) for arg, member in zip(args, choice)]
            for choice in itertools.product(*options)
        ]
        return (yield from self.in_each_case(primitive, args, keywords, cases))

    def in_each_case(
        self, primitive: Primitive, args: Sequence[Node], keywords: Keywords, cases: Sequence[Sequence[Node]]
    ) -> Step[Node]:
        regions, common, found = [Graph() for _ in cases], Cases(self, args), len(self.frame.findings)
        results = yield from self.either([self.apply(primitive, case, keywords) for case in cases], regions)
        merged = common.merge(cases, regions, results)
        if merged is None and self.dispatching and (call := common.common_call(cases, regions)):
            from anfer.analysis.calls.summaries import invoke

            self.store = common.entry
            del self.frame.findings[found:]
            return (yield from invoke(self, *call))
        if merged is None and self.dispatching and primitive is not core.call and (choice := choice_among(self, args)):
            self.store = common.entry
            del self.frame.findings[found:]
            return (yield from dispatch(self, choice, primitive, args, keywords))
        return merged or self.residualize(primitive, args, join_all(node.type for node in results if node), keywords)

    def either(self, steps: Sequence[Step[T]], regions: Sequence[Graph] | None = None) -> Step[list[T | None]]:
        """Run alternatives from one store, and join the stores. An error counts only if all of them have one."""
        entry, findings, span = self.store, self.frame.findings, self.span
        start = len(findings)
        outcomes: list[T | None] = []
        faults: list[Fault] = []
        states: list[State] = []
        failures = 0
        self.undecided_depth += 1
        self.steps += len(steps) ** 2  # each has a store of its own, and these are joined
        for i, step in enumerate(steps):
            self.store, self.span, found = entry.fork(), span, len(findings)
            outcomes.append(None)
            with self.writing_to(regions[i] if regions else Graph()):
                try:
                    outcomes[i] = yield from step
                    states.append(State((), self.store))
                except Fault as fault:
                    faults.append(fault)
                except PathEnds:
                    pass
            failures += outcomes[i] is None or any(finding.exception for finding in findings[found:])
        self.undecided_depth -= 1
        self.span = span
        if failures < len(steps):
            findings[start:] = [finding for finding in findings[start:] if not finding.exception]
        self.store = self.heap.merge_states(states).store if states else entry
        if faults:
            self.may_raise_here()
        if not states:
            raise faults[0] if len(faults) == len(steps) else PathEnds
        return outcomes

    def aside(self, step: Step[T]) -> Step[T]:
        """Run a step for its types and effects, and drop the applications that it emits."""
        with self.writing_to(Graph()), self.reversing(False):
            return (yield from step)

    @contextmanager
    def reversing(self, differentiating: bool) -> Iterator[None]:
        outer, self.differentiating = self.differentiating, differentiating
        try:
            yield
        finally:
            self.differentiating = outer

    def call(self, callee: Node, args: Sequence[Node], keywords: Keywords = ()) -> Step[Node]:
        return self.apply(core.call, [callee, *args], keywords)

    def call_values(self, callee: Value, *args: Value, **named: Value) -> Step[Value]:
        """The result of a call that the typed program leaves to run time."""
        nodes: list[Node] = [Constant(None, value) for value in (callee, *args, *named.values())]
        self.expose(*[node.type for node in nodes])
        node = yield from self.aside(self.apply(core.call, nodes, tuple(named)))
        return node.type  # type: ignore[no-any-return]

    def apply_values(self, primitive: Primitive, *args: Value, **named: Value) -> Step[Value]:
        nodes: list[Node] = [Constant(None, value) for value in (*args, *named.values())]
        node = yield from self.aside(self.apply(primitive, nodes, tuple(named)))
        return node.type  # type: ignore[no-any-return]

    def truth(self, value: Value) -> Step[bool | None]:
        if value is not TRUE and value is not FALSE:
            known = self.table.get((core.truth, (), value))
            value = known[1] if known and not self.frame.guarded else (yield from self.apply_values(core.truth, value))
        return True if value is TRUE else False if value is FALSE else None

    def settle_escapes(self) -> Step[None]:
        from anfer.analysis.calls.escapes import settle

        return settle(self)
