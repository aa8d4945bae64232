"""The reduced product of the types with users' domains: how facts enter, pass through applications, and narrow."""

from __future__ import annotations

import itertools
import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from attrs import Factory, define, evolve, field

from anfer import limits
from anfer.analysis import rules
from anfer.analysis.canonical import canonicalize
from anfer.analysis.context import Keywords, RuleContext
from anfer.analysis.effects import effects_of
from anfer.analysis.heap.namespaces import Slot
from anfer.analysis.heap.path_facts import PathFacts
from anfer.analysis.heap.store import Heap
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.facts import DomainError, holds_facts, without_facts
from anfer.analysis.lattice.order import erase, join_all
from anfer.analysis.lattice.values import (
    ANY,
    NEVER,
    NONE,
    Array,
    Items,
    Opaque,
    Ref,
    Scalar,
    Value,
    inside,
    map_leaves,
    members,
    size_of,
)
from anfer.analysis.machine import Machine, machine_of
from anfer.analysis.policies import DomainPolicy, Domains, Inference, Inferred
from anfer.domains.facts import (
    NO_FACTS,
    OUTSIDE,
    DomainFacts,
    Stored,
    ask,
    blame,
    domains_in,
    facts_of,
    has_memory,
    is_exact,
    origins_in,
    with_facts,
)
from anfer.domains.heap import ProductHeap
from anfer.domains.interface import Domain, Operation
from anfer.ir import core
from anfer.ir.errors import Diagnostic, refusal
from anfer.ir.graph import Apply, Constant, Node, functions, without_member_name
from anfer.ir.language import OPS
from anfer.ir.primitive import Effects, Primitive
from anfer.ir.regions import without_assumptions
from anfer.ir.schema import split_keywords
from anfer.ir.spelling import Function, Method, Operator
from anfer.ir.traits import Trait


def reduced_product(domains: Any, args: Iterable[Any]) -> DomainPolicy:
    """The domains that run are those given, and those that the arguments have facts of."""
    if not isinstance(domains, list | tuple) or not all(isinstance(domain, Domain) for domain in domains):
        raise refusal("usage", "`domains` takes a list of instances of Domain, such as [Intervals()]")
    for domain in domains:
        ask(domain, "__hash__")
    assumed = [domain for arg in args if isinstance(arg, Value) and holds_facts(arg) for domain in domains_in(arg)]
    return ReducedProduct(tuple(dict.fromkeys([*domains, *assumed])))


