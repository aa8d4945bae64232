"""The engine for an analysis with users' domains. The plain engine does none of this work."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any

from attrs import Factory, define

from anfer.analysis import rules
from anfer.analysis.domains import Domain, Facts, Operation, with_facts, without_facts
from anfer.analysis.effects import effects_of
from anfer.analysis.engine import Engine, Keywords, Resolution
from anfer.analysis.lens import Lens, map_leaves
from anfer.analysis.values import ANY, Array, Const, Symbolic, Value, inside
from anfer.ir import core
from anfer.ir.errors import Diagnostic
from anfer.ir.graph import Apply, Constant, Node
from anfer.ir.primitive import Effects, Primitive


class _Forgetful(dict[Hashable, Resolution]):
    def __setitem__(self, key: Hashable, value: Resolution) -> None:
        """A transfer function may report, so it runs for every application."""


@define(eq=False)
class EnrichedEngine(Engine):
    domains: Sequence[Domain[Any]] = ()
    table: dict[Hashable, Resolution] = Factory(_Forgetful)

    def infer(self, primitive: Primitive, types: Sequence[Value], keywords: Keywords) -> tuple[Value, bool]:
        return rules.infer(primitive, [without_facts(value) for value in types], keywords)

    def argument(self, value: Value) -> Value:
        def place(leaf: Value) -> Value:
            if not _has_memory(leaf):
                return leaf
            self.events += 1
            return with_facts(leaf, Facts(_facts(leaf).known, frozenset({self.events})))

        for ref in self.heap.snapshot(self.store, [value])[1]:
            self.heap.base[ref] = map_leaves(self.heap.read(self.store, ref), place)
        return map_leaves(value, place)

    def emit(self, primitive: Primitive, args: Sequence[Node], value: Value, keywords: Keywords = ()) -> Apply:
        direct = primitive is core.call and type(args[0]) is Constant and value is not ANY
        if not (direct or primitive in core.EXITS or _only_moves(primitive)) and primitive.run is not None:
            value = self._transfer(Apply(primitive, list(args), keywords, self.span, self.region, value))
        return super().emit(primitive, args, value, keywords)

    def _transfer(self, node: Apply) -> Value:
        types = [self.export(arg.type) for arg in node.args]
        node.args = [Constant(None, value) for value in types]
        node.doubtful = True
        effects = effects_of(node)
        known = [] if effects.opaque else [(d, d.transfer(self.operation(d, node, node.type))) for d in self.domains]

        def origins(positions: Sequence[int]) -> set[Hashable]:
            operands = [value for i, value in enumerate(types) if i in positions]
            return {origin for value in operands for part in inside(value) for origin in _facts(part).origins}

        if written := origins(effects.writes):
            self.store.lens = (self.store.lens or Lens()).writing(written, Facts.make(known))
        if node.primitive.infer is None and (effects.opaque or node.type.tracked):
            return node.type  # type: ignore[no-any-return]
        shared = origins(effects.aliases) | {node.span}

        def mark(leaf: Value) -> Value:
            if isinstance(leaf, Const | Symbolic):
                return leaf
            return with_facts(leaf, Facts.make(known, shared if _has_memory(leaf) else ()))

        for ref in node.type.refs:
            self.store.put(ref, map_leaves(self.heap.read(self.store, ref), mark))
        return map_leaves(node.type, mark)

    def operation(self, domain: Domain[Any], node: Apply, result: Value) -> Operation[Any]:
        def report(severity: Any, code: str, message: str) -> None:
            self.report(Diagnostic(code, message, self.span, severity))

        types = tuple(self.export(arg.type) for arg in node.args)
        facts = tuple(map(domain.of, types))
        name, reporters = (
            node.primitive.name.removesuffix("_in_place"),
            (partial(report, s) for s in ("warning", "error")),
        )
        return Operation(name, node.primitive, facts, types, node.keywords, self.export(result), *reporters, domain.of)  # type: ignore[call-arg]

    def narrowed_facts(self, test: Node, truth: bool) -> Sequence[Value]:
        if not isinstance(test, Apply) or test.regions:
            return ()
        found = [domain.narrow(self.operation(domain, test, test.type), truth) for domain in self.domains]
        narrowed = []
        for arg, facts in zip(test.args, zip(*found)):
            fixed = isinstance(arg.type, Const | Symbolic) or _has_memory(arg.type)
            narrowed.append(arg.type if fixed else with_facts(arg.type, Facts.make(zip(self.domains, facts))))
        return narrowed


def _facts(value: Value) -> Facts:
    return getattr(value, "facts", None) or Facts()


def _has_memory(value: Value) -> bool:
    return isinstance(value, Array) and not value.scalar


def _only_moves(primitive: Primitive) -> bool:
    """Whether the result is made of the operands or their parts, which keep their own facts."""
    effects = primitive.effects
    if primitive.infer is not None or primitive.name.endswith("_in_place") or not isinstance(effects, Effects):
        return False
    return primitive.inert or primitive is core.load_global or (bool(effects.aliases) and not effects.opaque)
