"""Evaluation of graphs over abstract values.

The engine runs an untyped graph and writes a typed one as it goes: each application is resolved to the primitive or
the callee that its operands select, or else is residualized, to be resolved at run time. So one pass is both an
abstract interpretation, which gives the types, and a partial evaluation, which gives the typed graphs.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from attrs import define, evolve, field

from anfer import limits
from anfer.analysis import ranks, rules
from anfer.analysis.calls.cases import apply_to_members
from anfer.analysis.calls.escapes import settle
from anfer.analysis.context import Keywords, Step
from anfer.analysis.control.branches import run_cond, run_exit
from anfer.analysis.control.exceptions import run_finally, run_try
from anfer.analysis.control.loops.rule import run_loop
from anfer.analysis.control.managers import run_with
from anfer.analysis.effects import may_convert_instance, may_raise
from anfer.analysis.frames import SMALL_INTEGERS, USUAL_DTYPES, PathEnds
from anfer.analysis.heap.exposure import runs_unknown_code
from anfer.analysis.heap.store import Store
from anfer.analysis.lattice.caches import new_table, remembered
from anfer.analysis.lattice.identities import lacks_identity
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.values import (
    ANY,
    FALSE,
    FLOAT,
    NEVER,
    TRUE,
    Array,
    Const,
    Instance,
    Ref,
    Sealed,
    Tensor,
    Union,
    Value,
    inside,
    is_foreign_array,
    map_leaves,
    members,
)
from anfer.analysis.machine import Machine
from anfer.analysis.policies import Inferred
from anfer.analysis.reporting.faults import Fault, Lesson, Unknown
from anfer.analysis.services.errors import abandon, fail, keep_ending
from anfer.analysis.services.nodes import retyped
from anfer.analysis.services.ownership import keeps_its_form
from anfer.analysis.services.sizes import learn, with_identities
from anfer.analysis.services.unknown_code import hand_over_namespaces
from anfer.analysis.services.variables import steady_value
from anfer.analysis.traps import may_trap, sets_traps
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node, without_member_name
from anfer.ir.language import OPS
from anfer.ir.primitive import Effects, Primitive
from anfer.ir.traits import Trait

T = TypeVar("T")
# The primitive that an application comes to, its type, whether it is unresolved, and whether it loses a member's name,
# as `method(x, "sum")` does in becoming `ndarray.sum(x)`.
Resolution = tuple[Primitive, Value, bool, bool]

# Rules for structured applications and exits. Each answers whether control goes on to the next application.
CONTROL: dict[Primitive, Callable[[Machine, Apply, Sequence[Node]], Step[bool]]] = {
    core.cond: run_cond,
    core.loop: run_loop,
    core.for_each: run_loop,
    core.try_: run_try,
    core.finally_: run_finally,
    core.with_: run_with,
    **dict.fromkeys((core.return_, core.break_, core.continue_, core.raise_, core.unreachable), run_exit),
}
# What an application resolved to, where that depended on nothing but its operands' types. Shared by all analyses.
# Those that give sizes identities have a table of their own, which has no operand that lacks one.
_RESOLVED: dict[Hashable, Resolution] = new_table()
_RESOLVED_WITH_IDENTITIES: dict[Hashable, Resolution] = new_table()


def resolved(primitive: Primitive, args: Sequence[Node], keywords: Keywords) -> Resolution | None:
    """What an application with these operand types came to before."""
    return _RESOLVED.get(_key(primitive, args, keywords))


def _key(primitive: Primitive, args: Sequence[Node], keywords: Keywords) -> Hashable:
    key: list[Hashable] = [primitive, keywords]
    for arg in args:
        key.append(arg.type)
    return tuple(key)


@remembered
def _may_dispatch(value: Value) -> bool:
    """Whether a dialect may have its own meaning for an operation on it."""
    return any(map(is_foreign_array, members(value)))


def _for_any_float(primitive: Primitive, keywords: Keywords, args: Sequence[Node]) -> Resolution | None:
    """Programs are full of different floats, and an array's type seldom depends on which one it meets."""
    types = [FLOAT if type(arg.type) is Const and type(arg.type.value) is float else arg.type for arg in args]
    return _arithmetic((primitive, tuple(types))) if FLOAT in types and not keywords else None


@remembered
def _arithmetic(application: tuple[Primitive, tuple[Value, ...]]) -> Resolution | None:
    """None unless the operands are floats and plain arrays, and the result's dtype and shape are known."""
    primitive, types = application
    if Trait.ELEMENTWISE in primitive.traits and all(each is FLOAT or _is_plain_array(each) for each in types):
        with contextlib.suppress(Fault, Unknown):
            value, unresolved = rules.infer(primitive, types, ())
            return (primitive, value, unresolved, False) if _is_plain_array(value) else None
    return None


