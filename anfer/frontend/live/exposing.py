"""Making an analysis of live objects account for what the unknown objects among them can reach.

The analysis first takes it that they reach nothing. If a walk then shows that they do, it starts again: the variables
that their code rebinds are unknown, and the objects that they lead to escape as soon as any unknown code runs.
"""

from __future__ import annotations

import functools
import types
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from attrs import Factory, define

from anfer import limits
from anfer.analysis.engine import Engine
from anfer.analysis.frames import Restart, keywords_stay
from anfer.analysis.heap.exposure import is_unmodelled_constant
from anfer.analysis.heap.namespaces import Slot
from anfer.analysis.lattice.functions import Partial
from anfer.analysis.lattice.values import ANY, Array, Const, Instance, Opaque, Record, Ref, Sealed, Value
from anfer.analysis.machine import Machine
from anfer.analysis.services.assumptions import observe
from anfer.frontend.live.classes import LiveClass
from anfer.frontend.live.hooks import handles_text, has_text_hooks, hooks, interruptions
from anfer.frontend.live.loaders import importers_in, is_unpickled_by_own_code, loads_code
from anfer.frontend.live.mentions import mentions_of
from anfer.frontend.live.reach import Reach
from anfer.frontend.live.scopes import LiveModule

if TYPE_CHECKING:
    from anfer.frontend.live.objects import LiveWorld


def address_of(value: Value) -> Ref | None:
    """Where the store has the contents of the object that a live value stands for."""
    holder = value.fields[-1] if type(value) is Opaque and value.fields else value
    return holder if type(holder) is Ref else None


def budgets(engine: Engine) -> tuple[int, int]:
    """Two budgets: for the walk from the objects that are the same in every call, and for that from the rest."""
    if engine.building and engine.exposure.has_run and not engine.transforms:
        return limits.GUARDED_OBJECTS, limits.GUARDED_OBJECTS
    return limits.LIBRARY_OBJECTS, limits.REACHED_OBJECTS


def rebinds(reach: Reach, home: LiveModule | LiveClass, name: str) -> bool:
    if isinstance(home, LiveClass):
        assigned = name in reach.attributes or (reach.assigns_any_name and not is_definition(home.current(name)))
        return assigned and id(home.real) in reach.objects
    is_module = type(home.current(name)) is types.ModuleType  # lowering has already resolved most of those
    is_declared = (id((home.outer or home).contents), name) in reach.variables
    return is_declared or (reach.may_assign_in(home.contents, name) and not is_module)


def reads(reach: Reach, home: LiveModule | LiveClass, name: str) -> bool:
    if isinstance(home, LiveClass):
        return id(home.real) in reach.objects
    return id(home.contents[name]) in reach.objects if home.outer else reach.may_read_in(home.contents, name)


def refutes(reach: Reach, home: LiveModule | LiveClass, slot: Slot) -> bool:
    """Whether the walk disproves what was assumed of a variable.

    Either unknown code can rebind it, or it can read values that the analysed code assigns, which were not taken to
    escape.
    """
    return rebinds(reach, home, slot.name) or (slot.volatile and not slot.shared and reads(reach, home, slot.name))


def is_definition(real: Any) -> bool:
    return callable(real) or isinstance(real, types.ModuleType | property | classmethod | staticmethod)


