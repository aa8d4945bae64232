"""What an analysis took for granted about the arguments and the running program, and whether it still holds."""

from __future__ import annotations

import functools
import operator
import types
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from attrs import Factory, define, evolve, frozen

from anfer import limits
from anfer.analysis.engine import Engine
from anfer.analysis.heap.exposure import is_unmodelled
from anfer.analysis.lattice.functions import Partial, PrimitiveFunction
from anfer.analysis.lattice.values import SCALAR_KINDS, UNBOUND, Array, Const, Items, Ref, Tensor, Value, inside
from anfer.analysis.world import World
from anfer.frontend.live.caches import LiveCache, found_by
from anfer.frontend.live.classes import LiveClass
from anfer.frontend.live.objects import LiveWorld
from anfer.frontend.live.scopes import LiveModule
from anfer.ir import core
from anfer.ir.graph import Constant, Graph, functions
from anfer.locks import computed_once
from anfer.ops.numpy.traps import traps_are_set
from anfer.ops.python.library import MISSING
from anfer.ops.python.protocols.truth import is_, is_not
from anfer.runtime.guards import Check, Checks, Notes, formulas_hold
from anfer.runtime.isolation import Isolation
from anfer.runtime.reanalysis import UntypedBuilder


@frozen
class Dependency:
    """Something outside the arguments. If it is a variable, `home` and `name` say which."""

    what: str
    read: Callable[[], Any]
    home: LiveModule | LiveClass | None = None
    name: str = ""


_NO_TRAPS = Dependency("whether floating-point errors or warnings raise", traps_are_set), False


@define(eq=False, repr=False, slots=False)
class Assumptions:
    parameters: Sequence[Value]
    contents: Mapping[Any, Value] = Factory(dict)
    strict: bool = False  # it matters which of the mutable objects are one object
    same: list[tuple[Dependency, Any]] = Factory(list)  # what must still be this very object
    typed: list[tuple[Dependency, Value]] = Factory(list)  # what must still have this type
    unknown: list[Any] = Factory(list)  # the objects that stay in their places, and whose types hide what they hold
    isolation: Isolation | None = None
    changed: Sequence[Dependency] = ()  # what made this program's predecessors stale

    @computed_once
    def checks(self) -> Checks:
        return Checks(self.contents, self.strict)

    @computed_once
    def _typed_checks(self) -> list[tuple[Dependency, Check]]:
        return [(dependency, self.checks.of(value)) for dependency, value in self.typed]

    @computed_once
    def _signature(self) -> Check:
        return self.checks.each(self.parameters)

    def holds(self, notes: Notes) -> bool:
        """Whether everything outside the arguments is as the analysis found it."""
        for dependency, real in self.same:
            if dependency.read() is not real:
                return False
        for dependency, check in self._typed_checks:
            if not check(core.UNBOUND if (real := dependency.read()) is MISSING else real, notes):
                return False
        return True

    def without_traps(self) -> Assumptions:
        """Add the assumption that no floating-point trap is set, unless one is set now."""
        return self if traps_are_set() or _NO_TRAPS in self.same else evolve(self, same=[*self.same, _NO_TRAPS])

    def changes(self) -> list[Dependency]:
        alone = [evolve(self, same=[each], typed=[]) for each in self.same]
        alone += [evolve(self, same=[], typed=[each]) for each in self.typed]
        return [(each.same or each.typed)[0][0] for each in alone if not each.holds({})]

    def history(self) -> list[Dependency]:
        """What made this program and its predecessors stale. Only two of each stay, since they keep old values."""
        newest: dict[str, list[Dependency]] = {}
        for dependency in (*self.changed, *self.changes()):
            newest[dependency.what] = [*newest.pop(dependency.what, ())[-1:], dependency]
        return [dependency for group in newest.values() for dependency in group][-limits.REMEMBERED_CHANGES :]

    def accepts(self, args: Sequence[Any], notes: Notes) -> bool:
        if len(args) != len(self.parameters) or not self._signature(args, notes):
            return False
        if self.checks.has_formulas and not formulas_hold(notes):
            return False
        return self.isolation is None or self.isolation.holds(notes)

    def accepts_types(self, args: Sequence[Any]) -> bool:
        """Whether the arguments fit, however they are linked to one another and to other objects."""
        return evolve(self, strict=False, isolation=None).accepts(args, {})