@define(eq=False, repr=False)
class ReducedProduct(DomainPolicy):
    """It serves one engine."""

    domains: Domains = ()
    history: dict[Hashable, DomainFacts] = Factory(dict)  # what any path stored, by origin
    arguments: Iterator[int] = Factory(itertools.count)  # the origins of the arrays among them
    machine: Machine = field(init=False)
    has_facts = True

    def start(self, context: RuleContext) -> Heap:
        self.machine = machine_of(context)
        return ProductHeap(domains=self.domains)

    # Values from outside.

    def admit(self, value: Value) -> Value:
        for stranger in domains_in(value):
            if stranger not in self.domains:
                raise refusal(
                    "usage", f"an argument has a fact of a {type(stranger).__name__} that is not in `domains`"
                )
        return value

    def argument(self, value: Value) -> Value:
        """An analysis takes its arguments not to overlap. A program must be right even if they do."""

        def place(leaf: Value) -> Value:
            origin = OUTSIDE if self.machine.building else next(self.arguments)
            return (
                with_facts(leaf, DomainFacts(facts_of(leaf).known, frozenset({origin}))) if has_memory(leaf) else leaf
            )

        heap, store = self.machine.heap, self.machine.store
        for ref in heap.snapshot(store, [value])[1]:
            heap.base[ref] = map_leaves(heap.read(store, ref), place)
        return map_leaves(value, place)

    def first_value(self, slot: Slot, first: Constant) -> Constant:
        """A program outlives the present contents of a global array, so only an analysis looks at them."""
        if (
            self.machine.building
            or slot.volatile
            or type(first.value) is not OPS.array_class
            or not has_memory(first.type)
        ):
            return first
        facts = DomainFacts.make([(domain, ask(domain, "constant", first.value)) for domain in self.domains], [OUTSIDE])
        return Constant(first.value, with_facts(first.type, facts), first.name)

    # What the engine asks.

    def infer(self, rule: Inference, primitive: Primitive, types: Sequence[Value], keywords: Keywords) -> Inferred:
        """A rule may hand back its operand's type for a different value, so it sees no facts."""
        answer = rule(primitive, [without_facts(value) for value in types], keywords)
        if _is_operator(primitive) and any(member.parts for member in members(answer[0])):
            return rules.infer(primitive, types, keywords)
        return answer

    def generalised(self, value: Value) -> Value:
        return map_leaves(erase(value), lambda leaf: with_facts(leaf, DomainFacts(origins=facts_of(leaf).origins)))

    def item_of(self, iterable: Value, item: Value) -> Value:
        if not (type(iterable) is Opaque and iterable.kind is range):
            whole = self.machine.export(iterable)
            known = [(domain, domain.of(whole)) for domain in self.domains if isinstance(whole, Array)]
            return with_facts(item, DomainFacts.make(known, origins_in(whole) if has_memory(item) else ()))
        low, high = _range_bounds(*iterable.parts)
        return with_facts(
            item, DomainFacts.make((domain, ask(domain, "integers", low, high)) for domain in self.domains)
        )

    def escape(self, values: Sequence[Value]) -> None:
        machine = self.machine
        reached = [machine.heap.read(machine.store, part) for part in machine.reach(*values) if type(part) is Ref]
        self._store(origins_in(*values, *reached), NO_FACTS)

    def unknown(self) -> None:
        self._store([OUTSIDE], NO_FACTS)

    def narrowed(self, test: Node, truth: bool) -> Iterator[tuple[Node, Value]]:
        env, region = self.machine.frame.env, self.machine.region
        typed = env.get(test)
        if typed is not None and _is_number(typed.type):
            yield from self._narrowed(Apply(core.truth, [typed], (), test.span, region, ANY), [test], truth)
        if isinstance(test, Apply) and isinstance(typed, Apply) and _computes(typed.primitive):
            yield from self._narrowed(typed, [source for source in test.args if source in env], truth)

    def _narrowed(self, test: Apply, sources: Sequence[Node], truth: bool) -> Iterator[tuple[Node, Value]]:
        """Only numbers are narrowed, since an array may have been written since the test."""
        env = self.machine.frame.env
        source_of = {without_assumptions(env[source]): source for source in sources}
        args = [env[source_of[root]] if (root := without_assumptions(arg)) in source_of else arg for arg in test.args]
        for arg, facts in zip(args, self._learnt(evolve(test, args=args), truth)):
            narrowed = join_all(_marked(member, facts) for member in members(arg.type))
            if without_assumptions(arg) in source_of and narrowed is not arg.type:
                yield source_of[without_assumptions(arg)], narrowed

    def _learnt(self, test: Apply, truth: bool) -> list[DomainFacts]:
        """The facts about each operand of a test on numbers, and nothing for any other test."""
        if test.keywords or not all(_is_number(arg.type) for arg in test.args):
            return []
        found = [self._ask(domain, "narrow", test, test.type, (), truth) for domain in self.domains]
        for domain, facts in zip(self.domains, found):
            if len(facts) != len(test.args):
                raise blame(domain, f"narrow must give a fact for each operand of {test.primitive.name}")
        return [DomainFacts.make(zip(self.domains, facts)) for facts in zip(*found)]

    def _chosen(self, test: Node, options: Sequence[Node], value: Value) -> Value:
        """A choice between the operands of a test, as `max` makes, is narrowed like a branch."""
        if not (isinstance(test, Apply) and _computes(test.primitive) and set(options) <= set(test.args)):
            return value
        sides = [self._learnt(test, truth) for truth in (True, False)]
        if not all(sides):
            return value
        yes, no = (side[test.args.index(option)] for side, option in zip(sides, options))
        return join_all(_marked(member, yes.blurred(no)) for member in members(value))

    # Transfer.

    def transfer(self, node: Apply) -> None:
        if node.type is not NEVER and (_computes(node.primitive) or _may_compute(node.primitive, node.type)):
            node.type = self._transfer(evolve(node, args=list(node.args)))  # which it makes canonical
        elif node.primitive is core.switch:
            node.type = self._chosen(node.args[0], node.args[1:], node.type)
        if _is_number(node.type):
            self.machine.read_at[node] = self.machine.heap.version  # so that a test of a field narrows the field

    def _transfer(self, node: Apply) -> Value:
        canonicalize(node)
        types = [self.machine.export(arg.type) for arg in node.args]
        effects = effects_of(evolve(node, args=[Constant(None, value) for value in types], unresolved=True))
        computes = _computes(node.primitive)
        if effects.opaque and computes:
            self._store([OUTSIDE, *origins_in(*types)], NO_FACTS)
            return map_leaves(node.type, lambda leaf: with_facts(leaf, NO_FACTS))
        written = [] if effects.opaque else [at for at in effects.writes if at < len(types) and _arrays(types[at])]
        shared = origins_in(*[value for at, value in enumerate(types) if at in effects.aliases])
        outputs = [at for at in written if at in effects.aliases and not _is_in_place(node.primitive)]

        def facts_for(result: Value) -> DomainFacts:
            if "where" in node.keywords:  # some elements are left as they were
                return NO_FACTS
            return DomainFacts.make((d, self._ask(d, "transfer", node, result, outputs)) for d in self.domains)

        results = [
            # An operator that joins or repeats containers only moves their items.
            member
            if _is_operator(node.primitive) and (member.parts or member.refs)
            else self._result(node, member, facts_for(self.machine.export(member)), shared, effects)
            for member in members(node.type)
            if member is not NONE
        ]
        for target in (array for at in written for array in _arrays(types[at])):
            self._store(origins_in(target), facts_for(without_facts(target)))
        if NONE in members(node.type):
            results.append(NONE)
            if not written:
                facts_for(NONE)  # a primitive may be there only to be checked
        return join_all(results)

    def _result(self, node: Apply, result: Value, facts: DomainFacts, shared: set[Hashable], effects: Effects) -> Value:
        """One member of an application's type, with its facts."""
        if not _computes(node.primitive):  # the rule saw the facts, and what it handed on keeps them
            better = (dict(facts_of(result).known) | dict(facts.known)).items()
            fresh = has_memory(result) and not facts_of(result).origins
            return _marked(
                result, DomainFacts.make(better, shared | {node.span} if fresh else facts_of(result).origins)
            )
        parts = list(inside(self.machine.export(result)))
        if any(part is ANY or (type(part) is Opaque and part.kind not in (range, slice)) for part in parts):
            self._store(shared, NO_FACTS)  # a view that we cannot follow
        origins = shared | {self._allocated(node, effects)} if any(map(has_memory, parts)) else set()

        def mark(leaf: Value) -> Value:
            return _marked(leaf, DomainFacts.make(facts.known, origins if has_memory(leaf) else ()))

        heap, store = self.machine.heap, self.machine.store
        for ref in self.machine.reach(*result.refs):
            if type(ref) is Ref and heap.is_young(ref, 0) and not any(ref in arg.type.refs for arg in node.args):
                store.put(ref, map_leaves(heap.read(store, ref), mark))
        return map_leaves(result, mark)

    def _allocated(self, node: Apply, effects: Effects) -> Hashable:
        """The origin of a new array. Blank arrays are made to be filled, so the first few from one place stay apart."""
        machine = self.machine
        if machine.by_contents or (effects.reads and origins_in(*[machine.export(arg.type) for arg in node.args])):
            return node.span
        path_facts = machine.store.path_facts or PathFacts()
        taken = dict(path_facts.writes)
        origin = next((o for i in range(limits.BLANK_ARRAYS) if (o := (node.span, i)) not in taken), node.span)
        machine.store.path_facts = path_facts.writing([origin], Stored(None))
        return origin

    def _store(self, origins: Iterable[Hashable], facts: DomainFacts) -> None:
        if origins := list(origins):
            store = self.machine.store
            store.path_facts = (store.path_facts or PathFacts()).writing(origins, Stored(facts))
            self.history.update({at: self.history.get(at, facts).blurred(facts) for at in origins})

    def _ask(
        self, domain: Domain[Any], method: str, node: Apply, result: Value, outputs: Sequence[int], *extra: Any
    ) -> Any:
        def report(severity: Any, code: str, message: str) -> None:
            self.machine.report(Diagnostic(code, message, self.machine.span, severity))

        types = [self.machine.export(arg.type) for arg in without_member_name(node.primitive, node.args)]
        operands, named = split_keywords(types, node.keywords)
        named |= {"out": types[outputs[0]]} if outputs else {}
        given = tuple(value for at, value in enumerate(operands) if at not in outputs)
        like = node.primitive.like
        name = like.name if like and _is_in_place(node.primitive) else node.op_name
        repeats = len(given) > 1 and given[0] is given[1] and len(set(map(without_assumptions, node.args[:2]))) == 1
        try:
            facts = tuple(map(domain.of, given))
            reporters = partial(report, "warning"), partial(report, "error")
            operation = Operation(name, node.primitive, facts, given, named, result, repeats, *reporters)
            return ask(domain, method, operation, *extra)
        except DomainError as error:
            placed = evolve(error.diagnostics[0], span=self.machine.span, notes=(f"the operation is {name}",))
            raise DomainError([placed]) from error.__cause__

    def conclude(self) -> None:
        """Leave in the typed program only facts that hold at all times, since rewrites move code about."""
        always = PathFacts(writes=frozenset((origin, Stored(facts)) for origin, facts in self.history.items()))

        def settle(leaf: Value) -> Value:
            return with_facts(
                leaf, NO_FACTS if self.machine.transforms else DomainFacts(facts_of(always.view(leaf)).known)
            )

        settled: dict[Value, Value] = {}
        for function in functions(self.machine.region):
            applications = list(function.walk())
            parameters = [p for node in applications for region in node.regions for p in region.parameters]
            values = [value for node in applications for value in (node, *node.args, *node.results)]
            for node in (*function.parameters, *parameters, *values):
                if node.type is not None:
                    if node.type not in settled:
                        settled[node.type] = map_leaves(node.type, settle)
                    node.type = settled[node.type]