def _is_plain_array(value: Value) -> bool:
    return type(value) is Array and bool(value.shape) and value.dtype is not None and not lacks_identity(value)


def _without_usual_dtype(value: Value) -> Value:
    if type(value) is Tensor and value.dtype in value.dialect.adjustable:
        return Tensor(None, *value.arguments()[1:])
    return value


def _unions_at(positions: Sequence[int], types: Sequence[Value]) -> list[int]:
    return [at for at in positions if at < len(types) and type(types[at]) is Union]


class _NoTable(dict[Hashable, Resolution]):
    """Remembers nothing."""

    def __setitem__(self, key: Hashable, value: Resolution) -> None:
        pass


@define(eq=False, repr=False)
class Engine(Machine):
    table: dict[Hashable, Resolution] = field()
    watches_unknown_code: bool = False

    @table.default
    def _shared_table(self) -> dict[Hashable, Resolution]:
        if self.domain_policy.has_facts:  # a transfer function may report an error, so no application is cached
            return _NoTable()
        if USUAL_DTYPES in self.restart_state.refuted:
            return {}
        return _RESOLVED_WITH_IDENTITIES if self.identifies_sizes else _RESOLVED

    def run(self, region: Graph) -> Step[list[Node] | None]:
        frame, typed_region = self.frame, self.region
        env, append, table, observer = frame.env, typed_region.body.append, self.table, self.observer
        lookup = env.get
        self.steps += len(region.body)
        try:
            for node in region.body if self.recorder is None else self.recorder.follow(region):
                primitive, keywords = node.primitive, node.keywords
                args: list[Node] = []
                key: list[Hashable] = [primitive, keywords]
                for arg in node.args:  # one loop takes half the time of two comprehensions
                    args.append(arg := lookup(arg, arg))
                    key.append(arg.type)
                known = table.get(tuple(key))
                if known is None and primitive.synonym is not None and type(table) is dict:
                    known = _for_any_float(primitive, keywords, args)
                if known is not None and not frame.guarded and self.store.path_facts is None:
                    if known[3]:
                        del args[1]
                    typed = Apply(known[0], args, keywords, node.span, typed_region, known[1], node.name)
                    typed.unresolved = known[2]
                    env[node] = typed
                    append(typed)
                    if observer is not None:
                        observer(typed)
                    continue
                self.span = node.span
                resolve = self._resolve
                if self.store.path_facts is not None:
                    args, resolve = [self._with_path_facts(arg) for arg in args], self.apply
                for at, arg in enumerate(args if self.identifies_sizes else ()):
                    if lacks_identity(arg.type):
                        args[at] = with_identities(self, node.args[at], arg)
                if primitive is core.yield_:
                    return args
                if primitive is core.load_global and (first := steady_value(self, node.args[0].known_value)):
                    env[node] = lookup(first, first)
                    continue
                start = len(typed_region.body)
                try:
                    if primitive in CONTROL:
                        if not (yield from CONTROL[primitive](self, node, args)):
                            return None
                    else:
                        env[node] = result = yield from resolve(primitive, args, keywords)
                        if result.name is None and type(result) is not Constant:
                            result.name = node.name
                except Fault as fault:
                    self.span = node.span
                    env[node] = fail(self, fault, primitive, args, keywords)
                except PathEnds:
                    self.span = node.span
                    keep_ending(self, start, node, args)
                    raise
                if self.escaping:
                    yield self.settle_escapes()
        except PathEnds:
            pass
        self.emit(core.unreachable, (), NEVER)
        return None

    def _with_path_facts(self, node: Node) -> Node:
        assert self.store.path_facts is not None
        facts = self.store.path_facts
        if facts.reshapes and keeps_its_form(self, node):
            facts = evolve(facts, reshapes=frozenset())
        return retyped(self, node, facts.view(node.type))

    def apply(self, primitive: Primitive, args: Sequence[Node], keywords: Keywords = ()) -> Step[Node]:
        if self.frame.guarded or not (known := self.table.get(_key(primitive, args, keywords))):
            return (yield from self._resolve(primitive, args, keywords))
        again = self.emit(known[0], without_member_name(primitive, args) if known[3] else args, known[1], keywords)
        again.unresolved = known[2]
        return again

    def _resolve(self, primitive: Primitive, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
        types, tracked = [], False
        for arg in args:
            types.append(arg.type)
            tracked = tracked or arg.type.holds_references
        if NEVER in types and primitive not in rules.STORES_NEVER:
            abandon(self, primitive, args)
            return self.residualize(primitive, args, NEVER, keywords)
        events, start = self.events, len(self.region.body)
        guarded, sealed = self.frame.guarded, tracked and self.world.has_sealed
        entry = self.store.fork() if guarded else None
        node: Node
        try:
            if (sealed or (tracked and self.differentiating)) and (step := self._intercept(primitive, args, keywords)):
                node = yield from step
            elif primitive.abstract_eval is not None and not (
                (primitive.stateful_eval or primitive.elaborate) and (tracked or True in map(_may_dispatch, types))
            ):
                seen = list(map(self.export, types)) if tracked else types
                value, unresolved = self.infer(primitive, seen, keywords)
                if type(value) is Union and primitive.refine is not None:
                    value, self.events = primitive.refine(args, value), self.events + 1
                if tracked and (value is ANY or may_convert_instance(primitive, seen)):
                    raise Unknown(f"{primitive.name} of these operands")
                node = self._emit_result(primitive, args, value, keywords)
                node.unresolved = unresolved
            elif primitive.splits and Union in map(type, types) and (unions := _unions_at(primitive.splits, types)):
                node = yield from apply_to_members(self, primitive, args, keywords, unions)
            elif primitive.elaborate is not None:
                made = primitive.elaborate(self, args, keywords)
                node = made if isinstance(made, Node) else (yield from made)
            else:
                answer = rules.call_rule(primitive, primitive.stateful_eval, (self,), types, keywords)
                value = answer if isinstance(answer, Value) else (yield from answer)
                node = self._emit_result(primitive, args, value, keywords)
        except Unknown as gap:
            if type(gap) is Lesson and learn(self, gap, types):
                return (yield from self.apply(primitive, [self._with_path_facts(arg) for arg in args], keywords))
            step = self.world.rescue(self, primitive, args, keywords) if tracked else None
            node = (yield from step) if step else self._give_up(primitive, args, keywords, str(gap))
        body = self.region.body
        if type(node) is Apply and (node.type is ANY or node.primitive.sets_traps) and sets_traps(node):
            self.expect_traps()
        if sealed:
            self._break_seals(body[start:])
        if self.watches_unknown_code and any(map(self._runs_unknown_code, body[start:])):
            self.run_unknown_code()
        if entry is not None and any(map(self._may_raise_itself, body[start:])):
            self.may_raise_here(entry)
            self.may_raise_here()
        if events == self.events and not tracked and len(body) == start + 1 and body[start] is node:
            assert isinstance(node, Apply)
            loses_name = primitive in core.MEMBER_OPS and node.primitive not in core.MEMBER_OPS
            if (
                node.args == (without_member_name(primitive, args) if loses_name else args)
                and node.keywords == keywords
                and not node.type.holds_references
                and not (self.by_contents and node.type.holds_contents)
                and not (self.identifies_sizes and True in map(lacks_identity, types))
            ):
                self.table[(primitive, keywords, *types)] = node.primitive, node.type, node.unresolved, loses_name
        return node

    def _intercept(self, primitive: Primitive, args: Sequence[Node], keywords: Keywords) -> Step[Node] | None:
        """What takes the place of the primitive's own rule, for a sealed object or under a gradient."""
        if self.world.has_sealed and (step := self.world.elaborate_sealed(self, primitive, args, keywords)):
            return step
        return OPS.restate(self, primitive, args, keywords) if self.differentiating else None

    def _break_seals(self, nodes: Sequence[Apply]) -> None:
        """A rule takes a sealed object for one that has escaped, so it must escape if the operation looks inside."""
        given = [arg.type for node in nodes if self._runs_unknown_code(node) for arg in node.args]
        refs = [part for part in self.reach(*given) if type(part) is Ref]
        self.escape(*[ref for ref in refs if Sealed in map(type, members(self.heap.read(self.store, ref)))])

    def watch_unknown_code(self) -> None:
        """Look at every application from now on, since unknown code can reach objects that it is not given."""
        self.table, self.watches_unknown_code = _NoTable(), True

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

    def infer(self, primitive: Primitive, types: Sequence[Value], keywords: Keywords) -> Inferred:
        return self.domain_policy.infer(self._infer_type, primitive, types, keywords)

    def _infer_type(self, primitive: Primitive, types: Sequence[Value], keywords: Keywords) -> Inferred:
        if self.identifies_sizes and True in map(ranks.is_unranked, types):
            return ranks.infer(lambda given: self._infer_with_ints(primitive, given, keywords), types)
        return self._infer_with_ints(primitive, types, keywords)

    def _infer_with_ints(self, primitive: Primitive, types: Sequence[Value], keywords: Keywords) -> Inferred:
        value, unresolved = rules.infer(primitive, types, keywords)
        if USUAL_DTYPES in self.restart_state.refuted:
            value = map_leaves(value, _without_usual_dtype)
        if wide := OPS.with_wide_integers(primitive, types, keywords, value):
            if self.is_refuted(SMALL_INTEGERS):
                return wide, True
            self.presumes_small_integers = True
        return value, unresolved

    def _emit_result(self, primitive: Primitive, args: Sequence[Node], value: Value, keywords: Keywords) -> Apply:
        if value.weight > limits.VALUE_WEIGHT or value.depth > limits.VALUE_DEPTH:
            value = self.unknown("the value is too large to follow", value)
        elif value is ANY and primitive.abstract_eval and not any(ANY in inside(arg.type) for arg in args):
            self.lose(f"the result of {primitive.name} is not modelled")
        elif value.holds_contents and primitive is not core.passing_list:
            value = self.materialise(value)
        return self.emit(primitive, args, value, keywords)

    def _give_up(self, primitive: Primitive, args: Sequence[Node], keywords: Keywords, reason: str) -> Node:
        operands = [arg.type for arg in without_member_name(primitive, args)]
        effects = primitive.effects
        if getattr(effects, "opaque", False):
            hand_over_namespaces(self, operands[1:])
        if isinstance(effects, Effects) and not (effects.writes or effects.aliases or effects.world or keywords):
            # The operation leaves a container as it is, though its result may hold the items.
            operands = [self._contents_of_container(operand) for operand in operands]
        return self.residualize(primitive, args, self.unknown(reason, *operands), keywords)

    def _contents_of_container(self, value: Value) -> Value:
        return value if type(value) is not Ref or type(contents := self.load(value)) is Instance else contents

    def either(self, steps: Sequence[Step[T]], regions: Sequence[Graph] | None = None) -> Step[list[T | None]]:
        entry, findings, span = self.store, self.frame.findings, self.span
        start = len(findings)
        outcomes: list[T | None] = []
        faults: list[Fault] = []
        stores: list[Store] = []
        failures = 0
        self.undecided_depth += 1
        self.steps += len(steps) ** 2  # each has a store of its own, and these are joined
        for i, step in enumerate(steps):
            self.store, self.span, found = entry.fork(), span, len(findings)
            outcomes.append(None)
            with self.writing_to(regions[i] if regions else Graph()):
                try:
                    outcomes[i] = yield from step
                    stores.append(self.store)
                except Fault as fault:
                    faults.append(fault)
                except PathEnds:
                    pass
            failures += outcomes[i] is None or any(finding.exception for finding in findings[found:])
        self.undecided_depth -= 1
        self.span = span
        if failures < len(steps):
            findings[start:] = [finding for finding in findings[start:] if not finding.exception]
        self.store = self.heap.merge_stores(stores) if stores else entry
        if faults:
            self.may_raise_here()
        if not stores:
            raise faults[0] if len(faults) == len(steps) else PathEnds
        return outcomes

    def aside(self, step: Step[T]) -> Step[T]:
        with self.writing_to(Graph()), self.reversing(False):
            return (yield from step)

    def call(self, callee: Node, args: Sequence[Node], keywords: Keywords = ()) -> Step[Node]:
        return self.apply(core.call, [callee, *args], keywords)

    def call_values(self, callee: Value, /, *args: Value, **named: Value) -> Step[Value]:
        self.expose(callee, *args, *named.values())
        return (yield from self.apply_values(core.call, callee, *args, **named))

    def apply_values(self, primitive: Primitive, /, *args: Value, **named: Value) -> Step[Value]:
        nodes: list[Node] = [Constant(None, value) for value in (*args, *named.values())]
        node = yield from self.aside(self.apply(primitive, nodes, tuple(named)))
        return node.type

    def truth(self, value: Value) -> Step[bool | None]:
        if value is not TRUE and value is not FALSE:
            known = self.table.get((core.truth, (), value))
            value = known[1] if known and not self.frame.guarded else (yield from self.apply_values(core.truth, value))
        return True if value is TRUE else False if value is FALSE else None

    def call_unknown(self, operands: Sequence[Node], keywords: Keywords) -> Node:
        types = [node.type for node in operands]
        if types[0] is not ANY:
            self.lose(f"{describe(self.load(types[0]))} is not modelled")
        hand_over_namespaces(self, types[1:])
        self.run_unknown_code(*types)
        return self.residualize(core.call, operands, ANY, keywords)

    def settle_escapes(self) -> Step[None]:
        return self.unknown_code_policy.settle_escapes(self, settle(self))
