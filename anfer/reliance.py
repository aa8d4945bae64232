"""What an analysis took for granted about the arguments and the running program, and whether it still holds."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from attrs import Factory, define

from anfer.analysis.engine import Engine
from anfer.analysis.values import SCALAR_KINDS, UNBOUND, Array, Ref, Value
from anfer.frontend.live import LiveWorld
from anfer.guards import Check, Checks, Notes, formulas_hold
from anfer.ir import core
from anfer.ir.graph import Constant, Graph, functions
from anfer.ops.python.library import MISSING
from anfer.ops.python.operators import is_, is_not

Reader = Callable[[], Any]


@define(eq=False, slots=False)
class Reliance:
    parameters: Sequence[Value]
    contents: Mapping[Any, Value] = Factory(dict)
    strict: bool = False  # it matters which of the mutable objects are one object
    same: list[tuple[str, Reader, Any]] = Factory(list)  # what must still be this very object, with its description
    typed: list[tuple[str, Reader, Value]] = Factory(list)  # what must still have this type

    @functools.cached_property
    def checks(self) -> Checks:
        return Checks(self.contents, self.strict)

    @functools.cached_property
    def _typed_checks(self) -> list[tuple[str, Reader, Check]]:
        return [(what, read, self.checks.of(value)) for what, read, value in self.typed]

    @functools.cached_property
    def _signature(self) -> Check:
        return self.checks.each(self.parameters)

    def change(self, notes: Notes) -> str | None:
        """The first thing outside the arguments that is no longer as the analysis found it."""
        for what, read, real in self.same:
            if read() is not real:
                return what
        for what, read, check in self._typed_checks:
            if not check(core.UNBOUND if (real := read()) is MISSING else real, notes):
                return what
        return None

    def accepts(self, args: Sequence[Any], notes: Notes) -> bool:
        if len(args) != len(self.parameters) or not self._signature(args, notes):
            return False
        return not self.checks.has_formulas or formulas_hold(notes)


def reliance_of(engine: Engine, callee: Any, parameters: Sequence[Value], entry: Graph) -> Reliance:
    """`parameters` still have their `Ref`s."""
    reliance, world = Reliance(parameters, engine.heap.base), engine.world

    def watch(what: str, real: Any, value: Value | None) -> None:
        if value is not None and (value.refs or type(value) is Array or value.depth > 1):
            reliance.typed.append((what, lambda: real, value))

    def met(real: Any) -> Value | None:
        return engine.objects[id(real)][1] if id(real) in engine.objects else None

    watch("the function's own state", callee, met(callee))
    if isinstance(world, LiveWorld):
        for namespace in world.namespaces:
            for name, real in namespace.relied.items():
                what, read = f"{namespace.name}.{name}", functools.partial(namespace.current, name)
                slot = namespace.slots.get(name)
                first = engine.bound.get(slot) if slot else None
                if slot and (slot.volatile or (first and type(real) in SCALAR_KINDS)):
                    if not slot.wild:
                        reliance.typed.append((what, read, first.type if first else UNBOUND))
                else:
                    reliance.same.append((what, read, real))
                    watch(what, real, first and first.type)
        for function, graph in world.graphs.items():
            what = f"the function {function.__qualname__}"
            for part in ("__code__", "__defaults__", "__kwdefaults__")[: 3 if graph.signature.defaults else 1]:  # type: ignore[union-attr]
                reliance.same.append((what, functools.partial(getattr, function, part), getattr(function, part)))
            for name, real in (function.__kwdefaults__ or {}).items():
                reliance.same.append((what, functools.partial(function.__kwdefaults__.get, name), real))  # type: ignore[union-attr]
            for real in (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()):
                watch(f"a default of {function.__qualname__}", real, met(real))
    if any(type(address) is Ref for address in engine.heap.base):
        writes = any(type(address) is Ref and address in engine.heap.base for address in engine.store.cells)
        reliance.strict = writes or (_shares_objects(reliance) and _compares_identities(entry))
    return reliance


def _shares_objects(reliance: Reliance) -> bool:
    holders = [*reliance.parameters, *(value for _, _, value in reliance.typed), *reliance.contents.values()]
    return any(count > 1 for count in Counter(ref for value in holders for ref in value.refs).values())


def _compares_identities(entry: Graph) -> bool:
    """The analysis may have decided such a test, so the sources are searched."""
    sources = {graph.origin for graph in functions(entry) if isinstance(graph.origin, Graph)}
    tests = (node for source in sources for node in source.walk() if node.primitive in (is_, is_not))
    return any(Constant not in map(type, node.args) for node in tests)