def _marked(leaf: Value, facts: DomainFacts) -> Value:
    return leaf if is_exact(leaf) else with_facts(leaf, facts)


def _is_number(value: Value) -> bool:
    return value is not NEVER and all(
        (is_exact(member) or isinstance(member, Scalar | Array)) and not has_memory(member) for member in members(value)
    )


def _arrays(value: Value) -> list[Value]:
    """The arrays that a write to this operand changes."""
    items = [i for m in members(value) for i in (m.items if type(m) is Items and m.kind is tuple else [m])]
    return list(filter(has_memory, items))


def _is_operator(primitive: Primitive) -> bool:
    return Trait.OPERATOR in primitive.traits


def _is_in_place(primitive: Primitive) -> bool:
    return Trait.IN_PLACE in primitive.traits


def _computes(primitive: Primitive) -> bool:
    """Whether only a transfer function can tell the result's facts."""
    return primitive.abstract_eval is not None or _is_in_place(primitive)


def _may_compute(primitive: Primitive, result: Value) -> bool:
    """Whether it is a library function such as `max`, and not one that only takes values apart or stores them."""
    plain = all(isinstance(member, Scalar | Array) or is_exact(member) for member in members(result))
    is_call = primitive is core.method or isinstance(primitive.spelling, Function | Method | Operator)
    return plain and is_call and not primitive.inert


def _range_bounds(*bounds: Value) -> tuple[float, float]:
    start, stop, step = (sizes.UNKNOWN if (size := size_of(bound)) is None else size for bound in bounds)
    if not isinstance(step, int):
        return -math.inf, math.inf
    low, high = (start, stop - 1) if step > 0 else (stop + 1, start)
    least = low if isinstance(low, int) else 1 if sizes.less(0, low) else -math.inf
    return least, high if isinstance(high, int) else math.inf
