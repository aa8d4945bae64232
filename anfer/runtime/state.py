"""State that outlives a call: rebound globals, and objects that are not arguments.

A program is called many times, so the types that it starts from must cover those that it leaves behind. It is analysed
again with wider ones until they do.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from attrs import evolve

from anfer.analysis.engine import Engine
from anfer.analysis.heap.namespaces import Slot
from anfer.analysis.heap.store import Store, rename
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.order import erase, includes, widen
from anfer.analysis.lattice.values import ANY, Instance, Ref, Value
from anfer.analysis.services.variables import first_value
from anfer.frontend.live.classes import LiveClass
from anfer.frontend.live.exposing import address_of
from anfer.frontend.live.libraries import LiveLibrary
from anfer.frontend.live.objects import LiveWorld
from anfer.ir.graph import Constant
from anfer.ops.python.library import MISSING
from anfer.runtime.assumptions import Dependency
from anfer.runtime.entry_points import EntryPoint


class LastingState:
    """`volatile` is what keeps changing from outside. It is read at run time, and known by type and not by value."""

    def __init__(self, world: LiveWorld, volatile: Sequence[Dependency]) -> None:
        self.world = world
        self.loose_slots = [self._slot(each) for each in volatile if each.home is not None]
        self.loose_objects = [each.read() for each in volatile]
        self.follows_raises = False  # it is slower, so only a program that has state pays for it
        # Each wider type, with the real objects that its `Ref`s stood for. Objects are keyed by id.
        self.wider: dict[Any, tuple[Any, Value, dict[Ref, Any]]] = {}

    def _slot(self, dependency: Dependency) -> Slot:
        """This analysis's slot for a variable that an earlier program depended on."""
        home, world = dependency.home, self.world
        assert home is not None
        if isinstance(home, LiveClass):
            return (world.class_for(home.real) or home).slot(dependency.name)
        if isinstance(home, LiveLibrary):
            return world.libraries.of(home.real).slot(dependency.name)
        if home.outer is None:
            return world.module_for(home.contents).slot(dependency.name)  # type: ignore[arg-type]
        world.namespaces.append(cells := evolve(home, slots={}, relied={}))
        return world.cell_slot(home.contents[dependency.name], cells, dependency.name)

    def around(self, entry_point: EntryPoint) -> EntryPoint:
        def callee(engine: Engine) -> Constant:
            self._seed(engine)
            node, engine.frame.guarded = entry_point.callee(engine), self.follows_raises
            return node

        return evolve(entry_point, callee=callee)

    def _seed(self, engine: Engine) -> None:
        base, describe = engine.heap.base, self.world.describe
        for real in self.loose_objects:
            describe(engine, real, False)  # the engine remembers an object as it first meets it
        for slot in self.loose_slots:
            slot.volatile = True
            if first := first_value(engine, slot):
                base[slot] = describe(engine, first.value, False)
        for key, (real, value, held) in self.wider.items():
            address: Any = key if type(key) is Slot else address_of(describe(engine, real, True))
            if type(key) is Slot:
                first_value(engine, key)
            base[address] = rename(
                value, {ref: address_of(describe(engine, each, True)) or ANY for ref, each in held.items()}
            )

    def widen(self, engine: Engine, parameters: Sequence[Value]) -> bool:
        """Take in what the call leaves behind, by returning or raising. Answers whether to analyse it again."""
        base, raised = engine.heap.base, engine.frame.raised
        cells = (engine.heap.merge(engine.store, raised) if raised else engine.store).cells
        written = {*cells, *engine.heap.written}
        if not any(type(address) is Slot or address in base for address in written):
            return False
        arguments = [ref for value in parameters for ref in value.refs]
        reals: dict[Any, Any] = {ref: real for real, value in engine.objects.values() if (ref := address_of(value))}
        for ref in arguments:
            if reals.pop(ref, MISSING) is not MISSING:
                arguments += base[ref].refs
        first = not self.follows_raises and any(type(address) is Slot or address in reals for address in written)
        self.follows_raises |= first
        left = {address: value for address, value in cells.items() if type(address) is Slot or address in reals}
        if engine.transforms:
            # A gradient must see the methods of an instance that unknown code could reach, so only the values of its
            # numbers are forgotten. If that code changed more, the guards notice at the next call.
            reached = left.keys() & engine.exposure.objects
            left |= {ref: erase(base[ref]) for ref in reached if type(base[ref]) is Instance}

        def lasting(value: Value) -> Value:
            """The next call cannot know the objects and closures that this one made, nor what they lead to."""
            if value in reals or not value.holds_references:
                return value
            if type(value) is Ref or (type(value) is Closure and value.graph.origin is None):
                lost.extend(part for part in engine.reach(value) if part in reals)
                return ANY
            return value.map(lasting)

        lost: list[Any] = []
        left = {address: lasting(value) for address, value in left.items()} | dict.fromkeys(lost, ANY)
        grew = first
        for address, value in left.items():
            start = engine.heap.read(Store(), address)
            if start is not ANY and not includes(start, value):
                wide = widen(start, value)
                wide = ANY if type(address) is Ref and not wide.mutable else wide
                real = reals.get(address)
                self.wider[address if real is None else id(real)] = (
                    real,
                    wide,
                    {r: reals[r] for r in wide.refs if r in reals},
                )
                grew = True
        return grew