def assumptions_of(engine: Engine, callee: Any, parameters: Sequence[Value], entry: Graph) -> Assumptions:
    """All that a finished analysis relied on. `parameters` are as in the store, with `Ref`s for objects."""
    assumptions, base = Assumptions(parameters, engine.heap.base), engine.heap.base
    _watch_contents(assumptions, engine, "the function's own state", callee)
    for key in engine.restart_state.made:
        if type(key) is tuple and type(opened := getattr(key[0], "build", None)) is UntypedBuilder:
            assumptions.same.append((Dependency(f"the program {key[0].name}", opened.version), opened.version()))
    if isinstance(engine.world, LiveWorld):
        for namespace in engine.world.namespaces:
            _watch_variables(assumptions, engine, namespace)
            if isinstance(namespace, LiveClass) and not any(each.abandoned for each in namespace.mro):
                _watch_class(assumptions, engine, namespace)
        assumptions.same += [(Dependency(what, read), answer) for what, read, answer in engine.observed.values()]
        for cache in (cache for group in engine.world.caches.values() for cache in group.values() if cache.results):
            assumptions.same.append(
                (Dependency(f"the cache of {cache.wrapper.__qualname__}", _cache_check(cache)), True)
            )
        for function, graph in engine.world.graphs.items():
            if not graph.abandoned:
                _watch_function(assumptions, engine, function)
        assumptions.isolation = Isolation.of(engine, engine.world, assumptions.unknown, entry)
    if any(type(address) is Ref for address in base):
        writes = any(type(address) is Ref and address in base for address in engine.store.cells)
        # The final store does not show what was written on the way to a `raise`.
        writes = writes or (engine.heap.version > 0 and _raises(entry))
        assumptions.strict = writes or (_shares_objects(assumptions) and _compares_identities(entry))
    return assumptions


def _watch_contents(assumptions: Assumptions, engine: Engine, what: str, real: Any) -> None:
    value = World.plain_value(real) if type(real) is np.ndarray else engine.objects.get(id(real), (None, None))[1]
    if value is not None and _may_change(value):
        assumptions.typed.append((Dependency(what, lambda: real), value))
    elif value is not None and is_unmodelled(value):
        assumptions.unknown.append(real)


def _may_change(value: Value) -> bool:
    return any(
        type(part) in (Ref, Partial, Tensor)
        or (type(part) is Array and not part.scalar)
        or (type(part) is Items and getattr(part.kind, "has_dict", False))
        or (type(part) is PrimitiveFunction and hasattr(type(part.primitive.run), "__anfer_model__"))  # a program
        for part in inside(value)
    )


def _watch_variables(assumptions: Assumptions, engine: Engine, namespace: LiveModule | LiveClass) -> None:
    for name, real in namespace.relied.items():
        dependency = Dependency(f"{namespace.name}.{name}", namespace.reader(name), namespace, name)
        slot = namespace.slots.get(name)
        if slot and slot.volatile:
            if not slot.clobbered:
                assumptions.typed.append((dependency, engine.heap.base.get(slot, UNBOUND)))
        elif type(real) in SCALAR_KINDS:
            assumptions.typed.append((dependency, Const(real)))
        else:
            assumptions.same.append((dependency, real))
            _watch_contents(assumptions, engine, dependency.what, real)


def _watch_class(assumptions: Assumptions, engine: Engine, cls: LiveClass) -> None:
    assumptions.same.append((Dependency(f"the class {cls.name}", cls.is_intact), True))
    if cls.constructor and cls.knows_defaults:
        _watch_function(assumptions, engine, cls.constructor)


def _cache_check(cache: LiveCache) -> Callable[[], bool]:
    """Whether the entries still have the types that the analysis gave to the calls that may find them."""
    checks = [(call, Checks({}, False).of(value)) for call, value in cache.results.items()]
    passed: list[Any] = []

    def holds() -> bool:
        if (entries := cache.entries()) is None:
            return False
        results = [result for _, result in entries]
        are_old = len(results) == len(passed) and all(map(operator.is_, results, passed))
        if not (are_old or all(fits(real, {}) for call, fits in checks for real in found_by(call, entries))):
            return False
        passed[:] = results
        return True

    return holds


def _watch_function(assumptions: Assumptions, engine: Engine, function: types.FunctionType) -> None:
    what, named = f"the function {function.__qualname__}", function.__kwdefaults__ or {}
    defaults = [*(function.__defaults__ or ()), *named.values()]
    for part in ("__code__", "__defaults__", *["__kwdefaults__"] * bool(function.__code__.co_kwonlyargcount)):
        assumptions.same.append((Dependency(what, functools.partial(getattr, function, part)), getattr(function, part)))
    assumptions.same += [(Dependency(what, functools.partial(named.get, name)), real) for name, real in named.items()]
    for real in defaults:
        _watch_contents(assumptions, engine, f"a default of {function.__qualname__}", real)


def _raises(entry: Graph) -> bool:
    return any(node.primitive is core.raise_ for function in functions(entry) for node in function.walk())


def _shares_objects(assumptions: Assumptions) -> bool:
    holders = [*assumptions.parameters, *(value for _, value in assumptions.typed), *assumptions.contents.values()]
    return any(count > 1 for count in Counter(ref for value in holders for ref in value.refs).values())


def _compares_identities(entry: Graph) -> bool:
    """The analysis may have decided such a test, so the sources are searched."""
    sources = {graph.origin for graph in functions(entry) if isinstance(graph.origin, Graph)}
    tests = (node for source in sources for node in source.walk() if node.primitive in (is_, is_not))
    return any(Constant not in map(type, node.args) for node in tests)