@define(eq=False, repr=False)
class Exposer:
    """What the walks have shown so far. It only grows, so restarts end. Objects are kept by id."""

    world: LiveWorld
    objects: dict[int, Any] = Factory(dict)
    unmodelled: dict[int, Any] = Factory(dict)  # an instance's `__dict__` that is also met as a dict, and the instance
    function_parts: dict[int, Any] = Factory(dict)  # cells and dicts of keywords that are also met as data
    functions: dict[types.FunctionType, None] = Factory(dict)  # the user's, which unknown code may run
    classes: dict[type, None] = Factory(dict)  # likewise
    runs_any_code: bool = False  # as by a pickle, or by importing a module of the user's that has not run yet
    runs_text_hooks: bool = False  # any op that makes text may run unknown code
    everything: bool = False  # a walk ran out of its budget, or may have missed something
    reshaped: list[Array] | None = None  # set if unknown code may reshape the arrays that it reaches

    def prepare(self, engine: Engine) -> None:
        if self.objects or self.everything or self.reshaped is not None:
            engine.watch_unknown_code()
        if self.runs_text_hooks:
            engine.run_unknown_code()
        if self.reshaped is not None:
            engine.exposure.reshapes = True
            engine.exposure.arrays.update(dict.fromkeys(self.reshaped))

    def admit(self, machine: Machine, real: Any, ref: Ref) -> None:
        """Note that a newly described object is exposed, if an earlier walk reached it."""
        if self.everything or id(real) in self.objects:
            machine.exposure.objects.append(ref)
            if machine.exposure.has_run:
                machine.heap.base[ref] = ANY

    def review(self, engine: Engine) -> None:
        """Raises `Restart` if the analysis took anything for known that unknown code can change."""
        base: dict[Any, Value] = engine.heap.base
        met = [pair for pair in engine.objects.values() if type(base.get(pair[1])) is not Record]  # skips plain dicts
        data = [real for real, value in met if value is ANY or base.get(address_of(value)) is ANY]
        data += [home.current(slot.name) for home, slot in self.variables(clobbered=True)]
        constants = [real for real, value in met if type(value) is Const and is_unmodelled_constant(value)]
        if data or constants:
            constants += filter(self.world.is_users_code, filter(is_unpickled_by_own_code, self._all_code()))
        constants += [*interruptions(), *self.globals_found_by_name(engine)]
        learnt = self._separate_fields(engine, met) | self._meets_text_hooks(engine)
        learnt |= self._abandon_opened_functions(engine, met)
        if data or constants or engine.exposure.has_run or engine.traps:
            learnt |= self._walk(engine, [*constants, *hooks()], data)
        if learnt:
            raise Restart

    def _meets_text_hooks(self, engine: Engine) -> bool:
        """Answers whether that is new. Only a program keeps all its applications, to show that it makes no text."""
        if self.runs_text_hooks or (engine.building and not handles_text(engine.region)):
            return False
        self.runs_text_hooks = observe(engine, "whether text is made by hooks", has_text_hooks)
        return self.runs_text_hooks

    def _expect_imports(self, walks: list[Reach]) -> None:
        """A module that is imported out of the engine's sight may patch others."""
        followed, libraries = self.world.graphs, self.world.libraries
        unfollowed = [function for walk in walks for function in walk.functions if function not in followed]
        if any(map(importers_in, unfollowed)) or any(importers_in(each) - {"import_module"} for each in followed):
            libraries.expect_any_import()
        for name in {name for function in unfollowed for name in mentions_of(function.__code__).imports if name}:
            self.runs_any_code |= libraries.expect_import(name)

    def _walk(self, engine: Engine, constants: list[Any], data: list[Any]) -> bool:
        """Answers whether it has learnt anything."""
        learnt, tracked = False, {}
        for real, value in engine.objects.values():
            if (ref := address_of(value)) and engine.heap.base[ref] is not ANY:
                tracked[id(real)] = tracked[id(getattr(real, "__dict__", real))] = real
        is_users = self.world.is_users
        walks = [Reach(is_users, roots, budget) for roots, budget in zip((constants, data), budgets(engine))]
        self._expect_imports(walks)
        self.runs_any_code |= any(walk.hides_code for walk in walks) or any(map(loads_code, self.world.graphs))
        if self.runs_any_code or not all(walk.is_complete for walk in walks):
            learnt, self.everything = learnt or not self.everything, True
            walks.append(Reach(is_users, list(self._all_code()), limits.LIBRARY_OBJECTS))
        for walk in walks:
            learnt |= self._learn(walk, tracked) | self._learn_variables(walk, engine.transforms)
        for function in self.functions:
            self.world.libraries.scan_unfollowed(function)
        return learnt

    def globals_found_by_name(self, engine: Engine) -> list[dict[str, Any]]:
        """Those of the functions that hand their own module to unknown code, as through `sys.modules`."""
        functions = self.world.graphs if engine.exposure.has_run else ()
        return [each.__globals__ for each in functions if mentions_of(each.__code__).reflects]

    def _learn(self, walk: Reach, tracked: dict[int, Any]) -> bool:
        reached = {id(tracked[key]): tracked[key] for key in tracked.keys() & walk.objects.keys()}
        is_new = not reached.keys() <= self.objects.keys()
        self.objects |= reached
        self.functions |= dict.fromkeys(walk.functions)
        self.classes |= dict.fromkeys(walk.classes)
        reshapes = walk.reshapes and self.reshaped is None
        if walk.reshapes:
            arrays = (real for real in walk.objects.values() if type(real) is np.ndarray)
            self.reshaped = [*(self.reshaped or ()), *(Array(each.dtype, each.shape) for each in arrays)]
        return is_new or reshapes

    def _learn_variables(self, walk: Reach, differentiating: bool) -> bool:
        learnt = False
        for home, slot in self.variables(clobbered=False) if walk.meets_users_code or differentiating else ():
            # Writing to an array keeps its type, but a gradient would have to pass through the write.
            matters = differentiating and type(home.current(slot.name)) is np.ndarray
            if rebinds(walk, home, slot.name) or (matters and (slot.shared or reads(walk, home, slot.name))):
                learnt = slot.volatile = slot.clobbered = True
            elif refutes(walk, home, slot):
                learnt = slot.shared = True
        return learnt

    def _separate_fields(self, engine: Engine, met: list[tuple[Any, Value]]) -> bool:
        """Find instances whose `__dict__` is shared or is also met as a dict. The store cannot model that alias."""
        base = engine.heap.base
        instances = [real for real, value in met if type(value) is Ref and type(base[value]) in (Instance, Sealed)]
        if not instances:
            return False
        fields = [(real, vars(real)) for real in instances if hasattr(real, "__dict__")]
        counts = Counter(id(own) for _, own in fields)
        shared = [pair for pair in fields if id(pair[1]) in engine.objects or counts[id(pair[1])] > 1]
        self.unmodelled.update({id(each): each for pair in shared for each in pair})
        return bool(shared)

    def _abandon_opened_functions(self, engine: Engine, met: list[tuple[Any, Value]]) -> bool:
        """Find functions whose cells, keyword defaults or bound keywords are also met as data, and so may change."""
        opened = []
        for function, graph in self.world.graphs.items():
            for part in filter(None, (function.__kwdefaults__, *(function.__closure__ or ()))):
                if id(part) in engine.objects and not graph.abandoned:
                    graph.abandoned = True
                    opened.append(part)
        for real, value in met:
            if type(value) is Partial and type(real) is functools.partial and id(real.keywords) in engine.objects:
                engine.refute(keywords_stay(value.callee), relied_on=False)
                opened.append(real.keywords)
        self.function_parts.update({id(part): part for part in opened})
        return bool(opened)

    def variables(self, clobbered: bool) -> list[tuple[LiveModule | LiveClass, Slot]]:
        """The variables that the analysis has read: if `clobbered` those that unknown code may rebind, or the rest."""
        every = [(home, home.slot(name)) for home in self.world.namespaces for name in home.relied]
        return [(home, slot) for home, slot in every if slot.clobbered == clobbered]

    def _all_code(self) -> Iterator[Any]:
        modules = (home for home in self.world.namespaces if isinstance(home, LiveModule) and home.outer is None)
        for module in modules:
            yield from (real for real in module.contents.values() if isinstance(real, type | types.FunctionType))
